//! The types of the language, and values that are worth trying in them.

use std::fmt::{self, Display, Formatter};

use crate::dice::Dice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
    Bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    /// Of one lane.
    pub bits: u32,
    pub lanes: u32,
    pub boxed: bool,
}

impl Type {
    pub const BOOL: Type = Type::new(Class::Bool, 8);
    pub const U8: Type = Type::new(Class::Unsigned, 8);
    pub const I32: Type = Type::new(Class::Signed, 32);
    pub const I64: Type = Type::new(Class::Signed, 64);
    pub const U64: Type = Type::new(Class::Unsigned, 64);
    pub const F32: Type = Type::new(Class::Float, 32);
    pub const F64: Type = Type::new(Class::Float, 64);

    pub const fn new(class: Class, bits: u32) -> Type {
        Type { class, bits, lanes: 1, boxed: false }
    }

    pub fn integers() -> impl Iterator<Item = Type> {
        [8, 16, 32, 64].into_iter().flat_map(|bits| [Type::new(Class::Signed, bits), Type::new(Class::Unsigned, bits)])
    }

    /// The number types that the language has with this many lanes.
    pub fn numbers(lanes: u32) -> impl Iterator<Item = Type> {
        let all = Type::integers().chain([Type::F32, Type::F64]).map(move |ty| ty.with_lanes(lanes));
        all.filter(|ty| ty.lanes == 1 || (16..=64).contains(&ty.bytes()))
    }

    pub fn with_lanes(self, lanes: u32) -> Type {
        Type { lanes, ..self }
    }

    pub fn with_box(self, boxed: bool) -> Type {
        Type { boxed, ..self }
    }

    pub fn lane(self) -> Type {
        Type::new(self.class, self.bits)
    }

    pub fn condition(self) -> Type {
        Type::BOOL.with_lanes(self.lanes)
    }

    pub fn bytes(self) -> i64 {
        (self.bits / 8 * self.lanes).into()
    }

    pub fn is_int(self) -> bool {
        matches!(self.class, Class::Signed | Class::Unsigned) && !self.boxed
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float && !self.boxed
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1 && !self.boxed
    }

    pub fn max(self) -> i128 {
        (1 << (self.bits - u32::from(self.class == Class::Signed))) - 1
    }

    pub fn min(self) -> i128 {
        if self.class == Class::Signed { !self.max() } else { 0 }
    }

    /// The integer that the low bits stand for.
    pub fn integer(self, bits: u64) -> i128 {
        (i128::from(bits) - self.min()).rem_euclid(1 << self.bits) + self.min()
    }

    pub fn float(self, bits: u64) -> f64 {
        if self.bits == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    pub fn encode_float(self, value: f64) -> u64 {
        if self.bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    pub fn encode(self, value: i64) -> u64 {
        if self.class == Class::Float { self.encode_float(value as f64) } else { self.canonical(value as u64) }
    }

    /// One form for all the bits that mean the same lane. Which NaN an operation gives is not specified.
    pub fn canonical(self, bits: u64) -> u64 {
        match self.class {
            Class::Float if self.float(bits).is_nan() => self.encode_float(f64::NAN),
            _ => bits & u64::MAX >> (64 - self.bits),
        }
    }

    /// A value at which operations or conversions change their behaviour.
    pub fn edge(self, dice: &mut Dice) -> u64 {
        let power = 1i128 << dice.pick(&[0, 0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64]);
        let near =
            dice.pick(&[power, -power, self.max(), self.min(), self.max() / 2]) + i128::from(dice.between(-1, 1));
        let special =
            [0.0, -0.0, 0.5, -0.5, 2.5, 1e-40, 5e-324, 3e38, -1e308, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        match self.class {
            Class::Bool => dice.below(2) as u64,
            Class::Float if dice.percent(50) => self.encode_float(dice.pick(&special)),
            Class::Float => self.encode_float(near as f64 + dice.pick(&[0.0, 0.5, -0.5])),
            _ => self.canonical(near as u64),
        }
    }

    pub fn random(self, dice: &mut Dice) -> u64 {
        match self.class {
            Class::Bool => dice.bits() & 1,
            Class::Float => self.encode_float(f64::from(dice.bits() as i32) / f64::from(1 << (dice.bits() % 31))),
            _ => self.canonical(dice.bits()),
        }
    }

    /// The source for a value with these bits in every lane.
    pub fn literal(self, bits: u64) -> String {
        let text = match self.class {
            _ if self.boxed => return format!("box({})", self.with_box(false).literal(bits)),
            Class::Bool if self.is_vector() => {
                return format!("{self}({})", Type::U64.literal((bits & 1).wrapping_neg()));
            }
            _ if self.is_vector() => return format!("{self}({})", self.lane().literal(bits)),
            Class::Bool => return (bits & 1 != 0).to_string(),
            Class::Float => match self.float(bits) {
                value if value.is_nan() => return format!("(0.0{self} / 0.0)"),
                value if value.is_infinite() => return format!("({:?}{self} / 0.0)", value.signum()),
                value => format!("{value:?}{self}"),
            },
            _ => format!("{}{self}", self.integer(bits)),
        };
        if text.starts_with('-') { format!("({text})") } else { text }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.class {
            _ if self.boxed => return write!(out, "box<{}>", self.with_box(false)),
            Class::Bool => out.write_str("bool"),
            Class::Signed => write!(out, "i{}", self.bits),
            Class::Unsigned => write!(out, "u{}", self.bits),
            Class::Float => write!(out, "f{}", self.bits),
        }?;
        if self.is_vector() { write!(out, "x{}", self.lanes) } else { Ok(()) }
    }
}

/// Gives each lane in `bytes` its [canonical](Type::canonical) form.
pub fn canonicalize(ty: Type, bytes: &mut [u8]) {
    for lane in bytes.chunks_exact_mut(ty.bits as usize / 8) {
        let bits = lane.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        lane.copy_from_slice(&ty.canonical(bits).to_le_bytes()[..lane.len()]);
    }
}
