// A fill through an integer address is the fill through a segment, however the sum is written.

// run: d=i32[300] v=7 n={0,5,70,300} addressable=d
// => 4 Ok; digest c48b2c03
// code[avx2,avx512 opt=scalar]: (mov (dword ptr )?\[[^\n]*\], \w+\n){4}
// code[neon opt=scalar]: ((str|stur) w\d+, [^\n]*\n){4}|(stp w\d+, w\d+, [^\n]*\n){2}
fn base_first(d: seg, v: i32, n: i32) {
    let address = d.address;
    // plan: one look-up of raw addresses a strip
    for i in 0..n { raw.i32@[address + ((i as i64) << 2)] = v; } // plan: vectorized,
}

// run: d=i32[300] v=7 n={0,5,70,300} addressable=d
// => 4 Ok; digest c48b2c03
// code[avx2,avx512 opt=scalar]: (mov (dword ptr )?\[[^\n]*\], \w+\n){4}
// code[neon opt=scalar]: ((str|stur) w\d+, [^\n]*\n){4}|(stp w\d+, w\d+, [^\n]*\n){2}
fn index_first(d: seg, v: i32, n: i32) {
    let address = d.address;
    // plan: one look-up of raw addresses a strip
    for i in 0..n { raw.i32@[((i as i64) << 2) + address] = v; } // plan: vectorized,
}

// run: d=i32[300] v=7 n={0,5,70,300} addressable=d
// => 4 Ok; digest c48b2c03
// code[avx2,avx512 opt=scalar]: (mov (dword ptr )?\[[^\n]*\], \w+\n){4}
// code[neon opt=scalar]: ((str|stur) w\d+, [^\n]*\n){4}|(stp w\d+, w\d+, [^\n]*\n){2}
fn scaled_and_bracketed(d: seg, v: i32, n: i64) {
    let address = d.address;
    // plan: one look-up of raw addresses a strip
    for i in 0..n { raw.i32@[(address - 8) + (4 * i + 8)] = v; } // plan: vectorized,
}

// run: d=i32[300] v=7 n={0,5,70,300} addressable=d
// => 4 Ok; digest c48b2c03
// code[avx2,avx512 opt=scalar]: (mov (dword ptr )?\[[^\n]*\], \w+\n){4}
// code[neon opt=scalar]: ((str|stur) w\d+, [^\n]*\n){4}|(stp w\d+, w\d+, [^\n]*\n){2}
fn in_three_parts(d: seg, v: i32, n: i64) {
    let address = d.address;
    // plan: one look-up of raw addresses a strip
    for i in 0..n { raw.i32@[i + (address + i) + 2 * i] = v; } // plan: vectorized,
}

// run: d=i32[300] v=7 n={0,5,70,300,301}
// => 4 Ok, 1 OutOfBounds; digest 516ecb56
// code[avx2,avx512 opt=scalar]: (mov (dword ptr )?\[[^\n]*\], \w+\n){4}
// code[neon opt=scalar]: ((str|stur) w\d+, [^\n]*\n){4}|(stp w\d+, w\d+, [^\n]*\n){2}
fn through_a_segment(d: seg, v: i32, n: i32) {
    for i in 0..n { d.i32[i] = v; }
}

// Nothing but the terminator says where the bytes end.
// run: s=u8[n]=1 n={1,5,70,300} addressable=s
// => 4 Ok; digest 965fcb1c
fn a_search_without_a_limit(s: seg, n: i64) -> i64 {
    s.u8[n - 1] = 0;
    let at = s.address;
    // plan[raw=unchecked]: cannot be made ahead
    while raw.u8@[at] != 0 { at += 1; } // plan: early exits
    return at - s.address;
}
