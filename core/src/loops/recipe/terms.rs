//! Takes the update of a variable apart, into the variable and what is free of it.

use super::carried::{Classifier, Variables};
use super::{Id, Kind, Node, identity};
use crate::ir::{Lane, Op};
use crate::stop::Result;

/// Bounds the time and the recursion of taking one update apart.
const BUDGET: u32 = 48;

/// An update is `variable op term` in the lanes of `keeps`, and `term` alone in the rest.
#[derive(Clone, Copy)]
pub struct Update {
    pub term: Id,
    /// `Id::NONE` for all lanes.
    pub keeps: Id,
}

/// The form in which an update is sought.
#[derive(Clone, Copy)]
pub struct Sought {
    pub own: Variables,
    pub op: Op,
    /// `op` does not associate, so each path may apply it to the variable only once.
    pub is_ordered: bool,
}

impl Classifier<'_, '_> {
    /// The first associative operation on the way from the variable's update down to the variable.
    pub fn operation(&self, mut id: Id, own: Variables) -> Option<Op> {
        let graph = &self.draft.graph;
        loop {
            match graph[id].kind {
                Kind::Op(Op::Sub) => return Some(Op::Add),
                Kind::Op(Op::FSub | Op::Fma) => return Some(Op::FAdd),
                Kind::Op(op) if op.reduces() => return Some(op),
                Kind::Op(Op::Select) => {
                    let is_update =
                        |side: &&Id| self.reads(**side) & own != 0 && !matches!(graph[**side].kind, Kind::Variable(_));
                    id = *graph[id].args[1..].iter().find(is_update)?;
                }
                _ => return None,
            }
        }
    }

    pub fn update(&mut self, id: Id, sought: Sought) -> Result<Option<Update>> {
        self.budget = BUDGET;
        self.take_apart(id, sought)
    }

    fn take_apart(&mut self, id: Id, sought: Sought) -> Result<Option<Update>> {
        let (Node { kind, lane, args: [a, b, c], .. }, op) = (self.draft.graph[id], sought.op);
        let Some(budget) = self.budget.checked_sub(1) else { return Ok(None) };
        self.budget = budget;
        let is_in = |node: Id| self.reads(node) & sought.own != 0;
        let (in_node, in_a, in_b) = (is_in(id), is_in(a), is_in(b));
        let graph = &mut self.draft.graph;
        let (rest, joined, by) = match kind {
            _ if !in_node => return Ok(Some(Update { term: id, keeps: graph.constant(Lane::Bool, 0)? })),
            Kind::Variable(_) => {
                return Ok(Some(Update { term: graph.constant(lane, identity(op, lane))?, keeps: Id::NONE }));
            }
            Kind::Op(Op::Select) if !in_a => return self.either(a, [b, c], sought),
            Kind::Op(same) if same == op && !in_b => (a, b, op),
            Kind::Op(same) if same == op && !in_a => (b, a, op),
            Kind::Op(Op::Sub) if op == Op::Add && !in_b => (a, b, Op::Sub),
            Kind::Op(Op::FSub) if op == Op::FAdd && !in_b => (a, graph.op(Op::FNeg, lane, &[b])?, op),
            Kind::Op(Op::Fma) if op == Op::FAdd && !in_a && !in_b && !sought.is_ordered => {
                (c, graph.op(Op::FMul, lane, &[a, b])?, op)
            }
            _ => return Ok(None),
        };
        let Some(Update { term, keeps }) = self.take_apart(rest, sought)? else { return Ok(None) };
        let is_identity = self.draft.graph.as_constant(term) == Some(lane.normalize(identity(op, lane)));
        let term = match is_identity && by == op {
            true => joined,
            false if sought.is_ordered => return Ok(None),
            false => self.draft.graph.op(by, lane, &[term, joined])?,
        };
        Ok(Some(Update { term, keeps }))
    }

