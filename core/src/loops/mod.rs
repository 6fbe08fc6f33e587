//! Loops: analyse, plan, emit. `docs/loops.md` explains the techniques.
//!
//! Each innermost loop is replaced by a loop over *strips*. Tests before a strip show that none of its hoisted checks
//! can fail; it then runs as vector or unrolled code. Whatever no strip can do is left to the loop as written.

mod analysis;
mod arithmetic;
mod copier;
mod emit;
mod explain;
mod forest;
mod plan;
mod recipe;
#[cfg(test)]
#[cfg(feature = "lang")]
mod tests;
pub mod unroll;

use copier::Copier;
use forest::{Forest, Loop};
use plan::Plan;

use crate::arena::Arena;
use crate::costs::Costs;
use crate::ir::{Block, Builder, Cfg, Function, Op};
use crate::options::Options;
use crate::remark::Remarks;
use crate::stop::Result;

/// The most iterations in a strip. A poll comes between strips, and sums over one cannot overflow what `recipe` picks.
const STRIP: i64 = 1 << 16;

pub fn optimize(
    old: &Function,
    cfg: &Cfg,
    b: &mut Builder,
    costs: &dyn Costs,
    options: &Options,
    remarks: &mut Remarks,
    scratch: Arena,
) -> Result {
    replace_loops(old, cfg, b, &|l, arena| Plan::new(l, costs, options, arena), options, remarks, scratch)
}

type Planner<'p> = &'p dyn for<'a> Fn(&'a Loop<'a>, Arena<'a>) -> Result<Plan<'a>>;

fn replace_loops(
    old: &Function,
    cfg: &Cfg,
    b: &mut Builder,
    planner: Planner,
    options: &Options,
    remarks: &mut Remarks,
    scratch: Arena,
) -> Result {
    let forest = Forest::new(old, cfg, scratch)?;
    let mut copier = Copier::new(&forest, scratch)?;
    for &block in cfg.order() {
        if copier.is_replaced(block) || !copier.enter(b, block) {
            continue;
        }
        explain::unplanned(&forest, block, remarks)?;
        copier.copy_body(b, block)?;
        let Some(Ok(l)) = entered_loop(old, cfg, block).map(|header| forest.candidate(header)) else {
            copier.copy_terminator(b, block, scratch)?;
            continue;
        };
        scratch.scoped(|arena| {
            let plan = planner(&l, arena)?;
            explain::planned(&plan, remarks)?;
            if plan.is_pointless() {
                copier.copy_terminator(b, block, arena)
            } else {
                emit::emit(&plan, b, &mut copier, options, arena)
            }
        })?;
    }
    Ok(())
}

/// The header of the loop that `block` is the way into.
fn entered_loop(f: &Function, cfg: &Cfg, block: Block) -> Option<Block> {
    let next = *f.successors(block).first().filter(|_| f.ending(block) == Op::Jump)?;
    (cfg.is_header(next) && cfg.position(next) > cfg.position(block)).then_some(next)
}
