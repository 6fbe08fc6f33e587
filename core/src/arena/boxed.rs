//! One value in an arena, for those that are too large to pass around.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

/// It owns its value, which is never dropped. Unlike a `&mut T`, it is covariant in `T`.
pub struct Box<'a, T> {
    value: NonNull<T>,
    lifetime: PhantomData<(&'a (), T)>,
}

impl<'a, T> Box<'a, T> {
    /// # Safety
    /// Nothing else may read the value afterwards.
    pub(super) unsafe fn new(value: &'a mut T) -> Self {
        Box { value: value.into(), lifetime: PhantomData }
    }

    /// Gives up the right to change it, to share it for as long as the arena lasts.
    pub fn into_ref(self) -> &'a T {
        // SAFETY: the arena keeps the value for `'a`, and the box is gone.
        unsafe { self.value.as_ref() }
    }
}

impl<T> Deref for Box<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the arena keeps the value for as long as the box lasts.
        unsafe { self.value.as_ref() }
    }
}

impl<T> DerefMut for Box<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: likewise, and only this box refers to it.
        unsafe { self.value.as_mut() }
    }
}
