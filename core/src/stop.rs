//! How a pass fails.
//!
//! Nearly every call in a pass can fail, and almost none ever does. Carrying an [`Error`] up through all of them would
//! take much code, so they return only the fact. The cause waits in the compilation's arenas:
//! [`Arena::stop`](crate::arena::Arena::stop) puts it there, and [`Arena::cause`](crate::arena::Arena::cause) gives it back.

use crate::error::Error;

/// The work cannot go on.
///
/// Unless `Arena::stop` or `Analysis::refuse` made it, it stands for a fault of the compiler's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

pub type Result<T = ()> = core::result::Result<T, Stopped>;

/// For code outside the passes. Where more than allocations can stop, [`Arena::explain`](crate::arena::Arena::explain) follows.
impl From<Stopped> for Error {
    fn from(_: Stopped) -> Error {
        Error::OUT_OF_MEMORY
    }
}

/// The arena has noted that it ran out.
impl From<hashbrown::TryReserveError> for Stopped {
    fn from(_: hashbrown::TryReserveError) -> Stopped {
        Stopped
    }
}

impl<T> From<arrayvec::CapacityError<T>> for Stopped {
    fn from(_: arrayvec::CapacityError<T>) -> Stopped {
        Stopped
    }
}
