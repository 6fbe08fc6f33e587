// A search must not read past the segment, whatever its limit says.
// run: a=u8[size]=1 b=u8[size+more]=1 size={1,2,15,16,17,31,33,63,64,65,129,300} more={-1,0,5} at={-1,0,size/2,size-1} down=false n={size,2**63-1}
// => 240 Ok, 48 OutOfBounds; digest 0003d783
// run: a=u8[size]=1 b=u8[0] size={1,2,15,16,17,31,33,63,64,65,129,300} more=0 at={-1,0,size/2,size-1} down=true n={1,2**63-1}
// => 84 Ok, 12 OutOfBounds; digest f19e936f
fn scan_to_the_edge(a: seg, b: seg, size: i64, more: i64, at: i64, down: bool, n: i64) -> i64 {
    if at >= 0 { a.u8[at] = 0; }
    let i = 0;
    if down {
        i = a.len - 1;
        while i > -n && a.u8[i] != 0 { i -= 1; }
    } else {
        while i < n && a.u8[i] != 0 && a.u8[i] == b.u8[i] { i += 1; }
    }
    return i;
}

// Variables are updated between the exits.
// run: d=i64[5] s=u8[300]<200 first={-1,0,1,15,16,17,64,255,256,257,299} second={-1,0,16,17,18,256} n={0,256,300}
// => 198 Ok; digest 9579b579
fn live_at_each_exit(d: seg, s: seg, first: i64, second: i64, n: i64) -> i32 {
    if first >= 0 { s.u8[first] = 255; }
    if second >= 0 { s.u8[second] = 254; }
    let exit: i32 = 0;
    let sum = 0;
    let pattern: u16 = 65535;
    let signed: i16 = -32768;
    let third: i8 = 5;
    let seen: u8 = 9;
    for i in 0..n {
        third += 3;
        if s.u8[i] == 255 { exit = 1; break; }
        sum += s.u8[i] as i64;
        pattern <<= 1;
        if s.u8[i] == 254 { exit = 2; break; }
        signed >>= 1;
        seen = s.u8[i];
    }
    d.i64[0] = sum;
    d.i64[1] = pattern as i64;
    d.i64[2] = signed as i64;
    d.i64[3] = third as i64;
    d.i64[4] = seen as i64;
    return exit;
}
