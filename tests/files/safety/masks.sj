// Accesses that only a mask, or the order of a vector's tests, keeps inside their segments.

// run: s=i32[size] n={40,300} size={0,n-9}
// => 0 | 1122833784 | 0 | -1038992832
fn guarded_by_the_length(s: seg, n: i64) -> i32 {
    let sum = 0i32;
    for i in 0..n { if (i as u64) < s.i32.len as u64 { sum += s.i32[i]; } }
    return sum;
}

// run: s=i32[size] keep=i32[300]<2 from=3 n={40,300} size={0,n-9}
// => OutOfBounds(3, 0) at +2 | OutOfBounds(32, 31) at +2 | OutOfBounds(5, 0) at +2 | OutOfBounds(291, 291) at +2
fn guarded_by_its_check(s: seg, keep: seg, from: i64, n: i64) -> i32 {
    let sum = 0i32;
    for i in 0..n { if keep.i32[i] != 0 { sum += s.i32[from + i]; } }
    return sum;
}

// The slice is as long as the data says, and is never made.
// run: t=u8[0] lengths=i64[100]<5
// => 0
fn fixed_load_that_is_never_made(t: seg, lengths: seg) -> i64 {
    let sum = 0;
    for i in 0..lengths.i64.len {
        let m = lengths.i64[i];
        if m > 9 { sum += t.slice(0, m).u8[3] as i64; }
    }
    return sum;
}

// Kept in a register, the place would be written back even though the program never stores to it.
// run: d=i32[1] s=i32[100]<5 read_only=d
// => ok
// run: d=i32[0] s=i32[100]<5
// => ok
fn fixed_store_that_is_never_made(d: seg, s: seg) {
    // plan: stores to one address under a condition
    for i in 0..s.i32.len { if s.i32[i] > 9 { d.i32[0] = s.i32[i]; } }
}

// run: d=i32[n] s=i32[n]=index table=i32[9] index={8,9,2**28} n={5,70}
// => 2 Ok, 4 OutOfBounds; digest 9499784b
fn gather_past_its_table(d: seg, s: seg, table: seg, n: i64) {
    for i in 0..n { d.i32[i] = (table.i32[s.i32[i]] + 1) * 3 / 5 + 7; }
}

// sweep: s=u32[n]
// => 31 Ok, 29 OutOfBounds; digest 1dba7240
fn each_term_once(s: seg, n: i64) -> u32 {
    let parity = 0u32;
    for i in 0..n { parity ^= s.u32[i] + 1; }
    return parity;
}

// sweep: d=i32[3*n]
// => 31 Ok, 29 OutOfBounds; digest 26ba5416
fn gaps_between_fields(d: seg, n: i64) {
    for i in 0..n { d.i32[3 * i] = 1; d.i32[3 * i + 2] = 2; }
}

// The output is large enough to bypass the cache, and its elements are misaligned.
// run: whole=u8[25*2**20]=0 d=whole+1
// => 1 Ok; digest e60bc019
fn streams_to_an_odd_address(d: seg, whole: seg) {
    for i in 0..d.i64.len { d.i64[i] = i; }
}
