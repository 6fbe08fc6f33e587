//! Instructions that refer to a label, and the longer forms for labels out of their reach.

use segjit_core::codegen::Link;
use segjit_core::ir::Type;

use super::access::Access;
use super::table::{ADD, ADR, B, B_COND, MOVK, MOVZ};
use super::{Extension, Field, SCRATCH, SECOND_SCRATCH, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Jump,
    /// `b.cond`, `cbz` and `cbnz`
    Branch,
    /// `tbz` and `tbnz`
    BitBranch,
    Address,
    Literal,
}

fn form(word: Word) -> Form {
    match word.0 >> 24 & 0x7f {
        0x14 => Form::Jump,
        0x54 | 0x34 | 0x35 => Form::Branch,
        0x36 | 0x37 => Form::BitBranch,
        0x10 => Form::Address,
        _ => Form::Literal,
    }
}

/// Loads 4, 8 or 16 bytes into a vector register.
pub fn load_literal(bytes: u32) -> Word {
    Word(0x1c00_0000 | (bytes / 4).trailing_zeros() << 30)
}

/// The conditional branch that is taken when this one is not.
pub fn invert(branch: Word) -> Word {
    Word(branch.0 ^ if branch.0 >> 24 == B_COND.word.0 >> 24 { 1 } else { 1 << 24 })
}

pub fn describe(word: Word) -> Link {
    let (reach, far) = match form(word) {
        Form::Jump => (1 << 27, 4),
        Form::Branch => (1 << 20, 8),
        Form::BitBranch => (1 << 15, 8),
        Form::Address | Form::Literal => (1 << 20, 16),
    };
    Link { form: word.0, near: 4, far, reach }
}

fn aim(word: Word, distance: i32) -> Word {
    let words = (distance >> 2) as u32;
    word.with(match form(word) {
        Form::Jump => words & 0x3ff_ffff,
        Form::BitBranch => (words & 0x3fff) << 5,
        Form::Branch | Form::Literal => (words & 0x7_ffff) << 5,
        Form::Address => (distance as u32 & 3) << 29 | (words & 0x7_ffff) << 5,
    })
}

pub fn resolve(word: Word, distance: i32, out: &mut [u8]) {
    let words: &[Word] = match out.len() {
        4 => &[aim(word, distance)],
        8 => &[aim(invert(word), 8), aim(B.word, distance - 4)],
        _ => &far_data(word, distance as u32 - 8),
    };
    for (bytes, word) in out.as_chunks_mut().0.iter_mut().zip(words) {
        *bytes = word.0.to_le_bytes();
    }
}

/// Data follows the code, so `distance`, from the `adr`, is positive.
fn far_data(word: Word, distance: u32) -> [Word; 4] {
    let last = match form(word) {
        Form::Address => ADD.of(Type::I64),
        _ => Access::vector(4 << (word.0 >> 30)).load().indexed(Extension::NONE, false),
    };
    [
        MOVZ.word.d(SCRATCH).with((distance & 0xffff) << 5),
        MOVK.word.d(SCRATCH).with(1 << 21 | distance >> 16 << 5),
        ADR.word.d(SECOND_SCRATCH),
        last.d(word.register(Field::D)).n(SECOND_SCRATCH).m(SCRATCH),
    ]
}