    fn either(&mut self, condition: Id, [then, otherwise]: [Id; 2], sought: Sought) -> Result<Option<Update>> {
        let Some(then) = self.take_apart(then, sought)? else { return Ok(None) };
        let Some(otherwise) = self.take_apart(otherwise, sought)? else { return Ok(None) };
        let graph = &mut self.draft.graph;
        let keeps = if then.keeps == otherwise.keeps {
            then.keeps
        } else {
            let all = graph.constant(Lane::Bool, 1)?;
            graph.select(condition, then.keeps.present().unwrap_or(all), otherwise.keeps.present().unwrap_or(all))?
        };
        Ok(Some(Update { term: graph.select(condition, then.term, otherwise.term)?, keeps }))
    }

    /// What a truth value is if the variable with this number is `truth`, provided that only logic leads to it.
    pub fn given(&mut self, id: Id, variable: usize, truth: bool) -> Result<Option<Id>> {
        self.budget = BUDGET;
        self.substitute(id, 1 << variable, truth)
    }

    fn substitute(&mut self, id: Id, own: Variables, truth: bool) -> Result<Option<Id>> {
        if self.reads(id) & own == 0 {
            return Ok(Some(id));
        }
        let (Node { kind, mut args, .. }, Some(budget)) = (self.draft.graph[id], self.budget.checked_sub(1)) else {
            return Ok(None);
        };
        self.budget = budget;
        if !matches!(kind, Kind::Op(Op::Not | Op::And | Op::Or | Op::Xor | Op::Select)) {
            return matches!(kind, Kind::Variable(_))
                .then(|| self.draft.graph.constant(Lane::Bool, truth.into()))
                .transpose();
        }
        for arg in args.iter_mut() {
            let Some(given) = self.substitute(*arg, own, truth)? else { return Ok(None) };
            *arg = given;
        }
        let ([a, b, c], graph) = (args, &mut self.draft.graph);
        let (yes, no) = (graph.constant(Lane::Bool, 1)?, graph.constant(Lane::Bool, 0)?);
        let (then, otherwise) = match kind {
            Kind::Op(Op::Not) => (no, yes),
            Kind::Op(Op::And) => (b, no),
            Kind::Op(Op::Or) => (yes, b),
            Kind::Op(Op::Xor) => (graph.not(b)?, b),
            _ => (b, c),
        };
        graph.select(a, then, otherwise).map(Some)
    }

    /// The constant `K` and the `x`, free of the variable, for which the node is `K * variable + x`.
    pub fn polynomial(&mut self, id: Id, own: Variables) -> Result<Option<(i64, Id)>> {
        self.budget = BUDGET;
        self.expand(id, own)
    }

    fn expand(&mut self, id: Id, own: Variables) -> Result<Option<(i64, Id)>> {
        let Node { kind, lane, args: [a, b, _], .. } = self.draft.graph[id];
        let Some(budget) = self.budget.checked_sub(1) else { return Ok(None) };
        self.budget = budget;
        let op = match kind {
            _ if self.reads(id) & own == 0 => return Ok(Some((0, id))),
            Kind::Variable(_) => return Ok(Some((1, self.draft.graph.constant(lane, 0)?))),
            Kind::Op(op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl)) => op,
            _ => return Ok(None),
        };
        let (Some((left, x)), Some((right, y))) = (self.expand(a, own)?, self.expand(b, own)?) else {
            return Ok(None);
        };
        let graph = &mut self.draft.graph;
        let factor = match (op, graph.as_constant(b)) {
            (Op::Add, _) => left.wrapping_add(right),
            (Op::Sub, _) => left.wrapping_sub(right),
            (Op::Mul, Some(by)) => left.wrapping_mul(by),
            (_, Some(count)) => left << (count & i64::from(lane.bits() - 1)),
            _ => return Ok(None),
        };
        let term = match (op, graph.as_constant(x), graph.as_constant(y)) {
            (Op::Add, Some(0), _) => y,
            (Op::Add | Op::Sub, _, Some(0)) | (Op::Mul | Op::Shl, Some(0), _) => x,
            _ => graph.op(op, lane, &[x, y])?,
        };
        Ok(Some((factor, term)))
    }
}
