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
