// run: d=i32[8]=0 s=i32:1,2,3,4,5,6,7,8 k=10
// => d = [22, 42, 62, 82, 51, 61, 71, 81]
fn lanewise(d: seg, s: seg, k: i32) {
    d.i32x8[0] = (s.i32x8[0] * i32x8(k) + 1 << 1) / i32x8(1, 1, 1, 1, 2, 2, 2, 2);
}

// run: s=u8[40]=1 k={1,2} o={24,25}
// => 2 | OutOfBounds(25, 40) at +1 | OutOfBounds(2, 2) at +1 | OutOfBounds(2, 2) at +1
fn vector_bounds(s: seg, k: i64, o: i64) -> u8 {
    return s.u8x16[k][0] + s.u8x16@[o][15];
}

// run: d=i32[4]=0 s=f64:-1.5,2.5,1e30,nan
// => d = [-1, 2, 2147483647, 0]
fn conversions(d: seg, s: seg) {
    d.i32x4[0] = s.f64x4[0] as f32x4 as i32x4;
}

// run: d=u32[4]=0 s=u32:1,2,3,4
// => d = [18, 36, 56, 80]
fn shift_counts(d: seg, s: seg) {
    d.u32x4[0] = (1 << s.u32x4[0]) + rotr(s.u32x4[0], 28);
}

// run: d=i64[5]=0 s=f32:1,-2,3,-4
// => d = [5, 5, 4, 42, 1]
fn masks(d: seg, s: seg) {
    let positive = s.f32x4[0] > 0.0;
    d.i64[0] = bits(positive) as i64;
    d.i64[1] = any(positive) as i64 + 2 * all(positive) as i64 + 4 * all(positive | !positive) as i64;
    d.i64[2] = bits(boolx4(0b0110) & positive) as i64;
    d.i64[3] = reduce_add(select(positive, i64x4(10, 20, 30, 40), 1));
    d.i64[4] = positive[2] as i64;
}

// run: d=i16[8]=0 s=i16:0,1,2,3,4,5,6,7
// => d = [7, -7, 0, -1, 1, 1, -6, 3]
fn shuffles(d: seg, s: seg) {
    d.i16x8[0] = shuffle(s.i16x8[0], -s.i16x8[0], [7, 15, 0, 9, 1, 1, 14, 3]);
}

// run: d=i32[6]=0 s=i32:1,-2,4,8,16,32,64,-128
// => d = [-5, -128, -2, 3, 15, 3]
fn reductions(d: seg, s: seg) {
    let v = s.i32x8[0];
    d.i32[0] = reduce_add(v);
    d.i32[1] = reduce_min(v);
    d.i32[2] = reduce_max(v as u32x8) as i32;
    d.i32[3] = reduce_and(v | 3);
    d.i32[4] = reduce_or(v & 15);
    d.i32[5] = reduce_xor(v);
}

// In order, the ones would be lost.
// run: s=f32:1e8,1,-1e8,1
// => 2.0
fn a_float_sum_folds_halves(s: seg) -> f32 {
    return reduce_add(s.f32x4[0]);
}

fn square(v: f64x8) -> f64x8 {
    return v * v;
}

// run: s=f64[size] size={0,8,77} n={0,1,9,10}
// => 6 Ok, 6 OutOfBounds; digest 3f75a4e0
fn wide_vectors_on_every_target(s: seg, n: i64) -> f64 {
    let sum: f64x8 = 0.0;
    for i in 0..n { sum += square(s.f64x8[i]); }
    return reduce_add(sum);
}

// run: d=u8[64] a=u8[64]! b=u8[64]! seed=0..4
// => 4 Ok; digest 525fa62e
fn byte_builtins(d: seg, a: seg, b: seg) -> u64 {
    let x = a.u8x64[0];
    let y = b.u8x64[0];
    d.u8x64[0] ^= sat_add(x, y) + popcount(x) + min(x, y) * (y >> 3);
    return bits(x < y);
}
