//! Divisions in loops become multiplications. This comes after unrolling, and knows which counters are never negative,
//! so it has the best range of each dividend.
//!
//! A divisor `d` that the loop does not change is inverted once, before it: `m = (2^w - 1) / d`, in `w` bits. As
//! `m >= 2^w / d - 1`, the high half of `x * m` is above `x / d - 1`, and it is never above `x / d`. So it is the
//! quotient or one less, and one comparison of the remainder with `d` tells which.

use crate::arena::Arena;
use crate::ir::fold::divide::by_constant;
use crate::ir::ranges::{Range, range_of, transfer};
use crate::ir::{Block, Builder, Cfg, Function, Op, Rewriter, Value};
use crate::stop::Result;

/// How many operations deep a dividend is followed, to see if the loop carries it.
const DEPTH: u32 = 5;

fn is_division(f: &Function, value: Value) -> bool {
    matches!(f[value].op, Op::DivS | Op::DivU | Op::RemS | Op::RemU) && !f.ty(value).is_vector()
}

pub fn is_in(f: &Function) -> bool {
    f.values().any(|value| is_division(f, value))
}

pub fn optimize(old: &Function, cfg: &Cfg, b: &mut Builder, scratch: Arena) -> Result {
    let (ranges, mut rewriter) = (ranges(old, cfg, scratch)?, Rewriter::new(old, cfg, scratch)?);
    let (first_waiting, next_waiting) = waiting_lists(old, cfg, scratch)?;
    let inverses = scratch.filled(old.value_count(), Value::NONE)?;
    for &block in cfg.order() {
        if !rewriter.enter(b, block) {
            continue;
        }
        for &value in old.body(block) {
            if !is_division(old, value) {
                rewriter.copy(b, value)?;
                continue;
            }
            let (op, dividend) = (old[value].op, old.arg(value, 0));
            let (range, x, y) = (ranges[dividend.index()], rewriter.get(dividend), rewriter.get(old.arg(value, 1)));
            let new = match (b.constant(y), inverses[value.index()]) {
                (Some(divisor), _) if divisor != 0 => by_constant(b, op, x, range, divisor)?,
                (_, Value::NONE) => b.emit(op, old.ty(value), &[x, y], 0)?,
                (_, inverse) => by_inverse(b, op, (x, range), y, inverse)?,
            };
            rewriter.set(value, new);
        }
        let mut waiting = first_waiting[block.index()];
        while waiting != Value::NONE {
            inverses[waiting.index()] = invert(b, old[waiting].op, rewriter.get(old.arg(waiting, 1)))?;
            waiting = next_waiting[waiting.index()];
        }
        rewriter.copy_terminator(b, block)?;
    }
    Ok(())
}

/// A range for each value, from all the instructions that lead to it.
fn ranges<'a>(f: &Function, cfg: &Cfg, arena: Arena<'a>) -> Result<&'a [Range]> {
    let ranges = arena.filled(f.value_count(), Range::exactly(0))?;
    for &block in cfg.order() {
        for &value in f.values_of(block) {
            let (inst, args) = (&f[value], f.args(value));
            ranges[value.index()] = match *args {
                [] if let Some(least) = counts_up_from(f, cfg, value) => Range::new(least, inst.ty.lane().signed_max()),
                [first, ..] if inst.op.is_lanewise() => {
                    let mut operands = [Range::exactly(0); 3];
                    operands.iter_mut().zip(args).for_each(|(range, arg)| *range = ranges[arg.index()]);
                    transfer(inst.op, inst.ty, inst.imm, f.ty(first), &operands[..args.len()])
                }
                _ => range_of(f, value),
            };
        }
    }
    Ok(ranges)
}

/// The least that a loop's variable can be, if it goes up by 1, and only while it is below something. It cannot wrap.
fn counts_up_from(f: &Function, cfg: &Cfg, param: Value) -> Option<i64> {
    let header = f[param].block;
    let (true, &[entry, latch]) = (f[param].op == Op::Param && cfg.is_header(header), cfg.preds(header)) else {
        return None;
    };
    let ([test], [counter, step]) =
        (f.matches(f[header].terminator, Op::Branch)?, f.matches(f.incoming(latch, param), Op::Add)?);
    let is_guarded = f.matches::<2>(test, Op::LtS)?[0] == param && cfg.dominates(f.successors(header)[0], latch);
    (is_guarded && counter == param && f.constant(step) == Some(1)).then(|| range_of(f, f.incoming(entry, param)).min)
}

