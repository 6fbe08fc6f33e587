//! Masks: lanes of -1 or 0 under AVX2, and the bits of a mask register under AVX-512.
//!
//! Either way, what lies beyond a mask's own lanes is unspecified. The few instructions that would see it clear it first.

use segjit_core::codegen::{Kind, VReg};
use segjit_core::error::Result;
use segjit_core::ir::{Op, Shape, Type, Value};

use super::compare::Test;
use super::draft::{Draft, Predicate, Source};
use super::{Node, Select, float, lane_row, operand_size};
use crate::encode::Condition;
use crate::encode::Opcode::{
    self, AndImm, Kandb, Kandnb, KmovbFromGpr, KmovbToGpr, Knotb, Korb, Kortestb, Kshiftlb, Kshiftrb, Ktestb, Kunpckbw,
    Kxorb,
};
use crate::encode::Opcode::{
    Bzhi, CmpImm, MovzxByte, Neg, TestImm, Vblendvpd, Vblendvps, Vextracti128, VmovdFromGpr, Vmovmskpd, Vmovmskps,
    Vpacksswb, Vpandd, Vpandnd, Vpblendmb, Vpblendvb, Vpbroadcastd, Vpcmpb, Vpcmpeqb, Vpcmpgtb, Vpcmpub, Vpmaxub,
    Vpminub, Vpmovmskb, Vpord, Vptestmb, Vptestnmb, Vpxord,
};

/// How far a tree of mask logic is followed.
const DEPTH: u32 = 6;

pub fn all_lanes(ty: Type) -> u64 {
    u64::MAX >> (64 - ty.lanes())
}

/// The place of a count of lanes in a family of mask opcodes: `b`, `w`, `d`, `q`.
fn mask_row(ty: Type) -> u32 {
    ty.lanes().ilog2().saturating_sub(3)
}

fn is_comparison(op: Op) -> bool {
    matches!(op.shape(), Shape::IntTest | Shape::FloatTest)
}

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

// AVX2
impl Select<'_, '_> {
    fn truth(&mut self, mask: Value, need: Need, depth: u32) -> Result<Truth> {
        let op = self.f[mask].op;
        let is_logic = matches!(op, Op::And | Op::Or | Op::Xor | Op::Not);
        if depth > 0 && (is_logic || is_comparison(op)) && self.may_fuse(mask) {
            return self.derive_truth(mask, need, depth - 1);
        }
        let inner = self.f.matches(mask, Op::Not).map(|[inner]| inner);
        Ok(Truth { lanes: self.reg(inner.unwrap_or(mask)), inverted: inner.is_some() })
    }

