// Short loops of constant length are unrolled whole, so that the loop around them can be vectorized.

// sweep: d=i32[n] s=i32[n+4] h=i32[5]
// => 33 Ok, 87 OutOfBounds; digest a26cf0a9
fn five_taps(d: seg, s: seg, h: seg, n: i64) {
    for i in 0..n { // plan: vectorized
        let sum: i32 = 0;
        for k in 0..5 { sum += s.i32[i + k] * h.i32[k]; } // plan: full unrolling
        d.i32[i] = sum;
    }
}

// sweep: d=u8[n] s=u8[3*(n+2)]
// => 32 Ok, 58 OutOfBounds; digest d9fbc282
fn box_filter(d: seg, s: seg, n: i64) {
    for x in 1..=n { // plan: vectorized
        let sum: u16 = 0;
        for y in 0..3 { // plan: full unrolling
            for dx in -1..=1 { sum += s.u8[y * (n + 2) + x + dx] as u16; } // plan: full unrolling
        }
        d.u8[x - 1] = (sum / 9) as u8;
    }
}

// sweep: d=u32[n] s=u32[n]
// => 32 Ok, 58 OutOfBounds; digest 43c65f40
fn bits_of_a_byte(d: seg, s: seg, n: i64) {
    for i in 0..n { // plan: vectorized
        let crc = s.u32[i];
        for bit in 0..8 { crc = if crc & 1 != 0 { crc >> 1 ^ 0xedb88320 } else { crc >> 1 }; } // plan: full unrolling
        d.u32[i] = crc;
    }
}

// What a copy leaves with is its own.
// sweep: d=i64[n] s=u8[n+3]<3
// => 35 Ok, 55 OutOfBounds; digest eedbb097
fn leaves_early(d: seg, s: seg, n: i64) {
    for i in 0..n {
        let k = 0;
        while k < 4 && s.u8[i + k] != 0 { k += 1; } // plan: full unrolling
        d.i64[i] = k;
    }
}

// A row fills a vector by itself.
// sweep: d=i32[16*n]
// => 31 Ok, 29 OutOfBounds; digest 5be13304
fn rows_stay_loops(d: seg, n: i64) {
    for row in 0..n {
        for k in 0..16 { d.i32[16 * row + k] += 1; } // plan: vectorized
    }
}
