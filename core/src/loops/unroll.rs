//! Replaces a loop that makes a few trips, known when compiling, by that many copies of its body. The loop around it
//! is then innermost, and can be vectorized: over the taps of a filter, the channels of a pixel, the bits of a byte.

use super::copier::Copier;
use super::entered_loop;
use super::forest::{Forest, Loop};
use crate::arena::Arena;
use crate::error;
use crate::ir::{Block, Builder, Cfg, Function, Op, Rewriter, Value, eval};
use crate::remark::{Remark, Remarks, What};
use crate::stop::Result;

/// How deep a nest of such loops may be. Each level takes a pass.
pub const MOST_LEVELS: usize = 3;
const MOST_TRIPS: usize = 16;
const MOST_VARIABLES: usize = 16;
/// The most instructions in all copies, which leaves room for the planner to take the loop around them.
const NESTED_BUDGET: usize = 400;
const OUTERMOST_BUDGET: usize = 48;
/// From this many trips on, a walk along a row fills a vector by itself.
const ROW_TRIPS: usize = 8;
/// How many operations deep a test or an index is followed.
const DEPTH: u32 = 4;

/// Whether [`unroll`] has work to do. Most functions have no test that could count trips, and need no graph.
#[inline(never)]
pub fn has_candidates(f: &Function, scratch: Arena) -> Result<bool> {
    let mut ends = (0..f.block_count() as u32).map(|number| f[Block(number)].terminator);
    let could_count = |[test]: [Value; 1]| evaluate(f, test, &|_| Some(0), DEPTH).is_some();
    if !ends.any(|end| end != Value::NONE && f.matches(end, Op::Branch).is_some_and(could_count)) {
        return Ok(false);
    }
    scratch.scoped(|scratch| {
        let cfg = Cfg::new(f, scratch)?;
        let forest = Forest::new(f, &cfg, scratch)?;
        Ok(cfg.order().iter().any(|&block| chosen(&forest, block).is_some()))
    })
}

/// The value of a scalar that is made only of constants and of parameters that `param` knows.
fn evaluate(f: &Function, value: Value, param: &dyn Fn(Value) -> Option<i64>, depth: u32) -> Option<i64> {
    let (inst, args) = (&f[value], f.args(value));
    match inst.op {
        _ if inst.ty.is_vector() => None,
        Op::Const => Some(inst.imm),
        Op::Param => param(value),
        op if op.is_lanewise() => {
            let mut bits = [0; 3];
            for (known, &arg) in bits.iter_mut().zip(args) {
                *known = evaluate(f, arg, param, depth.checked_sub(1)?)?;
            }
            Some(eval::lane(op, inst.ty.lane(), f.ty(*args.last()?).lane(), bits))
        }
        _ => None,
    }
}

/// The most times that the loop can take its back edge, found by running the part of it that is made of constants.
#[inline(never)]
fn back_edges(l: &Loop, entry: Block) -> Option<usize> {
    let f = l.f;
    let (mut known, mut from) = ([None; MOST_VARIABLES], entry);
    for taken in 0..MOST_TRIPS + 1 {
        let before = known;
        let earlier = |param: Value| before.get(f[param].imm as usize).copied().filter(|_| l.is_variable(param))?;
        for (known, &variable) in known.iter_mut().zip(l.variables()) {
            *known = evaluate(f, f.incoming(from, variable), &earlier, if taken == 0 { 0 } else { DEPTH });
        }
        from = l.latch;
        let variable = |param: Value| known.get(f[param].imm as usize).copied().filter(|_| l.is_variable(param))?;
        let leaves = |block: Block| {
            let [test] = f.matches(f[block].terminator, Op::Branch).filter(|_| l.cfg.dominates(block, l.latch))?;
            Some(!l.holds(f.successors(block)[usize::from(evaluate(f, test, &variable, DEPTH)? == 0)]))
        };
        if l.blocks.iter().any(|&block| leaves(block) == Some(true)) {
            return Some(taken);
        }
    }
    None
}

/// Whether an index is a counter plus a multiple of something from outside the loop, as that of a table's row is.
/// Unrolled, those would be records too wide for the loop around them.
fn walks_a_row(l: &Loop) -> bool {
    fn has_term(f: &Function, value: Value, is_wanted: &dyn Fn(Value) -> bool, depth: u32) -> bool {
        let is_sum = matches!(f[value].op, Op::Add | Op::Sub | Op::ExtendS | Op::ExtendU) && depth > 0;
        is_wanted(value) || is_sum && f.args(value).iter().any(|&arg| has_term(f, arg, is_wanted, depth - 1))
    }
    let (f, outer) = (l.f, l.cfg.outer(l.header));
    let is_row = |value: Value| matches!(f[value].op, Op::Mul | Op::Shl) && l.cfg.header(f[value].block) == outer;
    let walks =
        |index: Value| has_term(f, index, &is_row, DEPTH) && has_term(f, index, &|value| l.is_variable(value), DEPTH);
    l.count_accesses(&|access| walks(f.arg(access, 1))) > 0
}

