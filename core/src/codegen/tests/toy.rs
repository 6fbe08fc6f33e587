//! A target with few registers and every kind of constraint, and a simulator for its code.
//!
//! Values are hashes. An instruction's immediate picks its constraints, and is mixed into its result.

use std::cell::RefCell;
use std::vec::Vec;

use super::programs::{Outcome, Trace, mix};
use crate::codegen::*;
use crate::costs::{Cost, Costs};
use crate::ir::{Op, Type, Value};
use crate::stop::Result;

const GARBAGE: u64 = 0xdead_dead_dead_dead;
const fn r(number: u8) -> Reg {
    Reg::general(number)
}

pub const ABI: Abi = Abi {
    allocatable: RegSet::new(0x7ff, 0x3_001f, 0x3e),
    arguments: [r(1), r(2), r(3), r(4), r(5), r(6)],
    result: r(0),
    callee_saved: &[&[r(7)], &[r(8), r(9)], &[r(10)]],
    kept_by_calls: RegSet::new(0x780, 0, 0),
};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Inst {
    Constant(u64),
    /// The result, perhaps a temporary, and the inputs.
    Mix {
        seed: u64,
        has_temporary: bool,
        is_early: bool,
        is_wide: bool,
    },
    Observe,
    /// A temporary, and the input.
    Test,
}

#[derive(Clone, Debug)]
pub enum Step {
    Run(Inst, Vec<Location>),
    Test(Vec<Location>, bool),
    Jump,
    Copy(Location, Location),
    Swap(Reg, Reg),
    Push(Reg),
    Pop(Reg),
    MoveStack(i64),
    ClearVectors,
    Call(Reg),
    Return,
    Stub(u32),
    /// Links to the table, and then to where it resumes, if it may.
    Thunk(bool),
}

/// Its code is a byte 1 and the number of a step, then for each link its length and distance. A byte 0 does nothing.
#[derive(Default)]
pub struct Toy {
    pub steps: RefCell<Vec<Step>>,
}

impl Toy {
    fn put(&self, code: &mut Code, step: Step, labels: &[Label]) {
        code.put(&[1]);
        code.put_u32(self.steps.borrow().len() as u32);
        self.steps.borrow_mut().push(step);
        labels.iter().for_each(|&label| code.link(label, Link { form: 0, near: 2, far: 5, reach: 128 }));
    }
}

impl Costs for Toy {
    fn vector_bits(&self) -> u32 {
        256
    }

    fn cost(&self, _: Op, _: Type, _: Type) -> Option<Cost> {
        Some(1)
    }

    fn masked_cost(&self, _: Op, _: Type) -> Option<Cost> {
        None
    }

    fn has_address_mode(&self, _: Type, _: Option<u8>, _: i32) -> bool {
        true
    }
}

impl Target for Toy {
    type Inst = Inst;

    fn abi(&self) -> Abi {
        ABI
    }

    fn select(&self, s: &mut Selector<Inst>, value: Value) -> Result<VReg> {
        let (seed, kind) = (s[value].imm as u64, s.kind(s.ty(value)));
        let inputs: Vec<VReg> = s.function().args(value).iter().map(|&arg| s.reg(arg)).collect();
        match s[value].op {
            Op::Const => return s.floating(Inst::Constant(seed), kind),
            Op::Bitcast => return Ok(inputs[0]),
            Op::Store => return s.emit(Inst::Observe, &[inputs[0].read_any()]).map(|()| VReg::NONE),
            _ => {}
        }
        let (result, is_general) = (s.fresh(kind), kind == Kind::GENERAL);
        let (mut output, mut temporary) = (result.write(), None);
        let mut reads: Vec<Operand> = inputs.iter().map(|input| input.read()).collect();
        let (last, is_alike) = (reads.len() - 1, inputs[0].kind() == kind);
        match seed % 12 {
            1 | 2 if is_alike => output = result.write_over(1),
            3 => (output, temporary) = (result.write_early(), Some(s.fresh(kind).write_early())),
            4 => reads[last] = inputs[last].read_any(),
            5 => (output, reads[last]) = (output.low(), reads[last].low()),
            6 if is_general && is_alike => {
                (output, reads[0]) = (output.fixed(r(0)), reads[0].fixed(r(0)));
                temporary = Some(s.fresh(kind).write_early().fixed(r(3)));
            }
            7 if is_general && is_alike => (output, reads[0]) = (output.fixed(r(8)), reads[0].fixed(r(2))),
            8 if is_alike => (output, temporary) = (result.write_over(2), Some(s.fresh(Kind::GENERAL).write_early())),
            _ => {}
        }
        let operands: Vec<Operand> = [output].into_iter().chain(temporary).chain(reads).collect();
        let (has_temporary, is_early, is_wide) = (temporary.is_some(), seed % 12 == 3, kind.bytes() > 16);
        s.emit(Inst::Mix { seed, has_temporary, is_early, is_wide }, &operands)?;
        Ok(result)
    }

