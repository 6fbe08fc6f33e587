//! What an iteration takes from the ones just before it, where that can be had more quickly than as written.

use super::{Access, Analysis, Evolution};
use crate::ir::{Effect, Op, Value};
use crate::loops::arithmetic::Stride;

/// How many stored values scalar code keeps in registers, and how many a vector can.
const MOST_SCALARS: u32 = 4;
const MOST_LANES: i64 = 64;
/// What lies between two addresses this close is on the page of one of them, which matters for unchecked accesses.
const PAGE_BYTES: i64 = 4096;

/// The loop's only store, when loads read what it wrote a few iterations before.
#[derive(Clone, Copy, Debug)]
pub struct Recurrence {
    pub store: u8,
    /// The fewest iterations back that a load reads.
    pub nearest: u32,
    /// The most that scalar code [recalls](Analysis::recalls), or 0.
    pub recalled: u32,
}

impl Analysis<'_> {
    /// How many iterations before its own the place that `load` reads was last written by `store`.
    fn distance(&self, load: &Access, store: &Access) -> Option<u32> {
        let (gap, size) = (i64::from(store.offset - load.offset), i64::from(store.ty.bytes()));
        let back = match self.stream(store).evolution {
            Evolution::Fixed if gap == 0 && load.value < store.value => 1,
            Evolution::Linear(Stride::Known(stride)) if stride.abs() >= size && gap % stride == 0 => gap / stride,
            _ => return None,
        };
        let is_like = (load.stream, load.ty) == (store.stream, store.ty) && !load.is_store && self.is_certain(load);
        (is_like && (1..=MOST_LANES).contains(&back) && (back == 1 || gap.abs() <= PAGE_BYTES)).then_some(back as u32)
    }

    fn is_certain(&self, access: &Access) -> bool {
        access.is_unguarded && self.reach(self.l.f[access.value].block).always
    }

    /// The values that the first iterations need are loaded before the loop. They lie between the addresses of the load
    /// and the store in the first iteration, which makes both, since no open check or exit can end it.
    pub(super) fn find_recurrence(&self) -> Option<Recurrence> {
        let f = self.l.f;
        let number = self.accesses.iter().position(|access| access.is_store)?;
        let store = &self.accesses[number];
        let (mut nearest, mut recalled) = (u32::MAX, 0);
        for back in self.accesses.iter().filter_map(|load| self.distance(load, store)) {
            nearest = nearest.min(back);
            recalled = if back <= MOST_SCALARS { recalled.max(back) } else { recalled };
        }
        let is_harmless = |value: Value| match f[value].op {
            Op::Check => !self.is_open(value),
            op => op.effect() != Effect::Writes || value == store.value,
        };
        (nearest < u32::MAX && self.is_certain(store) && self.instructions().all(is_harmless) && !self.has_open_exit())
            .then_some(Recurrence { store: u8::try_from(number).ok()?, nearest, recalled })
    }

    /// If `load` reads what the recurrence stored, how many iterations back.
    pub fn lag(&self, load: &Access) -> Option<u32> {
        self.distance(load, &self.accesses[usize::from(self.recurrence?.store)])
    }

    /// The lag of a load that scalar code serves from a register.
    pub fn recalls(&self, load: &Access) -> Option<u32> {
        self.lag(load).filter(|&back| back <= MOST_SCALARS)
    }

    /// The slow, associative operation by which each iteration joins a term to `variable`, if nothing else in a strip
    /// can see the variable before or after.
    pub fn slow_reduction(&self, variable: Value) -> Option<Op> {
        let (f, next) = (self.l.f, self.l.next(variable));
        let is_slow = match f[next].op {
            Op::FAdd | Op::FMul => f.traits.reassoc,
            op => matches!(op, Op::Mul | Op::MinS | Op::MinU | Op::MaxS | Op::MaxU | Op::FMin | Op::FMax),
        };
        let is_made = |&user: &Value| f[user].op != Op::Poll && self.is_open(user);
        let uses = |user: Value| f.args(user).iter().filter(|&&operand| operand == variable || operand == next).count();
        let is_hidden = || f.walk(&self.blocks).filter(is_made).map(uses).sum::<usize>() == 2;
        (is_slow && f.args(next).contains(&variable) && !self.calls_host && !self.has_open_exit() && is_hidden())
            .then_some(f[next].op)
    }
}
