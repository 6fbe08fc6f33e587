// Nothing here may be kept in 32 bits.
// run: d=u8[2**32+200]=0 first={2**31-100,2**32-100} back={-1,first} n={299,300}
// => 7 Ok, 1 OutOfBounds; digest 7b20dfea
// run: d=u8[2**32+200]=0 first=2**32 back={2**32-1,2**32,2**32+1} n={200,201}
// => 2 Ok, 4 OutOfBounds; digest 3f659dab
fn across_4_gib(d: seg, first: i64, back: i64, n: i64) -> i64 {
    for i in first..first + n { d.u8[i] = i as u8 | 1; }
    for i in first..first + n { d.u8[i - back] += d.u8[i]; }
    let sum = 0;
    for i in first..first + n { sum += d.u8[i] as i64 * i; }
    return sum;
}

// Unsigned indices that a hardware gather would take as negative.
// run: d=u32[70] t=u32[2**31+500]=0 index=u32[70]<1000 base={0,2**29-500,2**30-500,2**31-1000,2**31-900,2**31-500}
// => 4 Ok, 2 OutOfBounds; digest 1327c2d5
fn far_gather(d: seg, t: seg, index: seg, base: u32) {
    for i in 0..70 { index.u32[i] += base; }
    for i in 0..70 { t.u32[index.u32[i]] = i as u32 + 1; }
    for i in 0..70 { d.u32[i] = t.u32[index.u32[i]]; }
    for i in 0..70 { d.u32[i] += t.u32[index.i32[i]]; }
}
