//! Scalar arithmetic and conversions.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Lane, Op, Shape, Type, Value};
use segjit_core::stop::Result;

use super::{GENERAL, Node, REFUSED, Select, ZERO_INPUT};
use crate::encode::table::*;
use crate::encode::{Extension, Opcode, Shift, Word, immediate};
use crate::inst::{Form, Inst};

impl Select<'_, '_> {
    pub(super) fn scalar(&mut self, node: Node) -> Result<VReg> {
        let Node { value, op, ty, a, b } = node;
        if let Some(word) = plain(op, ty, self.f.ty(a)) {
            return self.apply(word, ty, self.f.args(value));
        }
        match op {
            Op::Narrow | Op::Bitcast => Ok(self.reg(a)),
            Op::Add | Op::Sub => self.add(node),
            Op::Mul => self.multiply(node),
            Op::And | Op::Or | Op::Xor => self.logic(node),
            Op::Not if ty == Type::BOOL => self.with_logical(EOR_IMM, Type::I32, a, 1).ok_or(REFUSED)?,
            Op::Not => self.on_zero_and(ORN.of(ty), a),
            Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl => self.shift(node),
            Op::ExtendS | Op::ExtendU => self.extend(node),
            Op::MinS | Op::MinU | Op::MaxS | Op::MaxU => self.extreme(node),
            Op::Abs => self.absolute(node),
            Op::Select => self.choose(ty, a, b, self.f.arg(value, 2)),
            Op::Ctz => {
                let reversed = self.apply(RBIT.of(ty), ty, &[a])?;
                self.general_op(CLZ.of(ty), &[reversed])
            }
            Op::Popcount => {
                let bytes = Type::new(Lane::I8, 8);
                let moved = self.apply(FMOV_IN.of(ty), bytes, &[a])?;
                let counts = self.vector_op(CNT.of(bytes), &[moved])?;
                let sum = self.vector_op(ADDV.of(bytes), &[counts])?;
                self.general_op(FMOV_OUT.of(Type::I32), &[sum])
            }
            _ if op == Op::Any || matches!(op.shape(), Shape::IntTest | Shape::FloatTest) => self.truth(value),
            _ => Err(REFUSED),
        }
    }

    fn on_zero_and(&mut self, word: Word, value: Value) -> Result<VReg> {
        let input = self.reg(value);
        self.general_op(word, &[ZERO_INPUT, input])
    }

    /// What an `ExtendS` or an `ExtendU` of a number extends, and how.
    pub(super) fn extension(&self, value: Value) -> Option<(Value, Extension)> {
        let Node { op, a, .. } = self.node(value);
        (matches!(op, Op::ExtendS | Op::ExtendU) && self.f.ty(a) != Type::BOOL)
            .then(|| (a, Extension { bits: self.f.ty(a).bits(), is_signed: op == Op::ExtendS }))
    }

    /// An extension that nothing else needs, and that is not free.
    fn fusable_extension(&self, value: Value) -> Option<(Value, Extension)> {
        self.extension(value).filter(|&(narrow, _)| self.s.may_fuse(value) && self.f[narrow].op != Op::Load)
    }

    /// A shift that an instruction can apply to its last operand. Those to the right need all 32 or 64 bits, as do
    /// the only ones that `cost` accepts.
    fn fusable_shift(&self, value: Value) -> Option<(Value, Shift, u32)> {
        let shift = match self.f[value].op {
            Op::Shl => Shift::Left,
            Op::ShrU => Shift::RightUnsigned,
            Op::ShrS => Shift::RightSigned,
            _ => return None,
        };
        let (shifted, count) = self.shift_by_constant(value, self.f[value].op)?;
        self.s.may_fuse(value).then_some((shifted, shift, count))
    }