    fn derive_truth(&mut self, mask: Value, need: Need, depth: u32) -> Result<Truth> {
        let (op, args, size) = (self.f[mask].op, self.f.args(mask), operand_size(self.f.ty(mask)));
        if is_comparison(op) {
            return self.compare_lanes(op, args[0], args[1], need);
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
        Ok(Truth { lanes: self.apply(opcode, size, &inputs.map(|input| input.lanes))?, inverted })
    }

    fn compare_lanes(&mut self, op: Op, a: Value, b: Value, need: Need) -> Result<Truth> {
        let ty = self.f.ty(a);
        let (size, row) = (operand_size(ty), lane_row(ty));
        let (opcode, (first, last), inverted) = match op {
            Op::LtS if need == Need::Sign && self.is_zero(b) => {
                return Ok(Truth { lanes: self.reg(a), inverted: false });
            }
            Op::LeS if need == Need::Sign && self.is_zero(a) => {
                return Ok(Truth { lanes: self.reg(b), inverted: true });
            }
            Op::Eq | Op::Ne => (Vpcmpeqb, self.memory_last(a, b), op == Op::Ne),
            Op::LtS => (Vpcmpgtb, (b, a), false),
            Op::LeS => (Vpcmpgtb, (a, b), true),
            Op::LtU => return self.at_most(b, a, true),
            Op::LeU => return self.at_most(a, b, false),
            _ => {
                let draft = float::comparison(self, op, a, b, false);
                return Ok(Truth { lanes: self.vector(draft)?, inverted: false });
            }
        };
        let first = self.reg(first);
        let draft = self.on_both(opcode.plus(row), size, first, last);
        Ok(Truth { lanes: self.vector(draft)?, inverted })
    }

    /// Unsigned `a <= b` holds if `a` is the minimum, or `b` the maximum. One of them is read only once.
    fn at_most(&mut self, a: Value, b: Value, inverted: bool) -> Result<Truth> {
        let ty = self.f.ty(a);
        let (size, row) = (operand_size(ty), lane_row(ty));
        let (kept, other) = self.memory_last(a, b);
        let (opcode, kept) = (if kept == a { Vpminub } else { Vpmaxub }.plus(row), self.reg(kept));
        let draft = self.on_both(opcode, size, kept, other);
        let extreme = self.vector(draft)?;
        Ok(Truth { lanes: self.apply(Vpcmpeqb.plus(row), size, &[extreme, kept])?, inverted })
    }

    fn upright(&mut self, truth: Truth, size: u32) -> Result<VReg> {
        if !truth.inverted {
            return Ok(truth.lanes);
        }
        let ones = self.repeating(size, u64::MAX)?;
        self.apply(Vpxord, size, &[truth.lanes, ones])
    }

    /// The signs of a register's lanes, or for 16-bit lanes of its bytes.
    fn signs(&mut self, lanes: VReg, ty: Type) -> Result<VReg> {
        let opcode = match ty.lane_bits() {
            32 => Vmovmskps,
            64 => Vmovmskpd,
            _ => Vpmovmskb,
        };
        self.general(Draft::new(opcode, operand_size(ty)).read(lanes))
    }

    /// `movmsk` and a fused compare and branch are no more work than `vptest`, and serve both senses.
    fn test_any_lane(&mut self, mask: Value) -> Result<Test> {
        let ty = self.f.ty(mask);
        let count = if ty.lane_bits() == 16 { ty.bytes() } else { ty.lanes() };
        let all = i64::from(u32::MAX >> (32 - count));
        let truth = self.truth(mask, Need::of(ty), DEPTH)?;
        let mut bits = self.signs(truth.lanes, ty)?;
        let draft = match (truth.inverted, ty.bytes() < 16) {
            (false, false) => Draft::new(Opcode::Test, 4).read(bits).read(bits),
            (false, true) => Draft::new(TestImm, 1).read(bits).imm(all),
            (true, is_narrow) => {
                if is_narrow {
                    bits = self.general(Draft::new(AndImm, 4).imm(all).over(bits))?;
                }
                Draft::new(CmpImm, 4).read(bits).imm(all)
            }
        };
        Ok(Test::new(draft, Condition::NOT_EQUAL))
    }

    /// A bit for each lane, and beyond those of a narrow vector, anything.
    pub fn lane_bits(&mut self, mask: Value) -> Result<VReg> {
        let ty = self.f.ty(mask);
        let truth = self.truth(mask, Need::Sign, DEPTH)?;
        let lanes = self.upright(truth, operand_size(ty))?;
        if ty.lane_bits() != 16 {
            return self.signs(lanes, ty);
        }
        let upper = match ty.bytes() {
            32 => self.compute(Kind::vector(16), Draft::new(Vextracti128, 32).read(lanes).imm(1))?,
            _ => self.zero(16)?,
        };
        let bytes = self.apply(Vpacksswb, 16, &[lanes, upper])?;
        self.general(Draft::new(Vpmovmskb, 16).read(bytes))
    }

    fn blend(&mut self, n: &Node) -> Result<VReg> {
        let has_zero = self.is_zero(n.args[1]) || self.is_zero(n.args[2]);
        let truth = self.truth(n.args[0], if has_zero { Need::Whole } else { Need::of(n.ty) }, DEPTH)?;
        let (then, otherwise) = if truth.inverted { (n.args[2], n.args[1]) } else { (n.args[1], n.args[2]) };
        let draft = if self.is_zero(otherwise) {
            self.on_both(Vpandd, n.size(), truth.lanes, then)
        } else if self.is_zero(then) {
            self.on_both(Vpandnd, n.size(), truth.lanes, otherwise)
        } else {
            let opcode = [Vpblendvb, Vpblendvb, Vblendvps, Vblendvpd][lane_row(n.ty) as usize];
            let otherwise = self.reg(otherwise);
            self.on_both(opcode, n.size(), otherwise, then).read(truth.lanes)
        };
        self.vector(draft)
    }
}

// AVX-512
impl Select<'_, '_> {
    fn unresized(&self, mut mask: Value) -> Value {
        while let Some([inner]) = self.f.matches(mask, Op::ResizeMask) {
            mask = inner;
        }
        mask
    }

