//! Random trees of the operations that targets fuse into one instruction.

use segjit_core::ir::Op::{self, *};
use segjit_core::ir::{Address, Lane, Type, Value};

use crate::program::{Case, Domain, Writer};

const NUMBERS: [Lane; 6] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64, Lane::F32, Lane::F64];

pub fn all() -> impl Iterator<Item = Case> {
    type Write = fn(&mut Writer, Type);
    let families: [(&str, Write, u32); 6] = [
        ("value", value, 40),
        ("condition", condition, 30),
        ("update", update, 12),
        ("tail", tail, 60),
        ("piece", piece, 10),
        ("shuffle", shuffle, 30),
    ];
    let shapes = NUMBERS.into_iter().flat_map(|lane| (0..=6).map(move |log2| Type::new(lane, 1 << log2)));
    shapes.filter(|ty| ty.bits() <= 512).flat_map(move |ty| {
        let fitting = families.into_iter().take(if ty.is_vector() { 6 } else { 3 });
        fitting.flat_map(move |(name, write, count)| {
            (0..if ty.is_vector() { count } else { 8 * count }).map(move |number| Case {
                name: format!("tree {name} {ty} {number}"),
                lanes: 2 * ty.lanes(),
                write: std::boxed::Box::new(move |w| write(w, ty)),
            })
        })
    })
}

/// The values so far, some of which get a second use.
#[derive(Default)]
struct Tree(Vec<Value>);

impl Tree {
    fn leaf(&mut self, w: &mut Writer, ty: Type) -> Value {
        let earlier: Vec<Value> = self.0.iter().copied().filter(|&value| w.b.ty(value) == ty).collect();
        match w.random.below(8) {
            0 | 1 if !earlier.is_empty() => w.random.choose(&earlier),
            2 if !ty.is_truth() => {
                let drawn = Domain::Any.draw(ty.lane(), &mut w.random);
                let bits = w.random.choose(&[0, 0, 1, 2, 3, 9, 31, 128, 255, 0xffff, -1, drawn, drawn]);
                w.constant(ty, bits)
            }
            3 if ty.is_vector() => {
                let scalar = w.input(ty.element(), Domain::Any);
                w.emit(Splat, ty, &[scalar], 0)
            }
            _ => w.input(ty, Domain::Any),
        }
    }

    fn number(&mut self, w: &mut Writer, ty: Type, depth: u32) -> Value {
        let ops: &[Op] = match ty.is_float() {
            true => &[FAdd, FSub, FMul, FNeg, FNeg, Fma, Fma, Floor, FMax, Select],
            false => &[Add, Add, Sub, Mul, And, And, Or, Xor, Xor, Not, Not, Shl, ShrU, Rotl, MinU, Select, ExtendU],
        };
        let value = match w.random.choose(ops) {
            _ if depth == 0 || w.random.below(5) == 0 => self.leaf(w, ty),
            ExtendU if ty.lane_bits() > 8 => {
                let narrow = ty.with_lane(Lane::int(8 << w.random.below(ty.lane().bytes().ilog2().into())));
                let (operand, op) = (self.number(w, narrow, depth - 1), w.random.choose(&[ExtendU, ExtendU, ExtendS]));
                w.emit(op, ty, &[operand], 0)
            }
            Select | ExtendU => {
                let args = [self.truth(w, ty, depth - 1), self.number(w, ty, depth - 1), self.number(w, ty, depth - 1)];
                w.emit(Select, ty, &args, 0)
            }
            op => {
                let count = if matches!(op, Not | FNeg | Floor) { 1 } else { 2 + u32::from(op == Fma) };
                let args: Vec<Value> = (0..count).map(|_| self.number(w, ty, depth - 1)).collect();
                w.emit(op, ty, &args, 0)
            }
        };
        self.0.push(value);
        value
    }

    fn truth(&mut self, w: &mut Writer, ty: Type, depth: u32) -> Value {
        let tests: &[Op] = match ty.is_float() {
            true => &[FEq, FNe, FLt, FLe],
            false => &[Eq, Ne, Eq, Ne, LtS, LeS, LtU, LeU, AddOverflowsS, SubOverflowsS],
        };
        let (op, args) = match w.random.below(if depth == 0 { 4 } else { 10 }) {
            0 => return self.leaf(w, ty.condition()),
            1..=4 => {
                let mut args = vec![self.number(w, ty, depth.min(1)), self.leaf(w, ty)];
                if w.random.below(3) == 0 {
                    args[1] = w.constant(ty, 0);
                }
                args.rotate_left(w.random.below(4) as usize / 3);
                (w.random.choose(tests), args)
            }
            5 => (Not, vec![self.truth(w, ty, depth - 1)]),
            _ => (w.random.choose(&[And, And, Or, Or, Xor]), (0..2).map(|_| self.truth(w, ty, depth - 1)).collect()),
        };
        let value = w.emit(op, ty.condition(), &args, 0);
        self.0.push(value);
        value
    }
}

fn value(w: &mut Writer, ty: Type) {
    let result = Tree::default().number(w, ty, 3);
    w.output(result);
}

