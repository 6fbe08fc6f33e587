//! The operating system's memory.

use core::alloc::Layout;
use core::ptr::NonNull;

use super::{CodeHeap, Heap};

/// Rust's global allocator.
pub struct SystemHeap;

// SAFETY: it forwards to the global allocator, which is never asked for 0 bytes.
unsafe impl Heap for SystemHeap {
    fn allocate(&self, layout: Layout) -> Option<NonNull<u8>> {
        // SAFETY: as above.
        if layout.size() == 0 { None } else { NonNull::new(unsafe { alloc::alloc::alloc(layout) }) }
    }

    unsafe fn free(&self, memory: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller passes what `allocate` gave.
        unsafe { alloc::alloc::dealloc(memory.as_ptr(), layout) }
    }
}

/// The operating system's memory for code.
#[derive(Default)]
pub struct SystemCode {
    #[cfg(target_os = "linux")]
    pages: super::pages::Pages,
}

impl SystemCode {
    /// There is one only on Linux. Other systems are not tested, so they get the interpreter.
    pub fn heap(&self) -> Option<&dyn CodeHeap> {
        #[cfg(target_os = "linux")]
        return Some(&self.pages);
        #[cfg(not(target_os = "linux"))]
        None
    }
}
