//! Emits operations on values that fit a register, expanding those that the target refuses.
//!
//! It never folds through the builder, whose canonical forms may be the very ones that were refused. A failure sticks,
//! so that expansions read as formulas. Without an output it only adds up costs, which is how they are estimated.

use core::cell::{Cell, RefCell};

use arrayvec::ArrayVec;

use super::term::Term;
use super::{convert, float, integer, lanes, masks, partial, simplify};
use crate::costs::{Cost, Costs};
use crate::fn_ref::FnRef;
use crate::ir::{Builder, Effect, Inst, Lane, Op, Shape, Type, Value, eval};
use crate::stop::{Result, Stopped};

/// The most operands that anything here has: a `Build` of 128 bits.
pub const MAX_OPERANDS: usize = 16;
/// Far deeper than any expansion goes. If some ever lead back to each other, that is an error and not a stack overflow.
const MAX_DEPTH: u32 = 32;

/// A shared builder, less its lifetimes.
pub trait Output {
    fn write(&self, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value>;

    fn intern(&self, bytes: &[u8]) -> Result<i64>;

    fn inst(&self, value: Value) -> Inst;

    fn arg(&self, value: Value, position: usize) -> Option<Value>;

    /// The bits of lane `k` of a `Lanes`.
    fn lane(&self, lanes: Value, k: u32) -> i64;
}

impl Output for RefCell<&mut Builder<'_>> {
    fn write(&self, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value> {
        let mut b = self.borrow_mut();
        if op.effect() <= Effect::Pinned { b.number(op, ty, args, imm) } else { b.append(op, ty, args, imm) }
    }

    fn intern(&self, bytes: &[u8]) -> Result<i64> {
        self.borrow_mut().intern(bytes)
    }

    fn inst(&self, value: Value) -> Inst {
        self.borrow()[value]
    }

    fn arg(&self, value: Value, position: usize) -> Option<Value> {
        self.borrow().args(value).get(position).copied()
    }

    fn lane(&self, lanes: Value, k: u32) -> i64 {
        self.borrow().lane_value(lanes, k)
    }
}

pub struct Emitter<'e> {
    pub costs: &'e dyn Costs,
    pub register_bits: u32,
    /// Masks live in vector registers, as lanes of -1 or 0.
    pub masks_are_lanes: bool,
    /// Taking the upper half of a register costs nothing, so nothing is gained by loading the halves apart.
    pub halves_are_free: bool,
    builder: Option<&'e dyn Output>,
    /// Without an output, the constants that do not fit a term. A term has the position of one as its value.
    large_constants: RefCell<ArrayVec<i64, 32>>,
    has_stopped: Cell<bool>,
    spent: Cell<Cost>,
    /// How many expansions are under way.
    depth: Cell<u32>,
}

impl<'e> Emitter<'e> {
    pub fn new(costs: &'e dyn Costs, builder: Option<&'e dyn Output>) -> Self {
        let (mask, register_bits) = (Type::new(Lane::M32, 4), costs.vector_bits());
        let masks_are_lanes = costs.cost(Op::MaskToLanes, mask.as_int(), mask) == Some(0);
        let bytes = Type::new(Lane::I8, register_bits / 8);
        let halves_are_free = costs.cost(Op::Part, bytes.with_lanes(bytes.lanes() / 2), bytes) == Some(0);
        Emitter {
            costs,
            register_bits,
            masks_are_lanes,
            halves_are_free,
            builder,
            large_constants: RefCell::default(),
            has_stopped: Cell::new(false),
            spent: Cell::new(0),
            depth: Cell::new(0),
        }
    }

