//! The usual case comes first: the whole loop is short and safe, and one vector piece without a branch runs it.

use super::body::Run;
use super::{Emitter, Round, Strip};
use crate::error::Result;
use crate::ir::{Block, Counter, Op, Value};
use crate::loops::analysis::{Bound, Purpose};
use crate::loops::plan::{Piece, Plan, VectorPlan};

impl Emitter<'_, '_, '_> {
    /// Whatever this cannot do goes to `long`.
    pub fn short_loop(&mut self, plan: &Plan, initial: &[Value], long: Round) -> Result {
        let none = self.b.i64(0)?;
        let version = plan
            .versions
            .iter()
            .find(|version| version.analysis.bounds.iter().all(|bound| bound.purpose != Purpose::Split));
        let Some((version, Ok(vector))) = version.map(|version| (version, &version.vector)) else {
            return self.go_round(long, initial, none);
        };
        let is_exit = |bound: &Bound| matches!(bound.purpose, Purpose::Exit(_));
        let exits = version.analysis.bounds.iter().filter(|bound| is_exit(bound)).count();
        let Some(longest) = vector.pieces.short.first().filter(|_| exits > 0) else {
            return self.go_round(long, initial, none);
        };
        let (strip, unfit) = (&mut Strip::new(version, initial, self.arena)?, self.b.new_block(&[])?);
        let steps = self.count_steps(strip, is_exit, &|_| unfit)?;
        let is_short = self.b.binary_const(Op::LtU, steps, longest.lanes().into())?;
        self.b.require(is_short, unfit, &[])?;
        self.require_no_interrupt(unfit)?;
        self.require_invariants(strip, &|_| unfit)?;
        self.require_steps(strip, |bound| !is_exit(bound), steps, unfit)?;
        self.require_vector_safety(strip, vector, steps, None, unfit)?;
        let is_spent =
            exits == 1 && version.analysis.finish.is_some_and(|finish| version.analysis.is_counted_by(finish));
        let count = self.b.binary_const(Op::Add, steps, 1)?;
        for (number, &piece) in vector.pieces.short.iter().enumerate() {
            let shorter = if number + 1 < vector.pieces.short.len() { self.b.new_block(&[])? } else { unfit };
            if piece.least() > 1 {
                let least = self.b.i64(piece.least().into())?;
                let is_enough = self.b.binary(Op::LeS, least, count)?;
                self.b.require(is_enough, shorter, &[])?;
            }
            self.short_piece(strip, vector, piece, count, is_spent, unfit, long)?;
            if shorter == unfit || !self.b.start(shorter) {
                break;
            }
        }
        if self.b.start(unfit) { self.go_round(long, initial, none) } else { Ok(()) }
    }

    #[expect(clippy::too_many_arguments)]
    fn short_piece(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        piece: Piece,
        count: Value,
        is_spent: bool,
        unfit: Block,
        long: Round,
    ) -> Result {
        self.count(Counter::VectorStrips)?;
        let (start, one) = (self.b.i64(0)?, self.b.i64(1)?);
        let state = self.begin_accumulators(strip, plan, piece.lanes())?;
        let on_exit = if plan.only_searches() { self.block_for(&[start])? } else { unfit };
        let run = Run { piece, start, len: count, is_streaming: false, on_exit, locates_exit: on_exit != unfit };
        let (len, state) = self.piece(strip, plan, run, &state)?;
        let carried = self.end_accumulators(strip, plan, len, &state)?;
        if len != count {
            let (is_whole, stopped) = (self.b.binary(Op::Eq, len, count)?, self.b.new_block(&[])?);
            self.b.require(is_whole, stopped, &[])?;
            self.finish(strip, count, &carried, is_spent, long)?;
            if self.b.start(stopped) {
                let variables = self.variables_at(strip, len, &carried)?;
                self.go_round(long, &variables, one)?;
            }
        } else {
            self.finish(strip, count, &carried, is_spent, long)?;
        }
        if on_exit != unfit && self.b.start(on_exit) {
            let skipped = self.b.params(on_exit)[0];
            let carried = self.end_accumulators(strip, plan, skipped, &[])?;
            let variables = self.variables_at(strip, skipped, &carried)?;
            self.go_round(long, &variables, one)?;
        }
        Ok(())
    }
}
