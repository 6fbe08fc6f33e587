//! The bits of instructions. Field names are those of the Arm ARM.

pub mod access;
pub mod immediate;
pub mod link;
pub mod table;
#[cfg(test)]
pub(crate) mod tests;

use segjit_core::codegen::{Code, Label};
use segjit_core::ir::Type;

/// x16 and x17, which the AAPCS64 leaves to veneers, are never allocated.
pub const SCRATCH: u8 = 16;
pub const SECOND_SCRATCH: u8 = 17;
pub const FRAME: u8 = 29;
pub const LINK: u8 = 30;
/// Number 31 is the stack pointer as a base and beside an immediate or extended addend, and otherwise reads as zero.
pub const STACK: u8 = 31;
pub const ZERO: u8 = 31;

/// Where an instruction keeps the size of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sizing {
    Fixed,
    /// `sf`
    General,
    /// `sf`, and its copy in bit 22.
    Bitfield,
    /// `ftype`
    Float,
    /// `Q`
    Bytes,
    /// `Q` and `size`
    Lanes,
    /// `Q` and `sz`
    Floats,
    /// `Q`, and the leading bit of `immh`.
    Shift,
    /// `Q`, and the trailing bit of `imm5`.
    Element,
    /// The `size` of the narrow lanes. `Q` chooses their half: see [`Word::upper`].
    Halves,
    HalvesShift,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode {
    pub word: Word,
    sizing: Sizing,
}

impl Opcode {
    /// The instruction for operands of `ty`. One that widens or narrows takes the narrow type. Integers below 32 bits
    /// use the 32-bit form, and vectors below 64 bits the 64-bit one.
    #[inline]
    pub const fn of(self, ty: Type) -> Word {
        let size = ty.lane().bytes().trailing_zeros();
        let (is_64, q) = ((size == 3) as u32, ((ty.bits() > 64) as u32) << 30);
        self.word.with(match self.sizing {
            Sizing::Fixed => 0,
            Sizing::General => is_64 << 31,
            Sizing::Bitfield => is_64 << 31 | is_64 << 22,
            Sizing::Float => is_64 << 22,
            Sizing::Bytes => q,
            Sizing::Lanes => q | size << 22,
            Sizing::Floats => q | is_64 << 22,
            Sizing::Shift => q | 8 << size << 16,
            Sizing::Element => q | 1 << size << 16,
            Sizing::Halves => size << 22,
            Sizing::HalvesShift => 8 << size << 16,
        })
    }

    /// A vector shift to the right by 1 to the lane's width, which is kept as twice the width less the count.
    pub const fn right_by(self, ty: Type, count: u32) -> Word {
        self.of(ty).with((ty.lane_bits() - count) << 16)
    }

    pub const fn left_by(self, ty: Type, count: u32) -> Word {
        self.of(ty).with(count << 16)
    }

    /// An `Element` instruction on that lane.
    pub const fn lane(self, ty: Type, lane: u32) -> Word {
        self.of(ty).with((lane * ty.lane().bytes()) << 17)
    }
}

/// An instruction. Each method fills a field that is still zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u32);

/// A register field, as the number of its lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    D = 0,
    N = 5,
    A = 10,
    M = 16,
}

impl Field {
    /// In the order of the assembly syntax.
    pub const ALL: [Field; 4] = [Field::D, Field::N, Field::M, Field::A];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    RightUnsigned,
    RightSigned,
}

/// How the low bits of a register are extended, as an addend or an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extension {
    pub bits: u32,
    pub is_signed: bool,
}

impl Extension {
    pub const NONE: Extension = Extension { bits: 64, is_signed: false };

    const fn option(self) -> u32 {
        ((self.is_signed as u32) << 2 | (self.bits / 8).trailing_zeros()) << 13
    }
}

impl Word {
    pub const fn with(self, bits: u32) -> Word {
        Word(self.0 | bits)
    }

    pub const fn register(self, field: Field) -> u8 {
        (self.0 >> field as u32 & 31) as u8
    }

    /// Unlike the others, this replaces what is there.
    pub const fn set(self, field: Field, register: u8) -> Word {
        Word(self.0 & !(31 << field as u32) | (register as u32) << field as u32)
    }

