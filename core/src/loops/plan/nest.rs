//! A loop together with the one around it.
//!
//! In a rectangular nest whose indices are linear in both counters, one test before the outer loop stands for the tests
//! of all its rows, unless vectors depend on a stride being 1: that, and their alias tests, stay with each row.
//! If each row only updates the same memory, several can also be *jammed* into one pass over it.

use super::{Piece, Pieces, Placed, Setting, VectorPlan, Version, pieces};
use crate::arena::{Arena, Box, Vec};
use crate::ir::{Effect, Lane, Op, Value};
use crate::loops::analysis::{Access, Analysis, Bound, Evolution, Limit, Policy, Split, Term};
use crate::loops::arithmetic::Stride;
use crate::stop::Result;

/// How many rows are jammed.
pub const JAM: u32 = 4;
/// How many operations deep an index is followed.
const DEPTH: u32 = 6;

pub struct Nest<'a> {
    pub outer: Box<'a, Analysis<'a>>,
    /// The outer loop's values that the inner one needs, each after its operands.
    pub imports: Vec<'a, Value>,
    pub jam: Option<Jam>,
}

pub struct Jam {
    /// The one store, whose place the rows read and write in turn.
    pub store: u8,
    pub pieces: Pieces,
}

impl<'a> Nest<'a> {
    pub(super) fn new(version: &Version<'a>, setting: Setting, arena: Arena<'a>) -> Result<Option<Self>> {
        let inner = &version.analysis;
        let Some(l) = inner.l.enclosing().filter(|_| inner.splits == 0 && inner.lookups.is_empty()) else {
            return Ok(None);
        };
        let outer = Analysis::new(arena.boxed(l)?.into_ref(), Policy { split: Split::None, has_masks: false }, arena)?;
        let mut nest = Nest { outer, imports: arena.vec(), jam: None };
        for &(condition, truth, _) in inner.requirements.iter() {
            let is_fixed = nest.drift(inner, condition, DEPTH) == Evolution::Fixed;
            if !is_fixed && (inner.l.slot(condition).is_some() || !nest.outer.assume(condition, truth)?) {
                return Ok(None);
            }
        }
        if !nest.is_rectangular(version) {
            return Ok(None);
        }
        nest.list_imports(inner, arena)?;
        nest.jam = version.vector.as_ref().ok().and_then(|plan| nest.jam(inner, plan, setting));
        Ok(Some(nest))
    }

    /// How a value of the inner loop's first iteration changes from row to row.
    fn drift(&self, inner: &Analysis, value: Value, depth: u32) -> Evolution {
        let (l, value) = (inner.l, inner.resolve(value));
        let of =
            |operand: Value| depth.checked_sub(1).map_or(Evolution::Varying, |depth| self.drift(inner, operand, depth));
        match l.f[value].op {
            _ if l.slot(value).is_none() => self.outer.evolution(value),
            _ if !inner.is_predictable(value) => Evolution::Varying,
            _ if inner.evolution(value) == Evolution::Linear(Stride::Runtime(()))
                && !keeps_its_stride(inner, value, &of) =>
            {
                Evolution::Varying
            }
            Op::Param => of(l.initial(value)),
            _ if l.f.args(value).iter().all(|&arg| of(arg) == Evolution::Fixed) => Evolution::Fixed,
            // Only a value that moves within a row has a bound against wrapping.
            Op::ExtendS | Op::ExtendU if inner.is_fixed(value) => Evolution::Varying,
            _ if l.f.ty(value).is_int() && !l.f.ty(value).is_vector() => Evolution::of_operation(l.f, value, &of),
            _ => Evolution::Varying,
        }
    }

    pub fn term_drift(&self, inner: &Analysis, term: Term) -> Evolution {
        let is_unbounded = inner.l.f.ty(term.value).lane() != Lane::I64 && inner.is_fixed(term.value);
        match self.drift(inner, term.value, DEPTH) {
            Evolution::Linear(_) if is_unbounded => Evolution::Varying,
            drift => drift,
        }
    }

    pub fn stream_drift(&self, inner: &Analysis, number: u8) -> Evolution {
        let stream = &inner.streams[usize::from(number)];
        let index = self.term_drift(inner, stream.index).scaled(Lane::I64, 1 << stream.shift);
        self.term_drift(inner, stream.base).plus(Lane::I64, index)
    }

