//! What the checks and branches above a point say about its values, so that the builder need not test them again.
//!
//! Each block has a list of facts that goes on into its dominator's. Only the latest few are looked at.
//!
//! A comparison is decided only by facts on the same two values, and by facts that compare what they are made from with
//! constants. The loop analysis relies on it: a test of loaded data never stands in for the check of a linear index.

use super::ranges::{self, Range};
use crate::arena::{Arena, Vec};
use crate::ir::{Builder, Function, Op, Value};
use crate::stop::Result;

/// How many facts a question may read.
const WINDOW: usize = 24;
/// How far conditions are taken apart at `And`, `Or` and `Not`, and their operands followed.
const DEPTH: u32 = 3;

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const ANY: u8 = LESS | EQUAL | GREATER;

/// The ways in which `a` may compare with `b`. Any other condition is an `a` that is `EQUAL` to no `b` if it holds.
#[derive(Clone, Copy)]
struct Relation {
    a: Value,
    b: Value,
    signed: u8,
    unsigned: u8,
}

impl Relation {
    fn of(f: &Function, condition: Value, holds: bool) -> Relation {
        let (op, args) = (f[condition].op, f.args(condition));
        let (orders, a, b) = match op {
            Op::Eq => (EQUAL, args[0], args[1]),
            Op::Ne => (LESS | GREATER, args[0], args[1]),
            Op::LtS | Op::LtU => (LESS, args[0], args[1]),
            Op::LeS | Op::LeU => (LESS | EQUAL, args[0], args[1]),
            _ => (EQUAL, condition, Value::NONE),
        };
        let orders = if holds { orders } else { ANY & !orders };
        let otherwise = if orders == EQUAL { EQUAL } else { orders | LESS | GREATER };
        let is_unsigned = matches!(op, Op::LtU | Op::LeU);
        let (signed, unsigned) = if is_unsigned { (otherwise, orders) } else { (orders, otherwise) };
        Relation { a, b, signed, unsigned }
    }

    /// The same relation with `value` on the left, if it is on either side.
    fn about(self, value: Value) -> Option<Relation> {
        let mirrored = |orders: u8| (orders & EQUAL) | ((orders & LESS) * GREATER) | (orders / GREATER);
        let swapped =
            || Relation { a: self.b, b: self.a, signed: mirrored(self.signed), unsigned: mirrored(self.unsigned) };
        if self.a == value { Some(self) } else { (self.b == value).then(swapped) }
    }

    fn implies(self, other: Relation) -> bool {
        self.signed & !other.signed == 0 && self.unsigned & !other.unsigned == 0
    }

    /// What is left of the `range` of `a`, if `b` is this constant.
    fn narrow(self, range: Range, other: i64) -> Range {
        let are_natural = other >= 0 && (range.is_non_negative() || self.unsigned & GREATER == 0);
        let (orders, mut bounds) = match are_natural {
            true => (self.signed & self.unsigned, Range::new(0, i64::MAX)),
            false => (self.signed, Range::new(i64::MIN, i64::MAX)),
        };
        let gap = i64::from(orders & EQUAL == 0);
        if orders & GREATER == 0 {
            bounds.max = other.saturating_sub(gap);
        }
        if orders & LESS == 0 || other == range.min {
            bounds.min = other.saturating_add(gap);
        }
        range.intersection(bounds).unwrap_or(range)
    }
}

/// The facts that hold at some point.
#[derive(Clone, Copy)]
pub struct Known {
    latest: u32,
    /// A bit for each value that they mention, by its number modulo 64, so that most questions need no search.
    mentioned: u64,
    /// Likewise, for the values that they compare with constants.
    bounded: u64,
}

impl Known {
    pub const NOTHING: Known = Known { latest: u32::MAX, mentioned: 0, bounded: 0 };
}

fn bit(value: Value) -> u64 {
    1 << (value.0 % u64::BITS)
}

pub struct Facts<'a> {
    /// Each has the position of the one before it.
    all: Vec<'a, (Relation, u32)>,
}

impl<'a> Facts<'a> {
    pub fn new(arena: Arena<'a>, capacity: usize) -> Result<Self> {
        Ok(Facts { all: arena.with_capacity(capacity)? })
    }

    pub fn free(self) {
        self.all.free();
    }

    pub fn learn(&mut self, f: &Function, known: &mut Known, condition: Value, holds: bool) -> Result {
        self.learn_parts(f, known, condition, holds, DEPTH)
    }

    fn learn_parts(&mut self, f: &Function, known: &mut Known, condition: Value, holds: bool, depth: u32) -> Result {
        match (f[condition].op, holds) {
            (Op::Const, _) => Ok(()),
            (Op::Not, _) if depth > 0 => self.learn_parts(f, known, f.arg(condition, 0), !holds, depth - 1),
            (Op::And, true) | (Op::Or, false) if depth > 0 => {
                f.args(condition).iter().try_for_each(|&part| self.learn_parts(f, known, part, holds, depth - 1))
            }
            _ => {
                let relation = Relation::of(f, condition, holds);
                self.all.try_push((relation, known.latest))?;
                let Relation { a, b, .. } = relation;
                let bound = |value, by: Value| if b != Value::NONE && f[by].op == Op::Const { bit(value) } else { 0 };
                known.latest = self.all.len() as u32 - 1;
                known.mentioned |= bit(a) | bit(b);
                known.bounded |= bound(a, b) | bound(b, a);
                Ok(())
            }
        }
    }

