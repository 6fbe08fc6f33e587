// Not reductions, since the running value is observed.
// run: d=i32[n] s=i32[n]<1000 limit={0,3000,20000,2**31-1} n={0,1,17,64,65,150}
// => 24 Ok; digest 997d2630
fn partial_sums_used(d: seg, s: seg, limit: i32, n: i64) -> i32 {
    let peak: i32 = 0;
    for i in 0..n { d.i32[i] = peak; peak = max(peak, s.i32[i]); }
    let a: i32 = 1;
    let b: i32 = 0;
    for i in 0..n { a += s.i32[i]; b += a; }
    let capped: i32 = 0;
    for i in 0..n {
        if capped < limit { capped += s.i32[i]; }
    }
    let flip: i32 = 3;
    for i in 0..n { flip = s.i32[i] - flip; }
    let mixed: i32 = 0;
    for i in 0..n { mixed = mixed + s.i32[i] ^ i as i32; }
    return peak + 3 * b + 5 * capped + 7 * flip + 11 * mixed;
}

// Values recorded under a condition; the latest wins.
// run: d=i32[5] s=i32[n]<span span={1,4,60} needle={0,3,-1} lo={0,-2**31,2**29-40,2**31-151} n={0,1,33,150}
// => 144 Ok; digest 51a3b2ba
fn last_match(d: seg, s: seg, span: i32, needle: i32, lo: i32, n: i32) {
    let at: i32 = 7;
    for i in lo..lo + n {
        if s.i32[i - lo] == needle { at = i; }
    }
    d.i32[0] = at;
    let offset: i32 = -1;
    for i in lo..lo + n {
        if s.i32[i - lo] == needle { offset = 4 * i; }
    }
    d.i32[1] = offset;
    for i in 0..n {
        if s.i32[i] > needle { d.i32[2] = s.i32[i]; }
    }
    let least: i32 = 2147483647;
    let latest: i32 = -1;
    for i in 0..n {
        if s.i32[i] <= least { least = s.i32[i]; latest = i; }
    }
    d.i32[3] = latest;
    d.i32[4] = least;
}

// Values from earlier iterations.
// run: d=i32[n] s=i32[n] gap=0 n={0,1,2,3,8,9,16,17,18,32,33,64,65,66,129}
// => 15 Ok; digest 18e3d670
// run: s=i32[n+2] d=s+gap gap={0,4,8} n={17,64,100}
// => 9 Ok; digest 5c4cac3b
// run: d=i32[n+2] s=d+gap gap={4,8} n={17,64,100}
// => 6 Ok; digest 1e50745d
fn recurrences(d: seg, s: seg, gap: i64, n: i64) -> i32 {
    let previous: i32 = 11;
    let older: i32 = 22;
    let oldest: i32 = 33;
    for i in 0..n {
        let before = previous * 3 - older;
        oldest = older;
        older = previous;
        previous = s.i32[i];
        d.i32[i] = before + previous;
    }
    return oldest + 3 * older + 5 * previous;
}
