//! Finds the registers that one register of a wide `Shuffle` reads.

use arrayvec::ArrayVec;

use super::Pass;
use super::lanes::{self, MAX_LANES};
use super::pick::{Picks, source_type};
use super::term::Term;
use crate::ir::{Function, Op, Type, Value, eval};

/// A lane of an old value.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin {
    vector: Value,
    lane: u32,
}

impl Origin {
    /// Where lane `k` of a `Shuffle` comes from.
    fn of(f: &Function, shuffle: Value, k: u32) -> Origin {
        let (args, lane) = (f.args(shuffle), eval::pattern_entry(f.data(shuffle), k));
        let lanes = f.ty(args[0]).lanes();
        Origin { vector: args[usize::from(lane >= lanes)], lane: lane & (lanes - 1) }
    }

    /// The same lane in what a `Concat` was made of, if that has at least `lanes`.
    fn in_operand(mut self, f: &Function, lanes: u32) -> Origin {
        while let Some(size) =
            (f[self.vector].op == Op::Concat).then(|| f.ty(f.arg(self.vector, 0)).lanes()).filter(|&size| size >= lanes)
        {
            self = Origin { vector: f.args(self.vector)[(self.lane / size) as usize], lane: self.lane % size };
        }
        self
    }

    /// The same lane, before one more `Shuffle` if there is one.
    fn earlier(self, f: &Function, lanes: u32) -> Origin {
        let inner = self.in_operand(f, 1);
        match f[inner.vector].op {
            Op::Shuffle if f.ty(f.arg(inner.vector, 0)).lanes() >= lanes => {
                Origin::of(f, inner.vector, inner.lane).in_operand(f, lanes)
            }
            Op::Const | Op::Splat => Origin { lane: 0, ..inner },
            _ => self.in_operand(f, lanes),
        }
    }

    /// The first of the `lanes` lanes that it is among.
    fn register(self, lanes: u32) -> Origin {
        Origin { lane: self.lane & !(lanes - 1), ..self }
    }
}

fn count_registers(origins: impl Iterator<Item = Origin>, lanes: u32) -> usize {
    let mut seen = ArrayVec::<Origin, MAX_LANES>::new();
    for register in origins.map(|origin| origin.register(lanes)) {
        if !seen.contains(&register) {
            seen.push(register);
        }
    }
    seen.len()
}

impl<'e> Pass<'e, '_, '_> {
    /// Emits the lanes of a `Shuffle` from `first` on. Where fields are only moved from one record to another, it
    /// reads the first record, and the shuffles that took that apart are left unused.
    #[inline(never)]
    pub(super) fn shuffle(&mut self, value: Value, first: u32, ty: Type) -> Term<'e> {
        let (e, old) = (self.e, self.old);
        let from = source_type(e, old.ty(value), old.ty(old.arg(value, 0)));
        let (lanes, direct) = (from.lanes(), |k: u32| Origin::of(old, value, first + k));
        let earlier = |k: u32| direct(k).earlier(old, lanes);
        // A register that is joined from shorter fields counts for each of them.
        let count = |origin: &dyn Fn(u32) -> Origin| {
            count_registers((0..ty.lanes()).map(|k| origin(k).in_operand(old, 1)), lanes)
        };
        let is_shuffled = |k: u32| old[direct(k).in_operand(old, 1).vector].op == Op::Shuffle;
        if ty.is_mask() || !(0..ty.lanes().min(4)).any(is_shuffled) || count(&earlier) >= count(&direct) {
            return self.pick(ty, from, &direct);
        }
        // A constant field is blended in last, and until then its lanes repeat a neighbour.
        let is_uniform = |k: &u32| matches!(old[earlier(*k).vector].op, Op::Const | Op::Splat);
        let Some(filler) = (0..ty.lanes()).find(is_uniform).map(|k| earlier(k).vector) else {
            return self.pick(ty, from, &earlier);
        };
        let is_filled = |k: u32| earlier(k).vector == filler;
        let moved = self.pick(ty, from, &|k| earlier(if is_filled(k) { k ^ 1 } else { k }));
        let filler = self.piece(filler, 0, lanes).pad(ty.lanes()).part(0, ty.lanes());
        lanes::shuffle(moved, filler, &|k| if is_filled(k) { ty.lanes() + k % lanes } else { k })
    }

    fn pick(&mut self, ty: Type, from: Type, origin: &dyn Fn(u32) -> Origin) -> Term<'e> {
        let (mut picks, mut latest, mut register) = (Picks::new(self.e, from), None, Value::NONE);
        for origin in (0..ty.lanes()).map(origin) {
            let start = origin.register(from.lanes());
            if latest.replace(start) != Some(start) {
                register = self.piece(start.vector, start.lane, from.lanes()).value();
            }
            picks.push(register, origin.lane - start.lane);
        }
        picks.finish(ty)
    }
}
