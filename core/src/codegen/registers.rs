//! Real registers, and sets of them.

use core::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    /// Vectors, floats, and masks on a target that has no registers for them.
    Vector,
    Mask,
}

impl Class {
    pub const ALL: [Class; 3] = [Class::General, Class::Vector, Class::Mask];

    pub(super) const fn from_bits(bits: u32) -> Class {
        [Class::General, Class::Vector, Class::Mask, Class::Mask][bits as usize % 4]
    }
}

/// A class, and the number that encodes the register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub(super) u8);

impl Reg {
    /// No register: the value is in its frame slot, or there is no preference.
    pub(super) const NONE: Reg = Reg::general(31);
    /// How many [packed](Reg::packed) registers there are.
    pub(super) const COUNT: usize = 64;
    const PACKED_MASKS: u8 = 23;

    pub const fn new(class: Class, number: u8) -> Reg {
        Reg(class as u8 * 32 + number)
    }

    /// Those that are allocatable are below 31, and on a target with mask registers below 23.
    pub const fn general(number: u8) -> Reg {
        Reg::new(Class::General, number)
    }

    /// Below 32.
    pub const fn vector(number: u8) -> Reg {
        Reg::new(Class::Vector, number)
    }

    /// Below 8.
    pub const fn mask(number: u8) -> Reg {
        Reg::new(Class::Mask, number)
    }

    pub const fn class(self) -> Class {
        Class::from_bits(self.0 as u32 / 32)
    }

    pub const fn number(self) -> u8 {
        self.0 % 32
    }

    /// The allocator calls a mask register by the name of a general one that its target lacks, so that any set of
    /// registers fits a word.
    pub(super) const fn packed(self) -> Reg {
        if matches!(self.class(), Class::Mask) { Reg(Reg::PACKED_MASKS + self.number()) } else { self }
    }

    pub(super) const fn unpacked(self, class: Class) -> Reg {
        if matches!(class, Class::Mask) { Reg(self.0 + (Reg::mask(0).0 - Reg::PACKED_MASKS)) } else { self }
    }

    pub(super) const fn index(self) -> usize {
        self.0 as usize % Reg::COUNT
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet([u32; 3]);

impl RegSet {
    /// The sets of each class, with a bit for each register's number.
    pub const fn new(general: u32, vector: u32, mask: u8) -> RegSet {
        RegSet([general, vector, mask as u32])
    }

    pub const fn contains(self, reg: Reg) -> bool {
        self.in_class(reg.class()) >> reg.number() & 1 != 0
    }

    /// A bit for the number of each member in `class`.
    pub const fn in_class(self, class: Class) -> u32 {
        self.0[class as usize]
    }

    pub(super) const fn packed(self, class: Class) -> Regs {
        Regs((self.in_class(class) as u64) << Reg::new(class, 0).packed().0)
    }
}

impl Iterator for RegSet {
    type Item = Reg;

    fn next(&mut self) -> Option<Reg> {
        let (class, bits) = Class::ALL.into_iter().zip(&mut self.0).find(|(_, bits)| **bits != 0)?;
        let lowest = Reg::new(class, bits.trailing_zeros() as u8);
        *bits &= *bits - 1;
        Some(lowest)
    }
}

/// A set of packed registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Regs(u64);

impl Regs {
    pub const EMPTY: Regs = Regs(0);

    pub const fn of(reg: Reg) -> Regs {
        Regs(1 << reg.index())
    }

    pub const fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.index() & 1 != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> u32 {
        count(self.0)
    }

    pub fn first(mut self) -> Option<Reg> {
        self.next()
    }
}

impl From<RegSet> for Regs {
    fn from(set: RegSet) -> Regs {
        set.packed(Class::General) | set.packed(Class::Vector) | set.packed(Class::Mask)
    }
}

impl Iterator for Regs {
    type Item = Reg;

    fn next(&mut self) -> Option<Reg> {
        let lowest = Reg(core::num::NonZero::new(self.0)?.trailing_zeros() as u8);
        self.0 &= self.0 - 1;
        Some(lowest)
    }
}

impl BitOr for Regs {
    type Output = Regs;

    fn bitor(self, other: Regs) -> Regs {
        Regs(self.0 | other.0)
    }
}

impl BitOrAssign for Regs {
    fn bitor_assign(&mut self, other: Regs) {
        self.0 |= other.0;
    }
}

impl BitAnd for Regs {
    type Output = Regs;

    fn bitand(self, other: Regs) -> Regs {
        Regs(self.0 & other.0)
    }
}

impl Sub for Regs {
    type Output = Regs;

    fn sub(self, other: Regs) -> Regs {
        Regs(self.0 & !other.0)
    }
}

impl SubAssign for Regs {
    fn sub_assign(&mut self, other: Regs) {
        self.0 &= !other.0;
    }
}

/// Where the processor may lack an instruction for it, this is too long to repeat.
#[inline(never)]
pub(super) const fn count(bits: u64) -> u32 {
    bits.count_ones()
}
