//! A growing array in an arena.
//!
//! The compiler has some sixty kinds of these. All share one routine for growing, and none has anything to do when it is
//! dropped, so a function that fails halfway has nothing to clean up.

use core::alloc::Layout;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut};
use core::ptr::NonNull;
use core::slice::SliceIndex;

use super::Arena;
use super::region::{ALIGN, LARGE};
use crate::error::Error;
use crate::stop::Result;

/// A vector, less the type of its items.
struct Buffer<'a> {
    start: NonNull<u8>,
    len: u32,
    capacity: u32,
    arena: Arena<'a>,
}

impl Buffer<'_> {
    /// Makes room for exactly `capacity` items, which is more than it has.
    #[inline(never)]
    fn grow_to(&mut self, capacity: usize, item: usize) -> Result {
        // SAFETY: unless it has no capacity, the arena gave `start` for as many of these items.
        let grow = |layout| unsafe { self.arena.0.grow(self.start, item * self.capacity as usize, layout) };
        self.start = array(item, capacity).and_then(grow).ok_or_else(|| self.arena.stop(Error::OUT_OF_MEMORY))?;
        self.capacity = capacity as u32;
        Ok(())
    }

    /// It grows by half, since the old items and the new room are both held for a moment.
    #[cold]
    #[inline(never)]
    fn grow_by(&mut self, more: usize, item: usize) -> Result {
        const LEAST: usize = 8;
        let len = self.len as usize;
        self.grow_to(len.saturating_add(more.max(len / 2).max(LEAST)), item)
    }

    /// Counts one more item, and gives its place.
    #[inline]
    fn lengthen(&mut self, item: usize) -> Result<NonNull<u8>> {
        if self.len == self.capacity {
            self.grow_by(1, item)?;
        }
        // SAFETY: there is room for it.
        let place = unsafe { self.start.add(item * self.len as usize) };
        self.len += 1;
        Ok(place)
    }

    /// Taking `self` keeps a failed check to one argument, and lets accessors be called with one too.
    #[cold]
    #[inline(never)]
    fn overrun(&self) -> ! {
        unreachable!("an index is past the end of {} items", core::hint::black_box(self).len)
    }
}

/// `None` if there are too many items to count in 32 bits, or to address.
///
/// Items are known by their size alone. It is a multiple of their alignment, so its lowest bit is alignment enough.
fn array(item: usize, count: usize) -> Option<Layout> {
    let align = 1 << (item | ALIGN).trailing_zeros();
    Layout::from_size_align(item.checked_mul(count)?, align).ok().filter(|_| u32::try_from(count).is_ok())
}

/// Room for `count` items, each a copy of the `size` bytes at `item`.
///
/// # Safety
/// There must be that many at `item`.
#[inline(never)]
pub(super) unsafe fn repeat(arena: Arena, count: usize, item: NonNull<u8>, size: usize) -> Result<NonNull<u8>> {
    let (start, mut source, mut done) = (allocate(arena, count, size)?, item, 0);
    // After the first item, each step copies all that is there so far.
    while done < count * size {
        let step = done.max(size).min(count * size - done);
        // SAFETY: `source` has `step` bytes, none of them at or after `done`, and there is room for them.
        unsafe { start.add(done).copy_from_nonoverlapping(source, step) };
        (source, done) = (start, done + step);
    }
    Ok(start)
}

#[inline(never)]
fn allocate(arena: Arena, capacity: usize, item: usize) -> Result<NonNull<u8>> {
    let memory = array(item, capacity)
        .and_then(|all| if capacity == 0 { Some(all.dangling_ptr()) } else { arena.0.allocate(all) });
    memory.ok_or_else(|| arena.stop(Error::OUT_OF_MEMORY))
}

/// Its first `len` items are initialized. They are never dropped.
pub struct Vec<'a, T> {
    buffer: Buffer<'a>,
    items: PhantomData<T>,
}

impl<'a, T> Vec<'a, T> {
    pub(super) fn new(arena: Arena<'a>) -> Self {
        const { assert!(align_of::<T>() <= ALIGN) };
        let start = NonNull::<T>::dangling().cast();
        Vec { buffer: Buffer { start, len: 0, capacity: 0, arena }, items: PhantomData }
    }

    #[inline]
    pub(super) fn with_capacity(arena: Arena<'a>, capacity: usize) -> Result<Self> {
        let mut vec = Vec::new(arena);
        (vec.buffer.start, vec.buffer.capacity) = (allocate(arena, capacity, size_of::<T>())?, capacity as u32);
        Ok(vec)
    }

