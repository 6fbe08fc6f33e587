//! An independent check of the register allocation, which shares no analysis with the allocator.
//!
//! It runs the function on symbols. A *fact* says that a location holds a value. Instructions and edits make and
//! destroy facts, and a merge keeps those that all its edges bring, until nothing changes. Then every operand must be
//! backed by a fact, meet its constraint, and lie in a part of the stack and a register that its path has set up.

use super::machine::{Action, BlockInfo, Edit, Inst, Machine, NONE, Needs, Opcode};
use super::operand::{Constraint, Role};
use super::{Location, Operand, Reg, VReg};
use crate::arena::{Arena, Vec};
use crate::error;
use crate::error::Result;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fact {
    /// A register's code, or `FIRST_SLOT` plus a slot's offset.
    place: u32,
    value: u32,
    /// How many of the value's bytes have survived.
    bytes: u32,
}

const FIRST_SLOT: u32 = 256;

fn place(location: Location) -> u32 {
    match location {
        Location::Reg(reg) => reg.0.into(),
        Location::Slot(offset) => offset.saturating_add(FIRST_SLOT),
    }
}

macro_rules! ensure {
    ($condition:expr, $message:literal) => {
        if !$condition {
            return Err(error!(InternalError, concat!("invalid allocation: ", $message)));
        }
    };
}

struct Checker<'c> {
    machine: &'c Machine<'c>,
    arena: Arena<'c>,
    /// Sorted.
    facts: Vec<'c, Fact>,
    moving: Vec<'c, Fact>,
    /// The facts about registers and about slots at the start of each block that has been reached.
    entries: &'c mut [Option<[&'c [Fact]; 2]>],
    /// The latest list about slots. Few blocks change it, and it may be long, so they share it.
    latest_slots: &'c [Fact],
    /// After this block, facts about a value are dropped. That can only cause a false alarm, and keeps the lists short.
    last_block: &'c mut [u32],
    needs: Needs,
    has_changed: bool,
}

pub fn check<'c>(machine: &'c Machine<'c>, arena: Arena<'c>) -> Result {
    let mut checker = Checker {
        machine,
        arena,
        facts: arena.vec(),
        moving: arena.vec(),
        entries: arena.filled(machine.blocks.len(), None)?,
        latest_slots: &[],
        last_block: arena.filled(machine.vreg_count as usize, 0)?,
        needs: Needs::default(),
        has_changed: true,
    };
    checker.find_last_blocks()?;
    // Facts only ever go, so one that is missing in an early round is missing in the last.
    while core::mem::take(&mut checker.has_changed) {
        (0..machine.blocks.len()).try_for_each(|number| checker.block(number))?;
    }
    Ok(())
}

impl<'c> Checker<'c> {
    /// That of its last use, or the end of the loops around that which come after its definition.
    fn find_last_blocks(&mut self) -> Result {
        let (blocks, defined) = (&self.machine.blocks, self.arena.filled(self.last_block.len(), 0)?);
        for (number, block) in (0..).zip(blocks.iter()) {
            for operand in block.insts.range().flat_map(|position| self.machine.operands_of(position)) {
                let (value, mut last, mut header) = (operand.vreg.index(), number, block.header);
                if operand.role != Role::Read {
                    // The parameters of a header are passed again at the end of its loop.
                    (defined[value], last) = (number, if header == number { block.last } else { number });
                }
                while header != NONE && header > defined[value] {
                    (last, header) = (blocks[header as usize].last, blocks[header as usize].outer);
                }
                self.last_block[value] = self.last_block[value].max(last);
            }
        }
        Ok(())
    }

    fn block(&mut self, number: usize) -> Result {
        let machine = self.machine;
        let block = &machine.blocks[number];
        self.facts.clear();
        for facts in self.entries[number].as_slice().as_flattened() {
            self.facts.try_extend_from_slice(facts)?;
        }
        self.needs = block.needs;
        let mut edits = &machine.edits[block.edits.range()];
        for position in block.insts.range() {
            while let Some(edit) = Edit::take(&mut edits, position) {
                self.edit(edit)?;
            }
            match machine.insts[position].opcode {
                Opcode::Jump => self.jump(block)?,
                Opcode::Params if number > 0 => {}
                _ => self.instruction(&machine.insts[position])?,
            }
        }
        ensure!(edits.is_empty(), "an edit is out of order");
        // Dropping facts from a long list in every block would keep it from being shared.
        if number.is_multiple_of(1 + self.facts.len() / 64) {
            self.facts.retain(|fact| self.last_block[fact.value as usize] >= number as u32);
        }
        block.successors().iter().try_for_each(|&next| self.flow(number, next as usize))
    }

