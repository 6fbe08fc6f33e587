//! The order of blocks: each after its forward predecessors, loops in one piece, and the likely path first.

use super::machine::{BlockInfo, NONE, Needs, Span};
use crate::arena::{Arena, Vec};
use crate::ir::{Block, Cfg, Function, Op};
use crate::stop::Result;

/// A way to a `Return` with at most this many instructions is selected again in each block that jumps to it.
/// That saves the jump, and keeps a quick path from merging with those that have a frame to close.
const MAX_TAIL: usize = 20;

#[derive(Clone, Copy)]
struct Node {
    position: u32,
    /// How many forward predecessors are still to be placed.
    waiting: u32,
    /// The next block in the stack of those that are ready.
    below: Block,
    /// For a header, the top of its loop's stack, and the exit that should come first after the loop.
    top: Block,
    main_exit: Block,
    /// For a tail, how many instructions lead to the `Return`. Otherwise 0.
    tail: u8,
}

struct Sorter<'s> {
    f: &'s Function<'s>,
    cfg: &'s Cfg<'s>,
    /// The last stands for what is outside all loops.
    nodes: &'s mut [Node],
    loop_count: u32,
}

/// Tails are left out: a block that jumps to one has no successor. The number is that of the loops.
pub fn order_blocks<'a>(f: &Function, cfg: &Cfg, arena: Arena<'a>) -> Result<(Vec<'a, BlockInfo>, u32)> {
    let mut blocks = arena.with_capacity(cfg.order().len())?;
    let loop_count = arena.scoped(|scratch| {
        let none = Block::NONE;
        let blank = Node { position: NONE, waiting: 0, below: none, top: none, main_exit: none, tail: 0 };
        let mut sorter = Sorter { f, cfg, nodes: scratch.filled(f.block_count() + 1, blank)?, loop_count: 0 };
        sorter.count_edges_and_find_tails();
        sorter.sort(&mut blocks).map(|()| sorter.loop_count)
    })?;
    Ok((blocks, loop_count))
}

impl Sorter<'_> {
    fn node(&mut self, block: Block) -> &mut Node {
        let last = self.nodes.len() - 1;
        &mut self.nodes[block.index().min(last)]
    }

    fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.cfg.position(to) <= self.cfg.position(from)
    }

    fn count_edges_and_find_tails(&mut self) {
        let f = self.f;
        for &block in self.cfg.order().iter().rev() {
            let end = &f[f[block].terminator];
            let rest = match end.op {
                Op::Return => Some(0),
                Op::Jump => {
                    let to = Block(end.imm as u32);
                    self.node(to).waiting += u32::from(!self.is_back_edge(block, to));
                    Some(usize::from(self.node(to).tail)).filter(|&size| size > 0)
                }
                _ => None,
            };
            let size = rest.map(|rest| rest + f.body(block).len() + 1).filter(|&size| size <= MAX_TAIL);
            let is_jumped_to = |preds: &[Block]| preds.first().is_some_and(|&pred| f.ending(pred) == Op::Jump);
            if let Some(size) = size.filter(|_| !f[block].cold && is_jumped_to(self.cfg.preds(block))) {
                self.node(block).tail = size as u8;
            }
        }
    }

    fn sort(&mut self, blocks: &mut Vec<BlockInfo>) -> Result {
        let mut block = Block::ENTRY;
        while block != Block::NONE {
            self.place(block, blocks)?;
            let mut header = self.cfg.header(block);
            while header != Block::NONE && self.node(header).top == Block::NONE {
                let last = blocks.len() as u32 - 1;
                blocks[self.node(header).position as usize].last = last;
                header = self.cfg.outer(header);
            }
            block = self.node(header).top;
            self.node(header).top = self.node(block).below;
        }
        for position in 0..blocks.len() {
            let successors = blocks[position].successors.map(|next| self.node(Block(next)).position);
            blocks[position].successors = successors;
            if successors[1] != NONE {
                successors.into_iter().for_each(|next| blocks[next as usize].brancher = position as u32);
            }
        }
        Ok(())
    }

    /// Its successors are still numbered as in the IR.
    #[inline(never)]
    fn place(&mut self, block: Block, blocks: &mut Vec<BlockInfo>) -> Result {
        self.node(block).position = blocks.len() as u32;
        let successors = match *self.f.successors(block) {
            [to] => {
                if !self.is_back_edge(block, to) && self.node(to).tail == 0 {
                    self.node(to).waiting -= 1;
                    if self.node(to).waiting == 0 {
                        self.push(to);
                    }
                }
                [to.0, NONE]
            }
            [then, otherwise] => {
                let is_inverted = self.unlikeliness(block, otherwise) < self.unlikeliness(block, then);
                let (likely, unlikely) = if is_inverted { (otherwise, then) } else { (then, otherwise) };
                self.push_branch_target(block, unlikely, likely);
                self.push_branch_target(block, likely, unlikely);
                [likely.0, unlikely.0]
            }
            _ => [NONE; 2],
        };
        let is_header = self.cfg.is_header(block);
        let outer = if is_header { self.node(self.cfg.outer(block)).position } else { NONE };
        if let Some(outer) = blocks.get_mut(outer as usize) {
            outer.is_innermost = false;
        }
        self.loop_count += u32::from(is_header);
        let header = self.node(self.cfg.header(block)).position;
        let around = blocks.get(header as usize).map_or(0, |header| header.loop_number);
        let loop_number = if is_header { self.loop_count } else { around };
        blocks.try_push(BlockInfo {
            source: block,
            insts: Span::default(),
            successors,
            brancher: NONE,
            header,
            outer,
            last: NONE,
            loop_number,
            is_innermost: is_header,
            is_cold: self.f[block].cold,
            is_aside: self.f[block].aside,
            needs: Needs::default(),
            edits: Span::default(),
            edge_edits: Span::default(),
        })
    }

    /// Where an empty block goes.
    fn bare_target(&self, block: Block) -> Option<Block> {
        let end = &self.f[self.f[block].terminator];
        (end.op == Op::Jump && self.f.body(block).is_empty()).then_some(Block(end.imm as u32))
    }

    /// Falling through to an empty block would only lead to a jump.
    fn unlikeliness(&self, from: Block, to: Block) -> (bool, bool, bool, bool) {
        (self.f[to].cold, self.f[to].aside, self.cfg.depth(to) < self.cfg.depth(from), self.bare_target(to).is_some())
    }

    /// It waits in the stack of the loop around it.
    fn push(&mut self, block: Block) {
        let below = core::mem::replace(&mut self.node(self.cfg.around(block)).top, block);
        self.node(block).below = below;
    }

    /// A loop should fall through to the exit at its latch, or else to its first, which rotation puts at the latch.
    fn push_branch_target(&mut self, from: Block, to: Block, other: Block) {
        let header = self.cfg.header(from);
        if header == Block::NONE || self.cfg.around(to) != self.cfg.outer(header) || self.f[to].cold {
            return self.push(to);
        }
        let main_exit = self.node(header).main_exit;
        if main_exit == Block::NONE || self.bare_target(other) == Some(header) {
            self.node(header).main_exit = to;
            self.push(to);
        } else {
            self.node(to).below = core::mem::replace(&mut self.node(main_exit).below, to);
        }
    }
}
