// refuse: unclosed parenthesis
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = (n + 1;
//                ^ expected `)`, found `;`
}

// refuse: unclosed bracket
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = s.u8[n;
//                ^ expected `]`, found `;`
}

// refuse: unclosed function
    fn f() {
        if true {
    }
    fn g() {}
//  ^^ expected a `}` to end the function, found `fn`

// refuse: unclosed at the end
    fn f() {
//          ^ expected a `}` to end the function, but the text ends here

// refuse: extra brace
    fn f() {} }
//            ^ this `}` closes nothing

// refuse: stray else
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n > 0 {}; else {}
//               ^^^^ `else` must come straight after the `}` of an `if`
}

// refuse: no operand
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = n + ;
//              ^ expected an expression, found `;`
}

// refuse: no first value
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a: i32;
//            ^ expected `=` and the variable's first value, found `;`
}

// refuse: keyword as a name
fn f(s: seg, n: i64, k: i32, x: f32) {
    let in = 1;
//      ^^ expected a name, found `in`
}

// refuse: not a place
fn f(s: seg, n: i64, k: i32, x: f32) {
    n + 1 = 2;
//  ^^^^^ only a variable or a segment's element is assigned
}

// refuse: if without else
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = if n > 0 { 1 };
//          ^^ an `if` that is a value needs an `else`
}

// refuse: arm without a value
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = if n > 0 { 1 } else { 2; };
//                                   ^ this `if` is a value, so each arm ends with one, without a `;`
}

// refuse: no arm with a value
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = if n > 0 { return; } else { return; };
//          ^^ this `if` is used as a value, but no arm gives one
}

// refuse: stray value
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n > 0 { 1 }
//              ^ expected `;` here
    n = 0;
}

// refuse: bare point
fn f(s: seg, n: i64, k: i32, x: f32) {
    x = 1.;
//      ^^ `1.` is not a number: a point needs digits after it, as in `1.0`
}

// refuse: leading point
fn f(s: seg, n: i64, k: i32, x: f32) {
    x = .5;
//      ^ a number starts with a digit, as `0.5` does
}

// refuse: C suffix
fn f(s: seg, n: i64, k: i32, x: f32) {
    x = 1.0f;
//      ^^^^ `1.0f` is not a number: a suffix is a number type, as in `7u8` or `0.5f32`
}

// refuse: fraction with an integer suffix
fn f(s: seg, n: i64, k: i32, x: f32) {
    k = 1.5i32;
//      ^^^^^^ `1.5i32` is not a number: an integer has no fraction or exponent
}

// refuse: no digits
fn f(s: seg, n: i64, k: i32, x: f32) {
    k = 0x;
//      ^^ `0x` is not a number: it has no digits
}

// refuse: unknown member
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = s.size;
//            ^^^^ a segment has no `size`: it has `len`, `address`, `slice` and `i32[k]` and its like
}

// refuse: unknown element
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = s.int[0];
//            ^^^ `int` is not a type: write `i32`
}

// refuse: slice arguments
fn f(s: seg, n: i64, k: i32, x: f32) {
    let t = s.slice(1);
//            ^^^^^ `slice` takes an offset and a length, in bytes
}

// refuse: not ASCII
fn f(s: seg, n: i64, k: i32, x: f32) {
    n = n − 1;
//        ^^^ found U+2212: outside comments, write plain ASCII
}

// refuse: dollar
fn f(s: seg, n: i64, k: i32, x: f32) {
    n = $n;
//      ^ `$` has no meaning here
}

// refuse: no parameter type
    fn f(n) {}
//        ^ expected `:` and a type, as in `n: i64`, found `)`

// refuse: no arrow
    fn f(): i32 {}
//        ^ expected `{`, or `->` and a type, found `:`

// refuse: unknown attribute
    #[inline] fn f() {}
//    ^^^^^^ expected `reassoc`, `value_boxes` or `pure`, found `inline`

// refuse: pure with a body
    #[pure] fn f() {}
//  ^ `#[pure]` goes before an `extern fn` only

// refuse: reassoc without a body
    #[reassoc] extern fn f();
//  ^ this attribute goes before a function that has a body

// refuse: extern with a body
    extern fn f() {}
//                ^ expected `;`, found `{`
