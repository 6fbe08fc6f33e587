//! The x86-64 target: what each operation costs, which instruction does it, and its bytes.
#![no_std]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(test)]
extern crate std;

mod cpu;
pub mod encode;

pub use cpu::{Cpu, Level, Vendor};
