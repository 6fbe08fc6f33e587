//! The conditions under which blocks run, as truth tables over the loop's open branches.
//!
//! Tables make it plain when paths meet again, or exclude each other, however the branches were written.

use arrayvec::ArrayVec;

use super::{Graph, Id, Kind};
use crate::ir::{Lane, Op};
use crate::stop::Result;

/// Bit `r` is the truth in the row where condition `k` has the value of bit `k` of `r`.
pub type Table = u128;
pub const ALWAYS: Table = Table::MAX;
const MAX_CONDITIONS: usize = Table::BITS.ilog2() as usize;

#[derive(Default)]
pub struct Predicates {
    conditions: ArrayVec<Id, MAX_CONDITIONS>,
}

#[inline(never)]
fn column(k: usize) -> Table {
    const COLUMNS: [Table; MAX_CONDITIONS] = {
        let (mut columns, mut k) = ([0; _], 0);
        while k < MAX_CONDITIONS {
            let run = 1 << k;
            columns[k] = (ALWAYS / ((1 << run) + 1)) << run;
            k += 1;
        }
        columns
    };
    COLUMNS[k]
}

impl Predicates {
    /// The table of a branch's condition, or `None` if there are too many.
    pub fn declare(&mut self, condition: Id) -> Option<Table> {
        if !self.conditions.contains(&condition) {
            self.conditions.try_push(condition).ok()?;
        }
        self.conditions.iter().position(|&known| known == condition).map(column)
    }

    /// The table of a mask that is made of declared conditions.
    pub fn table(&self, graph: &Graph, mask: Id) -> Option<Table> {
        self.table_within(graph, mask, MAX_CONDITIONS + 1)
    }

    fn table_within(&self, graph: &Graph, mask: Id, depth: usize) -> Option<Table> {
        if let Some(k) = self.conditions.iter().position(|&known| known == mask) {
            return Some(column(k));
        }
        let operand = |k: usize| self.table_within(graph, graph[mask].args[k], depth.checked_sub(1)?);
        match graph[mask].kind {
            Kind::Op(Op::Not) => Some(!operand(0)?),
            Kind::Op(Op::And) => Some(operand(0)? & operand(1)?),
            Kind::Op(Op::Or) => Some(operand(0)? | operand(1)?),
            _ => None,
        }
    }

    /// The mask of `table`, or `Id::NONE` for all lanes.
    pub fn mask(&self, graph: &mut Graph, table: Table) -> Result<Id> {
        if table == ALWAYS {
            return Ok(Id::NONE);
        }
        let (yes, no) = (graph.constant(Lane::Bool, 1)?, graph.constant(Lane::Bool, 0)?);
        self.merge(graph, &[(table, yes), (!table, no)])
    }

    /// The value that equals each of `cases`, which is not empty, under its table. The tables exclude each other.
    pub fn merge(&self, graph: &mut Graph, cases: &[(Table, Id)]) -> Result<Id> {
        Ok(self.split(graph, cases, ALWAYS, 0)?.unwrap_or(cases[0].1))
    }

    fn split(&self, graph: &mut Graph, cases: &[(Table, Id)], rows: Table, k: usize) -> Result<Option<Id>> {
        let mut possible = cases.iter().filter(|case| case.0 & rows != 0);
        let Some(&(_, first)) = possible.next() else { return Ok(None) };
        if k == self.conditions.len() || possible.all(|case| case.1 == first) {
            return Ok(Some(first));
        }
        if cases.iter().all(|case| (case.0 & column(k)) >> (1 << k) == case.0 & !column(k)) {
            return self.split(graph, cases, rows, k + 1);
        }
        match (self.split(graph, cases, rows & column(k), k + 1)?, self.split(graph, cases, rows & !column(k), k + 1)?)
        {
            (Some(then), Some(otherwise)) => graph.select(self.conditions[k], then, otherwise).map(Some),
            (then, otherwise) => Ok(then.or(otherwise)),
        }
    }
}

impl Graph<'_> {
    pub(super) fn not(&mut self, mask: Id) -> Result<Id> {
        match self[mask].kind {
            Kind::Op(Op::Not) => Ok(self[mask].args[0]),
            Kind::Const => self.constant(Lane::Bool, self.range(mask).min ^ 1),
            _ => self.op(Op::Not, Lane::Bool, &[mask]),
        }
    }

    /// `Id::NONE` is all lanes.
    pub(super) fn and(&mut self, mask: Id, other: Id) -> Result<Id> {
        if mask == Id::NONE { Ok(other) } else { self.op(Op::And, Lane::Bool, &[mask, other]) }
    }

    /// Two nested selections that share a side become one, so that a conditional update has one condition.
    pub(super) fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Result<Id> {
        let lane = self[then].lane;
        let truth = |id| self.as_constant(id).filter(|_| lane == Lane::Bool).map(|bits| bits != 0);
        let is_plain = |id| truth(id).is_none() && self.matches(id, Op::Select).is_none();
        match (truth(then), truth(otherwise), self.matches(then, Op::Select)) {
            _ if then == otherwise => Ok(then),
            _ if let Some(known) = self.as_constant(condition) => Ok(if known != 0 { then } else { otherwise }),
            _ if let Some(extreme) = self.extreme(condition, then, otherwise) => {
                self.op(extreme, lane, &[then, otherwise])
            }
            (Some(true), Some(_), _) => Ok(condition),
            (Some(false), Some(_), _) => self.not(condition),
            (_, Some(false), _) => self.and(condition, then),
            (Some(true), ..) => self.op(Op::Or, lane, &[condition, otherwise]),
            (_, _, Some(&[inner, a, b])) if a == otherwise || b == otherwise => {
                let inner = if b == otherwise { inner } else { self.not(inner)? };
                let both = self.and(condition, inner)?;
                self.op(Op::Select, lane, &[both, if b == otherwise { a } else { b }, otherwise])
            }
            _ if truth(then).is_some()
                || truth(otherwise).is_some()
                || self.is_side_of(then, otherwise) && is_plain(then) =>
            {
                let opposite = self.not(condition)?;
                self.select(opposite, otherwise, then)
            }
            _ => self.op(Op::Select, lane, &[condition, then, otherwise]),
        }
    }

    /// The operation that a selection is, if its condition compares its two sides.
    fn extreme(&self, condition: Id, then: Id, otherwise: Id) -> Option<Op> {
        let [least, greatest] = match self[condition].kind {
            Kind::Op(Op::LtS | Op::LeS) => [Op::MinS, Op::MaxS],
            Kind::Op(Op::LtU | Op::LeU) => [Op::MinU, Op::MaxU],
            _ => return None,
        };
        let [low, high, _] = self[condition].args;
        if (low, high) == (then, otherwise) {
            Some(least)
        } else {
            ((high, low) == (then, otherwise)).then_some(greatest)
        }
    }

    fn is_side_of(&self, side: Id, select: Id) -> bool {
        self.matches(select, Op::Select).is_some_and(|args| args[1..].contains(&side))
    }
}
