//! Scoped, fallible memory. A compilation has two arenas: one for what outlives a pass, and one for scratch.

mod boxed;
mod lists;
mod region;
mod sets;
mod sort;
#[cfg(test)]
mod tests;
mod vec;

use core::alloc::Layout;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator};
pub use boxed::Box;
use foldhash::fast::FixedState;
pub use lists::Lists;
use region::{Account, Ledger, Region};
pub use sets::Sets;
pub use sort::sort_by_key;
#[cfg(test)]
pub(crate) use tests::test_arenas;
pub use vec::Vec;

use crate::error;
use crate::error::{Error, Status};
use crate::stop::{Result, Stopped};

/// The host's memory.
///
/// # Safety
/// `allocate` must give memory that fits the layout and that nothing else uses until it is freed.
pub unsafe trait Heap: Sync {
    fn allocate(&self, layout: Layout) -> Option<NonNull<u8>>;

    /// # Safety
    /// `memory` must have come from `allocate` with this layout, and is not used again.
    unsafe fn free(&self, memory: NonNull<u8>, layout: Layout);
}

/// The two arenas of one compilation. Dropping them frees everything.
pub struct Arenas {
    lasting: Region,
    scratch: Region,
    /// It comes last, so that it outlives them.
    _ledger: OwnLedger,
}

/// On the heap, where it stays when the arenas move.
struct OwnLedger(NonNull<Ledger>);

impl Drop for OwnLedger {
    fn drop(&mut self) {
        // SAFETY: `Arenas::new` allocated it, and the regions that refer to it are gone.
        unsafe { self.0.read().heap.free(self.0.cast(), Layout::new::<Ledger>()) }
    }
}

impl Arenas {
    pub fn new(heap: &'static dyn Heap) -> error::Result<Arenas> {
        let ledger = heap.allocate(Layout::new::<Ledger>()).ok_or(Error::OUT_OF_MEMORY)?.cast();
        // SAFETY: the memory suits a ledger, and is freed after the regions.
        unsafe {
            ledger.write(Ledger { heap, held: Cell::new(0), peak: Cell::new(0), cause: Cell::new(None) });
            let account = Account::new(ledger);
            Ok(Arenas { lasting: Region::new(account), scratch: Region::new(account), _ledger: OwnLedger(ledger) })
        }
    }

    pub fn lasting(&self) -> Arena<'_> {
        Arena(&self.lasting)
    }

    pub fn scratch(&self) -> Arena<'_> {
        Arena(&self.scratch)
    }

    /// The most bytes that they have held of the host's at one time.
    pub fn peak(&self) -> usize {
        self.lasting.account.ledger().peak.get() + size_of::<Ledger>()
    }
}

pub type HashMap<'a, K, V> = ManuallyDrop<hashbrown::HashMap<K, V, FixedState, Arena<'a>>>;
pub type HashTable<'a, T> = ManuallyDrop<hashbrown::HashTable<T, Arena<'a>>>;

/// Memory that lives for `'a`. Nothing in it is ever dropped.
#[derive(Clone, Copy)]
pub struct Arena<'a>(&'a Region);

// SAFETY: a region gives out each byte once, and keeps it for as long as any copy of the arena borrows the region.
unsafe impl Allocator for Arena<'_> {
    fn allocate(&self, layout: Layout) -> core::result::Result<NonNull<[u8]>, AllocError> {
        let memory = self.0.allocate(layout).ok_or_else(|| self.stop(Error::OUT_OF_MEMORY));
        Ok(NonNull::slice_from_raw_parts(memory.map_err(|_| AllocError)?, layout.size()))
    }

    unsafe fn deallocate(&self, memory: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller passes what `allocate` gave.
        unsafe { self.0.release(memory, layout.size()) }
    }
}

