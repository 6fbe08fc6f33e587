//! Conversions: those that the target refuses, and those that narrow several registers into one.

use arrayvec::ArrayVec;

use super::float::{greater, lesser};
use super::lanes;
use super::term::Term;
use crate::costs::Cost;
use crate::ir::{Lane, Op, Type};

/// The registers that convert to one. The widest lane is eight times the narrowest.
pub type Sources<'e> = ArrayVec<Term<'e>, 8>;

/// Converts `sources`, end to end, to one register of `ty`.
pub fn convert<'e>(op: Op, ty: Type, mut sources: Sources<'e>) -> Term<'e> {
    let e = sources[0].e;
    match op {
        _ if sources.len() == 1 => sources[0].convert(op, ty.lane()),
        Op::Narrow | Op::NarrowSatS | Op::NarrowSatU => narrow(op, false, ty, sources),
        Op::ResizeMask if e.masks_are_lanes => narrow_masks(ty, sources),
        Op::FloatToIntS | Op::FloatToIntU | Op::FloatToIntUnchecked => float_to_narrower(op, ty, sources),
        _ => {
            map(&mut sources, &|source| source.convert(op, ty.lane()));
            join(&mut sources);
            sources[0]
        }
    }
}

fn map<'e>(sources: &mut Sources<'e>, job: &dyn Fn(Term<'e>) -> Term<'e>) {
    sources.iter_mut().for_each(|source| *source = job(*source));
}

/// Replaces neighbours by `job` of the two, or one that is alone by `job` of it twice.
fn pair_up<'e>(sources: &mut Sources<'e>, job: &dyn Fn(Term<'e>, Term<'e>) -> Term<'e>) {
    let (count, all) = (sources.len().div_ceil(2), sources.as_mut_slice());
    for at in 0..count {
        all[at] = job(all[2 * at], all[(2 * at + 1).min(all.len() - 1)]);
    }
    sources.truncate(count);
}

/// Concatenates them into as few registers as hold them.
fn join(sources: &mut Sources) {
    while sources.len() > 1 && sources[0].ty().bits() < sources[0].e.register_bits {
        pair_up(sources, &Term::concat);
    }
}

fn alone(source: Term) -> Sources {
    Sources::from_iter([source])
}

pub fn expand(op: Op, ty: Type, a: Term) -> Option<Term> {
    let (lane, widens) = (ty.lane(), ty.lane_bits() > a.bits());
    Some(match op {
        Op::ExtendS | Op::ExtendU if ty.is_vector() => extend(op == Op::ExtendS, ty, a),
        Op::Narrow | Op::NarrowSatS | Op::NarrowSatU if ty.is_vector() => narrow(op, false, ty, alone(a)),
        Op::NarrowSatS | Op::NarrowSatU => clamp(op, lane, a).convert(Op::Narrow, lane),
        Op::ResizeMask if widens => a.mask_to_lanes().resize(ty.as_int().lane(), true).lanes_to_mask(),
        Op::ResizeMask => narrow_masks(ty, alone(a)),
        Op::IntToFloatS | Op::IntToFloatU => int_to_float(op == Op::IntToFloatS, ty, a)?,
        Op::FloatToIntS | Op::FloatToIntU | Op::FloatToIntUnchecked => float_to_int(op, ty, a)?,
        _ => return None,
    })
}

fn extend(signed: bool, ty: Type, a: Term) -> Term {
    if ty.lane_bits() == 2 * a.bits() {
        let (lanes, upper) = (2 * ty.lanes(), if signed { a.sign() } else { a.like(0) });
        return lanes::shuffle(a.pad(lanes), upper.pad(lanes), &|k| k / 2 + k % 2 * lanes).cast(ty.lane());
    }
    // The step before the last is taken for as many neighbouring lanes as it can, so that they share it.
    let (mut whole, mut first) = (a, 0);
    while let Some(larger) = whole.of(Op::Part).filter(|_| whole.ty().lanes() < 2 * a.ty().lanes()) {
        (whole, first) = (larger, first + whole.imm() as u32);
    }
    let middle = Lane::int(ty.lane_bits() / 2);
    let shared = a.e.register_lanes(whole.ty().with_lane(middle));
    let step = whole.part(first - first % shared, shared).resize(middle, signed);
    step.part(first % shared, ty.lanes()).resize(ty.lane(), signed)
}

/// Clamps a signed value to the range that `op` gives to `lane`.
fn clamp(op: Op, lane: Lane, a: Term) -> Term {
    let (least, greatest) = range(op == Op::NarrowSatS, lane);
    a.binary(Op::MaxS, least).binary(Op::MinS, greatest)
}

/// For lanes of less than 64 bits.
fn range(signed: bool, lane: Lane) -> (i64, i64) {
    if signed { (lane.signed_min(), lane.signed_max()) } else { (0, lane.unsigned_max() as i64) }
}

