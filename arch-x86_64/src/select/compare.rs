//! Conditions in the flags, and what uses them: branches, `setcc` and `cmov`.

use segjit_core::codegen::{Kind, VReg};
use segjit_core::ir::{Op, Shape, Value};
use segjit_core::stop::Result;

use super::draft::Draft;
use super::{Node, Select, float, float_row};
use crate::encode::Condition;
use crate::encode::Opcode::*;
use crate::inst::{Recipe, Then};

impl<'s, 'a> Select<'s, 'a> {
    pub fn branch(&mut self, condition: Value) -> Result {
        self.test(condition)?.emit_test(Then::Nothing, &[])
    }

    /// Tests a `BOOL`. A comparison with other uses is made again, which is as cheap as testing its result.
    fn test(&mut self, condition: Value) -> Result<Draft<'_, 's, 'a>> {
        let stripped = self.f.matches(condition, Op::Not).map(|[inner]| inner);
        let (inner, was_fusing) = (stripped.unwrap_or(condition), self.fuses);
        self.fuses = (stripped.is_none() || self.may_fuse(condition)) && self.may_fuse(inner);
        let op = self.f[inner].op;
        let is_cheap = matches!(op, Op::Eq | Op::Ne | Op::LtS | Op::LeS | Op::LtU | Op::LeU | Op::FLt | Op::FLe);
        let is_alone = self.f.use_count(inner) == 1 && (op.shape() == Shape::IntTest || op == Op::Any);
        // Against a constant, it needs one register like its result, so it may even come back into a loop.
        let is_as_small =
            is_cheap && op.shape() == Shape::IntTest && self.f.args(inner).iter().any(|&arg| self.imm32(arg).is_some());
        let test = if self.fuses || is_as_small || (is_cheap || is_alone) && self.s.is_in_same_loop(inner) {
            self.evaluate(inner)?
        } else {
            self.test_register(inner)
        };
        test.0.fuses = was_fusing;
        Ok(test.negated_if(stripped.is_some()))
    }

    fn test_register(&mut self, condition: Value) -> Draft<'_, 's, 'a> {
        self.on(TestImm, 1, condition).imm(1).condition(Condition::NOT_EQUAL)
    }

    /// Computes a `BOOL` in the flags, from its operands.
    fn evaluate(&mut self, condition: Value) -> Result<Draft<'_, 's, 'a>> {
        let (op, a, b) = match (self.f[condition].op, self.f.args(condition)) {
            (Op::Any, &[mask]) => return self.test_any(mask),
            (op, &[a, b]) => (op, a, b),
            _ => return Ok(self.test_register(condition)),
        };
        let order = match op {
            Op::Eq => Condition::EQUAL,
            Op::Ne => Condition::NOT_EQUAL,
            Op::LtS => Condition::LESS,
            Op::LeS => Condition::LESS_OR_EQUAL,
            Op::LtU => Condition::BELOW,
            Op::LeU => Condition::BELOW_OR_EQUAL,
            Op::And => return Ok(self.test_bits(a, b, Condition::NOT_EQUAL)),
            Op::AddOverflowsS | Op::SubOverflowsS | Op::MulOverflowsS => return Ok(self.overflow(op, a, b)),
            Op::FEq | Op::FNe | Op::FLt | Op::FLe => return self.compare_floats(op, a, b),
            _ => return Ok(self.test_register(condition)),
        };
        Ok(self.compare(a, b, order))
    }

    fn compare(&mut self, mut a: Value, mut b: Value, mut condition: Condition) -> Draft<'_, 's, 'a> {
        let size = self.f.ty(a).bytes();
        if self.imm32(b).is_none() && (self.imm32(a).is_some() || self.is_in_memory(a)) {
            (a, b, condition) = (b, a, condition.swapped());
        }
        let draft = match self.imm32(b) {
            // `test` clears the carry and the overflow, just as comparing with zero does.
            Some(0) if !self.is_in_memory(a) => match self.fused(a, Op::And) {
                Some([x, y]) => return self.test_bits(x, y, condition),
                None => self.draft(Test, size).read(a).read(a),
            },
            Some(imm) => self.on(CmpImm, size, a).imm(imm),
            None => self.on_both(Cmp, size, a, b),
        };
        draft.condition(condition)
    }

    /// Compares `a & b` with zero.
    fn test_bits(&mut self, a: Value, b: Value, condition: Condition) -> Draft<'_, 's, 'a> {
        let size = self.f.ty(a).bytes();
        let draft = match self.imm32(b) {
            Some(bits @ 0..0x80) if !self.is_in_memory(a) => self.on(TestImm, 1, a).imm(bits),
            Some(bits) => self.on(TestImm, size, a).imm(bits),
            None => {
                let (a, b) = self.memory_last(a, b);
                self.on(Test, size, b).read(a)
            }
        };
        draft.condition(condition)
    }

    fn overflow(&mut self, op: Op, a: Value, b: Value) -> Draft<'_, 's, 'a> {
        let size = self.f.ty(a).bytes();
        let draft = match (op, self.imm32(b)) {
            (Op::SubOverflowsS, Some(imm)) => self.on(CmpImm, size, a).imm(imm),
            (Op::AddOverflowsS, Some(imm))
                if i64::from(imm as i32) != self.f.ty(a).lane().signed_min().max(-1 << 31) =>
            {
                self.on(CmpImm, size, a).imm(-imm)
            }
            (Op::MulOverflowsS, Some(imm)) => self.on(ImulImm, size, a).imm(imm),
            (Op::SubOverflowsS, _) => self.draft(Cmp, size).read(a).read_any(b),
            _ => self.on_both(if op == Op::AddOverflowsS { Add } else { Imul }, size, a, b).recipe(Recipe::Trial),
        };
        draft.condition(Condition::OVERFLOW)
    }

    /// A NaN sets the carry, zero and parity flags, so only "above" is one condition. Equality goes through a mask.
    fn compare_floats(&mut self, op: Op, a: Value, b: Value) -> Result<Draft<'_, 's, 'a>> {
        let opcode = Vucomiss.plus(float_row(self.f.ty(a)) & 1);
        let condition = match op {
            Op::FLt => Condition::ABOVE,
            Op::FLe => Condition::ABOVE_OR_EQUAL,
            _ if a == b => {
                if op == Op::FNe {
                    Condition::PARITY
                } else {
                    Condition::PARITY.negated()
                }
            }
            _ => {
                let lanes = float::comparison(self, op, a, b, false).vector()?;
                let bits = self.draft(VmovdToGpr, 4).read(lanes).general()?;
                return Ok(self.draft(Test, 4).read(bits).read(bits).condition(Condition::NOT_EQUAL));
            }
        };
        Ok(self.on_both(opcode, 16, b, a).condition(condition))
    }
}

