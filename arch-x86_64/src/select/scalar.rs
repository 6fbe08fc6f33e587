//! Integer arithmetic in general registers.

use segjit_core::codegen::{Kind, Reg, VReg};
use segjit_core::ir::ranges::range_of;
use segjit_core::ir::{Op, Type, Value};
use segjit_core::stop::Result;

use super::compare;
use super::{Node, Select};
use crate::encode::Opcode::{self, *};
use crate::encode::{RAX, RCX, RDX};
use crate::inst::Recipe;

impl Select<'_, '_> {
    fn lea(&mut self, size: u32, base: Option<Value>, index: Option<(Value, u8)>, offset: i32) -> Result<VReg> {
        self.draft(Lea, size).sum(base, index, offset).general()
    }

    /// `opcode` is a two-address operation that commutes.
    fn commuting(&mut self, opcode: Opcode, n: &Node) -> Result<VReg> {
        let (a, b) = self.memory_last(n.args[0], n.args[1]);
        self.on_both(opcode, n.size, a, b).recipe(Recipe::ThreeAddress).general()
    }

    fn in_place(&mut self, opcode: Opcode, size: u32, value: Value, imm: i64) -> Result<VReg> {
        self.draft(opcode, size).imm(imm).over(value).general()
    }

    /// Whether the register of a narrow scalar is known to be zero above it. The functions here see to that.
    fn is_zero_extended(&self, value: Value, depth: u32) -> bool {
        use Op::*;
        let (inst, args) = (&self.f[value], self.f.args(value));
        let is_clean = |&arg: &Value| match self.f.constant(arg) {
            Some(bits) => bits >= 0,
            None => depth > 0 && (self.f.ty(arg) == Type::I64 || self.is_zero_extended(arg, depth - 1)),
        };
        match inst.op {
            Load | Any => true,
            op if op.is_test() => true,
            ExtendU => true,
            And | Or | Xor if inst.ty.bits() < 32 => args.iter().all(is_clean),
            Narrow => is_clean(&args[0]) && range_of(self.f, args[0]).fits_unsigned(inst.ty.bits()),
            Add | Sub | Mul | And | Or | Xor | Shl | ShrS | ShrU | Rotl | Popcount | Clz | Ctz | Select | MinS
            | MinU | MaxS | MaxU | DivU | RemU | MulHighU | ExtendS | Extract => inst.ty == Type::I32,
            _ => false,
        }
    }
}

pub fn add(s: &mut Select, n: &Node) -> Result<VReg> {
    let (a, b) = (n.args[0], n.args[1]);
    let (base, index, offset) = if let Some(offset) = s.imm32(b) {
        match (s.fused(a, Op::Add), s.scaled(a)) {
            (Some([x, y]), _) if s.base_and_index(x, y).1.1 > 0 || !s.is_in_memory(x) && !s.is_in_memory(y) => {
                let (base, index) = s.base_and_index(x, y);
                (Some(base), Some(index), offset)
            }
            (_, Some((index, 1))) => (Some(index), Some((index, 0)), offset),
            (_, Some(index)) => (None, Some(index), offset),
            _ => (Some(a), None, offset),
        }
    } else if let (base, index @ (_, 1..)) = s.base_and_index(a, b) {
        (Some(base), Some(index), 0)
    } else {
        return s.commuting(Add, n);
    };
    s.lea(n.size, base, index, offset as i32)
}

pub fn subtract(s: &mut Select, n: &Node) -> Result<VReg> {
    match (s.f.constant(n.args[0]), s.imm32(n.args[1])) {
        (Some(0), _) => s.in_place(Neg, n.size, n.args[1], 0),
        (_, Some(imm)) => s.in_place(SubImm, n.size, n.args[0], imm),
        _ => s.on(Sub, n.size, n.args[1]).over(n.args[0]).general(),
    }
}

