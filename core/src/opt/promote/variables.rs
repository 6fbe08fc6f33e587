//! Where each read of a variable gets its value, by the method of Cytron and others: merges at the iterated dominance
//! frontier of the assignments, then one walk of the dominator tree.
//!
//! The host's state is one more variable. A `State` sets it to itself, and each exit reads it.

use crate::arena::{Arena, Lists, Vec};
use crate::error;
use crate::error::Error;
use crate::ir::{Block, Cfg, Function, Op, Value};
use crate::stop::Result;

const STATE: usize = 0;
/// How far a variable's scope is widened at once, in dominators, before it becomes the whole function.
const MAX_CLIMB: usize = 64;
const MAX_MERGE_INPUTS: usize = 1 << 24;
const TOO_MANY: Error = error!(LimitExceeded, "too many variables meet at too many places");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Nothing,
    Value(Value),
    Merge(usize),
}

/// A [`Source`] in four bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Packed(u32);

impl Packed {
    const NOTHING: Packed = Packed(u32::MAX);
    const MERGE: u32 = 1 << 31;

    fn merge(number: usize) -> Packed {
        Packed(Packed::MERGE | number as u32)
    }

    fn unpack(self) -> Source {
        match self {
            Packed::NOTHING => Source::Nothing,
            Packed(value) if value < Packed::MERGE => Source::Value(Value(value)),
            Packed(merge) => Source::Merge((merge - Packed::MERGE) as usize),
        }
    }
}

/// A variable at a block that several of its values reach.
#[derive(Clone, Copy)]
pub struct Merge {
    pub block: Block,
    variable: u32,
    first_input: u32,
    input_count: u32,
    /// What it turned out to be, if not itself.
    equals: Option<Packed>,
    is_used: bool,
}

impl Merge {
    pub fn is_state(&self) -> bool {
        self.variable as usize == STATE
    }
}

pub struct Sources<'s> {
    /// For each `GetVar` and each exit.
    reads: &'s mut [Packed],
    merges: Vec<'s, Merge>,
    at_block: Lists<'s, u32>,
    inputs: &'s mut [Packed],
    /// For each block that ends in a jump, which of its target's predecessors it is.
    edge_numbers: &'s mut [u32],
}

/// The variable that an instruction sets, and to what.
#[inline(always)]
fn assignment(f: &Function, value: Value) -> Option<(usize, Value)> {
    match f[value].op {
        Op::SetVar => Some((f[value].imm as usize + 1, f.arg(value, 0))),
        Op::State => Some((STATE, value)),
        _ => None,
    }
}

/// Running out of memory hands over no state, as it is not specified where that can happen.
fn read(f: &Function, value: Value) -> Option<usize> {
    match f[value].op {
        Op::GetVar => Some(f[value].imm as usize + 1),
        op => (op.has_exit() && op != Op::Box).then_some(STATE),
    }
}

impl<'s> Sources<'s> {
    pub fn find(f: &Function, cfg: &Cfg, scratch: Arena<'s>) -> Result<Self> {
        let named = f.values().filter(|&value| matches!(f[value].op, Op::GetVar | Op::SetVar));
        let variable_count = named.fold(1, |count, value| count.max(f[value].imm as usize + 2));
        let mut sources = Sources {
            reads: scratch.filled(f.value_count(), Packed::NOTHING)?,
            merges: scratch.vec(),
            at_block: Lists::new(f.block_count(), scratch)?,
            inputs: &mut [],
            edge_numbers: scratch.filled(f.block_count(), 0)?,
        };
        let input_count = sources.place_merges(f, cfg, variable_count, scratch)?;
        sources.inputs = scratch.filled(input_count, Packed::NOTHING)?;
        scratch.scoped(|scratch| {
            sources.rename(f, cfg, variable_count, scratch)?;
            sources.drop_trivial_merges(cfg);
            sources.mark_used(scratch)
        })?;
        Ok(sources)
    }

    /// What a `GetVar` gives, or the state that an exit hands over.
    pub fn of(&self, reader: Value) -> Source {
        self.reads[reader.index()].unpack()
    }

    pub fn merge_count(&self) -> usize {
        self.merges.len()
    }

    pub fn merge(&self, number: usize) -> &Merge {
        &self.merges[number]
    }

