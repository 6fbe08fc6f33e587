//! A recipe is one iteration of a loop as straight-line, lane-wise code. Every vector piece is the same recipe, widened.
//!
//! It is made in four steps: branches become masks, each carried variable gets a rule, the nodes are put in order,
//! and each is given the narrowest lanes that hold it.

mod carried;
mod choice;
mod convert;
mod idioms;
mod narrow;
mod predicates;
mod schedule;
mod terms;

use super::analysis::{Analysis, Limit};
use crate::arena::{Arena, Box, Vec};
use crate::error;
use crate::ir::ranges::{Range, transfer};
use crate::ir::{Address, Effect, Lane, Op, Type, Value, eval};
use crate::stop::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(u16);

impl Id {
    pub const NONE: Id = Id(u16::MAX);

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    pub fn present(self) -> Option<Id> {
        (self != Id::NONE).then_some(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Its range has its bits.
    Const,
    /// A value that is the same in all iterations, cut to the node's lane.
    Fixed(Value),
    /// A linear value, cut to the node's lane.
    Counter(Value),
    /// The bounds check with this condition, on a linear index, narrowed to 32 bits.
    InRange(Value),
    Op(Op),
    /// The load with this number, from a fixed address.
    Once(u8),
    /// `[mask, after]`: the access with this number. If `after` is present, the exits up to it are tested first.
    Load(u8),
    /// `[mask, after, index]`: the gather with this number.
    Gather(u8),
    /// `[_, _, index]`: the gather with this number, from a table of this many times 16 bytes that is read whole.
    Table(u8, u8),
    /// `[mask, moves, value]`, where `moves` is the mask of its cursor, if it has one.
    Store(u8),
    /// `[mask, after]`: the lanes that leave the loop, or that trap.
    Exit {
        is_trap: bool,
    },
    /// The carried variable with this number. If its rule leaves this node, it is the vector that pieces hand on.
    Variable(u8),
    /// `[term, keeps]`: the variable, combined by the operation with the terms of all iterations up to the lane's own.
    /// If there is a mask `keeps`, each lane outside it restarts from its own term.
    Scan(u8, Op),
    /// `[next]`: the variable, whose value is that of `next` in the iteration before.
    Shifted(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    /// `Lane::Bool` for a mask, whose width is left to the emitter.
    pub lane: Lane,
    pub args: [Id; 3],
    /// It is the same in all lanes, and is computed as a scalar.
    pub is_uniform: bool,
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = Id> {
        self.args.iter().copied().filter(|&arg| arg != Id::NONE)
    }

    fn is_effect(&self) -> bool {
        matches!(self.kind, Kind::Store(_) | Kind::Exit { .. })
    }
}

/// Nodes, each made once.
pub struct Graph<'a> {
    pub nodes: Vec<'a, Node>,
    ranges: Vec<'a, Range>,
}

impl core::ops::Index<Id> for Graph<'_> {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl<'a> Graph<'a> {
    fn new(arena: Arena<'a>, capacity: usize) -> Result<Self> {
        Ok(Graph { nodes: arena.with_capacity(capacity)?, ranges: arena.with_capacity(capacity)? })
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + Clone + use<> {
        (0..self.nodes.len() as u16).map(Id)
    }

    fn add_in(&mut self, kind: Kind, lane: Lane, operands: &[Id], range: Range) -> Result<Id> {
        let is_uniform = match kind {
            Kind::Const | Kind::Fixed(_) | Kind::Once(_) => true,
            Kind::Op(op) => {
                op.effect() == Effect::Pure
                    && operands.iter().all(|id| id.present().is_none_or(|id| self[id].is_uniform))
            }
            _ => false,
        };
        let mut node = Node { kind, lane, is_uniform, args: [Id::NONE; 3] };
        node.args.iter_mut().zip(operands).for_each(|(arg, &id)| *arg = id);
        let is_same = |(old, known): (&Node, &Range)| *old == node && (kind != Kind::Const || *known == range);
        if let Some(found) = self.nodes.iter().zip(&self.ranges).rposition(is_same) {
            return Ok(Id(found as u16));
        }
        let id = u16::try_from(self.nodes.len()).ok().map(Id).and_then(Id::present);
        self.nodes.try_push(node)?;
        self.ranges.try_push(range)?;
        id.ok_or_else(|| self.nodes.arena().stop(error!(InternalError, "a recipe has too many nodes")))
    }

    fn add(&mut self, kind: Kind, lane: Lane, operands: &[Id]) -> Result<Id> {
        self.add_in(kind, lane, operands, Range::full(lane))
    }

    /// An operation whose range nothing will ask for.
    #[inline(never)]
    fn add_op(&mut self, op: Op, lane: Lane, operands: &[Id]) -> Result<Id> {
        self.add(Kind::Op(op), lane, operands)
    }

    fn constant(&mut self, lane: Lane, bits: i64) -> Result<Id> {
        let bits = lane.normalize(bits);
        self.add_in(Kind::Const, lane, &[], Range::exactly(bits))
    }

    /// `imm` only informs the range.
    fn op_with(&mut self, op: Op, lane: Lane, operands: &[Id], imm: i64) -> Result<Id> {
        let mut ranges = [Range::exactly(0); 3];
        ranges.iter_mut().zip(operands).for_each(|(range, &id)| *range = self.range(id));
        let ranges = &ranges[..operands.len()];
        let operand = operands.last().map_or(lane, |&id| self[id].lane);
        self.add_in(Kind::Op(op), lane, operands, transfer(op, Type::scalar(lane), imm, Type::scalar(operand), ranges))
    }

    fn op(&mut self, op: Op, lane: Lane, operands: &[Id]) -> Result<Id> {
        self.op_with(op, lane, operands, 0)
    }

    pub fn range(&self, id: Id) -> Range {
        self.ranges[id.index()]
    }

    pub fn as_constant(&self, id: Id) -> Option<i64> {
        matches!(self[id].kind, Kind::Const).then(|| self.range(id).min)
    }

    fn matches(&self, id: Id, op: Op) -> Option<&[Id; 3]> {
        matches!(self[id].kind, Kind::Op(own) if own == op).then(|| &self[id].args)
    }
}

/// Where a carried variable lives between strips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Variable(Value),
    /// The invariant address of this access.
    Memory(u8),
    /// This load reads what an iteration just before stored. The stores are still made.
    Behind(u8),
}

/// How a term joins an accumulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Lane by lane.
    Plain,
    /// By `Fma`, the term being two factors.
    Fused,
    /// By this partial reduction.
    Partial(Op),
    /// The term has 32 bits and the sum 64. One accumulator sums the terms, wrapping, and another their upper halves.
    Halves,
    /// One lane after the other, into a scalar, as the loop does. Only the terms are computed side by side.
    Ordered,
}

