//! Value ranges: one interval that holds every lane of an integer or a truth value.
//!
//! Bounds are worked out in 128 bits, where nothing overflows, and then wrapped to the lane by [`Range::wrapped`].

use core::cell::Cell;

use crate::ir::{Function, Lane, Op, Type, Value};

/// The least and the greatest of the sign-extended values. Truth is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

/// Bounds on exact integers.
type Wide = (i128, i128);

impl Range {
    pub const fn new(min: i64, max: i64) -> Range {
        Range { min, max }
    }

    pub const fn exactly(value: i64) -> Range {
        Range::new(value, value)
    }

    /// Floats are never bounded: they get all 64 bits.
    pub const fn full(lane: Lane) -> Range {
        match lane {
            Lane::I8 | Lane::I16 | Lane::I32 => Range::new(lane.signed_min(), lane.signed_max()),
            Lane::Bool | Lane::M8 | Lane::M16 | Lane::M32 | Lane::M64 => Range::new(0, 1),
            _ => Range::new(i64::MIN, i64::MAX),
        }
    }

    /// What the integers from `min` to `max` become in `lane`. They stay an interval unless they cross its ends.
    pub fn wrapped(lane: Lane, (min, max): Wide) -> Range {
        let (low, high) = (lane.normalize(min as i64), lane.normalize(max as i64));
        let is_whole = max.checked_sub(min) == Some(i128::from(high) - i128::from(low));
        if is_whole { Range::new(low, high) } else { Range::full(lane) }
    }

    pub const fn constant(self) -> Option<i64> {
        if self.min == self.max { Some(self.min) } else { None }
    }

    pub const fn contains(self, value: i64) -> bool {
        self.min <= value && value <= self.max
    }

    #[cfg(test)]
    const fn is_within(self, outer: Range) -> bool {
        outer.min <= self.min && self.max <= outer.max
    }

    pub const fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    /// Whether sign-extending the low `bits` gives the value back.
    #[inline(never)]
    pub const fn fits_signed(self, bits: u32) -> bool {
        bits >= 64 || bits > 0 && self.min >= -1 << (bits - 1) && self.max < 1 << (bits - 1)
    }

