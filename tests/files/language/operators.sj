// run: d=i64[10]=0 a=7 b=2
// => d = [13, 4, 56, 4, 13, 1, 498, 28, 1, -4]
fn precedence(d: seg, a: i64, b: i64) {
    d.i64[0] = a + b * 3;
    d.i64[1] = a - b - 1;
    d.i64[2] = a << b + 1;
    d.i64[3] = a & 1 << b;
    d.i64[4] = 8 | a ^ b & 3;
    d.i64[5] = (a & 1 == 1) as i64;
    d.i64[6] = -a as u8 as i64 * 2;
    d.i64[7] = a as i64 << 2;
    d.i64[8] = (a > b || a < b && false) as i64;
    d.i64[9] = !a % 3 * b;
}

// run: a={7,-7,-128} b={2,-1,0}
// => 3 | -7 | DivideByZero at +1 | -3 | 7 | DivideByZero at +1 | -64 | -128 | DivideByZero at +1
fn divide(a: i8, b: i8) -> i8 {
    return a / b;
}

// run: a={7,-7,-128} b={2,-1}
// => 1 | 0 | -1 | 0 | 0 | 0
fn remainder(a: i8, b: i8) -> i8 {
    return a % b;
}

// run: d=i32[6]=0 x=-128 by={1,9,-1}
// => d = [-64, 64, 2, 2, 3, 32704] | d = [-64, 64, 2, 512, 3, 49279] | d = [-1, 1, -128, -2147483648, -64, 65281]
fn shifts(d: seg, x: i8, by: i64) {
    d.i32[0] = (x >> by) as i32;
    d.i32[1] = (x as u8 >> by) as i32;
    d.i32[2] = (x + 1 << by) as i32;
    d.i32[3] = 1i32 << by as u8;
    d.i32[4] = rotl(x + 1, by) as i32;
    d.i32[5] = rotr(x as u16, by) as i32;
}

// run: d=i32[9]=0 x={0,0x0180,-32768}
// => d = [0, 16, 16, 0, 0, 32700, 0, 0, 1] | d = [2, 7, 7, -32767, 384, 32767, 383, 1, 384] | d = [1, 0, 15, 128, -32768, -68, 32767, -32768, 32768]
fn integer_builtins(d: seg, x: i16) {
    d.i32[0] = popcount(x) as i32;
    d.i32[1] = clz(x) as i32;
    d.i32[2] = ctz(x) as i32;
    d.i32[3] = bswap(x) as i32;
    d.i32[4] = abs(x) as i32;
    d.i32[5] = sat_add(x, 32700) as i32;
    d.i32[6] = sat_sub(x as u16, 1) as i32;
    d.i32[7] = min(x, 1) as i32;
    d.i32[8] = max(x as u16, 1) as i32;
}

// run: d=f32[9]=9 x={2.5,-0.5}
// => d = [2.0, 3.0, 2.0, 2.0, 1.5, 6.0, 2.5, 0.0, NaN] | d = [-1.0, -0.0, -0.0, -0.0, NaN, 0.0, 0.5, -0.0, NaN]
fn float_builtins(d: seg, x: f32) {
    d.f32[0] = floor(x);
    d.f32[1] = ceil(x);
    d.f32[2] = trunc(x);
    d.f32[3] = round(x);
    d.f32[4] = sqrt(x - 0.25);
    d.f32[5] = fma(x, 2.0, 1.0);
    d.f32[6] = abs(x);
    d.f32[7] = min(0.0, x * 0.0);
    d.f32[8] = max(x, 0.0 / 0.0);
}

// run: d=i64[4]=9 x={-1.9,300.5,nan,1e30}
// => d = [0, -1, -1, 0] | d = [255, 127, 300, 300] | d = [0, 0, 0, 0] | d = [255, 127, 2147483647, -1]
fn float_to_integer(d: seg, x: f64) {
    d.i64[0] = x as u8 as i64;
    d.i64[1] = x as i8 as i64;
    d.i64[2] = x as i32 as i64;
    d.i64[3] = x as u64 as i64;
}

// run: d=f64[3]=0 x=-1
// => d = [-1.0, 1.8446744073709552e19, 4294967296.0]
fn integer_to_float(d: seg, x: i64) {
    d.f64[0] = x as f64;
    d.f64[1] = x as u64 as f64;
    d.f64[2] = x as u32 as f32 as f64;
}

// run: a={false,true} b={false,true}
// => 0 | 1110 | 1110 | 11
fn truth_values(a: bool, b: bool) -> i32 {
    return (a & b) as i32 + 10 * (a | b) as i32 + 100 * (a ^ b) as i32 + 1000 * (!a == b) as i32;
}

// run: op=0..3 a={100,127} b=-2
// => 98 | 125 | 102 | Overflow at +1 | Overflow at +1 | Overflow at +1
fn checked_signed(op: i32, a: i8, b: i8) -> i8 {
    return if op == 0 { checked_add(a, b) } else if op == 1 { checked_sub(a, b) } else { checked_mul(a, b) };
}

// run: op=0..3 a={1,254} b=2
// => 3 | Overflow at +1 | Overflow at +1 | 252 | 2 | Overflow at +1
fn checked_unsigned(op: i32, a: u8, b: u8) -> u8 {
    return if op == 0 { checked_add(a, b) } else if op == 1 { checked_sub(a, b) } else { checked_mul(a, b) };
}

// run: k={-1,0,3} n={3,-1}
// => OutOfBounds(-1, 3) at +1 | OutOfBounds(-1, -1) at +1 | 0 | OutOfBounds(0, -1) at +1 | OutOfBounds(3, 3) at +1 | OutOfBounds(3, -1) at +1
fn index_check(k: i8, n: i32) -> i64 {
    return check_index(k, n);
}

// run: s=i32:1 zero={0,1} k={0,1}
// => DivideByZero at +1 | DivideByZero at +1 | ok | OutOfBounds(1, 1) at +2
fn unused_values_still_trap(s: seg, zero: i32, k: i64) {
    1 / zero;
    let unused = s.i32[k];
}

// run: x=100
// => 195
fn compound_assignments(x: i32) -> i32 {
    x += 5; x -= 1; x *= 1 + 2; x /= 2; x %= 100; x <<= 4u8; x >>= 1; x |= 3; x &= 0xfe; x ^= 1;
    return x;
}