/// `variable = variable op term`, where nothing else reads the variable.
#[derive(Clone, Copy, Debug)]
pub struct Fold {
    /// The operation on the variable, and the one on accumulators, which differs if they are narrower or negated.
    pub op: Op,
    pub lane_op: Op,
    pub accumulator: Lane,
    /// How an accumulator extends to the variable's type.
    pub signed: bool,
    pub form: Form,
    pub terms: [Id; 2],
}

#[derive(Clone, Copy, Debug)]
pub enum Rule {
    /// The branches that a strip takes leave it alone.
    Unchanged,
    Fold(Fold),
    /// `variable = factor * variable + term`
    Horner {
        factor: i64,
        term: Id,
    },
    /// The variable ends as this node's value in the last iteration.
    Last(Id),
    /// Likewise for a predictable value, which needs no vector.
    LastOf(Value),
    /// It is this node's value `lag` iterations before. With that many lanes, it is the vector of the piece before.
    Delayed {
        next: Id,
        lag: u32,
    },
    /// A `Scan` node keeps it.
    Running(Id),
    /// It is where a compressing store goes, and moves on in the lanes of this mask.
    Cursor {
        moves: Id,
    },
    /// It takes `value` in the iterations that a choice picks.
    Chosen {
        choice: u8,
        value: Id,
    },
    /// Likewise for a linear value, which is worked out afterwards from the position of the pick.
    ChosenCounter {
        choice: u8,
        counter: Value,
    },
}