    /// Whether the lanes of an instruction under one of these masks are exactly those of the other.
    pub fn is_same_mask(&self, a: Value, b: Value) -> bool {
        self.unresized(a) == self.unresized(b)
    }

    /// Whether the bits beyond the lanes of `mask` are known to be zero.
    fn is_clean(&self, mask: Value, depth: u32) -> bool {
        let mask = self.unresized(mask);
        let operand_is_clean = |&arg: &Value| depth > 0 && self.is_clean(arg, depth - 1);
        match (self.f[mask].op, self.f.args(mask)) {
            (Op::Prefix | Op::Const, _) => true,
            (Op::And, args) => args.iter().any(operand_is_clean),
            (Op::Or | Op::Xor, args) => args.iter().all(operand_is_clean),
            (op, _) => is_comparison(op) && self.f.ty(mask).bytes() >= 16,
        }
    }

    fn clean(&mut self, mask: Value) -> Result<VReg> {
        let (ty, bits) = (self.f.ty(mask), self.reg(mask));
        if self.is_clean(mask, 2) {
            return Ok(bits);
        }
        let all = self.mask_constant(all_lanes(ty))?;
        self.on_masks(Kandb, ty, &[bits, all])
    }

    fn on_masks(&mut self, first: Opcode, ty: Type, inputs: &[VReg]) -> Result<VReg> {
        let draft = Draft::new(first.plus(mask_row(ty)), 16);
        self.compute(Kind::MASK, inputs.iter().fold(draft, |draft, &input| draft.read(input)))
    }

    fn compare_to_mask(&mut self, comparison: Value) -> Draft {
        let (op, args) = (self.f[comparison].op, self.f.args(comparison));
        if op.shape() == Shape::FloatTest {
            return float::comparison(self, op, args[0], args[1], true);
        }
        let ty = self.f.ty(args[0]);
        let (size, row) = (operand_size(ty), lane_row(ty));
        if matches!(op, Op::Eq | Op::Ne) && self.is_zero(args[1]) && !self.is_in_memory(args[0]) {
            let opcode = if op == Op::Eq { Vptestnmb } else { Vptestmb }.plus(row);
            let (a, b) = self.fused(args[0], Op::And).map_or((args[0], args[0]), |[a, b]| self.memory_last(a, b));
            let first = self.reg(a);
            return if a == b {
                Draft::new(opcode, size).read(first).read(first)
            } else {
                self.on_both(opcode, size, first, b)
            };
        }
        let (first, last) = self.memory_last(args[0], args[1]);
        let predicate = match (op, first == args[0]) {
            (Op::Eq, _) => 0,
            (Op::Ne, _) => 4,
            (Op::LtS | Op::LtU, true) => 1,
            (Op::LtS | Op::LtU, false) => 6,
            (_, true) => 2,
            (_, false) => 5,
        };
        let (opcode, first) = (if matches!(op, Op::LtU | Op::LeU) { Vpcmpub } else { Vpcmpb }, self.reg(first));
        self.on_both(opcode.plus(row), size, first, last).imm(predicate)
    }

    /// `mask & comparison` as one instruction, which may also read memory under that mask.
    fn compare_under(&mut self, comparison: Value, mask: Value) -> Result<VReg> {
        let bits = self.reg(mask);
        self.live_lanes = Some((mask, Predicate { mask: bits, otherwise: VReg::NONE }));
        let draft = self.compare_to_mask(comparison);
        self.live_lanes = None;
        self.compute(Kind::MASK, draft.under(bits))
    }

