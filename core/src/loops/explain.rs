//! A plan, told as remarks.

use super::analysis::Purpose;
use super::forest::Forest;
use super::plan::{Piece, Placed, Plan, VectorPlan, Version};
use super::recipe::{Form, Home, Kind, Rule};
use crate::error::Site;
use crate::ir::{Block, Exit, Function, Op, Value};
use crate::remark::{Fate, Remark, Remarks, What};
use crate::stop::Result;

fn tell_check(f: &Function, check: Value, fate: Fate, remarks: &mut Remarks) -> Result {
    let Exit { status, site, .. } = Exit::unpack(f[check].imm);
    remarks.try_push(Remark { site, what: What::Check { status, fate } })
}

/// For a block that is copied as it is.
pub fn unplanned(forest: &Forest, block: Block, remarks: &mut Remarks) -> Result {
    let (f, header) = (forest.f, forest.cfg.header(block));
    if let Some(Err(why)) = (header == block).then(|| forest.candidate(header)) {
        remarks.try_push(Remark { site: f[header].site, what: What::Scalar { unroll: 1, why } })?;
    }
    let fate = Fate::Kept(if header == Block::NONE { "it is outside any loop" } else { "its loop has no plan" });
    f.body(block)
        .iter()
        .filter(|&&value| f[value].op == Op::Check)
        .try_for_each(|&check| tell_check(f, check, fate, remarks))
}

pub fn planned(plan: &Plan, remarks: &mut Remarks) -> Result {
    let (l, f) = (plan.l, plan.l.f);
    let (site, first) = (f[l.header].site, &plan.versions[0]);
    if plan.is_pointless() {
        let why = "it is inside another loop, and may end too soon for tests before it to pay";
        return remarks.try_push(Remark { site, what: What::Scalar { unroll: 1, why } });
    }
    let what = match &first.vector {
        Ok(vector) => What::Vectorized { lanes: vector.pieces.main_lanes as u16 },
        Err(why) => What::Scalar { unroll: first.unroll as u8, why },
    };
    let mut teller = Teller { site, remarks, status: Ok(()) };
    teller.tell(what);
    if let Ok(vector) = &first.vector {
        tell_vector(vector, &mut teller);
    }
    teller.uses(first.splits_range(), "range splitting");
    teller.uses(plan.nest.is_some(), "one test for the nest");
    teller.uses(plan.nest.as_ref().is_some_and(|nest| nest.jam.is_some()), "unroll-and-jam");
    teller.uses(recalls_stores(first), "registers for what it has just stored");
    teller.uses(plan.may_be_brief, "a few plain iterations first");
    teller.uses(first.analysis.requirements.iter().any(|requirement| requirement.2 == Purpose::Split), "unswitching");
    teller.uses(!first.analysis.ceilings.is_empty(), "the range of an index");
    teller.uses(!first.analysis.lookups.is_empty(), "one look-up of raw addresses a strip");
    teller.uses(first.vector.as_deref().is_ok_and(VectorPlan::is_speculative) && first.unroll > 0, "a slow loop");
    teller.status?;
    for check in l.instructions().filter(|&value| f[value].op == Op::Check) {
        let version = plan.versions.iter().find(|version| version.analysis.reach(f[check].block).edges > 0);
        tell_check(
            f,
            check,
            version.map_or(Fate::Kept("only the loop as written reaches it"), |version| fate(plan, version, check)),
            remarks,
        )?;
    }
    Ok(())
}

fn recalls_stores(version: &Version) -> bool {
    match &version.vector {
        Ok(plan) => plan.recipe.carried.iter().any(|carried| matches!(carried.home, Home::Behind(_))),
        Err(_) => version.analysis.recurrence.is_some_and(|recurrence| recurrence.recalled > 0),
    }
}

