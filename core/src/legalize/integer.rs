//! Expansions of integer arithmetic and comparisons.
//!
//! Each one uses only what every target has, operations that expand without it, or ones that it has asked for.

use super::term::Term;
use super::{bits, lanes};
use crate::ir::{Lane, Op, Shape};

/// `b` is `a` again if `op` has one operand.
#[inline(never)]
pub fn expand<'e>(op: Op, a: Term<'e>, b: Term<'e>) -> Option<Term<'e>> {
    let (e, ty, lane) = (a.e, a.ty(), a.ty().lane());
    if ty.is_truth() {
        return match op {
            Op::Not => Some(a ^ 1),
            Op::Ne => Some(a ^ b),
            Op::Eq => Some(!(a ^ b)),
            _ => None,
        };
    }
    if let Some(wide) = (!ty.is_vector() && lane != Lane::I64).then(|| in_wider_scalar(op, a, b)).flatten() {
        return Some(wide);
    }
    Some(match op {
        Op::Not => a ^ -1,
        Op::Ne | Op::LeS | Op::LtU | Op::LeU if ty.is_vector() => compare(op, a, b),
        Op::MinS => a.binary(Op::LtS, b).select(a, b),
        Op::MaxS => a.binary(Op::LtS, b).select(b, a),
        Op::MinU => a.binary(Op::LtU, b).select(a, b),
        Op::MaxU => a.binary(Op::LtU, b).select(b, a),
        Op::Abs if e.has(Op::MaxS, ty) => a.binary(Op::MaxS, a.like(0) - a),
        Op::Abs => (a ^ a.sign()) - a.sign(),
        Op::AverageU => (a | b) - ((a ^ b) >> 1),
        Op::DistanceS if e.has(Op::MaxS, ty) => a.binary(Op::MaxS, b) - a.binary(Op::MinS, b),
        Op::DistanceU if e.has(Op::MaxU, ty) => a.binary(Op::MaxU, b) - a.binary(Op::MinU, b),
        Op::DistanceS => a.binary(Op::LtS, b).select(b - a, a - b),
        Op::DistanceU => a.binary(Op::LtU, b).select(b - a, a - b),
        Op::SatAddU if e.has(Op::MinU, ty) => a.binary(Op::MinU, !b) + b,
        Op::SatAddU => (a + b).binary(Op::LtU, b).select(a.like(-1), a + b),
        Op::SatSubU if e.has(Op::MaxU, ty) => a.binary(Op::MaxU, b) - b,
        Op::SatSubU => a.binary(Op::LtU, b).select(a.like(0), a - b),
        Op::SatAddS => a.binary(Op::AddOverflowsS, b).select(a.sign() ^ lane.signed_max(), a + b),
        Op::SatSubS => a.binary(Op::SubOverflowsS, b).select(a.sign() ^ lane.signed_max(), a - b),
        Op::AddOverflowsS => match b.constant() {
            Some(step @ 0..) => a.like(lane.signed_max() - step).binary(Op::LtS, a),
            Some(step) => a.binary(Op::LtS, lane.signed_min() - step),
            None => (((a + b) ^ a) & ((a + b) ^ b)).is_negative(),
        },
        Op::SubOverflowsS => ((a ^ b) & ((a - b) ^ a)).is_negative(),
        Op::MulOverflowsS => a.binary(Op::MulHighS, b).binary(Op::Ne, (a * b).sign()),
        Op::MulOverflowsU => a.binary(Op::MulHighU, b).binary(Op::Ne, 0),
        Op::Mul if ty.is_vector() => multiply(a, b)?,
        Op::MulHighS | Op::MulHighU => multiply_high(op == Op::MulHighS, a, b)?,
        Op::MulHalvesS | Op::MulHalvesU => low_half(op == Op::MulHalvesS, a) * low_half(op == Op::MulHalvesS, b),
        Op::DivS | Op::RemS | Op::RemU | Op::RemUncheckedS if !ty.is_vector() => divide(op, a, b),
        Op::DivS | Op::DivU if ty.is_vector() && lane != Lane::I64 => divide_as_floats(op == Op::DivS, a, b),
        Op::RemS | Op::RemU if lane != Lane::I64 => {
            a - a.binary(if op == Op::RemS { Op::DivS } else { Op::DivU }, b) * b
        }
        _ => bits::expand(op, a, b)?,
    })
}

