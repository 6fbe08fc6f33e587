//! Bounds checks, exit tests, branches on a counter and "this narrow sum does not wrap" are one thing: a linear
//! value that must stay on one side of a limit. Narrow values are extended first, so all bounds are in 64 bits.

use super::{Analysis, Evolution};
use crate::ir::ranges::{Range, range_of};
use crate::ir::{Lane, Op, Value};
use crate::loops::arithmetic::{Relation, Side, Stride};
use crate::stop::Result;

/// Constants up to this size are taken out of sums, so that neighbouring accesses share their bounds and streams.
const MAX_OFFSET: u64 = 1 << 16;

/// A value of the loop, as 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    pub value: Value,
    /// How to extend it, if it is narrow. What stands for it in a strip is its extended first value plus its
    /// strides, in 64 bits. That goes on past the point where the narrow value would wrap.
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The first value of a term.
    Term(Term),
    Const(i64),
}

/// Why a condition must hold, from the least pressing reason to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// A value that is taken to be linear would wrap.
    NoWrap,
    Check,
    /// A branch would go the other way.
    Split,
    /// This branch would leave the loop.
    Exit(Value),
}

/// In iteration `j`, `term + offset + stride*j`, and the `extent` numbers after it, are in `relation` to `limit`.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub term: Term,
    pub offset: i64,
    pub extent: i64,
    pub stride: Stride<()>,
    pub relation: Relation,
    pub limit: Limit,
    pub purpose: Purpose,
}

impl Bound {
    pub fn is_exit(&self) -> bool {
        matches!(self.purpose, Purpose::Exit(_))
    }

    /// Whether its room can be turned into a number of steps. A division is worth it only for the loop's own test.
    pub fn is_countable(&self) -> bool {
        self.stride != Stride::Runtime(()) || self.is_exit()
    }
}

