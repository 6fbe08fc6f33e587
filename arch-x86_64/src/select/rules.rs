//! The one table of what is accepted. Costs and selection both read it, so they cannot drift apart.

use segjit_core::codegen::VReg;
use segjit_core::costs::{Cost, Costs};
use segjit_core::ir::{Lane, Op, Shape, Type};
use segjit_core::stop::Result;

use super::{
    Node, Select, compare, constant, convert, float, float_row, lane_row, lanes, mask, mask_bits, memory, partial,
    same, scalar, shuffle, vector,
};
use crate::X86;
use crate::encode::Opcode::{self, *};
use crate::encode::Scheme;

type Selection = fn(&mut Select, &Node) -> Result<VReg>;

#[derive(Clone, Copy)]
pub struct Rule {
    pub select: Selection,
    pub opcode: Opcode,
    cost: u8,
    /// It is one instruction, which obeys `Select::live_lanes` and touches no memory for idle lanes.
    pub takes_predicate: bool,
}

#[inline(never)]
fn rule(cost: u8, select: Selection, opcode: Opcode) -> Option<Rule> {
    Some(Rule { select, opcode, cost, takes_predicate: false })
}

/// For a function that picks its own opcodes.
fn custom(cost: u8, select: Selection) -> Option<Rule> {
    rule(cost, select, Mov)
}

fn maskable(cost: u8, select: Selection, opcode: Opcode) -> Option<Rule> {
    Some(Rule { select, opcode, cost, takes_predicate: true })
}

impl Costs for X86 {
    fn vector_bits(&self) -> u32 {
        self.vector_bits
    }

    fn cost(&self, op: Op, result: Type, operand: Type) -> Option<Cost> {
        self.rule(op, result, || operand).map(|rule| rule.cost.into())
    }

    fn masked_cost(&self, op: Op, ty: Type) -> Option<Cost> {
        match op {
            _ if !ty.is_vector() => None,
            Op::Store if self.has_avx512() => Some(2),
            _ if self.has_avx512() => Some(1),
            _ if ty.lane_bits() < 32 => None,
            Op::Load => Some(2),
            // Microcode on Zen 3, where 32 bytes take 12 cycles.
            _ => Some(self.by_vendor(3, 4 * ty.lanes())),
        }
    }

    fn has_address_mode(&self, _: Type, index_shift: Option<u8>, _: i32) -> bool {
        index_shift.is_none_or(|shift| shift <= 3)
    }
}

impl X86 {
    /// The commonest operations do not depend on `operand`, which is therefore only asked for when needed.
    #[inline(always)]
    pub(super) fn rule(self, op: Op, ty: Type, operand: impl FnOnce() -> Type) -> Option<Rule> {
        match op {
            Op::Const => custom(1, constant::splat),
            Op::Load => custom(1, memory::load),
            Op::Store => custom(1, memory::store),
            Op::Add if !ty.is_vector() => custom(1, scalar::add),
            Op::Sub if !ty.is_vector() => custom(1, scalar::subtract),
            _ => self.rule_by_operand(op, ty, operand()),
        }
    }

    fn rule_by_operand(self, op: Op, ty: Type, operand: Type) -> Option<Rule> {
        if !ty.is_vector() && !operand.is_vector() {
            return self.scalar_rule(op, ty, operand);
        }
        self.vector_rule(op, ty, operand).filter(|rule| self.has_avx512() || rule.opcode.form().scheme != Scheme::Evex)
    }

