//! The carried variables of a vector strip, from scalars to vectors and back.
//!
//! Pieces hand each other a list of values: those of each variable in turn, then for each choice the position of each
//! lane's pick. Edges and the main loop differ only in their widths.

use super::body::{Body, concat, halves};
use super::chains::{horner_lanes, weighted_sum};
use super::choices::{NOWHERE, settle};
use super::{Emitter, Strip};
use crate::ir::{Builder, Lane, Op, Type, Value};
use crate::loops::plan::{Piece, Placed, VectorPlan};
use crate::loops::recipe::{Carried, Fold, Form, Home, Id, Kind, Rule, identity};
use crate::stop::Result;

/// How many values stand for a variable with this rule.
fn slot_count(rule: Rule) -> usize {
    match rule {
        Rule::Fold(Fold { form: Form::Halves, .. }) => 2,
        Rule::ChosenCounter { .. } | Rule::LastOf(_) | Rule::Unchanged => 0,
        _ => 1,
    }
}

impl VectorPlan<'_> {
    /// Where the values of a carried variable begin.
    pub fn slot(&self, number: usize) -> usize {
        self.recipe.carried[..number].iter().map(|carried| slot_count(carried.rule)).sum()
    }

    #[inline(always)]
    fn slots<'s>(&self, number: usize, state: &'s mut [Value]) -> &'s mut [Value] {
        &mut state[self.slot(number)..self.slot(number + 1)]
    }

    #[inline(always)]
    fn accumulator_type(&self, fold: Fold, lanes: u32) -> Type {
        let term_bits = if let Form::Partial(_) = fold.form {
            self.recipe.graph[fold.terms[0]].lane.bits()
        } else {
            fold.accumulator.bits()
        };
        Type::new(fold.accumulator, lanes * term_bits / fold.accumulator.bits())
    }
}

fn repeated(b: &mut Builder, first: Value, rest: Value, count: u32) -> Result<Value> {
    let mut parts = [rest; 8];
    parts[0] = first;
    concat(b, &parts[..count as usize])
}

impl<'e> Emitter<'e, '_, '_> {
    /// Makes the loads that vector code needs only once: those from fixed addresses, which the alias tests have
    /// cleared, and those that a recurrence begins with.
    fn load_once(&mut self, strip: &mut Strip, plan: &VectorPlan) -> Result {
        for (number, access) in strip.analysis.accesses.iter().enumerate() {
            let behind = plan.recipe.carried.iter().find(|carried| carried.home == Home::Behind(number as u8));
            if plan.layouts[number].placed == Placed::Fixed || behind.is_some() {
                let lanes = if let Some(Carried { rule: Rule::Delayed { lag, .. }, .. }) = behind { *lag } else { 1 };
                let address = self.stream_start(strip, access.stream)?;
                strip.fixed_loads[number] = self.b.load(access.ty.with_lanes(lanes), address, access.offset)?;
            }
        }
        Ok(())
    }

    fn initial(&self, strip: &Strip, home: Home) -> Value {
        match home {
            Home::Variable(variable) => strip.initial(variable),
            Home::Memory(access) | Home::Behind(access) => strip.fixed_loads[usize::from(access)],
        }
    }

