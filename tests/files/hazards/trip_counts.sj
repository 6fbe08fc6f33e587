// The bounds on `i` that keep `i + k` in range do not fit in an i32.
// run: d=i32[100] s=i32[100] lo={0,-50,2**31-102} hi={lo,lo+99,lo+100,lo+101} k={-lo-1,-lo,1-lo,2**31-1,-2**31}
// => 24 Ok, 36 OutOfBounds; digest bb3051ee
// run: d=i32[100] s=i32[100] lo={-2**31,-2**31+1,-2**31+40} hi={lo+60,lo+61,lo+100,lo+101,2**31-1} k={-2**31,-2**31+1,2**31-1}
// => 15 Ok, 30 OutOfBounds; digest a72eff07
// run: d=i32[100] s=i32[100] lo=2**31-1 hi={-2**31,-2**31+70} k=-lo
// => ok | ok
fn offset_at_i32_limits(d: seg, s: seg, lo: i32, hi: i32, k: i32) {
    for i in lo..hi { d.i32[i + k] = s.i32[i + k] ^ i; }
}

// The limit wraps negative, so the counter passes zero.
// run: d=i32[100] t=u8[4] k={-7,-6,-5,-4,0,94,95,2**31-5,2**31-4,2**31-1,-2**31}
// => 6 Ok, 5 OutOfBounds; digest f3d0f686
fn falling_limit_wraps(d: seg, t: seg, k: i32) -> i32 {
    let i = d.i32.len as i32 - 1;
    while i > t.len as i32 + k {
        d.i32[i] += i;
        i -= 1;
    }
    return i;
}

// Stepping past the end of the type does not end a `while`.
// run: d=i64[150] up=2**31-203..2**31-200 top=2**31-6..2**31 down=0 bottom=1
// => 12 Ok, 6 OutOfBounds; digest 1a74b323
// run: d=i64[150] up=1 top=0 down={-2**63+140,-2**63+141} bottom=-2**63..-2**63+5
// => 7 Ok, 3 OutOfBounds; digest b875f235
fn while_jumps_the_end(d: seg, up: i32, top: i32, down: i64, bottom: i64) -> i64 {
    let at = 0;
    let i = up;
    while i <= top { d.i64[at] = i as i64; at += 1; i += 3; }
    let j = down;
    while j >= bottom { d.i64[at] = j; at += 1; j -= 2; }
    return at;
}

// Steps so large that any arithmetic on them overflows.
// run: d=i64[size] size={100,300} lo={-2**31,-1,0,2**31-2} hi={-2**31,0,1,2**31-1} far={0,2**62,2**63-1}
// => 74 Ok, 22 OutOfBounds; digest 6bce945c
fn huge_steps(d: seg, size: i64, lo: i32, hi: i32, far: i64) -> i64 {
    let at = 0;
    for i in lo..hi step 2147483647 { d.i64[at] = i as i64; at += 1; }
    for i in hi..=lo step -2147483648 { d.i64[at] = i as i64; at += 1; }
    for i in lo..hi step 33554432 { d.i64[at] = i as i64; at += 1; }
    for i in -far..=far step 0x200000000000000 { d.i64[at] = i; at += 1; }
    return at;
}

// The counter may never meet its stop.
// run: d=i16[300] s=i16[300] first={0,-7,1000} stop={first-2,first,first+1,first+2,first+255,first+256,first+300,first+302}
// => 12 Ok, 12 OutOfBounds; digest b8515ee5
// run: d=i16[300] s=i16[300] first={2**31-100,2**31-99} stop={2**31-2,2**31-1,-2**31,-2**31+100,-2**31+101}
// => 5 Ok, 5 OutOfBounds; digest ef8f8cca
fn not_equal_exit(d: seg, s: seg, first: i32, stop: i32) -> i32 {
    let i = first;
    while i != stop {
        d.i16[i - first] = s.i16[i - first] + i as i16;
        i += 2;
    }
    return i;
}

// Unsigned counters and tests around the sign bit.
// run: d=i32[140] base={0,2**31-50,2**32-101} lo={-70,-1,3} hi={-3,70,71} limit={0,1,5,2**31,2**31+9,2**32-30}
// => 159 Ok, 3 OutOfBounds; digest 5b3017d3
fn unsigned_window(d: seg, base: u32, lo: i32, hi: i32, limit: u32) -> i32 {
    for u in base..base + 100 { d.u32[u - base] = if u < limit { u } else { !u }; }
    for i in lo..hi {
        if (i as u32) < limit { return i; }
        d.i32[i - lo] += i;
    }
    return hi;
}

// Secondary counters wrap inside a vector.
// run: d=u8[n] s=u8[size] size={255,256,700} start={0,1,100,127,128,255} n={0,27,129,255,256,300}
// => 82 Ok, 26 OutOfBounds; digest 01f7ccff
fn narrow_counters(d: seg, s: seg, size: i64, start: u8, n: i64) -> i32 {
    let j = start;
    for i in 0..n { d.u8[i] = s.u8[j]; j += 1; }
    let k = start as i8;
    for i in 0..n { d.u8[i] += s.u8[k as i64 + 128]; k += 1; }
    let m = 32500 + start as i32;
    for i in 0..n { d.u8[i] ^= (m >> 8) as u8; m = (m + 1) & 32767; }
    return m + j as i32 + k as i32;
}
