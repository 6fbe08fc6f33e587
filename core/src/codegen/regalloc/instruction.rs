//! Finding registers for the operands of one instruction.

use core::ops::Range;

use super::Allocator;
use crate::codegen::machine::{Action, Opcode};
use crate::codegen::operand::{Constraint, Role, Shape};
use crate::codegen::registers::Regs;
use crate::codegen::{Operand, Reg, VReg};
use crate::error;
use crate::stop::Result;

/// How many instructions ahead to look for the next uses of values.
const LOOKAHEAD: usize = 48;

/// The registers that the current instruction has claimed so far.
#[derive(Default)]
struct Claims {
    /// Operands are in them, or will be.
    taken: Regs,
    /// They hold inputs that may be overwritten once they are read.
    dying: Regs,
    /// They hold inputs that were fetched just now, and so are elsewhere too.
    fetched: Regs,
    /// They are written early, so no plain input may stay there.
    barred: Regs,
    /// Whatever they hold is lost.
    clobbered: Regs,
}

impl Allocator<'_, '_> {
    #[inline]
    pub(super) fn allocate_instruction(&mut self) -> Result {
        let inst = &self.machine.insts[self.position as usize];
        let is_simple = matches!(inst.shape, Shape::Inputs | Shape::ResultAndInputs) && inst.opcode != Opcode::Check;
        if is_simple && self.allocate_without_edits(inst.operands(), inst.shape) {
            Ok(())
        } else {
            self.allocate_fully()
        }
    }

    /// The usual case, done quickly: the inputs are in registers, and there is a good one for the result.
    /// It makes the choices that `allocate_fully` would, or changes nothing that matters and gives false.
    #[inline]
    fn allocate_without_edits(&mut self, operands: Range<usize>, shape: Shape) -> bool {
        let (first, has_result) = (operands.start, shape == Shape::ResultAndInputs);
        let (mut dying, mut first_dying) = (Regs::EMPTY, Reg::NONE);
        for input in self.machine.operands[first + usize::from(has_result)..operands.end].iter_mut().rev() {
            input.reg = self.liveness.lives[input.vreg.index()].reg;
            if self.holders[input.reg.index()] != input.vreg {
                return false;
            }
            if input.dies() {
                (dying, first_dying) = (dying | Regs::of(input.reg), input.reg);
            }
        }
        if !has_result {
            dying.for_each(|reg| self.release(reg));
            return true;
        }
        let result = self.machine.operands[first];
        let choice = if result.constraint == Constraint::Reuse {
            Some(self.machine.operands[first + result.reused_position()].reg).filter(|&reg| dying.contains(reg))
        } else {
            let free = self.suitable(result.vreg, self.classes[result.vreg.class() as usize] - (self.occupied - dying));
            let input = || if free.contains(first_dying) { Some(first_dying) } else { (free & dying).first() };
            self.wished_for(result.vreg, free).or_else(input).or_else(|| self.unwanted(free))
        };
        let Some(reg) = choice.filter(|_| !result.dies()) else { return false };
        dying.for_each(|reg| self.release(reg));
        self.machine.operands[first].reg = reg;
        self.note_write(reg, result.vreg);
        self.hold(reg, result.vreg, false);
        true
    }

    /// A member of `free` that costs nothing to take.
    fn unwanted(&self, free: Regs) -> Option<Reg> {
        (free - self.reserved - self.callee_saved).first()
    }