/// A scalar narrower than 64 bits, by way of a type in which the exact result fits.
fn in_wider_scalar<'e>(op: Op, a: Term<'e>, b: Term<'e>) -> Option<Term<'e>> {
    use Op::*;
    let (lane, width) = (a.ty().lane(), a.bits());
    let signed = matches!(op, ShrS | DivS | RemS | MinS | MaxS | Abs | DistanceS | LtS | LeS | MulHighS)
        || matches!(op, SatAddS | SatSubS | AddOverflowsS | SubOverflowsS | MulOverflowsS);
    let wide_lane = if lane == Lane::I32 { Lane::I64 } else { Lane::I32 };
    let (x, y) = (|| a.resize(wide_lane, signed), || b.resize(wide_lane, signed));
    let overflows = |exact: Term<'e>| exact.resize(lane, signed).resize(wide_lane, signed).binary(Ne, exact);
    let wide = match op {
        MulHighS | MulHighU => (x() * y()) >> width,
        MulOverflowsS | MulOverflowsU => return Some(overflows(x() * y())),
        SatAddS => return Some((x() + y()).convert(NarrowSatS, lane)),
        SatSubS => return Some((x() - y()).convert(NarrowSatS, lane)),
        _ if lane == Lane::I32 => return None,
        AddOverflowsS => return Some(overflows(x() + y())),
        SubOverflowsS => return Some(overflows(x() - y())),
        SatAddU => (x() + y()).binary(MinU, lane.unsigned_max() as i64),
        AverageU => (x() + y() + 1) >> 1,
        Shl | ShrS | ShrU => x().binary(op, y() & i64::from(width - 1)),
        Rotl => (x() << width | x()).binary(Shl, y() & i64::from(width - 1)) >> width,
        Clz => x().unary(Clz) - i64::from(32 - width),
        Ctz => (x() | 1 << width).unary(Ctz),
        Bswap => x().unary(Bswap) >> (32 - width),
        DivS if a.e.has(DivUncheckedS, x().ty()) => x().binary(DivUncheckedS, y()),
        RemS if a.e.has(DivUncheckedS, x().ty()) => x().binary(RemUncheckedS, y()),
        _ if op.shape() == Shape::IntTest => return Some(x().binary(op, y())),
        Not | Abs | Popcount | SumBytes => x().unary(op),
        _ => x().binary(op, y()),
    };
    Some(wide.resize(lane, false))
}

/// Comparisons of vectors from `Eq` and `LtS`. A complement is often absorbed by what uses it.
fn compare<'e>(op: Op, a: Term<'e>, b: Term<'e>) -> Term<'e> {
    let (e, lane) = (a.e, a.ty().lane());
    let (least, greatest) = (lane.signed_min(), lane.signed_max());
    let has = |test: Op| e.accepts(test, a.ty().condition(), a.ty());
    match (op, a.constant(), b.constant()) {
        (Op::Ne, ..) => !a.binary(Op::Eq, b),
        (Op::LeS, _, Some(limit)) if limit != greatest => a.binary(Op::LtS, limit + 1),
        (Op::LeS, Some(limit), _) if limit != least => a.like(limit - 1).binary(Op::LtS, b),
        (Op::LeS, ..) => !b.binary(Op::LtS, a),
        (Op::LeU, ..) if has(Op::LtU) => !b.binary(Op::LtU, a),
        (Op::LeU, ..) if e.has(Op::MinU, a.ty()) => a.binary(Op::MinU, b).binary(Op::Eq, a),
        (Op::LeU, ..) => flip_sign(a).binary(Op::LeS, flip_sign(b)),
        _ => flip_sign(a).binary(Op::LtS, flip_sign(b)),
    }
}

/// Adding the sign bit flips it, so it merges with the offset of a range test.
fn flip_sign(a: Term) -> Term {
    let sign = a.ty().lane().signed_min();
    match a.pair_of(Op::Add).filter(|(_, offset)| offset.op() == Op::Const) {
        Some((x, offset)) => x + (offset ^ sign),
        None => a ^ sign,
    }
}

fn divide<'e>(op: Op, a: Term<'e>, b: Term<'e>) -> Term<'e> {
    let is_safe = b.constant().is_some_and(|divisor| divisor != -1) || a.signed_bits() < a.bits();
    let is_minus_one = || if is_safe { a.e.constant(a.ty().condition(), 0) } else { b.binary(Op::Eq, -1) };
    // Dividing by -1 is dividing the negation by 1.
    let divisor = || is_minus_one().select(b.like(1), b);
    match op {
        Op::DivS => is_minus_one().select(a.like(0) - a, a).binary(Op::DivUncheckedS, divisor()),
        Op::RemS if a.e.has(Op::DivS, a.ty()) => a - a.binary(Op::DivS, b) * b,
        Op::RemS => a.binary(Op::RemUncheckedS, divisor()),
        Op::RemU => a - a.binary(Op::DivU, b) * b,
        _ => a - a.binary(Op::DivUncheckedS, b) * b,
    }
}