    fn add(&mut self, node: Node) -> Result<VReg> {
        let Node { op, ty, a, b, .. } = node;
        let is_sum = op == Op::Add;
        if let Some(constant) = self.f.constant(b).filter(|_| is_sum)
            && let Some(fields) = immediate::arithmetic(constant.wrapping_abs())
        {
            let input = self.reg(a);
            return match ty.lane() {
                Lane::I64 => self.s.compute(Inst(Form::Offset(constant as i32)), GENERAL, &[input]),
                _ => self.general_op(if constant < 0 { SUB_IMM } else { ADD_IMM }.of(ty).with(fields), &[input]),
            };
        }
        let word = if is_sum { ADD } else { SUB }.of(ty);
        for (other, term) in node.orders() {
            if let Some(product) = self.fusable(term, Op::Mul).filter(|&product| self.as_shifts(product).is_none()) {
                let addend = self.reg_or_zero(other);
                return self.multiply_add(product, addend, is_sum);
            } else if let Some(flag) = self.fusable(term, Op::ExtendU).filter(|flag| self.f.ty(flag.a) == Type::BOOL)
                && is_sum
            {
                return self.increment_if(ty, other, flag.a);
            }
            let shift = self.fusable_shift(term);
            let (scaled, count) = match shift {
                Some((shifted, Shift::Left, count @ ..=4)) => (shifted, count),
                _ => (term, 0),
            };
            if let Some((narrow, extension)) = self.fusable_extension(scaled) {
                return self.apply(word.extended(extension, count), ty, &[other, narrow]);
            } else if let Some((shifted, shift, count)) = shift {
                let inputs = [self.reg_or_zero(other), self.reg(shifted)];
                return self.general_op(word.shifted(shift, count), &inputs);
            }
        }
        let inputs = [self.reg_or_zero(a), self.reg(b)];
        self.general_op(word, &inputs)
    }

    /// For a product by `1 + 2^k` or `1 - 2^k`, the instruction that does it with the other factor twice.
    fn as_shifts(&self, product: Node) -> Option<Word> {
        let excess = self.f.constant(product.b)?.wrapping_sub(1);
        let word = if excess < 0 { SUB } else { ADD }.of(product.ty);
        let count = excess.trailing_zeros();
        (excess.unsigned_abs().is_power_of_two() && count < product.ty.bits()).then(|| word.shifted(Shift::Left, count))
    }

    fn multiply(&mut self, product: Node) -> Result<VReg> {
        match self.as_shifts(product) {
            Some(word) => self.apply(word, product.ty, &[product.a, product.a]),
            None => self.multiply_add(product, ZERO_INPUT, true),
        }
    }

    /// Factors that were extended from 32 bits multiply three times as fast in the long form.
    fn multiply_add(&mut self, product: Node, addend: VReg, is_sum: bool) -> Result<VReg> {
        let fits = |factor: Value, is_signed: bool| match (self.extension(factor), self.f.constant(factor)) {
            (Some((narrow, how)), _) if how.bits == 32 => (how.is_signed == is_signed).then_some(narrow),
            (Some((_, how)), _) => (is_signed || !how.is_signed).then_some(factor),
            (_, Some(constant)) if is_signed => i32::try_from(constant).is_ok().then_some(factor),
            (_, constant) => u32::try_from(constant?).is_ok().then_some(factor),
        };
        let long = |opcode: Opcode, is_signed: bool| {
            (product.ty == Type::I64 && is_sum)
                .then(|| Some((opcode, fits(product.a, is_signed)?, fits(product.b, is_signed)?)))?
        };
        let plain = (if is_sum { MADD } else { MSUB }, product.a, product.b);
        let (opcode, a, b) = long(SMADDL, true).or_else(|| long(UMADDL, false)).unwrap_or(plain);
        let inputs = [self.reg(a), self.reg(b), addend];
        self.general_op(opcode.of(product.ty), &inputs)
    }

    fn with_logical(&mut self, opcode: Opcode, ty: Type, value: Value, bits: i64) -> Option<Result<VReg>> {
        let fields = immediate::logical(bits, ty)?;
        Some(self.apply(opcode.of(ty).with(fields), ty, &[value]))
    }

    fn logic(&mut self, node: Node) -> Result<VReg> {
        let Node { op, a, b, .. } = node;
        if node.ty == Type::BOOL && self.as_chain(node).is_some() {
            return self.truth(node.value);
        }
        let ty = if node.ty == Type::BOOL { Type::I32 } else { node.ty };
        let (plain, inverting, with_immediate) = match op {
            Op::And => (AND, BIC, AND_IMM),
            Op::Or => (ORR, ORN, ORR_IMM),
            _ => (EOR, EON, EOR_IMM),
        };
        if let Some(bits) = self.f.constant(b) {
            if let Some((shifted, Shift::RightUnsigned, count)) = self.fusable_shift(a)
                && op == Op::And
                && bits > 0
                && bits & bits.wrapping_add(1) == 0
            {
                let highest = (count + bits.count_ones()).min(ty.bits()) - 1;
                return self.apply(UBFM.of(ty).bitfield(count, highest), ty, &[shifted]);
            } else if let Some(result) = self.with_logical(with_immediate, ty, a, bits) {
                return result;
            }
        }
        for (other, term) in node.orders() {
            // Inverting a `BOOL` in this way would set its upper bits, which only `And` clears again.
            if let Some(not) = self.fusable(term, Op::Not).filter(|_| node.ty != Type::BOOL || op == Op::And) {
                return self.apply(inverting.of(ty), ty, &[other, not.a]);
            } else if let Some((shifted, shift, count)) = self.fusable_shift(term) {
                return self.apply(plain.of(ty).shifted(shift, count), ty, &[other, shifted]);
            }
        }
        self.apply(plain.of(ty), ty, &[a, b])
    }

