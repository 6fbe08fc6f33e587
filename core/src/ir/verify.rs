//! Checks that a function is well formed: its types, its edges, and that definitions dominate uses.

use super::{Address, Block, Cfg, Effect, Exit, Function, Lane, Op, Shape, Type, Value};
use crate::arena::Arena;
use crate::error;
use crate::error::Result;

macro_rules! ensure {
    ($condition:expr, $message:literal) => {
        if !$condition {
            return Err(error!(InternalError, concat!("invalid IR: ", $message)));
        }
    };
}

/// Verifies the reachable blocks of a finished function. The site of the error is the number of the faulty instruction.
pub fn verify(f: &Function, scratch: Arena) -> Result {
    scratch.scoped(|scratch| {
        let cfg = &Cfg::new(f, scratch).map_err(|stopped| scratch.cause(stopped))?;
        let check =
            |value: Value| check_uses(f, cfg, value).and_then(|()| check_types(f, value)).map_err(|e| e.at(value.0));
        for &block in cfg.order() {
            check_edges(f, cfg, block).map_err(|error| error.at(f[block].terminator.0))?;
            f.instructions(block).iter().try_for_each(|&value| check(value))?;
        }
        Ok(())
    })
}

fn check_edges(f: &Function, cfg: &Cfg, block: Block) -> Result {
    let end = f[block].terminator;
    ensure!(end != Value::NONE, "a reachable block has no terminator");
    ensure!(block != Block::ENTRY || cfg.preds(block).is_empty(), "an edge leads to the entry");
    match *f.successors(block) {
        [to] => {
            let (params, args) = (f.params(to), f.args(end));
            ensure!(params.len() == args.len(), "a jump has the wrong number of arguments");
            let fits = |(&param, &arg): (&Value, &Value)| arg.index() < f.value_count() && f.ty(param) == f.ty(arg);
            ensure!(params.iter().zip(args).all(fits), "a jump has an argument of the wrong type");
        }
        ref targets => {
            ensure!(targets.iter().all(|&to| cfg.preds(to).len() == 1), "an edge is critical");
            ensure!(targets.iter().all(|&to| f.params(to).is_empty()), "a branch leads to parameters");
        }
    }
    Ok(())
}

#[inline(never)]
fn check_uses(f: &Function, cfg: &Cfg, value: Value) -> Result {
    let inst = &f[value];
    for &arg in f.args(value) {
        ensure!(arg.index() < f.value_count(), "an operand does not exist");
        ensure!(f.ty(arg) != Type::VOID, "an operand gives no value");
        let is_before = arg < value || inst.op.effect() == Effect::Ends;
        let dominates = if f[arg].block == inst.block { is_before } else { cfg.dominates(f[arg].block, inst.block) };
        ensure!(dominates, "a definition does not dominate its use");
    }
    ensure!(f.own_args(value).iter().all(|&arg| f[arg].op != Op::LazyBox), "a lazy box is used outside a state");
    let is_argument = matches!(inst.op, Op::Argument | Op::SegmentBase | Op::SegmentLen | Op::SegmentWritable);
    ensure!(!is_argument || inst.block == Block::ENTRY, "an argument is read outside the entry block");
    Ok(())
}

/// Checks one instruction against the table of operations.
fn check_types(f: &Function, value: Value) -> Result {
    let (op, ty, args) = (f[value].op, f.ty(value), f.args(value));
    ensure!(ty.lanes() <= Type::MAX_LANES && ty.is_mask() == (ty.is_truth() && ty.is_vector()), "a type is malformed");
    let all = |count: u8, of: Type| args.len() == usize::from(count) && args.iter().all(|&arg| f.ty(arg) == of);
    let first = args.first().map_or(Type::VOID, |&arg| f.ty(arg));
    let fits = match op.shape() {
        Shape::Int(count) => ty.is_int() && all(count, ty),
        Shape::Bits(count) => (ty.is_int() || ty.is_truth()) && all(count, ty),
        Shape::Float(count) => ty.is_float() && all(count, ty),
        Shape::IntTest => {
            let is_identity = matches!(op, Op::Eq | Op::Ne) && (first.is_truth() || first.is_box());
            (first.is_int() || is_identity) && all(2, first) && ty == first.condition()
        }
        Shape::FloatTest => first.is_float() && all(2, first) && ty == first.condition(),
        Shape::Convert => args.len() == 1 && first.lanes() == ty.lanes() && converts(op, first, ty),
        Shape::Select => matches!(*args, [_, a, b] if first == ty.condition() && f.ty(a) == ty && f.ty(b) == ty),
        Shape::Partial => {
            let count = if matches!(op, Op::SumS | Op::SumU) { 2 } else { 3 };
            let narrow = args.last().map_or(Type::VOID, |&arg| f.ty(arg));
            let is_narrower = narrow.is_int() && narrow.bits() == ty.bits() && narrow.lanes() > ty.lanes();
            ty.is_int() && first == ty && args.len() == count && f.ty(args[1]) == narrow && is_narrower
        }
        Shape::Other if op.has_exit() => return check_exit(f, value),
        Shape::Other => fits_vector(f, value).unwrap_or_else(|| fits_other(f, value)),
    };
    ensure!(fits, "an instruction's types or immediate do not fit its operation");
    Ok(())
}

