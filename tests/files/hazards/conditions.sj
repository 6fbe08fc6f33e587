// Conditional stores in falling loops.
// run: d=i64[size] c=i8[size] size={69,70,71,72} top={68,69,70,71} bottom={-2,-1,0,1}
// => 24 Ok, 40 OutOfBounds; digest 9a9760c5
fn falling_with_mask(d: seg, c: seg, size: i64, top: i64, bottom: i64) {
    for i in top..=bottom step -1 {
        if i % 2 == 0 { d.i64[i + 1] = i; }
    }
    for i in top..=bottom step -1 {
        if i >= 0 && c.i8[i] > 0 { d.i64[i] += 1; }
    }
}

// The store index depends on the data.
// run: d=i32[size] s=i32[100]<100 size={0,1,16,45,50,55,99,100} limit={0,1,50,100} drift={0,45,50,60}
// => 50 Ok, 78 OutOfBounds; digest 2f9ab5c5
fn data_dependent_cursor(d: seg, s: seg, size: i64, limit: i32, drift: i32) -> i64 {
    let kept = 0;
    for i in 0..100 {
        if s.i32[i] < limit { d.i32[kept] = s.i32[i]; kept += 1; }
    }
    let at: i32 = 8;
    for i in 0..100 {
        if at as i64 >= d.i32.len { break; }
        d.i32[at] += 1;
        at += (s.i32[i] - drift) / 16;
    }
    return kept + at as i64;
}