fn narrow_masks<'e>(ty: Type, mut sources: Sources<'e>) -> Term<'e> {
    map(&mut sources, &Term::mask_to_lanes);
    narrow(Op::NarrowSatS, true, ty.as_int(), sources).lanes_to_mask()
}

/// Narrows by a tree of `Pack`s. If `fits`, no lane saturates, so truncating does as well as `op`.
pub fn narrow<'e>(mut op: Op, mut fits: bool, ty: Type, mut sources: Sources<'e>) -> Term<'e> {
    let (e, from, count) = (sources[0].e, sources[0].ty(), sources.len());
    if from.lane() == ty.lane() {
        return sources[0];
    }
    if let Some(direct) =
        [if fits { Op::Narrow } else { op }, op].iter().copied().find(|&op| count == 1 && e.accepts(op, ty, from))
    {
        return sources[0].convert(direct, ty.lane());
    }
    let group = Op::GROUP_BITS / from.lane_bits();
    map(&mut sources, &|source| source.pad(group));
    while sources[0].ty().lane() != ty.lane() {
        let wide = sources[0].ty();
        let half = Type::new(Lane::int(wide.lane_bits() / 2), 2 * wide.lanes());
        let cost = |op: Op| e.costs.cost(Op::Pack, half, wide).and(e.costs.cost(op, half, wide)).unwrap_or(Cost::MAX);
        let packs = |op: Op| cost(op) != Cost::MAX;
        if op == Op::Narrow && cost(Op::NarrowSatU) < cost(op) {
            let low = ty.lane().unsigned_max() as i64;
            map(&mut sources, &|source| if source.unsigned_bits() <= ty.lane_bits() { source } else { source & low });
            (op, fits) = (Op::NarrowSatU, true);
        }
        let mut step = if op == Op::NarrowSatU && half.lane() != ty.lane() { Op::NarrowSatS } else { op };
        if !packs(step) && step != Op::Narrow && !fits {
            map(&mut sources, &|source| clamp(op, ty.lane(), source));
            fits = true;
        }
        if fits && cost(Op::Narrow) <= cost(step) {
            step = Op::Narrow;
        }
        pair_up(&mut sources, &|a, b| e.emit(Op::Pack, half, &[a, b], step as i64));
    }
    if from.bits() <= Op::GROUP_BITS {
        return sources[0].part(0, ty.lanes());
    }
    // Each group of the result now holds one chunk from that group of every source.
    let chunks = sources[0].cast(Lane::int(group * ty.lane_bits()));
    let (groups, per_group) = (from.bits() / Op::GROUP_BITS, from.lane_bits() / ty.lane_bits());
    let place = |k: u32| if k < groups * count as u32 { k % groups * per_group + k / groups } else { Op::ANY_LANE };
    lanes::shuffle(chunks, chunks, &place).cast_to(ty)
}

fn int_to_float(signed: bool, ty: Type, a: Term) -> Option<Term> {
    const TWO_52: f64 = (1u64 << 52) as f64;
    const TWO_84: f64 = (1u128 << 84) as f64;
    let (e, lane, width) = (a.e, ty.lane(), a.bits());
    let wide = a.ty().with_lane(Lane::I64);
    let signed_to_float = |x| Term::convert(x, Op::IntToFloatS, lane);
    let float = |value: f64| e.constant(ty, 0).like_float(value);
    Some(match (signed, width, lane) {
        (_, ..32, _) => signed_to_float(a.resize(Lane::I32, signed)),
        (false, ..) if a.unsigned_bits() < width => signed_to_float(a),
        (_, 32, _) if !ty.is_vector() || lane == Lane::F64 && e.accepts(Op::IntToFloatS, ty, wide) => {
            signed_to_float(a.resize(Lane::I64, signed))
        }
        (false, 32, Lane::F64) => signed_to_float(a ^ Lane::I32.signed_min()).binary(Op::FAdd, float(2_147_483_648.0)),
        // Both halves and the product are exact, so only the sum rounds.
        (false, 32, _) => {
            signed_to_float(a >> 16).binary(Op::FMul, float(65536.0)).binary(Op::FAdd, signed_to_float(a & 0xffff))
        }
        // Each half goes into the mantissa of a power of two, the upper one biased if signed. Only the sum rounds.
        (_, 64, Lane::F64) if ty.is_vector() => {
            let bias: i64 = if signed { 1 << 31 } else { 0 };
            let lower = (a & 0xffff_ffff | TWO_52.to_bits() as i64).cast(lane);
            let upper = ((a >> 32) ^ (TWO_84.to_bits() as i64 | bias)).cast(lane);
            upper.binary(Op::FSub, float(TWO_84 + bias as f64 * 4_294_967_296.0 + TWO_52)).binary(Op::FAdd, lower)
        }
        // Halving keeps the lowest bit, which may decide the rounding.
        (false, ..) if !ty.is_vector() => {
            let half = signed_to_float(a >> 1 | a & 1);
            a.is_negative().select(half.binary(Op::FAdd, half), signed_to_float(a))
        }
        _ => return None,
    })
}

