//! Constants, operators, builtins and casts.

use arrayvec::ArrayVec;

use super::draft::Draft;
use super::{Builder, Op, Rule, Type, Typed, Value};
use crate::error::Status;
use crate::ir::{Lane, Op as Ir};
use crate::stop::Result;
use crate::{error, ir};

impl Builder<'_> {
    /// The number, truth value or vector that has the low bits of `bits` in each lane. For `bool`, all but 0 is true.
    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.make(|b| {
            if !ty.is_number() && !ty.is_bool() {
                return Err(error!(InvalidProgram, "a constant is a number, a truth value or a vector"));
            }
            let bits = if ty.is_bool() { i64::from(bits != 0) } else { bits };
            Ok(Typed::new(ty, b.draft().constant(ty.ir(), bits)?))
        })
    }

    /// Like [`Builder::constant`], for integers and truth values only.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        if ty.is_float() {
            self.fail(error!(InvalidProgram, "an integer constant needs an integer type"));
        }
        self.constant(ty, value)
    }

    /// The nearest float to `value`, in each lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        if !ty.is_float() {
            self.fail(error!(InvalidProgram, "a float constant needs a float type"));
        }
        self.constant(ty, if ty.lane_bits() == 32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 })
    }

    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Value {
        self.make(|b| {
            let (mut values, mut types) = (ArrayVec::<Typed, 4>::new(), ArrayVec::<Type, 4>::new());
            for &operand in operands.iter().take(values.capacity()) {
                let value = b.value(operand)?;
                values.push(value);
                types.push(value.ty);
            }
            let ty = op.result_type(&types)?;
            match *values {
                [segment, offset, len] if op == Op::Slice => Ok(b.draft().slice(segment, offset, len)?),
                _ => Ok(Typed::new(ty, b.draft().apply(op, &values)?)),
            }
        })
    }

    /// `value as to`
    pub fn cast(&mut self, value: Value, to: Type) -> Value {
        self.make(|b| {
            let value = b.value(value)?;
            if !value.ty.can_cast(to) {
                return Err(error!(
                    InvalidProgram,
                    "`as` takes numbers to numbers and `bool` to integers, lane by lane"
                ));
            }
            Ok(Typed::new(to, b.draft().cast(value, to)?))
        })
    }
}

/// The one instruction that does `op` on operands of type `ty`, or the main one.
fn instruction(op: Op, ty: Type) -> Ir {
    let (is_float, is_signed) = (ty.is_float(), ty.is_signed());
    let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
    let by_kind = |int, float| if is_float { float } else { int };
    let pick = |signed, unsigned, float| by_kind(by_sign(signed, unsigned), float);
    match op {
        Op::Add | Op::CheckedAdd | Op::ReduceAdd => by_kind(Ir::Add, Ir::FAdd),
        Op::Sub | Op::CheckedSub => by_kind(Ir::Sub, Ir::FSub),
        Op::Mul | Op::CheckedMul => by_kind(Ir::Mul, Ir::FMul),
        Op::Div => pick(Ir::DivS, Ir::DivU, Ir::FDiv),
        Op::Rem => by_sign(Ir::RemS, Ir::RemU),
        Op::Neg => by_kind(Ir::Sub, Ir::FNeg),
        Op::And | Op::ReduceAnd => Ir::And,
        Op::Or | Op::ReduceOr => Ir::Or,
        Op::Xor | Op::ReduceXor => Ir::Xor,
        Op::Not => Ir::Not,
        Op::Shl => Ir::Shl,
        Op::Shr => by_sign(Ir::ShrS, Ir::ShrU),
        Op::Eq | Op::Same => by_kind(Ir::Eq, Ir::FEq),
        Op::Ne => by_kind(Ir::Ne, Ir::FNe),
        Op::Lt | Op::Gt | Op::CheckIndex => pick(Ir::LtS, Ir::LtU, Ir::FLt),
        Op::Le | Op::Ge | Op::Slice => pick(Ir::LeS, Ir::LeU, Ir::FLe),
        Op::Min | Op::ReduceMin => pick(Ir::MinS, Ir::MinU, Ir::FMin),
        Op::Max | Op::ReduceMax => pick(Ir::MaxS, Ir::MaxU, Ir::FMax),
        Op::Abs => by_kind(Ir::Abs, Ir::FAbs),
        Op::Sqrt => Ir::Sqrt,
        Op::Floor => Ir::Floor,
        Op::Ceil => Ir::Ceil,
        Op::Trunc => Ir::Trunc,
        Op::Round => Ir::Round,
        Op::Fma => Ir::Fma,
        Op::Popcount => Ir::Popcount,
        Op::Clz => Ir::Clz,
        Op::Ctz => Ir::Ctz,
        Op::Bswap => Ir::Bswap,
        Op::Rotl | Op::Rotr => Ir::Rotl,
        Op::SatAdd => by_sign(Ir::SatAddS, Ir::SatAddU),
        Op::SatSub => by_sign(Ir::SatSubS, Ir::SatSubU),
        Op::Select => Ir::Select,
        Op::Any | Op::All => Ir::Any,
        Op::Bits => Ir::MaskBits,
        Op::Box => Ir::Box,
        Op::Unbox => Ir::Unbox,
        Op::Len => Ir::SegmentLen,
        Op::Address => Ir::SegmentBase,
    }
}

