//! Splits vectors of any width into parts that fit a register.
//!
//! Emitting all the parts of one operation before the next would keep whole wide values in registers. So operations
//! wait in a batch, and a part is made when something asks for it, or when the batch is flushed, a slice of lanes at
//! a time. A *view*, such as a `Concat`, a `Part` or a `Prefix`, has no parts of its own: each user makes the piece
//! that it wants, and numbering shares it.

use arrayvec::ArrayVec;

use super::convert::{self, Sources};
use super::memory::{self, Place};
use super::term::Term;
use super::{Pass, firsts, is_summary, lanes, masks, partial, pick};
use crate::arena::{Arena, Vec};
use crate::ir::ranges::range_of;
use crate::ir::{Address, Function, Lane, Op, Shape, Type, Value};
use crate::stop::Result;

/// Making a part recurs through the operations that it waits for, so longer chains are cut. A link stands for
/// about a kilobyte of stack, as long as the larger arms of `make` stay out of line.
const MAX_CHAIN: u8 = 14;

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Where its parts start in `Vectors::parts`.
    start: u32,
    /// The lanes in each part. Until a `Load` is reached, and for a view, the most that a user wants at once.
    lanes: u8,
    /// The longest chain of waiting operations that ends in it.
    chain: u8,
    /// How many parts it has: none for a view.
    count: u16,
}

/// What the vectors of the old function have become.
pub struct Vectors<'r> {
    /// One for each old value, once the first vector has been met.
    entries: Vec<'r, Entry>,
    parts: Vec<'r, Value>,
    waiting: Vec<'r, Value>,
    /// Waiting comparisons whose parts are joined in one mask register. There are too few of those to make the
    /// parts a slice at a time, so they are made together, when they are asked for.
    joined: Vec<'r, Value>,
}

impl<'r> Vectors<'r> {
    pub fn new(scratch: Arena<'r>) -> Self {
        Vectors { entries: scratch.vec(), parts: scratch.vec(), waiting: scratch.vec(), joined: scratch.vec() }
    }
}

fn is_view(op: Op, ty: Type) -> bool {
    matches!(op, Op::Prefix | Op::Part | Op::Concat | Op::ResizeMask)
        || ty.is_mask() && matches!(op, Op::Const | Op::Splat)
}

/// The comparison whose mask `value` narrows, if it may be made late.
fn narrowed_test(f: &Function, value: Value) -> Option<Value> {
    let [test] = f.matches(value, Op::ResizeMask)?;
    let narrows = f[test].op.is_test() && f.ty(test).lane_bits() > f.ty(value).lane_bits();
    // A late test would keep a variable alive past its update, which costs a copy.
    (narrows && f.args(test).iter().all(|&arg| f[arg].op != Op::Param)).then_some(test)
}

impl<'e> Pass<'e, '_, '_> {
    /// Notes how each load is wanted. One whose users all widen it is better loaded in pieces than cut up afterwards.
    /// No byte is loaded twice, as another thread could make the two differ between a check and its access.
    fn survey_loads(&mut self) -> Result {
        let old = self.old;
        self.vectors.entries.try_resize(old.value_count(), Entry::default())?;
        self.vectors.parts.try_reserve(old.value_count() / 2)?;
        if self.e.halves_are_free {
            return Ok(());
        }
        let ends = self.map.cfg.order().iter().map(|&block| old[block].terminator);
        for user in ends.chain(self.map.cfg.order().iter().flat_map(|&block| old.body(block)).rev().copied()) {
            let (op, ty) = (old[user].op, old.ty(user));
            if !ty.is_vector() && !is_summary(op) && !matches!(op, Op::Store | Op::Jump | Op::LazyBox) {
                continue;
            }
            for &arg in old.args(user) {
                if matches!(old[arg].op, Op::Load | Op::Part | Op::Concat) && old.ty(arg).is_vector() {
                    let wanted = self.lanes_wanted(user, old.ty(arg)) as u8;
                    let entry = &mut self.vectors.entries[arg.index()];
                    entry.lanes = entry.lanes.max(wanted);
                }
            }
        }
        Ok(())
    }

    fn prepare(&mut self) -> Result {
        if self.vectors.entries.is_empty() { self.survey_loads() } else { Ok(()) }
    }

