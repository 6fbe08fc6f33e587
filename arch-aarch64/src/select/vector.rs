//! Vector operations that work lane by lane. A mask is a vector whose lanes are all ones or all zeros.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Op, Shape, Type, Value};
use segjit_core::stop::Result;

use super::{Node, REFUSED, Select, VECTOR, recut};
use crate::encode::Opcode;
use crate::encode::table::*;
use crate::inst::{Form, Inst};

impl Select<'_, '_> {
    pub(super) fn vector(&mut self, node: Node) -> Result<VReg> {
        let Node { value, op, ty, a, b } = node;
        if let Some(opcode) = plain(op) {
            return self.apply(opcode.of(ty), ty, self.f.args(value));
        }
        match op {
            Op::Bitcast | Op::Pad | Op::MaskToLanes | Op::LanesToMask => Ok(self.reg(a)),
            Op::Add | Op::Sub => self.add_lanes(node),
            Op::And | Op::Or => self.logic_of_lanes(node),
            Op::Shl | Op::ShrS | Op::ShrU => self.shift_lanes(node),
            Op::Select => self.blend(a, b, self.f.arg(value, 2)),
            Op::Fma => self.fused_multiply_add(node),
            Op::Bswap => {
                let bytes = self.reg(a);
                self.swap_bytes(ty, bytes)
            }
            Op::Ctz => {
                let mirrored = self.apply(RBIT_V.of(ty), ty, &[a])?;
                let reversed = self.swap_bytes(ty, mirrored)?;
                self.vector_op(CLZ_V.of(ty), &[reversed])
            }
            Op::Ne if self.f.constant(b) == Some(0) => {
                let and = self.fusable(a, Op::And).map_or([a, a], |and| [and.a, and.b]);
                self.apply(CMTST.of(ty), ty, &and)
            }
            Op::Ne | Op::FNe => self.invert_complement(value),
            _ if matches!(op.shape(), Shape::IntTest | Shape::FloatTest) => self.compare_lanes(node),
            _ => self.change_width(node),
        }
    }

    fn swap_bytes(&mut self, ty: Type, lanes: VReg) -> Result<VReg> {
        let opcode = match ty.lane_bits() {
            8 => return Ok(lanes),
            16 => REV16_V,
            32 => REV32,
            _ => REV64,
        };
        self.vector_op(opcode.of(recut(ty, 8)), &[lanes])
    }

    fn add_lanes(&mut self, node: Node) -> Result<VReg> {
        let Node { op, ty, a, b, .. } = node;
        let is_sum = op == Op::Add;
        if !is_sum && self.f.constant(a) == Some(0) {
            return self.apply(NEG.of(ty), ty, &[b]);
        } else if let Some(result) = self.add_widening(node) {
            return result;
        }
        // An accumulating form overwrites its addend, so it saves nothing if that must be copied first.
        for (addend, term) in node.orders().filter(|&(addend, _)| self.f.constant(addend).is_none()) {
            if let Some(product) = self.fusable(term, Op::Mul) {
                let (addend, factors) = (self.reg(addend), [self.reg(product.a), self.reg(product.b)]);
                return self.update(if is_sum { MLA } else { MLS }.of(ty), addend, &factors);
            }
            for (shift, opcode) in [(Op::ShrS, SSRA), (Op::ShrU, USRA)] {
                if let Some((shifted, count)) = self.shift_by_constant(term, shift)
                    && is_sum
                    && self.s.may_fuse(term)
                {
                    let (addend, shifted) = (self.reg(addend), self.reg(shifted));
                    return self.update(opcode.right_by(ty, count), addend, &[shifted]);
                }
            }
        }
        self.apply(if is_sum { ADD_V } else { SUB_V }.of(ty), ty, &[a, b])
    }

    fn fused_multiply_add(&mut self, node: Node) -> Result<VReg> {
        let negated =
            [(node.a, node.b), (node.b, node.a)].into_iter().find_map(|(x, y)| Some((self.fusable(x, Op::FNeg)?.a, y)));
        let (opcode, (x, y)) = negated.map_or((FMLA, (node.a, node.b)), |factors| (FMLS, factors));
        let (addend, factors) = (self.reg(self.f.arg(node.value, 2)), [self.reg(x), self.reg(y)]);
        self.update(opcode.of(node.ty), addend, &factors)
    }

    /// Whether the complement of `value` is cheaper than it is.
    fn is_inverted(&self, value: Value) -> bool {
        const DEEPEST_TREE: u32 = 3;
        self.is_inverted_within(value, DEEPEST_TREE)
    }

    fn is_inverted_within(&self, value: Value, depth: u32) -> bool {
        let Node { op, a, b, .. } = self.node(value);
        match op {
            Op::Not => true,
            _ if !self.s.may_fuse(value) => false,
            Op::Ne => self.f.constant(b) != Some(0),
            Op::And | Op::Or => depth > 0 && [a, b].iter().all(|&side| self.is_inverted_within(side, depth - 1)),
            _ => op == Op::FNe,
        }
    }

    /// The complement of a value that [`Self::is_inverted`].
    fn complement(&mut self, value: Value) -> Result<VReg> {
        let node = self.node(value);
        match node.op {
            Op::Not => Ok(self.reg(node.a)),
            Op::And | Op::Or => {
                let inputs = [self.complement(node.a)?, self.complement(node.b)?];
                self.vector_op(if node.op == Op::And { ORR_V } else { AND_V }.of(node.ty), &inputs)
            }
            _ => self.compare_lanes(node),
        }
    }

