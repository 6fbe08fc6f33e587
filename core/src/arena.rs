//! Scoped, fallible memory. A compilation has two arenas: one for what outlives a pass, and one for scratch.

use core::alloc::Layout;
use core::ptr::NonNull;

use bitvec::slice::BitSlice;
use bump_scope::alloc::{AllocError, Allocator};
use bump_scope::{Bump, BumpScope, BumpVec};

use crate::error::Result;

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

/// Where an arena gets its chunks.
#[derive(Clone, Copy)]
pub struct Chunks(&'static dyn Heap);

// SAFETY: `Heap` makes the same promises, and copies share one heap.
unsafe impl Allocator for Chunks {
    fn allocate(&self, layout: Layout) -> core::result::Result<NonNull<[u8]>, AllocError> {
        let memory = self.0.allocate(layout).ok_or(AllocError)?;
        Ok(NonNull::slice_from_raw_parts(memory, layout.size()))
    }

    unsafe fn deallocate(&self, memory: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller passes what `allocate` gave.
        unsafe { self.0.free(memory, layout) }
    }
}

/// The two arenas of one compilation. Dropping them frees everything.
pub struct Arenas {
    lasting: Bump<Chunks>,
    scratch: Bump<Chunks>,
}

impl Arenas {
    /// Each further chunk is twice the last. A vectorized kernel fits the first of these and two of the second, which
    /// make 128 KiB, and one more of either still fits a heap of 256 KiB.
    const LASTING_CHUNK: usize = 56 << 10;
    const SCRATCH_CHUNK: usize = 24 << 10;

    pub fn new(heap: &'static dyn Heap) -> Result<Arenas> {
        let arena = |size| Bump::try_with_size_in(size, Chunks(heap));
        Ok(Arenas { lasting: arena(Self::LASTING_CHUNK)?, scratch: arena(Self::SCRATCH_CHUNK)? })
    }

    pub fn lasting(&self) -> Arena<'_> {
        Arena(self.lasting.as_scope())
    }

    pub fn scratch(&self) -> Arena<'_> {
        Arena(self.scratch.as_scope())
    }

    /// The bytes taken from the host. Chunks are kept until the end, so this is the peak.
    pub fn peak(&self) -> usize {
        self.lasting.stats().size() + self.scratch.stats().size()
    }
}

pub type Backing<'a> = &'a BumpScope<'a, Chunks>;
pub type Vec<'a, T> = BumpVec<T, Backing<'a>>;
pub type HashMap<'a, K, V> = hashbrown::HashMap<K, V, hashbrown::DefaultHashBuilder, Backing<'a>>;
pub type HashTable<'a, T> = hashbrown::HashTable<T, Backing<'a>>;

/// Memory that lives for `'a`.
#[derive(Clone, Copy)]
pub struct Arena<'a>(Backing<'a>);

impl<'a> Arena<'a> {
    /// Runs `job` in a scope that is rewound afterwards, so nothing allocated in it can be returned.
    /// Meanwhile the enclosing scope's collections may be used but cannot grow.
    pub fn scoped<R>(self, job: impl FnOnce(Arena<'_>) -> R) -> R {
        self.0.claim().scoped(|scope| job(Arena(scope)))
    }

    pub fn vec<T>(self) -> Vec<'a, T> {
        BumpVec::new_in(self.0)
    }

    pub fn with_capacity<T>(self, capacity: usize) -> Result<Vec<'a, T>> {
        Ok(BumpVec::try_with_capacity_in(capacity, self.0)?)
    }

    pub fn collect<T>(self, items: impl IntoIterator<Item = T>) -> Result<Vec<'a, T>> {
        Ok(BumpVec::try_from_iter_in(items, self.0)?)
    }

    pub fn vec_of<T: Copy>(self, items: &[T]) -> Result<Vec<'a, T>> {
        let mut vec = self.with_capacity(items.len())?;
        vec.try_extend_from_slice_copy(items)?;
        Ok(vec)
    }

    pub fn filled<T: Copy>(self, len: usize, value: T) -> Result<&'a mut [T]> {
        Ok(self.0.try_alloc_slice_fill(len, value)?.into_mut())
    }

    pub fn copy<T: Copy>(self, items: &[T]) -> Result<&'a mut [T]> {
        Ok(self.0.try_alloc_slice_copy(items)?.into_mut())
    }

    /// An empty set of numbers below `len`.
    pub fn bits(self, len: usize) -> Result<&'a mut BitSlice> {
        Ok(BitSlice::from_slice_mut(self.filled(len.div_ceil(usize::BITS as usize), 0)?))
    }

    /// Call `try_reserve` before each insertion: a plain one would abort when memory runs out.
    pub fn hash_map<K, V>(self) -> HashMap<'a, K, V> {
        HashMap::new_in(self.0)
    }

    /// Call `try_reserve` before each insertion, as for [`Arena::hash_map`].
    pub fn hash_table<T>(self) -> HashTable<'a, T> {
        HashTable::new_in(self.0)
    }
}

#[cfg(test)]
pub(crate) fn test_arenas() -> Arenas {
    struct System;

    // SAFETY: it forwards to the global allocator, and chunks are never empty.
    unsafe impl Heap for System {
        fn allocate(&self, layout: Layout) -> Option<NonNull<u8>> {
            // SAFETY: as above.
            NonNull::new(unsafe { std::alloc::alloc(layout) })
        }

        unsafe fn free(&self, memory: NonNull<u8>, layout: Layout) {
            // SAFETY: the caller passes what `allocate` gave.
            unsafe { std::alloc::dealloc(memory.as_ptr(), layout) }
        }
    }

    Arenas::new(&System).unwrap()
}
