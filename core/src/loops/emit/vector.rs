//! The vector loops of a strip. One edge piece, in a loop of its own, serves as the head that aligns the main loop and
//! as the tail after it.

use super::body::Run;
use super::{Emitter, Strip};
use crate::ir::{Block, Counter, Op, Type, Value};
use crate::loops::analysis::Analysis;
use crate::loops::arithmetic::Stride;
use crate::loops::plan::{Piece, Pieces, SHORT, VectorPlan};
use crate::stop::Result;

/// A loop that is still to touch this many bytes would only push its own output out of the cache.
const STREAMING_BYTES: i64 = 24 << 20;
const SMALL_BYTES: i64 = 64 << 10;
/// A load this near the output has brought its lines into the cache already.
const NEAR: i64 = 1 << 20;

#[derive(Clone, Copy)]
pub struct Counts {
    pub count: Value,
    /// One less than the iterations that are safe in all, this strip's and those to come.
    pub uncapped: Value,
}

/// Roughly, and at least 1.
fn bytes_per_iteration(analysis: &Analysis) -> i64 {
    let strides = analysis
        .streams
        .iter()
        .map(|stream| if let Some(Stride::Known(stride)) = stream.evolution.stride() { stride.abs() } else { 4 });
    strides.sum::<i64>().max(1)
}

impl<'e> Emitter<'e, '_, '_> {
    /// `start` is 0 and the carried variables. `done` takes the count and their last values; `leftover` takes the
    /// same if some iterations remain.
    pub fn vector_strip(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        pieces: &Pieces,
        counts: Counts,
        start: &[Value],
        [done, leftover]: [Block; 2],
    ) -> Result {
        let (edge, count) = (pieces.edge, counts.count);
        let (least, most) = (self.b.i64(edge.least().into())?, self.b.i64(edge.lanes().into())?);
        if edge.least() > 1 {
            let is_enough = self.b.binary(Op::LeS, least, count)?;
            self.b.require(is_enough, leftover, start)?;
        }
        self.count(Counter::VectorStrips)?;
        let state = self.begin_accumulators(strip, plan, edge.lanes(), pieces.main_lanes)?;
        // After the main loop, an overlapped edge must find a whole chunk left.
        let reserve = if let Piece::Overlapped { lanes, .. } = edge { lanes } else { 0 };
        let mut main_end = self.b.binary_const(Op::Add, count, 1 - i64::from(pieces.main_lanes + reserve))?;
        let out = self.block_for(self.prefixed(start[0], state)?)?;
        let mut head = self.head_len(strip, plan, edge, pieces.aligned)?;
        if pieces.aligned_if_small.is_some() {
            let is_small = self.b.binary_const(Op::LeU, count, SMALL_BYTES / bytes_per_iteration(strip.analysis))?;
            let other = self.head_len(strip, plan, edge, pieces.aligned_if_small)?;
            head = self.b.select(is_small, other, head)?;
        }
        if pieces.short.first().is_none_or(|piece| piece.lanes() < SHORT) {
            // One loop mispredicts once, where a head, a main loop and a tail would each.
            let is_short = self.b.binary_const(Op::LeU, count, SHORT.into())?;
            (head, main_end) = (self.b.select(is_short, most, head)?, self.b.select(is_short, start[0], main_end)?);
        }
        let (params, edges) = (self.begin_loop(self.joined(&[start[0], head, main_end], state)?)?, self.b.current());
        let (j, wanted, main_end, state) = (params[0], params[1], params[2], &params[3..]);
        let left = self.b.binary(Op::Sub, count, j)?;
        let has_room =
            if edge.least() == 1 { self.b.binary(Op::LtS, j, count)? } else { self.b.binary(Op::LeS, least, left)? };
        self.require(has_room, out, j, state)?;
        let len = self.edge_len(edge, wanted, left)?;
        let locates_exit = plan.only_searches();
        let on_exit = self.b.new_block(if locates_exit { &[Type::I64] } else { &[] })?;
        let mut run = Run { on_exit, locates_exit, ..Run::plain(edge, j, len) };
        let (after, ran) = (self.piece(strip, plan, &mut run, state)?, run.len);
        let next = self.b.binary(Op::Add, j, ran)?;
        if ran != len {
            let is_whole = self.b.binary(Op::Eq, ran, len)?;
            self.require(is_whole, out, next, after)?;
        }
        let fits_main = self.b.binary(Op::LtS, next, main_end)?;
        let entry = self.joined(&[next, most, main_end], after)?;
        self.b.require(fits_main, edges, entry)?;
        self.main_loops(strip, plan, pieces, counts, entry, edges)?;
        if self.b.start(on_exit) {
            let skipped =
                self.b.params(on_exit).first().copied().map_or(Ok(j), |skipped| self.b.binary(Op::Add, j, skipped))?;
            self.jump(out, skipped, state)?;
        }
        self.b.start(out);
        let params = self.params(out)?;
        let carried = self.end_accumulators(strip, plan, params[0], &params[1..])?;
        let state = self.prefixed(params[0], carried)?;
        if matches!(edge, Piece::Whole { .. }) || plan.recipe.has_exits() {
            let is_whole = self.b.binary(Op::Eq, params[0], count)?;
            self.b.require(is_whole, leftover, state)?;
        }
        self.b.jump(done, state)
    }

