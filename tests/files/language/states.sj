extern fn fail_if(c: bool);
extern fn interrupt_if(c: bool);

// run: x={0,1,2,3,4}
// => GuardFailed at +1 | GuardFailed with state(1, 1, 0.5, true) at +4 | GuardFailed with state(2) at +6 | GuardFailed with state(1, 3, 0.5, false) at +6 | 14
// state[1]: i32 f32 bool
// state[2]:
fn the_last_state_that_ran(x: i32) -> i32 {
    guard(x != 0);
    state(1, x, 0.5f32, x == 1);
    x += 10;
    guard(x != 11);
    if x == 12 { state(2); }
    guard(x > 13);
    return x;
}

// run: x={0,1,2,3} s=u8:1
// => OutOfBounds(1, 1) with state(7, 0) at +2 | DivideByZero with state(7, 2) at +3 | Overflow with state(7, 4) at +4 | Overflow with state(7, 6) at +4
// state[7]: i64
fn every_exit_has_it(x: i32, s: seg) {
    state(7, x as i64 * 2);
    s.u8[(x == 0) as i32];
    1 / (x - 1);
    checked_add(x, 2147483646);
}

// run: x=true
// => fail_if(true) HostError with state(3, -1) at +2
// state[3]: i8
fn a_host_error_has_it(x: bool) {
    state(3, -1i8);
    fail_if(x);
}

// run: s=i32:1,2,3 k={-1,0,1,3}
// => GuardFailed at +1 | GuardFailed at +1 | 2 | GuardFailed at +1
fn guard_of_several_conditions(s: seg, k: i64) -> i32 {
    guard(k >= 0 && (k < 3 || k > 9) && s.i32[k] > 1);
    return s.i32[k];
}

// sweep: d=i32[n] s=i32[n]<1000 stop={-1,n/2}
// => 35 Ok, 58 OutOfBounds, 87 GuardFailed; digest b6a56d34
// state[1]: i64 i32
fn state_in_a_loop(d: seg, s: seg, stop: i64, n: i64) -> i32 {
    let sum: i32 = 0;
    for i in 0..n {
        state(1, i, sum);
        guard(i != stop);
        sum += s.i32[i];
        d.i32[i] = s.i32[i] * 3;
    }
    return sum;
}

// How many iterations run before the poll is not specified, so all of them are alike.
// run: d=i32:1 x=5
// => interrupt_if(true) Interrupted with state(2, 5) at +4
// state[1]:
// state[2]: i32
fn interrupts_follow_the_first_state(d: seg, x: i32) {
    state(1);
    interrupt_if(true);
    while x > 0 && d.i32[0] < 9 {
        state(2, x);
        state(1);
        d.i32[0] = 1;
    }
}
