//! Whatever the builder is given, the answer is a function or an error.

use segjit::build::{Attributes, Block, Builder, Callee, MAX_INSTRUCTIONS, Op, Value, Variable};
use segjit::{Runtime, Status, Type};

use crate::engines;

const SITE: u32 = 42;

/// Builds a function of one `bool`, which `body` is given, and expects every engine to refuse it.
fn refused(status: Status, words: &str, body: impl Fn(&mut Builder, Callee, Value)) {
    for mut cx in engines(&Runtime::new().unwrap()) {
        let built = cx.build("f", |b| {
            b.set_site(SITE);
            let f = b.declare(&[Type::BOOL], None, Attributes::default());
            b.define(f);
            let parameter = b.parameter(0);
            let condition = b.get(parameter);
            body(b, f, condition);
            b.ret(None);
            f
        });
        let error = built.unwrap_err();
        assert!(error.status == status && error.message.contains(words) && error.site == SITE, "{error:?}");
    }
}

/// Builds `if condition { arm }`.
fn when(b: &mut Builder, condition: Value, arm: impl FnOnce(&mut Builder)) {
    let (then, after) = (b.block(), b.block());
    b.branch(condition, then, after);
    b.switch_to(then);
    arm(b);
    b.jump(after);
    b.switch_to(after);
}

#[test]
fn handles_are_checked() {
    let invalid = Status::InvalidProgram;
    refused(invalid, "not one that this builder gave", |b, _, _| b.guard(Value(0)));
    refused(invalid, "not one that this builder gave", |b, _, truth| b.guard(Value(truth.0 + 1000)));
    refused(invalid, "not a block", |b, _, truth| b.jump(Block(truth.0)));
    refused(invalid, "not a variable", |b, _, truth| b.set(Variable(truth.0), truth));
    refused(invalid, "not a function", |b, _, truth| _ = b.call(Callee(truth.0), &[]));
    refused(invalid, "another function", |b, _, truth| {
        let other = b.declare(&[], None, Attributes::default());
        b.define(other);
        b.guard(truth);
    });
    refused(invalid, "not one that this builder gave", |b, _, _| {
        _ = Runtime::new().unwrap().context().unwrap().build("g", |other| {
            let g = other.declare(&[], None, Attributes::default());
            other.define(g);
            b.guard(other.int(Type::BOOL, 1));
            g
        });
    });
}

#[test]
fn the_first_error_sticks() {
    refused(Status::InvalidProgram, "takes numbers", |b, _, truth| {
        assert_eq!(b.apply(Op::Add, &[truth, truth]), Value(0));
        b.set_site(SITE + 1);
        b.state(0, &[]);
    });
}

#[test]
fn a_value_must_be_made_on_every_path_to_its_use() {
    refused(Status::InvalidProgram, "may not have been made", |b, _, condition| {
        let mut opposite = Value(0);
        when(b, condition, |b| opposite = b.apply(Op::Not, &[condition]));
        b.guard(opposite);
    });
}

#[test]
fn a_box_variable_must_be_set_on_every_path_to_its_use() {
    refused(Status::InvalidProgram, "before it is set", |b, _, condition| {
        let ty = Type::from_name("u8x16").unwrap();
        let variable = b.variable(ty.boxed().unwrap());
        when(b, condition, |b| {
            let vector = b.int(ty, 1);
            let object = b.apply(Op::Box, &[vector]);
            b.set(variable, object);
        });
        let object = b.get(variable);
        b.state(1, &[object]);
    });
}

#[test]
fn a_cycle_with_two_entries_is_unsupported() {
    refused(Status::Unsupported, "two entries", |b, _, condition| {
        let (left, right) = (b.block(), b.block());
        b.branch(condition, left, right);
        for (from, to) in [(left, right), (right, left)] {
            b.switch_to(from);
            b.jump(to);
        }
    });
}

#[test]
fn a_block_must_end() {
    refused(Status::InvalidProgram, "ends in no jump", |b, _, condition| {
        let (open, closed) = (b.block(), b.block());
        b.branch(condition, open, closed);
        b.switch_to(open);
        b.switch_to(closed);
    });
}

#[test]
fn a_function_has_a_limit_of_its_own() {
    refused(Status::LimitExceeded, "too many instructions", |b, _, _| (0..MAX_INSTRUCTIONS).for_each(|_| b.poll()));
}

#[test]
fn the_interpreter_refuses_more_live_values_than_its_frame_holds() {
    let runtime = Runtime::new().unwrap();
    let mut cx = runtime.context().unwrap();
    cx.set_option("isa", "interpreter").unwrap();
    let built = cx.build("f", |b| {
        let f = b.declare(&[], Some(Type::I64), Attributes::default());
        b.define(f);
        let terms: Vec<Value> = (0..40_000).map(|term| b.int(Type::I64, term)).collect();
        let sum = terms.into_iter().reduce(|sum, term| b.apply(Op::Add, &[sum, term]));
        b.ret(sum);
        f
    });
    let error = built.unwrap_err();
    assert!(error.status == Status::LimitExceeded && error.message.contains("live values"), "{error:?}");
}

#[test]
fn calls_must_be_possible_to_inline() {
    refused(Status::InvalidProgram, "recursive", |b, f, condition| _ = b.call(f, &[condition]));
    refused(Status::InvalidProgram, "no body", |b, _, _| {
        let undefined = b.declare(&[], None, Attributes::default());
        b.call(undefined, &[]);
    });
    refused(Status::InvalidProgram, "no function is bound", |b, _, _| {
        let unbound = b.declare_host("unbound", &[], None, false);
        b.call(unbound, &[]);
    });
    refused(Status::LimitExceeded, "too many instructions", |b, f, _| {
        for _ in 0..100 {
            let callee = b.declare(&[], None, Attributes::default());
            b.call(callee, &[]);
            b.call(callee, &[]);
            b.ret(None);
            b.define(callee);
        }
        b.ret(None);
        b.define(f);
    });
}

#[test]
fn a_type_survives_its_code_and_its_name() {
    let types: Vec<Type> = (0..0x10000).filter_map(Type::from_code).collect();
    assert_eq!(types.len(), 12 + 6 + 2 * 30);
    for ty in types {
        assert_eq!(Type::from_code(ty.code()), Some(ty));
        assert_eq!(Type::from_name(&ty.unboxed().to_string()), Some(ty.unboxed()));
    }
}