    fn select_test(&self, s: &mut Selector<Inst>, condition: Value) -> Result {
        let (temporary, input) = (s.fresh(Kind::GENERAL), s.reg(s.arg(condition, 0)));
        let temporary = match s[condition].imm % 3 {
            0 => temporary.write(),
            1 => temporary.write_early(),
            _ => temporary.write_early().fixed(r(0)),
        };
        s.emit(Inst::Test, &[temporary, input.read()])
    }

    fn encode(&self, code: &mut Code, inst: Inst, operands: &[Location]) {
        self.put(code, Step::Run(inst, operands.to_vec()), &[]);
    }

    fn encode_test(&self, code: &mut Code, _: Inst, operands: &[Location], when: bool, to: Label) {
        self.put(code, Step::Test(operands.to_vec(), when), &[to]);
    }

    fn link(&self, _: u32, distance: i32, out: &mut [u8]) {
        out[0] = out.len() as u8;
        let size = out.len() - 1;
        out[1..].copy_from_slice(&distance.to_le_bytes()[..size]);
    }

    fn pad(&self, out: &mut [u8]) {
        out.fill(0);
    }

    fn jump(&self, code: &mut Code, to: Label) {
        self.put(code, Step::Jump, &[to]);
    }

    fn copy(&self, code: &mut Code, _: Kind, to: Location, from: Location) {
        self.put(code, Step::Copy(to, from), &[]);
    }

    fn swap(&self, code: &mut Code, _: Kind, a: Reg, b: Reg) {
        self.put(code, Step::Swap(a, b), &[]);
    }

    fn push(&self, code: &mut Code, group: &[Reg]) {
        group.iter().for_each(|&reg| self.put(code, Step::Push(reg), &[]));
    }

    fn pop(&self, code: &mut Code, group: &[Reg]) {
        group.iter().rev().for_each(|&reg| self.put(code, Step::Pop(reg), &[]));
    }

    fn open_frame(&self, code: &mut Code, frame: &Frame) {
        Frame::steps(frame.size).for_each(|(bytes, _)| self.put(code, Step::MoveStack(-i64::from(bytes)), &[]));
    }

    fn close_frame(&self, code: &mut Code, frame: &Frame) {
        self.put(code, Step::MoveStack(frame.size.into()), &[]);
    }

    fn clear_wide_vectors(&self, code: &mut Code) {
        self.put(code, Step::ClearVectors, &[]);
    }

    fn call(&self, code: &mut Code, address: Reg) {
        self.put(code, Step::Call(address), &[]);
    }

    fn tail_call(&self, _: &mut Code, _: Reg) {
        unreachable!("the programs have no tail calls");
    }

    fn ret(&self, code: &mut Code) {
        self.put(code, Step::Return, &[]);
    }

    fn exit_stub(&self, code: &mut Code, number: u32, to: Option<Label>) {
        self.put(code, Step::Stub(number), &[]);
        to.into_iter().for_each(|to| self.jump(code, to));
    }

    fn call_thunk(&self, code: &mut Code, _: u64, table: Label, resume: Option<Label>) {
        self.put(code, Step::Thunk(resume.is_some()), &[table].into_iter().chain(resume).collect::<Vec<_>>());
    }

    fn thunk(&self, _: &mut Code, _: u64) {}
}

struct Simulator<'s> {
    code: &'s [u8],
    at: usize,
    registers: Registers,
    /// In words, like `top`.
    stack: Vec<u64>,
    top: usize,
    has_wide_vectors: bool,
    exit: u32,
    trace: Trace,
}

/// Runs the code, and gives the steps that it took too. The `NativeParam`s are 0 to 4.
pub fn simulate(toy: &Toy, code: &MachineCode) -> (Outcome, Vec<Step>) {
    let registers = Registers { vector: [[0; 64]; 32], general: std::array::from_fn(|at| at as u64), mask: [0; 8] };
    let top = code.stack_size / 8;
    let (stack, trace) = (std::vec![GARBAGE; top], Trace::default());
    let mut s = Simulator { code: code.bytes, at: 0, registers, stack, top, has_wide_vectors: false, exit: 0, trace };
    (0..5).for_each(|at| s.set(Location::Reg(ABI.arguments[at]), at as u64));
    let mut taken = Vec::new();
    while !matches!(taken.last(), Some(Step::Return)) {
        s.at += s.code[s.at..].iter().position(|&byte| byte != 0).unwrap() + 5;
        let step = toy.steps.borrow()[u32::from_le_bytes(s.code[s.at - 4..s.at].try_into().unwrap()) as usize].clone();
        s.step(&step);
        taken.push(step);
    }
    assert_eq!((s.top, &s.registers.general[7..11], s.has_wide_vectors), (top, &[7, 8, 9, 10][..], false));
    (s.trace.end(s.get(Location::Reg(ABI.result))), taken)
}

