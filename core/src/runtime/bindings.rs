//! The host's callbacks, and the names that a program's `extern` items are bound to.

use core::ffi::{c_char, c_void};

use super::context::Context;
use super::handle::Handle;
use super::platform::{Grow, Memory, Vec};
use crate::error::Result;

/// `sj_value`, as the 64 bits that hold any of its members.
#[repr(transparent)]
pub struct Word(pub u64);

/// `sj_host_function`.
pub type HostFunction =
    unsafe extern "C" fn(caller: *const Context, user: *mut c_void, args: *const Word, result: *mut Word) -> i32;
/// A [`HostFunction`] that is also told how many arguments it has.
pub type CountedHostFunction = unsafe extern "C" fn(*const Context, *mut c_void, *const u64, *mut u64, usize) -> i32;
/// `sj_box_allocator`.
pub type BoxAllocator = unsafe extern "C" fn(user: *mut c_void, vector_type: u32, payload_size: usize) -> *mut c_void;
/// `sj_poll_handler`.
pub type PollHandler = unsafe extern "C" fn(caller: *const Context, user: *mut c_void) -> i32;
/// `sj_code_hook`.
pub type CodeHook = unsafe extern "C" fn(user: *mut c_void, name: *const c_char, code: *const c_void, size: usize);

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Callback<F> {
    pub function: F,
    pub user: *mut c_void,
}

/// What an `extern fn` is bound to.
#[derive(Clone, Copy)]
pub enum Import {
    Plain(HostFunction),
    Counted(CountedHostFunction),
    /// Functions that use it can be called only on the context that bound it, and only by [`Context::call_with`].
    Local(CountedHostFunction),
}

/// What one name is bound to. An `extern seg` and an `extern fn` may share it.
#[derive(Clone, Copy, Default)]
pub(super) struct Binding {
    pub segment: Option<Handle>,
    pub function: Option<Callback<Import>>,
}

/// A map from names, kept sorted.
pub(super) struct Names(Vec<(Vec<u8>, Binding)>);

impl Names {
    pub fn new(memory: Memory) -> Self {
        Names(memory.vec())
    }

    fn search(&self, name: &[u8]) -> core::result::Result<usize, usize> {
        self.0.binary_search_by(|(key, _)| key.as_slice().cmp(name))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The name's position, and its binding, which is empty if the name is unknown.
    pub fn get(&self, name: &[u8]) -> (usize, Binding) {
        self.search(name).map(|position| (position, self.0[position].1)).unwrap_or_default()
    }

    /// The name's binding, made if there is none.
    pub fn entry(&mut self, name: &[u8]) -> Result<&mut Binding> {
        let found = self.search(name);
        let (Ok(position) | Err(position)) = found;
        if found.is_err() {
            self.0.make_room(1)?;
            self.0.push_reserved((self.0.allocator().copy(name)?, Binding::default()));
            (position + 1..self.0.len()).rev().for_each(|at| self.0.swap(at - 1, at));
        }
        Ok(&mut self.0[position].1)
    }
}
