//! The instructions of several blocks, as one sequence.

use core::slice::Iter;

use super::{Block, Function, Value};

/// It takes far less code at each use than a `flat_map`.
#[derive(Clone)]
pub struct Walk<'f> {
    f: &'f Function<'f>,
    blocks: Iter<'f, Block>,
    values: Iter<'f, Value>,
    has_terminators: bool,
}

impl Function<'_> {
    /// The [bodies](Function::body) of `blocks`.
    #[inline(never)]
    pub fn bodies<'f>(&'f self, blocks: &'f [Block]) -> Walk<'f> {
        Walk { f: self, blocks: blocks.iter(), values: [].iter(), has_terminators: false }
    }

    /// Likewise, each followed by its terminator.
    pub fn walk<'f>(&'f self, blocks: &'f [Block]) -> Walk<'f> {
        Walk { has_terminators: true, ..self.bodies(blocks) }
    }
}

impl Iterator for Walk<'_> {
    type Item = Value;

    #[inline(never)]
    fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(&value) = self.values.next() {
                return Some(value);
            }
            let block = *self.blocks.next()?;
            self.values = if self.has_terminators { self.f.instructions(block) } else { self.f.body(block) }.iter();
        }
    }
}
