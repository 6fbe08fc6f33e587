//! From an opcode and its operands to the shortest bytes: legacy, VEX or EVEX.

mod form;
#[allow(
    clippy::unusual_byte_groupings,
    clippy::mistyped_literal_suffixes,
    reason = "the groups are the prefix, the escape and the opcode"
)]
mod opcodes;
#[cfg(test)]
mod tests;

pub use form::{Extent, Form, Immediate, Layout, Scheme, Width};
pub use opcodes::Opcode;

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RBX: u8 = 3;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;

/// What the flags are tested for, by the manual's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const OVERFLOW: Condition = Condition(0);
    pub const BELOW: Condition = Condition(2);
    pub const ABOVE_OR_EQUAL: Condition = Condition(3);
    pub const EQUAL: Condition = Condition(4);
    pub const NOT_EQUAL: Condition = Condition(5);
    pub const BELOW_OR_EQUAL: Condition = Condition(6);
    pub const ABOVE: Condition = Condition(7);
    pub const SIGN: Condition = Condition(8);
    pub const PARITY: Condition = Condition(10);
    pub const LESS: Condition = Condition(12);
    pub const GREATER_OR_EQUAL: Condition = Condition(13);
    pub const LESS_OR_EQUAL: Condition = Condition(14);
    pub const GREATER: Condition = Condition(15);

    pub const fn negated(self) -> Condition {
        Condition(self.0 ^ 1)
    }

    /// The same comparison, when its operands have changed places.
    pub const fn swapped(self) -> Condition {
        match self.0 {
            2 | 3 | 6 | 7 => Condition(9 - self.0),
            12..=15 => Condition(27 - self.0),
            _ => self,
        }
    }
}

/// `base + (index << shift) + offset`. A gather's index is a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: u8,
    pub index: u8,
    pub shift: u8,
    pub offset: i32,
}

impl Memory {
    /// No base, or no index. Neither this nor `RIP` has a bit that a prefix would extend.
    pub const NONE: u8 = 0x40;
    /// As a base: the end of the instruction.
    pub const RIP: u8 = 0x80;

    pub const fn at(base: u8, offset: i32) -> Memory {
        Memory { base, index: Memory::NONE, shift: 0, offset }
    }
}

/// Up to eight bytes, lowest first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bytes {
    pub word: u64,
    pub len: u32,
}

impl Bytes {
    /// `bits` must have no more than `count` bytes.
    #[inline(always)]
    fn push(&mut self, bits: u64, count: u32) {
        self.word |= bits.wrapping_shl(8 * self.len);
        self.len += count;
    }

    #[inline(always)]
    fn push_byte(&mut self, byte: u8) {
        self.push(byte.into(), 1);
    }

    #[inline(always)]
    fn push_low(&mut self, number: i64, count: u32) {
        self.push(number as u64 & u64::MAX >> (64 - 8 * count), count);
    }
}

/// An instruction's bytes: everything up to the SIB byte, then the displacement and the immediate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoded {
    pub head: Bytes,
    pub tail: Bytes,
}

/// An instruction, by the fields of its encoding.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The bytes of a general operand, or of the widest vector operand.
    pub size: u8,
    reg: u8,
    vvvv: u8,
    rm: u8,
    pub memory: Option<Memory>,
    pub imm: i64,
    /// The mask register that chooses the lanes, or 0.
    pub mask: u8,
    pub zeroing: bool,
    pub broadcast: bool,
}

