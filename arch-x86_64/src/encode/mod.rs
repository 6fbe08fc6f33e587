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

pub use form::{Extent, Form, Immediate, Layout, Scheme};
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
    pub const PARITY: Condition = Condition(10);
    pub const LESS: Condition = Condition(12);
    pub const GREATER_OR_EQUAL: Condition = Condition(13);
    pub const LESS_OR_EQUAL: Condition = Condition(14);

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
    fn push(&mut self, bits: u64, count: u32) {
        self.word |= bits.wrapping_shl(8 * self.len);
        self.len += count;
    }

    #[inline]
    fn push_byte(&mut self, byte: u8) {
        self.push(byte.into(), 1);
    }

    #[inline]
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

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The bytes of a general operand, or of the widest vector operand.
    pub size: u8,
    /// In Intel's order. `memory`, if any, stands for the r/m operand, which is then left out.
    pub registers: [u8; 4],
    pub memory: Option<Memory>,
    pub imm: i64,
    /// The mask register that chooses the lanes, or 0.
    pub mask: u8,
    pub zeroing: bool,
    pub broadcast: bool,
}

/// The registers by their fields. With a memory operand, `rm` is its base.
#[derive(Clone, Copy)]
struct Fields {
    reg: u8,
    vvvv: u8,
    rm: u8,
    index: u8,
}

impl Fields {
    /// The R, X and B bits, as REX has them.
    fn extensions(self) -> u8 {
        (self.reg & 8) >> 1 | (self.index & 8) >> 2 | (self.rm & 8) >> 3
    }
}

impl Instruction {
    #[inline(never)]
    pub fn new(opcode: Opcode, size: u8, registers: &[u8], memory: Option<Memory>) -> Instruction {
        let registers = registers.iter().rfold(0u32, |all, &number| all << 8 | u32::from(number)).to_le_bytes();
        Instruction { opcode, size, registers, memory, imm: 0, mask: 0, zeroing: false, broadcast: false }
    }

    #[inline]
    pub fn with_imm(self, imm: i64) -> Instruction {
        Instruction { imm, ..self }
    }

    #[inline]
    pub fn encode(&self) -> Encoded {
        let form = self.opcode.form();
        let word = u64::from(u32::from_le_bytes(self.registers)) | u64::from(form.extension()) << 32;
        let at = |place: u8| word.wrapping_shr(place.into()) as u8;
        let [reg, vvvv, rm] = form.layout.places(self.memory.is_some());
        let (rm, index) = self.memory.map_or((at(rm), 0), |memory| (memory.base, memory.index));
        if form.is_legacy() {
            self.encode_legacy(form, Fields { reg: at(reg), vvvv: 0, rm, index })
        } else {
            self.encode_vector(form, Fields { reg: at(reg), vvvv: at(vvvv), rm, index })
        }
    }

    #[inline]
    fn encode_legacy(&self, form: &Form, fields: Fields) -> Encoded {
        let mut out = Encoded::default();
        let mut rex = u8::from(form.is_wide(self.size, false)) << 3 | fields.extensions();
        // The opcode is the last byte of `code`, and changes count in `unit`s.
        let (mut code, len) = form.legacy_code();
        let unit = 1 << (8 * (len - 1));
        if self.size < 4 || form.prefix() != 0 || form.scheme == Scheme::FromByte {
            rex |= self.rare_prefixes(form, fields, &mut out.head);
            code -= u32::from(self.size == 1 && form.scheme == Scheme::Any) * unit;
        }
        if rex != 0 {
            out.head.push_byte(0x40 | rex);
        }
        let mut has_modrm = !matches!(form.layout, Layout::Bare | Layout::O);
        let mut imm_bytes = 0;
        match form.immediate {
            Immediate::No => {}
            Immediate::Cc => code += self.imm as u32 * unit,
            Immediate::Ib if self.imm == 1 => code += 0x10,
            Immediate::Ib => imm_bytes = 1,
            Immediate::Iv => imm_bytes = self.size,
            Immediate::Is if self.size > 1 && i8::try_from(self.imm).is_ok() => (code, imm_bytes) = (code | 2, 1),
            Immediate::Is | Immediate::Iz => {
                imm_bytes = self.size.min(4);
                if fields.rm == RAX && self.memory.is_none() && matches!(form.byte, 0x81 | 0xF7) {
                    let on_accumulator = if form.byte == 0x81 { fields.reg << 3 | 4 } else { 0xA8 };
                    (code, has_modrm) = (u32::from(on_accumulator) | code & 1, false);
                }
            }
        }
        if has_modrm {
            out.head.push(code.into(), len);
            self.operands(fields, 0, &mut out);
        } else {
            out.head.push((code + u32::from(fields.rm & 7) * unit).into(), len);
        }
        if imm_bytes > 0 {
            out.tail.push_low(self.imm, imm_bytes.into());
        }
        out
    }

