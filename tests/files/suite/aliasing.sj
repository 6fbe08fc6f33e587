// sweep: d=i8[n+8] s=i8[n+8] od=1 os=6
// => 43 Ok, 47 OutOfBounds; digest c51ee9c9
fn copy_apart(d: seg, s: seg, od: i32, os: i32, n: i32) {
    for i in 0..n { d.i8[i + od] = s.i8[i + os]; } // plan: vectorized,
}

// sweep: s=i32[2*n]
// => 31 Ok, 29 OutOfBounds; digest f4685ef0
fn copy_half(s: seg, n: i64) {
    for i in 0..n { s.i32[i + n] = s.i32[i] + 1; } // plan: vectorized,
}

// sweep: d=i16[n+40] s=d+74
// => 31 Ok, 29 OutOfBounds; digest 18489378
fn overlap_behind(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i16[i] = s.i16[i] + 1; } // plan: vectorized,
}

// sweep: s=i32[n+3] d=s+12
// => 31 Ok, 29 OutOfBounds; digest 5401ef6f
fn overlap_ahead(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i32[i] = s.i32[i] + 1; } // plan: vectorized,
}
