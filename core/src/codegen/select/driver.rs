//! Selects a function from its end to its start, so that all uses of a value are seen before the value is.
//!
//! An operand is at first the *pending* register of an IR value. Those are replaced once every value has its own.

use super::Selector;
use crate::arena::{Arena, Vec};
use crate::codegen::machine::{Check, Inst, Machine, NONE, Needs, Opcode, Span};
use crate::codegen::operand::Shape;
use crate::codegen::order::order_blocks;
use crate::codegen::{Abi, Code, Frame, Kind, Operand, Target, VReg};
use crate::error;
use crate::error::Error;
use crate::ir::{Block, Cfg, Effect, Function, Op, Value};
use crate::stop::{Result, Stopped};

/// How many `NativeParam`s there are. Their registers have the first indices.
const NATIVE_PARAMS: usize = 5;

/// The cause if a target stops without giving one.
const REFUSED: Error = error!(InternalError, "the target was given an operation that it refuses");

fn native_param(position: usize) -> VReg {
    VReg::new(position as u32, Kind::GENERAL)
}

/// Gives the target's instructions beside the function, and a code buffer that holds only the pool.
pub fn select<'a, T: Target>(
    target: &T,
    function: &'a Function<'a>,
    arena: Arena<'a>,
) -> Result<(Machine<'a>, Vec<'a, T::Inst>, Code<'a>)> {
    let mut headers = arena.with_capacity(function.block_count())?;
    let (blocks, loop_count) = arena.scoped(|scratch| {
        let cfg = Cfg::new(function, scratch)?;
        (0..function.block_count() as u32).try_for_each(|number| headers.try_push(cfg.header(Block(number))))?;
        order_blocks(function, &cfg, arena)
    })?;
    // Constants, comparisons and parameters make most functions shrink by more than the rest makes them grow.
    let size = function.value_count() * 7 / 8 + 8;
    let own_size = size.saturating_sub(blocks.len() / 2);
    let machine = Machine {
        abi: target.abi(),
        blocks,
        insts: arena.with_capacity(size)?,
        checks: arena.with_capacity(16)?,
        constants: arena.with_capacity(32)?,
        operands: arena.with_capacity(11 * size / 4)?,
        loop_count,
        vreg_count: NATIVE_PARAMS as u32,
        frame: Frame { align: 16, ..Frame::default() },
        edits: arena.vec(),
        slots: arena.vec(),
        saved_groups: 0,
    };
    let (insts, mut regs) = (arena.with_capacity(own_size)?, arena.vec());
    regs.try_resize(function.value_count(), VReg::NONE)?;
    let s =
        Selector { function, headers, machine, insts, code: Code::new(arena), regs, block: Block::NONE, last_write: 0 };
    let mut driver = Driver { target, s, position: 0 };
    for position in (0..driver.s.machine.blocks.len()).rev() {
        driver.select_block(position)?;
    }
    driver.finish()?;
    let Selector { mut machine, mut insts, code, regs, headers, .. } = driver.s;
    regs.free();
    headers.free();
    insts.try_shrink()?;
    machine.operands.try_shrink()?;
    Ok((machine, insts, code))
}

/// Until `finish`, the instructions are in reverse.
struct Driver<'t, 'a, T: Target> {
    target: &'t T,
    s: Selector<'a, T::Inst>,
    position: usize,
}

impl<T: Target> Driver<'_, '_, T> {
    fn select_block(&mut self, position: usize) -> Result {
        self.position = position;
        let (block, start) = (self.s.machine.blocks[position].source, self.s.machine.insts.len() as u32);
        self.select_instructions(block)?;
        let first = self.s.machine.operands.len();
        if position == 0 {
            for (at, reg) in (0..NATIVE_PARAMS).zip(self.s.machine.abi.arguments) {
                self.push_operand(native_param(at).write().fixed(reg))?;
            }
        }
        for &param in self.s.function.params(block) {
            let vreg = self.s.fresh(self.s.kind(self.s.ty(param)));
            self.s.regs[param.index()] = vreg;
            self.push_operand(vreg.write())?;
        }
        if self.s.machine.operands.len() > first {
            self.s.push(Opcode::Params, first, if position == 0 { Shape::Fixed } else { Shape::Mixed })?;
        }
        self.s.machine.blocks[position].insts = Span { start, end: self.s.machine.insts.len() as u32 };
        Ok(())
    }

