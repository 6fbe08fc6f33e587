//! Conversions between types.

use segjit_core::codegen::{Kind, VReg};
use segjit_core::ir::{Lane, Op, Type, Value};
use segjit_core::stop::Result;

use super::constant::repeated;
use super::float::predicate;
use super::{Node, Select, float_row, lane_row, operand_size, shuffle};
use crate::encode::Opcode::{self, *};
use crate::inst::Recipe;

pub fn bitcast(s: &mut Select, n: &Node) -> Result<VReg> {
    let value = n.args[0];
    if let Some(load) = s.fusable_load(value, n.ty.bytes()) {
        return s.load_as(n.ty, load, 0);
    }
    let opcode = match (s.f.ty(value).is_float(), n.ty.is_float()) {
        (true, false) => VmovdToGpr,
        (false, true) => VmovdFromGpr,
        _ => return Ok(s.reg(value)),
    };
    s.draft(opcode, n.ty.bytes()).read(value).typed(n.ty)
}

/// It merges into a register, for which zero waits for nothing.
pub fn from_int(s: &mut Select, n: &Node) -> Result<VReg> {
    let zero = s.zero(16)?;
    s.on_both(n.opcode, s.f.ty(n.args[0]).bytes(), zero, n.args[0]).vector()
}

pub fn to_int(s: &mut Select, n: &Node) -> Result<VReg> {
    s.on(n.opcode, n.size, n.args[0]).general()
}

/// The recipe reads the operand again, with an instruction that has no EVEX form.
pub fn to_int_saturating(s: &mut Select, n: &Node) -> Result<VReg> {
    let (result, operand) = (s.s.fresh(Kind::GENERAL), s.reg(n.args[0]).read().low());
    s.draft(n.opcode, n.size).recipe(Recipe::Saturate).emit(&[result.write(), operand], &[]).map(|()| result)
}

/// The place of two lane widths in a family of opcodes: `bw`, `bd`, `bq`, `wd`, `wq`, `dq`.
pub fn resize_row(narrow: Type, wide: Type) -> u32 {
    [0, 2, 3, 0][lane_row(narrow) as usize] + lane_row(wide).saturating_sub(1)
}

fn wider_size(s: &Select, n: &Node) -> u32 {
    n.size.max(s.f.ty(n.args[0]).bytes())
}

/// One instruction, which turns zero into zero. So under AVX-512 it can take the mask of its load.
pub fn lanes(s: &mut Select, n: &Node) -> Result<VReg> {
    let (value, size) = (n.args[0], wider_size(s, n));
    let fills_operand = u32::from(n.opcode.form().memory_bytes(size as u8)) == s.f.ty(value).bytes();
    if let Some([_, _, mask]) =
        s.fused(value, Op::Load).filter(|_| s.has_avx512() && s.live_lanes.is_none() && fills_operand)
    {
        let mask = s.reg(mask);
        return s.draft(n.opcode, size).access(value).zeroing(mask).typed(n.ty);
    }
    s.on(n.opcode, size, value).lanewise(n)
}

pub fn narrowing_opcode(op: Op, from: Type, to: Type) -> Opcode {
    let first = match op {
        Op::Narrow => Vpmovwb,
        Op::NarrowSatS => Vpmovswb,
        _ => Vpmovuswb,
    };
    first.plus(resize_row(to, from))
}

/// Under AVX-512.
pub fn narrow(s: &mut Select, n: &Node) -> Result<VReg> {
    let (from, size, mut value) = (s.f.ty(n.args[0]), wider_size(s, n), s.reg(n.args[0]));
    if n.op != Op::Narrow && size == 16 && from.lane_bits() == 2 * n.ty.lane_bits() && from.lane() != Lane::I64 {
        return narrow_by_packing(s, n);
    }
    // The instruction takes its operand as unsigned.
    if n.op == Op::NarrowSatU {
        let zero = s.zero(size)?;
        value = s.apply(Vpmaxsb.plus(lane_row(from)), size, value, zero)?;
    }
    s.draft(narrowing_opcode(n.op, from, n.ty), size).read(value).typed(n.ty)
}

fn packing_opcode(op: Op, to: Type) -> Opcode {
    if op == Op::NarrowSatS { Vpacksswb } else { Vpackuswb }.plus(lane_row(to))
}

