// refuse: mixed operands
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = k + n;
//          ^^^^^ `+` cannot take `i32` and `i64`: the operands must have one type; convert one with `as`
}

// refuse: accumulator too wide
fn f(s: seg, n: i64, k: i32, x: f32) {
    let sum = 0;
    sum += s.i32[0];
//  ^^^^^^^^^^^^^^^ `+` cannot take `i64` and `i32`: convert one with `as`, or declare the variable as `i32`
}

// refuse: assignment
fn f(s: seg, n: i64, k: i32, x: f32) {
    k = n;
//      ^ expected `i32`, found `i64`: convert it with `as i32`
}

// refuse: store
fn f(s: seg, n: i64, k: i32, x: f32) {
    s.u8[0] = k;
//            ^ expected `u8`, found `i32`: convert it with `as u8`
}

// refuse: declared type
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a: f64 = x;
//               ^ expected `f64`, found `f32`: convert it with `as f64`
}

// refuse: argument
    fn g(a: i32) {}
    fn f(n: i64) { g(n); }
//                   ^ expected `i32`, found `i64`: convert it with `as i32`

// refuse: argument count
    fn g(a: i32) {}
    fn f() { g(); }
//           ^ `g` takes 1 argument, not 0

// refuse: builtin argument count
fn f(s: seg, n: i64, k: i32, x: f32) {
    n = min(n);
//      ^^^ `min` takes 2 arguments, not 1
}

// refuse: call without a result
    fn g() {}
    fn f() { let a = g(); }
//                   ^^^ this call has no result

// refuse: arms differ
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = if n > 0 { k } else { n };
//                                ^ expected `i32`, found `i64`: convert it with `as i32`
}

// refuse: number as a test
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n {}
//     ^ expected `bool`, found `i64`: compare it, as in `x != 0`
}

// refuse: literal as a test
fn f(s: seg, n: i64, k: i32, x: f32) {
    while 1 {}
//        ^ expected `bool`, found `1`: write `true` or `false`
}

// refuse: does not fit
fn f(s: seg, n: i64, k: i32, x: f32) {
    s.u8[0] = 256;
//            ^^^ `256` does not fit in `u8`
}

// refuse: negative unsigned
fn f(s: seg, n: i64, k: i32, x: f32) {
    s.u8[0] = -1;
//            ^^ `-1` does not fit in `u8`
}

// refuse: bit pattern
fn f(s: seg, n: i64, k: i32, x: f32) {
    k &= 0xffffffff;
//       ^^^^^^^^^^ `0xffffffff` does not fit in `i32`; as a bit pattern, give it an unsigned suffix
}

// refuse: beyond any integer
fn f(s: seg, n: i64, k: i32, x: f32) {
    n = 18446744073709551616;
//      ^^^^^^^^^^^^^^^^^^^^ `18446744073709551616` does not fit in `i64`
}

// refuse: float too large
fn f(s: seg, n: i64, k: i32, x: f32) {
    x = 1e39;
//      ^^^^ `1e39` does not fit in `f32`
}

// refuse: float for an integer
fn f(s: seg, n: i64, k: i32, x: f32) {
    k = k * 0.5;
//          ^^^ `0.5` is a float, and `i32` is needed: convert with `as`
}

// refuse: literal for a segment
fn f(s: seg, n: i64, k: i32, x: f32) {
    s = 0;
//      ^ expected `seg`, found the number `0`
}

// refuse: float remainder
fn f(s: seg, n: i64, k: i32, x: f32) {
    x = x % 2.0;
//      ^^^^^^^ `%` cannot take `f32` and `f32`: this operation takes integers
}

// refuse: float builtin on literals
fn f(s: seg, n: i64, k: i32, x: f32) {
    k = sqrt(4);
//      ^^^^ `sqrt` cannot take `i32`: this operation takes floats
}

// refuse: float shift count
fn f(s: seg, n: i64, k: i32, x: f32) {
    k = k << x;
//      ^^^^^^ `<<` cannot take `i32` and `f32`: a shift takes an integer, and a count that is a scalar integer or has as many lanes
}

// refuse: adding truth values
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = true + true;
//          ^^^^^^^^^^^ `+` cannot take `bool` and `bool`: this operation takes numbers
}

// refuse: cast to bool
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = n as bool;
//          ^^^^^^^^^ `as` cannot convert `i64` to `bool`: compare it, as in `x != 0`
}

// refuse: bool to float
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = true as f32;
//          ^^^^^^^^^^^ `as` cannot convert `bool` to `f32`: go through an integer, as in `b as i32 as f32`
}

// refuse: segment to integer
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = s as i64;
//          ^^^^^^^^ `as` cannot convert `seg` to `i64`: its base is `s.address`
}

// refuse: float index
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = s.u8[x];
//               ^ an index must be an integer, not `f32`
}

// refuse: bool element
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = s.bool[0];
//            ^^^^^^^ memory holds numbers and their vectors, not `bool`
}

// refuse: not a segment
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = n.u8[0];
//          ^ expected `seg`, found `i64`
}

// refuse: raw element
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = raw.u8[n];
//              ^^^^^ `raw` takes an address: write `raw.u8@[address]`
}

// refuse: raw as a value
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = raw;
//          ^^^ `raw` is not a value: write `raw.i32@[address]`
}

// refuse: mixed range
fn f(s: seg, n: i64, k: i32, x: f32) {
    for i in k..n {}
//              ^ expected `i32`, found `i64`: convert it with `as i32`
}

// refuse: float range
fn f(s: seg, n: i64, k: i32, x: f32) {
    for i in 0..1.5 {}
//           ^^^^^^ a range is of integers, not `f64`
}

// refuse: variable step
fn f(s: seg, n: i64, k: i32, x: f32) {
    for i in 0..n step n {}
//                     ^ a step must be an integer literal
}

// refuse: zero step
fn f(s: seg, n: i64, k: i32, x: f32) {
    for i in 0..n step 0 {}
//                     ^ a step must not be 0
}

// refuse: state ID
fn f(s: seg, n: i64, k: i32, x: f32) {
    state(0, n);
//        ^ the ID of a state must be from 1 to 4294967295
}

// refuse: variable state ID
fn f(s: seg, n: i64, k: i32, x: f32) {
    state(k);
//        ^ the ID of a state must be an integer literal
}

// refuse: segment in a state
fn f(s: seg, n: i64, k: i32, x: f32) {
    state(1, s);
//           ^ a state holds scalars and boxes, not `seg`
}

// refuse: guard of a number
fn f(s: seg, n: i64, k: i32, x: f32) {
    guard(n);
//        ^ expected `bool`, found `i64`: compare it, as in `x != 0`
}

// refuse: segment to the host
    extern fn g(s: seg);
//              ^ `seg` does not cross to a host function: only scalars and boxes do

// refuse: segment result
    fn f(s: seg) -> seg { return s; }
//     ^ `seg` cannot be returned to the host: write results to a segment
