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
mod spills;

use liveness::{Life, Liveness};

use super::machine::{Action, BlockInfo, Edit, Machine, NONE, Needs, Span};
use super::{Class, Reg, RegSet, VReg};
use crate::arena::{Arena, Vec};
use crate::codegen::registers::Regs;
use crate::stop::Result;

/// What a register holds at some point. These are the allocator's largest table, so they have no padding.
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Held {
    vreg: VReg,
    /// The register, and the two flags.
    bits: u8,
}

impl Held {
    /// The value is in its slot too, or is a constant.
    const CLEAN: u8 = 64;
    /// At a header: it was called clean only after the edge into the loop was made, which still has to store it.
    const STORED_LATE: u8 = 128;

    fn new(vreg: VReg, reg: Reg, is_clean: bool) -> Held {
        Held { vreg, bits: reg.0 | if is_clean { Held::CLEAN } else { 0 } }
    }

    fn vreg(self) -> VReg {
        self.vreg
    }

    fn reg(self) -> Reg {
        Reg(self.bits % Held::CLEAN)
    }

    fn is_clean(self) -> bool {
        self.bits & Held::CLEAN != 0
    }

    fn set_reg(&mut self, reg: Reg) {
        *self = Held::new(self.vreg, reg, self.is_clean());
    }
}

#[derive(Clone, Copy)]
struct Visit {
    /// The registers at its end, in `Allocator::states`.
    leaving: Span,
    /// The latest block so far that jumps here, and the one before this block that jumps where it does.
    last_jumper: u32,
    earlier_jumper: u32,
}

/// What a loop's header has chosen.
#[derive(Clone, Copy, Default)]
struct Loop {
    /// The registers at its start apart from the parameters, in `Allocator::states`.
    entering: Span,
    /// All that these and the parameters take.
    reserved: Regs,
    /// The block that jumps into it.
    entry: u32,
}

// In this order, the arrays do not push the other fields to long offsets.
#[repr(C)]
struct Allocator<'s, 'a> {
    machine: &'s mut Machine<'a>,
    liveness: Liveness<'s>,
    visits: &'s mut [Visit],
    loops: &'s mut [Loop],
    states: Vec<'s, Held>,
    /// The latest of the `states` that a block left, and its registers.
    latest_state: Span,
    latest_occupied: Regs,
    /// The allocatable registers of each class, and of all.
    classes: [Regs; 3],
    allocatable: Regs,
    callee_saved: Regs,
    kept_by_calls: Regs,
    /// Those whose numbers are below 16.
    low: Regs,

    block: u32,
    position: u32,
    occupied: Regs,
    clean: Regs,
    /// The registers that the current loop's header has given out. Others should keep off them.
    reserved: Regs,
    /// What has been written since the last call of `take_needs`.
    written: Regs,
    needs: Needs,

    /// The `Needs::level` at which each register may be written.
    levels: [u8; Reg::COUNT],
    holders: [VReg; Reg::COUNT],
}

/// Gives every operand its register, and fills in the edits, the slots and what each block needs.
#[inline(never)]
pub fn allocate(machine: &mut Machine, arena: Arena) -> Result {
    machine.edits.try_reserve_exact(machine.insts.len() / 3)?;
    arena.scoped(|scratch| {
        let mut allocator = Allocator::new(machine, scratch)?;
        (0..allocator.visits.len() as u32).try_for_each(|block| allocator.allocate_block(block))?;
        (1..allocator.loops.len()).try_for_each(|number| allocator.store_before_loop(allocator.loops[number]))?;
        allocator.states.free();
        slots::assign_slots(allocator.machine, allocator.liveness.lives, scratch)
    })
}