/// A comparison, an `Any`, or the `Not` of a `BOOL`.
pub fn set(s: &mut Select, n: &Node) -> Result<VReg> {
    let test = if n.op == Op::Not { s.test(n.args[0])?.negated_if(true) } else { s.evaluate(n.value)? };
    let result = test.0.s.fresh(Kind::GENERAL);
    test.emit_test(Then::Set, &[result.write_early()]).map(|()| result)
}

pub fn choose(s: &mut Select, n: &Node) -> Result<VReg> {
    choose_by(s.test(n.args[0])?, n.size, n.args[1], n.args[2])
}

fn choose_by(test: Draft, size: u32, then: Value, otherwise: Value) -> Result<VReg> {
    let (result, then, otherwise) = (test.0.s.fresh(Kind::GENERAL), test.0.reg(then), test.0.reg(otherwise));
    let kind = if size == 8 { Then::Choose64 } else { Then::Choose32 };
    test.emit_test(kind, &[result.write(), then.read(), otherwise.read()]).map(|()| result)
}

pub fn extreme(s: &mut Select, n: &Node) -> Result<VReg> {
    let condition = match n.op {
        Op::MinS => Condition::LESS,
        Op::MaxS => Condition::GREATER_OR_EQUAL,
        Op::MinU => Condition::BELOW,
        _ => Condition::ABOVE_OR_EQUAL,
    };
    let [a, b, _] = n.args;
    choose_by(s.draft(Cmp, n.ty.bytes()).read(a).read(b).condition(condition), n.size, a, b)
}