    /// Writes the prefixes that come before REX, and gives an empty REX if one is needed.
    fn rare_prefixes(&self, form: &Form, fields: Fields, head: &mut Bytes) -> u8 {
        if self.size == 2 {
            head.push_byte(0x66);
        }
        if form.prefix() != 0 {
            head.push_byte([0, 0x66, 0xF3, 0xF2][usize::from(form.prefix())]);
        }
        // Without REX, the byte registers 4 to 7 would be AH to BH.
        let bytewise = self.size == 1 && form.scheme == Scheme::Any;
        let byte_rm = (bytewise || form.scheme == Scheme::FromByte) && self.memory.is_none() && fields.rm >= 4;
        let byte_reg = bytewise && form.layout != Layout::M && fields.reg >= 4;
        u8::from(byte_rm || byte_reg) << 6
    }

    #[inline]
    fn encode_vector(&self, form: &Form, mut fields: Fields) -> Encoded {
        let mut out = Encoded::default();
        let high_register = (fields.reg | fields.vvvv | fields.rm | fields.index) & 16 != 0;
        let needs_evex = self.size == 64 || high_register || self.mask != 0 || self.broadcast;
        let mut scale = 0;
        if form.scheme == Scheme::Evex || needs_evex {
            debug_assert!(matches!(form.scheme, Scheme::Evex | Scheme::Both), "{self:?} has no EVEX form");
            out.head = self.evex_prefix(form, fields);
            if self.memory.is_some() {
                let element = form.broadcast_bytes().filter(|_| self.broadcast);
                scale = element.unwrap_or(form.memory_bytes(self.size)).trailing_zeros();
            }
        } else {
            // A low r/m register lets the two-byte prefix serve.
            if matches!(form.layout, Layout::Rvmc) && self.memory.is_none() && fields.rm > fields.vvvv {
                (fields.rm, fields.vvvv) = (fields.vvvv, fields.rm);
            }
            out.head = self.vex_prefix(form, fields);
        }
        out.head.push_byte(form.byte);
        if form.layout.operand_count() > 0 {
            self.operands(fields, scale, &mut out);
        }
        if form.immediate == Immediate::Ib {
            out.tail.push_byte(self.imm as u8);
        } else if form.layout.operand_count() == 4 {
            out.tail.push_byte(self.registers[2 + usize::from(self.memory.is_none())] << 4);
        }
        out
    }

    #[inline]
    fn vex_prefix(&self, form: &Form, fields: Fields) -> Bytes {
        let long = u8::from(self.size == 32 || form.scheme == Scheme::VexL1);
        let last = (!fields.vvvv & 15) << 3 | long << 2 | form.prefix();
        let (width, extensions) = (u8::from(form.is_wide(self.size, false)), fields.extensions());
        if form.map() == 1 && width == 0 && extensions & 3 == 0 {
            Bytes { word: u16::from_le_bytes([0xC5, !extensions << 5 & 0x80 | last]).into(), len: 2 }
        } else {
            Bytes {
                word: u32::from_le_bytes([0xC4, !extensions << 5 | form.map(), width << 7 | last, 0]).into(),
                len: 3,
            }
        }
    }

    #[inline]
    fn evex_prefix(&self, form: &Form, fields: Fields) -> Bytes {
        // The fifth bit of an r/m register goes in X, and that of a gather's index in V'.
        let extensions = fields.extensions() | (fields.rm & 16) >> 3;
        let first = !(extensions << 5 | fields.reg & 16) & 0xF0 | form.map();
        let second = u8::from(form.is_wide(self.size, true)) << 7 | (!fields.vvvv & 15) << 3 | 4 | form.prefix();
        let high_vvvv = (!(fields.vvvv | fields.index) & 16) >> 1;
        let modes = u8::from(self.zeroing) << 7 | self.size & 0x60 | u8::from(self.broadcast) << 4;
        Bytes { word: u32::from_le_bytes([0x62, first, second, modes | high_vvvv | self.mask]).into(), len: 4 }
    }

    /// ModRM, SIB and the displacement, whose one-byte form counts units of `1 << scale` bytes.
    #[inline]
    fn operands(&self, fields: Fields, scale: u32, out: &mut Encoded) {
        let reg = (fields.reg & 7) << 3;
        let Some(Memory { base, index, shift, offset }) = self.memory else {
            return out.head.push_byte(0xC0 | reg | fields.rm & 7);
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
