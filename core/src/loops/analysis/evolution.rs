//! How each value changes from one iteration to the next.
//!
//! Only strides are worked out here. A value's first state in a strip is computed at run time by the program's own
//! wrapping operations, so it is exact whatever the order and bracketing of the sum.

use super::{Analysis, Purpose, Split};
use crate::ir::{Effect, Function, Lane, Op, Value};
use crate::loops::arithmetic::{Relation, Side, Stride};
use crate::stop::Result;

/// Larger constants count as run-time strides, which keeps the offsets of a vector within 32 bits.
const MAX_KNOWN_STRIDE: u64 = 1 << 20;
/// Bounds the recursion of whatever evaluates a linear value.
const MAX_DEPTH: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evolution {
    /// The same in every iteration.
    Fixed,
    /// `first + stride * j` in iteration `j`, wrapping at its own width.
    Linear(Stride<()>),
    /// `first + stride * t`, for some `t` from 0 to `j`: it follows `variable`, which moves only when the data says so.
    Cursor {
        variable: Value,
        stride: i64,
    },
    Varying,
}

impl Evolution {
    fn linear(lane: Lane, stride: i64) -> Evolution {
        match lane.normalize(stride) {
            0 => Evolution::Fixed,
            stride if stride.unsigned_abs() <= MAX_KNOWN_STRIDE => Evolution::Linear(Stride::Known(stride)),
            _ => Evolution::Linear(Stride::Runtime(())),
        }
    }

    /// Whether it is a function of the iteration's number alone.
    pub fn is_predictable(self) -> bool {
        matches!(self, Evolution::Fixed | Evolution::Linear(_))
    }

    /// Its stride, or for a cursor the most that it can be.
    pub fn stride(self) -> Option<Stride<()>> {
        match self {
            Evolution::Fixed => Some(Stride::Known(0)),
            Evolution::Linear(stride) => Some(stride),
            Evolution::Cursor { stride, .. } => Some(Stride::Known(stride)),
            Evolution::Varying => None,
        }
    }

    /// The evolution of a value of type `lane` that is `factor` times this one.
    pub fn scaled(self, lane: Lane, factor: i64) -> Evolution {
        match self {
            Evolution::Linear(Stride::Known(stride)) => Evolution::linear(lane, stride.wrapping_mul(factor)),
            Evolution::Cursor { variable, stride } => match Evolution::linear(lane, stride.wrapping_mul(factor)) {
                // A cursor stands between its ends only if no multiple of its step has wrapped.
                Evolution::Linear(Stride::Known(scaled)) if stride.checked_mul(factor) == Some(scaled) => {
                    Evolution::Cursor { variable, stride: scaled }
                }
                _ => Evolution::Varying,
            },
            _ => self,
        }
    }

    /// The evolution of a scalar integer, given those of its operands.
    pub fn of_operation(f: &Function, value: Value, of: &dyn Fn(Value) -> Evolution) -> Evolution {
        let (op, lane) = (f[value].op, f.ty(value).lane());
        let is_linear =
            matches!(op, Op::Add | Op::Sub | Op::Not | Op::Mul | Op::Shl | Op::Narrow | Op::ExtendS | Op::ExtendU);
        let (true, &[a, ref rest @ ..]) = (is_linear, f.args(value)) else { return Evolution::Varying };
        let (first, second) = (of(a), rest.first().map_or(Evolution::Fixed, |&b| of(b)));
        match (op, rest) {
            (Op::Add, _) => first.plus(lane, second),
            (Op::Sub, _) => first.plus(lane, second.scaled(lane, -1)),
            (Op::Not, _) => first.scaled(lane, -1),
            (Op::Mul | Op::Shl, &[b]) => match (f.constant(b), first, second) {
                (Some(factor), ..) if op == Op::Mul => first.scaled(lane, factor),
                (Some(count), ..) => first.scaled(lane, 1 << (count & i64::from(lane.bits() - 1))),
                (_, Evolution::Linear(_), Evolution::Fixed) => Evolution::Linear(Stride::Runtime(())),
                (_, Evolution::Fixed, Evolution::Linear(_)) if op == Op::Mul => Evolution::Linear(Stride::Runtime(())),
                _ => Evolution::Varying,
            },
            // Cut to 8 or 16 bits, a counter would wrap too often for strips to pay.
            (Op::Narrow, _) if lane == Lane::I32 => first.scaled(lane, 1),
            // While it does not wrap, a narrow value moves by its own stride, read as signed.
            (Op::ExtendS | Op::ExtendU, _) if f.ty(a).is_int() => first,
            _ => Evolution::Varying,
        }
    }