    /// Whether the sign-extended value is in `0..2^bits`.
    #[inline(never)]
    pub const fn fits_unsigned(self, bits: u32) -> bool {
        self.min >= 0 && (bits >= 63 || self.max < 1 << bits)
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// `None` if they have no value in common.
    pub fn intersection(self, other: Range) -> Option<Range> {
        Some(Range::new(self.min.max(other.min), self.max.min(other.max))).filter(|both| both.min <= both.max)
    }

    /// The least and the greatest of the values, read as unsigned.
    pub const fn unsigned(self, lane: Lane) -> (u64, u64) {
        let all = lane.unsigned_max();
        if self.min < 0 && self.max >= 0 { (0, all) } else { (self.min as u64 & all, self.max as u64 & all) }
    }

    fn wide(self) -> Wide {
        (self.min.into(), self.max.into())
    }

    fn complement(self) -> Range {
        Range::new(!self.max, !self.min)
    }

    #[inline(never)]
    fn widened(self, lane: Lane, is_unsigned: bool) -> Wide {
        let (min, max) = self.unsigned(lane);
        if is_unsigned { (min.into(), max.into()) } else { self.wide() }
    }
}

/// A range for the result of `op`, given one for each operand. `operand_ty` is the type of its first operand.
///
/// It holds for every lane, if the operands' ranges do. Whatever is not understood gets the full range.
pub fn transfer(op: Op, ty: Type, imm: i64, operand_ty: Type, operands: &[Range]) -> Range {
    let (lane, from) = (ty.lane(), operand_ty.lane());
    if !ty.is_int() && !ty.is_truth() {
        return Range::full(Lane::I64);
    }
    let bounds = match (op, operands) {
        (Op::Const, _) => return Range::exactly(imm),
        (Op::SegmentLen | Op::SegmentWritable, _) => return Range::new(0, i64::MAX),
        // A remainder by a constant is a difference whose immediate is its largest value, or if signed its least.
        (Op::Sub, _) if imm != 0 => Some((imm.min(0).into(), imm.unsigned_abs().into())),
        (Op::Select, &[condition, then, otherwise]) => match condition.constant() {
            Some(known) => return if known != 0 { then } else { otherwise },
            None => return then.union(otherwise),
        },
        (Op::Splat | Op::Build | Op::Extract | Op::Part | Op::Concat | Op::Shuffle | Op::ResizeMask | Op::Any, _) => {
            return operands.iter().copied().reduce(Range::union).unwrap_or(Range::full(lane));
        }
        (Op::MaskBits, _) => Some((0, (1 << operand_ty.lanes().min(64)) - 1)),
        (Op::Reduce, &[a]) => {
            let (by, steps) = (Op::from_imm(imm), operand_ty.lanes().ilog2());
            return (0..steps).fold(a, |half, _| transfer(by, ty, 0, ty, &[half, half]));
        }
        _ if !op.is_lanewise() || !operand_ty.is_int() && !operand_ty.is_truth() => None,
        (_, &[a]) => unary(op, lane, from, a),
        (Op::And | Op::Or | Op::Xor, &[a, b]) => Some(bitwise(op, a, b).wide()),
        (_, &[a, b]) if ty.is_truth() => decide(op, from, a, b).map(|known| (known.into(), known.into())),
        (_, &[a, b]) => binary(op, lane, a, b),
        _ => None,
    };
    bounds.map_or(Range::full(lane), |bounds| Range::wrapped(lane, bounds))
}

#[inline(never)]
fn clamped((min, max): Wide, (low, high): Wide) -> Wide {
    (min.clamp(low, high), max.clamp(low, high))
}

#[inline(never)]
fn magnitude((min, max): Wide) -> Wide {
    (0.max(min).max(-max), max.max(-min))
}

fn sum(a: Wide, b: Wide) -> Wide {
    (a.0 + b.0, a.1 + b.1)
}

fn difference(a: Wide, b: Wide) -> Wide {
    (a.0 - b.1, a.1 - b.0)
}

/// Bounds a function that is monotonic in each operand when the other is fixed.
#[inline(never)]
fn corners(a: Wide, b: Wide, of: fn(i128, i128) -> i128) -> Wide {
    let mut bounds = (i128::MAX, i128::MIN);
    for corner in 0..4 {
        let value = of(if corner < 2 { a.0 } else { a.1 }, if corner % 2 == 0 { b.0 } else { b.1 });
        bounds = (bounds.0.min(value), bounds.1.max(value));
    }
    bounds
}

fn product(a: Wide, b: Wide) -> Wide {
    corners(a, b, |a, b| a * b)
}

#[inline(never)]
fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

fn unary(op: Op, lane: Lane, from: Lane, a: Range) -> Option<Wide> {
    let ((least, greatest), bits) = (a.unsigned(from), lane.bits());
    let (shortest, longest) = (bit_length(least), bit_length(greatest));
    let (min, max) = match op {
        Op::Not if Type::scalar(lane).is_truth() => return Some(Range::new(1 - a.max, 1 - a.min).wide()),
        Op::Not => return Some(a.complement().wide()),
        Op::Abs => return Some(magnitude(a.wide())),
        Op::ExtendS | Op::Narrow | Op::ExtendU => return Some(a.widened(from, op == Op::ExtendU)),
        Op::NarrowSatS | Op::NarrowSatU => {
            return Some(clamped(a.wide(), Range::full(lane).widened(lane, op == Op::NarrowSatU)));
        }
        Op::Popcount => (shortest.min(1), longest),
        Op::Clz => (bits - longest, bits - shortest),
        Op::Ctz => (0, if least > 0 { longest - 1 } else { bits }),
        _ => return None,
    };
    Some((min.into(), max.into()))
}

/// `And` only clears bits and `Or` only sets them, which lowers and raises a value as long as its sign stays.
/// None of the three disturbs the high bits that are copies of the sign in both operands.
fn bitwise(op: Op, a: Range, b: Range) -> Range {
    let ones = (u64::MAX >> 1 >> ((a.max.max(!a.min).max(b.max).max(!b.min)).leading_zeros() - 1)) as i64;
    let (a_is_natural, b_is_natural) = (a.is_non_negative(), b.is_non_negative());
    match op {
        Op::And if a_is_natural && b_is_natural => Range::new(0, a.max.min(b.max)),
        Op::And if a_is_natural || b_is_natural => Range::new(0, if a_is_natural { a.max } else { b.max }),
        Op::And => Range::new(!ones, if a.max < 0 && b.max < 0 { a.max.min(b.max) } else { a.max.max(b.max) }),
        Op::Or => bitwise(Op::And, a.complement(), b.complement()).complement(),
        _ if a_is_natural && b_is_natural => Range::new(0, ones),
        _ => Range::new(!ones, ones),
    }
}

fn binary(op: Op, lane: Lane, a: Range, b: Range) -> Option<Wide> {
    let is_unsigned = matches!(op, Op::MulHighU | Op::DivU | Op::RemU | Op::ShrU | Op::MinU | Op::MaxU)
        || matches!(op, Op::SatAddU | Op::SatSubU | Op::AverageU | Op::DistanceU);
    let (x, y, all) =
        (a.widened(lane, is_unsigned), b.widened(lane, is_unsigned), Range::full(lane).widened(lane, is_unsigned));
    let (bits, most) = (lane.bits(), i64::from(lane.bits() - 1));
    let count =
        if b.min & !most == b.max & !most { Range::new(b.min & most, b.max & most) } else { Range::new(0, most) };
    Some(match op {
        Op::Add => sum(x, y),
        Op::Sub => difference(x, y),
        Op::Mul => product(x, y),
        Op::MulHighS => {
            let (least, greatest) = product(x, y);
            (least >> bits, greatest >> bits)
        }
        Op::MulHighU => (high_product(x.0, y.0, bits), high_product(x.1, y.1, bits)),
        // Only the least number over -1 needs more than 64 bits.
        Op::DivS if !b.contains(0) => corners(x, y, |a, b| (a as i64).checked_div(b as i64).map_or(-a, i128::from)),
        Op::DivS if b.min == 0 => Range::new(a.min.min(0), a.max.max(0)).wide(),
        Op::DivS => (-magnitude(x).1, magnitude(x).1),
        Op::DivU => ((x.0 as u64 / (y.1 as u64).max(1)).into(), (x.1 as u64 / (y.0 as u64).max(1)).into()),
        Op::RemS => {
            let most = (magnitude(y).1 - 1).max(0) as i64;
            Range::new(a.min.min(0).max(-most), a.max.max(0).min(most)).wide()
        }
        Op::RemU => (0, (x.1 as u64).min((y.1 as u64).saturating_sub(1)).into()),
        Op::Shl => corners(x, count.wide(), |a, count| a << count),
        Op::ShrS | Op::ShrU => corners(x, count.wide(), |a, count| a >> count),
        Op::MinS | Op::MinU => corners(x, y, i128::min),
        Op::MaxS | Op::MaxU => corners(x, y, i128::max),
        Op::SatAddS | Op::SatAddU => clamped(sum(x, y), all),
        Op::SatSubS | Op::SatSubU => clamped(difference(x, y), all),
        Op::AverageU => corners(x, y, |a, b| (a + b + 1) >> 1),
        Op::DistanceS | Op::DistanceU => magnitude(difference(x, y)),
        _ => return None,
    })
}

/// Of two unsigned numbers, whose product may need all 128 bits.
fn high_product(a: i128, b: i128, bits: u32) -> i128 {
    ((u128::from(a as u64) * u128::from(b as u64)) >> bits) as i128
}

/// The outcome of an integer test on operands of type `lane`, if their ranges leave only one.
pub fn decide(op: Op, lane: Lane, a: Range, b: Range) -> Option<bool> {
    fn less<T: Ord>(a: (T, T), b: (T, T)) -> Option<bool> {
        if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) }
    }
    let overflows = |op: Op| {
        let ((min, max), all) = (binary(op, lane, a, b)?, Range::full(lane).wide());
        (all.0 <= min && max <= all.1).then_some(false)
    };
    match op {
        Op::Eq if a.intersection(b).is_none() => Some(false),
        Op::Eq => (a == b && a.min == a.max).then_some(true),
        Op::Ne => decide(Op::Eq, lane, a, b).map(|equal| !equal),
        Op::LtS => less((a.min, a.max), (b.min, b.max)),
        Op::LtU => less(a.unsigned(lane), b.unsigned(lane)),
        Op::LeS => less((b.min, b.max), (a.min, a.max)).map(|greater| !greater),
        Op::LeU => less(b.unsigned(lane), a.unsigned(lane)).map(|greater| !greater),
        Op::AddOverflowsS => overflows(Op::Add),
        Op::SubOverflowsS => overflows(Op::Sub),
        Op::MulOverflowsS => overflows(Op::Mul),
        Op::MulOverflowsU => {
            let greatest = a.unsigned(lane).1.checked_mul(b.unsigned(lane).1)?;
            (greatest <= lane.unsigned_max()).then_some(false)
        }
        _ => None,
    }
}

