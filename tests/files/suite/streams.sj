// sweep: d=i32[n] v=7
// => 31 Ok, 29 OutOfBounds; digest 1b68cab6
fn fill(d: seg, v: i32, n: i32) {
    for i in 0..n { d.i32[i] = v; } // plan: vectorized,
}

// sweep: y=f32[n+8] x=f32[n+8] a=0.5 oy=3 ox=5
// => 43 Ok, 47 OutOfBounds; digest 3ef6f94f
fn saxpy(y: seg, x: seg, a: f32, oy: i64, ox: i64, n: i64) {
    for i in 0..n { y.f32[i + oy] = a * x.f32[i + ox] + y.f32[i + oy]; } // plan: vectorized,
}

// sweep: a=f64[n] b=f64[n] c=f64[n] k=3.0
// => 33 Ok, 87 OutOfBounds; digest 7e700b25
fn triad(a: seg, b: seg, c: seg, k: f64, n: i64) {
    for i in 0..n { a.f64[i] = b.f64[i] + k * c.f64[i]; } // plan: vectorized,
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest 1f42209a
fn reverse(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i32[n - 1 - i] = s.i32[i]; } // plan: reversed lanes
}

// sweep: d=u8[8*n] s=u8[8*n+3] header=3
// => 32 Ok, 58 OutOfBounds; digest 98ae9d4f
fn from_big_endian(d: seg, s: seg, header: i64, n: i64) {
    for o in 0..8 * n step 8 { d.i64@[o] = bswap(s.i64@[header + o]); } // plan: vectorized,
}

// sweep: d=u8[n] s=u8[n]
// => 32 Ok, 58 OutOfBounds; digest a2065dcb
fn xor_downward(d: seg, s: seg, n: i64) {
    let i = n - 1;
    while i >= 0 { // plan: vectorized,
        d.u8[i] ^= s.u8[i];
        i -= 1;
    }
}

// sweep: d=f32[n] s=u8[n]
// => 32 Ok, 58 OutOfBounds; digest 2fdaabf2
fn normalize_pixels(d: seg, s: seg, n: i64) {
    for i in 0..n { d.f32[i] = s.u8[i] as f32 * 0.0078125 - 1.0; } // plan: vectorized,
}

// sweep: d=i16[n] s=f32[n] gain=40000.0
// => 32 Ok, 58 OutOfBounds; digest f3850195
fn to_pcm16(d: seg, s: seg, gain: f32, n: i64) {
    for i in 0..n { d.i16[i] = (s.f32[i] * gain) as i16; } // plan: vectorized,
}
