//! Reads and runs the file tests in `tests/files`; `docs/testing.md` has their format.
//!
//! The interpreter gives each run's outcome, which must be what the file says. Every other engine must then agree with
//! the interpreter. This crate is `no_std`, so that bare-metal images run the same files.
#![no_std]

extern crate alloc;

mod expression;
mod file;
mod host;
mod inputs;
mod machine;
mod outcome;
mod runner;

use alloc::string::String;

pub use expression::{Number, Scope};
pub use file::{Correction, Kernel, Refusal, Shape, Subject, TARGETS, Test, parse};
pub use inputs::fill;
pub use machine::{Machine, Unguarded};
pub use runner::{Report, Runner, describe, option_sets};

/// Each file's path below `tests/files`, without `.sj`, and its text.
pub static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// A failure is its own description.
pub type Result<T = ()> = core::result::Result<T, String>;

fn text(error: impl core::fmt::Display) -> String {
    alloc::format!("{error}")
}