/// For each block, the first division whose divisor is to be inverted at its end, and for each division the next.
fn waiting_lists<'a>(f: &Function, cfg: &Cfg, arena: Arena<'a>) -> Result<(&'a [Value], &'a [Value])> {
    let (first, next) = (arena.filled(f.block_count(), Value::NONE)?, arena.filled(f.value_count(), Value::NONE)?);
    for value in f.bodies(cfg.order()) {
        if is_division(f, value) {
            let (dividend, divisor, header) = (f.arg(value, 0), f.arg(value, 1), cfg.header(f[value].block));
            let is_invariant = |header: Block| header != Block::NONE && !cfg.is_in_loop(f[divisor].block, header);
            // Vectors divide narrower lanes as floats. And in a chain, the instruction is the quicker.
            let gains = f.ty(value).bits() >= 32
                && f.constant(divisor).is_none()
                && !is_carried(f, cfg, header, dividend, DEPTH);
            if gains && is_invariant(header) {
                let outer = cfg.outer(header);
                let before = cfg.idom(if is_invariant(outer) { outer } else { header });
                next[value.index()] = core::mem::replace(&mut first[before.index()], value);
            }
        }
    }
    Ok((first, next))
}

/// Whether `value` is made from a variable of the loop that is no counter.
fn is_carried(f: &Function, cfg: &Cfg, header: Block, value: Value, depth: u32) -> bool {
    let steps = |&latch: &Block| {
        let next = f.incoming(latch, value);
        matches!(f[next].op, Op::Add | Op::Sub) && f.args(next).contains(&value)
    };
    match f[value].op {
        Op::Param => f[value].block == header && !cfg.preds(header).last().is_some_and(steps),
        op => {
            depth > 0 && op.is_lanewise() && f.args(value).iter().any(|&arg| is_carried(f, cfg, header, arg, depth - 1))
        }
    }
}

fn is_signed(op: Op) -> bool {
    matches!(op, Op::DivS | Op::RemS)
}

fn magnitude(b: &mut Builder, op: Op, value: Value) -> Result<Value> {
    if is_signed(op) { b.unary(Op::Abs, value) } else { Ok(value) }
}

/// The division's own check comes later, so a divisor of 0 must do no harm here.
fn invert(b: &mut Builder, op: Op, divisor: Value) -> Result<Value> {
    let (all, divisor) = (b.make_const(b.ty(divisor), -1)?, magnitude(b, op, divisor)?);
    let divisor = b.binary_const(Op::MaxU, divisor, 1)?;
    b.binary(Op::DivU, all, divisor)
}

/// Divides the magnitudes, and then gives the result its sign. That of `MIN` is itself, read as unsigned.
#[inline(never)]
fn by_inverse(b: &mut Builder, op: Op, (x, range): (Value, Range), y: Value, inverse: Value) -> Result<Value> {
    let (dividend, divisor) = (if range.is_non_negative() { x } else { magnitude(b, op, x)? }, magnitude(b, op, y)?);
    let estimate = b.binary(Op::MulHighU, dividend, inverse)?;
    let multiple = b.binary(Op::Mul, estimate, divisor)?;
    let rest = b.binary(Op::Sub, dividend, multiple)?;
    let sign_of_x = if range.is_non_negative() { b.make_const(b.ty(x), 0)? } else { x };
    let (result, signed_like) = if matches!(op, Op::RemS | Op::RemU) {
        // If there is no `d` to take, the difference wraps to something larger.
        let less = b.binary(Op::Sub, rest, divisor)?;
        (b.binary(Op::MinU, rest, less)?, sign_of_x)
    } else {
        let is_short = b.binary(Op::LeU, divisor, rest)?;
        let missing = b.convert(Op::ExtendU, is_short, b.ty(x).lane())?;
        (b.binary(Op::Add, estimate, missing)?, b.binary(Op::Xor, sign_of_x, y)?)
    };
    if !is_signed(op) {
        return Ok(result);
    }
    let sign = b.binary_const(Op::ShrS, signed_like, i64::from(b.ty(x).bits() - 1))?;
    let flipped = b.binary(Op::Xor, result, sign)?;
    b.binary(Op::Sub, flipped, sign)
}
