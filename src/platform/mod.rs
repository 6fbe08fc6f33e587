//! Memory and processors, for hosts that supply their own.

mod cpu;
#[cfg(all(feature = "std", target_os = "linux"))]
mod pages;
#[cfg(feature = "std")]
mod system;

use core::alloc::Layout;
use core::ptr::NonNull;

pub(crate) use cpu::any_backend;
pub use cpu::{DOT_PRODUCT, INTEL, MIXED_DOT_PRODUCT, native, publish};
pub use segjit_core::arena::Heap;
pub use segjit_core::codegen::CODE_ALIGN;
pub use segjit_core::error::Error;
pub use segjit_core::runtime::{CodeHeap, Cpu, Platform, Region};
#[cfg(feature = "std")]
pub use system::{SystemCode, SystemHeap};

/// Keeps code in a heap whose memory is both writable and executable, as on bare metal.
pub struct CodeInHeap(&'static dyn Heap);

impl CodeInHeap {
    /// # Safety
    /// All that the heap gives must be executable.
    pub const unsafe fn new(heap: &'static dyn Heap) -> CodeInHeap {
        CodeInHeap(heap)
    }
}

// SAFETY: the copy is aligned, executable and published.
unsafe impl CodeHeap for CodeInHeap {
    fn install(&self, code: &[u8]) -> Result<NonNull<u8>, Error> {
        let layout = Layout::from_size_align(code.len(), CODE_ALIGN).ok();
        let start = layout.and_then(|layout| self.0.allocate(layout)).ok_or(Error::OUT_OF_MEMORY)?;
        // SAFETY: the memory is new, and as long as the code.
        unsafe {
            start.as_ptr().copy_from_nonoverlapping(code.as_ptr(), code.len());
            publish(start.as_ptr(), code.len());
        }
        Ok(start)
    }

    unsafe fn remove(&self, code: NonNull<u8>, len: usize) {
        // SAFETY: `install` allocated it with this layout.
        unsafe { self.0.free(code, Layout::from_size_align_unchecked(len, CODE_ALIGN)) }
    }
}
