//! Targets that exist only as costs.

use std::hash::{DefaultHasher, Hash, Hasher};

use segjit_core::costs::{Cost, Costs};
use segjit_core::ir::{Op, Shape, Type};

#[derive(Debug)]
pub struct Mock {
    pub bits: u32,
    pub masks_are_lanes: bool,
    /// Seeds the choice of half of what is optional. Without it, all of that is refused.
    pub whim: Option<u32>,
}

impl Mock {
    fn fancies(&self, question: impl Hash) -> bool {
        let mut hasher = DefaultHasher::new();
        (self.whim, question).hash(&mut hasher);
        self.whim.is_some() && hasher.finish().is_multiple_of(2)
    }
}

/// The table in the documentation of `legalize`.
pub fn is_required(op: Op, result: Type, operand: Type) -> bool {
    use Op::*;
    if matches!(op, And | Or | Xor) && result.is_truth() && result == operand || matches!(op, MaskToLanes | LanesToMask)
    {
        return true;
    }
    if result.is_vector() || operand.is_vector() {
        return match op {
            Eq | LtS => operand.is_int(),
            _ if result.is_mask() || operand.is_mask() => false,
            Add | Sub | And | Or | Xor => result == operand,
            Part => 2 * result.lanes() == operand.lanes(),
            Pad => operand.is_vector(),
            Build | Extract => result.bits().max(operand.bits()) <= 128,
            _ => matches!(op, Const | Lanes | Splat | Load | Store | Bitcast | Concat | Shuffle),
        };
    }
    match op {
        Add | Sub | Mul | And | Or | Xor | Shl | ShrS | ShrU | DivU | DivUncheckedS => operand.bits() >= 32,
        Eq | Ne | LtS | LeS | LtU | LeU => operand.bits() >= 32,
        IntToFloatS => operand == Type::I64,
        FloatToIntUnchecked => result == Type::I64,
        FMin | FMax | FNeg | FAbs => false,
        Select | ExtendS | ExtendU | Narrow | FloatToFloat => true,
        _ => matches!(op.shape(), Shape::Float(_) | Shape::FloatTest | Shape::Other),
    }
}

impl Costs for Mock {
    fn vector_bits(&self) -> u32 {
        self.bits
    }

    fn cost(&self, op: Op, result: Type, operand: Type) -> Option<Cost> {
        assert!(result.bits().max(operand.bits()) <= self.bits, "{op:?} of {operand} to {result} fits no register");
        let is_free = op == Op::MaskToLanes && self.masks_are_lanes;
        let is_accepted =
            is_required(op, result, operand) || self.fancies((op, result.lane(), operand.lane(), operand.is_vector()));
        is_accepted.then_some(if is_free { 0 } else { 1 })
    }

    fn masked_cost(&self, op: Op, ty: Type) -> Option<Cost> {
        self.fancies((op, ty.pack())).then_some(1)
    }

    fn has_address_mode(&self, ty: Type, index_shift: Option<u8>, offset: i32) -> bool {
        (index_shift, offset) == (None, 0)
            || self.fancies((ty.pack(), index_shift, offset.unsigned_abs().checked_ilog2()))
    }
}
