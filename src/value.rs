//! What is passed to a function.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ops::Range;

use segjit_core::runtime::{self as raw, Argument};

use crate::{Flags, Handle, Type};

mod sealed {
    pub trait Sealed {}
}

/// A number or a `bool`.
pub trait Scalar: Copy + sealed::Sealed {
    /// Its type in the language.
    const TYPE: Type;

    /// Its bits, extended with zeros.
    fn to_word(self) -> u64;

    /// The value in the low bytes of `word`.
    fn from_word(word: u64) -> Self;
}

/// A scalar of which any bits are a valid value, so that compiled code may write it.
pub trait Number: Scalar {}

macro_rules! numbers {
    ($($number:ident $bits:ident $ty:ident),+) => {$(
        impl sealed::Sealed for $number {}
        impl Number for $number {}
        impl Scalar for $number {
            const TYPE: Type = Type::$ty;

            fn to_word(self) -> u64 {
                $bits::from_ne_bytes(self.to_ne_bytes()).into()
            }

            fn from_word(word: u64) -> Self {
                Self::from_ne_bytes((word as $bits).to_ne_bytes())
            }
        }
    )+};
}

numbers!(i8 u8 I8, i16 u16 I16, i32 u32 I32, i64 u64 I64, u8 u8 U8, u16 u16 U16, u32 u32 U32, u64 u64 U64);
numbers!(f32 u32 F32, f64 u64 F64);

impl sealed::Sealed for bool {}
impl Scalar for bool {
    const TYPE: Type = Type::BOOL;

    fn to_word(self) -> u64 {
        self.into()
    }

    fn from_word(word: u64) -> bool {
        word as u8 != 0
    }
}

/// Eight bytes without a type: a scalar in the low ones, or the address of a box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(u64);

impl Value {
    /// The value with these bits.
    pub const fn from_bits(bits: u64) -> Value {
        Value(bits)
    }

    /// All its bits. Above a narrow result they are zeros; above other narrow values they are unspecified.
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// Reads it as a `T`.
    pub fn get<T: Scalar>(self) -> T {
        T::from_word(self.0)
    }
}

impl<T: Scalar> From<T> for Value {
    fn from(scalar: T) -> Value {
        Value(scalar.to_word())
    }
}

/// A view of borrowed memory. Like a `&[Cell<u8>]`, it can be copied, and views may overlap in any way.
///
/// ```
/// # use segjit::{Runtime, Segment};
/// # let runtime = Runtime::new()?;
/// # let mut cx = runtime.context()?;
/// let copy = cx.compile_source("fn f(to: seg, from: seg) { for i in 0..to.len { to.u8[i] = from.u8[i]; } }", "f")?;
/// let mut bytes = *b"abcdef";
/// let all = Segment::new(&mut bytes);
/// cx.call(&copy, &[all.slice(2..6).unwrap().into(), all.into()])?;
/// assert_eq!(&bytes, b"ababab");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a>(pub(crate) raw::Segment, PhantomData<&'a [Cell<u8>]>);

impl<'a> Segment<'a> {
    /// A segment that may be read and written.
    pub fn new<T: Number>(numbers: &'a mut [T]) -> Self {
        Segment::cells(Cell::from_mut(numbers).as_slice_of_cells())
    }

    /// A writable segment that Rust code can go on using meanwhile.
    pub fn cells<T: Number>(numbers: &'a [Cell<T>]) -> Self {
        // SAFETY: cells may be written through a shared borrow, and any bits are a `T`.
        unsafe { Segment::from_raw(numbers.as_ptr().cast(), size_of_val(numbers), true) }
    }

    /// A segment to which a store traps.
    pub fn read_only<T: Number>(numbers: &'a [T]) -> Self {
        // SAFETY: it is borrowed, and only read.
        unsafe { Segment::from_raw(numbers.as_ptr().cast(), size_of_val(numbers), false) }
    }

    /// A segment of `len` bytes.
    ///
    /// # Safety
    /// Calls must be able to read them for `'a`, and to write anything to them if they are `writable`.
    pub unsafe fn from_raw(base: *const u8, len: usize, writable: bool) -> Self {
        let flags = if writable { Flags::default() } else { Flags::READ_ONLY };
        Segment(raw::Segment { base: base.expose_provenance() as u64, len: len as u64, flags }, PhantomData)
    }

    /// The part with these bytes, if it has them.
    pub fn slice(self, bytes: Range<usize>) -> Option<Self> {
        let len = bytes.end.checked_sub(bytes.start).filter(|_| bytes.end as u64 <= self.0.len)? as u64;
        Some(Segment(raw::Segment { base: self.0.base + bytes.start as u64, len, ..self.0 }, PhantomData))
    }

    /// The same memory, but a store to it traps.
    pub fn to_read_only(self) -> Self {
        Segment(raw::Segment { flags: Flags::READ_ONLY, ..self.0 }, PhantomData)
    }

    /// Its base, as a `raw` access names it.
    pub fn address(self) -> i64 {
        self.0.base as i64
    }
}

/// An argument. It comes from a scalar, a [`Segment`] or a [`Handle`], whose type must be the parameter's, or from a
/// [`Value`], which suits any.
#[derive(Clone, Copy, Debug)]
pub struct Arg<'a> {
    pub(crate) ty: Option<Type>,
    pub(crate) argument: Argument,
    lifetime: PhantomData<Segment<'a>>,
}

impl<T: Scalar> From<T> for Arg<'_> {
    fn from(scalar: T) -> Self {
        Arg { ty: Some(T::TYPE), ..Value::from(scalar).into() }
    }
}

impl From<Value> for Arg<'_> {
    fn from(value: Value) -> Self {
        Arg { ty: None, argument: Argument::Word(value.0), lifetime: PhantomData }
    }
}

impl From<Handle> for Arg<'_> {
    fn from(handle: Handle) -> Self {
        Arg { ty: Some(Type::SEG), ..Value(handle.0).into() }
    }
}

impl<'a> From<Segment<'a>> for Arg<'a> {
    fn from(segment: Segment<'a>) -> Self {
        Arg { ty: Some(Type::SEG), argument: Argument::Lent(segment.0), lifetime: PhantomData }
    }
}
