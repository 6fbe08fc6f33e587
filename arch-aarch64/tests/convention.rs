//! What the AAPCS64 and the reach of instructions ask of whole functions.

use capstone::Capstone;
use capstone::arch::BuildsCapstone;
use capstone::arch::arm64::ArchMode;
use segjit::{Isa, Runtime};

/// Keeps `count` integers and as many vectors alive while it adds up `n` bytes, and gives a sum of them all.
fn crowded(count: usize) -> String {
    let each = |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let declared = each(&|k| format!("let a{k} = n + {k}; let v{k} = i64x2(a{k});\n"));
    let updated = each(&|k| format!("a{k} = a{k} * 3 + byte; v{k} += i64x2(a{k});\n"));
    let summed = each(&|k| format!("sum += a{k} + v{k}[1];\n"));
    format!(
        "fn f(s: seg, n: i64) -> i64 {{ {declared} for i in 0..n {{ let byte = s.u8[i] as i64; {updated} }}
            let sum = 0; {summed} return sum; }}"
    )
}

#[test]
fn code_starts_with_a_landing_pad_and_uses_every_register_but_x18() {
    let runtime = Runtime::new().unwrap();
    let listing = runtime.context().unwrap().cross_compile_source(Isa::Neon, crowded(40), "f").unwrap();
    let decoder = Capstone::new().arm64().mode(ArchMode::Arm).build().unwrap();
    let size = listing.statistics().code_size;
    let instructions = decoder.disasm_all(&listing.code()[..size], 0).unwrap();
    assert_eq!(4 * instructions.len(), size);
    assert_eq!(instructions[0].mnemonic(), Some("bti"));
    let text = instructions.to_string();
    let names = |register: &str| text.split(|c: char| !c.is_alphanumeric()).any(|word| word == register);
    assert!(names("x28") && names("d15") && !names("x18") && !names("w18"));
}

#[cfg(not(target_arch = "aarch64"))]
#[test]
#[ignore = "it needs AArch64: see scripts/test aarch64"]
fn running() {}

#[cfg(target_arch = "aarch64")]
mod running {
    use std::arch::asm;
    use std::ptr::{NonNull, null_mut};

    use segjit::platform::{self, CodeHeap, Error, SystemHeap};
    use segjit::{Context, Function, Segment, Status};

    use super::*;

    /// Code in pages where an indirect branch faults unless it meets a landing pad.
    struct Guarded;

    // SAFETY: each copy has its own pages.
    unsafe impl CodeHeap for Guarded {
        fn install(&self, code: &[u8]) -> Result<NonNull<u8>, Error> {
            let guard = if std::arch::is_aarch64_feature_detected!("bti") { libc::PROT_BTI } else { 0 };
            // SAFETY: the mapping is new, and as long as the code.
            unsafe {
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
                let start = libc::mmap(null_mut(), code.len(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
                start.cast::<u8>().copy_from(code.as_ptr(), code.len());
                assert_eq!(libc::mprotect(start, code.len(), libc::PROT_READ | libc::PROT_EXEC | guard), 0);
                platform::publish(start.cast(), code.len());
                Ok(NonNull::new(start.cast()).unwrap())
            }
        }

        unsafe fn remove(&self, code: NonNull<u8>, len: usize) {
            // SAFETY: `install` mapped it.
            unsafe { libc::munmap(code.as_ptr().cast(), len) };
        }
    }

    fn guarded_runtime() -> Runtime {
        // SAFETY: the platform is this CPU's.
        unsafe { Runtime::with_platform(platform::native(&SystemHeap, Some(&Guarded))) }.unwrap()
    }

    fn assert_keeps_registers(mut job: &mut dyn FnMut()) {
        extern "C" fn run(job: &mut &mut dyn FnMut()) {
            job();
        }
        let before: [u64; 17] = std::array::from_fn(|k| 0x0123_4567_89ab_cd00 + k as u64);
        let mut r = before;
        // SAFETY: it is a C call, and names all that such a call may change.
        unsafe {
            asm!("bl {run}", run = sym run, in("x0") &raw mut job,
                inout("x20") r[0], inout("x21") r[1], inout("x22") r[2], inout("x23") r[3], inout("x24") r[4],
                inout("x25") r[5], inout("x26") r[6], inout("x27") r[7], inout("x28") r[8],
                inout("d8") r[9], inout("d9") r[10], inout("d10") r[11], inout("d11") r[12],
                inout("d12") r[13], inout("d13") r[14], inout("d14") r[15], inout("d15") r[16],
                clobber_abi("C"));
        }
        assert_eq!(r, before);
    }

    fn call(cx: &mut Context, f: &Function, n: i64) -> Result<i64, (Status, i64)> {
        let result = cx.call(f, &[Segment::read_only(&[3u8, 1, 4, 1, 5]).into(), n.into()]);
        result.map(|value| value.get()).map_err(|error| (error.status, error.index))
    }

    /// Compares a return, a trap and a resumed poll with the interpreter. It gives the sizes of the code and the frame.
    fn check(source: &str) -> (usize, usize) {
        let runtime = guarded_runtime();
        let mut cx = runtime.context().unwrap();
        let compiled = cx.compile_source(source, "f").unwrap();
        cx.set_option("isa", "interpreter").unwrap();
        let interpreted = cx.compile_source(source, "f").unwrap();
        cx.set_poll_handler(&|_| Ok(()));
        for (n, is_interrupted) in [(5, false), (5, true), (6, false)] {
            let expected = call(&mut cx, &interpreted, n);
            assert_eq!(expected.is_ok(), n == 5);
            if is_interrupted {
                cx.interrupter().interrupt();
            }
            assert_keeps_registers(&mut || assert_eq!(call(&mut cx, &compiled, n), expected));
        }
        (compiled.statistics().code_size, compiled.statistics().stack_size)
    }

    #[test]
    fn the_callers_registers_survive_every_way_out() {
        check(&crowded(40));
    }

    #[test]
    fn slots_beyond_the_reach_of_an_offset() {
        let (_, frame) = check(&crowded(3000));
        assert!(frame > 64 << 10, "{frame}");
    }

    #[test]
    fn exits_loops_and_literals_beyond_the_reach_of_a_branch() {
        let steps = (1..24_000u64).map(|k| format!("h=(h^{})*h;", k.wrapping_mul(0x9e37_79b9_7f4a_7c15) as i64 >> 1));
        let source = format!(
            "fn mix(h: i64) -> i64 {{ {} return h; }}
            fn f(s: seg, n: i64) -> i64 {{
                let h = (n as f64 * 1.37) as i64;
                for i in 0..n {{ if h & 64 == 0 {{ h = mix(mix(h + s.u8[i] as i64)); }} h += s.u8[i] as i64; }}
                return h;
            }}",
            steps.collect::<String>()
        );
        let (code, _) = check(&source);
        assert!(code > 1 << 20, "{code}");
    }
}
