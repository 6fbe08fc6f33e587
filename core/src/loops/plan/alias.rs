//! Dependences between a store and another access, in bytes.
//!
//! Two accesses of one stream are a known distance apart, so a dependence between them is *strong*, and limits how many
//! lanes may be in flight. Any other pair only might overlap. The plan breaks such a *weak* dependence, and pays with a test.

use super::layout::{Layout, Placed};
use crate::arena::{Arena, Vec};
use crate::ir::Type;
use crate::loops::analysis::{Access, Analysis};
use crate::loops::arithmetic::Window;
use crate::loops::recipe::{Kind, Recipe};
use crate::stop::Result;

const MAX_TESTS: usize = 32;

/// Some of the memory that a strip touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bytes {
    /// From `first` to `last` past each address of a stream.
    Stream { number: u8, stride: i64, first: i64, last: i64 },
    /// All that the gather with this number can reach.
    Table { gather: u8, size: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AliasTest {
    /// Two streams of one stride are not within `window` of each other. A cursor may lag by a whole strip.
    Distance {
        earlier: u8,
        later: u8,
        stride: i64,
        window: Window,
        may_lag: bool,
    },
    Apart(Bytes, Bytes),
}

impl AliasTest {
    /// The two streams that it compares, unless one side is a table.
    pub fn streams(&self) -> Option<(u8, u8)> {
        match *self {
            AliasTest::Distance { earlier, later, .. } => Some((earlier, later)),
            AliasTest::Apart(Bytes::Stream { number: one, .. }, Bytes::Stream { number: other, .. }) => {
                Some((one, other))
            }
            AliasTest::Apart(..) => None,
        }
    }
}

#[derive(Clone, Copy)]
struct Touch<'t> {
    /// Its place in program order.
    number: usize,
    access: &'t Access,
    layout: &'t Layout,
}

impl Touch<'_> {
    fn place(&self) -> (i64, i64) {
        (self.access.offset.into(), self.access.ty.bytes().into())
    }

    fn bytes(&self) -> Bytes {
        let (first, size) = self.place();
        Bytes::Stream { number: self.access.stream, stride: self.layout.stride, first, last: first + size - 1 }
    }
}

/// The tests, and the most iterations that may be in flight at once.
pub(super) fn tests<'a>(
    analysis: &Analysis,
    recipe: &Recipe,
    layouts: &[Layout],
    arena: Arena<'a>,
) -> Result<(&'a [AliasTest], u32)> {
    let mut touches = arena.vec();
    for (number, (access, layout)) in analysis.accesses.iter().zip(layouts).enumerate() {
        if layout.placed != Placed::Unused {
            touches.try_push(Touch { number, access, layout })?;
        }
    }
    let (mut tests, mut most_lanes) = (arena.vec(), Type::MAX_LANES);
    for store in touches.iter().filter(|touch| touch.access.is_store) {
        for other in touches.iter().filter(|other| !other.access.is_store || other.number > store.number) {
            let (earlier, later) = if (other.layout.time, other.number) < (store.layout.time, store.number) {
                (other, store)
            } else {
                (store, other)
            };
            if store.access.stream == other.access.stream && store.layout.stride == other.layout.stride {
                most_lanes = most_lanes.min(safe_lanes(earlier, later));
            } else {
                add(analysis, &mut tests, weak_test(earlier, later))?;
            }
        }
        for node in recipe.nodes() {
            if let Kind::Gather(gather) | Kind::Table(gather, _) = node.kind {
                if recipe.gathers[usize::from(gather)].extent.is_none() {
                    return Err(analysis.refuse("a load whose address depends on data may see its stores"));
                }
                add(
                    analysis,
                    &mut tests,
                    AliasTest::Apart(store.bytes(), Bytes::Table { gather, size: node.lane.bytes() }),
                )?;
            }
        }
    }
    Ok((tests.into_slice(), most_lanes))
}

/// The earlier access of an iteration overtakes the later one of that same iteration only if the program has them the other way round.
fn nearest(earlier: &Touch, later: &Touch) -> i64 {
    i64::from(earlier.number < later.number)
}

/// How many lanes can be in flight before the two, which are of one stream, touch a byte out of order.
fn safe_lanes(earlier: &Touch, later: &Touch) -> u32 {
    let ((a, a_size), (b, b_size), stride) = (earlier.place(), later.place(), earlier.layout.stride);
    let overlaps = |back: i64| a < b - stride * back + b_size && b - stride * back < a + a_size;
    if stride == 0 {
        return if overlaps(0) { 0 } else { Type::MAX_LANES };
    }
    let closest = (b - a) / stride;
    let reach = a_size.max(b_size);
    let conflict = ((closest - reach).max(nearest(earlier, later))..closest + reach + 1).find(|&back| overlaps(back));
    conflict.map_or(Type::MAX_LANES, |back| back.min(Type::MAX_LANES.into()) as u32)
}

fn weak_test(earlier: &Touch, later: &Touch) -> AliasTest {
    let stride = earlier.layout.stride;
    // A cursor is never ahead of the counter, so to a load made before it, it is a walk that may be any number of steps back.
    let may_lag = later.layout.placed == Placed::Compressed;
    let is_comparable = earlier.layout.placed != Placed::Compressed && !(may_lag && earlier.access.is_store);
    if stride != 0 && stride == later.layout.stride && is_comparable {
        let window = Window::new(stride, nearest(earlier, later), earlier.place(), later.place());
        AliasTest::Distance { earlier: earlier.access.stream, later: later.access.stream, stride, window, may_lag }
    } else if earlier.access.stream < later.access.stream {
        AliasTest::Apart(earlier.bytes(), later.bytes())
    } else {
        AliasTest::Apart(later.bytes(), earlier.bytes())
    }
}

/// Tests of the same two streams merge, which keeps the pairs few.
fn add(analysis: &Analysis, tests: &mut Vec<AliasTest>, new: AliasTest) -> Result {
    if !tests.iter_mut().any(|old| old.absorb(&new)) {
        tests.try_push(new)?;
    }
    if tests.len() > MAX_TESTS { Err(analysis.refuse("too many pairs of its accesses may overlap")) } else { Ok(()) }
}

impl AliasTest {
    /// Widens it to cover `new` too, if that is about the same streams.
    fn absorb(&mut self, new: &AliasTest) -> bool {
        match (self, new) {
            (AliasTest::Apart(a, b), AliasTest::Apart(c, d)) if a.is_like(c) && b.is_like(d) => {
                a.include(c);
                b.include(d);
            }
            (
                AliasTest::Distance { earlier, later, stride, window, may_lag },
                &AliasTest::Distance { earlier: first, later: second, stride: step, window: other, may_lag: lags },
            ) if (*earlier, *later, *stride, *may_lag) == (first, second, step, lags) => *window = window.hull(other),
            _ => return false,
        }
        true
    }
}

impl Bytes {
    /// Whether they differ at most in their ends.
    fn is_like(&self, other: &Bytes) -> bool {
        match (*self, *other) {
            (Bytes::Stream { number, stride, .. }, Bytes::Stream { number: same, stride: equal, .. }) => {
                number == same && stride == equal
            }
            (Bytes::Table { gather, size }, Bytes::Table { gather: same, size: equal }) => {
                gather == same && size == equal
            }
            _ => false,
        }
    }

    fn include(&mut self, other: &Bytes) {
        if let (Bytes::Stream { first, last, .. }, &Bytes::Stream { first: from, last: to, .. }) = (self, other) {
            (*first, *last) = (from.min(*first), to.max(*last));
        }
    }
}
