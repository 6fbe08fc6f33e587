//! Partial reductions: sums and dot products into fewer, wider lanes.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Lane, Op, Value};
use segjit_core::stop::Result;

use super::{Node, Select, lane_row};
use crate::encode::Opcode::{self, *};

const BYTES: u64 = 0x0101_0101_0101_0101;
const WORDS: u64 = 0x0001_0001_0001_0001;

impl Select<'_, '_> {
    fn accumulate(&mut self, n: &Node, term: VReg) -> Result<VReg> {
        if self.is_zero(n.args[0]) {
            return Ok(term);
        }
        let sum = self.reg(n.args[0]);
        self.apply(Vpaddb.plus(lane_row(n.ty)), n.size, sum, term)
    }

    fn apply_to(&mut self, opcode: Opcode, size: u32, a: VReg, b: Value) -> Result<VReg> {
        self.on_both(opcode, size, a, b).vector()
    }

    fn with_constant(&mut self, opcode: Opcode, size: u32, a: VReg, word: u64) -> Result<VReg> {
        let constant = self.repeating(size, word)?;
        self.apply(opcode, size, a, constant)
    }

    /// Adds to the accumulator the sums of four products of unsigned and signed bytes. Under AVX2, no two of the
    /// products together may leave 16 bits.
    fn dot_small(&mut self, n: &Node, unsigned: Value, signed: Value) -> Result<VReg> {
        if self.has_avx512() {
            return self.on_both(Vpdpbusd, n.size, unsigned, signed).over(n.args[0]).vector();
        }
        let pairs = self.on_both(Vpmaddubsw, n.size, unsigned, signed).vector()?;
        let quads = self.with_constant(Vpmaddwd, n.size, pairs, WORDS)?;
        self.accumulate(n, quads)
    }

    /// Adds `dot(a, b) - dot(c, d)`. The dot products start from zero, to keep their latency out of the loop's chain.
    fn accumulate_difference(&mut self, n: &Node, [a, b]: [VReg; 2], [c, d]: [VReg; 2]) -> Result<VReg> {
        let zero = self.zero(n.size)?;
        let plus = self.draft(Vpdpbusd, n.size).read(a).read(b).over(zero).vector()?;
        let minus = self.draft(Vpdpbusd, n.size).read(c).read(d).over(zero).vector()?;
        let difference = self.apply(Vpsubd, n.size, plus, minus)?;
        self.accumulate(n, difference)
    }

    /// For each pair of bytes, the products of `b` with the low seven bits of `a`, and with its top bit as 128.
    /// Neither sum saturates: they lie in `-32512..=32258` and `-32768..=32512`.
    fn split_products(&mut self, size: u32, a: Value, b: Value) -> Result<[VReg; 2]> {
        let (a, b, top) = (self.reg(a), self.reg(b), self.repeating(size, 0x80 * BYTES)?);
        let (low, high) = (self.apply(Vpandnd, size, top, a)?, self.apply(Vpandd, size, top, a)?);
        Ok([self.apply(Vpmaddubsw, size, low, b)?, self.apply(Vpmaddubsw, size, high, b)?])
    }

    /// The greatest sum of the magnitudes of a pair of neighbouring bytes in a constant.
    fn pair_bound(&self, value: Value, magnitude: fn(u8) -> u32) -> Option<u32> {
        match self.f[value].op {
            Op::Const => Some(2 * magnitude(self.f[value].imm as u8)),
            Op::Lanes => Some(
                self.f.data(value).as_chunks().0.iter().fold(0, |most, &[a, b]| most.max(magnitude(a) + magnitude(b))),
            ),
            _ => None,
        }
    }
}

pub fn sum_bytes(s: &mut Select, n: &Node) -> Result<VReg> {
    let (size, bytes) = (n.size, s.reg(n.args[0]));
    if n.ty.lane() == Lane::I64 {
        return s.with_constant(Vpsadbw, size, bytes, 0);
    }
    let pairs = s.with_constant(Vpmaddubsw, size, bytes, BYTES)?;
    if n.ty.lane() == Lane::I16 { Ok(pairs) } else { s.with_constant(Vpmaddwd, size, pairs, WORDS) }
}

