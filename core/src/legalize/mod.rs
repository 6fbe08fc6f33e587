//! Leaves only what the target can select: it splits vectors into registers, expands the operations that
//! [`Costs::cost`] refuses, rewrites addresses, and has the runtime lower its own operations.
//!
//! # What a target must accept
//!
//! | Types | Operations |
//! |---|---|
//! | every scalar | `Const`, `Load`, `Store`, `Select`, `Bitcast`, `ExtendS`, `ExtendU`, `Narrow` |
//! | `BOOL`, masks | `And`, `Or`, `Xor` |
//! | `I32`, `I64` | `Add`, `Sub`, `Mul`, `And`, `Or`, `Xor`, shifts, the six comparisons, `DivU`, and `DivS` or `DivUncheckedS` |
//! | `F32`, `F64` | all but `FMin`, `FMax`, `FNeg` and `FAbs`; `FloatToFloat`; `IntToFloatS` from and `FloatToIntUnchecked` to `I64` |
//! | every vector | `Const`, `Lanes`, `Splat`, `Load`, `Store`, `Bitcast`, `Pad`, `Part` of a half, `Concat` of two, `Shuffle` |
//! | up to 128 bits | `Build`, `Extract` |
//! | integer vectors | `Add`, `Sub`, `And`, `Or`, `Xor`, `Eq`, `LtS`, `MaskToLanes`, `LanesToMask` |
//! | addresses | a base with no index and no offset |
//!
//! A `Part` of a vector from lane 0 is made without asking. So is a `Shuffle`, whatever its pattern; its result then has
//! the type of its operands. Counts of vector shifts and rotations arrive masked.
//!
//! # How it is asked
//!
//! `cost(op, result, operand)` gets the type of the last operand, or the result's if there is none. Three cases
//! need more:
//! - For a vector shift or rotation whose count is a `Const` or a `Splat`, `operand` is the scalar type.
//! - `Pack` and `Reduce` are asked twice with the same types: as themselves, and as the operation in their immediate.
//! - A `MaskToLanes` that costs 0 says that masks live in vector registers.

mod bits;
mod convert;
mod emitter;
mod estimate;
mod float;
mod integer;
mod lanes;
mod masks;
mod memory;
mod mix_bits;
mod partial;
mod pick;
mod shuffles;
mod simplify;
mod split;
mod term;

use core::cell::RefCell;

use arrayvec::ArrayVec;
use emitter::Emitter;
pub use estimate::estimate;
use memory::Place;
use split::Vectors;
use term::Term;

use crate::arena::{Arena, Box, Vec};
use crate::costs::Costs;
use crate::ir::{Address, Block, Builder, Cfg, Effect, Function, Inst, Op, Rewriter, Type, Value};
use crate::stop::Result;

/// The runtime's side of the pass. What it emits is not legalized, so it keeps to what every target accepts.
/// It may make blocks, and the pass goes on in whichever is current.
pub trait Lowering {
    /// Called first, in the entry block.
    fn prologue(&mut self, b: &mut Builder) -> Result;

    /// Emits one of the runtime's operations, on new operands, and gives its value if it has one.
    fn lower(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value>;
}

fn is_the_runtimes(op: Op) -> bool {
    use Op::*;
    matches!(op, Argument | SegmentBase | SegmentLen | SegmentWritable | Addressable | Poll | Interrupted | CallHost)
        || matches!(op, CallPure | Count | Misspeculated | Allocate | PayloadOffset | Return)
}

pub fn legalize(
    old: &Function,
    cfg: &Cfg,
    b: &mut Builder,
    costs: &dyn Costs,
    runtime: &mut dyn Lowering,
    scratch: Arena,
) -> Result {
    runtime.prologue(b)?;
    let b = &RefCell::new(b);
    let e = &Emitter::new(costs, Some(b));
    let (map, vectors) = (Rewriter::new(old, cfg, scratch)?, Vectors::new(scratch));
    let mut pass = Pass { old, map, vectors, b, e, runtime, operands: scratch.vec() };
    cfg.order().iter().try_for_each(|&block| pass.copy_block(block))
}

struct Pass<'e, 'b, 'a> {
    old: &'e Function<'e>,
    /// It maps only scalars.
    map: Box<'e, Rewriter<'e>>,
    vectors: Vectors<'e>,
    b: &'e RefCell<&'b mut Builder<'a>>,
    e: &'e Emitter<'e>,
    runtime: &'e mut dyn Lowering,
    /// Room for a list of new values.
    operands: Vec<'e, Value>,
}