impl Draft<'_> {
    /// The operands suit `op`.
    fn apply(&mut self, op: Op, operands: &[Typed]) -> Result<ir::Value> {
        let (ty, a, last) = (operands[0].ty, operands[0].ir(), operands[operands.len() - 1]);
        let (main, b) = (instruction(op, ty), last.ir());
        match op {
            Op::Div | Op::Rem if ty.is_int() => {
                let is_nonzero = self.with_constant(Ir::Ne, b, 0)?;
                self.require(Status::DivideByZero, is_nonzero)?;
                self.binary(main, a, b)
            }
            Op::CheckedAdd | Op::CheckedSub | Op::CheckedMul => self.checked(main, ty.is_signed(), a, b),
            Op::Neg if ty.is_int() => self.negate(a),
            Op::Abs if ty.is_int() && !ty.is_signed() => Ok(a),
            Op::Gt | Op::Ge => self.binary(main, b, a),
            Op::Shl | Op::Shr | Op::Rotl | Op::Rotr => {
                let count = self.resize(b, ty.ir().lane(), false)?;
                let count = if op == Op::Rotr { self.negate(count)? } else { count };
                let count = self.spread(count, ty.ir())?;
                self.binary(main, a, count)
            }
            Op::Fma => self.lanewise(main, &[a, operands[1].ir(), b]),
            Op::CheckIndex => self.check_index(operands[0], last),
            Op::Select => self.select(a, operands[1].ir(), b),
            Op::Any => self.typed(main, ir::Type::BOOL, a),
            Op::All => self.all(a),
            Op::Bits => self.typed(main, ir::Type::I64, a),
            _ if matches!(op.rule(), Rule::ReduceNumbers | Rule::ReduceBits) => self.reduce(main, a),
            Op::Box => {
                let number = ty.code() as u16 | if self.attributes.value_boxes { ir::Exit::VALUE_BOX } else { 0 };
                self.append(main, ty.ir().boxed(), &[a], self.exit(Status::OutOfMemory, number, 1))
            }
            Op::Unbox => self.typed(main, ty.ir().unboxed(), a),
            Op::Len => Ok(last.parts[1]),
            Op::Address => Ok(a),
            _ if operands.len() == 1 => self.lanewise(main, &[a]),
            _ => {
                let b = self.fit_mask(b, self.code.ty(a))?;
                self.binary(main, a, b)
            }
        }
    }

    fn negate(&mut self, value: ir::Value) -> Result<ir::Value> {
        let zero = self.constant(self.code.ty(value), 0)?;
        self.binary(Ir::Sub, zero, value)
    }

    fn checked(&mut self, op: Ir, signed: bool, a: ir::Value, b: ir::Value) -> Result<ir::Value> {
        let result = self.binary(op, a, b)?;
        let fits = match (op, signed) {
            (Ir::Add, false) => self.binary(Ir::LeU, a, result)?,
            (Ir::Sub, false) => self.binary(Ir::LeU, b, a)?,
            _ => {
                let test = match op {
                    Ir::Add => Ir::AddOverflowsS,
                    Ir::Sub => Ir::SubOverflowsS,
                    _ if signed => Ir::MulOverflowsS,
                    _ => Ir::MulOverflowsU,
                };
                let overflows = self.binary(test, a, b)?;
                self.lanewise(Ir::Not, &[overflows])?
            }
        };
        self.require(Status::Overflow, fits)?;
        Ok(result)
    }

    fn cast(&mut self, value: Typed, to: Type) -> Result<ir::Value> {
        let (from, value, lane) = (value.ty, value.ir(), to.ir().lane());
        let op = match (from.is_float(), to.is_float()) {
            _ if from == to => return Ok(value),
            _ if from.is_bool() && from.is_vector() => return self.mask_to_ints(value, to.ir()),
            (false, false) => return self.resize(value, lane, from.is_signed()),
            (true, true) => Ir::FloatToFloat,
            (false, true) if from.is_signed() => Ir::IntToFloatS,
            (false, true) => Ir::IntToFloatU,
            (true, false) if to.is_signed() => Ir::FloatToIntS,
            (true, false) => Ir::FloatToIntU,
        };
        self.convert(op, value, lane)
    }

    /// `value as i64`, for a scalar integer.
    pub(super) fn widen(&mut self, value: Typed) -> Result<ir::Value> {
        self.resize(value.ir(), Lane::I64, value.ty.is_signed())
    }
}
