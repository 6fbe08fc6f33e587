//! From raw IR to SSA: variables become values and block parameters, and each exit gets the state that reaches it.
//!
//! The function must have no critical edge, and read no variable before setting it. It may have parameters already.

mod bypass;
mod states;
mod variables;

use states::Shapes;
use variables::{Source, Sources};

use crate::arena::{Arena, Box, Vec};
use crate::ir::{Block, Builder, Cfg, Exit, Function, Op, Rewriter, Type, Value};
use crate::remark::{Fate, Remark, Remarks, What};
use crate::stop::Result;

pub fn promote(old: &Function, cfg: &Cfg, b: &mut Builder, remarks: &mut Remarks, scratch: Arena) -> Result {
    let sources = Sources::find(old, cfg, scratch)?;
    let mut promoter = Promoter {
        rewriter: Rewriter::new(old, cfg, scratch)?,
        shapes: Shapes::find(old, cfg, &sources, scratch)?,
        positions: scratch.filled(sources.merge_count(), 0)?,
        bypasses: bypass::find(old, cfg, &sources, scratch)?,
        sources: &sources,
        args: scratch.with_capacity(16)?,
        types: scratch.with_capacity(16)?,
    };
    // A block that only one edge reaches, and that comes next, goes on in the same new block.
    let mut falls_into = Block::ENTRY;
    for &block in cfg.order() {
        if block == falls_into || promoter.rewriter.enter(b, block) {
            promoter.copy_body(b, block, remarks)?;
            falls_into = promoter.end(b, block)?;
        }
    }
    Ok(())
}

struct Promoter<'r> {
    rewriter: Box<'r, Rewriter<'r>>,
    sources: &'r Sources<'r>,
    shapes: Shapes<'r>,
    bypasses: &'r [Block],
    /// For each merge, its first parameter in the new block.
    positions: &'r mut [u32],
    args: Vec<'r, Value>,
    types: Vec<'r, Type>,
}