#[inline(never)]
fn converts(op: Op, from: Type, to: Type) -> bool {
    let (ints, widens) = (from.is_int() && to.is_int(), from.lane_bits() < to.lane_bits());
    match op {
        Op::ExtendS => ints && widens,
        Op::ExtendU => ints && widens || from == Type::BOOL && to.is_int(),
        Op::Narrow | Op::NarrowSatS | Op::NarrowSatU => ints && from.lane_bits() > to.lane_bits(),
        Op::FloatToFloat => from.is_float() && to.is_float() && from != to,
        Op::IntToFloatS | Op::IntToFloatU => from.is_int() && to.is_float(),
        Op::MaskToLanes => from.is_mask() && to == from.as_int(),
        Op::LanesToMask => to.is_mask() && from == to.as_int(),
        Op::ResizeMask => from.is_mask() && to.is_mask() && from != to,
        _ => from.is_float() && to.is_int(),
    }
}

fn is_number(ty: Type) -> bool {
    ty.is_int() || ty.is_float()
}

/// For the operations that make vectors or take them apart.
fn fits_vector(f: &Function, value: Value) -> Option<bool> {
    let (ty, imm, args) = (f.ty(value), f[value].imm, f.args(value));
    let first = args.first().map_or(Type::VOID, |&arg| f.ty(arg));
    let alike = |count: u32| args.len() == count as usize && args.iter().all(|&arg| f.ty(arg) == first);
    let same_lanes = first.is_vector() && ty.is_vector() && first.lane() == ty.lane();
    let is_lane = (0..i64::from(first.lanes())).contains(&imm);
    let numbered = Op::ALL.get(imm as usize).copied().unwrap_or(Op::Const);
    Some(match f[value].op {
        Op::Lanes => alike(0) && ty.is_vector() && is_number(ty) && f.data(value).len() == ty.bytes() as usize,
        Op::Bitcast => {
            let is_same_shape = first.bits() == ty.bits() && first.is_vector() == ty.is_vector();
            alike(1) && is_number(first) && is_number(ty) && is_same_shape
        }
        Op::Splat => alike(1) && ty.is_vector() && first == ty.element(),
        Op::Build => alike(ty.lanes()) && ty.is_vector() && first == ty.element(),
        Op::Extract => alike(1) && first.is_vector() && ty == first.element() && is_lane,
        Op::Part => {
            alike(1) && same_lanes && ty.lanes() <= first.lanes() && is_lane && imm % i64::from(ty.lanes()) == 0
        }
        Op::Concat => same_lanes && alike(ty.lanes() / first.lanes()),
        Op::Pack => {
            let narrows = matches!(numbered, Op::Narrow | Op::NarrowSatS | Op::NarrowSatU | Op::ResizeMask);
            alike(2) && narrows && first.is_vector() && ty.lanes() == 2 * first.lanes() && ty.bits() == first.bits()
        }
        Op::Shuffle => {
            let mut pattern = f.pattern(value);
            alike(2)
                && same_lanes
                && pattern.len() == ty.lanes() as usize
                && pattern.all(|lane| lane < 2 * first.lanes() || lane == Op::ANY_LANE)
        }
        Op::Pad => alike(1) && ty.is_vector() && first.lane() == ty.lane() && first.lanes() <= ty.lanes(),
        Op::Lookup => alike(2) && first == ty && ty.lane() == Lane::I8 && ty.bits() >= Op::GROUP_BITS,
        Op::MixBits => {
            let fits = |rows: Type| rows.lane() == Lane::I64 && rows.bits() == ty.bits();
            matches!(*args, [_, matrices] if first == ty && ty.lane() == Lane::I8 && fits(f.ty(matrices)))
        }
        Op::Compress => matches!(*args, [_, vector] if ty.is_vector() && first == ty.condition() && f.ty(vector) == ty),
        Op::Reduce => {
            let is_float = matches!(numbered.shape(), Shape::Float(_));
            alike(1) && first.is_vector() && ty == first.element() && numbered.reduces() && is_float == ty.is_float()
        }
        Op::Prefix | Op::MaskFromBits => alike(1) && first == Type::I64 && ty.is_mask(),
        Op::Any => alike(1) && first.is_mask() && ty == Type::BOOL,
        Op::MaskBits => alike(1) && first.is_mask() && first.lanes() <= 64 && ty == Type::I64,
        Op::Unbox => alike(1) && first == ty.boxed() && ty.is_vector(),
        _ => return None,
    })
}