pub fn multiply(s: &mut Select, n: &Node) -> Result<VReg> {
    let (a, size) = (n.args[0], n.size);
    match s.imm32(n.args[1]) {
        None => s.commuting(Imul, n),
        Some(factor @ (3 | 5 | 9)) => s.lea(size, Some(a), Some((a, factor.ilog2() as u8)), 0),
        // A cycle less than a multiplication, which counts where a loop carries the product.
        Some(factor @ 7..) if (factor + 1).count_ones() == 1 && s.f[a].op == Op::Param => {
            let shifted = s.in_place(ShlImm, size, a, (factor + 1).ilog2().into())?;
            s.draft(Sub, size).read(a).over(shifted).general()
        }
        Some(factor) => s.on(ImulImm, size, a).imm(factor).general(),
    }
}

pub fn and(s: &mut Select, n: &Node) -> Result<VReg> {
    let (a, b) = (n.args[0], n.args[1]);
    let (opcode, size) = match s.f.constant(b) {
        Some(0xFF) => (MovzxByte, 4),
        Some(0xFFFF) => (MovzxWord, 4),
        Some(0xFFFF_FFFF) => (Mov, 4),
        Some(bits @ 0..=0xFFFF_FFFF) => return s.in_place(AndImm, 4, a, bits),
        Some(_) => return logic(s, &Node { opcode: And, ..*n }),
        None if s.fused(b, Op::Add).is_some_and(|[x, step]| x == a && s.f.constant(step) == Some(-1)) => (Blsr, n.size),
        None => {
            let inverted = |x, y| s.fused(x, Op::Not).map(|[x]| (x, y));
            let Some((inverted, other)) = inverted(a, b).or(inverted(b, a)) else { return s.commuting(And, n) };
            return s.on_both(Andn, n.size, inverted, other).general();
        }
    };
    s.draft(opcode, size).read_any(a).general()
}

/// The form with an immediate is two rows below the opcode.
pub fn logic(s: &mut Select, n: &Node) -> Result<VReg> {
    match s.imm32(n.args[1]) {
        Some(imm) => s.in_place(n.opcode.plus(2), n.size, n.args[0], imm),
        None => s.commuting(n.opcode, n),
    }
}

/// The sign clears a negative value a cycle sooner than a comparison and a conditional move do.
pub fn signed_maximum(s: &mut Select, n: &Node) -> Result<VReg> {
    if !s.is_zero(n.args[1]) || n.ty.bits() < 32 {
        return compare::extreme(s, n);
    }
    let sign = s.in_place(SarImm, n.size, n.args[0], i64::from(n.ty.bits() - 1))?;
    s.draft(Andn, n.size).read(sign).read(n.args[0]).general()
}

pub fn not(s: &mut Select, n: &Node) -> Result<VReg> {
    if n.ty != Type::BOOL { s.in_place(Not, n.size, n.args[0], 0) } else { compare::set(s, n) }
}

pub fn shift(s: &mut Select, n: &Node) -> Result<VReg> {
    let (value, count, size, most) = (n.args[0], n.args[1], n.size, i64::from(n.ty.bits() - 1));
    let count = match s.f.constant(count).map(|count| count & most) {
        Some(count @ 1..=3) if n.op == Op::Shl => {
            let (base, shift) = if count == 1 { (Some(value), 0) } else { (None, count as u8) };
            return s.lea(size, base, Some((value, shift)), 0);
        }
        Some(count)
            if n.op == Op::ShrU
                && size == 4
                && let Some(whole) = upper_half_of(s, value) =>
        {
            return s.in_place(n.opcode, 8, whole, 32 + count);
        }
        Some(count) => return s.in_place(n.opcode, size, value, count),
        None if n.ty.bits() < 32 && !range_of(s.f, count).fits_unsigned(n.ty.bits().ilog2()) => {
            s.in_place(AndImm, 4, count, most)?
        }
        None if n.ty.bits() < 32 => s.reg(count),
        None => s.reg(unmasked(s, count, most)),
    };
    let opcode = match n.op {
        Op::Shl => Shlx,
        Op::ShrS => Sarx,
        _ => Shrx,
    };
    s.on(opcode, size, value).read(count).general()
}

