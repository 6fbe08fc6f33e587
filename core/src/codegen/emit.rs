//! Encoding a function whose registers are allocated: its blocks, the stubs of its exits, and their table.

use super::exits::ExitTable;
use super::frames::{groups_between, level_before, stack_size};
use super::layout::{Layout, is_rotated_at};
use super::machine::{Action, Check, Edit, Inst, Machine, NONE, Needs, Opcode};
use super::{Code, Label, Location, MachineCode, Operand, Target};
use crate::arena::{Arena, Vec};
use crate::error;
use crate::ir::{Function, Op, Value};
use crate::stop::Result;

const MAX_OPERANDS: usize = 12;

pub struct Selected<'s, I> {
    pub function: &'s Function<'s>,
    pub machine: &'s Machine<'s>,
    pub insts: &'s [I],
}

/// Where a failed check goes.
#[derive(Clone, Copy)]
struct Stub {
    label: Label,
    /// For a `Service`, where the function goes on.
    resume: Option<Label>,
    inst: u32,
    needs: Needs,
}

struct Emitter<'s, 'a, T: Target> {
    target: &'s T,
    function: &'s Function<'s>,
    machine: &'s Machine<'s>,
    insts: &'s [T::Inst],
    layout: &'s Layout<'s>,
    code: Code<'a>,
    stubs: Vec<'a, Stub>,
    /// The labels of the blocks follow this one.
    first_label: Label,
    locations: [Location; MAX_OPERANDS],
}

pub fn emit<'a, 'o, T: Target>(
    target: &T,
    Selected { function, machine, insts }: Selected<T::Inst>,
    mut code: Code<'a>,
    thunk: u64,
    lasting: Arena<'o>,
    scratch: Arena<'a>,
) -> Result<MachineCode<'o>> {
    let layout = &Layout::new(machine, scratch)?;
    let (blocks, checks) = (machine.blocks.len(), machine.checks.len());
    let bytes = 6 * (machine.insts.len() + machine.edits.len()) + 16 * checks + 64;
    code.reserve(bytes, blocks + 2 * checks + 16, layout.sequence.len() + 3 * checks + machine.constants.len() + 16)?;
    let (first_label, stubs) = (code.new_labels(blocks)?, scratch.with_capacity(checks + 2)?);
    let locations = [Location::Slot(0); MAX_OPERANDS];
    let mut emitter = Emitter { target, function, machine, insts, layout, code, stubs, first_label, locations };
    emitter.blocks()?;
    let table = emitter.code.new_label();
    emitter.stubs(thunk, table);
    let table = Some((table, emitter.table(scratch)?));
    let (bytes, code_size) = emitter.code.finish(target, table, lasting)?;
    Ok(MachineCode { bytes, code_size, stack_size: stack_size(machine) })
}

#[inline]
fn locate<'l>(machine: &Machine, operands: &[Operand], room: &'l mut [Location]) -> Result<&'l [Location]> {
    let locations =
        room.get_mut(..operands.len()).ok_or_else(|| machine.stop(error!(InternalError, "too many operands")))?;
    for (location, operand) in locations.iter_mut().zip(operands) {
        *location = machine.location(operand);
    }
    Ok(locations)
}

impl<T: Target> Emitter<'_, '_, T> {
    fn label(&self, block: u32) -> Label {
        Label(self.first_label.0 + block)
    }

    fn blocks(&mut self) -> Result {
        let (machine, sequence) = (self.machine, &*self.layout.sequence);
        // The first and last places in the sequence of what the current hot loop repeats, and the label after it.
        let (mut top, mut bottom, mut end) = (usize::MAX, usize::MAX, Label(0));
        self.target.enter(&mut self.code);
        for (at, &number) in sequence.iter().enumerate() {
            let block = &machine.blocks[number as usize];
            if block.is_innermost && !block.is_cold {
                bottom =
                    at + sequence[at + 1..].iter().take_while(|&&next| number < next && next <= block.last).count();
                top = at + usize::from(bottom > at && is_rotated_at(machine, sequence[bottom]));
            }
            if at == top {
                end = self.code.new_label();
                // The padding before a short inner loop runs almost as often as the loop does.
                let is_entered_often = !block.is_aside && machine.blocks[block.header as usize].outer != NONE;
                self.code.align_loop(end, if is_entered_often { 24 } else { u8::MAX });
            }
            self.code.bind(self.label(number));
            self.grow_stack(level_before(machine, number), block.needs.level);
            self.block(number, sequence.get(at + 1).copied().unwrap_or(NONE))?;
            if at == bottom {
                self.code.bind(end);
            }
        }
        Ok(())
    }

