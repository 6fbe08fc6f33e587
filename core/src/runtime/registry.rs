//! What the threads of a runtime share.

use core::ptr::NonNull;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use spin::Mutex;

use super::context::Context;
use super::function::Function;
use super::handle::{CLOSED, FOREIGN, Handle, IN_USE, scramble};
use super::platform::{Box, Cpu, Grow, Installed, Memory, Platform, Vec};
use super::segments::Segment;
use super::shared::{SharedSegments, StableArray, Vacancies};
use crate::arena::Arena;
use crate::codegen::Backend;
use crate::error;
use crate::error::{Error, Result};
use crate::options::Isa;

pub struct Runtime {
    pub(super) platform: Platform,
    pub(super) shared: SharedSegments,
    /// For each owner's number, the first generation of the context that has it, or 0.
    owners: StableArray<AtomicU32>,
    /// Differs between runtimes, so that one is most unlikely to accept another's handles.
    salt: u64,
    /// How many times code has been installed.
    pub(super) epoch: AtomicU64,
    /// How many other things, such as builders, use its heap. It is not freed while there are any.
    pub dependents: AtomicUsize,
    tables: Mutex<Tables>,
}

// SAFETY: what is not atomic is behind the lock, and of other threads' contexts only atomics are read.
unsafe impl Sync for Runtime {}

struct Tables {
    contexts: Vec<NonNull<Context>>,
    functions: Vec<NonNull<Function>>,
    /// Freed functions that some thread may not quite have left.
    lingering: Vec<NonNull<Function>>,
    /// Numbers that freed contexts had, each with the generation from which to go on. It has room for all.
    spare_owners: Vec<Owner>,
    owners_made: u32,
    vacancies: Vacancies,
    thunks: Vec<(Isa, Installed)>,
}

#[derive(Clone, Copy)]
struct Owner {
    number: u32,
    first_generation: u32,
}

/// Numbers are multiplied by this in handles, so that a few wrong bits are unlikely to name another context.
const SPREAD: u32 = 10_125;
const SPREAD_INVERSE: u32 = 13_125;
const _: () = assert!(SPREAD * SPREAD_INVERSE % Handle::OWNERS == 1);

fn first_generation(seed: u64) -> u32 {
    1 + scramble(seed) as u32 % (Handle::GENERATIONS / 4)
}

impl Runtime {
    /// The platform's references need only last until [`Runtime::free`].
    pub fn create(platform: Platform) -> Result<NonNull<Runtime>> {
        let memory = Memory(platform.heap);
        let tables = Tables {
            contexts: memory.vec(),
            functions: memory.vec(),
            lingering: memory.vec(),
            spare_owners: memory.vec(),
            owners_made: 0,
            vacancies: Vacancies::default(),
            thunks: memory.vec(),
        };
        let isa = if platform.code.is_some() { platform.cpu.isa } else { Isa::Interpreter };
        let mut runtime = memory.boxed(Runtime {
            platform: Platform { cpu: Cpu { isa, ..platform.cpu }, ..platform },
            shared: SharedSegments::new(memory),
            owners: StableArray::new(memory),
            salt: 0,
            epoch: AtomicU64::new(0),
            dependents: AtomicUsize::new(0),
            tables: Mutex::new(tables),
        })?;
        runtime.salt = scramble((&raw const *runtime).addr() as u64);
        runtime.shared.first_generation = first_generation(runtime.salt);
        Ok(NonNull::from(Box::leak(runtime)))
    }

    /// Frees the runtime with its functions, unless it still has a context.
    ///
    /// # Safety
    /// `runtime` must be live. If this succeeds, neither it nor its functions are used again.
    pub unsafe fn free(runtime: NonNull<Runtime>) -> Result {
        // SAFETY: it is live, and with no context nothing can be running.
        unsafe {
            let memory = runtime.as_ref().memory();
            {
                let tables = runtime.as_ref().tables.lock();
                if !tables.contexts.is_empty() || runtime.as_ref().dependents.load(Acquire) > 0 {
                    return Err(error!(Busy, "the runtime still has a context or a builder"));
                }
                tables.functions.iter().chain(&tables.lingering).for_each(|&function| memory.discard(function));
            }
            memory.discard(runtime);
        }
        Ok(())
    }

    pub fn memory(&self) -> Memory {
        Memory(self.platform.heap)
    }

    pub fn cpu(&self) -> Cpu {
        self.platform.cpu
    }

    pub fn new_context(&self) -> Result<NonNull<Context>> {
        let mut tables = self.tables.lock();
        tables.contexts.make_room(1)?;
        let owner = self.spare_owner(&mut tables)?;
        let published = self.owners.make(owner.number as usize)?;
        let context = Context::create(self, owner.number * SPREAD % Handle::OWNERS, owner.first_generation)?;
        published.store(owner.first_generation, Relaxed);
        tables.spare_owners.pop();
        tables.contexts.push_reserved(context);
        Ok(context)
    }

    /// The last spare owner, made if there is none.
    fn spare_owner(&self, tables: &mut Tables) -> Result<Owner> {
        if let Some(&owner) = tables.spare_owners.last() {
            return Ok(owner);
        }
        let number = tables.owners_made + 1;
        if number == Handle::OWNERS {
            return Err(error!(LimitExceeded, "the runtime has too many contexts"));
        }
        tables.spare_owners.make_room(number as usize)?;
        let owner = Owner { number, first_generation: first_generation(self.salt + u64::from(number)) };
        tables.spare_owners.push_reserved(owner);
        tables.owners_made = number;
        Ok(owner)
    }

