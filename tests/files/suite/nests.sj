// sweep: d=f64[8*n] s=f64[8*n] rows=8
// => 36 Ok, 54 OutOfBounds; digest c0951050
fn stencil(d: seg, s: seg, rows: i64, n: i64) {
    for y in 1..rows - 1 {
        for x in 1..n - 1 { // plan: one test for the nest
            let k = y * n + x;
            d.f64[k] = 0.25 * (s.f64[k - 1] + s.f64[k + 1] + s.f64[k - n] + s.f64[k + n]);
        }
    }
}

// sweep: c=f32[4*n] a=f32[16] b=f32[4*n] rows=4
// => 33 Ok, 87 OutOfBounds; digest 424e3811
fn multiply_matrices(c: seg, a: seg, b: seg, rows: i64, n: i64) {
    for i in 0..rows {
        for k in 0..rows {
            for j in 0..n { c.f32[i * n + j] += a.f32[i * rows + k] * b.f32[k * n + j]; } // plan: unroll-and-jam
        }
    }
}