impl Simulator<'_> {
    fn get(&self, location: Location) -> u64 {
        let number = usize::from(location.number());
        match location {
            Location::Slot(offset) => self.stack[self.top + offset as usize / 8],
            Location::Reg(reg) => match reg.class() {
                Class::General => self.registers.general[number],
                Class::Vector => u64::from_le_bytes(*self.registers.vector[number].first_chunk().unwrap()),
                Class::Mask => self.registers.mask[number],
            },
        }
    }

    fn set(&mut self, location: Location, value: u64) {
        let number = usize::from(location.number());
        match location {
            Location::Slot(offset) => self.stack[self.top + offset as usize / 8] = value,
            Location::Reg(reg) => match reg.class() {
                Class::General => self.registers.general[number] = value,
                Class::Vector => self.registers.vector[number][..8].copy_from_slice(&value.to_le_bytes()),
                Class::Mask => self.registers.mask[number] = value,
            },
        }
    }

    fn link(&mut self) -> usize {
        let (start, size) = (self.at, usize::from(self.code[self.at]));
        self.at += size;
        let bytes = &self.code[start + 1..self.at];
        let distance = bytes.try_into().map_or(i32::from(bytes[0] as i8), i32::from_le_bytes);
        start.checked_add_signed(distance as isize).unwrap()
    }

    fn branch(&mut self, is_taken: bool) {
        let to = self.link();
        self.at = if is_taken { to } else { self.at };
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Run(inst, ref operands) => self.run(inst, operands),
            Step::Test(ref operands, when) => {
                let holds = self.trace.test(self.get(operands[1]));
                self.set(operands[0], GARBAGE);
                self.branch(holds == when);
            }
            Step::Jump => self.branch(true),
            Step::Copy(to, from) => self.set(to, self.get(from)),
            Step::Swap(a, b) => {
                let [first, second] = [a, b].map(|reg| self.get(Location::Reg(reg)));
                self.set(Location::Reg(a), second);
                self.set(Location::Reg(b), first);
            }
            Step::Push(reg) => {
                self.top -= 1;
                self.set(Location::Slot(0), self.get(Location::Reg(reg)));
            }
            Step::Pop(reg) => {
                self.set(Location::Reg(reg), self.get(Location::Slot(0)));
                self.top += 1;
            }
            Step::MoveStack(bytes) => self.top = self.top.checked_add_signed(bytes as isize / 8).unwrap(),
            Step::ClearVectors => self.has_wide_vectors = false,
            Step::Call(address) => {
                assert!(!self.has_wide_vectors);
                let inputs = [address, ABI.arguments[0], ABI.arguments[1]].map(|reg| self.get(Location::Reg(reg)));
                let lost = ABI.allocatable.filter(|&reg| !ABI.kept_by_calls.contains(reg));
                lost.for_each(|reg| self.set(Location::Reg(reg), GARBAGE));
                let result = self.trace.observe(mix(0, inputs));
                self.set(Location::Reg(ABI.result), result);
            }
            Step::Return => {}
            Step::Stub(number) => self.exit = number,
            Step::Thunk(resumes) => self.thunk(resumes),
        }
    }

    fn run(&mut self, inst: Inst, operands: &[Location]) {
        match inst {
            Inst::Constant(bits) => self.set(operands[0], bits),
            Inst::Observe | Inst::Test => drop(self.trace.observe(self.get(operands[0]))),
            Inst::Mix { seed, has_temporary, is_early, is_wide } => {
                let (outputs, inputs) = operands.split_at(1 + usize::from(has_temporary));
                outputs[usize::from(!is_early)..].iter().for_each(|&output| self.set(output, GARBAGE));
                self.set(outputs[0], mix(seed, inputs.iter().map(|&input| self.get(input))));
                self.has_wide_vectors |= is_wide;
            }
        }
    }

    fn thunk(&mut self, resumes: bool) {
        let (table, stack) = (self.link(), self.stack[self.top..].as_ptr().cast());
        // SAFETY: this is the state at the stub, and nothing changes it while the record is in use.
        let record = unsafe { ExitRecord::new(&self.registers, stack, self.code[table..].as_ptr(), self.exit) };
        assert!(record.context.is_null());
        let values = record.clone().map(|value| match value {
            ExitValue::Scalar(bits) => bits as u64,
            ExitValue::Vector(bytes) => u64::from_le_bytes(*bytes.first_chunk().unwrap()),
            ExitValue::LazyBox { .. } => unreachable!("the programs have no boxes"),
        });
        let status = self.trace.exit(mix(record.exit.site.into(), values), resumes);
        self.has_wide_vectors = true;
        if resumes {
            self.branch(status.is_none());
        }
        status.into_iter().for_each(|status| self.set(Location::Reg(ABI.result), status));
    }
}
