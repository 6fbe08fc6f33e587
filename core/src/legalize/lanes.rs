//! Moving lanes about, within what fits a register.

use arrayvec::ArrayVec;

use super::emitter::{Emitter, MAX_OPERANDS};
use super::term::Term;
use crate::fn_ref::FnRef;
use crate::ir::{Lane, Op, Type};

/// The most lanes that a register has.
pub const MAX_LANES: usize = 64;

pub fn expand<'e>(op: Op, ty: Type, a: Term<'e>, b: Term<'e>, imm: i64) -> Option<Term<'e>> {
    let (first, half) = (imm as u32, a.ty().lanes() / 2);
    let in_half = || a.part(first & half, half);
    Some(match op {
        Op::Part if ty.lanes() < half => in_half().part(first % half, ty.lanes()),
        Op::Extract if a.ty().bits() > Op::GROUP_BITS => in_half().extract(first % half),
        Op::Reduce => reduce(Op::from_imm(imm), a),
        Op::Pack if Op::from_imm(imm) == Op::Narrow => {
            let (group, lanes) = (Op::GROUP_BITS / ty.lane_bits(), ty.lanes());
            let even = |k: u32| k - k % group + 2 * k % group + 2 * k / group % 2 * lanes;
            shuffle(a.cast(ty.lane()), b.cast(ty.lane()), &even)
        }
        _ => return None,
    })
}

/// Folds the upper half onto the lower, and leaves the rest to a shorter `Reduce`.
pub fn reduce(op: Op, a: Term) -> Term {
    if a.ty().lanes() > 2 {
        let [lower, upper] = a.halves();
        lower.binary(op, upper).reduce(op)
    } else if a.e.has(op, a.ty()) && !a.ty().is_mask() {
        a.binary(op, shuffle(a, a, &|k| if k == 0 { 1 } else { Op::ANY_LANE })).extract(0)
    } else {
        a.extract(0).binary(op, a.extract(1))
    }
}

/// The last resort.
pub fn one_by_one<'e>(op: Op, ty: Type, args: &[Term<'e>]) -> Term<'e> {
    let e = args[0].e;
    build(e, ty, 0, &|k| {
        let lanes: ArrayVec<Term, 3> = args.iter().map(|arg| arg.extract(k)).collect();
        e.emit(op, ty.element(), &lanes, 0)
    })
}

/// The vector of `lane(first)` and those that follow.
pub fn build<'e>(e: &'e Emitter<'e>, ty: Type, first: u32, lane: &dyn Fn(u32) -> Term<'e>) -> Term<'e> {
    if ty.is_mask() {
        let ones = build(e, ty.as_int(), first, &|k| lane(k).resize(ty.as_int().lane(), false));
        return (ones.like(0) - ones).lanes_to_mask();
    }
    if ty.bits() > Op::GROUP_BITS {
        let half = ty.with_lanes(ty.lanes() / 2);
        return build(e, half, first, lane).concat(build(e, half, first + half.lanes(), lane));
    }
    let lanes: ArrayVec<Term, MAX_OPERANDS> = (first..first + ty.lanes()).map(lane).collect();
    e.write(Op::Build, ty, &lanes, 0)
}

/// The vector of their type whose lane `k` is lane `source(k)` of `a` followed by `b`, or `Op::ANY_LANE`.
pub fn shuffle<'e>(a: Term<'e>, b: Term<'e>, source: &impl Fn(u32) -> u32) -> Term<'e> {
    shuffle_by_ref(a, b, FnRef::new(source))
}

fn shuffle_by_ref<'e>(a: Term<'e>, b: Term<'e>, source: FnRef<u32, u32>) -> Term<'e> {
    let (e, lanes, mut pattern) = (a.e, a.ty().lanes(), [0; MAX_LANES]);
    let (mut reads_a, mut reads_b, mut moves) = (false, false, false);
    for (k, entry) in (0..lanes).zip(&mut pattern) {
        *entry = source.call(k);
        if *entry != Op::ANY_LANE {
            *if *entry < lanes { &mut reads_a } else { &mut reads_b } = true;
            moves |= *entry & (lanes - 1) != k;
        }
    }
    let (a, b) = match (reads_a, reads_b) {
        (_, false) => (a, a),
        (false, true) => (b, b),
        (true, true) => (a, b),
    };
    let is_single = a.same(b) || !reads_a || !reads_b;
    if is_single && (matches!(a.op(), Op::Const | Op::Splat) || !moves) {
        return a;
    }
    let wrap = if is_single { lanes - 1 } else { 2 * lanes - 1 };
    let entry = |k: u32| match pattern[k as usize] {
        Op::ANY_LANE => Op::ANY_LANE.into(),
        lane => (lane & wrap).into(),
    };
    e.write(Op::Shuffle, a.ty(), &[a, b], e.table(lanes, 2, FnRef::new(&entry)))
}

/// `first`, `first + 1`, and so on.
pub fn counting<'e>(e: &'e Emitter<'e>, lane: Lane, lanes: u32, first: u32) -> Term<'e> {
    e.lanes(Type::new(lane, lanes), &|k| (first + k).into())
}
