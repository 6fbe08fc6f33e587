//! Making vectors and taking them apart. Masks are made and read through their bits.

use arrayvec::ArrayVec;

use super::draft::Draft;
use super::{Builder, Type, Typed, Value};
use crate::fn_ref::FnRef;
use crate::ir::{Lane, Op};
use crate::stop::Result;
use crate::{error, ir};

const MAX_LANES: usize = 64;

impl Builder<'_> {
    /// `ty(lanes..)`: one scalar for all lanes, or one for each. A mask may be given an integer, the inverse of `bits`.
    #[inline(always)]
    pub fn vector(&mut self, ty: Type, lanes: &[Value]) -> Value {
        self.make(|b| {
            if !ty.is_vector() || lanes.len() != 1 && lanes.len() != ty.lanes() as usize {
                return Err(error!(InvalidProgram, "a vector is made from one scalar, or from one for each lane"));
            }
            let mut scalars = ArrayVec::<ir::Value, MAX_LANES>::new();
            for &lane in lanes {
                let lane = b.value(lane)?;
                if ty.is_bool() && lanes.len() == 1 && lane.ty.is_scalar_int() {
                    let bits = b.draft().widen(lane)?;
                    return Ok(Typed::new(ty, b.draft().typed(Op::MaskFromBits, ty.ir(), bits)?));
                }
                if lane.ty != ty.element() {
                    return Err(error!(InvalidProgram, "a scalar does not have the type of the vector's lanes"));
                }
                scalars.push(lane.ir());
            }
            Ok(Typed::new(ty, b.draft().build(ty.ir(), &scalars)?))
        })
    }

    /// `vector[lane]`
    pub fn lane(&mut self, vector: Value, lane: u32) -> Value {
        self.make(|b| {
            let vector = b.value(vector)?;
            if !vector.ty.is_vector() || lane >= vector.ty.lanes() {
                return Err(error!(InvalidProgram, "this value has no such lane"));
            }
            Ok(Typed::new(vector.ty.element(), b.draft().extract(vector.ir(), lane)?))
        })
    }

    /// The vector that has these lanes of `a` followed by `b`.
    #[inline(always)]
    pub fn shuffle(&mut self, a: Value, b: Value, lanes: &[u32]) -> Value {
        self.make(|builder| {
            let (a, b) = (builder.value(a)?, builder.value(b)?);
            if a.ty != b.ty || !a.ty.is_vector() {
                return Err(error!(InvalidProgram, "`shuffle` takes two vectors of one type"));
            }
            if lanes.iter().any(|&lane| lane >= 2 * a.ty.lanes()) {
                return Err(error!(InvalidProgram, "the two vectors have no such lane"));
            }
            let ty = u32::try_from(lanes.len()).ok().and_then(|count| Type::vector(a.ty.scalar(), count));
            let ty = ty.ok_or(error!(InvalidProgram, "a shuffle's lanes must fill 128, 256 or 512 bits"))?;
            Ok(Typed::new(ty, builder.draft().shuffle(a.ir(), b.ir(), lanes)?))
        })
    }
}

impl Draft<'_> {
    /// `value`, splatted if it is a scalar and `ty` is not.
    pub(super) fn spread(&mut self, value: ir::Value, ty: ir::Type) -> Result<ir::Value> {
        if self.code.ty(value).lanes() == ty.lanes() { Ok(value) } else { self.typed(Op::Splat, ty, value) }
    }

    fn build(&mut self, ty: ir::Type, scalars: &[ir::Value]) -> Result<ir::Value> {
        match *scalars {
            [scalar] => self.spread(scalar, ty),
            _ if !ty.is_mask() => self.append(Op::Build, ty, scalars, 0),
            _ => {
                let mut bits = self.i64(0)?;
                for (lane, &truth) in (0..).zip(scalars) {
                    let bit = self.convert(Op::ExtendU, truth, Lane::I64)?;
                    let bit = self.with_constant(Op::Shl, bit, lane)?;
                    bits = self.binary(Op::Or, bits, bit)?;
                }
                self.typed(Op::MaskFromBits, ty, bits)
            }
        }
    }

    fn extract(&mut self, vector: ir::Value, lane: u32) -> Result<ir::Value> {
        let ty = self.code.ty(vector);
        if !ty.is_mask() {
            return self.append(Op::Extract, ty.element(), &[vector], lane.into());
        }
        let bits = self.typed(Op::MaskBits, ir::Type::I64, vector)?;
        self.has_bit(bits, lane)
    }

    fn has_bit(&mut self, bits: ir::Value, position: u32) -> Result<ir::Value> {
        let bit = self.with_constant(Op::And, bits, 1 << position)?;
        self.with_constant(Op::Ne, bit, 0)
    }

    fn shuffle(&mut self, a: ir::Value, b: ir::Value, lanes: &[u32]) -> Result<ir::Value> {
        let (ty, count) = (self.code.ty(a), lanes.len() as u32);
        let table = self.code.intern_lanes(count, 2, FnRef::new(&|lane| lanes[lane as usize].into()))?;
        if !ty.is_mask() {
            return self.append(Op::Shuffle, ty.with_lanes(count), &[a, b], table);
        }
        let ints = [self.mask_to_ints(a, ty.as_int())?, self.mask_to_ints(b, ty.as_int())?];
        let shuffled = self.append(Op::Shuffle, ty.as_int().with_lanes(count), &ints, table)?;
        self.with_constant(Op::Ne, shuffled, 0)
    }

    pub(super) fn mask_to_ints(&mut self, mask: ir::Value, ty: ir::Type) -> Result<ir::Value> {
        let (one, zero) = (self.constant(ty, 1)?, self.constant(ty, 0)?);
        self.select(mask, one, zero)
    }

    pub(super) fn select(&mut self, condition: ir::Value, then: ir::Value, otherwise: ir::Value) -> Result<ir::Value> {
        let ty = self.code.ty(then);
        let condition = self.spread(condition, ty.condition())?;
        let args = [self.fit_mask(condition, ty.condition())?, then, self.fit_mask(otherwise, ty)?];
        self.append(Op::Select, ty, &args, 0)
    }

    pub(super) fn reduce(&mut self, op: Op, vector: ir::Value) -> Result<ir::Value> {
        let ty = self.code.ty(vector);
        match op {
            _ if !ty.is_mask() => self.append(Op::Reduce, ty.element(), &[vector], op as i64),
            Op::And => self.all(vector),
            Op::Or => self.typed(Op::Any, ir::Type::BOOL, vector),
            _ => {
                let bits = self.typed(Op::MaskBits, ir::Type::I64, vector)?;
                let count = self.lanewise(Op::Popcount, &[bits])?;
                self.has_bit(count, 0)
            }
        }
    }
}