    fn is_rectangular(&self, version: &Version) -> bool {
        let inner = &version.analysis;
        let is_linear = |bound: &Bound| {
            let drift = self.term_drift(inner, bound.term);
            let is_straight = match bound.is_exit() {
                true => drift == Evolution::Fixed && matches!(bound.stride, Stride::Known(_)),
                false => drift.is_predictable(),
            };
            is_straight
                && !matches!(bound.limit, Limit::Term(limit) if self.term_drift(inner, limit) != Evolution::Fixed)
        };
        let has_linear_streams = |plan: &VectorPlan| {
            let is_linear = |number: usize| self.stream_drift(inner, number as u8).is_predictable();
            plan.alias_tests.is_empty() || plan.recipe.gathers.is_empty() && (0..inner.streams.len()).all(is_linear)
        };
        self.outer.has_exact_count()
            && inner.has_exact_count()
            && self.outer.lookups.is_empty()
            && inner.bounds.iter().all(is_linear)
            && version.vector.as_ref().ok().is_none_or(|plan| plan.assumes_unit_strides() || has_linear_streams(plan))
    }

    fn list_imports(&mut self, inner: &Analysis, arena: Arena<'a>) -> Result {
        let (outer, f) = (&self.outer, inner.l.f);
        let is_needed = arena.filled(outer.l.size(), false)?;
        let mark = |is_needed: &mut [bool], user: Value| {
            f.args(user).iter().filter_map(|&arg| outer.l.slot(arg)).for_each(|slot| is_needed[slot] = true);
        };
        inner.instructions().for_each(|user| mark(is_needed, user));
        inner.l.blocks.iter().for_each(|&block| mark(is_needed, f[block].terminator));
        mark(is_needed, f[inner.l.preheader()].terminator);
        let mut values = arena.vec();
        for &block in &outer.blocks {
            values.try_extend_from_slice(f.values_of(block))?;
        }
        for &value in values.iter().rev() {
            if outer.l.slot(value).is_some_and(|slot| is_needed[slot]) {
                self.imports.try_push(value)?;
                if !outer.is_predictable(value) && f[value].op != Op::Load {
                    mark(is_needed, value);
                }
            }
        }
        self.imports.reverse();
        Ok(())
    }

    /// Jamming reorders the rows' accesses at will, except that each place in the store's stream sees them in order.
    /// That is right when only the place being stored is loaded from that stream, nothing else overlaps the stream,
    /// nothing can trap, and the outer loop does nothing else.
    fn jam(&self, inner: &Analysis, plan: &VectorPlan, setting: Setting) -> Option<Jam> {
        let (outer, f) = (&self.outer, inner.l.f);
        let number = inner.accesses.iter().position(|access| access.is_store)?;
        let store = &inner.accesses[number];
        let is_compatible = |(other, access): (usize, &Access)| {
            other == number
                || !access.is_store && (access.stream != store.stream || access.is_at(store) && other < number)
        };
        let is_idle = |value: Value| match f[value].op {
            Op::Poll => true,
            Op::Check => !outer.is_open(value),
            Op::Load => outer
                .access(value)
                .is_some_and(|access| access.is_unguarded && outer.stream(access).evolution.is_predictable()),
            op => op.effect() == Effect::Pure && op != Op::LazyBox && !op.has_data(),
        };
        let is_straight = |analysis: &Analysis| {
            analysis.blocks.iter().all(|&block| analysis.successors(block).len() == 1) && analysis.carried.is_empty()
        };
        let can_jam = plan.layouts[number].placed == Placed::Dense
            && self.stream_drift(inner, store.stream) == Evolution::Fixed
            && inner.accesses.iter().enumerate().all(is_compatible)
            && plan.recipe.carried.is_empty()
            && !plan.recipe.has_exits()
            && !plan.assumes_unit_strides()
            && !matches!(plan.pieces.edge, Piece::Whole { .. })
            && is_straight(inner)
            && is_straight(outer)
            && outer.instructions().all(is_idle)
            && self.imports.iter().all(|&value| f[value].op != Op::Param || outer.is_predictable(value));
        if !can_jam {
            return None;
        }
        Some(Jam { store: number as u8, pieces: pieces::jammed(inner, plan, JAM, setting)? })
    }
}

/// Whether a value's run-time stride is the same in all rows, provided that those of its operands are.
fn keeps_its_stride(inner: &Analysis, value: Value, drift: &dyn Fn(Value) -> Evolution) -> bool {
    let (l, f) = (inner.l, inner.l.f);
    let is_steady = |&operand: &Value| !inner.is_fixed(operand) || drift(operand) == Evolution::Fixed;
    match f[value].op {
        Op::Param => f
            .matches(l.next(value), Op::Add)
            .is_some_and(|sum: [Value; 2]| sum.contains(&value) && sum.iter().all(is_steady)),
        Op::Mul | Op::Shl => f.args(value).iter().all(is_steady),
        _ => true,
    }
}