impl Promoter<'_> {
    fn copy_body(&mut self, b: &mut Builder, block: Block, remarks: &mut Remarks) -> Result {
        let old = self.rewriter.old;
        for &value in old.body(block) {
            let op = old[value].op;
            let new = match op {
                Op::SetVar | Op::State => continue,
                Op::GetVar if self.is_bypassed(self.sources.of(value)) => continue,
                Op::GetVar => self.value(b, self.sources.of(value))?,
                _ if op.has_exit() && self.sources.of(value) != Source::Nothing => self.copy_exit(b, value)?,
                _ => self.rewriter.copy(b, value)?,
            };
            self.rewriter.set(value, new);
            if op == Op::Check && new == Value::NONE {
                let Exit { status, site, .. } = Exit::unpack(old[value].imm);
                remarks.try_push(Remark { site, what: What::Check { status, fate: Fate::Removed } })?;
            }
        }
        Ok(())
    }

    fn copy_exit(&mut self, b: &mut Builder, exit: Value) -> Result<Value> {
        let inst = self.rewriter.old[exit];
        self.args.clear();
        self.push_operands(exit)?;
        match self.sources.of(exit) {
            Source::Value(state) => self.push_operands(state)?,
            Source::Merge(merge) => self.args.try_extend_from_slice(self.params(b, merge))?,
            Source::Nothing => {}
        }
        b.emit(inst.op, inst.ty, &self.args, inst.imm)
    }

    fn push_operands(&mut self, value: Value) -> Result {
        let mut operands = self.rewriter.old.args(value).iter();
        operands.try_for_each(|&arg| self.args.try_push(self.rewriter.get(arg)))
    }

    /// A read of such a merge, but for its branch's, is only copied to a variable that nothing reads.
    fn is_bypassed(&self, source: Source) -> bool {
        matches!(source, Source::Merge(merge) if self.bypasses[self.sources.merge(merge).block.index()] != Block::NONE)
    }

    fn value(&self, b: &Builder, source: Source) -> Result<Value> {
        match source {
            Source::Value(value) => Ok(self.rewriter.get(value)),
            Source::Merge(merge) => Ok(self.params(b, merge)[0]),
            Source::Nothing => Err(b.stop(crate::error!(InternalError, "a variable is read before it is set"))),
        }
    }

    /// What a merge has become: one value for a variable, or all the operands of a state.
    fn params<'b>(&self, b: &'b Builder, merge: usize) -> &'b [Value] {
        let block = self.rewriter.block(self.sources.merge(merge).block);
        let count = if self.sources.merge(merge).is_state() { self.shapes.of(merge).len() } else { 1 };
        &b.params(block)[self.positions[merge] as usize..][..count]
    }

    /// Ends the current block as `block` ends, or gives the block to go on with in it.
    fn end(&mut self, b: &mut Builder, block: Block) -> Result<Block> {
        let (old, cfg) = (self.rewriter.old, self.rewriter.cfg);
        match *old.successors(block) {
            [to] if cfg.preds(to).len() == 1 && old.params(to).is_empty() => return Ok(to),
            [to] if self.bypasses[to.index()] != Block::NONE => self.bypass(b, block, to)?,
            [to] => self.jump(b, block, to)?,
            [then, otherwise] => match b.decide(self.rewriter.condition(block)) {
                Some(holds) => return Ok(if holds { then } else { otherwise }),
                None => self.rewriter.copy_terminator(b, block)?,
            },
            _ => self.rewriter.copy_terminator(b, block)?,
        }
        Ok(Block::NONE)
    }

    /// Makes the branch that `join` leads to, on the value that `from` would pass.
    fn bypass(&mut self, b: &mut Builder, from: Block, join: Block) -> Result {
        let (old, cfg, end) = (self.rewriter.old, self.rewriter.cfg, self.bypasses[join.index()]);
        let skipped = old.bodies(&cfg.order()[cfg.position(join)..cfg.position(end) + 1]);
        for read in skipped.filter(|&value| old[value].op == Op::GetVar) {
            let source = match self.sources.of(read) {
                Source::Merge(merge) if self.sources.merge(merge).block == join => self.sources.input(merge, from),
                source if self.is_bypassed(source) => continue,
                source => source,
            };
            let value = self.value(b, source)?;
            self.rewriter.set(read, value);
        }
        let (condition, [then, otherwise]) = (self.rewriter.condition(end), self.rewriter.branch_targets(b, end)?);
        if b.decide(condition) == Some(false) {
            return b.jump(otherwise, &[]);
        }
        b.require(condition, otherwise, &[])?;
        b.jump(then, &[])
    }

    fn jump(&mut self, b: &mut Builder, from: Block, to: Block) -> Result {
        let (old, sources) = (self.rewriter.old, self.sources);
        self.args.clear();
        self.push_operands(old[from].terminator)?;
        for merge in sources.merges_at(to) {
            self.positions[merge] = self.args.len() as u32;
            let input = sources.input(merge, from);
            if sources.merge(merge).is_state() {
                self.pass_state(b, merge, input)?;
            } else {
                self.args.try_push(self.value(b, input)?)?;
            }
        }
        self.types.clear();
        self.args.iter().try_for_each(|&arg| self.types.try_push(b.ty(arg)))?;
        let to = self.rewriter.target(b, to, self.types.iter().copied())?;
        b.jump(to, &self.args)
    }

    /// Appends `input` to the arguments, in the shape of `merge`.
    fn pass_state(&mut self, b: &mut Builder, merge: usize, input: Source) -> Result {
        if let Source::Merge(other) = input {
            return self.args.try_extend_from_slice(self.params(b, other));
        }
        let start = self.args.len();
        for &ty in self.shapes.of(merge) {
            self.args.try_push(b.make_const(ty, 0)?)?;
        }
        if let Source::Value(state) = input
            && let [id, _, values @ ..] = self.rewriter.old.args(state)
        {
            let first = self.shapes.first_slot(merge, self.rewriter.old, state);
            self.args[start] = self.rewriter.get(*id);
            self.args[start + 1] = b.make_const(Type::I32, (first << 16 | values.len()) as i64)?;
            for (slot, &value) in self.args[start + 2 + first..].iter_mut().zip(values) {
                *slot = self.rewriter.get(value);
            }
        }
        Ok(())
    }
}
