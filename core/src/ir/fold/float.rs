//! The identities of floats that hold for zeros of both signs, for infinities and for NaN.

use super::{Folded, UNCHANGED};
use crate::ir::{Builder, Lane, Op, Type, Value, eval};

pub fn unary(b: &mut Builder, op: Op, x: Value) -> Folded {
    let rounds = |op| matches!(op, Op::Floor | Op::Ceil | Op::Trunc | Op::Round);
    match (op, b[x].op) {
        (Op::FNeg, Op::FNeg) => Ok(b.arg(x, 0)),
        (Op::FAbs, Op::FNeg | Op::FAbs) => b.unary(op, b.arg(x, 0)),
        (_, inner) if rounds(op) && (rounds(inner) || matches!(inner, Op::IntToFloatS | Op::IntToFloatU)) => Ok(x),
        _ => UNCHANGED,
    }
}

#[inline(never)]
pub fn binary(b: &mut Builder, op: Op, ty: Type, x: Value, y: Value) -> Folded {
    let Some(constant) = b.constant(y).map(|bits| eval::to_f64(ty.lane(), bits)) else {
        return match (op, b.matches(y, Op::FNeg)) {
            (Op::FMin | Op::FMax, _) if x == y => Ok(x),
            (Op::FAdd, Some([negated])) => b.binary(Op::FSub, x, negated),
            (Op::FSub, Some([negated])) => b.binary(Op::FAdd, x, negated),
            _ => UNCHANGED,
        };
    };
    match op {
        Op::FAdd | Op::FSub if constant == 0.0 && constant.is_sign_negative() == (op == Op::FAdd) => Ok(x),
        Op::FMul | Op::FDiv if constant == 1.0 => Ok(x),
        Op::FMul | Op::FDiv if let Some([negated]) = b.matches(x, Op::FNeg) => {
            let opposite = b.float(ty, -constant)?;
            b.binary(op, negated, opposite)
        }
        Op::FDiv if has_exact_reciprocal(ty.lane(), constant) => {
            let reciprocal = b.float(ty, 1.0 / constant)?;
            b.binary(Op::FMul, x, reciprocal)
        }
        _ => UNCHANGED,
    }
}

/// Then the product and the quotient are the same real number, and round alike.
fn has_exact_reciprocal(lane: Lane, value: f64) -> bool {
    let is_power_of_two = value.is_normal() && value.to_bits() << 12 == 0;
    let reciprocal = 1.0 / value;
    is_power_of_two && if lane == Lane::F32 { (reciprocal as f32).is_normal() } else { reciprocal.is_normal() }
}