fn fate(plan: &Plan, version: &Version, check: Value) -> Fate {
    let (analysis, condition) = (&version.analysis, version.analysis.l.f.arg(check, 0));
    match &version.vector {
        _ if !analysis.is_open(check) => {
            if plan.nest.is_some() {
                Fate::HoistedFromNest
            } else {
                Fate::Hoisted
            }
        }
        Ok(vector) if vector.recipe.nodes().any(|node| node.kind == Kind::InRange(condition)) => Fate::Narrowed,
        Ok(_) => Fate::PerVector,
        Err(_) if analysis.reach(analysis.l.f[check].block).always => {
            Fate::Kept("it depends on more than the counters")
        }
        Err(_) => Fate::Kept("it depends on data, or on a condition that shields it"),
    }
}

/// Makes remarks on one loop. A failure sticks.
struct Teller<'t, 'a> {
    site: Site,
    remarks: &'t mut Remarks<'a>,
    status: Result,
}

impl Teller<'_, '_> {
    fn tell(&mut self, what: What) {
        self.status = self.status.and_then(|()| self.remarks.try_push(Remark { site: self.site, what }));
    }

    #[inline(never)]
    fn uses(&mut self, is_used: bool, technique: &'static str) {
        if is_used {
            self.tell(What::Uses(technique));
        }
    }
}

fn tell_vector(plan: &VectorPlan, teller: &mut Teller) {
    if !plan.alias_tests.is_empty() {
        teller.tell(What::AliasTests { pairs: plan.alias_tests.len() as u16 });
    }
    let recipe = &plan.recipe;
    let has_rule = |test: fn(&Rule) -> bool| recipe.has_rule(test);
    let is_placed = |test: fn(Placed) -> bool| plan.layouts.iter().any(|layout| test(layout.placed));
    let is_reversed = plan.layouts.iter().any(|&layout| layout.placed == Placed::Dense && plan.is_reversed(layout));
    teller.uses(matches!(plan.pieces.edge, Piece::Masked { .. }), "masked ends");
    teller.uses(matches!(plan.pieces.edge, Piece::Overlapped { .. }), "overlapped ends");
    teller.uses(plan.pieces.may_stream, "streaming stores when huge");
    teller.uses(plan.assumes_unit_strides(), "a unit-stride version");
    teller.uses(
        has_rule(|rule| matches!(rule, Rule::Fold(fold) if matches!(fold.form, Form::Plain | Form::Fused))),
        "a reduction",
    );
    teller.uses(
        has_rule(|rule| matches!(rule, Rule::Fold(fold) if matches!(fold.form, Form::Partial(_) | Form::Halves))),
        "a reduction from narrow lanes",
    );
    teller
        .uses(has_rule(|rule| matches!(rule, Rule::Fold(fold) if fold.form == Form::Ordered)), "a reduction in order");
    teller.uses(has_rule(|rule| matches!(rule, Rule::Horner { .. })), "powers of a multiplier");
    teller.uses(has_rule(|rule| matches!(rule, Rule::Running(_))), "a scan");
    teller.uses(
        recipe.has(|node| matches!(node.kind, Kind::Scan(..)) && node.args[1].present().is_some()),
        "restarts in a scan",
    );
    teller.uses(has_rule(|rule| matches!(rule, Rule::Last(_))), "values from the iteration before");
    teller.uses(!recipe.choices.is_empty(), "a chosen iteration");
    teller.uses(plan.leaves_early(), "early exits");
    teller.uses(
        recipe.has(|node| matches!(node.kind, Kind::Store(_)) && node.args[0].present().is_some()),
        "masked stores",
    );
    teller.uses(plan.stores_by_lanes(), "stores lane by lane");
    teller.uses(is_reversed, "reversed lanes");
    teller.uses(is_placed(|placed| matches!(placed, Placed::Record { .. })), "interleaved records");
    teller.uses(plan.layouts.iter().any(|layout| layout.is_rolled), "one operation for all fields");
    teller.uses(is_placed(|placed| placed == Placed::Compressed), "compression");
    teller.uses(recipe.has(|node| matches!(node.kind, Kind::Gather(_))), "gathers");
    teller.uses(recipe.has(|node| matches!(node.kind, Kind::Table(..))), "a table in registers");
}