    /// How far the aligned access is, in its first iteration, past a boundary of `alignment` bytes in its direction.
    fn misalignment(&mut self, strip: &mut Strip, plan: &VectorPlan, number: u8, alignment: u32) -> Result<Value> {
        let access = &strip.analysis.accesses[usize::from(number)];
        let (start, falls) = (self.stream_start(strip, access.stream)?, plan.layouts[usize::from(number)].stride < 0);
        let edge = self.b.binary_const(
            Op::Add,
            start,
            i64::from(access.offset) + if falls { access.ty.bytes().into() } else { 0 },
        )?;
        let along = self.b.binary_const(Op::Mul, edge, if falls { -1 } else { 1 })?;
        self.b.binary_const(Op::And, along, i64::from(alignment) - 1)
    }

    /// The longest edge that ends on a boundary.
    fn head_len(&mut self, strip: &mut Strip, plan: &VectorPlan, edge: Piece, aligned: Option<u8>) -> Result<Value> {
        let most = self.b.i64(edge.lanes().into())?;
        let Some(number) = aligned else { return Ok(most) };
        let size = strip.analysis.accesses[usize::from(number)].ty.bytes();
        let slack = if let Piece::Overlapped { lanes, .. } = edge { lanes } else { edge.lanes() };
        let past = self.misalignment(strip, plan, number, (plan.register_bits / 8).min(slack * size))?;
        let past = self.b.binary_const(Op::ShrU, past, size.ilog2().into())?;
        self.b.binary(Op::Sub, most, past)
    }

    /// As many as are wanted, unless that would leave too few for another edge.
    fn edge_len(&mut self, edge: Piece, wanted: Value, left: Value) -> Result<Value> {
        match edge {
            Piece::Whole { lanes } => self.b.i64(lanes.into()),
            Piece::Masked { .. } => self.b.binary(Op::MinU, wanted, left),
            Piece::Overlapped { lanes, .. } => {
                let is_last = self.b.binary_const(Op::LeU, left, edge.lanes().into())?;
                let spare = self.b.binary_const(Op::Add, left, -i64::from(lanes))?;
                let len = self.b.binary(Op::MinU, wanted, spare)?;
                self.b.select(is_last, left, len)
            }
        }
    }

