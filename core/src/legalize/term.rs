//! Values with operators, for writing expansions. `>>` is unsigned.

use core::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use super::emitter::Emitter;
use crate::ir::{Lane, Op, Type, Value, eval};

/// A value of the new function that fits a register, with its type and the operation that gives it.
///
/// It is two words, which are passed and returned in registers. That takes a third off the code of the expansions.
#[derive(Clone, Copy)]
pub struct Term<'e> {
    pub e: &'e Emitter<'e>,
    /// The bytes of its [`Parts`].
    word: u64,
}

/// What a term says of its value.
#[derive(Clone, Copy)]
#[repr(C)]
struct Parts {
    /// The value, which is `Value::NONE` when there is no output, or else the unwritten constant.
    payload: u32,
    op: Op,
    /// It is a constant that fits 32 bits, and is written only if something uses it.
    is_unwritten: bool,
    ty: Type,
}

/// A term, or the bits of a constant that takes the other operand's type.
pub trait Operand<'e>: Copy {
    /// `left op self`.
    fn right_of(self, left: Term<'e>, op: Op) -> Term<'e>;
}

impl<'e> Operand<'e> for Term<'e> {
    #[inline(always)]
    fn right_of(self, left: Term<'e>, op: Op) -> Term<'e> {
        left.with(op, self)
    }
}

impl<'e> Operand<'e> for i64 {
    #[inline(always)]
    fn right_of(self, left: Term<'e>, op: Op) -> Term<'e> {
        left.with_constant(op, self)
    }
}

impl<'e> Term<'e> {
    fn of_parts(e: &'e Emitter<'e>, parts: Parts) -> Self {
        // SAFETY: the parts fill eight bytes, with no padding.
        Term { e, word: unsafe { core::mem::transmute::<Parts, u64>(parts) } }
    }

    #[inline(always)]
    fn parts(self) -> Parts {
        // SAFETY: `of_parts` made the word.
        unsafe { core::mem::transmute::<u64, Parts>(self.word) }
    }

    /// What `job` makes of it, by a call that passes and returns no more than it must.
    ///
    /// All terms have one emitter. Keeping that in sight lets the caller hold it once, and not beside each term.
    #[inline(always)]
    fn derive(self, job: impl FnOnce(Term<'e>) -> Term<'e>) -> Term<'e> {
        #[inline(never)]
        fn call<'e>(term: Term<'e>, job: impl FnOnce(Term<'e>) -> Term<'e>) -> u64 {
            job(term).word
        }
        self.beside(call(self, job))
    }

    #[inline(always)]
    fn beside(self, word: u64) -> Term<'e> {
        Term { e: self.e, word }
    }

    #[inline(never)]
    pub fn new(e: &'e Emitter<'e>, value: Value, op: Op, ty: Type) -> Self {
        Term::of_parts(e, Parts { payload: value.0, op, is_unwritten: false, ty })
    }

    pub fn unwritten(e: &'e Emitter<'e>, ty: Type, bits: i32) -> Self {
        Term::of_parts(e, Parts { payload: bits as u32, op: Op::Const, is_unwritten: true, ty })
    }

    pub fn op(self) -> Op {
        self.parts().op
    }

    pub fn ty(self) -> Type {
        self.parts().ty
    }

    /// Its value, if it has one so far.
    fn written(self) -> Option<Value> {
        Some(Value(self.parts().payload)).filter(|&value| value != Value::NONE && !self.parts().is_unwritten)
    }

    /// Without an output, only that of a constant is known.
    pub fn imm(self) -> i64 {
        match self.written() {
            _ if self.parts().is_unwritten => (self.parts().payload as i32).into(),
            Some(value) => self.e.imm(value),
            None => 0,
        }
    }

    /// Writes it, if it is a constant that is still unwritten.
    pub fn value(self) -> Value {
        let (e, ty) = (self.e, self.ty());
        let term = if !self.parts().is_unwritten {
            self
        } else if ty.is_mask() && !e.has(Op::Const, ty) {
            e.write(Op::LanesToMask, ty, &[e.constant(ty.as_int(), -self.imm())], 0)
        } else {
            e.write(Op::Const, ty, &[], self.imm())
        };
        term.written().unwrap_or(Value::NONE)
    }

    pub fn constant(self) -> Option<i64> {
        (self.op() == Op::Const).then(|| self.imm())
    }

    /// Whether all its lanes are known.
    pub fn is_known(self) -> bool {
        self.op() == Op::Const || self.op() == Op::Lanes && self.written().is_some()
    }

    /// The bits of lane `k`, if it `is_known`.
    pub fn lane(self, k: u32) -> i64 {
        let lanes = self.written().filter(|_| self.op() == Op::Lanes);
        lanes.zip(self.e.output()).map_or_else(|| self.imm(), |(lanes, output)| output.lane(lanes, k))
    }

