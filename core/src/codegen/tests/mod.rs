//! The back end on a toy target: random programs, the shape of its code, and faults that the checker must catch.

mod programs;
mod toy;

use std::vec::Vec;

use programs::{WIDE, Writer, generate, interpret};
use toy::{Inst, Step, Toy, simulate};

use super::machine::{Action, Machine, Needs, Opcode};
use super::operand::{Constraint, Role};
use super::*;
use crate::arena::{Arenas, test_arenas};
use crate::ir::{Op, Type, Value};

/// Compiles and runs a function, compares it with the reference, and gives the steps that it took.
fn run(f: &Function, arenas: &Arenas) -> Vec<Step> {
    let toy = Toy::default();
    let code = toy.generate(f, Settings { thunk: 0, verify: true }, arenas.lasting(), arenas.scratch()).unwrap();
    let (outcome, steps) = simulate(&toy, &code);
    assert_eq!(outcome, interpret(f));
    steps
}

#[test]
fn random_programs_do_what_they_should() {
    let count = std::env::var("SEGJIT_PROGRAMS").map_or(250, |count| count.parse().unwrap());
    for seed in 0..count {
        std::println!("seed {seed}");
        let arenas = test_arenas();
        run(&generate(seed, 6 + seed as usize % 30, 4 + seed % 17, &arenas), &arenas);
    }
}

#[test]
fn more_values_may_be_live_than_liveness_has_bits() {
    for seed in 0..2 {
        let arenas = test_arenas();
        run(&generate(seed, 500, 10, &arenas), &arenas);
    }
}

fn make(w: &mut Writer, ty: Type, count: i64) -> Vec<Value> {
    let param = w.put(Op::NativeParam, Type::I64, &[], 1);
    (0..count).map(|at| w.put(Op::Add, ty, &[param], 12 * at)).collect()
}

fn observe_and_return(w: &mut Writer, values: &[Value]) {
    for &value in values {
        w.put(Op::Store, Type::VOID, &[value], 0);
    }
    let status = w.put(Op::Const, Type::I64, &[], 0);
    w.put(Op::Return, Type::VOID, &[status], 0);
}

/// A top-tested loop that reads two invariants and a constant, while 30 values pass through it.
fn crowded_loop(arenas: &Arenas, seed: i64) -> Function<'_> {
    let mut w = Writer::new(arenas);
    let mut values = make(&mut w, Type::I64, 32);
    let (constant, first) = (w.put(Op::Const, Type::I64, &[], seed), [values[30], values[31]]);
    let (header, params) = w.new_block(&first, false);
    w.jump(header, &first);
    w.block = header;
    let done = w.branch(params[0], 0, false);
    let product = w.put(Op::Add, Type::I64, &[params[1], values[0]], 1);
    let sum = w.put(Op::Add, Type::I64, &[values[1], product, params[0]], 0);
    let counter = w.put(Op::Add, Type::I64, &[params[0], constant], 1);
    w.jump(header, &[counter, sum]);
    w.block = done;
    values.extend(params);
    observe_and_return(&mut w, &values);
    w.finish(arenas)
}

#[test]
fn a_loop_has_no_moves_and_one_branch() {
    let mut iterations = 0;
    for seed in 0..8 {
        let arenas = test_arenas();
        let steps = run(&crowded_loop(&arenas, seed), &arenas);
        let pieces: Vec<&[Step]> = steps.split(|step| matches!(step, Step::Test(..))).collect();
        for iteration in &pieces[1..pieces.len() - 1] {
            let is_work = |step: &Step| matches!(step, Step::Run(Inst::Mix { .. }, _));
            assert!(iteration.len() == 3 && iteration.iter().all(is_work), "{iteration:?}");
            iterations += 1;
        }
    }
    assert!(iterations > 0);
}

/// Runs a loop, for several seeds, that has `body` and reads `count` invariants. Gives the steps of its iterations.
fn iterations_of(count: i64, body: impl Fn(&mut Writer, &[Value])) -> Vec<Step> {
    let mut iterations = Vec::new();
    for seed in 0..8 {
        let arenas = test_arenas();
        let mut w = Writer::new(&arenas);
        let (invariants, first) = (make(&mut w, Type::I64, count), w.put(Op::Const, Type::I64, &[], seed));
        let (header, params) = w.new_block(&[first], false);
        w.jump(header, &[first]);
        w.block = header;
        let done = w.branch(params[0], 0, false);
        body(&mut w, &invariants);
        let counter = w.put(Op::Add, Type::I64, &params, 1);
        w.jump(header, &[counter]);
        w.block = done;
        observe_and_return(&mut w, &[]);
        let steps = run(&w.finish(&arenas), &arenas);
        let is_test = |step: &Step| matches!(step, Step::Test(..));
        let (first, last) = (steps.iter().position(is_test).unwrap(), steps.iter().rposition(is_test).unwrap());
        iterations.extend_from_slice(&steps[first..last]);
    }
    assert!(!iterations.is_empty());
    iterations
}

#[test]
fn values_that_outlive_a_call_in_a_loop_stay_in_saved_registers() {
    let steps = iterations_of(3, |w, invariants| _ = w.put(Op::CallNative, Type::I64, invariants, 0));
    let uses_slot = |step: &Step| matches!(step, Step::Copy(Location::Slot(_), _) | Step::Copy(_, Location::Slot(_)));
    assert!(!steps.iter().any(uses_slot), "{steps:?}");
}

