//! The settings of a compilation.

use crate::error;
use crate::error::{Error, Result};

/// Which of the words that `unknown` lists after its colon is `text`. The message is the only list of them.
fn position(text: &str, unknown: Error) -> Result<usize> {
    let words = unknown.cause.message().as_bytes().split(|&byte| byte == b' ');
    words.skip_while(|word| word.last() != Some(&b':')).skip(1).position(|word| word == text.as_bytes()).ok_or(unknown)
}

macro_rules! choices {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),+ }

        impl Default for $name {
            fn default() -> Self {
                [$(Self::$variant),+][0]
            }
        }

        impl core::str::FromStr for $name {
            type Err = crate::error::Error;

            fn from_str(text: &str) -> Result<Self> {
                let unknown = error!(InvalidArgument, concat!("this option's value must be one of:" $(, " ", $text)+));
                position(text, unknown).map(|position| [$(Self::$variant),+][position])
            }
        }
    };
}

choices! {
    /// What runs the code.
    Isa { Native = "native", Interpreter = "interpreter", Avx2 = "avx2", Avx512 = "avx512", Neon = "neon" }
}
choices! {
    /// How much is optimized. `Scalar` is all but the vectorizer.
    Opt { Full = "full", Scalar = "scalar", None = "none" }
}
choices! {
    /// The widest vector register to use.
    VectorBits { Max = "max", Bits128 = "128", Bits256 = "256", Bits512 = "512" }
}
choices! {
    /// What to do about accesses that might overlap.
    Alias { Multiversion = "multiversion", Speculate = "speculate", Never = "never" }
}
choices! {
    /// Whether `raw` accesses are checked against the addressable segments.
    Raw { Checked = "checked", Unchecked = "unchecked" }
}
choices! {
    /// Whether the compiler checks its own work, and keeps assertion predicates in the code.
    Verify { Off = "off", On = "on" }
}

impl Isa {
    /// Whether a CPU whose best instruction set is `self` can run `other`.
    pub fn includes(self, other: Isa) -> bool {
        other == self || matches!((self, other), (_, Isa::Native | Isa::Interpreter) | (Isa::Avx512, Isa::Avx2))
    }
}

impl VectorBits {
    /// The width to use on a machine whose registers have `widest` bits.
    pub fn cap(self, widest: u32) -> u32 {
        match self {
            VectorBits::Bits128 => widest.min(128),
            VectorBits::Bits256 => widest.min(256),
            VectorBits::Bits512 | VectorBits::Max => widest,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
// Aligned, it is passed and copied as one word.
#[repr(align(8))]
pub struct Options {
    pub isa: Isa,
    pub opt: Opt,
    pub vector_bits: VectorBits,
    pub alias: Alias,
    pub raw: Raw,
    pub verify: Verify,
}

impl Options {
    /// Sets one option from its text, as `sj_set_option` and the command do.
    #[inline(never)]
    pub fn set(&mut self, name: &str, value: &str) -> Result {
        match name {
            "isa" => self.isa = value.parse()?,
            "opt" => self.opt = value.parse()?,
            "vector_bits" => self.vector_bits = value.parse()?,
            "alias" => self.alias = value.parse()?,
            "raw" => self.raw = value.parse()?,
            "verify" => self.verify = value.parse()?,
            _ => return Err(error!(InvalidArgument, "the options are: isa opt vector_bits alias raw verify")),
        }
        Ok(())
    }
}
