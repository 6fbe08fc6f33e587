//! Writes a plan out. Nothing is patched: every loop is written fresh from the original.
//!
//! ```text
//!         if the loop may be brief:              a few iterations as written
//!         if the whole loop is short and safe:   one vector piece, and leave
//! strips: if iterations are owed:                the loop as written, for that many; it may trap or leave
//!         count = as many as are safe
//!         if no store can disturb a vector:      edge pieces and the main vector loop
//!         else:                                  the scalar loop
//!         leave, or go round
//! ```

mod access;
mod accumulators;
mod assertions;
mod body;
mod chains;
mod choices;
mod guards;
mod iteration;
mod nest;
mod pointers;
mod records;
mod scalar;
mod selected;
mod short;
mod strip;
mod vector;

use iteration::Counters;
use scalar::Unrolling;
use strip::Strip;

use super::STRIP;
use super::copier::Copier;
use super::forest::Loop;
use super::plan::{Plan, Version};
use crate::arena::{Arena, Box};
use crate::ir::{Block, Builder, Counter, Op, Type, Value};
use crate::options::{Alias, Options, Verify};
use crate::stop::Result;

/// How many iterations the loop as written gets when a strip first cannot be run. It doubles while that keeps happening.
const FIRST_FUEL: i64 = 2;
/// Up to this much fuel, the loop as written passes a border sooner than a strip could be set up.
const NARROW_BORDER: i64 = 4;
/// How many iterations a loop that may be brief runs as written, before anything is set up for it.
const PROBE: i64 = 8;

struct Emitter<'e, 'f, 'c> {
    b: &'e mut Builder<'f>,
    copier: &'e mut Copier<'c>,
    l: &'e Loop<'e>,
    options: &'e Options,
    has_indexed_addresses: bool,
    arena: Arena<'e>,
    /// The conjunction of the conditions that were demanded without a block to fail to.
    collected: Value,
    /// Whether the test before the nest has passed, if there is one.
    is_nest_safe: Option<Value>,
    /// The later rows, while jammed ones are being emitted.
    jammed: &'e mut [Box<'e, Strip<'e>>],
}

/// Where a strip goes when it does not leave the loop. Its block takes the variables, the iterations owed to the loop
/// as written, and the fuel for next time.
#[derive(Clone, Copy)]
struct Round {
    block: Block,
    fuel: Value,
}

/// Replaces the jump into the loop, and the loop.
#[inline(never)]
pub fn emit(plan: &Plan, b: &mut Builder, copier: &mut Copier, options: &Options, arena: Arena) -> Result {
    let l = plan.l;
    copier.replace(l);
    let mut initial: &[Value] = arena.copy(copier.map(l.f.passed(l.preheader()))?)?;
    let e = &mut Emitter {
        b,
        copier,
        l,
        options,
        has_indexed_addresses: plan.has_indexed_addresses,
        arena,
        collected: Value::NONE,
        is_nest_safe: None,
        jammed: &mut [],
    };
    if let Some(nest) = &plan.nest {
        let is_safe = e.nest_is_safe(nest, &plan.versions[0])?;
        e.is_nest_safe = Some(is_safe);
        nest.jam.iter().try_for_each(|jam| e.jammed_rows(nest, jam, &plan.versions[0], is_safe))?;
    }
    if plan.may_be_brief {
        let (lasts, fuel) = (e.block_for(initial)?, e.b.i64(PROBE)?);
        if let Some(next) = e.loop_as_written(initial, fuel)? {
            e.b.jump(lasts, next)?;
        }
        if !e.b.start(lasts) {
            return Ok(());
        }
        initial = e.params(lasts)?;
    }
    let round_types = arena.filled(initial.len() + 2, Type::I64)?;
    round_types.iter_mut().zip(initial).for_each(|(ty, &value)| *ty = e.b.ty(value));
    let long = Round { block: e.b.new_block(round_types)?, fuel: e.b.i64(FIRST_FUEL)? };
    e.b.block_mut(long.block).aside = l.is_inside_another() && plan.short_versions()[0].is_some();
    e.short_loop(plan, initial, long)?;
    if !e.b.start(long.block) {
        return Ok(());
    }
    let strips = e.b.new_header_in(Block::NONE, round_types.iter().copied())?;
    let entry = e.params(long.block)?;
    e.b.jump(strips, entry)?;
    e.b.start(strips);
    e.strips(plan, strips)
}

