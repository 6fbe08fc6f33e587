//! Integer sums, products, shifts and extremes. Everything wraps, so the laws of a ring hold.

use super::{Folded, UNCHANGED, by_constant};
use crate::ir::ranges::decide;
use crate::ir::{Builder, Function, Op, Type, Value, eval};
use crate::stop::Result;

/// A value seen as `term + constant`, or as `constant - term`.
#[derive(Clone, Copy)]
struct Offset {
    term: Value,
    is_negated: bool,
    constant: i64,
}

impl Offset {
    #[inline]
    fn of(f: &Function, value: Value) -> Offset {
        let (term, is_negated, constant) = match (f[value].op, f[value].imm) {
            (Op::Add, _) => by_constant(f, value, Op::Add).map(|(term, constant)| (term, false, constant)),
            (Op::Sub, 0) => f.constant(f.arg(value, 0)).map(|constant| (f.arg(value, 1), true, constant)),
            _ => None,
        }
        .unwrap_or((value, false, 0));
        Offset { term, is_negated, constant }
    }

    fn negated(self) -> Offset {
        Offset { is_negated: !self.is_negated, constant: self.constant.wrapping_neg(), ..self }
    }

    fn plus(self, constant: i64) -> Offset {
        Offset { constant: self.constant.wrapping_add(constant), ..self }
    }

    fn emit(self, b: &mut Builder) -> Result<Value> {
        let constant = b.make_const(b.ty(self.term), self.constant)?;
        if self.is_negated { b.binary(Op::Sub, constant, self.term) } else { b.binary(Op::Add, self.term, constant) }
    }
}

pub fn sum(b: &mut Builder, op: Op, ty: Type, x: Value, y: Value) -> Folded {
    let (left, right) = (Offset::of(b, x), Offset::of(b, y));
    let added = if op == Op::Sub { right.negated() } else { right };
    let whole = match (b.constant(x), b.constant(y)) {
        (_, Some(0)) => return Ok(x),
        (_, Some(constant)) if op == Op::Sub => left.plus(constant.wrapping_neg()),
        (_, Some(constant)) if left.term != x => left.plus(constant),
        (Some(constant), _) if right.term != y => added.plus(constant),
        (None, None) if ty.is_vector() || left.term == x && right.term == y => return cancel(b, op, ty, x, y),
        (None, None) => {
            let term = match (left.is_negated, added.is_negated) {
                (false, true) => b.binary(Op::Sub, left.term, added.term)?,
                (true, false) => b.binary(Op::Sub, added.term, left.term)?,
                _ => b.binary(Op::Add, left.term, added.term)?,
            };
            Offset { term, is_negated: left.is_negated && added.is_negated, constant: left.constant }
                .plus(added.constant)
        }
        _ => return UNCHANGED,
    };
    whole.emit(b)
}

/// Drops a term that is both added and subtracted.
fn cancel(b: &mut Builder, op: Op, ty: Type, x: Value, y: Value) -> Folded {
    if op == Op::Add {
        let restores = |difference, term| b.matches(difference, Op::Sub).filter(|&[_, less]| less == term);
        return Ok(restores(x, y).or(restores(y, x)).map_or(Value::NONE, |[whole, _]| whole));
    }
    if let Some([_, less]) = b.matches(y, Op::Sub).filter(|&[whole, _]| whole == x) {
        return Ok(less);
    }
    let terms = |value| b.matches(value, Op::Add).unwrap_or([value, Value::NONE]);
    let (added, taken) = (terms(x), terms(y));
    let common = [(0, 0), (0, 1), (1, 0), (1, 1)]
        .iter()
        .copied()
        .find(|&(i, j)| added[i] == taken[j] && added[i] != Value::NONE);
    let Some((i, j)) = common else { return UNCHANGED };
    let zero = b.make_const(ty, 0)?;
    let or_zero = |rest: Value| if rest == Value::NONE { zero } else { rest };
    b.binary(Op::Sub, or_zero(added[1 - i]), or_zero(taken[1 - j]))
}

pub fn product(b: &mut Builder, ty: Type, x: Value, y: Value) -> Folded {
    let Some(factor) = b.constant(y) else { return UNCHANGED };
    let magnitude = eval::unsigned(ty.lane(), factor);
    match factor {
        0 => Ok(y),
        -1 => Offset { term: x, is_negated: true, constant: 0 }.emit(b),
        _ if magnitude.is_power_of_two() => b.binary_const(Op::Shl, x, magnitude.ilog2().into()),
        _ => scale(b, ty, x, factor),
    }
}

/// Merges a constant factor with one in `x`, or distributes it over a constant term.
fn scale(b: &mut Builder, ty: Type, x: Value, factor: i64) -> Folded {
    let shifted = || by_constant(b, x, Op::Shl).map(|(inner, count)| (inner, 1 << masked(ty, count)));
    if let Some((inner, earlier)) = by_constant(b, x, Op::Mul).or_else(shifted) {
        return b.binary_const(Op::Mul, inner, factor.wrapping_mul(earlier));
    }
    let offset = Offset::of(b, x);
    if offset.term == x || ty.is_vector() {
        return UNCHANGED;
    }
    let term = b.binary_const(Op::Mul, offset.term, factor)?;
    Offset { term, constant: offset.constant.wrapping_mul(factor), ..offset }.emit(b)
}

fn masked(ty: Type, count: i64) -> i64 {
    count & i64::from(ty.lane_bits() - 1)
}

pub fn shift(b: &mut Builder, op: Op, ty: Type, x: Value, y: Value) -> Folded {
    let highest = masked(ty, -1);
    let Some(count) = b.constant(y) else {
        return match by_constant(b, y, Op::And) {
            Some((count, mask)) if masked(ty, mask) == highest => b.binary(op, x, count),
            _ if b.constant(x) == Some(0) => Ok(x),
            _ => UNCHANGED,
        };
    };
    if count != masked(ty, count) {
        return b.binary_const(op, x, masked(ty, count));
    }
    match by_constant(b, x, op).map(|(inner, earlier)| (inner, count + masked(ty, earlier))) {
        _ if count == 0 => Ok(x),
        _ if op == Op::Shl => scale(b, ty, x, 1 << count),
        Some((inner, total)) if total <= highest || op == Op::Rotl => b.binary_const(op, inner, total),
        Some((inner, _)) if op == Op::ShrS => b.binary_const(op, inner, highest),
        Some(_) => b.make_const(ty, 0),
        None => UNCHANGED,
    }
}

pub fn extreme(b: &mut Builder, op: Op, ty: Type, x: Value, y: Value) -> Folded {
    let (at_most, below) = if matches!(op, Op::MinS | Op::MaxS) { (Op::LeS, Op::LtS) } else { (Op::LeU, Op::LtU) };
    let (first, second) = (b.range(x), b.range(y));
    let is_ordered = decide(at_most, ty.lane(), first, second).or_else(|| decide(below, ty.lane(), first, second));
    if let Some(is_x_least) = is_ordered.or((x == y).then_some(true)) {
        return Ok(if is_x_least == matches!(op, Op::MinS | Op::MinU) { x } else { y });
    }
    let Some((inner, earlier)) = by_constant(b, x, op).filter(|_| b[y].op == Op::Const) else { return UNCHANGED };
    b.binary_const(op, inner, eval::lane(op, ty.lane(), ty.lane(), [earlier, b[y].imm, 0]))
}
