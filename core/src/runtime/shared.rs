//! Segments that any context may use. A call pins them, without a lock.

use core::mem::ManuallyDrop;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

use super::handle::{CLOSED, Handle, IN_USE, TOO_MANY};
use super::platform::{Memory, Vec};
use super::segments::{Flags, Segment};
use crate::error;
use crate::error::Result;

const FIRST_CHUNK: usize = 16;
const CHUNKS: usize = (Handle::INDICES as usize / FIRST_CHUNK).ilog2() as usize + 1;

/// An array of atomics that any thread can read while it grows: each chunk is twice the last, and none ever moves.
pub(super) struct StableArray<T> {
    chunks: [AtomicPtr<T>; CHUNKS],
    memory: Memory,
}

impl<T> StableArray<T> {
    pub fn new(memory: Memory) -> Self {
        StableArray { chunks: [const { AtomicPtr::new(null_mut()) }; CHUNKS], memory }
    }

    /// The chunk of an index, and its place there.
    fn locate(index: usize) -> (usize, usize) {
        let chunk = (index / FIRST_CHUNK + 1).ilog2() as usize;
        (chunk, index + FIRST_CHUNK - (FIRST_CHUNK << chunk))
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        let (chunk, place) = Self::locate(index);
        let start = self.chunks.get(chunk)?.load(Acquire);
        // SAFETY: a chunk is initialized before it is published, and has room for this place.
        (!start.is_null()).then(|| unsafe { &*start.add(place) })
    }

    /// Makes the element's chunk if need be. The caller holds the registry's lock.
    pub fn make(&self, index: usize) -> Result<&T>
    where
        T: Default,
    {
        let (chunk, _) = Self::locate(index);
        if self.get(index).is_none() {
            let items = self.memory.collect((0..FIRST_CHUNK << chunk).map(|_| T::default()))?;
            self.chunks[chunk].store(ManuallyDrop::new(items).as_mut_ptr(), Release);
        }
        self.get(index).ok_or(TOO_MANY)
    }
}

impl<T> Drop for StableArray<T> {
    fn drop(&mut self) {
        for (chunk, start) in self.chunks.iter_mut().enumerate() {
            if !start.get_mut().is_null() {
                let len = FIRST_CHUNK << chunk;
                // SAFETY: `make` leaked a full vector of this length.
                drop(unsafe { Vec::from_raw_parts_in(*start.get_mut(), len, len, self.memory) });
            }
        }
    }
}

/// Each has a cache line, so that pins on one segment do not slow the calls on another.
#[derive(Default)]
#[repr(align(64))]
struct SharedSlot {
    /// The generation, `OPEN`, `RETIRED`, and the number of pins. The other fields change only while it is not open.
    state: AtomicU64,
    base: AtomicU64,
    len: AtomicU64,
    flags: AtomicU32,
    /// One more than the index of the next vacant slot.
    next_vacant: AtomicU32,
}

const PINS: u64 = (1 << 32) - 1;
const OPEN: u64 = 1 << 32;
const RETIRED: u64 = 1 << 33;
const GENERATION_SHIFT: u32 = 34;

const fn open_state(handle: Handle) -> u64 {
    (handle.generation() as u64) << GENERATION_SHIFT | OPEN
}

/// The part of the table that the registry's lock guards.
#[derive(Default)]
pub(super) struct Vacancies {
    /// One more than the index of the first vacant slot.
    first: u32,
    used: u32,
}

pub(super) struct SharedSegments {
    slots: StableArray<SharedSlot>,
    /// That of each slot that is used for the first time.
    pub first_generation: u32,
}

impl SharedSegments {
    pub fn new(memory: Memory) -> SharedSegments {
        SharedSegments { slots: StableArray::new(memory), first_generation: 1 }
    }

    pub fn insert(&self, vacancies: &mut Vacancies, segment: Segment) -> Result<Handle> {
        let index = vacancies.first.checked_sub(1).unwrap_or(vacancies.used);
        if index == Handle::INDICES {
            return Err(TOO_MANY);
        }
        let slot = self.slots.make(index as usize)?;
        (vacancies.first, vacancies.used) = (slot.next_vacant.load(Relaxed), vacancies.used.max(index + 1));
        let generation = (slot.state.load(Relaxed) >> GENERATION_SHIFT) as u32;
        let handle = Handle::new(0, index, generation.max(self.first_generation));
        slot.base.store(segment.base, Relaxed);
        slot.len.store(segment.len, Relaxed);
        slot.flags.store(segment.flags.0, Relaxed);
        slot.state.store(open_state(handle), Release);
        Ok(handle)
    }

    /// Changes the state of an open segment, unless `change` refuses.
    fn update(&self, handle: Handle, change: impl Fn(u64) -> Result<u64>) -> Result<&SharedSlot> {
        let slot = self.slots.get(handle.index()).ok_or(CLOSED)?;
        let mut state = slot.state.load(Acquire);
        while state & !(PINS | RETIRED) == open_state(handle) {
            match slot.state.compare_exchange_weak(state, change(state)?, AcqRel, Acquire) {
                Ok(_) => return Ok(slot),
                Err(newer) => state = newer,
            }
        }
        Err(CLOSED)
    }

    /// Keeps the segment open until `unpin`.
    pub fn pin(&self, handle: Handle) -> Result<Segment> {
        let retired = error!(Closed, "the segment is retired");
        let slot = self.update(handle, |state| if state & RETIRED == 0 { Ok(state + 1) } else { Err(retired) })?;
        Ok(Segment {
            base: slot.base.load(Relaxed),
            len: slot.len.load(Relaxed),
            flags: Flags(slot.flags.load(Relaxed)),
        })
    }

    pub fn unpin(&self, handle: Handle) {
        if let Some(slot) = self.slots.get(handle.index()) {
            slot.state.fetch_sub(1, Release);
        }
    }

    pub fn is_open(&self, handle: Handle) -> bool {
        let state = self.slots.get(handle.index()).map(|slot| slot.state.load(Acquire));
        state.is_some_and(|state| state & !(PINS | RETIRED) == open_state(handle))
    }

    pub fn retire(&self, handle: Handle) -> Result {
        self.update(handle, |state| Ok(state | RETIRED)).map(drop)
    }

    pub fn remove(&self, vacancies: &mut Vacancies, handle: Handle) -> Result {
        let closed = u64::from(handle.generation() + 1) << GENERATION_SHIFT;
        let slot = self.update(handle, |state| if state & PINS == 0 { Ok(closed) } else { Err(IN_USE) })?;
        if handle.successor().is_some() {
            slot.next_vacant.store(core::mem::replace(&mut vacancies.first, handle.index() as u32 + 1), Relaxed);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::tests::memory;

    #[test]
    fn a_slot_whose_generations_run_out_is_retired() {
        let table = SharedSegments { first_generation: Handle::GENERATIONS - 2, ..SharedSegments::new(memory()) };
        let mut vacancies = Vacancies::default();
        for round in 0..200 {
            let handle = table.insert(&mut vacancies, Segment::default()).unwrap();
            assert_eq!(handle, Handle::new(0, round / 2, Handle::GENERATIONS - 2 + round % 2));
            table.remove(&mut vacancies, handle).unwrap();
            assert_eq!(table.pin(handle), Err(CLOSED));
        }
    }
}
