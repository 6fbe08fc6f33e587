//! The parallel move on an edge: stores first, then moves between registers, then loads and constants.

use arrayvec::ArrayVec;

use super::Allocator;
use crate::codegen::machine::{Action, Span};
use crate::codegen::registers::Regs;
use crate::codegen::{Kind, Reg, VReg};
use crate::error;
use crate::stop::Result;

#[derive(Clone, Copy)]
struct Transfer {
    vreg: VReg,
    to: Reg,
    /// `Reg::NONE` if it must be fetched.
    from: Reg,
}

type Transfers = ArrayVec<Transfer, { Reg::COUNT }>;

impl Allocator<'_, '_> {
    /// Makes the registers at the end of `from` into `entering`, and passes its arguments.
    pub(super) fn resolve_edge(&mut self, from: u32, entering: Span) -> Result {
        self.load_end_of(from);
        let block = &self.machine.blocks[from as usize];
        let (to, start) = (block.successors[0], self.machine.edits.len() as u32);
        self.position = block.terminator() as u32;

        let (mut transfers, mut needed, mut unsaved) = (Transfers::new(), Regs::EMPTY, self.occupied - self.clean);
        for &held in &self.states[entering.range()] {
            let (vreg, reg, is_clean) = (held.vreg(), held.reg(), held.is_clean());
            let source = self.reg_of(vreg).unwrap_or(Reg::NONE);
            needed |= Regs::of(source);
            if !is_clean {
                unsaved -= Regs::of(source);
            }
            if source != reg {
                transfers.push(Transfer { vreg, to: reg, from: source });
            }
        }
        let entry = self.liveness.entry(to, &self.machine.blocks);
        for reg in unsaved {
            if entry.is_live(self.life(self.holders[reg.index()])) {
                self.spill(reg)?;
            }
        }
        self.pass_arguments(to, needed, &mut transfers)?;
        self.move_registers(&mut transfers)?;

        self.machine.blocks[from as usize].edge_edits = Span { start, end: self.machine.edits.len() as u32 };
        self.take_needs(from);
        Ok(())
    }

    /// Stores the arguments that go to slots, and adds the others to `transfers`.
    fn pass_arguments(&mut self, to: u32, mut needed: Regs, transfers: &mut Transfers) -> Result {
        let pairs = self.machine.params(to).zip(self.machine.insts[self.position as usize].operands());
        let (start, mut has_slots) = (transfers.len(), false);
        for (param, arg) in pairs.clone() {
            let (to, vreg) = (self.machine.operands[param].reg, self.machine.operands[arg].vreg);
            let from = self.reg_of(vreg).unwrap_or(Reg::NONE);
            needed |= Regs::of(from);
            has_slots |= to == Reg::NONE;
            if to != Reg::NONE && to != from {
                transfers.push(Transfer { vreg, to, from });
            }
        }
        if has_slots { self.store_arguments(to, needed, &mut transfers[start..]) } else { Ok(()) }
    }

    /// On a back edge, a parameter that is only in its slot may be overwritten there before it is passed on, so it is
    /// first stashed in the slot of a temporary.
    #[inline(never)]
    fn store_arguments(&mut self, to: u32, needed: Regs, transfers: &mut [Transfer]) -> Result {
        let params = self.machine.params(to);
        let pairs = params.clone().zip(self.machine.insts[self.position as usize].operands());
        let (first_param, first_stash) = (self.machine.operands[params.start].vreg.index(), self.machine.vreg_count);
        let spare = first_stash + params.len() as u32;
        self.machine.vreg_count = spare + 1;
        if spare as usize >= VReg::MAX_INDEX {
            return Err(self.machine.stop(error!(LimitExceeded, "the function has too many variables")));
        }
        let source = |allocator: &Self, vreg: VReg| {
            let position = vreg.index().wrapping_sub(first_param);
            let is_stashed = position < params.len() && allocator.reg_of(vreg).is_none();
            if is_stashed { VReg::new(first_stash + position as u32, vreg.kind()) } else { vreg }
        };
        for (param, arg) in pairs.clone() {
            let (param, arg) = (self.machine.operands[param], self.machine.operands[arg].vreg);
            if source(self, arg) != arg && (arg != param.vreg || param.reg != Reg::NONE) {
                self.copy_slot(source(self, arg), arg, needed, spare)?;
            }
        }
        transfers.iter_mut().for_each(|transfer| transfer.vreg = source(self, transfer.vreg));
        for (param, arg) in pairs {
            let (param, arg) = (self.machine.operands[param], self.machine.operands[arg].vreg);
            match self.reg_of(arg) {
                _ if param.reg != Reg::NONE || arg == param.vreg => {}
                Some(reg) => self.edit(param.vreg, Action::Spill(reg))?,
                None => self.copy_slot(param.vreg, source(self, arg), needed, spare)?,
            }
        }
        Ok(())
    }

    /// Goes through a register that is not `needed`, or else borrows one, whose value waits in the slot `spare`.
    fn copy_slot(&mut self, to: VReg, from: VReg, needed: Regs, spare: u32) -> Result {
        let class = self.classes[to.class() as usize];
        let through = self.cheapest(class - needed).or(class.first()).unwrap_or(Reg::NONE);
        let borrowed = needed.contains(through).then(|| VReg::new(spare, self.holders[through.index()].kind()));
        borrowed.map_or(Ok(()), |borrowed| self.edit(borrowed, Action::Spill(through)))?;
        self.fetch(through, from)?;
        self.edit(to, Action::Spill(through))?;
        borrowed.map_or(Ok(()), |borrowed| self.edit(borrowed, Action::Reload(through)))
    }

    /// A move may go once no other reads its destination. When none may, all that are left form cycles.
    fn move_registers(&mut self, transfers: &mut Transfers) -> Result {
        while let Some(first) = transfers.iter().position(|transfer| transfer.from != Reg::NONE) {
            let read = transfers.iter().fold(Regs::EMPTY, |read, transfer| read | Regs::of(transfer.from));
            let ready = transfers.iter().position(|transfer| transfer.from != Reg::NONE && !read.contains(transfer.to));
            let Transfer { vreg, to, from } = transfers.swap_remove(ready.unwrap_or(first));
            if ready.is_some() {
                self.edit(vreg, Action::Move { to, from })?;
                continue;
            }
            let mut kind: Kind = vreg.kind();
            for displaced in transfers.iter_mut().filter(|transfer| transfer.from == to) {
                displaced.from = from;
                kind = core::cmp::max_by_key(kind, displaced.vreg.kind(), |kind| kind.bytes());
            }
            transfers.retain(|transfer| transfer.to != transfer.from);
            self.edit(VReg::new(0, kind), Action::Swap(to, from))?;
        }
        transfers.iter().try_for_each(|transfer| self.fetch(transfer.to, transfer.vreg))
    }
}
