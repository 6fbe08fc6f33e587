//! Vectors that are put together and taken apart again.

use super::{Folded, UNCHANGED};
use crate::ir::eval::pattern_entry;
use crate::ir::{Builder, Op, Type, Value};

#[inline(never)]
pub fn fold(b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> Folded {
    let Some(&first) = args.first() else { return UNCHANGED };
    let are_alike = || args.iter().all(|&arg| arg == first);
    match (op, b[first].op) {
        (Op::Bitcast | Op::Concat | Op::Part, _) if b.ty(first) == ty => Ok(first),
        (Op::Bitcast, Op::Bitcast) => b.typed(op, ty, b.arg(first, 0)),
        (Op::Build, _) if are_alike() => b.typed(Op::Splat, ty, first),
        (Op::Concat | Op::Shuffle, Op::Splat) if are_alike() => b.typed(Op::Splat, ty, b.arg(first, 0)),
        (Op::Concat, Op::Part) => rejoin(b, ty, args),
        (Op::Extract | Op::Part, _) => take(b, op, ty, first, imm as u32),
        (Op::Shuffle, _) => shuffle(b, ty, first, args[1], imm),
        (Op::Compress, Op::Const) => Ok(args[1]),
        (Op::Any, Op::Splat) => Ok(b.arg(first, 0)),
        (Op::Any | Op::MaskBits, Op::ResizeMask) => b.typed(op, ty, b.arg(first, 0)),
        (Op::MaskFromBits, Op::MaskBits) if b.ty(b.arg(first, 0)).lanes() == ty.lanes() => {
            b.convert(Op::ResizeMask, b.arg(first, 0), ty.lane())
        }
        _ => UNCHANGED,
    }
}

/// An `Extract` or a `Part`, from lane `at` on.
fn take(b: &mut Builder, op: Op, ty: Type, vector: Value, at: u32) -> Folded {
    let sources = b.args(vector);
    let (source, at) = match b[vector].op {
        Op::Splat if op == Op::Part => return b.typed(Op::Splat, ty, sources[0]),
        Op::Splat => return Ok(sources[0]),
        Op::Build if op == Op::Extract => return Ok(sources[at as usize]),
        Op::Part => (sources[0], at + b[vector].imm as u32),
        Op::Concat if b.ty(sources[0]).lanes() >= ty.lanes() => {
            let each = b.ty(sources[0]).lanes();
            (sources[(at / each) as usize], at % each)
        }
        Op::Shuffle if op == Op::Extract => {
            let each = b.ty(sources[0]).lanes();
            let Some(lane) = b.pattern(vector).nth(at as usize).filter(|&lane| lane != Op::ANY_LANE) else {
                return UNCHANGED;
            };
            (sources[(lane / each) as usize], lane % each)
        }
        _ => return UNCHANGED,
    };
    b.emit(op, ty, &[source], at.into())
}

/// Parts of one vector that follow each other are a larger part.
fn rejoin(b: &mut Builder, ty: Type, parts: &[Value]) -> Folded {
    let (whole, start, each) = (b.arg(parts[0], 0), b[parts[0]].imm, i64::from(b.ty(parts[0]).lanes()));
    let follows =
        |(k, &part): (i64, &Value)| b.matches(part, Op::Part) == Some([whole]) && b[part].imm == start + k * each;
    let is_part = start % i64::from(ty.lanes()) == 0 && (0..).zip(parts).all(follows);
    if is_part { b.emit(Op::Part, ty, &[whole], start) } else { UNCHANGED }
}

/// Drops an operand that no lane comes from, and finds shuffles, or pairs of them, that move nothing.
fn shuffle(b: &mut Builder, ty: Type, x: Value, y: Value, table: i64) -> Folded {
    let (each, table) = (b.ty(x).lanes(), b.table(table));
    let lane = move |k: u32| pattern_entry(table, k);
    let lanes = || (0..ty.lanes()).map(lane);
    if lanes().any(|lane| lane == Op::ANY_LANE) {
        return UNCHANGED;
    }
    let (uses_x, uses_y) = (lanes().any(|lane| lane < each), lanes().any(|lane| lane >= each));
    if x != y && uses_x && uses_y {
        return UNCHANGED;
    }
    let only = if uses_x { x } else { y };
    if x != y || uses_y {
        return b.shuffle(only, only, ty.lanes(), &|k| lane(k) % each);
    }
    if let Some(start) = run(ty, lane) {
        return b.emit(Op::Part, ty, &[x], start.into());
    }
    let Some(sources) = b.matches::<2>(x, Op::Shuffle) else { return UNCHANGED };
    let (inner, each) = (b.data(x), b.ty(sources[0]).lanes());
    let start = run(ty, |k| pattern_entry(inner, lane(k))).filter(|_| ty.lanes() <= each);
    start.map_or(UNCHANGED, |start| b.emit(Op::Part, ty, &[sources[(start / each) as usize]], (start % each).into()))
}

/// Where the lanes start, if they are those of a `Part`.
fn run(ty: Type, lane: impl Fn(u32) -> u32) -> Option<u32> {
    Some(lane(0)).filter(|&start| start.is_multiple_of(ty.lanes()) && (1..ty.lanes()).all(|k| lane(k) == start + k))
}