impl<'s, 'a> Allocator<'s, 'a> {
    fn new(machine: &'s mut Machine<'a>, arena: Arena<'s>) -> Result<Self> {
        let (abi, blocks, none) = (machine.abi, machine.blocks.len(), Span::default());
        let blank = Visit { leaving: none, last_jumper: NONE, earlier_jumper: NONE };
        let classes = Class::ALL.map(|class| abi.allocatable.packed(class));
        let (mut callee_saved, mut levels) = (Regs::EMPTY, [0; Reg::COUNT]);
        for (level, &group) in (1..).zip(abi.callee_saved) {
            for &reg in group {
                callee_saved |= Regs::of(reg);
                levels[reg.index()] = level;
            }
        }
        Ok(Allocator {
            liveness: Liveness::new(machine, arena)?,
            loops: arena.filled(machine.loop_count as usize + 1, Loop::default())?,
            machine,
            visits: arena.filled(blocks, blank)?,
            states: arena.with_capacity(6 * blocks)?,
            latest_state: none,
            latest_occupied: Regs::EMPTY,
            classes,
            allocatable: abi.allocatable.into(),
            callee_saved,
            kept_by_calls: abi.kept_by_calls.into(),
            low: Regs::from(RegSet::new(0xffff, 0xffff, 0)) | classes[Class::Mask as usize],
            levels,
            block: 0,
            position: 0,
            holders: [VReg::NONE; Reg::COUNT],
            occupied: Regs::EMPTY,
            clean: Regs::EMPTY,
            reserved: Regs::EMPTY,
            written: Regs::EMPTY,
            needs: Needs::default(),
        })
    }
}

impl Allocator<'_, '_> {
    fn allocate_block(&mut self, number: u32) -> Result {
        let BlockInfo { brancher, loop_number, insts, successors, .. } = self.machine.blocks[number as usize];
        let ends_with_jump = successors[0] != NONE && successors[1] == NONE;
        if brancher != NONE && ends_with_jump && insts.len() == 1 {
            // Many blocks are only an edge, and can share the state of the branch before them.
            self.visits[number as usize].leaving = self.visits[brancher as usize].leaving;
            return self.jump(number);
        }
        let mut body = insts.start..insts.end - u32::from(ends_with_jump);
        if brancher != NONE {
            self.follow_branch(brancher, number);
        } else if number > 0 {
            self.join(number)?;
            body.start += u32::from(!self.machine.params(number).is_empty());
        }
        self.block = number;
        self.reserved = self.loops[loop_number as usize].reserved;
        let start = self.machine.edits.len() as u32;
        for position in body {
            self.position = position;
            self.allocate_instruction()?;
        }
        self.machine.blocks[number as usize].edits = Span { start, end: self.machine.edits.len() as u32 };
        self.take_needs(number);
        if successors[0] != NONE {
            self.visits[number as usize].leaving = self.save_state()?;
        }
        if ends_with_jump { self.jump(number) } else { Ok(()) }
    }

    /// Drops the values that only the other side of the branch needs.
    fn follow_branch(&mut self, from: u32, number: u32) {
        if from != self.block {
            self.restore_state(self.visits[from as usize].leaving);
        }
        let [likely, unlikely] = self.machine.blocks[from as usize].successors;
        if self.liveness.covers(number, if number == likely { unlikely } else { likely }) {
            return;
        }
        let entry = self.liveness.entry(number, &self.machine.blocks);
        for reg in self.occupied {
            if !entry.is_live(self.life(self.holders[reg.index()])) {
                self.release(reg);
            }
        }
    }

    /// A forward edge waits until its target has seen all of them.
    fn jump(&mut self, from: u32) -> Result {
        let to = self.machine.blocks[from as usize].successors[0];
        if to <= from {
            return self.resolve_edge(from, self.loop_of(to).entering);
        }
        let earlier = core::mem::replace(&mut self.visits[to as usize].last_jumper, from);
        self.visits[from as usize].earlier_jumper = earlier;
        Ok(())
    }

    fn loop_of(&self, block: u32) -> Loop {
        self.loops[self.machine.blocks[block as usize].loop_number as usize]
    }

    fn take_needs(&mut self, block: u32) {
        for reg in core::mem::take(&mut self.written) & self.callee_saved {
            let level = self.levels[reg.index()];
            self.needs.level = self.needs.level.max(level);
            self.machine.saved_groups |= 1 << (level - 1);
        }
        self.machine.blocks[block as usize].needs.include(core::mem::take(&mut self.needs));
    }