    /// The merges of `block` that something uses.
    pub fn merges_at(&self, block: Block) -> impl Iterator<Item = usize> {
        self.at_block.get(block.index()).map(|merge| merge as usize).filter(|&merge| self.merges[merge].is_used)
    }

    pub fn input(&self, merge: usize, from: Block) -> Source {
        self.inputs[(self.merges[merge].first_input + self.edge_numbers[from.index()]) as usize].unpack()
    }

    /// What each edge brings to a merge.
    pub fn inputs(&self, merge: usize) -> impl Iterator<Item = Source> {
        let Merge { first_input, input_count, .. } = self.merges[merge];
        self.inputs[first_input as usize..][..input_count as usize].iter().map(|input| input.unpack())
    }

    pub fn used_merges(&self) -> impl Iterator<Item = usize> {
        (0..self.merges.len()).filter(|&merge| self.merges[merge].is_used)
    }

    /// Gives how many inputs they have in all.
    ///
    /// Let a variable's scope be a block that dominates all its accesses. Nothing has set it on first arriving there, and
    /// it is never read unset, so every path from there to a read sets it. A block that the scope does not strictly
    /// dominate reaches a read only through the scope, and so needs no merge.
    fn place_merges(&mut self, f: &Function, cfg: &Cfg, variable_count: usize, scratch: Arena) -> Result<usize> {
        let (scopes, assignments) = find_assignments(f, cfg, variable_count, scratch)?;
        let frontiers = dominance_frontiers(f, cfg, scratch)?;
        let (mut pending, mut input_count) = (scratch.vec(), 0);
        for variable in (0..variable_count).rev() {
            assignments.get(variable).try_for_each(|block| pending.try_push(block))?;
            while let Some(assigner) = pending.pop() {
                for block in frontiers.get(assigner.index()) {
                    let latest = self.at_block.latest(block.index()).map(|merge| self.merges[merge as usize].variable);
                    let is_in_scope = block != scopes[variable] && cfg.dominates(scopes[variable], block);
                    if !is_in_scope || latest == Some(variable as u32) {
                        continue;
                    }
                    let (first_input, count) = (input_count as u32, cfg.preds(block).len());
                    input_count += count;
                    if input_count > MAX_MERGE_INPUTS {
                        return Err(scratch.stop(TOO_MANY.at(f[block].site)));
                    }
                    self.at_block.push(block.index(), self.merges.len() as u32)?;
                    let (variable, input_count) = (variable as u32, count as u32);
                    self.merges.try_push(Merge {
                        block,
                        variable,
                        first_input,
                        input_count,
                        equals: None,
                        is_used: false,
                    })?;
                    pending.try_push(block)?;
                }
            }
        }
        Ok(input_count)
    }

    /// Walks the dominator tree, and on leaving a block undoes its assignments.
    fn rename(&mut self, f: &Function, cfg: &Cfg, variable_count: usize, scratch: Arena) -> Result {
        let (current, edge_counts) =
            (scratch.filled(variable_count, Packed::NOTHING)?, scratch.filled(f.block_count(), 0)?);
        let mut undo = scratch.with_capacity::<(Block, u32, Packed)>(variable_count)?;
        for &block in cfg.order() {
            while let Some(&(_, variable, before)) = undo.last().filter(|(made_in, ..)| !cfg.dominates(*made_in, block))
            {
                current[variable as usize] = before;
                undo.pop();
            }
            let mut assign = |current: &mut [Packed], variable: usize, source| {
                undo.try_push((block, variable as u32, core::mem::replace(&mut current[variable], source)))
            };
            for merge in self.at_block.get(block.index()) {
                assign(current, self.merges[merge as usize].variable as usize, Packed::merge(merge as usize))?;
            }
            for &value in f.body(block) {
                if let Some((variable, to)) = assignment(f, value) {
                    assign(
                        current,
                        variable,
                        if f[to].op == Op::GetVar { self.reads[to.index()] } else { Packed(to.0) },
                    )?;
                } else if let Some(variable) = read(f, value) {
                    self.reads[value.index()] = current[variable];
                }
            }
            if let [to] = *f.successors(block) {
                let edge = edge_counts[to.index()];
                (self.edge_numbers[block.index()], edge_counts[to.index()]) = (edge, edge + 1);
                for merge in self.at_block.get(to.index()).map(|merge| &self.merges[merge as usize]) {
                    self.inputs[(merge.first_input + edge) as usize] = current[merge.variable as usize];
                }
            }
        }
        Ok(())
    }

