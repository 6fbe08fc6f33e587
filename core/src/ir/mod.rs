//! The one IR: SSA with block parameters, in flat arrays, for scalars and vectors alike.
//!
//! The [`Builder`] is how it is written. It applies the rules in `fold`, which write through it in turn and consult
//! `ranges` and `facts`.

mod builder;
mod cfg;
pub mod eval;
mod facts;
mod finish;
pub(crate) mod fold;
mod function;
mod image;
mod immediates;
mod ops;
pub mod print;
pub mod ranges;
mod rewrite;
mod successors;
#[cfg(test)]
mod tests;
mod types;
pub mod verify;
mod walk;

pub use builder::Builder;
pub use cfg::Cfg;
pub use function::{Block, BlockData, Function, Inst, Traits, Value};
pub use immediates::{Address, Counter, Exit};
pub use ops::{Effect, Op, Shape};
pub use rewrite::Rewriter;
pub use successors::Successors;
pub use types::{Lane, Type};
pub use walk::Walk;
