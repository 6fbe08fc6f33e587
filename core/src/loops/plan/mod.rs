//! A plan is plain data: which versions of a loop to emit, and in what pieces.

mod alias;
mod cost;
mod layout;
mod nest;
mod pieces;
mod records;

pub use alias::{AliasTest, Bytes};
pub use layout::{Layout, Placed, run_of};
pub use nest::{JAM, Jam, Nest};
pub use pieces::{Piece, Pieces, SHORT};
pub use records::{Group, Rolled};

use super::analysis::{Analysis, Bound, Policy, Purpose, Split};
use super::forest::Loop;
use super::recipe::{Kind, Recipe, Rule};
use crate::arena::{Arena, Box, Vec};
use crate::costs::Costs;
use crate::ir::{Lane, Op, Type};
use crate::options::{Alias, Opt, Options};
use crate::stop::Result;

pub struct Plan<'a> {
    pub l: &'a Loop<'a>,
    /// A strip runs the first whose assumptions hold.
    pub versions: Vec<'a, Version<'a>>,
    /// A version that assumes nothing, if only short loops use it.
    spare: Option<Version<'a>>,
    pub nest: Option<Nest<'a>>,
    /// It is entered again and again, and only the data says how soon it ends. That is mostly too soon to repay any
    /// test before it, as with the digits of a number or the first bytes of a key.
    pub may_be_brief: bool,
    /// An address can be a base, a scaled index and an offset at once.
    pub has_indexed_addresses: bool,
}

/// The loop under one set of assumptions about its counters and invariants.
pub struct Version<'a> {
    pub analysis: Box<'a, Analysis<'a>>,
    /// Or why there is none.
    pub vector: core::result::Result<Box<'a, VectorPlan<'a>>, &'static str>,
    /// How often the scalar loop is unrolled, or 0 if there is no scalar loop.
    pub unroll: u32,
    /// How many copies of the body a short scalar loop has. A core takes one branch a cycle, but can pass several.
    pub short_copies: u32,
    /// The most iterations that run as a scalar loop at once, where no short piece can.
    pub most_for_scalar: i64,
    /// The most iterations in a strip.
    pub strip: i64,
}

pub struct VectorPlan<'a> {
    pub recipe: Box<'a, Recipe<'a>>,
    /// By access.
    pub layouts: &'a [Layout],
    pub alias_tests: &'a [AliasTest],
    pub pieces: Pieces,
    /// Lanes hold the iterations from last to first, as falling accesses lie in memory.
    pub is_mirrored: bool,
    /// Lanes hand values to their neighbours, so those of a piece must be consecutive iterations, up to the last lane.
    pub is_chained: bool,
    pub register_bits: u32,
    pub has_masks: bool,
}

/// What a plan is made for.
#[derive(Clone, Copy)]
struct Setting<'s> {
    costs: &'s dyn Costs,
    options: &'s Options,
    /// Any load or store can be masked for next to nothing.
    has_masks: bool,
}

impl<'a> Plan<'a> {
    #[inline(never)]
    pub fn new(l: &'a Loop<'a>, costs: &dyn Costs, options: &Options, arena: Arena<'a>) -> Result<Self> {
        let bytes = Type::new(Lane::I8, costs.vector_bits() / 8);
        let has_masks = options.opt == Opt::Full && costs.masked_cost(Op::Store, bytes).is_some();
        let setting = Setting { costs, options, has_masks };
        let mut versions = arena.vec();
        let mut heavy = Version::new(l, Split::Heavy, setting, arena)?;
        let nest = Nest::new(&heavy, setting, arena)?;
        if let (Some(Nest { jam: Some(_), .. }), Ok(vector)) = (&nest, &mut heavy.vector) {
            // Single rows are now the rare case, and the code is large enough.
            heavy.unroll = heavy.unroll.min(1);
            vector.pieces.short.reverse();
            vector.pieces.short.truncate(1);
        }
        let (splits, splits_range) = (heavy.analysis.splits, heavy.splits_range());
        let can_be_light = splits == 1 && heavy.analysis.has_long_other_side;
        let is_counted = !heavy.analysis.has_open_exit() && heavy.analysis.bounds.iter().any(Bound::is_exit);
        let may_be_brief = l.is_inside_another() && !is_counted;
        versions.try_push(heavy)?;
        let mut general = (splits_range || splits > 0 && !can_be_light)
            .then(|| Version::new(l, Split::None, setting, arena))
            .transpose()?;
        match general.take_if(|general| general.vector.is_ok() || !can_be_light) {
            Some(general) => versions.try_push(general)?,
            None if can_be_light => versions.try_push(Version::new(l, Split::Light, setting, arena)?)?,
            None => {}
        }
        Ok(Plan {
            l,
            versions,
            spare: general,
            nest,
            may_be_brief,
            has_indexed_addresses: costs.has_address_mode(Type::I64, Some(3), 8),
        })
    }

    /// Whether the loop is better left as written. Looking up raw addresses once is always worth a strip.
    pub fn is_pointless(&self) -> bool {
        self.may_be_brief
            && self.versions.iter().all(|version| version.vector.is_err() && version.analysis.lookups.is_empty())
    }

