//! What Rust asks of a final crate that has no standard library. None of it is meant to run.

use core::alloc::{GlobalAlloc, Layout};

/// A library that we use links `alloc`, but all memory comes from `sj_config`.
struct NoAllocator;

// SAFETY: it gives nothing.
unsafe impl GlobalAlloc for NoAllocator {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: NoAllocator = NoAllocator;

/// Only a bug panics. An undefined instruction hands it to the host's fault handler.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: it only faults.
        unsafe {
            core::arch::asm!("ud2");
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: it only faults.
        unsafe {
            core::arch::asm!("udf #0");
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
