//! The meaning of every pure operation, shared by the folder and the interpreter.
//!
//! Lanes come and go as [`Lane::normalize`]d bits. Where an operation leaves a result open, this picks one.

use super::{Lane, Op, Shape, Type};

/// What fills unspecified lanes. It is odd enough that code which relies on them shows up in tests.
const UNSPECIFIED: i64 = 0x5ac3_96e1_b4d2_87a5;

/// The values that an instruction is applied to.
pub trait Operands {
    fn count(&self) -> usize;

    fn ty(&self, operand: usize) -> Type;

    /// Lane `lane` of that operand. A scalar has only lane 0.
    fn lane(&self, operand: usize, lane: u32) -> i64;
}

impl Operands for &[(Type, &[i64])] {
    fn count(&self) -> usize {
        self.len()
    }

    fn ty(&self, operand: usize) -> Type {
        self[operand].0
    }

    fn lane(&self, operand: usize, lane: u32) -> i64 {
        self[operand].1[lane as usize]
    }
}

/// Whether [`result_lane`] knows `op`: it depends on nothing but its operands, its immediate and its data.
pub const fn evaluates(op: Op) -> bool {
    use Op::*;
    !matches!(op.shape(), Shape::Other)
        || matches!(op, Const | Lanes | Bitcast | Splat | Build | Extract | Part | Concat | Pack | Shuffle | Compress)
        || matches!(op, Pad | Lookup | MixBits | Reduce | Prefix | Any | MaskBits | MaskFromBits)
}

/// Lane `k` of the result, of type `ty`, of an operation that this module [`evaluates`], scalar or vector.
/// `data` is its table, if it has one.
pub fn result_lane(op: Op, ty: Type, imm: i64, data: &[u8], args: &dyn Operands, k: u32) -> i64 {
    let last = args.count().checked_sub(1).map_or(ty, |last| args.ty(last));
    let joined = |k: u32| args.lane((k / last.lanes()) as usize, k % last.lanes());
    let set_lanes = || (0..last.lanes()).filter(|&k| args.lane(0, k) != 0);
    let bits = match op {
        Op::Const => imm,
        Op::Lanes => table_entry(data, ty.lane().bytes(), k),
        Op::Bitcast => {
            let (size, from) = (ty.lane().bytes(), last.lane().bytes());
            let byte = |at: u32| args.lane(0, at / from) >> (at % from * 8) & 0xff;
            (0..size).fold(0, |bits, at| bits | byte(k * size + at) << (at * 8))
        }
        Op::Splat => args.lane(0, 0),
        Op::Build | Op::Concat => joined(k),
        Op::Extract | Op::Part => args.lane(0, imm as u32 + k),
        Op::Pad if k >= last.lanes() => UNSPECIFIED,
        Op::Pad => args.lane(0, k),
        Op::Pack => {
            let group = Op::GROUP_BITS / last.lane_bits();
            let wide = args.lane((k / group % 2) as usize, k / (2 * group) * group + k % group);
            lane(Op::from_imm(imm), ty.lane(), last.lane(), [wide, 0, 0])
        }
        Op::Lookup => args.lane(0, k & !15 | args.lane(1, k) as u32 & 15),
        Op::MixBits => {
            let rows = args.lane(1, k / 8).to_le_bytes();
            rows.iter().fold(0, |bits, row| bits << 1 | i64::from((row & args.lane(0, k) as u8).count_ones() & 1))
        }
        Op::Shuffle if pattern_entry(data, k) == Op::ANY_LANE => UNSPECIFIED,
        Op::Shuffle => joined(pattern_entry(data, k)),
        Op::Compress => set_lanes().nth(k as usize).map_or(0, |chosen| args.lane(1, chosen)),
        Op::Reduce => reduce(Op::from_imm(imm), args, 0, 1),
        Op::Prefix => i64::from(i64::from(k) < args.lane(0, 0)),
        Op::Any => i64::from(set_lanes().next().is_some()),
        Op::MaskBits => set_lanes().fold(0, |bits, k| bits | 1i64.wrapping_shl(k)),
        Op::MaskFromBits => args.lane(0, 0).wrapping_shr(k),
        _ if op.shape() == Shape::Partial => {
            let group = last.lanes() / ty.lanes();
            let term = |k: u32| partial_term(op, last.lane(), args.lane(1, k), args.lane(args.count() - 1, k));
            (k * group..(k + 1) * group).map(term).fold(args.lane(0, k), i64::wrapping_add)
        }
        _ => {
            let operand = |operand: usize| if operand < args.count() { args.lane(operand, k) } else { 0 };
            lane(op, ty.lane(), last.lane(), [operand(0), operand(1), operand(2)])
        }
    };
    ty.lane().normalize(bits)
}

