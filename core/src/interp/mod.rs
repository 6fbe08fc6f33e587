//! The reference meaning of the IR, and the engine where no code may be generated.
//!
//! It runs the raw IR, before anything is folded, so all that it shares with compiled code is the evaluator.

use crate::arena::Arena;
use crate::error;
use crate::error::{Result, Site, Status};
use crate::ir::Function;

/// A segment argument.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub base: u64,
    pub len: u64,
    pub writable: bool,
}

/// Why a call ended early. The fields are those of an [`Exit`](crate::ir::Exit) and its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trap {
    pub status: Status,
    pub site: Site,
    pub index: i64,
    pub limit: i64,
    pub origin: i64,
    pub state_id: u32,
    /// How many values were written to [`Host::state_buffer`].
    pub state_count: u32,
}

/// What the runtime supplies to one call. Scalars cross it in the low bits of a `u64`, and boxes as addresses.
pub trait Host {
    fn argument(&self, position: usize) -> u64;

    fn segment(&self, position: usize) -> Segment;

    /// Whether one addressable segment holds all these bytes, and permits the access.
    fn is_addressable(&mut self, address: u64, bytes: u64, write: bool) -> bool;

    fn is_interrupted(&self) -> bool;

    /// Takes a pending interrupt, and tells whether the call may go on.
    fn poll(&mut self) -> bool;

    /// Calls the host function with this number. `None` is its failure.
    fn call(&mut self, number: u16, args: &[u64]) -> Option<u64>;

    /// A new object from the box allocator.
    fn allocate(&mut self, vector_type: u16, payload_bytes: usize) -> Option<u64>;

    fn payload_offset(&self) -> u64;

    /// Room for the `count` values of the state at an exit.
    fn state_buffer(&mut self, count: usize) -> &mut [u64];

    /// Fills the error record, and gives the call's status.
    fn exit(&mut self, trap: Trap) -> Status;
}

/// Makes a program from IR that `legalize` has not touched. It refers to nothing else, and may be copied anywhere.
pub fn translate<'a>(_f: &Function, _arena: Arena<'a>) -> Result<&'a [u64]> {
    Err(error!(Unsupported, "the interpreter is not built yet"))
}

/// The bytes of stack that a program's values take.
pub fn frame_size(program: &[u64]) -> usize {
    program[0] as usize
}

/// Runs a program, and gives its result, or the status from [`Host::exit`]. It does not allocate.
///
/// # Safety
/// `program` must be from [`translate`], and the segments and boxes that `host` gives must stay valid until it returns.
pub unsafe fn run(_program: &[u64], _host: &mut dyn Host) -> core::result::Result<u64, Status> {
    Err(Status::Unsupported)
}
