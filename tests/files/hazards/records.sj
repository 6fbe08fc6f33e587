// One index of a gather is out of range.
// run: d=i32[70] t=i32[50] index=i32[70]<50 at={0,1,7,8,21,63,64,68} bad={49,50,199,200,-1,2**30,-2**31} also={0,-5}
// => 8 Ok, 104 OutOfBounds; digest fac7f1e2
// run: d=i32[70] t=d+0 index=i32[70]<70 at=0 bad=0 also=0
// => 1 Ok; digest 71ba9394
fn gather_bad_lane(d: seg, t: seg, index: seg, at: i64, bad: i32, also: i32) {
    index.i32[at] = bad;
    index.i32[at + 1] = also;
    for i in 0..70 { d.i32[i] += t.u8[index.i32[i]] as i32; }
    for i in 0..70 { d.i32[i] ^= t.i32[index.i32[i]]; }
}

// Indirect stores that hit one element, or the indices themselves.
// run: bins=i32[100]<100 d=i32[70] index=i32[70]<span span={1,2,16,100} at={0,9,37,69} bad={0,99,100,-1}
// => 32 Ok, 32 OutOfBounds; digest feac16e8
// run: bins=i32[100]<40 d=i32[70] index=bins+0 span=0 at={0,9,37,69} bad={10,38,99}
// => 9 Ok, 3 OutOfBounds; digest 86dd6796
fn scatter_duplicates(bins: seg, d: seg, index: seg, span: i32, at: i64, bad: i32) {
    index.i32[at] = bad;
    for i in 0..70 {
        let k = index.i32[i];
        d.i32[i] = bins.i32[k];
        bins.i32[k] += 1;
    }
    for i in 0..70 { bins.i32[index.i32[i]] = i as i32; }
}
