// Loops from codecs, queries, images, signals and parsing, with the technique that each is there for.

// sweep: d=u8[n] s=u8[n]
// => 32 Ok, 58 OutOfBounds; digest 59d76dfd
fn to_upper(d: seg, s: seg, n: i64) {
    for i in 0..n { // plan: vectorized,
        let c = s.u8[i];
        if c >= 97 && c <= 122 { d.u8[i] = c - 32; } else { d.u8[i] = c; }
    }
}

// sweep: d=u8[n] a=u8[n] b=u8[n] alpha=77
// => 33 Ok, 87 OutOfBounds; digest b15aca34
fn blend(d: seg, a: seg, b: seg, alpha: u8, n: i64) {
    for i in 0..n { d.u8[i] = ((a.u8[i] as i32 * alpha as i32 + b.u8[i] as i32 * (255 - alpha as i32)) / 255) as u8; } // plan: vectorized,
}

// sweep: d=u8[n] s=u8[n] k=40
// => 32 Ok, 58 OutOfBounds; digest 8ca5ee94
fn brighten(d: seg, s: seg, k: i32, n: i32) {
    for i in 0..n { // plan: vectorized,
        let v = s.u8[i] as i32 + k;
        if v > 255 { v = 255; } else if v < 0 { v = 0; }
        d.u8[i] = v as u8;
    }
}

// sweep: d=u8[n] s=u8[n] t=u8[256]
// => 36 Ok, 84 OutOfBounds; digest 8230f02d
fn lookup(d: seg, s: seg, t: seg, n: i64) {
    for i in 0..n { d.u8[i] = t.u8[s.u8[i]]; } // plan: a table in registers
}

