// refuse: unknown variable
fn f(s: seg, n: i64, k: i32, x: f32) {
    n = m + 1;
//      ^ there is no variable `m` here: declare it with `let`, in this block or one around it
}

// refuse: assignment without let
fn f(s: seg, n: i64, k: i32, x: f32) {
    m = 1;
//  ^ there is no variable `m` here: declare it with `let`, in this block or one around it
}

// refuse: out of scope
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n > 0 { let a = 1; }
    n = a;
//      ^ there is no variable `a` here: declare it with `let`, in this block or one around it
}

// refuse: unknown function
fn f(s: seg, n: i64, k: i32, x: f32) {
    g(n);
//  ^ there is no function `g`: define it, or declare a host's with `extern fn`
}

// refuse: function as a variable
fn f(s: seg, n: i64, k: i32, x: f32) {
    n = f;
//      ^ there is no variable `f` here: it is a function, so call it
}

// refuse: no such function
// => the source defines no function `f`
    fn g() {}

// refuse: declared twice
    fn f() {}
    extern seg f;
//             ^ `f` is declared already, on line 2

// refuse: parameter twice
    fn f(a: i32, a: i32) {}
//               ^ two parameters are called `a`

// refuse: counter is read-only
fn f(s: seg, n: i64, k: i32, x: f32) {
    for i in 0..n { i += 1; }
//                  ^ the counter of a `for` is read-only: use `step`, or `while`
}

// refuse: extern seg is fixed
    extern seg t;
    fn f(s: seg) { t = s; }
//                 ^ an `extern seg` cannot be assigned

// refuse: break outside a loop
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n > 0 { break; }
//             ^^^^^ `break` is not inside a loop
}

// refuse: recursion
    fn f() { f(); }
//           ^ this call of `f` is recursive, and calls are inlined: write a loop

// refuse: recursion elsewhere
    fn f() {}
    fn g() { h(); }
    fn h() { g(); }
//           ^ this call of `g` is recursive, and calls are inlined: write a loop

// refuse: fault in another function
    fn f() {}
    fn g() -> i32 { return true; }
//                         ^^^^ expected `i32`, found `bool`: convert it with `as i32`

// refuse: end without a result
    fn f(n: i64) -> i64 { if n > 0 { return 1; } }
//                                               ^ `f` can reach its end without a result: add a `return`

// refuse: break ends while true
    fn f() -> i64 { while true { break; } }
//                                        ^ `f` can reach its end without a result: add a `return`

// refuse: return in a loop only
    fn f() -> i64 { for i in 0..9 { return i; } }
//                                              ^ `f` can reach its end without a result: add a `return`

// refuse: return without a value
    fn f() -> i64 { return; }
//                  ^^^^^^ this `return` needs a value of type `i64`

// refuse: return without a result
fn f(s: seg, n: i64, k: i32, x: f32) {
    return k;
//         ^ the function has no result: write `-> i32` after its parameters
}
