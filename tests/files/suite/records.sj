// sweep: d=u8[n] s=u8[3*n]
// => 32 Ok, 58 OutOfBounds; digest 943d55eb
fn rgb_to_gray(d: seg, s: seg, n: i64) {
    for i in 0..n { // plan: interleaved records
        let sum = 77 * s.u8[3 * i] as i32 + 150 * s.u8[3 * i + 1] as i32 + 29 * s.u8[3 * i + 2] as i32;
        d.u8[i] = (sum >> 8) as u8;
    }
}

// sweep: points=f32[4*n] dt=0.001
// => 31 Ok, 29 OutOfBounds; digest df8c433f
fn move_points(points: seg, dt: f32, n: i64) {
    for i in 0..n { // plan: interleaved records
        let p = points.slice(16 * i, 16);
        p.f32[0] += p.f32[2] * dt;
        p.f32[1] += p.f32[3] * dt;
    }
}

// sweep: d=i32[n] codes=u16[n]<1000 dictionary=i32[1000]
// => 35 Ok, 85 OutOfBounds; digest 008cf4a1
fn dictionary_decode(d: seg, codes: seg, dictionary: seg, n: i64) {
    for i in 0..n { d.i32[i] = dictionary.i32[codes.u16[i]]; } // plan: hoisted
}

// sweep: bins=i32[256] s=u8[n]
// => 35 Ok, 55 OutOfBounds; digest 54aceb4c
fn histogram(bins: seg, s: seg, n: i64) {
    for i in 0..n { bins.i32[s.u8[i]] += 1; } // plan: the range of an index
}