// sweep: d=f32[n] s=f32[n+8] h=f32[5]
// => 39 Ok, 81 OutOfBounds; digest 79eb93df
fn fir5(d: seg, s: seg, h: seg, n: i64) {
    for i in 0..n {
        let sum: f32 = 0.0;
        for k in 0..5 { sum += s.f32[i + k] * h.f32[k]; }
        d.f32[i] = sum;
    }
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest 85cb68f2
fn delta_encode(d: seg, s: seg, n: i64) {
    let previous: i32 = 0;
    for i in 0..n { let v = s.i32[i]; d.i32[i] = v - previous; previous = v; } // plan: values from the iteration before
}

// sweep: s=i32[n]
// => 32 Ok, 28 OutOfBounds; digest c3aee558
fn delta_decode_in_place(s: seg, n: i64) {
    for i in 1..n { s.i32[i] += s.i32[i - 1]; } // plan: a scan
}

// sweep: d=u32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest 10736bac
fn zigzag(d: seg, s: seg, n: i64) {
    for i in 0..n { let v = s.i32[i]; d.u32[i] = ((v << 1) ^ (v >> 31)) as u32; } // plan: vectorized,
}

// sweep: price=f64[n] qty=i32[n]<100 flag=u8[n]<2
// => 45 Ok, 75 OutOfBounds; digest df27b783
#[reassoc]
fn revenue(price: seg, qty: seg, flag: seg, n: i64) -> f64 {
    let sum = 0.0;
    for i in 0..n { // plan: a reduction
        if flag.u8[i] == 1 && qty.i32[i] < 24 { sum += price.f64[i] * qty.i32[i] as f64; }
    }
    return sum;
}

// sweep: d=i32[n] s=i64[n]<1000 lo=200 hi=700
// => 61 Ok, 29 OutOfBounds; digest 71054dff
fn select_rows(d: seg, s: seg, lo: i64, hi: i64, n: i64) -> i64 {
    let k = 0;
    for i in 0..n {
        if s.i64[i] >= lo && s.i64[i] < hi { d.i32[k] = i as i32; k += 1; }
    }
    return k;
}

// sweep: d=i32[n+1] s=i32[n]<1000
// => 61 Ok, 29 OutOfBounds; digest 1824f0e6
fn select_branchless(d: seg, s: seg, n: i64) -> i64 {
    let k = 0;
    for i in 0..n { d.i32[k] = i as i32; k += (s.i32[i] < 300) as i64; } // plan[avx2,avx512]: compression
    return k;
}

// sweep: out=i16[2] s=i16[n]
// => 31 Ok, 59 OutOfBounds; digest db4f3052
fn min_and_max(out: seg, s: seg, n: i64) {
    let lo: i16 = 32767;
    let hi: i16 = -32768;
    for i in 0..n { // plan: a reduction
        if s.i16[i] < lo { lo = s.i16[i]; }
        if s.i16[i] > hi { hi = s.i16[i]; }
    }
    out.i16[0] = lo;
    out.i16[1] = hi;
}

// sweep: s=u8[n]
// => 31 Ok, 29 OutOfBounds; digest 7836c259
fn adler(s: seg, n: i64) -> u32 {
    let a: u32 = 1;
    let b: u32 = 0;
    for i in 0..n { a += s.u8[i] as u32; b += a; } // plan: a scan
    return (b % 65521) << 16 | a % 65521;
}

// sweep: s=u8[n]
// => 31 Ok, 29 OutOfBounds; digest 83ac41cb
fn fnv(s: seg, n: i64) -> u32 {
    let h: u32 = 2166136261;
    for i in 0..n { h = (h ^ s.u8[i] as u32) * 16777619; } // plan: needs a value from the one before
    return h;
}

// sweep: s=u8[n] t=u32[256]
// => 34 Ok, 56 OutOfBounds; digest d04f343e
fn crc32(s: seg, t: seg, n: i64) -> u32 {
    let c: u32 = 0xffffffff;
    for i in 0..n { c = t.u32[(c ^ s.u8[i] as u32) & 255] ^ (c >> 8); }
    return c;
}

// sweep: a=u64[n] b=u64[n]
// => 32 Ok, 58 OutOfBounds; digest 98efad31
fn hamming(a: seg, b: seg, n: i64) -> i64 {
    let sum = 0;
    for i in 0..n { sum += popcount(a.u64[i] ^ b.u64[i]) as i64; }
    return sum;
}

// sweep: l=i16[n] r=i16[n] s=i16[2*n]
// => 33 Ok, 87 OutOfBounds; digest 6de0f495
fn split_stereo(l: seg, r: seg, s: seg, n: i64) {
    for i in 0..n { l.i16[i] = s.i16[2 * i]; r.i16[i] = s.i16[2 * i + 1]; } // plan: interleaved records
}

// sweep: d=u8[4*n] s=u8[3*n]
// => 32 Ok, 58 OutOfBounds; digest df9b3b6b
fn rgb_to_bgra(d: seg, s: seg, n: i64) {
    for i in 0..n { // plan: interleaved records
        d.u8[4 * i] = s.u8[3 * i + 2];
        d.u8[4 * i + 1] = s.u8[3 * i + 1];
        d.u8[4 * i + 2] = s.u8[3 * i];
        d.u8[4 * i + 3] = 255;
    }
}

// sweep: d=f32[2*n] a=f32[2*n] b=f32[2*n]
// => 33 Ok, 87 OutOfBounds; digest 5ad57d3e
fn complex_multiply(d: seg, a: seg, b: seg, n: i64) {
    for i in 0..n { // plan: interleaved records
        let re = a.f32[2 * i] * b.f32[2 * i] - a.f32[2 * i + 1] * b.f32[2 * i + 1];
        let im = a.f32[2 * i] * b.f32[2 * i + 1] + a.f32[2 * i + 1] * b.f32[2 * i];
        d.f32[2 * i] = re;
        d.f32[2 * i + 1] = im;
    }
}

// sweep: d=u8[2*n] s=u8[n]
// => 32 Ok, 58 OutOfBounds; digest ac1f483b
fn to_hex(d: seg, s: seg, n: i64) {
    for i in 0..n { // plan: interleaved records
        let hi = s.u8[i] >> 4;
        let lo = s.u8[i] & 15;
        d.u8[2 * i] = if hi < 10 { hi + 48 } else { hi + 87 };
        d.u8[2 * i + 1] = if lo < 10 { lo + 48 } else { lo + 87 };
    }
}

// sweep: s=u8[n]<128
// => 31 Ok, 29 OutOfBounds; digest ac00b409
fn is_ascii(s: seg, n: i64) -> i32 {
    for i in 0..n { // plan: early exits
        if s.u8[i] >= 128 { return 0; }
    }
    return 1;
}

// sweep: s=u8[n]<40
// => 31 Ok, 29 OutOfBounds; digest 82be26db
fn count_words(s: seg, n: i64) -> i64 {
    let words = 0;
    let inside = false;
    for i in 0..n { // plan: values from the iteration before
        let space = s.u8[i] <= 32;
        if !space && !inside { words += 1; }
        inside = !space;
    }
    return words;
}

// sweep: s=i32[n]
// => 32 Ok, 28 OutOfBounds; digest ff1e9fd6
fn reverse_in_place(s: seg, n: i64) {
    let i = 0;
    let j = n - 1;
    while i < j { let t = s.i32[i]; s.i32[i] = s.i32[j]; s.i32[j] = t; i += 1; j -= 1; } // plan: reversed lanes
}

// sweep: d=f32[n] s=f32[n] a=0.25
// => 32 Ok, 58 OutOfBounds; digest 93ca5586
fn smooth(d: seg, s: seg, a: f32, n: i64) {
    let y: f32 = 0.0;
    for i in 0..n { y += a * (s.f32[i] - y); d.f32[i] = y; }
}

// sweep: a=f32[n] b=f32[n]
// => 32 Ok, 58 OutOfBounds; digest 678dc2bf
fn strict_dot(a: seg, b: seg, n: i64) -> f32 {
    let sum: f32 = 0.0;
    for i in 0..n { sum += a.f32[i] * b.f32[i]; } // plan: reassoc
    return sum;
}

// sweep: y=i32[8] m=i16[8*n] x=i16[n] rows=8
// => 32 Ok, 88 OutOfBounds; digest b1fbf7a5
fn matrix_vector(y: seg, m: seg, x: seg, rows: i64, n: i64) {
    for r in 0..rows {
        let sum: i32 = 0;
        for c in 0..n { sum += m.i16[r * n + c] as i32 * x.i16[c] as i32; }
        y.i32[r] = sum;
    }
}

// sweep: d=i32[n] m=i32[8*n] rows=8
// => 32 Ok, 58 OutOfBounds; digest e3ef4dd2
fn column_sums(d: seg, m: seg, rows: i64, n: i64) {
    for r in 0..rows {
        for c in 0..n { d.i32[c] += m.i32[r * n + c]; }
    }
}

// sweep: d=f32[8*n] s=f32[8*n] rows=8
// => 32 Ok, 58 OutOfBounds; digest 06e99981
fn transpose(d: seg, s: seg, rows: i64, n: i64) {
    for r in 0..rows {
        for c in 0..n { d.f32[c * rows + r] = s.f32[r * n + c]; }
    }
}

// sweep: d=u8[n] s=u8[n]
// => 32 Ok, 58 OutOfBounds; digest 3c0625d2
fn blur_clamped(d: seg, s: seg, n: i64) {
    for i in 0..n { // plan: range splitting
        d.u8[i] = ((s.u8[max(i - 1, 0)] as i32 + 2 * s.u8[i] as i32 + s.u8[min(i + 1, n - 1)] as i32 + 2) >> 2) as u8;
    }
}

// sweep: d=u8[n] s=u8[n]
// => 60 Ok, 30 OutOfBounds; digest 5305c118
fn unpack_bits(d: seg, s: seg, n: i64) {
    for i in 0..n { d.u8[i] = (s.u8[i >> 3] >> (i & 7)) & 1; }
}

// sweep: sums=i64[16] keys=u8[n]<16 v=i32[n]
// => 37 Ok, 83 OutOfBounds; digest 3a2d1ee5
fn group_sum(sums: seg, keys: seg, v: seg, n: i64) {
    for i in 0..n { sums.i64[keys.u8[i]] += v.i32[i] as i64; } // plan: the range of an index
}

// sweep: s=f64[n]
// => 32 Ok, 28 OutOfBounds; digest 905722f8
fn index_of_greatest(s: seg, n: i64) -> i64 {
    let at = 0;
    for i in 1..n {
        if s.f64[i] > s.f64[at] { at = i; }
    }
    return at;
}

// sweep: s=i32[n]<1000
// => 31 Ok, 29 OutOfBounds; digest 7b48c37b
fn sum_exact(s: seg, n: i64) -> i32 {
    let sum: i32 = 0;
    for i in 0..n { sum = checked_add(sum, s.i32[i] & 63); } // plan[avx512]: a scan
    return sum;
}

// sweep: d=i32[n] s=i32[n] k=7
// => 32 Ok, 58 OutOfBounds; digest 544ea56c
fn divide(d: seg, s: seg, k: i32, n: i64) {
    for i in 0..n { d.i32[i] = s.i32[i] / k; } // plan: vectorized,
}

// sweep: d=u8[n] s=u8[n]<64
// => 32 Ok, 58 OutOfBounds; digest 19cbbf55
fn strip_spaces(d: seg, s: seg, n: i64) -> i64 {
    let k = 0;
    for i in 0..n { // plan[avx512]: compression
        if s.u8[i] == 32 || s.u8[i] == 10 { continue; }
        d.u8[k] = s.u8[i];
        k += 1;
    }
    return k;
}

// sweep: d=u8[n] s=u8[n] key=u8[4]
// => 35 Ok, 85 OutOfBounds; digest a7c585d8
fn unmask(d: seg, s: seg, key: seg, n: i64) {
    for i in 0..n { d.u8[i] = s.u8[i] ^ key.u8[i & 3]; }
}

// sweep: d=u64[n] s=u64[n]
// => 32 Ok, 58 OutOfBounds; digest 6dbdbf4c
fn mix64(d: seg, s: seg, n: i64) {
    for i in 0..n {
        let x = s.u64[i];
        x = (x ^ (x >> 33)) * 0xff51afd7ed558ccd;
        x = (x ^ (x >> 33)) * 0xc4ceb9fe1a85ec53;
        d.u64[i] = x ^ (x >> 33);
    }
}

// sweep: d=f32[n] s=f32[n]
// => 32 Ok, 58 OutOfBounds; digest 3e0e80c6
fn polynomial(d: seg, s: seg, n: i64) {
    for i in 0..n {
        let x = s.f32[i];
        d.f32[i] = sqrt(abs(x)) / (1.0 + x * (1.0 + x * (0.5 + x * (0.1666 + x * 0.0416))));
    }
}

// sweep: d=i32[n] s=i32[2*n]
// => 33 Ok, 57 OutOfBounds; digest 37272b27
fn every_other(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i32[i] = s.i32[2 * i]; }
}

