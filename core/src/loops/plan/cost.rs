//! Rough costs of an iteration, in scalar and in vector code.

use super::VectorPlan;
use super::layout::{Placed, has_records, run_of};
use crate::costs::{Cost, Costs};
use crate::ir::{Lane, Op, Shape, Type, Value};
use crate::legalize::estimate;
use crate::loops::STRIP;
use crate::loops::analysis::{Access, Analysis};
use crate::loops::arithmetic::Stride;
use crate::loops::recipe::{Fold, Form, Id, Kind, Node, Rule, Style};
use crate::stop::Result;

/// A branch on data inside the loop, with its share of mispredictions.
const OPEN_BRANCH: Cost = 8;
/// What could be done while waiting for a simple instruction, for a float addition, and for a stored vector.
const LATENCY: Cost = 4;
const FLOAT_LATENCY: Cost = 10;
const STORE_LATENCY: Cost = 48;

/// What one iteration of the scalar loop costs.
pub fn scalar(analysis: &Analysis, costs: &dyn Costs) -> Cost {
    let (l, f) = (analysis.l, analysis.l.f);
    let of_value = |value: Value| match f[value].op {
        _ if analysis.is_predictable(value) || !analysis.is_open(value) => 0,
        Op::Poll | Op::Addressable | Op::Narrow | Op::ExtendS | Op::ExtendU => 0,
        Op::Store => 2,
        op if op.is_lanewise() => {
            estimate(costs, op, f.ty(value), f.args(value).last().map_or(f.ty(value), |&arg| f.ty(arg)))
        }
        _ => 1,
    };
    let is_open = |block: &&_| analysis.successors(**block).iter().filter(|&&next| l.holds(next)).count() == 2;
    let branches = analysis.blocks.iter().filter(is_open).count() as Cost;
    1 + analysis.instructions().map(of_value).sum::<Cost>() + OPEN_BRANCH * branches
}

/// Refuses a plan whose piece of `lanes` iterations, at its `cost`, would not clearly beat the scalar loop.
/// `distance` is how many iterations apart two accesses may touch one byte.
pub fn require_gain(
    analysis: &Analysis,
    plan: &VectorPlan,
    (lanes, cost): (u32, Cost),
    distance: u32,
    costs: &dyn Costs,
) -> Result {
    let scalar = scalar(analysis, costs);
    // A core runs more scalar instructions at once than vector ones.
    let gains = |cost: Cost| 4 * cost < 3 * scalar * lanes;

    // Scalar code hides some work in the wait for each ordered sum, unless a selection makes that wait longer.
    let hidden = plan.recipe.carried.iter().map(|carried| match carried.rule {
        Rule::Fold(Fold { form: Form::Ordered, terms, .. })
            if plan.recipe.graph[terms[0]].kind != Kind::Op(Op::Select) =>
        {
            FLOAT_LATENCY
        }
        _ => 0,
    });
    if scalar < hidden.sum() {
        Err(analysis.refuse("its float reduction must keep its order; #[reassoc] would allow vectors"))
    } else if !gains(cost) {
        Err(analysis.refuse("vector code would be no faster on this target"))
    } else if !gains((STORE_LATENCY + LATENCY * cost) * lanes / distance) {
        Err(analysis.refuse("an iteration needs what one just before it stored"))
    } else {
        Ok(())
    }
}

/// As many iterations as surely take less than a millisecond, since polls come only between strips.
pub fn strip(analysis: &Analysis, costs: &dyn Costs) -> i64 {
    const BUDGET: Cost = 1 << 21;
    const CACHE_MISS: Cost = 400;
    let f = analysis.l.f;
    let is_near = |access: &Access| matches!(analysis.stream(access).evolution.stride(), Some(Stride::Known(-64..=64)));
    let may_miss =
        |&value: &Value| matches!(f[value].op, Op::Load | Op::Store) && !analysis.access(value).is_some_and(is_near);
    let cost = scalar(analysis, costs) + CACHE_MISS * analysis.instructions().filter(may_miss).count() as Cost;
    STRIP.min(1 << (BUDGET / cost).max(super::SHORT).ilog2())
}

