//! What is wrong with a text, and where.

use core::cell::RefCell;
use core::fmt::{self, Display, Formatter, Write};
use core::ops::Range;

use arrayvec::ArrayString;

use super::lexer::{BYTE_ORDER_MARK, ends_line};
use crate::error;
use crate::error::{Error, Site};

/// The place and the cause of a refusal. It displays as `line:column: message`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostic {
    /// From 1, or 0 if the cause has no place in the text.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// The bytes to underline.
    pub span: Range<usize>,
    pub message: ArrayString<240>,
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.message),
            line => write!(f, "{line}:{}: {}", self.column, self.message),
        }
    }
}

/// A range of bytes of the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NOWHERE: Span = Span { start: u32::MAX, end: 0 };

    pub fn with(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Where something is missing from the end of this.
    pub fn after(self) -> Span {
        Span { start: self.end, end: self.end }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The text, and the place where its first fault is written down.
pub(super) struct Source<'d, 's> {
    pub bytes: &'s [u8],
    diagnostic: RefCell<&'d mut Diagnostic>,
}

/// Refuses the program: `return Err(invalid!(source, span, "format", ..))`.
macro_rules! invalid {
    ($source:expr, $span:expr, $($message:tt)+) => { $source.invalid($span, format_args!($($message)+)) };
}
pub(super) use invalid;

impl<'d, 's> Source<'d, 's> {
    pub fn new(bytes: &'s [u8], diagnostic: &'d mut Diagnostic) -> Self {
        (diagnostic.line, diagnostic.column, diagnostic.span) = (0, 0, 0..0);
        diagnostic.message.clear();
        Source { bytes, diagnostic: RefCell::new(diagnostic) }
    }

    pub fn text(&self, span: Span) -> &'s [u8] {
        &self.bytes[span.range()]
    }

    /// The text of a token, which is ASCII.
    pub fn word(&self, span: Span) -> &'s str {
        str::from_utf8(self.text(span)).unwrap_or_default()
    }

    /// A token in backticks, for a message.
    pub fn quote(&self, span: Span) -> Quoted<'s> {
        Quoted(self.text(span))
    }

    #[cold]
    pub fn invalid(&self, span: Span, message: fmt::Arguments) -> Error {
        error!(InvalidProgram, "the program is not valid").at(self.record(span, message))
    }

    #[cold]
    pub fn too_large(&self, span: Span, message: fmt::Arguments) -> Error {
        error!(LimitExceeded, "the program is too large").at(self.record(span, message))
    }

    /// Gives a place to an error from elsewhere, unless the text has been refused already.
    #[cold]
    pub fn blame(&self, span: Span, error: Error) -> Error {
        let is_first = self.diagnostic.borrow().message.is_empty();
        if is_first { error.at(self.record(span, format_args!("{error}"))) } else { error }
    }

    fn record(&self, span: Span, message: fmt::Arguments) -> Site {
        let mut diagnostic = self.diagnostic.borrow_mut();
        diagnostic.message.clear();
        // Quotations are cut short, so messages fit.
        _ = diagnostic.message.write_fmt(message);
        if span.start <= span.end {
            let ends = (0..span.start as usize).filter(|&at| ends_line(self.bytes, at));
            let (line, start) = ends.fold((1, 0), |(line, _), end| (line + 1, end + 1));
            let before = &self.bytes[start..span.start as usize];
            let before = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(before);
            // Only a comment holds other than ASCII, and no fault follows one on its line.
            (diagnostic.line, diagnostic.column, diagnostic.span) = (line, before.len() as u32 + 1, span.range());
        }
        diagnostic.line
    }
}

pub(super) struct Quoted<'s>(pub &'s [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        const LONGEST: usize = 40;
        let (shown, rest) = self.0.split_at(self.0.len().min(LONGEST));
        write!(f, "`{}{}`", shown.escape_ascii(), if rest.is_empty() { "" } else { "..." })
    }
}
