//! The shapes of the vector code: how wide it runs, and how it deals with counts that are no multiple of that.

use arrayvec::ArrayVec;

use super::layout::Placed;
use super::{Setting, VectorPlan, cost};
use crate::costs::Cost;
use crate::ir::Lane;
use crate::loops::analysis::Analysis;
use crate::loops::recipe::{Fold, Form, Kind, Rule};
use crate::stop::Result;

/// Loops of up to this many iterations run without a loop, if the body is cheap enough.
pub const SHORT: u32 = 64;
/// What the straight-line code for them, and the body of the main loop, may cost.
const SHORT_BUDGET: Cost = 112;
const MAIN_BUDGET: Cost = 64;
/// How many registers of the widest lanes the main loop works on. Four hide the latency of a reduction.
const MAIN_REGISTERS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Exactly `lanes` iterations.
    Whole { lanes: u32 },
    /// From 1 to `lanes`; the other lanes are idle.
    Masked { lanes: u32 },
    /// From `lanes` to `chunks * lanes`. Chunks that would pass the end are pulled back to it, and so repeat some
    /// iterations in step with their first run, with the same inputs and the same results.
    Overlapped { chunks: u32, lanes: u32 },
}

impl Default for Piece {
    fn default() -> Piece {
        Piece::Whole { lanes: 1 }
    }
}

impl Piece {
    pub fn least(self) -> u32 {
        match self {
            Piece::Masked { .. } => 1,
            Piece::Whole { lanes } | Piece::Overlapped { lanes, .. } => lanes,
        }
    }

