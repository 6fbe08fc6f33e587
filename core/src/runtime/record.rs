//! Why a context last failed.

use core::cell::{Cell, UnsafeCell};
use core::ffi::c_char;
use core::fmt::{Display, Write};
use core::ptr::null;

use arrayvec::ArrayString;

use super::bindings::Word;
use super::context::Context;
use crate::build::MAX_STATE;
use crate::error::{Error, Site, Status};
use crate::interp::Trap;

/// `sj_error`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ErrorRecord {
    pub status: Status,
    pub site: Site,
    pub index: i64,
    pub limit: i64,
    pub message: *const c_char,
    pub state_id: u32,
    pub state_count: u32,
    pub state: *const Word,
}

impl ErrorRecord {
    pub const NONE: ErrorRecord = ErrorRecord {
        status: Status::Ok,
        site: 0,
        index: 0,
        limit: 0,
        message: c"".as_ptr(),
        state_id: 0,
        state_count: 0,
        state: null(),
    };
}

/// An [`ErrorRecord`], and the room for what it points to.
pub(super) struct Record {
    error: Cell<ErrorRecord>,
    /// Why the last call or compilation failed.
    cause: Cell<&'static str>,
    /// It ends in a NUL.
    message: UnsafeCell<ArrayString<320>>,
    state: [Cell<u64>; MAX_STATE],
}

impl Record {
    pub fn new() -> Record {
        let (error, cause) = (Cell::new(ErrorRecord::NONE), Cell::new(""));
        Record { error, cause, message: UnsafeCell::default(), state: [const { Cell::new(0) }; _] }
    }

    pub fn clear(&self) {
        self.error.set(ErrorRecord::NONE);
    }

    /// Changes only the status and the message.
    pub fn set_message(&self, status: Status, text: &dyn Display) {
        // SAFETY: no reference to it is kept, and formatting does not come back here.
        let message = unsafe { &mut *self.message.get() };
        message.clear();
        if write!(message, "{text}\0").is_err() {
            message.pop();
            _ = message.try_push('\0');
        }
        self.error.update(|record| ErrorRecord { status, message: message.as_ptr().cast(), ..record });
    }

    /// Appends what `set_message` last wrote.
    #[cfg(feature = "lang")]
    pub fn copy_message<const N: usize>(&self, to: &mut ArrayString<N>) {
        // SAFETY: only `set_message` changes it.
        _ = to.try_push_str(unsafe { &*self.message.get() }.trim_end_matches('\0'));
    }

    /// Replaces the whole record with that of a call that ended while it ran.
    pub fn set_trap(&self, trap: Trap, state: &[u64]) {
        let Trap { status, site, index, limit, state_id, state_count, .. } = trap;
        self.state.iter().zip(state).for_each(|(place, &word)| place.set(word));
        let message = trap_message(status);
        self.cause.set(message.strip_suffix('\0').unwrap_or(message));
        let (message, state) = (message.as_ptr().cast(), self.state.as_ptr().cast());
        self.error.set(ErrorRecord { status, site, index, limit, message, state_id, state_count, state });
    }
}

/// It ends in a NUL, as C reads it too.
const fn trap_message(status: Status) -> &'static str {
    match status {
        Status::OutOfBounds => "an access is out of bounds\0",
        Status::DivideByZero => "division by zero\0",
        Status::Overflow => "checked arithmetic overflowed\0",
        Status::ReadOnly => "a store to a read-only segment\0",
        Status::GuardFailed => "a guard failed\0",
        Status::Interrupted => "the call was interrupted\0",
        Status::HostError => "a host function or the poll handler failed\0",
        Status::OutOfMemory => "the box allocator gave no object\0",
        _ => "an assertion of the compiler failed\0",
    }
}

impl Context {
    pub fn last_error(&self) -> &Cell<ErrorRecord> {
        &self.record.error
    }

    /// Why the last call or compilation failed, without the details of its message.
    pub fn cause(&self) -> &'static str {
        self.record.cause.get()
    }

    /// Records the failure of a call or a compilation, which replaces the whole record.
    #[cold]
    pub fn fail(&self, error: Error) -> Status {
        self.record.error.set(ErrorRecord { site: error.site, ..ErrorRecord::NONE });
        self.record.cause.set(error.cause.message());
        self.note(error)
    }

    /// Records any other failure.
    #[cold]
    pub fn note(&self, error: Error) -> Status {
        self.record.set_message(error.status(), &error);
        error.status()
    }
}
