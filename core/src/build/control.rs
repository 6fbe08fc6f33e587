//! Blocks, branches, counted loops, and the ways of leaving to the host.

use super::draft::Draft;
use super::{Block, Builder, Local, MAX_STATE, Type, Typed, Value};
use crate::error::{Result, Status};
use crate::ir::Op;
use crate::{error, ir, stop};

/// A counted loop whose body is being built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct ForLoop {
    pub counter: Value,
    /// Where `continue` jumps.
    pub next: Block,
    /// Where `break` jumps.
    pub exit: Block,
}

#[derive(Clone, Copy)]
struct Range {
    signed: bool,
    end: ir::Value,
    inclusive: bool,
    step: i64,
}

impl Builder<'_> {
    /// A new, empty block of the current function.
    pub fn block(&mut self) -> Block {
        self.in_function(|b| {
            let block = b.draft().code.new_block()?;
            Ok(Block(b.new_local(Local::Block(block))?))
        })
    }

    /// Goes on at the end of `block`, which must not have ended. A loop's remarks name the site at which this was
    /// first called for its header. What is built after a jump, a branch or a return, before the next switch, never runs.
    pub fn switch_to(&mut self, block: Block) {
        self.in_function(|b| {
            let block = b.block_number(block)?;
            if b.draft().code[block].terminator != ir::Value::NONE {
                return Err(error!(InvalidProgram, "this block has ended already"));
            }
            b.draft().switch_to(block);
            Ok(())
        })
    }

    pub fn jump(&mut self, to: Block) {
        self.in_function(|b| b.block_number(to).and_then(|to| Ok(b.draft().jump(to)?)))
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.in_function(|b| {
            let (condition, then, otherwise) =
                (b.condition(condition)?, b.block_number(then)?, b.block_number(otherwise)?);
            Ok(b.draft().branch(condition, then, otherwise)?)
        })
    }

    /// Starts the body of `for counter in start..end step step`, or of `start..=end`. The counter never wraps.
    pub fn begin_for(&mut self, start: Value, end: Value, inclusive: bool, step: i64) -> ForLoop {
        self.in_function(|b| {
            let (start, end) = (b.value(start)?, b.value(end)?);
            if start.ty != end.ty || !start.ty.is_scalar_int() {
                return Err(error!(InvalidProgram, "the bounds of a range must be scalar integers of one type"));
            }
            if step == 0 {
                return Err(error!(InvalidProgram, "a step must not be 0"));
            }
            let range = Range { signed: start.ty.is_signed(), end: end.ir(), inclusive, step };
            let (counter, next, exit) = b.draft().begin_for(start, range)?;
            let counter = b.new_value(Typed::new(start.ty, counter))?;
            Ok(ForLoop {
                counter,
                next: Block(b.new_local(Local::Block(next))?),
                exit: Block(b.new_local(Local::Block(exit))?),
            })
        })
    }

    /// Ends the body, and goes on after the loop.
    pub fn end_for(&mut self, for_loop: ForLoop) {
        self.jump(for_loop.next);
        self.switch_to(for_loop.exit);
    }

    /// Names the host's own state, which every exit hands over until the next one runs.
    pub fn state(&mut self, id: u32, values: &[Value]) {
        self.in_function(|b| {
            if id == 0 {
                return Err(error!(InvalidProgram, "the ID of a state must be above 0"));
            }
            if values.len() > MAX_STATE {
                return Err(error!(LimitExceeded, "a state may have at most 256 values"));
            }
            let mut args = b.arena.with_capacity(2 + values.len())?;
            for &number in &[id.into(), values.len() as i64] {
                args.try_push(b.draft().constant(ir::Type::I32, number)?)?;
            }
            for &value in values {
                let value = b.value(value)?;
                if !value.ty.is_word() {
                    return Err(error!(
                        InvalidProgram,
                        "a state holds scalars and boxes, not segments or bare vectors"
                    ));
                }
                args.try_push(value.ir())?;
            }
            b.draft().append(Op::State, ir::Type::VOID, &args, 0)?;
            Ok(())
        })
    }

    /// Leaves to the host with `GuardFailed` unless `condition` holds.
    pub fn guard(&mut self, condition: Value) {
        self.in_function(|b| {
            b.condition(condition).and_then(|holds| Ok(b.draft().require(Status::GuardFailed, holds)?))
        })
    }

    /// An interrupt may be taken here. A loop that does not pass one on every turn gets one at the top of its body,
    /// after the state that begins it.
    pub fn poll(&mut self) {
        self.in_function(|b| {
            let draft = b.draft();
            draft.append(Op::Poll, ir::Type::VOID, &[], draft.exit(Status::Interrupted, 0, 0))?;
            Ok(())
        })
    }

    fn condition(&self, value: Value) -> Result<ir::Value> {
        let value = self.value(value)?;
        if value.ty == Type::BOOL {
            Ok(value.ir())
        } else {
            Err(error!(InvalidProgram, "a condition must be a `bool`"))
        }
    }
}

impl Draft<'_> {
    /// Gives the counter, the latch and the exit.
    ///
    /// A step of 1 towards an exclusive end cannot wrap, so that loop is a plain `while`. Any other tests once that
    /// the range is not empty. From then on the distance left is exact as an unsigned number, and the latch steps
    /// only if that leaves room.
    fn begin_for(&mut self, start: Typed, range: Range) -> stop::Result<(ir::Value, ir::Block, ir::Block)> {
        let variable = self.new_variables(start.ty)?;
        self.set(variable, start.ir())?;
        let (header, body) = (self.code.new_block()?, self.code.new_block()?);
        let (next, exit) = (self.code.new_block()?, self.code.new_block()?);
        let is_plain = !range.inclusive && range.step.unsigned_abs() == 1;
        if is_plain {
            self.jump(header)?;
        } else {
            let is_inside = self.is_inside(start.ir(), range)?;
            self.branch(is_inside, header, exit)?;
        }
        self.switch_to(header);
        let counter = self.get(variable)?;
        if is_plain {
            let is_inside = self.is_inside(counter, range)?;
            self.branch(is_inside, body, exit)?;
        } else {
            self.jump(body)?;
        }
        self.switch_to(next);
        if !is_plain {
            let (has_room, latch) = (self.has_room(counter, range)?, self.code.new_block()?);
            self.branch(has_room, latch, exit)?;
            self.switch_to(latch);
        }
        let stepped = self.with_constant(Op::Add, counter, range.step)?;
        self.set(variable, stepped)?;
        self.jump(header)?;
        self.switch_to(body);
        Ok((counter, next, exit))
    }

    fn is_inside(&mut self, counter: ir::Value, range: Range) -> stop::Result<ir::Value> {
        let test = match (range.inclusive, range.signed) {
            (false, true) => Op::LtS,
            (false, false) => Op::LtU,
            (true, true) => Op::LeS,
            (true, false) => Op::LeU,
        };
        self.lanewise(test, &if range.step > 0 { [counter, range.end] } else { [range.end, counter] })
    }

    fn has_room(&mut self, counter: ir::Value, range: Range) -> stop::Result<ir::Value> {
        let ty = self.code.ty(counter);
        let too_near = (range.step.unsigned_abs() - u64::from(range.inclusive)).min(ty.lane().unsigned_max());
        let left = self.lanewise(Op::Sub, &if range.step > 0 { [range.end, counter] } else { [counter, range.end] })?;
        let too_near = self.constant(ty, too_near as i64)?;
        self.binary(Op::LtU, too_near, left)
    }
}
