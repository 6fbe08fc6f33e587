//! What improves a function outside its loops' plans.

pub mod boxes;
pub mod facts;
pub mod flatten;
pub mod fold;
pub(crate) mod lists;
pub mod promote;
pub mod pure_calls;
pub mod ranges;
mod sets;
