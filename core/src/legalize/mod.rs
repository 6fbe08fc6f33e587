//! Leaves only what the target can select: it splits vectors into registers, expands the operations that
//! [`Costs::cost`] refuses, rewrites addresses, and has the runtime lower its own operations.
//!
//! # What a target must accept
//!
//! | Types | Operations |
//! |---|---|
//! | every scalar | `Const`, `Load`, `Store`, `Select`, `Bitcast`, `ExtendS`, `ExtendU`, `Narrow` |
//! | `BOOL`, masks | `And`, `Or`, `Xor` |
//! | `I32`, `I64` | `Add`, `Sub`, `Mul`, `And`, `Or`, `Xor`, shifts, the six comparisons, `DivU`, and `DivS` or `DivUncheckedS` |
//! | `F32`, `F64` | all but `FMin`, `FMax`, `FNeg` and `FAbs`; `FloatToFloat`; `IntToFloatS` from and `FloatToIntUnchecked` to `I64` |
//! | every vector | `Const`, `Lanes`, `Splat`, `Load`, `Store`, `Bitcast`, `Pad`, `Part` of a half, `Concat` of two, `Shuffle` |
//! | up to 128 bits | `Build`, `Extract` |
//! | integer vectors | `Add`, `Sub`, `And`, `Or`, `Xor`, `Eq`, `LtS`, `MaskToLanes`, `LanesToMask` |
//! | addresses | a base with no index and no offset |
//!
//! A `Part` of a vector from lane 0 is made without asking. So is a `Shuffle`, whatever its pattern; its result then has
//! the type of its operands. Counts of vector shifts and rotations arrive masked.
//!
//! # How it is asked
//!
//! `cost(op, result, operand)` gets the type of the last operand, or the result's if there is none. Three cases
//! need more:
//! - For a vector shift or rotation whose count is a `Const` or a `Splat`, `operand` is the scalar type.
//! - `Pack` and `Reduce` are asked twice with the same types: as themselves, and as the operation in their immediate.
//! - A `MaskToLanes` that costs 0 says that masks live in vector registers.

use crate::costs::{Cost, Costs};
use crate::ir::{Op, Type};

/// Roughly what `op` costs at any width, once it is split and expanded. `operand` is as for [`Costs::cost`].
pub fn estimate(costs: &dyn Costs, op: Op, result: Type, operand: Type) -> Cost {
    let parts = result.bits().max(operand.bits()).div_ceil(costs.vector_bits()).max(1);
    let part = |ty: Type| ty.with_lanes((ty.lanes() / parts).max(1));
    parts * costs.cost(op, part(result), part(operand)).unwrap_or(5)
}
