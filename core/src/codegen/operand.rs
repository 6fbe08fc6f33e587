//! Registers, virtual and real, and what an instruction demands of them.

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

    const fn from_bits(bits: u32) -> Class {
        match bits & 3 {
            0 => Class::General,
            1 => Class::Vector,
            _ => Class::Mask,
        }
    }
}

/// A real register: a class, and the number below 32 that encodes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub(super) u8);

impl Reg {
    /// No register: the value is in its frame slot, or there is no preference. No set contains it.
    pub(super) const NONE: Reg = Reg(72);
    /// The length of a table that `NONE` may index too.
    pub(super) const COUNT: usize = 73;

    pub const fn new(class: Class, number: u8) -> Reg {
        Reg(class as u8 * 32 + number)
    }

    pub const fn general(number: u8) -> Reg {
        Reg::new(Class::General, number)
    }

    pub const fn vector(number: u8) -> Reg {
        Reg::new(Class::Vector, number)
    }

    /// There are at most eight.
    pub const fn mask(number: u8) -> Reg {
        Reg::new(Class::Mask, number)
    }

    pub const fn class(self) -> Class {
        Class::from_bits(self.0 as u32 / 32)
    }

    pub const fn number(self) -> u8 {
        self.0 % 32
    }

    pub(super) const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(u128);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    /// The sets of each class, with a bit for each register's number.
    pub const fn new(general: u32, vector: u32, mask: u8) -> RegSet {
        RegSet(general as u128 | (vector as u128) << 32 | (mask as u128) << 64)
    }

    pub const fn of(reg: Reg) -> RegSet {
        RegSet(1 << reg.0)
    }

    pub const fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.0 & 1 != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) const fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub(super) fn first(mut self) -> Option<Reg> {
        self.next()
    }

    /// A bit for the number of each member in `class`.
    pub const fn in_class(self, class: Class) -> u32 {
        (self.0 >> (32 * class as u32)) as u32
    }
}

impl From<Class> for RegSet {
    fn from(class: Class) -> RegSet {
        [RegSet::new(!0, 0, 0), RegSet::new(0, !0, 0), RegSet::new(0, 0, !0)][class as usize]
    }
}

impl Iterator for RegSet {
    type Item = Reg;

    fn next(&mut self) -> Option<Reg> {
        let lowest = (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8));
        self.0 &= self.0.wrapping_sub(1);
        lowest
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

impl SubAssign for RegSet {
    fn sub_assign(&mut self, other: RegSet) {
        self.0 &= !other.0;
    }
}

/// A class, and how many low bytes of the register survive a move or a spill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(u8);

impl Kind {
    /// 8 bytes.
    pub const GENERAL: Kind = Kind(Class::General as u8);
    /// 8 bytes.
    pub const MASK: Kind = Kind(Class::Mask as u8);

    /// 16, 32 or 64 bytes: the least that holds `bytes`.
    pub const fn vector(bytes: u32) -> Kind {
        Kind(Class::Vector as u8 | (1 + (bytes > 16) as u8 + (bytes > 32) as u8) << 2)
    }

    pub const fn class(self) -> Class {
        Class::from_bits(self.0 as u32)
    }

    pub const fn bytes(self) -> u32 {
        8 << (self.0 >> 2)
    }
}

/// A virtual register. Exactly one instruction defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VReg(u32);

impl VReg {
    /// What `Target::select` gives for an instruction without a result.
    pub const NONE: VReg = VReg(u32::MAX);
    /// Its index is that of an IR value, whose own register is not known yet.
    const PENDING: u32 = 16;
    pub(super) const MAX_INDEX: usize = (1 << 26) - 1;

    pub(super) const fn new(index: u32, kind: Kind) -> VReg {
        VReg(index << 5 | kind.0 as u32)
    }

    pub(super) const fn pending(value: u32, kind: Kind) -> VReg {
        VReg(VReg::new(value, kind).0 | VReg::PENDING)
    }

    pub(super) const fn is_pending(self) -> bool {
        self.0 & VReg::PENDING != 0
    }

    pub(super) const fn index(self) -> usize {
        self.0 as usize >> 5
    }

    pub const fn kind(self) -> Kind {
        Kind(self.0 as u8 & 15)
    }

    pub(super) const fn class(self) -> Class {
        self.kind().class()
    }

    /// It is read, in a register.
    pub const fn read(self) -> Operand {
        let (role, constraint) = (Role::Read, Constraint::Register);
        Operand { vreg: self, role, constraint, detail: 0, reg: Reg::NONE }
    }

    /// It is read, in a register or a frame slot. An instruction may have one such operand.
    pub const fn read_any(self) -> Operand {
        Operand { constraint: Constraint::Any, ..self.read() }
    }

    /// It is written after all inputs are read, so it may get the register of any input that dies here. It tends to
    /// get the first such. An operation that commutes and overwrites an input can thus swap or copy as it encodes.
    pub const fn write(self) -> Operand {
        Operand { role: Role::Write, ..self.read() }
    }

    /// It is written while inputs are still needed, so it shares a register with none. A temporary is such a result
    /// that nothing reads.
    pub const fn write_early(self) -> Operand {
        Operand { role: Role::WriteEarly, ..self.read() }
    }

    /// It is written over the operand at `position`, a plain `read`, which is copied first if it is still needed.
    /// No input with another value is in that register.
    pub const fn write_over(self, position: u8) -> Operand {
        Operand { constraint: Constraint::Reuse, detail: position, ..self.write() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Read,
    Write,
    WriteEarly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Constraint {
    Register,
    Low,
    Fixed,
    Reuse,
    Any,
    /// Only an exit reads it, from wherever it is.
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub(super) vreg: VReg,
    pub(super) role: Role,
    pub(super) constraint: Constraint,
    /// The register that is `Fixed`, or the position to `Reuse`, and in the top bit whether the value dies here.
    detail: u8,
    /// What the allocator chose.
    pub(super) reg: Reg,
}

impl Operand {
    const DIES: u8 = 128;

    pub(super) const fn for_exit(vreg: VReg) -> Operand {
        Operand { constraint: Constraint::Exit, ..vreg.read() }
    }

    pub(super) const fn fixed_reg(self) -> Reg {
        Reg(self.detail & !Operand::DIES)
    }

    pub(super) const fn reused_position(self) -> usize {
        (self.detail & !Operand::DIES) as usize
    }

    /// No later instruction reads the value. Of two operands with one value, only one says so.
    pub(super) const fn dies(self) -> bool {
        self.detail & Operand::DIES != 0
    }

    pub(super) const fn set_dies(&mut self) {
        self.detail |= Operand::DIES;
    }

    /// It must be in `reg`. To clobber a register, write a temporary that is fixed there.
    pub const fn fixed(self, reg: Reg) -> Operand {
        Operand { constraint: Constraint::Fixed, detail: reg.0, ..self }
    }

    /// It must be in a register whose number is below 16. For `write_over`, say so of the input.
    pub const fn low(self) -> Operand {
        Operand { constraint: Constraint::Low, ..self }
    }
}

/// Where the allocator put an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Reg(Reg),
    /// This many bytes above the stack pointer: a multiple of the value's `Kind::bytes`.
    Slot(u32),
}

impl Location {
    /// The register's number. Only a `read_any` operand can be in a slot, which gives 0.
    pub const fn number(self) -> u8 {
        match self {
            Location::Reg(reg) => reg.number(),
            Location::Slot(_) => 0,
        }
    }
}
