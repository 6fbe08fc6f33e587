//! One thread's view of a runtime: its segments, settings and error record.

use core::cell::{Cell, RefCell};
use core::ffi::{c_char, c_void};
use core::fmt::{Display, Write};
use core::ptr::{NonNull, null, null_mut};
use core::sync::atomic::Ordering::Acquire;
use core::sync::atomic::{AtomicPtr, AtomicU32};

use arrayvec::ArrayString;

use super::addressable::{Cache, Tree};
use super::bindings::{BoxAllocator, Callback, CodeHook, Import, Names, PollHandler, Word};
use super::call::Frame;
use super::function::Function;
use super::handle::{CLOSED, Handle, IN_USE};
use super::platform::Vec;
use super::registry::Runtime;
use super::segments::{Flags, OwnSegments, Segment, Slot};
use crate::build::MAX_PARAMS;
use crate::build::MAX_STATE;
use crate::error;
use crate::error::{Error, Result, Site, Status};
use crate::ir::Counter;
use crate::options::Options;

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

/// What a function's entry checks its arguments against.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Gate {
    pub slots: *const Slot,
    pub mask: u64,
    /// Not 0 if a function with `raw` accesses must decline, to have shared segments pinned for it.
    pub declines_raw: u64,
}

/// Generated code reads the fields up to `raw_cache`; the first ones are within reach of its shortest offsets. Other
/// threads read only the atomics.
#[repr(C, align(64))]
pub struct Context {
    pub(super) runtime: NonNull<Runtime>,
    /// The function of the outermost call, with [`Context::SLOW`] added if that call took the slow path.
    pub(super) running: AtomicPtr<Function>,
    /// What generated code stores in `running` when it finishes: null, unless it was entered by the slow path.
    pub(super) afterwards: Cell<*mut Function>,
    /// The function that was last entered by the fast path.
    pub(super) entered: AtomicPtr<Function>,
    pub(super) gate: Cell<Gate>,
    pub(super) interrupt: AtomicU32,
    /// At the positions of its segment parameters, the handles that a function's entry last accepted.
    pub(super) handles: Cell<[u64; MAX_PARAMS]>,
    pub(super) box_allocator: Cell<Callback<BoxAllocator>>,
    pub(super) payload_offset: Cell<u64>,
    pub(super) counters: [Cell<u64>; Counter::ALL.len()],
    pub(super) raw_cache: Cache,
    id: u64,
    has_box_allocator: Cell<bool>,
    /// The runtime's epoch when this context last synchronized its instruction stream.
    pub(super) epoch: Cell<u64>,
    /// The innermost call that took the slow path.
    pub(super) frame: Cell<*const Frame<'static>>,
    /// Whether a call has pinned all of `shared_addressable`.
    holds_addressable: Cell<bool>,
    /// The shared addressable segments that were registered during a fast call with `raw` accesses.
    unpinned: spin::Mutex<Vec<Handle>>,
    pub(super) poll_handler: Cell<Option<Callback<PollHandler>>>,
    pub(super) code_hook: Cell<Option<Callback<CodeHook>>>,
    /// Where the next function's `raw` accesses start in `raw_cache`.
    pub(super) next_raw_site: Cell<usize>,
    options: Cell<Options>,
    pub(super) tables: RefCell<Tables>,
    error: Cell<ErrorRecord>,
    /// Why the last call or compilation failed.
    pub(super) cause: Cell<&'static str>,
    message: Cell<ArrayString<MAX_MESSAGE>>,
    pub(super) state: Cell<[u64; MAX_STATE]>,
}

const MAX_MESSAGE: usize = 320;

/// No borrow of these lasts across a callback.
pub(super) struct Tables {
    pub own: OwnSegments,
    pub addressable: Tree,
    /// The shared segments in `addressable`, with their bases. Other contexts may have closed some.
    shared_addressable: Vec<(Handle, u64)>,
    pub bound_segments: Names<Handle>,
    pub bound_functions: Names<Callback<Import>>,
}

unsafe extern "C" fn no_box(_: *mut c_void, _: u32, _: usize) -> *mut c_void {
    null_mut()
}

impl Context {
    pub(super) const SLOW: usize = 1;

