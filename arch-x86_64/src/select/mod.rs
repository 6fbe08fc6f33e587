//! Instruction selection. `rules` says what is accepted, at what cost, and which function here selects it.

mod compare;
mod constant;
mod convert;
mod draft;
mod float;
mod lanes;
mod mask;
mod mask_bits;
mod mask_lanes;
mod memory;
mod partial;
mod pattern;
mod predicate;
mod rules;
mod scalar;
mod shuffle;
mod shuffle_steps;
mod vector;

use draft::{Parts, Predicate};
use segjit_core::codegen::{Selector, VReg};
use segjit_core::ir::{Function, Op, Type, Value};
use segjit_core::stop::{Result, Stopped};

use crate::X86;
use crate::encode::Opcode;
use crate::inst::Inst;

/// For an operation that `cost` refuses. Core names the cause.
const REFUSED: Stopped = Stopped;

pub struct Select<'s, 'a> {
    x86: X86,
    s: &'s mut Selector<'a, Inst>,
    f: &'a Function<'a>,
    /// Off while a value is computed a second time, so that no load happens twice.
    fuses: bool,
    /// Only the lanes of this mask matter, so a load under the same mask may be fused.
    live_lanes: Option<(Value, Predicate)>,
    parts: Parts,
}

/// An instruction of the IR, with the opcode of its rule.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    value: Value,
    op: Op,
    ty: Type,
    operands: &'a [Value],
    /// The first three operands. Those that it lacks are `Value::NONE`.
    args: [Value; 3],
    imm: i64,
    opcode: Opcode,
    /// See [`operand_size`].
    size: u32,
}

/// The size of the instructions that compute a `ty`. Narrow scalars are computed in 32 bits.
fn operand_size(ty: Type) -> u32 {
    ty.bytes().max(if ty.is_vector() || ty.is_float() { 16 } else { 4 })
}

/// The place of a lane width in a family of opcodes: `b`, `w`, `d`, `q`.
fn lane_row(ty: Type) -> u32 {
    ty.lane().bytes().trailing_zeros()
}

/// Likewise in `ps`, `pd`, `ss`, `sd`.
fn float_row(ty: Type) -> u32 {
    u32::from(ty.lane_bits() == 64) + 2 * u32::from(!ty.is_vector())
}

impl<'s, 'a> Select<'s, 'a> {
    pub fn new(x86: X86, s: &'s mut Selector<'a, Inst>) -> Self {
        Select { x86, f: s.function(), s, fuses: true, live_lanes: None, parts: Parts::BLANK }
    }

    #[inline]
    pub fn value(&mut self, value: Value) -> Result<VReg> {
        let (inst, args) = (&self.f[value], self.f.args(value));
        let rule = self.rule_for(inst.op, inst.ty, args).ok_or(REFUSED)?;
        let size = operand_size(inst.ty);
        let mut node = Node {
            value,
            op: inst.op,
            ty: inst.ty,
            operands: args,
            args: [Value::NONE; 3],
            imm: inst.imm,
            opcode: rule.opcode,
            size,
        };
        node.args.iter_mut().zip(args).for_each(|(place, &arg)| *place = arg);
        let may_absorb = rule.takes_predicate && self.has_avx512() && self.live_lanes.is_none();
        match may_absorb.then(|| self.mask_to_absorb(&node)).flatten() {
            Some((mask, predicate)) => self.under(mask, predicate, |s| (rule.select)(s, &node)),
            None => (rule.select)(self, &node),
        }
    }

    /// Asks as `legalize` does.
    #[inline(always)]
    fn rule_for(&self, op: Op, ty: Type, args: &[Value]) -> Option<rules::Rule> {
        self.x86.rule(op, ty, || {
            let Some(last) = args.last().map(|&last| &self.f[last]) else { return ty };
            if op.is_shift() && matches!(last.op, Op::Const | Op::Splat) { ty.element() } else { last.ty }
        })
    }

    fn has_avx512(&self) -> bool {
        self.x86.has_avx512()
    }

    fn reg(&mut self, value: Value) -> VReg {
        self.s.reg(value)
    }

    #[inline]
    fn may_fuse(&self, value: Value) -> bool {
        self.fuses && self.s.may_fuse(value)
    }

    /// The operands of `value`, if it is an `op` that may become part of the instruction being selected.
    #[inline]
    fn fused<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.f.matches(value, op).filter(|_| self.may_fuse(value))
    }

    fn is_zero(&self, value: Value) -> bool {
        self.f.constant(value) == Some(0)
    }

    /// A constant that fits an immediate.
    fn imm32(&self, value: Value) -> Option<i64> {
        self.f.constant(value).filter(|&bits| i32::try_from(bits).is_ok())
    }
}

/// The operand's register holds the result already.
fn same(s: &mut Select, n: &Node) -> Result<VReg> {
    Ok(s.reg(n.args[0]))
}
