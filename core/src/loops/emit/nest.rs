//! The one test that stands for all rows of a nest, and the code for jammed rows.

use super::guards::{COLLECT, Fail, MAX_STRIDE};
use super::{Emitter, Strip, vector};
use crate::arena::{Box, Vec};
use crate::ir::{Block, Lane, Op, Type, Value};
use crate::loops::STRIP;
use crate::loops::analysis::{Analysis, Bound, Evolution, Term};
use crate::loops::arithmetic::{Relation, Side, Span, Stride, Words};
use crate::loops::plan::{JAM, Jam, Nest, VectorPlan, Version};
use crate::stop::Result;

/// A nest's first two rows, which give every value's drift, and the numbers of its last row and last iteration.
struct Rectangle<'s> {
    nest: &'s Nest<'s>,
    rows: [Box<'s, Strip<'s>>; 2],
    last_row: Value,
    steps: Value,
}

impl<'e> Emitter<'e, '_, '_> {
    /// The inner loop as it begins in iteration `row` of `outer`. With `loads`, that row's loads before the loop are made too.
    fn row(
        &mut self,
        nest: &Nest,
        inner: &'e Analysis<'e>,
        outer: &mut Strip,
        row: u32,
        loads: bool,
    ) -> Result<Box<'e, Strip<'e>>> {
        let (f, row) = (self.l.f, self.b.i64(row.into())?);
        let mut imports: Vec<(Value, Value)> = self.arena.vec();
        for &value in nest.imports.iter() {
            let new = match nest.outer.access(value) {
                _ if nest.outer.is_predictable(value) => self.at(outer, value, row)?,
                _ if !loads => continue,
                Some(access) => self.transfer_scalar(outer, access, row, 0, None)?,
                None => {
                    let (inst, args) = (&f[value], self.imported(&imports, f.args(value))?);
                    self.b.emit(inst.op, inst.ty, args, inst.imm)?
                }
            };
            imports.try_push((value, new))?;
        }
        let mut strip = Strip::new(inner, self.imported(&imports, f.passed(self.l.preheader()))?, self.arena)?;
        strip.imports = imports.into_slice();
        Ok(strip)
    }

