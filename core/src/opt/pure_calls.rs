//! Merges equal calls of `#[pure]` host functions, and moves those with invariant arguments out of their loop.
//!
//! A pure function may still fail, so no call is made that the program would not make. The start of the first
//! iteration, up to the call, is run once ahead of the loop. It writes nothing, so it can be run again; if it traps
//! or the call fails, the exit is the one that the loop would take; and if it leaves the loop, no result is used.

use core::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::arena::{Arena, Box, Lists, Vec};
use crate::ir::{Block, Builder, Cfg, Effect, Exit, Function, Op, Rewriter, Successors, Value};
use crate::remark::Remarks;
use crate::stop::Result;

pub fn are_in(f: &Function) -> bool {
    f.values().any(|value| f[value].op == Op::CallPure)
}

pub fn optimize(old: &Function, cfg: &Cfg, b: &mut Builder, _: &mut Remarks, scratch: Arena) -> Result {
    let mut mover = Mover {
        rewriter: Rewriter::new(old, cfg, scratch)?,
        is_invariant: scratch.filled(old.value_count(), false)?,
        results: scratch.vec(),
        made: Lists::new(old.value_count(), scratch)?,
        hasher: scratch.hasher(),
    };
    let mut start = scratch.vec();
    for &block in cfg.order() {
        if !mover.rewriter.enter(b, block) {
            continue;
        }
        for &value in old.body(block) {
            if !mover.is_moved(value) {
                mover.copy(b, value)?;
            }
        }
        if let [header] = *old.successors(block)
            && cfg.is_header(header)
            && cfg.idom(header) == block
        {
            mover.find_start(header, &mut start)?;
            mover.run_start(b, block, header, &start)?;
        }
        mover.rewriter.copy_terminator(b, block)?;
    }
    Ok(())
}

struct Mover<'r> {
    rewriter: Box<'r, Rewriter<'r>>,
    /// For the instructions that start a loop.
    is_invariant: &'r mut [bool],
    results: Vec<'r, Value>,
    /// The latest new call for each function and arguments, first among those with the same hash.
    made: Lists<'r, Value>,
    hasher: FixedState,
}

impl Mover<'_> {
    fn is_moved(&self, value: Value) -> bool {
        self.is_invariant[value.index()] && self.rewriter.old[value].op == Op::CallPure
    }

    fn copy(&mut self, b: &mut Builder, value: Value) -> Result<Value> {
        let (old, new) = (self.rewriter.old, self.rewriter.copy(b, value)?);
        if old[value].op != Op::CallPure {
            return Ok(new);
        }
        let key = |call: Value| (Exit::unpack(b[call].imm).number, b.ty(call), b.own_args(call));
        let wanted = key(new);
        let hash = wanted.2.iter().fold(u64::from(wanted.0), |hash, arg| self.hasher.hash_one((hash, arg.0)));
        let bucket = hash as usize % old.value_count();
        let known = self.made.get(bucket).find(|&call| key(call) == wanted);
        let Some(known) = known.filter(|&known| b.dominates_current(b[known].block)) else {
            return self.made.push(bucket, new).map(|()| new);
        };
        // If there is an earlier call, the new one stays unused and is dropped.
        self.rewriter.set(value, known);
        Ok(known)
    }

    /// Lists the instructions that begin each iteration, with the tests that can leave, up to the last invariant call.
    fn find_start(&mut self, header: Block, start: &mut Vec<Value>) -> Result {
        let (old, cfg) = (self.rewriter.old, self.rewriter.cfg);
        let (mut block, mut length) = (header, 0);
        start.clear();
        'walk: loop {
            for &value in old.body(block).iter().filter(|&&value| old[value].op != Op::Poll) {
                let op = old[value].op;
                let operands = if op == Op::CallPure { old.own_args(value) } else { old.args(value) };
                let is_invariant =
                    |arg: &Value| self.is_invariant[arg.index()] || !cfg.dominates(header, old[*arg].block);
                let has_invariant_operands = operands.iter().all(is_invariant);
                match op {
                    Op::CallPure if has_invariant_operands => length = start.len() + 1,
                    _ if op == Op::Check || op.effect() <= Effect::Reads => {}
                    _ => break 'walk,
                }
                self.is_invariant[value.index()] = has_invariant_operands && op.effect() != Effect::Reads;
                start.try_push(value)?;
            }
            let onward: Successors =
                old.successors(block).into_iter().filter(|&next| cfg.is_in_loop(next, header)).collect();
            match *onward {
                [next] if cfg.preds(next).len() == 1 && old.params(next).is_empty() => {
                    start.try_push(old[core::mem::replace(&mut block, next)].terminator)?
                }
                _ => break,
            }
        }
        start.truncate(length);
        Ok(())
    }

    /// Leaves the calls mapped to their results, which are 0 if the loop ends before it reaches them.
    #[inline(never)]
    fn run_start(&mut self, b: &mut Builder, preheader: Block, header: Block, start: &[Value]) -> Result {
        let (old, cfg) = (self.rewriter.old, self.rewriter.cfg);
        if start.is_empty() {
            return Ok(());
        }
        for (&param, &arg) in old.params(header).iter().zip(old.passed(preheader)) {
            let initial = self.rewriter.get(arg);
            self.rewriter.set(param, initial);
        }
        let calls = || start.iter().copied().filter(|&value| old[value].op == Op::CallPure);
        let after = b.new_block_in(b.current_loop(), calls().map(|call| old.ty(call)))?;
        self.results.clear();
        for call in calls() {
            self.results.try_push(b.make_const(old.ty(call), 0)?)?;
        }
        let mut made = 0;
        for &value in start {
            match old[value].op {
                Op::Jump => {}
                Op::Branch => {
                    let condition = self.rewriter.get(old.arg(value, 0));
                    let stays_if_true = cfg.header(old.successors(old[value].block)[0]) == header;
                    let stays = if stays_if_true { condition } else { b.unary(Op::Not, condition)? };
                    b.require(stays, after, &self.results)?;
                }
                Op::CallPure => (self.results[made], made) = (self.copy(b, value)?, made + 1),
                _ => _ = self.copy(b, value)?,
            }
        }
        b.jump(after, &self.results)?;
        b.start(after);
        calls().zip(b.params(after)).for_each(|(call, &result)| self.rewriter.set(call, result));
        Ok(())
    }
}
