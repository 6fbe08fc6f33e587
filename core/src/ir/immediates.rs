//! What the immediate of an instruction packs.

use super::Op;
use crate::error::{Site, Status};

/// An access is at `base + (index << shift) + offset`, in wrapping 64-bit arithmetic. No index is the constant 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub offset: i32,
    pub shift: u8,
    /// A hint that a store should bypass the cache. Its address must be aligned to the vector registers.
    pub streaming: bool,
}

impl Address {
    pub const fn at(offset: i32) -> Address {
        Address { offset, shift: 0, streaming: false }
    }

    pub const fn pack(self) -> i64 {
        (self.offset as i64) << 32 | (self.streaming as i64) << 8 | self.shift as i64
    }

    pub const fn unpack(imm: i64) -> Address {
        Address { offset: (imm >> 32) as i32, shift: imm as u8, streaming: imm >> 8 & 1 != 0 }
    }
}

/// How an instruction leaves to the host.
///
/// Its values are operands of the instruction. A `Check` has an `I64` index and limit to report, and an origin: for a
/// store, 1 + the position of the segment argument that it came from, or [`Exit::READ_ONLY`], and otherwise 0. If the
/// origin is read-only, so is the status. A *state* is no operands at all, or an `I32` ID, an `I32` that is
/// `first << 16 | count`, and scalars or boxes, of which the host gets `count` from position `first` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    pub status: Status,
    pub site: Site,
    /// The host function that is called, the `vector_type` of a box, or the runtime's own request in a `Service`.
    pub number: u16,
    /// How many operands come before the state.
    pub state_at: u8,
}

impl Exit {
    /// The origin of a segment that is known to be read-only.
    pub const READ_ONLY: i64 = -1;

    /// In the number of a `Box`, marks one that was made under `#[value_boxes]`.
    pub const VALUE_BOX: u16 = 1 << 15;

    pub const fn vector_type(self) -> u16 {
        self.number & !Exit::VALUE_BOX
    }

    pub const fn of_check(status: Status, site: Site) -> Exit {
        Exit { status, site, number: 0, state_at: 4 }
    }

    pub const fn pack(self) -> i64 {
        (self.site as i64) << 32 | (self.number as i64) << 16 | (self.state_at as i64) << 8 | self.status as i64
    }

    pub const fn unpack(imm: i64) -> Exit {
        let status = Status::ALL[imm as u8 as usize];
        Exit { status, site: (imm >> 32) as u32, number: (imm >> 16) as u16, state_at: (imm >> 8) as u8 }
    }
}

impl Op {
    /// Whether its immediate is an [`Exit`].
    #[inline(always)]
    pub const fn has_exit(self) -> bool {
        matches!(self, Op::Check | Op::Poll | Op::CallHost | Op::CallPure | Op::Box | Op::Allocate | Op::Service)
    }
}

/// Which loop ran a strip. Code counts these under `verify=on`, so that tests can see the path it took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    VectorStrips,
    ScalarStrips,
    HandOvers,
}

impl Counter {
    pub const ALL: [Counter; 3] = [Counter::VectorStrips, Counter::ScalarStrips, Counter::HandOvers];
}
