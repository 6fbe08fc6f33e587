//! The blocks that one block may go to.

use core::ops::Deref;

use super::Block;

/// At most two blocks, followed by `Block::NONE`. Unlike a list with a length, it fits a register.
#[derive(Clone, Copy)]
pub struct Successors(pub(super) [Block; 2]);

impl Successors {
    pub const NONE: Successors = Successors([Block::NONE; 2]);

    #[inline]
    pub fn as_slice(&self) -> &[Block] {
        &self.0[..usize::from(self.0[0] != Block::NONE) + usize::from(self.0[1] != Block::NONE)]
    }

    /// Gives `Block::NONE` if there is none at that position.
    #[inline]
    pub fn remove(&mut self, position: usize) -> Block {
        let removed = self.0[position];
        self.0 = [self.0[1 - position], Block::NONE];
        removed
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Block> {
        Some(self.remove(usize::from(self.0[1] != Block::NONE))).filter(|&last| last != Block::NONE)
    }
}

impl Deref for Successors {
    type Target = [Block];

    #[inline]
    fn deref(&self) -> &[Block] {
        self.as_slice()
    }
}

impl FromIterator<Block> for Successors {
    /// Takes the first two.
    fn from_iter<I: IntoIterator<Item = Block>>(blocks: I) -> Successors {
        let mut all = Successors::NONE;
        all.0.iter_mut().zip(blocks).for_each(|(place, block)| *place = block);
        all
    }
}

impl IntoIterator for Successors {
    type Item = Block;
    type IntoIter = Remaining;

    fn into_iter(self) -> Remaining {
        Remaining(self)
    }
}

#[derive(Clone)]
pub struct Remaining(Successors);

impl Iterator for Remaining {
    type Item = Block;

    #[inline]
    fn next(&mut self) -> Option<Block> {
        let [first, second] = self.0.0;
        self.0.0 = [second, Block::NONE];
        (first != Block::NONE).then_some(first)
    }
}
