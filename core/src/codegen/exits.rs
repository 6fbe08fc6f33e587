//! The exit table: where the operands of each `Check` and `Service` are when it fails.
//!
//! A failed test branches to a stub, which hands its number to the thunk. The thunk saves the registers and calls the
//! runtime's [`ExitHandler`]. When that returns a status, the function's own epilogue runs, so nothing is unwound.
//!
//! The table follows the function's code and pool. It starts with the `u32` offset of each record. A record is the
//! packed [`Exit`], and a tagged entry for the context and for each operand, up to an `END`.

use core::marker::PhantomData;

use super::{Class, Location};
use crate::arena::{Arena, Vec};
use crate::ir::{Exit, Lane, Type};
use crate::stop::Result;

/// The registers at an exit, by number. Those that are not allocatable, and the bytes beyond a vector's width, are
/// not initialized.
#[repr(C)]
pub struct Registers {
    pub vector: [[u8; 64]; 32],
    pub general: [u64; 32],
    pub mask: [u64; 8],
}

/// What the thunk calls. `stack` is the function's stack pointer at the test. It gives the status for the function to
/// return, or for a `Service` perhaps [`RESUME`]. [`ExitRecord::new`] takes its arguments.
pub type ExitHandler =
    unsafe extern "C" fn(registers: *const Registers, stack: *const u8, table: *const u8, number: u32) -> i32;

pub const RESUME: i32 = -1;

/// An entry is a tag, a byte that is a scalar's place in `SCALARS` or a vector's size plus `VECTOR`, and a payload.
mod tag {
    pub const END: u8 = 0;
    /// A `u16` offset in `Registers`.
    pub const REGISTER: u8 = 1;
    /// A `u32` offset from the stack pointer.
    pub const SLOT: u8 = 2;
    pub const SMALL_CONSTANT: u8 = 3;
    pub const CONSTANT: u8 = 4;
    /// The immediate, and a `u32` count of parts.
    pub const LAZY_BOX: u8 = 5;
}

const SCALARS: [Lane; 7] = [Lane::I64, Lane::Bool, Lane::I8, Lane::I16, Lane::I32, Lane::F32, Lane::F64];
const VECTOR: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitValue<'a> {
    /// Normalized, as by `Lane::normalize`.
    Scalar(i64),
    Vector(&'a [u8]),
    /// A `LazyBox` with this immediate. Its operands follow: the object, and this many vectors.
    LazyBox {
        imm: i64,
        parts: u32,
    },
}

/// An exit that has been taken. It iterates over the instruction's operands, from the one after the condition.
#[derive(Clone)]
pub struct ExitRecord<'a> {
    pub exit: Exit,
    /// `NativeParam` 0.
    pub context: *mut (),
    registers: *const u8,
    stack: *const u8,
    next: *const u8,
    lifetime: PhantomData<&'a Registers>,
}

impl ExitRecord<'_> {
    /// # Safety
    /// The arguments must be those of an [`ExitHandler`] that is still running whenever the record is used.
    pub unsafe fn new(registers: *const Registers, stack: *const u8, table: *const u8, number: u32) -> Self {
        // SAFETY: the stub's number is that of a record in this table, and the record starts with its exit.
        let (exit, next) = unsafe {
            let record = table.add(u32::from_le_bytes(*table.cast::<[u8; 4]>().add(number as usize)) as usize);
            (Exit::unpack(i64::from_le_bytes(*record.cast())), record.add(8))
        };
        let (context, registers) = (core::ptr::null_mut(), registers.cast());
        let mut record = ExitRecord { exit, context, registers, stack, next, lifetime: PhantomData };
        let context = match record.next() {
            Some(ExitValue::Scalar(address)) => core::ptr::with_exposed_provenance_mut(address as usize),
            _ => context,
        };
        // Moving `record` would stall, on a wide load of the field that has just been stored.
        ExitRecord { exit, context, registers, stack, next: record.next, lifetime: PhantomData }
    }

    fn read<const N: usize>(&mut self) -> [u8; N] {
        // SAFETY: `next` reads each entry as `ExitTable` wrote it, and stops at the `END`.
        unsafe {
            self.next = self.next.add(N);
            *self.next.sub(N).cast()
        }
    }
}

