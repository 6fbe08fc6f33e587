//! Registering, finding and closing segments, as a context does it for its own and for shared ones.

use super::addressable::Tree;
use super::context::Context;
use super::handle::{CLOSED, Handle, IN_USE};
use super::platform::{Grow, Memory, Vec};
use super::segments::{Flags, OwnSegments, Segment, Slot};
use super::shared::SharedSegments;
use crate::error;
use crate::error::Result;

/// What a function's entry checks its arguments against.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Gate {
    pub slots: *const Slot,
    pub mask: u64,
    /// Not 0 if a function with `raw` accesses must decline, to have shared segments pinned for it.
    pub declines_raw: u64,
}

/// The memory that has been lent through one context.
pub(super) struct Loans {
    pub own: OwnSegments,
    pub addressable: Tree,
    /// The shared segments in `addressable`, with their bases. Other contexts may have closed some.
    shared_addressable: Vec<(Handle, u64)>,
    /// Whether a call has pinned all of those.
    are_pinned: bool,
}

impl Loans {
    pub fn new(memory: Memory, owner: u32, first_generation: u32) -> Result<Loans> {
        let own = OwnSegments::new(memory, owner, first_generation)?;
        Ok(Loans { own, addressable: Tree::default(), shared_addressable: memory.vec(), are_pinned: false })
    }

    #[inline]
    pub fn gate(&self) -> Gate {
        let (slots, mask) = self.own.layout();
        Gate { slots, mask, declines_raw: self.shared_addressable.len() as u64 }
    }
}

impl Context {
    /// # Safety
    /// Until the segment is closed, calls may read its memory, and write it unless it is read-only.
    #[inline]
    pub unsafe fn register(&self, segment: Segment) -> Result<Handle> {
        segment.validate()?;
        if segment.flags.has(Flags::SHARED.with(Flags::ADDRESSABLE)) {
            return self.register_specially(segment);
        }
        self.register_own(&mut self.loans.borrow_mut(), segment)
    }

    #[inline]
    fn register_own(&self, loans: &mut Loans, segment: Segment) -> Result<Handle> {
        if loans.own.is_full() {
            loans.own.grow()?;
            self.gate.set(loans.gate());
        }
        Ok(loans.own.insert(segment))
    }

    #[inline(never)]
    fn register_specially(&self, segment: Segment) -> Result<Handle> {
        let (runtime, loans) = (self.runtime(), &mut *self.loans.borrow_mut());
        if !segment.flags.has(Flags::SHARED) {
            let handle = self.register_own(loans, segment)?;
            loans.addressable.insert(runtime.memory(), handle, segment).inspect_err(|_| loans.own.remove(handle))?;
            return Ok(handle);
        }
        let handle = runtime.register_shared(segment)?;
        if segment.flags.has(Flags::ADDRESSABLE)
            && let Err(error) = self.add_shared_addressable(loans, handle, segment)
        {
            runtime.close_shared(handle)?;
            return Err(error);
        }
        Ok(handle)
    }

    fn add_shared_addressable(&self, loans: &mut Loans, handle: Handle, segment: Segment) -> Result {
        let runtime = self.runtime();
        if loans.shared_addressable.len() == loans.shared_addressable.capacity() {
            self.keep_shared_addressable(loans, SharedSegments::is_open);
            // Leaving as much room again makes the sweeps cost constant time for each registration.
            loans.shared_addressable.make_room(loans.shared_addressable.len() + 1)?;
        }
        let mut unpinned = self.unpinned.lock();
        unpinned.make_room(1)?;
        loans.addressable.insert(runtime.memory(), handle, segment)?;
        loans.shared_addressable.push_reserved((handle, segment.base));
        self.gate.set(loans.gate());
        if self.fast_call().is_some_and(|function| function.uses_raw) {
            unpinned.push_reserved(handle);
        }
        if loans.are_pinned {
            runtime.shared.pin(handle)?;
        }
        Ok(())
    }

    fn keep_shared_addressable(&self, loans: &mut Loans, keep: fn(&SharedSegments, Handle) -> bool) {
        loans.shared_addressable.retain(|&(handle, base)| {
            let is_kept = keep(&self.runtime().shared, handle);
            if !is_kept {
                loans.addressable.remove(handle, base);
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
        let loans = &mut *self.loans.borrow_mut();
        let is_first = !core::mem::replace(&mut loans.are_pinned, true);
        if is_first {
            self.keep_shared_addressable(loans, |shared, handle| shared.pin(handle).is_ok());
        }
        is_first
    }

    pub(super) fn release_addressable(&self) {
        let loans = &mut *self.loans.borrow_mut();
        loans.are_pinned = false;
        loans.shared_addressable.iter().for_each(|&(handle, _)| self.runtime().shared.unpin(handle));
    }

    /// A fast call has no one to unpin a segment after it. So for those that become addressable while it runs, the
    /// thread that would close them asks here.
    pub(super) fn reaches_unpinned(&self, handle: Handle) -> bool {
        self.fast_call().is_some_and(|function| function.uses_raw) && self.unpinned.lock().contains(&handle)
    }

    /// The segment of an open handle. A shared one stays pinned.
    #[inline]
    pub(super) fn acquire(&self, handle: Handle) -> Result<Segment> {
        if handle.is_shared() { self.runtime().shared.pin(handle) } else { self.own(&self.loans.borrow(), handle) }
    }

    #[inline]
    pub(super) fn release(&self, handle: Handle) {
        if handle.is_shared() {
            self.runtime().shared.unpin(handle);
        }
    }

    #[inline]
    fn own(&self, loans: &Loans, handle: Handle) -> Result<Segment> {
        let refusal = || if handle.owner() == loans.own.owner() { CLOSED } else { self.runtime().refusal(handle) };
        loans.own.get(handle).ok_or_else(refusal)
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
        let segment = self.own(&self.loans.borrow(), handle)?;
        if self.is_running() && self.uses(handle, segment) {
            return Err(IN_USE);
        }
        let loans = &mut *self.loans.borrow_mut();
        if segment.flags.has(Flags::ADDRESSABLE) {
            loans.addressable.remove(handle, segment.base);
            self.raw_cache.clear();
        }
        loans.own.remove(handle);
        Ok(())
    }
}
