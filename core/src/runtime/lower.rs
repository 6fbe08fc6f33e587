//! A function's entry, and the runtime's operations, as plain IR.

use core::mem::offset_of;

use super::addressable::{Cache, Line, Way};
use super::bindings::{BoxAllocator, Callback, Import};
use super::call::decline;
use super::context::Context;
use super::exit::POLL;
use super::function::Function;
use super::lending::Gate;
use super::segments::Slot;
use crate::build::{self, MAX_PARAMS};
use crate::error;
use crate::error::Status;
use crate::ir::{Address, Block, Builder, Exit, Lane, Op, Type, Value};
use crate::legalize::Lowering;
use crate::stop::Result;

pub(super) struct Lower<'a> {
    function: &'a Function,
    context: Value,
    args: Value,
    /// For each segment parameter, the address of its slot.
    slots: [Value; MAX_PARAMS],
    pub next_raw_site: usize,
}

const WORD: usize = size_of::<u64>();

fn native_param(b: &mut Builder, position: i64) -> Result<Value> {
    b.emit(Op::NativeParam, Type::I64, &[], position)
}

fn word(b: &mut Builder, base: Value, offset: usize) -> Result<Value> {
    b.load(Type::I64, base, offset as i32)
}

/// A load as it is written: no earlier one stands in for it, and its base is not folded into it.
fn load_afresh(b: &mut Builder, ty: Type, base: Value, offset: usize) -> Result<Value> {
    let no_index = b.i64(0)?;
    b.append(Op::Load, ty, &[base, no_index], Address::at(offset as i32).pack())
}

/// Reads an `sj_value`.
fn read_value(b: &mut Builder, ty: Type, base: Value, offset: usize) -> Result<Value> {
    if ty == Type::BOOL {
        let byte = b.load(Type::I8, base, offset as i32)?;
        let wide = b.convert(Op::ExtendU, byte, Lane::I32)?;
        return b.binary_const(Op::Ne, wide, 0);
    }
    b.load(if ty.is_box() { Type::I64 } else { ty }, base, offset as i32)
}

/// Writes an `sj_value`. Integers fill it, so that reading the whole of it need not wait for a narrower store.
fn write_value(b: &mut Builder, value: Value, base: Value, offset: usize) -> Result {
    let wide = if b.ty(value).is_float() { value } else { b.convert(Op::ExtendU, value, Lane::I64)? };
    b.store(base, offset as i32, wide)
}

fn decline_address(b: &mut Builder) -> Result<Value> {
    b.i64(decline as *const () as i64)
}

impl<'a> Lower<'a> {
    pub fn new(function: &'a Function, next_raw_site: usize) -> Self {
        let (context, args, slots) = (Value::NONE, Value::NONE, [Value::NONE; MAX_PARAMS]);
        Lower { function, context, args, slots, next_raw_site }
    }

    /// Finds a segment's slot, and notes its handle. Any handle names some slot of the table.
    fn check_handle(&mut self, b: &mut Builder, position: usize, declined: Block) -> Result {
        let handle = word(b, self.args, position * WORD)?;
        b.store(self.context, (offset_of!(Context, handles) + position * WORD) as i32, handle)?;
        let mask = word(b, self.context, offset_of!(Context, gate) + offset_of!(Gate, mask))?;
        let offset = b.binary(Op::And, handle, mask)?;
        let table = word(b, self.context, offset_of!(Context, gate) + offset_of!(Gate, slots))?;
        self.slots[position] = b.binary(Op::Add, offset, table)?;
        let held = load_afresh(b, Type::I64, self.slots[position], offset_of!(Slot, handle))?;
        let is_open = b.binary(Op::Eq, held, handle)?;
        b.require(is_open, declined, &[])
    }

    /// What is known of the call is passed as constants, so that no register has to hold it.
    fn decline(&self, b: &mut Builder) -> Result {
        let function = b.i64(core::ptr::from_ref(self.function) as i64)?;
        let count = b.i64(self.function.parameter_count as i64)?;
        let result = if self.function.result.is_some() { native_param(b, 4)? } else { b.i64(0)? };
        let address = decline_address(b)?;
        b.emit(Op::Decline, Type::VOID, &[address, self.context, function, self.args, count, result], 0).map(drop)
    }