impl<'e> Pass<'e, '_, '_> {
    fn copy_block(&mut self, block: Block) -> Result {
        if !self.map.start(&mut self.b.borrow_mut(), block) {
            return Ok(());
        }
        self.map_params(block)?;
        let (old, body) = (self.old, self.old.body(block));
        // The batch goes before the scalars that end the block, which often step what it reads.
        let (mixed, scalars) =
            body.split_at(body.iter().rposition(|&value| old.ty(value).is_vector()).map_or(0, |last| last + 1));
        mixed.iter().try_for_each(|&value| self.copy(value))?;
        let summaries = scalars.iter().take_while(|&&value| is_summary(old[value].op)).count();
        scalars[..summaries].iter().try_for_each(|&value| self.copy(value))?;
        self.flush();
        scalars[summaries..].iter().try_for_each(|&value| self.copy(value))?;
        self.end_block(block)
    }

    fn map_params(&mut self, block: Block) -> Result {
        let b = self.b.borrow();
        let mut rest = b.params(b.current());
        for &param in self.old.params(block) {
            let ty = self.old.ty(param);
            let parts;
            (parts, rest) = rest.split_at(self.e.registers(ty));
            if ty.is_vector() { self.define(param, parts)? } else { self.map.set(param, parts[0]) }
        }
        Ok(())
    }

    fn end_block(&mut self, block: Block) -> Result {
        let (old, e, end) = (self.old, self.e, self.old[block].terminator);
        e.status()?;
        match old[end].op {
            Op::Jump => {
                self.list_operands(end)?;
                let to = Block(old[end].imm as u32);
                let registers = old
                    .params(to)
                    .iter()
                    .map(|&param| old.ty(param))
                    .flat_map(|ty| core::iter::repeat_n(e.register(ty), e.registers(ty)));
                let mut b = self.b.borrow_mut();
                let to = self.map.target(&mut b, to, registers)?;
                b.jump(to, &self.operands)
            }
            Op::Branch => {
                let mut b = self.b.borrow_mut();
                let [then, otherwise] = self.map.branch_targets(&mut b, block)?;
                b.branch_as_is(self.map.condition(block), then, otherwise)
            }
            _ => self.copy(end),
        }
    }

    /// Lists the new operands of `value`, with all the registers of each vector.
    fn list_operands(&mut self, value: Value) -> Result {
        self.operands.clear();
        for &arg in self.old.args(value) {
            let ty = self.old.ty(arg);
            if !ty.is_vector() {
                self.operands.try_push(self.map.get(arg))?;
                continue;
            }
            let lanes = self.e.register_lanes(ty);
            for first in firsts(ty, lanes) {
                let register = self.piece(arg, first, lanes).value();
                self.operands.try_push(register)?;
            }
        }
        self.e.status()
    }