    /// A row of tests often leaves one state again and again. It is kept once, so that their edges can be seen to agree.
    fn save_state(&mut self) -> Result<Span> {
        let latest = &self.states[self.latest_state.range()];
        let is_current = |held: &Held| {
            self.holders[held.reg().index()] == held.vreg() && self.clean.contains(held.reg()) == held.is_clean()
        };
        if self.latest_occupied == self.occupied && latest.iter().all(is_current) {
            return Ok(self.latest_state);
        }
        let start = self.states.len() as u32;
        for reg in self.occupied {
            self.states.try_push(Held::new(self.holders[reg.index()], reg, self.clean.contains(reg)))?;
        }
        (self.latest_state, self.latest_occupied) = (Span { start, end: self.states.len() as u32 }, self.occupied);
        Ok(self.latest_state)
    }

    /// The registers are then no longer as the current block left them.
    fn restore_state(&mut self, state: Span) {
        let (mut occupied, mut clean, lives) = (Regs::EMPTY, Regs::EMPTY, &mut *self.liveness.lives);
        self.holders = [VReg::NONE; Reg::COUNT];
        for &held in &self.states[state.range()] {
            let (vreg, reg, is_clean) = (held.vreg(), held.reg(), held.is_clean());
            (self.holders[reg.index()], lives[vreg.index()].reg) = (vreg, reg);
            occupied |= Regs::of(reg);
            clean |= if is_clean { Regs::of(reg) } else { Regs::EMPTY };
        }
        (self.occupied, self.clean, self.block) = (occupied, clean, NONE);
    }

    #[inline]
    fn life(&self, vreg: VReg) -> &Life {
        &self.liveness.lives[vreg.index()]
    }

    #[inline]
    fn reg_of(&self, vreg: VReg) -> Option<Reg> {
        let reg = self.life(vreg).reg;
        (self.holders[reg.index()] == vreg).then_some(reg)
    }

    /// `reg` must be free.
    #[inline]
    fn hold(&mut self, reg: Reg, vreg: VReg, is_clean: bool) {
        (self.holders[reg.index()], self.liveness.lives[vreg.index()].reg) = (vreg, reg);
        self.occupied |= Regs::of(reg);
        if is_clean {
            self.clean |= Regs::of(reg);
        }
    }

    #[inline]
    fn release(&mut self, reg: Reg) {
        self.holders[reg.index()] = VReg::NONE;
        self.occupied -= Regs::of(reg);
        self.clean -= Regs::of(reg);
    }

    #[inline]
    fn note_write(&mut self, reg: Reg, vreg: VReg) {
        self.written |= Regs::of(reg);
        self.needs.wide_vectors |= vreg.kind().bytes() > 16;
    }

    fn edit(&mut self, vreg: VReg, action: Action) -> Result {
        match action {
            Action::Move { to, .. } | Action::Make(to) | Action::Reload(to) => self.note_write(to, vreg),
            Action::Swap(a, b) => {
                self.note_write(a, vreg);
                self.note_write(b, vreg);
            }
            Action::Spill(_) => {}
        }
        if action.touches_slot() {
            self.needs.level = Needs::FRAME;
        }
        self.machine.edits.try_push(Edit { before: self.position, vreg, action })
    }

    /// Puts a value that is in no register into `to`, without noting it there.
    fn fetch(&mut self, to: Reg, vreg: VReg) -> Result {
        let is_constant = self.liveness.lives.get(vreg.index()).is_some_and(Life::is_constant);
        self.edit(vreg, if is_constant { Action::Make(to) } else { Action::Reload(to) })
    }

    /// The member of `free` that `vreg` would like, if it cares.
    #[inline]
    fn wished_for(&self, vreg: VReg, free: Regs) -> Option<Reg> {
        let life = self.life(vreg);
        if free.contains(life.wish) {
            return Some(life.wish);
        }
        self.liveness.lives.get(life.hint as usize).map(|other| other.wish).filter(|&reg| free.contains(reg))
    }

    /// Those members of `free` that calls preserve, if there are any and `vreg` has to outlive a call.
    #[inline]
    fn suitable(&self, vreg: VReg, free: Regs) -> Regs {
        let kept = free & self.kept_by_calls;
        if self.life(vreg).crosses_call() && !kept.is_empty() { kept } else { free }
    }

    /// Registers that must be saved come last, and in the order that they are pushed.
    fn cheapest(&self, free: Regs) -> Option<Reg> {
        (free - self.callee_saved).first().or(free.first())
    }
}
