//! Choosing where values are at the start of a block that is jumped to: a merge, or a loop's header.

use arrayvec::ArrayVec;

use super::{Allocator, Held};
use crate::codegen::machine::{BlockInfo, NONE, Opcode, Span};
use crate::codegen::operand::{Constraint, Role};
use crate::codegen::{Reg, RegSet, VReg};
use crate::error::Result;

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
    fixed: RegSet,
    has_call: bool,
}

impl Allocator<'_, '_> {
    /// Resolves the forward edges into a block, and leaves the registers as they are at its start.
    pub(super) fn join(&mut self, number: u32) -> Result {
        let block = self.machine.blocks[number as usize];
        let main = self.jumpers(number).min_by_key(|&from| (self.machine.blocks[from as usize].is_cold, from));
        let main = main.unwrap_or(0);
        self.load_end_of(main);
        let mut wanted = Wanted::new();
        for reg in self.occupied {
            let vreg = self.holders[reg.index()];
            if self.liveness.is_live_into(vreg, number, &block) {
                wanted.push(Held { vreg, reg, is_clean: self.clean.contains(reg) });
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
        self.states.try_extend_from_slice_copy(&wanted)?;
        let entering = Span { start, end: self.states.len() as u32 };
        if block.header == number {
            (self.visits[number as usize].entering, self.visits[number as usize].reserved) = (entering, taken);
            wanted.iter().for_each(|held| self.liveness.lives[held.vreg.index()].wish = held.reg);
        }
        self.resolve_edges(number, main, entering)
    }

    fn resolve_edges(&mut self, number: u32, main: u32, entering: Span) -> Result {
        self.resolve_edge(main, entering)?;
        let mut from = self.visits[number as usize].last_jumper;
        while from != NONE {
            if from != main {
                self.resolve_edge(from, entering)?;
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
        let reserved = self.visits.get(block.header as usize).map_or(RegSet::EMPTY, |header| header.reserved);
        let is_rival = |&from: &u32| from != main && self.machine.blocks[from as usize].is_cold <= block.is_cold;
        wanted.retain(|held| {
            let is_constant = self.life(held.vreg).is_constant();
            if !held.is_clean || is_constant && reserved.contains(held.reg) {
                return true;
            }
            let mut others = self.jumpers(number).filter(is_rival).map(|from| {
                self.states[self.visits[from as usize].leaving.range()].iter().find(|other| other.vreg == held.vreg)
            });
            if is_constant {
                return others.all(|other| other.is_some());
            }
            let mut is_everywhere = true;
            for other in others {
                is_everywhere &= other.is_some();
                held.is_clean &= other.is_none_or(|other| other.is_clean);
            }
            is_everywhere || !held.is_clean || reserved.contains(held.reg)
        });
    }

    fn measure_loop(&self, number: u32, demand: &mut Demand) {
        let header = &self.machine.blocks[number as usize];
        for at in number..=header.last {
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
                    demand.fixed |= RegSet::of(operand.fixed_reg());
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
        let mut room = [0, 1, 2].map(|class| {
            let (all, fixed) = (self.classes[class], (self.classes[class] & demand.fixed).len());
            if demand.has_call {
                return (all & self.machine.abi.kept_by_calls).len().saturating_sub(demand.crossing[class]);
            }
            let room = all.len().saturating_sub(demand.peak[class] + fixed.min(1));
            let count = invariants.iter().filter(|(vreg, _)| vreg.class() as usize == class).count() as u32;
            if count > room { room.saturating_sub(1) } else { room }
        });
        let mut is_short = [false; 3];
        let passing = core::mem::take(wanted);
        while let Some(best) = (0..invariants.len()).rev().max_by_key(|&at| invariants[at].1) {
            let (vreg, _) = invariants.remove(best);
            let class = vreg.class() as usize;
            is_short[class] |= room[class] == 0;
            if room[class] > 0 {
                room[class] -= 1;
                let reg = self.reg_of(vreg).unwrap_or(Reg::NONE);
                wanted.push(Held { vreg, reg, is_clean: reg == Reg::NONE || self.clean.contains(reg) });
            }
        }
        // If one is evicted after all, the loop should not have to store it each time.
        wanted.iter_mut().for_each(|held| held.is_clean |= is_short[held.vreg.class() as usize] && !demand.has_call);
        for is_clean in [false, true] {
            for held in passing.iter().filter(|held| held.is_clean == is_clean) {
                let room = &mut room[held.vreg.class() as usize];
                let is_invariant = || demand.invariants.iter().any(|&(vreg, _)| vreg == held.vreg);
                if *room > 0 && !self.life(held.vreg).is_constant() && !is_invariant() {
                    *room -= 1;
                    wanted.push(*held);
                }
            }
        }
    }

    /// What a crowded loop never reads would be spilled in each iteration, and fetched on its back edge.
    fn choose_for_outer_loop(&self, number: u32, wanted: &mut Wanted) {
        /// Beyond this many blocks, it is taken to be crowded, which keeps deep nests linear.
        const MAX_BLOCKS: u32 = 128;
        let last = self.machine.blocks[number as usize].last;
        let mut is_crowded = [last - number > MAX_BLOCKS; 3];
        for at in (number..=last.min(number + MAX_BLOCKS)).map(|at| at as usize) {
            if self.machine.blocks[at].is_innermost && !self.machine.blocks[at].is_cold {
                let (counts, params) = (self.liveness.live_in[at].counts(), self.machine.params(at as u32).len());
                for class in 0..3 {
                    is_crowded[class] |= counts[class] + params.min(4) as u32 + SPARE > self.classes[class].len();
                }
            }
        }
        wanted.retain(|held| {
            let life = self.life(held.vreg);
            let is_read = life.is_in(&self.liveness.read_in_loop[number as usize]);
            !life.is_constant() && (is_read || !is_crowded[held.vreg.class() as usize])
        });
    }

    /// Values stay where the main edge has them if they can. Those that find no register go to their slots.
    /// Gives all the registers that are taken.
    fn assign(&mut self, number: u32, main: u32, wanted: &mut Wanted, demand: &Demand) -> RegSet {
        let mut free = self.machine.abi.allocatable;
        let allowed = if demand.has_call { free & self.machine.abi.kept_by_calls } else { free } - demand.fixed;
        let spare = if self.machine.blocks[number as usize].is_innermost { SPARE } else { 0 };
        for held in wanted.iter_mut() {
            held.reg = if allowed.contains(held.reg) { held.reg } else { Reg::NONE };
            free -= RegSet::of(held.reg);
        }
        let args = self.machine.insts[self.machine.blocks[main as usize].terminator()].operands();
        let mut room = self.classes.map(|class| class.len().saturating_sub(spare));
        for is_staying in [true, false] {
            for (at, arg) in self.machine.params(number).zip(args.clone()) {
                let (param, arg) = (self.machine.operands[at], self.machine.operands[arg].vreg);
                let class = param.vreg.class() as usize;
                if param.reg != Reg::NONE || room[class] == 0 {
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
                    free -= RegSet::of(reg);
                    room[class] -= 1;
                }
            }
        }
        wanted.retain(|held| {
            if held.reg == Reg::NONE {
                held.reg = self.cheapest(free & allowed & held.vreg.class().into()).unwrap_or(Reg::NONE);
                free -= RegSet::of(held.reg);
            }
            held.reg != Reg::NONE
        });
        self.machine.abi.allocatable - free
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
