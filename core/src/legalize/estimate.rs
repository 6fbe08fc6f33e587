//! What an operation costs once it is legal, found by running its expansion with no output.

use super::convert::{self, Sources};
use super::emitter::Emitter;
use super::term::Term;
use super::{lanes, masks, memory};
use crate::costs::{Cost, Costs};
use crate::ir::{Address, Op, Shape, Type};

/// What stands for "cannot be done". Many can be added without overflow.
const PROHIBITIVE: Cost = 1 << 16;

/// Roughly what `op` costs at any width, once it is split and expanded.
///
/// `operand` is as for [`Costs::cost`]: scalar for a shift by a uniform count. A reducing operation with a scalar
/// result and a vector operand stands for its `Reduce`. A `Shuffle` is taken to read the registers of its operand
/// evenly, and a `Load` or a `Store` to have no mask.
pub fn estimate(costs: &dyn Costs, op: Op, result: Type, operand: Type) -> Cost {
    if !result.is_vector() && !operand.is_vector() {
        match costs.cost(op, result, operand) {
            None if op.is_lanewise() => {}
            cost => return cost.unwrap_or(1),
        }
    }
    if matches!(op.shape(), Shape::Int(_) | Shape::Bits(_) | Shape::Float(_)) && result == operand {
        let registers = result.bits().div_ceil(costs.vector_bits());
        let ty = result.with_lanes(result.lanes() >> registers.ilog2());
        if let Some(cost) = costs.cost(op, ty, ty) {
            return registers * cost;
        }
    }
    let e = &Emitter::new(costs, None);
    let (ty, from) = (e.register(result), e.register(operand));
    let (parts, sources) = (e.registers(result) as u32, e.registers(operand) as u32);
    let x = e.unknown(from);
    let times = match op {
        Op::Const | Op::Lanes | Op::Bitcast => return 0,
        Op::Part | Op::Concat if result.bits().min(operand.bits()) >= e.register_bits => return 0,
        Op::Load | Op::Store | Op::Part | Op::Concat => {
            return parts.max(sources) * costs.cost(op, ty, from).unwrap_or(1);
        }
        Op::Shuffle => return parts.max(sources.saturating_sub(parts)) * costs.cost(op, from, from).unwrap_or(1),
        Op::Reduce | Op::Any => return fold(e, op, if op == Op::Any { Op::Or } else { adding(from) }, x, sources),
        _ if op.reduces() && !result.is_vector() && operand.is_vector() => return fold(e, Op::Reduce, op, x, sources),
        Op::Extract | Op::Splat => {
            e.emit(op, ty, &[x], 0);
            1
        }
        _ => {
            one_part(e, op, ty, x, operand.lanes());
            if result.is_vector() { parts } else { sources }
        }
    };
    total(e, times)
}

fn total(e: &Emitter, times: u32) -> Cost {
    e.status().map_or(PROHIBITIVE, |()| times * e.spent())
}

fn adding(ty: Type) -> Op {
    if ty.is_mask() {
        Op::Or
    } else if ty.is_float() {
        Op::FAdd
    } else {
        Op::Add
    }
}

fn fold<'e>(e: &'e Emitter<'e>, op: Op, by: Op, x: Term<'e>, sources: u32) -> Cost {
    x.binary(by, x);
    let step = e.spent();
    e.emit(op, x.ty().element(), &[x], by as i64);
    total(e, 1) - step + (sources - 1) * step
}

fn one_part<'e>(e: &'e Emitter<'e>, op: Op, ty: Type, x: Term<'e>, operand_lanes: u32) -> Term<'e> {
    let (same, piece) =
        (e.unknown(ty), || x.part(x.ty().lanes().saturating_sub(ty.lanes()), ty.lanes().min(x.ty().lanes())));
    let count = match op.shape() {
        Shape::Convert if operand_lanes >= ty.lanes() => {
            return convert::convert(
                op,
                ty,
                (0..ty.lanes().div_ceil(x.ty().lanes())).map(|_| piece()).collect::<Sources>(),
            );
        }
        Shape::Select => return e.unknown(ty.condition()).select(same, same),
        Shape::Int(_) if ty.is_vector() && !x.ty().is_vector() => return e.apply(op, ty, &[same, same.like(3)]),
        Shape::Int(count) | Shape::Bits(count) | Shape::Float(count) => count,
        Shape::IntTest | Shape::FloatTest => 2,
        Shape::Partial if matches!(op, Op::SumS | Op::SumU) => return e.emit(op, ty, &[same, x], 0),
        Shape::Partial => return e.emit(op, ty, &[same, x, x], 0),
        Shape::Convert | Shape::Other => match op {
            Op::Prefix => return masks::prefix(ty, x, 0, ty.lanes()),
            Op::Build => return lanes::build(e, ty, 0, &|_| x),
            Op::Compress => return e.emit(op, ty, &[e.unknown(ty.condition()), same], 0),
            Op::Gather => {
                let (lanes, all) = (ty.lanes().min(x.ty().lanes()), |ty: Type| e.constant(ty.condition(), 1));
                let (part, indices) = (ty.with_lanes(lanes), e.unknown(x.ty().with_lanes(lanes)));
                let gather = |_| memory::gather(part, e.unknown(Type::I64), all(part), indices, Address::default());
                return (0..ty.lanes() / lanes).map(gather).fold(same, |_, part| part);
            }
            _ => 1,
        },
    };
    e.apply(op, ty, &[x; 3][..count.into()])
}
