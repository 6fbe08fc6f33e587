//! What is checked and learnt once for each draft, however often it is inlined.

use super::draft::{Draft, TOO_LONG, Target};
use super::polls::{self, Poll};
use super::{Builder, MAX_INSTRUCTIONS};
use crate::arena::{Arena, Box, Lists, Vec};
use crate::error;
use crate::error::Result;
use crate::ir::{Block, Cfg, Op, Value};

pub struct Survey<'s> {
    pub cfg: Box<'s, Cfg<'s>>,
    pub polls: &'s [Poll],
    /// The variables that might be read before they are set, and so start as zero.
    pub unset: Vec<'s, i64>,
    /// It has a float sum, which only its own attribute may reorder.
    pub adds_floats: bool,
}

impl Builder<'_> {
    pub(super) fn draft_of(&self, declaration: usize) -> Result<usize> {
        match self.declarations[declaration].target {
            Target::Own(_, Some(draft)) => Ok(draft),
            _ => Err(error!(InvalidProgram, "the function has no body")),
        }
    }
}

/// Surveys the drafts that `root` needs, and gives about how many instructions it has with all of them inlined.
/// Recursion and excess are refused before anything is copied.
pub fn survey<'s>(b: &Builder, root: usize, scratch: Arena<'s>) -> Result<(Vec<'s, Option<Survey<'s>>>, usize)> {
    let mut surveys = scratch.collect(b.drafts.iter().map(|_| None))?;
    let sizes = scratch.filled(b.drafts.len(), 0)?;
    // Each entry is a draft and the next of its calls. A draft that has a size but no survey is on the stack.
    let mut stack = scratch.collect([(root, 0)])?;
    while let Some((number, next)) = stack.pop() {
        let draft = &b.drafts[number];
        if sizes[number] == 0 {
            sizes[number] = draft.code.value_count() + draft.variables.len();
        }
        let Some(call) = draft.calls.get(next) else {
            surveys[number] = Some(survey_one(draft, scratch)?);
            continue;
        };
        if let Target::Own(..) = b.declarations[call.declaration].target {
            let callee = b.draft_of(call.declaration).map_err(|error| error.at(call.site))?;
            if sizes[callee] == 0 {
                stack.try_extend_from_slice(&[(number, next), (callee, 0)])?;
                continue;
            }
            if surveys[callee].is_none() {
                return Err(error!(InvalidProgram, "this call is recursive, and calls are inlined").at(call.site));
            }
            sizes[number] += sizes[callee];
            if sizes[number] > MAX_INSTRUCTIONS {
                return Err(TOO_LONG.at(call.site));
            }
        }
        stack.try_push((number, next + 1))?;
    }
    Ok((surveys, sizes[root]))
}

fn survey_one<'s>(draft: &Draft, scratch: Arena<'s>) -> Result<Survey<'s>> {
    let (code, cfg) = (&draft.code, Cfg::new(&draft.code, scratch).map_err(|stopped| scratch.cause(stopped))?);
    if let Some(&open) = cfg.order().iter().find(|&&block| code[block].terminator == Value::NONE) {
        return Err(error!(InvalidProgram, "a block ends in no jump, branch or return").at(code[open].site));
    }
    let precedes = |a: Value, b: Value| a < b && cfg.dominates(code[a].block, code[b].block);
    let (mut unset, is_listed, mut adds_floats) = (scratch.vec(), scratch.filled(draft.variables.len(), false)?, false);
    for value in code.values().filter(|&value| cfg.is_reachable(code[value].block)) {
        if !code.args(value).iter().all(|&arg| precedes(arg, value)) {
            let error = error!(InvalidProgram, "a value is used where it may not have been made; use a variable");
            return Err(error.at(draft.site_of(value)));
        }
        let inst = &code[value];
        adds_floats |= matches!(inst.op, Op::FAdd | Op::FSub | Op::Fma);
        if inst.op == Op::GetVar
            && !precedes(draft.variables[inst.imm as usize].first_set, value)
            && !core::mem::replace(&mut is_listed[inst.imm as usize], true)
        {
            unset.try_push(inst.imm)?;
        }
    }
    if unset.iter().any(|&variable| draft.variables[variable as usize].ty.is_box()) {
        scratch.scoped(|scratch| refuse_unset_boxes(draft, &cfg, &unset, scratch))?;
        unset.retain(|&variable| !draft.variables[variable as usize].ty.is_box());
    }
    Ok(Survey { polls: polls::place(draft, &cfg, scratch)?, cfg, unset, adds_floats })
}

/// There is no empty box to start as. From each read, this walks back until every path has met an assignment.
#[inline(never)]
fn refuse_unset_boxes(draft: &Draft, cfg: &Cfg, suspects: &[i64], scratch: Arena) -> Result {
    let (code, mut accesses) = (&draft.code, Lists::new(draft.variables.len(), scratch)?);
    let backwards = (0..code.value_count() as u32).rev().map(Value);
    for value in backwards.filter(|&value| matches!(code[value].op, Op::GetVar | Op::SetVar)) {
        accesses.push(code[value].imm as usize, value)?;
    }
    // The latest variable that is known to be set at the end of each block, unless a pending block refutes it.
    let set_at_end = scratch.filled(code.block_count(), -1)?;
    let (mut pending, mut budget) = (scratch.vec(), 16 * MAX_INSTRUCTIONS);
    for &variable in suspects.iter().filter(|&&variable| draft.variables[variable as usize].ty.is_box()) {
        for access in accesses.get(variable as usize).filter(|&access| cfg.is_reachable(code[access].block)) {
            let block = code[access].block;
            if code[access].op == Op::SetVar {
                set_at_end[block.index()] = variable;
            } else if set_at_end[block.index()] != variable {
                pending.try_push((block, access))?;
            }
        }
        while let Some((block, read)) = pending.pop() {
            if block == Block::ENTRY {
                return Err(
                    error!(InvalidProgram, "a box variable may be read before it is set").at(draft.site_of(read))
                );
            }
            budget = budget.checked_sub(cfg.preds(block).len()).ok_or(TOO_LONG)?;
            for &pred in cfg.preds(block) {
                if core::mem::replace(&mut set_at_end[pred.index()], variable) != variable {
                    pending.try_push((pred, read))?;
                }
            }
        }
    }
    Ok(())
}