impl Analysis<'_> {
    /// Takes the constant out of a sum.
    ///
    /// In 64 bits that is exact. `ext(x + c)` is `ext(x) + c` whenever the latter fits the narrow type, since the
    /// two agree in their low bits; `forbid_wrapping` bounds that very sum.
    pub fn split(&self, value: Value, signed: bool) -> (Term, i64) {
        let f = self.l.f;
        // The operands of a value from an earlier loop may not outlive that loop.
        let is_inside = |value: Value| self.l.slot(value).is_some();
        let peel = |value: Value| {
            let value = self.resolve(value);
            let sum =
                f.matches(value, Op::Add).and_then(|[rest, addend]| Some((self.resolve(rest), f.constant(addend)?)));
            let moves = !self.is_fixed(value);
            let is_exact_or_bounded = f.ty(value).lane() == Lane::I64 || f.ty(value).lane() == Lane::I32 && moves;
            sum.filter(|sum| sum.1.unsigned_abs() <= MAX_OFFSET && is_exact_or_bounded && is_inside(value))
                .unwrap_or((value, 0))
        };
        let (value, offset) = peel(value);
        match (f[value].op, f.args(value)) {
            (op @ (Op::ExtendS | Op::ExtendU), &[narrow])
                if f.ty(value).lane() == Lane::I64 && f.ty(narrow).is_int() && is_inside(value) =>
            {
                let (value, inner) = peel(narrow);
                (Term { value, signed: op == Op::ExtendS }, offset + inner)
            }
            _ => (Term { value, signed: signed || f.ty(value).lane() == Lane::I64 }, offset),
        }
    }

    /// Requires `value` to stay within the signed or unsigned range of its type.
    pub(super) fn forbid_wrapping(&mut self, value: Value, signed: bool) -> Result {
        let (lane, (term, offset)) = (self.l.f.ty(value).lane(), self.split(value, signed));
        let Some(stride) = self.evolution(value).stride() else { return Ok(()) };
        let (least, most) =
            if signed { (lane.signed_min(), lane.signed_max()) } else { (0, lane.unsigned_max() as i64) };
        let (may_rise, may_fall) = match stride {
            Stride::Known(stride) => (stride > 0 || offset > 0, stride < 0 || offset < 0),
            Stride::Runtime(()) => (true, true),
        };
        for &(is_needed, side, edge) in &[(may_rise, Side::Below, most), (may_fall, Side::Above, least)] {
            if is_needed {
                let relation = Relation { side, strict: false, signed: signed || lane != Lane::I64 };
                let limit = Limit::Const(edge);
                self.bounds.try_push(Bound {
                    term,
                    offset,
                    extent: 0,
                    stride,
                    relation,
                    limit,
                    purpose: Purpose::NoWrap,
                })?;
            }
        }
        Ok(())
    }

    /// Few targets convert 64-bit lanes to floats as quickly as 32-bit ones. A counter that rises from a small constant
    /// outgrows 32 bits only in a loop that waits for memory anyway, so the loop as written can have that part.
    pub(super) fn assume_small(&mut self, value: Value) -> Result {
        const SMALL_START: i64 = 1 << 16;
        let (l, (term, offset)) = (self.l, self.split(value, true));
        let Evolution::Linear(stride @ Stride::Known(1..=16)) = self.evolution(value) else { return Ok(()) };
        let start = l.is_variable(term.value).then(|| l.f.constant(l.initial(term.value))).flatten();
        let is_wide = l.f.ty(term.value).lane() == Lane::I64;
        if is_wide && start.is_some_and(|start| (0..SMALL_START).contains(&start.wrapping_add(offset))) {
            let relation = Relation { side: Side::Below, strict: false, signed: false };
            let (limit, purpose) = (Limit::Const(i32::MAX.into()), Purpose::NoWrap);
            self.bounds.try_push(Bound { term, offset, extent: 0, stride, relation, limit, purpose })?;
            self.small_counters.try_push(self.resolve(value))?;
        }
        Ok(())
    }

    /// `condition == truth` as a relation between a moving value and a limit, if it is one.
    pub(super) fn as_relation(&self, condition: Value, truth: bool) -> Option<(Value, Relation, Value)> {
        let f = self.l.f;
        let &[a, b] = f.args(condition) else { return None };
        let below = |strict, signed| Relation { side: Side::Below, strict, signed };
        let relation = match (f[condition].op, truth) {
            (Op::Ne, true) | (Op::Eq, false) => Relation { side: Side::Either, strict: true, signed: true },
            (op @ (Op::LtS | Op::LtU | Op::LeS | Op::LeU), _) => {
                let relation = below(matches!(op, Op::LtS | Op::LtU) == truth, matches!(op, Op::LtS | Op::LeS));
                if truth { relation } else { relation.flipped() }
            }
            _ => return None,
        };
        let is_known = |value| self.has_known_stride(value);
        match (self.evolution(a), self.evolution(b)) {
            (Evolution::Varying, _) | (_, Evolution::Varying) => None,
            (Evolution::Fixed, _) => Some((b, relation.flipped(), a)),
            (_, Evolution::Fixed) => Some((a, relation, b)),
            _ => (is_known(a) && is_known(b)).then_some((a, relation, b)),
        }
    }

    /// Requires `value` to be in `relation` to `limit`.
    ///
    /// Narrow operands compare as their extensions do, which are exact while they do not wrap. If the limit moves
    /// too, and neither wraps, then the value may as well move by the difference of the strides, and the limit stand.
    pub(super) fn bound(&mut self, value: Value, relation: Relation, limit: Value, purpose: Purpose) -> Result {
        let is_narrow = self.l.f.ty(value).lane() != Lane::I64;
        let Some(mut stride) = self.evolution(value).stride() else { return Ok(()) };
        let limit_moves = !self.is_fixed(limit);
        if is_narrow || limit_moves {
            self.forbid_wrapping(value, relation.signed)?;
        }
        if let (Stride::Known(own), Evolution::Linear(Stride::Known(other))) = (stride, self.evolution(limit)) {
            self.forbid_wrapping(limit, relation.signed)?;
            stride = Stride::Known(own - other);
        }
        let (term, offset) = self.split(value, relation.signed);
        let limit = Limit::Term(Term { value: self.resolve(limit), signed: relation.signed || !is_narrow });
        let relation = Relation { signed: relation.signed || is_narrow, ..relation };
        self.bounds.try_push(Bound { term, offset, extent: 0, stride, relation, limit, purpose })
    }

    pub fn limit_range(&self, limit: Limit) -> Range {
        match limit {
            Limit::Const(value) => Range::exactly(value),
            Limit::Term(Term { value, signed }) => {
                let (range, lane) = (range_of(self.l.f, value), self.l.f.ty(value).lane());
                if signed || range.is_non_negative() { range } else { Range::new(0, lane.unsigned_max() as i64) }
            }
        }
    }

    /// Drops the bounds that others imply, merges those that differ only in their offsets, and puts the most pressing first.
    pub(super) fn simplify_bounds(&mut self) {
        let mut at = self.bounds.len();
        while at > 0 {
            at -= 1;
            let bound = self.bounds[at];
            let others = || (0..self.bounds.len()).filter(|&other| other != at);
            if let Some(twin) = others().find(|&other| self.can_absorb(&self.bounds[other], &bound)) {
                let twin = &mut self.bounds[twin];
                let end = (twin.offset + twin.extent).max(bound.offset + bound.extent);
                twin.offset = twin.offset.min(bound.offset);
                twin.extent = end - twin.offset;
                self.bounds.remove(at);
            } else if others().any(|other| self.implies(&self.bounds[other], &bound)) {
                self.bounds.remove(at);
            }
        }
        // An insertion sort keeps equals in the program's order.
        for sorted in 1..self.bounds.len() {
            for at in (0..sorted).rev() {
                let [earlier, later, ..] = &mut self.bounds[at..] else { break };
                if earlier.purpose >= later.purpose {
                    break;
                }
                core::mem::swap(earlier, later);
            }
        }
    }

    /// Widening a bound to cover another only makes it stricter. Exits and splits stay exact.
    #[inline(never)]
    fn can_absorb(&self, wide: &Bound, other: &Bound) -> bool {
        (wide.term, wide.stride, wide.relation) == (other.term, other.stride, other.relation)
            && wide.purpose == other.purpose
            && other.purpose <= Purpose::Check
            && other.relation.side != Side::Either
            && (wide.limit == other.limit
                || wide.offset == other.offset && self.is_writable_part(wide.limit, other.limit))
    }

    /// Whether the limits count the elements of a segment's writable length and of its length. The first is then no
    /// greater, as the writable length is 0 or the length.
    fn is_writable_part(&self, part: Limit, whole: Limit) -> bool {
        let f = self.l.f;
        let (Limit::Term(Term { value: part, .. }), Limit::Term(Term { value: whole, .. })) = (part, whole) else {
            return false;
        };
        let (part, whole) = match (f.matches(part, Op::ShrU), f.matches(whole, Op::ShrU)) {
            (Some([part, by]), Some([whole, same])) if by == same => (part, whole),
            _ => (part, whole),
        };
        f[part].op == Op::SegmentWritable && f[whole].op == Op::SegmentLen && f[part].imm == f[whole].imm
    }

    /// Whether `strong` keeps a narrow value so far from the end of its range that `weak` cannot fail.
    fn implies(&self, strong: &Bound, weak: &Bound) -> bool {
        let Limit::Const(edge) = weak.limit else { return false };
        let is_comparable = (strong.term, strong.stride) == (weak.term, weak.stride)
            && strong.relation.side == weak.relation.side
            && weak.relation.signed
            && self.l.f.ty(weak.term.value).lane() != Lane::I64;
        if !is_comparable || weak.purpose != Purpose::NoWrap {
            return false;
        }
        let (limit, strict) = (self.limit_range(strong.limit), i64::from(strong.relation.strict));
        match weak.relation.side {
            Side::Below => {
                let beyond = weak.offset + weak.extent - strong.offset - strong.extent;
                (strong.relation.signed || limit.is_non_negative()) && limit.max.saturating_add(beyond - strict) <= edge
            }
            _ => strong.relation.signed && limit.min.saturating_add(weak.offset - strong.offset + strict) >= edge,
        }
    }
}
