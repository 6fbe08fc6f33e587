//! The builder that every pass writes through. It folds, numbers and hoists values as they are made.
//!
//! Blocks are filled one at a time, each after all its forward predecessors, so dominators are known as it goes.

mod shorthand;
mod values;

use core::mem::ManuallyDrop;
use core::ops::Deref;

use super::{Block, BlockData, Function, Op, Type, Value};
use crate::arena::{Arena, HashTable, Vec};
use crate::ir::facts::{Facts, Known};
use crate::ir::ranges::{Range, RangeCache};
use crate::stop::Result;

#[derive(Clone, Copy)]
struct Node {
    /// Its immediate dominator, judging by the edges seen so far.
    idom: Block,
    /// A higher dominator, chosen so that any can be found in logarithmic time (Myers' skew-binary lists).
    skip: Block,
    depth: u32,
    /// The innermost loop that it is said to be in. This only steers hoisting, so it need not be exact.
    header: Block,
    /// For a header, the loop around its own.
    outer: Block,
    /// Loads with lower numbers may have been overwritten on the way here.
    last_write: u32,
    /// Where its parameters start in `Builder::params`, and how many there are.
    params: (u32, u32),
    first_param: Value,
    /// What holds at its end, or at the latest instruction if it is the current block.
    known: Known,
    started: bool,
}

// In this order, the large tables do not push the other fields to long offsets.
#[repr(C)]
pub struct Builder<'a> {
    current: Block,
    fold_depth: u8,
    nodes: Vec<'a, Node>,
    function: Function<'a>,
    /// What each parameter stands for: itself, or the one value that all edges pass.
    params: Vec<'a, Value>,
    numbered: HashTable<'a, Value>,
    /// Recent integer constants, by their low bits. Half of all requests are for one of these.
    constants: [Value; 32],
    facts: Facts<'a>,
    ranges: RangeCache,
}

impl<'a> Deref for Builder<'a> {
    type Target = Function<'a>;

    fn deref(&self) -> &Function<'a> {
        &self.function
    }
}

impl<'a> Builder<'a> {
    /// Starts in the entry block of `function`, which must be new. Its own tables grow in `arena`.
    pub fn new(function: Function<'a>, arena: Arena<'a>) -> Result<Self> {
        let mut b = Builder {
            nodes: arena.with_capacity(function.blocks.capacity())?,
            params: arena.vec(),
            numbered: arena.hash_table(),
            facts: Facts::new(arena, function.blocks.capacity())?,
            current: Block::ENTRY,
            fold_depth: 0,
            constants: [Value::NONE; _],
            ranges: RangeCache::default(),
            function,
        };
        b.numbered.try_reserve(b.function.insts.capacity() / 2, values::hasher(&b.function))?;
        b.push_node(Block::NONE, Block::NONE, (0, 0), Value::NONE)?;
        b.nodes[0].started = true;
        Ok(b)
    }

    fn push_node(&mut self, header: Block, outer: Block, params: (u32, u32), first_param: Value) -> Result {
        let (idom, skip, known) = (Block::NONE, Block::ENTRY, Known::NOTHING);
        let node =
            Node { idom, skip, depth: 0, header, outer, last_write: 0, params, first_param, known, started: false };
        self.nodes.try_push(node)
    }

