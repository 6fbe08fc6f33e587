//! What a runtime needs from its surroundings.

use core::alloc::Layout;
use core::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator};

use crate::arena::Heap;
use crate::codegen::Backend;
use crate::error::{Error, Result};
use crate::options::{Isa, VectorBits};

/// Memory for generated code.
///
/// # Safety
/// `install` must give a copy of the code at a multiple of [`CODE_ALIGN`](crate::codegen::CODE_ALIGN), which can be
/// read and executed until it is removed. Any cache maintenance must be complete when it returns.
pub unsafe trait CodeHeap: Sync {
    fn install(&self, code: &[u8]) -> Result<NonNull<u8>>;

    /// # Safety
    /// `code` must have come from `install` with this length, and no thread runs it any more.
    unsafe fn remove(&self, code: NonNull<u8>, len: usize);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    /// Its best instruction set, or `Isa::Interpreter`.
    pub isa: Isa,
    /// Bits whose meaning is up to [`Platform::backend`].
    pub features: u32,
}

#[derive(Clone, Copy)]
pub struct Platform {
    pub heap: &'static dyn Heap,
    /// Without one, only the interpreter runs.
    pub code: Option<&'static dyn CodeHeap>,
    pub cpu: Cpu,
    /// The target for `cpu`, with any instruction set that its own includes.
    pub backend: fn(Cpu, VectorBits) -> Option<&'static dyn Backend>,
    /// Makes this core fetch instructions afresh, before it runs code that another has written.
    pub synchronize: fn(),
}

/// A heap in one fixed region.
pub struct Region(spin::Mutex<linked_list_allocator::Heap>);

impl Region {
    /// Puts a heap at the start of the memory, to manage the rest.
    ///
    /// # Safety
    /// The memory must be writable, and left alone for as long as the heap or anything from it is used.
    pub unsafe fn new(start: NonNull<u8>, len: usize) -> Result<&'static Region> {
        const LEAST: usize = 64;
        let padding = start.align_offset(align_of::<Region>());
        let rest = len.checked_sub(padding + size_of::<Region>()).filter(|&rest| rest >= LEAST);
        let rest = rest.ok_or(Error::OUT_OF_MEMORY)?;
        // SAFETY: the header is aligned, and it and the rest lie side by side within the memory.
        unsafe {
            let header = start.add(padding).cast::<Region>();
            header.write(Region(linked_list_allocator::Heap::new(header.add(1).cast().as_ptr(), rest).into()));
            Ok(header.as_ref())
        }
    }

    /// How many bytes are allocated.
    pub fn used(&self) -> usize {
        self.0.lock().used()
    }
}

// SAFETY: the allocator hands out each part of the region once.
unsafe impl Heap for Region {
    fn allocate(&self, layout: Layout) -> Option<NonNull<u8>> {
        self.0.lock().allocate_first_fit(layout).ok()
    }

    unsafe fn free(&self, memory: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller passes what `allocate` gave.
        unsafe { self.0.lock().deallocate(memory, layout) }
    }
}

