//! An instruction that is being put together, and the order of its operands.

use arrayvec::ArrayVec;
use segjit_core::codegen::{Class, Kind, Operand, Reg, VReg};
use segjit_core::ir::{Type, Value};
use segjit_core::stop::Result;

use super::{Node, Select};
use crate::encode::{Condition, Extent, Opcode, Scheme};
use crate::inst::{Inst, Masking, Place, Recipe, Then};

/// The lanes that an AVX-512 instruction computes.
#[derive(Clone, Copy)]
pub struct Predicate {
    pub mask: VReg,
    /// What the others get, or `VReg::NONE` for zero.
    pub otherwise: VReg,
}

/// What a [`Draft`] has so far. Registers that it lacks are `VReg::NONE`.
pub struct Parts {
    inst: Inst,
    inputs: [VReg; 3],
    count: u8,
    /// The input that may stay in its frame slot.
    spillable: u8,
    base: VReg,
    index: VReg,
    mask: VReg,
    overwritten: VReg,
}

impl Parts {
    pub const BLANK: Parts = Parts {
        inst: Inst::new(Opcode::Mov, 0),
        inputs: [VReg::NONE; 3],
        count: 0,
        spillable: 3,
        base: VReg::NONE,
        index: VReg::NONE,
        mask: VReg::NONE,
        overwritten: VReg::NONE,
    };
}

/// It is written in place in the selector, which it borrows, so no other can be begun before it is emitted.
#[must_use]
pub struct Draft<'d, 's, 'a>(pub &'d mut Select<'s, 'a>);

/// A register, or a value that stands for its register.
pub trait Input: Copy {
    fn register(self, s: &mut Select) -> VReg;
}

impl Input for VReg {
    fn register(self, _: &mut Select) -> VReg {
        self
    }
}

impl Input for Value {
    fn register(self, s: &mut Select) -> VReg {
        s.reg(self)
    }
}

type Operands = ArrayVec<Operand, 12>;

