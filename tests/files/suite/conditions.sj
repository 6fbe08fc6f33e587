// sweep: s=u8[n]
// => 31 Ok, 29 OutOfBounds; digest a2f0a921
fn count_lines(s: seg, n: i64) -> i64 {
    let count = 0;
    for i in 0..n { // plan: from narrow lanes
        if s.u8[i] == 10 { count += 1; }
    }
    return count;
}

// sweep: d=f32[n] s=f32[n]
// => 34 Ok, 56 OutOfBounds; digest 811dc2e7
fn store_positive(d: seg, s: seg, n: i64) {
    for i in 0..n { // plan[avx2,avx512]: masked stores
        if s.f32[i] > 0.0 { d.f32[i] = s.f32[i]; }
    }
}

// sweep: d=i32[n] s=i32[n] shift=5
// => 37 Ok, 53 OutOfBounds; digest 9da2e883
fn shift_with_padding(d: seg, s: seg, shift: i64, n: i64) {
    for i in 0..n { d.i32[i] = if i + shift < n { s.i32[i + shift] } else { 0 }; } // plan: range splitting
}

// sweep: d=i32[n] s=i32[n]<1000 limit=500
// => 59 Ok, 31 OutOfBounds; digest 716a8959
fn filter(d: seg, s: seg, limit: i32, n: i64) -> i64 {
    let kept = 0;
    for i in 0..n { // plan[avx2,avx512]: compression
        if s.i32[i] < limit { d.i32[kept] = s.i32[i]; kept += 1; }
    }
    return kept;
}
