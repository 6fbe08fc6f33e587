//! Making vectors from pieces, and taking them apart.

use segjit_core::codegen::{Kind, VReg};
use segjit_core::ir::{Lane, Op, Type, Value};
use segjit_core::stop::Result;

use super::{Node, Select, lane_row, operand_size};
use crate::encode::Opcode::*;
use crate::inst::{Base, Place};

/// For each mask of eight lanes, the numbers of its set lanes, a byte each. All generated code reads this one copy.
static CHOSEN_LANES: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask = 1;
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

impl Select<'_, '_> {
    /// Moves the `bytes` at `at`, a multiple of them, to the start of a register.
    pub fn piece(&mut self, mut whole: VReg, size: u32, at: u32, bytes: u32) -> Result<VReg> {
        if at >= 16 {
            let (opcode, group) = if bytes == 32 { (Vextracti64x4, 32) } else { (Vextracti128, 16) };
            let draft = self.draft(opcode, if at < 32 { 32 } else { size }).read(whole).imm((at / group).into());
            whole = draft.compute(Kind::vector(group))?;
        }
        match at % 16 {
            0 => Ok(whole),
            8 => self.apply(Vpunpckhqdq, 16, whole, whole),
            shift => self.draft(Vpsrldq, 16).read(whole).imm(shift.into()).vector(),
        }
    }

    /// A scalar in the lowest lane of a vector.
    fn lowest_lane(&mut self, scalar: Value) -> Result<VReg> {
        let ty = self.f.ty(scalar);
        if ty.is_float() {
            return Ok(self.reg(scalar));
        }
        if let Some(load) = self.fusable_load(scalar, ty.bytes()) {
            return self.load_as(Type::new(Lane::I8, ty.bytes().max(2)), load, 0);
        }
        self.draft(VmovdFromGpr, operand_size(ty)).read(scalar).vector()
    }

    /// The piece of a load that `n` takes, as a load of its own.
    fn load_piece(&mut self, n: &Node, at: u32) -> Option<Result<VReg>> {
        let load = self.fusable_load(n.args[0], self.f.ty(n.args[0]).bytes())?;
        segjit_core::ir::Address::unpack(self.f[load].imm).offset.checked_add(at as i32)?;
        Some(self.load_as(n.ty, load, at as i32))
    }
}

pub fn splat(s: &mut Select, n: &Node) -> Result<VReg> {
    let (scalar, row, size) = (n.args[0], lane_row(n.ty), n.size);
    let opcode = Vpbroadcastb.plus(row);
    if let Some(load) = s.fusable_load(scalar, n.ty.lane().bytes()) {
        s.draft(opcode, size).access(load).vector()
    } else if let Some([whole]) = s.fused(scalar, Op::Extract) {
        super::shuffle::broadcast_lane(s, n, whole, s.f[scalar].imm as u32)
    } else if s.has_avx512() && !n.ty.is_float() {
        s.draft(VpbroadcastbFromGpr.plus(row), size).read(scalar).vector()
    } else {
        let lane = s.lowest_lane(scalar)?;
        s.draft(opcode, size).read_any(lane).vector()
    }
}

pub fn build(s: &mut Select, n: &Node) -> Result<VReg> {
    let first = n.args[0];
    let mut vector = match s.fusable_load(first, 1) {
        Some(load) => s.draft(Vpbroadcastb, 16).access(load).vector()?,
        None => s.lowest_lane(first)?,
    };
    for (lane, &scalar) in (1..).zip(&n.operands[1..]) {
        let is_loaded = s.fusable_load(scalar, n.ty.lane().bytes()).is_some();
        let draft = match n.ty.lane() {
            Lane::F64 if !is_loaded => s.draft(Vpunpcklqdq, 16).read(vector).read(scalar),
            Lane::F64 | Lane::I64 if is_loaded => s.on_both(Vmovhps, 16, vector, scalar),
            Lane::F32 => s.on_both(Vinsertps, 16, vector, scalar).imm(lane << 4),
            _ => s.on_both(Vpinsrb.plus(lane_row(n.ty)), 16, vector, scalar).imm(lane),
        };
        vector = draft.vector()?;
    }
    Ok(vector)
}

