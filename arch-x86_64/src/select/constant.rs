//! Constants, which float: each is one instruction with no inputs.

use segjit_core::codegen::{Kind, VReg};
use segjit_core::ir::{Op, Type, Value};
use segjit_core::stop::Result;

use super::draft::Draft;
use super::{Node, Select};
use crate::encode::Opcode::*;
use crate::inst::{Base, Inst, Place, Recipe};

/// The bytes of a vector register.
pub type Image = [u8; 64];

/// `bytes`, again and again.
fn cycled(bytes: &[u8]) -> Image {
    let mut image = [0; _];
    image.iter_mut().zip(bytes.iter().cycle()).for_each(|(place, &byte)| *place = byte);
    image
}

/// `bits` in every lane of a `ty`, as the eight bytes that repeat. A mask in a vector register has all bits set.
pub fn repeated(ty: Type, bits: i64) -> u64 {
    let most = ty.lane().unsigned_max();
    if ty.is_mask() { bits.wrapping_neg() as u64 } else { (bits as u64 & most) * (u64::MAX / most) }
}

/// The shortest prefix, of four bytes or more, that repeats to make `bytes`.
fn period(mut bytes: &[u8]) -> &[u8] {
    while bytes.len() > 4 && bytes[..bytes.len() / 2] == bytes[bytes.len() / 2..] {
        bytes = &bytes[..bytes.len() / 2];
    }
    bytes
}

pub fn splat(s: &mut Select, n: &Node) -> Result<VReg> {
    if n.ty.is_mask() && s.has_avx512() {
        s.mask_constant(if n.imm == 0 { 0 } else { super::mask_bits::all_lanes(n.ty) })
    } else if n.ty.is_vector() || n.ty.is_float() {
        s.repeating(n.size, repeated(n.ty, n.imm))
    } else {
        s.integer(if n.ty.bits() < 64 { (n.imm as u32).into() } else { n.imm })
    }
}

pub fn lanes(s: &mut Select, n: &Node) -> Result<VReg> {
    s.table(&cycled(s.f.data(n.value))[..n.size as usize])
}

pub fn stack_area(s: &mut Select, _: &Node) -> Result<VReg> {
    let place = Place::Address { base: Base::Stack, shift: None, offset: 0 };
    s.s.floating(Inst { place, ..Inst::new(Lea, 8) }, Kind::GENERAL)
}

impl Select<'_, '_> {
    pub fn integer(&mut self, bits: i64) -> Result<VReg> {
        let inst = match bits {
            0 => Inst { recipe: Recipe::Idiom, ..Inst::new(Xor, 4) },
            1..=0xFFFF_FFFF => Inst::new(MovWide, 4),
            -0x8000_0000..0 => Inst::new(MovImm, 8),
            _ => Inst { place: Place::UpperHalf((bits >> 32) as i32), ..Inst::new(MovWide, 8) },
        };
        self.s.floating(Inst { imm: bits as i32, ..inst }, Kind::GENERAL)
    }

    pub fn mask_constant(&mut self, bits: u64) -> Result<VReg> {
        let inst = match bits {
            0 => Inst { recipe: Recipe::Idiom, ..Inst::new(Kxorw, 16) },
            0xFF | 0xFFFF | 0xFFFF_FFFF | u64::MAX => {
                Inst { recipe: Recipe::Idiom, ..Inst::new(Kxnorb.plus(bits.trailing_ones().ilog2() - 3), 16) }
            }
            _ => Inst { place: Place::Pool(self.s.pool(&bits.to_le_bytes())), ..Inst::new(Kmovq, 16) },
        };
        self.s.floating(inst, Kind::MASK)
    }

    pub fn zero(&mut self, size: u32) -> Result<VReg> {
        self.s.floating(Inst { recipe: Recipe::Idiom, ..Inst::new(Vxorps, 16) }, Kind::vector(size))
    }

    /// A vector of `size` bytes, in which these eight repeat.
    pub fn repeating(&mut self, size: u32, word: u64) -> Result<VReg> {
        match word {
            0 => self.zero(size),
            // Only VEX has this idiom, and a constant may get any register.
            u64::MAX if !self.has_avx512() => {
                self.s.floating(Inst { recipe: Recipe::Idiom, ..Inst::new(Vpcmpeqd, size) }, Kind::vector(size))
            }
            _ => self.broadcast_from_pool(size, period(&word.to_le_bytes())),
        }
    }

    /// A vector with these 16, 32 or 64 bytes.
    pub fn table(&mut self, image: &[u8]) -> Result<VReg> {
        self.broadcast_from_pool(image.len() as u32, period(image))
    }

    fn broadcast_from_pool(&mut self, size: u32, bytes: &[u8]) -> Result<VReg> {
        let opcode = match bytes.len() {
            4 => Vpbroadcastd,
            8 => Vpbroadcastq,
            len if len == size as usize => Vmovups,
            16 => Vbroadcasti128,
            _ => Vbroadcasti64x4,
        };
        let place = Place::Pool(self.s.pool(bytes));
        self.s.floating(Inst { place, ..Inst::new(opcode, size) }, Kind::vector(size))
    }

    /// Whether a vector or float constant is best read from the pool by its user: a register would serve only once.
    pub fn is_passing_constant(&self, value: Value) -> bool {
        let inst = &self.f[value];
        let is_loaded = inst.op == Op::Lanes || inst.op == Op::Const && inst.imm != 0;
        let is_numbers = (inst.ty.is_vector() || inst.ty.is_float()) && !inst.ty.is_mask();
        is_loaded && is_numbers && self.f.use_count(value) == 1 && !self.s.is_in_loop()
    }
}

impl Draft<'_, '_, '_> {
    /// Makes a constant in the pool the memory operand: one element to broadcast if that will do.
    pub fn pooled(mut self, value: Value) -> Self {
        let (Inst { opcode, size, .. }, f) = (*self.inst(), self.0.f);
        let word = repeated(f.ty(value), f[value].imm).to_le_bytes();
        let bytes = if f[value].op == Op::Lanes { f.data(value) } else { period(&word) };
        let element = opcode.form().broadcast_bytes().filter(|&len| self.0.has_avx512() && bytes.len() <= len.into());
        self.inst().broadcast = element.is_some();
        let len = element.unwrap_or(opcode.form().memory_bytes(size));
        let place = Place::Pool(self.0.s.pool(&cycled(bytes)[..len.into()]));
        self.memory(place, VReg::NONE, VReg::NONE)
    }
}
