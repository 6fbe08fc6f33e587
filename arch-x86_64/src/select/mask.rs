//! What masks share, whether they are in `mask_lanes` or in `mask_bits`.
//!
//! Either way, what lies beyond a mask's own lanes is unspecified. The few instructions that would see it clear it first.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Type, Value};
use segjit_core::stop::Result;

use super::draft::Draft;
use super::mask_bits::{all_lanes, mask_row};
use super::{Node, Select, float, mask_bits, mask_lanes};
use crate::encode::Opcode::*;

impl<'s, 'a> Select<'s, 'a> {
    pub fn test_any(&mut self, mask: Value) -> Result<Draft<'_, 's, 'a>> {
        if self.has_avx512() { self.test_any_bit(mask) } else { self.test_any_lane(mask) }
    }

    /// The mask for an access of `ty`, which must not reach the rest of the register.
    pub fn memory_mask(&mut self, mask: Value, ty: Type) -> Result<VReg> {
        if self.has_avx512() {
            return if ty.bytes() < 16 { self.clean(mask) } else { Ok(self.reg(mask)) };
        }
        let lanes = self.mask_in_signs(mask)?;
        if ty.bytes() < 16 { self.draft(Vmovq, 16).read(lanes).vector() } else { Ok(lanes) }
    }
}

/// A comparison, or logic on masks.
pub fn logic(s: &mut Select, n: &Node) -> Result<VReg> {
    if s.has_avx512() { mask_bits::logic(s, n) } else { mask_lanes::logic(s, n) }
}

pub fn select(s: &mut Select, n: &Node) -> Result<VReg> {
    match float::select_as_extreme(s, n) {
        Some(extreme) => extreme,
        None if s.has_avx512() => s.blend_under_mask(n),
        None => s.blend(n),
    }
}

pub fn to_bits(s: &mut Select, n: &Node) -> Result<VReg> {
    let (mask, ty) = (n.args[0], s.f.ty(n.args[0]));
    let (bits, is_exact) = if s.has_avx512() {
        (s.draft(KmovbToGpr.plus(mask_row(ty)), 16).read(mask).general()?, ty.lanes() >= 8 || s.is_clean(mask, 2))
    } else {
        (s.lane_bits(mask)?, ty.bytes() >= 16)
    };
    if is_exact { Ok(bits) } else { s.draft(AndImm, 4).imm(all_lanes(ty) as i64).over(bits).general() }
}

pub fn splat(s: &mut Select, n: &Node) -> Result<VReg> {
    let one = s.draft(MovzxByte, 4).read(n.args[0]).general()?;
    let bits = s.draft(Neg, 8).over(one).general()?;
    if s.has_avx512() {
        return s.on_masks(KmovbFromGpr, n.ty).read(bits).mask();
    }
    let lane = s.draft(VmovdFromGpr, 4).read(bits).vector()?;
    s.draft(Vpbroadcastd, n.size).read(lane).vector()
}