    fn scalar(&self, old: Value) -> Term<'e> {
        self.e.term(self.map.get(old), self.old.ty(old))
    }

    #[inline]
    fn copy(&mut self, value: Value) -> Result {
        let (old, Inst { op, ty, imm, .. }) = (self.old, self.old[value]);
        let args = old.args(value);
        let is_legal = match op {
            _ if ty.is_vector() => return self.defer(value),
            Op::Const | Op::Check => true,
            Op::Add | Op::Sub if ty == Type::I64 => true,
            Op::Load => self.has_address(value, ty),
            _ => op.is_lanewise() && self.e.accepts(op, ty, old.ty(args[args.len() - 1])),
        };
        // What is already legal is also folded and placed, so it is appended as it is.
        let new =
            if is_legal { self.b.borrow_mut().append(op, ty, self.map.map(args)?, imm)? } else { self.rewrite(value)? };
        self.map.set(value, new);
        Ok(())
    }

    /// Emits an instruction that gives no vector.
    #[inline(never)]
    fn rewrite(&mut self, value: Value) -> Result<Value> {
        let Inst { op, ty, imm, .. } = self.old[value];
        if op.effect() >= Effect::Writes {
            self.flush();
        }
        let new = match op {
            _ if op.is_lanewise() => {
                let operands: ArrayVec<Term, 3> = self.old.args(value).iter().map(|&arg| self.scalar(arg)).collect();
                self.e.emit(op, ty, &operands, 0).value()
            }
            _ if is_summary(op) => self.summarize(value).value(),
            Op::Load => self.place(value).load(ty, None).value(),
            Op::Store => self.store(value).map(|()| Value::NONE)?,
            _ => {
                self.list_operands(value)?;
                let (mut b, args) = (self.b.borrow_mut(), &self.operands);
                if is_the_runtimes(op) {
                    self.runtime.lower(&mut b, op, ty, args, imm)?
                } else {
                    b.append(op, ty, args, imm)?
                }
            }
        };
        self.e.status().map(|()| new)
    }

    fn has_address(&self, access: Value, ty: Type) -> bool {
        let Address { offset, shift, .. } = Address::unpack(self.old[access].imm);
        let has_index = self.old.constant(self.old.arg(access, 1)) != Some(0);
        self.e.costs.has_address_mode(ty, has_index.then_some(shift), offset)
    }

    fn store(&mut self, store: Value) -> Result {
        let (args, place) = (self.old.args(store), self.place(store));
        let (data, whole) = (args[2], self.old.ty(args[2]));
        if !whole.is_vector() {
            place.store(self.scalar(data), None);
            return self.e.status();
        }
        let (ty, lanes) = (self.e.register(whole), self.e.register_lanes(whole));
        let place = place.for_parts(ty, whole);
        for first in firsts(whole, lanes) {
            let (place, value) = (place.plus((first * ty.lane().bytes()).into()), self.piece(data, first, lanes));
            match args.get(3).map(|&mask| self.piece(mask, first, lanes)).filter(|mask| !mask.is(1)) {
                Some(mask) if self.e.costs.masked_cost(Op::Store, ty).is_none() => {
                    self.store_lanes(place, value, mask)?
                }
                mask => place.store(value, mask),
            }
        }
        self.e.status()
    }

    /// A masked store, with a branch around each lane.
    fn store_lanes(&mut self, place: Place<'e>, value: Term<'e>, mask: Term<'e>) -> Result {
        for lane in 0..value.ty().lanes() {
            let is_set = mask.extract(lane).value();
            self.e.status()?;
            let next = self.b.borrow_mut().new_block(&[])?;
            self.b.borrow_mut().require(is_set, next, &[])?;
            place.plus((lane * value.ty().lane().bytes()).into()).store(value.extract(lane), None);
            self.b.borrow_mut().jump(next, &[])?;
            self.b.borrow_mut().start(next);
        }
        Ok(())
    }
}

/// Whether `op` makes a scalar from a vector.
fn is_summary(op: Op) -> bool {
    matches!(op, Op::Extract | Op::Reduce | Op::Any | Op::MaskBits)
}

/// Where the pieces of a `ty` start, if each has `lanes`.
fn firsts(ty: Type, lanes: u32) -> impl Iterator<Item = u32> {
    (0..ty.lanes() >> lanes.trailing_zeros()).map(move |piece| piece * lanes)
}