    pub fn plus(self, lane: Lane, other: Evolution) -> Evolution {
        use Evolution::*;
        match (self, other) {
            (Fixed, any) | (any, Fixed) => any,
            (Linear(Stride::Known(a)), Linear(Stride::Known(b))) => Evolution::linear(lane, a + b),
            (Linear(_), Linear(_)) => Linear(Stride::Runtime(())),
            _ => Varying,
        }
    }
}

/// What one iteration adds to a variable.
#[derive(Clone, Copy)]
enum Step {
    Between(i64, i64),
    Invariant,
}

impl Analysis<'_> {
    pub(super) fn variable_evolution(&self, variable: Value) -> Evolution {
        let (ty, next) = (self.l.f.ty(variable), self.l.next(variable));
        if next == variable {
            return Evolution::Fixed;
        }
        if !ty.is_int() || ty.is_vector() {
            return Evolution::Varying;
        }
        match self.step(variable, next, &mut 32) {
            Some(Step::Between(least, most)) if least == most => Evolution::linear(ty.lane(), least),
            Some(Step::Between(least, most)) if least >= 0 || most <= 0 => {
                Evolution::Cursor { variable, stride: 1 }.scaled(ty.lane(), if least >= 0 { most } else { least })
            }
            Some(Step::Invariant) => Evolution::Linear(Stride::Runtime(())),
            _ => Evolution::Varying,
        }
    }

    /// `value` less `variable`.
    fn step(&self, variable: Value, value: Value, budget: &mut u32) -> Option<Step> {
        let (l, f) = (self.l, self.l.f);
        *budget = budget.checked_sub(1)?;
        if value == variable {
            return Some(Step::Between(0, 0));
        }
        let either = |a: Option<Step>, b: Option<Step>| match (a?, b?) {
            (Step::Between(a, b), Step::Between(c, d)) => Some(Step::Between(a.min(c), b.max(d))),
            _ => None,
        };
        l.slot(value)?;
        match (f[value].op, f.args(value)) {
            (Op::Param, _) if !l.is_variable(value) => {
                let mut all = None;
                for &pred in l.cfg.preds(f[value].block) {
                    let step = self.step(variable, f.incoming(pred, value), budget);
                    all = Some(all.map_or(step, |earlier| either(earlier, step)));
                }
                all?
            }
            (Op::Select, &[_, a, b]) => either(self.step(variable, a, budget), self.step(variable, b, budget)),
            (Op::Add, &[a, b]) => {
                let (rest, addend) = if self.addend(b).is_some() { (a, b) } else { (b, a) };
                sum(self.step(variable, rest, budget)?, self.addend(addend)?)
            }
            (Op::Sub, &[a, b]) => match self.addend(b)? {
                Step::Between(least, most) => {
                    sum(self.step(variable, a, budget)?, Step::Between(most.checked_neg()?, least.checked_neg()?))
                }
                Step::Invariant => sum(self.step(variable, a, budget)?, Step::Invariant),
            },
            _ => None,
        }
    }

    fn addend(&self, value: Value) -> Option<Step> {
        let f = self.l.f;
        match (f.constant(value), f.matches(value, Op::ExtendU)) {
            (Some(constant), _) => Some(Step::Between(constant, constant)),
            _ if self.l.slot(value).is_none() && !self.l.is_nested(value) => Some(Step::Invariant),
            (_, Some([truth])) if f.ty(truth).is_truth() => Some(Step::Between(0, 1)),
            _ => None,
        }
    }

    /// A parameter where paths meet is linear if every path brings the same sum.
    pub(super) fn classify_merge(&mut self, param: Value) {
        let f = self.l.f;
        let shape = |value: Value| match f.matches(value, Op::Add) {
            Some([a, b]) => (self.resolve(a), Some(self.resolve(b))),
            None => (value, None),
        };
        let mut incoming = self.predecessors(f[param].block).map(|pred| self.resolve(self.l.f.incoming(pred, param)));
        let Some(first) = incoming.next() else { return };
        let is_usable = self.reach(f[param].block).edges == 1 || self.is_predictable(first);
        if is_usable && incoming.all(|other| shape(other) == shape(first)) {
            drop(incoming);
            self.equate(param, first);
        }
    }

    fn equate(&mut self, value: Value, same: Value) {
        let (evolution, depth) = (self.evolution(same), self.depth(same));
        self.record(value, evolution, depth);
        if let Some(slot) = self.l.slot(value) {
            self.facts[slot].same = same;
        }
    }

    pub(super) fn record(&mut self, value: Value, evolution: Evolution, depth: u8) {
        if let Some(slot) = self.l.slot(value).filter(|_| depth <= MAX_DEPTH) {
            (self.facts[slot].evolution, self.facts[slot].depth) = (evolution, depth);
        }
    }

    fn depth(&self, value: Value) -> u8 {
        self.l.slot(value).map_or(0, |slot| self.facts[slot].depth)
    }

    pub(super) fn classify(&mut self, value: Value) -> Result {
        let (f, inst) = (self.l.f, self.l.f[value]);
        let args = f.args(value);
        if inst.op.effect() != Effect::Pure || inst.op.has_data() || inst.op == Op::LazyBox || args.len() > 3 {
            return Ok(());
        }
        let depth = args.iter().fold(0, |depth, &arg| depth.max(self.depth(arg) + 1));
        if args.iter().all(|&arg| self.is_fixed(arg)) {
            self.record(value, Evolution::Fixed, depth);
        } else if matches!(inst.op, Op::IntToFloatS | Op::IntToFloatU) {
            self.assume_small(args[0])?;
        } else if inst.ty.is_int() && !inst.ty.is_vector() && depth <= MAX_DEPTH {
            let evolution = Evolution::of_operation(f, value, &|operand| self.evolution(operand));
            self.record(value, evolution, depth);
            match (inst.op, args) {
                (Op::ExtendS | Op::ExtendU, &[narrow]) if evolution != Evolution::Varying => {
                    self.forbid_wrapping(narrow, inst.op == Op::ExtendS)?
                }
                (Op::MinS | Op::MinU | Op::MaxS | Op::MaxU, &[a, b]) => self.assume_unclamped(value, a, b)?,
                (Op::Select, &[condition, a, b]) => self.assume_moving_side(value, condition, a, b)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A clamped index, `min(i + 1, n - 1)`, is linear until it meets its limit.
    fn assume_unclamped(&mut self, clamp: Value, a: Value, b: Value) -> Result {
        let (moving, limit) = if self.is_fixed(a) { (b, a) } else { (a, b) };
        let is_candidate = self.has_known_stride(moving) && self.is_fixed(limit);
        if self.policy.split == Split::Heavy && is_candidate && self.feeds_address(clamp) {
            let op = self.l.f[clamp].op;
            let side = if matches!(op, Op::MinS | Op::MinU) { Side::Below } else { Side::Above };
            let relation = Relation { side, strict: false, signed: matches!(op, Op::MinS | Op::MaxS) };
            self.bound(moving, relation, limit, Purpose::Split)?;
            self.equate(clamp, self.resolve(moving));
            self.splits += 1;
        }
        Ok(())
    }

    /// So is one that a test of the counter replaces at a border: `if i > 0 { i - 1 } else { 0 }`.
    fn assume_moving_side(&mut self, select: Value, condition: Value, then: Value, otherwise: Value) -> Result {
        let is_linear = |value: Value| self.has_known_stride(value);
        let truth = is_linear(then);
        let (moving, test) = (if truth { then } else { otherwise }, self.as_relation(condition, truth));
        if let Some((value, relation, limit)) = test.filter(|test| is_linear(test.0) && is_linear(moving))
            && self.policy.split == Split::Heavy
            && self.feeds_address(select)
        {
            self.bound(value, relation, limit, Purpose::Split)?;
            self.equate(select, self.resolve(moving));
            self.splits += 1;
        }
        Ok(())
    }

    fn feeds_address(&self, value: Value) -> bool {
        self.l.count_accesses(&|access| self.is_made_from(self.l.f.arg(access, 1), value, 4)) > 0
    }

    fn is_made_from(&self, value: Value, part: Value, depth: u32) -> bool {
        let f = self.l.f;
        value == part
            || depth > 0
                && f[value].op.is_lanewise()
                && f.args(value).iter().any(|&arg| self.is_made_from(arg, part, depth - 1))
    }
}

fn sum(a: Step, b: Step) -> Option<Step> {
    match (a, b) {
        (Step::Between(a, b), Step::Between(c, d)) => Some(Step::Between(a.checked_add(c)?, b.checked_add(d)?)),
        (Step::Between(least, most), _) | (_, Step::Between(least, most)) if least != most => None,
        _ => Some(Step::Invariant),
    }
}