    fn mask_and(&mut self, ty: Type, a: Value, b: Value) -> Result<VReg> {
        // The later operand first: the other is then ready sooner.
        let orders = [(a.max(b), a.min(b)), (a.min(b), a.max(b))];
        if let Some(&(x, y)) = orders.iter().find(|(x, _)| is_comparison(self.f[*x].op) && self.may_fuse(*x)) {
            return self.compare_under(x, y);
        }
        let inverted = orders.iter().find_map(|&(x, y)| self.f.matches(x, Op::Not).map(|[x]| (Kandnb, x, y)));
        let (opcode, a, b) = inverted.unwrap_or((Kandb, a, b));
        let inputs = [self.reg(a), self.reg(b)];
        self.on_masks(opcode, ty, &inputs)
    }

    fn test_any_bit(&mut self, mask: Value) -> Result<Test> {
        let ty = self.f.ty(mask);
        let (mut opcode, mut condition) = (Kortestb, Condition::NOT_EQUAL);
        let [a, b] = if ty.lanes() < 8 && !self.is_clean(mask, 2) {
            opcode = Ktestb;
            [self.reg(mask), self.mask_constant(all_lanes(ty))?]
        } else if let Some([inner]) = self.fused(mask, Op::Not) {
            condition = Condition::ABOVE_OR_EQUAL;
            [self.reg(inner); 2]
        } else {
            self.fused(mask, Op::Or).unwrap_or([mask; 2]).map(|operand| self.reg(operand))
        };
        Ok(Test::new(Draft::new(opcode.plus(mask_row(ty)), 16).read(a).read(b), condition))
    }

    fn blend_under_mask(&mut self, n: &Node) -> Result<VReg> {
        let (mut mask, mut then, mut otherwise) = (n.args[0], n.args[1], n.args[2]);
        if let Some([inner]) = self.fused(mask, Op::Not) {
            (mask, then, otherwise) = (inner, otherwise, then);
        }
        let bits = self.reg(mask);
        let is_zeroing = self.is_zero(otherwise);
        let predicate = Predicate { mask: bits, otherwise: if is_zeroing { VReg::NONE } else { self.reg(otherwise) } };
        if self.takes_predicate(then) {
            return self.predicated(then, mask, predicate);
        }
        let opcode = Vpblendmb.plus(lane_row(n.ty));
        self.live_lanes = Some((mask, predicate));
        let source = self.source(then, opcode, n.size());
        self.live_lanes = None;
        let draft = match (source, is_zeroing) {
            (_, false) => Draft::new(opcode, n.size()).read(predicate.otherwise).source(source).under(bits),
            (Source::Reg(input), true) => Draft::new(opcode, n.size()).read(input).read(input).zeroing(bits),
            (_, true) => Draft::new(opcode, n.size()).read(self.zero(n.size())?).source(source).under(bits),
        };
        self.vector(draft)
    }
}

impl Select<'_, '_> {
    pub fn test_any(&mut self, mask: Value) -> Result<Test> {
        if self.has_avx512() { self.test_any_bit(mask) } else { self.test_any_lane(mask) }
    }

