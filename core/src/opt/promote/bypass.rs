//! Finds blocks that only merge a `bool` to branch on it, as an inlined predicate leaves behind.
//!
//! Each predecessor can make that branch itself, and often knows its outcome. Nothing else merges at such a block, so
//! what its successors use still dominates them, and they need no parameters.

use super::variables::{Source, Sources};
use crate::arena::Arena;
use crate::ir::{Block, Cfg, Function, Op};
use crate::stop::Result;

/// How many blocks and instructions a bypass may skip. Each predecessor walks them.
const MAX_LENGTH: usize = 24;

/// For each block, the one at the end of its bypass, which has the branch; or `Block::NONE`.
pub fn find<'s>(f: &Function, cfg: &Cfg, sources: &Sources, scratch: Arena<'s>) -> Result<&'s [Block]> {
    let (ends, mut use_counts) = (scratch.filled(f.block_count(), Block::NONE)?, None);
    for &block in cfg.order().iter().filter(|&&block| !cfg.is_header(block) && f.params(block).is_empty()) {
        let mut merges = sources.merges_at(block);
        let (Some(merge), None) = (merges.next(), merges.next()) else { continue };
        let Some(end) = idle_way_to_branch(f, cfg, block) else { continue };
        let condition = f.condition(end);
        if f[condition].op == Op::GetVar && sources.of(condition) == Source::Merge(merge) {
            let counts = use_counts.map_or_else(|| count_uses(f, cfg, sources, scratch), Ok)?;
            use_counts = Some(counts);
            ends[block.index()] = if counts[merge] == 1 { end } else { Block::NONE };
        }
    }
    Ok(ends)
}

/// Follows jumps that nothing else joins, through blocks that only copy variables.
fn idle_way_to_branch(f: &Function, cfg: &Cfg, mut block: Block) -> Option<Block> {
    let mut length = 0;
    loop {
        length += 1 + f.body(block).len();
        if length > MAX_LENGTH || !f.body(block).iter().all(|&value| matches!(f[value].op, Op::GetVar | Op::SetVar)) {
            return None;
        }
        match *f.successors(block) {
            [_, _] => return Some(block),
            [next] if cfg.preds(next).len() == 1 && f.params(next).is_empty() => block = next,
            _ => return None,
        }
    }
}

/// How many operands and inputs of other merges each merge is.
fn count_uses<'s>(f: &Function, cfg: &Cfg, sources: &Sources, scratch: Arena<'s>) -> Result<&'s [u8]> {
    let counts = scratch.filled(sources.merge_count(), 0u8)?;
    let mut count = |source: Source| {
        if let Source::Merge(merge) = source {
            counts[merge] = counts[merge].saturating_add(1);
        }
    };
    for user in f.walk(cfg.order()).filter(|&user| f[user].op != Op::SetVar) {
        f.args(user).iter().filter(|&&arg| f[arg].op == Op::GetVar).for_each(|&read| count(sources.of(read)));
    }
    for merge in sources.used_merges() {
        sources.inputs(merge).for_each(&mut count);
    }
    Ok(counts)
}
