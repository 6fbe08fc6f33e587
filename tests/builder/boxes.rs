//! How often boxes are made, and that no one can tell.

use std::cell::{Cell, RefCell};

use segjit::{Context, Runtime, Segment, Status, Type, Value, What};

use crate::heap::Heap;
use crate::{compilers, engines};

const API: &str = "
    extern fn see(b: box<i32x4>);
    fn load(s: seg, i: i64) -> box<i32x4> { return box(s.i32x4[i]); }
    fn add(a: box<i32x4>, b: box<i32x4>) -> box<i32x4> { return box(unbox(a) + unbox(b)); }
    fn add_if_positive(a: box<i32x4>, b: box<i32x4>) -> box<i32x4> {
        if all(unbox(b) > i32x4(0)) { return add(a, b); }
        return a;
    }
";

/// Four vectors, of which the first and the third are positive.
const NUMBERS: [i32; 16] = [1, 2, 3, 4, -1, 0, 0, 0, 10, 20, 30, 40, 0, 0, 0, 0];

/// Compiles `f` from `source` on each compiler, with a heap of its own. `see` notes its arguments.
fn on_compilers(source: &str, test: impl Fn(&mut Context, &segjit::Function, &Heap, &RefCell<Vec<Value>>)) {
    let (runtime, heap, seen) = (Runtime::new().unwrap(), Heap::default(), RefCell::new(Vec::new()));
    let see = |_: &mut Context, args: &[Value]| {
        seen.borrow_mut().push(args[0]);
        Ok(Value::default())
    };
    for mut cx in compilers(&runtime) {
        heap.install(&mut cx);
        cx.bind_local_function("see", &see).unwrap();
        let f = cx.compile_source(format!("{API}{source}"), "f").unwrap();
        seen.borrow_mut().clear();
        test(&mut cx, &f, &heap, &seen);
    }
}

/// What `job` gives, and how many boxes it made.
fn counting<T>(heap: &Heap, job: impl FnOnce() -> T) -> (T, usize) {
    let before = heap.count();
    (job(), heap.count() - before)
}

fn reasons(f: &segjit::Function) -> Vec<&'static str> {
    let reason = |remark: &segjit::Remark| if let What::BoxKept { why } = remark.what { Some(why) } else { None };
    f.remarks().iter().filter_map(reason).collect()
}

#[test]
fn boxes_that_are_only_unboxed_are_never_made() {
    let source = "fn f(s: seg) -> i32 {
        let sum = box(i32x4(0));
        for round in 0..3 { for i in 0..s.i32x4.len { sum = add_if_positive(sum, load(s, i)); } }
        return reduce_add(unbox(sum));
    }";
    on_compilers(source, |cx, f, heap, _| {
        let (sum, made) = counting(heap, || cx.call(f, &[Segment::read_only(&NUMBERS).into()]).unwrap());
        assert_eq!((sum.get::<i32>(), made), (330, 0));
        assert_eq!(f.remarks().iter().filter(|remark| remark.what == What::BoxRemoved).count(), 3);
    });
}

#[test]
fn an_accumulator_is_made_once_or_is_its_argument() {
    for state in ["", "state(1, i, sum);", "state(1, start, sum);"] {
        let source = format!(
            "fn f(sum: box<i32x4>, s: seg, from: i64, to: i64, done: seg) -> box<i32x4> {{
                let start = sum;
                state(2, from);
                for i in from..to {{ {state} sum = add_if_positive(sum, load(s, i)); done.u8[0] = 0; }}
                done.u8[0] = 1;
                return sum;
            }}"
        );
        on_compilers(&source, |cx, f, heap, _| {
            let (start, numbers, done) = (heap.make([100; 4]), Segment::read_only(&NUMBERS), [Cell::new(0u8)]);
            let mut run = |from: i64, to: i64| {
                let args = [start.into(), numbers.into(), from.into(), to.into(), Segment::cells(&done).into()];
                counting(heap, || cx.call(f, &args).unwrap())
            };
            let (sum, made) = run(0, 4);
            assert_eq!((heap.lanes(sum), made), (vec![111, 122, 133, 144], 1));
            assert_eq!([run(1, 2), run(0, 0)], [(start, 0); 2]);
            assert_eq!(reasons(f), ["it may be returned, and is made only then"]);
        });
    }
}

#[test]
fn an_accumulator_that_goes_to_the_host_is_made_once_for_all_its_escapes() {
    let source = "fn f(s: seg) -> box<i32x4> {
        let sum = box(i32x4(0));
        for i in 0..s.i32x4.len { sum = add_if_positive(sum, load(s, i)); }
        for i in 0..3 { see(sum); }
        return sum;
    }";
    on_compilers(source, |cx, f, heap, seen| {
        let (sum, made) = counting(heap, || cx.call(f, &[Segment::read_only(&NUMBERS).into()]).unwrap());
        assert_eq!((heap.lanes(sum), made), (vec![11, 22, 33, 44], 1));
        assert_eq!(*seen.borrow(), [sum; 3]);
    });
}