    /// For a first piece of `lanes` lanes. Choices have `most_lanes` throughout, as merging two picks is slow.
    pub fn begin_accumulators(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        lanes: u32,
        most_lanes: u32,
    ) -> Result<&'e [Value]> {
        self.load_once(strip, plan)?;
        let later_rows = core::mem::take(&mut self.jammed);
        later_rows.iter_mut().try_for_each(|row| self.load_once(row, plan))?;
        self.jammed = later_rows;
        let mut state = self.arena.vec();
        for &Carried { home, lane, rule } in plan.recipe.carried.iter() {
            for _ in 0..slot_count(rule) {
                let lane = if lane == Lane::Bool { Lane::I8 } else { lane };
                let width = if let Rule::Chosen { .. } = rule {
                    most_lanes
                } else {
                    lanes.min(plan.register_bits / lane.bits())
                };
                state.try_push(match rule {
                    Rule::Fold(Fold { form: Form::Ordered, .. }) | Rule::Horner { .. } | Rule::Delayed { .. } => {
                        self.initial(strip, home)
                    }
                    Rule::Fold(fold) => self
                        .b
                        .make_const(plan.accumulator_type(fold, lanes), identity(fold.lane_op, fold.accumulator))?,
                    Rule::Cursor { .. } => self.b.i64(0)?,
                    _ => {
                        let mut initial = self.initial(strip, home);
                        if self.b.ty(initial) == Type::BOOL {
                            let one = self.b.resize(initial, lane, false)?;
                            initial = self.b.binary_const(Op::Mul, one, -1)?;
                        }
                        self.b.typed(Op::Splat, Type::new(lane, width), initial)?
                    }
                })?;
            }
        }
        for _ in plan.recipe.choices.iter() {
            state.try_push(self.b.make_const(Type::new(Lane::I32, most_lanes), NOWHERE)?)?;
        }
        Ok(state.into_slice())
    }

    /// From the width of an edge to that of the main loop.
    pub fn widen_accumulators(&mut self, plan: &VectorPlan, state: &[Value]) -> Result<&'e [Value]> {
        let (wide, times) = (self.joined(state, &[])?, plan.pieces.main_lanes / plan.pieces.edge.lanes());
        for (number, carried) in plan.recipe.carried.iter().enumerate() {
            for value in plan.slots(number, wide) {
                match carried.rule {
                    Rule::Fold(fold) if fold.form != Form::Ordered => {
                        let nothing = self.b.make_const(self.b.ty(*value), identity(fold.lane_op, fold.accumulator))?;
                        *value = repeated(self.b, *value, nothing, times)?;
                    }
                    Rule::Horner { .. } => *value = horner_lanes(self.b, *value, plan.pieces.main_lanes)?,
                    _ => {}
                }
            }
        }
        Ok(wide)
    }

    pub fn narrow_accumulators(&mut self, plan: &VectorPlan, state: &[Value]) -> Result<&'e [Value]> {
        let (narrow, lanes) = (self.joined(state, &[])?, plan.pieces.edge.lanes());
        for (number, carried) in plan.recipe.carried.iter().enumerate() {
            for value in plan.slots(number, narrow) {
                match carried.rule {
                    Rule::Fold(fold) if fold.form != Form::Ordered => {
                        while self.b.ty(*value) != plan.accumulator_type(fold, lanes) {
                            let [low, high] = halves(self.b, *value)?;
                            *value = self.b.binary(fold.lane_op, low, high)?;
                        }
                    }
                    Rule::Horner { factor, .. } => *value = weighted_sum(self.b, *value, factor)?,
                    _ => {}
                }
            }
        }
        Ok(narrow)
    }

    /// The carried variables after `done` iterations. Those that live in memory are stored there.
    pub fn end_accumulators(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        done: Value,
        state: &[Value],
    ) -> Result<&'e [Value]> {
        let (state, mut results) = (self.joined(state, &[])?, self.arena.vec());
        (0..plan.recipe.choices.len()).try_for_each(|choice| settle(self.b, plan, choice, state))?;
        for (number, carried) in plan.recipe.carried.iter().enumerate() {
            let result = self.result(strip, plan, number, done, state)?;
            match carried.home {
                Home::Variable(_) => results.try_push(result)?,
                Home::Behind(_) => {}
                Home::Memory(access) => {
                    let access = strip.analysis.accesses[usize::from(access)];
                    let address = self.stream_start(strip, access.stream)?;
                    self.b.store(address, access.offset, result)?;
                }
            }
        }
        Ok(results.into_slice())
    }

    fn result(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        number: usize,
        done: Value,
        state: &[Value],
    ) -> Result<Value> {
        let Carried { home, lane, rule } = plan.recipe.carried[number];
        let (own, initial) = (&state[plan.slot(number)..], self.initial(strip, home));
        let if_any_ran = match (rule, home) {
            (Rule::Unchanged, _) => return Ok(initial),
            (Rule::Fold(fold), _) if fold.form != Form::Ordered => self.folded(fold, initial, own)?,
            (Rule::LastOf(value), _) => {
                let last = self.b.binary_const(Op::Add, done, -1)?;
                self.at(strip, value, last)?
            }
            (Rule::Cursor { .. }, Home::Variable(variable)) => return self.at(strip, variable, own[0]),
            (Rule::ChosenCounter { choice, counter }, _) => {
                let position = self.b.resize(state[plan.position_slot(choice.into())], Lane::I64, true)?;
                let (is_none, picked) =
                    (self.b.binary_const(Op::LtS, position, 0)?, self.at(strip, counter, position)?);
                return self.b.select(is_none, initial, picked);
            }
            (Rule::Last(_) | Rule::Running(_), _) => {
                let last = self.b.emit(Op::Extract, self.b.ty(own[0]).element(), &own[..1], 0)?;
                return if lane == Lane::Bool { self.b.binary_const(Op::Ne, last, 0) } else { Ok(last) };
            }
            _ => return Ok(own[0]),
        };
        // The identity of a narrow extreme is not that of the variable.
        let is_neutral = matches!(rule, Rule::Fold(fold) if fold.op == Op::Add || fold.accumulator == lane);
        if is_neutral || !plan.recipe.has_exits() {
            return Ok(if_any_ran);
        }
        let ran_none = self.b.binary_const(Op::Eq, done, 0)?;
        self.b.select(ran_none, initial, if_any_ran)
    }

    fn folded(&mut self, fold: Fold, initial: Value, accumulators: &[Value]) -> Result<Value> {
        let (lane, b) = (self.b.ty(initial).lane(), &mut *self.b);
        let reduce = |b: &mut Builder, vector: Value| {
            b.emit(Op::Reduce, Type::scalar(fold.accumulator), &[vector], fold.lane_op as i64)
        };
        let total = reduce(b, accumulators[0])?;
        let total = match fold.form {
            _ if lane == Lane::Bool => b.binary_const(Op::Ne, total, 0)?,
            // The lower halves of a strip's terms sum to less than 2^32, so the wrapped total gives their sum exactly.
            Form::Halves => {
                let upper = reduce(b, accumulators[1])?;
                let upper = b.resize(upper, lane, fold.signed)?;
                let upper = b.binary_const(Op::Shl, upper, 16)?;
                let wrapped = b.resize(upper, Lane::I32, true)?;
                let lower = b.binary(Op::Sub, total, wrapped)?;
                let lower = b.resize(lower, lane, false)?;
                b.binary(Op::Add, upper, lower)?
            }
            _ if (fold.op, fold.lane_op) == (Op::FMax, Op::FMin) => b.unary(Op::FNeg, total)?,
            _ => b.resize(total, lane, fold.signed)?,
        };
        b.binary(fold.op, initial, total)
    }
}