impl<'e> Emitter<'e, '_, '_> {
    fn params(&self, block: Block) -> Result<&'e [Value]> {
        Ok(self.arena.copy(self.b.params(block))?)
    }

    /// A block that takes values like these.
    fn block_for(&mut self, values: &[Value]) -> Result<Block> {
        let types = self.types(values)?;
        self.b.new_block(types)
    }

    fn types(&self, values: &[Value]) -> Result<&'e [Type]> {
        let types = self.arena.filled(values.len(), Type::VOID)?;
        types.iter_mut().zip(values).for_each(|(ty, &value)| *ty = self.b.ty(value));
        Ok(types)
    }

    /// Starts a loop whose variables begin as `values`. Gives its parameters, and leaves its header as the current block.
    fn begin_loop(&mut self, values: &[Value]) -> Result<&'e [Value]> {
        let types = self.types(values)?;
        let header = self.b.new_header_in(self.b.current_loop(), types.iter().copied())?;
        self.b.jump(header, values)?;
        self.b.start(header);
        self.params(header)
    }

    fn joined(&self, first: &[Value], rest: &[Value]) -> Result<&'e mut [Value]> {
        let mut values = self.arena.with_capacity(first.len() + rest.len())?;
        values.try_extend_from_slice(first)?;
        values.try_extend_from_slice(rest)?;
        Ok(values.into_slice())
    }

    #[inline(never)]
    fn prefixed(&self, first: Value, rest: &[Value]) -> Result<&'e mut [Value]> {
        self.joined(&[first], rest)
    }

    /// Jumps with `first` and then `rest`.
    fn jump(&mut self, to: Block, first: Value, rest: &[Value]) -> Result {
        self.b.jump(to, self.prefixed(first, rest)?)
    }

    /// Likewise, unless `condition` holds.
    fn require(&mut self, condition: Value, otherwise: Block, first: Value, rest: &[Value]) -> Result {
        self.b.require(condition, otherwise, self.prefixed(first, rest)?)
    }

    fn count(&mut self, counter: Counter) -> Result {
        if self.options.verify == Verify::On {
            self.b.emit(Op::Count, Type::VOID, &[], counter as i64)?;
        }
        Ok(())
    }

    fn go_round(&mut self, round: Round, variables: &[Value], owed: Value) -> Result {
        let args = self.joined(variables, &[owed, round.fuel])?;
        self.b.jump(round.block, args)
    }

    fn require_no_interrupt(&mut self, otherwise: Block) -> Result {
        let interrupted = self.b.emit(Op::Interrupted, Type::BOOL, &[], 0)?;
        let calm = self.b.unary(Op::Not, interrupted)?;
        self.b.require(calm, otherwise, &[])
    }

    fn strips(&mut self, plan: &Plan, header: Block) -> Result {
        let params = self.params(header)?;
        let (variables, &[owed, fuel]) = params.split_at(params.len() - 2) else { return Ok(()) };
        // Nothing is worth hoisting out of this loop: it would stay alive across all the others.
        let mut outside = || self.b.new_plain_block_in(Block::NONE);
        let (work, checked, stuck) = (outside()?, outside()?, outside()?);
        (self.b.block_mut(checked).cold, self.b.block_mut(stuck).cold) = (true, true);
        let is_free = self.b.binary_const(Op::Eq, owed, 0)?;
        self.b.branch(is_free, work, checked)?;
        self.b.start(work);
        self.require_no_interrupt(stuck)?;
        let round = Round { block: header, fuel: self.b.i64(FIRST_FUEL)? };
        let other = if plan.versions.len() > 1 { self.b.new_block(&[])? } else { stuck };
        self.strip(&plan.versions[0], variables, None, [other, stuck], round)?;
        if let Some(version) = plan.versions.get(1).filter(|_| self.b.start(other)) {
            if plan.versions[0].splits_range() {
                self.require_within(fuel, NARROW_BORDER + 1, STRIP, stuck)?;
            }
            // A version that assumes nothing would never hand back to the better one, so it gets fuel too.
            let is_stopgap = plan.versions[0].splits_range() && !version.splits_range();
            let round = if is_stopgap { self.refuelled(header, fuel)? } else { round };
            self.strip(version, variables, is_stopgap.then_some(fuel), [stuck; 2], round)?;
        }
        self.b.start(stuck);
        let again = self.refuelled(header, fuel)?;
        self.go_round(again, variables, fuel)?;
        self.b.start(checked);
        self.count(Counter::HandOvers)?;
        let Some(next) = self.loop_as_written(variables, owed)? else { return Ok(()) };
        let none = self.b.i64(0)?;
        self.go_round(Round { block: header, fuel }, next, none)
    }

    fn refuelled(&mut self, block: Block, fuel: Value) -> Result<Round> {
        let doubled = self.b.binary(Op::Add, fuel, fuel)?;
        Ok(Round { block, fuel: self.b.binary_const(Op::MinU, doubled, STRIP)? })
    }

    /// Runs one strip of `version`, about as long as `fuel` at the most. If its assumptions do not hold, goes to `other`;
    /// if its first iteration is not safe, to `stuck`.
    fn strip(
        &mut self,
        version: &Version,
        variables: &[Value],
        fuel: Option<Value>,
        [other, stuck]: [Block; 2],
        round: Round,
    ) -> Result {
        let strip = &mut *Strip::new(&version.analysis, variables, self.arena)?;
        let fail = guards::Fail { split: other, other: stuck };
        let [mut steps, uncapped] = self.safe_steps(strip, version.strip, fail)?;
        if let Some(fuel) = fuel {
            let edge = version.vector.as_ref().map_or(1, |plan| plan.pieces.edge.lanes());
            let most = self.b.binary_const(Op::Add, fuel, i64::from(edge) - 1 - FIRST_FUEL)?;
            steps = self.b.binary(Op::MinU, steps, most)?;
        }
        // As a difference, it is not taken apart again wherever it is used.
        let minus_one = self.b.i64(-1)?;
        let count = self.b.number(Op::Sub, Type::I64, &[steps, minus_one], 0)?;
        let none = self.b.i64(0)?;
        let start = self.prefixed(none, self.carried_values(strip)?)?;
        let (scalar, done) = (self.block_for(start)?, self.block_for(start)?);
        let mut unfit = None;
        if let Ok(plan) = &version.vector {
            let block = *unfit.insert(self.b.new_block(&[])?);
            self.require_vector_safety(strip, plan, steps, Some(plan.pieces.main_lanes), block)?;
            let leftover = if version.unroll > 0 { scalar } else { self.b.new_cold_block(self.types(start)?)? };
            self.vector_strip(strip, plan, &plan.pieces, vector::Counts { count, uncapped }, start, [done, leftover])?;
            if leftover != scalar && self.b.start(leftover) {
                self.hand_over(strip, plan.pieces.edge.lanes(), round)?;
            }
        }
        if unfit.is_none_or(|block| self.b.start(block)) {
            if unfit.is_some() && self.options.alias == Alias::Speculate {
                self.b.emit(Op::Misspeculated, Type::VOID, &[], 0)?;
            }
            if version.unroll > 0 { self.b.jump(scalar, start)? } else { self.b.jump(stuck, &[])? }
        }
        if self.b.start(scalar) {
            let unrolling = Unrolling { together: version.unroll, each_tested: 1 };
            self.scalar_strip(strip, self.params(scalar)?, unrolling, count, done)?;
        }
        if self.b.start(done) {
            let state = self.params(done)?;
            self.finish(strip, count, &state[1..], false, round)?;
        }
        Ok(())
    }

    /// From a block whose parameters are the iterations done and the carried variables.
    fn hand_over(&mut self, strip: &mut Strip, owed: u32, round: Round) -> Result {
        let state = self.params(self.b.current())?;
        let (variables, owed) = (self.variables_at(strip, state[0], &state[1..])?, self.b.i64(owed.into())?);
        self.go_round(round, variables, owed)
    }

    /// The original loop, with all its checks, exits and polls, for `fuel` iterations. Gives the variables after them,
    /// unless it cannot get that far.
    fn loop_as_written(&mut self, variables: &[Value], fuel: Value) -> Result<Option<&'e [Value]>> {
        let (params, header) = (self.begin_loop(self.prefixed(fuel, variables)?)?, self.b.current());
        let Some(next) = self.iteration(Counters::AsWritten, &params[1..])? else { return Ok(None) };
        let fuel = self.b.binary_const(Op::Add, params[0], -1)?;
        let spent = self.b.binary_const(Op::Eq, fuel, 0)?;
        self.require(spent, header, fuel, next)?;
        Ok(Some(next))
    }
}