    pub(super) fn create(runtime: &Runtime, owner: u32, first_generation: u32) -> Result<NonNull<Context>> {
        let memory = runtime.memory();
        let own = OwnSegments::new(memory, owner, first_generation)?;
        let (slots, mask) = own.layout();
        memory.place(Context {
            runtime: runtime.into(),
            running: AtomicPtr::default(),
            afterwards: Cell::new(null_mut()),
            entered: AtomicPtr::default(),
            gate: Cell::new(Gate { slots, mask, declines_raw: 0 }),
            interrupt: AtomicU32::new(0),
            handles: Cell::new([0; MAX_PARAMS]),
            box_allocator: Cell::new(Callback { function: no_box, user: null_mut() }),
            payload_offset: Cell::new(0),
            counters: Default::default(),
            raw_cache: Cache::new(),
            id: Handle::new(owner, 0, first_generation).0,
            has_box_allocator: Cell::new(false),
            epoch: Cell::new(0),
            frame: Cell::new(null()),
            holds_addressable: Cell::new(false),
            unpinned: memory.vec().into(),
            poll_handler: Cell::new(None),
            code_hook: Cell::new(None),
            next_raw_site: Cell::new(0),
            options: Cell::default(),
            tables: RefCell::new(Tables {
                own,
                addressable: Tree::default(),
                shared_addressable: memory.vec(),
                bound_segments: Names::new(memory),
                bound_functions: Names::new(memory),
            }),
            error: Cell::new(ErrorRecord::NONE),
            cause: Cell::new(""),
            message: Cell::default(),
            state: Cell::new([0; MAX_STATE]),
        })
    }

    pub fn runtime(&self) -> &Runtime {
        // SAFETY: a runtime cannot be freed before its contexts.
        unsafe { self.runtime.as_ref() }
    }

    /// No other context of the runtime ever has this number.
    pub fn id(&self) -> u64 {
        self.id
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        !self.running.load(Acquire).is_null()
    }

    /// For a context that is to be freed: its owner field, and the generation from which another may go on with it.
    pub(super) fn final_generation(&self) -> Result<(u32, u32)> {
        if self.is_running() {
            return Err(error!(Busy, "the context is running a call"));
        }
        let own = &self.tables.borrow().own;
        Ok((own.owner(), own.unused_generation()))
    }

    /// Frees a function of this context's runtime, unless it is running.
    ///
    /// # Safety
    /// As for [`Runtime::free_function`], but the function may be of any runtime.
    pub unsafe fn free_function(&self, function: NonNull<Function>) -> Result {
        // SAFETY: it is live.
        if unsafe { function.as_ref() }.runtime != self.runtime {
            return Err(Function::FOREIGN);
        }
        self.forget_entered();
        // SAFETY: the caller promises the rest.
        unsafe { self.runtime().free_function(function) }
    }
}

/// Settings.
impl Context {
    pub fn options(&self) -> Options {
        self.options.get()
    }

    pub fn set_options(&self, options: Options) -> Result {
        if !self.runtime().cpu().isa.includes(options.isa) {
            return Err(error!(Unsupported, "this machine cannot run code for that instruction set"));
        }
        self.options.set(options);
        Ok(())
    }

    pub fn bind_segment(&self, name: &[u8], handle: Handle) -> Result {
        self.describe(handle)?;
        self.tables.borrow_mut().bound_segments.set(name, handle)
    }

    /// # Safety
    /// `function` must be safe to call with `user`, on any thread that calls a function compiled with this binding.
    pub unsafe fn bind_function(&self, name: &[u8], function: Import, user: *mut c_void) -> Result {
        self.tables.borrow_mut().bound_functions.set(name, Callback { function, user })
    }

    /// # Safety
    /// `function` must give null, or an object with room for the payload at `payload_offset`.
    pub unsafe fn set_box_allocator(
        &self,
        function: Option<BoxAllocator>,
        user: *mut c_void,
        payload_offset: usize,
    ) -> Result {
        if self.is_running() {
            return Err(error!(Busy, "the box allocator cannot change during a call"));
        }
        self.box_allocator.set(Callback { function: function.unwrap_or(no_box), user });
        self.payload_offset.set(payload_offset as u64);
        self.has_box_allocator.set(function.is_some());
        Ok(())
    }

