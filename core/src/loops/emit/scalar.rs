//! The scalar loops of a strip: no hoisted checks, and the source's order of accesses.

use super::{Counters, Emitter, Strip};
use crate::error::Result;
use crate::ir::{Block, Counter, Op, Value};

/// Two loops mispredict two exits, which a short strip cannot afford.
const LEAST_TO_UNROLL: i64 = 65;

impl Emitter<'_, '_, '_> {
    /// From a block whose parameters are the iterations done, fewer than `count`, and the carried variables.
    /// `done` takes the same.
    pub fn scalar_strip(&mut self, strip: &mut Strip, count: Value, done: Block) -> Result {
        self.count(Counter::ScalarStrips)?;
        let (mut state, unroll) = (self.params(self.b.current())?, i64::from(strip.version.unroll));
        if unroll > 1 {
            let rolled = self.block_for(&state)?;
            let left = self.b.binary(Op::Sub, count, state[0])?;
            let least = self.b.i64(LEAST_TO_UNROLL)?;
            let is_long = self.b.binary(Op::LeS, least, left)?;
            self.b.require(is_long, rolled, &state)?;
            // At least one iteration is left over, so that the rolled loop need not test for none.
            let end = self.b.binary_const(Op::Add, count, -unroll)?;
            self.scalar_loop(strip, &state, unroll, end, rolled)?;
            if !self.b.start(rolled) {
                return Ok(());
            }
            state = self.params(rolled)?;
        }
        self.scalar_loop(strip, &state, 1, count, done)
    }

    /// Runs `unroll` iterations at a time, once and then while fewer than `end` are done.
    fn scalar_loop(&mut self, strip: &mut Strip, state: &[Value], unroll: i64, end: Value, done: Block) -> Result {
        let (header, mut state) = self.begin_loop(state)?;
        let j = state.remove(0);
        let len = self.b.i64(unroll)?;
        self.assert_in_range(strip, j, len)?;
        for ahead in 0..unroll {
            let Some(carried) = self.iteration(Counters::InStrip { strip, j, ahead }, &state)? else { return Ok(()) };
            state = carried;
        }
        let next = self.b.binary(Op::Add, j, len)?;
        self.close_loop(header, &self.joined(&[next], &state)?, end)?;
        self.b.jump(done, &self.joined(&[next], &state)?)
    }

    /// Goes round while `state[0]` is below `end`, and otherwise goes on.
    pub fn close_loop(&mut self, header: Block, state: &[Value], end: Value) -> Result {
        let is_done = self.b.binary(Op::LeS, end, state[0])?;
        self.b.require(is_done, header, state)
    }
}
