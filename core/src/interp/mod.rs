//! The reference meaning of the IR, and the engine where no code may be generated.
//!
//! It runs the raw IR, before anything is folded, so all that it shares with compiled code is the evaluator.

mod machine;
mod program;
mod slots;
#[cfg(test)]
pub(crate) mod testing;

pub use machine::run;
pub use program::{frame_size, translate};

use crate::error::{Site, Status};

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

#[cfg(test)]
mod tests;
