extern fn note(x: i32) -> i32;
extern fn many(a: i8, b: u16, c: f32, d: f64, e: bool, f: i64, g: u32, h: i16, i: f32) -> i8;
extern fn fail_if(c: bool);
extern fn poke(byte: u8);
#[pure] extern fn identity(x: f64) -> f64;

fn defined_before(x: i32) -> i32 {
    x += 1;
    return x;
}

// run: x=1
// => 231
fn own_functions(x: i32) -> i32 {
    return defined_before(x) * 100 + defined_after(defined_before(5), 2) * 10 + x;
}

fn defined_after(x: i32, limit: i32,) -> i32 {
    for i in 0..x {
        if i == limit { return defined_before(i); }
    }
    return 0;
}

fn rest(s: seg) -> seg {
    return s.slice(4, s.len - 4);
}

fn clear(s: seg, k: i64) {
    if k < 0 { return; }
    s.i32[k] = 0;
}

// run: s=i32:1,2,3 k={-1,1,2}
// => ok | s = [1, 2, 0] | OutOfBounds(2, 2) at clear+2
fn segments_cross_calls(s: seg, k: i64) {
    clear(rest(s), k);
}

fn popcount(x: i32) -> i32 {
    return 100 + popcount(x);
}

// run: x=7
// => 103
fn a_function_hides_a_builtin(x: i32) -> i32 {
    return popcount(x);
}

// run: x=3
// => note(0) note(3) note(2) note(4) -5
fn host_calls_keep_their_order(x: i32) -> i32 {
    note(0);
    return note(x) - note(2) * note(4);
}

// run: x=-2
// => many(-2, 65535, 0.5, -1e100, true, 1099511627776, 4294967294, -3, 2.0) -2
fn host_arguments(x: i8) -> i64 {
    return many(x, 65535, 0.5, -1e100, x < 0, 1 << 40, x as u32, -3, 2) as i64;
}

// run: d=i32[4]=0 at={2,9}
// => fail_if(false) fail_if(false) fail_if(true) HostError at +2; d = [1, 1, 0, 0] | fail_if(false) fail_if(false) fail_if(false) ok; d = [1, 1, 1, 0]
fn host_error(d: seg, at: i32) {
    for i in 0i32..3 {
        fail_if(i == at);
        d.i32[i] = 1;
    }
}

// run: s=u8:1
// => poke(10) poke(11) poke(12) 22; s = [12]
fn the_host_may_write(s: seg) -> i32 {
    let sum: i32 = 0;
    for i in 0u8..3 {
        sum += s.u8[0] as i32;
        poke(10 + i);
    }
    return sum;
}

// run: d=f64[3]=1 x=0.5
// => d = [1.5, 2.5, 3.5]
fn pure_host_function(d: seg, x: f64) {
    identity(1.0);
    for i in 0..3 { d.f64[i] += identity(x) + identity(i as f64); }
}