    #[inline(never)]
    pub fn lanes(self) -> u32 {
        match self {
            Piece::Whole { lanes } | Piece::Masked { lanes } => lanes,
            Piece::Overlapped { chunks, lanes } => chunks * lanes,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pieces {
    /// For loops that one piece finishes, longest first.
    pub short: ArrayVec<Piece, 2>,
    /// For the head and the tail of a strip.
    pub edge: Piece,
    pub main_lanes: u32,
    /// The access that the head aligns.
    pub aligned: Option<u8>,
    /// The load that it aligns instead, if the strip fits the first cache.
    pub aligned_if_small: Option<u8>,
    /// That access is the only store, and nothing reads its stream, so for a huge loop it may bypass the cache.
    pub may_stream: bool,
}

impl Pieces {
    /// The fewest iterations that one of them can run.
    pub fn least(&self) -> u32 {
        self.short.iter().map(|piece| piece.least()).fold(self.edge.least(), u32::min)
    }
}

/// The pieces for `rows` rows at once. Each register's work is now a chain through the rows, but several overlap.
#[inline(never)]
pub(super) fn jammed(analysis: &Analysis, plan: &VectorPlan, rows: u32, setting: Setting) -> Option<Pieces> {
    let cost = |lanes: u32| rows * cost::vector(analysis, plan, lanes, setting.costs);
    let short = plan.pieces.short.iter().copied().find(|piece| cost(piece.lanes()) <= SHORT_BUDGET);
    let main_lanes = (plan.pieces.main_lanes / 2).max(plan.pieces.edge.lanes());
    (cost(main_lanes) <= MAIN_BUDGET).then(|| Pieces {
        short: listed([short, None]),
        main_lanes,
        may_stream: false,
        ..plan.pieces.clone()
    })
}

/// `distance` is the most iterations that may be in flight at once.
pub(super) fn choose(analysis: &Analysis, plan: &VectorPlan, distance: u32, setting: Setting) -> Result<Pieces> {
    let (narrowest, widest) = lane_widths(plan);
    let (least, most) = lane_limits(plan, distance);
    if most < least {
        return Err(analysis.refuse("an iteration needs what one just before it stored"));
    }
    let widest_loop = most.min(MAIN_REGISTERS * plan.register_bits / widest).max(least);
    let lanes = (plan.register_bits / narrowest).clamp(least, widest_loop);
    let cost = cost::vector(analysis, plan, lanes, setting.costs);
    cost::require_gain(analysis, plan, (lanes, cost), distance, setting.costs)?;
    let grown = |limit: u32, budget: Cost| {
        let doubled = core::iter::successors(Some(lanes), |lanes| Some(2 * lanes));
        doubled.take_while(|&wide| wide <= limit && cost * (wide / lanes) <= budget).last().unwrap_or(lanes)
    };
    let main_lanes = grown(widest_loop, MAIN_BUDGET);
    let short_lanes = grown(SHORT.min(most), SHORT_BUDGET).min(SHORT);
    let has_room_for_two = cost * short_lanes / lanes <= SHORT_BUDGET;
    let (edge, mut short) = ends(analysis, plan, Widths { least, lanes, main_lanes, short_lanes, has_room_for_two });
    if let Some(count) = analysis.likely_count().filter(|count| (least..=short_lanes).contains(count))
        && !short.is_empty()
    {
        short = listed([Some(exactly(plan, count)), None]);
    }
    let (aligned, aligned_if_small) =
        if let Piece::Whole { .. } = edge { (None, None) } else { aligned_accesses(analysis, plan) };
    let may_stream = aligned.is_some_and(|number| may_stream(analysis, plan, usize::from(number), edge));
    Ok(Pieces { short, edge, main_lanes, aligned, aligned_if_small, may_stream })
}

/// The fewest and the most lanes that a piece can have.
fn lane_limits(plan: &VectorPlan, distance: u32) -> (u32, u32) {
    // Partial reductions and look-ups in tables work on 128 bits at the least.
    let mut least = if plan.recipe.has(|node| matches!(node.kind, Kind::Table(..))) { 16 } else { 2 };
    let mut most = distance.checked_ilog2().map_or(0, |log| 1 << log);
    for carried in plan.recipe.carried.iter() {
        match carried.rule {
            Rule::Fold(Fold { form: Form::Partial(_), terms, .. }) => {
                least = least.max(128 / plan.recipe.graph[terms[0]].lane.bits());
            }
            // Each lane, even an idle one, makes the chain longer.
            Rule::Fold(Fold { form: Form::Ordered, .. }) => most = most.min(plan.register_bits / carried.lane.bits()),
            Rule::Delayed { lag, .. } => (least, most) = (least.max(lag), most.min(lag)),
            _ => {}
        }
    }
    (least, if plan.stores_by_lanes() { most.min(u64::BITS) } else { most })
}

#[derive(Clone, Copy)]
struct Widths {
    least: u32,
    lanes: u32,
    main_lanes: u32,
    short_lanes: u32,
    /// The code may have a second, smaller short piece.
    has_room_for_two: bool,
}

/// The edge and the short pieces.
///
/// A load waits for an earlier store that it overlaps, even if only idle lanes do (about 5 ns on Zen 5). A loop that
/// updates memory in place would wait so after its head, and in a nest after each row. Overlapped pieces touch nothing
/// outside their own iterations, so it gets those.
fn ends(analysis: &Analysis, plan: &VectorPlan, widths: Widths) -> (Piece, ArrayVec<Piece, 2>) {
    let Widths { least, lanes, main_lanes, short_lanes, has_room_for_two } = widths;
    let group = |total: u32| (total >= 8.max(least)).then_some(Piece::Overlapped { chunks: 4, lanes: total / 4 });
    let overlapped = Piece::Overlapped { chunks: 2, lanes: lanes.min(main_lanes / 2) };
    let (masked, can_overlap) = (|lanes: u32| Some(Piece::Masked { lanes }), !plan.is_chained && main_lanes >= 4);
    // Idle lanes make a gather no cheaper.
    let is_whole = plan.recipe.has(|node| matches!(node.kind, Kind::Gather(_)))
        || plan.recipe.has_rule(|rule| matches!(rule, Rule::Delayed { .. }));
    let (edge, short) = match plan.has_masks {
        _ if is_whole || !plan.has_masks && !can_overlap => (Piece::Whole { lanes }, [None; 2]),
        // A loop over a few lanes is no quicker than the scalar one.
        false if plan.stores_by_lanes() => (overlapped, [None; 2]),
        false => (overlapped, [group(short_lanes), group(short_lanes / 4).filter(|_| has_room_for_two)]),
        true if can_overlap && short_lanes == SHORT && !plan.leaves_early() && updates_in_place(analysis, plan) => {
            let in_nest = [group(SHORT), masked(least.max(SHORT / 4))];
            (overlapped, if analysis.l.is_inside_another() { in_nest } else { [masked(SHORT), None] })
        }
        true => (Piece::Masked { lanes }, [masked(short_lanes), None]),
    };
    (edge, listed(short))
}

#[inline(never)]
fn listed(pieces: [Option<Piece>; 2]) -> ArrayVec<Piece, 2> {
    let mut list = ArrayVec::new();
    for &piece in &pieces {
        if let Some(piece) = piece {
            list.push(piece);
        }
    }
    list
}

fn updates_in_place(analysis: &Analysis, plan: &VectorPlan) -> bool {
    let dense = || analysis.accesses.iter().zip(plan.layouts).filter(|(_, layout)| layout.placed == Placed::Dense);
    let is_loaded = |stream: u8| dense().any(|(access, _)| !access.is_store && access.stream == stream);
    dense().any(|(access, _)| access.is_store && is_loaded(access.stream))
}

/// The smallest piece for a loop that always runs `count` times.
fn exactly(plan: &VectorPlan, count: u32) -> Piece {
    match count.next_power_of_two() {
        lanes if lanes == count => Piece::Whole { lanes },
        lanes if plan.has_masks => Piece::Masked { lanes },
        lanes => Piece::Overlapped { chunks: 2, lanes: lanes / 2 },
    }
}

/// The narrowest and the widest lanes that take registers.
fn lane_widths(plan: &VectorPlan) -> (u32, u32) {
    let (recipe, mut widths) = (&plan.recipe, None);
    let mut note = |lane: Lane| {
        let bits = lane.bits();
        if bits >= 8 {
            let (narrowest, widest) = widths.unwrap_or((bits, bits));
            widths = Some((narrowest.min(bits), widest.max(bits)));
        }
    };
    for node in recipe.nodes() {
        if !node.is_uniform {
            note(node.lane);
        }
        if let Kind::Store(_) = node.kind {
            note(recipe.graph[node.args[2]].lane);
        }
    }
    for carried in &recipe.carried {
        note(match carried.rule {
            Rule::Fold(fold) if matches!(fold.form, Form::Partial(_)) => recipe.graph[fold.terms[0]].lane,
            Rule::Fold(fold) => fold.accumulator,
            Rule::ChosenCounter { .. } => Lane::I32,
            Rule::Unchanged | Rule::LastOf(_) | Rule::Cursor { .. } => Lane::Void,
            _ => carried.lane,
        });
    }
    widths.unwrap_or((32, 32))
}

/// A misaligned store costs more than a misaligned load, and a wide access more than a narrow one.
///
/// When a register is a whole cache line, every misaligned access takes two. With several streams to load, the load
/// ports are then the limit in the first cache, while further out an aligned load gains nothing (measured on Zen 5).
fn aligned_accesses(analysis: &Analysis, plan: &VectorPlan) -> (Option<u8>, Option<u8>) {
    const CACHE_LINE_BITS: u32 = 512;
    let dense = || (0..plan.layouts.len()).rev().filter(|&number| plan.layouts[number].placed == Placed::Dense);
    let of = |number: usize| &analysis.accesses[number];
    let Some(best) = dense().max_by_key(|&number| of(number).ty.bytes() * if of(number).is_store { 3 } else { 2 })
    else {
        return (None, None);
    };
    let mut loads = dense().filter(|&number| !of(number).is_store && of(number).ty.bytes() >= of(best).ty.bytes());
    let is_updated = of(best).is_store && loads.clone().any(|load| of(load).stream == of(best).stream);
    match loads.next().filter(|&load| loads.any(|other| of(other).stream != of(load).stream)) {
        Some(load) if plan.register_bits == CACHE_LINE_BITS && !is_updated => {
            (of(best).is_store.then_some(best as u8), Some(load as u8))
        }
        _ => (Some(best as u8), None),
    }
}

fn may_stream(analysis: &Analysis, plan: &VectorPlan, aligned: usize, edge: Piece) -> bool {
    let store = &analysis.accesses[aligned];
    let is_used = |number: &usize| *number != aligned && plan.layouts[*number].placed != Placed::Unused;
    let is_rival =
        |number: usize| analysis.accesses[number].is_store || analysis.accesses[number].stream == store.stream;
    let is_unmasked =
        plan.recipe.nodes().any(|node| node.kind == Kind::Store(aligned as u8) && node.args[0].present().is_none());
    let head_lanes = if let Piece::Overlapped { lanes, .. } = edge { lanes } else { edge.lanes() };
    is_unmasked
        && store.ty.bits() * head_lanes >= plan.register_bits
        && !(0..plan.layouts.len()).filter(is_used).any(is_rival)
        && !plan.leaves_early()
}
