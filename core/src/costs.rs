//! What the passes before instruction selection may ask of a target.

use crate::ir::{Op, Type};

/// Reciprocal throughput, in units of one simple instruction.
pub type Cost = u32;

pub trait Costs {
    /// The width of the vector registers in use.
    fn vector_bits(&self) -> u32;

    /// What `op` costs on values that fit a register, or `None` if core must expand it.
    /// `operand` is the type of its last operand, which tells conversions, comparisons and reductions apart.
    fn cost(&self, op: Op, result: Type, operand: Type) -> Option<Cost>;

    /// What a `Load` or `Store` of `ty` costs under a mask, or `None` if there is no such instruction.
    fn masked_cost(&self, op: Op, ty: Type) -> Option<Cost>;

    /// Whether an access of `ty` can add an index, shifted left by `index_shift`, and `offset` to its base by itself.
    fn has_address_mode(&self, ty: Type, index_shift: Option<u8>, offset: i32) -> bool;
}
