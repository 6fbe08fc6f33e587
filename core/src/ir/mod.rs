//! The one IR: SSA with block parameters, in flat arrays, for scalars and vectors alike.

mod builder;
mod cfg;
pub mod eval;
mod finish;
mod function;
mod image;
mod immediates;
mod ops;
pub mod print;
mod rewrite;
#[cfg(test)]
mod tests;
mod types;
pub mod verify;

pub use builder::Builder;
pub use cfg::Cfg;
pub use function::{Block, BlockData, Function, Inst, Traits, Value};
pub use immediates::{Address, Counter, Exit};
pub use ops::{Effect, Op, Shape};
pub use rewrite::Rewriter;
pub use types::{Lane, Type};
