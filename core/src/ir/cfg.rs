//! The control-flow graph: predecessors, dominators and loops.

use super::{Block, Function};
use crate::arena::{Arena, Box};
use crate::error;
use crate::stop::Result;

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    /// Its place in `order`.
    position: u32,
    /// How many blocks it dominates, itself included.
    dominated: u32,
    idom: Block,
    /// The header of the innermost loop that holds it. A header holds itself.
    header: Block,
    /// For a header, that of the loop around its own.
    outer: Block,
    depth: u32,
    first_pred: u32,
    pred_count: u32,
}

pub struct Cfg<'a> {
    nodes: &'a mut [Node],
    preds: &'a mut [Block],
    order: &'a mut [Block],
}

impl<'a> Cfg<'a> {
    /// Fails with `Unsupported` if a cycle has two entries.
    pub fn new(f: &Function, arena: Arena<'a>) -> Result<Box<'a, Self>> {
        let none = Block::NONE;
        let blank = Node {
            position: UNREACHED,
            dominated: 1,
            idom: none,
            header: none,
            outer: none,
            depth: 0,
            first_pred: 0,
            pred_count: 0,
        };
        let count = f.block_count();
        let (nodes, preds, order) =
            (arena.filled(count, blank)?, arena.filled(2 * count, none)?, arena.filled(count, none)?);
        let mut cfg = arena.boxed(Cfg { nodes, preds, order })?;
        arena.scoped(|scratch| {
            cfg.number_in_reverse_postorder(f, scratch)?;
            cfg.list_predecessors(f);
            cfg.find_dominators(scratch)?;
            cfg.number_in_dominator_preorder(scratch)?;
            cfg.find_loops(f, scratch)
        })?;
        Ok(cfg)
    }

    /// The reachable blocks. Each comes after its forward predecessors, and is followed by those that it dominates.
    pub fn order(&self) -> &[Block] {
        self.order
    }

    pub fn position(&self, block: Block) -> usize {
        self.nodes[block.index()].position as usize
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block.index()].position != UNREACHED
    }

    /// Forward edges come before back edges.
    #[inline]
    pub fn preds(&self, block: Block) -> &[Block] {
        let node = &self.nodes[block.index()];
        &self.preds[node.first_pred as usize..][..node.pred_count as usize]
    }

    /// `Block::NONE` for the entry.
    pub fn idom(&self, block: Block) -> Block {
        self.nodes[block.index()].idom
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = &self.nodes[above.index()];
        self.nodes[below.index()].position.wrapping_sub(above.position) < above.dominated
    }

    /// The blocks that `block` dominates, in order.
    pub fn dominated(&self, block: Block) -> &[Block] {
        &self.order[self.position(block)..][..self.nodes[block.index()].dominated as usize]
    }

    /// The header of the innermost loop that holds `block`, or `Block::NONE`.
    pub fn header(&self, block: Block) -> Block {
        self.nodes[block.index()].header
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.header(block) == block
    }

    /// The header of the loop around that of `header`, or `Block::NONE`.
    pub fn outer(&self, header: Block) -> Block {
        self.nodes[header.index()].outer
    }

    /// The header of the innermost loop that holds `block` and does not begin there, or `Block::NONE`.
    pub fn around(&self, block: Block) -> Block {
        if self.is_header(block) { self.outer(block) } else { self.header(block) }
    }

    /// How many loops hold `block`.
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    pub fn is_in_loop(&self, block: Block, header: Block) -> bool {
        let mut around = self.header(block);
        while around != Block::NONE && self.depth(around) > self.depth(header) {
            around = self.outer(around);
        }
        around == header
    }

    fn number_in_reverse_postorder(&mut self, f: &Function, scratch: Arena) -> Result {
        let mut stack = scratch.with_capacity(f.block_count())?;
        let mut reached = 0;
        self.nodes[0].position = 0;
        stack.try_push((Block::ENTRY, f.successors(Block::ENTRY)))?;
        while let Some((block, successors)) = stack.last_mut() {
            match successors.pop() {
                Some(next) if self.is_reachable(next) => {}
                Some(next) => {
                    self.nodes[next.index()].position = 0;
                    stack.try_push((next, f.successors(next)))?;
                }
                None => {
                    self.order[reached] = *block;
                    reached += 1;
                    stack.pop();
                }
            }
        }
        self.order = &mut core::mem::take(&mut self.order)[..reached];
        self.order.reverse();
        for (position, block) in self.order.iter().enumerate() {
            self.nodes[block.index()].position = position as u32;
        }
        Ok(())
    }

