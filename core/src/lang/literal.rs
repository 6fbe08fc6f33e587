//! The meaning of a number's text, once its type is known.

use super::diagnostic::{Source, Span, invalid};
use crate::arena::Arena;
use crate::build::Type;
use crate::error::Result;

/// A well-formed number.
pub(super) struct Literal<'t> {
    /// Without the sign, the prefix and the suffix, but with any underscores.
    digits: &'t [u8],
    radix: u32,
    is_negative: bool,
    /// It has a fraction or an exponent.
    pub is_float: bool,
    pub suffix: Option<Type>,
}

fn digit_run(text: &[u8], radix: u32) -> usize {
    text.iter().take_while(|&&byte| byte == b'_' || char::from(byte).is_digit(radix)).count()
}

/// The length of the `.5e-3` that `text` may start with.
fn float_tail(text: &[u8]) -> usize {
    let fraction = match text {
        [b'.', rest @ ..] if rest.first().is_some_and(u8::is_ascii_digit) => 1 + digit_run(rest, 10),
        _ => 0,
    };
    match &text[fraction..] {
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', rest @ ..] => fraction + 3 + digit_run(rest, 10),
        [b'e' | b'E', b'0'..=b'9', rest @ ..] => fraction + 2 + digit_run(rest, 10),
        _ => fraction,
    }
}

impl<'t> Literal<'t> {
    pub fn read(source: &Source<'_, 't>, span: Span, is_negative: bool) -> Result<Self> {
        let (radix, text) = match source.text(span) {
            [b'0', b'x', rest @ ..] => (16, rest),
            [b'0', b'o', rest @ ..] => (8, rest),
            [b'0', b'b', rest @ ..] => (2, rest),
            text => (10, text),
        };
        let whole = digit_run(text, radix);
        let tail = if radix == 10 { float_tail(&text[whole..]) } else { 0 };
        let (digits, rest) = text.split_at(whole + tail);
        let suffix = if rest.is_empty() { None } else { str::from_utf8(rest).ok().and_then(Type::from_name) };
        let fix = match (rest, suffix) {
            _ if digits.iter().all(|&byte| byte == b'_') => "it has no digits",
            ([], _) => "",
            (_, Some(ty)) if !ty.is_vector() && (ty.is_float() || ty.is_int() && tail == 0) => "",
            (_, Some(ty)) if ty.is_scalar_int() => "an integer has no fraction or exponent",
            ([b'.', ..], _) => "a point needs digits after it, as in `1.0`",
            _ => "a suffix is a number type, as in `7u8` or `0.5f32`",
        };
        if !fix.is_empty() {
            return Err(invalid!(source, span, "{} is not a number: {fix}", source.quote(span)));
        }
        Ok(Literal { digits, radix, is_negative, is_float: tail > 0, suffix })
    }

    /// None for a float, or for what no integer type could hold.
    pub fn integer(&self) -> Option<i128> {
        let mut digits = self.digits.iter().filter(|&&byte| byte != b'_');
        let magnitude = digits.try_fold(0u64, |sum, &byte| {
            sum.checked_mul(self.radix.into())?.checked_add(char::from(byte).to_digit(self.radix)?.into())
        })?;
        Some(if self.is_negative { -i128::from(magnitude) } else { magnitude.into() })
    }

    /// None unless it fits.
    pub fn integer_bits(&self, width: u32, is_signed: bool) -> Option<i64> {
        let least = if is_signed { -1i128 << (width - 1) } else { 0 };
        self.integer().filter(|value| (least..least + (1 << width)).contains(value)).map(|value| value as i64)
    }

    /// The nearest float of this width: it is rounded once. None if that is infinite.
    pub fn float_bits(&self, width: u32, arena: Arena) -> Result<Option<i64>> {
        let encode = |single: f32| i64::from(single.to_bits());
        let encode_double = |double: f64| double.to_bits() as i64;
        if let Some(whole) = self.integer() {
            return Ok(Some(if width == 32 { encode(whole as f32) } else { encode_double(whole as f64) }));
        }
        let plain = arena.collect(self.digits.iter().copied().filter(|&byte| byte != b'_'))?;
        let Some(text) = str::from_utf8(&plain).ok().filter(|_| self.radix == 10) else { return Ok(None) };
        let magnitude = match width {
            32 => text.parse().ok().filter(|single: &f32| single.is_finite()).map(encode),
            _ => text.parse().ok().filter(|double: &f64| double.is_finite()).map(encode_double),
        };
        Ok(magnitude.map(|bits| bits | i64::from(self.is_negative) << (width - 1)))
    }
}
