//! Bitwise operations, comparisons and selections.

use super::{Folded, UNCHANGED, by_constant};
use crate::ir::ranges::decide;
use crate::ir::{Builder, Lane, Op, Type, Value, eval};

pub fn unary(b: &mut Builder, op: Op, x: Value) -> Folded {
    let (opposite, swaps) = match (op, b[x].op) {
        (Op::Not, Op::Not) | (Op::Bswap, Op::Bswap) => return Ok(b.arg(x, 0)),
        (Op::Bswap, _) if b.ty(x).lane_bits() == 8 => return Ok(x),
        (Op::Abs, inner) if inner == Op::Abs || b.range(x).is_non_negative() => return Ok(x),
        (Op::Not, Op::Eq) => (Op::Ne, false),
        (Op::Not, Op::Ne) => (Op::Eq, false),
        (Op::Not, Op::FEq) => (Op::FNe, false),
        (Op::Not, Op::FNe) => (Op::FEq, false),
        (Op::Not, Op::LtS) => (Op::LeS, true),
        (Op::Not, Op::LeS) => (Op::LtS, true),
        (Op::Not, Op::LtU) => (Op::LeU, true),
        (Op::Not, Op::LeU) => (Op::LtU, true),
        _ => return UNCHANGED,
    };
    let args = b.args(x);
    b.binary(opposite, args[usize::from(swaps)], args[usize::from(!swaps)])
}

#[inline(never)]
pub fn bitwise(b: &mut Builder, op: Op, ty: Type, x: Value, y: Value) -> Folded {
    let (lane, ones) = (ty.lane(), ty.lane().normalize(-1));
    let Some(bits) = b.constant(y) else {
        let are_opposite = b.matches(y, Op::Not) == Some([x]) || b.matches(x, Op::Not) == Some([y]);
        return match op {
            Op::Xor if x == y => b.make_const(ty, 0),
            _ if x == y => Ok(x),
            _ if are_opposite => b.make_const(ty, if op == Op::And { 0 } else { ones }),
            Op::And => UNCHANGED,
            _ => rotation(b, ty, x, y),
        };
    };
    match (op, by_constant(b, x, op)) {
        (Op::And, _) if bits == 0 => Ok(y),
        (Op::Or, _) if bits == ones => Ok(y),
        (Op::Xor, _) if bits == ones => b.unary(Op::Not, x),
        _ if bits == 0 || bits == ones => Ok(x),
        (_, Some((inner, earlier))) => b.binary_const(op, inner, eval::lane(op, lane, lane, [earlier, bits, 0])),
        (Op::And, _) if bits & 1 == 1 && b.range(x).fits_unsigned(bits.trailing_ones()) => Ok(x),
        _ => UNCHANGED,
    }
}

/// `x << k | x >> (width - k)`. The two have no bit in common, so it may be `^` too.
fn rotation(b: &mut Builder, ty: Type, x: Value, y: Value) -> Folded {
    let (left, right) = if b[x].op == Op::Shl { (x, y) } else { (y, x) };
    match (by_constant(b, left, Op::Shl), by_constant(b, right, Op::ShrU)) {
        (Some((a, up)), Some((same, down)))
            if a == same && up > 0 && down > 0 && down == i64::from(ty.lane_bits()) - up =>
        {
            b.binary_const(Op::Rotl, a, up)
        }
        _ => UNCHANGED,
    }
}

#[inline(never)]
pub fn test(b: &mut Builder, op: Op, ty: Type, x: Value, y: Value) -> Folded {
    let operand = b.ty(x);
    let known = match op {
        Op::Eq | Op::LeS | Op::LeU if x == y => Some(true),
        Op::Ne | Op::LtS | Op::LtU | Op::SubOverflowsS if x == y => Some(false),
        _ if operand.is_int() => decide(op, operand.lane(), b.range(x), b.range(y)),
        _ => None,
    };
    if let Some(known) = known {
        return b.make_const(ty, known.into());
    }
    if let (Op::Eq | Op::Ne, Some(0), Some(whole)) = (op, b.constant(y), with_sign_of(b, x)) {
        return if op == Op::Ne { b.binary(Op::LtS, whole, y) } else { b.binary(Op::LeS, y, whole) };
    }
    // A truth value, or one made a number, against 0 or 1.
    let truth = b.matches(x, Op::ExtendU).map_or(x, |[inner]| inner);
    match (op, b.constant(y)) {
        _ if b.ty(truth) != ty => UNCHANGED,
        (Op::Eq, Some(1)) | (Op::Ne, Some(0)) => Ok(truth),
        (Op::Eq, Some(0)) | (Op::Ne, Some(1)) => b.unary(Op::Not, truth),
        _ => UNCHANGED,
    }
}