#[test]
fn a_box_in_a_state_is_made_at_the_exit_and_once() {
    let source = "fn f(s: seg, n: i64) {
        let sum = box(i32x4(0));
        for i in 0..n { state(7, sum, i, sum); sum = add(sum, load(s, i)); }
    }";
    on_compilers(source, |cx, f, heap, _| {
        let mut run = |n: i64| counting(heap, || cx.call(f, &[Segment::read_only(&NUMBERS).into(), n.into()]));
        assert_eq!(run(4), (Ok(Value::default()), 0));
        let (trap, made) = run(9);
        assert_eq!((trap.unwrap_err().state_id, made), (7, 1));
        let &[sum, i, again] = cx.state() else { panic!("{:?}", cx.state()) };
        assert_eq!((heap.lanes(sum), i.get::<i64>(), again), (vec![10, 22, 33, 44], 4, sum));
    });
}

#[test]
fn a_loop_without_allocations_can_be_interrupted() {
    let source = "fn f(b: box<i32x4>) { while true { state(3, b); b = add(b, b); } }";
    on_compilers(source, |cx, f, heap, _| {
        let start = heap.make([1; 4]);
        cx.interrupter().interrupt();
        let (outcome, made) = counting(heap, || cx.call(f, &[start.into()]).unwrap_err());
        assert_eq!((outcome.status, outcome.state_id, cx.state(), made), (Status::Interrupted, 3, &[start][..], 0));
    });
}

const SHARING: &str = "fn f(n: i32) -> bool {
    let a = box(i32x4(0));
    let b = a;
    for i in 0..n { a = box(i32x4(i)); if i % 3 != 0 { b = a; } }
    return same(a, b);
}";

#[test]
fn two_names_for_one_box_keep_its_identity() {
    on_compilers(SHARING, |cx, f, _, _| {
        let same = [0, 1, 2, 3, 4].map(|n| cx.call(f, &[n.into()]).unwrap().get::<bool>());
        assert_eq!(same, [true, false, true, true, false]);
        assert!(reasons(f).iter().all(|why| why.contains("#[value_boxes]")) && !reasons(f).is_empty());
    });
}

#[test]
fn value_boxes_give_identity_up() {
    on_compilers(&format!("#[value_boxes] {SHARING}"), |cx, f, heap, _| {
        assert_eq!(counting(heap, || cx.call(f, &[100.into()]).unwrap()).1, 0);
    });
}

#[test]
fn value_boxes_belong_to_the_function_that_makes_them() {
    let source = "#[value_boxes] fn f(s: seg, n: i32) -> bool {
        let a = load(s, 0);
        let b = a;
        for i in 0..n { b = add(b, b); }
        return same(a, b);
    }";
    on_compilers(source, |cx, f, _, _| {
        let same = [0, 1].map(|n| cx.call(f, &[Segment::read_only(&NUMBERS).into(), n.into()]).unwrap().get::<bool>());
        assert_eq!(same, [true, false]);
    });
}

#[test]
fn the_allocator_is_told_the_type_of_a_box_whose_slot_another_shares() {
    let source = "fn f(signed: bool) {
        if signed { state(1, box(i32x4(-1))); } else { state(2, box(u32x4(1))); }
        guard(false);
    }";
    on_compilers(source, |cx, f, heap, _| {
        for (signed, name, lane) in [(true, "i32x4", -1), (false, "u32x4", 1)] {
            cx.call(f, &[signed.into()]).unwrap_err();
            assert_eq!(heap.inspect(cx.state()[0]), (Type::from_name(name).unwrap().code(), vec![lane; 4]));
        }
    });
}

#[test]
fn a_null_from_the_allocator_ends_the_call_after_the_earlier_stores() {
    let source = format!(
        "{API} fn f(out: seg) {{
            for i in 0..4 {{ out.u8[i] = 1; see(box(i32x4(i as i32))); }}
            out.u8[4] = 1;
            state(1, box(i32x4(7)));
            guard(false);
        }}"
    );
    let (runtime, heap) = (Runtime::new().unwrap(), Heap::default());
    let see = |_: &mut Context, _: &[Value]| Ok(Value::default());
    for mut cx in engines(&runtime) {
        heap.install(&mut cx);
        cx.bind_function("see", &see).unwrap();
        let f = cx.compile_source(&source, "f").unwrap();
        for allowed in 0..=5 {
            let mut out = [0u8; 5];
            heap.capacity.set(Some(heap.count() + allowed));
            let status = cx.call(&f, &[Segment::new(&mut out).into()]).unwrap_err().status;
            assert_eq!(status, if allowed < 5 { Status::OutOfMemory } else { Status::GuardFailed });
            assert_eq!(out, std::array::from_fn(|at| u8::from(at <= allowed)));
        }
    }
}
