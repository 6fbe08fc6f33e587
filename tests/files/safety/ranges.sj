// Range tests at their very edges: each run is the last that is safe, or the first that is not.

// The index passes the end of its type by one, on the last iteration that its test allows.
// run: d=u8[400] first=2**31-100 n={2**31-2,2**31-1}
// => 1 Ok, 1 OutOfBounds; digest 224bb78a
fn wraps_just_before_its_limit(d: seg, first: i32, n: i32) {
    for i in first..n { d.u8[(i + 2) as i64 - first as i64] = 1; }
}

// run: d=u8[400] first={30,-100} n={100,158,159,160,200}
// => 10 Ok; digest b21c6117
fn wraps_downward(d: seg, first: i8, n: i64) {
    let x = first;
    for i in 0..n { d.u8[x as i64 + 200] = i as u8; x -= 1; }
}

// The last index is in range, but only because the index has wrapped.
// run: d=u8[100] first={-1,-5,-40} n={10,60}
// => OutOfBounds(-1, 100) at +1 | OutOfBounds(-1, 100) at +1 | OutOfBounds(-5, 100) at +1 | OutOfBounds(-5, 100) at +1 | OutOfBounds(-40, 100) at +1 | OutOfBounds(-40, 100) at +1
fn enters_from_below(d: seg, first: i64, n: i64) {
    for i in 0..n { d.u8[first + i] = 1; }
}

// run: d=u8[100] stride={2**62,-2**63,2**62+1} n={3,5,9}
// => 9 OutOfBounds; digest 68ae4103
fn stride_wraps_to_the_start(d: seg, stride: i64, n: i64) {
    for i in 0..n { d.u8[i * stride] += 1; }
}

// run: d=i32[70] s=u8[70]=255 table=i32[size] size={255,256}
// => 1 Ok, 1 OutOfBounds; digest 84fc10b5
fn table_one_short(d: seg, s: seg, table: seg) {
    for i in 0..s.len { d.i32[i] = table.i32[s.u8[i]]; }
}

// run: d=i32[size] keep=i32[100]=1 from={0,7} n={20,100} size={from+n-1,from+n}
// => 4 Ok, 4 OutOfBounds; digest 60834841
fn conditional_check_one_short(d: seg, keep: seg, from: i64, n: i64) {
    for i in 0..n { if keep.i32[i] != 0 { d.i32[from + i] = 1; } }
}

// run: d=u8[size] n={5,100} size={4*n-1,4*n} addressable=d
// => 2 Ok, 2 OutOfBounds; digest 9787b3b6
// run: d=u8[400] n={5,100} size=0 addressable=d read_only=d
// => ReadOnly at +1 | ReadOnly at +1
fn raw_one_byte_short(d: seg, n: i64) {
    for i in 0..n { raw.i32@[d.address + 4 * i] = 1; }
}

// The first access leaves the segment in the cache of addresses.
// run: s=u8[64] step_by={1,-1,-8} addressable=s
// => 3 | OutOfBounds(s-1, 0) at +3 | OutOfBounds(s-8, 0) at +3
fn raw_below_a_known_segment(s: seg, step_by: i64) -> u8 {
    let sum = 0u8;
    let at = s.address;
    while sum < 20 && at < s.address + 2 { sum += (raw.u8@[at] & 1) + 1; at += step_by * (sum as i64 & 1 | 1); }
    return sum;
}

// run: d=i32[100] n={5,100} read_only=d
// => ReadOnly at +1 | ReadOnly at +1
fn updates_read_only(d: seg, n: i64) {
    for i in 0..n { d.i32[i] += 1; }
}

// run: d=i32[10] read_only=d
// => ReadOnly at +0
fn stores_to_a_read_only_slice(d: seg) { d.slice(4, 8).i32[0] = 1; }

// run: k={0,5} n={-1,-2**63,5,6}
// => OutOfBounds(0, -1) at +0 | OutOfBounds(0, -9223372036854775808) at +0 | 0 | 0 | OutOfBounds(5, -1) at +0 | OutOfBounds(5, -9223372036854775808) at +0 | OutOfBounds(5, 5) at +0 | 5
fn index_below_a_negative_limit(k: i64, n: i64) -> i64 { return check_index(k, n); }

// run: s=u8[8] k={-1,7,8}
// => OutOfBounds(-1, 8) at +0 | 104 | 0
fn signed_test_is_half_a_check(s: seg, k: i64) -> u8 { return if k < s.len { s.u8[k] } else { 0 }; }

// run: k={7,8,9}
// => 7 | OutOfBounds(8, 8) at +0 | -1
fn inclusive_test_is_no_check(k: u32) -> i64 { return if k <= 8 { check_index(k, 8) } else { -1 }; }

// A sum of 16-bit terms fits 32 bits for one strip only.
// run: s=u16[70000]=65535
// => 4587450000
fn largest_narrow_sum(s: seg) -> u64 {
    let sum = 0u64;
    for i in 0..s.u16.len { sum += s.u16[i] as u64; }
    return sum;
}