    pub const fn d(self, register: u8) -> Word {
        self.set(Field::D, register)
    }

    pub const fn n(self, register: u8) -> Word {
        self.set(Field::N, register)
    }

    pub const fn m(self, register: u8) -> Word {
        self.set(Field::M, register)
    }

    /// The form whose narrow lanes are the upper half of their register, such as `smull2`.
    pub const fn upper(self, is_upper: bool) -> Word {
        self.with((is_upper as u32) << 30)
    }

    /// For a conversion between an integer and a float, the integer's type.
    pub const fn integer(self, ty: Type) -> Word {
        self.with(((ty.bits() == 64) as u32) << 31)
    }

    pub const fn shifted(self, shift: Shift, count: u32) -> Word {
        self.with((shift as u32) << 22 | count << 10)
    }

    /// An addition or a subtraction whose last operand is extended, and shifted left by at most 4.
    pub const fn extended(self, extension: Extension, count: u32) -> Word {
        self.with(1 << 21 | extension.option() | count << 10)
    }

    /// `immr` and `imms`
    pub const fn bitfield(self, rotation: u32, highest: u32) -> Word {
        self.with(rotation << 16 | highest << 10)
    }

    /// The condition of a selection or of a conditional comparison.
    pub const fn when(self, condition: Condition) -> Word {
        self.with((condition.0 as u32) << 12)
    }

    /// The bit that a `tbz` or a `tbnz` tests.
    pub const fn bit(self, number: u32) -> Word {
        self.with(number >> 5 << 31 | (number & 31) << 19)
    }

    /// The first byte of an `ext`, or the byte at which a `mov` between lanes finds its source.
    pub const fn at_byte(self, byte: u32) -> Word {
        self.with(byte << 11)
    }
}

/// `umov`, which zero-extends.
pub const fn read_lane(ty: Type, lane: u32) -> Word {
    table::UMOV.lane(Type::scalar(ty.lane()), lane).upper(ty.lane_bits() == 64)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(u8);

impl Condition {
    pub const EQ: Condition = Condition(0);
    pub const NE: Condition = Condition(1);
    pub const HS: Condition = Condition(2);
    pub const LO: Condition = Condition(3);
    pub const MI: Condition = Condition(4);
    pub const VS: Condition = Condition(6);
    pub const HI: Condition = Condition(8);
    pub const LS: Condition = Condition(9);
    pub const GE: Condition = Condition(10);
    pub const LT: Condition = Condition(11);
    pub const GT: Condition = Condition(12);
    pub const LE: Condition = Condition(13);

    pub const fn inverse(self) -> Condition {
        Condition(self.0 ^ 1)
    }

    /// The `nzcv` flags under which it holds.
    pub const fn flags(self) -> u32 {
        const N: u32 = 8;
        const Z: u32 = 4;
        const C: u32 = 2;
        const V: u32 = 1;
        [Z, 0, C, 0, N, 0, V, 0, C, 0, 0, N, 0, Z][self.0 as usize]
    }

    pub const fn branch(self) -> Word {
        table::B_COND.word.with(self.0 as u32)
    }
}

/// What the code buffer learns about AArch64.
pub trait Emit {
    fn word(&mut self, word: Word);

    /// Emits a branch, an `adr` or a load of a literal.
    fn refer(&mut self, word: Word, label: Label);

    fn move_general(&mut self, to: u8, from: u8) {
        self.word(table::ORR.of(Type::I64).d(to).n(ZERO).m(from));
    }

    fn move_vector(&mut self, to: u8, from: u8) {
        self.word(table::ORR_V.word.upper(true).d(to).n(from).m(from));
    }

    fn move_integer(&mut self, to: u8, bits: u64) {
        for word in immediate::moves(bits) {
            self.word(word.d(to));
        }
    }
}

impl Emit for Code<'_> {
    #[inline]
    fn word(&mut self, word: Word) {
        self.put_u32(word.0);
    }

    fn refer(&mut self, word: Word, label: Label) {
        self.link(label, link::describe(word));
    }
}