    #[inline(never)]
    fn scalar_rule(self, op: Op, ty: Type, operand: Type) -> Option<Rule> {
        let is_full = operand.bits() >= 32;
        match op {
            Op::Mul => custom(2, scalar::multiply),
            Op::And => custom(1, scalar::and),
            Op::Or => rule(1, scalar::logic, Or),
            Op::Xor => rule(1, scalar::logic, Xor),
            Op::Not => custom(1, scalar::not),
            Op::Shl => rule(1, scalar::shift, ShlImm),
            Op::ShrU if is_full => rule(1, scalar::shift, ShrImm),
            Op::ShrS if is_full => rule(1, scalar::shift, SarImm),
            Op::Rotl => custom(1, scalar::rotate),
            Op::MulHighS if is_full => rule(3, scalar::multiply_high, ImulWide),
            Op::MulHighU if ty == Type::I64 => rule(3, scalar::multiply_high, Mulx),
            Op::DivU | Op::RemU if is_full => rule(24, scalar::divide, Div),
            Op::DivUncheckedS | Op::RemUncheckedS if is_full => rule(24, scalar::divide, Idiv),
            Op::Popcount if is_full => rule(1, scalar::count, Popcnt),
            Op::Clz if is_full => rule(1, scalar::count, Lzcnt),
            Op::Ctz if is_full => rule(1, scalar::count, Tzcnt),
            Op::Bswap if ty.bits() >= 16 => custom(1, scalar::swap_bytes),
            Op::MaxS => custom(2, scalar::signed_maximum),
            Op::MinS | Op::MinU | Op::MaxU => custom(2, compare::extreme),
            Op::MulOverflowsU => None,
            Op::MulOverflowsS if operand.bits() == 8 => None,
            _ if matches!(op.shape(), Shape::IntTest | Shape::FloatTest) => custom(1, compare::set),
            Op::Select if ty.is_float() => custom(3, float::select),
            Op::Select => custom(1, compare::choose),
            Op::ExtendS | Op::ExtendU => custom(1, scalar::extend),
            Op::Narrow => custom(0, same),
            Op::Bitcast => custom(1, convert::bitcast),
            Op::FloatToFloat => rule(1, float::scalar_unary, if ty == Type::F64 { Vcvtss2sd } else { Vcvtsd2ss }),
            Op::IntToFloatS if is_full => {
                rule(2, convert::from_int, if ty == Type::F32 { Vcvtsi2ss } else { Vcvtsi2sd })
            }
            Op::IntToFloatU if is_full && self.has_avx512() => {
                rule(2, convert::from_int, if ty == Type::F32 { Vcvtusi2ss } else { Vcvtusi2sd })
            }
            Op::FloatToIntUnchecked => {
                rule(2, convert::to_int, if operand == Type::F32 { Vcvttss2si } else { Vcvttsd2si })
            }
            Op::FloatToIntS if ty.bits() >= 32 => {
                rule(3, convert::to_int_saturating, if operand == Type::F32 { Vcvttss2si } else { Vcvttsd2si })
            }
            Op::StackArea => custom(1, constant::stack_area),
            Op::Fence => custom(20, memory::fence),
            _ => self.float_rule(op, ty),
        }
    }

    fn float_rule(self, op: Op, ty: Type) -> Option<Rule> {
        let of = |first: Opcode| first.plus(float_row(ty));
        let unary: Selection = if ty.is_vector() { vector::unary } else { float::scalar_unary };
        match op {
            Op::FAdd => maskable(1, vector::binary, of(Vaddps)),
            Op::FSub => maskable(1, vector::binary, of(Vsubps)),
            Op::FMul => maskable(1, vector::binary, of(Vmulps)),
            Op::FDiv => maskable(self.by_vendor(ty.bytes().max(24) / 2, 10) as u8, vector::binary, of(Vdivps)),
            Op::Sqrt => maskable(self.by_vendor(ty.bytes().max(20) * 3 / 4, 16) as u8, unary, of(Vsqrtps)),
            Op::Floor | Op::Ceil | Op::Trunc | Op::Round => maskable(self.by_vendor(2, 1), unary, of(Vroundps)),
            Op::FNeg => rule(1, float::sign, Vxorps),
            Op::FAbs => rule(1, float::sign, Vandps),
            Op::FMax if self.has_avx512() => rule(3, float::maximum, of(Vmaxps)),
            Op::Fma => maskable(1, float::multiply_add, of(Vfmadd132ps)),
            _ => None,
        }
    }

    fn vector_rule(self, op: Op, ty: Type, operand: Type) -> Option<Rule> {
        match op.shape() {
            Shape::Bits(_) if ty.is_mask() => custom(1, mask::logic),
            Shape::Int(_) | Shape::Bits(_) => self.integer_rule(op, ty, operand),
            Shape::Float(_) => self.float_rule(op, ty),
            Shape::FloatTest => custom(1, mask::logic),
            Shape::IntTest => self.comparison_rule(op, operand),
            Shape::Select if ty.is_mask() => None,
            Shape::Select => custom(if self.has_avx512() { 1 } else { self.by_vendor(2, 1) }, mask::select),
            Shape::Convert => self.conversion_rule(op, ty, operand),
            Shape::Partial => self.partial_rule(op, ty, operand),
            Shape::Other if ty.is_mask() || operand.is_mask() => self.mask_rule(op, ty, operand),
            Shape::Other => self.lanes_rule(op, ty, operand),
        }
    }

