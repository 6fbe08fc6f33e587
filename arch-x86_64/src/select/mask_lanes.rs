//! Masks under AVX2: vectors whose lanes are -1 or 0.

use segjit_core::codegen::{Kind, VReg};
use segjit_core::ir::{Op, Type, Value};
use segjit_core::stop::Result;

use super::draft::Draft;
use super::{Node, Select, float, lane_row, operand_size};
use crate::encode::Condition;
use crate::encode::Opcode::*;

/// How far a tree of mask logic is followed.
const DEPTH: u32 = 6;

/// An AVX2 mask, perhaps inverted. AVX2 lacks half of the comparisons, but most users can take either sense.
#[derive(Clone, Copy)]
struct Truth {
    lanes: VReg,
    inverted: bool,
}

/// Which bits of each lane the user of an AVX2 mask looks at.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Whole,
    Sign,
}

impl Need {
    /// There are blends and `movmsk`s for all lane widths but 16 bits.
    fn of(ty: Type) -> Need {
        if ty.lane_bits() == 16 { Need::Whole } else { Need::Sign }
    }
}

impl<'s, 'a> Select<'s, 'a> {
    fn truth(&mut self, mask: Value, need: Need, depth: u32) -> Result<Truth> {
        let op = self.f[mask].op;
        let is_logic = matches!(op, Op::And | Op::Or | Op::Xor | Op::Not);
        if depth > 0 && (is_logic || op.is_test()) && self.may_fuse(mask) {
            return self.derive_truth(mask, need, depth - 1);
        }
        let inner = self.f.matches(mask, Op::Not).map(|[inner]| inner);
        Ok(Truth { lanes: self.reg(inner.unwrap_or(mask)), inverted: inner.is_some() })
    }

    fn derive_truth(&mut self, mask: Value, need: Need, depth: u32) -> Result<Truth> {
        let (op, args, size) = (self.f[mask].op, self.f.args(mask), operand_size(self.f.ty(mask)));
        if op.is_test() {
            return Ok(Truth { lanes: self.compare_lanes(op, args[0], args[1], need)?, inverted: false });
        }
        let a = self.truth(args[0], need, depth)?;
        let Some(&b) = args.get(1) else { return Ok(Truth { inverted: !a.inverted, ..a }) };
        let b = self.truth(b, need, depth)?;
        let (a, b) = if b.inverted { (b, a) } else { (a, b) };
        let (opcode, inputs, inverted) = match (op, a.inverted, b.inverted) {
            (Op::Xor, ..) => (Vpxord, [a, b], a.inverted != b.inverted),
            (Op::And, false, _) | (Op::Or, _, true) => (Vpandd, [a, b], b.inverted),
            (Op::Or, false, _) | (Op::And, _, true) => (Vpord, [a, b], b.inverted),
            (Op::And, ..) => (Vpandnd, [a, b], false),
            _ => (Vpandnd, [b, a], true),
        };
        Ok(Truth { lanes: self.apply(opcode, size, inputs[0].lanes, inputs[1].lanes)?, inverted })
    }

    fn compare_lanes(&mut self, op: Op, a: Value, b: Value, need: Need) -> Result<VReg> {
        let ty = self.f.ty(a);
        let (size, row) = (operand_size(ty), lane_row(ty));
        let draft = match op {
            Op::LtS if need == Need::Sign && self.is_zero(b) => return Ok(self.reg(a)),
            Op::LtS => self.on_both(Vpcmpgtb.plus(row), size, b, a),
            Op::Eq => {
                let (a, b) = self.memory_last(a, b);
                self.on_both(Vpcmpeqb.plus(row), size, a, b)
            }
            _ => float::comparison(self, op, a, b, false),
        };
        draft.vector()
    }

    fn upright(&mut self, truth: Truth, size: u32) -> Result<VReg> {
        if !truth.inverted {
            return Ok(truth.lanes);
        }
        let ones = self.repeating(size, u64::MAX)?;
        self.apply(Vpxord, size, truth.lanes, ones)
    }

    /// A register in which only the sign of each lane is sure to be that of `mask`.
    pub fn mask_in_signs(&mut self, mask: Value) -> Result<VReg> {
        let truth = self.truth(mask, Need::Sign, DEPTH)?;
        self.upright(truth, operand_size(self.f.ty(mask)))
    }

    /// The signs of a register's lanes, or for 16-bit lanes of its bytes.
    fn signs(&mut self, lanes: VReg, ty: Type) -> Result<VReg> {
        let opcode = match ty.lane_bits() {
            32 => Vmovmskps,
            64 => Vmovmskpd,
            _ => Vpmovmskb,
        };
        self.draft(opcode, operand_size(ty)).read(lanes).general()
    }

    /// `movmsk` and a fused compare and branch are no more work than `vptest`, and serve both senses.
    pub fn test_any_lane(&mut self, mask: Value) -> Result<Draft<'_, 's, 'a>> {
        let ty = self.f.ty(mask);
        let count = if ty.lane_bits() == 16 { ty.bytes() } else { ty.lanes() };
        let all = i64::from(u32::MAX >> (32 - count));
        let truth = self.truth(mask, Need::of(ty), DEPTH)?;
        let mut bits = self.signs(truth.lanes, ty)?;
        let draft = match (truth.inverted, ty.bytes() < 16) {
            (false, false) => self.draft(Test, 4).read(bits).read(bits),
            (false, true) => self.draft(TestImm, 1).read(bits).imm(all),
            (true, is_narrow) => {
                if is_narrow {
                    bits = self.draft(AndImm, 4).imm(all).over(bits).general()?;
                }
                self.draft(CmpImm, 4).read(bits).imm(all)
            }
        };
        Ok(draft.condition(Condition::NOT_EQUAL))
    }

    /// A bit for each lane, and beyond those of a narrow vector, anything.
    pub fn lane_bits(&mut self, mask: Value) -> Result<VReg> {
        let ty = self.f.ty(mask);
        let lanes = self.mask_in_signs(mask)?;
        if ty.lane_bits() != 16 {
            return self.signs(lanes, ty);
        }
        let upper = match ty.bytes() {
            32 => self.draft(Vextracti128, 32).read(lanes).imm(1).compute(Kind::vector(16))?,
            _ => self.zero(16)?,
        };
        let bytes = self.apply(Vpacksswb, 16, lanes, upper)?;
        self.draft(Vpmovmskb, 16).read(bytes).general()
    }

    pub fn blend(&mut self, n: &Node) -> Result<VReg> {
        let truth = self.truth(n.args[0], Need::of(n.ty), DEPTH)?;
        let (then, otherwise) = if truth.inverted { (n.args[2], n.args[1]) } else { (n.args[1], n.args[2]) };
        let opcode = [Vpblendvb, Vpblendvb, Vblendvps, Vblendvpd][lane_row(n.ty) as usize];
        self.on_both(opcode, n.size, otherwise, then).read(truth.lanes).vector()
    }
}

/// A comparison, or logic on masks.
pub fn logic(s: &mut Select, n: &Node) -> Result<VReg> {
    let truth = s.derive_truth(n.value, Need::Whole, DEPTH)?;
    s.upright(truth, n.size)
}
