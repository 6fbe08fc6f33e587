//! What is true of a loop: how its values evolve, which conditions depend only on its counters, and where it accesses
//! memory. One forward walk finds it all. The result holds for any strip of iterations that passes its bounds.

mod bounds;
mod evolution;
mod finish;
mod recurrence;
mod streams;
mod walk;

use core::cell::Cell;

pub use bounds::{Bound, Limit, Purpose, Term};
pub use evolution::Evolution;
pub use finish::Finish;
pub use recurrence::Recurrence;
pub use streams::{Access, Stream};

use super::arithmetic::Stride;
use super::forest::Loop;
use crate::arena::{Arena, Box, Vec};
use crate::ir::{Block, Successors, Value, Walk};
use crate::stop::{Result, Stopped};

/// What to assume about the branches that depend only on counters and invariants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// Nothing: they stay branches, or become masks.
    None,
    /// Each goes to the side that has more accesses, as in the interior of a padded image.
    Heavy,
    /// Each goes to the other side.
    Light,
}

#[derive(Clone, Copy)]
pub struct Policy {
    pub split: Split,
    /// The target masks loads cheaply, so a conditional check that may well be out of range can stay in the loop.
    pub has_masks: bool,
}

/// What became of a `Check` or a `Branch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It depends on data.
    Open,
    /// Its condition has this value throughout a strip.
    Decided(bool),
}

#[derive(Clone, Copy)]
struct Facts {
    evolution: Evolution,
    /// How many operations it takes to compute from the variables.
    depth: u8,
    /// Another value that it equals throughout a strip, or itself.
    same: Value,
    outcome: Outcome,
}

#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// How many edges within a strip lead to the block.
    pub edges: u16,
    /// Every iteration that reaches the latch passes through it.
    pub always: bool,
    /// The most that an open condition which dominates its end could prove.
    guard: Guard,
}

/// Which accesses a condition may be all that keeps in bounds. It can be their own check, or have made the builder drop that.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Guard {
    #[default]
    Nothing,
    /// It compares 64-bit integers, so one may be the length of a slice that varies.
    FixedAddresses,
    /// It is about a counter, or about invariants alone.
    AllAddresses,
}

// In this order, what is read most has the shortest offsets.
#[repr(C)]
pub struct Analysis<'a> {
    pub l: &'a Loop<'a>,
    facts: &'a mut [Facts],
    /// The loads and stores with linear addresses, in order.
    pub accesses: Vec<'a, Access>,
    pub streams: Vec<'a, Stream>,
    pub bounds: Vec<'a, Bound>,
    reach: &'a mut [Reach],
    policy: Policy,
    /// Whether the walk has passed an open test that could be what makes a slice valid.
    may_be_in_doubtful_slice: bool,
    /// The blocks that a strip can run, in order.
    pub blocks: Vec<'a, Block>,
    /// The loop's variables that are not predictable.
    pub carried: Vec<'a, Value>,
    /// Conditions that are the same in all iterations, with the value that each must have.
    pub requirements: Vec<'a, (Value, bool, Purpose)>,
    /// Limits that must exceed a number, so that an index which is never above that number needs no check.
    pub ceilings: Vec<'a, (i64, Value)>,
    /// `Addressable` tests whose addresses are linear.
    pub lookups: Vec<'a, Value>,
    /// No bound on its iterations then bounds its time, so it must keep its poll.
    pub calls_host: bool,
    /// Linear values that a bound keeps from 0 to `i32::MAX`.
    pub small_counters: Vec<'a, Value>,
    pub recurrence: Option<Recurrence>,
    pub finish: Option<Finish>,
    /// How many conditions `policy.split` decided, and whether the other side of the only one may last long.
    pub splits: u32,
    pub has_long_other_side: bool,
    /// Why the loop does not get vector code, once a later step has found out.
    refusal: Cell<Option<&'static str>>,
}

