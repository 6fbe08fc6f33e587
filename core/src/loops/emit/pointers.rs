//! Addresses in the loops of a strip. No access has arithmetic of its own: it is a base plus the scaled counter where
//! the target has such a mode, and otherwise an offset from a pointer that moves once each time round.

use super::{Emitter, Strip};
use crate::arena::Vec;
use crate::error::Result;
use crate::ir::{Address, Block, Op, Value};
use crate::loops::analysis::Evolution;
use crate::loops::arithmetic::Stride;

impl<'e> Emitter<'e, '_, '_> {
    /// Calls `job` for each stream that needs a pointer, in `strip` and in the rows jammed with it.
    fn each_pointer(&mut self, strip: &mut Strip, job: &mut dyn FnMut(&mut Self, &mut Strip, u8) -> Result) -> Result {
        let mut later_rows = core::mem::replace(&mut self.jammed, self.arena.vec());
        for (number, stream) in strip.analysis.streams.iter().enumerate() {
            let is_indexed = self.has_indexed_addresses
                && matches!(stream.evolution, Evolution::Linear(Stride::Known(1 | 2 | 4 | 8)));
            if matches!(stream.evolution, Evolution::Linear(_)) && !is_indexed {
                job(self, strip, number as u8)?;
                later_rows.iter_mut().try_for_each(|row| job(self, row, number as u8))?;
            }
        }
        self.jammed = later_rows;
        Ok(())
    }

    /// Like `begin_loop`, for a loop along the strip whose first variable counts the iterations done.
    pub fn begin_walk(&mut self, strip: &mut Strip, state: &[Value]) -> Result<(Block, Vec<'e, Value>)> {
        let mut values = self.joined(state, &[])?;
        self.each_pointer(strip, &mut |e, strip, stream| {
            let stride = e.stream_stride(strip, stream)?;
            let [base, index] = e.locate(strip, stream, state[0], stride)?;
            Ok(values.try_push(e.b.binary(Op::Add, base, index)?)?)
        })?;
        let (header, mut params) = self.begin_loop(&values)?;
        let mut pointers = params[state.len()..].iter();
        self.each_pointer(strip, &mut |_, strip, stream| {
            strip.pointers[usize::from(stream)] = pointers.next().copied().unwrap_or(Value::NONE);
            Ok(())
        })?;
        params.truncate(state.len());
        Ok((header, params))
    }

    /// After `len` more iterations, goes round while fewer than `end` are done, and otherwise goes on.
    pub fn close_walk(&mut self, strip: &mut Strip, header: Block, state: &[Value], len: i64, end: Value) -> Result {
        let mut values = self.joined(state, &[])?;
        self.each_pointer(strip, &mut |e, strip, stream| {
            let (pointer, stride) = (
                core::mem::replace(&mut strip.pointers[usize::from(stream)], Value::NONE),
                e.stream_stride(strip, stream)?,
            );
            let travel = e.b.binary_const(Op::Mul, stride, len)?;
            Ok(values.try_push(e.b.binary(Op::Add, pointer, travel)?)?)
        })?;
        let is_done = self.b.binary(Op::LeS, end, state[0])?;
        self.b.require(is_done, header, &values)
    }

    /// A base and an index whose sum is a stream's address in iteration `j`. Inside a walk, `j` is its counter.
    pub fn locate(&mut self, strip: &mut Strip, stream: u8, j: Value, stride: Value) -> Result<[Value; 2]> {
        match strip.pointers[usize::from(stream)] {
            Value::NONE => Ok([self.stream_start(strip, stream)?, self.b.binary(Op::Mul, j, stride)?]),
            pointer => Ok([pointer, self.b.i64(0)?]),
        }
    }

    /// The address of an access in iteration `j + ahead`.
    pub fn scalar_address(
        &mut self,
        strip: &mut Strip,
        stream: u8,
        offset: i32,
        j: Value,
        ahead: i64,
    ) -> Result<(Value, Value, Address)> {
        let stride = self.stream_stride(strip, stream)?;
        let ([base, index], skip) =
            (self.locate(strip, stream, j, stride)?, self.b.binary_const(Op::Mul, stride, ahead)?);
        Ok(match self.b.constant(skip).and_then(|skip| i32::try_from(skip).ok()?.checked_add(offset)) {
            Some(offset) => (base, index, Address::at(offset)),
            None => (base, self.b.binary(Op::Add, index, skip)?, Address::at(offset)),
        })
    }
}
