//! Expansions of shifts, rotations and bit counts. Scalars here have 32 or 64 bits.

use super::lanes;
use super::term::Term;
use crate::ir::{Lane, Op};

pub fn expand<'e>(op: Op, a: Term<'e>, b: Term<'e>) -> Option<Term<'e>> {
    let (e, ty, width) = (a.e, a.ty(), a.bits());
    Some(match op {
        Op::Shl if ty.is_vector() && b.is(1) => a + a,
        Op::ShrS if ty.is_vector() && b.is(i64::from(width - 1)) => a.is_negative().mask_to_lanes(),
        Op::ShrS if ty.is_vector() => {
            let sign = a.like(ty.lane().signed_min()).binary(Op::ShrU, b);
            (a.binary(Op::ShrU, b) ^ sign) - sign
        }
        Op::Shl | Op::ShrU if ty.is_vector() && width < 32 => shift_in_pairs(op, a, b),
        Op::Rotl => rotate(a, b),
        Op::Bswap if ty.is_vector() => move_bytes(a, &|byte| width / 8 - 1 - byte),
        Op::Bswap => [8, 16, 32]
            .iter()
            .copied()
            .filter(|&field| field < width)
            .fold(a, |x, field| (x & low_fields(field)) << field | (x >> field) & low_fields(field)),
        Op::Popcount => popcount(a),
        Op::SumBytes => [8, 16, 32].iter().copied().filter(|&field| field < width).fold(a, add_fields),
        Op::Clz => leading_zeros(a),
        Op::Ctz if e.has(Op::Clz, ty) && !e.has(Op::Popcount, ty) => {
            a.like(width.into()) - (!a & (a - 1)).unary(Op::Clz)
        }
        Op::Ctz => (!a & (a - 1)).unary(Op::Popcount),
        _ => return None,
    })
}

/// Every other field of `width` bits, from the lowest.
fn low_fields(width: u32) -> i64 {
    (u64::MAX / ((1 << width) + 1)) as i64
}

/// Adds neighbouring fields of `width` bits.
fn add_fields(a: Term, width: u32) -> Term {
    (a & low_fields(width)) + ((a >> width) & low_fields(width))
}

/// Shifts lanes of twice the width, and clears what crosses over.
fn shift_in_pairs<'e>(op: Op, a: Term<'e>, count: Term<'e>) -> Term<'e> {
    let (width, low) = (a.bits(), a.ty().lane().unsigned_max() as i64);
    let pairs = a.cast(Lane::int(2 * width));
    if let Some(scalar) = count.uniform() {
        let shifted = pairs.binary(op, scalar.resize(pairs.ty().lane(), false).splat(pairs.ty()));
        return shifted.cast_to(a.ty()) & scalar.like(-1).binary(op, scalar).splat(a.ty());
    }
    // Padding may hold any count, so both halves are masked.
    let (counts, in_range) = (count.cast(pairs.ty().lane()), i64::from(width - 1));
    let even_count = counts & in_range;
    let odd_count = if counts.ty().bits() > a.ty().bits() { (counts >> width) & in_range } else { counts >> width };
    let shifted = match op {
        Op::Shl => pairs.binary(op, even_count) & low | (pairs & !low).binary(op, odd_count),
        _ => (pairs & low).binary(op, even_count) | pairs.binary(op, odd_count) & !low,
    };
    shifted.cast_to(a.ty())
}

fn rotate<'e>(a: Term<'e>, count: Term<'e>) -> Term<'e> {
    let bytes = a.bits() / 8;
    if let Some(bits) = count.constant().filter(|bits| bits % 8 == 0 && a.ty().is_vector()) {
        return move_bytes(a, &|byte| (byte + bytes - bits as u32 / 8) % bytes);
    }
    let rest = count.map_count(&|count| (count.like(0) - count) & i64::from(a.bits() - 1));
    a.binary(Op::Shl, count) | a.binary(Op::ShrU, rest)
}

/// Byte `k` of each lane becomes what its byte `source(k)` was.
fn move_bytes<'e>(a: Term<'e>, source: &dyn Fn(u32) -> u32) -> Term<'e> {
    let (bytes, size) = (a.cast(Lane::I8), a.bits() / 8);
    lanes::shuffle(bytes, bytes, &|k| k - k % size + source(k % size)).cast_to(a.ty())
}

fn popcount(a: Term) -> Term {
    if a.ty().is_vector() {
        let bytes = a.cast(Lane::I8).pad(Op::GROUP_BITS / 8);
        if a.e.has(Op::Popcount, bytes.ty()) {
            return bytes.unary(Op::Popcount).cast_to(a.ty()).unary(Op::SumBytes);
        }
        if a.e.has(Op::Lookup, bytes.ty()) {
            let table = a.e.lanes(bytes.ty(), &|k| (k % 16).count_ones().into());
            let counts = table.binary(Op::Lookup, bytes & 15) + table.binary(Op::Lookup, bytes >> 4);
            return counts.cast_to(a.ty()).unary(Op::SumBytes);
        }
    }
    let nibbles = add_fields(a - ((a >> 1) & low_fields(1)), 2);
    ((nibbles + (nibbles >> 4)) & low_fields(4)).unary(Op::SumBytes)
}

fn leading_zeros(a: Term) -> Term {
    match a.ty().lane() {
        Lane::I64 if a.ty().is_vector() => {
            let counts = a.cast(Lane::I32).unary(Op::Clz).cast(Lane::I64);
            let upper = counts >> 32;
            upper + upper.binary(Op::Eq, 32).select(counts & 63, a.like(0))
        }
        // The exponent of the float. A zero 8 places below the top bit keeps it from rounding up to the next power.
        // A negative number brings its sign into the exponent, and 0 has the exponent 0.
        Lane::I32 if a.ty().is_vector() && a.e.accepts(Op::IntToFloatS, a.ty().with_lane(Lane::F32), a.ty()) => {
            let exponent = (!(a >> 8) & a).convert(Op::IntToFloatS, Lane::F32).cast(Lane::I32) >> 23;
            (a.like(127 + 31) - exponent).binary(Op::MaxS, 0).binary(Op::MinS, 32)
        }
        _ => (!(0..a.bits().ilog2()).fold(a, |x, step| x | x >> (1 << step))).unary(Op::Popcount),
    }
}