    pub fn finish(mut self, scratch: Arena) -> Result<Function<'a>> {
        self.nodes.free();
        self.params.free();
        self.facts.free();
        drop(ManuallyDrop::into_inner(self.numbered));
        self.function.shrink()?;
        self.function.finish(scratch)?;
        Ok(self.function)
    }

    pub fn current(&self) -> Block {
        self.current
    }

    /// The header of the loop that the current block is in, or `Block::NONE`.
    pub fn current_loop(&self) -> Block {
        self.nodes[self.current.index()].header
    }

    /// Whether `value` is made again in each iteration of the loop that the current block is in, if it is in one.
    pub fn is_in_current_loop(&self, value: Value) -> bool {
        let header = self.nodes.get(self.current_loop().index());
        header.is_none_or(|header| self.nodes[self[value].block.index()].depth >= header.depth)
    }

    /// If the instruction that this gives writes memory and dominates the current point, nothing has written since.
    pub fn last_write(&self) -> Option<Value> {
        Some(Value(self.nodes[self.current.index()].last_write)).filter(|write| write.index() < self.value_count())
    }

    /// The truth of a `BOOL` here, if it is a constant or the checks and branches above settle it.
    pub fn decide(&self, condition: Value) -> Option<bool> {
        self.facts.decide(self, &self.nodes[self.current.index()].known, condition)
    }

    /// A range that holds wherever `value` is used.
    #[inline]
    pub fn range(&self, value: Value) -> Range {
        self.ranges.get(self, value)
    }

    fn learn(&mut self, block: Block, condition: Value, holds: bool) -> Result {
        self.facts.learn(&self.function, &mut self.nodes[block.index()].known, condition, holds)
    }

    #[inline(never)]
    pub fn block_mut(&mut self, block: Block) -> &mut BlockData {
        self.function.block_mut(block)
    }

    /// A block in the same loop as the current one, and as cold.
    pub fn new_block(&mut self, params: &[Type]) -> Result<Block> {
        self.new_block_in(self.current_loop(), params.iter().copied())
    }

    pub fn new_cold_block(&mut self, params: &[Type]) -> Result<Block> {
        let block = self.new_block(params)?;
        self.block_mut(block).cold = true;
        Ok(block)
    }

    pub fn new_block_aside(&mut self, params: &[Type]) -> Result<Block> {
        let block = self.new_block(params)?;
        self.block_mut(block).aside = true;
        Ok(block)
    }

    pub fn new_block_in(&mut self, header: Block, params: impl IntoIterator<Item = Type>) -> Result<Block> {
        self.add_block(header, &mut params.into_iter())
    }

    /// A block without parameters in the loop of `header`.
    pub fn new_plain_block_in(&mut self, header: Block) -> Result<Block> {
        self.new_block_in(header, [])
    }

    fn add_block(&mut self, header: Block, params: &mut dyn Iterator<Item = Type>) -> Result<Block> {
        let block = self.function.new_block()?;
        let BlockData { cold, aside, .. } = self.function[self.current];
        (self.block_mut(block).cold, self.block_mut(block).aside) = (cold, aside);
        let (start, first_param) = (self.params.len() as u32, Value(self.value_count() as u32));
        for (position, ty) in params.enumerate() {
            let param = self.function.append(block, Op::Param, ty, &[], position as i64)?;
            self.params.try_push(param)?;
        }
        self.push_node(header, Block::NONE, (start, self.params.len() as u32 - start), first_param)?;
        Ok(block)
    }

    /// The header of a loop inside `outer`. Invariant values are hoisted to its immediate dominator.
    pub fn new_header_in(&mut self, outer: Block, params: impl IntoIterator<Item = Type>) -> Result<Block> {
        let header = self.new_block_in(outer, params)?;
        let node = &mut self.nodes[header.index()];
        (node.header, node.outer) = (header, outer);
        Ok(header)
    }

    /// Goes on in `block`, or returns false if no edge leads to it.
    pub fn start(&mut self, block: Block) -> bool {
        let Node { idom, header, .. } = self.nodes[block.index()];
        let Some(&parent) = self.nodes.get(idom.index()) else { return false };
        let above = self.nodes[parent.skip.index()];
        let is_even = parent.depth - above.depth == above.depth - self.nodes[above.skip.index()].depth;
        let now = self.value_count() as u32;
        let node = &mut self.nodes[block.index()];
        (node.skip, node.depth, node.started) = (if is_even { above.skip } else { idom }, parent.depth + 1, true);
        if header == block {
            node.last_write = now;
        }
        self.current = block;
        true
    }

    /// What the parameters of a started block stand for.
    pub fn params(&self, block: Block) -> &[Value] {
        let (start, count) = self.nodes[block.index()].params;
        &self.params[start as usize..][..count as usize]
    }

    pub fn dominates_current(&self, block: Block) -> bool {
        block == self.current
            || block == Block::ENTRY
            || self.dominator_at(self.current, self.nodes[block.index()].depth) == block
    }

    fn dominator_at(&self, mut block: Block, depth: u32) -> Block {
        while self.nodes[block.index()].depth > depth {
            let node = &self.nodes[block.index()];
            block = if self.nodes[node.skip.index()].depth >= depth { node.skip } else { node.idom };
        }
        block
    }

    fn common_dominator(&self, a: Block, b: Block) -> Block {
        let depth = self.nodes[a.index()].depth.min(self.nodes[b.index()].depth);
        let (mut a, mut b) = (self.dominator_at(a, depth), self.dominator_at(b, depth));
        while a != b {
            let (left, right) = (&self.nodes[a.index()], &self.nodes[b.index()]);
            (a, b) = if left.skip != right.skip { (left.skip, right.skip) } else { (left.idom, right.idom) };
        }
        a
    }

    fn add_edge(&mut self, to: Block, args: &[Value]) {
        let Node { idom, started, header, params: (start, _), first_param, .. } = self.nodes[to.index()];
        if started {
            return;
        }
        let is_first = idom == Block::NONE;
        let idom = if is_first { self.current } else { self.common_dominator(idom, self.current) };
        let last_write = self.nodes[self.current.index()].last_write;
        let known = self.nodes[idom.index()].known;
        let node = &mut self.nodes[to.index()];
        (node.idom, node.last_write, node.known) = (idom, node.last_write.max(last_write), known);
        if header != to {
            for (position, (known, &arg)) in self.params[start as usize..].iter_mut().zip(args).enumerate() {
                *known = if is_first || *known == arg { arg } else { Value(first_param.0 + position as u32) };
            }
        }
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) -> Result {
        self.add_edge(to, args);
        self.function.append(self.current, Op::Jump, Type::VOID, args, i64::from(to.0)).map(drop)
    }

    /// Both blocks must be new and have no parameters. If the condition is [decided](Self::decide), one stays unreachable.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Result {
        match self.decide(condition) {
            Some(holds) => self.jump(if holds { then } else { otherwise }, &[]),
            None => self.fork(condition, then, otherwise),
        }
    }

    /// Like `branch`, for a condition that an earlier pass has tried to decide. Nothing is learned from it either.
    pub fn branch_as_is(&mut self, condition: Value, then: Block, otherwise: Block) -> Result {
        if self.constant(condition).is_some() {
            return self.branch(condition, then, otherwise);
        }
        self.add_edge(then, &[]);
        self.add_edge(otherwise, &[]);
        self.append_branch(condition, then, otherwise)
    }

    fn fork(&mut self, condition: Value, then: Block, otherwise: Block) -> Result {
        let (condition, then, otherwise) = match self.matches(condition, Op::Not) {
            Some([opposite]) => (opposite, otherwise, then),
            None => (condition, then, otherwise),
        };
        for (block, holds) in [(then, true), (otherwise, false)] {
            self.add_edge(block, &[]);
            self.learn(block, condition, holds)?;
        }
        self.append_branch(condition, then, otherwise)
    }

    fn append_branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Result {
        let targets = Function::branch_imm(then, otherwise);
        self.function.append(self.current, Op::Branch, Type::VOID, &[condition], targets).map(drop)
    }

    /// Goes on in a new block if `condition` holds, and jumps to `otherwise` if not. The new block stays reachable even
    /// if the condition is known to fail, so the caller need not ask. If it is known to hold, this does nothing.
    pub fn require(&mut self, condition: Value, otherwise: Block, args: &[Value]) -> Result {
        if self.decide(condition) == Some(true) {
            return Ok(());
        }
        let pass = self.new_block(&[])?;
        let Node { header, outer, .. } = self.nodes[otherwise.index()];
        let fail = self.new_block_in(if header == otherwise { outer } else { header }, [])?;
        self.block_mut(fail).cold |= self[otherwise].cold;
        self.block_mut(fail).aside |= self[otherwise].aside;
        self.fork(condition, pass, fail)?;
        self.start(fail);
        self.jump(otherwise, args)?;
        self.start(pass);
        Ok(())
    }
}
