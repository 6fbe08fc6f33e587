// run: d=i64[8]=0
// => d = [1000, 275, -9223372036854775808, -1, 7986, -121, 10, 5]
fn spellings(d: seg) {
    d.i64[0] = 1_000;
    d.i64[1] = 0xFF + 0b101 + 0o17;
    d.i64[2] = -9223372036854775808;
    d.i64[3] = 0xffff_ffff_ffff_ffffu64 as i64;
    d.i64[4] = 0x1f32;
    d.i64[5] = -128i8 as i64 + 7_u8 as i64;
    d.i64[6] = 010;
    d.i64[7] = - -5 + -(-128i8) as i64 + 128;
}

// run: d=f64[7]=0
// => d = [0.001, 102.5, -0.0, 3.0, 0.10000000149011612, 1e20, 5e-324]
fn floats(d: seg) {
    d.f64[0] = 1e-3;
    d.f64[1] = 1_0.2_5E+1;
    d.f64[2] = -0.0;
    d.f64[3] = 3;
    d.f64[4] = 0.1f32 as f64;
    d.f64[5] = 100000000000000000000;
    d.f64[6] = 5e-324;
}

// Through f64, each of the first two would land on a tie and round down.
// run: d=f32[3]=0
// => d = [1.0000001, 9007200000000000.0, 1.0]
fn f32_is_rounded_once(d: seg) {
    d.f32[0] = 1.00000005960464477539062500001;
    d.f32[1] = 9007199791611905;
    d.f32[2] = 1.00000005960464477539062500001 as f32;
}

// run: d=i64[7]=0 x=200 c=true
// => d = [144, 144, 2, 44, 255, 1099511627776, 15]
fn context_gives_the_type(d: seg, x: u8, c: bool) {
    d.i64[0] = (100 + 100 + x) as i64;
    d.i64[1] = (100 + 100 + 200) as u8 as i64;
    let shifted: u8 = 1 << x + 1;
    d.i64[2] = shifted as i64;
    d.i64[3] = (x + if c { 100 } else { 1 }) as i64;
    d.i64[4] = max(!0, x) as i64;
    d.i64[5] = 1 << 40;
    let counted: i16 = clz(1);
    d.i64[6] = counted as i64;
}

// run: d=f64[4]=0
// => d = [0.5, 0.0, 2.0, 0.0]
fn floats_by_default(d: seg) {
    let mixed = 1 / 2.0;
    let whole = 1 / 2;
    let root = sqrt(4);
    let by_arms = if mixed < 0.75 { 1 } else { 2 } / 2;
    d.f64[0] = mixed;
    d.f64[1] = whole as f64;
    d.f64[2] = root;
    d.f64[3] = by_arms as f64;
}
