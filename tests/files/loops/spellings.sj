// Ten spellings of one loop.

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest a8b9c513
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn exclusive(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i32[i] = s.i32[i] + 1; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest a8b9c513
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn inclusive(d: seg, s: seg, n: i64) {
    for i in 0..=n - 1 { d.i32[i] = s.i32[i] + 1; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest a8b9c513
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn with_while(d: seg, s: seg, n: i64) {
    let i = 0;
    while i < n { d.i32[i] = s.i32[i] + 1; i += 1; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest a8b9c513
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn not_equal(d: seg, s: seg, n: i64) {
    let i = 0;
    while i != n { d.i32[i] = s.i32[i] + 1; i += 1; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest 3f80266d
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn bumped_offset(d: seg, s: seg, n: i64) {
    let o = 0;
    while o < 4 * n { d.i32@[o] = s.i32@[o] + 1; o += 4; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest a8b9c513
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn widened_sum(d: seg, s: seg, n: i32) {
    let k = min(n, 0);
    for i in 0..n { d.i32[(i + k) as i64] = s.i32[(i + k) as i64] + 1; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 61 Ok, 29 OutOfBounds; digest e1226a5c
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn length_in_the_test(d: seg, s: seg, n: i64) {
    let i = 0;
    while i < n && i < d.i32.len { d.i32[i] = s.i32[i] + 1; i += 1; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest a8b9c513
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn narrow_counter(d: seg, s: seg, n: i32) {
    for i in 0..n { d.i32[i] = s.i32[i] + 1; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest a8b9c513
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn counting_down(d: seg, s: seg, n: i64) {
    let i = 0;
    let left = n;
    while left > 0 { d.i32[i] = s.i32[i] + 1; i += 1; left -= 1; } // plan: !kept
}

// sweep: d=i32[n] s=i32[n]
// => 32 Ok, 58 OutOfBounds; digest a8b9c513
// run: d=i32[n] s=i32[n] n={64,1000} takes=vector
// => 2 Ok; digest 4fc67824
fn tested_at_the_bottom(d: seg, s: seg, n: i64) {
    if n <= 0 { return; }
    let i = 0;
    while true { d.i32[i] = s.i32[i] + 1; i += 1; if i >= n { break; } } // plan: !kept
}
