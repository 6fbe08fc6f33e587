//! Which constants fit in an instruction, and how.

use arrayvec::ArrayVec;
use segjit_core::ir::Type;

use super::table::{MOVI, MOVK, MOVN, MOVZ, ORR_IMM};
use super::{Word, ZERO};

/// The fields for an addend: 12 bits, perhaps shifted left by 12.
pub fn arithmetic(number: i64) -> Option<u32> {
    if number & !0xfff == 0 {
        Some((number as u32) << 10)
    } else {
        (number & !0xff_f000 == 0).then_some(1 << 22 | (number as u32) >> 2)
    }
}

/// The low `width` bits, over and over.
pub fn repeat(bits: u64, width: u32) -> u64 {
    let ones = u64::MAX >> (64 - width);
    (bits & ones) * (u64::MAX / ones)
}

/// The fields for a logical operation on `ty`: a rotated run of ones, in a period that repeats.
pub fn logical(bits: i64, ty: Type) -> Option<u32> {
    let bits = repeat(bits as u64, ty.bits());
    if bits == 0 || bits == u64::MAX {
        return None;
    }
    // Rotate the start of a run to bit 0. The period is then that run, and the zeros at the top.
    let start = (bits & !bits.rotate_left(1)).trailing_zeros();
    let upright = bits.rotate_right(start);
    let ones = upright.trailing_ones();
    let period = ones + upright.leading_zeros();
    let size = (period.wrapping_neg() << 1 | (ones - 1)) & 63;
    (bits.rotate_right(period) == bits)
        .then_some(period >> 6 << 22 | (start.wrapping_neg() % period) << 16 | size << 10)
}

/// The shortest way, of the usual ones, to put `bits` in a general register.
pub fn moves(bits: u64) -> ArrayVec<Word, 4> {
    let ty = if bits >> 32 == 0 { Type::I32 } else { Type::I64 };
    let halfword = |place: u32| (bits >> (16 * place)) as u16;
    let places_unlike = |filler: u16| (0..ty.bits() / 16).filter(move |&place| halfword(place) != filler);
    let is_inverted = places_unlike(u16::MAX).count() < places_unlike(0).count();
    let (first, filler) = if is_inverted { (MOVN, u16::MAX) } else { (MOVZ, 0) };
    let mut places = places_unlike(filler);
    let fields = |place: u32, halfword: u16| place << 21 | u32::from(halfword) << 5;
    let place = places.next().unwrap_or(0);
    let mut words = ArrayVec::from_iter([first.of(ty).with(fields(place, halfword(place) ^ filler))]);
    words.extend(places.map(|place| MOVK.of(ty).with(fields(place, halfword(place)))));
    match logical(bits as i64, ty) {
        Some(fields) if words.len() > 1 => ArrayVec::from_iter([ORR_IMM.of(ty).n(ZERO).with(fields)]),
        _ => words,
    }
}

/// The `movi`, `mvni` or `fmov` that puts `bits` in both halves of a vector register.
pub fn vector(bits: u64) -> Option<Word> {
    let word = |op: u32, cmode: u32, byte: u64| {
        let byte = u32::from(byte as u8);
        Some(MOVI.word.with(op << 29 | byte >> 5 << 16 | cmode << 12 | (byte & 31) << 5))
    };
    let bytes = bits.to_le_bytes();
    if bytes.iter().all(|&byte| byte == 0 || byte == u8::MAX) {
        return word(1, 0b1110, bytes.iter().rfold(0, |flags, &byte| flags << 1 | u64::from(byte & 1)));
    } else if bits == repeat(bits, 8) {
        return word(0, 0b1110, bits);
    }
    // Each is `cmode`, the lane width, the byte's shift, and what is shifted in.
    const SHIFTED: [(u32, u32, u32, u64); 8] = [
        (0b0000, 32, 0, 0),
        (0b0010, 32, 8, 0),
        (0b0100, 32, 16, 0),
        (0b0110, 32, 24, 0),
        (0b1000, 16, 0, 0),
        (0b1010, 16, 8, 0),
        (0b1100, 32, 8, 0xff),
        (0b1101, 32, 16, 0xffff),
    ];
    for (op, bits) in [(0, bits), (1, !bits)] {
        for (cmode, width, shift, below) in SHIFTED {
            if bits == repeat(bits & 0xff << shift | below, width) {
                return word(op, cmode, bits >> shift);
            }
        }
    }
    // A float has its sign, an exponent of three free bits, and four bits of fraction.
    for (op, width, fraction) in [(0, 32, 23), (1, 64, 52)] {
        let byte = (bits >> (width - 1) & 1) << 7 | bits >> (fraction - 4) & 0x7f;
        let top = 1u64 << (width - 2);
        let exponent = if byte & 0x40 == 0 { top } else { top - (4 << fraction) };
        if bits == repeat(byte >> 7 << (width - 1) | exponent | (byte & 0x3f) << (fraction - 4), width) {
            return word(op, 0b1111, byte);
        }
    }
    None
}
