//! The exit that a strip can take by itself, without handing over to the loop as written.

use super::{Analysis, Bound, Evolution, Outcome, Purpose};
use crate::ir::ranges::range_of;
use crate::ir::{Block, Effect, Op, Value};
use crate::loops::arithmetic::{Side, Stride};

#[derive(Clone, Copy, Debug)]
pub struct Finish {
    /// The block that the exit's branch ends.
    pub block: Block,
    /// The test follows all of an iteration's work. Otherwise it precedes it all.
    pub is_at_bottom: bool,
    /// The loop is sure to leave once the test's bound has run out of room.
    pub is_exact: bool,
}

impl Analysis<'_> {
    #[inline(never)]
    pub(super) fn choose_finish(&mut self) {
        let (l, f) = (self.l, self.l.f);
        let is_idle = |&value: &Value| f[value].op.effect() == Effect::Pure || f[value].op == Op::Poll;
        if self.is_decided_exit(l.header) && f.body(l.header).iter().all(is_idle) {
            self.finish = Some(Finish { block: l.header, is_at_bottom: false, is_exact: self.is_exact(l.header) });
        } else if let Some(block) = self.bottom_exit() {
            self.finish = Some(Finish { block, is_at_bottom: true, is_exact: self.is_exact(block) });
            self.look_back(f[block].terminator);
        }
    }

    fn is_decided_exit(&self, block: Block) -> bool {
        !self.is_open(self.l.f[block].terminator) && self.l.landing(block).is_some()
    }

    /// Whether the room of its one exit test is exactly how often the loop runs, unless it leaves some other way.
    pub fn has_exact_count(&self) -> bool {
        self.finish.is_some_and(|finish| finish.is_exact)
            && self.bounds.iter().filter(|bound| bound.is_exit()).count() == 1
    }

    /// How often the loop runs, if its counter goes from one constant to another. Nothing relies on this being exact.
    #[inline(always)]
    pub fn likely_count(&self) -> Option<u32> {
        let (l, exit) = (self.l, self.bounds.iter().find(|bound| bound.is_exit())?);
        let Stride::Known(stride) = exit.stride else { return None };
        let start = l.is_variable(exit.term.value).then(|| l.initial(exit.term.value))?;
        let room =
            self.limit_range(exit.limit).constant()?.wrapping_sub(l.f.constant(start)?.wrapping_add(exit.offset));
        let room = u32::try_from(room.unsigned_abs().checked_sub(exit.relation.strict.into())?).ok()?;
        room.checked_div(stride.unsigned_abs() as u32)?.checked_add(1)
    }

    fn bounds_of(&self, branch: Value) -> impl Iterator<Item = &Bound> {
        self.bounds.iter().filter(move |bound| bound.purpose == Purpose::Exit(branch))
    }

    /// An exit after which an iteration only moves its counters, and that needs only what a strip knows at its end.
    fn bottom_exit(&self) -> Option<Block> {
        let (l, f) = (self.l, self.l.f);
        let is_idle = |&value: &Value| self.is_predictable(value) || f[value].op == Op::Poll;
        let works = |block: Block| f.ending(block) == Op::Branch;
        let at = self.blocks.iter().rposition(|&block| works(block))?;
        let block = self.blocks[at];
        let landing = l.landing(block)?;
        let is_known = |value: Value| {
            self.is_predictable(value)
                || l.variables().iter().any(|&variable| self.resolve(l.next(variable)) == self.resolve(value))
        };
        let is_linear = |bound: &Bound| self.has_known_stride(bound.term.value);
        (self.is_decided_exit(block)
            && f.bodies(&self.blocks[at + 1..]).all(|value| is_idle(&value))
            && l.escapes_to(landing).all(is_known)
            && self.bounds_of(f[block].terminator).count() == 1
            && self.bounds_of(f[block].terminator).all(is_linear)
            && f.args(f.condition(block)).iter().all(|&arg| self.is_predictable(arg)))
        .then_some(block)
    }

    /// An iteration runs if the one before it passed the test at the bottom, so the bound moves back one step.
    /// That asks the same of the iteration before the strip's first, which is more than is needed.
    fn look_back(&mut self, branch: Value) {
        for bound in self.bounds.iter_mut().filter(|bound| bound.purpose == Purpose::Exit(branch)) {
            if let Stride::Known(stride) = bound.stride {
                bound.offset -= stride;
            }
        }
    }

    fn may_be_extended(&self, value: Value, depth: u32) -> bool {
        let (f, value) = (self.l.f, self.resolve(value));
        !self.is_fixed(value)
            && (depth == 0
                || matches!(f[value].op, Op::ExtendS | Op::ExtendU)
                || f.args(value).iter().any(|&arg| self.may_be_extended(arg, depth - 1)))
    }

    /// One step past its room, a value is beyond its limit by less than a stride. The test then fails, unless the
    /// value has stepped over a `!=` limit, or it or a narrower value that it is made from has wrapped.
    fn is_exact(&self, block: Block) -> bool {
        let f = self.l.f;
        let (branch, condition) = (f[block].terminator, f.condition(block));
        let Outcome::Decided(truth) = self.outcome(branch) else { return false };
        let Some((value, relation, limit)) = self.as_relation(condition, truth) else { return false };
        let (Evolution::Linear(Stride::Known(stride)), Evolution::Fixed) =
            (self.evolution(value), self.evolution(limit))
        else {
            return false;
        };
        if relation.side == if stride > 0 { Side::Above } else { Side::Below } || self.may_be_extended(value, 4) {
            return false;
        }
        let (lane, range) = (f.ty(value).lane(), range_of(f, limit));
        let overshoot = stride.abs() - i64::from(relation.strict);
        let least = if relation.signed { lane.signed_min() } else { 0 };
        overshoot == 0
            || relation.side != Side::Either
                && range.min >= least
                && if stride > 0 { range.max <= lane.signed_max() - overshoot } else { range.min >= least + overshoot }
    }
}
