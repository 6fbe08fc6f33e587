//! The arguments of a slow call, and what is kept open for it.

use core::mem::MaybeUninit;

use arrayvec::ArrayVec;

use super::context::Context;
use super::function::Function;
use super::handle::Handle;
use super::lending::Gate;
use super::segments::{Segment, Slot};
use crate::build::MAX_PARAMS;
use crate::error;
use crate::error::Result;

#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// A scalar, a box or a handle.
    Word(u64),
    /// Memory that is lent for this call alone.
    Lent(Segment),
}

/// Arguments as a function's entry takes them. The word for a resolved segment is the offset of its slot here.
pub(super) struct Arguments {
    /// Only this many words are initialized, or all if it is more than any function takes.
    count: usize,
    /// A bit for each argument that has a slot.
    resolved: u64,
    /// A bit for each of those that is read-only.
    read_only: u64,
    words: [MaybeUninit<u64>; MAX_PARAMS],
    slots: [MaybeUninit<Slot>; MAX_PARAMS],
}

impl Arguments {
    #[inline(always)]
    pub fn new() -> Arguments {
        let (words, slots) = ([const { MaybeUninit::uninit() }; _], [const { MaybeUninit::uninit() }; _]);
        Arguments { count: 0, resolved: 0, read_only: 0, words, slots }
    }

    /// It works in place, as moving the whole would cost more than a call.
    #[inline(always)]
    pub fn fill(&mut self, count: usize, argument: impl Fn(usize) -> Argument) {
        for position in 0..count.min(MAX_PARAMS) {
            match argument(position) {
                Argument::Word(word) => _ = self.words[position].write(word),
                Argument::Lent(segment) => self.resolve(position, segment),
            }
        }
        self.count = count;
    }

    #[inline(always)]
    fn resolve(&mut self, position: usize, segment: Segment) {
        let offset = (position * size_of::<Slot>()) as u64;
        self.words[position].write(offset);
        self.slots[position].write(Slot::new(offset, segment));
        self.resolved |= 1 << position;
        self.read_only |= u64::from(!segment.is_writable()) << position;
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        // SAFETY: `fill` wrote these.
        unsafe { self.words[..self.count.min(MAX_PARAMS)].assume_init_ref() }
    }

    #[inline(always)]
    pub fn has_slots(&self) -> bool {
        self.resolved != 0
    }

    pub fn slot(&self, position: usize) -> Option<Slot> {
        // SAFETY: `resolve` wrote it.
        (self.resolved >> position & 1 != 0).then(|| unsafe { self.slots[position].assume_init() })
    }

    pub fn read_only(&self) -> u64 {
        self.read_only
    }

    /// A gate that accepts these words.
    pub fn gate(&self) -> Gate {
        let mask = size_of_val(&self.slots) - size_of::<Slot>();
        Gate { slots: self.slots.as_ptr().cast(), mask: mask as u64, declines_raw: 0 }
    }
}

/// What a slow call has acquired so far.
#[derive(Default)]
pub(super) struct Acquired<'f> {
    pub handles: ArrayVec<Handle, MAX_PARAMS>,
    /// The first few of the function's bound segments.
    bound: &'f [Handle],
    has_addressable: bool,
}

impl<'f> Acquired<'f> {
    /// Gives a slot to each handle among the arguments, and acquires all that the function may use. If this fails, what
    /// it has acquired must still be released.
    #[inline(never)]
    pub fn acquire(&mut self, context: &Context, function: &'f Function, arguments: &mut Arguments) -> Result {
        if arguments.resolved & !function.segments != 0 {
            return Err(error!(InvalidArgument, "a segment is given for a scalar"));
        }
        while arguments.resolved != function.segments {
            let position = (arguments.resolved ^ function.segments).trailing_zeros() as usize;
            let handle = Handle(arguments.words()[position]);
            arguments.resolve(position, context.acquire(handle)?);
            self.handles.push(handle);
        }
        for (position, &handle) in function.bound.iter().enumerate() {
            context.acquire(handle)?;
            self.bound = &function.bound[..=position];
        }
        self.has_addressable = function.uses_raw && context.hold_addressable();
        Ok(())
    }

    #[inline]
    pub fn release(&self, context: &Context) {
        self.handles.iter().for_each(|&handle| context.release(handle));
        self.bound.iter().for_each(|&handle| context.release(handle));
        if self.has_addressable {
            context.release_addressable();
        }
    }
}
