//! Division and remainder by a constant, as a multiplication by its reciprocal (Granlund and Montgomery, 1994).
//!
//! Let `m = ceil(2^p / d)` and `e = m*d - 2^p`. Then `x*m / 2^p = x/d + x*e / (d * 2^p)`. The fraction of `x/d` is at
//! most `(d-1)/d`, so for `x >= 0` both have the same floor if `x*e < 2^p`. For `x < 0`, with `e > 0` and
//! `-x*e <= 2^p`, the product lies below `x/d` by at most `1/d`, so its floor is one below the truncated quotient.

use super::{Folded, UNCHANGED};
use crate::ir::ranges::Range;
use crate::ir::{Block, Builder, Lane, Op, Value, eval};
use crate::stop::Result;

pub fn fold(b: &mut Builder, op: Op, x: Value, y: Value) -> Folded {
    let Some(divisor) = b.constant(y).filter(|&divisor| divisor != 0) else { return UNCHANGED };
    let range = b.range(x);
    let is_in_loop = b.current_loop() != Block::NONE && b.is_in_current_loop(x) && !b.ty(x).is_vector();
    if b.traits.defers_division && is_in_loop && !range.is_non_negative() {
        return UNCHANGED;
    }
    by_constant(b, op, x, range, divisor)
}

/// `x` is in `range`, and `divisor` is not 0.
pub fn by_constant(b: &mut Builder, op: Op, x: Value, range: Range, divisor: i64) -> Result<Value> {
    let lane = b.ty(x).lane();
    let is_signed = matches!(op, Op::DivS | Op::RemS) && !(range.is_non_negative() && divisor > 0);
    let magnitude = if is_signed { divisor.unsigned_abs() } else { eval::unsigned(lane, divisor) };
    let is_remainder = matches!(op, Op::RemS | Op::RemU);
    if is_remainder && magnitude.is_power_of_two() && (!is_signed || magnitude == 1) {
        return b.binary_const(Op::And, x, (magnitude - 1) as i64);
    }
    let quotient = narrowest_quotient(b, x, range, magnitude, is_signed)?;
    if !is_remainder {
        return b.binary_const(Op::Mul, quotient, if is_signed { divisor.signum() } else { 1 });
    }
    let multiple = b.binary_const(Op::Mul, quotient, magnitude as i64)?;
    let largest = i64::try_from(magnitude - 1).unwrap_or(0);
    b.emit(Op::Sub, b.ty(x), &[x, multiple], if is_signed { -largest } else { largest })
}

/// Targets have the high half of a 16-bit product in one instruction, and of a 64-bit one in many.
fn narrowest_quotient(b: &mut Builder, x: Value, range: Range, divisor: u64, is_signed: bool) -> Result<Value> {
    let wide = b.ty(x).lane();
    let holds = |lane: &Lane| {
        let fits = if is_signed { range.fits_signed(lane.bits()) } else { range.fits_unsigned(lane.bits()) };
        fits && lane.bits() < wide.bits() && divisor <= lane.signed_max() as u64 && !divisor.is_power_of_two()
    };
    let x = b.resize(x, [Lane::I16, Lane::I32].iter().copied().find(holds).unwrap_or(wide), is_signed)?;
    let quotient = match is_signed {
        true => signed_quotient(b, x, range, divisor)?,
        false => unsigned_quotient(b, x, range.unsigned(wide).1, divisor)?,
    };
    b.resize(quotient, wide, is_signed)
}

/// The least `shift`, and its `m`, for which `p = bits + shift` serves every `x` from `-below` to `largest`, and `m` has `bits`.
fn reciprocal(bits: u32, below: u64, largest: u64, divisor: u64) -> Option<(i64, i64)> {
    (0..divisor.ilog2() + 1).find_map(|shift| {
        let power = 1u128 << (bits + shift);
        let multiplier = power.div_ceil(divisor.into());
        let error = multiplier * u128::from(divisor) - power;
        (u128::from(largest) * error < power && u128::from(below) * error <= power)
            .then_some((multiplier as i64, shift.into()))
    })
}

fn unsigned_quotient(b: &mut Builder, x: Value, largest: u64, divisor: u64) -> Result<Value> {
    let (bits, zeros, log) = (b.ty(x).lane_bits(), divisor.trailing_zeros(), divisor.ilog2());
    if divisor.is_power_of_two() {
        return b.binary_const(Op::ShrU, x, log.into());
    }
    for &early in &[0, zeros] {
        if let Some((multiplier, shift)) = reciprocal(bits, 0, largest >> early, divisor >> early) {
            let shifted = b.binary_const(Op::ShrU, x, early.into())?;
            let high = b.binary_const(Op::MulHighU, shifted, multiplier)?;
            return b.binary_const(Op::ShrU, high, shift);
        }
    }
    // With `p = bits + log + 1`, `e < 2^(log + 1)` serves every `x`, but `m` has one bit too many. That bit adds `x` to
    // the high half, and halving the difference keeps the sum from overflowing.
    let multiplier = (u128::MAX >> (127 - bits - log)) / u128::from(divisor) + 1;
    let high = b.binary_const(Op::MulHighU, x, multiplier as i64)?;
    let rest = b.binary(Op::Sub, x, high)?;
    let half = b.binary_const(Op::ShrU, rest, 1)?;
    let mean = b.binary(Op::Add, half, high)?;
    b.binary_const(Op::ShrU, mean, log.into())
}

fn signed_quotient(b: &mut Builder, x: Value, range: Range, divisor: u64) -> Result<Value> {
    let lane = b.ty(x).lane();
    let sign = b.binary_const(Op::ShrS, x, i64::from(lane.bits() - 1))?;
    // At `shift = log2(d)`, `e < d < 2^(shift + 1)`, so there is always a reciprocal for `|x| <= 2^(bits - 1)`.
    let (below, largest) = (range.min.min(0).unsigned_abs(), range.max.max(0).unsigned_abs());
    match reciprocal(lane.bits(), below, largest, divisor).filter(|_| !divisor.is_power_of_two()) {
        Some((multiplier, shift)) => {
            let high = b.binary_const(Op::MulHighS, x, multiplier)?;
            // A multiplier that reads as negative is `2^bits` too small, which takes `x` from the high half.
            let high = if lane.normalize(multiplier) < 0 { b.binary(Op::Add, high, x)? } else { high };
            let floor = b.binary_const(Op::ShrS, high, shift)?;
            b.binary(Op::Sub, floor, sign)
        }
        None => {
            let bias = match divisor {
                2 => b.binary_const(Op::ShrU, x, i64::from(lane.bits() - 1))?,
                _ => b.binary_const(Op::And, sign, (divisor - 1) as i64)?,
            };
            let biased = b.binary(Op::Add, x, bias)?;
            b.binary_const(Op::ShrS, biased, divisor.ilog2().into())
        }
    }
}
