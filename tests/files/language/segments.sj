extern fn note(x: i32) -> i32;

// run: s=u8:1,2,3,4,5,6,7 k={-1,0,2,3}
// => OutOfBounds(-1, 3) at +1 | 513 | 1541 | OutOfBounds(3, 3) at +1
fn elements(s: seg, k: i8) -> u16 {
    return s.u16[k];
}

// run: s=u8:1,2,3,4,5,6,7 o={-1,1,5,6}
// => OutOfBounds(-1, 7) at +1 | 770 | 1798 | OutOfBounds(6, 7) at +1
fn bytes(s: seg, o: i64) -> u16 {
    return s.u16@[o];
}

// run: s=u8[size]=0 size={0,7,33}
// => 0 | 70100 | 330801
fn lengths(s: seg) -> i64 {
    return s.len * 10000 + s.i32.len * 100 + s.f32x8.len;
}

// run: s=u8:1,2,3,4 o={-1,1,4,5} n={0,2}
// => OutOfBounds(-1, 4) at +1 | OutOfBounds(-1, 4) at +1 | 10 | 12 | 40 | OutOfBounds(4, 4) at +1 | OutOfBounds(5, 4) at +1 | OutOfBounds(5, 4) at +1
fn slices(s: seg, o: i64, n: i64) -> i64 {
    let part = s.slice(o, n);
    return part.len + 10 * (part.address - s.address);
}

// run: s=u8:1,2,3,4,5 k={1,2}
// => s = [1, 2, 3, 9, 5] | OutOfBounds(2, 2) at +1
fn slices_of_slices(s: seg, k: i64) {
    s.slice(1, 4).slice(1, 2).u8[k] = 9;
}

// run: a=i32:1,2 b=i32:3 first={true,false}
// => a = [1, 9] | OutOfBounds(1, 1) at +1
fn chosen_segment(a: seg, b: seg, first: bool) {
    (if first { a } else { b }).i32[1] = 9;
}

// run: s=i32:1,2 k={0,2} stores={false,true} read_only=s
// => 1 | ReadOnly at +1 | 1 | ReadOnly at +1
fn read_only_comes_before_bounds(s: seg, k: i64, stores: bool) -> i32 {
    if stores { s.slice(0, 8).i32[k] = 0; }
    return s.i32[0];
}

// run: s=i32:1,2 k={1,2}
// => note(1) note(7) ok; s = [1, 7] | note(2) note(7) OutOfBounds(2, 2) at +1
fn a_store_checks_last(s: seg, k: i32) {
    s.i32[note(k)] = note(7);
}

// run: s=i32:1,2 k={1,2}
// => note(1) note(7) ok; s = [1, 9] | note(2) OutOfBounds(2, 2) at +1
fn a_compound_store_loads_first(s: seg, k: i32) {
    s.i32[note(k)] += note(7);
}

// run: d=i32[3]=0 n=5
// => OutOfBounds(3, 3) at +2; d = [1, 2, 3]
fn a_trap_keeps_earlier_stores(d: seg, n: i32) {
    for i in 0..n {
        d.i32[i] = i + 1;
    }
}

// run: s=u8:1,2,3,4 o={-1,0,2,3} addressable=s
// => OutOfBounds(s-1, 0) at +1 | s = [1, 3, 3, 4] | s = [1, 2, 3, 5] | OutOfBounds(s+3, 0) at +1
// run: s=u8:1,2,3,4 o=0
// => OutOfBounds(s+0, 0) at +1
// run: s=u8:1,2,3,4 o=0 addressable=s read_only=s
// => ReadOnly at +1
fn raw_access(s: seg, o: i64) {
    raw.u16@[s.address + o] += 256;
}

// sweep: d=i32[n] s=i32[n] addressable=d,s
// => 32 Ok, 58 OutOfBounds; digest 47caae08
fn raw_loop(d: seg, s: seg, n: i32) {
    for i in 0..n { raw.i32@[d.address + (i as i64 << 2)] = raw.i32@[4 * i as i64 + s.address] + i; }
}