    fn lanes_wanted(&self, user: Value, operand: Type) -> u32 {
        let (op, ty, whole) = (self.old[user].op, self.old.ty(user), self.e.register_lanes(operand));
        let takes_halves = || partial::takes_halves(self.e, op, self.e.register(ty), self.e.register(operand));
        match op.shape() {
            _ if matches!(op, Op::Part | Op::Concat) => whole.min(self.vectors.entries[user.index()].lanes.into()),
            _ if op == Op::Shuffle => pick::source_type(self.e, ty, operand).lanes(),
            Shape::Convert => whole.min(self.e.register_lanes(ty)),
            Shape::Partial if operand != ty && takes_halves() => whole / 2,
            _ => whole,
        }
    }

    fn part_lanes(&self, value: Value) -> u32 {
        let (ty, args) = (self.old.ty(value), self.old.args(value));
        let whole = self.e.register(ty);
        match self.old[value].op {
            Op::Load => {
                let piece = ty.with_lanes(u32::from(self.vectors.entries[value.index()].lanes).max(2));
                let pays = piece != whole && !self.e.halves_are_free;
                let is_possible = || args.len() == 2 || self.e.costs.masked_cost(Op::Load, piece).is_some();
                if pays && is_possible() { piece.lanes() } else { whole.lanes() }
            }
            Op::Gather => whole.lanes().min(self.e.register_lanes(self.old.ty(args[2]))),
            _ => whole.lanes(),
        }
    }

    /// Gives a parameter its parts.
    pub(super) fn define(&mut self, param: Value, parts: &[Value]) -> Result {
        self.prepare()?;
        let (start, lanes) = (self.vectors.parts.len() as u32, self.e.register_lanes(self.old.ty(param)) as u8);
        self.vectors.entries[param.index()] = Entry { start, lanes, chain: 0, count: parts.len() as u16 };
        self.vectors.parts.try_extend_from_slice(parts)
    }

    /// Adds an instruction that gives a vector to the batch.
    pub(super) fn defer(&mut self, value: Value) -> Result {
        self.prepare()?;
        let chain = self.old.args(value).iter().map(|arg| self.vectors.entries[arg.index()].chain).fold(0, Ord::max);
        let (ty, chain) = (self.old.ty(value), chain + if self.old[value].op == Op::Shuffle { 2 } else { 1 });
        let lanes = if is_view(self.old[value].op, ty) { 0 } else { self.part_lanes(value) };
        let count = lanes.checked_ilog2().map_or(0, |log2| ty.lanes() >> log2) as u16;
        let Vectors { entries, parts, waiting, joined } = &mut self.vectors;
        if !self.e.masks_are_lanes
            && let Some(test) = narrowed_test(self.old, value)
            && let Some(position) = waiting.iter().rposition(|&other| other == test)
        {
            joined.try_push(waiting.remove(position))?;
        }
        entries[value.index()] = Entry { start: parts.len() as u32, lanes: lanes as u8, chain, count };
        parts.try_resize(parts.len() + usize::from(count), Value::NONE)?;
        waiting.try_push(value)?;
        if chain >= MAX_CHAIN {
            self.flush();
        }
        Ok(())
    }

    /// Makes all parts that still wait. Each is made in the step that its last lane falls in, unless needed sooner.
    pub(super) fn flush(&mut self) {
        if self.vectors.waiting.is_empty() {
            return;
        }
        let count = |value: &Value| u32::from(self.vectors.entries[value.index()].count);
        let steps = self.vectors.waiting.iter().map(count).fold(0, Ord::max);
        for step in 1..steps + 1 {
            for at in 0..self.vectors.waiting.len() {
                let value = self.vectors.waiting[at];
                let Entry { start, count, .. } = self.vectors.entries[value.index()];
                let progress = step * u32::from(count);
                if progress > 0 && progress & (steps - 1) == 0 {
                    let number = (progress >> steps.ilog2()) - 1;
                    if self.vectors.parts[(start + number) as usize] == Value::NONE {
                        self.make_part(value, number);
                    }
                }
            }
        }
        while let Some(test) = self.vectors.joined.pop() {
            for number in 0..self.vectors.entries[test.index()].count {
                self.part(test, number.into(), self.e.register(self.old.ty(test)));
            }
            self.vectors.entries[test.index()].chain = 0;
        }
        let Vectors { entries, waiting, .. } = &mut self.vectors;
        waiting.iter().for_each(|value| entries[value.index()].chain = 0);
        waiting.clear();
    }

