//! Where a run's segments lie.

use alloc::vec::Vec;
use core::fmt::Display;
use core::ptr::NonNull;

/// # Safety
/// An area must be valid until its number is asked for again, and huge memory until it is released.
pub unsafe trait Machine {
    /// At least `len` bytes, between two unmapped pages if the machine has those.
    fn area(&mut self, number: usize, len: usize) -> Option<NonNull<[u8]>>;

    /// `len` zeros that take up room only where they are touched.
    fn huge(&mut self, _len: usize) -> Option<NonNull<u8>> {
        None
    }

    /// Frees huge memory, and gives the offset and the value of each byte that is not zero.
    fn release(&mut self, _huge: NonNull<u8>) -> Vec<(usize, u8)> {
        Vec::new()
    }

    /// Makes a call of compiled code. A machine that can catch a crash says `what` crashed.
    fn watch(&mut self, _what: &dyn Display, call: &mut dyn FnMut()) {
        call();
    }
}

/// Memory from the global allocator. Stray writes are still found, but not stray reads.
#[derive(Default)]
pub struct Unguarded(Vec<Vec<u8>>);

// SAFETY: each area is a vector of its own.
unsafe impl Machine for Unguarded {
    fn area(&mut self, number: usize, len: usize) -> Option<NonNull<[u8]>> {
        self.0.resize(self.0.len().max(number + 1), Vec::new());
        let area = &mut self.0[number];
        area.try_reserve_exact(len.saturating_sub(area.len())).ok()?;
        area.resize(area.len().max(len), 0);
        Some(NonNull::from_mut(&mut area[..]))
    }
}
