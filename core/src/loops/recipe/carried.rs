//! Gives each value that one iteration hands to the next a rule by which lanes can work on it side by side.

use super::convert::{Draft, Pending};
use super::terms::{Sought, Update};
use super::{Carried, Fold, Form, Graph, Home, Id, Kind, Node, Recipe, Rule, identity};
use crate::arena::{Arena, Box, Vec};
use crate::ir::{Lane, Op, Type, Value};
use crate::loops::analysis::{Analysis, Evolution};
use crate::loops::arithmetic::Stride;
use crate::stop::Result;

/// A set of variables, by number.
pub type Variables = u16;

pub struct Classifier<'c, 'a> {
    analysis: &'c Analysis<'c>,
    pub draft: &'c mut Draft<'a>,
    /// For each node of the draft as it came, the variables that it reads.
    reads: &'a [Variables],
    pub rules: &'a mut [Option<Rule>],
    /// The nodes that will stand for variables, once nothing is matched against the graph any more.
    replacements: Vec<'a, (Id, Node)>,
    /// How many more nodes of an update may be looked at.
    pub budget: u32,
}

pub fn classify<'a>(analysis: &Analysis, draft: &mut Draft<'a>, arena: Arena<'a>) -> Result<Box<'a, Recipe<'a>>> {
    let reads = arena.filled(draft.graph.nodes.len(), 0)?;
    for id in draft.graph.ids() {
        let own = if let Kind::Variable(number) = draft.graph[id].kind { 1 << number } else { 0 };
        reads[id.index()] = draft.graph[id].operands().fold(own, |all: Variables, arg| all | reads[arg.index()]);
    }
    let rules = arena.filled(draft.variables.len(), None)?;
    let mut c = Classifier { analysis, draft, reads, rules, replacements: arena.vec(), budget: 0 };
    let choices = c.find_choices(arena)?;
    let mut carried = arena.with_capacity(c.rules.len())?;
    for number in 0..c.rules.len() {
        let Pending { home, node, .. } = c.draft.variables[number];
        let rule = match c.rules[number] {
            Some(rule) => rule,
            None => c.rule(number)?,
        };
        carried.try_push(Carried { home, lane: c.draft.graph[node].lane, rule })?;
    }
    for &(id, node) in c.replacements.iter() {
        c.draft.graph.nodes[id.index()] = node;
    }
    let graph = core::mem::replace(&mut draft.graph, Graph::new(arena, 0)?);
    arena.boxed(Recipe {
        graph,
        order: arena.vec(),
        carried,
        choices,
        gathers: core::mem::replace(&mut draft.gathers, arena.vec()),
    })
}

impl Classifier<'_, '_> {
    pub fn reads(&self, id: Id) -> Variables {
        self.reads.get(id.index()).copied().unwrap_or(0)
    }

    /// Whether anything but their own updates reads one of `variables`.
    pub fn is_observed(&self, variables: Variables) -> bool {
        let others = self.draft.variables.iter().enumerate().filter(|(number, _)| variables >> number & 1 == 0);
        let read = others.fold(0, |read, (_, other)| read | self.reads(other.next));
        self.draft.effects.iter().fold(read, |read, &effect| read | self.reads(effect)) & variables != 0
    }