    /// The mask for an access of `ty`, which must not reach the rest of the register.
    pub fn memory_mask(&mut self, mask: Value, ty: Type) -> Result<VReg> {
        if self.has_avx512() {
            return if ty.bytes() < 16 { self.clean(mask) } else { Ok(self.reg(mask)) };
        }
        let truth = self.truth(mask, Need::Sign, DEPTH)?;
        let lanes = self.upright(truth, operand_size(ty))?;
        if ty.bytes() < 16 { self.apply(Opcode::Vmovq, 16, &[lanes]) } else { Ok(lanes) }
    }
}

/// A comparison, or logic on masks.
pub fn logic(s: &mut Select, n: &Node) -> Result<VReg> {
    if !s.has_avx512() {
        let truth = s.derive_truth(n.value, Need::Whole, DEPTH)?;
        return s.upright(truth, n.size());
    }
    let first = match n.op {
        Op::And => return s.mask_and(n.ty, n.args[0], n.args[1]),
        Op::Or => Korb,
        Op::Xor => Kxorb,
        Op::Not => Knotb,
        _ => {
            let draft = s.compare_to_mask(n.value);
            return s.compute(Kind::MASK, draft);
        }
    };
    let inputs = [s.reg(n.args[0]), s.reg(n.args[n.args.len() - 1])];
    s.on_masks(first, n.ty, &inputs[..n.args.len()])
}

pub fn select(s: &mut Select, n: &Node) -> Result<VReg> {
    match float::select_as_extreme(s, n) {
        Some(draft) => s.vector(draft),
        None if s.has_avx512() => s.blend_under_mask(n),
        None => s.blend(n),
    }
}

pub fn to_lanes(s: &mut Select, n: &Node) -> Result<VReg> {
    let mask = s.reg(n.args[0]);
    s.apply(n.opcode, n.size(), &[mask])
}

pub fn from_lanes(s: &mut Select, n: &Node) -> Result<VReg> {
    let draft = Draft::new(n.opcode, n.size()).read(s.reg(n.args[0]));
    s.compute(Kind::MASK, draft)
}

pub fn to_bits(s: &mut Select, n: &Node) -> Result<VReg> {
    let (mask, ty) = (n.args[0], s.f.ty(n.args[0]));
    let (bits, is_exact) = if s.has_avx512() {
        let draft = Draft::new(KmovbToGpr.plus(mask_row(ty)), 16).read(s.reg(mask));
        (s.general(draft)?, ty.lanes() >= 8 || s.is_clean(mask, 2))
    } else {
        (s.lane_bits(mask)?, ty.bytes() >= 16)
    };
    if is_exact { Ok(bits) } else { s.general(Draft::new(AndImm, 4).imm(all_lanes(ty) as i64).over(bits)) }
}

pub fn from_bits(s: &mut Select, n: &Node) -> Result<VReg> {
    let bits = s.reg(n.args[0]);
    s.on_masks(KmovbFromGpr, n.ty, &[bits])
}

pub fn prefix(s: &mut Select, n: &Node) -> Result<VReg> {
    let draft = Draft::new(Bzhi, 8).read(s.integer(-1)?).read(s.reg(n.args[0]));
    let bits = s.general(draft)?;
    s.on_masks(KmovbFromGpr, n.ty, &[bits])
}

pub fn splat(s: &mut Select, n: &Node) -> Result<VReg> {
    let draft = Draft::new(MovzxByte, 4).read(s.reg(n.args[0]));
    let one = s.general(draft)?;
    let bits = s.general(Draft::new(Neg, 8).over(one))?;
    if s.has_avx512() {
        return s.on_masks(KmovbFromGpr, n.ty, &[bits]);
    }
    let lane = s.vector(Draft::new(VmovdFromGpr, 4).read(bits))?;
    s.apply(Vpbroadcastd, n.size(), &[lane])
}

pub fn part(s: &mut Select, n: &Node) -> Result<VReg> {
    let whole = s.reg(n.args[0]);
    if n.imm == 0 {
        return Ok(whole);
    }
    s.compute(Kind::MASK, Draft::new(Kshiftrb.plus(mask_row(s.f.ty(n.args[0]))), 16).read(whole).imm(n.imm))
}

pub fn concat(s: &mut Select, n: &Node) -> Result<VReg> {
    let (half, high) = (s.f.ty(n.args[0]), s.reg(n.args[1]));
    if half.lanes() >= 8 {
        let low = s.reg(n.args[0]);
        return s.on_masks(Kunpckbw, half, &[high, low]);
    }
    let high = s.compute(Kind::MASK, Draft::new(Kshiftlb, 16).read(high).imm(half.lanes().into()))?;
    let low = s.clean(n.args[0])?;
    s.on_masks(Korb, n.ty, &[low, high])
}