/// Up to how many iterations a scalar loop takes no longer than setting up a strip and mispredicting its further loop.
pub fn scalar_reach(analysis: &Analysis, costs: &dyn Costs) -> i64 {
    const CHEAP: Cost = 24;
    (if scalar(analysis, costs) <= CHEAP { super::SHORT } else { super::SHORT / 8 }).into()
}

/// Unrolling saves the counter and its branch, which only a small body notices.
pub fn scalar_unroll(analysis: &Analysis) -> u32 {
    let f = analysis.l.f;
    let weight = |value: Value| match f[value].op {
        _ if analysis.is_predictable(value) || !analysis.is_open(value) => 0,
        Op::Poll => 0,
        // A comparison is fused with its branch, or gone with it.
        op if op.shape() == Shape::IntTest => 0,
        Op::CallHost | Op::CallPure | Op::Allocate | Op::DivS | Op::DivU | Op::RemS | Op::RemU => 32,
        _ => 1,
    };
    let branches = analysis.blocks.iter().filter(|&&block| analysis.successors(block).len() == 2).count();
    match analysis.instructions().map(weight).sum::<usize>() + 3 * branches {
        0..=4 => 8,
        5..=8 => 4,
        9..=18 => 2,
        _ => 1,
    }
}

pub fn style(analysis: &Analysis, costs: &dyn Costs) -> Style {
    let f = analysis.l.f;
    let carries = |lane: Lane| analysis.carried.iter().any(|&variable| f.ty(variable).lane() == lane);
    let register = |lane: Lane| Type::new(lane, costs.vector_bits() / lane.bits());
    let extreme = |op: Op| estimate(costs, op, register(Lane::F32), register(Lane::F32));
    Style {
        stores_last: has_records(analysis),
        reads_tables: !f.traits.has_unchecked
            && costs.cost(Op::Lookup, register(Lane::I8), register(Lane::I8)).is_some(),
        sums_halves: carries(Lane::I64)
            && costs.cost(Op::SumS, register(Lane::I64), register(Lane::I32)).is_none_or(|cost| cost > 2),
        negates_maxima: analysis.instructions().any(|value| f[value].op == Op::FMax)
            && extreme(Op::FMax) > extreme(Op::FMin) + 1,
        register_bits: costs.vector_bits(),
    }
}

/// What a piece of `lanes` iterations costs.
pub fn vector(analysis: &Analysis, plan: &VectorPlan, lanes: u32, costs: &dyn Costs) -> Cost {
    let model = Model { analysis, plan, lanes, costs };
    let of_rule = |rule: Rule, lane: Lane| match rule {
        Rule::Fold(fold) => match fold.form {
            Form::Plain | Form::Fused => model.lanewise(fold.lane_op, fold.accumulator),
            Form::Halves => 3 * model.registers(Lane::I32),
            Form::Ordered => 2 * lanes,
            Form::Partial(op) => {
                let terms = model.ty(fold.terms[0]);
                estimate(costs, op, Type::new(fold.accumulator, terms.bits() / fold.accumulator.bits()), terms)
            }
        },
        Rule::Horner { .. } => model.lanewise(Op::Mul, lane) + model.registers(lane),
        Rule::Chosen { .. } => model.registers(lane),
        _ => 1,
    };
    let carried = plan.recipe.carried.iter().map(|carried| of_rule(carried.rule, carried.lane));
    plan.recipe.nodes().map(|node| model.node(node)).sum::<Cost>() + carried.sum::<Cost>()
}

struct Model<'m> {
    analysis: &'m Analysis<'m>,
    plan: &'m VectorPlan<'m>,
    lanes: u32,
    costs: &'m dyn Costs,
}

