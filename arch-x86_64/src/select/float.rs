//! Floats, where scalars and vectors differ only in their opcodes.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Op, Shape, Type, Value, eval};
use segjit_core::stop::Result;

use super::constant::repeated;
use super::draft::{Draft, Predicate};
use super::{Node, Select, float_row, lane_row, operand_size};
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
pub fn comparison<'d, 's, 'a>(
    s: &'d mut Select<'s, 'a>,
    op: Op,
    a: Value,
    b: Value,
    to_mask: bool,
) -> Draft<'d, 's, 'a> {
    let (first, last) = s.memory_last(a, b);
    let predicate = match (op, first == a) {
        (Op::FEq, _) => predicate::EQUAL,
        (Op::FNe, _) => predicate::NOT_EQUAL,
        (Op::FLt, true) => predicate::LESS,
        (Op::FLt, false) => predicate::GREATER,
        (_, true) => predicate::LESS_OR_EQUAL,
        (_, false) => predicate::GREATER_OR_EQUAL,
    };
    let ty = s.f.ty(a);
    let opcode = if to_mask { VcmppsMask } else { Vcmpps }.plus(float_row(ty));
    s.on_both(opcode, operand_size(ty), first, last).imm(predicate.into())
}

/// These instructions merge into a register. Naming the operand there adds no dependency.
pub fn scalar_unary(s: &mut Select, n: &Node) -> Result<VReg> {
    s.draft(n.opcode, 16).read(n.args[0]).read(n.args[0]).imm(rounding(n.op)).vector()
}

pub fn sign(s: &mut Select, n: &Node) -> Result<VReg> {
    let bits = s.repeating(n.size, if n.op == Op::FNeg { sign_bits(n.ty) } else { !sign_bits(n.ty) })?;
    s.on_both(n.opcode, n.size, bits, n.args[0]).vector()
}

/// Under AVX-512. `vmaxps` gives its second operand if either is NaN or both are zeros. So the two orders agree but for
/// those cases, in which they give both operands. The AND of their signs with the OR of their other bits is then a NaN,
/// or the greater zero.
pub fn maximum(s: &mut Select, n: &Node) -> Result<VReg> {
    let (size, b) = (n.size, s.reg(n.args[1]));
    // With a constant first, a NaN comes through. So would -0 against +0, but adding +0 mends that.
    if let Some(bits) = s.f.constant(n.args[1]).filter(|&bits| !eval::to_f64(n.ty.lane(), bits).is_nan()) {
        let greater = s.on_both(n.opcode, size, b, n.args[0]).vector()?;
        return if bits == 0 { s.apply(Vaddps.plus(float_row(n.ty)), size, greater, b) } else { Ok(greater) };
    }
    let (a, signs) = (s.reg(n.args[0]), s.repeating(size, sign_bits(n.ty))?);
    let (x, y) = (s.apply(n.opcode, size, a, b)?, s.apply(n.opcode, size, b, a)?);
    s.draft(Vpternlogd, size).recipe(Recipe::TruthTable).read(x).read(y).read(signs).imm(0xD4).vector()
}

/// In the table, the 231 form comes 4 rows after the 132 form, `vfmsub` 8 rows after `vfmadd`, and `vfnmadd` 16.
pub fn multiply_add(s: &mut Select, n: &Node) -> Result<VReg> {
    let (mut x, mut y, mut addend, mut opcode) = (n.args[0], n.args[1], n.args[2], n.opcode);
    if let Some([negated]) = s.fused(x, Op::FNeg) {
        (x, opcode) = (negated, opcode.plus(16));
    } else if let Some([negated]) = s.fused(y, Op::FNeg) {
        (y, opcode) = (negated, opcode.plus(16));
    } else if let Some([negated]) = s.fused(addend, Op::FNeg) {
        (addend, opcode) = (negated, opcode.plus(8));
    }
    let addend = s.reg(addend);
    // It can merge only into one of its own operands.
    let blend = s.live_lanes.take_if(|(_, predicate)| ![VReg::NONE, addend].contains(&predicate.otherwise));
    let (x, y) = s.memory_last(x, y);
    let draft = match s.predicate() {
        Some(predicate) if predicate.otherwise == addend => s.draft(opcode.plus(4), n.size),
        _ => s.draft(opcode, n.size).recipe(Recipe::MultiplyAdd).read(addend),
    };
    let result = draft.read(x).source(y).lanewise(n)?;
    let Some((_, Predicate { mask, otherwise })) = blend else { return Ok(result) };
    s.draft(Vpblendmb.plus(lane_row(n.ty)), n.size).read(otherwise).read(result).under(mask).vector()
}

/// `a < b ? a : b` is exactly `vminps`, and `b < a ? a : b` is `vmaxps`.
pub fn select_as_extreme(s: &mut Select, n: &Node) -> Option<Result<VReg>> {
    let (compared, then, otherwise) = (s.f.matches(n.args[0], Op::FLt)?, n.args[1], n.args[2]);
    let first =
        if compared == [then, otherwise] { Vminps } else { Some(Vmaxps).filter(|_| compared == [otherwise, then])? };
    let opcode = first.plus(float_row(n.ty));
    let fills_operand = u32::from(opcode.form().memory_bytes(n.size as u8)) == n.ty.bytes();
    let is_in_memory = fills_operand && s.may_fuse(n.args[0]) && s.is_load_used_twice(otherwise);
    let draft = s.draft(opcode, n.size).read(then);
    Some(if is_in_memory { draft.access(otherwise) } else { draft.read_any(otherwise) }.vector())
}

/// Of scalars.
pub fn select(s: &mut Select, n: &Node) -> Result<VReg> {
    if let Some(extreme) = select_as_extreme(s, n) {
        return extreme;
    }
    let [mut condition, mut then, mut otherwise] = n.args;
    if let Some([inner]) = s.fused(condition, Op::Not) {
        (condition, then, otherwise) = (inner, otherwise, then);
    }
    let (op, is_double) = (s.f[condition].op, u32::from(n.ty == Type::F64));
    let compared = s.fused(condition, op).filter(|&[a, _]| op.shape() == Shape::FloatTest && s.f.ty(a) == n.ty);
    if s.has_avx512() {
        let draft = match compared {
            Some([a, b]) => comparison(s, op, a, b, true),
            None => s.draft(KmovwFromGpr, 16).read(condition),
        };
        let mask = draft.mask()?;
        return s.draft(Vpblendmd.plus(is_double), 16).read(otherwise).read(then).under(mask).vector();
    }
    let draft = match compared {
        Some([a, b]) => comparison(s, op, a, b, false),
        None => {
            let sign = s.draft(ShlImm, n.ty.bytes()).imm((n.ty.bits() - 1).into()).over(condition).general()?;
            s.draft(VmovdFromGpr, n.ty.bytes()).read(sign)
        }
    };
    let signs = draft.vector()?;
    s.draft(Vblendvps.plus(is_double), 16).read(otherwise).read(then).read(signs).vector()
}
