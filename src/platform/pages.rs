//! Code memory on Linux.
//!
//! A function has whole pages to itself, so sealing or freeing them never disturbs code that another thread is running.
//! Vacant pages are writable and not executable; installing code costs one `mprotect`. The mappings are private, so a
//! forked child has its own.

use alloc::vec::Vec;
use core::ptr::{NonNull, null_mut};

use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};
use segjit_core::error;
use spin::Mutex;

use super::{CodeHeap, Error, publish};

const CHUNK_PAGES: usize = u64::BITS as usize;
/// The first pages of the first chunk keep their memory when vacant, which saves a fault each time that a function
/// replaces another.
const WARM_PAGES: usize = 4;

/// One mapping: `CHUNK_PAGES` pages, or more for a single large function.
struct Chunk {
    start: NonNull<u8>,
    size: usize,
    /// A bit for each vacant page.
    vacant: u64,
    functions: usize,
}

// SAFETY: a mapping belongs to no thread.
unsafe impl Send for Chunk {}

impl Chunk {
    fn map(size: usize) -> Result<Chunk, Error> {
        // SAFETY: a new anonymous mapping disturbs nothing.
        let start = unsafe { libc::mmap(null_mut(), size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) };
        let start = NonNull::new(start.cast()).filter(|_| start != MAP_FAILED).ok_or(Error::OUT_OF_MEMORY)?;
        Ok(Chunk { start, size, vacant: u64::MAX, functions: 0 })
    }

    /// The first of `count` vacant pages in a row.
    fn find(&self, count: usize) -> Option<usize> {
        if count > CHUNK_PAGES || self.vacant == 0 {
            return None;
        }
        let starts = (0..count).fold(u64::MAX, |starts, shift| starts & self.vacant >> shift);
        (starts != 0).then_some(starts.trailing_zeros() as usize)
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and holds no code that is in use. Unmapping fails if it would split a mapping in a
        // process that has too many; the memory can still be given back.
        unsafe {
            if libc::munmap(self.start.as_ptr().cast(), self.size) != 0 {
                libc::madvise(self.start.as_ptr().cast(), self.size, libc::MADV_DONTNEED);
            }
        }
    }
}

fn page_bits(first: usize, count: usize) -> u64 {
    u64::MAX >> CHUNK_PAGES.saturating_sub(count) << first
}

pub(super) struct Pages {
    page_size: usize,
    chunks: Mutex<Vec<Chunk>>,
}

impl Default for Pages {
    fn default() -> Pages {
        // SAFETY: it only asks.
        Pages { page_size: unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize, chunks: Mutex::default() }
    }
}

impl Pages {
    /// Gives up pages. A chunk that is left empty is unmapped, unless it is the
    /// first of the usual size.
    fn give_back(&self, start: NonNull<u8>, count: usize, is_writable: bool) {
        let mut chunks = self.chunks.lock();
        let Some((position, first)) = self.locate(&chunks, start) else { return };
        let chunk = &mut chunks[position];
        chunk.functions -= 1;
        chunk.vacant |= if is_writable { page_bits(first, count) } else { 0 };
        let emptied = (chunk.functions == 0 && (position > 0 || count > CHUNK_PAGES)).then(|| chunks.remove(position));
        drop(chunks);
        drop(emptied);
    }

    /// The position of a page's chunk, and its number there.
    fn locate(&self, chunks: &[Chunk], page: NonNull<u8>) -> Option<(usize, usize)> {
        let offset = |chunk: &Chunk| page.addr().get().wrapping_sub(chunk.start.addr().get());
        let position = chunks.iter().position(|chunk| offset(chunk) < chunk.size)?;
        Some((position, offset(&chunks[position]) / self.page_size))
    }

    fn take(&self, count: usize) -> Result<NonNull<u8>, Error> {
        let mut chunks = self.chunks.lock();
        let found = chunks.iter().enumerate().find_map(|(position, chunk)| Some((position, chunk.find(count)?)));
        let (position, first) = found.unwrap_or((chunks.len(), 0));
        if found.is_none() {
            chunks.try_reserve(1).map_err(|_| Error::OUT_OF_MEMORY)?;
            chunks.push(Chunk::map(count.max(CHUNK_PAGES) * self.page_size)?);
        }
        let chunk = &mut chunks[position];
        chunk.vacant &= !page_bits(first, count);
        chunk.functions += 1;
        // SAFETY: the page is within the chunk.
        Ok(unsafe { chunk.start.add(first * self.page_size) })
    }
}

// SAFETY: pages are aligned, and stay readable and executable until they are removed.
unsafe impl CodeHeap for Pages {
    fn install(&self, code: &[u8]) -> Result<NonNull<u8>, Error> {
        let count = code.len().div_ceil(self.page_size).max(1);
        let start = self.take(count)?;
        // SAFETY: the pages are writable, and ours alone.
        unsafe {
            start.as_ptr().copy_from_nonoverlapping(code.as_ptr(), code.len());
            if libc::mprotect(start.as_ptr().cast(), count * self.page_size, PROT_READ | PROT_EXEC) != 0 {
                let is_short = *libc::__errno_location() == libc::ENOMEM;
                self.remove(start, code.len());
                let forbidden = error!(Unsupported, "the system forbids executable memory: set isa=interpreter");
                return Err(if is_short { Error::OUT_OF_MEMORY } else { forbidden });
            }
            publish(start.as_ptr(), code.len());
        }
        Ok(start)
    }

    unsafe fn remove(&self, code: NonNull<u8>, len: usize) {
        let count = len.div_ceil(self.page_size).max(1);
        let is_warm = matches!(self.locate(&self.chunks.lock(), code), Some((0, first)) if first + count <= WARM_PAGES);
        let (start, size) = (code.as_ptr().cast(), count * self.page_size);
        // SAFETY: the caller gives these pages up. If the process has too many mappings to make them writable, they are
        // not used again.
        let is_writable = unsafe {
            if !is_warm {
                libc::madvise(start, size, libc::MADV_DONTNEED);
            }
            libc::mprotect(start, size, PROT_READ | PROT_WRITE) == 0
        };
        self.give_back(code, count, is_writable);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_of_any_size_keeps_its_bytes_and_freeing_returns_the_chunks() {
        let pages = Pages::default();
        let mut live = Vec::new();
        for round in 0..400usize {
            let code = alloc::vec![round as u8; 1 + [0, 1, 0, 3, 0, 63, 1, 70][round % 8] * pages.page_size];
            live.push((pages.install(&code).unwrap(), code));
            while live.len() > if round == 399 { 0 } else { 90 } {
                let (start, code) = live.swap_remove(round * 7 % live.len());
                // SAFETY: it is installed, and removed once.
                unsafe {
                    assert!(core::slice::from_raw_parts(start.as_ptr(), code.len()) == code);
                    pages.remove(start, code.len());
                }
            }
        }
        assert!(matches!(pages.chunks.lock()[..], [Chunk { vacant: u64::MAX, functions: 0, .. }]));
    }
}