    pub fn has_box_allocator(&self) -> bool {
        self.has_box_allocator.get()
    }

    /// # Safety
    /// `function` must be safe to call with `user` during any call on this context.
    pub unsafe fn set_poll_handler(&self, function: Option<PollHandler>, user: *mut c_void) {
        self.poll_handler.set(function.map(|function| Callback { function, user }));
    }

    /// # Safety
    /// `function` must be safe to call with `user` whenever this context compiles, also again within a call.
    pub unsafe fn set_code_hook(&self, function: Option<CodeHook>, user: *mut c_void) {
        self.code_hook.set(function.map(|function| Callback { function, user }));
    }

    /// The flag that polls test. Any thread or signal handler may set it to 1.
    pub fn interrupt_flag(&self) -> &AtomicU32 {
        &self.interrupt
    }

    /// Withdraws a request to interrupt, and tells whether there was one.
    pub fn take_interrupt(&self) -> bool {
        self.interrupt.swap(0, Acquire) != 0
    }

    pub fn counter(&self, counter: Counter) -> u64 {
        self.counters[counter as usize].get()
    }
}

/// Segments.
impl Context {
    /// # Safety
    /// Until the segment is closed, calls may read its memory, and write it unless it is read-only.
    #[inline]
    pub unsafe fn register(&self, segment: Segment) -> Result<Handle> {
        segment.validate()?;
        if segment.flags.has(Flags::SHARED.with(Flags::ADDRESSABLE)) {
            return self.register_specially(segment);
        }
        self.register_own(&mut self.tables.borrow_mut(), segment)
    }

    #[inline]
    fn register_own(&self, tables: &mut Tables, segment: Segment) -> Result<Handle> {
        if tables.own.is_full() {
            tables.own.grow()?;
            self.gate.set(tables.gate());
        }
        Ok(tables.own.insert(segment))
    }

    #[inline(never)]
    fn register_specially(&self, segment: Segment) -> Result<Handle> {
        let (runtime, tables) = (self.runtime(), &mut *self.tables.borrow_mut());
        if !segment.flags.has(Flags::SHARED) {
            let handle = self.register_own(tables, segment)?;
            tables.addressable.insert(runtime.memory(), handle, segment).inspect_err(|_| tables.own.remove(handle))?;
            return Ok(handle);
        }
        let handle = runtime.register_shared(segment)?;
        if segment.flags.has(Flags::ADDRESSABLE)
            && let Err(error) = self.add_shared_addressable(tables, handle, segment)
        {
            runtime.close_shared(handle)?;
            return Err(error);
        }
        Ok(handle)
    }

    fn add_shared_addressable(&self, tables: &mut Tables, handle: Handle, segment: Segment) -> Result {
        let runtime = self.runtime();
        if tables.shared_addressable.len() == tables.shared_addressable.capacity() {
            self.keep_shared_addressable(tables, |handle| runtime.shared.is_open(handle));
            // Leaving as much room again makes the sweeps cost constant time for each registration.
            tables.shared_addressable.try_reserve(tables.shared_addressable.len() + 1)?;
        }
        let mut unpinned = self.unpinned.lock();
        unpinned.try_reserve(1)?;
        tables.addressable.insert(runtime.memory(), handle, segment)?;
        tables.shared_addressable.push((handle, segment.base));
        self.gate.set(tables.gate());
        if self.fast_call().is_some_and(|function| function.uses_raw) {
            unpinned.push(handle);
        }
        if self.holds_addressable.get() {
            runtime.shared.pin(handle)?;
        }
        Ok(())
    }

    fn keep_shared_addressable(&self, tables: &mut Tables, keep: impl Fn(Handle) -> bool) {
        tables.shared_addressable.retain(|&(handle, base)| {
            let is_kept = keep(handle);
            if !is_kept {
                tables.addressable.remove(handle, base);
                self.raw_cache.clear();
                if self.fast_call().is_none() {
                    self.unpinned.lock().clear();
                }
            }
            is_kept
        });
    }

    /// Pins the shared segments that `raw` accesses may reach, unless an outer call has. Tells whether it did.
    pub(super) fn hold_addressable(&self) -> bool {
        let is_first = !self.holds_addressable.replace(true);
        let tables = &mut *self.tables.borrow_mut();
        if is_first && !tables.shared_addressable.is_empty() {
            self.keep_shared_addressable(tables, |handle| self.runtime().shared.pin(handle).is_ok());
        }
        is_first
    }

