//! The parallel move on an edge: stores first, then moves between registers, then loads and constants.

use arrayvec::ArrayVec;

use super::{Allocator, Held};
use crate::codegen::machine::{Action, Span};
use crate::codegen::{Kind, Reg, RegSet, VReg};
use crate::error;
use crate::error::Result;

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
        let block = self.machine.blocks[from as usize];
        let (to, start) = (block.successors[0], self.machine.edits.len() as u32);
        self.position = block.terminator() as u32;

        let (mut transfers, mut needed, mut unsaved) = (Transfers::new(), RegSet::EMPTY, self.occupied - self.clean);
        for &Held { vreg, reg, is_clean } in &self.states[entering.range()] {
            let source = self.reg_of(vreg).unwrap_or(Reg::NONE);
            needed |= RegSet::of(source);
            if !is_clean {
                unsaved -= RegSet::of(source);
            }
            if source != reg {
                transfers.push(Transfer { vreg, to: reg, from: source });
            }
        }
        for reg in unsaved {
            let vreg = self.holders[reg.index()];
            if self.liveness.is_live_into(vreg, to, &self.machine.blocks[to as usize]) {
                self.edit(vreg, Action::Spill(reg))?;
            }
        }
        self.pass_arguments(to, needed, &mut transfers)?;
        self.move_registers(&mut transfers)?;

        self.machine.blocks[from as usize].edge_edits = Span { start, end: self.machine.edits.len() as u32 };
        self.take_needs(from);
        Ok(())
    }

    /// Stores the arguments that go to slots, and adds the others to `transfers`.
    fn pass_arguments(&mut self, to: u32, mut needed: RegSet, transfers: &mut Transfers) -> Result {
        let pairs = self.machine.params(to).zip(self.machine.insts[self.position as usize].operands());
        let mut has_slots = false;
        for (param, arg) in pairs.clone() {
            let source = self.reg_of(self.machine.operands[arg].vreg).unwrap_or(Reg::NONE);
            self.machine.operands[arg].reg = source;
            needed |= RegSet::of(source);
            has_slots |= self.machine.operands[param].reg == Reg::NONE;
        }
        // On a back edge, a parameter that is only in its slot may be overwritten there before it is passed on.
        let (params_at, first_stash) = (self.machine.blocks[to as usize].insts.start, self.machine.vreg_count);
        let mut next_stash = first_stash;
        for is_stashing in [true, false] {
            for (param, arg) in pairs.clone().filter(|_| has_slots || !is_stashing) {
                let (param, arg) = (self.machine.operands[param], self.machine.operands[arg]);
                let is_param = self.life(arg.vreg).start == params_at && arg.vreg != param.vreg;
                let mut vreg = arg.vreg;
                if has_slots && is_param && arg.reg == Reg::NONE {
                    vreg = VReg::new(next_stash, vreg.kind());
                    next_stash += 1;
                    if is_stashing {
                        self.copy_slot(vreg, arg.vreg, needed, first_stash + pairs.len() as u32)?;
                    }
                }
                if is_stashing || param.reg == arg.reg && (param.reg != Reg::NONE || vreg == param.vreg) {
                    continue;
                } else if param.reg != Reg::NONE {
                    transfers.push(Transfer { vreg, to: param.reg, from: arg.reg });
                } else if arg.reg != Reg::NONE {
                    self.edit(param.vreg, Action::Spill(arg.reg))?;
                } else {
                    self.copy_slot(param.vreg, vreg, needed, first_stash + pairs.len() as u32)?;
                }
            }
            next_stash = first_stash;
        }
        if has_slots {
            self.machine.vreg_count += pairs.len() as u32 + 1;
        }
        if self.machine.vreg_count as usize > VReg::MAX_INDEX {
            return Err(error!(LimitExceeded, "the function has too many variables"));
        }
        Ok(())
    }

    /// Goes through a register that is not `needed`, or else borrows one, whose value waits in the slot `spare`.
    fn copy_slot(&mut self, to: VReg, from: VReg, needed: RegSet, spare: u32) -> Result {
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
            let read = transfers.iter().fold(RegSet::EMPTY, |read, transfer| read | RegSet::of(transfer.from));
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