    #[inline(never)]
    fn allocate_fully(&mut self) -> Result {
        let inst = self.machine.insts[self.position as usize];
        let (mut own, mut claims) = (inst.operands(), Claims::default());
        let is_check = inst.opcode == Opcode::Check;
        if is_check {
            own.end = own.start + usize::from(self.machine.checks[inst.payload as usize].own_operands);
            self.store_constants(own.end..inst.operands().end)?;
        }
        if inst.shape == Shape::Fixed {
            self.place_fixed(inst.opcode, inst.operands(), &mut claims)?;
        }
        let has_results = self.place_inputs(own.clone(), &mut claims)?;
        if is_check {
            // The exit reads its operands after the test has written its temporaries.
            claims.dying = Regs::EMPTY;
        }
        for reg in claims.dying | claims.clobbered {
            self.release(reg);
        }
        if has_results {
            self.place_results(own.clone(), &mut claims)?;
        }
        if is_check {
            self.note_exit(own.end, inst.operands());
        }
        Ok(())
    }

    /// An exit cannot make a floating constant, so it finds it in a slot.
    fn store_constants(&mut self, operands: Range<usize>) -> Result {
        for at in operands {
            let vreg = self.machine.operands[at].vreg;
            if self.life(vreg).is_constant() {
                let reg = self.place_input(vreg.read(), &mut Claims::default())?;
                self.edit(vreg, Action::Spill(reg))?;
            }
        }
        Ok(())
    }

    fn note_exit(&mut self, first: usize, operands: Range<usize>) {
        for at in first..operands.end {
            self.machine.operands[at].reg = self.reg_of(self.machine.operands[at].vreg).unwrap_or(Reg::NONE);
        }
        for at in operands {
            let operand = self.machine.operands[at];
            if let Some(reg) = self.reg_of(operand.vreg).filter(|_| operand.dies()) {
                self.release(reg);
            }
        }
    }

    /// Copies the fixed inputs into place, and moves whatever must survive out of the registers that are overwritten.
    fn place_fixed(&mut self, opcode: Opcode, operands: Range<usize>, claims: &mut Claims) -> Result {
        for operand in &mut self.machine.operands[operands.clone()] {
            if operand.constraint == Constraint::Fixed {
                operand.reg = operand.fixed_reg();
                claims.taken |= Regs::of(operand.reg);
                if operand.role != Role::Read {
                    claims.clobbered |= Regs::of(operand.reg);
                }
                if operand.role == Role::WriteEarly {
                    claims.barred |= Regs::of(operand.reg);
                }
            }
        }
        if opcode == Opcode::Call {
            claims.clobbered |= self.allocatable - self.kept_by_calls;
        }
        let mut dying = Regs::EMPTY;
        for at in operands.clone() {
            let Operand { vreg, role, constraint, reg, .. } = self.machine.operands[at];
            if role == Role::Read && constraint == Constraint::Fixed && self.reg_of(vreg) != Some(reg) {
                let is_input = self.machine.operands[at..operands.end].iter().any(|operand| {
                    operand.vreg == self.holders[reg.index()] && operand.dies() && opcode != Opcode::Check
                });
                self.vacate(reg, if is_input { claims.taken } else { claims.taken | claims.clobbered })?;
                self.copy_into(reg, vreg)?;
            }
        }
        for operand in self.machine.operands[operands].iter().filter(|operand| operand.dies()) {
            dying |= self.reg_of(operand.vreg).filter(|_| opcode != Opcode::Check).map_or(Regs::EMPTY, Regs::of);
        }
        for reg in claims.clobbered & (self.occupied - dying) {
            self.vacate(reg, claims.taken | claims.clobbered)?;
        }
        Ok(())
    }

    fn copy_into(&mut self, to: Reg, vreg: VReg) -> Result {
        match self.reg_of(vreg) {
            Some(from) => self.edit(vreg, Action::Move { to, from }),
            None => self.fetch(to, vreg),
        }
    }

    /// Moves what `reg` holds to a free register outside `avoided`, or else spills it.
    fn vacate(&mut self, reg: Reg, avoided: Regs) -> Result {
        let vreg = self.holders[reg.index()];
        if vreg == VReg::NONE {
            return Ok(());
        }
        let free = self.classes[vreg.class() as usize] - self.occupied - avoided;
        match self.wished_for(vreg, free).or(self.cheapest(free - self.reserved)).or(free.first()) {
            Some(to) if !self.life(vreg).is_constant() => self.relocate(to, reg),
            _ => self.evict(reg),
        }
    }

