//! What any firmware has: start-up, a log, and a way to stop. Each program defines `#[unsafe(no_mangle)] fn main()`.
#![no_std]

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
mod machine;

use core::cell::UnsafeCell;
use core::hint::black_box;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering};

use segjit::Runtime;

/// All that segjit gets: for compiling, for its tables and for the code.
pub const HEAP_BYTES: usize = 256 << 10;
/// What the programs check that they stay within. The stack itself is larger, so that they can tell by how much not.
pub const STACK_BYTES: usize = 64 << 10;

unsafe extern "Rust" {
    safe fn main();
}

unsafe extern "C" {
    static mut stack_bottom: u64;
    static mut stack_top: u64;
}

/// Only a run that logs this last has succeeded: an emulator's exit code cannot tell that from a crash.
extern "C" fn start() -> ! {
    main();
    defmt::println!("finished");
    machine::power_off()
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    defmt::error!("{}", defmt::Display2Format(info));
    machine::power_off()
}

/// Memory that is handed out once.
pub struct Memory<const BYTES: usize> {
    bytes: UnsafeCell<[MaybeUninit<u8>; BYTES]>,
    is_taken: AtomicBool,
}

// SAFETY: only the first to take it gets the bytes.
unsafe impl<const BYTES: usize> Sync for Memory<BYTES> {}

impl<const BYTES: usize> Memory<BYTES> {
    pub const fn vacant() -> Self {
        Memory { bytes: UnsafeCell::new([MaybeUninit::uninit(); BYTES]), is_taken: AtomicBool::new(false) }
    }

    #[expect(clippy::mut_from_ref, reason = "a second call panics")]
    pub fn take(&'static self) -> &'static mut [MaybeUninit<u8>] {
        assert!(!self.is_taken.swap(true, Ordering::Relaxed));
        // SAFETY: it has not been taken before.
        unsafe { &mut *self.bytes.get() }
    }

    /// A runtime that has this memory and no other.
    pub fn runtime(&'static self) -> Runtime {
        // SAFETY: the start-up code has made memory executable, and enabled the vector unit.
        unsafe { Runtime::in_region(self.take()) }.expect("the memory holds a runtime")
    }
}

/// Runs `job`, and gives how many bytes of stack were in use at its deepest, counted from the very top.
pub fn stack_use(job: impl FnOnce()) -> usize {
    const PAINT: u64 = 0x5354_4143_4b5f_5f5f;
    const WATCHED_WORDS: usize = 2 * STACK_BYTES / 8;
    const OWN_FRAME_WORDS: usize = 64;
    #[inline(never)]
    fn paint(lowest: *mut u64) {
        let here = black_box(0u64);
        let words = ((&raw const here).addr() - lowest.addr()) / 8 - OWN_FRAME_WORDS;
        // SAFETY: these words are within the stack, and below every live frame.
        (0..words).for_each(|word| unsafe { lowest.add(word).write_volatile(PAINT) });
    }
    let lowest = (&raw mut stack_top).wrapping_sub(WATCHED_WORDS).max(&raw mut stack_bottom);
    paint(lowest);
    job();
    // SAFETY: these words are within the stack.
    let untouched = (0..WATCHED_WORDS).take_while(|&word| unsafe { lowest.add(word).read_volatile() } == PAINT);
    8 * (WATCHED_WORDS - untouched.count())
}

#[defmt::global_logger]
struct SerialLog;

struct Encoder(UnsafeCell<defmt::Encoder>);

// SAFETY: one core runs, with interrupts off.
unsafe impl Sync for Encoder {}

fn encode(job: impl FnOnce(&mut defmt::Encoder, fn(&[u8]))) {
    static ENCODER: Encoder = Encoder(UnsafeCell::new(defmt::Encoder::new()));
    // SAFETY: nothing else runs meanwhile, and sending does not log.
    job(unsafe { &mut *ENCODER.0.get() }, |bytes| bytes.iter().copied().for_each(machine::write_byte));
}

// SAFETY: one core runs, with interrupts off, so frames never interleave.
unsafe impl defmt::Logger for SerialLog {
    fn acquire() {
        encode(|encoder, send| encoder.start_frame(send));
    }

    unsafe fn write(bytes: &[u8]) {
        encode(|encoder, send| encoder.write(bytes, send));
    }

    unsafe fn release() {
        encode(|encoder, send| encoder.end_frame(send));
    }

    unsafe fn flush() {}
}