pub fn extract(s: &mut Select, n: &Node) -> Result<VReg> {
    let (size, bytes) = (s.f.ty(n.args[0]).bytes(), n.ty.bytes());
    let at = n.imm as u32 * bytes;
    if n.ty.is_float() {
        return part(s, n);
    }
    if let Some(loaded) = s.load_piece(n, at) {
        return loaded;
    }
    let whole = s.reg(n.args[0]);
    let group = s.piece(whole, size, at / 16 * 16, 16)?;
    let draft = match at % 16 {
        0 => s.draft(VmovdToGpr, n.size).read(group),
        at => s.draft(Vpextrb.plus(lane_row(n.ty)), 16).read(group).imm((at / bytes).into()),
    };
    draft.general()
}

pub fn part(s: &mut Select, n: &Node) -> Result<VReg> {
    let at = n.imm as u32 * n.ty.lane().bytes();
    if let Some(loaded) = s.load_piece(n, at) {
        return loaded;
    }
    let whole = s.reg(n.args[0]);
    s.piece(whole, s.f.ty(n.args[0]).bytes(), at, n.ty.bytes())
}

pub fn concat(s: &mut Select, n: &Node) -> Result<VReg> {
    let (low, high, half) = (n.args[0], n.args[1], n.ty.bytes() / 2);
    let is_loaded = s.fusable_load(high, half).is_some();
    let draft = match half {
        32 => s.on_both(Vinserti64x4, 64, low, high),
        16 => s.on_both(Vinserti128, 32, low, high),
        8 if is_loaded => s.on_both(Vmovhps, 16, low, high),
        _ if is_loaded => s.on_both(Vpinsrb.plus(half.ilog2()), 16, low, high),
        _ => s.draft(Vpunpcklbw.plus(half.ilog2()), 16).read(low).read(high),
    };
    draft.imm(1).vector()
}

/// Zeroing spares it a dependency on the old result. The form that stores is microcode on Zen 4.
pub fn compress(s: &mut Select, n: &Node) -> Result<VReg> {
    let mask = s.reg(n.args[0]);
    s.draft(n.opcode, n.size).read(n.args[1]).zeroing(mask).vector()
}

/// The `MaskBits` of the mask of a `Compress`, which its count has most likely needed just before.
fn earlier_bits(s: &Select, n: &Node) -> Option<Value> {
    let body = s.f.body(s.f[n.value].block);
    let recent = body[..body.partition_point(|&earlier| earlier < n.value)].iter().rev().take(32);
    recent.copied().find(|&earlier| s.f.matches(earlier, Op::MaskBits) == Some([n.args[0]]))
}

/// At most eight lanes. What a narrow mask has beyond its lanes only chooses among the unspecified ones.
pub fn compress_by_table(s: &mut Select, n: &Node) -> Result<VReg> {
    let (size, values) = (n.size, n.args[1]);
    let mut bits = match n.ty.lane_bits() {
        // Two bits a lane, which moves both halves.
        64 => s.draft(Vmovmskps, size).read(n.args[0]).general()?,
        _ => match earlier_bits(s, n) {
            Some(bits) => s.reg(bits),
            None => s.lane_bits(n.args[0])?,
        },
    };
    if n.ty.lane_bits() == 8 {
        bits = s.draft(MovzxByte, 4).read(bits).general()?;
    }
    let table = s.integer(CHOSEN_LANES.as_ptr().expose_provenance() as i64)?;
    let place = Place::Address { base: Base::Register, shift: Some(3), offset: 0 };
    let load = [Vmovsd, Vpmovzxbw, Vpmovzxbd, Vpmovzxbd][lane_row(n.ty) as usize];
    let mut indices = s.draft(load, size).memory(place, table, bits).vector()?;
    if n.ty.lane_bits() == 16 {
        let (both_bytes, second) = (s.repeating(16, 0x0202_0202_0202_0202)?, s.repeating(16, 0x0100_0100_0100_0100)?);
        indices = s.apply(Vpmullw, 16, indices, both_bytes)?;
        indices = s.apply(Vpord, 16, indices, second)?;
    }
    let draft = match size {
        32 => s.on_both(Vpermd, 32, indices, values),
        _ => s.draft(if n.ty.lane_bits() < 32 { Vpshufb } else { Vpermilps }, 16).read(values).read(indices),
    };
    draft.vector()
}
