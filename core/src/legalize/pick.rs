//! One register of a wide `Shuffle`, as a tree of shuffles of two.
//!
//! Where it can, the tree starts with steps that the other fields of the same records need too, and numbering
//! shares those.

use arrayvec::ArrayVec;

use super::emitter::Emitter;
use super::lanes::{MAX_LANES, shuffle};
use super::term::Term;
use crate::ir::{Lane, Op, Type, Value};

#[derive(Clone, Copy)]
struct Pick {
    source: u8,
    lane: u8,
}

pub struct Picks<'e> {
    e: &'e Emitter<'e>,
    /// The type of the sources.
    ty: Type,
    sources: ArrayVec<Value, MAX_LANES>,
    /// Where each lane of the result comes from.
    picks: ArrayVec<Pick, MAX_LANES>,
}

impl<'e> Picks<'e> {
    pub fn new(e: &'e Emitter<'e>, ty: Type) -> Self {
        Picks { e, ty, sources: ArrayVec::new(), picks: ArrayVec::new() }
    }

    /// Gives the result its next lane.
    pub fn push(&mut self, register: Value, lane: u32) {
        let source = position_of(&mut self.sources, register);
        self.picks.push(Pick { source, lane: lane as u8 });
    }

    pub fn finish(mut self, ty: Type) -> Term<'e> {
        for at in 0..self.sources.len() as u8 {
            let source = self.source(at);
            self.sources[usize::from(at)] =
                if ty.is_mask() { source.mask_to_lanes() } else { source }.pad(ty.lanes()).value();
        }
        self.ty = if ty.is_mask() { ty.as_int() } else { ty }.with_lanes(ty.lanes().max(self.ty.lanes()));
        let result = self.combine().part(0, ty.lanes());
        if ty.is_mask() { result.lanes_to_mask() } else { result }
    }

    fn source(&self, number: u8) -> Term<'e> {
        self.e.term(self.sources[usize::from(number)], self.ty)
    }

    fn combine(&mut self) -> Term<'e> {
        let (ty, lanes) = (self.ty, self.ty.lanes());
        if self.sources.len() == 1 || !crossing_costs(self.e, ty) {
            return self.tree(lanes, false);
        }
        if self.sort_fields() {
            return self.combine().cast_to(ty);
        }
        if ty.bits() <= Op::GROUP_BITS {
            return self.tree(lanes, true);
        }
        if let Some(result) = self.scatter() {
            return result;
        }
        // Wide lanes cross cheaply enough if it is only once.
        let needs_one_shuffle = self.sources.len() == 2 || ty.lane_bits() >= 32 && self.are_apart();
        let span = if !needs_one_shuffle && self.regroup() { lanes / 2 } else { lanes };
        self.tree(span, true)
    }

    /// No lane leaves its run of `span` lanes.
    fn tree(&mut self, span: u32, prefers_blends: bool) -> Term<'e> {
        while self.sources.len() > 2 && self.sources.len().is_multiple_of(2) && self.halve(span) {}
        if prefers_blends && self.sources.len() > 2 && self.are_apart() { self.blend() } else { self.chain() }
    }

    /// If the result is one narrow field of records that have as many as there are sources, sorts each group of
    /// those by field, so that a field's lanes move on as one wide lane.
    fn sort_fields(&mut self) -> bool {
        let (fields, group) = (self.sources.len() as u32, Op::GROUP_BITS / self.ty.lane_bits());
        let (lanes, field) = (self.ty.lanes(), u32::from(self.picks[0].lane));
        let is_field =
            |(k, pick): (u32, &Pick)| u32::from(pick.source) * lanes + u32::from(pick.lane) == k * fields + field;
        let is_whole = lanes >= group && self.picks.len() == lanes as usize && fields.is_power_of_two();
        if self.ty.lane_bits() >= 32 || fields >= group || !is_whole || !(0..).zip(&self.picks).all(is_field) {
            return false;
        }
        let (run, wide) = (group / fields, Lane::int(Op::GROUP_BITS / fields));
        for at in 0..fields as u8 {
            let source = self.source(at);
            let sorted = shuffle(source, source, &|k| k - k % group + k % run * fields + k % group / run);
            self.sources[usize::from(at)] = sorted.cast(wide).value();
        }
        self.ty = Type::new(wide, lanes / run);
        let place = |k: u32| (k * fields + field) as u8;
        let pick = |k: u32| Pick { source: place(k) / (lanes / run) as u8, lane: place(k) % (lanes / run) as u8 };
        self.picks = (0..lanes / run).map(pick).collect();
        true
    }

    /// If each half of the result reads one side of the sources, as when fields are interleaved, makes that half on
    /// both sides, and takes the one. Another register of the result takes the other.
    fn scatter(&self) -> Option<Term<'e>> {
        let (lanes, half) = (self.ty.lanes(), self.ty.lanes() / 2);
        let halves = self.picks.split_at_checked(half as usize).filter(|(_, upper)| !upper.is_empty())?;
        let side = |picks: &[Pick]| {
            let side = |pick: &Pick| u32::from(pick.lane) & half;
            picks.iter().all(|pick| side(pick) == side(&picks[0])).then(|| side(&picks[0]))
        };
        let sides = [side(halves.0)?, side(halves.1)?];
        let reads_little =
            |picks: &[Pick]| picks.iter().all(|pick| u32::from(pick.lane.abs_diff(picks[0].lane)) < half / 2);
        if !reads_little(halves.0) || !reads_little(halves.1) {
            return None;
        }
        let spread = |picks: &[Pick]| {
            let mut both = Picks::new(self.e, self.ty);
            for (k, pick) in (0..lanes).zip(picks.iter().cycle()) {
                both.push(self.sources[usize::from(pick.source)], k & half | u32::from(pick.lane) & (half - 1));
            }
            both.tree(half, true)
        };
        let (lower, upper) = (spread(halves.0), spread(halves.1));
        Some(shuffle(lower, upper, &|k| k / half * lanes + sides[(k / half) as usize] + k % half))
    }

    /// Whether no lane number is read in two sources, as in records with an odd number of fields.
    fn are_apart(&self) -> bool {
        let mut owners = [None; MAX_LANES];
        self.picks.iter().all(|pick| *owners[usize::from(pick.lane)].get_or_insert(pick.source) == pick.source)
    }

    /// Makes new sources from whole halves of the old, so that each half of the result reads only its own side.
    /// It does nothing, and returns false, if that takes more sources.
    fn regroup(&mut self) -> bool {
        let (lanes, half) = (self.ty.lanes(), self.ty.lanes() as u8 / 2);
        let mut sides = [const { ArrayVec::<(u8, u8), MAX_LANES>::new_const() }; 2];
        let moved = (0..).zip(&self.picks).map(|(at, &Pick { source, lane }): (u8, _)| {
            let source = position_of(&mut sides[usize::from(at / half)], (source, lane & half));
            Pick { source, lane: at & half | lane & (half - 1) }
        });
        let picks = moved.collect();
        let count = sides[0].len().max(sides[1].len());
        if count > self.sources.len() {
            return false;
        }
        let gather = |at: usize| {
            let source = |side: usize| self.source(sides[side].get(at).map_or(0, |&(source, _)| source));
            let lane = |k: u32| {
                let (side, within) = (k / u32::from(half), k % u32::from(half));
                sides[side as usize]
                    .get(at)
                    .map_or(Op::ANY_LANE, |&(_, start)| side * lanes + u32::from(start) + within)
            };
            shuffle(source(0), source(1), &lane).value()
        };
        (self.sources, self.picks) = ((0..count).map(gather).collect(), picks);
        true
    }

    /// Merges pairs of sources, within each run of `span` lanes, if that loses nothing: unzips them if all lanes read
    /// are even or all odd, and zips them if all are in the lower or all in the upper half.
    fn halve(&mut self, span: u32) -> bool {
        let (lanes, half, first) = (self.ty.lanes(), span / 2, u32::from(self.picks[0].lane));
        let agree_in = |bit: u32| self.picks.iter().all(|pick| u32::from(pick.lane) & bit == first & bit);
        let unzips = agree_in(1);
        if !unzips && !agree_in(half) {
            return false;
        }
        let lane = |k: u32| {
            let (start, at) = (k - k % span, k % span);
            start
                + if unzips {
                    at / half * lanes + at % half * 2 + first % 2
                } else {
                    at % 2 * lanes + at / 2 + (first & half)
                }
        };
        let pairs = self.sources.len() as u8 / 2;
        for at in 0..pairs {
            self.sources[usize::from(at)] = shuffle(self.source(2 * at), self.source(2 * at + 1), &lane).value();
        }
        self.sources.truncate(pairs.into());
        for Pick { source, lane } in &mut self.picks {
            let (at, side, half) = (*lane % span as u8, *source % 2, half as u8);
            *lane = *lane - at + if unzips { side * half + at / 2 } else { at % half * 2 + side };
            *source /= 2;
        }
        true
    }

    /// Blends the sources, and shuffles that.
    fn blend(&self) -> Term<'e> {
        let mut in_place = [None; MAX_LANES];
        self.picks.iter().for_each(|&pick| in_place[usize::from(pick.lane)] = Some(pick));
        let blended = self.merge(&|k| in_place[k as usize]);
        shuffle(blended, blended, &|k| self.picks.get(k as usize).map_or(Op::ANY_LANE, |pick| pick.lane.into()))
    }

    fn chain(&self) -> Term<'e> {
        self.merge(&|k| self.picks.get(k as usize).copied())
    }

    /// Shuffles the first two sources together, and then each other one into the result so far.
    fn merge(&self, pick: &dyn Fn(u32) -> Option<Pick>) -> Term<'e> {
        let count = self.sources.len() as u8;
        (count.min(2) - 1..count).fold(self.source(0), |result, next| {
            shuffle(result, self.source(next), &|k| match pick(k) {
                Some(Pick { source, lane }) if source == next => self.ty.lanes() + u32::from(lane),
                Some(Pick { source: 0, lane }) if next == 1 => lane.into(),
                Some(Pick { source, .. }) if source < next => k,
                _ => Op::ANY_LANE,
            })
        })
    }
}

/// Whether registers have two groups of lanes, and shuffles between them cost more.
fn crossing_costs(e: &Emitter, ty: Type) -> bool {
    let cost = |bits: u32| {
        let ty = ty.as_int().with_lanes(bits / ty.lane_bits());
        e.costs.cost(Op::Shuffle, ty, ty)
    };
    e.register_bits == 2 * Op::GROUP_BITS && cost(e.register_bits) > cost(Op::GROUP_BITS)
}

/// The type of the pieces in which a `Shuffle` that gives `result` takes its operands.
pub fn source_type(e: &Emitter, result: Type, operand: Type) -> Type {
    let whole = e.register(operand);
    let is_halved = result.bits() <= Op::GROUP_BITS && operand.bits() >= e.register_bits && crossing_costs(e, whole);
    if is_halved { whole.with_lanes(whole.lanes() / 2) } else { whole }
}

/// It is added if it is not there.
fn position_of<T: Copy + PartialEq>(list: &mut ArrayVec<T, MAX_LANES>, item: T) -> u8 {
    let position = list.iter().rposition(|&known| known == item).unwrap_or(list.len());
    if position == list.len() {
        list.push(item);
    }
    position as u8
}