/// A [`Heap`], as an allocator for boxes and vectors that outlive a compilation. Vectors grow only through `Grow`.
#[derive(Clone, Copy)]
pub struct Memory(pub &'static dyn Heap);

pub(super) type Box<T> = allocator_api2::boxed::Box<T, Memory>;
pub(super) type Vec<T> = allocator_api2::vec::Vec<T, Memory>;

// SAFETY: `Heap` makes the same promises, and copies share one heap.
unsafe impl Allocator for Memory {
    fn allocate(&self, layout: Layout) -> core::result::Result<NonNull<[u8]>, AllocError> {
        let memory =
            if layout.size() == 0 { layout.dangling_ptr() } else { self.0.allocate(layout).ok_or(AllocError)? };
        Ok(NonNull::slice_from_raw_parts(memory, layout.size()))
    }

    #[inline(never)]
    unsafe fn deallocate(&self, memory: NonNull<u8>, layout: Layout) {
        if layout.size() > 0 {
            // SAFETY: the caller passes what `allocate` gave.
            unsafe { self.0.free(memory, layout) }
        }
    }
}

impl Memory {
    pub(super) fn boxed<T>(self, value: T) -> Result<Box<T>> {
        Box::try_new_in(value, self).map_err(|_| Error::OUT_OF_MEMORY)
    }

    /// Moves `value` to the heap, until [`Memory::discard`].
    pub fn place<T>(self, value: T) -> Result<NonNull<T>> {
        Ok(NonNull::from(Box::leak(self.boxed(value)?)))
    }

    /// # Safety
    /// `placed` must have come from [`Memory::place`] on this heap, and is not used again.
    pub unsafe fn discard<T>(self, placed: NonNull<T>) {
        // SAFETY: it is a leaked box.
        drop(unsafe { Box::from_raw_in(placed.as_ptr(), self) });
    }

    pub(super) fn vec<T>(self) -> Vec<T> {
        Vec::new_in(self)
    }

    /// An empty vector with room for `capacity` items.
    fn with_capacity<T>(self, capacity: usize) -> Option<Vec<T>> {
        let memory = self.array(Layout::new::<T>(), capacity)?;
        // SAFETY: this allocator gave it, for that many items.
        Some(unsafe { Vec::from_raw_parts_in(memory.cast().as_ptr(), 0, capacity, self) })
    }

    /// All kinds of vectors share this.
    #[inline(never)]
    fn array(self, item: Layout, count: usize) -> Option<NonNull<u8>> {
        let layout = Layout::from_size_align(item.size().checked_mul(count)?, item.align()).ok()?;
        self.allocate(layout).ok().map(NonNull::cast)
    }

    pub(super) fn collect<T>(self, items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
        let Some(mut all) = self.with_capacity(items.len()) else { return Err(Error::OUT_OF_MEMORY) };
        items.for_each(|item| all.push_reserved(item));
        Ok(all)
    }

    #[inline(always)]
    pub(super) fn copy<T: Copy>(self, items: &[T]) -> Result<Vec<T>> {
        let Some(mut all) = self.with_capacity(items.len()) else { return Err(Error::OUT_OF_MEMORY) };
        // SAFETY: there is room for them, and they are `Copy`.
        unsafe { fill(&mut all, items) };
        Ok(all)
    }
}

/// # Safety
/// `empty` must have room for `items`. It gets bitwise copies, so unless those are `Copy` they must be forgotten.
unsafe fn fill<T>(empty: &mut Vec<T>, items: &[T]) {
    // SAFETY: the caller promises the room, and the copy initializes it.
    unsafe {
        empty.as_mut_ptr().copy_from_nonoverlapping(items.as_ptr(), items.len());
        empty.set_len(items.len());
    }
}

/// Growth in two steps, of which only the first can fail. A vector's own `push` would abort when memory runs out.
pub(super) trait Grow<T> {
    fn make_room(&mut self, more: usize) -> Result;

    /// There must be room.
    fn push_reserved(&mut self, item: T);
}

impl<T> Grow<T> for Vec<T> {
    #[inline(never)]
    fn make_room(&mut self, more: usize) -> Result {
        if more > self.capacity() - self.len() {
            let capacity = self.len().saturating_add(more.max(self.len()));
            let Some(mut larger) = self.allocator().with_capacity(capacity) else { return Err(Error::OUT_OF_MEMORY) };
            // SAFETY: there is room, and the old vector forgets its items before it is dropped.
            unsafe {
                fill(&mut larger, self);
                self.set_len(0);
            }
            *self = larger;
        }
        Ok(())
    }

    fn push_reserved(&mut self, item: T) {
        let has_room = self.push_within_capacity(item).map_err(core::mem::forget).is_ok();
        debug_assert!(has_room);
    }
}

/// Code in a [`CodeHeap`].
pub(super) struct Installed {
    heap: &'static dyn CodeHeap,
    start: NonNull<u8>,
    len: usize,
}

impl Installed {
    pub fn new(heap: &'static dyn CodeHeap, code: &[u8]) -> Result<Installed> {
        Ok(Installed { heap, start: heap.install(code)?, len: code.len() })
    }

    pub fn address(&self) -> *mut () {
        self.start.as_ptr().cast()
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: installed code can be read, and does not change.
        unsafe { core::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        // SAFETY: the registry drops a function or a thunk only when no thread can be in it.
        unsafe { self.heap.remove(self.start, self.len) }
    }
}
