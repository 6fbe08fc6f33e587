//! Where polls go in loops that the host gave none.

use super::draft::Draft;
use crate::arena::Arena;
use crate::error::Site;
use crate::ir::{Block, Cfg, Effect, Op, Successors, Value};
use crate::stop::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Poll {
    None,
    /// Before the block's first instruction, for the loop at this site.
    AtTop(Site),
    AfterState(Value, Site),
}

/// How a block begins.
#[derive(Clone, Copy)]
struct Summary {
    /// Its first `State`, if nothing is written before that.
    leading_state: Value,
    writes: bool,
    polls: bool,
}

/// The poll to add to each block.
///
/// Every cycle takes a back edge. For each loop, one block that dominates all of its back edges has a poll: one
/// of the host's, or else the header, or the block that the header's test leads to, which is its one way on.
#[inline(never)]
pub fn place<'s>(draft: &Draft, cfg: &Cfg, scratch: Arena<'s>) -> Result<&'s [Poll]> {
    let polls = scratch.filled(draft.code.block_count(), Poll::None)?;
    let summaries = summarize(draft, scratch)?;
    for &header in cfg.order().iter().filter(|&&block| cfg.is_header(block)) {
        if !has_poll(header, cfg, summaries) {
            let (top, site) = (top_of_body(header, draft, cfg, summaries), draft.code[header].site);
            polls[top.index()] = match summaries[top.index()].leading_state {
                Value::NONE => Poll::AtTop(site),
                state => Poll::AfterState(state, site),
            };
        }
    }
    Ok(polls)
}

fn summarize<'s>(draft: &Draft, scratch: Arena<'s>) -> Result<&'s [Summary]> {
    let blank = Summary { leading_state: Value::NONE, writes: false, polls: false };
    let summaries = scratch.filled(draft.code.block_count(), blank)?;
    for value in draft.code.values() {
        let (op, summary) = (draft.code[value].op, &mut summaries[draft.code[value].block.index()]);
        summary.polls |= op == Op::Poll;
        summary.writes |= op.effect() == Effect::Writes;
        if op == Op::State && !summary.writes {
            summary.leading_state = summary.leading_state.min(value);
        }
    }
    Ok(summaries)
}

fn has_poll(header: Block, cfg: &Cfg, summaries: &[Summary]) -> bool {
    let latches = || cfg.preds(header).iter().copied().filter(|&pred| cfg.dominates(header, pred));
    let mut block = latches().next().unwrap_or(header);
    loop {
        let is_own_poll = summaries[block.index()].polls && cfg.header(block) == header;
        if is_own_poll && latches().all(|latch| cfg.dominates(block, latch)) {
            return true;
        }
        if block == header {
            return false;
        }
        block = cfg.idom(block);
    }
}

/// Steps over jumps, and over a test that may leave the loop, until a block names a state or does some work.
fn top_of_body(header: Block, draft: &Draft, cfg: &Cfg, summaries: &[Summary]) -> Block {
    let (mut top, mut block, mut is_tested) = (header, header, false);
    loop {
        let summary = summaries[block.index()];
        if summary.leading_state != Value::NONE {
            return block;
        }
        let successors = draft.code.successors(block);
        let is_test = successors.len() == 2;
        let onward: Successors = successors.into_iter().filter(|&next| cfg.is_in_loop(next, header)).collect();
        match *onward {
            [next] if !summary.writes && cfg.preds(next).len() == 1 && !(is_test && is_tested) => block = next,
            _ => return top,
        }
        if is_test {
            (top, is_tested) = (block, true);
        }
    }
}
