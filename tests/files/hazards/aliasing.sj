// Overlap at each byte distance.
// run: s=i32[300] d=s+gap gap=0..270 n=200
// => 270 Ok; digest 28c607b2
// run: d=i32[300] s=d+gap gap=0..70 n=200
// => 70 Ok; digest f402a33e
// run: s=i32[500] d=s+gap gap={511,512,513,796,797,799,800,801,1201,1204} n=200
// => 8 Ok, 2 OutOfBounds; digest 283bd1fa
fn alias_at_every_byte(d: seg, s: seg, gap: i64, n: i64) {
    for i in 0..n { d.u8[i] = s.u8[i]; }
    for i in 0..n { d.i32[i] = s.i32[i] * 3 + 1; }
}

// One access rises while the other falls.
// run: s=i32[2*n+1] d=s+gap n={9,64,101} gap={0..10,2*n,4*n-9..4*n+3}
// => 69 Ok; digest 6b54ee7e
// run: d=i32[2*n+1] s=d+gap n={9,64,101} gap={0..10,2*n,4*n-9..4*n+3}
// => 69 Ok; digest 9851730a
fn alias_opposite_ways(d: seg, s: seg, gap: i64, n: i64) {
    for i in 0..n { d.i32[n - 1 - i] = s.i32[i] + 1; }
}

// Accesses with different strides meet.
// run: m=i32[400] a={0,1,2,50,99,100,201,202} b={0,1,2,33,64,99,100,198,199,300,301} n=100
// => 70 Ok, 18 OutOfBounds; digest c160c098
fn alias_unequal_scales(m: seg, a: i64, b: i64, n: i64) {
    for i in 0..n { m.i32[2 * i + a] = m.i32[i + b] + 1; }
    for i in 0..n { m.i32[i + b] ^= m.i32[2 * i + a] >> 1; }
}

// A load from a fixed address cannot be hoisted over these stores.
// run: d=i32[80] s=d+0 at={0,1,2,3,39,40,41,63,64,150,199,200,276,277,279,280,316,317} n={70,80}
// => 34 Ok, 2 OutOfBounds; digest c8cdd677
// run: d=i32[80] s=i32[1] at=0 n={70,81}
// => 1 Ok, 1 OutOfBounds; digest 9d6dd39e
fn invariant_overwritten(d: seg, s: seg, at: i64, n: i64) -> i64 {
    s.u8[at] = 200;
    let j = 0;
    while j < s.u8[at] as i64 { d.u8[j] = 40; j += 1; }
    for i in 0..n { d.i32[i] += s.i32@[at]; }
    return j;
}

// The accumulator may lie inside the input.
// run: s=i32[100] total=s+gap gap={0,1,4,62,64,200,276,279,280,396,397} n={0,70,100,101}
// => 31 Ok, 13 OutOfBounds; digest 2f0cb0ab
// run: s=i32[100] total=i32[1] gap=0 n={0,67,99,100,101,2**40}
// => ok | total = [-1051821247] | total = [-1411192480] | total = [-103497634] | OutOfBounds(100, 100) at +1; total = [-1014386973] | OutOfBounds(100, 100) at +1; total = [-174219850]
fn total_in_memory(total: seg, s: seg, gap: i64, n: i64) {
    for i in 0..n { total.i32[0] += s.i32[i]; }
}
