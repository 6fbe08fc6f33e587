//! One iteration in scalar code, with the branches and the exits that it was written with.

use super::{Emitter, Strip};
use crate::ir::{Block, Op, Rewriter, Value};
use crate::loops::analysis::Access;
use crate::stop::Result;

pub enum Counters<'c, 's> {
    /// Nothing is known, so nothing is left out.
    AsWritten,
    InStrip(InStrip<'c, 's>),
}

/// Iteration `j + ahead` of a strip, whose tests stand in for the checks and branches that they decide.
pub struct InStrip<'c, 's> {
    pub strip: &'c mut Strip<'s>,
    pub j: Value,
    pub ahead: i64,
    /// What a recurrence stored in the iterations before, the nearest first, and what it has in this one.
    pub stored: &'c mut [Value],
    pub latest: Value,
}

impl<'e> Emitter<'e, '_, '_> {
    /// Takes all the variables, or in a strip the carried ones, and gives their next values, unless it cannot go round.
    pub fn iteration(&mut self, mut counters: Counters, values: &[Value]) -> Result<Option<&'e [Value]>> {
        let (l, f) = (self.l, self.l.f);
        let variables = match &counters {
            Counters::AsWritten => l.variables(),
            Counters::InStrip(InStrip { strip, .. }) => strip.carried(),
        };
        variables.iter().zip(values).for_each(|(&old, &new)| self.copier.set(old, new));
        l.blocks.iter().for_each(|&block| self.copier.set_block(block, Block::NONE));
        let mut falls_through = true;
        for (at, &block) in l.blocks.iter().enumerate() {
            if !core::mem::take(&mut falls_through) && !Rewriter::enter(self.copier, self.b, block) {
                continue;
            }
            f.body(block).iter().try_for_each(|&value| self.scalar_instruction(&mut counters, value))?;
            if block == l.latch {
                let next = self.arena.copy(variables)?;
                for value in next.iter_mut() {
                    *value = self.operand(&mut counters, l.next(*value))?;
                }
                if let Counters::InStrip(InStrip { stored: stored @ [_, ..], latest, .. }) = counters {
                    stored.iter_mut().fold(latest, |newer, place| core::mem::replace(place, newer));
                }
                return Ok(Some(next));
            }
            falls_through = self.scalar_terminator(&mut counters, block, l.blocks.get(at + 1).copied())?;
        }
        Ok(None)
    }

    /// In a strip, a predictable value is computed only where it is used as data.
    fn operand(&mut self, counters: &mut Counters, value: Value) -> Result<Value> {
        if let Counters::InStrip(InStrip { strip, j, ahead, .. }) = counters
            && self.l.slot(value).is_some()
            && strip.analysis.is_predictable(value)
        {
            let j = self.b.binary_const(Op::Add, *j, *ahead)?;
            let new = self.at(strip, value, j)?;
            self.copier.set(value, new);
        }
        Ok(self.copier.get(value))
    }

    fn map_operands(&mut self, counters: &mut Counters, operands: &[Value]) -> Result {
        operands.iter().try_for_each(|&operand| self.operand(counters, operand).map(drop))
    }

    #[inline(never)]
    fn scalar_instruction(&mut self, counters: &mut Counters, value: Value) -> Result {
        let f = self.l.f;
        if let Counters::InStrip(InStrip { strip, .. }) = counters {
            let analysis = strip.analysis;
            if analysis.is_predictable(value)
                || !analysis.is_open(value)
                || f[value].op == Op::Poll && !analysis.calls_host
            {
                return Ok(());
            }
            if analysis.lookups.contains(&value) {
                let holds = self.b.make_const(f.ty(value), 1)?;
                self.copier.set(value, holds);
                return Ok(());
            }
            if let Some(access) =
                analysis.access(value).filter(|access| analysis.stream(access).evolution.is_predictable())
            {
                return self.scalar_access(counters, access);
            }
            if !self.is_needed_in_strip(strip, value) {
                return Ok(());
            }
            self.map_operands(counters, f.args(value))?;
        }
        self.copier.copy(self.b, value).map(drop)
    }

    fn scalar_access(&mut self, counters: &mut Counters, access: &Access) -> Result {
        let stored = self.l.f.args(access.value).get(2).map(|&stored| self.operand(counters, stored)).transpose()?;
        let Counters::InStrip(at) = counters else { return Ok(()) };
        if let Some(back) = at.strip.analysis.recalls(access) {
            self.copier.set(access.value, at.stored[back as usize - 1]);
            return Ok(());
        }
        let new = self.transfer_scalar(at.strip, access, at.j, at.ahead, stored)?;
        at.latest = stored.unwrap_or(at.latest);
        self.copier.set(access.value, new);
        Ok(())
    }

    /// The condition of a decided check or branch is usually of no other use.
    fn is_needed_in_strip(&self, strip: &Strip, value: Value) -> bool {
        let (f, block) = (self.l.f, self.l.f[value].block);
        let decides = |&user: &Value| f.args(user).first() == Some(&value) && !strip.analysis.is_open(user);
        f.use_count(value) != 1 || !f.ty(value).is_truth() || !f.instructions(block).iter().any(decides)
    }

    /// Returns true if the code of `next_in_order` is to follow in the current block.
    fn scalar_terminator(
        &mut self,
        counters: &mut Counters,
        block: Block,
        next_in_order: Option<Block>,
    ) -> Result<bool> {
        let (l, f) = (self.l, self.l.f);
        let end = f[block].terminator;
        let successors = match counters {
            Counters::AsWritten => f.successors(block),
            Counters::InStrip(InStrip { strip, .. }) => strip.analysis.successors(block),
        };
        if let &[next] = successors.as_slice() {
            if Some(next) == next_in_order && l.cfg.preds(next).len() == 1 && f.params(next).is_empty() {
                return Ok(true);
            }
            let args = if f[end].op == Op::Jump { f.args(end) } else { &[] };
            self.map_operands(counters, args)?;
            let target = self.inner_block(next)?;
            self.b.jump(target, self.copier.map(args)?)?;
            return Ok(false);
        }
        let condition = self.operand(counters, f.arg(end, 0))?;
        let (then, otherwise) = (self.edge_block(successors[0])?, self.edge_block(successors[1])?);
        self.b.branch(condition, then, otherwise)?;
        for (&landing, &edge) in successors.iter().zip(&[then, otherwise]) {
            if !l.holds(landing) && self.b.start(edge) {
                l.escapes_to(landing).try_for_each(|value| self.operand(counters, value).map(drop))?;
                self.copier.jump(self.b, landing, &[], self.arena)?;
            }
        }
        Ok(false)
    }

    fn edge_block(&mut self, to: Block) -> Result<Block> {
        if self.l.holds(to) { self.inner_block(to) } else { self.b.new_plain_block_in(Block::NONE) }
    }

    fn inner_block(&mut self, old: Block) -> Result<Block> {
        if self.copier.block(old) == Block::NONE {
            let f = self.l.f;
            let new = self.b.new_block_in(self.b.current_loop(), f.params(old).iter().map(|&param| f.ty(param)))?;
            self.copier.set_block(old, new);
        }
        Ok(self.copier.block(old))
    }
}