pub fn narrow_by_packing(s: &mut Select, n: &Node) -> Result<VReg> {
    let low = s.reg(n.args[0]);
    let high = if wider_size(s, n) == 32 { s.piece(low, 32, 16, 16)? } else { low };
    s.apply(packing_opcode(n.op, n.ty), 16, low, high)
}

pub fn pack(s: &mut Select, n: &Node) -> Result<VReg> {
    let (op, size, a, b) = (Op::from_imm(n.imm), n.size, n.args[0], n.args[1]);
    if op != Op::Narrow || n.ty.lane() == Lane::I32 {
        let opcode = if op == Op::Narrow { Vshufps } else { packing_opcode(op, n.ty) };
        return s.on_both(opcode, size, a, b).imm(0x88).vector();
    }
    if s.has_avx512() && !(fits_low_half(s, a) && fits_low_half(s, b)) {
        return shuffle::truncating_pack(s, n);
    }
    let (low, high) = (low_half(s, a)?, low_half(s, b)?);
    s.apply(packing_opcode(op, n.ty), size, low, high)
}

fn fits_low_half(s: &Select, value: Value) -> bool {
    let bits = i64::from(s.f.ty(value).lane_bits());
    match (s.f[value].op, s.f.args(value).get(1).and_then(|&last| s.f.constant(last))) {
        (Op::ShrU, Some(count)) => count & (bits - 1) >= bits / 2,
        (Op::And | Op::MinU, Some(limit)) => (0..1 << (bits / 2)).contains(&limit),
        _ => false,
    }
}

/// `value` with the upper half of each lane cleared, so that packing does not saturate.
fn low_half(s: &mut Select, value: Value) -> Result<VReg> {
    let ty = s.f.ty(value);
    if fits_low_half(s, value) {
        return Ok(s.reg(value));
    }
    let mask = s.repeating(ty.bytes(), repeated(ty, (1 << (ty.lane_bits() / 2)) - 1))?;
    s.on_both(Vpandd, ty.bytes(), mask, value).vector()
}

fn compare_floats(s: &mut Select, ty: Type, a: VReg, b: VReg, predicate: u32) -> Result<VReg> {
    let opcode = if s.has_avx512() { VcmppsMask } else { Vcmpps }.plus(float_row(ty));
    s.draft(opcode, operand_size(ty)).read(a).read(b).imm(predicate.into()).typed(ty.condition())
}

/// The instruction gives the least integer for all that is out of range, which is right only below it.
pub fn saturate(s: &mut Select, n: &Node) -> Result<VReg> {
    let (from, size, value) = (s.f.ty(n.args[0]), wider_size(s, n), s.reg(n.args[0]));
    let limit = -(n.ty.lane().signed_min() as f64);
    let limit = if from.lane() == Lane::F32 { (limit as f32).to_bits().into() } else { limit.to_bits() as i64 };
    let limit = s.repeating(operand_size(from), repeated(from, limit))?;
    let is_number = compare_floats(s, from, value, value, predicate::ORDERED)?;
    let is_large = compare_floats(s, from, value, limit, predicate::GREATER_OR_EQUAL)?;
    if s.has_avx512() {
        let converted = s.draft(n.opcode, size).read(value).zeroing(is_number).typed(n.ty)?;
        let most = s.repeating(n.size, repeated(n.ty, n.ty.lane().signed_max()))?;
        return s.draft(Vpblendmb.plus(lane_row(n.ty)), n.size).read(converted).read(most).under(is_large).vector();
    }
    let converted = s.draft(n.opcode, size).read(value).vector()?;
    let flipped = s.apply(Vpxord, size, converted, is_large)?;
    s.apply(Vpandd, size, flipped, is_number)
}

/// The instruction gives the greatest integer for all that is out of range, which is right for what is positive.
pub fn saturate_unsigned(s: &mut Select, n: &Node) -> Result<VReg> {
    let (from, size, value) = (s.f.ty(n.args[0]), wider_size(s, n), s.reg(n.args[0]));
    let zero = s.zero(operand_size(from))?;
    let is_positive = compare_floats(s, from, value, zero, predicate::GREATER)?;
    s.draft(n.opcode, size).read(value).zeroing(is_positive).typed(n.ty)
}
