//! Shorter ways to call [`Builder::emit`].

use super::Builder;
use crate::fn_ref::FnRef;
use crate::ir::{Address, Lane, Op, Type, Value, eval};
use crate::stop::Result;

impl Builder<'_> {
    pub fn i64(&mut self, value: i64) -> Result<Value> {
        self.make_const(Type::I64, value)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Result<Value> {
        self.make_const(ty, eval::from_f64(ty.lane(), value))
    }

    /// The vector of numbers whose lane `k` has the bits `lane(k)`.
    pub fn lanes(&mut self, ty: Type, lane: &impl Fn(u32) -> i64) -> Result<Value> {
        self.with_table(ty, &[], FnRef::new(lane))
    }

    /// `lanes` lanes, of which number `k` is lane `source(k)` of `a` followed by `b`.
    pub fn shuffle(&mut self, a: Value, b: Value, lanes: u32, source: &impl Fn(u32) -> u32) -> Result<Value> {
        self.with_table(self.ty(a).with_lanes(lanes), &[a, b], FnRef::new(&|lane| source(lane).into()))
    }

    /// A `Lanes`, or with operands a `Shuffle`.
    #[inline(never)]
    fn with_table(&mut self, ty: Type, args: &[Value], entry: FnRef<u32, i64>) -> Result<Value> {
        let (op, size) = if args.is_empty() { (Op::Lanes, ty.lane().bytes()) } else { (Op::Shuffle, 2) };
        let table = self.function.intern_lanes(ty.lanes(), size, entry)?;
        self.emit(op, ty, args, table)
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Result<Value> {
        self.typed(op, self.ty(a), a)
    }

    /// An operation on one value, whose result is a `ty`.
    #[inline(never)]
    pub fn typed(&mut self, op: Op, ty: Type, a: Value) -> Result<Value> {
        self.emit(op, ty, &[a], 0)
    }

    /// An arithmetic operation or a comparison.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Result<Value> {
        self.emit(op, if op.is_test() { self.ty(a).condition() } else { self.ty(a) }, &[a, b], 0)
    }

    pub fn binary_const(&mut self, op: Op, a: Value, bits: i64) -> Result<Value> {
        let constant = self.make_const(self.ty(a), bits)?;
        self.binary(op, a, constant)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Result<Value> {
        self.emit(Op::Select, self.ty(then), &[condition, then, otherwise], 0)
    }

    /// Converts each lane to `lane` by `op`, unless it has that type already.
    pub fn convert(&mut self, op: Op, value: Value, lane: Lane) -> Result<Value> {
        let from = self.ty(value);
        if from.lane() == lane { Ok(value) } else { self.typed(op, from.with_lane(lane), value) }
    }

    /// Extends or narrows integers.
    pub fn resize(&mut self, value: Value, lane: Lane, signed: bool) -> Result<Value> {
        let extend = if signed { Op::ExtendS } else { Op::ExtendU };
        self.convert(if lane.bits() < self.ty(value).lane_bits() { Op::Narrow } else { extend }, value, lane)
    }

    pub fn load(&mut self, ty: Type, base: Value, offset: i32) -> Result<Value> {
        let no_index = self.i64(0)?;
        self.emit(Op::Load, ty, &[base, no_index], Address::at(offset).pack())
    }

    pub fn store(&mut self, base: Value, offset: i32, value: Value) -> Result {
        let no_index = self.i64(0)?;
        self.emit(Op::Store, Type::VOID, &[base, no_index, value], Address::at(offset).pack()).map(drop)
    }
}
