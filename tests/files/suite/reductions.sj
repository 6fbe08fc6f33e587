// sweep: s=i32[n]
// => 31 Ok, 29 OutOfBounds; digest d16762c8
fn sum_wide(s: seg, n: i64) -> i64 {
    let sum = 0;
    for i in 0..n { sum += s.i32[i] as i64; } // plan: from narrow lanes
    return sum;
}

// sweep: a=i8[n] b=i8[n]
// => 32 Ok, 58 OutOfBounds; digest cf761781
fn dot_i8(a: seg, b: seg, n: i64) -> i32 {
    let sum: i32 = 0;
    for i in 0..n { sum += a.i8[i] as i32 * b.i8[i] as i32; } // plan: from narrow lanes
    return sum;
}

// sweep: a=f32[n] b=f32[n]
// => 32 Ok, 58 OutOfBounds; digest 678dc2bf
#[reassoc]
fn dot_f32(a: seg, b: seg, n: i64) -> f32 {
    let sum: f32 = 0.0;
    for i in 0..n { sum += a.f32[i] * b.f32[i]; } // plan: vectorized,
    return sum;
}

// sweep: s=f32[n]
// => 31 Ok, 29 OutOfBounds; digest aa449511
fn largest(s: seg, n: i64) -> f32 {
    let best: f32 = -1e30;
    for i in 0..n { best = max(best, s.f32[i]); } // plan: vectorized,
    return best;
}

// sweep: s=i32[n]
// => 31 Ok, 29 OutOfBounds; digest 706e27eb
fn index_of_least(s: seg, n: i64) -> i64 {
    let best: i32 = 2147483647;
    let at = -1;
    for i in 0..n { // plan: a chosen iteration
        if s.i32[i] < best { best = s.i32[i]; at = i; }
    }
    return at;
}

// sweep: a=u8[n] b=u8[n]
// => 32 Ok, 58 OutOfBounds; digest 0588fcba
fn absolute_difference(a: seg, b: seg, n: i64) -> i32 {
    let sum: i32 = 0;
    for i in 0..n { sum += abs(a.u8[i] as i32 - b.u8[i] as i32); } // plan: from narrow lanes
    return sum;
}

// sweep: s=u8[n]
// => 31 Ok, 29 OutOfBounds; digest 9e3c447f
fn hash31(s: seg, n: i64) -> i32 {
    let h: i32 = 0;
    for i in 0..n { h = 31 * h + s.u8[i] as i32; } // plan: powers of a multiplier
    return h;
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest 4bfb6fe0
fn prefix_sum(d: seg, s: seg, n: i64) {
    let sum: i32 = 0;
    for i in 0..n { sum += s.i32[i]; d.i32[i] = sum; } // plan: a scan
}
