// Overlaps of a single byte, at each end of the distances that an alias test forbids.

// run: s=u8[600] d=s+gap gap={1,2,15,31,63,127,255} n=300
// => 7 Ok; digest ed934251
// run: s=u8[130] d=s+gap n={8,33,64} gap={n-1,n}
// => 6 Ok; digest cdb54232
fn bytes_at_the_window(d: seg, s: seg, n: i64) {
    for i in 0..n { d.u8[i] = s.u8[i] + 1; }
}

// run: s=u8[100] d=s+gap n={9,40} gap={2*n-1,2*n}
// => 2 Ok, 2 OutOfBounds; digest 8f29577a
// run: d=u8[130] s=d+gap n={9,40} gap={n-1,n}
// => 4 Ok; digest 341ba58f
fn ranges_share_one_byte(d: seg, s: seg, n: i64) {
    for i in 0..n { d.u8[i] = (s.u16[i] >> 8) as u8 + s.u16[i] as u8; }
}

// run: a=i32[120] b=a+gap gap={0,4,12} n=100
// => 3 Ok; digest d8279a07
fn two_stores(a: seg, b: seg, n: i64) {
    for i in 0..n { a.i32[i] = 1; b.i32[i] = 2; }
}

// Only one of the two loads meets the store.
// run: s=i32[400] d=s+gap gap={4,804} n=150
// => 2 Ok; digest 51c147c1
fn two_windows(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i32[i] = s.i32[i] + s.i32[i + 200]; }
}

// sweep: s=i32[n+7]
// => 31 Ok, 29 OutOfBounds; digest bb79eadb
fn one_short_of_a_vector(s: seg, n: i64) {
    for i in 0..n { s.i32[i + 7] = s.i32[i] + 1; }
}

// The output starts far ahead, but moves so slowly that the input catches up with it.
// run: s=i32[1500]<100 d=s+gap gap={400,1200,2400} n=1400
// => 3 Ok; digest 7f3c633e
fn input_overtakes_the_cursor(d: seg, s: seg, n: i64) -> i64 {
    let k = 0;
    for i in 0..n { let x = s.i32[i]; if x < 50 { d.i32[k] = x + 25; k += 1; } }
    return k;
}

// run: d=i32[100]<100 s=i32[100]<100 table=d+0
// => 1 Ok; digest a6e0e3f9
fn stores_into_its_table(d: seg, s: seg, table: seg) {
    for i in 0..s.i32.len { d.i32[i] = (table.i32[s.i32[i]] + 1) * 3 / 5 + 7; }
}

// run: d=i32[100] s=d+0 n=100
// => 1 Ok; digest f886ce6b
fn reads_between_two_stores(d: seg, s: seg, n: i64) {
    for i in 0..n { d.i32[i] = 7; d.i32[i] = s.i32[i] + 1; }
}

// run: s=i32[101] other=i32[101] n=100
// => 1 Ok; digest bab31c10
// run: s=i32[101] other=s+0 n=100
// => 1 Ok; digest b4d99a5e
fn recurrence_with_a_second_store(s: seg, other: seg, n: i64) {
    for i in 0..n { s.i32[i + 1] = s.i32[i] * 3 + 1; other.i32[i + 1] = 5; }
}

// run: s=i32[101] n=100
// => 1 Ok; digest b586eb41
fn recurrence_that_skips_stores(s: seg, n: i64) {
    for i in 0..n { let x = s.i32[i]; if x & 1 == 0 { s.i32[i + 1] = x / 2; } }
}