    fn integer_rule(self, op: Op, ty: Type, count: Type) -> Option<Rule> {
        let row = lane_row(ty);
        let binary = |first: Opcode| maskable(1, vector::binary, first.plus(row));
        match (op, ty.lane_bits()) {
            (Op::Add, _) => binary(Vpaddb),
            (Op::Sub, _) => binary(Vpsubb),
            (Op::Mul, 16) => maskable(1, vector::binary, Vpmullw),
            (Op::Mul, 32) => maskable(self.by_vendor(3, 2), vector::binary, Vpmulld),
            (Op::Mul, 64) => maskable(self.by_vendor(4, 2), vector::binary, Vpmullq),
            (Op::MulHighS, 16) => maskable(1, vector::binary, Vpmulhw),
            (Op::MulHighU, 16) => maskable(1, vector::binary, Vpmulhuw),
            (Op::MulHalvesS, 64) => maskable(1, vector::binary, Vpmuldq),
            (Op::MulHalvesU, 64) => maskable(1, vector::binary, Vpmuludq),
            (Op::And | Op::Or | Op::Xor | Op::Not, 32..) => maskable(1, vector::logic, Vpandd),
            (Op::And | Op::Or | Op::Xor | Op::Not, _) => custom(1, vector::logic),
            (Op::MinS, _) => binary(Vpminsb),
            (Op::MinU, _) => binary(Vpminub),
            (Op::MaxS, _) => binary(Vpmaxsb),
            (Op::MaxU, _) => binary(Vpmaxub),
            (Op::SatAddS, 8 | 16) => binary(Vpaddsb),
            (Op::SatAddU, 8 | 16) => binary(Vpaddusb),
            (Op::SatSubS, 8 | 16) => binary(Vpsubsb),
            (Op::SatSubU, 8 | 16) => binary(Vpsubusb),
            (Op::AverageU, 8 | 16) => binary(Vpavgb),
            (Op::Abs, _) => maskable(1, vector::unary, Vpabsb.plus(row)),
            (Op::Popcount, _) => maskable(1, vector::unary, Vpopcntb.plus(row)),
            (Op::Clz, 32 | 64) => maskable(1, vector::unary, Vplzcntd.plus(row - 2)),
            (Op::Rotl, 32 | 64) => maskable(1, vector::shift, Vprolvd.plus(row - 2)),
            (Op::Shl | Op::ShrU | Op::ShrS, 16) if !count.is_vector() && !self.has_avx512() => {
                custom(1, vector::shift_words)
            }
            (Op::Shl, 16..) => maskable(1, vector::shift, Vpsllvw.plus(row - 1)),
            (Op::ShrU, 16..) => maskable(1, vector::shift, Vpsrlvw.plus(row - 1)),
            (Op::ShrS, 16..) => maskable(1, vector::shift, Vpsravw.plus(row - 1)),
            (Op::SumBytes, 16..) => custom(1 + u8::from(row == 2), partial::sum_bytes),
            _ => None,
        }
    }

    fn comparison_rule(self, op: Op, operand: Type) -> Option<Rule> {
        match op {
            _ if operand.is_mask() => None,
            Op::Eq | Op::LtS => custom(1, mask::logic),
            Op::Ne | Op::LeS | Op::LtU | Op::LeU if self.has_avx512() => custom(1, mask::logic),
            _ => None,
        }
    }

    fn conversion_rule(self, op: Op, ty: Type, operand: Type) -> Option<Rule> {
        use Lane::*;
        let (from, to) = (operand.lane(), ty.lane());
        let is_one_step = from.bits() == 2 * to.bits() && from != I64;
        match op {
            Op::ExtendS | Op::ExtendU if operand.is_int() => {
                let first = if op == Op::ExtendS { Vpmovsxbw } else { Vpmovzxbw };
                maskable(1, convert::lanes, first.plus(convert::resize_row(operand, ty)))
            }
            // Twice the lanes: this is the question about a `Pack`.
            Op::Narrow if ty.lanes() > operand.lanes() => {
                custom(if from == I64 || self.has_avx512() { 1 } else { 3 }, convert::pack)
            }
            Op::NarrowSatS | Op::NarrowSatU if ty.lanes() > operand.lanes() => {
                custom(1, convert::pack).filter(|_| is_one_step)
            }
            Op::Narrow | Op::NarrowSatS | Op::NarrowSatU if self.has_avx512() => custom(2, convert::narrow),
            Op::Narrow => custom(2, shuffle::narrow),
            Op::NarrowSatS | Op::NarrowSatU if is_one_step => custom(2, convert::narrow_by_packing),
            Op::FloatToFloat => maskable(2, convert::lanes, if to == F64 { Vcvtps2pd } else { Vcvtpd2ps }),
            Op::IntToFloatS | Op::IntToFloatU if from.bits() >= 32 => {
                let first = if op == Op::IntToFloatS { Vcvtdq2ps } else { Vcvtudq2ps };
                maskable(1, convert::lanes, first.plus(u32::from(to == F64) + 2 * u32::from(from == I64)))
            }
            Op::FloatToIntUnchecked | Op::FloatToIntS | Op::FloatToIntU if to.bits() >= 32 => {
                let row = u32::from(from == F64) + 2 * u32::from(to == I64);
                match op {
                    Op::FloatToIntUnchecked => maskable(1, convert::lanes, Vcvttps2dq.plus(row)),
                    Op::FloatToIntU => rule(2, convert::saturate_unsigned, Vcvttps2udq.plus(row)),
                    _ if self.has_avx512() || from == F32 => rule(5, convert::saturate, Vcvttps2dq.plus(row)),
                    _ => None,
                }
            }
            Op::MaskToLanes | Op::LanesToMask if !self.has_avx512() => custom(0, same),
            Op::MaskToLanes => rule(1, mask_bits::to_lanes, Vpmovm2b.plus(lane_row(ty))),
            Op::LanesToMask => rule(1, mask_bits::from_lanes, Vpmovb2m.plus(lane_row(ty))),
            Op::ResizeMask if self.has_avx512() => custom(0, same),
            _ => None,
        }
    }

