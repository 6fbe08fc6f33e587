//! The C interface. `include/segjit.h` documents it, and says what each function needs of its pointers.
#![no_std]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![allow(clippy::missing_safety_doc, reason = "the header has the contracts")]

core::cfg_select! {
    all(panic = "abort", any(target_os = "linux", target_os = "none"), any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod rust_runtime;
    }
    _ => {
        extern crate std;
    }
}

mod builder;
mod config;
mod context;
mod function;
#[cfg(test)]
mod header_test;

use core::ffi::{CStr, c_char};
use core::ptr::NonNull;

use segjit_core::error;
use segjit_core::error::{Error, Result, Status};
use segjit_core::runtime::Context;

const NULL_ARGUMENT: Error = error!(InvalidArgument, "a pointer that is needed is null");

/// Runs a job that is neither a call nor a compilation, and notes its failure.
#[inline]
fn on_context(context: Option<&Context>, job: impl FnOnce(&Context) -> Result) -> Status {
    let Some(context) = context else { return Status::InvalidArgument };
    job(context).map_or_else(|error| context.note(error), |()| Status::Ok)
}

/// Stores what `make` gives, or `empty` if that fails.
///
/// # Safety
/// `out` must be null or writable.
#[inline]
unsafe fn output<T>(out: *mut T, empty: T, make: impl FnOnce() -> Result<T>) -> Result {
    let out = NonNull::new(out).ok_or(NULL_ARGUMENT)?;
    // SAFETY: it is writable.
    unsafe {
        out.write(empty);
        make().map(|value| out.write(value))
    }
}

/// # Safety
/// `text` must be null, or end in a NUL.
unsafe fn string<'a>(text: *const c_char) -> Result<&'a str> {
    let text = NonNull::new(text.cast_mut()).ok_or(NULL_ARGUMENT)?;
    // SAFETY: it ends in a NUL.
    unsafe { CStr::from_ptr(text.as_ptr()) }.to_str().map_err(|_| error!(InvalidArgument, "a name is not UTF-8"))
}

/// # Safety
/// `items` must be null, or hold `count` of them.
unsafe fn array<'a, T>(items: *const T, count: usize) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if items.is_null() => Err(NULL_ARGUMENT),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(error!(LimitExceeded, "an array is too long")),
        // SAFETY: it holds them.
        _ => Ok(unsafe { core::slice::from_raw_parts(items, count) }),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn sj_status_name(status: i32) -> *const c_char {
    const NAMES: [&CStr; Status::ALL.len()] = [
        c"SJ_OK",
        c"SJ_OUT_OF_BOUNDS",
        c"SJ_DIVIDE_BY_ZERO",
        c"SJ_OVERFLOW",
        c"SJ_READ_ONLY",
        c"SJ_GUARD_FAILED",
        c"SJ_INTERRUPTED",
        c"SJ_HOST_ERROR",
        c"SJ_CLOSED",
        c"SJ_WRONG_CONTEXT",
        c"SJ_BUSY",
        c"SJ_OUT_OF_MEMORY",
        c"SJ_INVALID_PROGRAM",
        c"SJ_INVALID_ARGUMENT",
        c"SJ_LIMIT_EXCEEDED",
        c"SJ_UNSUPPORTED",
        c"SJ_INTERNAL_ERROR",
    ];
    NAMES.get(status as usize).unwrap_or(&c"unknown status").as_ptr()
}