    fn select_instructions(&mut self, block: Block) -> Result {
        let f = self.s.function;
        let (body, end) = (f.body(block), f[block].terminator);
        let last_write = |body: &[Value]| {
            body.iter().rfind(|&&value| f[value].op.effect() == Effect::Writes).map_or(0, |value| value.0)
        };
        let is_tail_next = f[end].op == Op::Jump && self.s.machine.blocks[self.position].successors[0] == NONE;
        if is_tail_next {
            self.select_tail(Block(f[end].imm as u32), f.args(end))?;
        }
        (self.s.block, self.s.last_write) = (block, last_write(body));
        if !is_tail_next {
            self.select_value(end)?;
        }
        for (at, &value) in body.iter().enumerate().rev() {
            let inst = &f[value];
            if inst.op.effect() == Effect::Writes {
                self.s.last_write = last_write(&body[..at]);
            } else if inst.op == Op::StackArea {
                self.reserve_area(inst.imm);
            }
            if self.s.regs[value.index()] != VReg::NONE || inst.op.effect() >= Effect::Ordered {
                self.select_value(value)?;
            }
        }
        Ok(())
    }

    /// Selects a copy of a block that leads to a `Return`. Each copy has its own registers, so they are put in at once.
    fn select_tail(&mut self, tail: Block, args: &[Value]) -> Result {
        let (f, first) = (self.s.function, self.s.machine.operands.len());
        self.select_instructions(tail)?;
        for (&param, &arg) in f.params(tail).iter().zip(args) {
            if self.s.regs[param.index()] != VReg::NONE {
                self.s.regs[param.index()] = self.s.reg(arg);
            }
        }
        for operand in &mut self.s.machine.operands[first..] {
            while operand.vreg.is_pending() && f[Value(operand.vreg.index() as u32)].block == tail {
                operand.vreg = self.s.regs[operand.vreg.index()];
            }
        }
        for value in f.values_of(tail) {
            self.s.regs[value.index()] = VReg::NONE;
        }
        Ok(())
    }

    /// Its block dominates its uses, even those that a target folds into an address.
    fn reserve_area(&mut self, bytes: i64) {
        let machine = &mut self.s.machine;
        let bytes = bytes.clamp(0, 2 * i64::from(Frame::MAX_SIZE)) as u32;
        machine.frame.size = machine.frame.size.max(bytes.next_multiple_of(16));
        machine.blocks[self.position].needs.level = Needs::FRAME;
    }

    fn select_value(&mut self, value: Value) -> Result {
        let (f, start) = (self.s.function, self.s.machine.insts.len());
        let result = match f[value].op {
            Op::NativeParam => native_param(f[value].imm as usize),
            Op::CallNative => self.select_call(f.args(value))?,
            Op::Check | Op::Service => self.select_check(value).map(|()| VReg::NONE)?,
            op if op.effect() == Effect::Ends => self.select_terminator(value).map(|()| VReg::NONE)?,
            _ => self.target.select(&mut self.s, value).map_err(|Stopped| self.s.stop(REFUSED))?,
        };
        let asked = core::mem::replace(&mut self.s.regs[value.index()], result);
        if asked != VReg::NONE && (result == VReg::NONE || result == asked || result.class() != asked.class()) {
            return Err(self
                .s
                .stop(error!(InternalError, "selection gave a value no register, or one of the wrong class")));
        }
        if self.s.machine.insts.len() > start + 1 {
            self.s.machine.insts[start..].reverse();
        }
        Ok(())
    }

    fn push_operand(&mut self, operand: Operand) -> Result {
        self.s.machine.operands.try_push(operand)
    }

    fn push_read(&mut self, value: Value, constrain: impl FnOnce(VReg) -> Operand) -> Result {
        let vreg = self.s.reg(value);
        self.push_operand(constrain(vreg))
    }

    fn push_arguments(&mut self, args: &[Value]) -> Result {
        let registers = self.s.machine.abi.arguments;
        args.iter().zip(&registers).try_for_each(|(&arg, &reg)| self.push_read(arg, |vreg| vreg.read().fixed(reg)))
    }

    fn select_call(&mut self, args: &[Value]) -> Result<VReg> {
        let (abi, first) = (self.s.machine.abi, self.s.machine.operands.len());
        self.push_read(args[0], VReg::read)?;
        self.push_arguments(&args[1..])?;
        let result = self.s.fresh(Kind::GENERAL);
        self.push_operand(result.write().fixed(abi.result))?;
        self.s.push(Opcode::Call, first, Shape::Fixed)?;
        self.s.machine.frame.has_calls = true;
        self.s.machine.blocks[self.position].needs.level = Needs::FRAME;
        Ok(result)
    }

