//! Expansions of partial reductions. Only the sum of the result's lanes matters, which leaves much freedom.

use super::emitter::Emitter;
use super::integer::{even_and_odd, products};
use super::term::Term;
use crate::ir::{Lane, Op, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    /// A dot product with ones, which are its first factor if the flag is set.
    Ones(Op, bool),
    /// `SumBytes` of lanes of this width. The sums are small, so they stand in the lowest of any narrower lanes.
    Bytes(Lane),
    /// Flipping the sign bits, to use the operation of the other signedness, and correcting for that.
    Bias,
    Distance,
    EvenAndOdd,
    /// Extending the lower and the upper half.
    Halves,
}

fn method(e: &Emitter, op: Op, ty: Type, narrow: Type) -> Method {
    let has = |op: Op| e.accepts(op, ty, narrow);
    let is_doubling = ty.lane_bits() == 2 * narrow.lane_bits();
    let summed_bytes = [Lane::I64, Lane::I32, Lane::I16].iter().copied().find(|lane| {
        let sums = Type::new(*lane, (ty.bits() / lane.bits()).max(1));
        narrow.lane() == Lane::I8 && lane.bits() >= ty.lane_bits() && sums.is_vector() && e.has(Op::SumBytes, sums)
    });
    match (op, summed_bytes) {
        (Op::SumDistanceU, _) => Method::Distance,
        (Op::SumS, _) if has(Op::DotS) => Method::Ones(Op::DotS, false),
        (Op::SumS, _) if has(Op::DotUS) => Method::Ones(Op::DotUS, true),
        (Op::SumU, _) if has(Op::DotU) => Method::Ones(Op::DotU, false),
        (Op::SumU, _) if has(Op::DotUS) => Method::Ones(Op::DotUS, false),
        (Op::SumU, Some(lane)) => Method::Bytes(lane),
        (Op::SumU, None) => Method::EvenAndOdd,
        (Op::SumS, _) if summed_bytes.is_some() || has(Op::SumU) => Method::Bias,
        (Op::DotS | Op::DotU, _) if has(Op::DotUS) => Method::Bias,
        (Op::DotS | Op::DotU, _) if is_doubling && e.has(Op::MulHalvesS, ty) => Method::EvenAndOdd,
        _ => Method::Halves,
    }
}

/// Whether the operands of this partial reduction are wanted in halves.
pub fn takes_halves(e: &Emitter, op: Op, ty: Type, narrow: Type) -> bool {
    !e.accepts(op, ty, narrow) && method(e, op, ty, narrow) == Method::Halves
}

fn add<'e>(op: Op, acc: Term<'e>, a: Term<'e>, b: Term<'e>) -> Term<'e> {
    let args = [acc, a, b];
    match op {
        Op::SumS | Op::SumU if a.ty() == acc.ty() => acc + a,
        Op::SumS | Op::SumU => acc.e.emit(op, acc.ty(), &args[..2], 0),
        _ => acc.e.emit(op, acc.ty(), &args, 0),
    }
}

fn extended_halves(a: Term, signed: bool) -> [Term; 2] {
    let ([lower, upper], wide) = (a.halves(), Lane::int(2 * a.bits()));
    [lower.resize(wide, signed), upper.resize(wide, signed)]
}

/// `b` is `a` again for a plain sum.
pub fn expand<'e>(op: Op, acc: Term<'e>, a: Term<'e>, b: Term<'e>) -> Term<'e> {
    let (e, ty, wide) = (acc.e, acc.ty(), Lane::int(2 * a.bits()));
    let sign = a.like(a.ty().lane().signed_min());
    // Two extended lanes have a sum that fits their width, and so does the product of two, but no sum of products.
    let sum = |acc: Term<'e>, x: Term<'e>| {
        add(if matches!(op, Op::SumU | Op::DotU) { Op::SumU } else { Op::SumS }, acc, x, x)
    };
    match (method(e, op, ty, a.ty()), op) {
        (Method::Distance, _) => {
            let distance = a.binary(Op::DistanceU, b);
            add(Op::SumU, acc, distance, distance)
        }
        (Method::Ones(dot, true), _) => add(dot, acc, a.like(1), a),
        (Method::Ones(dot, false), _) => add(dot, acc, a, a.like(1)),
        (Method::Bytes(lane), _) => acc + a.cast(lane).unary(Op::SumBytes).cast_to(ty),
        (Method::Bias, Op::SumS) => {
            add(Op::SumU, acc, a ^ sign, a) + sign.imm() * i64::from(a.ty().lanes() / ty.lanes())
        }
        (Method::Bias, Op::DotS) => add(Op::DotUS, acc, a ^ sign, b) - add(Op::DotUS, acc.like(0), sign, b),
        (Method::Bias, _) => add(Op::DotUS, acc, a, b ^ sign) - add(Op::DotUS, acc.like(0), a, sign),
        (Method::EvenAndOdd, Op::SumU) => {
            let [even, odd] = even_and_odd(false, a);
            sum(acc, even + odd)
        }
        (Method::EvenAndOdd, _) => {
            let [even, odd] = products(op == Op::DotS, a, b);
            acc + (even + odd)
        }
        (Method::Halves, _) => {
            let x = extended_halves(a, matches!(op, Op::SumS | Op::DotS));
            if op == Op::SumS {
                return sum(acc, x[0] + x[1]);
            }
            let y = extended_halves(b, op != Op::DotU);
            if wide == ty.lane() {
                acc + (x[0] * y[0] + x[1] * y[1])
            } else if e.accepts(Op::DotS, ty, x[0].ty()) {
                add(Op::DotS, add(Op::DotS, acc, x[0], y[0]), x[1], y[1])
            } else {
                sum(sum(acc, x[0] * y[0]), x[1] * y[1])
            }
        }
    }
}
