//! Shrink-wrapping: each path saves registers and opens the frame only when it comes to need them.
//!
//! What a block needs grows along every path, is the same throughout a loop, and is the same on both sides of a jump.
//! So the stack only grows at the entry and at the targets of branches, and each way out undoes just its own part.

use super::machine::{Machine, NONE, Needs, Opcode};
use super::{Abi, Reg};

pub fn place_frames(machine: &mut Machine) {
    let blocks = &mut *machine.blocks;
    for number in (0..blocks.len()).rev() {
        let block = blocks[number];
        let around = block.around(number);
        if around != NONE {
            blocks[around as usize].needs.include(block.needs);
        }
    }
    for number in 0..blocks.len() {
        let block = blocks[number];
        for &next in block.successors() {
            blocks[next as usize].needs.include(block.needs);
        }
    }
    for number in (0..blocks.len()).rev() {
        let block = blocks[number];
        if machine.insts[block.terminator()].opcode == Opcode::Jump {
            blocks[number].needs.level = blocks[block.successors[0] as usize].needs.level;
        }
    }
    machine.frame.pushes = machine.saved_groups.count_ones();
}

/// The groups of registers that are pushed on the way from one level to another, in that order.
pub fn groups_between(machine: &Machine, from: u8, to: u8) -> impl DoubleEndedIterator<Item = &'static [Reg]> + use<> {
    let (Abi { callee_saved, .. }, saved) = (machine.abi, machine.saved_groups);
    let groups = usize::from(from)..usize::from(to).min(callee_saved.len());
    groups.filter(move |group| saved >> group & 1 != 0).map(move |group| callee_saved[group])
}

/// The level at which a block is entered.
pub fn level_before(machine: &Machine, number: u32) -> u8 {
    let block = &machine.blocks[number as usize];
    match machine.blocks.get(block.brancher as usize) {
        Some(brancher) => brancher.needs.level,
        None if number == 0 => 0,
        None => block.needs.level,
    }
}

/// An upper bound: each group, the return address and the alignment count as much as on any target.
pub fn stack_size(machine: &Machine) -> usize {
    let has_frame = machine.blocks.iter().any(|block| block.needs.level == Needs::FRAME);
    let pushed: usize = groups_between(machine, 0, Needs::FRAME).map(|group| 8 * group.len()).sum();
    pushed + if has_frame { (machine.frame.size + machine.frame.align + 16) as usize } else { 0 }
}
