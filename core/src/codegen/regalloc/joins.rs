//! Choosing where values are at the start of a block that is jumped to: a merge, or a loop's header.

use arrayvec::ArrayVec;

use super::{Allocator, Held, Loop};
use crate::codegen::machine::{BlockInfo, NONE, Needs, Opcode, Span};
use crate::codegen::operand::{Constraint, Role};
use crate::codegen::registers::Regs;
use crate::codegen::{Reg, VReg};
use crate::stop::Result;

/// A loop that cannot keep all its values in registers leaves this many free, for fetching the others.
const SPARE: u32 = 2;

/// The values that should be in registers, other than parameters. Those that are not yet have `Reg::NONE`.
type Wanted = ArrayVec<Held, { Reg::COUNT }>;

/// What the blocks of an innermost loop need, unless they are colder than its header.
#[derive(Default)]
struct Demand {
    /// The values from outside that it reads, each with what a register would be worth to it.
    invariants: ArrayVec<(VReg, u32), 64>,
    /// For each class, the most values of its own that are live at once, and how many of them outlive a call.
    peak: [u32; 3],
    crossing: [u32; 3],
    /// The registers that its instructions fix.
    fixed: Regs,
    has_call: bool,
}

impl Allocator<'_, '_> {
    /// Resolves the forward edges into a block, and leaves the registers as they are at its start.
    #[inline(never)]
    pub(super) fn join(&mut self, number: u32) -> Result {
        let block = self.machine.blocks[number as usize];
        let rank = |from: u32| u64::from(self.machine.blocks[from as usize].is_cold) << 32 | u64::from(from);
        // Only reachable blocks are laid out, so there is a jumper.
        let main = self.jumpers(number).map(rank).fold(u64::MAX, u64::min) as u32;
        self.load_end_of(main);
        let (mut wanted, entry) = (Wanted::new(), self.liveness.entry(number, &self.machine.blocks));
        for reg in self.occupied {
            let vreg = self.holders[reg.index()];
            if entry.is_live(self.life(vreg)) {
                wanted.push(Held::new(vreg, reg, self.clean.contains(reg)));
            }
        }
        let mut demand = Demand::default();
        if block.is_innermost {
            self.measure_loop(number, &mut demand);
            self.choose_for_inner_loop(&demand, &mut wanted);
        } else if block.header == number {
            self.choose_for_outer_loop(number, &mut wanted);
        }
        self.agree_with_other_edges(number, main, &mut wanted);
        let taken = self.assign(number, main, &mut wanted, &demand);

        let start = self.states.len() as u32;
        self.states.try_extend_from_slice(&wanted)?;
        let entering = Span { start, end: self.states.len() as u32 };
        if block.header == number {
            self.loops[block.loop_number as usize] = Loop { entering, reserved: taken, entry: main };
            wanted.iter().for_each(|held| self.liveness.lives[held.vreg().index()].wish = held.reg());
        }
        self.resolve_edges(number, main, entering)
    }

    fn resolve_edges(&mut self, number: u32, main: u32, entering: Span) -> Result {
        self.resolve_edge(main, entering)?;
        let (mut from, mut resolved) = (self.visits[number as usize].last_jumper, main);
        while from != NONE {
            if self.are_alike(from, resolved) {
                let BlockInfo { edge_edits, needs, .. } = self.machine.blocks[resolved as usize];
                self.machine.blocks[from as usize].edge_edits = edge_edits;
                self.machine.blocks[from as usize].needs.include(needs);
            } else if from != main {
                self.resolve_edge(from, entering)?;
                resolved = from;
            }
            from = self.visits[from as usize].earlier_jumper;
        }
        self.restore_state(entering);
        for at in self.machine.params(number) {
            let param = self.machine.operands[at];
            if param.reg != Reg::NONE && !param.dies() {
                self.hold(param.reg, param.vreg, false);
            }
        }
        Ok(())
    }

    /// Whether one edge can use the edits of another that is nothing else. Slots are shared by the positions of the
    /// edits that touch them, so there must be none such.
    fn are_alike(&self, from: u32, resolved: u32) -> bool {
        let (block, other) = (&self.machine.blocks[from as usize], &self.machine.blocks[resolved as usize]);
        let args = |block: &BlockInfo| self.machine.operands_of(block.terminator()).iter().map(|arg| arg.vreg);
        let is_same_state = self.visits[from as usize].leaving == self.visits[resolved as usize].leaving;
        is_same_state
            && other.insts.len() == 1
            && other.needs.level < Needs::FRAME
            && args(block).zip(args(other)).all(|(own, others)| own == others)
    }

    pub(super) fn load_end_of(&mut self, block: u32) {
        if self.block != block {
            self.restore_state(self.visits[block as usize].leaving);
            self.block = block;
        }
    }