    /// A merge of itself and one other source is that source. Later blocks go first, as they feed the back edges.
    fn drop_trivial_merges(&mut self, cfg: &Cfg) {
        for &block in cfg.order().iter().rev() {
            for number in self.at_block.get(block.index()) {
                let (merge, own) = (self.merges[number as usize], Packed::merge(number as usize));
                let inputs = self.inputs[merge.first_input as usize..][..merge.input_count as usize].iter();
                let mut others = inputs.map(|&input| settle(&mut self.merges, input)).filter(|&input| input != own);
                let only = others.next().filter(|&first| others.all(|input| input == first));
                self.merges[number as usize].equals = only;
            }
        }
    }

    fn mark_used(&mut self, scratch: Arena) -> Result {
        let mut pending = scratch.vec();
        for read in self.reads.iter_mut().filter(|read| matches!(read.unpack(), Source::Merge(_))) {
            *read = settle(&mut self.merges, *read);
            pending.try_push(*read)?;
            while let Some(source) = pending.pop() {
                if let Source::Merge(number) = source.unpack()
                    && !core::mem::replace(&mut self.merges[number].is_used, true)
                {
                    let Merge { first_input, input_count, .. } = self.merges[number];
                    for input in &mut self.inputs[first_input as usize..][..input_count as usize] {
                        *input = settle(&mut self.merges, *input);
                        pending.try_push(*input)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Follows trivial merges to what they equal, and shortens the way for the next time.
fn settle(merges: &mut [Merge], start: Packed) -> Packed {
    let next = |merges: &[Merge], source: Packed| match source.unpack() {
        Source::Merge(number) => merges[number].equals.map(|equal| (number, equal)),
        _ => None,
    };
    let (mut end, mut on_way) = (start, start);
    while let Some((_, equal)) = next(merges, end) {
        end = equal;
    }
    while let Some((number, equal)) = next(merges, on_way) {
        (merges[number].equals, on_way) = (Some(end), equal);
    }
    end
}

/// For each variable, a block that dominates all its accesses, and the others that may assign it.
fn find_assignments<'s>(
    f: &Function,
    cfg: &Cfg,
    variable_count: usize,
    scratch: Arena<'s>,
) -> Result<(&'s [Block], Lists<'s, Block>)> {
    let (scopes, mut assignments) =
        (scratch.filled(variable_count, Block::NONE)?, Lists::new(variable_count, scratch)?);
    scopes[STATE] = Block::ENTRY;
    for &block in cfg.order() {
        for &value in f.body(block) {
            let assigned = assignment(f, value).map(|(variable, _)| variable);
            let Some(variable) = assigned.or_else(|| read(f, value)) else { continue };
            let scope = &mut scopes[variable];
            if *scope == Block::NONE {
                *scope = block;
            } else if !cfg.dominates(*scope, block) {
                assignments.push(variable, *scope)?;
                let mut above = core::iter::successors(Some(*scope), |&below| {
                    Some(cfg.idom(below)).filter(|_| below != Block::ENTRY)
                })
                .take(MAX_CLIMB);
                *scope = above.find(|&above| cfg.dominates(above, block)).unwrap_or(Block::ENTRY);
            }
            if assigned.is_some() && block != *scope && assignments.latest(variable) != Some(block) {
                assignments.push(variable, block)?;
            }
        }
    }
    Ok((scopes, assignments))
}

fn dominance_frontiers<'s>(f: &Function, cfg: &Cfg, scratch: Arena<'s>) -> Result<Lists<'s, Block>> {
    let mut frontiers = Lists::new(f.block_count(), scratch)?;
    for &join in cfg.order() {
        for &pred in cfg.preds(join) {
            let mut block = pred;
            while block != cfg.idom(join) && frontiers.latest(block.index()) != Some(join) {
                frontiers.push(block.index(), join)?;
                block = cfg.idom(block);
            }
        }
        if frontiers.total() > MAX_MERGE_INPUTS {
            return Err(scratch.stop(TOO_MANY.at(f[join].site)));
        }
    }
    Ok(frontiers)
}