    /// `next` is the block that follows in the code.
    fn block(&mut self, number: u32, next: u32) -> Result {
        let machine = self.machine;
        let block = &machine.blocks[number as usize];
        let mut edits = &machine.edits[block.edits.range()];
        for (position, inst) in block.insts.range().zip(&machine.insts[block.insts.range()]) {
            while let Some(edit) = Edit::take(&mut edits, position) {
                self.edit(edit)?;
            }
            let first = || machine.operands[inst.first_operand as usize].reg;
            match inst.opcode {
                Opcode::Plain => {
                    let locations = locate(machine, &machine.operands[inst.operands()], &mut self.locations)?;
                    self.target.encode(&mut self.code, self.insts[inst.payload as usize], locations);
                }
                Opcode::Params => {}
                Opcode::Check => self.check(position, block.needs)?,
                Opcode::Call => {
                    self.clear_vectors(block.needs);
                    self.target.call(&mut self.code, first());
                }
                Opcode::Branch | Opcode::BranchIfNot => {
                    let [likely, unlikely] = block.successors;
                    self.branch(inst, [self.layout.target(likely), self.layout.target(unlikely)], next)?
                }
                Opcode::Jump => {
                    machine.edits[block.edge_edits.range()].iter().try_for_each(|edit| self.edit(edit))?;
                    if is_rotated_at(machine, number) {
                        return self.block(block.successors[0], next);
                    }
                    self.go_to(self.layout.target(block.successors[0]), next);
                }
                Opcode::Return => self.ret(block.needs),
                Opcode::TailCall => {
                    self.leave(block.needs);
                    self.target.tail_call(&mut self.code, first());
                }
            }
        }
        Ok(())
    }

    fn edit(&mut self, &Edit { vreg, action, .. }: &Edit) -> Result {
        let (target, machine, code, kind) = (self.target, self.machine, &mut self.code, vreg.kind());
        let reg = |reg| Location::in_reg(reg, vreg);
        match action {
            Action::Move { to, from } => target.copy(code, kind, reg(to), reg(from)),
            Action::Swap(a, b) => target.swap(code, kind, a.unpacked(kind.class()), b.unpacked(kind.class())),
            Action::Spill(from) => target.copy(code, kind, machine.slot(vreg), reg(from)),
            Action::Reload(to) => target.copy(code, kind, reg(to), machine.slot(vreg)),
            Action::Make(to) => {
                let inst =
                    machine.maker(vreg).ok_or_else(|| machine.stop(error!(InternalError, "a constant is missing")))?;
                target.encode(code, self.insts[inst as usize], &[reg(to)]);
            }
        }
        Ok(())
    }

    /// Goes to `to` if the test gives `when`.
    fn test(&mut self, test: u32, operands: &[Operand], when: bool, to: Label) -> Result {
        let locations = locate(self.machine, operands, &mut self.locations)?;
        self.target.encode_test(&mut self.code, self.insts[test as usize], locations, when, to);
        Ok(())
    }

    fn branch(&mut self, inst: &Inst, [likely, unlikely]: [u32; 2], next: u32) -> Result {
        let (operands, is_likely) = (&self.machine.operands[inst.operands()], inst.opcode == Opcode::Branch);
        if likely == next {
            return self.test(inst.payload, operands, !is_likely, self.label(unlikely));
        }
        self.test(inst.payload, operands, is_likely, self.label(likely))?;
        self.go_to(unlikely, next);
        Ok(())
    }

    fn go_to(&mut self, block: u32, next: u32) {
        if block != next {
            let label = self.label(block);
            self.target.jump(&mut self.code, label);
        }
    }

    fn check(&mut self, position: usize, needs: Needs) -> Result {
        let inst = &self.machine.insts[position];
        let (check, label) = (self.machine.checks[inst.payload as usize], self.code.new_label());
        self.test(
            check.test,
            &self.machine.operands[inst.operands()][..check.own_operands.into()],
            check.is_negated,
            label,
        )?;
        let resume = (self.function[check.value].op == Op::Service).then(|| self.code.new_label());
        if let Some(resume) = resume {
            self.code.bind(resume);
        }
        self.stubs.try_push(Stub { label, resume, inst: position as u32, needs })
    }

