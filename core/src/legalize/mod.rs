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

use crate::arena::Arena;
use crate::costs::{Cost, Costs};
use crate::error::Result;
use crate::ir::{Builder, Cfg, Function, Op, Rewriter, Type, Value};

/// The runtime's side of the pass. What it emits is not legalized, so it keeps to what every target accepts.
/// It may make blocks, and the pass goes on in whichever is current.
pub trait Lowering {
    /// Called first, in the entry block.
    fn prologue(&mut self, b: &mut Builder) -> Result;

    /// Emits one of the runtime's operations, on new operands, and gives its value if it has one.
    fn lower(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value>;
}

fn is_the_runtimes(op: Op) -> bool {
    use Op::*;
    matches!(op, Argument | SegmentBase | SegmentLen | SegmentWritable | Addressable | Poll | Interrupted | CallHost)
        || matches!(op, CallPure | Count | Misspeculated | Allocate | Return)
}

pub fn legalize(
    old: &Function,
    cfg: &Cfg,
    b: &mut Builder,
    _costs: &dyn Costs,
    runtime: &mut dyn Lowering,
    scratch: Arena,
) -> Result {
    let mut map = Rewriter::new(old, cfg, scratch)?;
    runtime.prologue(b)?;
    for &block in cfg.order() {
        if map.start(b, block) {
            map.map_params(b, block);
            for &value in old.body(block).iter().chain([&old[block].terminator]) {
                let inst = old[value];
                if is_the_runtimes(inst.op) {
                    let new =
                        map.with_mapped(old.args(value), |args| runtime.lower(b, inst.op, inst.ty, args, inst.imm))?;
                    map.set(value, new);
                } else if value == old[block].terminator {
                    map.copy_terminator(b, block)?;
                } else {
                    map.copy(b, value)?;
                }
            }
        }
    }
    Ok(())
}

/// Roughly what `op` costs at any width, once it is split and expanded. `operand` is as for [`Costs::cost`].
pub fn estimate(costs: &dyn Costs, op: Op, result: Type, operand: Type) -> Cost {
    let parts = result.bits().max(operand.bits()).div_ceil(costs.vector_bits()).max(1);
    let part = |ty: Type| ty.with_lanes((ty.lanes() / parts).max(1));
    parts * costs.cost(op, part(result), part(operand)).unwrap_or(5)
}
