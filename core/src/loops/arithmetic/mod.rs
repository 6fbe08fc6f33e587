//! The arithmetic of every test that stands in for a check. It is written once, for words of any width, so that the
//! exhaustive tests at small widths run the very code that the compiler emits from.
//!
//! Throughout, a strip has the iterations `0..=steps`, and `|stride| * steps + extent` is below half the word's range.

use crate::ir::{Builder, Op, Type, Value};
use crate::stop::Result;

/// Something that computes on words of `BITS` bits, or emits code that does.
pub trait Words {
    type Word: Copy;
    const BITS: u32;

    fn word(&mut self, value: i64) -> Result<Self::Word>;
    fn apply(&mut self, op: Op, a: Self::Word, b: Self::Word) -> Result<Self::Word>;
    fn choose(&mut self, condition: Self::Word, then: Self::Word, otherwise: Self::Word) -> Result<Self::Word>;

    fn apply_const(&mut self, op: Op, a: Self::Word, value: i64) -> Result<Self::Word> {
        let word = self.word(value)?;
        self.apply(op, a, word)
    }
}

impl Words for Builder<'_> {
    type Word = Value;
    const BITS: u32 = 64;

    fn word(&mut self, value: i64) -> Result<Value> {
        self.make_const(Type::I64, value)
    }

    fn apply(&mut self, op: Op, a: Value, b: Value) -> Result<Value> {
        self.binary(op, a, b)
    }

    fn choose(&mut self, condition: Value, then: Value, otherwise: Value) -> Result<Value> {
        self.select(condition, then, otherwise)
    }

    fn apply_const(&mut self, op: Op, a: Value, value: i64) -> Result<Value> {
        match (op, value) {
            (Op::Add, 0) | (Op::Mul | Op::DivU, 1) => Ok(a),
            _ => self.binary_const(op, a, value),
        }
    }
}

/// How much a value changes from one iteration to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride<W> {
    Known(i64),
    Runtime(W),
}

/// Which side of a limit a value must stay on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Below,
    Above,
    Either,
}

/// `value < limit`, `value >= limit`, `value != limit` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Aligned, it is passed and copied as one word.
#[repr(align(4))]
pub struct Relation {
    pub side: Side,
    pub strict: bool,
    pub signed: bool,
}

impl Relation {
    pub fn flipped(self) -> Relation {
        let side = match self.side {
            Side::Below => Side::Above,
            Side::Above => Side::Below,
            Side::Either => Side::Either,
        };
        Relation { side, ..self }
    }

    fn less(self, strict: bool) -> Op {
        match (self.signed, strict) {
            (true, true) => Op::LtS,
            (true, false) => Op::LeS,
            (false, true) => Op::LtU,
            (false, false) => Op::LeU,
        }
    }
}

/// The least and the greatest that a value becomes, in wrapping arithmetic.
#[derive(Clone, Copy)]
pub struct Span<W> {
    pub low: W,
    pub high: W,
}

impl<W: Copy> Span<W> {
    /// The values from `first` to `first + extent`.
    pub fn new<M: Words<Word = W>>(m: &mut M, first: W, extent: i64) -> Result<Self> {
        Ok(Span { low: first, high: m.apply_const(Op::Add, first, extent)? })
    }

    /// All that the span covers as it moves `steps` times.
    pub fn swept<M: Words<Word = W>>(self, m: &mut M, stride: Stride<W>, steps: W) -> Result<Self> {
        let Span { low, high } = self;
        Ok(match stride {
            Stride::Known(0) => self,
            Stride::Known(stride) => {
                let travel = m.apply_const(Op::Mul, steps, stride.abs())?;
                if stride > 0 {
                    Span { low, high: m.apply(Op::Add, high, travel)? }
                } else {
                    Span { low: m.apply(Op::Sub, low, travel)?, high }
                }
            }
            Stride::Runtime(stride) => {
                let travel = m.apply(Op::Mul, steps, stride)?;
                let (down, up) = (m.apply_const(Op::MinS, travel, 0)?, m.apply_const(Op::MaxS, travel, 0)?);
                Span { low: m.apply(Op::Add, low, down)?, high: m.apply(Op::Add, high, up)? }
            }
        })
    }

    /// Whether the span does not cross the ends of the word's signed or unsigned range.
    ///
    /// Its true width is below half that range, so it crosses at most once, and then `high` lands below `low`.
    pub fn is_unbroken<M: Words<Word = W>>(self, m: &mut M, relation: Relation) -> Result<W> {
        m.apply(relation.less(false), self.low, self.high)
    }

    /// Whether all of an unbroken span is in `relation` to `limit`. For `Side::Either`, it need not be unbroken.
    pub fn satisfies<M: Words<Word = W>>(self, m: &mut M, relation: Relation, limit: W) -> Result<W> {
        match relation.side {
            Side::Below => m.apply(relation.less(relation.strict), self.high, limit),
            Side::Above => m.apply(relation.less(relation.strict), limit, self.low),
            Side::Either => {
                let (width, distance) = (m.apply(Op::Sub, self.high, self.low)?, m.apply(Op::Sub, limit, self.low)?);
                m.apply(Op::LtU, width, distance)
            }
        }
    }

