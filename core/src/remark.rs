//! What the compiler did with each loop, check and box, and why. It is plain data, kept with the function.

use core::fmt::{self, Display, Formatter};

use crate::arena::Vec;
use crate::error::{Site, Status};

pub type Remarks<'a> = Vec<'a, Remark>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Remark {
    pub site: Site,
    pub what: What,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum What {
    /// The loop runs in vector code, this many iterations at a time in its main piece.
    Vectorized {
        lanes: u16,
    },
    /// The loop runs in scalar code, for this reason.
    Scalar {
        unroll: u8,
        why: &'static str,
    },
    /// A technique that the loop's plan uses.
    Uses(&'static str),
    /// The loop tests this many pairs of accesses for overlap at run time.
    AliasTests {
        pairs: u16,
    },
    /// What became of a check that would trap with this status.
    Check {
        status: Status,
        fate: Fate,
    },
    BoxRemoved,
    BoxKept {
        why: &'static str,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Fate {
    /// Proved never to fail.
    Removed,
    /// Tested once for a strip of iterations.
    Hoisted,
    /// Tested once for a whole nest.
    HoistedFromNest,
    /// Tested for all lanes of a vector at once.
    PerVector,
    /// Like `PerVector`, in 32-bit lanes though its index has 64 bits.
    Narrowed,
    /// Tested each time it is reached, for this reason.
    Kept(&'static str),
}

/// Unlike a `str` itself, it does not bring in the kilobyte of code that pads to a width.
pub(crate) fn plain(text: &str) -> impl Display {
    fmt::from_fn(move |f| f.write_str(text))
}

impl Display for What {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            What::Vectorized { lanes } => write!(f, "vectorized, {lanes} iterations at a time"),
            What::Scalar { unroll: 0 | 1, why } => write!(f, "scalar: {}", plain(why)),
            What::Scalar { unroll, why } => write!(f, "scalar, unrolled {} times: {}", u16::from(unroll), plain(why)),
            What::Uses(technique) => write!(f, "uses {}", plain(technique)),
            What::AliasTests { pairs } => write!(f, "alias tests at run time: {pairs}"),
            What::Check { status, fate } => write!(f, "{} {fate}", plain(check_name(status))),
            What::BoxRemoved => f.write_str("box removed"),
            What::BoxKept { why } => write!(f, "box kept: {}", plain(why)),
        }
    }
}

impl Display for Fate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Fate::Removed => f.write_str("removed: it cannot fail"),
            Fate::Hoisted => f.write_str("hoisted: tested once before the loop"),
            Fate::HoistedFromNest => f.write_str("hoisted: tested once before the nest"),
            Fate::PerVector => f.write_str("vectorized: tested once a vector"),
            Fate::Narrowed => f.write_str("narrowed to 32 bits: tested once a vector, in the lanes that reach it"),
            Fate::Kept(why) => write!(f, "kept: {}", plain(why)),
        }
    }
}

fn check_name(status: Status) -> &'static str {
    match status {
        Status::DivideByZero => "zero check",
        Status::Overflow => "overflow check",
        Status::GuardFailed => "guard",
        _ => "bounds check",
    }
}
