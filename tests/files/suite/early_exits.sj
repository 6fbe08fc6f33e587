// sweep: s=u8[n]<200 needle=255
// => 31 Ok, 29 OutOfBounds; digest 69489f85
fn find_byte(s: seg, needle: u8, n: i64) -> i64 {
    for i in 0..n { // plan: early exits
        if s.u8[i] == needle { return i; }
    }
    return -1;
}

// sweep: a=i32[n]=1 b=i32[n]=1
// => 32 Ok, 58 OutOfBounds; digest 16cce103
fn mismatch(a: seg, b: seg, n: i64) -> i64 {
    let i = 0;
    while i < n && a.i32[i] == b.i32[i] { i += 1; } // plan: early exits
    return i;
}

// sweep: d=i64[n] a=i64[n]<1000000 b=i64[n]<1000000
// => 33 Ok, 87 OutOfBounds; digest 4ce9faaa
fn add_exact(d: seg, a: seg, b: seg, n: i64) {
    for i in 0..n { d.i64[i] = checked_add(a.i64[i], b.i64[i]); } // plan: vectorized,
}