    fn relocate(&mut self, to: Reg, from: Reg) -> Result {
        let (vreg, is_clean) = (self.holders[from.index()], self.clean.contains(from));
        self.release(from);
        self.hold(to, vreg, is_clean);
        self.edit(vreg, Action::Move { to, from })
    }

    fn evict(&mut self, reg: Reg) -> Result {
        if !self.clean.contains(reg) {
            self.spill(reg)?;
        }
        self.release(reg);
        Ok(())
    }

    fn allowed(&self, operand: Operand) -> Regs {
        let class = self.classes[operand.vreg.class() as usize];
        if operand.constraint == Constraint::Low { class & self.low } else { class }
    }

    /// Inputs that are in place are claimed first, so that fetching the others cannot evict them.
    /// Gives whether there are operands that are written.
    fn place_inputs(&mut self, operands: Range<usize>, claims: &mut Claims) -> Result<bool> {
        let (mut is_done, mut has_results) = (true, false);
        for at in operands.clone() {
            let operand = self.machine.operands[at];
            if operand.role != Role::Read {
                has_results = true;
            } else if let Some(reg) = self.reg_of(operand.vreg) {
                let bit = Regs::of(reg);
                claims.taken |= bit;
                if operand.dies() {
                    claims.dying |= bit;
                }
                if operand.constraint != Constraint::Fixed {
                    self.machine.operands[at].reg = reg;
                    is_done &= operand.constraint != Constraint::Low || self.low.contains(reg);
                }
            } else {
                is_done = false;
            }
        }
        if is_done && claims.barred.is_empty() {
            return Ok(has_results);
        }
        for at in operands.clone() {
            let operand = self.machine.operands[at];
            if operand.role == Role::Read && operand.constraint != Constraint::Fixed {
                self.machine.operands[at].reg = self.place_input(operand, claims)?;
            }
        }
        for operand in self.machine.operands[operands].iter().filter(|operand| operand.dies()) {
            claims.dying |= self.reg_of(operand.vreg).map_or(Regs::EMPTY, Regs::of);
        }
        Ok(has_results)
    }

    fn place_input(&mut self, operand: Operand, claims: &mut Claims) -> Result<Reg> {
        let (vreg, allowed) = (operand.vreg, self.allowed(operand) - claims.barred);
        let current = self.reg_of(vreg);
        match current {
            Some(reg) if allowed.contains(reg) => return Ok(reg),
            None if operand.constraint == Constraint::Any && !self.life(vreg).is_constant() => return Ok(Reg::NONE),
            _ => {}
        }
        let reg = self.make_room(vreg, allowed - claims.taken)?;
        claims.taken |= Regs::of(reg);
        match current {
            Some(from) => self.relocate(reg, from)?,
            None => {
                claims.fetched |= Regs::of(reg);
                self.hold(reg, vreg, true);
                self.fetch(reg, vreg)?;
            }
        }
        Ok(reg)
    }

    /// The dying inputs are released already. Edits come before the instruction, so none may write where they are.
    #[inline(never)]
    fn place_results(&mut self, operands: Range<usize>, claims: &mut Claims) -> Result {
        let is_plain = |operand: &Operand| operand.role == Role::Write && operand.constraint != Constraint::Reuse;
        let mut dead = Regs::EMPTY;
        for &plain in &[false, true] {
            for at in operands.clone() {
                let operand = self.machine.operands[at];
                if operand.role == Role::Read || is_plain(&operand) != plain {
                    continue;
                }
                let reg = match operand.constraint {
                    Constraint::Fixed => operand.reg,
                    Constraint::Reuse => {
                        self.reuse_input(operand.vreg, operands.start + operand.reused_position(), claims)?
                    }
                    _ if plain => self.place_result(operand, operands.clone(), claims)?,
                    _ => self.make_room(operand.vreg, self.allowed(operand) - claims.taken)?,
                };
                claims.taken |= Regs::of(reg);
                claims.dying -= Regs::of(reg);
                self.machine.operands[at].reg = reg;
                self.note_write(reg, operand.vreg);
                self.hold(reg, operand.vreg, false);
                if operand.dies() {
                    dead |= Regs::of(reg);
                }
            }
        }
        dead.for_each(|reg| self.release(reg));
        Ok(())
    }

