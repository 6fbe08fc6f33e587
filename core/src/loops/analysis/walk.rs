//! The walk over a loop's blocks, which decides the checks and branches that depend only on counters and invariants.

use super::{Analysis, Evolution, Guard, Outcome, Purpose, Split};
use crate::ir::ranges::range_of;
use crate::ir::{Block, Lane, Op, Value};
use crate::loops::arithmetic::{Side, Stride};
use crate::stop::Result;

/// How many `&` and `|` deep a condition is taken apart.
const MAX_CONJUNCTION: u32 = 5;

impl Analysis<'_> {
    pub(super) fn walk(&mut self) -> Result {
        let (l, f) = (self.l, self.l.f);
        for &variable in l.variables() {
            self.record(variable, self.variable_evolution(variable), 0);
            if !self.is_predictable(variable) {
                self.carried.try_push(variable)?;
            }
        }
        self.reach[l.block_slot(l.header)].edges = 1;
        let mut open_edges = 1;
        for &block in l.blocks {
            let mut reach = self.reach(block);
            if reach.edges == 0 {
                continue;
            }
            // No path avoids a block that all the edges not yet followed lead to.
            reach.always = open_edges == reach.edges;
            open_edges -= reach.edges;
            if block != l.header {
                let above = if l.holds(l.cfg.idom(block)) {
                    l.cfg.idom(block)
                } else {
                    l.cfg.idom(l.cfg.header(l.cfg.idom(block)))
                };
                reach.guard = self.reach(above).guard.max(self.guard_of_edge(block));
                f.params(block).iter().for_each(|&param| self.classify_merge(param));
            }
            self.reach[l.block_slot(block)] = reach;
            self.blocks.try_push(block)?;
            for &value in f.body(block) {
                match f[value].op {
                    Op::Check => {
                        self.visit_check(value)?;
                        self.note_open_test(value);
                    }
                    Op::CallHost | Op::CallPure | Op::Allocate => self.calls_host = true,
                    Op::Load | Op::Store => {
                        let guard =
                            if self.may_be_in_doubtful_slice { Guard::AllAddresses } else { self.reach(block).guard };
                        self.add_access(value, guard)?
                    }
                    _ => self.classify(value)?,
                }
            }
            self.visit_branch(block)?;
            self.note_open_test(f[block].terminator);
            for next in self.successors(block).into_iter().filter(|&next| l.holds(next) && next != l.header) {
                self.reach[l.block_slot(next)].edges += 1;
                open_edges += 1;
            }
        }
        Ok(())
    }

    /// An index may be known to fit a slice from ranges alone. All that keeps the access in bounds is then the slice's own
    /// check, or a condition that made the builder drop it, and either can stand on each of several paths.
    fn note_open_test(&mut self, test: Value) {
        let f = self.l.f;
        if f.traits.has_slices && matches!(f[test].op, Op::Check | Op::Branch) && self.is_open(test) {
            self.may_be_in_doubtful_slice |= self.guard(f.arg(test, 0), MAX_CONJUNCTION) > Guard::Nothing;
        }
    }

    fn guard_of_edge(&self, block: Block) -> Guard {
        let f = self.l.f;
        let &[pred] = self.l.cfg.preds(block) else { return Guard::Nothing };
        let branch = f[pred].terminator;
        let is_open = f[branch].op == Op::Branch && self.l.holds(pred) && self.is_open(branch);
        if is_open { self.guard(f.arg(branch, 0), MAX_CONJUNCTION) } else { Guard::Nothing }
    }

    /// The builder drops a check only for a dominating condition on the same operands. The checks of a moving address
    /// are about a value that moves with it, or about invariants; those of a fixed one are at least about 64-bit integers.
    fn guard(&self, condition: Value, depth: u32) -> Guard {
        let (f, args) = (self.l.f, self.l.f.args(condition));
        let moves = |&arg: &Value| !matches!(self.evolution(arg), Evolution::Fixed | Evolution::Varying);
        match f[condition].op {
            _ if self.is_fixed(condition) || depth == 0 => Guard::AllAddresses,
            Op::And | Op::Or | Op::Not => {
                args.iter().fold(Guard::Nothing, |most, &part| most.max(self.guard(part, depth - 1)))
            }
            Op::AddOverflowsS | Op::SubOverflowsS | Op::MulOverflowsS | Op::MulOverflowsU => Guard::Nothing,
            _ if args.iter().any(moves) => Guard::AllAddresses,
            _ if args.iter().any(|&arg| f.ty(arg).lane() == Lane::I64) => Guard::FixedAddresses,
            _ => Guard::Nothing,
        }
    }

    fn visit_check(&mut self, check: Value) -> Result {
        let (condition, block) = (self.l.f.arg(check, 0), self.l.f[check].block);
        let reach = self.reach(block);
        let is_hoistable = self.can_predict(condition, true, Purpose::Check, MAX_CONJUNCTION);
        if is_hoistable && (reach.always || reach.guard < Guard::AllAddresses && !self.may_be_shielded(condition)) {
            self.decide(check, condition, true, Purpose::Check)
        } else if let Some(ceiling) = self.small_index(condition).filter(|_| self.policy.split == Split::Heavy) {
            self.set_outcome(check, true);
            self.splits += 1;
            self.has_long_other_side = false;
            Ok(self.ceilings.try_push(ceiling)?)
        } else {
            self.reach[self.l.block_slot(block)].guard = reach.guard.max(self.guard(condition, MAX_CONJUNCTION));
            Ok(())
        }
    }

    /// The most that the index of a check can be, if its type or a mask keeps it small, and the check's limit.
    /// The table may be smaller still, so this is an assumption with a version to fall back on.
    fn small_index(&self, condition: Value) -> Option<(i64, Value)> {
        const SMALL: i64 = 1 << 15;
        let [index, limit] = self.l.f.matches(condition, Op::LtU)?;
        let range = range_of(self.l.f, index);
        let is_candidate = self.l.f.ty(index).lane() == Lane::I64 && self.is_fixed(limit);
        (is_candidate && range.is_non_negative() && range.max < SMALL).then_some((range.max, limit))
    }

    /// An index that only a conditional access uses may be out of range in the iterations that skip it. Hoisting its
    /// check would then slow the whole loop down, so where masks allow, it stays.
    fn may_be_shielded(&self, condition: Value) -> bool {
        let Some((index, ..)) = self.as_relation(condition, true) else { return false };
        let (term, _) = self.split(index, true);
        self.policy.has_masks
            && self.has_known_stride(index)
            && self.l.f.ty(index).lane() == Lane::I64
            && self.bounds.iter().all(|bound| bound.term != term)
            && !self.l.is_variable(term.value)
    }

    fn visit_branch(&mut self, block: Block) -> Result {
        let (l, f) = (self.l, self.l.f);
        let (branch, &[then, otherwise]) = (f[block].terminator, f.successors(block).as_slice()) else { return Ok(()) };
        let condition = f.arg(branch, 0);
        if !l.holds(then) || !l.holds(otherwise) {
            let (stays, purpose) = (l.holds(then), Purpose::Exit(branch));
            if self.reach(block).always && self.can_predict(condition, stays, purpose, MAX_CONJUNCTION) {
                self.decide(branch, condition, stays, purpose)?;
            }
            return Ok(());
        }
        let can_be = |truth: bool| self.can_predict(condition, truth, Purpose::Split, 1);
        let (can_hold, can_fail) = (can_be(true), can_be(false));
        if self.policy.split == Split::None || !can_hold && !can_fail {
            return Ok(());
        }
        let (then_accesses, other_accesses) = (self.accesses_under(then), self.accesses_under(otherwise));
        let is_invariant = self.is_fixed(condition);
        if then_accesses + other_accesses > 0 || is_invariant || !can_hold || !can_fail {
            let heavy = if can_hold && can_fail { then_accesses >= other_accesses } else { can_hold };
            let truth = heavy == (self.policy.split == Split::Heavy);
            if if truth { can_hold } else { can_fail } {
                self.has_long_other_side = can_hold && can_fail;
                self.splits += 1;
                self.decide(branch, condition, truth, Purpose::Split)?;
            }
        }
        Ok(())
    }

    fn accesses_under(&self, side: Block) -> usize {
        let l = self.l;
        l.count_accesses(&|access| l.cfg.dominates(side, l.f[access].block))
    }

    /// The parts of a condition that must all have a value for it to have `truth`, and that value.
    fn conjuncts(&self, condition: Value, truth: bool) -> Option<(&[Value], bool)> {
        match (self.l.f[condition].op, truth) {
            (Op::Not, _) => Some((self.l.f.args(condition), !truth)),
            (Op::And, true) | (Op::Or, false) => Some((self.l.f.args(condition), truth)),
            _ => None,
        }
    }

    /// Whether a test before a strip can tell that `condition == truth` throughout it.
    fn can_predict(&self, condition: Value, truth: bool, purpose: Purpose, depth: u32) -> bool {
        let f = self.l.f;
        if self.is_fixed(condition) {
            return true;
        }
        if let Some((parts, truth)) = self.conjuncts(condition, truth) {
            return depth > 0 && parts.iter().all(|&part| self.can_predict(part, truth, purpose, depth - 1));
        }
        if let Some([address, bytes]) = f.matches(condition, Op::Addressable) {
            return purpose == Purpose::Check && self.is_predictable(address) && f.constant(bytes).is_some();
        }
        self.as_relation(condition, truth).is_some_and(|(value, relation, _)| match self.evolution(value) {
            // A cursor's bound is not exact, so it must not decide how many iterations there are.
            Evolution::Cursor { .. } => purpose != Purpose::Split && relation.side != Side::Either,
            Evolution::Linear(Stride::Runtime(())) => purpose != Purpose::Split && relation.side != Side::Either,
            _ => true,
        })
    }

    /// Adds a condition to those that a strip must meet in every iteration, if it is one that can be tested ahead.
    pub fn assume(&mut self, condition: Value, truth: bool) -> Result<bool> {
        let is_predictable = self.can_predict(condition, truth, Purpose::Check, MAX_CONJUNCTION);
        if is_predictable {
            self.require(condition, truth, Purpose::Check)?;
        }
        Ok(is_predictable)
    }

    fn set_outcome(&mut self, test: Value, truth: bool) {
        if let Some(slot) = self.l.slot(test) {
            self.facts[slot].outcome = Outcome::Decided(truth);
        }
    }

    fn decide(&mut self, test: Value, condition: Value, truth: bool, purpose: Purpose) -> Result {
        self.set_outcome(test, truth);
        self.require(condition, truth, purpose)
    }

    fn require(&mut self, condition: Value, truth: bool, purpose: Purpose) -> Result {
        if self.is_fixed(condition) {
            self.requirements.try_push((condition, truth, purpose))?;
        } else if let Some((_, truth)) = self.conjuncts(condition, truth) {
            self.l.f.args(condition).iter().try_for_each(|&part| self.require(part, truth, purpose))?;
        } else if let Some((value, relation, limit)) = self.as_relation(condition, truth) {
            self.bound(value, relation, limit, purpose)?;
        } else {
            self.lookups.try_push(condition)?;
        }
        Ok(())
    }
}