/// How many instructions one search may look through.
const FUEL: u32 = 12;

/// A range for `value`, from the few instructions that lead to it. It holds wherever the value is used.
pub fn range_of(f: &Function, value: Value) -> Range {
    at_a_glance(f, value, &[]).unwrap_or_else(|| search(f, value, &[], &mut { FUEL }))
}

const CACHED: usize = 64;

type Memory = Cell<(Value, Range)>;

/// Like [`range_of`], for a function that is being written, where the same values are asked about again and again.
pub struct RangeCache([Memory; CACHED]);

impl Default for RangeCache {
    fn default() -> Self {
        RangeCache([const { Cell::new((Value::NONE, Range::exactly(0))) }; _])
    }
}

impl RangeCache {
    #[inline]
    pub fn get(&self, f: &Function, value: Value) -> Range {
        at_a_glance(f, value, &self.0).unwrap_or_else(|| search(f, value, &self.0, &mut { FUEL }))
    }
}

fn place(cache: &[Memory], value: Value) -> Option<&Memory> {
    cache.get(value.index() % CACHED)
}

#[inline]
fn at_a_glance(f: &Function, value: Value, cache: &[Memory]) -> Option<Range> {
    let inst = &f[value];
    match inst.op {
        _ if !inst.ty.is_int() && !inst.ty.is_truth() => Some(Range::full(Lane::I64)),
        Op::Const => Some(Range::exactly(inst.imm)),
        Op::Param | Op::Load | Op::Argument => Some(Range::full(inst.ty.lane())),
        _ => place(cache, value).map(Cell::get).filter(|&(known, _)| known == value).map(|(_, range)| range),
    }
}

fn search(f: &Function, value: Value, cache: &[Memory], fuel: &mut u32) -> Range {
    let (inst, args) = (&f[value], f.args(value));
    let full = Range::full(inst.ty.lane());
    let range = match inst.op {
        _ if inst.ty.is_truth() => return full,
        Op::Lanes => f.lane_values(value).map(Range::exactly).reduce(Range::union).unwrap_or(full),
        _ if *fuel == 0 || args.len() > 3 => return full,
        _ => {
            *fuel -= 1;
            let mut operands = [full; 3];
            for (range, &arg) in operands.iter_mut().zip(args) {
                *range = at_a_glance(f, arg, cache).unwrap_or_else(|| search(f, arg, cache, fuel));
            }
            let operand_ty = args.first().map_or(inst.ty, |&arg| f.ty(arg));
            match inst.op {
                Op::Add | Op::Sub if inst.imm == 0 && operands[..2].contains(&full) => full,
                op => transfer(op, inst.ty, inst.imm, operand_ty, &operands[..args.len()]),
            }
        }
    };
    place(cache, value).inspect(|memory| memory.set((value, range)));
    range
}

#[cfg(test)]
mod tests;