    fn rule(&mut self, number: usize) -> Result<Rule> {
        let analysis = self.analysis;
        let Pending { home, node, next } = self.draft.variables[number];
        let (own, lane) = (1 << number, self.draft.graph[node].lane);
        let is_observed = self.is_observed(own);
        if let Home::Variable(variable) = home
            && moves_a_stream(analysis, variable)
        {
            return if is_observed {
                Err(self.analysis.refuse("it uses its output position as data"))
            } else {
                self.cursor(number)
            };
        }
        if let Home::Behind(load) = home
            && let Some(lag @ 2..) = analysis.lag(&analysis.accesses[usize::from(load)])
        {
            return Ok(Rule::Delayed { next, lag });
        }
        if next == node {
            let Home::Variable(variable) = home else {
                return Err(self.analysis.refuse("it only stores what it has just loaded"));
            };
            self.replace(node, Kind::Fixed(variable), [Id::NONE; 2])?;
            return Ok(Rule::Unchanged);
        }
        if self.reads(next) & own == 0 {
            return self.overwritten(number, is_observed);
        }
        // A variable that is only ever kept or replaced is the `Or` of itself and nothing.
        let op = self.operation(next, own).unwrap_or(Op::Or);
        let is_ordered = matches!(op, Op::FAdd | Op::FMul) && !analysis.l.f.traits.reassoc;
        let update = self.update(next, Sought { own, op, is_ordered })?;
        let is_fold = !is_observed && update.is_some_and(|update| update.keeps == Id::NONE);
        if lane == Lane::Bool && !is_fold {
            return self.scan_of_truth(number);
        }
        if let Some(update) = update {
            if !is_fold {
                return self.scan(number, op, update);
            }
            let (form, terms) = (if is_ordered { Form::Ordered } else { Form::Plain }, [update.term, Id::NONE]);
            return Ok(Rule::Fold(Fold { op, lane_op: op, accumulator: lane, signed: true, form, terms }));
        }
        match self.polynomial(next, own)? {
            Some((factor, term)) if !is_observed && Type::scalar(lane).is_int() => Ok(Rule::Horner { factor, term }),
            _ => Err(self.analysis.refuse("each iteration needs a value from the one before")),
        }
    }

    /// The next value does not depend on this one, so a lane can take it from the lane before.
    fn overwritten(&mut self, number: usize, is_observed: bool) -> Result<Rule> {
        let Pending { node, next, .. } = self.draft.variables[number];
        match self.draft.graph[next].kind {
            Kind::Counter(value) | Kind::Fixed(value) if !is_observed => Ok(Rule::LastOf(value)),
            _ if self.draft.graph[node].lane == Lane::Bool => {
                let bytes = self.as_bytes(next)?;
                self.replace_truth(node, Kind::Shifted(number as u8), [bytes, Id::NONE])?;
                Ok(Rule::Last(bytes))
            }
            _ => {
                self.replace(node, Kind::Shifted(number as u8), [next, Id::NONE])?;
                Ok(Rule::Last(next))
            }
        }
    }

    /// Masks cannot be shifted, so a truth value is carried as a byte of -1 or 0.
    fn as_bytes(&mut self, mask: Id) -> Result<Id> {
        let graph = &mut self.draft.graph;
        let (ones, zeros) = (graph.constant(Lane::I8, -1)?, graph.constant(Lane::I8, 0)?);
        graph.op(Op::Select, Lane::I8, &[mask, ones, zeros])
    }

    /// Replaces a truth value by the sign of a new node of bytes, and gives that node.
    fn replace_truth(&mut self, node: Id, kind: Kind, operands: [Id; 2]) -> Result<Id> {
        let graph = &mut self.draft.graph;
        let (bytes, zeros) = (graph.add(kind, Lane::I8, &operands)?, graph.constant(Lane::I8, 0)?);
        self.replace(node, Kind::Op(Op::LtS), [bytes, zeros]).map(|()| bytes)
    }

    fn replace(&mut self, node: Id, kind: Kind, [a, b]: [Id; 2]) -> Result {
        self.replacements.try_push((
            node,
            Node { kind, lane: self.draft.graph[node].lane, args: [a, b, Id::NONE], is_uniform: false },
        ))
    }

    /// The variable after an iteration is the scan up to it. Before, it is that less the term, or the lane before.
    fn scan(&mut self, number: usize, op: Op, Update { term, keeps }: Update) -> Result<Rule> {
        let Pending { node, next, .. } = self.draft.variables[number];
        let lane = self.draft.graph[node].lane;
        if matches!(op, Op::FAdd | Op::FMul) {
            return Err(self.analysis.refuse("it needs the partial results of a float reduction"));
        }
        if keeps != Id::NONE && identity(op, lane) != 0 {
            return Err(self.analysis.refuse("each iteration needs a value from the one before"));
        }
        self.replace(next, Kind::Scan(number as u8, op), [term, keeps])?;
        match op {
            Op::Add if keeps == Id::NONE => self.replace(node, Kind::Op(Op::Sub), [next, term])?,
            _ => self.replace(node, Kind::Shifted(number as u8), [next, Id::NONE])?,
        }
        Ok(Rule::Running(next))
    }