impl Rule {
    /// The nodes that it reads.
    fn roots(self) -> [Id; 2] {
        match self {
            Rule::Fold(fold) => fold.terms,
            Rule::Horner { term: id, .. } | Rule::Last(id) | Rule::Running(id) | Rule::Cursor { moves: id } => {
                [id, Id::NONE]
            }
            Rule::Chosen { value, .. } | Rule::Delayed { next: value, .. } => [value, Id::NONE],
            Rule::ChosenCounter { .. } | Rule::Unchanged | Rule::LastOf(_) => [Id::NONE; 2],
        }
    }

    /// Whether it needs the lanes of a piece to be consecutive iterations, in order.
    pub fn is_chained(self) -> bool {
        match self {
            Rule::Fold(fold) => fold.form == Form::Ordered,
            rule => matches!(rule, Rule::Horner { .. } | Rule::Last(_) | Rule::Delayed { .. } | Rule::Running(_)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Carried {
    pub home: Home,
    pub lane: Lane,
    pub rule: Rule,
}

/// Variables that change together, in the iterations where `when` holds.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub when: Id,
    /// Without a key, the last such iteration wins.
    pub key: Option<Key>,
}

/// The variable that `when` compares each candidate with.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub variable: u8,
    /// A strict order: `LtS`, `LtU` or `FLt`.
    pub less: Op,
    pub seeks_least: bool,
    pub first_wins: bool,
}

impl Key {
    /// The operation that gives the better of two integer keys.
    pub fn extreme(self) -> Option<Op> {
        match (self.less, self.seeks_least) {
            (Op::LtS, true) => Some(Op::MinS),
            (Op::LtS, false) => Some(Op::MaxS),
            (Op::LtU, true) => Some(Op::MinU),
            (Op::LtU, false) => Some(Op::MaxU),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Gather {
    pub base: Value,
    pub address: Address,
    /// The least index, and how many there can be.
    pub extent: Option<(i64, Limit)>,
}

/// The choices in a recipe that depend on more than the loop.
#[derive(Clone, Copy)]
pub struct Style {
    /// All loads come before all stores, as they do anyway if there are exits.
    pub stores_last: bool,
    /// Small tables of bytes may be read whole.
    pub reads_tables: bool,
    /// Widening a sum from 32 to 64 bits costs more than `Form::Halves`.
    pub sums_halves: bool,
    /// `FMax` costs more than negating and taking `FMin`.
    pub negates_maxima: bool,
    pub register_bits: u32,
}

pub struct Recipe<'a> {
    pub graph: Graph<'a>,
    /// The nodes to emit, in order.
    pub order: Vec<'a, Id>,
    pub carried: Vec<'a, Carried>,
    pub choices: Vec<'a, Choice>,
    pub gathers: Vec<'a, Gather>,
}

impl<'a> Recipe<'a> {
    pub fn new(analysis: &Analysis, style: Style, arena: Arena<'a>) -> Result<Box<'a, Self>> {
        let mut draft = convert::convert(analysis, style, arena)?;
        let mut recipe = carried::classify(analysis, &mut draft, arena)?;
        recipe.schedule(analysis, &draft.effects, style.stores_last, arena)?;
        narrow::narrow(&mut recipe, style, arena)?;
        Ok(recipe)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> + Clone {
        self.order.iter().map(|&id| &self.graph[id])
    }

    #[inline(never)]
    pub fn has(&self, test: fn(&Node) -> bool) -> bool {
        self.nodes().any(test)
    }

    #[inline(never)]
    pub fn has_rule(&self, test: fn(&Rule) -> bool) -> bool {
        self.carried.iter().any(|carried| test(&carried.rule))
    }

    pub fn has_exits(&self) -> bool {
        self.has(|node| matches!(node.kind, Kind::Exit { .. }))
    }
}

/// The bits of the value that leaves others unchanged under `op`.
pub fn identity(op: Op, lane: Lane) -> i64 {
    let float = |value| eval::from_f64(lane, value);
    match op {
        Op::Mul => 1,
        Op::And | Op::MinU => -1,
        Op::MinS => lane.signed_max(),
        Op::MaxS => lane.signed_min(),
        Op::FAdd => float(-0.0),
        Op::FMul => float(1.0),
        Op::FMin => float(f64::INFINITY),
        Op::FMax => float(f64::NEG_INFINITY),
        _ => 0,
    }
}