impl Instruction {
    /// `registers` come in Intel's order. `memory`, if any, stands for the r/m operand, which is then left out.
    #[inline]
    pub fn new(opcode: Opcode, size: u8, registers: &[u8], memory: Option<Memory>) -> Instruction {
        let at = |position: usize| registers.get(position).copied().unwrap_or(0);
        let skip = usize::from(memory.is_none());
        let layout = opcode.form().layout;
        let (reg, vvvv, rm) = match layout {
            Layout::Bare => (0, 0, 0),
            Layout::O => (0, 0, at(0)),
            Layout::M(extension) => (extension, 0, at(0)),
            Layout::Vm(extension) => (extension, at(0), at(1)),
            Layout::Rm => (at(0), 0, at(1)),
            Layout::Mr => (at(skip), 0, at(0)),
            // A low r/m register lets the two-byte VEX prefix serve.
            Layout::Rvmc if at(2) > at(1) => (at(0), at(2), at(1)),
            Layout::Rvm | Layout::Rvmc | Layout::Rvmr => (at(0), at(1), at(2)),
            Layout::Rmv => (at(0), at(1 + skip), at(1)),
            Layout::Mvr => (at(1 + skip), at(skip), at(0)),
        };
        let imm = if layout == Layout::Rvmr { i64::from(at(2 + skip)) << 4 } else { 0 };
        let rm = memory.map_or(rm, |memory| memory.base);
        Instruction { opcode, size, reg, vvvv, rm, memory, imm, mask: 0, zeroing: false, broadcast: false }
    }

    #[inline]
    pub fn with_imm(self, imm: i64) -> Instruction {
        Instruction { imm: self.imm | imm, ..self }
    }

    #[inline]
    pub fn encode(&self) -> Encoded {
        let form = self.opcode.form();
        if form.is_legacy() { self.encode_legacy(form) } else { self.encode_vector(form) }
    }

    fn index(&self) -> u8 {
        self.memory.map_or(0, |memory| memory.index)
    }

    /// The R, X and B bits, as REX has them.
    fn extensions(&self) -> u8 {
        (self.reg & 8) >> 1 | (self.index() & 8) >> 2 | (self.rm & 8) >> 3
    }

    fn width_bit(&self, form: &Form, evex: bool) -> u8 {
        match form.width {
            Width::W0 => 0,
            Width::W1 => 1,
            Width::E1 => evex.into(),
            Width::Ws => (self.size == 8).into(),
        }
    }

    #[inline]
    fn encode_legacy(&self, form: &Form) -> Encoded {
        let mut out = Encoded::default();
        let bytewise = self.size == 1 && form.scheme == Scheme::Any;
        self.legacy_prefixes(form, bytewise, &mut out.head);

        let mut byte = form.byte - u8::from(bytewise);
        let mut imm_bytes = 0;
        let mut has_modrm = !matches!(form.layout, Layout::Bare | Layout::O);
        match form.immediate {
            Immediate::No => {}
            Immediate::Cc => byte += self.imm as u8,
            Immediate::Ib if form.map == 0 && self.imm == 1 => byte += 0x10,
            Immediate::Ib => imm_bytes = 1,
            Immediate::Iv => imm_bytes = self.size,
            Immediate::Is if !bytewise && i8::try_from(self.imm).is_ok() => (byte, imm_bytes) = (byte | 2, 1),
            Immediate::Is | Immediate::Iz => {
                imm_bytes = self.size.min(4);
                if self.rm == RAX && self.memory.is_none() && matches!(form.byte, 0x81 | 0xF7) {
                    let on_accumulator = if form.byte == 0x81 { self.reg << 3 | 4 } else { 0xA8 };
                    (byte, has_modrm) = (on_accumulator | byte & 1, false);
                }
            }
        }
        out.head.push_byte(if form.layout == Layout::O { byte + (self.rm & 7) } else { byte });
        if has_modrm {
            self.operands(0, &mut out);
        }
        if imm_bytes > 0 {
            out.tail.push_low(self.imm, imm_bytes.into());
        }
        out
    }

    #[inline(always)]
    fn legacy_prefixes(&self, form: &Form, bytewise: bool, head: &mut Bytes) {
        if self.size == 2 {
            head.push_byte(0x66);
        }
        if form.prefix != 0 {
            head.push_byte([0, 0x66, 0xF3, 0xF2][usize::from(form.prefix & 3)]);
        }
        // Without a REX prefix, the byte registers 4 to 7 would be AH to BH.
        let byte_rm = (bytewise || form.scheme == Scheme::FromByte) && self.memory.is_none() && self.rm >= 4;
        let byte_reg = bytewise && !matches!(form.layout, Layout::M(_)) && self.reg >= 4;
        let rex = self.width_bit(form, false) << 3 | self.extensions();
        if rex != 0 || byte_rm || byte_reg {
            head.push_byte(0x40 | rex);
        }
        let map = usize::from(form.map & 3);
        head.push([0, 0x0F, 0x380F, 0x3A0F][map], [0, 1, 2, 2][map]);
    }