    /// How far an unbroken span that satisfies `relation` can move and still do both, as an unsigned word.
    ///
    /// Towards the limit, the limit stops it. Away from the limit, the end of the range does. Either way the distance
    /// is between two ordered words, so it cannot overflow. `Side::Either` is indifferent to wrapping.
    pub fn room<M: Words<Word = W>>(self, m: &mut M, relation: Relation, limit: W, rising: bool) -> Result<W> {
        let approaches = relation.side != if rising { Side::Above } else { Side::Below };
        let least = if relation.signed { -1 << (M::BITS - 1) } else { 0 };
        let edge = if approaches { limit } else { m.word(if rising { !least } else { least })? };
        let distance = if rising { m.apply(Op::Sub, edge, self.high)? } else { m.apply(Op::Sub, self.low, edge)? };
        m.apply_const(Op::Add, distance, -i64::from(approaches && relation.strict))
    }

    /// Whether two spans of addresses share none.
    ///
    /// They overlap when `other.high - low` lies in `0..=` the sum of their widths, which one unsigned comparison tells.
    pub fn is_apart<M: Words<Word = W>>(self, m: &mut M, other: Self) -> Result<W> {
        let (own, others) = (m.apply(Op::Sub, self.high, self.low)?, m.apply(Op::Sub, other.high, other.low)?);
        let (widths, distance) = (m.apply(Op::Add, own, others)?, m.apply(Op::Sub, other.high, self.low)?);
        m.apply(Op::LtU, widths, distance)
    }
}

/// The distances between two walks of equal stride at which vector code would reorder two touches of one byte.
///
/// Vector code makes the `earlier` access for all its lanes and then the `later` one. So it reorders the two when the
/// later belongs to an iteration `m` before the earlier's, for `m` from `nearest` up to the lanes in flight less one.
/// `nearest` is 0 if the program has the two the other way round, and 1 otherwise. With `d` the later's address less
/// the earlier's, they then share a byte when `-later_size < d - stride*m < earlier_size`. The window is the hull of those `d`,
/// taken along the direction of the walk: `start ..= end + |stride| * m_max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: i64,
    pub end: i64,
}

impl Window {
    /// Each access is its offset from its own walk, and its size.
    pub fn new(stride: i64, nearest: i64, earlier: (i64, i64), later: (i64, i64)) -> Window {
        let skew = (later.0 - earlier.0) * stride.signum();
        let (behind, ahead) = if stride > 0 { (later.1, earlier.1) } else { (earlier.1, later.1) };
        Window { start: stride.abs() * nearest - behind + 1 - skew, end: ahead - 1 - skew }
    }

    pub fn hull(self, other: Window) -> Window {
        Window { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Whether walks that begin at `earlier` and `later` are outside the window, with `m_max` equal to `reach`.
    pub fn is_clear<M: Words>(self, m: &mut M, stride: i64, [earlier, later, reach]: [M::Word; 3]) -> Result<M::Word> {
        let distance = if stride > 0 { m.apply(Op::Sub, later, earlier)? } else { m.apply(Op::Sub, earlier, later)? };
        let inside = m.apply_const(Op::Add, distance, -self.start)?;
        let travel = m.apply_const(Op::Mul, reach, stride.abs())?;
        let width = m.apply_const(Op::Add, travel, (self.end - self.start + 1).max(0))?;
        m.apply(Op::LeU, width, inside)
    }
}

/// Turns `first + stride*j <u limit`, with `limit >= 0`, into `offset + stride*j <u narrow_limit`, which gives the same
/// answers in any width that holds `|stride| * (steps + 2)` as a signed number. This is the formula of JDK-8259609.
///
/// Clip `0..limit` to the strip's own values, `lo..hi`, and move `lo` to 0. What is left is no wider than the strip,
/// and so is every distance from `lo` that matters: if the strip is wholly negative or past the limit, the clipped
/// interval is empty. A strip that overflows the signed range has `max + 1 < min`; its wrapped part is negative.
pub fn narrow_check<M: Words>(
    m: &mut M,
    first: M::Word,
    stride: i64,
    steps: M::Word,
    limit: M::Word,
) -> Result<[M::Word; 2]> {
    let Span { low: min, high: max } = Span::new(m, first, 0)?.swept(m, Stride::Known(stride), steps)?;
    let lo = m.apply_const(Op::MaxS, min, 0)?;
    let end = m.apply_const(Op::Add, max, 1)?;
    let overflows = m.apply(Op::LtS, end, min)?;
    let hi = m.choose(overflows, limit, end)?;
    let clipped = m.apply(Op::MinS, limit, hi)?;
    let clipped = m.apply(Op::MaxS, lo, clipped)?;
    Ok([m.apply(Op::Sub, first, lo)?, m.apply(Op::Sub, clipped, lo)?])
}

#[cfg(test)]
mod tests;