impl<'a> Arena<'a> {
    /// Runs `job` in a scope whose memory is given back afterwards, so nothing allocated in it can be returned.
    pub fn scoped<R>(self, job: impl FnOnce(Arena<'_>) -> R) -> R {
        job(Arena(&Region::new(self.0.account)))
    }

    /// Notes why the compilation cannot go on, unless it has stopped already.
    #[cold]
    #[inline(never)]
    pub fn stop(self, cause: Error) -> Stopped {
        self.0.account.ledger().cause.update(|first| first.or(Some(cause)));
        Stopped
    }

    /// For a pass that calls on code whose errors carry their cause.
    pub fn or_stop<T>(self, result: error::Result<T>) -> Result<T> {
        result.map_err(|cause| self.stop(cause))
    }

    pub fn cause(self, _: Stopped) -> Error {
        self.0
            .account
            .ledger()
            .cause
            .get()
            .unwrap_or(error!(InternalError, "a pass met what it takes to be impossible"))
    }

    /// Gives back its cause to an `error` that `?` made from a [`Stopped`], and so took for a lack of memory.
    #[inline(always)]
    pub fn explain(self, error: Error) -> Error {
        let noted = self.0.account.ledger().cause.get().filter(|_| error.status() == Status::OutOfMemory);
        noted.map_or(error, |noted| if error.site == 0 { noted } else { noted.at(error.site) })
    }

    pub fn vec<T>(self) -> Vec<'a, T> {
        Vec::new(self)
    }

    #[inline]
    pub fn with_capacity<T>(self, capacity: usize) -> Result<Vec<'a, T>> {
        Vec::with_capacity(self, capacity)
    }

    pub fn collect<T>(self, items: impl IntoIterator<Item = T>) -> Result<Vec<'a, T>> {
        let items = items.into_iter();
        let mut vec = self.with_capacity(items.size_hint().0)?;
        for item in items {
            vec.try_push(item)?;
        }
        Ok(vec)
    }

    pub fn vec_of<T: Copy>(self, items: &[T]) -> Result<Vec<'a, T>> {
        let mut vec = self.with_capacity(items.len())?;
        vec.try_extend_from_slice(items)?;
        Ok(vec)
    }

    #[inline(never)]
    pub fn filled<T: Copy>(self, len: usize, value: T) -> Result<&'a mut [T]> {
        const { assert!(align_of::<T>() <= region::ALIGN) };
        // SAFETY: the memory is new, suits `len` items, and has a copy of `value` in each.
        unsafe {
            let start = vec::repeat(self, len, NonNull::from(&value).cast(), size_of::<T>())?;
            Ok(NonNull::slice_from_raw_parts(start.cast(), len).as_mut())
        }
    }

    pub fn copy<T: Copy>(self, items: &[T]) -> Result<&'a mut [T]> {
        Ok(self.vec_of(items)?.into_slice())
    }

    #[inline(never)]
    pub fn boxed<T: 'a>(self, value: T) -> Result<Box<'a, T>> {
        let mut vec = self.with_capacity(1)?;
        vec.try_push(value)?;
        // SAFETY: the vector is gone, and an arena reads none of what it holds.
        Ok(unsafe { Box::new(&mut vec.into_slice()[0]) })
    }

    /// Seeded by where the arena is, so that a text cannot choose its collisions and the library needs no global state.
    pub fn hasher(self) -> FixedState {
        FixedState::with_seed(core::ptr::from_ref(self.0.account.ledger()).addr() as u64)
    }

    /// Call `try_reserve` before each insertion: a plain one would abort when memory runs out.
    pub fn hash_map<K, V>(self) -> HashMap<'a, K, V> {
        ManuallyDrop::new(hashbrown::HashMap::with_hasher_in(self.hasher(), self))
    }

    /// Call `try_reserve` before each insertion, as for [`Arena::hash_map`].
    pub fn hash_table<T>(self) -> HashTable<'a, T> {
        ManuallyDrop::new(hashbrown::HashTable::new_in(self))
    }
}