fn float_to_int(op: Op, ty: Type, a: Term) -> Option<Term> {
    let (e, lane, width) = (a.e, ty.lane(), ty.lane_bits());
    let unchecked = |x| Term::convert(x, Op::FloatToIntUnchecked, lane);
    let half_range = a.like_float((1u64 << (width - 1)) as f64);
    Some(match op {
        Op::FloatToIntUnchecked if e.accepts(Op::FloatToIntS, ty, a.ty()) => a.convert(Op::FloatToIntS, lane),
        _ if width > a.bits() && ty.is_vector() => a.convert(Op::FloatToFloat, Lane::F64).convert(op, lane),
        Op::FloatToIntUnchecked if !ty.is_vector() && width == 32 => a.convert(op, Lane::I64).resize(lane, true),
        _ if width < a.bits() => float_to_narrower(op, ty, alone(a)),
        Op::FloatToIntUnchecked => return None,
        Op::FloatToIntS => {
            let above_least = unchecked(greater(a, a.like_float(-((1u64 << (width - 1)) as f64))));
            let clamped = half_range.binary(Op::FLe, a).select(above_least.like(lane.signed_max()), above_least);
            a.binary(Op::FEq, a).select(clamped, clamped.like(0))
        }
        _ => {
            let positive = greater(a, a.like(0));
            let (lower, upper) = (unchecked(positive), unchecked(positive.binary(Op::FSub, half_range)));
            let in_range = half_range.binary(Op::FLe, a).select(upper ^ lane.signed_min(), lower);
            half_range.binary(Op::FAdd, half_range).binary(Op::FLe, a).select(lower.like(-1), in_range)
        }
    })
}

/// Scalars too.
fn float_to_narrower<'e>(op: Op, ty: Type, mut sources: Sources<'e>) -> Term<'e> {
    let (e, from, lane, signed) = (sources[0].e, sources[0].ty(), ty.lane(), op != Op::FloatToIntU);
    let (int, cost) = (from.with_lane(Lane::I32), |op: Op| e.costs.cost(op, from.as_int(), from));
    let clamping = cost(Op::FloatToIntUnchecked).map_or(Cost::MAX, |unchecked| unchecked + 3);
    let saturates = op != Op::FloatToIntUnchecked && cost(Op::FloatToIntS).is_some_and(|cost| cost <= clamping);
    // The conversion itself then keeps what is too small negative, and the narrowing saturates it.
    let is_open_below = op == Op::FloatToIntS && ty.is_vector() && e.accepts(Op::FloatToIntUnchecked, int, from);
    if e.accepts(op, from.with_lane(lane), from) {
        map(&mut sources, &|x| x.convert(op, lane));
    } else if saturates {
        map(&mut sources, &|x| x.convert(Op::FloatToIntS, from.as_int().lane()));
    } else if is_open_below {
        map(&mut sources, &|x| {
            let (is_number, clamped) = (x.binary(Op::FEq, x), lesser(x, x.like_float(lane.signed_max() as f64)));
            let convert = |x| Term::convert(x, Op::FloatToIntUnchecked, Lane::I32);
            match x.ty().lane() {
                Lane::F32 => is_number.select(convert(clamped), e.constant(int, 0)),
                _ => convert(is_number.select(clamped, x.like(0))),
            }
        });
    } else {
        if op != Op::FloatToIntUnchecked {
            map(&mut sources, &|x| clamp_float(signed, lane, x));
        }
        let by_32 = e.accepts(Op::FloatToIntUnchecked, int, from) && (signed || lane != Lane::I32 || ty.is_vector());
        map(&mut sources, &|x| match (by_32, signed || lane != Lane::I32) {
            (true, true) => x.convert(Op::FloatToIntUnchecked, Lane::I32),
            (true, false) => {
                let centered = x.unary(Op::Trunc).binary(Op::FSub, x.like_float(2_147_483_648.0));
                centered.convert(Op::FloatToIntUnchecked, lane) ^ lane.signed_min()
            }
            (false, _) => x.convert(Op::FloatToIntUnchecked, from.as_int().lane()),
        });
    }
    join(&mut sources);
    let narrowing = if signed { Op::NarrowSatS } else { Op::NarrowSatU };
    if ty.is_vector() {
        narrow(narrowing, !saturates && !is_open_below, ty, sources)
    } else {
        sources[0].convert(if saturates { narrowing } else { Op::Narrow }, lane)
    }
}

/// The limits are exact, since `lane` is narrower than the float. NaN becomes 0.
fn clamp_float(signed: bool, lane: Lane, a: Term) -> Term {
    let (least, greatest) = range(signed, lane);
    let number = if signed { a.binary(Op::FEq, a).select(a, a.like(0)) } else { a };
    lesser(greater(number, a.like_float(least as f64)), a.like_float(greatest as f64))
}