// sweep: s=i32[n]=5
// => 32 Ok, 28 OutOfBounds; digest 4d7c4edf
fn is_sorted(s: seg, n: i64) -> i32 {
    for i in 1..n { // plan: early exits
        if s.i32[i - 1] > s.i32[i] { return 0; }
    }
    return 1;
}

// run: d=u8[2*n] s=u8[n] digits=u8[size] size={10,15,16,48} n={3,16,70,300}
// => 8 Ok, 8 OutOfBounds; digest 485699b0
// run: d=u8[600] s=u8[300] digits=d+gap gap={0,300,584} size=0 n=300
// => 3 Ok; digest ba498dff
fn digits_from_a_table(d: seg, s: seg, digits: seg, n: i64) {
    for i in 0..n { // plan: a table in registers
        d.u8[2 * i] = digits.u8[s.u8[i] >> 4];
        d.u8[2 * i + 1] = digits.u8[s.u8[i] & 15];
    }
}

// sweep: d=u8[4*n] s=u8[n]
// => 32 Ok, 58 OutOfBounds; digest dceb1ae8
fn one_channel(d: seg, s: seg, n: i64) {
    for i in 0..n { d.u8[4 * i + 3] = s.u8[i] / 3 + s.u8[i] / 5; }
}

// run: d=i16[n+1] s=u8[1]<2 p={false,true} n={0,5,70}
// => 6 Ok; digest 7cb7af6e
fn a_cursor_that_moves_alike_in_all_lanes(d: seg, s: seg, p: bool, n: i64) -> i32 {
    let at: i32 = 0;
    for i in 0..n {
        d.i16[at] = i as i16;
        at += (if s.u8[0] == 0 { !p } else { p }) as i32;
    }
    return at;
}

// code[avx2,avx512]: vpackuswb
// sweep: d=u8[n] y=u8[n] v=u8[n]
// => 33 Ok, 87 OutOfBounds; digest fb3791f0
fn red_from_yuv(d: seg, y: seg, v: seg, n: i64) {
    for i in 0..n {
        let red = (298 * (y.u8[i] as i32 - 16) + 409 * (v.u8[i] as i32 - 128) + 128) >> 8;
        d.u8[i] = if red < 0 { 0 } else if red > 255 { 255 } else { red as u8 };
    }
}