    pub fn arena(&self) -> Arena<'a> {
        self.buffer.arena
    }

    pub fn capacity(&self) -> usize {
        self.buffer.capacity as usize
    }

    fn room(&self) -> usize {
        (self.buffer.capacity - self.buffer.len) as usize
    }

    #[inline]
    pub fn try_reserve(&mut self, more: usize) -> Result {
        if more > self.room() { self.buffer.grow_by(more, size_of::<T>()) } else { Ok(()) }
    }

    pub fn try_reserve_exact(&mut self, more: usize) -> Result {
        let capacity = self.len().saturating_add(more);
        if more > self.room() { self.buffer.grow_to(capacity, size_of::<T>()) } else { Ok(()) }
    }

    #[inline]
    pub fn try_push(&mut self, item: T) -> Result {
        let place = self.buffer.lengthen(size_of::<T>())?;
        // SAFETY: the place is new, and suits a `T`.
        unsafe { place.cast().write(item) };
        Ok(())
    }

    pub fn pop(&mut self) -> Option<T> {
        self.buffer.len = self.buffer.len.checked_sub(1)?;
        // SAFETY: it was the last item, and is one no longer.
        Some(unsafe { self.start().add(self.len()).read() })
    }

    pub fn pop_if(&mut self, is_wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        if self.last().is_some_and(is_wanted) { self.pop() } else { None }
    }

    pub fn truncate(&mut self, len: usize) {
        self.buffer.len = self.len().min(len) as u32;
    }

    pub fn clear(&mut self) {
        self.buffer.len = 0;
    }

    pub fn into_slice(self) -> &'a mut [T] {
        // SAFETY: the arena keeps the items for `'a`, and nothing else refers to them.
        unsafe { NonNull::slice_from_raw_parts(self.start(), self.len()).as_mut() }
    }

    /// Gives the memory back before the arena's end, if there is enough of it to matter.
    pub fn free(self) {
        // SAFETY: unless it has no capacity, the arena gave that memory, and only this vector refers to it.
        unsafe { self.buffer.arena.0.release(self.buffer.start, size_of::<T>() * self.capacity()) }
    }

    fn start(&self) -> NonNull<T> {
        self.buffer.start.cast()
    }
}

impl<T: Copy> Vec<'_, T> {
    #[inline]
    pub fn try_extend_from_slice(&mut self, items: &[T]) -> Result {
        self.try_reserve(items.len())?;
        // SAFETY: there is room for them, and no slice refers to that room.
        unsafe { self.start().add(self.len()).copy_from_nonoverlapping(NonNull::from(items).cast(), items.len()) };
        self.buffer.len += items.len() as u32;
        Ok(())
    }

    pub fn try_resize(&mut self, len: usize, item: T) -> Result {
        self.try_reserve(len.saturating_sub(self.len()))?;
        // Read outside the loop, it lets that become a `memset`.
        let start = self.start();
        for at in self.len()..len {
            // SAFETY: there is room for it.
            unsafe { start.add(at).write(item) };
        }
        self.buffer.len = len as u32;
        Ok(())
    }

    /// Gives back the room that it does not use.
    pub fn try_shrink(&mut self) -> Result {
        if size_of::<T>() * self.room() >= LARGE {
            let exact = self.arena().vec_of(self)?;
            core::mem::replace(self, exact).free();
        }
        Ok(())
    }

    pub fn try_insert(&mut self, at: usize, item: T) -> Result {
        let len = self.len();
        self.try_push(item)?;
        self.copy_within(at..len, at + 1);
        self[at] = item;
        Ok(())
    }

    #[inline(always)]
    pub fn remove(&mut self, at: usize) -> T {
        let item = self[at];
        self.copy_within(at + 1.., at);
        self.buffer.len -= 1;
        item
    }

    pub fn retain(&mut self, mut is_kept: impl FnMut(&T) -> bool) {
        let mut kept = 0;
        for at in 0..self.len() {
            let item = self[at];
            if is_kept(&item) {
                self[kept] = item;
                kept += 1;
            }
        }
        self.truncate(kept);
    }
}

impl<T> Deref for Vec<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: that many are initialized.
        unsafe { core::slice::from_raw_parts(self.buffer.start.as_ptr().cast(), self.buffer.len as usize) }
    }
}

impl<T> DerefMut for Vec<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: that many are initialized, and they are this vector's own.
        unsafe { core::slice::from_raw_parts_mut(self.buffer.start.as_ptr().cast(), self.buffer.len as usize) }
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for Vec<'_, T> {
    type Output = I::Output;

    #[inline]
    fn index(&self, index: I) -> &I::Output {
        self.get(index).unwrap_or_else(|| self.buffer.overrun())
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for Vec<'_, T> {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        // SAFETY: as for `deref_mut`. The buffer itself is not among the items.
        let items = unsafe { NonNull::slice_from_raw_parts(self.start(), self.len()).as_mut() };
        items.get_mut(index).unwrap_or_else(|| self.buffer.overrun())
    }
}

impl<'v, T> IntoIterator for &'v Vec<'_, T> {
    type Item = &'v T;
    type IntoIter = core::slice::Iter<'v, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Copy + 'a> IntoIterator for Vec<'a, T> {
    type Item = T;
    type IntoIter = core::iter::Copied<core::slice::Iter<'a, T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.into_slice().iter().copied()
    }
}
