//! Masks under AVX-512: the bits of a mask register.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Op, Shape, Type, Value};
use segjit_core::stop::Result;

use super::draft::{Draft, Predicate};
use super::{Node, Select, float, lane_row, operand_size};
use crate::encode::Condition;
use crate::encode::Opcode::{self, *};

pub fn all_lanes(ty: Type) -> u64 {
    u64::MAX >> (64 - ty.lanes())
}

/// The place of a count of lanes in a family of mask opcodes: `b`, `w`, `d`, `q`.
pub fn mask_row(ty: Type) -> u32 {
    ty.lanes().ilog2().saturating_sub(3)
}

impl<'s, 'a> Select<'s, 'a> {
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
    pub fn is_clean(&self, mask: Value, depth: u32) -> bool {
        let mask = self.unresized(mask);
        let operand_is_clean = |&arg: &Value| depth > 0 && self.is_clean(arg, depth - 1);
        match (self.f[mask].op, self.f.args(mask)) {
            (Op::Prefix | Op::Const, _) => true,
            (Op::And, args) => args.iter().any(operand_is_clean),
            (Op::Or | Op::Xor, args) => args.iter().all(operand_is_clean),
            (op, _) => op.is_test() && self.f.ty(mask).bytes() >= 16,
        }
    }

    pub fn clean(&mut self, mask: Value) -> Result<VReg> {
        let (ty, bits) = (self.f.ty(mask), self.reg(mask));
        if self.is_clean(mask, 2) {
            return Ok(bits);
        }
        let all = self.mask_constant(all_lanes(ty))?;
        self.on_masks(Kandb, ty).read(bits).read(all).mask()
    }

    pub fn on_masks(&mut self, first: Opcode, ty: Type) -> Draft<'_, 's, 'a> {
        self.draft(first.plus(mask_row(ty)), 16)
    }

    fn compare_to_mask(&mut self, comparison: Value) -> Draft<'_, 's, 'a> {
        let (op, left, right) = (self.f[comparison].op, self.f.arg(comparison, 0), self.f.arg(comparison, 1));
        if op.shape() == Shape::FloatTest {
            return float::comparison(self, op, left, right, true);
        }
        let ty = self.f.ty(left);
        let (size, row) = (operand_size(ty), lane_row(ty));
        if matches!(op, Op::Eq | Op::Ne) && self.is_zero(right) && !self.is_in_memory(left) {
            let opcode = if op == Op::Eq { Vptestnmb } else { Vptestmb }.plus(row);
            let (a, b) = self.fused(left, Op::And).map_or((left, left), |[a, b]| self.memory_last(a, b));
            let draft = self.draft(opcode, size).read(a);
            return if a == b { draft.read(a) } else { draft.source(b) };
        }
        let (first, last) = self.memory_last(left, right);
        let predicate = match (op, first == left) {
            (Op::Eq, _) => 0,
            (Op::Ne, _) => 4,
            (Op::LtS | Op::LtU, true) => 1,
            (Op::LtS | Op::LtU, false) => 6,
            (_, true) => 2,
            (_, false) => 5,
        };
        let opcode = if matches!(op, Op::LtU | Op::LeU) { Vpcmpub } else { Vpcmpb };
        self.on_both(opcode.plus(row), size, first, last).imm(predicate)
    }

    /// `mask & comparison` as one instruction, which may also read memory under that mask.
    fn compare_under(&mut self, comparison: Value, mask: Value) -> Result<VReg> {
        let bits = self.reg(mask);
        let predicate = Predicate { mask: bits, otherwise: VReg::NONE };
        self.under(mask, predicate, |s| s.compare_to_mask(comparison).under(bits).mask())
    }

    fn mask_and(&mut self, ty: Type, a: Value, b: Value) -> Result<VReg> {
        // The later operand first: the other is then ready sooner.
        let orders = [(a.max(b), a.min(b)), (a.min(b), a.max(b))];
        if let Some(&(x, y)) = orders.iter().find(|(x, _)| self.f[*x].op.is_test() && self.may_fuse(*x)) {
            return self.compare_under(x, y);
        }
        let inverted = orders.iter().find_map(|&(x, y)| self.f.matches(x, Op::Not).map(|[x]| (Kandnb, x, y)));
        let (opcode, a, b) = inverted.unwrap_or((Kandb, a, b));
        self.on_masks(opcode, ty).read(a).read(b).mask()
    }

    pub fn test_any_bit(&mut self, mask: Value) -> Result<Draft<'_, 's, 'a>> {
        let ty = self.f.ty(mask);
        let (mut opcode, mut condition) = (Kortestb, Condition::NOT_EQUAL);
        let [a, b] = if ty.lanes() < 8 && !self.is_clean(mask, 2) {
            opcode = Ktestb;
            [self.reg(mask), self.mask_constant(all_lanes(ty))?]
        } else if let Some([inner]) = self.fused(mask, Op::Not) {
            condition = Condition::ABOVE_OR_EQUAL;
            [self.reg(inner); 2]
        } else {
            let [a, b] = self.fused(mask, Op::Or).unwrap_or([mask; 2]);
            [self.reg(a), self.reg(b)]
        };
        Ok(self.on_masks(opcode, ty).read(a).read(b).condition(condition))
    }

    pub fn blend_under_mask(&mut self, n: &Node) -> Result<VReg> {
        let (mut mask, mut then, mut otherwise) = (n.args[0], n.args[1], n.args[2]);
        if let Some([inner]) = self.fused(mask, Op::Not) {
            (mask, then, otherwise) = (inner, otherwise, then);
        }
        let bits = self.reg(mask);
        let is_zeroing = self.is_zero(otherwise);
        let predicate = Predicate { mask: bits, otherwise: if is_zeroing { VReg::NONE } else { self.reg(otherwise) } };
        if self.takes_predicate(then) {
            return self.under(mask, predicate, |s| s.value(then));
        }
        let row = lane_row(n.ty);
        self.under(mask, predicate, |s| {
            let draft = match is_zeroing {
                true => s.draft(Vmovdqu8.plus(2 * row), n.size).zeroing(bits),
                false => s.draft(Vpblendmb.plus(row), n.size).read(predicate.otherwise).under(bits),
            };
            draft.source(then).vector()
        })
    }
}

