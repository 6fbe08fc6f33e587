//! The x86-64 target: what each operation costs, which instruction does it, and its bytes.
//!
//! `select` turns IR into an `Inst`, `emit` turns that and its registers into one or more `encode::Instruction`s, and
//! `encode` gives their bytes. `target` has what surrounds them: moves, frames, branches and exits.
#![no_std]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(test)]
extern crate std;

mod cpu;
mod emit;
mod encode;
mod inst;
mod select;
mod target;
mod thunk;

#[cfg(target_arch = "x86_64")]
pub use cpu::synchronize;
pub use cpu::{Cpu, Level, Vendor};
use segjit_core::codegen::Backend;
use segjit_core::options::VectorBits;

/// A processor, and how much of its vector registers to use.
#[derive(Clone, Copy, Debug)]
struct X86 {
    cpu: Cpu,
    vector_bits: u32,
}

impl X86 {
    fn has_avx512(self) -> bool {
        matches!(self.cpu.level, Level::Avx512)
    }

    fn by_vendor<T>(self, intel: T, amd: T) -> T {
        if self.cpu.vendor == Vendor::Intel { intel } else { amd }
    }
}

/// The code generator for `cpu`. It works on any host. Its exit thunk depends on nothing but `cpu.level`.
pub fn backend(cpu: Cpu, bits: VectorBits) -> &'static dyn Backend {
    const fn widths(level: Level, vendor: Vendor) -> [X86; 3] {
        let cpu = Cpu { level, vendor };
        [X86 { cpu, vector_bits: 128 }, X86 { cpu, vector_bits: 256 }, X86 { cpu, vector_bits: 512 }]
    }
    const fn vendors(level: Level) -> [[X86; 3]; 2] {
        [widths(level, Vendor::Intel), widths(level, Vendor::Amd)]
    }
    static ALL: [[[X86; 3]; 2]; 2] = [vendors(Level::Avx2), vendors(Level::Avx512)];
    &ALL[cpu.level as usize][cpu.vendor as usize][bits.cap(8 * cpu.level.register_bytes()) as usize / 256]
}
