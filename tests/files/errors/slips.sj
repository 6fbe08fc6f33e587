// refuse: let mut
fn f(s: seg, n: i64, k: i32, x: f32) {
    let mut sum = 0;
//      ^^^ drop the `mut`: every variable can be assigned
}

// refuse: mut parameter
    fn f(mut n: i64) {}
//       ^^^ drop the `mut`: every variable can be assigned

// refuse: index without a type
fn f(s: seg, n: i64, k: i32, x: f32) {
    let v = s[n];
//          ^^^^ a segment has no element type of its own: name one, as in `s.i32[k]`
}

// refuse: store without a type
fn f(s: seg, n: i64, k: i32, x: f32) {
    s[n] = 1;
//  ^^^^ name the element type, as in `s.i32[k] = v;` (a vector's lane cannot be assigned)
}

// refuse: missing return
    fn f(n: i64) -> i64 { n + 1 }
//                        ^^^^^ only `return` gives a function its result: write `return` before this and `;` after it

// refuse: missing return in arms
    fn f(n: i64) -> i64 { if n > 0 { 1 } else { 2 } }
//                                    ^ expected `;` here, or `return` before this value

// refuse: increment
fn f(s: seg, n: i64, k: i32, x: f32) {
    n++;
//   ^^ there is no `++`: write `i += 1;`
}

// refuse: decrement
fn f(s: seg, n: i64, k: i32, x: f32) {
    n--;
//    ^ there is no `--`: write `i -= 1;`
}

// refuse: prefix decrement
fn f(s: seg, n: i64, k: i32, x: f32) {
    --n;
//  ^ there is no `--`: write `i -= 1;`
}

// refuse: C for
fn f(s: seg, n: i64, k: i32, x: f32) {
    for (i = 0; i < n; i += 1) {}
//      ^ `for` takes a range: write `for i in 0..n { .. }`
}

// refuse: typed counter
fn f(s: seg, n: i64, k: i32, x: f32) {
    for i: i32 in 0..k {}
//       ^ a counter has the type of its bounds: write `for i in 0i32..n`
}

// refuse: block comment
fn f(s: seg, n: i64, k: i32, x: f32) {
    /* note { */
//  ^^ there are no block comments: start each line with `//`
}

// refuse: loop
fn f(s: seg, n: i64, k: i32, x: f32) {
    loop {}
//  ^^^^ there is no `loop`: write `while true { .. }`
}

// refuse: do
fn f(s: seg, n: i64, k: i32, x: f32) {
    do {} while n > 0;
//  ^^ there is no `do`: write `while true { ..; if !c { break; } }`
}

// refuse: match
fn f(s: seg, n: i64, k: i32, x: f32) {
    match n {}
//  ^^^^^ there is no `match` or `switch`: write `if .. else if ..`
}

// refuse: elif
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n > 0 {} elif n < 0 {}
//              ^^^^ write `else if`
}

// refuse: unsafe
fn f(s: seg, n: i64, k: i32, x: f32) {
    unsafe {}
//  ^^^^^^ there is no `unsafe`: every access is checked
}

// refuse: missing semicolon
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = 1
//           ^ expected `;` here
    let b = 2;
}

// refuse: missing semicolon after a name
fn f(s: seg, n: i64, k: i32, x: f32) {
    n
//   ^ expected `;` here
    k = 1;
}

// refuse: missing last semicolon
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n > 0 { n = 1 }
//                  ^ expected `;` here
}

// refuse: C declaration
fn f(s: seg, n: i64, k: i32, x: f32) {
    int a = 0;
//  ^^^ a variable is declared with `let`: write `let x = 0;` or `let x: i32 = 0;`
}

// refuse: C cast
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = (i32) n;
//                ^ a conversion follows its operand: write `x as i32`
}

// refuse: call as a cast
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = i32(n);
//          ^^^ a conversion follows its operand: write `x as i32`
}

// refuse: assignment in a test
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n = 1 {}
//       ^ an assignment is a statement of its own: to compare, write `==`
}

