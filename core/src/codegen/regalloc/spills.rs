//! Storing values in their slots. One that a loop does not change is stored before the loop, not in each iteration.

use super::{Allocator, Held, Loop};
use crate::codegen::Reg;
use crate::codegen::machine::{Action, Edit, NONE, Needs, Span};
use crate::stop::Result;

impl Allocator<'_, '_> {
    /// Sees to it that the slot of the value in `reg` holds it too.
    ///
    /// At the header of a loop that the value comes from outside, it was in its slot or in a register. Nothing in the
    /// loop writes anything else to that slot, so one store at the header's entry serves all of the loop.
    pub(super) fn spill(&mut self, reg: Reg) -> Result {
        let (vreg, blocks) = (self.holders[reg.index()], &self.machine.blocks);
        let (start, block) = (self.life(vreg).start, &blocks[self.block as usize]);
        let (mut outermost, mut around) = (NONE, block.header);
        while let Some(header) = blocks.get(around as usize).filter(|header| start < header.insts.start) {
            let entering = &self.states[self.loop_of(around).entering.range()];
            let is_unsaved = entering.iter().any(|held| held.vreg() == vreg && !held.is_clean());
            if !is_unsaved {
                return Ok(());
            } else if block.is_cold && !header.is_cold {
                // Warm code should not pay for it.
                break;
            }
            (outermost, around) = (around, header.outer);
        }
        if outermost == NONE {
            return self.edit(vreg, Action::Spill(reg));
        }
        let entering = self.loop_of(outermost).entering;
        for held in self.states[entering.range()].iter_mut().filter(|held| held.vreg() == vreg) {
            held.bits |= Held::CLEAN | Held::STORED_LATE;
        }
        self.needs.level = Needs::FRAME;
        Ok(())
    }

    /// Adds the stores that a loop has put off to the end of the edge into it.
    pub(super) fn store_before_loop(&mut self, Loop { entering, entry, .. }: Loop) -> Result {
        let (held, is_late) = (&self.states[entering.range()], |held: &Held| held.bits & Held::STORED_LATE != 0);
        if !held.iter().any(is_late) {
            return Ok(());
        }
        let (entry, start) = (&mut self.machine.blocks[entry as usize], self.machine.edits.len() as u32);
        for at in entry.edge_edits.range() {
            self.machine.edits.try_push(self.machine.edits[at])?;
        }
        for held in held.iter().filter(|held| is_late(held)) {
            let before = entry.terminator() as u32;
            self.machine.edits.try_push(Edit { before, vreg: held.vreg(), action: Action::Spill(held.reg()) })?;
        }
        entry.edge_edits = Span { start, end: self.machine.edits.len() as u32 };
        Ok(())
    }
}
