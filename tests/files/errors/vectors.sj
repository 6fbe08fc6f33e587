// refuse: vector width
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a: f32x2 = 0.0;
//         ^^^^^ `f32x2` is not a type: a vector has 128, 256 or 512 bits in all
}

// refuse: vector parameter
    fn f(v: f32x4) {}
//       ^ the host cannot pass a bare vector: take a `box<..>` or a `seg`

// refuse: scalar operand
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = f32x4(x) * x;
//          ^^^^^^^^^^^^ `*` cannot take `f32x4` and `f32`: write `f32x4(x)` to put a scalar in all lanes
}

// refuse: scalar for a vector
fn f(s: seg, n: i64, k: i32, x: f32) {
    s.f32x4[0] = x;
//               ^ expected `f32x4`, found `f32`: write `f32x4(x)` for all lanes
}

// refuse: lane count
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = f32x4(x, x);
//          ^^^^^ `f32x4` takes 1 argument or 4, not 2
}

// refuse: lane type
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = f32x4(k);
//                ^ expected `f32`, found `i32`: convert it with `as f32`
}

// refuse: variable lane
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = f32x4(x)[k];
//                   ^ a lane must be an integer literal
}

// refuse: no such lane
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = f32x4(x)[4];
//                   ^ the lanes of `f32x4` are 0 to 3
}

// refuse: assigning a lane
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = f32x4(x);
    a[0] = x;
//  ^^^^ name the element type, as in `s.i32[k] = v;` (a vector's lane cannot be assigned)
}

// refuse: mask as a test
fn f(s: seg, n: i64, k: i32, x: f32) {
    if f32x4(x) > 0.0 {}
//     ^^^^^^^^^^^^^^ expected `bool`, found `boolx4`: use `any`, `all`, `select`, `&` or `|` on masks
}

// refuse: cast changes lanes
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = f32x4(x) as i32x8;
//          ^^^^^^^^^^^^^^^^^ `as` cannot convert `f32x4` to `i32x8`: it takes numbers to numbers and `bool` to integers, and keeps the number of lanes
}

// refuse: select lanes
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = select(f32x4(x) > 0.0, f32x8(x), 0.0);
//          ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ `select` cannot take `boolx4`, `f32x8` and `f32x8`: `select` takes a `bool` or a mask, then two numbers or vectors with as many lanes
}

// refuse: shuffle without a list
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = shuffle(f32x4(x), f32x4(x), 0);
//          ^^^^^^^ write `shuffle(a, b, [0, 4, 1, 5])`: two vectors and a list of lanes
}

// refuse: shuffle lane
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = shuffle(f32x4(x), f32x4(x), [0, 1, 8, 3]);
//                                             ^ the lanes of two `f32x4` are 0 to 7
}

// refuse: shuffle width
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = shuffle(f32x4(x), f32x4(x), [0, 1, 2]);
//                                      ^^^^^^^^ 3 lanes of `f32` do not make 128, 256 or 512 bits
}

// refuse: box of a scalar
fn f(s: seg, n: i64, k: i32, x: f32) {
    let a = box(x);
//          ^^^^^ `box` cannot take `f32`: only a vector of numbers can be boxed
}

// refuse: box type
    fn f(b: box<f32>) {}
//              ^^^ a box holds a vector of numbers, not `f32`

// refuse: arithmetic on boxes
    fn f(b: box<f32x4>) { b + b; }
//                        ^^^^^ `+` cannot take `box<f32x4>` and `box<f32x4>`: write `unbox(b)` for a box's vector

// refuse: comparing boxes
    fn f(b: box<f32x4>) { b == b; }
//                        ^^^^^^ `==` cannot take `box<f32x4>` and `box<f32x4>`: only numbers and truth values can be compared; for boxes use `same`

// refuse: missing box
    fn f() -> box<f32x4> { return f32x4(0.0); }
//                                ^^^^^^^^^^ expected `box<f32x4>`, found `f32x4`: write `box(v)`
