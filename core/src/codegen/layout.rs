//! Block layout: blocks that are aside go later and cold ones last, empty ones are threaded, and loops are rotated.

use super::frames::level_before;
use super::machine::{BlockInfo, Machine, NONE, Opcode};
use crate::arena::{Arena, Vec};
use crate::stop::Result;

/// A header of at most this many instructions is repeated at the end of its loop.
const MAX_ROTATED: u32 = 8;

pub struct Layout<'a> {
    /// The blocks that have code.
    pub sequence: Vec<'a, u32>,
    /// Where going to each block really goes.
    targets: &'a mut [u32],
}

impl<'a> Layout<'a> {
    #[inline(never)]
    pub fn new(machine: &Machine, arena: Arena<'a>) -> Result<Self> {
        let count = machine.blocks.len();
        let mut layout = Layout { sequence: arena.with_capacity(count)?, targets: arena.filled(count, NONE)? };
        arena.scoped(|scratch| scratch.filled(count, NONE).map(|last_edge| layout.thread(machine, last_edge)))?;
        let rank = |block: &BlockInfo| if block.is_cold { 2 } else { u8::from(block.is_aside) };
        for turn in 0..3 {
            for (number, block) in (0..).zip(machine.blocks.iter()) {
                if layout.target(number) == number && turn == if number == 0 { 0 } else { rank(block) } {
                    layout.sequence.try_push(number)?;
                }
            }
        }
        Ok(layout)
    }

    pub fn target(&self, block: u32) -> u32 {
        self.targets[block as usize]
    }

    /// An edge without code stands for its target, and one with the same code as a later edge there stands for that.
    fn thread(&mut self, machine: &Machine, last_edge: &mut [u32]) {
        for number in (0..machine.blocks.len() as u32).rev() {
            let (block, mut target) = (&machine.blocks[number as usize], number);
            if number > 0 && block.header != number && is_edge(machine, block) {
                let to = block.successors[0];
                let later = core::mem::replace(&mut last_edge[to as usize], number);
                if block.edge_edits.len() == 0 && level_before(machine, number) == block.needs.level {
                    (target, last_edge[to as usize]) = (if to > number { self.target(to) } else { to }, later);
                } else if later != NONE && are_alike(machine, number, later) {
                    target = self.target(later);
                }
            }
            self.targets[number as usize] = target;
        }
    }
}

/// Whether it has no instruction that is encoded but its `Jump`.
fn is_edge(machine: &Machine, block: &BlockInfo) -> bool {
    let has_params = machine.insts[block.insts.start as usize].opcode == Opcode::Params;
    block.insts.len() == 1 + u32::from(has_params) && machine.ends_with(block, Opcode::Jump)
}

fn are_alike(machine: &Machine, a: u32, b: u32) -> bool {
    let entry = |number: u32| (level_before(machine, number), machine.blocks[number as usize].is_cold);
    let edits = |number: u32| {
        let edits = &machine.edits[machine.blocks[number as usize].edge_edits.range()];
        edits.iter().map(|edit| (edit.vreg, edit.action))
    };
    entry(a) == entry(b) && edits(a).eq(edits(b))
}

/// Whether the `Jump` that ends a block gives way to a copy of the header that it goes back to. If the header tests
/// for the end of the loop, an iteration then takes one branch rather than a branch and a jump.
pub fn is_rotated_at(machine: &Machine, number: u32) -> bool {
    let block = &machine.blocks[number as usize];
    if block.successors[0] > number || block.is_cold {
        return false;
    }
    let header = &machine.blocks[block.successors[0] as usize];
    let can_leave = header.successors[1] != NONE && header.successors[1] > header.last;
    can_leave && header.insts.len() + header.edits.len() <= MAX_ROTATED
}