    /// The relations that have `value` on their left.
    fn about(&self, known: &Known, value: Value) -> impl Iterator<Item = Relation> {
        let (mut at, mut left) = (known.latest, if known.mentioned & bit(value) != 0 { WINDOW } else { 0 });
        core::iter::from_fn(move || {
            loop {
                let relation;
                (left, (relation, at)) = (left.checked_sub(1)?, *self.all.get(at as usize)?);
                if let Some(relation) = relation.about(value) {
                    return Some(relation);
                }
            }
        })
    }

    /// The truth of `condition`, if the facts settle it.
    pub fn decide(&self, f: &Builder, known: &Known, condition: Value) -> Option<bool> {
        self.decide_parts(f, known, condition, DEPTH)
    }

    fn decide_parts(&self, f: &Builder, known: &Known, condition: Value, depth: u32) -> Option<bool> {
        let part = |at: usize| self.decide_parts(f, known, f.arg(condition, at), depth - 1);
        match f[condition].op {
            Op::Const => Some(f[condition].imm != 0),
            _ if known.mentioned == 0 => None,
            Op::Not if depth > 0 => part(0).map(|holds| !holds),
            op @ (Op::And | Op::Or) if depth > 0 => match (part(0), part(1), op == Op::Or) {
                (first, second, decisive) if first == Some(decisive) || second == Some(decisive) => Some(decisive),
                (Some(_), Some(_), decisive) => Some(!decisive),
                _ => self.decide_relation(f, known, condition),
            },
            _ => self.decide_relation(f, known, condition),
        }
    }

    fn decide_relation(&self, f: &Builder, known: &Known, condition: Value) -> Option<bool> {
        let wanted = Relation::of(f, condition, true);
        let mut found = Relation { signed: ANY, unsigned: ANY, ..wanted };
        for fact in self.about(known, wanted.a) {
            if fact.b == wanted.b {
                (found.signed, found.unsigned) = (found.signed & fact.signed, found.unsigned & fact.unsigned);
            } else if fact.unsigned == LESS && wanted.b != Value::NONE && is_shorter(f, fact.b, wanted.b) {
                (found.signed, found.unsigned) = (found.signed & !EQUAL, found.unsigned & LESS);
            }
        }
        let mut by_ranges = None;
        // Without facts, ranges say no more than they did when the comparison was folded.
        let has_facts = known.bounded != 0 || found.signed & found.unsigned != ANY;
        if let Some(&[a, b]) = f.args(condition).as_array().filter(|&&[a, _]| has_facts && f.ty(a).is_int()) {
            let (left, right) = (self.range(f, known, a, DEPTH), self.range(f, known, b, DEPTH));
            by_ranges = ranges::decide(f[condition].op, f.ty(a).lane(), left, right);
            // The two orders agree on values that are not negative. What is above such a value by sign, or below
            // one as unsigned, is not negative either.
            let (a_is_natural, b_is_natural) = (left.is_non_negative(), right.is_non_negative());
            let are_natural = a_is_natural
                && (b_is_natural || found.signed & GREATER == 0 || found.unsigned & LESS == 0)
                || b_is_natural && (found.signed & LESS == 0 || found.unsigned & GREATER == 0);
            if are_natural {
                (found.signed, found.unsigned) = (found.signed & found.unsigned, found.signed & found.unsigned);
            }
        }
        let fails = || found.implies(Relation::of(f, condition, false)).then_some(false);
        if found.implies(wanted) { Some(true) } else { fails().or(by_ranges) }
    }

    /// Bounds are carried up through the conversions and the operations with constants that make an index.
    fn range(&self, f: &Builder, known: &Known, value: Value, depth: u32) -> Range {
        let (inst, mut range) = (&f[value], f.range(value));
        if let [source, rest @ ..] = f.args(value)
            && depth > 0
            && inst.op.is_lanewise()
            && f.ty(*source).is_int()
            && rest.iter().all(|&other| f[other].op == Op::Const)
            && let narrowed = self.range(f, known, *source, depth - 1)
            && narrowed != f.range(*source)
        {
            let operands = [narrowed, rest.first().map_or(narrowed, |&other| f.range(other))];
            let better = ranges::transfer(inst.op, inst.ty, inst.imm, f.ty(*source), &operands[..=rest.len()]);
            range = range.intersection(better).unwrap_or(range);
        }
        let narrow = |range, fact: Relation| match fact.b {
            Value::NONE => range,
            other => f.constant(other).map_or(range, |other| fact.narrow(range, other)),
        };
        if known.bounded & bit(value) == 0 || inst.op == Op::Const {
            range
        } else {
            self.about(known, value).fold(range, narrow)
        }
    }
}

/// Whether `a <= b`, as unsigned, because `a` is the limit for a store where `b` is that for a load.
fn is_shorter(f: &Function, mut a: Value, mut b: Value) -> bool {
    let same_step = |a, b, op| f.matches(a, op).zip(f.matches(b, op)).filter(|([_, x], [_, y])| x == y);
    if let Some(([x, _], [y, _])) = same_step(a, b, Op::ShrU) {
        (a, b) = (x, y);
    }
    let is_writable =
        |a: Value, b: Value| (f[a].op, f[b].op, f[a].imm) == (Op::SegmentWritable, Op::SegmentLen, f[b].imm);
    // Lengths are not negative, so taking a constant from both does not wrap.
    if let Some(([x, floor], [y, _])) = same_step(a, b, Op::MaxS)
        && let Some(([x, size], [y, _])) = same_step(x, y, Op::Add)
    {
        return f.constant(floor) == Some(0) && f.constant(size).is_some_and(i64::is_negative) && is_writable(x, y);
    }
    is_writable(a, b) || f.matches::<2>(a, Op::MinU).is_some_and(|bounds| bounds.contains(&b))
}
