// What the AArch64 target fuses. Each kernel also runs, on every engine.

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest 57e3211f
// code[neon opt=none]: ldr w\d+, \[x\d+, w\d+, sxtw #2\]
fn index_of_32_bits(d: seg, s: seg, n: i32) {
    for i in 0..n { d.i32[i] = s.i32[i]; }
}

// sweep: d=f32[n] s=f32[n]
// => 32 Ok, 58 OutOfBounds; digest 0264daae
// code[neon]: ldp q\d+, q\d+
// code[neon]: stp q\d+, q\d+
fn pairs(d: seg, s: seg, n: i64) {
    for i in 0..n { d.f32[i] = -s.f32[i]; }
}

// run: a={-5,0,3,40} b={-1,2,9} c=7
// => -5 | -5 | 7 | 7 | 0 | 7 | 7 | 7 | 7 | 40 | 40 | 40
// code[neon]: ccmp
fn chained_comparisons(a: i64, b: i64, c: i64) -> i64 {
    return select((a < b) & (b <= c) | (a == 40), a, c);
}

// run: a=i32[2]! k={0,5}
// => 2147483647 | 4294967292
// code[neon]: smaddl
// code[neon]: ubfx
fn long_product_and_field(a: seg, k: i64) -> i64 {
    return (a.u64[0] >> 7 & 0xff) as i64 * k + a.i32[0] as i64 * a.i32[1] as i64;
}

// sweep: d=u8[n] a=u8[n] b=u8[n]
// => 33 Ok, 87 OutOfBounds; digest 2c5e326d
// code[neon]: umlal2
// code[neon]: uzp2
fn weighted_bytes(d: seg, a: seg, b: seg, n: i64) {
    for i in 0..n { d.u8[i] = ((a.u8[i] as i32 * 77 + b.u8[i] as i32 * 150) >> 8) as u8; }
}

// sweep: d=i16[n] s=f32[n]!
// => 32 Ok, 58 OutOfBounds; digest 60701ee3
// code[neon]: sqxtn2
fn saturating_narrow(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i16[i] = s.f32[i] as i16; }
}

// sweep: a=u8[n] b=u8[n]
// => 32 Ok, 58 OutOfBounds; digest 0588fcba
// code[neon]: uabd
// code[neon]: udot
fn distances(a: seg, b: seg, n: i64) -> i32 {
    let sum: i32 = 0;
    for i in 0..n { sum += abs(a.u8[i] as i32 - b.u8[i] as i32); }
    return sum;
}

// sweep: s=i16[n]
// => 31 Ok, 29 OutOfBounds; digest 9786cdad
// code[neon]: sadalp
fn wide_sum(s: seg, n: i64) -> i32 {
    let sum: i32 = 0;
    for i in 0..n { sum += s.i16[i] as i32; }
    return sum;
}

// run: d=i32[20] s=i32[8]
// => 1 Ok; digest 0af95e73
// code[neon]: zip1.*\n(.*\n)*uzp2.*\n(.*\n)*ext.*\n(.*\n)*rev64.*\n(.*\n)*tbx
fn permutations(d: seg, s: seg) {
    let a = s.i32x4[0];
    let b = s.i32x4[1];
    d.i32x4[0] = shuffle(a, b, [0, 4, 1, 5]);
    d.i32x4[1] = shuffle(a, b, [5, 7, 1, 3]);
    d.i32x4[2] = shuffle(a, b, [3, 4, 5, 6]);
    d.i32x4[3] = shuffle(a, b, [5, 4, 7, 6]);
    d.i32x4[4] = shuffle(a, b, [6, 0, 0, 5]);
}

// run: s=i32[16]<2 t=i32[16]=0
// => true
// run: s=i32[16]=0 t=i32[16]=0
// => false
// code[neon]: !mvn(.*\n)+.*mvn
fn one_inversion_for_a_tree(s: seg, t: seg) -> bool {
    return any(s.i32x16[0] != t.i32x16[0]);
}
