// Which loop runs, for each way that two accesses can overlap.

// run: d=i8[n] s=i8[n] n={70,1000} takes=vector
// => 2 Ok; digest 564d3f82
// run: d=i8[n] s=d+0 n={70,1000} takes=vector
// => 2 Ok; digest 18d0c8c1
// run: d=i8[n+3] s=d+3 n={70,1000} takes=vector
// => 2 Ok; digest b34effbf
// run: s=i8[n+600] d=s+600 n={70,1000} takes=vector
// => 2 Ok; digest ffb31245
// run: s=i8[n+gap] d=s+gap gap={1,3,15} n={70,1000} takes=scalar
// => 6 Ok; digest 3f19dfbd
fn bytes(d: seg, s: seg, n: i64) {
    // plan: alias tests at run time: 1
    // plan: a slow loop
    // plan[alias=speculate]: !a slow loop
    // plan[alias=never]: allows no test
    for i in 0..n { d.i8[i] = s.i8[i] + 1; }
}

// run: d=i16[n+9] s=i16[n+9] to=2 from=9 n={70,1000} takes=vector
// => 2 Ok; digest 485f028f
// run: d=i16[n+400] s=d+0 to=400 from=0 n={70,1000} takes=vector
// => 2 Ok; digest 338c1233
// run: d=i16[n+9] s=d+0 to=3 from=1 n={70,1000} takes=scalar
// => 2 Ok; digest 114cd43c
fn different_indices(d: seg, s: seg, to: i32, from: i32, n: i32) {
    for i in 0..n { d.i16[i + to] = s.i16[i + from]; }
}

// run: s=i64[2*n] n={20,70,1000} takes=vector
// => 3 Ok; digest d5fca532
fn halves(s: seg, n: i64) {
    for i in 0..n { s.i64[n + i] = s.i64[i]; }
}

// The distance is known, so nothing is tested: it only limits the lanes.
// sweep: s=i32[n+16]
// => 31 Ok, 29 OutOfBounds; digest 207e2a67
fn a_strong_dependence(s: seg, n: i64) {
    // plan: !alias tests
    // plan[alias=never]: vectorized, (8|16) iterations
    for i in 0..n { s.i32[i + 16] = s.i32[i] + 1; }
}

// The constants come out of the 32-bit sums, so the three accesses are one stream.
// sweep: s=i32[n+2]
// => 31 Ok, 29 OutOfBounds; digest b6b6072d
fn simplified_summands(s: seg, n: i32) {
    for i in 0..n { s.i32[i] = s.i32[i + 1] + s.i32[i + 2]; } // plan[alias=never]: vectorized,
}

// The exit moves the second load above the store, so the same address is harmful too.
// run: d=i32[200]<50 s=i32[200]<50 n=200 takes=vector
// => 1 Ok; digest e8f3738e
// run: d=i32[200]<50 s=d+0 n=200 takes=scalar
// => 1 Ok; digest 71433b37
fn a_load_moved_above_a_store(d: seg, s: seg, n: i64) -> i64 {
    for i in 0..n {
        d.i32[i] = i as i32;
        if s.i32[i] == 90 { return i; }
    }
    return -1;
}

// sweep: s=f64[n+3]
// => 31 Ok, 29 OutOfBounds; digest 86b645b4
fn recent_stores_stay_in_registers(s: seg, n: i64) {
    for i in 0..n { s.f64[i + 3] = s.f64[i] * 0.5 + s.f64[i + 2]; } // plan: registers for what it has just stored
}

// run: total=f32[1] s=f32[300] n={0,1,70,300,301}
// => ok | total = [-0.18850344] | total = [-0.07988873] | total = [-1.1321471] | OutOfBounds(300, 300) at +1; total = [-13.555481]
// run: s=f32[300] total=s+gap gap={0,2,400} n={70,300}
// => 6 Ok; digest aacb89ab
fn a_total_in_memory(total: seg, s: seg, n: i64) {
    for i in 0..n { total.f32[0] += s.f32[i]; } // plan: registers for what it has just stored
}

// run: s=u8[2*n] n={16,33,64,100} takes=vector
// => 4 Ok; digest 41ee84cb
fn halves_of_bytes(s: seg, n: i64) {
    for i in 0..n { s.u8[n + i] = s.u8[i]; }
}
