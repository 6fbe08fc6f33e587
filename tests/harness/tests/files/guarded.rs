//! Segments between unmapped pages, and a crash that says which run it was.

use std::cell::Cell;
use std::fmt::Display;
use std::ptr::{NonNull, null_mut};

use segjit_filetest::Machine;

thread_local! {
    static RUNNING: Cell<Option<NonNull<dyn Display>>> = const { Cell::new(None) };
}

/// After the report the faulting instruction runs again, and ends the process.
pub fn report_crashes() {
    extern "C" fn report(signal: i32) {
        // SAFETY: `watch` clears it before it dangles. Only compiled code was interrupted, so formatting is safe.
        match RUNNING.get().map(|what| unsafe { what.as_ref() }) {
            Some(what) => eprintln!("\nsignal {signal} in {what}"),
            None => eprintln!("\nsignal {signal} outside compiled code; `--test-threads 1` shows in which test"),
        }
    }
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
        // SAFETY: zeros are an empty action, and `report` has the signature of a handler.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) =
                (report as *const () as usize, libc::SA_ONSTACK | libc::SA_RESETHAND);
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

fn page_size() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Whole pages, with an inaccessible one on each side.
struct Mapping(NonNull<[u8]>);

impl Mapping {
    fn new(len: usize) -> Option<Mapping> {
        let (page, flags) = (page_size(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
        let len = len.next_multiple_of(page);
        // SAFETY: the mapping is new, and the calls stay inside it.
        unsafe {
            let whole = libc::mmap(null_mut(), len + 2 * page, libc::PROT_NONE, flags, -1, 0);
            let inside = NonNull::new(whole).filter(|_| whole != libc::MAP_FAILED)?.byte_add(page);
            let mapping = Mapping(NonNull::slice_from_raw_parts(inside.cast(), len));
            libc::madvise(inside.as_ptr(), len, libc::MADV_NOHUGEPAGE);
            (libc::mprotect(inside.as_ptr(), len, libc::PROT_READ | libc::PROT_WRITE) == 0).then_some(mapping)
        }
    }

    /// The offset and the value of each byte that is not zero. Pages that were never touched are not looked at.
    fn written(&self) -> Vec<(usize, u8)> {
        let (page, mut found) = (page_size(), Vec::new());
        let mut resident = vec![0u8; self.0.len() / page];
        // SAFETY: there is a byte for each page, and no call is running.
        let bytes = unsafe {
            assert_eq!(libc::mincore(self.0.cast().as_ptr(), self.0.len(), resident.as_mut_ptr()), 0);
            self.0.as_ref()
        };
        for (group, flags) in resident.chunks(1024).enumerate().filter(|(_, flags)| *flags != &[0; 1024][..flags.len()])
        {
            for (number, _) in (1024 * group..).zip(flags).filter(|(_, flag)| *flag & 1 != 0) {
                found.extend(
                    (number * page..)
                        .zip(&bytes[number * page..][..page])
                        .filter(|(_, byte)| **byte != 0)
                        .map(|(at, byte)| (at, *byte)),
                );
            }
        }
        found
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is what `new` mapped.
        unsafe { libc::munmap(self.0.as_ptr().byte_sub(page_size()).cast(), self.0.len() + 2 * page_size()) };
    }
}

#[derive(Default)]
pub struct Guarded {
    areas: Vec<Option<Mapping>>,
    /// Each with the start of its segment, which ends where the mapping does.
    huge: Vec<(Mapping, NonNull<u8>)>,
}

// SAFETY: each area and each huge segment has a mapping of its own.
unsafe impl Machine for Guarded {
    fn area(&mut self, number: usize, len: usize) -> Option<NonNull<[u8]>> {
        self.areas.resize_with(self.areas.len().max(number + 1), || None);
        let area = &mut self.areas[number];
        *area = area.take().filter(|area| area.0.len() >= len).or_else(|| Mapping::new(len));
        area.as_ref().map(|area| area.0)
    }

    fn huge(&mut self, len: usize) -> Option<NonNull<u8>> {
        let mapping = Mapping::new(len)?;
        // SAFETY: it is at least that long.
        let start = unsafe { mapping.0.cast::<u8>().add(mapping.0.len() - len) };
        Some(self.huge.push_mut((mapping, start)).1)
    }

    fn release(&mut self, start: NonNull<u8>) -> Vec<(usize, u8)> {
        let Some((mapping, _)) = self.huge.extract_if(.., |huge| huge.1 == start).next() else { return Vec::new() };
        let slack = start.addr().get() - mapping.0.addr().get();
        mapping.written().into_iter().map(|(offset, byte)| (offset.wrapping_sub(slack), byte)).collect()
    }

    fn watch(&mut self, what: &dyn Display, call: &mut dyn FnMut()) {
        // SAFETY: only the lifetime changes, and the pointer is cleared before that ends.
        RUNNING.set(Some(unsafe { std::mem::transmute::<&dyn Display, NonNull<dyn Display>>(what) }));
        call();
        RUNNING.set(None);
    }
}
