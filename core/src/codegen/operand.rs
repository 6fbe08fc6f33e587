//! Virtual registers, and what an instruction demands of them.

use super::{Class, Reg};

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
        self.write().over(position)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Read = 0,
    Write = 1,
    WriteEarly = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Constraint {
    Register = 0,
    Reuse = 1,
    Any = 2,
    /// Only an exit reads it, from wherever it is.
    Exit = 3,
    Low = 4,
    Fixed = 8,
}

/// How much care the operands of an instruction need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// All are inputs, and any register will do.
    Inputs,
    /// Likewise, after a first that is written last.
    ResultAndInputs,
    Mixed,
    /// Some are fixed.
    Fixed,
}

impl Shape {
    #[inline]
    pub fn of(operands: &[Operand]) -> Shape {
        let Some((first, rest)) = operands.split_first() else { return Shape::Inputs };
        let gather = |(roles, all): (u8, u8), next: &Operand| (roles | next.role as u8, all | next.constraint as u8);
        let (later_roles, constraints) = rest.iter().fold((0, first.constraint as u8), gather);
        match first.role {
            _ if constraints >= Constraint::Fixed as u8 => Shape::Fixed,
            _ if constraints >= Constraint::Low as u8 || later_roles != Role::Read as u8 => Shape::Mixed,
            Role::Read => Shape::Inputs,
            Role::Write => Shape::ResultAndInputs,
            Role::WriteEarly => Shape::Mixed,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub(super) vreg: VReg,
    pub(super) role: Role,
    pub(super) constraint: Constraint,
    /// The register that is `Fixed`, or the position to `Reuse`, and in the top bit whether the value dies here.
    detail: u8,
    /// What the allocator chose, packed.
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
        Operand { constraint: Constraint::Fixed, detail: reg.packed().0, ..self }
    }

    /// It must be in a register whose number is below 16. For `write_over`, say so of the input.
    pub const fn low(self) -> Operand {
        Operand { constraint: Constraint::Low, ..self }
    }

    /// Makes a result into a [`VReg::write_over`].
    pub const fn over(self, position: u8) -> Operand {
        Operand { constraint: Constraint::Reuse, detail: position, ..self }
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
    /// The packed register `reg`, which holds `vreg`.
    pub(super) const fn in_reg(reg: Reg, vreg: VReg) -> Location {
        Location::Reg(reg.unpacked(vreg.class()))
    }

    /// The register's number. Only a `read_any` operand can be in a slot, which gives 0.
    pub const fn number(self) -> u8 {
        match self {
            Location::Reg(reg) => reg.number(),
            Location::Slot(_) => 0,
        }
    }
}