    /// The blocks that jump forward to this one.
    fn jumpers(&self, number: u32) -> impl Iterator<Item = u32> {
        let known = |block: u32| (block != NONE).then_some(block);
        let last = known(self.visits[number as usize].last_jumper);
        core::iter::successors(last, move |&from| known(self.visits[from as usize].earlier_jumper))
    }

    /// No other edge should have to store a value just to call it clean, or to make a constant that may not be needed.
    fn agree_with_other_edges(&self, number: u32, main: u32, wanted: &mut Wanted) {
        let block = &self.machine.blocks[number as usize];
        let reserved = self.loop_of(number).reserved;
        let is_rival = |&from: &u32| from != main && self.machine.blocks[from as usize].is_cold <= block.is_cold;
        retain(wanted, &mut |held| {
            let (vreg, is_constant) = (held.vreg(), self.life(held.vreg()).is_constant());
            if !held.is_clean() || is_constant && reserved.contains(held.reg()) {
                return true;
            }
            let mut others = self.jumpers(number).filter(is_rival).map(|from| {
                self.states[self.visits[from as usize].leaving.range()].iter().find(|other| other.vreg() == vreg)
            });
            if is_constant {
                return others.all(|other| other.is_some());
            }
            let mut is_everywhere = true;
            for other in others {
                is_everywhere &= other.is_some();
                if other.is_some_and(|other| !other.is_clean()) {
                    held.bits &= !Held::CLEAN;
                }
            }
            is_everywhere || !held.is_clean() || reserved.contains(held.reg())
        });
    }

    fn measure_loop(&self, number: u32, demand: &mut Demand) {
        let header = &self.machine.blocks[number as usize];
        for at in number..header.last + 1 {
            let block = &self.machine.blocks[at as usize];
            if block.is_cold <= header.is_cold {
                let own = self.liveness.live_in[at as usize].without(self.liveness.live_in[number as usize]);
                self.measure_block(block, own.counts(), header.insts.start, demand);
            }
        }
    }

    fn measure_block(&self, block: &BlockInfo, mut live: [u32; 3], loop_start: u32, demand: &mut Demand) {
        for inst in &self.machine.insts[block.insts.range()] {
            let operands = &self.machine.operands[inst.operands()];
            let (mut during, mut dead) = (live, [0; 3]);
            demand.has_call |= inst.opcode == Opcode::Call;
            for operand in operands {
                let (class, life) = (operand.vreg.class() as usize, self.life(operand.vreg));
                if operand.constraint == Constraint::Fixed {
                    demand.fixed |= Regs::of(operand.fixed_reg());
                }
                dead[class] += u32::from(operand.dies());
                if operand.role != Role::Read {
                    let is_copy =
                        operand.constraint == Constraint::Reuse && !operands[operand.reused_position()].dies();
                    let is_apart = operand.role == Role::WriteEarly || operand.dies() || is_copy;
                    during[class] += u32::from(is_apart);
                    live[class] += 1;
                    demand.crossing[class] += u32::from(life.crosses_call());
                } else if life.start < loop_start && operand.constraint != Constraint::Exit {
                    let is_free_in_memory = operand.constraint == Constraint::Any && !life.is_constant();
                    demand.note_invariant(operand.vreg, if is_free_in_memory { 2 } else { 3 });
                }
            }
            for class in 0..3 {
                live[class] = live[class].saturating_sub(dead[class]);
                demand.peak[class] = demand.peak[class].max(during[class]).max(live[class]);
            }
        }
    }

    /// The loop's own values come first, then what it reads most, and last what only passes through.
    fn choose_for_inner_loop(&self, demand: &Demand, wanted: &mut Wanted) {
        let mut invariants = demand.invariants.clone();
        let mut room: [u32; 3] = core::array::from_fn(|class| {
            let (all, fixed) = (self.classes[class], (self.classes[class] & demand.fixed).len());
            if demand.has_call {
                return (all & self.kept_by_calls).len().saturating_sub(demand.crossing[class]);
            }
            let room = all.len().saturating_sub(demand.peak[class] + fixed.min(1));
            let count = invariants.iter().filter(|(vreg, _)| vreg.class() as usize == class).count() as u32;
            if count > room { room.saturating_sub(1) } else { room }
        });
        let passing = core::mem::take(wanted);
        while let Some(best) = (0..invariants.len()).rev().max_by_key(|&at| invariants[at].1) {
            let (vreg, _) = invariants.remove(best);
            let class = vreg.class() as usize;
            if room[class] > 0 {
                room[class] -= 1;
                let reg = self.reg_of(vreg).unwrap_or(Reg::NONE);
                wanted.push(Held::new(vreg, reg, reg == Reg::NONE || self.clean.contains(reg)));
            }
        }
        for &is_clean in &[false, true] {
            for held in passing.iter().filter(|held| held.is_clean() == is_clean) {
                let room = &mut room[held.vreg().class() as usize];
                let is_invariant = || demand.invariants.iter().any(|&(vreg, _)| vreg == held.vreg());
                if *room > 0 && !self.life(held.vreg()).is_constant() && !is_invariant() {
                    *room -= 1;
                    wanted.push(*held);
                }
            }
        }
    }