    fn shift(&mut self, Node { op, ty, a, b, .. }: Node) -> Result<VReg> {
        let width = ty.bits();
        let Some(count) = self.f.constant(b).map(|count| count as u32 % width) else {
            let opcode = match op {
                Op::Shl => LSL,
                Op::ShrS => ASR,
                Op::ShrU => LSR,
                _ => {
                    let inputs = [self.reg(a), self.on_zero_and(SUB.of(ty), b)?];
                    return self.general_op(ROR.of(ty), &inputs);
                }
            };
            return self.apply(opcode.of(ty), ty, &[a, b]);
        };
        let leftwards = (width - count) % width;
        if op == Op::Rotl {
            return self.apply(EXTR.of(ty).bitfield(0, leftwards), ty, &[a, a]);
        }
        // A bitfield move takes only the bits that an extension would keep.
        let (source, how) = self
            .fusable_extension(a)
            .filter(|(_, how)| op == Op::Shl || count < how.bits && (op == Op::ShrS || !how.is_signed))
            .unwrap_or((a, Extension { bits: width, is_signed: op == Op::ShrS }));
        let word = if how.is_signed { SBFM } else { UBFM }.of(ty);
        match op {
            Op::Shl => self.apply(word.bitfield(leftwards, how.bits.min(width - count) - 1), ty, &[source]),
            _ => self.apply(word.bitfield(count, how.bits - 1), ty, &[source]),
        }
    }

    fn extend(&mut self, Node { op, ty, a, .. }: Node) -> Result<VReg> {
        let (from, is_signed) = (self.f.ty(a), op == Op::ExtendS);
        if is_signed && self.fusable(a, Op::Load).is_some() {
            self.load(a, true)
        } else if !is_signed && self.is_zero_extended(a) {
            Ok(self.reg(a))
        } else if is_signed {
            self.apply(SBFM.of(ty).bitfield(0, from.bits() - 1), ty, &[a])
        } else {
            self.apply(UBFM.of(Type::I32).bitfield(0, from.bits() - 1), ty, &[a])
        }
    }

    /// Whether the instruction that is always selected for `value` clears all the bits above it.
    fn is_zero_extended(&self, value: Value) -> bool {
        use Op::*;
        let Node { op, ty, .. } = self.node(value);
        let writes_w =
            matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | ShrU | ShrS | DivU | MinU | MinS | MaxS | Clz);
        matches!(op.shape(), Shape::IntTest | Shape::FloatTest) || op == Load || writes_w && ty == Type::I32
    }
}

/// The instruction for an operation that is just that.
fn plain(op: Op, ty: Type, from: Type) -> Option<Word> {
    let opcode = match op {
        Op::MulHighS => SMULH,
        Op::MulHighU => UMULH,
        Op::DivS | Op::DivUncheckedS => SDIV,
        Op::DivU => UDIV,
        Op::Clz => CLZ,
        Op::Bswap if ty == Type::I16 => REV16,
        Op::Bswap if ty == Type::I32 => REV_W,
        Op::Bswap => REV_X,
        Op::FAdd => FADD,
        Op::FSub => FSUB,
        Op::FMul => FMUL,
        Op::FDiv => FDIV,
        Op::FMin => FMIN,
        Op::FMax => FMAX,
        Op::FNeg => FNEG,
        Op::FAbs => FABS,
        Op::Sqrt => FSQRT,
        Op::Floor => FRINTM,
        Op::Ceil => FRINTP,
        Op::Trunc => FRINTZ,
        Op::Round => FRINTN,
        Op::Fma => FMADD,
        Op::FloatToFloat if ty == Type::F64 => FCVT_UP,
        Op::FloatToFloat => FCVT_DOWN,
        Op::Bitcast if ty.is_float() && from.is_int() => FMOV_IN,
        Op::Bitcast if ty.is_int() && from.is_float() => FMOV_OUT,
        Op::IntToFloatS => return Some(SCVTF.of(ty).integer(from)),
        Op::IntToFloatU => return Some(UCVTF.of(ty).integer(from)),
        Op::FloatToIntS | Op::FloatToIntUnchecked => return Some(FCVTZS.of(from).integer(ty)),
        Op::FloatToIntU => return Some(FCVTZU.of(from).integer(ty)),
        _ => return None,
    };
    Some(opcode.of(ty))
}