    pub fn is(self, bits: i64) -> bool {
        self.constant() == Some(self.ty().lane().normalize(bits))
    }

    /// Whether the two are known to be equal.
    pub fn same(self, other: Term) -> bool {
        match other.constant() {
            Some(bits) => self.ty() == other.ty() && self.is(bits),
            None => self.word == other.word && self.written().is_some(),
        }
    }

    pub fn arg(self, position: usize) -> Option<Term<'e>> {
        self.e.output()?.arg(self.written()?, position).map(|arg| self.e.term(arg, self.ty()))
    }

    /// Its first operand, if it is an `op`.
    pub fn of(self, op: Op) -> Option<Term<'e>> {
        if self.op() == op { self.arg(0) } else { None }
    }

    /// Its first two operands, if it is an `op`.
    pub fn pair_of(self, op: Op) -> Option<(Term<'e>, Term<'e>)> {
        self.of(op).and_then(|first| Some((first, self.arg(1)?)))
    }

    /// What it is the complement of.
    pub fn complemented(self) -> Option<Term<'e>> {
        self.of(Op::Not).or_else(|| self.pair_of(Op::Xor).filter(|(_, ones)| ones.is(-1)).map(|(x, _)| x))
    }

    /// The scalar that is in every lane.
    pub fn uniform(self) -> Option<Term<'e>> {
        self.constant().map(|bits| self.e.constant(self.ty().element(), bits)).or_else(|| self.of(Op::Splat))
    }

    /// How many low bits of an integer may be set, judging by its own instruction.
    pub fn unsigned_bits(self) -> u32 {
        let length = |bits: i64| u64::BITS - eval::unsigned(self.ty().lane(), bits).leading_zeros();
        let constant = || self.arg(1).and_then(Term::constant);
        let known = match self.op() {
            Op::Const => Some(length(self.imm())),
            Op::ExtendU => self.arg(0).map(|narrow| narrow.bits()),
            Op::And | Op::MinU => constant().map(length),
            Op::ShrU => constant().map(|count| self.bits() - (count as u32 & (self.bits() - 1))),
            Op::Splat => self.arg(0).map(Term::unsigned_bits),
            _ => None,
        };
        known.unwrap_or(self.bits())
    }

    /// How many low bits of an integer hold its value and its sign.
    pub fn signed_bits(self) -> u32 {
        let known = match self.op() {
            Op::Const => Some(i64::BITS + 1 - (self.imm() ^ self.imm() >> 63).leading_zeros()),
            Op::ExtendS => self.arg(0).map(|narrow| narrow.bits()),
            Op::Splat => self.arg(0).map(Term::signed_bits),
            _ => None,
        };
        known.unwrap_or_else(|| self.bits().min(self.unsigned_bits() + 1))
    }

    /// The width of a lane.
    pub fn bits(self) -> u32 {
        self.ty().lane_bits()
    }

    /// A constant of the same type.
    #[inline(always)]
    pub fn like(self, bits: i64) -> Term<'e> {
        self.derive(move |a| a.e.constant(a.ty(), bits))
    }

    /// A float constant of the same type.
    #[inline(always)]
    pub fn like_float(self, value: f64) -> Term<'e> {
        self.derive(move |a| a.like(eval::from_f64(a.ty().lane(), value)))
    }

    #[inline(always)]
    pub fn unary(self, op: Op) -> Term<'e> {
        self.derive(move |a| a.e.emit(op, a.ty(), &[a], 0))
    }

    /// An arithmetic operation or a comparison.
    #[inline(always)]
    pub fn binary(self, op: Op, other: impl Operand<'e>) -> Term<'e> {
        other.right_of(self, op)
    }

    #[inline(always)]
    fn with_constant(self, op: Op, bits: i64) -> Term<'e> {
        self.derive(move |a| a.with(op, a.like(bits)))
    }

    #[inline(always)]
    fn with(self, op: Op, Term { word, .. }: Term<'e>) -> Term<'e> {
        self.derive(move |a| {
            a.e.emit(op, if op.is_test() { a.ty().condition() } else { a.ty() }, &[a, a.beside(word)], 0)
        })
    }

    #[inline(always)]
    pub fn select(self, then: Term<'e>, otherwise: Term<'e>) -> Term<'e> {
        let (then, otherwise) = (then.word, otherwise.word);
        self.derive(move |a| a.e.emit(Op::Select, a.beside(then).ty(), &[a, a.beside(then), a.beside(otherwise)], 0))
    }

    #[inline(always)]
    pub fn is_negative(self) -> Term<'e> {
        self.binary(Op::LtS, 0)
    }

    /// Its sign in every bit.
    #[inline(always)]
    pub fn sign(self) -> Term<'e> {
        self.derive(move |a| a.shift_right(true, a.bits() - 1))
    }

    #[inline(always)]
    pub fn shift_right(self, signed: bool, count: u32) -> Term<'e> {
        self.binary(if signed { Op::ShrS } else { Op::ShrU }, i64::from(count))
    }

    /// Applies `job` to a shift count in such a way that a uniform one stays so.
    pub fn map_count(self, job: &dyn Fn(Term<'e>) -> Term<'e>) -> Term<'e> {
        self.uniform().map_or_else(|| job(self), |scalar| job(scalar).splat(self.ty()))
    }

    /// Converts each lane to `lane` by `op`, unless it has that type already.
    #[inline(always)]
    pub fn convert(self, op: Op, lane: Lane) -> Term<'e> {
        self.derive(move |a| if a.ty().lane() == lane { a } else { a.e.emit(op, a.ty().with_lane(lane), &[a], 0) })
    }

    /// Extends or narrows integers.
    #[inline(always)]
    pub fn resize(self, lane: Lane, signed: bool) -> Term<'e> {
        self.derive(move |a| {
            let extend = if signed { Op::ExtendS } else { Op::ExtendU };
            a.convert(if lane.bits() < a.bits() { Op::Narrow } else { extend }, lane)
        })
    }

    #[inline(always)]
    pub fn mask_to_lanes(self) -> Term<'e> {
        self.derive(move |a| a.convert(Op::MaskToLanes, Lane::int(a.bits())))
    }

    #[inline(always)]
    pub fn lanes_to_mask(self) -> Term<'e> {
        self.derive(move |a| a.convert(Op::LanesToMask, Lane::mask(a.bits())))
    }

    /// The same bits in other lanes. A vector is padded if it would not have two.
    #[inline(always)]
    pub fn cast(self, lane: Lane) -> Term<'e> {
        self.derive(move |a| {
            let bits = if a.ty().is_vector() { a.ty().bits().max(2 * lane.bits()) } else { lane.bits() };
            a.e.emit(Op::Bitcast, Type::new(lane, bits / lane.bits()), &[a.pad(bits / a.bits())], 0)
        })
    }

    /// Undoes a `cast` from `ty`.
    #[inline(always)]
    pub fn cast_to(self, ty: Type) -> Term<'e> {
        self.derive(move |a| a.cast(ty.lane()).part(0, ty.lanes()))
    }

    #[inline(always)]
    pub fn splat(self, ty: Type) -> Term<'e> {
        self.derive(move |a| a.e.emit(Op::Splat, ty, &[a], 0))
    }

    /// Itself, in at least `lanes` lanes.
    #[inline(always)]
    pub fn pad(self, lanes: u32) -> Term<'e> {
        self.derive(
            move |a| {
                if lanes <= a.ty().lanes() { a } else { a.e.emit(Op::Pad, a.ty().with_lanes(lanes), &[a], 0) }
            },
        )
    }

    #[inline(always)]
    pub fn part(self, first: u32, lanes: u32) -> Term<'e> {
        self.derive(move |a| {
            let ty = a.ty().with_lanes(lanes);
            if ty == a.ty() { a } else { a.e.emit(Op::Part, ty, &[a], first.into()) }
        })
    }

    pub fn halves(self) -> [Term<'e>; 2] {
        let half = self.ty().lanes() / 2;
        [self.part(0, half), self.part(half, half)]
    }

    #[inline(always)]
    pub fn concat(self, Term { word: upper, .. }: Term<'e>) -> Term<'e> {
        self.derive(move |a| a.e.emit(Op::Concat, a.ty().with_lanes(2 * a.ty().lanes()), &[a, a.beside(upper)], 0))
    }

    #[inline(always)]
    pub fn extract(self, lane: u32) -> Term<'e> {
        self.derive(move |a| a.e.emit(Op::Extract, a.ty().element(), &[a], lane.into()))
    }

    #[inline(always)]
    pub fn reduce(self, op: Op) -> Term<'e> {
        self.derive(move |a| a.e.emit(Op::Reduce, a.ty().element(), &[a], op as i64))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident,)+) => {$(
        impl<'e, T: Operand<'e>> $name<T> for Term<'e> {
            type Output = Term<'e>;

            #[inline(always)]
            fn $method(self, other: T) -> Term<'e> {
                self.binary(Op::$op, other)
            }
        }
    )+};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,);

impl<'e> Shl<u32> for Term<'e> {
    type Output = Term<'e>;

    #[inline(always)]
    fn shl(self, count: u32) -> Term<'e> {
        self.binary(Op::Shl, i64::from(count))
    }
}

impl<'e> Shr<u32> for Term<'e> {
    type Output = Term<'e>;

    #[inline(never)]
    fn shr(self, count: u32) -> Term<'e> {
        self.shift_right(false, count)
    }
}

impl<'e> Not for Term<'e> {
    type Output = Term<'e>;

    #[inline(never)]
    fn not(self) -> Term<'e> {
        self.unary(Op::Not)
    }
}
