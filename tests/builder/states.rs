//! An exit hands over the last state that ran.

use segjit::{Arg, Runtime, Segment, Status};

use crate::engines;

/// Runs `f` on every engine, and expects it to leave with this ID and these 32-bit values.
fn expect(source: &str, args: &[Arg], id: u32, values: &[u32]) {
    for mut cx in engines(&Runtime::new().unwrap()) {
        let f = cx.compile_source(source, "f").unwrap();
        let exit = cx.call(&f, args).unwrap_err();
        let state: Vec<u32> = cx.state().iter().map(|value| value.get()).collect();
        assert_eq!((exit.state_id, &*state), (id, values), "on {:?}", f.isa());
    }
}

#[test]
fn states_of_different_types_meet() {
    let source = "fn f(way: i32) {
        if way == 1 { state(1, 1.5f32, way); } else if way == 2 { state(2, way, 7, 8i32); } else if way == 3 { state(3); }
        guard(false);
    }";
    expect(source, &[0.into()], 0, &[]);
    expect(source, &[1.into()], 1, &[1.5f32.to_bits(), 1]);
    expect(source, &[2.into()], 2, &[2, 7, 8]);
    expect(source, &[3.into()], 3, &[]);
}

#[test]
fn a_state_keeps_the_values_that_it_had() {
    let source = "fn f(n: i32) { let x = 1i32; for i in 0..n { state(5, i, x); x *= 2; } guard(x < 0); }";
    expect(source, &[0.into()], 0, &[]);
    expect(source, &[4.into()], 5, &[3, 8]);
}

#[test]
fn a_trap_early_in_an_iteration_gets_the_state_of_the_one_before() {
    let source = "fn f(s: seg) { let sum = 0i32; for i in 0i32..1000 { sum += s.i32[i]; state(1, i, sum); } }";
    expect(source, &[Segment::read_only(&[2; 100]).into()], 1, &[99, 200]);
    expect(source, &[Segment::read_only::<i32>(&[]).into()], 0, &[]);
}

#[test]
fn a_state_outlasts_the_call_that_named_it() {
    let source = "fn note(x: i32) { if x > 0 { state(9, x); } }
                  fn f(a: i32, b: i32) { state(1); note(a); note(b); guard(false); }";
    expect(source, &[0.into(), 0.into()], 1, &[]);
    expect(source, &[4.into(), 0.into()], 9, &[4]);
    expect(source, &[4.into(), 6.into()], 9, &[6]);
}

#[test]
fn states_that_dominate_their_exits_cost_no_code() {
    let runtime = Runtime::new().unwrap();
    for mut cx in crate::compilers(&runtime) {
        let mut size = |state: &str| {
            let source =
                format!("fn f(s: seg, a: i64) -> i64 {{ {state} let x = s.i64[a]; {state} return s.i64[x]; }}");
            cx.compile_source(source, "f").unwrap().statistics().code_size
        };
        assert_eq!(size("state(1, 2, 3);"), size(""));
    }
}

#[test]
fn an_interrupt_is_taken_after_the_state_that_begins_the_body() {
    let source = "fn f(s: seg) { state(1); for i in 5..9 * s.len { state(2, i); s.u8[0] = 1; } }";
    for mut cx in engines(&Runtime::new().unwrap()) {
        let (f, mut byte) = (cx.compile_source(source, "f").unwrap(), [0u8]);
        cx.interrupter().interrupt();
        let exit = cx.call(&f, &[Segment::new(&mut byte).into()]).unwrap_err();
        assert_eq!((exit.status, exit.state_id, cx.state()[0].get::<i64>(), byte), (Status::Interrupted, 2, 5, [0]));
    }
}