impl Model<'_> {
    fn ty(&self, id: Id) -> Type {
        Type::new(self.plan.recipe.graph[id].lane, self.lanes)
    }

    fn registers(&self, lane: Lane) -> Cost {
        (lane.bits() * self.lanes).div_ceil(self.plan.register_bits)
    }

    fn lanewise(&self, op: Op, lane: Lane) -> Cost {
        let ty = Type::new(lane, self.lanes);
        estimate(self.costs, op, ty, ty)
    }

    fn node(&self, node: &Node) -> Cost {
        let (graph, ty) = (&self.plan.recipe.graph, Type::new(node.lane, self.lanes));
        match node.kind {
            Kind::Const | Kind::Fixed(_) | Kind::Once(_) | Kind::Variable(_) => 0,
            _ if node.is_uniform => 0,
            Kind::Counter(_) | Kind::Shifted(_) => 2 * self.registers(node.lane),
            Kind::InRange(_) => 3 * self.registers(Lane::I32),
            Kind::Exit { .. } => 2,
            Kind::Scan(_, op) => {
                let steps = (self.plan.register_bits / node.lane.bits()).ilog2() + 1;
                let registers = self.registers(node.lane);
                steps * if node.args[1] == Id::NONE { self.lanewise(op, node.lane) + registers } else { 5 * registers }
            }
            Kind::Load(number) | Kind::Store(number) => self.access(usize::from(number), node.args[0] != Id::NONE),
            Kind::Table(_, groups) => (2 * Cost::from(groups) + 2 * groups.ilog2()) * self.registers(Lane::I8),
            Kind::Gather(_) => estimate(self.costs, Op::Gather, ty, self.ty(node.args[2])),
            Kind::Op(op) => {
                let last = node.operands().last().unwrap_or(Id::NONE);
                let is_uniform = graph[last].is_uniform;
                match op.shape() {
                    _ if graph[last].lane == Lane::Bool => 2,
                    Shape::IntTest | Shape::FloatTest => {
                        estimate(self.costs, op, self.ty(last).condition(), self.ty(last))
                    }
                    _ if is_uniform && op.is_shift() => estimate(self.costs, op, ty, ty.element()),
                    _ => estimate(self.costs, op, ty, self.ty(last)),
                }
            }
        }
    }

    #[inline(never)]
    fn access(&self, number: usize, is_masked: bool) -> Cost {
        let (access, layout) = (&self.analysis.accesses[number], self.plan.layouts[number]);
        let (op, registers) = (if access.is_store { Op::Store } else { Op::Load }, self.registers(access.ty.lane()));
        let register = access.ty.with_lanes(self.plan.register_bits / access.ty.bits());
        let moves = |is_masked: bool| self.costs.masked_cost(op, register).filter(|_| is_masked).unwrap_or(1);
        let shuffle = || self.costs.cost(Op::Shuffle, register, register).unwrap_or(1);
        registers
            * match layout.placed {
                Placed::Unused | Placed::Fixed => 0,
                // About half of the lanes, at five instructions each.
                _ if layout.is_by_lanes => 3 + 5 * register.lanes().min(self.lanes) / 2,
                Placed::Record { .. } if layout.is_rolled => moves(is_masked),
                Placed::Dense if self.plan.is_reversed(layout) => moves(is_masked) + shuffle(),
                Placed::Dense => moves(is_masked),
                Placed::Compressed => moves(true) + self.costs.cost(Op::Compress, register, register).unwrap_or(1) + 4,
                Placed::Record { .. } if let Some(run) = run_of(layout.placed, access, self.plan.has_masks) => {
                    shuffle() + (2 * register.lanes()).div_ceil(run)
                }
                Placed::Record { fields, used, .. } => {
                    let (fields, used) = (Cost::from(fields), used.count_ones());
                    let shuffles = (fields - 1) * shuffle() * (1 + Cost::from(is_masked));
                    (fields * moves(access.is_store && (used < fields || is_masked))).div_ceil(used) + shuffles
                }
            }
    }
}