impl Body<'_, '_, '_, '_, '_> {
    /// Brings the accumulators up to date, once all of the piece's nodes are made.
    pub fn accumulate(&mut self) -> Result {
        for (number, carried) in self.plan.recipe.carried.iter().enumerate() {
            let slot = self.plan.slot(number);
            match carried.rule {
                Rule::Fold(Fold { form: Form::Ordered, op, terms, .. }) => self.fold_in_order(slot, op, terms[0])?,
                Rule::Fold(fold) => self.fold(slot, fold)?,
                Rule::Delayed { next, .. } => self.after[slot] = self.value(next)?,
                Rule::Horner { factor, term } => self.horner(slot, factor, term)?,
                Rule::Last(value) => self.keep_last(slot, value)?,
                Rule::Chosen { choice, value } => {
                    let candidates = self.value(value)?;
                    self.choose(choice.into(), slot, candidates)?
                }
                _ => {}
            }
        }
        for choice in 0..self.plan.recipe.choices.len() {
            let start = self.e.b.i64(0)?;
            let positions = self.positions(Lane::I32, start)?;
            self.choose(choice, self.plan.position_slot(choice), positions)?;
        }
        Ok(())
    }

    /// Whether the node is 0 in the idle lanes of a masked piece, where loads give 0.
    fn is_zero_when_idle(&self, id: Id, depth: u32) -> bool {
        let node = self.plan.recipe.graph[id];
        let mut operands = node.operands().map(|arg| depth > 0 && self.is_zero_when_idle(arg, depth - 1));
        match node.kind {
            Kind::Load(_) => true,
            Kind::Op(Op::Mul | Op::And) => operands.any(|is_zero| is_zero),
            Kind::Op(Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Abs | Op::Popcount | Op::DistanceS | Op::DistanceU)
            | Kind::Op(Op::ExtendS | Op::ExtendU | Op::Narrow) => operands.all(|is_zero| is_zero),
            _ => false,
        }
    }

    /// A term, with the identity of `op` in the lanes that must not count.
    pub fn counted(&mut self, term: Id, op: Op) -> Result<Value> {
        let value = self.value(term)?;
        let ty = self.e.b.ty(value);
        let nothing = identity(op, ty.lane());
        let can_skip = match self.run.piece {
            Piece::Whole { .. } => true,
            Piece::Masked { .. } => nothing == 0 && !self.plan.leaves_early() && self.is_zero_when_idle(term, 4),
            // To these, a term counts the same however often it comes.
            Piece::Overlapped { .. } => !matches!(op, Op::Add | Op::Mul | Op::Xor | Op::FAdd | Op::FMul),
        };
        if can_skip {
            return Ok(value);
        }
        let nothing = self.e.b.make_const(ty, nothing)?;
        self.if_fresh(value, nothing)
    }

    fn fold(&mut self, slot: usize, fold: Fold) -> Result {
        let (before, ty, [term, other]) = (self.state[slot], self.e.b.ty(self.state[slot]), fold.terms);
        if fold.form == Form::Fused {
            let args = [self.value(term)?, self.value(other)?, before];
            let sum = self.e.b.emit(Op::Fma, ty, &args, 0)?;
            self.after[slot] = self.if_fresh(sum, before)?;
            return Ok(());
        }
        let term = self.counted(term, fold.lane_op)?;
        self.after[slot] = match fold.form {
            Form::Partial(op @ (Op::SumS | Op::SumU)) => self.e.b.emit(op, ty, &[before, term], 0)?,
            Form::Partial(op) => {
                let other = if op == Op::SumDistanceU { self.counted(other, Op::Add)? } else { self.value(other)? };
                self.e.b.emit(op, ty, &[before, term, other], 0)?
            }
            _ => self.e.b.binary(fold.lane_op, before, term)?,
        };
        if fold.form == Form::Halves {
            let upper = self.e.b.binary_const(if fold.signed { Op::ShrS } else { Op::ShrU }, term, 16)?;
            self.after[slot + 1] = self.e.b.binary(Op::Add, self.state[slot + 1], upper)?;
        }
        Ok(())
    }
}