    fn grow_stack(&mut self, from: u8, to: u8) {
        if from < to {
            groups_between(self.machine, from, to).for_each(|group| self.target.push(&mut self.code, group));
            if to == Needs::FRAME {
                self.target.open_frame(&mut self.code, &self.machine.frame);
            }
        }
    }

    fn clear_vectors(&mut self, needs: Needs) {
        if needs.wide_vectors {
            self.target.clear_wide_vectors(&mut self.code);
        }
    }

    fn leave(&mut self, needs: Needs) {
        self.clear_vectors(needs);
        if needs.level == Needs::FRAME {
            self.target.close_frame(&mut self.code, &self.machine.frame);
        }
        groups_between(self.machine, 0, needs.level).rev().for_each(|group| self.target.pop(&mut self.code, group));
    }

    fn ret(&mut self, needs: Needs) {
        self.leave(needs);
        self.target.ret(&mut self.code);
    }

    /// Stubs at one level share the call of the thunk and the epilogue. The thunk loads whole vector registers, so
    /// they are cleared after it on every way but one that resumes with wide vectors.
    #[inline(never)]
    fn stubs(&mut self, thunk: u64, table: Label) {
        let target = self.target;
        let mut tails = [None; Needs::FRAME as usize + 1];
        for number in 0..self.stubs.len() {
            let Stub { label, resume, needs, .. } = self.stubs[number];
            let tail = &mut tails[usize::from(needs.level)];
            let (call, epilogue) = tail.unwrap_or_else(|| (self.code.new_label(), self.code.new_label()));
            let is_first = tail.replace((call, epilogue)).is_none();
            self.code.bind(label);
            let Some(resume) = resume else {
                target.exit_stub(&mut self.code, number as u32, (!is_first).then_some(call));
                if is_first {
                    self.exit_tail(call, epilogue, needs.level, thunk, table);
                }
                continue;
            };
            let back = if needs.wide_vectors { resume } else { self.code.new_label() };
            target.exit_stub(&mut self.code, number as u32, None);
            target.call_thunk(&mut self.code, thunk, table, Some(back));
            target.jump(&mut self.code, epilogue);
            if back != resume {
                self.code.bind(back);
                target.clear_wide_vectors(&mut self.code);
                target.jump(&mut self.code, resume);
            }
            if is_first {
                self.exit_tail(call, epilogue, needs.level, thunk, table);
            }
        }
    }

    fn exit_tail(&mut self, call: Label, epilogue: Label, level: u8, thunk: u64, table: Label) {
        self.code.bind(call);
        self.target.call_thunk(&mut self.code, thunk, table, None);
        self.code.bind(epilogue);
        self.ret(Needs { level, wide_vectors: true });
    }

    fn table<'t>(&self, arena: Arena<'t>) -> Result<&'t [u8]> {
        let (f, machine) = (self.function, self.machine);
        let mut table = ExitTable::new(self.stubs.len(), arena)?;
        for (number, stub) in self.stubs.iter().enumerate() {
            let inst = &machine.insts[stub.inst as usize];
            let Check { value, own_operands, .. } = machine.checks[inst.payload as usize];
            let (context, operands) = machine.operands[inst.operands()][usize::from(own_operands)..].split_at(1);
            let mut operands = operands.iter();
            table.start(number, f[value].imm)?;
            table.value(crate::ir::Type::I64, machine.location(&context[0]))?;
            for &arg in &f.args(value)[1..] {
                if f[arg].op == Op::LazyBox {
                    table.lazy_box(f[arg].imm, f.args(arg).len() as u32 - 1)?;
                    f.args(arg).iter().try_for_each(|&part| self.table_entry(&mut table, part, &mut operands))?;
                } else {
                    self.table_entry(&mut table, arg, &mut operands)?;
                }
            }
            table.end()?;
        }
        Ok(table.into_bytes())
    }

    fn table_entry(&self, table: &mut ExitTable, value: Value, operands: &mut core::slice::Iter<Operand>) -> Result {
        let ty = self.function.ty(value);
        match self.function.constant(value).filter(|_| !ty.is_vector()) {
            Some(bits) => table.constant(bits),
            None => {
                let operand = operands
                    .next()
                    .ok_or_else(|| self.machine.stop(error!(InternalError, "an exit lacks an operand")))?;
                table.value(ty, self.machine.location(operand))
            }
        }
    }
}