    /// Emits a `Check` or a `Service`.
    fn exit(&mut self, b: &mut Builder, op: Op, exit: Exit, head: &[Value], state: &[Value]) -> Result<Value> {
        let mut operands = b.arena().with_capacity(head.len() + state.len())?;
        operands.try_extend_from_slice(head)?;
        operands.try_extend_from_slice(state)?;
        b.emit(op, Type::VOID, &operands, Exit { state_at: head.len() as u8, ..exit }.pack())
    }

    fn check(&mut self, b: &mut Builder, holds: Value, status: Status, exit: Exit, args: &[Value]) -> Result<Value> {
        let zero = b.i64(0)?;
        let state = &args[exit.state_at.into()..];
        self.exit(b, Op::Check, Exit::of_check(status, exit.site), &[holds, zero, zero, zero], state)
    }

    /// Another thread sets the flag, so no earlier load of it will do.
    fn test_interrupt(&self, b: &mut Builder, test: Op) -> Result<Value> {
        let flag = load_afresh(b, Type::I32, self.context, offset_of!(Context, interrupt))?;
        b.binary_const(test, flag, 0)
    }

    /// The way that [`Line`] chooses holds the bytes if `bytes <= len - (address - base)` without wrapping. After a
    /// miss, the runtime has either put a segment in the line that holds them, or emptied it.
    fn addressable(&mut self, b: &mut Builder, address: Value, bytes: Value, write: bool) -> Result<Value> {
        let number = Cache::line(self.next_raw_site, write);
        self.next_raw_site = (self.next_raw_site + 1) % Cache::LINES;
        let line = offset_of!(Context, raw_cache) + number * size_of::<Line>();
        let (low, high) = (line + offset_of!(Line, low), line + offset_of!(Line, high));
        let high_base = word(b, self.context, high + offset_of!(Way, base))?;
        let is_high = b.binary(Op::LeU, high_base, address)?;
        let high_context = b.binary_const(Op::Add, self.context, (high - low) as i64)?;
        let chosen = b.append(Op::Select, Type::I64, &[is_high, high_context, self.context], 0)?;
        let base = word(b, chosen, low + offset_of!(Way, base))?;
        let len = word(b, chosen, low + offset_of!(Way, len))?;
        let offset = b.binary(Op::Sub, address, base)?;
        let starts_inside = b.binary(Op::LeU, offset, len)?;
        let (rest, none) = (b.binary(Op::Sub, len, offset)?, b.i64(0)?);
        let room = b.append(Op::Select, Type::I64, &[starts_inside, rest, none], 0)?;
        let hits = b.binary(Op::LeU, bytes, room)?;
        let refill = Exit { status: Status::Ok, site: 0, number: number as u16, state_at: 0 };
        self.exit(b, Op::Service, refill, &[hits, address, bytes], &[])?;
        let high_len = word(b, self.context, high + offset_of!(Way, len))?;
        b.binary_const(Op::Ne, high_len, 0)
    }

    fn call_host(&mut self, b: &mut Builder, ty: Type, args: &[Value], exit: Exit) -> Result<Value> {
        let (import, count) = (self.function.imports[usize::from(exit.number)], usize::from(exit.state_at));
        let result = b.emit(Op::StackArea, Type::I64, &[], ((count + 1) * WORD) as i64)?;
        let zero = b.i64(0)?;
        b.store(result, 0, zero)?;
        for (position, &arg) in args[..count].iter().enumerate() {
            write_value(b, arg, result, (position + 1) * WORD)?;
        }
        let values = b.binary_const(Op::Add, result, WORD as i64)?;
        let (address, arity) = match import.function {
            Import::Plain(function) => (function as usize, 4),
            Import::Counted(function) | Import::Local(function) => (function as usize, 5),
        };
        let operands =
            [b.i64(address as i64)?, self.context, b.i64(import.user as i64)?, values, result, b.i64(count as i64)?];
        let returned = b.emit(Op::CallNative, Type::I64, &operands[..=arity], 0)?;
        let status = b.convert(Op::Narrow, returned, Lane::I32)?;
        let succeeded = b.binary_const(Op::Eq, status, 0)?;
        self.check(b, succeeded, Status::HostError, exit, args)?;
        if ty == Type::VOID { Ok(Value::NONE) } else { read_value(b, ty, result, 0) }
    }

