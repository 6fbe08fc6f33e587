//! The tests before a strip: how many iterations are safe, and whether vectors may reorder their accesses.

use super::{Emitter, Strip};
use crate::error;
use crate::ir::ranges::range_of;
use crate::ir::{Block, Op, Type, Value};
use crate::loops::STRIP;
use crate::loops::analysis::{Bound, Purpose, Term};
use crate::loops::arithmetic::{Relation, Side, Span, Stride, Words};
use crate::loops::plan::{AliasTest, Bytes, VectorPlan};
use crate::stop::Result;

/// A run-time stride must be below this in magnitude, so that a strip's travel is far from overflowing.
pub const MAX_STRIDE: i64 = 1 << 40;
const MAX_TRAVEL: i64 = 2 * MAX_STRIDE * STRIP;

/// Where to go when a condition fails.
#[derive(Clone, Copy)]
pub struct Fail {
    /// For a test that only chooses between versions.
    pub split: Block,
    pub other: Block,
}

impl Fail {
    pub const fn to(block: Block) -> Fail {
        Fail { split: block, other: block }
    }

    fn of(self, purpose: Purpose) -> Block {
        if matches!(purpose, Purpose::Split) { self.split } else { self.other }
    }
}

/// In place of a block to fail to: the condition joins `Emitter::collected`.
pub const COLLECT: Block = Block::NONE;

