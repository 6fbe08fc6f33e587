//! Calls of host functions.

use std::cell::{Cell, RefCell};

use segjit::{Context, HostError, Runtime, Segment, Status, Value};

use crate::{compilers, engines};

#[test]
fn a_pure_call_is_merged_hoisted_or_dropped_but_never_made_in_vain() {
    let source = "#[pure] extern fn half(x: i64) -> i64;
        fn f(out: seg, x: i64, from: i64, to: i64) {
            for i in from..to {
                state(1, i);
                if i == 7 { break; }
                half(i);
                out.i64[i] = out.i64[i] + half(x) + half(half(x) + 2) + half(x);
            }
        }";
    let (runtime, calls) = (Runtime::new().unwrap(), Cell::new(0));
    let half = |_: &mut Context, args: &[Value]| {
        calls.set(calls.get() + 1);
        if args[0].bits().is_multiple_of(2) { Ok(Value::from_bits(args[0].bits() / 2)) } else { Err(HostError) }
    };
    for mut cx in compilers(&runtime) {
        cx.bind_local_function("half", &half).unwrap();
        let (f, out) = (cx.compile_source(source, "f").unwrap(), [0i64; 4].map(Cell::new));
        let mut run = |x: i64, from: i64, to: i64| {
            let outcome = cx.call(&f, &[Segment::cells(&out).into(), x.into(), from.into(), to.into()]);
            (outcome.err().map(|exit| (exit.status, cx.state()[0].get::<i64>())), calls.take())
        };
        assert_eq!(run(8, 0, 4), (None, 2));
        assert_eq!([run(1, 0, 0), run(1, 7, 9)], [(None, 0); 2]);
        assert_eq!(run(1, 5, 9), (Some((Status::OutOfBounds, 5)), 0));
        assert_eq!(run(1, 2, 4), (Some((Status::HostError, 2)), 1));
        assert_eq!(out.map(Cell::into_inner), [11; 4]);
    }
}

#[test]
fn a_host_function_sees_earlier_stores_and_its_own_are_seen() {
    let source = "extern fn poke(at: u8, scale: f32, truth: bool) -> bool;
        fn f(s: seg, v: f64) -> f64 {
            let sum = f64x8(v);
            for i in 0u8..4 {
                state(3, i);
                s.i32[0] += 1;
                if poke(i, 0.5, i == 1) { sum += f64x8(s.i32[0] as f64); }
            }
            return reduce_add(sum);
        }";
    let (runtime, cell, seen, limit) =
        (Runtime::new().unwrap(), [Cell::new(0)], RefCell::new(Vec::new()), Cell::new(0));
    let poke = |_: &mut Context, args: &[Value]| {
        seen.borrow_mut().push((args[0].get::<u8>(), args[1].get::<f32>(), args[2].get::<bool>(), cell[0].get()));
        cell[0].set(cell[0].get() * 10);
        // Any low byte but 0 is true, whatever lies above it.
        if cell[0].get() < limit.get() {
            Ok(Value::from_bits(0x100 + 2 * args[0].get::<u8>() as u64))
        } else {
            Err(HostError)
        }
    };
    for mut cx in engines(&runtime) {
        cx.bind_local_function("poke", &poke).unwrap();
        let f = cx.compile_source(source, "f").unwrap();
        let mut run = |stop: i32| {
            limit.set(stop);
            cell[0].set(0);
            seen.take();
            cx.call(&f, &[Segment::cells(&cell).into(), 0.25.into()])
        };
        assert_eq!(run(i32::MAX).unwrap().get::<f64>(), 8.0 * (0.25 + 110.0 + 1110.0 + 11110.0));
        assert_eq!(seen.take(), [(0, 0.5, false, 1), (1, 0.5, true, 11), (2, 0.5, false, 111), (3, 0.5, false, 1111)]);
        let exit = run(1000).unwrap_err();
        assert_eq!((exit.status, exit.site, exit.state_id, cx.state()[0].get::<u8>()), (Status::HostError, 7, 3, 2));
    }
}

#[test]
fn an_exit_of_a_nested_call_leaves_the_outer_state_alone() {
    let source = "extern fn inner(x: i32) -> i32;
        fn g(x: i32) { state(2, x + 1); guard(false); }
        fn f(x: i32) { state(1, x); let y = inner(x); state(1, x, y); guard(false); }";
    let runtime = Runtime::new().unwrap();
    for mut compiler in engines(&runtime) {
        let g = compiler.compile_source(source, "g").unwrap();
        let inner = |cx: &mut Context, args: &[Value]| cx.call(&g, &[args[0].into()]).or_else(|_| Ok(cx.state()[0]));
        let mut cx = runtime.context().unwrap();
        cx.set_options(compiler.options()).unwrap();
        cx.bind_function("inner", &inner).unwrap();
        let f = cx.compile_source(source, "f").unwrap();
        assert_eq!(cx.call(&f, &[5.into()]).unwrap_err().state_id, 1);
        assert_eq!(cx.state().iter().map(|value| value.get()).collect::<Vec<i32>>(), [5, 6]);
    }
}