/// A comparison, or logic on masks.
pub fn logic(s: &mut Select, n: &Node) -> Result<VReg> {
    let first = match n.op {
        Op::And => return s.mask_and(n.ty, n.args[0], n.args[1]),
        Op::Or => Korb,
        Op::Xor => Kxorb,
        Op::Not => Knotb,
        _ => return s.compare_to_mask(n.value).mask(),
    };
    n.operands.iter().fold(s.on_masks(first, n.ty), |draft, &operand| draft.read(operand)).mask()
}

pub fn to_lanes(s: &mut Select, n: &Node) -> Result<VReg> {
    s.draft(n.opcode, n.size).read(n.args[0]).vector()
}

pub fn from_lanes(s: &mut Select, n: &Node) -> Result<VReg> {
    s.draft(n.opcode, n.size).read(n.args[0]).mask()
}

pub fn from_bits(s: &mut Select, n: &Node) -> Result<VReg> {
    s.on_masks(KmovbFromGpr, n.ty).read(n.args[0]).mask()
}

pub fn prefix(s: &mut Select, n: &Node) -> Result<VReg> {
    let ones = s.integer(-1)?;
    let bits = s.draft(Bzhi, 8).read(ones).read(n.args[0]).general()?;
    s.on_masks(KmovbFromGpr, n.ty).read(bits).mask()
}

pub fn part(s: &mut Select, n: &Node) -> Result<VReg> {
    let whole = s.reg(n.args[0]);
    if n.imm == 0 {
        return Ok(whole);
    }
    s.on_masks(Kshiftrb, s.f.ty(n.args[0])).read(whole).imm(n.imm).mask()
}

pub fn concat(s: &mut Select, n: &Node) -> Result<VReg> {
    let (half, high) = (s.f.ty(n.args[0]), s.reg(n.args[1]));
    if half.lanes() >= 8 {
        let low = s.reg(n.args[0]);
        return s.on_masks(Kunpckbw, half).read(high).read(low).mask();
    }
    let high = s.draft(Kshiftlb, 16).read(high).imm(half.lanes().into()).mask()?;
    let low = s.clean(n.args[0])?;
    s.on_masks(Korb, n.ty).read(low).read(high).mask()
}
