//! Conversions of conversions.

use super::Folded;
use crate::ir::{Builder, Lane, Op, Type, Value};

pub fn fold(b: &mut Builder, op: Op, ty: Type, x: Value) -> Folded {
    let (lane, from) = (ty.lane(), b.ty(x));
    if op == Op::IntToFloatU && b.range(x).is_non_negative() {
        return b.convert(Op::IntToFloatS, x, lane).map(Some);
    }
    let (first, &[inner]) = (b[x].op, b.args(x)) else { return Ok(None) };
    let source = b.ty(inner);
    match (op, first) {
        // The sign of what was zero-extended is 0.
        (Op::ExtendS | Op::ExtendU, Op::ExtendU) | (Op::ExtendS, Op::ExtendS) => b.convert(first, inner, lane),
        (Op::Narrow, Op::ExtendS | Op::ExtendU | Op::Narrow) => b.resize(inner, lane, first == Op::ExtendS),
        (Op::ExtendS, Op::Narrow) if b.range(inner).fits_signed(from.lane_bits()) => b.resize(inner, lane, true),
        (Op::ExtendU, Op::Narrow) if b.range(inner).fits_unsigned(from.lane_bits()) => b.resize(inner, lane, false),
        (Op::ResizeMask, Op::ResizeMask) => b.convert(op, inner, lane),
        (Op::ResizeMask, Op::Prefix | Op::Splat) => b.emit(first, ty, &[inner], 0),
        (Op::FloatToFloat, Op::FloatToFloat) if lane == Lane::F32 => Ok(inner),
        // Few targets convert 64-bit lanes.
        (Op::IntToFloatS, Op::ExtendS | Op::ExtendU) if from.lane() == Lane::I64 => {
            if first == Op::ExtendU && source.lane() == Lane::I32 {
                return Ok(None);
            }
            let word = b.convert(first, inner, Lane::I32)?;
            b.convert(op, word, lane)
        }
        _ => return Ok(None),
    }
    .map(Some)
}
