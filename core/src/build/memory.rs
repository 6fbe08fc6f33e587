//! Segments and `raw`, with their checks in the forms that the loop analysis knows.

use super::draft::Draft;
use super::{Builder, Type, Typed, Value};
use crate::error::{Result, Status};
use crate::ir::{Address, Op};
use crate::{error, ir, stop};

/// What an index counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    /// `s.T[k]`
    Element,
    /// `s.T@[o]`
    Byte,
}

/// The operands and the immediate of an access that has been checked.
struct Place {
    base: ir::Value,
    index: ir::Value,
    shift: u8,
}

impl Builder<'_> {
    /// The segment that the host has bound to `name` by the time that the function is finished.
    pub fn extern_segment(&mut self, name: &str) -> Value {
        self.make(|b| {
            let (number, name) = (b.segment_names.len() as i64, b.keep(name)?);
            b.segment_names.try_push(name)?;
            let mut parts = [ir::Value::NONE; 4];
            for (part, &op) in
                parts.iter_mut().zip(&[Op::SegmentBase, Op::SegmentLen, Op::SegmentWritable, Op::Argument])
            {
                *part = b.draft().append(op, ir::Type::I64, &[], number)?;
            }
            Ok(Typed { ty: Type::SEG, parts })
        })
    }

    /// `segment.ty.len`
    pub fn element_count(&mut self, ty: Type, segment: Value) -> Value {
        self.make(|b| {
            let len = b.segment(segment)?[1];
            Ok(Typed::new(Type::I64, b.draft().with_constant(Op::ShrU, len, size_of(ty)?.ilog2().into())?))
        })
    }

    pub fn load(&mut self, ty: Type, segment: Value, indexing: Indexing, index: Value) -> Value {
        self.make(|b| {
            let ([base, len, ..], index) = (b.segment(segment)?, b.index(index)?);
            let (draft, size) = (b.draft(), size_of(ty)?);
            let origin = draft.i64(0)?;
            let place = draft.locate([base, len, origin], size, indexing, index)?;
            Ok(draft.load(ty, place)?)
        })
    }

    pub fn store(&mut self, segment: Value, indexing: Indexing, index: Value, value: Value) {
        self.in_function(|b| {
            let ([base, _, writable, origin], index, value) = (b.segment(segment)?, b.index(index)?, b.value(value)?);
            let place = b.draft().locate([base, writable, origin], size_of(value.ty)?, indexing, index)?;
            Ok(b.draft().store(place, value)?)
        })
    }

    pub fn load_raw(&mut self, ty: Type, address: Value) -> Value {
        self.make(|b| {
            let address = b.index(address)?;
            let place = b.draft().locate_raw(address, size_of(ty)?, false)?;
            Ok(b.draft().load(ty, place)?)
        })
    }

    pub fn store_raw(&mut self, address: Value, value: Value) {
        self.in_function(|b| {
            let (address, value) = (b.index(address)?, b.value(value)?);
            let place = b.draft().locate_raw(address, size_of(value.ty)?, true)?;
            Ok(b.draft().store(place, value)?)
        })
    }

    fn index(&self, value: Value) -> Result<Typed> {
        let value = self.value(value)?;
        if !value.ty.is_scalar_int() {
            return Err(error!(InvalidProgram, "an index or an address must be a scalar integer"));
        }
        Ok(value)
    }

    fn segment(&self, value: Value) -> Result<[ir::Value; 4]> {
        let value = self.value(value)?;
        if value.ty == Type::SEG { Ok(value.parts) } else { Err(error!(InvalidProgram, "this value is not a segment")) }
    }
}

fn size_of(ty: Type) -> Result<u32> {
    if ty.is_number() {
        Ok(ty.bytes())
    } else {
        Err(error!(InvalidProgram, "memory holds only numbers and their vectors"))
    }
}

impl Draft<'_> {
    /// A length is never negative, so one unsigned comparison tests both ends.
    fn locate(
        &mut self,
        [base, len, origin]: [ir::Value; 3],
        size: u32,
        by: Indexing,
        index: Typed,
    ) -> stop::Result<Place> {
        let index = self.widen(index)?;
        let (bound, limit, shift) = if size == 1 {
            (len, len, 0)
        } else if by == Indexing::Element {
            let count = self.with_constant(Op::ShrU, len, size.ilog2().into())?;
            (count, count, size.ilog2() as u8)
        } else {
            let starts = self.with_constant(Op::Add, len, 1 - i64::from(size))?;
            (self.with_constant(Op::MaxS, starts, 0)?, len, 0)
        };
        let is_inside = self.binary(Op::LtU, index, bound)?;
        self.check(Status::OutOfBounds, is_inside, [index, limit, origin])?;
        Ok(Place { base, index, shift })
    }

    fn locate_raw(&mut self, address: Typed, size: u32, writes: bool) -> stop::Result<Place> {
        let origin = self.i64(if writes { ir::Exit::READ_ONLY - i64::from(size) } else { 0 })?;
        let (address, size, zero) = (self.widen(address)?, self.i64(size.into())?, self.i64(0)?);
        let is_inside = self.append(Op::Addressable, ir::Type::BOOL, &[address, size], writes.into())?;
        self.check(Status::OutOfBounds, is_inside, [address, zero, origin])?;
        Ok(Place { base: address, index: zero, shift: 0 })
    }

    fn load(&mut self, ty: Type, Place { base, index, shift }: Place) -> stop::Result<Typed> {
        let address = Address { shift, ..Address::default() }.pack();
        Ok(Typed::new(ty, self.append(Op::Load, ty.ir(), &[base, index], address)?))
    }

    fn store(&mut self, Place { base, index, shift }: Place, value: Typed) -> stop::Result {
        let address = Address { shift, ..Address::default() }.pack();
        self.append(Op::Store, ir::Type::VOID, &[base, index, value.ir()], address).map(drop)
    }

    /// The parent's writable length is its length or 0, so the lesser of that and `count` is `count` or 0.
    pub(super) fn slice(&mut self, segment: Typed, offset: Typed, count: Typed) -> stop::Result<Typed> {
        let ([base, len, writable, origin], offset, count) = (segment.parts, self.widen(offset)?, self.widen(count)?);
        let (report, rest) = ([offset, len, self.i64(0)?], self.binary(Op::Sub, len, offset)?);
        for operands in &[[offset, len], [count, rest]] {
            let fits = self.lanewise(Op::LeU, operands)?;
            self.check(Status::OutOfBounds, fits, report)?;
        }
        let parts = [self.binary(Op::Add, base, offset)?, count, self.binary(Op::MinU, count, writable)?, origin];
        Ok(Typed { ty: Type::SEG, parts })
    }

    pub(super) fn check_index(&mut self, index: Typed, limit: Typed) -> stop::Result<ir::Value> {
        let (index, limit, origin) = (self.widen(index)?, self.widen(limit)?, self.i64(0)?);
        let bound = self.binary(Op::MaxS, limit, origin)?;
        let is_inside = self.binary(Op::LtU, index, bound)?;
        self.check(Status::OutOfBounds, is_inside, [index, limit, origin])?;
        Ok(index)
    }
}
