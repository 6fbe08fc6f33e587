//! Memory straight from the system.

use std::ops::{Deref, DerefMut};

/// A multiple of every page size.
const PAGE: usize = 64 << 10;

/// Bytes that end where an inaccessible page starts.
pub struct Pages {
    start: *mut u8,
    mapped: usize,
    len: usize,
}

impl Pages {
    pub fn new(len: usize) -> Pages {
        let (mapped, flags) = (len.next_multiple_of(PAGE), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), mapped + PAGE, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(start, libc::MAP_FAILED);
        let mut pages = Pages { start: start.cast(), mapped, len };
        pages.protect(libc::PROT_READ | libc::PROT_WRITE);
        pages
    }

    /// The kernel makes the instruction cache see pages that become executable for the first time.
    pub fn of_code(code: &[u8]) -> Pages {
        let mut pages = Pages::new(code.len().next_multiple_of(segjit_core::codegen::CODE_ALIGN));
        pages[..code.len()].copy_from_slice(code);
        pages.protect(libc::PROT_READ | libc::PROT_EXEC);
        pages
    }

    fn protect(&mut self, protection: i32) {
        // SAFETY: these pages are ours, and not borrowed.
        assert_eq!(unsafe { libc::mprotect(self.start.cast(), self.mapped, protection) }, 0);
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: these bytes are within the readable pages.
        unsafe { std::slice::from_raw_parts(self.start.add(self.mapped - self.len), self.len) }
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above; pages of code are not written once they are executable.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(self.mapped - self.len), self.len) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the mapping any more.
        unsafe { libc::munmap(self.start.cast(), self.mapped + PAGE) };
    }
}