#[test]
fn an_outer_loop_never_stores_what_it_does_not_change() {
    let steps = iterations_of(14, |w, invariants| {
        let (inner, _) = w.new_block(&[], false);
        w.jump(inner, &[]);
        w.block = inner;
        for &value in invariants {
            let result = w.put(Op::Add, Type::I64, &[value], 0);
            w.put(Op::Store, Type::VOID, &[result], 0);
        }
        let done = w.branch(invariants[0], 0, false);
        w.jump(inner, &[]);
        w.block = done;
    });
    let count = |is_wanted: fn(&&Step) -> bool| steps.iter().filter(is_wanted).count();
    assert!(count(|step| matches!(step, Step::Copy(_, Location::Slot(_)))) > 0);
    let counters = count(|step| matches!(step, Step::Run(Inst::Mix { seed: 1, .. }, _)));
    assert!(count(|step| matches!(step, Step::Copy(Location::Slot(_), _))) <= counters, "{steps:?}");
}

#[test]
fn a_quick_path_pays_nothing_for_the_path_that_it_merges_with() {
    let mut kinds = [0; 2];
    for seed in 0..16 {
        let arenas = test_arenas();
        let mut w = Writer::new(&arenas);
        let (tested, quick) = (w.put(Op::Const, Type::I64, &[], 1 + seed), make(&mut w, Type::I64, 1));
        let (merge, params) = w.new_block(&quick, false);
        let slow = w.branch(tested, 0, false);
        w.jump(merge, &quick);
        w.block = slow;
        for value in [make(&mut w, Type::I64, 20), make(&mut w, WIDE, 1)].concat() {
            w.put(Op::Store, Type::VOID, &[value], 0);
        }
        w.jump(merge, &quick);
        w.block = merge;
        observe_and_return(&mut w, &params);
        let steps = run(&w.finish(&arenas), &arenas);
        let is_slow = steps.iter().filter(|step| matches!(step, Step::Run(..))).count() > 20;
        let is_free = |step: &Step| matches!(step, Step::Run(..) | Step::Test(..) | Step::Return);
        assert_eq!(steps.iter().all(is_free), !is_slow, "{steps:?}");
        kinds[usize::from(is_slow)] += 1;
    }
    assert!(kinds[0] > 0 && kinds[1] > 0);
}

/// Breaks the allocation of one program after another, until the checker says `message`. `fault` gives `None` if the
/// program has nothing to break. A fault may be harmless, but the checker must catch most.
fn assert_caught(message: &str, fault: impl Fn(&mut Machine) -> Option<()>) {
    let (mut broken, mut caught) = (0, 0);
    for seed in 0..16 {
        let arenas = test_arenas();
        let (f, arena) = (generate(seed, 20, 12, &arenas), arenas.scratch());
        let (mut machine, ..) = select::select(&Toy::default(), &f, arena).unwrap();
        regalloc::allocate(&mut machine, arena).unwrap();
        frames::place_frames(&mut machine);
        if fault(&mut machine).is_some() {
            broken += 1;
            caught +=
                i32::from(check::check(&machine, arena).is_err_and(|error| error.cause.message().contains(message)));
        }
    }
    assert!(broken > 0 && 2 * caught > broken, "{caught} of {broken}");
}

#[test]
fn the_checker_catches_a_wrong_register() {
    assert_caught("not where it is read", |machine| {
        let is_plain =
            |operand: &&mut Operand| operand.role == Role::Read && operand.constraint == Constraint::Register;
        let operand = machine.operands.iter_mut().filter(is_plain).nth(3)?;
        operand.reg = toy::ABI.allocatable.packed(operand.vreg.class()).find(|&reg| reg != operand.reg)?;
        Some(())
    });
}

#[test]
fn the_checker_catches_a_lost_spill() {
    assert_caught("is not", |machine| {
        let edit = machine.edits.iter_mut().find(|edit| matches!(edit.action, Action::Spill(_)))?;
        edit.action = Action::Move { to: Reg::general(0), from: Reg::general(0) };
        edit.vreg = VReg::new(0, Kind::GENERAL);
        Some(())
    });
}

#[test]
fn the_checker_catches_slots_that_overlap() {
    assert_caught("is not", |machine| (!machine.slots.is_empty()).then(|| machine.slots.fill(0)));
}

#[test]
fn the_checker_catches_a_back_edge_without_its_moves() {
    assert_caught("is not", |machine| {
        let mut blocks = (0..).zip(machine.blocks.iter_mut());
        let (_, latch) = blocks.find(|(number, block)| block.successors[0] <= *number && block.edge_edits.len() > 0)?;
        latch.edge_edits.end = latch.edge_edits.start;
        Some(())
    });
}

#[test]
fn the_checker_catches_a_narrow_copy_of_a_wide_vector() {
    assert_caught("is not", |machine| {
        let is_wide = |vreg: VReg, action| vreg.kind().bytes() > 16 && matches!(action, Action::Reload(_));
        let edit = machine.edits.iter_mut().find(|edit| is_wide(edit.vreg, edit.action))?;
        edit.vreg = VReg::new(edit.vreg.index() as u32, Kind::vector(16));
        Some(())
    });
}

#[test]
fn the_checker_catches_a_broken_constraint() {
    assert_caught("constraint", |machine| {
        let at = machine.operands.iter().position(|operand| operand.role == Role::WriteEarly)?;
        machine.operands[at].reg = machine.operands[at + 1].reg;
        Some(())
    });
}

#[test]
fn the_checker_catches_a_value_that_a_call_destroys() {
    assert_caught("is not", |machine| {
        machine.abi.kept_by_calls = RegSet::default();
        machine.insts.iter().any(|inst| inst.opcode == Opcode::Call).then_some(())
    });
}

#[test]
fn the_checker_catches_a_missing_frame() {
    let lower_to = |level: u8| {
        move |machine: &mut Machine| {
            machine.blocks.iter_mut().for_each(|block| block.needs.level = level);
            Some(())
        }
    };
    assert_caught("before it is saved", lower_to(0));
    assert_caught("frame", lower_to(Needs::FRAME - 1));
}