/// The number of which `x` keeps only the top bit.
fn with_sign_of(b: &Builder, x: Value) -> Option<Value> {
    let (op, lane) = (b[x].op, b.ty(x).lane());
    let wanted = match op {
        Op::ShrS | Op::ShrU => i64::from(lane.bits() - 1),
        Op::And if b.ty(x).is_int() => lane.signed_min(),
        _ => return None,
    };
    by_constant(b, x, op).filter(|&(_, constant)| constant == wanted).map(|(whole, _)| whole)
}

pub fn select(b: &mut Builder, ty: Type, condition: Value, then: Value, otherwise: Value) -> Folded {
    let arm = |value, side: usize| {
        b.matches::<3>(value, Op::Select).filter(|args| args[0] == condition).map_or(value, |args| args[side])
    };
    let arms = (arm(then, 1), arm(otherwise, 2));
    match (b[condition].op, b.constant(then), b.constant(otherwise)) {
        (Op::Const, ..) => Ok(if b[condition].imm != 0 { then } else { otherwise }),
        _ if then == otherwise => Ok(then),
        (Op::Not, ..) => b.select(b.arg(condition, 0), otherwise, then),
        _ if arms != (then, otherwise) => b.select(condition, arms.0, arms.1),
        (_, Some(1), _) if ty.is_truth() => b.binary(Op::Or, condition, otherwise),
        (_, _, Some(0)) if ty.is_truth() => b.binary(Op::And, condition, then),
        (_, Some(_), _) | (_, _, Some(_)) if ty.is_truth() => {
            let opposite = b.unary(Op::Not, condition)?;
            let is_and = b.constant(then) == Some(0);
            if is_and { b.binary(Op::And, opposite, otherwise) } else { b.binary(Op::Or, opposite, then) }
        }
        _ => {
            for rule in &[ordered_choice, narrowed_clamp, nested_choice, counting_choice] {
                let simpler = rule(b, condition, then, otherwise);
                if simpler != UNCHANGED {
                    return simpler;
                }
            }
            UNCHANGED
        }
    }
}

/// A clamp whose arms are cut short, as in `if x > 255 { 255 } else { x as u8 }`: narrowing commutes with the choice.
fn narrowed_clamp(b: &mut Builder, condition: Value, then: Value, otherwise: Value) -> Folded {
    let lane = b.ty(then).lane();
    let (Op::LtS | Op::LeS | Op::LtU | Op::LeU, &[low, high]) = (b[condition].op, b.args(condition)) else {
        return UNCHANGED;
    };
    let widened = |arm: Value| match b.constant(arm) {
        Some(cut) => {
            [low, high].iter().copied().find(|&bound| b.constant(bound).is_some_and(|bits| lane.normalize(bits) == cut))
        }
        None => b.matches(arm, Op::Narrow).map(|[wide]| wide).filter(|&wide| b.ty(wide) == b.ty(low)),
    };
    let (Some(then), Some(otherwise)) = (widened(then), widened(otherwise)) else { return UNCHANGED };
    if b.ty(low).lane_bits() <= lane.bits() || lane != Lane::int(lane.bits()) {
        return UNCHANGED;
    }
    match ordered_choice(b, condition, then, otherwise)? {
        Value::NONE => UNCHANGED,
        clamp => b.convert(Op::Narrow, clamp, lane),
    }
}