    fn list_predecessors(&mut self, f: &Function) {
        for &block in self.order.iter() {
            for next in f.successors(block) {
                self.nodes[next.index()].first_pred += 1;
            }
        }
        let mut total = 0;
        for node in self.nodes.iter_mut() {
            total += core::mem::replace(&mut node.first_pred, total);
        }
        for &block in self.order.iter() {
            for next in f.successors(block) {
                let node = &mut self.nodes[next.index()];
                self.preds[(node.first_pred + node.pred_count) as usize] = block;
                node.pred_count += 1;
            }
        }
    }

    /// Back edges of a reducible graph change no dominator, so one pass over the forward edges is enough.
    /// A block that an earlier predecessor's walk has passed is already below the answer, so no block is passed twice.
    fn find_dominators(&mut self, scratch: Arena) -> Result {
        let passed_for = scratch.filled(self.nodes.len(), Block::NONE)?;
        for position in 1..self.order.len() {
            let block = self.order[position];
            let mut common = Block::NONE;
            for mut pred in self.preds(block).iter().copied() {
                if self.position(pred) >= position {
                    continue;
                }
                if common == Block::NONE {
                    common = pred;
                }
                while common != pred && passed_for[pred.index()] != block {
                    let lower = if self.position(common) > self.position(pred) { &mut common } else { &mut pred };
                    passed_for[lower.index()] = block;
                    *lower = self.idom(*lower);
                }
            }
            self.nodes[block.index()].idom = common;
        }
        Ok(())
    }

    /// Siblings keep their reverse postorder. A forward edge goes to a child of a dominator of its source,
    /// one that comes later in that order than the child above the source, so it still points forward.
    fn number_in_dominator_preorder(&mut self, scratch: Arena) -> Result {
        let reverse_postorder = scratch.copy(self.order)?;
        for &block in reverse_postorder[1..].iter().rev() {
            self.nodes[self.idom(block).index()].dominated += self.nodes[block.index()].dominated;
        }
        let next_child = scratch.filled(self.nodes.len(), 1u32)?;
        for &block in &reverse_postorder[1..] {
            let position = next_child[self.idom(block).index()];
            next_child[self.idom(block).index()] += self.nodes[block.index()].dominated;
            next_child[block.index()] = position + 1;
            self.nodes[block.index()].position = position;
            self.order[position as usize] = block;
        }
        Ok(())
    }

    /// Walks back from each back edge, inner loops first, stepping over a loop already found by way of its header.
    fn find_loops(&mut self, f: &Function, scratch: Arena) -> Result {
        let mut pending = scratch.vec();
        for position in (0..self.order.len()).rev() {
            let header = self.order[position];
            for &latch in self.preds(header).iter().filter(|&&pred| self.position(pred) >= position) {
                if !self.dominates(header, latch) {
                    return Err(scratch.stop(error!(Unsupported, "a cycle has two entries").at(f[header].site)));
                }
                pending.try_push(latch)?;
            }
            if !pending.is_empty() {
                self.nodes[header.index()].header = header;
            }
            while let Some(block) = pending.pop() {
                let top = self.outermost_around(block);
                if top != header {
                    let node = &mut self.nodes[top.index()];
                    if node.header == top {
                        node.outer = header
                    } else {
                        node.header = header
                    }
                    pending.try_extend_from_slice(self.preds(top))?;
                }
            }
        }
        for &block in self.order.iter() {
            let depth = self.nodes.get(self.around(block).index()).map_or(0, |node| node.depth);
            self.nodes[block.index()].depth = depth + u32::from(self.is_header(block));
        }
        Ok(())
    }

    fn outermost_around(&self, block: Block) -> Block {
        let (mut top, mut around) = (block, self.header(block));
        while around != Block::NONE {
            (top, around) = (around, self.outer(around));
        }
        top
    }
}
