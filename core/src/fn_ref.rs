//! A borrowed closure that needs no table of methods.
//!
//! `&dyn Fn` costs each closure a table of six words and two shims. Shuffles and tables of constants are described by
//! scores of closures, so the functions that take those use this instead.

use core::marker::PhantomData;
use core::ptr::NonNull;

/// A `&'f dyn Fn(A) -> R`.
pub struct FnRef<'f, A, R> {
    closure: NonNull<()>,
    /// It takes `closure` for the type that `new` was given.
    run: unsafe fn(NonNull<()>, A) -> R,
    lifetime: PhantomData<&'f ()>,
}

impl<'f, A, R> FnRef<'f, A, R> {
    pub fn new<F: Fn(A) -> R>(closure: &'f F) -> Self {
        // SAFETY: `call` passes only this closure, which is borrowed for as long as `self` lasts.
        let run = |closure: NonNull<()>, argument: A| unsafe { closure.cast::<F>().as_ref() }(argument);
        FnRef { closure: NonNull::from(closure).cast(), run, lifetime: PhantomData }
    }

    pub fn call(&self, argument: A) -> R {
        // SAFETY: `new` made `run` for this closure.
        unsafe { (self.run)(self.closure, argument) }
    }
}