    fn flow(&mut self, from: usize, to: usize) -> Result {
        let (here, there) = (self.needs, self.machine.blocks[to].needs);
        let can_grow = self.machine.blocks[to].brancher as usize == from;
        ensure!(here.level == there.level || can_grow && here.level < there.level, "two paths differ in their stacks");
        ensure!(here.wide_vectors <= there.wide_vectors, "wide vectors are forgotten");
        let (registers, slots) = self.facts.split_at(self.facts_before(FIRST_SLOT));
        self.entries[to] = Some(match self.entries[to] {
            Some([old_registers, old_slots]) => {
                let new = [self.intersect(old_registers, registers)?, self.intersect(old_slots, slots)?];
                self.has_changed |= to <= from && new[0].len() + new[1].len() < old_registers.len() + old_slots.len();
                new
            }
            None => {
                if self.latest_slots != slots {
                    self.latest_slots = self.arena.copy(slots)?;
                }
                [self.arena.copy(registers)?, self.latest_slots]
            }
        });
        Ok(())
    }

    fn intersect(&self, known: &'c [Fact], arriving: &[Fact]) -> Result<&'c [Fact]> {
        let survives = |fact: &Fact| arriving.binary_search(fact).is_ok();
        if known == arriving || known.iter().all(survives) {
            return Ok(known);
        }
        Ok(self.arena.collect(known.iter().copied().filter(survives))?.into_slice())
    }

    fn facts_at(&self, first: u32, end: u32) -> core::ops::Range<usize> {
        self.facts_before(first)..self.facts_before(end)
    }

    fn facts_before(&self, place: u32) -> usize {
        self.facts.partition_point(|fact| fact.place < place)
    }

    fn holds(&self, location: Location, vreg: VReg, bytes: u32) -> bool {
        let facts = &self.facts[self.facts_at(place(location), place(location).saturating_add(1))];
        facts.iter().any(|fact| fact.value == vreg.index() as u32 && fact.bytes >= bytes)
    }

    fn learn(&mut self, fact: Fact) -> Result {
        match self.facts.binary_search(&fact) {
            Ok(_) => Ok(()),
            Err(at) => Ok(self.facts.try_insert(at, fact)?),
        }
    }

    /// Destroys what a write of `vreg` overlaps.
    fn overwrite(&mut self, location: Location, vreg: VReg) -> Result {
        let (start, bytes) = (place(location), vreg.kind().bytes());
        let mut hit = self.facts_at(start, start.saturating_add(1));
        match location {
            Location::Reg(reg) => {
                let group = self.machine.abi.callee_saved.iter().position(|group| group.contains(&reg));
                let is_saved =
                    |group| group < usize::from(self.needs.level) && self.machine.saved_groups >> group & 1 != 0;
                ensure!(self.machine.abi.allocatable.contains(reg) && reg.class() == vreg.class(), "a wrong register");
                ensure!(group.is_none_or(is_saved), "a register is written before it is saved");
                ensure!(bytes <= 16 || self.needs.wide_vectors, "a wide vector is not noted");
            }
            Location::Slot(offset) => {
                ensure!(self.needs.level == Needs::FRAME, "a slot is written before there is a frame");
                ensure!(offset.saturating_add(bytes) <= self.machine.frame.size, "a slot is outside the frame");
                hit = self.facts_at(FIRST_SLOT.max(start - 63), start + bytes);
            }
        }
        for at in hit.rev() {
            if self.facts[at].place + self.facts[at].bytes > start {
                self.facts.remove(at);
            }
        }
        Ok(())
    }

    fn define(&mut self, location: Location, vreg: VReg) -> Result {
        self.overwrite(location, vreg)?;
        self.learn(Fact { place: place(location), value: vreg.index() as u32, bytes: vreg.kind().bytes() })
    }

    /// Makes all the copies at once, as wide as `vreg`.
    fn copy(&mut self, copies: &[(Location, Location)], vreg: VReg) -> Result {
        for &(to, from) in copies {
            for at in self.facts_at(place(from), place(from).saturating_add(1)) {
                let fact = self.facts[at];
                self.moving.try_push(Fact { place: place(to), bytes: fact.bytes.min(vreg.kind().bytes()), ..fact })?;
            }
        }
        copies.iter().try_for_each(|&(to, _)| self.overwrite(to, vreg))?;
        self.settle()
    }

    fn settle(&mut self) -> Result {
        while let Some(fact) = self.moving.pop() {
            self.learn(fact)?;
        }
        Ok(())
    }

    fn edit(&mut self, &Edit { vreg, action, .. }: &Edit) -> Result {
        let reg = |reg| Location::in_reg(reg, vreg);
        match action {
            Action::Move { to, from } => self.copy(&[(reg(to), reg(from))], vreg),
            Action::Swap(a, b) => self.copy(&[(reg(a), reg(b)), (reg(b), reg(a))], vreg),
            Action::Spill(from) => self.copy(&[(self.machine.slot(vreg), reg(from))], vreg),
            Action::Reload(to) => self.copy(&[(reg(to), self.machine.slot(vreg))], vreg),
            Action::Make(to) => {
                ensure!(self.machine.maker(vreg).is_some(), "only a constant can be made again");
                self.define(reg(to), vreg)
            }
        }
    }

    fn location(&self, operand: &Operand) -> Result<Location> {
        ensure!(operand.reg != Reg::NONE || self.machine.slots[operand.vreg.index()] != NONE, "a value has no slot");
        Ok(self.machine.location(operand))
    }

    /// Each parameter must be where its argument is. What was known of its last value no longer holds.
    fn jump(&mut self, block: &BlockInfo) -> Result {
        let machine = self.machine;
        machine.edits[block.edge_edits.range()].iter().try_for_each(|edit| self.edit(edit))?;
        let (params, args) =
            (&machine.operands[machine.params(block.successors[0])], machine.operands_of(block.terminator()));
        ensure!(params.len() == args.len(), "a jump has the wrong number of arguments");
        for (param, arg) in params.iter().zip(args) {
            let (location, bytes) = (self.location(param)?, param.vreg.kind().bytes());
            ensure!(self.holds(location, arg.vreg, bytes.min(arg.vreg.kind().bytes())), "an argument is not passed");
            self.moving.try_push(Fact { place: place(location), value: param.vreg.index() as u32, bytes })?;
        }
        // A block's parameters have consecutive indices.
        if let (Some(first), Some(last)) = (params.first(), params.last()) {
            self.facts.retain(|fact| !(first.vreg.index()..=last.vreg.index()).contains(&(fact.value as usize)));
        }
        self.settle()
    }

    fn instruction(&mut self, inst: &Inst) -> Result {
        let operands = &self.machine.operands[inst.operands()];
        for (at, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.constraint != Constraint::Exit) {
            ensure!(meets_constraint(at, operands), "an operand does not meet its constraint");
            if operand.role == Role::Read {
                self.read(operand)?;
            }
        }
        if inst.opcode == Opcode::Call {
            let kept = self.machine.abi.kept_by_calls;
            ensure!(self.needs.level == Needs::FRAME, "a call has no frame");
            self.facts.retain(|fact| fact.place >= FIRST_SLOT || kept.contains(Reg(fact.place as u8)));
        }
        for operand in operands.iter().filter(|operand| operand.role != Role::Read) {
            self.define(Location::in_reg(operand.reg, operand.vreg), operand.vreg)?;
        }
        operands
            .iter()
            .filter(|operand| operand.constraint == Constraint::Exit)
            .try_for_each(|operand| self.read(operand))
    }

    fn read(&self, operand: &Operand) -> Result {
        let is_there = self.holds(self.location(operand)?, operand.vreg, operand.vreg.kind().bytes());
        ensure!(is_there, "an operand is not where it is read");
        Ok(())
    }
}

#[inline(never)]
fn meets_constraint(at: usize, operands: &[Operand]) -> bool {
    let operand = operands[at];
    let is_placed = match operand.constraint {
        Constraint::Register => operand.reg != Reg::NONE,
        Constraint::Low => operand.reg != Reg::NONE && operand.reg.unpacked(operand.vreg.class()).number() < 16,
        Constraint::Fixed => operand.reg == operand.fixed_reg(),
        Constraint::Reuse => operand.reg != Reg::NONE && operand.reg == operands[operand.reused_position()].reg,
        Constraint::Any | Constraint::Exit => true,
    };
    let may_share = |other: &Operand| match (operand.role, other.role) {
        (Role::Read, _) | (Role::Write, Role::Read) => true,
        (Role::WriteEarly, Role::Read) => {
            operand.constraint == Constraint::Fixed && other.constraint == Constraint::Fixed
        }
        _ => false,
    };
    let mut others =
        operands.iter().enumerate().filter(|&(position, other)| position != at && other.reg == operand.reg);
    is_placed && (operand.role == Role::Read || others.all(|(_, other)| may_share(other)))
}