/// Each sum is in the low 16 bits of its quadword, so it suits any wider lanes.
pub fn sum_distances(s: &mut Select, n: &Node) -> Result<VReg> {
    let (a, b) = match *n.operands {
        [_, a, b] => {
            let (a, b) = s.memory_last(a, b);
            (s.reg(a), b)
        }
        _ => (s.zero(n.size)?, n.args[1]),
    };
    let sums = s.apply_to(Vpsadbw, n.size, a, b)?;
    s.accumulate(n, sums)
}

pub fn sum_pairs(s: &mut Select, n: &Node) -> Result<VReg> {
    let ones = s.repeating(n.size, BYTES)?;
    let pairs = s.apply_to(Vpmaddubsw, n.size, ones, n.args[1])?;
    s.accumulate(n, pairs)
}

pub fn dot_words(s: &mut Select, n: &Node) -> Result<VReg> {
    let (a, b) = s.memory_last(n.args[1], n.args[2]);
    let a = s.reg(a);
    if s.has_avx512() && !s.is_zero(n.args[0]) {
        return s.on_both(Vpdpwssd, n.size, a, b).over(n.args[0]).vector();
    }
    let pairs = s.apply_to(Vpmaddwd, n.size, a, b)?;
    s.accumulate(n, pairs)
}

pub fn dot_mixed_bytes(s: &mut Select, n: &Node) -> Result<VReg> {
    let (unsigned, signed, size) = (n.args[1], n.args[2], n.size);
    let is_small = s.pair_bound(unsigned, u32::from).is_some_and(|sum| sum <= 256)
        || s.pair_bound(signed, |byte| (byte as i8).unsigned_abs().into()).is_some_and(|sum| sum <= 128);
    if s.has_avx512() || is_small {
        return s.dot_small(n, unsigned, signed);
    }
    let [low, high] = s.split_products(size, unsigned, signed)?;
    let (low, high) = (s.with_constant(Vpmaddwd, size, low, WORDS)?, s.with_constant(Vpmaddwd, size, high, WORDS)?);
    let quads = s.apply(Vpaddd, size, low, high)?;
    s.accumulate(n, quads)
}

pub fn dot_signed_bytes(s: &mut Select, n: &Node) -> Result<VReg> {
    let size = n.size;
    if s.has_avx512() {
        // a * b = (a + 128) * b - 128 * b
        let ((b, a), signs) = (s.memory_last(n.args[1], n.args[2]), s.repeating(size, 0x80 * BYTES)?);
        let (biased, b) = (s.apply_to(Vpxord, size, signs, a)?, s.reg(b));
        return s.accumulate_difference(n, [biased, b], [signs, b]);
    }
    // Two products lie in -32512..=32768, so it is their negation that fits 16 bits.
    let [low, high] = s.split_products(size, n.args[1], n.args[2])?;
    let negated = s.apply(Vpsubw, size, high, low)?;
    let quads = s.with_constant(Vpmaddwd, size, negated, u64::MAX)?;
    s.accumulate(n, quads)
}

pub fn dot_unsigned_bytes(s: &mut Select, n: &Node) -> Result<VReg> {
    let (size, (a, b)) = (n.size, s.memory_last(n.args[1], n.args[2]));
    let greatest = |value| s.pair_bound(value, |byte| if byte < 128 { byte.into() } else { 129 });
    if let Some((unsigned, small)) =
        [(a, b), (b, a)].into_iter().find(|&(_, b)| greatest(b).is_some_and(|sum| sum <= 128))
    {
        return s.dot_small(n, unsigned, small);
    }
    let a = s.reg(a);
    if s.has_avx512() {
        // a * b = a * (b - 128) - a * -128
        let signs = s.repeating(size, 0x80 * BYTES)?;
        let biased = s.apply_to(Vpxord, size, signs, b)?;
        return s.accumulate_difference(n, [a, biased], [a, signs]);
    }
    let b = s.reg(b);
    let even = [s.with_constant(Vpandd, size, a, 0xFF * WORDS)?, s.with_constant(Vpandd, size, b, 0xFF * WORDS)?];
    let odd = [s.draft(VpsrlwImm, size).read(a).imm(8).vector()?, s.draft(VpsrlwImm, size).read(b).imm(8).vector()?];
    let (even, odd) = (s.apply(Vpmaddwd, size, even[0], even[1])?, s.apply(Vpmaddwd, size, odd[0], odd[1])?);
    let quads = s.apply(Vpaddd, size, even, odd)?;
    s.accumulate(n, quads)
}