    fn allocate(&mut self, b: &mut Builder, args: &[Value], exit: Exit) -> Result<Value> {
        let vector = build::Type::from_code(exit.number.into())
            .ok_or_else(|| b.stop(error!(InternalError, "a box has no type")))?;
        let allocator = offset_of!(Context, box_allocator);
        let address = word(b, self.context, allocator + offset_of!(Callback<BoxAllocator>, function))?;
        let user = word(b, self.context, allocator + offset_of!(Callback<BoxAllocator>, user))?;
        let (vector_type, size) = (b.i64(exit.number.into())?, b.i64(vector.bytes().into())?);
        let object = b.emit(Op::CallNative, Type::I64, &[address, user, vector_type, size], 0)?;
        let exists = b.binary_const(Op::Ne, object, 0)?;
        self.check(b, exists, Status::OutOfMemory, exit, args)?;
        Ok(object)
    }

    fn finish(&self, b: &mut Builder, value: Option<Value>) -> Result<Value> {
        if let Some(value) = value {
            let result = native_param(b, 4)?;
            write_value(b, value, result, 0)?;
        }
        let afterwards = word(b, self.context, offset_of!(Context, afterwards))?;
        b.store(self.context, offset_of!(Context, running) as i32, afterwards)?;
        let status = b.make_const(Type::I32, Status::Ok as i64)?;
        b.typed(Op::Return, Type::VOID, status)
    }
}

impl Lowering for Lower<'_> {
    fn prologue(&mut self, b: &mut Builder) -> Result {
        (self.context, self.args) = (native_param(b, 0)?, native_param(b, 2)?);
        let function = self.function;
        if function.segments == 0 && function.result.is_none() && !function.uses_raw {
            return Ok(());
        }
        let declined = b.new_cold_block(&[])?;
        if function.result.is_some() {
            let result = native_param(b, 4)?;
            let has_room = b.binary_const(Op::Ne, result, 0)?;
            b.require(has_room, declined, &[])?;
        }
        if function.uses_raw {
            let declines = word(b, self.context, offset_of!(Context, gate) + offset_of!(Gate, declines_raw))?;
            let accepts = b.binary_const(Op::Eq, declines, 0)?;
            b.require(accepts, declined, &[])?;
        }
        for position in (0..function.parameter_count).filter(|&position| function.takes_segment(position)) {
            self.check_handle(b, position, declined)?;
        }
        let body = b.new_block(&[])?;
        b.jump(body, &[])?;
        b.start(declined);
        self.decline(b)?;
        b.start(body);
        Ok(())
    }

    fn lower(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value> {
        match op {
            Op::Argument => read_value(b, ty, self.args, imm as usize * WORD),
            Op::SegmentBase => load_afresh(b, Type::I64, self.slots[imm as usize], offset_of!(Slot, base)),
            Op::SegmentLen => load_afresh(b, Type::I64, self.slots[imm as usize], offset_of!(Slot, len)),
            Op::SegmentWritable => load_afresh(b, Type::I64, self.slots[imm as usize], offset_of!(Slot, writable_len)),
            Op::PayloadOffset => word(b, self.context, offset_of!(Context, payload_offset)),
            Op::Addressable => self.addressable(b, args[0], args[1], imm == 1),
            Op::Interrupted => self.test_interrupt(b, Op::Ne),
            Op::Poll => {
                let is_quiet = self.test_interrupt(b, Op::Eq)?;
                let poll = Exit { status: Status::Interrupted, number: POLL, ..Exit::unpack(imm) };
                self.exit(b, Op::Service, poll, &[is_quiet], args)
            }
            Op::CallHost | Op::CallPure => self.call_host(b, ty, args, Exit::unpack(imm)),
            Op::Allocate => self.allocate(b, args, Exit::unpack(imm)),
            Op::Count => {
                let counter = offset_of!(Context, counters) + imm as usize * WORD;
                let count = word(b, self.context, counter)?;
                let more = b.binary_const(Op::Add, count, 1)?;
                b.store(self.context, counter as i32, more).map(|()| Value::NONE)
            }
            Op::Misspeculated => {
                let (entry, slow) = (b.i64(self.function.entry.as_ptr() as i64)?, decline_address(b)?);
                b.store(entry, 0, slow).map(|()| Value::NONE)
            }
            Op::Return => self.finish(b, args.first().copied()),
            _ => Err(b.stop(error!(InternalError, "the runtime is asked to lower an operation that is not its own"))),
        }
    }
}