impl Draft<'_, '_, '_> {
    pub fn inst(&mut self) -> &mut Inst {
        &mut self.0.parts.inst
    }

    pub fn imm(mut self, imm: i64) -> Self {
        self.inst().imm = imm as i32;
        self
    }

    pub fn recipe(mut self, recipe: Recipe) -> Self {
        self.inst().recipe = recipe;
        self
    }

    /// What its flags are to be tested for.
    pub fn condition(mut self, condition: Condition) -> Self {
        self.inst().condition = condition;
        self
    }

    pub fn negated_if(mut self, negate: bool) -> Self {
        let condition = self.inst().condition;
        self.condition(if negate { condition.negated() } else { condition })
    }

    /// The next register in Intel's order.
    #[inline(never)]
    pub fn read(self, input: impl Input) -> Self {
        let input = input.register(self.0);
        let parts = &mut self.0.parts;
        parts.inputs[usize::from(parts.count)] = input;
        parts.count += 1;
        self
    }

    /// The r/m operand, in a register or its frame slot.
    pub fn read_any(self, input: impl Input) -> Self {
        let parts = &mut self.0.parts;
        if parts.inst.opcode.form().extent != Extent::Reg {
            parts.spillable = parts.count;
        }
        self.read(input)
    }

    /// The r/m operand, in memory. Registers that it lacks are `VReg::NONE`.
    pub fn memory(self, place: Place, base: VReg, index: VReg) -> Self {
        let parts = &mut self.0.parts;
        (parts.inst.place, parts.base, parts.index) = (place, base, index);
        self
    }

    /// The result starts as `input`.
    pub fn over(self, input: impl Input) -> Self {
        self.0.parts.overwritten = input.register(self.0);
        self
    }

    /// For a store or a comparison, which have no choice about their idle lanes.
    pub fn under(self, mask: VReg) -> Self {
        (self.0.parts.inst.masking, self.0.parts.mask) = (Masking::Merge, mask);
        self
    }

    pub fn zeroing(self, mask: VReg) -> Self {
        (self.0.parts.inst.masking, self.0.parts.mask) = (Masking::Zero, mask);
        self
    }

    /// Without EVEX, only sixteen vector registers can be named.
    fn reach(&self, vreg: VReg, operand: Operand) -> Operand {
        let is_limited = self.0.has_avx512() && self.0.parts.inst.opcode.form().scheme == Scheme::Vex;
        if is_limited && vreg.kind().class() == Class::Vector { operand.low() } else { operand }
    }

    /// Emits it between other operands.
    pub fn emit(self, before: &[Operand], after: &[Operand]) -> Result {
        let (mut operands, parts) = (Operands::new(), &self.0.parts);
        before.iter().for_each(|&operand| operands.push(operand));
        for (position, &input) in (0..parts.count).zip(&parts.inputs) {
            operands.push(self.reach(input, if position == parts.spillable { input.read_any() } else { input.read() }));
        }
        for &input in &[parts.base, parts.index, parts.mask, parts.overwritten] {
            if input != VReg::NONE {
                operands.push(input.read());
            }
        }
        if parts.overwritten != VReg::NONE {
            operands[0] = operands[0].over(operands.len() as u8 - 1);
        }
        after.iter().for_each(|&operand| operands.push(operand));
        self.0.s.emit(parts.inst, &operands)
    }

    /// Emits an instruction that has no result.
    pub fn effect(self) -> Result<VReg> {
        self.emit(&[], &[]).map(|()| VReg::NONE)
    }

    /// Emits an instruction whose first operand is its result.
    pub fn compute(self, kind: Kind) -> Result<VReg> {
        let result = self.0.s.fresh(kind);
        let write = self.reach(result, result.write());
        self.emit(&[write], &[]).map(|()| result)
    }

    /// The result holds a `ty`.
    pub fn typed(self, ty: Type) -> Result<VReg> {
        let kind = self.0.s.kind(ty);
        self.compute(kind)
    }

    pub fn general(self) -> Result<VReg> {
        self.compute(Kind::GENERAL)
    }

    pub fn mask(self) -> Result<VReg> {
        self.compute(Kind::MASK)
    }

    /// The result is as wide as the instruction.
    pub fn vector(mut self) -> Result<VReg> {
        let kind = Kind::vector(self.inst().size.into());
        self.compute(kind)
    }

    /// Emits the instruction that computes `n`, under the predicate if there is one.
    pub fn lanewise(self, n: &Node) -> Result<VReg> {
        match self.0.predicate() {
            None => self,
            Some(Predicate { mask, otherwise: VReg::NONE }) => self.zeroing(mask),
            Some(Predicate { mask, otherwise }) => self.under(mask).over(otherwise),
        }
        .typed(n.ty)
    }

    /// Emits a comparison, with what uses its flags and the operands of that.
    pub fn emit_test(mut self, then: Then, before: &[Operand]) -> Result {
        self.inst().then = then;
        let mut operands: Operands = before.iter().copied().collect();
        if self.inst().recipe == Recipe::Trial || self.inst().opcode == Opcode::ImulImm {
            operands.push(self.0.s.fresh(Kind::GENERAL).write_early());
        }
        self.emit(&operands, &[])
    }
}

impl<'s, 'a> Select<'s, 'a> {
    #[inline(never)]
    pub fn draft(&mut self, opcode: Opcode, size: u32) -> Draft<'_, 's, 'a> {
        self.parts = Parts { inst: Inst::new(opcode, size), ..Parts::BLANK };
        Draft(self)
    }

    /// A vector instruction on two registers.
    pub fn apply(&mut self, opcode: Opcode, size: u32, a: VReg, b: VReg) -> Result<VReg> {
        self.draft(opcode, size).read(a).read(b).vector()
    }

    /// A new general register, and the operand that writes it in the register `number`.
    pub fn fixed_result(&mut self, number: u8, early: bool) -> (VReg, Operand) {
        let result = self.s.fresh(Kind::GENERAL);
        (result, if early { result.write_early() } else { result.write() }.fixed(Reg::general(number)))
    }
}
