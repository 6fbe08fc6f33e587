//! The owner of functions and contexts.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use segjit_core::runtime::{self as raw, Memory, Region};

use crate::platform::{self, CodeInHeap, Platform};
use crate::{Context, Isa, Result};

/// What the threads of a host share. It has no global state, so there may be any number.
pub struct Runtime {
    pub(crate) raw: NonNull<raw::Runtime>,
    #[cfg(feature = "std")]
    system_code: Option<NonNull<platform::SystemCode>>,
}

// SAFETY: the runtime's own state is atomic or locked, and its heaps are `Sync`.
unsafe impl Send for Runtime {}
// SAFETY: as above.
unsafe impl Sync for Runtime {}

impl Runtime {
    /// A runtime on the operating system's memory. Its code is never writable and executable at once.
    #[cfg(feature = "std")]
    pub fn new() -> Result<Runtime> {
        Runtime::with_heap(&platform::SystemHeap)
    }

    /// Like [`Runtime::new`], but all memory other than code comes from `heap`.
    #[cfg(feature = "std")]
    pub fn with_heap(heap: &'static dyn platform::Heap) -> Result<Runtime> {
        let system_code = Memory(heap).place(platform::SystemCode::default())?;
        // SAFETY: it is discarded only after the runtime.
        let code = unsafe { system_code.as_ref() }.heap();
        // SAFETY: nothing has been made with it.
        let discard = |_: &_| unsafe { Memory(heap).discard(system_code) };
        let raw = raw::Runtime::create(platform::native(heap, code)).inspect_err(discard)?;
        Ok(Runtime { raw, system_code: Some(system_code) })
    }

    /// A runtime that keeps everything, code included, in one fixed region.
    ///
    /// # Safety
    /// The region must be executable, and the vector registers enabled.
    pub unsafe fn in_region(region: &'static mut [MaybeUninit<u8>]) -> Result<Runtime> {
        let len = region.len();
        // SAFETY: the region is ours for good, so the code heap is never discarded.
        unsafe {
            let heap = Region::new(NonNull::from_mut(region).cast(), len)?;
            Runtime::with_platform(platform::native(heap, Some(Memory(heap).place(CodeInHeap::new(heap))?.as_ref())))
        }
    }

    /// A runtime on any memory; see [`platform::native`].
    ///
    /// # Safety
    /// The CPU must be able to run what the platform's targets generate.
    pub unsafe fn with_platform(platform: Platform) -> Result<Runtime> {
        Ok(Runtime {
            raw: raw::Runtime::create(platform)?,
            #[cfg(feature = "std")]
            system_code: None,
        })
    }

    pub(crate) fn raw(&self) -> &raw::Runtime {
        // SAFETY: it lives until `drop`.
        unsafe { self.raw.as_ref() }
    }

    /// What `isa=native` means here.
    pub fn isa(&self) -> Isa {
        self.raw().cpu().isa
    }

    /// A new context, for one thread.
    pub fn context(&self) -> Result<Context<'_>> {
        // SAFETY: it is new, and the borrow keeps its runtime alive.
        Ok(unsafe { Context::from_raw(self.raw().new_context()?) })
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        #[cfg(feature = "std")]
        let memory = self.raw().memory();
        // SAFETY: nothing borrows it. If a context was forgotten, this fails, and all is leaked.
        let _freed = unsafe { raw::Runtime::free(self.raw) };
        #[cfg(feature = "std")]
        if let (Ok(()), Some(system_code)) = (_freed, self.system_code) {
            // SAFETY: its code is gone with the runtime.
            unsafe { memory.discard(system_code) };
        }
    }
}
