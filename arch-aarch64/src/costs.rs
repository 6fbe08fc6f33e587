//! What is selected, and at what price. The figures follow the Neoverse N1, in halves of a cycle: it has two vector
//! pipes, of which only one shifts and only the other multiplies or converts.

use segjit_core::costs::{Cost, Costs};
use segjit_core::ir::Op::{self, *};
use segjit_core::ir::{Lane, Type};

use crate::Neon;
use crate::encode::access::{Access, Update};

impl Costs for Neon {
    fn vector_bits(&self) -> u32 {
        128
    }

    fn cost(&self, op: Op, result: Type, operand: Type) -> Option<Cost> {
        match op {
            Const | Lanes | Load | Store => Some(1),
            Bitcast => Some((result.is_general() != operand.is_general()).into()),
            FDiv | Sqrt => Some(if result.lane() == Lane::F32 { 5 } else { 7 } * result.lanes().max(2)),
            FAdd | FSub | FMul | FMin | FMax if result.lanes() != operand.lanes() => reduction(op, operand),
            FAdd | FSub | FMul | FMin | FMax | FNeg | FAbs | Fma | FEq | FLt | FLe => Some(1),
            Floor | Ceil | Trunc | Round => Some(result.lanes().max(2)),
            _ if result.is_vector() => self.vector(op, result, operand),
            _ if operand.is_vector() => reduction(op, operand),
            _ => scalar(op, result, operand),
        }
    }

    fn masked_cost(&self, _: Op, _: Type) -> Option<Cost> {
        None
    }

    fn has_address_mode(&self, ty: Type, index_shift: Option<u8>, offset: i32) -> bool {
        let access = Access::of(ty.with_lanes(ty.lanes().min(128 / ty.lane_bits().max(1))));
        match index_shift {
            None => access.at(offset, Update::Never).is_some(),
            Some(shift) => offset == 0 && ty.bytes() <= 16 && (shift == 0 || u32::from(shift) == access.log2_bytes()),
        }
    }
}

fn scalar(op: Op, result: Type, operand: Type) -> Option<Cost> {
    let (is_whole, is_64) = (operand.bits() >= 32, operand.bits() == 64);
    Some(match op {
        Narrow => 0,
        Add | Sub | And | Or | Xor | Not | Select | ExtendS | ExtendU | FNe => 1,
        Eq | Ne if operand == Type::BOOL => 2,
        Mul => 2 + 4 * Cost::from(is_64),
        Bswap if operand.bits() > 8 => 1,
        FloatToFloat | FloatToIntUnchecked => 2,
        FloatToIntS | FloatToIntU if result.bits() >= 32 => 2,
        _ if !is_whole => return None,
        IntToFloatS | IntToFloatU => 2,
        Shl | ShrS | ShrU | Rotl | Clz | Eq | Ne | LtS | LeS | LtU | LeU | AddOverflowsS | SubOverflowsS => 1,
        MinS | MinU | MaxS | MaxU | Abs | Ctz => 2,
        Popcount => 4,
        MulHighS | MulHighU if is_64 => 8,
        DivS | DivU => 16 + 12 * Cost::from(is_64),
        _ => return None,
    })
}

/// What makes a scalar from a vector.
fn reduction(op: Op, vector: Type) -> Option<Cost> {
    Some(match op {
        Reduce | Extract => 1,
        Any => 2,
        MaskBits => 4,
        Add | FMin | FMax => 2,
        MinS | MinU | MaxS | MaxU if vector.lane_bits() < 64 => 2,
        // Pairwise addition of more lanes would round in another order.
        FAdd if vector.lanes() == 2 => 1,
        _ => return None,
    })
}

impl Neon {
    fn vector(&self, op: Op, result: Type, operand: Type) -> Option<Cost> {
        let (to, from) = (result.lane_bits(), operand.lane_bits());
        let widenings = (to / from.max(1)).max(1).ilog2();
        let has_dot = self.dot_product && (from, to) == (8, 32);
        Some(match op {
            Pad | Part | MaskToLanes | LanesToMask => 0,
            Add | Sub | And | Or | Xor | Not | Abs | Select | Bswap | SatAddS | SatAddU | SatSubS | SatSubU => 1,
            Eq | LtS | LeS | LtU | LeU | Splat | Concat | Shuffle | Pack | Lookup => 1,
            Ne | FNe | Shl | ShrS | ShrU => 2,
            Build => 2 * result.lanes(),
            Popcount | SumBytes => (to / 4).ilog2(),
            Compress if result.lanes() <= 4 => 5,
            MulHalvesS | MulHalvesU if to > 8 => 3,
            ExtendS | ExtendU if to == 2 * from => 1,
            Narrow | NarrowSatS | NarrowSatU if from == 2 * to => 1,
            FloatToFloat => 2,
            IntToFloatS | IntToFloatU | FloatToIntS | FloatToIntU | FloatToIntUnchecked if to == from => result.lanes(),
            SumS | SumU | DotS | DotU if has_dot => 1,
            DotUS if self.mixed_dot_product && (from, to) == (8, 32) => 1,
            SumDistanceU if has_dot => 2,
            SumS | SumU | SumDistanceU => widenings + Cost::from(op == SumDistanceU),
            DotS | DotU if operand.bits() == 128 => 2 + 2 * widenings,
            _ if to == 64 => return None,
            MinS | MinU | MaxS | MaxU | AverageU | DistanceS | DistanceU | Clz => 1,
            Ctz => 3,
            Mul => 4,
            MulHighS | MulHighU => 5,
            _ => return None,
        })
    }
}
