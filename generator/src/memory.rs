//! Buffers between unmapped pages.

use std::ptr;

use crate::inputs::{Buffer, Input, View};

/// A multiple of every page size.
const GUARD: usize = 1 << 16;
/// How many bytes beside a buffer are watched for stray stores.
const MARGIN: usize = 512;
const SPAN: usize = Buffer::LARGEST + GUARD;

/// Address space for one buffer. Only the pages that are touched cost memory.
struct Region(*mut u8);

impl Region {
    fn new() -> Region {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: this makes a new mapping, and changes only that.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), SPAN + 2 * GUARD, libc::PROT_NONE, flags, -1, 0);
            assert!(start != libc::MAP_FAILED, "no address space: {}", std::io::Error::last_os_error());
            assert_eq!(libc::mprotect(start.add(GUARD), SPAN, libc::PROT_READ | libc::PROT_WRITE), 0);
            Region(start.add(GUARD).cast())
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: it is the mapping that `new` made.
        unsafe { libc::munmap(self.0.sub(GUARD).cast(), SPAN + 2 * GUARD) };
    }
}

/// A buffer and its margins.
struct Window {
    start: *mut u8,
    /// Where the buffer is in it.
    lead: usize,
    initial: Vec<u8>,
}

/// Every engine runs an input at the same addresses, so that even the index of a `raw` trap is the same.
#[derive(Default)]
pub struct Memory {
    regions: Vec<Region>,
    windows: Vec<Window>,
}

impl Memory {
    pub fn lay_out(&mut self, input: &Input) {
        self.regions.resize_with(self.regions.len().max(input.buffers.len()), Region::new);
        let window = |(buffer, region): (&Buffer, &Region)| {
            let (lead, trail) = if buffer.ends_at_guard { (MARGIN, buffer.gap) } else { (buffer.gap, MARGIN) };
            let initial = [vec![0xa5; lead], buffer.contents(), vec![0xa5; trail]].concat();
            let start = region.0.wrapping_add(if buffer.ends_at_guard { SPAN - initial.len() } else { 0 });
            Window { start, lead, initial }
        };
        self.windows = input.buffers.iter().zip(&self.regions).map(window).collect();
    }

    pub fn base(&self, view: View) -> *mut u8 {
        let window = &self.windows[view.buffer];
        window.start.wrapping_add(window.lead + view.offset)
    }

    pub fn reset(&mut self) {
        for window in &self.windows {
            // SAFETY: a window lies within its region, and no call is running.
            unsafe { ptr::copy_nonoverlapping(window.initial.as_ptr(), window.start, window.initial.len()) };
        }
    }

    /// Each window's bytes, with all NaNs alike, and where its buffer starts in them.
    pub fn snapshot(&self, input: &Input) -> Vec<(usize, Vec<u8>)> {
        let read = |(window, buffer): (&Window, &Buffer)| {
            // SAFETY: as for `reset`.
            let mut bytes = unsafe { std::slice::from_raw_parts(window.start, window.initial.len()) }.to_vec();
            if buffer.element.is_float() {
                crate::types::canonicalize(buffer.element, &mut bytes[window.lead..][..buffer.len]);
            }
            (window.lead, bytes)
        };
        self.windows.iter().zip(&input.buffers).map(read).collect()
    }
}
