extern fn say(c: bool) -> bool;

// run: a={false,true} b={false,true}
// => say(false) say(true) 0 | say(false) say(false) 1 | say(true) say(false) 0 | say(true) say(true) 1
fn and_or_in_a_test(a: bool, b: bool) -> i32 {
    if say(a) && say(b) || !(a || say(!b)) { return 1; }
    return 0;
}

// run: a={false,true} b={false,true} c={false,true}
// => 4 | 0 | 0 | 2 | 4 | 1 | 5 | 5
fn and_or_as_values(a: bool, b: bool, c: bool) -> i32 {
    let nested = a && (b || c);
    let negated = !(a || !(b && c));
    return nested as i32 + 2 * negated as i32 + 4 * ((a && b) == (b || c)) as i32;
}

// run: x={-5,0,5,50}
// => -1 | 0 | 1 | 9
fn else_if(x: i32) -> i32 {
    let sign: i32 = 9;
    if x < 0 { sign = -1; } else if x == 0 { sign = 0; } else if x < 10 { sign = 1; }
    return sign;
}

// run: x={-5,0,5,50}
// => -9 | 100 | 11 | 21
fn if_as_a_value(x: i32) -> i32 {
    return 1 + if x < 0 {
        let twice = x * 2;
        twice
    } else if x == 0 {
        return 100;
    } else {
        if x < 10 { 10 } else { 20 }
    };
}

// run: x=1
// => 212
fn left_to_right(x: i32) -> i32 {
    return x * 10 + if true { x = 2; x } else { 0 } + x * 100;
}

// run: x=1
// => 2
fn scopes(x: i32) -> i64 {
    let x = x as i64 + 1;
    {
        let x = x * 10;
        x += 1;
    }
    for x in 0..x { let x = 0.5; }
    return x;
}

// run: n=10
// => 18
fn break_and_continue(n: i64) -> i64 {
    let sum = 0;
    for i in 0..n {
        if i % 2 == 0 { continue; }
        let j = 0;
        while true {
            j += 1;
            if j == 2 { continue; }
            if j > i { break; }
            sum += j;
        }
        if i == 5 { break; }
    }
    return sum;
}

// run: n=27
// => 111
fn while_true_needs_no_return_after_it(n: i64) -> i64 {
    let steps = 0;
    while true {
        if n == 1 { return steps; }
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
}

// run: x={0,1}
// => 1 | 2
fn code_that_never_runs(x: i32) -> i32 {
    if x == 0 { return 1; } else { return 2; }
    for i in 0..x { x += i; }
    let y = x > 0 && x < 5;
}

// run: d=i64[7]=0
// => d = [256, 504, 4, 15, 2, 1, 0]
fn ranges_never_wrap(d: seg) {
    for i in 0u8..=255 { d.i64[0] += 1; }
    for i in 250u8..255 step 4 { d.i64[1] += i as i64; }
    for i in 3u8..=0 step -1 { d.i64[2] += 1; }
    for i in 9u32..0 step -4 { d.i64[3] += i as i64; }
    for i in 9223372036854775806..=9223372036854775807 { d.i64[4] += 1; }
    for i in -128i8..=127 step 1000 { d.i64[5] += 1; }
    for i in 5..5 { d.i64[6] += 1; }
}

// run: n=3
// => 6
fn bounds_are_evaluated_once(n: i32) -> i32 {
    for i in 0..n { n += 1; }
    return n;
}

// run: step=2 state=3 raw=i32:4 min=5 loop=6 len=7
// => 25
fn few_words_are_reserved(step: i32, state: i32, raw: seg, min: i32, loop: i32, len: i32) -> i32 {
    for box in 0..step step 2 { state += box + min(min, loop); }
    loop += len;
    return state + raw.i32[0] + loop;
}
