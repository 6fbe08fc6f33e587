//! What Rust asks of a final crate that has no standard library. Doing without one leaves the library with no
//! thread-local or global state, and a fifth smaller.

use core::alloc::{GlobalAlloc, Layout};

/// The C library's allocator. A freestanding library has none, and takes all its memory from `sj_config`.
struct Malloc;

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

#[cfg(feature = "std")]
#[link(name = "c")]
unsafe extern "C" {
    fn posix_memalign(out: *mut *mut u8, align: usize, size: usize) -> i32;
    fn free(memory: *mut u8);
    fn write(file: i32, bytes: *const u8, len: usize) -> isize;
}

// SAFETY: it forwards to the C library, or gives nothing.
#[cfg_attr(not(feature = "std"), expect(unused_variables, unused_mut))]
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let mut memory = core::ptr::null_mut();
        #[cfg(feature = "std")]
        // SAFETY: the alignment is a power of two, and at least that of a pointer.
        if unsafe { posix_memalign(&raw mut memory, layout.align().max(size_of::<usize>()), layout.size()) } != 0 {
            return core::ptr::null_mut();
        }
        memory
    }

    unsafe fn dealloc(&self, memory: *mut u8, _: Layout) {
        #[cfg(feature = "std")]
        // SAFETY: it came from `alloc`.
        unsafe {
            free(memory);
        }
    }
}

/// Only a bug panics. An undefined instruction then hands it to the host's fault handler.
#[panic_handler]
fn panic(_info: &core::panic::PanicInfo) -> ! {
    #[cfg(feature = "std")]
    {
        let mut message = arrayvec::ArrayString::<400>::new();
        _ = core::fmt::write(&mut message, format_args!("a bug in segjit: {_info}\n"));
        // SAFETY: the message has that many bytes.
        unsafe { write(2, message.as_ptr(), message.len()) };
    }
    // SAFETY: it only faults.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        core::arch::asm!("ud2", options(noreturn));
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!("udf #0", options(noreturn));
    }
}

// The precompiled `core` names this in its unwinding tables, though nothing unwinds. It is written in assembly so that
// the shared library does not export it.
core::arch::global_asm!(".weak rust_eh_personality", ".hidden rust_eh_personality", "rust_eh_personality: ret");
