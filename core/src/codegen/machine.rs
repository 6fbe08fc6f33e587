//! A function after selection, as the allocator sees it: opaque instructions, their operands, and blocks in order.

use core::ops::Range;

use super::operand::Shape;
use super::{Abi, Frame, Location, Operand, Reg, VReg};
use crate::arena::Vec;
use crate::error::Error;
use crate::ir::{Block, Value};
use crate::stop::Stopped;

/// No block.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// The target's own.
    Plain,
    /// It writes the parameters of its block, which it starts.
    Params,
    /// A test, then the operands of its exit. The payload is its place in `Machine::checks`.
    Check,
    /// The address, the arguments, the result.
    Call,
    /// A test that leads to the first successor if it holds.
    Branch,
    /// A test that leads to the second.
    BranchIfNot,
    /// One argument for each parameter.
    Jump,
    Return,
    /// The address, then the arguments.
    TailCall,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub shape: Shape,
    pub operand_count: u16,
    pub first_operand: u32,
    /// The number of the target's instruction.
    pub payload: u32,
}

impl Inst {
    pub fn operands(&self) -> Range<usize> {
        self.first_operand as usize..self.first_operand as usize + usize::from(self.operand_count)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub value: Value,
    /// The number of the target's test.
    pub test: u32,
    /// How many of the operands are the test's.
    pub own_operands: u8,
    /// The exit is taken if the test holds.
    pub is_negated: bool,
}

/// A part of one of the function's arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(self) -> u32 {
        self.end - self.start
    }
}

/// What code needs of the machine's state. It only grows along a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// The groups of `Abi::callee_saved` below this are pushed, if the function writes them anywhere.
    /// At `FRAME` all are, and the frame is open too.
    pub level: u8,
    /// A vector of more than 16 bytes has been written.
    pub wide_vectors: bool,
}

impl Needs {
    pub const FRAME: u8 = 31;

    pub fn include(&mut self, other: Needs) {
        self.level = self.level.max(other.level);
        self.wide_vectors |= other.wide_vectors;
    }
}

/// Blocks are numbered in an order where each follows its forward predecessors, and those of a loop are together.
#[derive(Clone, Copy, Debug)]
pub struct BlockInfo {
    pub source: Block,
    pub insts: Span,
    /// For a `Branch`, the likelier comes first.
    pub successors: [u32; 2],
    /// The block whose `Branch` leads here, if one does.
    pub brancher: u32,
    /// The header of the innermost loop that holds it. A header holds itself.
    pub header: u32,
    /// For a header: that of the loop around its own, its loop's last block, and whether that holds no other loop.
    pub outer: u32,
    pub last: u32,
    /// The number of its innermost loop. They count from 1, in order; 0 stands for none.
    pub loop_number: u32,
    pub is_innermost: bool,
    pub is_cold: bool,
    pub is_aside: bool,
    pub needs: Needs,
    /// The edits among its instructions, and those that come just before its `Jump`.
    pub edits: Span,
    pub edge_edits: Span,
}

impl BlockInfo {
    /// The header of the innermost loop that holds this block, whose number is given, and does not begin there.
    pub fn around(&self, number: usize) -> u32 {
        if self.header as usize == number { self.outer } else { self.header }
    }

    pub fn terminator(&self) -> usize {
        self.insts.end as usize - 1
    }

    /// Those of its `successors` that it has.
    pub fn successors(&self) -> &[u32] {
        &self.successors[..usize::from(self.successors[0] != NONE) + usize::from(self.successors[1] != NONE)]
    }
}

/// What the allocator adds to the instructions. The registers are packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Aligned, it is passed and copied as one word.
#[repr(align(4))]
pub enum Action {
    Move {
        to: Reg,
        from: Reg,
    },
    Swap(Reg, Reg),
    Spill(Reg),
    Reload(Reg),
    /// Makes a floating constant.
    Make(Reg),
}

impl Action {
    pub fn touches_slot(self) -> bool {
        matches!(self, Action::Spill(_) | Action::Reload(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Edit {
    /// The instruction that it precedes.
    pub before: u32,
    /// It gives the width, the slot or the constant.
    pub vreg: VReg,
    pub action: Action,
}

impl Edit {
    /// Takes the first of `edits`, if it comes before the instruction at `position`.
    pub fn take<'e>(edits: &mut &'e [Edit], position: usize) -> Option<&'e Edit> {
        edits.first().filter(|edit| edit.before as usize == position)?;
        edits.split_off_first()
    }
}

pub struct Machine<'a> {
    pub abi: Abi,
    pub blocks: Vec<'a, BlockInfo>,
    pub insts: Vec<'a, Inst>,
    pub operands: Vec<'a, Operand>,
    pub checks: Vec<'a, Check>,
    /// The floating constants by rising index, each with the number of the target's instruction that makes it.
    pub constants: Vec<'a, (VReg, u32)>,
    pub vreg_count: u32,
    pub loop_count: u32,
    /// The rest is the allocator's answer. Until then the frame holds only the `StackArea`.
    pub frame: Frame,
    pub edits: Vec<'a, Edit>,
    /// The offset of each virtual register's slot, or `NONE`.
    pub slots: Vec<'a, u32>,
    /// A bit for each group of `Abi::callee_saved` that is written.
    pub saved_groups: u32,
}

impl Machine<'_> {
    pub fn stop(&self, cause: Error) -> Stopped {
        self.insts.arena().stop(cause)
    }

    #[inline]
    pub fn operands_of(&self, inst: usize) -> &[Operand] {
        &self.operands[self.insts[inst].operands()]
    }

    /// The target's instruction that makes `vreg`, if that is a constant.
    pub fn maker(&self, vreg: VReg) -> Option<u32> {
        let found = self.constants.binary_search_by_key(&vreg.index(), |(constant, _)| constant.index());
        Some(self.constants[found.ok()?].1)
    }

    /// Where the parameters of a block are among the operands.
    #[inline]
    pub fn params(&self, block: u32) -> Range<usize> {
        let first = &self.insts[self.blocks[block as usize].insts.start as usize];
        if first.opcode == Opcode::Params { first.operands() } else { 0..0 }
    }

    pub fn ends_with(&self, block: &BlockInfo, opcode: Opcode) -> bool {
        self.insts[block.terminator()].opcode == opcode
    }

    #[inline]
    pub fn slot(&self, vreg: VReg) -> Location {
        Location::Slot(self.slots[vreg.index()])
    }

    #[inline]
    pub fn location(&self, operand: &Operand) -> Location {
        if operand.reg == Reg::NONE { self.slot(operand.vreg) } else { Location::in_reg(operand.reg, operand.vreg) }
    }
}
