//! Ranges, polls and attributes.

use segjit::build::{Attributes, Builder, Callee, Indexing, Op};
use segjit::{Fate, Remark, Runtime, Segment, Status, Type, What};

use crate::engines;

/// Gives `31 * h + counter` over the range between its two arguments.
fn hash_of_range(b: &mut Builder, ty: Type, inclusive: bool, step: i64) -> Callee {
    let f = b.declare(&[ty, ty], Some(Type::I64), Attributes::default());
    b.define(f);
    let ([start, end], hash) = ([b.parameter(0), b.parameter(1)].map(|bound| b.get(bound)), b.variable(Type::I64));
    let each = b.begin_for(start, end, inclusive, step);
    let factors = [b.get(hash), b.int(Type::I64, 31)];
    let terms = [b.apply(Op::Mul, &factors), b.cast(each.counter, Type::I64), b.int(Type::I64, 1000)];
    let next = terms.into_iter().reduce(|sum, term| b.apply(Op::Add, &[sum, term])).unwrap();
    b.set(hash, next);
    b.end_for(each);
    let result = b.get(hash);
    b.ret(Some(result));
    f
}

#[test]
fn a_counter_never_wraps() {
    let runtime = Runtime::new().unwrap();
    let steps = [1, -1, 2, -3, 127, -128, 255, -255, 256, i64::MAX, i64::MIN];
    for mut cx in engines(&runtime) {
        for (ty, bounds) in [(Type::I8, [-128, -127, 0, 126, 127]), (Type::U8, [0, 1, 128, 254, 255])] {
            for (inclusive, step) in steps.into_iter().flat_map(|step| [(false, step), (true, step)]) {
                let f = cx.build("f", |b| hash_of_range(b, ty, inclusive, step)).unwrap();
                for (start, end) in bounds.into_iter().flat_map(|start| bounds.map(|end| (start, end))) {
                    let is_inside = |&i: &i128| (end - i) * i128::from(step.signum()) > -i128::from(inclusive);
                    let counters = (0..).map(|turn| start + turn * i128::from(step)).take_while(is_inside);
                    let hash = counters.fold(0i64, |hash, i| hash.wrapping_mul(31).wrapping_add(i as i64 + 1000));
                    let args = [start, end].map(|bound| segjit::Value::from(bound as u8).into());
                    assert_eq!(cx.call(&f, &args).unwrap().get::<i64>(), hash, "{start} {end} {inclusive} {step}");
                }
            }
        }
    }
}

/// A loop of blocks that stores to its segment for ever, tested at its top or at its bottom.
fn endless_loop(b: &mut Builder, tests_first: bool) -> Callee {
    let f = b.declare(&[Type::SEG, Type::BOOL], None, Attributes::default());
    b.define(f);
    let [segment, goes_on] = [b.parameter(0), b.parameter(1)].map(|parameter| b.get(parameter));
    let (test, body, exit, zero, one) = (b.block(), b.block(), b.block(), b.int(Type::I64, 0), b.int(Type::U8, 1));
    b.state(1, &[]);
    b.jump(if tests_first { test } else { body });
    b.switch_to(exit);
    b.ret(None);
    b.switch_to(body);
    b.state(2, &[]);
    b.store(segment, Indexing::Element, zero, one);
    b.state(3, &[]);
    b.jump(test);
    b.switch_to(test);
    b.branch(goes_on, body, exit);
    f
}

#[test]
fn a_loop_of_blocks_polls_at_the_top_of_its_body() {
    for mut cx in engines(&Runtime::new().unwrap()) {
        for tests_first in [true, false] {
            let (f, mut byte) = (cx.build("f", |b| endless_loop(b, tests_first)).unwrap(), [0u8]);
            cx.interrupter().interrupt();
            let exit = cx.call(&f, &[Segment::new(&mut byte).into(), true.into()]).unwrap_err();
            assert_eq!((exit.status, exit.state_id, byte), (Status::Interrupted, 2, [0]));
        }
    }
}