/// Entry `k` of a table of little-endian numbers of `size` bytes, zero-extended.
pub fn table_entry(data: &[u8], size: u32, k: u32) -> i64 {
    data[(k * size) as usize..][..size as usize].iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte))
}

/// Entry `k` of the table of a `Shuffle`.
pub fn pattern_entry(data: &[u8], k: u32) -> u32 {
    u16::from_le_bytes(data.as_chunks().0[k as usize]).into()
}

/// What lane `k` holds once the operand has been folded to `lanes` lanes. It recurs once for each halving.
fn reduce(op: Op, args: &dyn Operands, k: u32, lanes: u32) -> i64 {
    let ty = args.ty(0);
    if lanes >= ty.lanes() {
        return args.lane(0, k);
    }
    lane(op, ty.lane(), ty.lane(), [reduce(op, args, k, 2 * lanes), reduce(op, args, k + lanes, 2 * lanes), 0])
}

fn partial_term(op: Op, from: Lane, a: i64, b: i64) -> i64 {
    let (ua, ub) = (unsigned(from, a), unsigned(from, b));
    match op {
        Op::SumS => a,
        Op::SumU => ua as i64,
        Op::DotS => a.wrapping_mul(b),
        Op::DotU => ua.wrapping_mul(ub) as i64,
        Op::DotUS => (ua as i64).wrapping_mul(b),
        _ => ua.abs_diff(ub) as i64,
    }
}

/// One lane of a lane-wise operation, or a scalar `Bitcast`. `operand` is the lane of its last operand; entries of
/// `args` beyond that one are ignored. Dividing by zero gives 0.
pub fn lane(op: Op, result: Lane, operand: Lane, args: [i64; 3]) -> i64 {
    let [a, b, c] = args;
    result.normalize(match op.shape() {
        Shape::Int(_) | Shape::Bits(_) => integer(op, result, a, b),
        Shape::IntTest => i64::from(integer_test(op, operand, a, b)),
        Shape::Float(_) => float(op, result, args),
        Shape::FloatTest => i64::from(float_test(op, to_f64(operand, a), to_f64(operand, b))),
        Shape::Select if a != 0 => b,
        Shape::Select => c,
        Shape::Convert | Shape::Partial | Shape::Other => convert(op, result, operand, a),
    })
}

/// The value of a normalized integer, taken as unsigned.
pub const fn unsigned(lane: Lane, bits: i64) -> u64 {
    bits as u64 & lane.unsigned_max()
}

/// The value of a float's bits. It is exact.
pub fn to_f64(lane: Lane, bits: i64) -> f64 {
    if lane == Lane::F32 { f64::from(f32::from_bits(bits as u32)) } else { f64::from_bits(bits as u64) }
}

/// The bits of the float that is nearest to `value`.
pub fn from_f64(lane: Lane, value: f64) -> i64 {
    if lane == Lane::F32 { i64::from((value as f32).to_bits()) } else { value.to_bits() as i64 }
}

fn clamp_signed(lane: Lane, value: i64) -> i64 {
    value.max(lane.signed_min()).min(lane.signed_max())
}

fn integer(op: Op, lane: Lane, a: i64, b: i64) -> i64 {
    let (width, ua, ub) = (lane.bits(), unsigned(lane, a), unsigned(lane, b));
    let count = b as u32 & width.wrapping_sub(1);
    match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHighS => ((i128::from(a) * i128::from(b)) >> width) as i64,
        Op::MulHighU => ((u128::from(ua) * u128::from(ub)) >> width) as i64,
        Op::DivS | Op::DivU | Op::RemS | Op::RemU | Op::DivUncheckedS | Op::RemUncheckedS if b == 0 => 0,
        Op::DivS | Op::DivUncheckedS => a.wrapping_div(b),
        Op::RemS | Op::RemUncheckedS => a.wrapping_rem(b),
        Op::DivU => (ua / ub) as i64,
        Op::RemU => (ua % ub) as i64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::ShrS => a >> count,
        Op::ShrU => (ua >> count) as i64,
        Op::Rotl => (ua << count | ua >> (count.wrapping_neg() & (width - 1))) as i64,
        Op::MinS => a.min(b),
        Op::MaxS => a.max(b),
        Op::MinU => ua.min(ub) as i64,
        Op::MaxU => ua.max(ub) as i64,
        Op::Abs => a.wrapping_abs(),
        Op::Popcount => i64::from(ua.count_ones()),
        Op::Clz => i64::from(ua.leading_zeros() - (64 - width)),
        Op::Ctz => i64::from(ua.trailing_zeros().min(width)),
        Op::Bswap => a.swap_bytes() >> (64 - width),
        Op::SatAddS => clamp_signed(lane, a.saturating_add(b)),
        Op::SatSubS => clamp_signed(lane, a.saturating_sub(b)),
        Op::SatAddU => ua.saturating_add(ub).min(lane.unsigned_max()) as i64,
        Op::SatSubU => ua.saturating_sub(ub) as i64,
        Op::AverageU => ((ua | ub) - ((ua ^ ub) >> 1)) as i64,
        Op::MulHalvesS => {
            let low_half = |x: i64| x << (64 - width / 2) >> (64 - width / 2);
            low_half(a) * low_half(b)
        }
        Op::MulHalvesU => {
            let low_half = lane.unsigned_max() >> (width / 2);
            ((ua & low_half) * (ub & low_half)) as i64
        }
        Op::SumBytes => ua.to_le_bytes().into_iter().map(i64::from).sum(),
        Op::DistanceS => a.abs_diff(b) as i64,
        _ => ua.abs_diff(ub) as i64,
    }
}

