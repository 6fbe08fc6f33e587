//! One thread's view of a runtime: its fields and its settings.

use core::cell::{Cell, RefCell};
use core::ffi::c_void;
use core::ptr::{NonNull, null, null_mut};
use core::sync::atomic::Ordering::Acquire;
use core::sync::atomic::{AtomicPtr, AtomicU32};

use super::addressable::Cache;
use super::bindings::{BoxAllocator, Callback, CodeHook, Import, Names, PollHandler};
use super::function::Function;
use super::handle::Handle;
use super::lending::{Gate, Loans};
use super::platform::Vec;
use super::record::Record;
use super::registry::Runtime;
use super::running::Frame;
use crate::build::MAX_PARAMS;
use crate::error;
use crate::error::Result;
use crate::ir::Counter;
use crate::options::Options;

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
    /// The shared addressable segments that were registered during a fast call with `raw` accesses.
    pub(super) unpinned: spin::Mutex<Vec<Handle>>,
    pub(super) poll_handler: Cell<Option<Callback<PollHandler>>>,
    pub(super) code_hook: Cell<Option<Callback<CodeHook>>>,
    /// Where the next function's `raw` accesses start in `raw_cache`.
    pub(super) next_raw_site: Cell<usize>,
    options: Cell<Options>,
    /// No borrow of these two lasts across a callback.
    pub(super) loans: RefCell<Loans>,
    pub(super) names: RefCell<Names>,
    pub(super) record: Record,
}

unsafe extern "C" fn no_box(_: *mut c_void, _: u32, _: usize) -> *mut c_void {
    null_mut()
}

impl Context {
    pub(super) fn create(runtime: &Runtime, owner: u32, first_generation: u32) -> Result<NonNull<Context>> {
        let memory = runtime.memory();
        let loans = Loans::new(memory, owner, first_generation)?;
        memory.place(Context {
            runtime: runtime.into(),
            running: AtomicPtr::default(),
            afterwards: Cell::new(null_mut()),
            entered: AtomicPtr::default(),
            gate: Cell::new(loans.gate()),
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
            unpinned: memory.vec().into(),
            poll_handler: Cell::new(None),
            code_hook: Cell::new(None),
            next_raw_site: Cell::new(0),
            options: Cell::default(),
            loans: RefCell::new(loans),
            names: RefCell::new(Names::new(memory)),
            record: Record::new(),
        })
    }

    pub fn runtime(&self) -> &Runtime {
        // SAFETY: a runtime cannot be freed before its contexts.
        unsafe { self.runtime.as_ref() }
    }

    /// No other context of the runtime ever has this number.
    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    /// For a context that is to be freed: its owner field, and the generation from which another may go on with it.
    pub(super) fn final_generation(&self) -> Result<(u32, u32)> {
        if self.is_running() {
            return Err(error!(Busy, "the context is running a call"));
        }
        let own = &self.loans.borrow().own;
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
        self.names.borrow_mut().entry(name).map(|binding| binding.segment = Some(handle))
    }

    /// # Safety
    /// `function` must be safe to call with `user`, on any thread that calls a function compiled with this binding.
    pub unsafe fn bind_function(&self, name: &[u8], function: Import, user: *mut c_void) -> Result {
        self.names.borrow_mut().entry(name).map(|binding| binding.function = Some(Callback { function, user }))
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

    #[inline]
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
