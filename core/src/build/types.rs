//! The types that a host sees. Unlike the IR's, they have a sign.

use core::fmt::{self, Display, Formatter};

use crate::ir::{self, Lane};

/// The numbers are the low byte of [`Type::code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I8 = 1,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    Bool,
    Seg,
}

const SCALARS: [(Scalar, Lane); 12] = [
    (Scalar::I8, Lane::I8),
    (Scalar::I16, Lane::I16),
    (Scalar::I32, Lane::I32),
    (Scalar::I64, Lane::I64),
    (Scalar::U8, Lane::I8),
    (Scalar::U16, Lane::I16),
    (Scalar::U32, Lane::I32),
    (Scalar::U64, Lane::I64),
    (Scalar::F32, Lane::F32),
    (Scalar::F64, Lane::F64),
    (Scalar::Bool, Lane::Bool),
    (Scalar::Seg, Lane::I64),
];
const NAMES: [&str; SCALARS.len()] =
    ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "bool", "seg"];

/// A scalar, a vector or a box. Only valid types can be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Aligned, it is passed and copied as one word.
#[repr(align(4))]
pub struct Type {
    scalar: Scalar,
    lanes: u8,
    boxed: bool,
}

impl Type {
    pub const I8: Type = Type::of(Scalar::I8);
    pub const I16: Type = Type::of(Scalar::I16);
    pub const I32: Type = Type::of(Scalar::I32);
    pub const I64: Type = Type::of(Scalar::I64);
    pub const U8: Type = Type::of(Scalar::U8);
    pub const U16: Type = Type::of(Scalar::U16);
    pub const U32: Type = Type::of(Scalar::U32);
    pub const U64: Type = Type::of(Scalar::U64);
    pub const F32: Type = Type::of(Scalar::F32);
    pub const F64: Type = Type::of(Scalar::F64);
    pub const BOOL: Type = Type::of(Scalar::Bool);
    pub const SEG: Type = Type::of(Scalar::Seg);

    const BOXED: u32 = 0x80;

    pub const fn of(scalar: Scalar) -> Type {
        Type { scalar, lanes: 1, boxed: false }
    }

    /// Numbers make vectors of 128, 256 or 512 bits, and truth values make masks for those.
    pub fn vector(scalar: Scalar, lanes: u32) -> Option<Type> {
        let is_valid = match scalar {
            Scalar::Seg => false,
            Scalar::Bool => matches!(lanes, 2 | 4 | 8 | 16 | 32 | 64),
            _ => matches!(lanes.saturating_mul(Type::of(scalar).lane_bits()), 128 | 256 | 512),
        };
        is_valid.then_some(Type { scalar, lanes: lanes as u8, boxed: false })
    }

    /// `box<self>`, if this is a vector of numbers.
    pub fn boxed(self) -> Option<Type> {
        (self.is_vector() && self.is_number()).then_some(Type { boxed: true, ..self })
    }

    pub fn unboxed(self) -> Type {
        Type { boxed: false, ..self }
    }

    /// The type as a number, for C and for the box allocator's `vector_type`: the [`Scalar`], plus 256 times the
    /// lanes of a vector, plus 128 for a box. 0 is no type.
    pub fn code(self) -> u32 {
        let lanes = if self.lanes > 1 { self.lanes() } else { 0 };
        lanes << 8 | if self.boxed { Type::BOXED } else { 0 } | self.scalar as u32
    }

    pub fn from_code(code: u32) -> Option<Type> {
        let scalar = SCALARS.get(((code % Type::BOXED) as usize).checked_sub(1)?)?.0;
        let plain = if code >> 8 == 0 { Type::of(scalar) } else { Type::vector(scalar, code >> 8)? };
        if code & Type::BOXED == 0 { Some(plain) } else { plain.boxed() }
    }

    /// The scalar or vector type that is spelled `name`, such as `u8` or `f32x8`.
    pub fn from_name(name: &str) -> Option<Type> {
        let (scalar, rest) =
            SCALARS.iter().zip(NAMES).find_map(|(&(scalar, _), text)| Some((scalar, name.strip_prefix(text)?)))?;
        if rest.is_empty() {
            return Some(Type::of(scalar));
        }
        Type::vector(scalar, rest.strip_prefix('x').filter(|lanes| !lanes.starts_with(['0', '+']))?.parse().ok()?)
    }

    pub fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The type of one lane.
    pub fn element(self) -> Type {
        Type::of(self.scalar)
    }

    /// 1 for a scalar.
    pub fn lanes(self) -> u32 {
        u32::from(self.lanes)
    }

    pub fn lane_bits(self) -> u32 {
        self.lane().bits()
    }

    /// The size of a number or a vector of numbers.
    pub fn bytes(self) -> u32 {
        self.lane().bytes() * self.lanes()
    }

    /// What comparing two values of this type gives.
    pub fn condition(self) -> Type {
        Type { scalar: Scalar::Bool, lanes: self.lanes, boxed: false }
    }

    pub fn is_box(self) -> bool {
        self.boxed
    }

    /// True of masks too, but not of boxes.
    pub fn is_vector(self) -> bool {
        self.lanes > 1 && !self.boxed
    }

    /// This and the next four hold for scalars and for vectors.
    pub fn is_int(self) -> bool {
        self.scalar as u8 <= Scalar::U64 as u8 && !self.boxed
    }

    pub fn is_signed(self) -> bool {
        self.scalar as u8 <= Scalar::I64 as u8 && !self.boxed
    }

    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::F32 | Scalar::F64) && !self.boxed
    }

    pub fn is_number(self) -> bool {
        self.is_int() || self.is_float()
    }

    pub fn is_bool(self) -> bool {
        self.scalar == Scalar::Bool
    }

    pub fn is_scalar_int(self) -> bool {
        self.is_int() && !self.is_vector()
    }

    /// Whether a value fits the eight bytes in which the host passes it: it is no segment and no vector.
    pub fn is_word(self) -> bool {
        self != Type::SEG && !self.is_vector()
    }

    /// Whether `as` takes this type to `to`.
    pub fn can_cast(self, to: Type) -> bool {
        let is_known = self.is_number() && to.is_number() || self.is_bool() && (to.is_int() || to.is_bool());
        is_known && self.lanes == to.lanes
    }

    fn lane(self) -> Lane {
        SCALARS[self.scalar as usize - 1].1
    }

    /// The IR's type, or for a segment that of each of its parts. A mask gets the lane width that fills 256 bits,
    /// for where nothing suggests another.
    pub fn ir(self) -> ir::Type {
        let is_mask = self.is_bool() && self.is_vector();
        let plain = ir::Type::new(if is_mask { Lane::mask(256 / self.lanes()) } else { self.lane() }, self.lanes());
        if self.boxed { plain.boxed() } else { plain }
    }

    /// How many of the IR's values make one of this type.
    pub(super) fn parts(self) -> usize {
        if self == Type::SEG { 4 } else { 1 }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = NAMES[self.scalar as usize - 1];
        match (self.boxed, self.lanes) {
            (true, lanes) => write!(f, "box<{name}x{lanes}>"),
            (false, 1) => f.write_str(name),
            (false, lanes) => write!(f, "{name}x{lanes}"),
        }
    }
}