    /// The versions that try in turn to run a whole short loop, if the loop is counted. A table is often shorter than
    /// its index's type allows, so a version that needs it longer has a second.
    pub fn short_versions(&self) -> [Option<&Version<'a>>; 2] {
        let is_able =
            |version: &&Version| !version.splits_range() && version.analysis.bounds.iter().any(Bound::is_exit);
        let mut able = self.versions.iter().chain(&self.spare).filter(is_able);
        let first = able.next();
        [first, first.filter(|first| !first.analysis.ceilings.is_empty()).and_then(|_| able.next())]
    }
}

impl<'a> Version<'a> {
    fn new(l: &'a Loop<'a>, split: Split, setting: Setting, arena: Arena<'a>) -> Result<Self> {
        let analysis = Analysis::new(l, Policy { split, has_masks: setting.has_masks }, arena)?;
        let vector = match VectorPlan::new(&analysis, setting, arena) {
            Ok(vector) => Ok(vector),
            Err(stopped) => Err(analysis.refusal(stopped)?),
        };
        let scalar_unroll = cost::scalar_unroll(&analysis);
        let unroll = match &vector {
            Err(_) => scalar_unroll,
            Ok(vector) if vector.is_speculative() && setting.options.alias == Alias::Multiversion => scalar_unroll,
            Ok(vector) => u32::from(matches!(vector.pieces.edge, Piece::Whole { .. }) || vector.assumes_unit_strides()),
        };
        let strip = cost::strip(&analysis, setting.costs);
        let most_for_scalar = if vector.is_ok() { cost::scalar_reach(&analysis, setting.costs) } else { strip };
        let short_copies = scalar_unroll.div_ceil(2).min(if l.is_inside_another() { 2 } else { 4 });
        Ok(Version { analysis, vector, unroll, short_copies, most_for_scalar, strip })
    }

    /// Whether it may hold for only a part of the loop's range.
    pub fn splits_range(&self) -> bool {
        self.analysis.bounds.iter().any(|bound| bound.purpose == Purpose::Split)
    }
}

impl<'a> VectorPlan<'a> {
    fn new(analysis: &Analysis, setting: Setting, arena: Arena<'a>) -> Result<Box<'a, Self>> {
        if setting.options.opt != Opt::Full {
            return Err(analysis.refuse("the vectorizer is off"));
        }
        let recipe = Recipe::new(analysis, cost::style(analysis, setting.costs), arena)?;
        if analysis.l.f.traits.has_unchecked && may_load_ahead(analysis, &recipe) {
            return Err(analysis.refuse("an unchecked raw load cannot be made ahead of its iteration"));
        }
        let layouts = layout::lay_out(analysis, &recipe, setting, arena)?;
        let (alias_tests, most_lanes) = alias::tests(analysis, &recipe, layouts, arena)?;
        if setting.options.alias == Alias::Never && !alias_tests.is_empty() {
            return Err(analysis.refuse("its accesses may overlap, and alias=never allows no test"));
        }
        let is_chained = recipe.has_rule(|rule| rule.is_chained());
        let is_mirrored = !is_chained && layout::mostly_falls(analysis, layouts);
        let (pieces, register_bits) = (Pieces::default(), setting.costs.vector_bits());
        let mut plan = arena.boxed(VectorPlan {
            recipe,
            layouts,
            alias_tests,
            pieces,
            is_mirrored,
            is_chained,
            register_bits,
            has_masks: setting.has_masks,
        })?;
        plan.pieces = pieces::choose(analysis, &plan, most_lanes, setting)?;
        Ok(plan)
    }

    /// Whether a strip that passes its bounds may still be unfit for vectors.
    pub fn is_speculative(&self) -> bool {
        !self.alias_tests.is_empty() || self.assumes_unit_strides()
    }

    pub fn assumes_unit_strides(&self) -> bool {
        self.layouts.iter().any(|layout| layout.is_assumed)
    }

    /// Whether an access lies in memory in the opposite order to the lanes.
    pub fn is_reversed(&self, layout: Layout) -> bool {
        (layout.stride < 0) != self.is_mirrored
    }

    pub fn stores_by_lanes(&self) -> bool {
        self.layouts.iter().any(|layout| layout.is_by_lanes)
    }

    /// Whether a lane may leave the loop other than by a trap.
    pub fn leaves_early(&self) -> bool {
        self.recipe.has(|node| matches!(node.kind, Kind::Exit { is_trap: false }))
    }

    /// Whether iterations change nothing but counters, and all exits are tested at once, so that those before the first
    /// lane that leaves can be skipped.
    pub fn only_searches(&self) -> bool {
        !self.recipe.has_rule(|rule| !matches!(rule, Rule::Unchanged | Rule::LastOf(_)))
            && !self.recipe.has(|node| match node.kind {
                Kind::Load(_) | Kind::Gather(_) => node.args[1].present().is_some(),
                kind => matches!(kind, Kind::Store(_)),
            })
    }
}

/// Without its check, nothing shows that a raw load is safe in an iteration that the program might not make it in.
/// Nor does anything tell it from a load whose check was dropped.
fn may_load_ahead(analysis: &Analysis, recipe: &Recipe) -> bool {
    let f = analysis.l.f;
    let has_exits = recipe.has_exits();
    analysis.instructions().any(|load| f[load].op == Op::Load && (has_exits || !analysis.reach(f[load].block).always))
}
