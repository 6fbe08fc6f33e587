// The 32-bit sum wraps first, and may still be a good index.
// run: d=u8[300] k={2**31-300,2**31-150,2**31-1} base=-k u={0,2**32-1} n={1,2,150,151,300}
// => 9 Ok, 21 OutOfBounds; digest 844f0023
// run: d=u8[2**32+400]=0 k={2**31-300,2**31-100} base=2**31+5 u={2**31-100,2**32-77} n=300
// => 4 Ok; digest 3dd4d595
fn wraps_before_widening(d: seg, k: i32, base: i64, u: u32, n: i32) {
    for i in 0..n { d.u8[(i + k) as i64 + base] += i as u8 | 1; }
    for i in 0..n { d.u8[i as u32 + u] += i as u8 | 2; }
}

// A 32-bit shift must not become a 64-bit address mode.
// run: d=u64[80] first={0,2**29-1,2**29,2**30-2,2**30,2**31,3*2**30+5} wide={0,2**32,-2**32,2**63-2**32,2**32-1} n={0,70,80,81}
// => 63 Ok, 77 OutOfBounds; digest b1a6527d
fn shifts_before_widening(d: seg, first: u32, wide: i64, n: u32) {
    for i in first..first + n { d.u64@[(i << 3) as u64] += i as u64; }
    for i in first..first + n { d.u32@[(i as i32 * 4 + 8) as i64] ^= i; }
    for i in wide..wide + n as i64 { d.u64[i as u32] -= i as u64; }
}

// Strides that make iterations collide, or that wrap back into range.
// run: d=i32[400] first={0,197,198,200,201,398,399} stride=-4..5 n={0,1,67}
// => 153 Ok, 36 OutOfBounds; digest 56812ecf
// run: d=i32[400] first={0,100} stride={2**32,2**32+1,2**58,2**58+1,-2**58-1,2**62,2**63-1,-2**63} n={1,2,3,5,65}
// => 16 Ok, 64 OutOfBounds; digest a69f5a40
fn runtime_stride(d: seg, first: i64, stride: i64, n: i64) {
    for i in 0..n {
        let k = first + i * stride;
        d.i32[k] += 1;
        d.i32[k + 1] *= 3;
    }
}

// Each index looks as if it were below 64, and one input shows that it is not.
// run: d=u8[100] t=u8[64] s=i32[100]<50 form=0..6 v={0,63,64,-1,-64,-65,2**31-1,-2**31,-2**31+55,-2**31+56}
// => 36 Ok, 24 OutOfBounds; digest 884d42c8
fn almost_bounded_index(d: seg, t: seg, s: seg, form: i32, v: i32) {
    s.i32[37] = v;
    if t.len != 64 { return; }
    if form == 0 { for i in 0..100 { d.u8[i] = t.u8[s.i32[i] % 64]; } }
    if form == 1 { for i in 0..100 { d.u8[i] = t.u8[abs(s.i32[i]) % 63]; } }
    if form == 2 { for i in 0..100 { d.u8[i] = t.u8[min(s.i32[i], 63)]; } }
    if form == 3 { for i in 0..100 { d.u8[i] = t.u8[64 - (s.i32[i] & 63 | (i != 37) as i32)]; } }
    if form == 4 {
        for i in 0..100 {
            if s.i32[i] < 64 { d.u8[i] = t.u8[s.i32[i] as u32 >> (i & 3)]; }
        }
    }
    if form == 5 {
        for i in 0..100 {
            let k = s.i32[i] - 2147483640;
            if k >= 0 { d.u8[i] = t.u8[k]; }
        }
    }
}

// Range checks and overlap, mirrored.
// run: d=i16[150] s=i16[size] size={149,150} gap=0 top={-1,0,148,149,150,2**40} bottom={-2**63,-1,0,1}
// => 14 Ok, 34 OutOfBounds; digest ea6b632d
// run: d=i16[300] s=d+gap size=0 gap=0..135 top=199 bottom=0
// => 135 Ok; digest badcc3f3
// run: s=i16[300] d=s+gap size=0 gap=0..135 top=199 bottom={-1,0}
// => 135 Ok, 135 OutOfBounds; digest b6256713
fn falling_copy(d: seg, s: seg, size: i64, gap: i64, top: i64, bottom: i64) {
    for i in top..=bottom step -1 { d.i16[i] = s.i16[i] + 1; }
}
