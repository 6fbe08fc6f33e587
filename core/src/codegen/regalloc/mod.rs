//! The register allocator: one greedy pass over the blocks in order, which follows what each register holds.
//!
//! A live value is in at most one register, or in its slot, or both. It is spilled only on the paths that run out of
//! registers, at the point where they do, so a quick path never pays for a slow one. Each merge and loop header
//! chooses where it wants the values (`joins`), and the edges into it put them there (`edges`). A loop's choice is
//! made from its own needs, so what it does not read gives way before it starts.

mod edges;
mod instruction;
mod joins;
mod liveness;
mod slots;

use liveness::{Life, Liveness};

use super::machine::{Action, Edit, Machine, NONE, Needs, Opcode, Span};
use super::{Reg, RegSet, VReg};
use crate::arena::{Arena, Vec};
use crate::error::Result;

/// What a register holds at some point.
#[derive(Clone, Copy)]
struct Held {
    vreg: VReg,
    reg: Reg,
    /// The value is in its slot too, or is a constant.
    is_clean: bool,
}

#[derive(Clone, Copy)]
struct Visit {
    /// The registers at its end, in `Allocator::states`.
    leaving: Span,
    /// For a header, the registers at its start apart from the parameters, and all that they and these take.
    entering: Span,
    reserved: RegSet,
    /// The latest block so far that jumps here, and the one before this block that jumps where it does.
    last_jumper: u32,
    earlier_jumper: u32,
}

struct Allocator<'m, 'a> {
    machine: &'m mut Machine<'a>,
    liveness: Liveness<'a>,
    visits: &'a mut [Visit],
    states: Vec<'a, Held>,
    /// The allocatable registers of each class.
    classes: [RegSet; 3],
    callee_saved: RegSet,
    /// The `Needs::level` at which each register may be written.
    levels: [u8; Reg::COUNT],

    block: u32,
    position: u32,
    holders: [VReg; Reg::COUNT],
    occupied: RegSet,
    clean: RegSet,
    /// The registers that the current loop's header has given out. Others should keep off them.
    reserved: RegSet,
    /// What has been written since the last call of `take_needs`.
    written: RegSet,
    needs: Needs,
}

/// Gives every operand its register, and fills in the edits, the slots and what each block needs.
pub fn allocate<'a>(machine: &mut Machine<'a>, arena: Arena<'a>) -> Result {
    let (abi, blocks, none) = (machine.abi, machine.blocks.len(), Span::default());
    let blank =
        Visit { leaving: none, entering: none, reserved: RegSet::EMPTY, last_jumper: NONE, earlier_jumper: NONE };
    machine.edits.try_reserve_exact(machine.insts.len() / 2)?;
    let mut allocator = Allocator {
        liveness: Liveness::new(machine, arena)?,
        machine,
        visits: arena.filled(blocks, blank)?,
        states: arena.with_capacity(8 * blocks)?,
        classes: super::Class::ALL.map(|class| abi.allocatable & class.into()),
        callee_saved: RegSet::EMPTY,
        levels: [0; Reg::COUNT],
        block: 0,
        position: 0,
        holders: [VReg::NONE; Reg::COUNT],
        occupied: RegSet::EMPTY,
        clean: RegSet::EMPTY,
        reserved: RegSet::EMPTY,
        written: RegSet::EMPTY,
        needs: Needs::default(),
    };
    for (group, regs) in abi.callee_saved.iter().enumerate() {
        for &reg in *regs {
            allocator.callee_saved |= RegSet::of(reg);
            allocator.levels[reg.index()] = group as u8 + 1;
        }
    }
    (0..blocks as u32).try_for_each(|block| allocator.allocate_block(block))?;
    slots::assign_slots(allocator.machine, allocator.liveness.lives, arena)
}

impl Allocator<'_, '_> {
    fn allocate_block(&mut self, number: u32) -> Result {
        let block = self.machine.blocks[number as usize];
        let ends_with_jump = self.machine.ends_with(&block, Opcode::Jump);
        if block.brancher != NONE && ends_with_jump && block.insts.len() == 1 {
            // Many blocks are only an edge, and can share the state of the branch before them.
            self.visits[number as usize].leaving = self.visits[block.brancher as usize].leaving;
            return self.jump(number);
        }
        let mut body = block.insts.range();
        if block.brancher != NONE {
            self.follow_branch(number);
        } else if number > 0 {
            self.join(number)?;
            body.start += usize::from(!self.machine.params(number).is_empty());
        }
        body.end -= usize::from(ends_with_jump);
        self.block = number;
        self.reserved = self.visits.get(block.header as usize).map_or(RegSet::EMPTY, |header| header.reserved);
        let start = self.machine.edits.len() as u32;
        for position in body {
            self.position = position as u32;
            self.allocate_instruction()?;
        }
        self.machine.blocks[number as usize].edits = Span { start, end: self.machine.edits.len() as u32 };
        self.take_needs(number);
        if block.successors[0] != NONE {
            self.visits[number as usize].leaving = self.save_state()?;
        }
        if ends_with_jump { self.jump(number) } else { Ok(()) }
    }

