//! Floats, where scalars and vectors differ only in their opcodes.

use segjit_core::codegen::{Kind, VReg};
use segjit_core::error::Result;
use segjit_core::ir::{Lane, Op, Shape, Type, Value};

use super::constant::repeated;
use super::draft::{Draft, Source};
use super::{Node, Select, float_row, operand_size};
use crate::encode::Opcode::*;
use crate::inst::Recipe;

/// The immediates of `vcmpps`. All are quiet.
pub mod predicate {
    pub const EQUAL: u32 = 0x00;
    pub const NOT_EQUAL: u32 = 0x04;
    pub const ORDERED: u32 = 0x07;
    pub const LESS: u32 = 0x11;
    pub const LESS_OR_EQUAL: u32 = 0x12;
    pub const GREATER_OR_EQUAL: u32 = 0x1D;
    pub const GREATER: u32 = 0x1E;
}

/// The immediate of `vroundps`, which for other operations is ignored. Bit 3 silences the inexact exception.
pub fn rounding(op: Op) -> i64 {
    match op {
        Op::Floor => 9,
        Op::Ceil => 10,
        Op::Trunc => 11,
        _ => 8,
    }
}

fn sign_bits(ty: Type) -> u64 {
    repeated(ty, ty.lane().signed_min())
}

/// A comparison that gives a mask register, or lanes.
pub fn comparison(s: &mut Select, op: Op, a: Value, b: Value, to_mask: bool) -> Draft {
    let (first, last) = s.memory_last(a, b);
    let predicate = match (op, first == a) {
        (Op::FEq, _) => predicate::EQUAL,
        (Op::FNe, _) => predicate::NOT_EQUAL,
        (Op::FLt, true) => predicate::LESS,
        (Op::FLt, false) => predicate::GREATER,
        (_, true) => predicate::LESS_OR_EQUAL,
        (_, false) => predicate::GREATER_OR_EQUAL,
    };
    let (ty, first) = (s.f.ty(a), s.reg(first));
    let opcode = if to_mask { VcmppsMask } else { Vcmpps }.plus(float_row(ty));
    s.on_both(opcode, operand_size(ty), first, last).imm(predicate.into())
}

/// These instructions merge into a register. Naming the operand there adds no dependency.
pub fn scalar_unary(s: &mut Select, n: &Node) -> Result<VReg> {
    let operand = s.reg(n.args[0]);
    s.apply_imm(n.opcode, 16, &[operand, operand], rounding(n.op) as u32)
}

pub fn sign(s: &mut Select, n: &Node) -> Result<VReg> {
    let bits = s.repeating(n.size(), if n.op == Op::FNeg { sign_bits(n.ty) } else { !sign_bits(n.ty) })?;
    let draft = s.on_both(n.opcode, n.size(), bits, n.args[0]);
    s.vector(draft)
}

/// `vminps` and `vmaxps` give their second operand if either is NaN or both are zeros. So the two orders agree but for
/// those cases, in which they give both operands. The OR of the two is then a NaN, or -0 if either was: the minimum.
/// The maximum wants the AND of the signs. Subtracting the XOR does that too: it is +0 where they agree, and
/// -0 - -0 is +0.
pub fn extreme(s: &mut Select, n: &Node) -> Result<VReg> {
    let (a, b, size) = (n.args[0], n.args[1], n.size());
    if let Some(bits) = s.f.constant(b).filter(|&bits| !is_nan(n.ty.lane(), bits)) {
        return extreme_with_constant(s, n, bits);
    }
    let (a, b) = (s.reg(a), s.reg(b));
    let (x, y) = (s.apply(n.opcode, size, &[a, b])?, s.apply(n.opcode, size, &[b, a])?);
    if n.op == Op::FMin {
        s.apply(Vorps, size, &[x, y])
    } else if s.has_avx512() {
        let signs = s.repeating(size, sign_bits(n.ty))?;
        s.vector(Draft::new(Vpternlogd, size).recipe(Recipe::TruthTable).read(x).read(y).read(signs).imm(0xD4))
    } else {
        let (either, differing) = (s.apply(Vorps, size, &[x, y])?, s.apply(Vxorps, size, &[x, y])?);
        s.apply(Vsubps.plus(float_row(n.ty)), size, &[either, differing])
    }
}

