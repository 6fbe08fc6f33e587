extern seg table;

// run: table=i32:10,20,30 k={0,2,3}
// => 3; table = [11, 20, 30] | 3; table = [10, 20, 31] | OutOfBounds(3, 3) at +1
// run: table=i32:10,20,30 k=0 read_only=table
// => ReadOnly at +1
fn bound_segment(k: i64) -> i64 {
    table.i32[k] += 1;
    return table.i32.len;
}

// run: table=u8[256] d=u8[n] s=u8[n] n={0,5,100}
// => 3 Ok; digest 6cc1e575
fn bound_table(d: seg, s: seg, n: i64) {
    for i in 0..n { d.u8[i] = table.u8[s.u8[i]]; }
}

// run: table=i32[100] s=table+gap gap={0,4,200} n={49,51}
// => 5 Ok, 1 OutOfBounds; digest ce8a53da
fn bound_overlap(s: seg, n: i64) {
    for i in 0..n { s.i32[i] = table.i32[i] + 1; }
}

// run: table=i32:1
// => 14
fn a_variable_hides_it() -> i64 {
    let len = table.len;
    let table = 10;
    return table + len;
}

extern seg other;

// Both lengths and the distance are constants, so neither a check nor an alias test is left before the short piece.
// run: table=i32[40] other=i32[40] takes=vector
// => 1 Ok; digest bf6f8f6f
// run: other=i32[41] table=other+4 takes=scalar
// => 1 Ok; digest 3174e366
fn two_bound_segments() {
    for i in 0..40 { table.i32[i] = other.i32[i] + 1; }
}
