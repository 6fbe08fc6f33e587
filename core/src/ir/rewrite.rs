//! What every pass shares: it reads a finished function, and writes a new one through the builder.

use super::{Block, BlockData, Builder, Cfg, Function, Op, Type, Value};
use crate::arena::{Arena, Box, Vec};
use crate::stop::Result;

/// Maps the values and blocks of an old function to those of the new one.
pub struct Rewriter<'r> {
    pub old: &'r Function<'r>,
    pub cfg: &'r Cfg<'r>,
    values: &'r mut [Value],
    blocks: &'r mut [Block],
    mapped: Vec<'r, Value>,
}

impl<'r> Rewriter<'r> {
    pub fn new(old: &'r Function<'r>, cfg: &'r Cfg<'r>, scratch: Arena<'r>) -> Result<Box<'r, Self>> {
        let values = scratch.filled(old.value_count(), Value::NONE)?;
        let blocks = scratch.filled(old.block_count(), Block::NONE)?;
        blocks[0] = Block::ENTRY;
        scratch.boxed(Rewriter { old, cfg, values, blocks, mapped: scratch.vec() })
    }

    #[inline]
    pub fn get(&self, old: Value) -> Value {
        self.values[old.index()]
    }

    #[inline]
    pub fn set(&mut self, old: Value, new: Value) {
        self.values[old.index()] = new;
    }

    /// The new block for `old`, or `Block::NONE` if no edge has been made to it.
    #[inline]
    pub fn block(&self, old: Block) -> Block {
        self.blocks.get(old.index()).copied().unwrap_or(Block::NONE)
    }

    pub fn set_block(&mut self, old: Block, new: Block) {
        self.blocks[old.index()] = new;
    }

    /// The new block for `old`. The first call makes it, with these parameters, in the matching loop.
    pub fn target(&mut self, b: &mut Builder, old: Block, params: impl IntoIterator<Item = Type>) -> Result<Block> {
        self.target_with(b, old, &mut params.into_iter())
    }

    fn target_with(&mut self, b: &mut Builder, old: Block, params: &mut dyn Iterator<Item = Type>) -> Result<Block> {
        if self.block(old) == Block::NONE {
            let new = if self.cfg.is_header(old) {
                b.new_header_in(self.block(self.cfg.outer(old)), params)?
            } else {
                b.new_block_in(self.block(self.cfg.header(old)), params)?
            };
            let (data, &BlockData { site, cold, aside, .. }) = (b.block_mut(new), &self.old[old]);
            (data.site, data.cold, data.aside) = (site, cold, aside);
            self.set_block(old, new);
        }
        Ok(self.block(old))
    }

    /// Like [`Rewriter::target`], with the parameters that `old` has.
    pub fn same_target(&mut self, b: &mut Builder, old: Block) -> Result<Block> {
        let f = self.old;
        self.target(b, old, f.params(old).iter().map(|&param| f.ty(param)))
    }

    /// The new blocks for the two that the `Branch` of `block` leads to.
    pub fn branch_targets(&mut self, b: &mut Builder, block: Block) -> Result<[Block; 2]> {
        let targets = self.old.successors(block);
        Ok([self.same_target(b, targets[0])?, self.same_target(b, targets[1])?])
    }

    /// The new value for the condition of the `Branch` of `block`.
    pub fn condition(&self, block: Block) -> Value {
        self.get(self.old.condition(block))
    }

    /// Goes on in the new block for `old`, or returns false if it has become unreachable.
    pub fn start(&mut self, b: &mut Builder, old: Block) -> bool {
        let new = self.block(old);
        old == Block::ENTRY || new != Block::NONE && b.start(new)
    }

    /// Maps the parameters of `old` to the first ones of the current block.
    pub fn map_params(&mut self, b: &Builder, old: Block) {
        for (&param, &new) in self.old.params(old).iter().zip(b.params(b.current())) {
            self.set(param, new);
        }
    }

    /// Starts `old` and maps its parameters, or returns false if it has become unreachable.
    pub fn enter(&mut self, b: &mut Builder, old: Block) -> bool {
        let is_reached = self.start(b, old);
        if is_reached {
            self.map_params(b, old);
        }
        is_reached
    }

    /// The new values for `old`, until the next call.
    #[inline]
    pub fn map(&mut self, old: &[Value]) -> Result<&[Value]> {
        self.mapped.clear();
        for &value in old {
            self.mapped.try_push(self.values[value.index()])?;
        }
        Ok(&self.mapped)
    }

    /// Emits an instruction again, on the new values of its operands, and maps it.
    pub fn copy(&mut self, b: &mut Builder, value: Value) -> Result<Value> {
        let inst = &self.old[value];
        let imm = if inst.op.has_data() { b.intern(self.old.data(value))? } else { inst.imm };
        let new = b.emit(inst.op, inst.ty, self.map(self.old.args(value))?, imm)?;
        self.set(value, new);
        Ok(new)
    }

    /// Copies the body of `block`.
    pub fn copy_body(&mut self, b: &mut Builder, block: Block) -> Result {
        self.old.body(block).iter().try_for_each(|&value| self.copy(b, value).map(drop))
    }

    /// Ends the current block as `block` ends, for a pass that leaves parameters as they are.
    pub fn copy_terminator(&mut self, b: &mut Builder, block: Block) -> Result {
        let old = self.old;
        match old.ending(block) {
            Op::Jump => {
                let to = self.same_target(b, old.successors(block)[0])?;
                b.jump(to, self.map(old.passed(block))?)
            }
            Op::Branch => {
                let [then, otherwise] = self.branch_targets(b, block)?;
                b.branch(self.condition(block), then, otherwise)
            }
            _ => self.copy(b, old[block].terminator).map(drop),
        }
    }
}