    pub(super) fn release_addressable(&self) {
        self.holds_addressable.set(false);
        self.tables.borrow().shared_addressable.iter().for_each(|&(handle, _)| self.runtime().shared.unpin(handle));
    }

    /// A fast call has no one to unpin a segment after it. So for those that become addressable while it runs, the
    /// thread that would close them asks here.
    pub(super) fn reaches_unpinned(&self, handle: Handle) -> bool {
        self.fast_call().is_some_and(|function| function.uses_raw) && self.unpinned.lock().contains(&handle)
    }

    /// The segment of an open handle. A shared one stays pinned.
    #[inline]
    pub(super) fn acquire(&self, handle: Handle) -> Result<Segment> {
        if handle.is_shared() { self.runtime().shared.pin(handle) } else { self.own(&self.tables.borrow(), handle) }
    }

    #[inline]
    pub(super) fn release(&self, handle: Handle) {
        if handle.is_shared() {
            self.runtime().shared.unpin(handle);
        }
    }

    #[inline]
    fn own(&self, tables: &Tables, handle: Handle) -> Result<Segment> {
        let refusal = || if handle.owner() == tables.own.owner() { CLOSED } else { self.runtime().refusal(handle) };
        tables.own.get(handle).ok_or_else(refusal)
    }

    pub fn describe(&self, handle: Handle) -> Result<Segment> {
        self.acquire(handle).inspect(|_| self.release(handle))
    }

    /// Makes new calls refuse a shared segment, so that closing it succeeds once the running ones are over.
    pub fn retire(&self, handle: Handle) -> Result {
        if handle.is_shared() {
            return self.runtime().shared.retire(handle);
        }
        self.describe(handle).and(Err(error!(InvalidArgument, "only a shared segment can be retired")))
    }

    #[inline]
    pub fn close(&self, handle: Handle) -> Result {
        if handle.is_shared() {
            return self.runtime().close_shared(handle);
        }
        let segment = self.own(&self.tables.borrow(), handle)?;
        if self.is_running() && self.uses(handle, segment) {
            return Err(IN_USE);
        }
        let tables = &mut *self.tables.borrow_mut();
        if segment.flags.has(Flags::ADDRESSABLE) {
            tables.addressable.remove(handle, segment.base);
            self.raw_cache.clear();
        }
        tables.own.remove(handle);
        Ok(())
    }
}

impl Tables {
    pub fn gate(&self) -> Gate {
        let (slots, mask) = self.own.layout();
        Gate { slots, mask, declines_raw: self.shared_addressable.len() as u64 }
    }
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

/// The error record.
impl Context {
    pub fn last_error(&self) -> &Cell<ErrorRecord> {
        &self.error
    }

    pub fn cause(&self) -> &'static str {
        self.cause.get()
    }

    /// What `set_message` last wrote.
    #[cfg(feature = "lang")]
    pub(super) fn message(&self) -> ArrayString<MAX_MESSAGE> {
        let mut message = self.message.get();
        message.pop();
        message
    }

    /// Changes only the status and the message.
    pub fn set_message(&self, status: Status, text: &dyn Display) {
        // SAFETY: no reference to it is kept, and formatting does not come back here.
        let message = unsafe { &mut *self.message.as_ptr() };
        message.clear();
        if write!(message, "{text}\0").is_err() {
            message.pop();
            message.push('\0');
        }
        self.error.update(|record| ErrorRecord { status, message: message.as_ptr().cast(), ..record });
    }

    /// Records the failure of a call or a compilation, which replaces the whole record.
    #[cold]
    pub fn fail(&self, error: Error) -> Status {
        self.error.set(ErrorRecord { site: error.site, ..ErrorRecord::NONE });
        self.cause.set(error.cause.message);
        self.note(error)
    }

    /// Records any other failure.
    #[cold]
    pub fn note(&self, error: Error) -> Status {
        self.set_message(error.status(), &error);
        error.status()
    }

    pub(super) fn clear_error(&self) {
        self.error.set(ErrorRecord::NONE);
    }
}