fn is_nan(lane: Lane, bits: i64) -> bool {
    if lane == Lane::F32 { f32::from_bits(bits as u32).is_nan() } else { f64::from_bits(bits as u64).is_nan() }
}

/// With the variable second, a NaN comes through. So does a zero of the wrong sign, if the constant is the zero that
/// should win: then +0 is added, which turns -0 into +0, or the sign is set.
fn extreme_with_constant(s: &mut Select, n: &Node, bits: i64) -> Result<VReg> {
    let constant = s.reg(n.args[1]);
    let draft = s.on_both(n.opcode, n.size(), constant, n.args[0]);
    let result = s.vector(draft)?;
    match n.op {
        Op::FMax if bits == 0 => s.apply(Vaddps.plus(float_row(n.ty)), n.size(), &[result, constant]),
        Op::FMin if repeated(n.ty, bits) == sign_bits(n.ty) => s.apply(Vorps, n.size(), &[result, constant]),
        _ => Ok(result),
    }
}

pub fn multiply_add(s: &mut Select, n: &Node) -> Result<VReg> {
    let (mut x, mut y, mut addend, mut first) = (n.args[0], n.args[1], n.args[2], Vfmadd132ps);
    if let Some([negated]) = s.fused(x, Op::FNeg) {
        (x, first) = (negated, Vfnmadd132ps);
    } else if let Some([negated]) = s.fused(y, Op::FNeg) {
        (y, first) = (negated, Vfnmadd132ps);
    } else if let Some([negated]) = s.fused(addend, Op::FNeg) {
        (addend, first) = (negated, Vfmsub132ps);
    }
    let (opcode, (x, y)) = (first.plus(float_row(n.ty)), s.memory_last(x, y));
    let draft = Draft::new(opcode, n.size()).recipe(Recipe::MultiplyAdd).read(s.reg(addend)).read(s.reg(x));
    let draft = draft.source(s.source(y, opcode, n.size()));
    s.vector(draft)
}

/// `a < b ? a : b` is exactly `vminps`, and `b < a ? a : b` is `vmaxps`.
pub fn select_as_extreme(s: &mut Select, n: &Node) -> Option<Draft> {
    let (compared, then, otherwise) = (s.f.matches(n.args[0], Op::FLt)?, n.args[1], n.args[2]);
    let first =
        if compared == [then, otherwise] { Vminps } else { Some(Vmaxps).filter(|_| compared == [otherwise, then])? };
    let (then, otherwise) = (s.reg(then), s.reg(otherwise));
    Some(Draft::new(first.plus(float_row(n.ty)), n.size()).read(then).source(Source::Reg(otherwise)))
}

/// Of scalars.
pub fn select(s: &mut Select, n: &Node) -> Result<VReg> {
    if let Some(draft) = select_as_extreme(s, n) {
        return s.vector(draft);
    }
    let (mut condition, mut then, mut otherwise) = (n.args[0], s.reg(n.args[1]), s.reg(n.args[2]));
    if let Some([inner]) = s.fused(condition, Op::Not) {
        (condition, then, otherwise) = (inner, otherwise, then);
    }
    let (op, is_double) = (s.f[condition].op, u32::from(n.ty == Type::F64));
    let compared = s.fused(condition, op).filter(|&[a, _]| op.shape() == Shape::FloatTest && s.f.ty(a) == n.ty);
    if s.has_avx512() {
        let draft = match compared {
            Some([a, b]) => comparison(s, op, a, b, true),
            None => Draft::new(KmovwFromGpr, 16).read(s.reg(condition)),
        };
        let mask = s.compute(Kind::MASK, draft)?;
        return s.vector(Draft::new(Vpblendmd.plus(is_double), 16).read(otherwise).read(then).under(mask));
    }
    let draft = match compared {
        Some([a, b]) => comparison(s, op, a, b, false),
        None => {
            let to_sign = Draft::new(ShlImm, n.ty.bytes()).imm((n.ty.bits() - 1).into()).over(s.reg(condition));
            Draft::new(VmovdFromGpr, n.ty.bytes()).read(s.general(to_sign)?)
        }
    };
    let signs = s.vector(draft)?;
    s.apply(Vblendvps.plus(is_double), 16, &[otherwise, then, signs])
}
