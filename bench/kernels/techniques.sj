// Ten spellings of one loop, which should take the same time.

// bench: d=i32[n] s=i32[n] n=n
fn exclusive(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i32[i] = s.i32[i] + 1; }
}

// bench: d=i32[n] s=i32[n] n=n
fn inclusive(d: seg, s: seg, n: i64) {
    for i in 0..=n - 1 { d.i32[i] = s.i32[i] + 1; }
}

// bench: d=i32[n] s=i32[n] n=n
fn with_while(d: seg, s: seg, n: i64) {
    let i = 0;
    while i < n { d.i32[i] = s.i32[i] + 1; i += 1; }
}

// bench: d=i32[n] s=i32[n] n=n
fn not_equal(d: seg, s: seg, n: i64) {
    let i = 0;
    while i != n { d.i32[i] = s.i32[i] + 1; i += 1; }
}

// bench: d=i32[n] s=i32[n] n=n
fn bumped_offset(d: seg, s: seg, n: i64) {
    let o = 0;
    while o < 4 * n { d.i32@[o] = s.i32@[o] + 1; o += 4; }
}

// bench: d=i32[n] s=i32[n] n=n
fn widened_sum(d: seg, s: seg, n: i32) {
    let k = min(n, 0);
    for i in 0..n { d.i32[(i + k) as i64] = s.i32[(i + k) as i64] + 1; }
}

// bench: d=i32[n] s=i32[n] n=n
fn length_in_the_test(d: seg, s: seg, n: i64) {
    let i = 0;
    while i < n && i < d.i32.len { d.i32[i] = s.i32[i] + 1; i += 1; }
}

// bench: d=i32[n] s=i32[n] n=n
fn narrow_counter(d: seg, s: seg, n: i32) {
    for i in 0..n { d.i32[i] = s.i32[i] + 1; }
}

// bench: d=i32[n] s=i32[n] n=n
fn counting_down(d: seg, s: seg, n: i64) {
    let i = 0;
    let left = n;
    while left > 0 { d.i32[i] = s.i32[i] + 1; i += 1; left -= 1; }
}

// bench: d=i32[n] s=i32[n] n=n
fn tested_at_the_bottom(d: seg, s: seg, n: i64) {
    if n <= 0 { return; }
    let i = 0;
    while true { d.i32[i] = s.i32[i] + 1; i += 1; if i >= n { break; } }
}

// ---- The same fill with a 32- and a 64-bit counter.

// bench: d=i32[n] v=7 n=n
fn fill_i32(d: seg, v: i32, n: i32) {
    for i in 0..n { d.i32[i] = v; }
}

// bench: d=i32[n] v=7 n=n
fn fill_i64(d: seg, v: i32, n: i64) {
    for i in 0..n { d.i32[i] = v; }
}

// ---- A harmful overlap. Compare also under opt=scalar.

// bench: s=i32[n+3] d=s+12 n=n
fn slow_loop(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i32[i] = s.i32[i] + 1; }
}
