//! Turns branches around a few cheap, pure instructions into selections, which cannot be mispredicted and which the
//! folder knows idioms of.
//!
//! A region is a branch, and blocks below it that all lead to one merge. Running all of them is harmless, as they are
//! pure. Each parameter then takes the argument of the edge that the branches would have taken.

mod chains;

use arrayvec::ArrayVec;
use chains::Region;

use crate::arena::Arena;
use crate::ir::{Block, Builder, Cfg, Effect, Function, Op, Rewriter, Value};
use crate::stop::Result;

const MOST_BLOCKS: usize = 16;
/// Instructions and selections. A mispredicted branch costs as much as a few dozen, but most are predicted.
const BUDGET: usize = 12;

/// A quick test, without a graph, of whether the pass may find anything to do.
pub fn has_candidates(f: &Function) -> bool {
    let is_arm = |&block: &Block| matches!(*f.successors(block), [_]) && cost(f, block).is_some();
    (0..f.block_count() as u32)
        .map(|number| f.successors(Block(number)))
        .any(|arms| arms.len() == 2 && arms.iter().all(is_arm))
}

/// What running a block on every path would cost, if it may be.
fn cost(f: &Function, block: Block) -> Option<usize> {
    use Op::*;
    let is_cheap = |&value: &Value| {
        let is_slow = matches!(f[value].op, FDiv | Sqrt | Reduce | LazyBox | FloatToIntU | IntToFloatU);
        f[value].op.effect() == Effect::Pure && !is_slow && !f.ty(value).is_vector()
    };
    let is_flat = !f[block].cold && f.body(block).len() <= BUDGET && f.body(block).iter().all(is_cheap);
    Some(f.body(block).len() + selections(f, block)?).filter(|_| is_flat && !f.successors(block).is_empty())
}

/// A `BOOL` cannot select between vectors.
fn selections(f: &Function, block: Block) -> Option<usize> {
    let params = f.params(block);
    (params.len() <= BUDGET && params.iter().all(|&param| !f.ty(param).is_vector())).then_some(params.len())
}

/// The region that starts at `top`, in order, and its merge.
fn find_region<'c>(f: &Function, cfg: &'c Cfg, top: Block) -> Option<(&'c [Block], Block)> {
    let below = cfg.dominated(top);
    let mut open: ArrayVec<Block, { MOST_BLOCKS + 2 }> = f.successors(top).into_iter().collect();
    let mut spent = 0;
    for (count, &block) in (2..MOST_BLOCKS + 1).zip(below.get(1..).filter(|_| open.len() == 2)?) {
        spent += cost(f, block).filter(|_| !cfg.is_header(block))?;
        open.retain(|target| *target != block);
        open.extend(f.successors(block));
        let merge = open[0];
        if open.iter().all(|&target| target == merge) {
            let is_cheap = spent + selections(f, merge)? <= BUDGET
                && !Region { f, cfg, blocks: &below[..count], merge }.lengthens_a_chain();
            return (is_cheap && !cfg.is_header(merge)).then(|| (&below[..count], merge));
        }
    }
    None
}

pub fn flatten(old: &Function, cfg: &Cfg, b: &mut Builder, scratch: Arena) -> Result {
    let mut rewriter = Rewriter::new(old, cfg, scratch)?;
    let (mut rest, mut goes_on) = (cfg.order(), false);
    while let Some(&block) = rest.first() {
        let found = find_region(old, cfg, block);
        rest = &rest[found.map_or(1, |(region, _)| region.len())..];
        if !core::mem::take(&mut goes_on) && !rewriter.enter(b, block) {
            continue;
        }
        rewriter.copy_body(b, block)?;
        let Some((region, merge)) = found else {
            rewriter.copy_terminator(b, block)?;
            continue;
        };
        for (at, &inner) in region.iter().enumerate().skip(1) {
            select_params(&mut rewriter, b, &region[..at], inner)?;
            rewriter.copy_body(b, inner)?;
        }
        // If the region holds all of the merge's predecessors, the merge is next in order, and needs no block.
        goes_on = cfg.dominates(block, merge);
        if goes_on {
            select_params(&mut rewriter, b, region, merge)?;
        } else {
            let mut args = ArrayVec::<Value, BUDGET>::new();
            for &param in old.params(merge) {
                args.push(argument(&rewriter, b, region, param)?);
            }
            let target = rewriter.same_target(b, merge)?;
            b.jump(target, &args)?;
        }
    }
    Ok(())
}