/// Two choices that share an arm, as `&&` and `||` make them, are one. So is a choice to add a truth value.
fn nested_choice(b: &mut Builder, condition: Value, then: Value, otherwise: Value) -> Folded {
    for &(inner, shared, is_then) in &[(then, otherwise, true), (otherwise, then, false)] {
        let truth = |b: &mut Builder, value, holds| if holds { Ok(value) } else { b.unary(Op::Not, value) };
        let counted =
            b.matches(inner, Op::Add).and_then(|[x, y]| if x == shared { Some(y) } else { (y == shared).then_some(x) });
        if let Some([second]) =
            counted.and_then(|count| b.matches(count, Op::ExtendU)).filter(|&[of]| b.ty(of) == Type::BOOL)
        {
            let first = truth(b, condition, is_then)?;
            let both = b.binary(Op::And, first, second)?;
            let count = b.convert(Op::ExtendU, both, b.ty(shared).lane())?;
            return b.binary(Op::Add, shared, count);
        }
        if let Some([second, x, y]) = b.matches(inner, Op::Select).filter(|arms| arms[1..].contains(&shared)) {
            let (second, other) = (truth(b, second, (y == shared) == is_then)?, if y == shared { x } else { y });
            let combined = b.binary(if is_then { Op::And } else { Op::Or }, condition, second)?;
            return if is_then { b.select(combined, other, shared) } else { b.select(combined, shared, other) };
        }
    }
    UNCHANGED
}

/// Where one scalar is the other plus or minus 1, the condition itself is added.
fn counting_choice(b: &mut Builder, condition: Value, then: Value, otherwise: Value) -> Folded {
    let ty = b.ty(then);
    let step = |from: Value, to: Value| match (b.constant(from), b.constant(to)) {
        (Some(0), Some(1)) => Some(1),
        _ => by_constant(b, to, Op::Add).filter(|&(x, step)| x == from && matches!(step, 1 | -1)).map(|(_, step)| step),
    };
    let (condition, start, step) = match (step(otherwise, then), step(then, otherwise)) {
        _ if !ty.is_int() || ty.is_vector() => return UNCHANGED,
        (Some(step), _) => (condition, otherwise, step),
        (_, Some(step)) => (b.unary(Op::Not, condition)?, then, step),
        _ => return UNCHANGED,
    };
    let count = b.convert(Op::ExtendU, condition, ty.lane())?;
    b.binary(if step > 0 { Op::Add } else { Op::Sub }, start, count)
}

/// A minimum, a maximum or a magnitude, spelled as a choice. Where the compared values are equal, so are the arms.
fn ordered_choice(b: &mut Builder, condition: Value, then: Value, otherwise: Value) -> Folded {
    let (test @ (Op::LtS | Op::LeS | Op::LtU | Op::LeU), &[low, high]) = (b[condition].op, b.args(condition)) else {
        return UNCHANGED;
    };
    let is_signed = matches!(test, Op::LtS | Op::LeS);
    let (least, greatest) = if is_signed { (Op::MinS, Op::MaxS) } else { (Op::MinU, Op::MaxU) };
    let is_zero = |value| is_signed && b.constant(value) == Some(0);
    let negates = |value, of| b.matches(value, Op::Sub).is_some_and(|[zero, x]| x == of && is_zero(zero));
    let subtracts = |value, x, y| b.matches(value, Op::Sub) == Some([x, y]);
    let is_clamp = |bound, rest, (compared, x), inner| {
        let (lane, limits) = (b.ty(x).lane(), b.constant(bound).zip(by_constant(b, rest, inner)));
        bound == compared
            && limits.is_some_and(|(near, (of, far))| of == x && eval::lane(inner, lane, lane, [near, far, 0]) == near)
    };
    match (then, otherwise) {
        arms if arms == (low, high) => b.binary(least, low, high),
        arms if arms == (high, low) => b.binary(greatest, low, high),
        // `if x < a { a } else { min(x, b) }` is `max(min(x, b), a)` if `a <= b`, and likewise the other way up.
        _ if is_clamp(then, otherwise, (high, low), least) => b.binary(greatest, otherwise, then),
        _ if is_clamp(then, otherwise, (low, high), greatest) => b.binary(least, otherwise, then),
        _ if is_zero(high) && otherwise == low && negates(then, low) => b.unary(Op::Abs, low),
        _ if is_zero(low) && then == high && negates(otherwise, high) => b.unary(Op::Abs, high),
        _ if subtracts(then, high, low) && subtracts(otherwise, low, high) => {
            b.binary(if is_signed { Op::DistanceS } else { Op::DistanceU }, low, high)
        }
        _ => UNCHANGED,
    }
}
