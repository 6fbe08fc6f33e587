// An access that is not reached may have any index.
// run: d=i32[100] s=i32[40] flags=u8[100]=0 at={-1,0,19,20,39,40,59,60,99} k={0,-20,-99,2**40,-2**63,2**63-1}
// => 14 Ok, 40 OutOfBounds; digest 4786b156
fn guarded_access(d: seg, s: seg, flags: seg, at: i64, k: i64) {
    if at >= 0 { flags.u8[at] = 1; }
    for i in 0..100 {
        if i + k >= 0 && i + k < s.i32.len { d.i32[i] += s.i32[i + k]; }
    }
    for i in 0..100 {
        if flags.u8[i] != 0 { d.i32[i] ^= s.i32[i + k] + s.i32[k + 20]; }
    }
}

// Of several traps that are due, the earliest is reported.
// run: d=i64[70] s=i64[50] k={0,50} q={0,7} big={0,2**63-1,2**63-49,2**63-50,2**63-51,2**63-52} n={0,48,50,51,70}
// => 33 Ok, 54 OutOfBounds, 24 DivideByZero, 9 Overflow; digest fd507f2a
fn order_of_traps(d: seg, s: seg, k: i64, q: i64, big: i64, n: i64) {
    for i in 0..n {
        d.i64[i] = s.i64[k];
        d.i64[i] += 1000 / q;
        d.i64[i] ^= checked_add(big, i);
        d.i64[i] -= s.i64[i];
    }
}

// A division that is not reached may have a zero divisor.
// run: d=i32[n] a=i32[n]! b=i32[n]! at={-1,0,1,17,63,64,99,100} n={0,1,19,64,100}
// => 26 Ok, 14 DivideByZero; digest 6794919d
fn guarded_division(d: seg, a: seg, b: seg, at: i32, n: i32) -> i32 {
    for i in 0..n {
        if b.i32[i] != 0 { d.i32[i] = a.i32[i] / b.i32[i]; }
    }
    for i in 0..n { d.i32[i] ^= a.i32[i] % (at - i); }
    let j: i32 = 0;
    while j < n && j < 5000 / n { d.i32[j] += a.i32[j] / 8 + a.i32[j] % -7; j += 1; }
    return j;
}

// A wide store at the end is all or nothing; separate bytes are not.
// run: d=u8[size] size={0,1,3,7,8,9,296,297,298,299,300,304,305} bytes={true,false} n={1,4,298}
// => 40 Ok, 38 OutOfBounds; digest 425e7c8a
fn straddling_stores(d: seg, size: i64, bytes: bool, n: i64) {
    if bytes {
        for o in 0..n step 4 {
            let v = o * 40503 + 0x11223344;
            d.u8[o] = v as u8;
            d.u8[o + 1] = (v >> 8) as u8;
            d.u8[o + 2] = (v >> 16) as u8;
            d.u8[o + 3] = (v >> 24) as u8;
        }
    } else {
        for o in 0..n step 3 { d.i64@[o] = (o + 1) * 0x0102030405060708; }
    }
}

// Accesses are checked against the slice.
// run: d=i32[100] start={0,3,120,400,401,-1,2**63-1} length={0,279,280,281,-1,2**63-1} limit=70 n={0,70}
// => 17 Ok, 67 OutOfBounds; digest 088559c9
// run: d=i32[100] start=4 length=300 limit={-2**63,-1,0,69,70,2**63-1} n={0,1,70}
// => 11 Ok, 7 OutOfBounds; digest 59336f1a
fn slice_window(d: seg, start: i64, length: i64, limit: i64, n: i64) -> i64 {
    let window = d.slice(start, length);
    for i in 0..n { window.i32[i] += check_index(i, limit) as i32 + 1; }
    return window.i32.len;
}

// Segment variables change between passes.
// run: a=i32[70] b=i32[size] size={69,70,71} passes=0..4 n={0,68,69,70,71}
// => 49 Ok, 11 OutOfBounds; digest b1eee48f
fn swapped_buffers(a: seg, b: seg, size: i64, passes: i64, n: i64) -> i64 {
    let from = a;
    let to = b;
    for pass in 0..passes {
        for i in 1..n { to.i32[i - 1] = from.i32[i] - from.i32[i - 1]; }
        let held = from;
        from = to;
        to = held;
    }
    return from.len;
}
