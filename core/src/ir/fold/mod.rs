//! Folding, applied by the builder to each instruction without effects before it is numbered.
//!
//! Later passes rely on these forms:
//! - a constant is on the right of an operation that commutes, and `x - c` is `x + -c`;
//! - in a scalar tree of sums, and of products and shifts by constants, the constant term is outermost;
//! - a product by a power of two is a shift, and after `opt::division` no division is by a constant;
//! - the constant terms of an address are in its offset;
//! - no `Not` has an integer comparison as its operand.
//!
//! Rules make new instructions through the builder, which folds them too, but only to a fixed depth.

mod address;
mod arithmetic;
mod convert;
pub mod divide;
mod float;
mod logic;
#[cfg(test)]
mod tests;
mod vector;

pub use address::emit_access;

use crate::ir::{Builder, Function, Op, Shape, Type, Value, eval};
use crate::stop::Result;

/// What a rule gives: the value to use instead, or `UNCHANGED`. With no `Option`, a rule can end in a tail call.
type Folded = Result<Value>;

/// The rule does not apply.
const UNCHANGED: Folded = Ok(Value::NONE);

/// A value that equals the instruction described, or `Value::NONE` if there is no simpler or more canonical one.
#[inline]
pub fn fold(b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> Folded {
    let is_constant = |&arg: &Value| matches!(b[arg].op, Op::Const | Op::Lanes);
    if args.iter().all(is_constant) && eval::evaluates(op) {
        return evaluate(b, op, ty, args, imm);
    }
    match (op.shape(), args) {
        (Shape::Other, _) if op == Op::Load => emit_access(b, op, ty, args, imm),
        (Shape::Other | Shape::Partial, _) => vector::fold(b, op, ty, args, imm),
        (Shape::Convert, &[x]) => convert::fold(b, op, ty, x),
        (Shape::Select, &[condition, then, otherwise]) => logic::select(b, ty, condition, then, otherwise),
        (Shape::Float(_), &[x]) => float::unary(b, op, x),
        (_, &[x]) => logic::unary(b, op, x),
        // A difference with an immediate is a remainder, and would lose its range in another form.
        _ if imm != 0 => UNCHANGED,
        (_, &[x, y]) if op.commutes() && rank(b, x) > rank(b, y) => match binary(b, op, ty, y, x)? {
            Value::NONE => b.number(op, ty, &[y, x], 0),
            simpler => Ok(simpler),
        },
        (_, &[x, y]) => binary(b, op, ty, x, y),
        _ => UNCHANGED,
    }
}

/// The order of the operands of an operation that commutes.
fn rank(f: &Function, value: Value) -> u32 {
    if f[value].op == Op::Const { u32::MAX } else { value.0 }
}

fn binary(b: &mut Builder, op: Op, ty: Type, x: Value, y: Value) -> Folded {
    match op {
        Op::Add | Op::Sub => arithmetic::sum(b, op, ty, x, y),
        Op::Mul => arithmetic::product(b, ty, x, y),
        _ if op.is_shift() => arithmetic::shift(b, op, ty, x, y),
        Op::MinS | Op::MinU | Op::MaxS | Op::MaxU => arithmetic::extreme(b, op, ty, x, y),
        Op::DivS | Op::DivU | Op::RemS | Op::RemU => divide::fold(b, op, x, y),
        Op::And | Op::Or | Op::Xor => logic::bitwise(b, op, ty, x, y),
        _ if op.shape() == Shape::IntTest => logic::test(b, op, ty, x, y),
        _ if ty.is_float() => float::binary(b, op, ty, x, y),
        _ => UNCHANGED,
    }
}

/// The other operand and the constant, if `value` is an `op` by a constant.
#[inline]
fn by_constant(f: &Function, value: Value, op: Op) -> Option<(Value, i64)> {
    let [x, constant] = f.matches(value, op)?;
    Some((x, f.constant(constant)?))
}

struct Constants<'f>(&'f Function<'f>, &'f [Value]);

impl eval::Operands for Constants<'_> {
    fn count(&self) -> usize {
        self.1.len()
    }

    fn ty(&self, operand: usize) -> Type {
        self.0.ty(self.1[operand])
    }

    fn lane(&self, operand: usize, lane: u32) -> i64 {
        self.0.lane_value(self.1[operand], lane)
    }
}

#[inline]
fn evaluate(b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> Folded {
    match op {
        _ if ty.is_box() => UNCHANGED,
        _ if (op.is_lanewise() || op == Op::Splat) && args.iter().all(|&arg| b[arg].op == Op::Const) => {
            let last = args.len() - 1;
            let bits = [b[args[0]].imm, b[args[last.min(1)]].imm, b[args[last]].imm];
            b.make_const(ty, eval::lane(op, ty.lane(), b.ty(args[last]).lane(), bits))
        }
        _ => evaluate_lanes(b, op, ty, args, imm),
    }
}

/// A mask can only be a constant if all its lanes are alike.
#[inline(never)]
fn evaluate_lanes(b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> Folded {
    const LARGEST_TABLE: usize = 512;
    let data = if op.has_data() { b.table(imm) } else { &[] };
    let lane = |k: u32| eval::result_lane(op, ty, imm, data, &Constants(b, args), k);
    let first = lane(0);
    if (1..ty.lanes()).all(|k| lane(k) == first) {
        return b.make_const(ty, first);
    }
    if op == Op::Lanes || ty.is_mask() || ty.bytes() as usize > LARGEST_TABLE {
        return UNCHANGED;
    }
    let mut bytes = [0; LARGEST_TABLE];
    for (k, place) in (0..ty.lanes()).zip(bytes.chunks_mut(ty.lane().bytes() as usize)) {
        place.copy_from_slice(&lane(k).to_le_bytes()[..place.len()]);
    }
    let table = b.intern(&bytes[..ty.bytes() as usize])?;
    b.number(Op::Lanes, ty, &[], table)
}
