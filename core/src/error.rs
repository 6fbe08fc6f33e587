//! How everything here fails.

use core::ptr::NonNull;
use core::slice;

/// The outcome of a call or a compilation. The numbers are those of `sj_status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(i32)]
pub enum Status {
    Ok,
    OutOfBounds,
    DivideByZero,
    Overflow,
    ReadOnly,
    GuardFailed,
    Interrupted,
    HostError,
    Closed,
    WrongContext,
    Busy,
    OutOfMemory,
    InvalidProgram,
    InvalidArgument,
    LimitExceeded,
    Unsupported,
    InternalError,
}

impl Status {
    /// Every status, indexed by its number.
    pub const ALL: [Status; 17] = {
        use Status::*;
        [
            Ok,
            OutOfBounds,
            DivideByZero,
            Overflow,
            ReadOnly,
            GuardFailed,
            Interrupted,
            HostError,
            Closed,
            WrongContext,
            Busy,
            OutOfMemory,
            InvalidProgram,
            InvalidArgument,
            LimitExceeded,
            Unsupported,
            InternalError,
        ]
    };
}

/// A source line, or the number that a host gave to the builder. 0 is nowhere.
pub type Site = u32;

/// A kind of failure. It points to static bytes, so that an `Error` is two words and costs no memory to make.
///
/// They are the status, the length of the message, and the message.
#[derive(Clone, Copy, Eq)]
pub struct Cause(NonNull<u8>);

// SAFETY: the bytes are static, and never change.
unsafe impl Send for Cause {}
// SAFETY: likewise.
unsafe impl Sync for Cause {}

/// The bytes of a [`Cause`] whose message has `N` bytes.
#[repr(C)]
pub struct CauseBytes<const N: usize> {
    status: u8,
    len: u8,
    message: [u8; N],
}

impl<const N: usize> CauseBytes<N> {
    pub const fn new(status: Status, text: &str) -> Self {
        const { assert!(N <= u8::MAX as usize) };
        let mut message = [0; N];
        message.copy_from_slice(text.as_bytes());
        CauseBytes { status: status as u8, len: N as u8, message }
    }
}

impl Cause {
    pub const fn new<const N: usize>(bytes: &'static CauseBytes<N>) -> Cause {
        Cause(NonNull::from_ref(bytes).cast())
    }

    pub fn status(self) -> Status {
        // SAFETY: it is the first of the bytes.
        Status::ALL[usize::from(unsafe { self.0.read() })]
    }

    pub fn message(self) -> &'static str {
        // SAFETY: `CauseBytes::new` copied a whole `str` of that length there.
        unsafe { str::from_utf8_unchecked(slice::from_raw_parts(self.0.add(2).as_ptr(), self.0.add(1).read().into())) }
    }
}

impl PartialEq for Cause {
    fn eq(&self, other: &Cause) -> bool {
        (self.status(), self.message()) == (other.status(), other.message())
    }
}

impl core::fmt::Debug for Cause {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        write!(f, "{:?}: {}", self.status(), self.message())
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Cause {
    fn format(&self, f: defmt::Formatter) {
        defmt::write!(f, "{}: {=str}", self.status(), self.message());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Error {
    pub cause: Cause,
    pub site: Site,
}

pub type Result<T = ()> = core::result::Result<T, Error>;

/// Makes an [`Error`]: `error!(InternalError, "a block has no terminator")`.
#[macro_export]
macro_rules! error {
    ($status:ident, $message:expr) => {
        $crate::error::Error {
            cause: $crate::error::Cause::new(
                &const { $crate::error::CauseBytes::<{ $message.len() }>::new($crate::error::Status::$status, $message) },
            ),
            site: 0,
        }
    };
}

impl Error {
    pub const OUT_OF_MEMORY: Error = error!(OutOfMemory, "out of memory");

    pub fn at(self, site: Site) -> Error {
        Error { site, ..self }
    }

    pub fn status(self) -> Status {
        self.cause.status()
    }
}

impl core::fmt::Display for Error {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        f.write_str(self.cause.message())
    }
}

impl core::error::Error for Error {}

impl From<hashbrown::TryReserveError> for Error {
    fn from(_: hashbrown::TryReserveError) -> Error {
        Error::OUT_OF_MEMORY
    }
}

impl<T> From<arrayvec::CapacityError<T>> for Error {
    fn from(_: arrayvec::CapacityError<T>) -> Error {
        error!(InternalError, "a short list overflowed")
    }
}