    #[inline]
    fn encode_vector(&self, form: &Form) -> Encoded {
        let mut out = Encoded::default();
        let high_register = (self.reg | self.vvvv | self.rm | self.index()) & 16 != 0;
        let needs_evex = self.size == 64 || high_register || self.mask != 0 || self.broadcast;
        let evex = form.scheme == Scheme::Evex || form.scheme == Scheme::Both && needs_evex;
        debug_assert!(evex || !needs_evex, "{self:?} has no VEX form");
        let mut scale = 0;
        if evex {
            self.evex_prefix(form, &mut out.head);
            let element = form.broadcast_bytes().filter(|_| self.broadcast);
            scale = element.unwrap_or(form.memory_bytes(self.size)).trailing_zeros();
        } else {
            self.vex_prefix(form, &mut out.head);
        }
        out.head.push_byte(form.byte);
        if form.layout != Layout::Bare {
            self.operands(scale, &mut out);
        }
        if form.immediate == Immediate::Ib || form.layout == Layout::Rvmr {
            out.tail.push_byte(self.imm as u8);
        }
        out
    }

    #[inline(always)]
    fn vex_prefix(&self, form: &Form, head: &mut Bytes) {
        let long = u8::from(self.size == 32 || form.scheme == Scheme::VexL1);
        let last = (!self.vvvv & 15) << 3 | long << 2 | form.prefix;
        let (width, extensions) = (self.width_bit(form, false), self.extensions());
        if form.map == 1 && width == 0 && extensions & 3 == 0 {
            head.push(u16::from_le_bytes([0xC5, !extensions << 5 & 0x80 | last]).into(), 2);
        } else {
            head.push(u32::from_le_bytes([0xC4, !extensions << 5 | form.map, width << 7 | last, 0]).into(), 3);
        }
    }

    #[inline(always)]
    fn evex_prefix(&self, form: &Form, head: &mut Bytes) {
        // The fifth bit of an r/m register goes in X, and that of a gather's index in V'.
        let extensions = self.extensions() | (self.rm & 16) >> 3;
        let first = !(extensions << 5 | self.reg & 16) & 0xF0 | form.map;
        let second = self.width_bit(form, true) << 7 | (!self.vvvv & 15) << 3 | 4 | form.prefix;
        let high_vvvv = (!(self.vvvv | self.index()) & 16) >> 1;
        let modes = u8::from(self.zeroing) << 7 | self.size & 0x60 | u8::from(self.broadcast) << 4;
        head.push(u32::from_le_bytes([0x62, first, second, modes | high_vvvv | self.mask]).into(), 4);
    }

    /// ModRM, SIB and the displacement, whose one-byte form counts units of `1 << scale` bytes.
    #[inline(always)]
    fn operands(&self, scale: u32, out: &mut Encoded) {
        let reg = (self.reg & 7) << 3;
        let Some(Memory { base, index, shift, offset }) = self.memory else {
            return out.head.push_byte(0xC0 | reg | self.rm & 7);
        };
        if base == Memory::RIP {
            out.head.push_byte(reg | 5);
            return out.tail.push_low(offset.into(), 4);
        }
        let units = offset >> scale;
        let mode = if base == Memory::NONE {
            out.tail.push_low(offset.into(), 4);
            0
        } else if offset == 0 && base & 7 != RBP {
            0
        } else if units << scale == offset && i8::try_from(units).is_ok() {
            out.tail.push_byte(units as u8);
            0x40
        } else {
            out.tail.push_low(offset.into(), 4);
            0x80
        };
        if index == Memory::NONE && base != Memory::NONE && base & 7 != RSP {
            return out.head.push_byte(mode | reg | base & 7);
        }
        let index = if index == Memory::NONE { RSP } else { index & 7 };
        let base = if base == Memory::NONE { RBP } else { base & 7 };
        out.head.push(u16::from_le_bytes([mode | reg | 4, shift << 6 | index << 3 | base]).into(), 2);
    }
}
