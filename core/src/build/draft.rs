//! One function as the host wrote it, and short ways to append to it.
//!
//! A draft is raw IR but for three things, which `link` resolves: a `CallHost` is any call, and its immediate numbers
//! one of `Draft::calls`; a `SegmentBase`, `SegmentLen` or `SegmentWritable` is of the bound segment whose name its
//! immediate numbers, as is an `Argument`, which stands for its origin; and a `Return` has all the parts of its value.

use super::{Attributes, MAX_INSTRUCTIONS, Type};
use crate::arena::{Arena, Vec};
use crate::error;
use crate::error::{Error, Site, Status};
use crate::ir::{self, Block, Exit, Function, Lane, Op, Value};
use crate::stop::Result;

pub const TOO_LONG: Error = error!(LimitExceeded, "the function has too many instructions, with its calls inlined");

#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// The number of its draft is known once it is being defined.
    Own(Attributes, Option<usize>),
    Host {
        name: &'a str,
        pure: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Call {
    pub declaration: usize,
    pub site: Site,
    /// The first of the variables that an inlined call leaves its result in.
    pub result: u32,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub ty: ir::Type,
    pub first_set: Value,
    /// What it held when it was last read or set, and in which block that was.
    known: (Block, Value),
}

pub struct Draft<'a> {
    pub code: Function<'a>,
    pub declaration: usize,
    pub attributes: Attributes,
    /// The parts of the parameters come first.
    pub variables: Vec<'a, Slot>,
    pub calls: Vec<'a, Call>,
    /// The handle of the first parameter; the others follow.
    pub first_param: u64,
    pub block: Block,
    /// Each site, with the first instruction that was made there.
    sites: Vec<'a, (Value, Site)>,
    site: Site,
}

impl<'a> Draft<'a> {
    pub fn new(arena: Arena<'a>, capacity: usize, declaration: usize, attributes: Attributes) -> Result<Self> {
        let (code, variables) = (Function::new(arena, capacity)?, arena.with_capacity(capacity / 4)?);
        let (calls, sites, block) = (arena.vec(), arena.vec(), Block::ENTRY);
        Ok(Draft { code, declaration, attributes, variables, calls, first_param: 0, block, sites, site: 0 })
    }

    pub fn set_site(&mut self, site: Site) -> Result {
        if site != self.site {
            self.site = site;
            self.sites.try_push((Value(self.code.value_count() as u32), site))?;
        }
        Ok(())
    }

    pub fn site_of(&self, value: Value) -> Site {
        self.sites[..self.sites.partition_point(|&(first, _)| first <= value)].last().map_or(0, |&(_, site)| site)
    }

    pub fn new_variables(&mut self, ty: Type) -> Result<u32> {
        let first = self.variables.len() as u32;
        for _ in 0..ty.parts() {
            self.variables.try_push(Slot { ty: ty.ir(), first_set: Value::NONE, known: (Block::NONE, Value::NONE) })?;
        }
        Ok(first)
    }

    pub fn get(&mut self, variable: u32) -> Result<Value> {
        let Slot { ty, known: (block, known), .. } = self.variables[variable as usize];
        if block == self.block {
            return Ok(known);
        }
        let value = self.append(Op::GetVar, ty, &[], variable.into())?;
        self.variables[variable as usize].known = (self.block, value);
        Ok(value)
    }

    /// A mask variable takes the lane width of the first value that it is given, if that precedes its first use.
    pub fn set(&mut self, variable: u32, value: Value) -> Result {
        let mut slot = self.variables[variable as usize];
        if slot.known.0 == Block::NONE && slot.first_set == Value::NONE {
            slot.ty = self.code.ty(value);
        }
        let value = self.fit_mask(value, slot.ty)?;
        let set = self.append(Op::SetVar, ir::Type::VOID, &[value], variable.into())?;
        self.variables[variable as usize] =
            Slot { first_set: slot.first_set.min(set), known: (self.block, value), ..slot };
        Ok(())
    }