    fn imported(&self, imports: &[(Value, Value)], old: &[Value]) -> Result<&'e [Value]> {
        let values = self.arena.copy(old)?;
        values.iter_mut().for_each(|value| *value = self.import(imports, *value));
        Ok(values)
    }

    /// The new value for one from outside the inner loop: its row's own if it is among `imports`.
    pub fn import(&self, imports: &[(Value, Value)], old: Value) -> Value {
        imports.iter().find(|pair| pair.0 == old).map_or_else(|| self.copier.get(old), |pair| pair.1)
    }

    /// Whether every row passes every test of `version` for all its iterations. It is computed without branches from
    /// what the outer loop begins with, so the builder hoists it out of that loop.
    ///
    /// Each bound's value is linear in both counters, so it lies between its values at the corners.
    pub fn nest_is_safe(&mut self, nest: &'e Nest<'e>, version: &'e Version<'e>) -> Result<Value> {
        let (inner, l) = (&version.analysis, nest.outer.l);
        self.collected = self.b.make_const(Type::BOOL, 1)?;
        let initial = self.imported(&[], l.f.passed(l.preheader()))?;
        let outer = &mut *Strip::new(&nest.outer, initial, self.arena)?;
        let last_row = self.count_steps(outer, Bound::is_exit, Fail::to(COLLECT))?;
        self.require_within(last_row, 0, STRIP - 1, COLLECT)?;
        self.require_invariants(outer, Fail::to(COLLECT))?;
        self.require_steps(outer, |bound| !bound.is_exit(), last_row, COLLECT)?;
        let mut rows = [self.row(nest, inner, outer, 0, false)?, self.row(nest, inner, outer, 1, false)?];
        let steps = self.count_steps(&mut rows[0], Bound::is_exit, Fail::to(COLLECT))?;
        let has_wide_strides = inner.bounds.iter().any(|bound| bound.stride == Stride::Runtime(()));
        self.require_within(steps, 0, if has_wide_strides { STRIP - 1 } else { i32::MAX.into() }, COLLECT)?;
        self.require_invariants(&mut rows[0], Fail::to(COLLECT))?;
        let rectangle = &mut Rectangle { nest, rows, last_row, steps };
        inner
            .bounds
            .iter()
            .filter(|bound| !bound.is_exit())
            .try_for_each(|bound| self.collect_bound(rectangle, bound))?;
        if let Ok(plan) = &version.vector
            && !plan.assumes_unit_strides()
        {
            self.collect_apart(rectangle, plan, outer)?;
        }
        Ok(self.collected)
    }

    /// Widens a span of the first row to all rows. A drift known only at run time must go the way of the outer counter.
    fn drifted(
        &mut self,
        rectangle: &Rectangle,
        span: Span<Value>,
        drift: Evolution,
        [first, second]: [Value; 2],
    ) -> Result<Span<Value>> {
        if let Some(Stride::Known(drift)) = drift.stride() {
            return span.swept(self.b, Stride::Known(drift), rectangle.last_row);
        }
        let falls = matches!(rectangle.nest.outer.bounds[0].stride, Stride::Known(..0));
        let speed =
            if falls { self.b.binary(Op::Sub, first, second)? } else { self.b.binary(Op::Sub, second, first)? };
        self.require_within(speed, 0, MAX_STRIDE, COLLECT)?;
        let travel = self.b.binary(Op::Mul, rectangle.last_row, speed)?;
        span.swept(self.b, Stride::Known(if falls { -1 } else { 1 }), travel)
    }

    fn collect_bound(&mut self, rectangle: &mut Rectangle, bound: &Bound) -> Result {
        let [top, second] = &mut rectangle.rows;
        let (terms, limit) =
            ([self.term(top, bound.term)?, self.term(second, bound.term)?], self.limit(top, bound.limit)?);
        let stride = self.checked_stride(top, bound.term, bound.stride, COLLECT)?;
        let row = self.first_span(top, bound)?.swept(self.b, stride, rectangle.steps)?;
        let drift = rectangle.nest.term_drift(rectangle.rows[0].analysis, bound.term);
        let all = self.drifted(rectangle, row, drift, terms)?;
        self.require_span(None, all, bound.relation, limit, COLLECT)?;
        self.collect_no_wrap(rectangle, bound.term, drift, terms)
    }

    /// A row's bounds take it for granted that a narrow term begins within its type.
    #[inline(never)]
    fn collect_no_wrap(&mut self, rectangle: &Rectangle, term: Term, drift: Evolution, terms: [Value; 2]) -> Result {
        let lane = self.l.f.ty(term.value).lane();
        if lane == Lane::I64 || drift == Evolution::Fixed {
            return Ok(());
        }
        let start = Span::new(self.b, terms[0], 0)?;
        let all = self.drifted(rectangle, start, drift, terms)?;
        let (least, most) =
            if term.signed { (lane.signed_min(), lane.signed_max()) } else { (0, lane.unsigned_max() as i64) };
        for &(side, edge) in &[(Side::Above, least), (Side::Below, most)] {
            let edge = self.b.word(edge)?;
            let holds = all.satisfies(self.b, Relation { side, strict: false, signed: true }, edge)?;
            self.demand(holds, COLLECT)?;
        }
        Ok(())
    }

    /// All that the nest touches of a stream.
    fn stream_bytes(&mut self, rectangle: &mut Rectangle, number: u8) -> Result<Span<Value>> {
        let [top, second] = &mut rectangle.rows;
        let starts = [self.stream_start(top, number)?, self.stream_start(second, number)?];
        let row = self.strip_bytes(top, number, rectangle.steps, COLLECT)?;
        let drift = rectangle.nest.stream_drift(rectangle.rows[0].analysis, number);
        self.drifted(rectangle, row, drift, starts)
    }

    /// Streams that need an alias test share no byte in the whole nest. Nor, if rows are jammed, do the outer loop's loads and the store.
    fn collect_apart(&mut self, rectangle: &mut Rectangle, plan: &VectorPlan, outer: &mut Strip) -> Result {
        let mut pairs = self.arena.vec();
        for (one, other) in plan.alias_tests.iter().filter_map(|test| test.streams()) {
            let pair = [self.stream_bytes(rectangle, one)?, self.stream_bytes(rectangle, other)?];
            pairs.try_push(pair)?;
        }
        if let Some(jam) = &rectangle.nest.jam {
            let stored =
                self.stream_bytes(rectangle, rectangle.rows[0].analysis.accesses[usize::from(jam.store)].stream)?;
            for number in 0..outer.analysis.streams.len() {
                pairs.try_push([stored, self.strip_bytes(outer, number as u8, rectangle.last_row, COLLECT)?])?;
            }
        }
        for &[one, other] in &pairs {
            let is_apart = one.is_apart(self.b, other)?;
            self.demand(is_apart, COLLECT)?;
        }
        Ok(())
    }

    /// In a safe nest, runs this row and the next ones together, and goes on with the outer loop after them.
    /// If too few are left, goes on here.
    #[inline(never)]
    pub fn jammed_rows(&mut self, nest: &'e Nest<'e>, jam: &Jam, version: &'e Version<'e>, is_safe: Value) -> Result {
        let (Ok(plan), l, single) = (&version.vector, nest.outer.l, self.b.new_block(&[])?) else { return Ok(()) };
        self.b.require(is_safe, single, &[])?;
        let current = self.imported(&[], l.variables())?;
        let outer = &mut *Strip::new(&nest.outer, current, self.arena)?;
        // The outer loop resumes at its header, which after a test at the bottom is sure of one more row.
        let is_tested_first = nest.outer.finish.is_some_and(|finish| !finish.is_at_bottom);
        let later_rows = self.count_steps(outer, Bound::is_exit, Fail::to(single))?;
        self.require_within(later_rows, i64::from(JAM) - i64::from(is_tested_first), STRIP, single)?;
        let strip = &mut self.row(nest, &version.analysis, outer, 0, true)?;
        let steps = self.count_steps(strip, Bound::is_exit, Fail::to(single))?;
        self.require_within(steps, i64::from(jam.pieces.least()) - 1, version.strip - 1, single)?;
        let mut later_rows = self.arena.vec();
        for row in 1..JAM {
            later_rows.try_push(self.row(nest, &version.analysis, outer, row, true)?)?;
        }
        self.jammed = later_rows.into_slice();
        let (done, count) = (self.b.new_block(&[Type::I64])?, self.b.binary_const(Op::Add, steps, 1)?);
        self.jammed_pieces(strip, plan, jam, count, [done, single])?;
        self.jammed = &mut [];
        if self.b.start(done) {
            let jammed = self.b.i64(JAM.into())?;
            let next = self.variables_at(outer, jammed, &[])?;
            self.b.jump(self.copier.block(l.header), next)?;
        }
        self.b.start(single);
        Ok(())
    }

    fn jammed_pieces(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        jam: &Jam,
        count: Value,
        [done, single]: [Block; 2],
    ) -> Result {
        let (start, long) = (self.b.i64(0)?, self.b.new_block(&[])?);
        if let Some(&piece) = jam.pieces.short.first() {
            self.require_within(count, piece.least().into(), piece.lanes().into(), long)?;
            let state = self.begin_accumulators(strip, plan, piece.lanes(), piece.lanes())?;
            self.piece(strip, plan, &mut super::body::Run::plain(piece, start, count), state)?;
            self.b.jump(done, &[count])?;
        } else {
            self.b.jump(long, &[])?;
        }
        if self.b.start(long) {
            let too_short = self.b.new_block(&[Type::I64])?;
            self.vector_strip(
                strip,
                plan,
                &jam.pieces,
                vector::Counts { count, uncapped: count },
                &[start],
                [done, too_short],
            )?;
            if self.b.start(too_short) {
                self.b.jump(single, &[])?;
            }
        }
        Ok(())
    }
}
