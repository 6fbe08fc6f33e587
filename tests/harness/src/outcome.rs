//! What a run did, how two are compared, and how a file writes them down.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use segjit::{Status, Type};

use crate::Result;
use crate::inputs::Inputs;

/// Outcomes are written out if they fit in this many characters.
const LONGEST_LITERAL: usize = 230;

pub struct Outcome {
    pub status: Status,
    /// The result; or the trap's index, limit and state.
    pub ending: String,
    /// Where it trapped. A digest leaves this out, so that a kernel can be laid out anew.
    pub place: String,
    pub calls: Vec<String>,
    /// Each image's bytes. A huge one has the offset and the value of each that is not zero.
    pub memory: Vec<Vec<u8>>,
}

/// Which NaN an operation gives is not specified, so all look the same.
pub fn show(ty: Type, bits: u64) -> String {
    let unused = 64 - 8 * ty.bytes();
    match ty {
        Type::BOOL if bits as u8 <= 1 => format!("{}", bits as u8 == 1),
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if ty.is_signed() => format!("{}", (bits << unused) as i64 >> unused),
        _ => format!("{}", bits << unused >> unused),
    }
}

fn word(element: &[u8]) -> u64 {
    element.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

pub fn show_elements(ty: Type, bytes: &[u8]) -> String {
    let elements: Vec<_> = bytes.chunks(ty.bytes() as usize).map(|element| show(ty, word(element))).collect();
    format!("[{}]", elements.join(", "))
}

fn is_nan(ty: Type, bits: u64) -> bool {
    ty == Type::F32 && f32::from_bits(bits as u32).is_nan() || ty == Type::F64 && f64::from_bits(bits).is_nan()
}

/// Under `#[reassoc]`, floats need only be near each other.
fn agree(want: &str, got: &str, is_loose: bool) -> bool {
    let floats =
        want.parse::<f64>().ok().zip(got.parse::<f64>().ok()).filter(|_| is_loose && want.contains(['.', 'e']));
    want == got || floats.is_some_and(|(want, got)| (want - got).abs() <= 1e-3 * want.abs().max(1.0))
}

impl Outcome {
    pub fn expect(&self, got: &Outcome, inputs: &Inputs, is_loose: bool) -> Result {
        let is_alike = self.status == got.status && self.place == got.place && self.calls == got.calls;
        if !is_alike || !agree(&self.ending, &got.ending, is_loose) {
            return Err(format!("expected `{}`, got `{}`", self.headline(), got.headline()));
        }
        for ((image, want), got) in
            inputs.images.iter().zip(&self.memory).zip(&got.memory).filter(|((_, want), got)| want != got)
        {
            let (name, ty) = (image.name, image.element);
            if image.is_huge() {
                return Err(format!("`{name}` differs"));
            }
            let [want, got] = [want, got].map(|bytes| bytes.chunks(ty.bytes() as usize).map(word));
            for (index, (want, got)) in want.zip(got).enumerate().filter(|(_, (want, got))| want != got) {
                let (want, got) = (show(ty, want), show(ty, got));
                if !agree(&want, &got, is_loose && ty.is_float()) {
                    return Err(format!("expected {name}[{index}] = {want}, got {got}, after `{}`", self.headline()));
                }
            }
        }
        Ok(())
    }

    fn headline(&self) -> String {
        let mut parts = self.calls.clone();
        parts.push(match self.status {
            Status::Ok if self.ending.is_empty() => "ok".into(),
            Status::Ok => self.ending.clone(),
            status => format!("{status:?}{} at {}", self.ending, self.place),
        });
        parts.join(" ")
    }

    /// None if the memory that changed is too long to write out.
    fn literal(&self, inputs: &Inputs) -> Option<String> {
        let mut text = self.headline();
        for (image, after) in inputs.images.iter().zip(&self.memory).filter(|(image, after)| image.bytes != **after) {
            if image.is_huge() || after.len() > LONGEST_LITERAL {
                return None;
            }
            text += &format!("; {} = {}", image.name, show_elements(image.element, after));
        }
        Some(text.strip_prefix("ok; ").unwrap_or(&text).into())
    }
}

/// FNV-1a, with a shift so that high bits reach low ones.
pub struct Digest(u64);

impl Default for Digest {
    fn default() -> Digest {
        Digest(0xcbf2_9ce4_8422_2325)
    }
}

impl Digest {
    pub fn of(bytes: &[u8]) -> u64 {
        let mut digest = Digest::default();
        digest.add_bytes(bytes);
        digest.0
    }

    fn add(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x100_0000_01b3);
        self.0 ^= self.0 >> 29;
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.add(byte.into()));
    }
}

/// The outcomes of all the runs of one line.
#[derive(Default)]
pub struct Summary {
    literals: Vec<String>,
    is_long: bool,
    counts: BTreeMap<i32, (Status, usize)>,
    digest: Digest,
}

impl Summary {
    pub fn add(&mut self, outcome: &Outcome, inputs: &Inputs) {
        self.counts.entry(outcome.status as i32).or_insert((outcome.status, 0)).1 += 1;
        self.digest.add(outcome.status as u64);
        outcome.calls.iter().chain([&outcome.ending]).for_each(|text| self.digest.add_bytes(text.as_bytes()));
        for (image, bytes) in inputs.images.iter().zip(&outcome.memory) {
            let elements = bytes.chunks(image.element.bytes() as usize).map(word);
            elements.for_each(|bits| self.digest.add(if is_nan(image.element, bits) { u64::MAX } else { bits }));
        }
        if !self.is_long {
            let is_short = outcome.literal(inputs).map(|literal| self.literals.push(literal)).is_some();
            self.is_long = !is_short || self.literals.join(" | ").len() > LONGEST_LITERAL;
        }
    }

    pub fn text(&self) -> String {
        if !self.is_long {
            return self.literals.join(" | ");
        }
        let counts: Vec<_> = self.counts.values().map(|(status, count)| format!("{count} {status:?}")).collect();
        format!("{}; digest {:08x}", counts.join(", "), self.digest.0 as u32)
    }
}
