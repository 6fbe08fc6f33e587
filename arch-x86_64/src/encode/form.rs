//! What the table of opcodes says about each.

/// The prefixes that an opcode can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// A general instruction of 2, 4 or 8 bytes.
    Wide,
    /// Like `Wide`, and of 1 byte when the opcode's lowest bit is cleared.
    Any,
    /// Like `Wide`, but its r/m operand is a byte.
    FromByte,
    Vex,
    /// VEX with L = 1 whatever the size, as mask logic has it.
    VexL1,
    Evex,
    /// VEX where that can express the operands, and otherwise EVEX.
    Both,
}

/// The W bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    W0,
    W1,
    /// Set under EVEX only.
    E1,
    /// Set when the size is 8.
    Ws,
}

/// Where the operands go, in Intel's order: ModRM.reg, VEX.vvvv and ModRM.r/m.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Bare,
    /// The register is added to the opcode.
    O,
    /// A number extends the opcode, in ModRM.reg.
    M,
    Vm,
    Rm,
    Mr,
    Rvm,
    /// `Rvm`, and the two sources may change places.
    Rvmc,
    Rmv,
    Mvr,
    /// The fourth register is in the immediate.
    Rvmr,
}

impl Layout {
    /// For reg, vvvv and r/m, the bit at which each starts in a word that has the four registers, the extension, and 0.
    pub(super) const fn places(self, has_memory: bool) -> [u8; 3] {
        let (extension, zero, skip) = (4, 5, !has_memory as u8);
        let [reg, vvvv, rm] = match self {
            Layout::Bare => [zero, zero, zero],
            Layout::O => [zero, zero, 0],
            Layout::M => [extension, zero, 0],
            Layout::Vm => [extension, 0, 1],
            Layout::Rm => [0, zero, 1],
            Layout::Mr => [skip, zero, 0],
            Layout::Rvm | Layout::Rvmc | Layout::Rvmr => [0, 1, 2],
            Layout::Rmv => [0, 1 + skip, 1],
            Layout::Mvr => [1 + skip, skip, 0],
        };
        [8 * reg, 8 * vvvv, 8 * rm]
    }

    #[inline(always)]
    pub const fn operand_count(self) -> u8 {
        match self {
            Layout::Bare => 0,
            Layout::O | Layout::M => 1,
            Layout::Vm | Layout::Rm | Layout::Mr => 2,
            Layout::Rvm | Layout::Rvmc | Layout::Rmv | Layout::Mvr => 3,
            Layout::Rvmr => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    No,
    Ib,
    /// As wide as the operands, up to 4 bytes.
    Iz,
    /// `Iz`, or a sign-extended byte under the opcode's second bit.
    Is,
    /// As wide as the operands.
    Iv,
    /// A [`Condition`](super::Condition), added to the opcode.
    Cc,
}

/// How many bytes a memory operand has. EVEX scales a one-byte displacement by that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The operand must be a register.
    Reg,
    Full,
    Half,
    Quarter,
    Eighth,
    /// `Full`, or under EVEX one broadcast element of `4 << W` bytes.
    FullB,
    HalfB,
    /// So many bits, whatever the size.
    M8,
    M16,
    M32,
    M64,
    M128,
    M256,
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub scheme: Scheme,
    /// Two bits for the prefix, two for the map, and the extension.
    selectors: u8,
    pub byte: u8,
    pub width: Width,
    pub layout: Layout,
    pub immediate: Immediate,
    pub extent: Extent,
}

impl Form {
    /// `code` spells the prefix, the escape bytes and the opcode as the manual does.
    pub const fn new(
        scheme: Scheme,
        code: u32,
        width: Width,
        layout: Layout,
        extension: u8,
        immediate: Immediate,
        extent: Extent,
    ) -> Form {
        let (map, prefix) = match (code >> 8) as u16 {
            0x0F38 => (2, code >> 24),
            0x0F3A => (3, code >> 24),
            escape if escape & 0xFF == 0x0F => (1, code >> 16),
            _ => (0, code >> 8),
        };
        let prefix = match prefix {
            0x66 => 1,
            0xF3 => 2,
            0xF2 => 3,
            _ => 0,
        };
        Form {
            scheme,
            selectors: prefix | map << 2 | extension << 4,
            byte: code as u8,
            width,
            layout,
            immediate,
            extent,
        }
    }

    /// As in VEX: 0 is none, then 66, F3, F2.
    pub(super) const fn prefix(&self) -> u8 {
        self.selectors & 3
    }

    /// As in VEX: 0 is none, then 0F, 0F 38, 0F 3A.
    pub(super) const fn map(&self) -> u8 {
        self.selectors >> 2 & 3
    }

    /// What goes in ModRM.reg in place of a register.
    pub(super) const fn extension(&self) -> u8 {
        self.selectors >> 4
    }

    /// The escape bytes and the opcode of a legacy instruction, lowest first, and how many they are.
    pub(super) const fn legacy_code(&self) -> (u32, u32) {
        const ESCAPES: &[[u8; 2]; 4] = &[[0, 0], [0x0F, 0], [0x0F, 0x38], [0x0F, 0x3A]];
        let escapes = if self.map() > 2 { 2 } else { self.map() as u32 };
        (u16::from_le_bytes(ESCAPES[self.map() as usize]) as u32 | (self.byte as u32) << (8 * escapes), escapes + 1)
    }

    /// The W bit.
    pub(super) const fn is_wide(&self, size: u8, is_evex: bool) -> bool {
        match self.width {
            Width::W0 => false,
            Width::W1 => true,
            Width::E1 => is_evex,
            Width::Ws => size == 8,
        }
    }

    pub const fn is_legacy(&self) -> bool {
        matches!(self.scheme, Scheme::Wide | Scheme::Any | Scheme::FromByte)
    }

    /// The bytes of a memory operand that is not broadcast, when the instruction's size is `size`.
    pub const fn memory_bytes(&self, size: u8) -> u8 {
        match self.extent {
            Extent::Reg => 0,
            Extent::Full | Extent::FullB => size,
            Extent::Half | Extent::HalfB => size / 2,
            Extent::Quarter => size / 4,
            Extent::Eighth => size / 8,
            fixed => 1 << (fixed as u8 - Extent::M8 as u8),
        }
    }

    /// The bytes of the element that EVEX can broadcast from memory.
    pub const fn broadcast_bytes(&self) -> Option<u8> {
        match (self.extent, self.width) {
            (Extent::FullB | Extent::HalfB, Width::W0) => Some(4),
            (Extent::FullB | Extent::HalfB, _) => Some(8),
            _ => None,
        }
    }
}