fn condition(w: &mut Writer, ty: Type) {
    let mut result = Tree::default().truth(w, ty, 3);
    if ty.is_vector() {
        let (op, summary) = w.random.choose(&[(Any, Type::BOOL), (MaskBits, Type::I64)]);
        result = w.emit(op, summary, &[result], 0);
    }
    w.output(result);
}

/// `slot op= value`.
fn update(w: &mut Writer, ty: Type) {
    let (ty, no_index) = (ty.as_int(), w.constant(Type::I64, 0));
    let (other, offset) = (Tree::default().leaf(w, ty), w.reserve(ty, Domain::Any));
    let mut args = [w.emit(Load, ty, &[w.buffer, no_index], Address::at(offset).pack()), other];
    args.rotate_left(w.random.below(2) as usize);
    let op = w.random.choose(&[Add, Sub, And, Or, Xor]);
    let result = w.emit(op, ty, &args, 0);
    w.b.store(w.buffer, offset, result).unwrap();
}

/// An operation on a masked load that ends where memory does, and what it goes to.
fn tail(w: &mut Writer, ty: Type) {
    let zero = w.constant(Type::I64, 0);
    let (count, other) = (w.loaded(Type::I64, Domain::UpTo(ty.lanes())), Tree::default().leaf(w, ty));
    let (mask, index) = (w.emit(Prefix, ty.condition(), &[count], 0), w.binary(Sub, zero, count));
    let (offset, shift) = (w.reserve(ty, Domain::Any) + w.slot as i32, ty.lane().bytes().ilog2() as u8);
    let loaded = w.emit(Load, ty, &[w.buffer, index, mask], Address { offset, shift, streaming: false }.pack());
    let three = w.constant(ty, 3);
    let ops: &[Op] = match ty.is_float() {
        true => &[FAdd, FSub, Fma, Fma, Sqrt, Load, FLt],
        false => &[Add, Sub, Mul, MaxS, And, Xor, Abs, Popcount, Shl, ShrS, Load, LtU, Ne],
    };
    let mut result = match w.random.choose(ops) {
        Fma => {
            let factor = w.input(ty, Domain::Any);
            w.emit(Fma, ty, &[factor, loaded, other], 0)
        }
        Load => loaded,
        op @ (Abs | Popcount | Sqrt) => w.emit(op, ty, &[loaded], 0),
        op @ (Shl | ShrS) => w.binary(op, loaded, three),
        op @ (LtU | Ne | FLt) => {
            let tested = w.emit(op, ty.condition(), &[loaded, other], 0);
            let result = w.binary(And, tested, mask);
            return w.output(result);
        }
        op if w.random.below(2) == 0 => w.binary(op, loaded, other),
        op => w.binary(op, other, loaded),
    };
    if w.random.below(2) == 0 {
        result = w.binary(ops[1], result, three);
    }
    let idle = match w.random.below(5) {
        0 => {
            w.emit(Store, Type::VOID, &[w.buffer, zero, result, mask], 0);
            return;
        }
        1 => w.constant(ty, 0),
        2 => other,
        3 => three,
        _ => return w.output(result),
    };
    let result = w.emit(Select, ty, &[mask, result, idle], 0);
    w.output(result);
}

/// One lane, in all lanes or alone.
fn piece(w: &mut Writer, ty: Type) {
    let (whole, lane) = (w.input(ty, Domain::Any), w.random.below(ty.lanes().into()));
    let mut result = w.emit(Extract, ty.element(), &[whole], lane as i64);
    if w.random.below(2) == 0 {
        let lanes = 2 << w.random.below(ty.lanes().ilog2() as u64 + 1);
        result = w.emit(Splat, ty.with_lanes(lanes), &[result], 0);
    }
    w.output(result);
}

/// Two random rearrangements, one of coarse runs of lanes and one within them, in either order.
fn shuffle(w: &mut Writer, ty: Type) {
    let (lanes, a) = (u64::from(ty.lanes()), w.input(ty, Domain::Any));
    let b = if w.random.below(4) == 0 { w.constant(ty, 0) } else { w.input(ty, Domain::Any) };
    let (sources, mut pattern) = (lanes << w.random.below(2), Vec::from_iter(0..2 * lanes));
    for _ in 0..2 {
        let (run, group) = (1 << w.random.below(lanes.ilog2().into()), 2 << w.random.below(lanes.ilog2().into()));
        let (slide, repeats) = (w.random.below(2) * w.random.below(lanes), w.random.below(2) == 0);
        let picks: Vec<u64> = (0..2 * lanes).map(|_| w.random.below(sources) & (lanes | (group - 1))).collect();
        let pick = |k: u64| picks[(if repeats { k % group } else { k } / run) as usize] / run * run;
        let step = |k: u64| if slide > 0 { k + slide } else { (k & !(group.max(run) - 1)) + pick(k) + k % run };
        pattern = (0..2 * lanes).map(|k| pattern[(step(k) % sources) as usize]).collect();
    }
    let result = ty.with_lanes((ty.lanes() >> (w.random.below(4) / 3)).max(2));
    let table = w.table(2, pattern.into_iter().take(result.lanes() as usize).map(|lane| lane as i64));
    let shuffled = w.emit(Shuffle, result, &[a, b], table);
    w.output(shuffled);
}