impl<'a> Analysis<'a> {
    pub fn new(l: &'a Loop<'a>, policy: Policy, arena: Arena<'a>) -> Result<Box<'a, Self>> {
        let blank = Facts { evolution: Evolution::Varying, depth: 0, same: Value::NONE, outcome: Outcome::Open };
        let mut analysis = arena.boxed(Analysis {
            l,
            policy,
            facts: arena.filled(l.size(), blank)?,
            reach: arena.filled(l.size(), Reach::default())?,
            blocks: arena.vec(),
            bounds: arena.vec(),
            requirements: arena.vec(),
            ceilings: arena.vec(),
            lookups: arena.vec(),
            carried: arena.vec(),
            streams: arena.vec(),
            accesses: arena.vec(),
            may_be_in_doubtful_slice: false,
            calls_host: false,
            small_counters: arena.vec(),
            recurrence: None,
            finish: None,
            splits: 0,
            has_long_other_side: false,
            refusal: Cell::new(None),
        })?;
        analysis.walk()?;
        analysis.recurrence = analysis.find_recurrence();
        analysis.choose_finish();
        analysis.simplify_bounds();
        Ok(analysis)
    }

    pub fn evolution(&self, value: Value) -> Evolution {
        match self.l.slot(value) {
            Some(slot) => self.facts[slot].evolution,
            None if self.l.is_nested(value) => Evolution::Varying,
            None => Evolution::Fixed,
        }
    }

    pub fn is_fixed(&self, value: Value) -> bool {
        matches!(self.evolution(value), Evolution::Fixed)
    }

    pub fn is_predictable(&self, value: Value) -> bool {
        self.evolution(value).is_predictable()
    }

    /// Whether it moves by a constant other than 0 in each iteration.
    pub fn has_known_stride(&self, value: Value) -> bool {
        matches!(self.evolution(value), Evolution::Linear(Stride::Known(_)))
    }

    /// Whether a check or a branch is still made in each iteration.
    pub fn is_open(&self, test: Value) -> bool {
        matches!(self.outcome(test), Outcome::Open)
    }

    /// Stops the planning of vector code, which [`Analysis::refusal`] then tells from a failure.
    #[inline(never)]
    pub fn refuse(&self, why: &'static str) -> Stopped {
        self.refusal.set(Some(why));
        Stopped
    }

    /// The reason that was given to [`Analysis::refuse`]. Without one, the whole compilation has stopped.
    pub fn refusal(&self, stopped: Stopped) -> Result<&'static str> {
        self.refusal.get().ok_or(stopped)
    }

    /// The earliest value that `value` is known to equal throughout a strip.
    pub fn resolve(&self, value: Value) -> Value {
        self.l.slot(value).map(|slot| self.facts[slot].same).filter(|&same| same != Value::NONE).unwrap_or(value)
    }

    pub fn outcome(&self, test: Value) -> Outcome {
        self.l.slot(test).map_or(Outcome::Open, |slot| self.facts[slot].outcome)
    }

    pub fn reach(&self, block: Block) -> Reach {
        self.reach[self.l.block_slot(block)]
    }

    /// The successors of `block` that a strip can go to, exits included.
    pub fn successors(&self, block: Block) -> Successors {
        let mut successors = self.l.successors(block);
        if let Outcome::Decided(truth) = self.outcome(self.l.f[block].terminator) {
            successors.remove(usize::from(truth));
        }
        successors
    }

    /// The predecessors of a block other than the header that a strip can come from.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone + '_ {
        let is_taken = move |&pred: &Block| {
            self.l.holds(pred) && self.reach(pred).edges > 0 && self.successors(pred).contains(&block)
        };
        self.l.cfg.preds(block).iter().copied().filter(is_taken)
    }

    /// The instructions that a strip can run, in order.
    pub fn instructions(&self) -> Walk<'_> {
        self.l.f.bodies(&self.blocks)
    }

    /// Whether the data can make it leave by a branch.
    pub fn has_open_exit(&self) -> bool {
        self.blocks.iter().any(|&block| self.successors(block).iter().any(|&next| !self.l.holds(next)))
    }

    pub fn access(&self, value: Value) -> Option<&Access> {
        self.accesses.iter().find(|access| access.value == value)
    }

    pub fn stream(&self, access: &Access) -> &Stream {
        &self.streams[usize::from(access.stream)]
    }
}