#[test]
fn a_variable_starts_as_zero_in_each_call() {
    for mut cx in engines(&Runtime::new().unwrap()) {
        let f = cx.build("f", |b| {
            let [f, bump] = [(); 2].map(|()| b.declare(&[], Some(Type::I32), Attributes::default()));
            b.define(bump);
            let count = b.variable(Type::I32);
            let operands = [b.get(count), b.int(Type::I32, 1)];
            let next = b.apply(Op::Add, &operands);
            b.set(count, next);
            b.ret(Some(next));
            b.define(f);
            let (last, start, end) = (b.variable(Type::I32), b.int(Type::I32, 0), b.int(Type::I32, 5));
            let each = b.begin_for(start, end, false, 1);
            let bumped = b.call(bump, &[]);
            b.set(last, bumped);
            b.end_for(each);
            let result = b.get(last);
            b.ret(Some(result));
            f
        });
        assert_eq!(cx.call(&f.unwrap(), &[]).unwrap().get::<i32>(), 1);
    }
}

#[test]
fn reassoc_does_not_reach_into_a_callee_or_a_caller() {
    let sum = "fn sum(s: seg) -> f32 { let t = 0f32; for i in 0..s.f32.len { t += s.f32[i]; } return t; }";
    let sources = [
        format!("{sum} #[reassoc] fn f(s: seg) -> f32 {{ return sum(s) + 0.0; }}"),
        format!(
            "#[reassoc] fn id(x: f32) -> f32 {{ return x + 0.0; }} {sum} fn f(s: seg) -> f32 {{ return id(sum(s)); }}"
        ),
    ];
    let numbers: Vec<f32> = (0..1000).map(|at| if at == 0 { 1e8 } else { 1.0 }).collect();
    let unfused = "fn mul(a: f32, b: f32) -> f32 { return a * b; }
                   #[reassoc] fn f(a: f32, c: f32) -> f32 { return mul(a, a) + c; }";
    for mut cx in engines(&Runtime::new().unwrap()) {
        for source in &sources {
            let f = cx.compile_source(source, "f").unwrap();
            assert_eq!(cx.call(&f, &[Segment::read_only(&numbers).into()]).unwrap().get::<f32>(), 1e8);
        }
        let (f, a) = (cx.compile_source(unfused, "f").unwrap(), 1.0 + f32::EPSILON);
        assert_eq!(cx.call(&f, &[a.into(), (-(a * a)).into()]).unwrap().get::<f32>(), 0.0);
    }
}

#[test]
fn exact_arithmetic_is_unchanged_beside_reassoc() {
    let source = "#[reassoc] fn twice(x: f64) -> f64 { return x + x; }
        fn f(out: seg, a: f64, b: f64) {
            out.f64[0] = a + b; out.f64[1] = a - b; out.f64[2] = a * b; out.f64[3] = fma(a, b, a); out.f64[4] = twice(a);
        }";
    let numbers = [0.0, -0.0, 0.1, -3.0, f64::MIN_POSITIVE / 2.0, f64::MAX];
    for mut cx in engines(&Runtime::new().unwrap()) {
        let f = cx.compile_source(source, "f").unwrap();
        for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
            let mut out = [0f64; 5];
            cx.call(&f, &[Segment::new(&mut out).into(), a.into(), b.into()]).unwrap();
            assert_eq!(out.map(f64::to_bits), [a + b, a - b, a * b, a.mul_add(b, a), a + a].map(f64::to_bits));
        }
    }
}

#[test]
fn an_inlined_predicate_guards_an_access_as_its_own_text_would() {
    let source = "fn holds(s: seg, k: i64) -> bool { return k >= 0 && k < s.len; }
                  fn f(s: seg, k: i64) -> u8 { if holds(s, k) { return s.u8[k]; } return 0; }";
    for mut cx in crate::compilers(&Runtime::new().unwrap()) {
        let f = cx.compile_source(source, "f").unwrap();
        let removed = What::Check { status: Status::OutOfBounds, fate: Fate::Removed };
        assert_eq!(f.remarks(), [Remark { site: 2, what: removed }]);
        let read = |k: i64| cx.call(&f, &[Segment::read_only(b"ab").into(), k.into()]).unwrap().get::<u8>();
        assert_eq!([-1, 0, 1, 2].map(read), *b"\0ab\0");
    }
}