    fn select_terminator(&mut self, end: Value) -> Result {
        let (f, first) = (self.s.function, self.s.machine.operands.len());
        let Abi { result, arguments, .. } = self.s.machine.abi;
        match (f[end].op, f.args(end)) {
            (Op::Branch, &[condition]) => {
                let likely = self.s.machine.blocks[self.position].successors[0] as usize;
                let is_inverted = self.s.machine.blocks[likely].source != Block(f[end].imm as u32);
                let (at, is_negated) = self.select_test(condition)?;
                self.s.machine.insts[at].opcode =
                    if is_negated == is_inverted { Opcode::Branch } else { Opcode::BranchIfNot };
                Ok(())
            }
            (Op::Jump, args) => {
                args.iter().try_for_each(|&arg| self.push_read(arg, VReg::read_any))?;
                self.s.push(Opcode::Jump, first, Shape::Inputs)
            }
            (Op::Return, &[status]) => {
                self.push_read(status, |vreg| vreg.read().fixed(result))?;
                self.s.push(Opcode::Return, first, Shape::Fixed)
            }
            (Op::Decline, &[address, ref args @ ..]) => {
                self.push_read(address, |vreg| vreg.read().fixed(arguments[NATIVE_PARAMS]))?;
                self.push_arguments(args)?;
                self.s.push(Opcode::TailCall, first, Shape::Fixed)
            }
            _ => Err(self.s.stop(error!(InternalError, "a terminator was not legalized"))),
        }
    }

    /// Gives the number of the instruction that tests, and whether it tests the opposite.
    fn select_test(&mut self, mut condition: Value) -> Result<(usize, bool)> {
        let (start, mut is_negated) = (self.s.machine.insts.len(), false);
        while let Some([opposite]) = self.s.matches(condition, Op::Not) {
            (condition, is_negated) = (opposite, !is_negated);
        }
        self.target.select_test(&mut self.s, condition).map_err(|Stopped| self.s.stop(REFUSED))?;
        let last = (start..self.s.machine.insts.len())
            .next_back()
            .ok_or_else(|| self.s.stop(error!(InternalError, "a test has no code")))?;
        Ok((last, is_negated))
    }

    /// The test's operands are followed by the context and by those of the exit that are not constants.
    fn select_check(&mut self, value: Value) -> Result {
        let args = self.s.function.args(value);
        let (at, is_negated) = self.select_test(args[0])?;
        self.push_operand(Operand::for_exit(native_param(0)))?;
        for arg in &args[1..] {
            let f = self.s.function;
            let parts = if f[*arg].op == Op::LazyBox { f.args(*arg) } else { core::slice::from_ref(arg) };
            for &part in parts.iter().filter(|&&part| f.constant(part).is_none() || f.ty(part).is_vector()) {
                self.push_read(part, Operand::for_exit)?;
            }
        }
        let test = self.s.machine.insts[at];
        let (operand_count, machine) = (self.s.count_operands(test.first_operand as usize)?, &mut self.s.machine);
        machine.insts[at] = Inst { opcode: Opcode::Check, operand_count, payload: machine.checks.len() as u32, ..test };
        let own_operands = test.operand_count as u8;
        machine.checks.try_push(Check { value, test: test.payload, own_operands, is_negated })
    }

    fn finish(&mut self) -> Result {
        let (machine, regs) = (&mut self.s.machine, &mut *self.s.regs);
        if machine.vreg_count as usize > VReg::MAX_INDEX {
            return Err(machine.stop(error!(LimitExceeded, "the function has too many instructions")));
        }
        // A value that stands for another has the higher number, so that one is resolved already.
        for at in 0..regs.len() {
            if regs[at].is_pending() && regs[at] != VReg::NONE {
                regs[at] = regs[regs[at].index()];
            }
        }
        for operand in machine.operands.iter_mut().filter(|operand| operand.vreg.is_pending()) {
            operand.vreg = regs[operand.vreg.index()];
            if operand.vreg.is_pending() {
                return Err(self.s.function.stop(error!(InternalError, "a value is used where it is not defined")));
            }
        }
        let count = machine.insts.len() as u32;
        machine.insts.reverse();
        for block in machine.blocks.iter_mut() {
            block.insts = Span { start: count - block.insts.end, end: count - block.insts.start };
        }
        Ok(())
    }
}
