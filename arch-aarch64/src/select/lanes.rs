//! Operations between scalars and the lanes of vectors.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Lane, Op, Type, Value};
use segjit_core::stop::Result;

use super::{GENERAL, Node, REFUSED, Select, lanes_of, recut};
use crate::encode::access::Access;
use crate::encode::table::*;
use crate::encode::{Extension, read_lane};
use crate::inst::{Form, Inst};

impl Select<'_, '_> {
    pub(super) fn across_lanes(&mut self, Node { value, op, ty, a, b }: Node) -> Result<VReg> {
        let imm = self.f[value].imm;
        match op {
            Op::Splat => self.splat(ty, a),
            Op::Build => self.build(ty, self.f.args(value)),
            Op::Extract => {
                let lanes = self.reg(a);
                self.extract(self.f.ty(a), lanes, imm as u32)
            }
            Op::Reduce => {
                let (from, lanes) = (self.f.ty(a), self.reg(a));
                let reduced = self.reduce(Op::from_imm(imm), from, lanes)?;
                self.extract(from, reduced, 0)
            }
            Op::MaskBits => self.mask_bits(a, 1),
            _ => self.compress(ty, a, b),
        }
    }

    /// Where a scalar is among the vector registers: a register, and a lane.
    fn as_lane(&mut self, scalar: Value) -> Option<(VReg, u32)> {
        match self.f.matches(scalar, Op::Extract) {
            Some([vector]) if self.f.ty(scalar) != Type::BOOL && self.s.is_in_same_loop(scalar) => {
                Some((self.reg(vector), self.f[scalar].imm as u32))
            }
            _ => self.f.ty(scalar).is_float().then(|| (self.reg(scalar), 0)),
        }
    }

    /// A general register whose low bits are `scalar` as a lane.
    fn as_general(&mut self, scalar: Value) -> Result<VReg> {
        match self.f.ty(scalar).lane() {
            Lane::Bool => self.apply(SBFM.of(Type::I64).bitfield(0, 0), Type::I64, &[scalar]),
            _ => Ok(self.reg_or_zero(scalar)),
        }
    }

    fn splat(&mut self, ty: Type, scalar: Value) -> Result<VReg> {
        let (word, source) = match self.as_lane(scalar) {
            Some((source, lane)) => (DUP.lane(ty, lane), source),
            None => (DUP_GENERAL.of(ty), self.as_general(scalar)?),
        };
        self.vector_op(word, &[source])
    }

    fn build(&mut self, ty: Type, scalars: &[Value]) -> Result<VReg> {
        let mut lanes = self.splat(ty, scalars[0])?;
        for (lane, &scalar) in (0..).zip(scalars).filter(|&(_, &scalar)| scalar != scalars[0]) {
            let (word, source) = match self.as_lane(scalar) {
                Some((source, from)) => (MOV_LANE.lane(ty, lane).at_byte(from * ty.lane().bytes()), source),
                None => (MOV_GENERAL.lane(ty, lane), self.as_general(scalar)?),
            };
            lanes = self.update(word, lanes, &[source])?;
        }
        Ok(lanes)
    }

    fn extract(&mut self, ty: Type, lanes: VReg, lane: u32) -> Result<VReg> {
        if ty.is_float() {
            return if lane == 0 { Ok(lanes) } else { self.vector_op(DUP.lane(ty, lane), &[lanes]) };
        }
        let bits = self.general_op(read_lane(ty, lane), &[lanes])?;
        if ty.is_mask() { self.general_op(UBFM.of(Type::I32).bitfield(0, 0), &[bits]) } else { Ok(bits) }
    }

    /// Leaves the result in lane 0. Pairwise steps never mix the lanes of a short vector with those above them.
    fn reduce(&mut self, op: Op, ty: Type, mut lanes: VReg) -> Result<VReg> {
        let (pairwise, across) = match op {
            Op::Add => (ADDP, Some(ADDV)),
            Op::MinS => (SMINP, Some(SMINV)),
            Op::MinU => (UMINP, Some(UMINV)),
            Op::MaxS => (SMAXP, Some(SMAXV)),
            Op::MaxU => (UMAXP, Some(UMAXV)),
            Op::FAdd => (FADDP, None),
            Op::FMin => (FMINP, None),
            Op::FMax => (FMAXP, None),
            _ => return Err(REFUSED),
        };
        if let Some(across) = across.filter(|_| ty.lanes() >= 4 && ty.bits() >= 64) {
            return self.vector_op(across.of(ty), &[lanes]);
        }
        for _ in 0..ty.lanes().ilog2() {
            lanes = self.vector_op(pairwise.of(ty), &[lanes, lanes])?;
        }
        Ok(lanes)
    }

    /// The sum of `unit << lane` over the lanes that are set. Each term must fit a byte, but for 16 lanes of unit 1.
    fn mask_bits(&mut self, mask: Value, unit: u8) -> Result<VReg> {
        let ty = self.f.ty(mask);
        let size = ty.lane().bytes() as usize;
        let weights: [u8; 16] =
            core::array::from_fn(|byte| if byte % size == 0 { unit << (byte / size % 8) } else { 0 });
        let inputs = [self.reg(mask), self.bytes(&weights)?];
        let mut terms = self.vector_op(AND_V.of(ty), &inputs)?;
        let mut summed = ty.as_int();
        if ty.lanes() == 16 {
            let upper = self.vector_op(EXT.of(ty).at_byte(8), &[terms, terms])?;
            (terms, summed) = (self.vector_op(ZIP1.of(ty), &[terms, upper])?, lanes_of(16));
        }
        let sum = self.reduce(Op::Add, summed, terms)?;
        self.extract(summed, sum, 0)
    }

    /// Looks up the shuffle for the mask, among 16 at most.
    fn compress(&mut self, ty: Type, mask: Value, vector: Value) -> Result<VReg> {
        let size = ty.lane().bytes() as u8;
        let mut shuffles = [[0; 16]; 16];
        for (bits, shuffle) in shuffles.iter_mut().enumerate() {
            let chosen = (0..ty.bytes() as u8).filter(|byte| bits >> (byte / size) & 1 != 0);
            shuffle.iter_mut().zip(chosen).for_each(|(place, byte)| *place = byte);
        }
        let table = self.s.pool(shuffles[..1 << ty.lanes()].as_flattened());
        let address = [self.s.floating(Inst(Form::Pooled(ADR.word, table)), GENERAL)?, self.mask_bits(mask, 16)?];
        let shuffle = self.vector_op(Access::vector(16).load().indexed(Extension::NONE, false), &address)?;
        let lanes = self.reg(vector);
        self.vector_op(TBL.of(recut(ty, 8)), &[lanes, shuffle])
    }
}