// refuse: and
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n > 0 and k > 0 {}
//           ^^^ write `&&` for `and`
}

// refuse: or
fn f(s: seg, n: i64, k: i32, x: f32) {
    if n > 0 or k > 0 {}
//           ^^ write `||` for `or`
}

// refuse: conditional operator
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = n > 0 ? 1 : 2;
//                ^ there is no `?:`: write `if c { a } else { b }`
}

// refuse: tilde
fn f(s: seg, n: i64, k: i32, x: f32) {
    n = ~n;
//      ^ there is no `~`: `!` inverts the bits of an integer
}

// refuse: character
fn f(s: seg, n: i64, k: i32, x: f32) {
    s.u8[0] = 'a';
//            ^ there are no character literals: write the byte's number, such as 10 for a line feed
}

// refuse: string
fn f(s: seg, n: i64, k: i32, x: f32) {
    s.u8[0] = "a";
//            ^ there are no strings: pass text in a segment
}

// refuse: reference
fn f(s: seg, n: i64, k: i32, x: f32) {
    let t = &s;
//          ^ there are no pointers or references: a `seg` is passed as it is
}

// refuse: slice type
    fn f(s: &[i32]) {}
//          ^ memory has the type `seg`; each access names its elements: `s.i32[k]`

// refuse: usize
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = n as usize;
//               ^^^^^ `usize` is not a type: write `i64`
}

// refuse: float
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a: float = 1.0;
//         ^^^^^ `float` is not a type: write `f32`
}

// refuse: len call
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = s.len();
//               ^ `len` is not a call: drop the `()`
}

// refuse: len function
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = len(s);
//          ^^^ there is no function `len`: write `s.len` for bytes, or `s.i32.len` for elements
}

// refuse: method
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = n.min(1);
//            ^^^ there are no methods such as `min`: write `min(a, b)` for `a.min(b)`
}

// refuse: wrapping method
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = n.wrapping_add(1);
//            ^^^^^^^^^^^^ there is no `wrapping_add`: the plain operators wrap
}

// refuse: C function name
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = sqrtf(x);
//          ^^^^^ there is no function `sqrtf`: write `sqrt`, for any type
}

// refuse: path
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = i32::MAX;
//             ^ there are no paths or named constants: write the number, or call a builtin such as `sqrt(x)`
}

// refuse: range method
fn f(s: seg, n: i64, k: i32, x: f32) {
    for i in (0..n).rev() {}
//             ^^ a range takes no parentheses or methods: write `for i in a..b step 2`, or `n - 1..=0 step -1` to fall
}

// refuse: range index
fn f(s: seg, n: i64, k: i32, x: f32) {
    let t = s.u8[0..n];
//                ^^ for a part of a segment, write `s.slice(offset, length)`, in bytes
}

// refuse: iteration
fn f(s: seg, n: i64, k: i32, x: f32) {
    for v in s {}
//             ^ expected a range, as in `for i in 0..s.i32.len`, found `{`
}

// refuse: array
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = [1, 2];
//          ^^^^^ there are no arrays: a list gives the lanes of `shuffle`, and data lives in a `seg`
}

// refuse: chained comparison
fn f(s: seg, n: i64, k: i32, x: f32) {
    if 0 < n < 9 {}
//           ^ comparisons do not chain: write `a < b && b < c`
}

// refuse: pub
    pub fn f() {}
//  ^^^ drop the `pub`: any function can be compiled

// refuse: const
    const N: i64 = 1;
//  ^^^^^ there are no globals: use a parameter, a `let` in a function, or `extern seg`

// refuse: C function
    void f() {}
//  ^^^^ a function is written `fn name(s: seg, n: i64) -> i32 { .. }`

// refuse: hash comment
    # note
//    ^^^^ expected the `[` of an attribute (a comment starts with `//`), found `note`

// refuse: no braces
fn f(s: seg, n: i64, k: i32, x: f32) {
    if (n > 0) n = 1;
//             ^ expected `{`, found `n`
}

// refuse: Python truth
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = True;
//          ^^^^ there is no variable `True` here: write `true` or `false`
}