    /// Goes to `streaming` if the store with this number should bypass the cache from iteration `j` on, and can.
    fn leave_if_streaming(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        number: u8,
        [j, uncapped]: [Value; 2],
        streaming: Block,
    ) -> Result {
        let (analysis, store) = (strip.analysis, strip.analysis.accesses[usize::from(number)]);
        let (huge, cached) = (self.b.new_block(&[])?, self.b.new_block(&[])?);
        let is_small = self.b.binary_const(Op::LtU, uncapped, STREAMING_BYTES / bytes_per_iteration(analysis))?;
        self.b.require(is_small, huge, &[])?;
        self.b.jump(cached, &[])?;
        if self.b.start(huge) {
            // The head has aligned the store, unless its elements are themselves misaligned.
            let past = self.misalignment(strip, plan, number, plan.register_bits / 8)?;
            let travel = self.b.binary_const(Op::Mul, j, store.ty.bytes().into())?;
            let past = self.b.binary(Op::Add, past, travel)?;
            let past = self.b.binary_const(Op::And, past, i64::from(plan.register_bits / 8) - 1)?;
            self.require_within(past, 0, 0, cached)?;
            for stream in (0..analysis.streams.len() as u8).filter(|&stream| stream != store.stream) {
                let (output, input) = (self.stream_start(strip, store.stream)?, self.stream_start(strip, stream)?);
                let distance = self.b.binary(Op::Sub, input, output)?;
                self.require_within(distance, NEAR, -NEAR, cached)?;
            }
            self.b.jump(streaming, &[])?;
        }
        self.b.start(cached);
        Ok(())
    }

    /// `entry` is as the parameters of `edges`, to which this returns.
    fn main_loops(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        pieces: &Pieces,
        counts: Counts,
        entry: &[Value],
        edges: Block,
    ) -> Result {
        let wide = self.widen_accumulators(plan, &entry[3..])?;
        let state = self.prefixed(entry[0], wide)?;
        let after = self.block_for(self.prefixed(entry[2], state)?)?;
        let streaming = self.b.new_block(&[])?;
        if let Some(number) = pieces.aligned.filter(|_| pieces.may_stream) {
            self.leave_if_streaming(strip, plan, number, [entry[0], counts.uncapped], streaming)?;
        }
        self.main_loop(strip, plan, state, entry[2], (pieces.main_lanes, false), after)?;
        if self.b.start(streaming) {
            self.main_loop(strip, plan, state, entry[2], (pieces.main_lanes, true), after)?;
        }
        self.b.start(after);
        let params = self.params(after)?;
        let narrow = self.narrow_accumulators(plan, &params[2..])?;
        self.b.jump(edges, self.joined(&[params[1], entry[1], params[0]], narrow)?)
    }

    /// Runs while fewer than `end` iterations are done. If a lane leaves, the edges take over for good, to find it.
    fn main_loop(
        &mut self,
        strip: &mut Strip,
        plan: &VectorPlan,
        state: &[Value],
        end: Value,
        (lanes, is_streaming): (u32, bool),
        after: Block,
    ) -> Result {
        let (on_exit, len) = (self.b.new_block(&[])?, self.b.i64(lanes.into())?);
        let (params, header) = (self.begin_walk(strip, state)?, self.b.current());
        let mut run = Run { is_streaming, on_exit, ..Run::plain(Piece::Whole { lanes }, params[0], len) };
        let state = self.piece(strip, plan, &mut run, &params[1..])?;
        let next = self.b.binary(Op::Add, params[0], len)?;
        let state = self.prefixed(next, state)?;
        state[0] = self.close_walk(strip, header, state, lanes.into(), end)?;
        self.leave_main_loop(end, state, is_streaming, after)?;
        if self.b.start(on_exit) {
            let never = self.b.i64(0)?;
            self.leave_main_loop(never, params, is_streaming, after)?;
        }
        Ok(())
    }

    fn leave_main_loop(&mut self, end: Value, state: &[Value], is_streaming: bool, after: Block) -> Result {
        if is_streaming {
            self.b.emit(Op::Fence, Type::VOID, &[], 0)?;
        }
        self.jump(after, end, state)
    }
}