    fn reuse_input(&mut self, result: VReg, at: usize, claims: &mut Claims) -> Result<Reg> {
        let input = self.machine.operands[at];
        if ((claims.dying | claims.fetched) - claims.clobbered).contains(input.reg) {
            claims.fetched -= Regs::of(input.reg);
            self.release(input.reg);
            return Ok(input.reg);
        }
        let to = self.make_room(result, self.allowed(input) - claims.taken)?;
        self.edit(input.vreg, Action::Move { to, from: input.reg })?;
        self.machine.operands[at].reg = to;
        Ok(to)
    }

    fn place_result(&mut self, result: Operand, operands: Range<usize>, claims: &Claims) -> Result<Reg> {
        let allowed = self.allowed(result) - (claims.taken - (claims.dying - claims.clobbered));
        let free = self.suitable(result.vreg, allowed - self.occupied);
        let mut inputs = self.machine.operands[operands].iter().map(|operand| operand.reg);
        match self.wished_for(result.vreg, free).or_else(|| inputs.find(|&reg| free.contains(reg))) {
            Some(reg) => Ok(reg),
            None => self.make_room(result.vreg, allowed),
        }
    }

    /// Frees one of `allowed` for `vreg`, and gives it.
    fn make_room(&mut self, vreg: VReg, allowed: Regs) -> Result<Reg> {
        let free = self.suitable(vreg, allowed - self.occupied);
        if let Some(reg) = self.wished_for(vreg, free).or(self.unwanted(free)) {
            return Ok(reg);
        }
        // Making a constant again, if it comes to that, is cheaper than saving one more register.
        let mut spare = (allowed & self.clean) - self.reserved - self.callee_saved;
        let is_worth_it = !free.is_empty() && !self.life(vreg).crosses_call();
        let constant = spare.find(|reg| is_worth_it && self.life(self.holders[reg.index()]).is_constant());
        let found = constant.or((free - self.reserved).first()).or(free.first());
        let reg = found.or_else(|| self.least_needed(allowed));
        let reg = reg.ok_or_else(|| {
            self.machine.stop(error!(InternalError, "an instruction needs more registers than there are"))
        })?;
        if self.occupied.contains(reg) {
            self.evict(reg)?;
        }
        Ok(reg)
    }

    /// The one whose value the likely path reads last, or of those that it does not read soon, the cheapest to lose.
    fn least_needed(&self, mut unread: Regs) -> Option<Reg> {
        let machine = &*self.machine;
        let (mut block, mut position) = (&machine.blocks[self.block as usize], self.position as usize + 1);
        for _ in 0..LOOKAHEAD {
            if position == block.insts.end as usize {
                let Some(next) = machine.blocks.get(block.successors[0] as usize) else { break };
                (block, position) = (next, next.insts.start as usize);
            }
            for operand in machine.operands_of(position).iter().take(16) {
                let is_read = operand.role == Role::Read && operand.constraint != Constraint::Exit;
                if let Some(reg) = self.reg_of(operand.vreg).filter(|_| is_read) {
                    if unread == Regs::of(reg) {
                        return Some(reg);
                    }
                    unread -= Regs::of(reg);
                }
            }
            position += 1;
        }
        unread.max_by_key(|&reg| {
            let life = self.life(self.holders[reg.index()]);
            u64::from(life.is_constant()) << 33 | u64::from(self.clean.contains(reg)) << 32 | u64::from(life.end)
        })
    }
}
