//! Copies the code around the loops that are replaced.
//!
//! A replaced loop has several copies, so a value that outlives it has several definitions. Every use is dominated by
//! exactly one *landing*: a block outside the loop whose immediate dominator is inside. Each landing gets a parameter
//! for each such value that dominates it, and since blocks are visited in dominator order, mapping the value to that
//! parameter serves all the uses below.

use core::ops::{Deref, DerefMut};

use super::forest::{Escapes, Forest, Loop};
use crate::arena::{Arena, Box};
use crate::ir::{Block, Builder, Op, Rewriter, Value};
use crate::stop::Result;

pub struct Copier<'a> {
    rewriter: Box<'a, Rewriter<'a>>,
    forest: &'a Forest<'a>,
    /// By header.
    replaced: &'a mut [bool],
}

impl<'a> Deref for Copier<'a> {
    type Target = Rewriter<'a>;

    fn deref(&self) -> &Rewriter<'a> {
        &self.rewriter
    }
}

impl DerefMut for Copier<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.rewriter
    }
}

impl<'a> Copier<'a> {
    #[inline(always)]
    pub fn new(forest: &'a Forest<'a>, arena: Arena<'a>) -> Result<Self> {
        let (rewriter, replaced) =
            (Rewriter::new(forest.f, forest.cfg, arena)?, arena.filled(forest.f.block_count(), false)?);
        Ok(Copier { rewriter, forest, replaced })
    }

    pub fn replace(&mut self, l: &Loop) {
        self.replaced[l.header.index()] = true;
    }

    pub fn is_replaced(&self, block: Block) -> bool {
        block != Block::NONE && self.replaced.get(self.cfg.header(block).index()).is_some_and(|bit| *bit)
    }

    /// The old values that the new block's added parameters stand for, after its own.
    fn escapes(&self, block: Block) -> Escapes<'a> {
        let idom = self.cfg.idom(block);
        self.forest.escapes_to(if self.is_replaced(idom) { self.cfg.header(idom) } else { Block::NONE }, block)
    }

    /// Goes on in the copy of `block`, or returns false if nothing leads to it.
    pub fn enter(&mut self, b: &mut Builder, block: Block) -> bool {
        let is_reachable = self.rewriter.start(b, block);
        if is_reachable {
            self.rewriter.map_params(b, block);
            let added = &b.params(b.current())[self.old.params(block).len()..];
            self.escapes(block).zip(added).for_each(|(old, &new)| self.rewriter.set(old, new));
        }
        is_reachable
    }

    /// Jumps to the copy of `to`, with `args` the old values for its own parameters.
    pub fn jump(&mut self, b: &mut Builder, to: Block, args: &[Value], arena: Arena) -> Result {
        let (old, mut passed) = (self.old, arena.vec_of(args)?);
        self.escapes(to).try_for_each(|value| passed.try_push(value))?;
        let target = self.rewriter.target(b, to, passed.iter().map(|&value| old.ty(value)))?;
        b.jump(target, self.rewriter.map(&passed)?)
    }

    pub fn copy_terminator(&mut self, b: &mut Builder, block: Block, arena: Arena) -> Result {
        let (old, end) = (self.old, self.old[block].terminator);
        match old[end].op {
            Op::Jump => self.jump(b, old.successors(block)[0], old.args(end), arena),
            _ => self.rewriter.copy_terminator(b, block),
        }
    }
}
