//! How calls and compilations fail.

use core::fmt::{self, Display, Formatter};

use segjit_core::runtime::{Context, ErrorRecord};

use crate::{Site, Status};

/// The result of anything that can fail.
pub type Result<T = ()> = core::result::Result<T, Error>;

/// A trap, or any other failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// What kind it is.
    pub status: Status,
    /// The source line, or the number given to the builder; 0 if it has no place.
    pub site: Site,
    /// For a bounds trap, the index, offset or address.
    pub index: i64,
    /// For a bounds trap, what the index had to be below; 0 for a `raw` access.
    pub limit: i64,
    /// The last `state` that ran, or 0. [`Context::state`](crate::Context::state) has its values.
    pub state_id: u32,
    /// The cause, in words.
    pub message: &'static str,
}

impl Error {
    #[cold]
    pub(crate) fn of_call(context: &Context) -> Error {
        let ErrorRecord { status, site, index, limit, state_id, .. } = context.last_error().get();
        Error { status, site, index, limit, state_id, message: context.cause() }
    }
}

impl From<segjit_core::error::Error> for Error {
    fn from(error: segjit_core::error::Error) -> Error {
        Error {
            status: error.status(),
            site: error.site,
            index: 0,
            limit: 0,
            state_id: 0,
            message: error.cause.message(),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.message)?;
        if self.status == Status::OutOfBounds {
            write!(f, ": index {}, limit {}", self.index, self.limit)?;
        }
        if self.site == 0 { Ok(()) } else { write!(f, " (at {})", self.site) }
    }
}

impl core::error::Error for Error {}
