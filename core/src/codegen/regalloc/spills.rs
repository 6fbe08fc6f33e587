//! Storing values in their slots. One that a loop does not change is stored before the loop, not in each iteration.

use super::Allocator;
use crate::codegen::Reg;
use crate::codegen::machine::{Action, Edit, NONE, Needs, Span};
use crate::error::Result;

impl Allocator<'_, '_, '_, '_> {
    /// Sees to it that the slot of the value in `reg` holds it too.
    ///
    /// At the header of a loop that the value comes from outside, it was in its slot or in a register. Nothing in the
    /// loop writes anything else to that slot, so one store at the header's entry serves all of the loop.
    pub(super) fn spill(&mut self, reg: Reg) -> Result {
        let (vreg, blocks) = (self.holders[reg.index()], &self.machine.blocks);
        let (start, block) = (self.life(vreg).start, &blocks[self.block as usize]);
        let (mut outermost, mut around) = (NONE, block.header);
        while let Some(header) = blocks.get(around as usize).filter(|header| start < header.insts.start) {
            let is_unsaved = self.entering(around).any(|held| held.vreg == vreg && !held.is_clean);
            if !is_unsaved {
                return Ok(());
            } else if block.is_cold > header.is_cold {
                // Warm code should not pay for it.
                break;
            }
            (outermost, around) = (around, header.outer);
        }
        if outermost == NONE {
            return self.edit(vreg, Action::Spill(reg));
        }
        let entering = &mut self.states[self.visits[outermost as usize].entering.range()];
        for held in entering.iter_mut().filter(|held| held.vreg == vreg) {
            (held.is_clean, held.is_stored_late) = (true, true);
        }
        self.needs.level = Needs::FRAME;
        Ok(())
    }

    fn entering(&self, header: u32) -> impl Iterator<Item = &super::Held> {
        self.states[self.visits[header as usize].entering.range()].iter()
    }

    /// Adds the stores that a loop has put off to the end of the edge into it.
    pub(super) fn store_before_loop(&mut self, header: u32) -> Result {
        let visit = self.visits[header as usize];
        let mut late = self.states[visit.entering.range()].iter().filter(|held| held.is_stored_late).peekable();
        if late.peek().is_none() {
            return Ok(());
        }
        let (entry, start) = (&mut self.machine.blocks[visit.last_jumper as usize], self.edits.len() as u32);
        self.edits.try_extend_from_within_copy(entry.edge_edits.range())?;
        for held in late {
            let before = entry.terminator() as u32;
            self.edits.try_push(Edit { before, vreg: held.vreg, action: Action::Spill(held.reg) })?;
        }
        entry.edge_edits = Span { start, end: self.edits.len() as u32 };
        Ok(())
    }
}
