//! The usual case comes first: the whole loop is short and safe, and one vector piece without a branch runs it.
//! A loop that has no such piece gets scalar code, for a whole strip if it has no vector code at all.

use super::body::Run;
use super::guards::{COLLECT, Fail};
use super::{Emitter, Round, Strip, Unrolling};
use crate::ir::{Block, Counter, Op, Type, Value};
use crate::loops::analysis::Bound;
use crate::loops::plan::{Piece, Plan, SHORT, VectorPlan, Version};
use crate::options::Alias;
use crate::stop::Result;

/// A row of up to this many iterations is quicker as a scalar loop.
const TINY_ROW: i64 = 4;

/// A whole loop that has passed its tests.
#[derive(Clone, Copy)]
struct Short {
    count: Value,
    /// The loop is sure to leave after that many.
    is_spent: bool,
    /// Where to go with nothing done.
    unfit: Block,
    /// Where to go with some iterations done.
    long: Round,
}

impl Emitter<'_, '_, '_> {
    /// Whatever this cannot do goes to `long`.
    pub fn short_loop(&mut self, plan: &Plan, initial: &[Value], long: Round) -> Result {
        for version in &plan.short_versions() {
            let Some(version) = *version else { break };
            let unfit = self.b.new_block(&[])?;
            self.b.block_mut(unfit).aside = self.b[long.block].aside;
            self.short_version(version, !core::ptr::eq(version, &plan.versions[0]), initial, unfit, long)?;
            if !self.b.start(unfit) {
                return Ok(());
            }
        }
        let none = self.b.i64(0)?;
        self.go_round(long, initial, none)
    }

    #[inline(never)]
    fn short_version(
        &mut self,
        version: &Version,
        is_spare: bool,
        initial: &[Value],
        unfit: Block,
        long: Round,
    ) -> Result {
        let (analysis, vector) =
            (&version.analysis, version.vector.as_deref().ok().filter(|plan| !plan.pieces.short.is_empty()));
        let strip = &mut *Strip::new(analysis, initial, self.arena)?;
        let (most, unroll) = match vector {
            Some(plan) => (plan.pieces.short[0].lanes().into(), 1),
            None if version.vector.is_ok() || is_spare => (version.most_for_scalar.min(SHORT.into()), 1),
            None => (version.most_for_scalar, version.unroll),
        };
        let scalar = self.b.new_block(&[Type::I64])?;
        let steps = self.require_short(strip, version, vector, most, [unfit, scalar])?;
        let short = |count: Value| Short { count, is_spent: analysis.has_exact_count(), unfit, long };
        let count = self.b.binary_const(Op::Add, steps, 1)?;
        match vector {
            Some(plan) => {
                if self.is_nest_safe.is_some() {
                    // All rows go the same way, so this branch is predicted.
                    let tiny = self.b.i64(TINY_ROW)?;
                    let is_enough = self.b.binary(Op::LtS, tiny, count)?;
                    self.b.require(is_enough, scalar, &[count])?;
                }
                self.short_pieces(strip, plan, short(count), (version.unroll > 0).then_some(scalar))?
            }
            None => self.b.jump(scalar, &[count])?,
        }
        if !self.b.start(scalar) {
            return Ok(());
        }
        let count = self.b.params(scalar)[0];
        self.short_scalar(strip, Unrolling { together: unroll, each_tested: version.short_copies }, short(count))
    }

    /// Gives the last iteration, if the loop has at most `most` and all are safe. If they are safe only in their own
    /// order, goes to `scalar` with their count.
    #[inline(never)]
    fn require_short(
        &mut self,
        strip: &mut Strip,
        version: &Version,
        vector: Option<&VectorPlan>,
        most: i64,
        [unfit, scalar]: [Block; 2],
    ) -> Result<Value> {
        let (is_nest_safe, own) = (self.is_nest_safe, &mut *Strip::new(strip.analysis, strip.variables, self.arena)?);
        // A failed speculation is noted on the long way.
        let slow_loop = (version.unroll > 0 && self.options.alias != Alias::Speculate).then_some(scalar);
        // All rows are as long, so this too is worked out before the nest, and a row makes one test.
        let mut row_steps = Value::NONE;
        if let Some(is_safe) = is_nest_safe {
            self.collected = is_safe;
            row_steps = self.count_steps(own, Bound::is_exit, Fail::to(COLLECT))?;
            self.require_within(row_steps, 0, most - 1, COLLECT)?;
            self.is_nest_safe = Some(self.collected);
        }
        let mut counts = [row_steps];
        self.by_nest_safety(&mut counts, &mut |e, is_safe, counts| {
            if is_safe {
                return Ok(());
            }
            let steps = e.count_steps(strip, Bound::is_exit, Fail::to(unfit))?;
            e.require_within(steps, 0, most - 1, unfit)?;
            // The poll of the loop around it serves for a few iterations more. In a safe nest, which skips these tests,
            // it serves for a whole strip, as that loop holds no other.
            if !e.l.is_inside_another() || most > SHORT.into() {
                e.require_no_interrupt(unfit)?;
            }
            e.require_invariants(strip, Fail::to(unfit))?;
            e.require_steps(strip, |bound| !bound.is_exit(), steps, unfit)?;
            if let Some(plan) = vector.filter(|plan| !plan.assumes_unit_strides()) {
                e.require_vector_order(strip, plan, steps, slow_loop, unfit)?;
            }
            counts[0] = steps;
            Ok(())
        })?;
        let [steps] = counts;
        self.is_nest_safe = is_nest_safe;
        if let Some(plan) = vector.filter(|plan| plan.assumes_unit_strides()) {
            self.require_vector_order(strip, plan, steps, slow_loop, unfit)?;
        }
        Ok(steps)
    }

    /// If vectors would reorder accesses harmfully, goes to `scalar` with the count, or for want of that to `unfit`.
    fn require_vector_order(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        steps: Value,
        scalar: Option<Block>,
        unfit: Block,
    ) -> Result {
        let Some(scalar) = scalar else { return self.test_vector_safety(strip, plan, steps, None, unfit) };
        let (overlaps, safe) = (self.b.new_block(&[])?, self.b.new_block(&[])?);
        self.test_vector_safety(strip, plan, steps, None, overlaps)?;
        self.b.jump(safe, &[])?;
        if self.b.start(overlaps) {
            let count = self.b.binary_const(Op::Add, steps, 1)?;
            self.b.jump(scalar, &[count])?;
        }
        self.b.start(safe);
        Ok(())
    }

    /// Runs the first piece that has enough iterations. Fewer than any has go to `scalar`.
    fn short_pieces(&mut self, strip: &mut Strip, plan: &VectorPlan, short: Short, scalar: Option<Block>) -> Result {
        for &piece in plan.pieces.short.iter() {
            let shorter = self.b.new_block(&[])?;
            if piece.least() > 1 {
                let least = self.b.i64(piece.least().into())?;
                let is_enough = self.b.binary(Op::LeS, least, short.count)?;
                self.b.require(is_enough, shorter, &[])?;
            }
            self.short_piece(strip, plan, piece, short)?;
            if !self.b.start(shorter) {
                return Ok(());
            }
        }
        match scalar {
            Some(scalar) => self.b.jump(scalar, &[short.count]),
            None => self.b.jump(short.unfit, &[]),
        }
    }

    fn short_scalar(&mut self, strip: &mut Strip, unrolling: Unrolling, short: Short) -> Result {
        let none = self.b.i64(0)?;
        let start = self.prefixed(none, self.carried_values(strip)?)?;
        let done = self.block_for(start)?;
        self.scalar_strip(strip, start, unrolling, short.count, done)?;
        if self.b.start(done) {
            let state = self.params(done)?;
            self.finish(strip, short.count, &state[1..], short.is_spent, short.long)?;
        }
        Ok(())
    }

    fn short_piece(&mut self, strip: &mut Strip, plan: &VectorPlan, piece: Piece, short: Short) -> Result {
        let Short { count, is_spent, unfit, long } = short;
        self.count(Counter::VectorStrips)?;
        let start = self.b.i64(0)?;
        let state = self.begin_accumulators(strip, plan, piece.lanes(), piece.lanes())?;
        let stopped = self.block_for(self.prefixed(start, self.carried_values(strip)?)?)?;
        let found = self.block_for(&[start])?;
        let on_exit = if plan.only_searches() { found } else { unfit };
        let mut run = Run { on_exit, locates_exit: on_exit == found, ..Run::plain(piece, start, count) };
        let (state, len) = (self.piece(strip, plan, &mut run, state)?, run.len);
        let carried = self.end_accumulators(strip, plan, len, state)?;
        if len != count {
            let is_whole = self.b.binary(Op::Eq, len, count)?;
            self.require(is_whole, stopped, len, carried)?;
        }
        self.finish(strip, count, carried, is_spent, long)?;
        if self.b.start(found) {
            let skipped = self.b.params(found)[0];
            let carried = self.end_accumulators(strip, plan, skipped, &[])?;
            self.jump(stopped, skipped, carried)?;
        }
        if self.b.start(stopped) { self.hand_over(strip, 1, long) } else { Ok(()) }
    }
}
