//! Giving spilled values their places in the frame. Those whose ranges of positions are apart may share one.

use super::liveness::Life;
use crate::arena::{Arena, Vec, sort_by_key};
use crate::codegen::Frame;
use crate::codegen::machine::{Machine, NONE};
use crate::error;
use crate::stop::Result;

#[derive(Clone, Copy)]
struct Range {
    vreg: u32,
    bytes: u32,
    start: u32,
    end: u32,
}

/// A slot is needed from the first edit that touches it until the last, or the end of its value's life if that is later.
/// A value that comes round a loop in its slot was stored before the loop, or on the edge into it, so that covers it.
#[inline(never)]
pub fn assign_slots(machine: &mut Machine, lives: &[Life], arena: Arena) -> Result {
    machine.slots.try_resize(machine.vreg_count as usize, NONE)?;
    let count = machine.edits.iter().filter(|edit| edit.action.touches_slot()).count();
    let mut ranges: Vec<Range> = arena.with_capacity(count)?;
    for edit in machine.edits.iter().filter(|edit| edit.action.touches_slot()) {
        let (vreg, bytes) = (edit.vreg.index(), edit.vreg.kind().bytes());
        if machine.slots[vreg] == NONE {
            machine.slots[vreg] = ranges.len() as u32;
            let end = lives.get(vreg).map_or(0, |life| life.end);
            ranges.try_push(Range { vreg: vreg as u32, bytes, start: edit.before, end })?;
        }
        let range = &mut ranges[machine.slots[vreg] as usize];
        (range.start, range.end) = (range.start.min(edit.before), range.end.max(edit.before));
        range.bytes = range.bytes.max(bytes);
    }
    sort_by_key(&mut ranges, |range| (u32::MAX - range.bytes, range.start));
    let mut ends = arena.with_capacity(ranges.len())?;
    for alike in ranges.chunk_by(|a, b| a.bytes == b.bytes) {
        ends.clear();
        let (bytes, mut next) = (alike[0].bytes, 0);
        let first = machine.frame.size.next_multiple_of(bytes);
        for range in alike {
            let slot = take_slot(&mut ends, &mut next, range)?;
            machine.slots[range.vreg as usize] = first + slot as u32 * bytes;
        }
        machine.frame.size = first.saturating_add((ends.len() as u32).saturating_mul(bytes)).min(2 * Frame::MAX_SIZE);
    }
    machine.frame.size = machine.frame.size.next_multiple_of(16);
    machine.frame.align = widest_in_loops(machine);
    if machine.frame.size > Frame::MAX_SIZE {
        return Err(arena.stop(error!(LimitExceeded, "the function needs more than 1 MiB of stack")));
    }
    Ok(())
}

/// Tries a bounded number of slots, going round from the last that it tried, and then adds one.
fn take_slot(ends: &mut Vec<u32>, next: &mut usize, range: &Range) -> Result<usize> {
    const TRIES: usize = 32;
    for _ in 0..TRIES.min(ends.len()) {
        *next = (*next + 1) % ends.len();
        if ends[*next] < range.start {
            ends[*next] = range.end;
            return Ok(*next);
        }
    }
    ends.try_push(range.end)?;
    Ok(ends.len() - 1)
}

fn widest_in_loops(machine: &Machine) -> u32 {
    let mut widest = 16;
    for block in machine.blocks.iter().filter(|block| block.header != NONE && !block.is_cold) {
        let edits = machine.edits[block.edits.range()].iter().chain(&machine.edits[block.edge_edits.range()]);
        for edit in edits.filter(|edit| edit.action.touches_slot()) {
            widest = widest.max(edit.vreg.kind().bytes());
        }
    }
    widest
}
