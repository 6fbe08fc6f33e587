//! The bits of a segment's handle.

use crate::error;
use crate::error::Error;

/// Names a registered segment. No handle is 0, and none is issued twice.
///
/// It packs an owner (a context, or 0 for the runtime), the index of a slot in the owner's table, and the slot's
/// generation. They are rotated so that the index stands at bit 5, where one `and` makes it an offset in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Handle(pub u64);

pub(super) const CLOSED: Error = error!(Closed, "the segment is closed, or its handle was never issued");
pub(super) const FOREIGN: Error = error!(WrongContext, "the segment belongs to another context");
pub(super) const IN_USE: Error = error!(Busy, "a running call may use the segment");
pub(super) const TOO_MANY: Error = error!(LimitExceeded, "too many segments are open");

const OWNER_BITS: u32 = 14;
const INDEX_BITS: u32 = 24;
const ROTATION: u32 = OWNER_BITS - Handle::INDEX_SHIFT;

impl Handle {
    pub(super) const INDEX_SHIFT: u32 = 5;
    pub(super) const OWNERS: u32 = 1 << OWNER_BITS;
    pub(super) const INDICES: u32 = 1 << INDEX_BITS;
    pub(super) const GENERATIONS: u32 = 1 << (64 - OWNER_BITS - INDEX_BITS);

    pub(super) const fn new(owner: u32, index: u32, generation: u32) -> Handle {
        let fields = ((generation as u64) << INDEX_BITS | index as u64) << OWNER_BITS | owner as u64;
        Handle(fields.rotate_right(ROTATION))
    }

    pub(super) const fn owner(self) -> u32 {
        self.0.rotate_left(ROTATION) as u32 % Handle::OWNERS
    }

    pub(super) const fn index(self) -> usize {
        (self.0 >> Handle::INDEX_SHIFT) as usize % Handle::INDICES as usize
    }

    pub(super) const fn generation(self) -> u32 {
        (self.0.rotate_left(ROTATION) >> (OWNER_BITS + INDEX_BITS)) as u32
    }

    pub(super) const fn is_shared(self) -> bool {
        self.owner() == 0
    }

    /// The next handle of the same slot, unless its generations have run out.
    pub(super) const fn successor(self) -> Option<Handle> {
        if self.generation() + 1 < Handle::GENERATIONS { Some(Handle(self.0 + Handle::new(0, 0, 1).0)) } else { None }
    }
}

/// Spreads the bits of a number.
pub(super) const fn scramble(number: u64) -> u64 {
    let product = (number ^ number >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_keep_apart_at_their_limits() {
        for owner in [0, 1, Handle::OWNERS - 1] {
            for index in [0, 1, Handle::INDICES - 1] {
                for generation in [1, Handle::GENERATIONS - 2] {
                    let next = Handle::new(owner, index, generation).successor().unwrap();
                    assert_eq!(
                        (next.owner(), next.index(), next.generation()),
                        (owner, index as usize, generation + 1)
                    );
                }
                assert_eq!(Handle::new(owner, index, Handle::GENERATIONS - 1).successor(), None);
            }
        }
    }
}