    /// What a loop has no room for would be evicted in each iteration, and fetched on its back edge. So as many values
    /// as are too many give way now, if it never reads them.
    fn choose_for_outer_loop(&self, number: u32, wanted: &mut Wanted) {
        /// Only so many of its blocks are looked at, which keeps deep nests linear.
        const MAX_BLOCKS: u32 = 128;
        let (header, through) = (&self.machine.blocks[number as usize], self.liveness.live_in[number as usize]);
        let mut demand = [0; 3];
        for at in number..header.last.min(number + MAX_BLOCKS) + 1 {
            let block = &self.machine.blocks[at as usize];
            if block.is_innermost && block.is_cold <= header.is_cold {
                let mut own = self.liveness.live_in[at as usize].without(through).counts();
                self.machine.operands[self.machine.params(at)]
                    .iter()
                    .for_each(|param| own[param.vreg.class() as usize] += 1);
                demand = core::array::from_fn(|class| demand[class].max(own[class] + 1));
            }
        }
        retain(wanted, &mut |held| !self.life(held.vreg()).is_constant());
        wanted.iter().for_each(|held| demand[held.vreg().class() as usize] += 1);
        let mut excess = demand;
        excess.iter_mut().zip(&self.classes).for_each(|(excess, class)| *excess = excess.saturating_sub(class.len()));
        for &must_be_clean in &[true, false] {
            retain(wanted, &mut |held| {
                let excess = &mut excess[held.vreg().class() as usize];
                let is_read = self.life(held.vreg()).is_in(&self.liveness.read_in_loop[header.loop_number as usize]);
                let gives_way = *excess > 0 && !is_read && held.is_clean() >= must_be_clean;
                *excess -= u32::from(gives_way);
                !gives_way
            });
        }
    }

    /// Values stay where the main edge has them if they can. Those that find no register go to their slots.
    /// Gives all the registers that are taken.
    fn assign(&mut self, number: u32, main: u32, wanted: &mut Wanted, demand: &Demand) -> Regs {
        let mut free = self.allocatable;
        let allowed = if demand.has_call { free & self.kept_by_calls } else { free } - demand.fixed;
        let spare = if self.machine.blocks[number as usize].is_innermost { SPARE } else { 0 };
        for held in wanted.iter_mut() {
            held.set_reg(if allowed.contains(held.reg()) { held.reg() } else { Reg::NONE });
            free -= Regs::of(held.reg());
        }
        let args = self.machine.insts[self.machine.blocks[main as usize].terminator()].operands();
        let mut taken = [spare; 3];
        for &is_staying in &[true, false] {
            for (at, arg) in self.machine.params(number).zip(args.clone()) {
                let (param, arg) = (self.machine.operands[at], self.machine.operands[arg].vreg);
                let class = param.vreg.class() as usize;
                if param.reg != Reg::NONE || taken[class] >= self.classes[class].len() {
                    continue;
                }
                let mut choices = free & self.classes[class];
                if demand.has_call {
                    let crosses_call = self.life(param.vreg).crosses_call();
                    choices = if crosses_call { choices & allowed } else { choices - allowed };
                } else if !(choices & allowed).is_empty() {
                    choices = choices & allowed;
                }
                let current = self.reg_of(arg).filter(|&reg| choices.contains(reg));
                let other = || self.wished_for(param.vreg, choices).or(self.cheapest(choices));
                if let Some(reg) = if is_staying { current } else { other() } {
                    (self.machine.operands[at].reg, self.liveness.lives[param.vreg.index()].wish) = (reg, reg);
                    free -= Regs::of(reg);
                    taken[class] += 1;
                }
            }
        }
        retain(wanted, &mut |held| {
            if held.reg() == Reg::NONE {
                held.set_reg(
                    self.cheapest(free & allowed & self.classes[held.vreg().class() as usize]).unwrap_or(Reg::NONE),
                );
                free -= Regs::of(held.reg());
            }
            held.reg() != Reg::NONE
        });
        self.allocatable - free
    }
}

impl Demand {
    fn note_invariant(&mut self, vreg: VReg, worth: u32) {
        match self.invariants.iter_mut().find(|(other, _)| *other == vreg) {
            Some((_, total)) => *total += worth,
            // Those that do not fit would find no register either.
            None => drop(self.invariants.try_push((vreg, worth))),
        }
    }
}

/// One routine for all four uses: `ArrayVec::retain` takes 300 bytes at each.
fn retain(wanted: &mut Wanted, is_kept: &mut dyn FnMut(&mut Held) -> bool) {
    for mut held in core::mem::take(wanted).iter().copied() {
        if is_kept(&mut held) {
            wanted.push(held);
        }
    }
}