    fn invert_complement(&mut self, value: Value) -> Result<VReg> {
        let complement = self.complement(value)?;
        self.vector_op(MVN_V.of(self.f.ty(value)), &[complement])
    }

    fn logic_of_lanes(&mut self, node: Node) -> Result<VReg> {
        let Node { value, op, ty, a, b } = node;
        if self.is_inverted(a) && self.is_inverted(b) {
            return self.invert_complement(value);
        }
        for (other, term) in node.orders() {
            if self.is_inverted(term) {
                let inputs = [self.reg(other), self.complement(term)?];
                return self.vector_op(if op == Op::And { BIC_V } else { ORN_V }.of(ty), &inputs);
            }
            // The two halves of a rotation: the left shift clears just the bits that `sri` inserts.
            if let Some((shifted, right)) = self.shift_by_constant(term, Op::ShrU)
                && self.shift_by_constant(other, Op::Shl).is_some_and(|(_, left)| left + right == ty.lane_bits())
                && op == Op::Or
            {
                let (high, shifted) = (self.reg(other), self.reg(shifted));
                return self.update(SRI.right_by(ty, right), high, &[shifted]);
            }
        }
        self.apply(if op == Op::And { AND_V } else { ORR_V }.of(ty), ty, &[a, b])
    }

    fn blend(&mut self, mask: Value, chosen: Value, otherwise: Value) -> Result<VReg> {
        let inputs = match self.is_inverted(mask) {
            true => [self.complement(mask)?, self.reg(otherwise), self.reg(chosen)],
            false => [self.reg(mask), self.reg(chosen), self.reg(otherwise)],
        };
        self.s.compute(Inst(Form::Blend), VECTOR, &inputs)
    }

    /// Shifts by a register go left, or right if the count is negative.
    fn shift_lanes(&mut self, Node { value, op, ty, a, b }: Node) -> Result<VReg> {
        match (op, self.shift_by_constant(value, op)) {
            // Both pipes add, and only one shifts.
            (Op::Shl, Some((_, 1))) => self.apply(ADD_V.of(ty), ty, &[a, a]),
            (Op::Shl, Some((_, count))) => self.shift_left_widening(ty, a, count),
            (Op::ShrS, Some((_, count))) if count == ty.lane_bits() - 1 => self.apply(CMLT_ZERO.of(ty), ty, &[a]),
            (_, Some((_, count))) => self.apply(if op == Op::ShrS { SSHR } else { USHR }.right_by(ty, count), ty, &[a]),
            (Op::Shl, None) => self.apply(USHL.of(ty), ty, &[a, b]),
            _ => {
                let inputs = [self.reg(a), self.apply(NEG.of(ty), ty, &[b])?];
                self.vector_op(if op == Op::ShrS { SSHL } else { USHL }.of(ty), &inputs)
            }
        }
    }

    /// For `Ne` and `FNe` this gives the complement. The instructions test for greater, so the operands change places.
    fn compare_lanes(&mut self, Node { op, ty, a, b, .. }: Node) -> Result<VReg> {
        let is_zero = |value: Value| self.f.constant(value) == Some(0);
        let (opcode, operands): (Opcode, &[Value]) = match op {
            Op::Eq | Op::Ne if is_zero(b) => (CMEQ_ZERO, &[a]),
            Op::LtS if is_zero(b) => (CMLT_ZERO, &[a]),
            Op::LeS if is_zero(b) => (CMLE_ZERO, &[a]),
            Op::LtS if is_zero(a) => (CMGT_ZERO, &[b]),
            Op::LeS if is_zero(a) => (CMGE_ZERO, &[b]),
            Op::Eq | Op::Ne => (CMEQ, &[a, b]),
            Op::LtS => (CMGT, &[b, a]),
            Op::LeS => (CMGE, &[b, a]),
            Op::LtU => (CMHI, &[b, a]),
            Op::LeU => (CMHS, &[b, a]),
            Op::FEq | Op::FNe => (FCMEQ, &[a, b]),
            Op::FLt => (FCMGT, &[b, a]),
            Op::FLe => (FCMGE, &[b, a]),
            _ => return Err(REFUSED),
        };
        self.apply(opcode.of(ty), ty, operands)
    }
}

/// The instruction for an operation that is just that.
fn plain(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::Xor => EOR_V,
        Op::Not => MVN_V,
        Op::MinS => SMIN,
        Op::MinU => UMIN,
        Op::MaxS => SMAX,
        Op::MaxU => UMAX,
        Op::Abs => ABS,
        Op::Clz => CLZ_V,
        Op::SatAddS => SQADD,
        Op::SatAddU => UQADD,
        Op::SatSubS => SQSUB,
        Op::SatSubU => UQSUB,
        Op::AverageU => URHADD,
        Op::DistanceS => SABD,
        Op::DistanceU => UABD,
        Op::FAdd => FADD_V,
        Op::FSub => FSUB_V,
        Op::FMul => FMUL_V,
        Op::FDiv => FDIV_V,
        Op::FMin => FMIN_V,
        Op::FMax => FMAX_V,
        Op::FNeg => FNEG_V,
        Op::FAbs => FABS_V,
        Op::Sqrt => FSQRT_V,
        Op::Floor => FRINTM_V,
        Op::Ceil => FRINTP_V,
        Op::Trunc => FRINTZ_V,
        Op::Round => FRINTN_V,
        Op::IntToFloatS => SCVTF_V,
        Op::IntToFloatU => UCVTF_V,
        Op::FloatToIntS | Op::FloatToIntUnchecked => FCVTZS_V,
        Op::FloatToIntU => FCVTZU_V,
        Op::Lookup => TBL,
        _ => return None,
    })
}
