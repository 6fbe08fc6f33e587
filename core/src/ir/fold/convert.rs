//! Conversions of conversions.

use super::{Folded, UNCHANGED};
use crate::ir::{Builder, Lane, Op, Type, Value};

pub fn fold(b: &mut Builder, op: Op, ty: Type, x: Value) -> Folded {
    let (lane, from) = (ty.lane(), b.ty(x));
    if op == Op::IntToFloatU && b.range(x).is_non_negative() {
        return b.convert(Op::IntToFloatS, x, lane);
    }
    if op == Op::Narrow && matches!(b[x].op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor) {
        return narrow_arithmetic(b, lane, x);
    }
    let (first, &[inner]) = (b[x].op, b.args(x)) else { return UNCHANGED };
    let source = b.ty(inner);
    match (op, first) {
        // The sign of what was zero-extended is 0.
        (Op::ExtendS | Op::ExtendU, Op::ExtendU) | (Op::ExtendS, Op::ExtendS) => b.convert(first, inner, lane),
        (Op::Narrow, Op::ExtendS | Op::ExtendU | Op::Narrow) => b.resize(inner, lane, first == Op::ExtendS),
        (Op::ExtendS, Op::Narrow) if b.range(inner).fits_signed(from.lane_bits()) => b.resize(inner, lane, true),
        (Op::ExtendU, Op::Narrow) if b.range(inner).fits_unsigned(from.lane_bits()) => b.resize(inner, lane, false),
        (Op::ResizeMask, Op::ResizeMask) => b.convert(op, inner, lane),
        (Op::ResizeMask, Op::Prefix | Op::Splat) => b.typed(first, ty, inner),
        (Op::FloatToFloat, Op::FloatToFloat) if lane == Lane::F32 => Ok(inner),
        // Few targets convert 64-bit lanes.
        (Op::IntToFloatS, Op::ExtendS | Op::ExtendU) if from.lane() == Lane::I64 => {
            if first == Op::ExtendU && source.lane() == Lane::I32 {
                return UNCHANGED;
            }
            let word = b.convert(first, inner, Lane::I32)?;
            b.convert(op, word, lane)
        }
        _ => UNCHANGED,
    }
}

/// The low bits of these operations need only the low bits of their operands, so values that were widened for one,
/// as in languages with a single integer type, need not be.
fn narrow_arithmetic(b: &mut Builder, lane: Lane, wide: Value) -> Folded {
    let (op, x, y) = (b[wide].op, b.arg(wide, 0), b.arg(wide, 1));
    let is_widened = |value: Value| match b[value].op {
        Op::ExtendS | Op::ExtendU => b.ty(b.arg(value, 0)).lane() == lane,
        other => other == Op::Const,
    };
    if !is_widened(x) || !is_widened(y) {
        return UNCHANGED;
    }
    let (x, y) = (b.convert(Op::Narrow, x, lane)?, b.convert(Op::Narrow, y, lane)?);
    b.binary(op, x, y)
}