fn integer_test(op: Op, lane: Lane, a: i64, b: i64) -> bool {
    let (ua, ub) = (unsigned(lane, a), unsigned(lane, b));
    let overflows = |exact: Option<i64>| exact.is_none_or(|exact| lane.normalize(exact) != exact);
    match op {
        Op::Eq => a == b,
        Op::Ne => a != b,
        Op::LtS => a < b,
        Op::LeS => a <= b,
        Op::LtU => ua < ub,
        Op::LeU => ua <= ub,
        Op::AddOverflowsS => overflows(a.checked_add(b)),
        Op::SubOverflowsS => overflows(a.checked_sub(b)),
        Op::MulOverflowsS => overflows(a.checked_mul(b)),
        _ => ua.checked_mul(ub).is_none_or(|exact| exact > lane.unsigned_max()),
    }
}

/// An `f64` has more than twice the digits of an `f32`, so rounding twice is harmless for all but `Fma`.
fn float(op: Op, lane: Lane, args: [i64; 3]) -> i64 {
    let (a, b, c) = (to_f64(lane, args[0]), to_f64(lane, args[1]), to_f64(lane, args[2]));
    let value = match op {
        Op::FNeg => return args[0] ^ lane.signed_min(),
        Op::FAbs => return args[0] & lane.signed_max(),
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FMin | Op::FMax if a.is_nan() || b.is_nan() => f64::NAN,
        Op::FMin => core::cmp::min_by(a, b, f64::total_cmp),
        Op::FMax => core::cmp::max_by(a, b, f64::total_cmp),
        // libm has a NaN of its own. This is the machine's, as compiled code gives it.
        Op::Sqrt if a < 0.0 || a.is_nan() => a * 0.0 * f64::INFINITY,
        Op::Sqrt => libm::sqrt(a),
        Op::Floor => libm::floor(a),
        Op::Ceil => libm::ceil(a),
        Op::Trunc => libm::trunc(a),
        Op::Round => libm::roundeven(a),
        _ if lane == Lane::F32 => f64::from(libm::fmaf(a as f32, b as f32, c as f32)),
        _ => libm::fma(a, b, c),
    };
    from_f64(lane, value)
}

fn float_test(op: Op, a: f64, b: f64) -> bool {
    match op {
        Op::FEq => a == b,
        Op::FNe => a != b,
        Op::FLt => a < b,
        _ => a <= b,
    }
}

fn convert(op: Op, to: Lane, from: Lane, a: i64) -> i64 {
    match op {
        Op::ExtendU => unsigned(from, a) as i64,
        Op::MaskToLanes => -a,
        Op::NarrowSatS => clamp_signed(to, a),
        Op::NarrowSatU => (a.max(0) as u64).min(to.unsigned_max()) as i64,
        Op::FloatToFloat => from_f64(to, to_f64(from, a)),
        Op::IntToFloatS if to == Lane::F32 => i64::from((a as f32).to_bits()),
        Op::IntToFloatU if to == Lane::F32 => i64::from((unsigned(from, a) as f32).to_bits()),
        Op::IntToFloatS => from_f64(to, a as f64),
        Op::IntToFloatU => from_f64(to, unsigned(from, a) as f64),
        Op::FloatToIntS | Op::FloatToIntUnchecked => clamp_signed(to, to_f64(from, a) as i64),
        Op::FloatToIntU => (to_f64(from, a) as u64).min(to.unsigned_max()) as i64,
        // The rest only normalize.
        _ => a,
    }
}
