// The index is small enough to need no check of its own, so only the slice's check keeps each load in the segment.

// run: t=u8[size] s=u8[200] size={0,10,600} n={40,200}
// => OutOfBounds(0, 0) at +2 | OutOfBounds(0, 0) at +2 | OutOfBounds(0, 10) at +2 | OutOfBounds(0, 10) at +2 | 134 | 152
fn as_long_as_the_data_says(t: seg, s: seg, n: u8) -> u8 {
    let sum = 0u8;
    for i in 0..n { sum += t.slice(0, s.u8[i] as i64 + 256).u8[i]; }
    return sum;
}

// run: t=u8[size] s=u8[200]<100 size={0,10,600} n={40,200}
// => 0 | 0 | 0 | 0 | 0 | 0
fn never_made(t: seg, s: seg, n: u8) -> u8 {
    let sum = 0u8;
    for i in 0..n {
        let extra = s.u8[i] as i64;
        if extra > 200 { sum += t.slice(0, extra + 256).u8[i]; }
    }
    return sum;
}

// Neither check dominates the load.
// run: t=u8[size] size={0,300} n={40,200} k={0,7}
// => OutOfBounds(0, 0) at +4 | OutOfBounds(0, 0) at +4 | OutOfBounds(0, 0) at +4 | OutOfBounds(0, 0) at +4 | 176 | 194 | 42 | 18
fn made_on_both_paths(t: seg, n: u8, k: u8) -> u8 {
    let sum = 0u8;
    for i in 0..n {
        let view = t;
        if i < k { view = t.slice(0, 256); } else { view = t.slice(0, 256); sum += 1; }
        sum += view.u8[i];
    }
    return sum;
}

// The data decides both the slice's length and whether it is made, in 32 bits.
// run: t=u8[size] s=u32[200]<100 size={0,600} n={40,200}
// => 0 | 0 | 0 | 0
fn bounded_by_a_narrow_test(t: seg, s: seg, n: u8) -> u8 {
    let sum = 0u8;
    for i in 0..n {
        let len = s.u32[i];
        if len > 256 && len as i64 <= t.len { sum += t.slice(0, len as i64).u8[i]; }
    }
    return sum;
}
