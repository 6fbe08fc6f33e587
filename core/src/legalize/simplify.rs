//! Local rules that tidy what splitting and expanding leave, and that choose cheaper forms for the target.

use super::mix_bits;
use super::term::Term;
use crate::ir::{Lane, Op, Type, eval};

/// A cheaper term for the instruction described, if there is one.
#[inline(never)]
pub fn simplify<'e>(op: Op, ty: Type, args: &[Term<'e>], imm: i64) -> Option<Term<'e>> {
    let (a, b) = (*args.first()?, *args.last()?);
    if args.iter().all(|arg| arg.is_known()) && op.is_lanewise() && op != Op::LanesToMask {
        let middle = args[args.len() / 2];
        let lane = |k: u32| eval::lane(op, ty.lane(), b.ty().lane(), [a.lane(k), middle.lane(k), b.lane(k)]);
        let is_uniform = args.iter().all(|arg| arg.op() == Op::Const);
        return Some(if is_uniform { a.e.constant(ty, lane(0)) } else { a.e.lanes(ty, &lane) });
    }
    match op {
        Op::Add | Op::And | Op::Or | Op::Xor | Op::Mul if a.op() == Op::Const => Some(b.binary(op, a)),
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::ShrS | Op::ShrU if b.is(0) => Some(a),
        Op::And | Op::Mul if b.is(0) => Some(b),
        Op::And if b.is(-1) => Some(a),
        Op::Mul if b.is(1) => Some(a),
        _ if op.is_lanewise()
            && let Some(mixed) = mix_bits::simplify(op, a, b) =>
        {
            Some(mixed)
        }

        Op::Add => add_where_set(a, b).or_else(|| add_where_set(b, a)),
        Op::Mul if ty.is_vector() && ty.lane() == Lane::I64 => narrow_product(a, b),
        Op::And | Op::Or if ty.is_mask() && a.op() == Op::LtS && b.op() == Op::LtS => {
            let tested_for_sign = |test: Term<'e>| test.arg(1).filter(|zero| zero.is(0)).and(test.arg(0));
            Some(tested_for_sign(a)?.binary(op, tested_for_sign(b)?).is_negative())
        }
        Op::And | Op::Or => {
            let (a, b) = (a.complemented()?, b.complemented()?);
            Some(!a.binary(if op == Op::And { Op::Or } else { Op::And }, b))
        }
        Op::Not => a.complemented(),
        Op::Select => select(a, args[1], b),
        Op::MaskToLanes if a.e.masks_are_lanes && a.complemented().is_some() => {
            Some(!a.complemented()?.mask_to_lanes())
        }
        Op::MaskToLanes => a.of(Op::LanesToMask),
        Op::LanesToMask if a.op() == Op::Const => Some(a.e.constant(ty, a.imm())),
        Op::LanesToMask => a.of(Op::MaskToLanes),
        Op::Bitcast => bitcast(ty, a),
        Op::Splat | Op::Pad | Op::Part | Op::Extract if a.op() == Op::Const => Some(a.e.constant(ty, a.imm())),
        Op::Pad => a.of(Op::Part).filter(|whole| whole.ty() == ty && a.imm() == 0),
        Op::Part => part(ty, a, imm as u32),
        Op::Extract if a.op() == Op::Build => a.arg(imm as usize),
        Op::Extract => a.of(Op::Splat).or_else(|| inside(a, imm as u32, 1).map(|(inner, lane)| inner.extract(lane))),
        Op::Concat => concat(ty, a, b),
        _ => None,
    }
}

/// The sum in one instruction, if `term` is 0 outside a mask: an addition under that mask, or, for a term of 1, the
/// subtraction of its lanes.
fn add_where_set<'e>(base: Term<'e>, term: Term<'e>) -> Option<Term<'e>> {
    if let Some((mask, step)) = term.pair_of(Op::Select) {
        let is_maskable = term.ty().is_vector() && !term.e.masks_are_lanes && step.op() == Op::Const;
        return (is_maskable && term.arg(2)?.is(0)).then(|| mask.select(base + step, base));
    }
    let (lanes, one) = term.pair_of(Op::And)?;
    (one.is(1) && lanes.complemented().unwrap_or(lanes).op() == Op::MaskToLanes).then(|| base - lanes)
}