/// The loop that `entry` leads into and its back edges, if it is worth unrolling.
fn chosen<'a>(forest: &'a Forest, entry: Block) -> Option<(Loop<'a>, usize)> {
    let l = forest.candidate(entered_loop(forest.f, forest.cfg, entry)?).ok()?;
    let (trips, size) = (back_edges(&l, entry)?, l.instructions().count());
    let budget = if l.cfg.outer(l.header) == Block::NONE { OUTERMOST_BUDGET } else { NESTED_BUDGET };
    // A host function may take any time, so the polls between its calls must stay.
    let calls = || l.instructions().any(|value| l.f[value].op == Op::CallHost);
    // The fields of a record that is just narrow enough are combined more cheaply than the lanes of a vector.
    let fills_a_vector = trips > ROW_TRIPS || trips + 1 >= ROW_TRIPS && l.variables().len() == 1;
    (trips * size <= budget && !calls() && !(fills_a_vector && walks_a_row(&l))).then_some((l, trips))
}

pub fn unroll(old: &Function, cfg: &Cfg, b: &mut Builder, remarks: &mut Remarks, scratch: Arena) -> Result {
    let forest = Forest::new(old, cfg, scratch)?;
    let mut copier = Copier::new(&forest, scratch)?;
    let largest = 2 * old.value_count() + 16 * NESTED_BUDGET;
    for &block in cfg.order() {
        if copier.is_replaced(block) || !copier.enter(b, block) {
            continue;
        }
        copier.copy_body(b, block)?;
        match chosen(&forest, block).filter(|_| b.value_count() < largest) {
            Some((l, trips)) => {
                remarks.try_push(Remark { site: old[l.header].site, what: What::Uses("full unrolling") })?;
                copy_trips(&l, block, trips, b, &mut copier, scratch)?;
            }
            None => copier.copy_terminator(b, block, scratch)?,
        }
    }
    Ok(())
}

/// The builder folds what [`back_edges`] has evaluated, so the last copy does not reach its latch.
fn copy_trips(l: &Loop, entry: Block, trips: usize, b: &mut Builder, copier: &mut Copier, scratch: Arena) -> Result {
    let (around, mut from) = (b.current_loop(), entry);
    copier.replace(l);
    for _ in 0..trips + 1 {
        let values = scratch.collect(l.variables().iter().map(|&variable| copier.get(l.f.incoming(from, variable))))?;
        l.variables().iter().zip(&values).for_each(|(&variable, &value)| copier.set(variable, value));
        // New blocks go in the loop that their old header is mapped to.
        l.blocks
            .iter()
            .for_each(|&block| copier.set_block(block, if block == l.header { around } else { Block::NONE }));
        for &block in l.blocks {
            if block == l.header || copier.start(b, block) {
                copy_block(l, block, b, copier, scratch)?;
            } else if block == l.latch {
                return Ok(());
            }
        }
        from = l.latch;
    }
    Err(b.stop(error!(InternalError, "an unrolled loop has not ended")))
}

/// Its polls are dropped, as the loop around it has its own. The latch is left open, for the next copy.
fn copy_block(l: &Loop, block: Block, b: &mut Builder, copier: &mut Copier, scratch: Arena) -> Result {
    let f = l.f;
    if block != l.header {
        copier.map_params(b, block);
    }
    f.body(block)
        .iter()
        .filter(|&&value| f[value].op != Op::Poll)
        .try_for_each(|&value| copier.copy(b, value).map(drop))?;
    let successors = f.successors(block);
    let Some(side) = successors.iter().position(|&next| !l.holds(next)) else {
        return if block == l.latch { Ok(()) } else { Rewriter::copy_terminator(copier, b, block) };
    };
    let leaves = b.new_block(&[])?;
    let mut targets = [copier.same_target(b, successors[1 - side])?; 2];
    targets[side] = leaves;
    b.branch(copier.get(f.condition(block)), targets[0], targets[1])?;
    if b.start(leaves) { copier.jump(b, successors[side], &[], scratch) } else { Ok(()) }
}