    /// Frees a context and closes its own segments, unless it is running a call.
    ///
    /// # Safety
    /// `context` must be live and of this runtime. If this succeeds, it is not used again.
    pub unsafe fn free_context(&self, context: NonNull<Context>) -> Result {
        // SAFETY: it is live.
        let (owner, first_generation) = unsafe { context.as_ref() }.final_generation()?;
        let number = owner * SPREAD_INVERSE % Handle::OWNERS;
        let mut tables = self.tables.lock();
        tables.contexts.retain(|&other| other != context);
        self.owners.get(number as usize).inspect(|published| published.store(0, Relaxed));
        if first_generation < Handle::GENERATIONS / 4 * 3 {
            tables.spare_owners.push_reserved(Owner { number, first_generation });
        }
        drop(tables);
        // SAFETY: no other thread can find it now.
        unsafe { self.memory().discard(context) };
        self.release_lingering();
        Ok(())
    }

    /// Interrupts the context with this [`Context::id`], if it is still there.
    pub fn interrupt(&self, id: u64) {
        if let Some(context) = self.tables.lock().live_contexts().find(|context| context.id() == id) {
            context.interrupt_flag().store(1, Release);
        }
    }

    /// Why a handle is refused that is neither shared nor of the calling context.
    pub(super) fn refusal(&self, handle: Handle) -> Error {
        let number = handle.owner() * SPREAD_INVERSE % Handle::OWNERS;
        let first = self.owners.get(number as usize).map_or(0, |first| first.load(Relaxed));
        if (1..=handle.generation()).contains(&first) { FOREIGN } else { CLOSED }
    }

    pub(super) fn register_shared(&self, segment: Segment) -> Result<Handle> {
        self.shared.insert(&mut self.tables.lock().vacancies, segment)
    }

    pub(super) fn close_shared(&self, handle: Handle) -> Result {
        let mut tables = self.tables.lock();
        if self.shared.is_open(handle) && tables.live_contexts().any(|context| context.reaches_unpinned(handle)) {
            return Err(IN_USE);
        }
        self.shared.remove(&mut tables.vacancies, handle)
    }

    /// Takes over a function that is ready to run.
    pub(super) fn adopt(&self, function: Box<Function>) -> Result<NonNull<Function>> {
        let mut tables = self.tables.lock();
        tables.functions.make_room(1)?;
        let most = tables.functions.len() + 1;
        tables.lingering.make_room(most)?;
        function.position.store(tables.functions.len(), Relaxed);
        let function = NonNull::from(Box::leak(function));
        tables.functions.push_reserved(function);
        Ok(function)
    }

    /// Frees a function, unless it is running.
    ///
    /// # Safety
    /// `function` must be live and of this runtime. No call of it may start meanwhile, or later if this succeeds.
    pub unsafe fn free_function(&self, function: NonNull<Function>) -> Result {
        let mut tables = self.tables.lock();
        // SAFETY: it is live, as are all in the table.
        unsafe {
            let is_nested = function.as_ref().nested_calls.load(Acquire) > 0;
            if is_nested || tables.live_contexts().any(|context| context.runs_outermost(function)) {
                return Err(error!(Busy, "the function is running"));
            }
            let position = function.as_ref().position.load(Relaxed);
            tables.functions.swap_remove(position);
            tables.functions.get(position).inspect(|moved| moved.as_ref().position.store(position, Relaxed));
        }
        tables.lingering.push_reserved(function);
        drop(tables);
        self.release_lingering();
        Ok(())
    }

    /// Generated code says that it has finished a few instructions before it returns. So a freed function stays until
    /// each context that entered it last has moved on, which keeps at most one function for each context.
    fn release_lingering(&self) {
        loop {
            let mut tables = self.tables.lock();
            let is_left = |&function: &_| !tables.live_contexts().any(|context| context.entered_last(function));
            let Some(position) = tables.lingering.iter().position(is_left) else { return };
            let function = tables.lingering.swap_remove(position);
            drop(tables);
            // SAFETY: it was freed, and no thread is in it.
            unsafe { self.memory().discard(function) };
        }
    }

    /// The address of the code that the functions of one instruction set share for their exits.
    pub(super) fn thunk(&self, backend: &dyn Backend, isa: Isa, scratch: Arena) -> Result<u64> {
        let mut tables = self.tables.lock();
        if let Some((_, thunk)) = tables.thunks.iter().find(|(made_for, _)| *made_for == isa) {
            return Ok(thunk.address() as u64);
        }
        tables.thunks.make_room(1)?;
        let thunk = scratch.scoped(|scratch| self.install(backend.exit_thunk(super::exit::handle_exit, scratch)?))?;
        let address = thunk.address() as u64;
        tables.thunks.push_reserved((isa, thunk));
        Ok(address)
    }

    pub(super) fn install(&self, code: &[u8]) -> Result<Installed> {
        Installed::new(self.platform.code.ok_or(error!(Unsupported, "the runtime has no memory for code"))?, code)
    }
}

impl Tables {
    fn live_contexts(&self) -> impl Iterator<Item = &Context> {
        // SAFETY: a context leaves the table, under the lock, before it is freed.
        self.contexts.iter().map(|context| unsafe { context.as_ref() })
    }
}