    fn follow_branch(&mut self, number: u32) {
        let block = self.machine.blocks[number as usize];
        if block.brancher != self.block {
            self.restore_state(self.visits[block.brancher as usize].leaving);
        }
        for reg in self.occupied {
            if !self.liveness.is_live_into(self.holders[reg.index()], number, &block) {
                self.release(reg);
            }
        }
    }

    /// A forward edge waits until its target has seen all of them.
    fn jump(&mut self, from: u32) -> Result {
        let to = self.machine.blocks[from as usize].successors[0];
        if to <= from {
            return self.resolve_edge(from, self.visits[to as usize].entering);
        }
        let earlier = core::mem::replace(&mut self.visits[to as usize].last_jumper, from);
        self.visits[from as usize].earlier_jumper = earlier;
        Ok(())
    }

    fn take_needs(&mut self, block: u32) {
        for reg in core::mem::take(&mut self.written) & self.callee_saved {
            let level = self.levels[reg.index()];
            self.needs.level = self.needs.level.max(level);
            self.machine.saved_groups |= 1 << (level - 1);
        }
        self.machine.blocks[block as usize].needs.include(core::mem::take(&mut self.needs));
    }

    fn save_state(&mut self) -> Result<Span> {
        let start = self.states.len() as u32;
        for reg in self.occupied {
            self.states.try_push(Held { vreg: self.holders[reg.index()], reg, is_clean: self.clean.contains(reg) })?;
        }
        Ok(Span { start, end: self.states.len() as u32 })
    }

    /// The registers are then no longer as the current block left them.
    fn restore_state(&mut self, state: Span) {
        (self.holders, self.block) = ([VReg::NONE; Reg::COUNT], NONE);
        (self.occupied, self.clean) = (RegSet::EMPTY, RegSet::EMPTY);
        for at in state.range() {
            let Held { vreg, reg, is_clean } = self.states[at];
            self.hold(reg, vreg, is_clean);
        }
    }

    fn life(&self, vreg: VReg) -> &Life {
        &self.liveness.lives[vreg.index()]
    }

    fn reg_of(&self, vreg: VReg) -> Option<Reg> {
        let reg = self.life(vreg).reg;
        (self.holders[reg.index()] == vreg).then_some(reg)
    }

    /// `reg` must be free.
    fn hold(&mut self, reg: Reg, vreg: VReg, is_clean: bool) {
        (self.holders[reg.index()], self.liveness.lives[vreg.index()].reg) = (vreg, reg);
        self.occupied |= RegSet::of(reg);
        if is_clean {
            self.clean |= RegSet::of(reg);
        }
    }

    fn release(&mut self, reg: Reg) {
        self.holders[reg.index()] = VReg::NONE;
        self.occupied -= RegSet::of(reg);
        self.clean -= RegSet::of(reg);
    }

    fn note_write(&mut self, reg: Reg, vreg: VReg) {
        self.written |= RegSet::of(reg);
        self.needs.wide_vectors |= vreg.kind().bytes() > 16;
    }

    fn edit(&mut self, vreg: VReg, action: Action) -> Result {
        match action {
            Action::Move { to, .. } | Action::Make(to) | Action::Reload(to) => self.note_write(to, vreg),
            Action::Swap(a, b) => [a, b].into_iter().for_each(|reg| self.note_write(reg, vreg)),
            Action::Spill(_) => {}
        }
        if matches!(action, Action::Spill(_) | Action::Reload(_)) {
            self.needs.level = Needs::FRAME;
        }
        Ok(self.machine.edits.try_push(Edit { before: self.position, vreg, action })?)
    }

    /// Puts a value that is in no register into `to`, without noting it there.
    fn fetch(&mut self, to: Reg, vreg: VReg) -> Result {
        let is_constant = self.liveness.lives.get(vreg.index()).is_some_and(Life::is_constant);
        self.edit(vreg, if is_constant { Action::Make(to) } else { Action::Reload(to) })
    }

    /// The member of `free` that `vreg` would like, if it cares.
    fn wished_for(&self, vreg: VReg, free: RegSet) -> Option<Reg> {
        let life = self.life(vreg);
        let hinted = self.liveness.lives.get(life.hint as usize).map_or(Reg::NONE, |other| other.wish);
        [life.wish, hinted].into_iter().find(|&reg| free.contains(reg))
    }

    /// Those members of `free` that calls preserve, if there are any and `vreg` has to outlive a call.
    fn suitable(&self, vreg: VReg, free: RegSet) -> RegSet {
        let kept = free & self.machine.abi.kept_by_calls;
        if self.life(vreg).crosses_call() && !kept.is_empty() { kept } else { free }
    }

    /// Registers that must be saved come last, and in the order that they are pushed.
    fn cheapest(&self, free: RegSet) -> Option<Reg> {
        (free - self.callee_saved).first().or(free.first())
    }
}