fn narrow_product<'e>(a: Term<'e>, b: Term<'e>) -> Option<Term<'e>> {
    let op = if a.unsigned_bits().max(b.unsigned_bits()) <= 32 {
        Op::MulHalvesU
    } else {
        (a.signed_bits().max(b.signed_bits()) <= 32).then_some(Op::MulHalvesS)?
    };
    a.e.has(op, a.ty()).then(|| a.binary(op, b))
}

fn select<'e>(condition: Term<'e>, then: Term<'e>, otherwise: Term<'e>) -> Option<Term<'e>> {
    if let Some(known) = condition.constant() {
        return Some(if known != 0 { then } else { otherwise });
    }
    if let Some(opposite) = condition.complemented() {
        return Some(opposite.select(otherwise, then));
    }
    let ty = then.ty();
    let is_extreme = |(x, y): (Term, Term)| x.same(then) && y.same(otherwise) || y.same(then) && x.same(otherwise);
    if !then.e.masks_are_lanes || !ty.is_vector() || ty.is_mask() || condition.pair_of(Op::FLt).is_some_and(is_extreme)
    {
        return None;
    }
    // A blend costs more than the one logical operation that these need.
    let (lanes, bits) = (|| condition.mask_to_lanes(), |term: Term<'e>| term.cast(Lane::int(ty.lane_bits())));
    let blended = match (then.constant(), otherwise.constant()) {
        (_, Some(0)) => lanes() & bits(then),
        (Some(0), _) => !lanes() & bits(otherwise),
        (Some(-1), _) => lanes() | bits(otherwise),
        _ => {
            let (base, step) = then.pair_of(Op::Add).filter(|(base, _)| base.same(otherwise))?;
            base + (lanes() & step)
        }
    };
    Some(blended.cast_to(ty))
}

fn bitcast(ty: Type, a: Term) -> Option<Term> {
    if a.ty() == ty {
        Some(a)
    } else if a.op() == Op::Const && a.bits() <= ty.lane_bits() {
        let repeats = ty.lane().unsigned_max() / a.ty().lane().unsigned_max();
        Some(a.e.constant(ty, (eval::unsigned(a.ty().lane(), a.imm()) * repeats) as i64))
    } else {
        a.of(Op::Bitcast).map(|original| original.cast(ty.lane()))
    }
}

fn part(ty: Type, whole: Term, first: u32) -> Option<Term> {
    match whole.of(Op::Splat) {
        Some(scalar) if first > 0 => Some(scalar.splat(whole.ty()).part(0, ty.lanes())),
        _ => inside(whole, first, ty.lanes()).map(|(inner, first)| inner.part(first, ty.lanes())),
    }
}

/// The shorter vector that these lanes of `whole` came from, and where they start in it.
fn inside(whole: Term, first: u32, lanes: u32) -> Option<(Term, u32)> {
    let inner = whole.of(Op::Concat).or_else(|| whole.of(Op::Pad)).filter(|inner| inner.ty().is_vector())?;
    let size = inner.ty().lanes();
    if lanes > size { None } else { Some((whole.arg((first / size) as usize)?, first % size)) }
}

fn concat<'e>(ty: Type, low: Term<'e>, high: Term<'e>) -> Option<Term<'e>> {
    if low.is_known() && high.is_known() {
        let half = low.ty().lanes();
        return Some(low.e.lanes(ty, &|k| if k < half { low.lane(k) } else { high.lane(k - half) }));
    }
    let whole = low.of(Op::Part).filter(|whole| whole.ty() == ty && low.imm() == 0 && high.imm() != 0)?;
    high.of(Op::Part).filter(|other| other.same(whole))
}
