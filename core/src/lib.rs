//! The compiler and runtime of segjit. It has no global allocator and names no instruction set.
//!
//! `pipeline` lists the passes; `docs/architecture.md` has the map and the invariants.
#![no_std]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(test)]
extern crate std;

pub mod arena;
pub mod build;
pub mod codegen;
pub mod costs;
pub mod error;
pub mod fn_ref;
pub mod interp;
pub mod ir;
#[cfg(feature = "lang")]
pub mod lang;
pub mod legalize;
pub mod loops;
pub mod opt;
pub mod options;
pub mod pipeline;
pub mod remark;
pub mod runtime;
pub mod stop;