/// A division by a constant shifts the upper half of a product.
fn upper_half_of(s: &Select, half: Value) -> Option<Value> {
    let [whole, count] = s.fused(half, Op::Narrow).and_then(|[shifted]| s.fused(shifted, Op::ShrU))?;
    (s.f.constant(count) == Some(32)).then_some(whole)
}

/// The instruction masks its count by itself.
fn unmasked(s: &Select, count: Value, most: i64) -> Value {
    match s.fused(count, Op::And) {
        Some([bits, mask]) if s.f.constant(mask).is_some_and(|mask| mask & most == most) => bits,
        _ => count,
    }
}

pub fn rotate(s: &mut Select, n: &Node) -> Result<VReg> {
    let (value, size, most) = (n.args[0], n.ty.bytes(), i64::from(n.ty.bits() - 1));
    match s.f.constant(n.args[1]) {
        Some(count) if size < 4 => s.in_place(RolImm, size, value, count & most),
        Some(count) => s.on(Rorx, size, value).imm(count.wrapping_neg() & most).general(),
        None => {
            let (result, count) = (s.s.fresh(Kind::GENERAL), s.reg(unmasked(s, n.args[1], most)));
            s.draft(RolCl, size)
                .over(value)
                .emit(&[result.write()], &[count.read().fixed(Reg::general(RCX))])
                .map(|()| result)
        }
    }
}

pub fn multiply_high(s: &mut Select, n: &Node) -> Result<VReg> {
    // A constant is as cheap to make in the fixed register as in any other.
    let (a, b) = (s.reg(n.args[1]).read(), n.args[0]);
    if n.opcode == Mulx {
        let (high, low) = (s.s.fresh(Kind::GENERAL), s.s.fresh(Kind::GENERAL));
        return s.on(Mulx, n.size, b).emit(&[high.write(), low.write()], &[a.fixed(Reg::general(RDX))]).map(|()| high);
    }
    let ((high, in_rdx), (_, in_rax)) = (s.fixed_result(RDX, false), s.fixed_result(RAX, false));
    s.on(n.opcode, n.size, b).emit(&[], &[a.fixed(Reg::general(RAX)), in_rdx, in_rax]).map(|()| high)
}

pub fn divide(s: &mut Select, n: &Node) -> Result<VReg> {
    let ((quotient, in_rax), (remainder, in_rdx)) = (s.fixed_result(RAX, false), s.fixed_result(RDX, true));
    let dividend = s.reg(n.args[0]).read().fixed(Reg::general(RAX));
    s.draft(n.opcode, n.size).recipe(Recipe::Divide).read_any(n.args[1]).emit(&[], &[dividend, in_rax, in_rdx])?;
    Ok(if matches!(n.op, Op::DivU | Op::DivUncheckedS) { quotient } else { remainder })
}

/// The result tends to get the operand's register, which hides the false dependency of older Intel cores.
pub fn count(s: &mut Select, n: &Node) -> Result<VReg> {
    s.on(n.opcode, n.size, n.args[0]).general()
}

pub fn swap_bytes(s: &mut Select, n: &Node) -> Result<VReg> {
    match s.fusable_load(n.args[0], n.size) {
        Some(load) => s.draft(Movbe, n.size).access(load).general(),
        None if n.ty == Type::I16 => s.in_place(RolImm, 2, n.args[0], 8),
        None => s.in_place(Bswap, n.size, n.args[0], 0),
    }
}

pub fn extend(s: &mut Select, n: &Node) -> Result<VReg> {
    let value = n.args[0];
    let (opcode, size) = match (n.op == Op::ExtendS, s.f.ty(value).bytes()) {
        (false, _) if s.is_zero_extended(value, 3) => return Ok(s.reg(value)),
        (false, 1) => (MovzxByte, 4),
        (false, 2) => (MovzxWord, 4),
        (false, _) => (Mov, 4),
        (true, 1) => (MovsxByte, n.size),
        (true, 2) => (MovsxWord, n.size),
        (true, _) => (Movsxd, 8),
    };
    s.on(opcode, size, value).general()
}