impl Emitter<'_, '_, '_> {
    pub fn demand(&mut self, condition: Value, otherwise: Block) -> Result {
        if otherwise != COLLECT {
            return self.b.require(condition, otherwise, &[]);
        }
        self.collected = self.b.binary(Op::And, self.collected, condition)?;
        Ok(())
    }

    /// Runs `step` with true where the nest's test has passed, and with false where it has not or there is none. Each
    /// time it fills `values`, and afterwards those hold for both ways.
    pub fn by_nest_safety(
        &mut self,
        values: &mut [Value],
        step: &mut dyn FnMut(&mut Self, bool, &mut [Value]) -> Result,
    ) -> Result {
        let Some(is_safe) = self.is_nest_safe else { return step(self, false, values) };
        let (doubtful, passed) = (self.b.new_block_aside(&[])?, self.b.new_block(&[Type::I64; 2][..values.len()])?);
        self.b.require(is_safe, doubtful, &[])?;
        step(self, true, values)?;
        self.b.jump(passed, values)?;
        if self.b.start(doubtful) {
            step(self, false, values)?;
            self.b.jump(passed, values)?;
        }
        self.b.start(passed);
        values.copy_from_slice(self.b.params(passed));
        Ok(())
    }

    /// The conditions that do not depend on how long the strip is.
    pub fn require_invariants(&mut self, strip: &mut Strip, fail: Fail) -> Result {
        for &(condition, truth, purpose) in strip.analysis.requirements.iter() {
            let condition = self.first(strip, condition)?;
            let holds = if truth { condition } else { self.b.unary(Op::Not, condition)? };
            self.demand(holds, fail.of(purpose))?;
        }
        for &(ceiling, limit) in strip.analysis.ceilings.iter() {
            let (ceiling, limit) = (self.b.i64(ceiling)?, self.first(strip, limit)?);
            let holds = self.b.binary(Op::LtU, ceiling, limit)?;
            self.demand(holds, fail.of(Purpose::Split))?;
        }
        Ok(())
    }

    /// The last iteration of the longest safe strip, and what it would be if strips had no greatest length.
    pub fn safe_steps(&mut self, strip: &mut Strip, most: i64, fail: Fail) -> Result<[Value; 2]> {
        let own = &mut *Strip::new(strip.analysis, strip.variables, self.arena)?;
        let mut counts = [Value::NONE; 2];
        self.by_nest_safety(&mut counts, &mut |e, is_safe, counts| {
            let found = if is_safe {
                let uncapped = e.count_steps(own, Bound::is_exit, fail)?;
                [e.b.binary_const(Op::MinU, uncapped, most - 1)?, uncapped]
            } else {
                e.tested_steps(strip, most, fail)?
            };
            counts.copy_from_slice(&found);
            Ok(())
        })?;
        let [steps, uncapped] = counts;
        // Paths that meet lose the range, which later tests fold on.
        Ok([self.b.binary_const(Op::MinU, steps, most - 1)?, uncapped])
    }

    fn tested_steps(&mut self, strip: &mut Strip, most: i64, fail: Fail) -> Result<[Value; 2]> {
        let analysis = strip.analysis;
        self.require_invariants(strip, fail)?;
        let uncapped = self.count_steps(strip, Bound::is_countable, fail)?;
        let steps = self.b.binary_const(Op::MinU, uncapped, most - 1)?;
        if analysis.bounds.iter().all(Bound::is_countable) && analysis.lookups.is_empty() {
            return Ok([steps, uncapped]);
        }
        // The other tests only say yes or no. Halving finds a strip that is at least half as long as the longest.
        let (params, retry) = (self.begin_loop(&[steps])?, self.b.current());
        let (halve, steps) = (self.b.new_cold_block(&[])?, self.b.binary_const(Op::MinU, params[0], most - 1)?);
        self.require_steps(strip, |bound| !bound.is_countable(), steps, halve)?;
        let safe = self.b.new_plain_block_in(Block::NONE)?;
        self.b.jump(safe, &[])?;
        if self.b.start(halve) {
            let can_shrink = self.b.binary_const(Op::Ne, steps, 0)?;
            self.demand(can_shrink, fail.of(Purpose::Check))?;
            let half = self.b.binary_const(Op::ShrU, steps, 1)?;
            self.b.jump(retry, &[half])?;
        }
        self.b.start(safe);
        Ok([steps, uncapped])
    }

    /// Requires the chosen bounds to hold in iteration 0, and gives the last iteration in which they all do.
    pub fn count_steps(&mut self, strip: &mut Strip, is_chosen: fn(&Bound) -> bool, fail: Fail) -> Result<Value> {
        let mut steps = None;
        for bound in strip.analysis.bounds.iter().filter(|bound| is_chosen(bound)) {
            let (first, limit, otherwise) =
                (self.first_span(strip, bound)?, self.limit(strip, bound.limit)?, fail.of(bound.purpose));
            self.require_span(Some(first.low), first, bound.relation, limit, otherwise)?;
            let own = match bound.stride {
                Stride::Known(0) => continue,
                Stride::Known(stride) => {
                    let room = first.room(self.b, bound.relation, limit, stride > 0)?;
                    self.b.apply_const(Op::DivU, room, stride.abs())?
                }
                Stride::Runtime(()) => {
                    let (rises, stride) = (bound.relation.side == Side::Below, self.term_stride(strip, bound.term)?);
                    let speed = self.b.apply_const(Op::Mul, stride, if rises { 1 } else { -1 })?;
                    self.require_within(speed, 1, MAX_STRIDE, otherwise)?;
                    let room = first.room(self.b, bound.relation, limit, rises)?;
                    self.b.binary(Op::DivU, room, speed)?
                }
            };
            steps = Some(steps.map_or(Ok(own), |steps| self.b.binary(Op::MinU, steps, own))?);
        }
        steps.map_or_else(|| self.b.i64(STRIP - 1), Ok)
    }

    /// Requires the chosen bounds, and every raw address, to be good up to iteration `steps`.
    pub fn require_steps(
        &mut self,
        strip: &mut Strip,
        is_chosen: fn(&Bound) -> bool,
        steps: Value,
        otherwise: Block,
    ) -> Result {
        for bound in strip.analysis.bounds.iter().filter(|bound| is_chosen(bound)) {
            let (first, limit) = (self.first_span(strip, bound)?, self.limit(strip, bound.limit)?);
            let stride = self.checked_stride(strip, bound.term, bound.stride, otherwise)?;
            let all = first.swept(self.b, stride, steps)?;
            self.require_span(Some(first.low), all, bound.relation, limit, otherwise)?;
        }
        self.require_lookups(strip, steps, otherwise)
    }

    pub fn first_span(&mut self, strip: &mut Strip, bound: &Bound) -> Result<Span<Value>> {
        let term = self.term(strip, bound.term)?;
        let first = self.b.apply_const(Op::Add, term, bound.offset)?;
        Span::new(self.b, first, bound.extent)
    }

    pub fn checked_stride(
        &mut self,
        strip: &mut Strip,
        term: Term,
        stride: Stride<()>,
        otherwise: Block,
    ) -> Result<Stride<Value>> {
        let Stride::Known(known) = stride else {
            let stride = self.term_stride(strip, term)?;
            self.require_within(stride, -MAX_STRIDE, MAX_STRIDE, otherwise)?;
            return Ok(Stride::Runtime(stride));
        };
        Ok(Stride::Known(known))
    }

    /// The range may wrap, and so be all but a window.
    pub fn require_within(&mut self, value: Value, least: i64, most: i64, otherwise: Block) -> Result {
        let shifted = self.b.binary_const(Op::Add, value, -least)?;
        let holds = self.b.binary_const(Op::LeU, shifted, most - least)?;
        self.demand(holds, otherwise)
    }

    /// `all` is what one strip sweeps from `first`, if that is given. A span that starts far enough from the ends of the range cannot reach them.
    pub fn require_span(
        &mut self,
        first: Option<Value>,
        all: Span<Value>,
        relation: Relation,
        limit: Value,
        otherwise: Block,
    ) -> Result {
        let is_clear = |first: Value| {
            let start = range_of(self.b, first);
            let floor = if relation.signed {
                i64::MIN + MAX_TRAVEL
            } else if all.low == first {
                0
            } else {
                MAX_TRAVEL
            };
            start.min >= floor && (!relation.signed || start.max <= i64::MAX - MAX_TRAVEL)
        };
        if relation.side != Side::Either && all.low != all.high && !first.is_some_and(is_clear) {
            let is_unbroken = all.is_unbroken(self.b, relation)?;
            self.demand(is_unbroken, otherwise)?;
        }
        let holds = all.satisfies(self.b, relation, limit)?;
        self.demand(holds, otherwise)
    }

    /// Looks up all the bytes that a strip's raw accesses touch, once for each walk.
    fn require_lookups(&mut self, strip: &mut Strip, steps: Value, otherwise: Block) -> Result {
        let (analysis, f) = (strip.analysis, self.l.f);
        let describe = |&lookup: &Value| {
            let (term, offset) = analysis.split(f.arg(lookup, 0), true);
            (term, offset, offset + f.constant(f.arg(lookup, 1)).unwrap_or(1) - 1, f[lookup].imm)
        };
        for (number, (term, mut first, mut last, mut writes)) in analysis.lookups.iter().map(describe).enumerate() {
            if analysis.lookups[..number].iter().any(|earlier| describe(earlier).0 == term) {
                continue;
            }
            for other in analysis.lookups.iter().map(describe).filter(|other| other.0 == term) {
                (first, last, writes) = (first.min(other.1), last.max(other.2), writes | other.3);
            }
            let stride = analysis.evolution(term.value).stride().unwrap_or(Stride::Runtime(()));
            let (stride, address) = (self.checked_stride(strip, term, stride, otherwise)?, self.term(strip, term)?);
            let address = self.b.apply_const(Op::Add, address, first)?;
            let all = Span::new(self.b, address, last - first)?.swept(self.b, stride, steps)?;
            let width = self.b.binary(Op::Sub, all.high, all.low)?;
            let bytes = self.b.binary_const(Op::Add, width, 1)?;
            let holds = self.b.emit(Op::Addressable, Type::BOOL, &[all.low, bytes], writes)?;
            self.demand(holds, otherwise)?;
        }
        Ok(())
    }

    /// Requires the strides that the plan assumes, and that no store disturbs another access with `lanes` in flight, or the whole strip.
    pub fn require_vector_safety(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        steps: Value,
        lanes: Option<u32>,
        otherwise: Block,
    ) -> Result {
        if plan.assumes_unit_strides() || !plan.is_speculative() {
            return self.test_vector_safety(strip, plan, steps, lanes, otherwise);
        }
        self.by_nest_safety(&mut [], &mut |e, is_safe, _| {
            if is_safe { Ok(()) } else { e.test_vector_safety(strip, plan, steps, lanes, otherwise) }
        })
    }

    pub fn test_vector_safety(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        steps: Value,
        lanes: Option<u32>,
        otherwise: Block,
    ) -> Result {
        for (access, layout) in strip.analysis.accesses.iter().zip(plan.layouts).filter(|(_, layout)| layout.is_assumed)
        {
            let stride = self.stream_stride(strip, access.stream)?;
            let is_unit = self.b.binary_const(Op::Eq, stride, layout.stride)?;
            self.demand(is_unit, otherwise)?;
        }
        for test in plan.alias_tests {
            let holds = match *test {
                AliasTest::Distance { earlier, later, stride, window, may_lag } => {
                    let reach = lanes
                        .filter(|_| !may_lag)
                        .map_or(Ok(steps), |lanes| self.b.binary_const(Op::MinU, steps, i64::from(lanes) - 1))?;
                    let starts = [self.stream_start(strip, earlier)?, self.stream_start(strip, later)?, reach];
                    window.is_clear(self.b, stride, starts)?
                }
                AliasTest::Apart(ref one, ref other) => {
                    let (one, other) = (self.bytes(strip, plan, one, steps)?, self.bytes(strip, plan, other, steps)?);
                    one.is_apart(self.b, other)?
                }
            };
            self.demand(holds, otherwise)?;
        }
        Ok(())
    }

    /// All the bytes of a stream that iterations up to `steps` touch.
    pub fn strip_bytes(
        &mut self,
        strip: &mut Strip,
        number: u8,
        steps: Value,
        otherwise: Block,
    ) -> Result<Span<Value>> {
        let own = strip.analysis.accesses.iter().filter(|access| access.stream == number);
        let (first, end) = own.fold((i32::MAX, i32::MIN), |(first, end), access| {
            (first.min(access.offset), end.max(access.offset + access.ty.bytes() as i32))
        });
        let (first, end) = (i64::from(first), i64::from(end));
        let (start, stride) = (self.stream_start(strip, number)?, self.stream_stride(strip, number)?);
        let stride = match strip.analysis.streams[usize::from(number)].evolution.stride() {
            Some(Stride::Known(known)) => Stride::Known(known),
            _ => self.require_within(stride, -MAX_STRIDE, MAX_STRIDE, otherwise).map(|()| Stride::Runtime(stride))?,
        };
        let start = self.b.apply_const(Op::Add, start, first)?;
        Span::new(self.b, start, end - 1 - first)?.swept(self.b, stride, steps)
    }

    fn bytes(&mut self, strip: &mut Strip, plan: &VectorPlan, bytes: &Bytes, steps: Value) -> Result<Span<Value>> {
        let (start, first, last, stride, steps) = match *bytes {
            Bytes::Stream { number, stride, first, last } => {
                (self.stream_start(strip, number)?, first, last, stride, steps)
            }
            Bytes::Table { gather, size } => {
                let gather = plan.recipe.gathers[usize::from(gather)];
                let (least, count) =
                    gather.extent.ok_or_else(|| self.b.stop(error!(InternalError, "a gather has no extent")))?;
                let (first, count) =
                    (i64::from(gather.address.offset) + (least << gather.address.shift), self.limit(strip, count)?);
                let base = self.first(strip, gather.base)?;
                // An empty table counts as one element, which only makes the test stricter.
                let count = self.b.binary_const(Op::MaxS, count, 1)?;
                let steps = self.b.binary_const(Op::Add, count, -1)?;
                (base, first, first + i64::from(size) - 1, 1 << gather.address.shift, steps)
            }
        };
        let start = self.b.apply_const(Op::Add, start, first)?;
        Span::new(self.b, start, last - first)?.swept(self.b, Stride::Known(stride), steps)
    }
}