fn select_params(rewriter: &mut Rewriter, b: &mut Builder, above: &[Block], block: Block) -> Result {
    for &param in rewriter.old.params(block) {
        let arg = argument(rewriter, b, above, param)?;
        rewriter.set(param, arg);
    }
    Ok(())
}

/// What the blocks `above` pass to `param`. It works back from the last: each block passes what its successor does, and
/// a branch selects between those of its successors that can reach its block at all.
fn argument(rewriter: &Rewriter, b: &mut Builder, above: &[Block], param: Value) -> Result<Value> {
    let (old, mut passed) = (rewriter.old, [None; MOST_BLOCKS]);
    for (at, &block) in above.iter().enumerate().rev() {
        let by = |next: Block| above.iter().position(|&later| later == next).and_then(|later| passed[later]);
        passed[at] = match *old.successors(block) {
            [next] if next == old[param].block => Some(rewriter.get(old.incoming(block, param))),
            [then, otherwise] => match (by(then), by(otherwise)) {
                (Some(x), Some(y)) => Some(b.select(rewriter.condition(block), x, y)?),
                (x, y) => x.or(y),
            },
            ref only => by(only[0]),
        };
    }
    passed[0].ok_or_else(|| b.stop(crate::error!(InternalError, "a region does not reach its merge")))
}

#[cfg(test)]
#[cfg(feature = "lang")]
mod tests {
    use std::string::{String, ToString};

    use crate::arena::test_arenas;

    use crate::interp::testing::{Program, simplified};
    use crate::ir::Op;

    /// The operations that are left of a function of `x`, `y` and `z`, which must give what it gave before.
    fn operations(body: &str) -> String {
        let arenas = test_arenas();
        let (before, f) = simplified(&std::format!("fn f(x: i32, y: i32, z: i32) -> i32 {{ {body} }}"), &arenas);
        let after = Program::new(&f);
        for choice in 0..125 {
            let args = [1, 5, 25].map(|place| [-300, 0, 1, 255, 300][choice / place % 5]);
            assert_eq!(before.run(&args), after.run(&args), "{args:?}\n{f}");
        }
        let ops = f
            .values()
            .map(|value| f[value].op)
            .filter(|op| !matches!(op, Op::Argument | Op::Const | Op::Jump | Op::Return));
        ops.map(|op| std::format!("{op:?} ")).collect::<String>().trim_end().to_string()
    }

    #[test]
    fn choices_become_the_operations_that_they_spell() {
        assert_eq!(operations("if x > y { y = x; } return y;"), "MaxS");
        assert_eq!(operations("return if x < 0 { -x } else { x };"), "Abs");
        assert_eq!(operations("return if x < 0 { 0 } else if x > 255 { 255 } else { x };"), "MinS MaxS");
        assert_eq!(operations("return if x > 255 { 255 } else if x < 0 { 0 } else { x };"), "MaxS MinS");
        assert_eq!(operations("if x == y { z += 1; } return z;"), "Eq ExtendU Add");
        assert_eq!(operations("if x > 0 && y > 0 { z += 1; } return z;"), "LtS LtS And ExtendU Add");
        assert_eq!(operations("if x > 0 && y > 0 { z = 7; } return z;"), "LtS LtS And Select");
        assert_eq!(operations("if x > 0 || y > 0 { z = 7; } return z;"), "LtS LtS Or Select");
    }

    #[test]
    fn what_may_trap_or_is_costly_keeps_its_branch() {
        assert!(operations("if y != 0 { x /= y; } return x;").starts_with("Ne Branch DivS"));
        assert!(
            operations(&std::format!("if y != 0 {{ {} }} return x;", "x = x * z ^ y;".repeat(8))).contains("Branch")
        );
        let nested = operations("if z > 0 { if x < y { x = y; } x = checked_add(x, z); } return x;");
        assert!(nested.starts_with("LtS Branch MaxS") && nested.matches("Branch").count() == 1, "{nested}");
    }
}