    /// The builder, until something fails.
    pub fn output(&self) -> Option<&'e dyn Output> {
        self.builder.filter(|_| !self.has_stopped.get())
    }

    pub fn status(&self) -> Result {
        if self.has_stopped.get() { Err(Stopped) } else { Ok(()) }
    }

    /// The cost of all that was emitted without an output.
    pub fn spent(&self) -> Cost {
        self.spent.get()
    }

    /// Remembers a failure.
    pub fn check<T>(&self, result: Result<T>) -> Option<T> {
        result.inspect_err(|Stopped| self.has_stopped.set(true)).ok()
    }

    /// For an operation that the target refuses and that cannot be expanded.
    pub fn refuse(&'e self, ty: Type) -> Term<'e> {
        self.has_stopped.set(true);
        self.unknown(ty)
    }

    /// How many lanes of `ty` one register holds.
    pub fn register_lanes(&self, ty: Type) -> u32 {
        ty.lanes().min(self.register_bits >> ty.lane_bits().trailing_zeros())
    }

    /// The type of the registers that hold a `ty`.
    pub fn register(&self, ty: Type) -> Type {
        if ty.is_vector() { ty.with_lanes(self.register_lanes(ty)) } else { ty }
    }

    /// How many of those it takes.
    pub fn registers(&self, ty: Type) -> usize {
        (ty.bits() >> self.register_bits.trailing_zeros()).max(1) as usize
    }

    #[inline(always)]
    pub fn accepts(&self, op: Op, result: Type, operand: Type) -> bool {
        self.costs.cost(op, result, operand).is_some()
    }

    /// Whether the target has the arithmetic operation `op` on `ty`.
    pub fn has(&self, op: Op, ty: Type) -> bool {
        self.accepts(op, ty, ty)
    }

    pub fn term(&'e self, value: Value, ty: Type) -> Term<'e> {
        let Some(output) = self.output() else { return self.unknown(ty) };
        let Inst { op, ty, .. } = output.inst(value);
        Term::new(self, value, op, ty)
    }

    pub fn unknown(&'e self, ty: Type) -> Term<'e> {
        Term::new(self, Value::NONE, Op::Param, ty)
    }

    /// `bits` in every lane.
    pub fn constant(&'e self, ty: Type, bits: i64) -> Term<'e> {
        let bits = ty.lane().normalize(bits);
        match i32::try_from(bits) {
            Ok(small) => Term::unwritten(self, ty, small),
            Err(_) if self.builder.is_some() => self.write(Op::Const, ty, &[], bits),
            Err(_) => {
                let mut known = self.large_constants.borrow_mut();
                let position = known.iter().position(|&other| other == bits).unwrap_or(known.len());
                let is_known = position < known.len() || known.try_push(bits).is_ok();
                if is_known { Term::new(self, Value(position as u32), Op::Const, ty) } else { self.unknown(ty) }
            }
        }
    }

    /// The immediate of a term's value.
    pub fn imm(&self, value: Value) -> i64 {
        self.builder.map_or_else(|| self.large_constants.borrow()[value.index()], |builder| builder.inst(value).imm)
    }

    /// The vector or the mask whose lane `k` has the bits `lane(k)`.
    pub fn lanes(&'e self, ty: Type, lane: &impl Fn(u32) -> i64) -> Term<'e> {
        self.lanes_by_ref(ty, FnRef::new(lane))
    }

    fn lanes_by_ref(&'e self, ty: Type, lane: FnRef<u32, i64>) -> Term<'e> {
        let first = lane.call(0);
        if (1..ty.lanes()).all(|k| lane.call(k) == first) {
            return self.constant(ty, first);
        }
        if ty.is_mask() && !self.masks_are_lanes && self.accepts(Op::MaskFromBits, ty, Type::I64) {
            let bits = (0..ty.lanes()).fold(0, |bits, k| bits | lane.call(k) << k);
            return self.write(Op::MaskFromBits, ty, &[self.constant(Type::I64, bits)], 0);
        }
        if ty.is_mask() {
            return self.lanes(ty.as_int(), &|k| -lane.call(k)).lanes_to_mask();
        }
        self.write(Op::Lanes, ty, &[], self.table(ty.lanes(), ty.lane().bytes(), lane))
    }

    /// The vector of numbers that `bytes` starts with.
    pub fn data(&'e self, ty: Type, bytes: &[u8]) -> Term<'e> {
        let (bytes, size) = (&bytes[..ty.bytes() as usize], ty.lane().bytes());
        if bytes.starts_with(&bytes[size as usize..]) {
            return self.constant(ty, eval::table_entry(bytes, size, 0));
        }
        let table = self.output().and_then(|output| self.check(output.intern(bytes)));
        self.write(Op::Lanes, ty, &[], table.unwrap_or(0))
    }

    /// The immediate that names `count` numbers of `size` bytes, one for each lane of a register.
    pub fn table(&self, count: u32, size: u32, entry: FnRef<u32, i64>) -> i64 {
        let Some(output) = self.output() else { return 0 };
        let mut bytes = [0; 2 * lanes::MAX_LANES + size_of::<i64>()];
        for k in 0..count {
            bytes[(k * size) as usize..][..size_of::<i64>()].copy_from_slice(&entry.call(k).to_le_bytes());
        }
        self.check(output.intern(&bytes[..(count * size) as usize])).unwrap_or(0)
    }

    /// Writes an instruction as it is.
    pub fn write(&'e self, op: Op, ty: Type, args: &[Term<'e>], imm: i64) -> Term<'e> {
        if self.builder.is_none() {
            let is_free = args.is_empty() || op == Op::Part && imm == 0;
            self.spent.update(|spent| spent + if is_free { 0 } else { self.cost(op, ty, args, imm).unwrap_or(1) });
            return if op == Op::Const { self.constant(ty, imm) } else { Term::new(self, Value::NONE, op, ty) };
        }
        let mut values = [Value::NONE; MAX_OPERANDS];
        for (value, arg) in values.iter_mut().zip(args) {
            *value = arg.value();
        }
        match self.output().and_then(|output| self.check(output.write(op, ty, &values[..args.len()], imm))) {
            Some(value) => Term::new(self, value, op, ty),
            None => self.unknown(ty),
        }
    }

    fn cost(&self, op: Op, ty: Type, args: &[Term], imm: i64) -> Option<Cost> {
        let Some(last) = args.last() else { return self.costs.cost(op, ty, ty) };
        let ask = |op: Op| self.costs.cost(op, ty, last.ty());
        match op {
            Op::Pack | Op::Reduce => ask(op).and_then(|_| ask(Op::from_imm(imm))),
            _ if op.is_shift() && ty.is_vector() && matches!(last.op(), Op::Const | Op::Splat) => {
                self.costs.cost(op, ty, ty.element()).or_else(|| ask(op))
            }
            Op::Part | Op::Concat | Op::ResizeMask if ty.is_mask() && self.masks_are_lanes => None,
            Op::Part if imm == 0 && !ty.is_mask() => Some(0),
            _ => ask(op),
        }
    }

    /// Emits a pure operation, or what it expands to. Counts of vector shifts must be in range.
    pub fn emit(&'e self, op: Op, ty: Type, args: &[Term<'e>], imm: i64) -> Term<'e> {
        if let Some(simpler) = simplify::simplify(op, ty, args, imm) {
            return simpler;
        }
        if self.cost(op, ty, args, imm).is_some() {
            return self.write(op, ty, args, imm);
        }
        let depth = self.depth.get();
        if depth == MAX_DEPTH || self.has_stopped.get() {
            return self.refuse(ty);
        }
        self.depth.set(depth + 1);
        let expanded = self.expand(op, ty, args, imm);
        self.depth.set(depth);
        expanded
    }

    fn expand(&'e self, op: Op, ty: Type, args: &[Term<'e>], imm: i64) -> Term<'e> {
        let (a, b) = (args[0], args[args.len() - 1]);
        let expanded = match op.shape() {
            Shape::Int(_) | Shape::Bits(_) | Shape::IntTest => integer::expand(op, a, b),
            Shape::Float(_) | Shape::FloatTest => float::expand(op, a, b),
            Shape::Convert => convert::expand(op, ty, a),
            Shape::Select => masks::select(a, args[1], b),
            Shape::Partial => Some(partial::expand(op, a, args[1], b)),
            Shape::Other if ty.is_mask() || a.ty().is_mask() => masks::expand(op, ty, a, b, imm),
            Shape::Other => lanes::expand(op, ty, a, b, imm),
        };
        match expanded {
            Some(term) => term,
            None if op.is_lanewise() && ty.is_vector() => lanes::one_by_one(op, ty, args),
            None => self.refuse(ty),
        }
    }

    /// Like `emit`, for a lane-wise operation of the program, whose shift counts may be anything.
    pub fn apply(&'e self, op: Op, ty: Type, args: &[Term<'e>]) -> Term<'e> {
        match *args {
            [a, count] if op.is_shift() && ty.is_vector() => {
                let is_in_range = count.unsigned_bits() <= ty.lane_bits().ilog2();
                let mask = i64::from(ty.lane_bits() - 1);
                a.binary(op, if is_in_range { count } else { count.map_count(&|count| count & mask) })
            }
            _ => self.emit(op, ty, args, 0),
        }
    }
}
