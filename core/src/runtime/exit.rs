//! What happens when a check fails or a poll finds an interrupt, in generated code or in the interpreter.

use core::sync::atomic::Ordering::Release;

use arrayvec::ArrayVec;

use super::context::Context;
use crate::build::MAX_STATE;
use crate::codegen::{ExitRecord, ExitValue, RESUME, Registers};
use crate::error::Status;
use crate::interp::Trap;
use crate::ir::Exit;

/// The request of a `Service` that polls. Any other is a line of the cache of addressable segments.
pub(super) const POLL: u16 = u16::MAX;

/// `lower` gives services these statuses, which no `Check` has.
const fn is_service(exit: Exit) -> bool {
    matches!(exit.status, Status::Ok | Status::Interrupted)
}

type State = ArrayVec<u64, MAX_STATE>;

pub(super) unsafe extern "C" fn handle_exit(
    registers: *const Registers,
    stack: *const u8,
    table: *const u8,
    number: u32,
) -> i32 {
    // SAFETY: the thunk passes these, and the first parameter of every entry is its context.
    let (mut record, context) = unsafe {
        let record = ExitRecord::new(registers, stack, table, number);
        let context = &*record.context.cast::<Context>();
        (record, context)
    };
    let exit = record.exit;
    if is_service(exit) && exit.number != POLL {
        let (address, bytes) = (scalar(&mut record) as u64, scalar(&mut record) as u64);
        context.raw_cache.refill(exit.number.into(), &context.loans.borrow().addressable, address, bytes);
        return RESUME;
    }
    let status = if is_service(exit) { context.poll() } else { exit.status };
    if status == Status::Ok {
        return RESUME;
    }
    let status = leave(context, status, record);
    context.running.store(context.afterwards.get(), Release);
    status as i32
}

fn scalar(record: &mut ExitRecord) -> i64 {
    if let Some(ExitValue::Scalar(bits)) = record.next() { bits } else { 0 }
}

#[inline(never)]
fn leave(context: &Context, status: Status, mut record: ExitRecord) -> Status {
    let site = record.exit.site;
    let [index, limit, origin] = if is_service(record.exit) { [0; 3] } else { [(); 3].map(|()| scalar(&mut record)) };
    let state_id = scalar(&mut record) as u32;
    let mut state = State::new();
    let trap = match read_state(context, record, &mut state) {
        Some(()) => Trap { status, site, index, limit, origin, state_id, state_count: state.len() as u32 },
        None => Trap { status: Status::OutOfMemory, site, index: 0, limit: 0, origin: 0, state_id: 0, state_count: 0 },
    };
    context.report(trap, &state)
}

/// Reads a state from its count on, and makes its lazy boxes: each once, however often the state names it.
#[inline(never)]
fn read_state(context: &Context, mut record: ExitRecord, state: &mut State) -> Option<()> {
    let window = scalar(&mut record) as u32;
    let (first, count) = (window >> 16, window & 0xffff);
    let mut made = ArrayVec::<(i64, u64), MAX_STATE>::new();
    for position in 0..first + count {
        let word = match record.next()? {
            ExitValue::Scalar(bits) => bits as u64,
            ExitValue::Vector(_) => 0,
            ExitValue::LazyBox { imm, parts } => {
                let mut object = scalar(&mut record) as u64;
                if object == 0 && position >= first {
                    let earlier = made.iter().find(|&&(identity, _)| identity == imm).map(|&(_, object)| object);
                    object = earlier.or_else(|| make_box(context, imm as u32, record.clone().take(parts as usize)))?;
                    made.push((imm, object));
                }
                record.by_ref().take(parts as usize).for_each(drop);
                object
            }
        };
        if position >= first {
            state.push(word);
        }
    }
    Some(())
}

fn make_box<'a>(context: &Context, vector_type: u32, parts: impl Iterator<Item = ExitValue<'a>>) -> Option<u64> {
    let mut payload = ArrayVec::<u8, 64>::new();
    for part in parts {
        let ExitValue::Vector(bytes) = part else { return None };
        payload.try_extend_from_slice(bytes).ok()?;
    }
    let object = context.allocate_box(vector_type, payload.len())?;
    let place = core::ptr::with_exposed_provenance_mut(object.wrapping_add(context.payload_offset.get()) as usize);
    // SAFETY: the host's allocator gave an object with room for the payload there.
    unsafe { core::ptr::copy_nonoverlapping(payload.as_ptr(), place, payload.len()) };
    Some(object)
}

impl Context {
    /// Takes a pending interrupt. The call goes on if this gives `Status::Ok`.
    pub(super) fn poll(&self) -> Status {
        match (self.take_interrupt(), self.poll_handler.get()) {
            (false, _) => Status::Ok,
            (true, None) => Status::Interrupted,
            // SAFETY: the host promised as much when it set the handler.
            (true, Some(handler)) => match unsafe { (handler.function)(self, handler.user) } {
                0 => Status::Ok,
                _ => Status::HostError,
            },
        }
    }

    pub(super) fn allocate_box(&self, vector_type: u32, payload_size: usize) -> Option<u64> {
        let allocator = self.box_allocator.get();
        // SAFETY: the host promised as much when it set the allocator.
        let object = unsafe { (allocator.function)(allocator.user, vector_type, payload_size) };
        (!object.is_null()).then(|| object.expose_provenance() as u64)
    }

    /// Fills the error record, and gives the call's status.
    pub(super) fn report(&self, trap: Trap, state: &[u64]) -> Status {
        let status = if trap.status == Status::OutOfBounds && self.is_refused_store(trap) {
            Status::ReadOnly
        } else {
            trap.status
        };
        self.record.set_trap(Trap { status, ..trap }, state);
        status
    }

    /// Whether a failed bounds check was that of a store to read-only memory.
    fn is_refused_store(&self, trap: Trap) -> bool {
        match trap.origin {
            0 => false,
            Exit::READ_ONLY => true,
            1.. => self.is_read_only(trap.origin as usize - 1),
            // A `raw` store, of this many bytes.
            _ => self.loans.borrow().addressable.find(trap.index as u64, !trap.origin as u64, false).is_some(),
        }
    }
}