impl<'a> Iterator for ExitRecord<'a> {
    type Item = ExitValue<'a>;

    fn next(&mut self) -> Option<ExitValue<'a>> {
        let start = self.next;
        let [tag, ty] = self.read();
        let address = match tag {
            tag::REGISTER => self.registers.wrapping_add(usize::from(u16::from_le_bytes(self.read()))),
            tag::SLOT => self.stack.wrapping_add(u32::from_le_bytes(self.read()) as usize),
            tag::SMALL_CONSTANT => return Some(ExitValue::Scalar(i64::from(ty as i8))),
            tag::CONSTANT => return Some(ExitValue::Scalar(i64::from_le_bytes(self.read()))),
            tag::LAZY_BOX => {
                let (imm, parts) = (i64::from_le_bytes(self.read()), u32::from_le_bytes(self.read()));
                return Some(ExitValue::LazyBox { imm, parts });
            }
            _ => {
                self.next = start;
                return None;
            }
        };
        // SAFETY: the allocator put the value there, and a register or a slot has at least eight bytes.
        Some(unsafe {
            match SCALARS.get(usize::from(ty)) {
                Some(lane) => ExitValue::Scalar(lane.normalize(i64::from_le_bytes(*address.cast()))),
                None => ExitValue::Vector(core::slice::from_raw_parts(address, usize::from(ty - VECTOR))),
            }
        })
    }
}

pub(super) struct ExitTable<'a> {
    bytes: Vec<'a, u8>,
}

impl<'a> ExitTable<'a> {
    pub fn new(exits: usize, arena: Arena<'a>) -> Result<Self> {
        let mut bytes = arena.with_capacity(32 * exits)?;
        bytes.try_resize(4 * exits, 0)?;
        Ok(ExitTable { bytes })
    }

    pub fn into_bytes(self) -> &'a [u8] {
        self.bytes.into_slice()
    }

    fn put(&mut self, tag: u8, ty: u8, payload: &[u8]) -> Result {
        self.bytes.try_extend_from_slice(&[tag, ty])?;
        self.bytes.try_extend_from_slice(payload)
    }

    pub fn start(&mut self, number: usize, exit: i64) -> Result {
        let offset = self.bytes.len() as u32;
        self.bytes[4 * number..][..4].copy_from_slice(&offset.to_le_bytes());
        self.bytes.try_extend_from_slice(&exit.to_le_bytes())
    }

    pub fn value(&mut self, ty: Type, location: Location) -> Result {
        let scalar = SCALARS.iter().position(|&lane| Type::scalar(lane) == ty);
        let ty = scalar.map_or(VECTOR + ty.bytes() as u8, |position| position as u8);
        match location {
            Location::Slot(offset) => self.put(tag::SLOT, ty, &offset.to_le_bytes()),
            Location::Reg(reg) => {
                let (start, size) = match reg.class() {
                    Class::General => (core::mem::offset_of!(Registers, general), 8),
                    Class::Vector => (core::mem::offset_of!(Registers, vector), 64),
                    Class::Mask => (core::mem::offset_of!(Registers, mask), 8),
                };
                self.put(tag::REGISTER, ty, &(start as u16 + size * u16::from(reg.number())).to_le_bytes())
            }
        }
    }

    pub fn constant(&mut self, bits: i64) -> Result {
        match i8::try_from(bits) {
            Ok(small) => self.put(tag::SMALL_CONSTANT, small as u8, &[]),
            Err(_) => self.put(tag::CONSTANT, 0, &bits.to_le_bytes()),
        }
    }

    pub fn lazy_box(&mut self, imm: i64, parts: u32) -> Result {
        self.put(tag::LAZY_BOX, 0, &imm.to_le_bytes())?;
        self.bytes.try_extend_from_slice(&parts.to_le_bytes())
    }

    pub fn end(&mut self) -> Result {
        self.put(tag::END, 0, &[])
    }
}
