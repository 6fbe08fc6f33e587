// Simplifications that NaN or -0.0 forbid.
// run: d=f32[9*n] a=f32[n]! b=f32[n]! n={1,2,3,17,64,300,1001}
// => 7 Ok; digest 0eb55d4f
fn float_identities(d: seg, a: seg, b: seg, n: i64) {
    for i in 0..n { d.f32[i] = min(a.f32[i], b.f32[i]); }
    for i in 0..n { d.f32[n + i] = max(a.f32[i], b.f32[i]); }
    for i in 0..n { d.f32[2 * n + i] = if a.f32[i] < b.f32[i] { a.f32[i] } else { b.f32[i] }; }
    for i in 0..n { d.f32[3 * n + i] = if !(a.f32[i] >= b.f32[i]) { 1.0 } else if a.f32[i] != b.f32[i] { 2.0 } else { 3.0 }; }
    for i in 0..n { d.f32[4 * n + i] = if a.f32[i] < 0.0 { -a.f32[i] } else { a.f32[i] }; }
    for i in 0..n { d.f32[5 * n + i] = -abs(a.f32[i]) + 0.0; }
    for i in 0..n { d.f32[6 * n + i] = (0.0 - a.f32[i]) * (b.f32[i] - b.f32[i]); }
    for i in 0..n { d.f32[7 * n + i] = round(-a.f32[i]); }
    for i in 0..n { d.f32[8 * n + i] = ceil(a.f32[i] / -3.0); }
}

// One odd value among equal ones, in any position.
// run: d=f64[4] s=f64[70]=rest rest={-0.0,0.0,-1.0,-inf,nan} odd={nan,0.0,-0.0,inf} at={0,1,7,8,37,63,64,69}
// => 160 Ok; digest fe9d5e4f
fn float_extremes(d: seg, s: seg, rest: f64, odd: f64, at: i64) -> i64 {
    s.f64[at] = odd;
    let high = s.f64[0];
    for i in 1..70 { high = max(high, s.f64[i]); }
    let low = s.f64[0];
    for i in 1..70 { low = min(low, s.f64[i]); }
    let best = s.f64[0];
    let best_at = 0;
    for i in 1..70 {
        if s.f64[i] > best { best = s.f64[i]; best_at = i; }
    }
    let latest = s.f64[0];
    for i in 1..70 { latest = if latest > s.f64[i] { latest } else { s.f64[i] }; }
    d.f64[0] = high;
    d.f64[1] = low;
    d.f64[2] = best;
    d.f64[3] = latest;
    return best_at;
}

// Sums keep their order and their roundings.
// run: d=f32[n+2] a=f32[n] b=f32[n] start={0.0,-0.0,16777216.0} floor_at={-2.0,0.0,2.0} n={0,1,17,64,300}
// => 45 Ok; digest f75a0e6d
// run: d=f32[n+2] a=f32[n]=-0.0 b=f32[n]=1.0 start=-0.0 floor_at={-2.0,2.0} n={1,17,64,70}
// => 8 Ok; digest 0f6e8d76
fn strict_float_sums(d: seg, a: seg, b: seg, start: f32, floor_at: f32, n: i64) -> f32 {
    let dot = start;
    for i in 0..n { dot += a.f32[i] * b.f32[i]; }
    let some = start;
    for i in 0..n {
        if a.f32[i] > floor_at { some += a.f32[i]; }
    }
    let x = start;
    for i in 0..n { d.f32[i] = x + fma(a.f32[i], b.f32[i], -(a.f32[i] * b.f32[i])); x += 0.1; }
    d.f32[n] = some;
    d.f32[n + 1] = x;
    return dot;
}
