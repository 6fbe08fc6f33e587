//! The scalar loops of a strip: no hoisted checks, and the source's order of accesses.

use super::iteration::{Counters, InStrip};
use super::{Emitter, Strip};
use crate::ir::{Block, Counter, Op, Value};
use crate::loops::plan::SHORT;
use crate::loops::recipe::identity;
use crate::stop::Result;

/// How many copies of the body the loops of a strip have.
#[derive(Clone, Copy)]
pub struct Unrolling {
    /// In the loop for a long strip, which is left out if this is 1.
    pub together: u32,
    /// In the loop for the rest, with a test after each.
    pub each_tested: u32,
}

/// How many copies of the body one loop has.
#[derive(Clone, Copy)]
enum Copies {
    /// All of them run, or none.
    Together(u32),
    /// The loop may end after any.
    EachTested(u32),
}

/// A reduction whose variable waits while the copies of the body join their terms.
#[derive(Clone, Copy)]
struct SetAside {
    /// Among the carried variables.
    position: usize,
    op: Op,
    before: Value,
}

impl<'e> Emitter<'e, '_, '_> {
    /// `start` is the iterations done, fewer than `count`, and the carried variables. `done` takes the same.
    pub fn scalar_strip(
        &mut self,
        strip: &mut Strip,
        start: &[Value],
        Unrolling { together, each_tested }: Unrolling,
        count: Value,
        done: Block,
    ) -> Result {
        self.count(Counter::ScalarStrips)?;
        let mut state = start;
        if together > 1 {
            // Two loops mispredict two exits, which a short strip cannot afford.
            let (rolled, left) = (self.block_for(state)?, self.b.binary(Op::Sub, count, state[0])?);
            let (unrolled, is_short) =
                (self.b.new_block_aside(&[])?, self.b.binary_const(Op::LeS, left, SHORT.into())?);
            self.b.require(is_short, unrolled, &[])?;
            self.b.jump(rolled, state)?;
            // At least one iteration is left over, so that the rolled loop need not test for none.
            if self.b.start(unrolled) {
                let end = self.b.binary_const(Op::Add, count, -i64::from(together))?;
                self.scalar_loop(strip, state, Copies::Together(together), end, rolled)?;
            }
            self.b.start(rolled);
            state = self.params(rolled)?;
        }
        self.scalar_loop(strip, state, Copies::EachTested(each_tested), count, done)
    }

    /// Runs once, and then while fewer than `end` iterations are done.
    fn scalar_loop(&mut self, strip: &mut Strip, state: &[Value], copies: Copies, end: Value, done: Block) -> Result {
        let (unroll, are_together) = match copies {
            Copies::Together(count) => (i64::from(count), true),
            Copies::EachTested(count) => (i64::from(count), false),
        };
        let (mut values, carried) = (self.arena.vec_of(state)?, state.len());
        if let Some(recurrence) = strip.analysis.recurrence {
            let store = strip.analysis.accesses[usize::from(recurrence.store)];
            for back in 0..recurrence.recalled {
                values.try_push(self.transfer_scalar(strip, &store, state[0], -1 - i64::from(back), None)?)?;
            }
        }
        let (values, header) = (self.begin_walk(strip, &values)?, self.b.current());
        let (j, len) = (values[0], self.b.i64(unroll)?);
        let sure = if are_together { len } else { self.b.i64(1)? };
        self.assert_in_range(strip, j, sure)?;
        let set_aside = if are_together { self.set_reductions_aside(strip, &mut values[1..])? } else { &[] };
        for ahead in 0..unroll {
            if !are_together && ahead > 0 {
                let last = self.b.binary_const(Op::Add, end, -ahead)?;
                let goes_on = self.b.binary(Op::LtS, j, last)?;
                self.require(goes_on, done, end, &values[1..carried])?;
                let j = self.b.binary_const(Op::Add, j, ahead)?;
                self.assert_in_range(strip, j, sure)?;
            }
            let (variables, stored) = values.split_at_mut(carried);
            let counters = Counters::InStrip(InStrip { strip, j, ahead, stored, latest: Value::NONE });
            let Some(next) = self.iteration(counters, &variables[1..])? else {
                strip.pointers.fill(Value::NONE);
                return Ok(());
            };
            variables[1..].copy_from_slice(next);
        }
        for &SetAside { position, op, before } in set_aside.iter() {
            values[1 + position] = self.b.binary(op, before, values[1 + position])?;
        }
        values[0] = self.b.binary(Op::Add, j, len)?;
        values[0] = self.close_walk(strip, header, values, unroll, end)?;
        self.b.jump(done, &values[..carried])
    }

    /// Starts each slow reduction from its identity, so that the copies of the body join their terms to each other, and
    /// only their total waits for the variable.
    fn set_reductions_aside(&mut self, strip: &Strip, carried: &mut [Value]) -> Result<&'e [SetAside]> {
        let mut set_aside = self.arena.vec();
        for (position, &variable) in strip.carried().iter().enumerate() {
            if let Some(op) = strip.analysis.slow_reduction(variable) {
                let ty = self.l.f.ty(variable);
                set_aside.try_push(SetAside { position, op, before: carried[position] })?;
                carried[position] = self.b.make_const(ty, identity(op, ty.lane()))?;
            }
        }
        Ok(set_aside.into_slice())
    }
}
