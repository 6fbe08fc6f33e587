//! Types. Integers have no sign; operations do.

/// Its number says what it is: a bit for its kind, and below that how often 64 must be halved to give its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Lane {
    Void = 7,
    /// A scalar truth value, 0 or 1.
    Bool = 6,
    I8 = INT | 3,
    I16 = INT | 2,
    I32 = INT | 1,
    I64 = INT,
    F32 = FLOAT | 1,
    F64 = FLOAT,
    /// A truth value that belongs to a vector lane of 8 bits. Masks are always vectors.
    M8 = MASK | 3,
    M16 = MASK | 2,
    M32 = MASK | 1,
    M64 = MASK,
}

const INT: u8 = 32;
const FLOAT: u8 = 64;
const MASK: u8 = 128;

impl Lane {
    pub const fn bits(self) -> u32 {
        64 >> (self as u8 % INT)
    }

    pub const fn bytes(self) -> u32 {
        (self.bits() + 7) >> 3
    }

    /// The narrowest integer that has `bits`.
    #[inline(never)]
    pub const fn int(bits: u32) -> Lane {
        match bits {
            0..=8 => Lane::I8,
            9..=16 => Lane::I16,
            17..=32 => Lane::I32,
            _ => Lane::I64,
        }
    }

    pub const fn mask(bits: u32) -> Lane {
        match bits {
            0..=8 => Lane::M8,
            9..=16 => Lane::M16,
            17..=32 => Lane::M32,
            _ => Lane::M64,
        }
    }

    /// The one form in which a constant of this lane is kept: integers sign-extended, truth 0 or 1, floats as bits.
    pub const fn normalize(self, bits: i64) -> i64 {
        match self {
            Lane::Void => 0,
            Lane::Bool | Lane::M8 | Lane::M16 | Lane::M32 | Lane::M64 => bits & 1,
            Lane::I8 => bits as i8 as i64,
            Lane::I16 => bits as i16 as i64,
            Lane::I32 => bits as i32 as i64,
            Lane::F32 => bits as u32 as i64,
            Lane::I64 | Lane::F64 => bits,
        }
    }

    pub const fn signed_min(self) -> i64 {
        !self.signed_max()
    }

    pub const fn signed_max(self) -> i64 {
        (self.unsigned_max() >> 1) as i64
    }

    pub const fn unsigned_max(self) -> u64 {
        if self.bits() == 0 { 0 } else { u64::MAX >> (64 - self.bits()) }
    }
}

/// A lane type and a power-of-two count of lanes; one lane is a scalar. Any count is allowed until `legalize`.
#[derive(Clone, Copy, Debug, Eq)]
// Aligned, it is passed and copied as one word.
#[repr(C, align(2))]
pub struct Type {
    lane: Lane,
    /// The logarithm of the count, plus `BOXED`.
    form: u8,
}

impl PartialEq for Type {
    #[inline(always)]
    fn eq(&self, other: &Type) -> bool {
        self.pack() == other.pack()
    }
}

/// The value is a host object that holds the vector. `opt::boxes` leaves only `I64` pointers.
const BOXED: u8 = 32;

impl Type {
    pub const VOID: Type = Type::scalar(Lane::Void);
    pub const BOOL: Type = Type::scalar(Lane::Bool);
    pub const I8: Type = Type::scalar(Lane::I8);
    pub const I16: Type = Type::scalar(Lane::I16);
    pub const I32: Type = Type::scalar(Lane::I32);
    pub const I64: Type = Type::scalar(Lane::I64);
    pub const F32: Type = Type::scalar(Lane::F32);
    pub const F64: Type = Type::scalar(Lane::F64);
    pub const MAX_LANES: u32 = 1024;

    pub const fn scalar(lane: Lane) -> Type {
        Type::new(lane, 1)
    }

    pub const fn new(lane: Lane, lanes: u32) -> Type {
        Type { lane, form: lanes.trailing_zeros() as u8 }
    }

    /// The type in 16 bits.
    pub const fn pack(self) -> u16 {
        u16::from_le_bytes([self.lane as u8, self.form])
    }

    /// The inverse of [`Type::pack`].
    pub const fn unpack(bits: u16) -> Type {
        use Lane::*;
        const BY_KIND: &[[Lane; 4]; 4] =
            &[[Void, Void, Bool, Void], [I64, I32, I16, I8], [F64, F32, Void, Void], [M64, M32, M16, M8]];
        let [lane, form] = bits.to_le_bytes();
        let kind = if lane >= MASK { 3 } else { lane / INT };
        Type { lane: BY_KIND[kind as usize][lane as usize % 4], form }
    }

    pub const fn lane(self) -> Lane {
        self.lane
    }

    const fn log2_lanes(self) -> u32 {
        (self.form % BOXED) as u32
    }

    #[inline(never)]
    pub const fn lanes(self) -> u32 {
        1 << self.log2_lanes()
    }

    pub const fn lane_bits(self) -> u32 {
        self.lane.bits()
    }

    #[inline(never)]
    pub const fn bits(self) -> u32 {
        self.lane.bits() << self.log2_lanes()
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        self.lane.bytes() << self.log2_lanes()
    }

    pub const fn with_lane(self, lane: Lane) -> Type {
        Type { lane, ..self }
    }

    pub const fn with_lanes(self, lanes: u32) -> Type {
        Type::new(self.lane, lanes)
    }

    /// The type of one lane: `BOOL` for a mask.
    #[inline(never)]
    pub const fn element(self) -> Type {
        if self.is_mask() { Type::BOOL } else { Type::scalar(self.lane) }
    }

    /// The integers of the same shape.
    #[inline(never)]
    pub const fn as_int(self) -> Type {
        self.with_lane(Lane::int(self.lane.bits()))
    }

    /// What comparing two values of this type gives, and what selecting between two needs.
    #[inline(never)]
    pub const fn condition(self) -> Type {
        if self.is_vector() { self.with_lane(Lane::mask(self.lane.bits())) } else { Type::BOOL }
    }

    pub const fn boxed(self) -> Type {
        Type { form: self.form | BOXED, ..self }
    }

    pub const fn unboxed(self) -> Type {
        Type { form: self.form & !BOXED, ..self }
    }

    pub const fn is_box(self) -> bool {
        self.form >= BOXED
    }

    /// True of masks too.
    pub const fn is_vector(self) -> bool {
        matches!(self.form, 1..BOXED)
    }

    /// Whether it belongs in a general register: a scalar integer, a `BOOL` or a box.
    pub const fn is_general(self) -> bool {
        !self.is_vector() && !self.is_float()
    }

    const fn is_unboxed(self, kind: u8) -> bool {
        self.pack() & u16::from_le_bytes([kind, BOXED]) == kind as u16
    }

    pub const fn is_int(self) -> bool {
        self.is_unboxed(INT)
    }

    pub const fn is_float(self) -> bool {
        self.is_unboxed(FLOAT)
    }

    pub const fn is_mask(self) -> bool {
        self.lane as u8 & MASK != 0
    }

    /// `BOOL` or a mask.
    pub const fn is_truth(self) -> bool {
        matches!(self.lane, Lane::Bool) || self.is_mask()
    }
}