    /// Any update `f` of a truth value is `f(false) ^ variable` where `f(false)` and `f(true)` differ, and `f(false)`
    /// elsewhere: a scan with restarts.
    fn scan_of_truth(&mut self, number: usize) -> Result<Rule> {
        let Pending { node, next, .. } = self.draft.variables[number];
        let (Some(if_false), Some(if_true)) = (self.given(next, number, false)?, self.given(next, number, true)?)
        else {
            return Err(self.analysis.refuse("each iteration needs a value from the one before"));
        };
        let graph = &mut self.draft.graph;
        let always_differ = graph.not(if_false)? == if_true;
        let keeps = if always_differ { Id::NONE } else { graph.op(Op::Xor, Lane::Bool, &[if_false, if_true])? };
        let term = self.as_bytes(if_false)?;
        let scan = self.replace_truth(next, Kind::Scan(number as u8, Op::Xor), [term, keeps])?;
        self.replace_truth(node, Kind::Shifted(number as u8), [scan, Id::NONE])?;
        Ok(Rule::Running(scan))
    }

    /// A variable that addresses only stores, each of its own stream, and moves on by one element either exactly when
    /// such a store is made, or after one that is always made.
    fn cursor(&mut self, number: usize) -> Result<Rule> {
        let analysis = self.analysis;
        let (Pending { home, next, .. }, own) = (self.draft.variables[number], 1 << number);
        let update = self.update(next, Sought { own, op: Op::Add, is_ordered: false })?;
        let step = update.filter(|update| update.keeps == Id::NONE).map(|update| update.term);
        let Draft { graph, predicates, effects, .. } = &mut *self.draft;
        let [condition, then, otherwise] =
            step.and_then(|step| graph.matches(step, Op::Select).copied()).unwrap_or([next; 3]);
        // On paths that this version does not take, it may move further.
        let is_whole = |step: i64| matches!(home, Home::Variable(variable) if analysis.evolution(variable).stride() == Some(Stride::Known(step)));
        let moves = match (graph.as_constant(then), graph.as_constant(otherwise)) {
            (Some(step), Some(0)) if is_whole(step) => condition,
            (Some(0), Some(step)) if is_whole(step) => graph.not(condition)?,
            _ => return Err(self.analysis.refuse("an address moves as the data says")),
        };
        let mut streams = 0u32;
        for &effect in effects.iter() {
            let Node { kind: kind @ (Kind::Load(access) | Kind::Store(access)), args: [mask, ..], .. } = graph[effect]
            else {
                continue;
            };
            let access = &analysis.accesses[usize::from(access)];
            let evolution = analysis.stream(access).evolution;
            if !matches!(evolution, Evolution::Cursor { variable, .. } if home == Home::Variable(variable)) {
                continue;
            }
            let table = |mask: Id| predicates.table(graph, mask);
            let is_same = |mask: Id| mask == moves || table(mask).is_some_and(|own| Some(own) == table(moves));
            if !matches!(kind, Kind::Store(_))
                || !mask.present().is_none_or(is_same)
                || streams >> access.stream & 1 != 0
            {
                return Err(self.analysis.refuse("an address moves as the data says"));
            }
            streams |= 1 << access.stream;
            graph.nodes[effect.index()].args[1] = moves;
        }
        if streams == 0 {
            return Err(self.analysis.refuse("an address moves as the data says"));
        }
        Ok(Rule::Cursor { moves })
    }
}

fn moves_a_stream(analysis: &Analysis, cursor: Value) -> bool {
    analysis
        .streams
        .iter()
        .any(|stream| matches!(stream.evolution, Evolution::Cursor { variable, .. } if variable == cursor))
}
