//! Compiles a kernel while it runs, and survives a trap and a full heap.
#![no_std]
#![no_main]

use core::alloc::{GlobalAlloc, Layout};
use core::array;

use defmt::{Debug2Format, assert, assert_eq, info, unwrap};
use segjit::{Context, Function, Handle, Runtime, Segment, Status};
use segjit_bare_metal::{HEAP_BYTES, Memory, STACK_BYTES, stack_use};

const SOURCE: &str = "
fn energy(samples: seg, n: i64) -> i64 {
    let sum = 0;
    for i in 0..n { sum += samples.i16[i] as i64 * samples.i16[i] as i64; }
    return sum;
}";
const SAMPLES: usize = 1000;

static HEAP: Memory<HEAP_BYTES> = Memory::vacant();

#[unsafe(no_mangle)]
fn main() {
    let stack = stack_use(|| demonstrate(&HEAP.runtime()).unwrap());
    info!("used {} bytes of stack", stack);
    assert!(stack <= STACK_BYTES);
}

fn demonstrate(runtime: &Runtime) -> segjit::Result {
    info!("compiling for {} in a heap of {} bytes", Debug2Format(&runtime.isa()), HEAP_BYTES);
    let samples: [i16; SAMPLES] = array::from_fn(|i| (i * i) as i16);
    let expected: i64 = samples.iter().map(|&sample| i64::from(sample).pow(2)).sum();
    let mut context = runtime.context()?;
    let segment = context.register(Segment::read_only(&samples))?;

    let function = context.compile_source(SOURCE, "energy")?;
    for remark in function.remarks() {
        info!("line {}: {}", remark.site, remark.what);
    }
    assert_eq!(energy(&mut context, &function, segment, SAMPLES)?, expected);
    info!("energy: {}", expected);

    let trap = unwrap!(energy(&mut context, &function, segment, SAMPLES + 1).err());
    info!("trap: {} on line {}, index {}, limit {}", trap.status, trap.site, trap.index, trap.limit);
    assert_eq!(trap.status, Status::OutOfBounds);

    let mut hoard = [const { None }; 512];
    let mut compile =
        |place: &mut Option<_>| context.compile_source(SOURCE, "energy").map(|new| *place = Some(new)).err();
    let failure = unwrap!(hoard.iter_mut().find_map(&mut compile)).error;
    info!("full heap: {} after {} more functions", failure.status, hoard.iter().flatten().count());
    assert_eq!(failure.status, Status::OutOfMemory);
    assert_eq!(energy(&mut context, &function, segment, SAMPLES)?, expected);

    hoard.fill_with(|| None);
    let function = context.compile_source(SOURCE, "energy")?;
    assert_eq!(energy(&mut context, &function, segment, SAMPLES)?, expected);
    info!("freed them, and compiled and ran it again");
    Ok(())
}

fn energy(context: &mut Context, function: &Function, samples: Handle, count: usize) -> segjit::Result<i64> {
    Ok(context.call(function, &[samples.into(), (count as i64).into()])?.get())
}

/// segjit never uses the global allocator, but one of its libraries makes Rust ask for one.
struct NoAllocator;

// SAFETY: it always fails.
unsafe impl GlobalAlloc for NoAllocator {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

#[global_allocator]
static ALLOCATOR: NoAllocator = NoAllocator;
