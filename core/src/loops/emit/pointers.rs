//! Addresses in the loops of a strip. No access has arithmetic of its own. Where the target has indexed addresses, it is a
//! base plus the scaled counter, or plus an offset that streams of one stride share. Otherwise it has a pointer.
//! Offsets and pointers move once each time round.

use super::{Emitter, Strip};
use crate::ir::{Address, Block, Op, Type, Value};
use crate::loops::analysis::{Access, Evolution};
use crate::loops::arithmetic::Stride;
use crate::stop::Result;

impl<'e> Emitter<'e, '_, '_> {
    /// The stream whose moving offset this one uses, if it has no pointer of its own.
    fn leader(&self, strip: &Strip, stream: usize) -> Option<usize> {
        let (streams, own) = (&strip.analysis.streams, strip.analysis.streams[stream].evolution);
        let is_shared = self.has_indexed_addresses && matches!(own, Evolution::Linear(Stride::Known(_)));
        streams.iter().position(|other| other.evolution == own).filter(|_| is_shared)
    }

    /// Calls `job` for each stream that has something to move, in `strip` and in the rows jammed with it.
    fn each_pointer(&mut self, strip: &mut Strip, job: &mut dyn FnMut(&mut Self, &mut Strip, u8) -> Result) -> Result {
        let later_rows = core::mem::take(&mut self.jammed);
        for (number, stream) in strip.analysis.streams.iter().enumerate() {
            let is_scaled = matches!(stream.evolution, Evolution::Linear(Stride::Known(1 | 2 | 4 | 8)));
            let moves = self.leader(strip, number).is_none_or(|leader| leader == number && !is_scaled);
            if matches!(stream.evolution, Evolution::Linear(_)) && moves {
                job(self, strip, number as u8)?;
                later_rows.iter_mut().try_for_each(|row| job(self, row, number as u8))?;
            }
        }
        self.jammed = later_rows;
        Ok(())
    }

    /// Like `begin_loop`, for a loop along the strip whose first variable counts the iterations done.
    pub fn begin_walk(&mut self, strip: &mut Strip, state: &[Value]) -> Result<&'e mut [Value]> {
        let mut values = self.arena.vec_of(state)?;
        self.each_pointer(strip, &mut |e, strip, stream| {
            let stride = e.stream_stride(strip, stream)?;
            let [base, index] = e.locate(strip, stream, state[0], stride)?;
            let first =
                if e.leader(strip, stream.into()).is_some() { index } else { e.b.binary(Op::Add, base, index)? };
            values.try_push(first)
        })?;
        let (params, pointers) = self.begin_loop(&values)?.split_at(state.len());
        let mut pointers = pointers.iter();
        self.each_pointer(strip, &mut |_, strip, stream| {
            strip.pointers[usize::from(stream)] = pointers.next().copied().unwrap_or(Value::NONE);
            Ok(())
        })?;
        self.arena.copy(params)
    }

    /// After `len` more iterations, goes round while fewer than `end` are done. Otherwise goes on, and gives how many are.
    pub fn close_walk(
        &mut self,
        strip: &mut Strip,
        header: Block,
        state: &[Value],
        len: i64,
        end: Value,
    ) -> Result<Value> {
        let mut values = self.arena.vec_of(state)?;
        // A rising offset can count the iterations too, which may leave the counter dead.
        let (mut position, mut shift) = (state[0], 0);
        self.each_pointer(strip, &mut |e, strip, stream| {
            let pointer = core::mem::replace(&mut strip.pointers[usize::from(stream)], Value::NONE);
            let stride = e.stream_stride(strip, stream)?;
            let travel = e.b.binary_const(Op::Mul, stride, len)?;
            let moved = e.b.binary(Op::Add, pointer, travel)?;
            let scale = e.b.constant(stride).filter(|&stride| stride > 0 && stride & (stride - 1) == 0);
            if let Some(scale) = scale.filter(|_| e.leader(strip, stream.into()).is_some()) {
                (position, shift) = (moved, scale.ilog2().into());
            }
            values.try_push(moved)
        })?;
        let end = self.b.binary_const(Op::Shl, end, shift)?;
        let is_done = self.b.binary(Op::LeS, end, position)?;
        self.b.require(is_done, header, &values)?;
        self.b.binary_const(Op::ShrU, position, shift)
    }

    /// A base and an index whose sum is a stream's address in iteration `j`. Inside a walk, `j` is its counter.
    pub fn locate(&mut self, strip: &mut Strip, stream: u8, j: Value, stride: Value) -> Result<[Value; 2]> {
        let leader = self.leader(strip, stream.into());
        match strip.pointers[leader.unwrap_or(stream.into())] {
            Value::NONE => Ok([self.stream_start(strip, stream)?, self.b.binary(Op::Mul, j, stride)?]),
            offset if leader.is_some() => Ok([self.stream_start(strip, stream)?, offset]),
            pointer => Ok([pointer, self.b.i64(0)?]),
        }
    }

    /// Makes `access` for the iteration `j + ahead`: a store of `stored` if there is one, and otherwise a load.
    pub fn transfer_scalar(
        &mut self,
        strip: &mut Strip,
        access: &Access,
        j: Value,
        ahead: i64,
        stored: Option<Value>,
    ) -> Result<Value> {
        let stride = self.stream_stride(strip, access.stream)?;
        let ([base, index], skip) =
            (self.locate(strip, access.stream, j, stride)?, self.b.binary_const(Op::Mul, stride, ahead)?);
        let (index, offset) =
            match self.b.constant(skip).and_then(|skip| i32::try_from(skip).ok()?.checked_add(access.offset)) {
                Some(offset) => (index, offset),
                None => (self.b.binary(Op::Add, index, skip)?, access.offset),
            };
        let (op, ty, count) = if stored.is_some() { (Op::Store, Type::VOID, 3) } else { (Op::Load, access.ty, 2) };
        self.b.emit(op, ty, &[base, index, stored.unwrap_or(Value::NONE)][..count], Address::at(offset).pack())
    }
}
