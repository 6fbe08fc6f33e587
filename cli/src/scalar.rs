//! Scalars as text, and as the low bytes of a word.

use anyhow::{Context, Result, bail};
use segjit::Type;

pub fn parse(ty: Type, text: &str) -> Result<u64> {
    let plain = text.trim().replace('_', "");
    let plain =
        plain.strip_suffix(&ty.to_string()).filter(|_| !ty.is_float() || !plain.contains("0x")).unwrap_or(&plain);
    let bits = match ty {
        Type::BOOL => plain.parse::<bool>().ok().map(u64::from),
        Type::F32 => plain.parse::<f32>().ok().map(|number| number.to_bits().into()),
        Type::F64 => plain.parse::<f64>().ok().map(f64::to_bits),
        _ => return fit(ty, integer(plain).with_context(|| format!("`{text}` is not an integer"))?),
    };
    let what = if ty == Type::BOOL { "`true` or `false`" } else { "a number such as 0.5, 1e-3 or inf" };
    let bits = bits.with_context(|| format!("`{text}` is not {what}"))?;
    if show(ty, bits).ends_with("inf") && !plain.to_lowercase().contains("inf") {
        bail!("{text} does not fit in {ty}");
    }
    Ok(bits)
}

pub fn integer(text: &str) -> Option<i128> {
    let text = text.replace('_', "");
    let (sign, digits) = text.strip_prefix('-').map_or((1, &*text), |digits| (-1, digits));
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (10, digits),
    };
    Some(sign * i128::try_from(u128::from_str_radix(digits, radix).ok()?).ok()?)
}

pub fn fit(ty: Type, value: i128) -> Result<u64> {
    if widen(ty, value as u64) != value {
        bail!("{value} does not fit in {ty}");
    }
    Ok(value as u64)
}

/// The integer in the low bytes of `bits`.
pub fn widen(ty: Type, bits: u64) -> i128 {
    let unused = 64 - 8 * ty.bytes();
    if ty.is_signed() { ((bits << unused) as i64 >> unused).into() } else { (bits << unused >> unused).into() }
}

pub fn show(ty: Type, bits: u64) -> String {
    match ty {
        Type::BOOL => (bits as u8 != 0).to_string(),
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        _ => widen(ty, bits).to_string(),
    }
}

/// The little-endian bytes of a list such as `1,2,3`.
pub fn parse_list(ty: Type, text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for item in text.split_terminator(',') {
        bytes.extend(&parse(ty, item)?.to_le_bytes()[..ty.bytes() as usize]);
    }
    Ok(bytes)
}

pub fn show_elements(ty: Type, bytes: &[u8]) -> impl Iterator<Item = String> {
    let word = |element: &[u8]| element.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.chunks_exact(ty.bytes() as usize).map(move |element| show(ty, word(element)))
}
