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

/// Only a bug panics. An undefined instruction then hands it to the host's fault handler. Ignoring the message lets the
/// optimizer drop all of them, with their locations; a debug build of the library prints them.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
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

/// What `core` takes from a C library, beyond the three functions that the host supplies. Sealing makes these local.
/// A target without a system has them in its toolchain, but larger.
/// Their reads are volatile, or the compiler would turn the loops into calls of themselves.
#[cfg(not(feature = "std"))]
mod strings {
    #[unsafe(no_mangle)]
    unsafe extern "C" fn strlen(text: *const u8) -> usize {
        // SAFETY: the text ends in a NUL.
        (0..).take_while(|&at| unsafe { text.add(at).read_volatile() } != 0).count()
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, len: usize) -> i32 {
        // SAFETY: both have that many bytes.
        let byte = |bytes: *const u8, at| i32::from(unsafe { bytes.add(at).read_volatile() });
        (0..len).map(|at| byte(a, at) - byte(b, at)).find(|&difference| difference != 0).unwrap_or(0)
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn bcmp(a: *const u8, b: *const u8, len: usize) -> i32 {
        // SAFETY: it has the same contract.
        unsafe { memcmp(a, b, len) }
    }
}