/// A quotient that is no integer is at least `1 / b` from one, a part `1 / a` of itself. The float has more digits than
/// `a`, so rounding never crosses that gap.
fn divide_as_floats<'e>(signed: bool, a: Term<'e>, b: Term<'e>) -> Term<'e> {
    let (lane, float) = (a.ty().lane(), if a.bits() == 32 { Lane::F64 } else { Lane::F32 });
    if a.ty().with_lane(float).bits() > a.e.register_bits {
        let ([a0, a1], [b0, b1]) = (a.halves(), b.halves());
        return divide_as_floats(signed, a0, b0).concat(divide_as_floats(signed, a1, b1));
    }
    let to_float = if signed { Op::IntToFloatS } else { Op::IntToFloatU };
    let quotient = a.convert(to_float, float).binary(Op::FDiv, b.convert(to_float, float));
    match (lane, signed) {
        (Lane::I32, false) => quotient.convert(Op::FloatToIntU, lane),
        (Lane::I32, true) => {
            b.binary(Op::Eq, -1).select(a.like(0) - a, quotient.convert(Op::FloatToIntUnchecked, lane))
        }
        _ => quotient.convert(Op::FloatToIntUnchecked, Lane::I32).resize(lane, signed),
    }
}

fn multiply<'e>(a: Term<'e>, b: Term<'e>) -> Option<Term<'e>> {
    if let Some(product) = b.constant().and_then(|factor| multiply_by_shifts(a, factor)) {
        return Some(product);
    }
    match a.ty().lane() {
        Lane::I8 if a.e.has(Op::Mul, a.cast(Lane::I16).ty()) => {
            let (x, y) = (a.cast(Lane::I16), b.cast(Lane::I16));
            Some((((x * y) & 0xff) | ((x & !0xff) * (y >> 8))).cast_to(a.ty()))
        }
        Lane::I64 if a.e.has(Op::MulHalvesU, a.ty()) => {
            let cross = |x: Term<'e>, y: Term<'e>| {
                if x.unsigned_bits() <= 32 { x.like(0) } else { (x >> 32).binary(Op::MulHalvesU, y) }
            };
            Some(a.binary(Op::MulHalvesU, b) + ((cross(a, b) + cross(b, a)) << 32))
        }
        _ => None,
    }
}

/// For a factor that is the sum or the difference of two powers of two.
fn multiply_by_shifts(a: Term, factor: i64) -> Option<Term> {
    let lowest = factor & factor.wrapping_neg();
    let times = |power: i64| {
        let power = power as u64 & a.ty().lane().unsigned_max();
        (power.count_ones() <= 1).then(|| if power == 0 { a.like(0) } else { a << power.ilog2() })
    };
    match times(factor.wrapping_sub(lowest)) {
        Some(upper) => Some(upper + times(lowest)?),
        None => Some(times(factor.wrapping_add(lowest))? - times(lowest)?),
    }
}

fn multiply_high<'e>(signed: bool, a: Term<'e>, b: Term<'e>) -> Option<Term<'e>> {
    let width = a.bits();
    if width < 64 {
        let [even, odd] = products(signed, a, b);
        let (even, odd) = (even.cast(a.ty().lane()), odd.cast(a.ty().lane()));
        let lanes = even.ty().lanes();
        return Some(lanes::shuffle(even, odd, &|k| (k | 1) + k % 2 * lanes).part(0, a.ty().lanes()));
    }
    if signed && (!a.ty().is_vector() || a.e.has(Op::MulHalvesU, a.ty())) {
        return Some(a.binary(Op::MulHighU, b) - (a.sign() & b) - (b.sign() & a));
    }
    (!a.ty().is_vector() || a.e.has(Op::MulHalvesU, a.ty())).then(|| {
        let times = |x: Term<'e>, y: Term<'e>| x.binary(Op::MulHalvesU, y);
        let upper = times(a >> 32, b) + (times(a, b) >> 32);
        let lower = times(a, b >> 32) + low_half(false, upper);
        times(a >> 32, b >> 32) + (upper >> 32) + (lower >> 32)
    })
}

/// The low half of each lane, extended.
pub fn low_half(signed: bool, a: Term) -> Term {
    let half = a.bits() / 2;
    if signed { (a << half).shift_right(true, half) } else { a & ((1 << half) - 1) }
}

/// The even lanes and the odd lanes, extended to twice their width.
pub fn even_and_odd(signed: bool, a: Term) -> [Term; 2] {
    let pairs = a.cast(Lane::int(2 * a.bits()));
    [low_half(signed, pairs), pairs.shift_right(signed, a.bits())]
}

/// The exact products of the even lanes, and of the odd lanes.
pub fn products<'e>(signed: bool, a: Term<'e>, b: Term<'e>) -> [Term<'e>; 2] {
    let (op, width) = (if signed { Op::MulHalvesS } else { Op::MulHalvesU }, a.bits());
    let (x, y) = (a.cast(Lane::int(2 * width)), b.cast(Lane::int(2 * width)));
    if a.e.has(op, x.ty()) {
        return [x.binary(op, y), (x >> width).binary(op, y >> width)];
    }
    let (x, y) = (even_and_odd(signed, a), even_and_odd(signed, b));
    [x[0] * y[0], x[1] * y[1]]
}