fn has_types(f: &Function, args: &[Value], types: &[Type]) -> bool {
    args.len() == types.len() && args.iter().zip(types).all(|(&arg, &ty)| f.ty(arg) == ty)
}

fn fits_other(f: &Function, value: Value) -> bool {
    const WORD: Type = Type::I64;
    let (ty, imm, args) = (f.ty(value), f[value].imm, f.args(value));
    let is = |operands: &[Type], result: Type| ty == result && has_types(f, args, operands);
    let accesses = |data: Type| is_number(data) && Address::unpack(imm).shift < 64;
    match f[value].op {
        Op::Const => args.is_empty() && ty != Type::VOID && (ty.is_box() || imm == ty.lane().normalize(imm)),
        Op::Param | Op::GetVar => args.is_empty() && ty != Type::VOID,
        Op::Argument => args.is_empty() && ty != Type::VOID && !ty.is_vector(),
        Op::SegmentBase | Op::SegmentLen | Op::SegmentWritable => is(&[], WORD),
        Op::NativeParam | Op::StackArea | Op::PayloadOffset => is(&[], WORD),
        Op::SetVar => args.len() == 1 && ty == Type::VOID,
        Op::Load => accesses(ty) && (is(&[WORD, WORD], ty) || is(&[WORD, WORD, ty.condition()], ty)),
        Op::Store => args.get(2).map(|&data| f.ty(data)).is_some_and(|data| {
            let (plain, masked) = ([WORD, WORD, data], [WORD, WORD, data, data.condition()]);
            accesses(data) && (is(&plain, Type::VOID) || is(&masked, Type::VOID))
        }),
        Op::Gather => {
            let by = |lane: Lane| is(&[WORD, ty.condition(), ty.with_lane(lane)], ty);
            accesses(ty) && ty.is_vector() && (by(Lane::I32) || by(Lane::I64))
        }
        Op::Fence | Op::Count | Op::Misspeculated => is(&[], Type::VOID),
        Op::Addressable => is(&[WORD, WORD], Type::BOOL),
        Op::Interrupted => is(&[], Type::BOOL),
        Op::LazyBox => matches!(args, [object, parts @ ..] if f.ty(*object) == WORD && !parts.is_empty()),
        Op::CallNative => (1..=7).contains(&args.len()) && args.iter().all(|&arg| f.ty(arg) == WORD),
        Op::Decline => is(&[WORD; 6], Type::VOID),
        Op::Branch => is(&[Type::BOOL], Type::VOID),
        Op::Return => args.len() <= 1 && args.iter().all(|&arg| !f.ty(arg).is_vector()),
        _ => ty == Type::VOID,
    }
}

fn check_exit(f: &Function, value: Value) -> Result {
    let (ty, exit) = (f.ty(value), Exit::unpack(f[value].imm));
    ensure!(usize::from(exit.state_at) <= f.args(value).len(), "an exit's state starts past its operands");
    let (operands, state) = f.args(value).split_at(exit.state_at.into());
    let are_scalars = |values: &[Value]| values.iter().all(|&arg| !f.ty(arg).is_vector());
    let fits = match f[value].op {
        Op::Check => ty == Type::VOID && has_types(f, operands, &[Type::BOOL, Type::I64, Type::I64, Type::I64]),
        Op::Service => operands.first().is_some_and(|&condition| f.ty(condition) == Type::BOOL),
        Op::Poll => ty == Type::VOID && operands.is_empty(),
        Op::Box => ty.is_box() && has_types(f, operands, &[ty.unboxed()]),
        Op::Allocate => ty == Type::I64,
        _ => are_scalars(operands) && !ty.is_vector(),
    };
    ensure!(fits, "an exit's operands do not fit its operation");
    let is_state = state.is_empty() || has_types(f, &state[..state.len().min(2)], &[Type::I32, Type::I32]);
    ensure!(is_state && are_scalars(state), "a state is malformed");
    Ok(())
}