    fn partial_rule(self, op: Op, ty: Type, operand: Type) -> Option<Rule> {
        let by_level = |avx2, avx512| if self.has_avx512() { avx512 } else { avx2 };
        // `vpsadbw` mixes eight bytes, which must all be lanes.
        let fills_group = operand.bytes() >= 8;
        match (op, operand.lane_bits(), ty.lane_bits()) {
            (Op::SumU | Op::SumDistanceU, 8, _) if fills_group => custom(2, partial::sum_distances),
            (Op::SumS, 8, 16) => custom(2, partial::sum_pairs),
            (Op::DotS, 16, 32) => custom(by_level(2, 1), partial::dot_words),
            (Op::DotUS, 8, 32) => custom(by_level(6, 1), partial::dot_mixed_bytes),
            (Op::DotS, 8, 32) => custom(by_level(7, 5), partial::dot_signed_bytes),
            (Op::DotU, 8, 32) => custom(by_level(8, 5), partial::dot_unsigned_bytes),
            _ => None,
        }
    }

    fn mask_rule(self, op: Op, ty: Type, operand: Type) -> Option<Rule> {
        match op {
            Op::Any => custom(2, compare::set),
            Op::MaskBits => custom(2, mask::to_bits),
            Op::Splat => custom(3, mask::splat),
            Op::Part | Op::Concat | Op::Pad if !self.has_avx512() => self.lanes_rule(op, ty, operand),
            _ if !self.has_avx512() => None,
            Op::Prefix => custom(2, mask_bits::prefix),
            Op::MaskFromBits => custom(1, mask_bits::from_bits),
            Op::Part => custom(1, mask_bits::part),
            Op::Concat if ty.lanes() == 2 * operand.lanes() => custom(1, mask_bits::concat),
            Op::Pad => custom(0, same),
            _ => None,
        }
    }

    #[inline(always)]
    fn lanes_rule(self, op: Op, ty: Type, operand: Type) -> Option<Rule> {
        match op {
            Op::Lanes => custom(1, constant::lanes),
            Op::Bitcast => custom(0, same),
            Op::Pad if operand.is_vector() || operand.is_float() => custom(0, same),
            Op::Splat => custom(1, lanes::splat),
            Op::Build if ty.bytes() <= 16 => custom(ty.lanes() as u8, lanes::build),
            Op::Extract => custom(2, lanes::extract),
            Op::Part => custom(1, lanes::part),
            Op::Concat if ty.lanes() == 2 * operand.lanes() => custom(1, lanes::concat),
            Op::Pack => custom(1, convert::pack),
            Op::Lookup => rule(1, vector::binary, Vpshufb),
            Op::MixBits if self.has_avx512() => rule(1, vector::binary, Vgf2p8affineqb),
            Op::Shuffle => custom(if self.has_avx512() || ty.bytes() <= 16 { 1 } else { 2 }, shuffle::shuffle),
            Op::Compress if self.has_avx512() => rule(3, lanes::compress, Vpcompressb.plus(lane_row(ty))),
            Op::Compress if ty.lanes() <= 8 => custom(5, lanes::compress_by_table),
            Op::Gather if ty.lane_bits() >= 32 && ty.bytes().max(operand.bytes()) >= 16 => {
                // Microcode on AMD, and no faster than scalar loads on Intel since its fix for Downfall.
                custom((ty.lanes() * self.by_vendor(4, 7)) as u8 + 4, memory::gather)
            }
            _ => None,
        }
    }
}
