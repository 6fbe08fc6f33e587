use core::alloc::Layout;
use core::ptr::NonNull;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use super::{Arena, Arenas, Heap, sort_by_key};
use crate::error;
use crate::error::{Error, Status};
use crate::stop::{Result, Stopped};

/// The global allocator, up to a limit. It spoils what it frees.
struct Limited {
    used: AtomicUsize,
    limit: usize,
}

// SAFETY: it forwards to the global allocator, and arenas ask for nothing empty.
unsafe impl Heap for Limited {
    fn allocate(&self, layout: Layout) -> Option<NonNull<u8>> {
        self.used
            .try_update(Relaxed, Relaxed, |used| Some(used + layout.size()).filter(|&all| all <= self.limit))
            .ok()?;
        // SAFETY: as above.
        NonNull::new(unsafe { std::alloc::alloc(layout) })
    }

    unsafe fn free(&self, memory: NonNull<u8>, layout: Layout) {
        self.used.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller passes what `allocate` gave.
        unsafe {
            memory.write_bytes(0xa5, layout.size());
            std::alloc::dealloc(memory.as_ptr(), layout);
        }
    }
}

impl Limited {
    const fn new(limit: usize) -> Limited {
        Limited { used: AtomicUsize::new(0), limit }
    }
}

pub fn test_arenas() -> Arenas {
    static HEAP: Limited = Limited::new(usize::MAX);
    Arenas::new(&HEAP).unwrap()
}

/// Grows arrays of two alignments in turns, also from inside inner scopes, which do the same.
fn interleave(arena: Arena, depth: u32, grow_outer: &mut dyn FnMut() -> Result) -> Result {
    let (mut bytes, mut words) = (arena.vec(), arena.vec());
    for round in 0..700 {
        bytes.try_push(round as u8)?;
        grow_outer()?;
        if depth > 0 && round % 150 == 0 {
            arena.scoped(|inner| interleave(inner, depth - 1, &mut || words.try_push(words.len() as u128)))?;
        }
    }
    assert!(bytes.iter().copied().eq((0..700).map(|round| round as u8)));
    assert!(words.as_ptr().is_aligned() && words.iter().copied().eq(0..words.len() as u128));
    Ok(())
}

#[test]
fn arrays_keep_their_items_and_all_memory_goes_back() {
    static HEAP: Limited = Limited::new(usize::MAX);
    let arenas = Arenas::new(&HEAP).unwrap();
    interleave(arenas.lasting(), 2, &mut || Ok(())).unwrap();
    drop(arenas);
    assert_eq!(HEAP.used.load(Relaxed), 0);
}

#[test]
fn the_peak_follows_what_is_in_use() -> Result {
    let arenas = test_arenas();
    for _ in 0..10 {
        arenas.scratch().scoped(|scratch| {
            scratch.filled(100_000, 0u8)?;
            (0..1000).try_for_each(|_| scratch.filled(100, 0u8).map(drop))
        })?;
    }
    assert!((200_000..230_000).contains(&arenas.peak()), "{}", arenas.peak());
    Ok(())
}

#[test]
fn the_first_cause_is_kept() {
    static HEAP: Limited = Limited::new(20_000);
    let arenas = Arenas::new(&HEAP).unwrap();
    let (lasting, scratch) = (arenas.lasting(), arenas.scratch());
    assert_eq!(lasting.cause(Stopped).status(), Status::InternalError);
    assert_eq!(scratch.scoped(|inner| interleave(inner, 2, &mut || Ok(()))), Err(Stopped));
    assert!(lasting.filled(usize::MAX / 2, 0u32).is_err());
    let stopped = lasting.stop(error!(LimitExceeded, "a consequence"));
    assert_eq!(lasting.cause(stopped).status(), Status::OutOfMemory);
}

#[test]
fn an_error_made_from_a_stop_gets_its_cause_back() {
    let arenas = test_arenas();
    let (arena, cause, other) = (arenas.lasting(), error!(LimitExceeded, "a limit"), error!(InvalidProgram, "a fault"));
    assert_eq!(arena.explain(Error::OUT_OF_MEMORY), Error::OUT_OF_MEMORY);
    let error = Error::from(arena.stop(cause)).at(7);
    assert_eq!((arena.explain(error), arena.explain(other)), (cause.at(7), other));
}

#[test]
fn filling_repeats_items_of_any_size() -> Result {
    let arenas = test_arenas();
    for len in 0..70 {
        assert_eq!(arenas.scratch().filled(len, [1u8, 2, 3])?, std::vec![[1, 2, 3]; len]);
        assert_eq!(arenas.scratch().filled(len, (u64::MAX, 5u16))?, std::vec![(u64::MAX, 5); len]);
    }
    Ok(())
}

#[test]
fn sorting_agrees_with_the_standard_library() {
    for len in 0..70u32 {
        let mut items: std::vec::Vec<u32> = (0..len).map(|at| (at + len).wrapping_mul(0x9e37_79b9) >> 27).collect();
        let mut expected = items.clone();
        expected.sort_unstable();
        sort_by_key(&mut items, |&item| item);
        assert_eq!(items, expected);
    }
}