    #[inline]
    fn part(&mut self, value: Value, number: u32, ty: Type) -> Term<'e> {
        let at = (self.vectors.entries[value.index()].start + number) as usize;
        if self.vectors.parts[at] == Value::NONE {
            self.make_part(value, number);
        }
        self.e.term(self.vectors.parts[at], ty)
    }

    fn make_part(&mut self, value: Value, number: u32) {
        let (Entry { start, lanes, count, .. }, op) = (self.vectors.entries[value.index()], self.old[value].op);
        let ty = self.old.ty(value).with_lanes(lanes.into());
        if self.e.output().is_none() {
            return;
        }
        if matches!(op, Op::Const | Op::Splat) {
            let register = self.assemble(value, 0, ty.lanes()).value();
            return self.vectors.parts[start as usize..][..count.into()].fill(register);
        }
        // A target that keeps its loads whole may also have one for two neighbours.
        let paired = u32::from(self.e.halves_are_free && op == Op::Load && count > 1);
        for number in number & !paired..(number | paired) + 1 {
            self.vectors.parts[(start + number) as usize] = self.make(value, number * ty.lanes(), ty).value();
        }
    }

    /// The aligned run of `lanes` lanes of `value` from `first` on. It must fit a register.
    #[inline]
    pub(super) fn piece(&mut self, value: Value, first: u32, lanes: u32) -> Term<'e> {
        if u32::from(self.vectors.entries[value.index()].lanes) == lanes {
            self.part(value, first >> lanes.trailing_zeros(), self.old.ty(value).with_lanes(lanes))
        } else {
            self.assemble(value, first, lanes)
        }
    }

    /// Makes a piece that is not one of the parts. Constants and splats are made anew, rather than cut or joined.
    fn assemble(&mut self, mut value: Value, mut first: u32, lanes: u32) -> Term<'e> {
        let (old, e, ty) = (self.old, self.e, self.old.ty(value).with_lanes(lanes));
        loop {
            let args = old.args(value);
            let size = match old[value].op {
                Op::Const => return e.constant(ty, old[value].imm),
                Op::Splat => return self.scalar(args[0]).splat(ty),
                Op::Prefix => return masks::prefix(ty, self.scalar(args[0]), first, old.ty(value).lanes()),
                Op::Lanes => return e.data(ty, &old.data(value)[(first * ty.lane().bytes()) as usize..]),
                Op::Part | Op::ResizeMask => {
                    (value, first) = (args[0], first + old[value].imm as u32);
                    continue;
                }
                Op::Concat if lanes <= old.ty(args[0]).lanes() => {
                    let size = old.ty(args[0]).lanes();
                    (value, first) = (args[(first / size) as usize], first % size);
                    continue;
                }
                Op::Concat => old.ty(args[0]).lanes(),
                _ => self.vectors.entries[value.index()].lanes.into(),
            };
            return if old.ty(value).lane() != ty.lane() {
                self.convert(Op::ResizeMask, ty, value, first)
            } else if lanes > size {
                let lower = self.piece(value, first, lanes / 2);
                lower.concat(self.piece(value, first + lanes / 2, lanes / 2))
            } else {
                self.piece(value, first & !(size - 1), size).part(first & (size - 1), lanes)
            };
        }
    }

    fn convert(&mut self, op: Op, ty: Type, source: Value, first: u32) -> Term<'e> {
        let lanes = ty.lanes().min(self.e.register_lanes(self.old.ty(source)));
        let mut sources = Sources::new();
        for offset in firsts(ty, lanes) {
            sources.push(self.piece(source, first + offset, lanes));
        }
        if op == Op::Narrow {
            let range = range_of(self.old, source);
            let saturating = [
                (range.fits_unsigned(ty.lane_bits()), Op::NarrowSatU),
                (range.fits_signed(ty.lane_bits()), Op::NarrowSatS),
            ];
            if let Some((_, op)) = saturating.into_iter().find(|&(fits, _)| fits) {
                return convert::narrow(op, true, ty, sources);
            }
        }
        convert::convert(op, ty, sources)
    }

    pub(super) fn place(&self, access: Value) -> Place<'e> {
        let args = self.old.args(access);
        Place::new(self.scalar(args[0]), self.scalar(args[1]), Address::unpack(self.old[access].imm))
    }

    /// Emits the lanes of `value` from `first` on, as a `ty`.
    fn make(&mut self, value: Value, first: u32, ty: Type) -> Term<'e> {
        let (e, op, args) = (self.e, self.old[value].op, self.old.args(value));
        match op {
            Op::Load => self.load(value, first, ty),
            Op::Lanes => self.assemble(value, first, ty.lanes()),
            Op::Shuffle => self.shuffle(value, first, ty),
            Op::Build => lanes::build(e, ty, first, &|k| self.scalar(args[k as usize])),
            Op::MaskFromBits => e.emit(op, ty, &[self.scalar(args[0]) >> first.min(63)], 0),
            Op::Gather => self.gather(value, first, ty),
            Op::SumU if self.can_add_parts(args[1]) => self.sum_of_parts(value, first, ty),
            Op::Compress if ty != self.old.ty(value) => e.refuse(ty),
            _ if op.shape() == Shape::Convert => self.convert(op, ty, args[0], first),
            _ => {
                // The operands of what is left have as many bits as the result.
                let mut operands = ArrayVec::<Term, 3>::new();
                for &arg in args {
                    let scale = |lanes: u32| (lanes * ty.lane_bits()) >> self.old.ty(arg).lane_bits().ilog2();
                    let (first, lanes) = (scale(first), scale(ty.lanes()));
                    operands.push(self.piece(arg, first, lanes));
                }
                e.apply(op, ty, &operands)
            }
        }
    }

    /// Whether `terms` has several registers, whose lanes are so small that their sums fit.
    fn can_add_parts(&self, terms: Value) -> bool {
        let (ty, count) = (self.old.ty(terms), self.e.registers(self.old.ty(terms)));
        count > 1 && range_of(self.old, terms).unsigned(ty.lane()).1 <= ty.lane().unsigned_max() / count as u64
    }

    /// The first register of a `SumU` takes all the terms, and the others stay as they were.
    #[inline(never)]
    fn sum_of_parts(&mut self, sum: Value, first: u32, ty: Type) -> Term<'e> {
        let (args, e) = (self.old.args(sum), self.e);
        let (before, terms) = (self.piece(args[0], first, ty.lanes()), self.old.ty(args[1]));
        if first > 0 {
            return before;
        }
        let (lanes, zero) = (e.register_lanes(terms), e.constant(e.register(terms), 0));
        let total = firsts(terms, lanes).fold(zero, |total, first| total + self.piece(args[1], first, lanes));
        e.emit(Op::SumU, ty, &[before, total], 0)
    }

    #[inline(never)]
    fn load(&mut self, value: Value, first: u32, ty: Type) -> Term<'e> {
        let mask = self.old.args(value).get(2).map(|&mask| self.piece(mask, first, ty.lanes()));
        self.place(value).for_parts(ty, self.old.ty(value)).plus((first * ty.lane().bytes()).into()).load(ty, mask)
    }

    #[inline(never)]
    fn gather(&mut self, value: Value, first: u32, ty: Type) -> Term<'e> {
        let args = self.old.args(value);
        let (mask, indices) = (self.piece(args[1], first, ty.lanes()), self.piece(args[2], first, ty.lanes()));
        memory::gather(ty, self.scalar(args[0]), mask, indices, Address::unpack(self.old[value].imm))
    }

    /// Folds the registers of `vector` into `count`, upper half onto lower, and gives the one with this number.
    fn fold(&mut self, op: Op, vector: Value, number: u32, count: u32) -> Term<'e> {
        let (ty, lanes) = (self.old.ty(vector), self.e.register_lanes(self.old.ty(vector)));
        if count * lanes == ty.lanes() {
            return self.piece(vector, number * lanes, lanes);
        }
        let lower = self.fold(op, vector, number, 2 * count);
        lower.binary(op, self.fold(op, vector, number + count, 2 * count))
    }

    /// Emits an instruction that makes a scalar from a vector.
    pub(super) fn summarize(&mut self, value: Value) -> Term<'e> {
        let (e, inst, mut vector) = (self.e, self.old[value], self.old.arg(value, 0));
        let (total, lanes) = (self.old.ty(vector).lanes(), e.register_lanes(self.old.ty(vector)));
        match inst.op {
            Op::Extract => self.piece(vector, inst.imm as u32 & !(lanes - 1), lanes).extract(inst.imm as u32 % lanes),
            Op::Reduce => self.fold(Op::from_imm(inst.imm), vector, 0, 1).reduce(Op::from_imm(inst.imm)),
            Op::Any => {
                while let Some([original]) = self.old.matches(vector, Op::ResizeMask) {
                    vector = original;
                }
                e.emit(Op::Any, inst.ty, &[self.fold(Op::Or, vector, 0, 1)], 0)
            }
            // Joining masks in their own registers is cheaper than joining their bits.
            _ if !e.masks_are_lanes && lanes < total && total <= e.register_bits / 8 => {
                masks::bits(self.convert(Op::ResizeMask, Type::new(Lane::M8, total), vector, 0))
            }
            _ => firsts(self.old.ty(vector), lanes).fold(e.constant(inst.ty, 0), |bits, first| {
                bits | masks::bits(self.piece(vector, first, lanes)) << first
            }),
        }
    }
}