    /// Says that `link` sets these variables, just after the latest instruction.
    pub fn set_by_link(&mut self, variables: core::ops::Range<usize>) {
        let latest = Value(self.code.value_count() as u32 - 1);
        self.variables[variables].iter_mut().for_each(|slot| slot.first_set = latest);
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
        let data = self.code.block_mut(block);
        if data.site == 0 {
            data.site = self.site;
        }
    }

    /// What follows a terminator goes to a new block, which nothing can reach.
    pub fn append(&mut self, op: Op, ty: ir::Type, args: &[Value], imm: i64) -> Result<Value> {
        if self.code.value_count() >= MAX_INSTRUCTIONS {
            return Err(self.code.stop(TOO_LONG));
        }
        if self.code[self.block].terminator != Value::NONE {
            self.block = self.code.new_block()?;
        }
        self.code.append(self.block, op, ty, args, imm)
    }

    pub fn jump(&mut self, to: Block) -> Result {
        self.append(Op::Jump, ir::Type::VOID, &[], to.0.into()).map(drop)
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Result {
        if then == otherwise {
            return self.jump(then);
        }
        self.append(Op::Branch, ir::Type::VOID, &[condition], Function::branch_imm(then, otherwise)).map(drop)
    }

    pub fn constant(&mut self, ty: ir::Type, bits: i64) -> Result<Value> {
        self.append(Op::Const, ty, &[], ty.lane().normalize(bits))
    }

    pub fn i64(&mut self, value: i64) -> Result<Value> {
        self.constant(ir::Type::I64, value)
    }

    /// An operation that works lane by lane on operands of one type.
    pub fn lanewise(&mut self, op: Op, args: &[Value]) -> Result<Value> {
        let ty = self.code.ty(args[0]);
        self.append(op, if op.is_test() { ty.condition() } else { ty }, args, 0)
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Result<Value> {
        self.lanewise(op, &[a, b])
    }

    /// An operation on one value, whose result is a `ty`.
    pub fn typed(&mut self, op: Op, ty: ir::Type, a: Value) -> Result<Value> {
        self.append(op, ty, &[a], 0)
    }

    pub fn with_constant(&mut self, op: Op, value: Value, bits: i64) -> Result<Value> {
        let constant = self.constant(self.code.ty(value), bits)?;
        self.binary(op, value, constant)
    }

    /// Converts each lane to `lane` by `op`, unless it has that type already.
    pub fn convert(&mut self, op: Op, value: Value, lane: Lane) -> Result<Value> {
        let from = self.code.ty(value);
        if from.lane() == lane { Ok(value) } else { self.typed(op, from.with_lane(lane), value) }
    }

    pub fn resize(&mut self, value: Value, lane: Lane, signed: bool) -> Result<Value> {
        let extend = if signed { Op::ExtendS } else { Op::ExtendU };
        self.convert(if lane.bits() < self.code.ty(value).lane_bits() { Op::Narrow } else { extend }, value, lane)
    }

    /// Gives a mask the lane width of `ty`. Any other value has that type already.
    pub fn fit_mask(&mut self, value: Value, ty: ir::Type) -> Result<Value> {
        self.convert(Op::ResizeMask, value, ty.lane())
    }

    pub fn exit(&self, status: Status, number: u16, state_at: u8) -> i64 {
        Exit { status, site: self.site, number, state_at }.pack()
    }

    /// Traps unless `holds`, and reports `[index, limit, origin]`.
    pub fn check(&mut self, status: Status, holds: Value, [index, limit, origin]: [Value; 3]) -> Result {
        let exit = Exit::of_check(status, self.site).pack();
        self.append(Op::Check, ir::Type::VOID, &[holds, index, limit, origin], exit).map(drop)
    }

    /// Traps unless `holds`, which may be a mask, in every lane.
    pub fn require(&mut self, status: Status, holds: Value) -> Result {
        let holds = if self.code.ty(holds).is_vector() { self.all(holds)? } else { holds };
        let zero = self.i64(0)?;
        self.check(status, holds, [zero; 3])
    }

    pub fn all(&mut self, mask: Value) -> Result<Value> {
        let unset = self.lanewise(Op::Not, &[mask])?;
        let any_unset = self.typed(Op::Any, ir::Type::BOOL, unset)?;
        self.lanewise(Op::Not, &[any_unset])
    }
}
