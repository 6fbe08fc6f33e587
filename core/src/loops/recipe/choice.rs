//! Variables that take a value from one chosen iteration: the last match, or an extreme and its index.
//!
//! Each lane chooses among its own iterations just as the loop would, and notes the position of its choice. The loop's
//! own choice is then the best of the lanes', with ties settled by position.

use super::carried::{Classifier, Variables};
use super::{Choice, Id, Key, Kind, Rule};
use crate::arena::{Arena, Vec};
use crate::ir::{Lane, Op};
use crate::stop::Result;

impl<'a> Classifier<'_, 'a> {
    #[inline(never)]
    pub fn find_choices(&mut self, arena: Arena<'a>) -> Result<Vec<'a, Choice>> {
        let mut choices = arena.vec();
        for number in 0..self.rules.len() {
            if self.rules[number].is_none()
                && let Some((when, _)) = self.conditional_update(number)?
                && let Some(choice) = self.gather_members(when, choices.len() as u8)?
            {
                choices.try_push(choice)?;
            }
        }
        Ok(choices)
    }

    /// The condition under which the variable takes a value that does not depend on it, and that value.
    fn conditional_update(&mut self, number: usize) -> Result<Option<(Id, Id)>> {
        let variable = self.draft.variables[number];
        let Some(&[condition, then, otherwise]) = self.draft.graph.matches(variable.next, Op::Select) else {
            return Ok(None);
        };
        let value = if otherwise == variable.node { then } else { otherwise };
        if ![then, otherwise].contains(&variable.node)
            || self.reads(value) >> number & 1 != 0
            || self.draft.graph[value].lane == Lane::Bool
        {
            return Ok(None);
        }
        Ok(Some((if otherwise == variable.node { condition } else { self.draft.graph.not(condition)? }, value)))
    }

    #[inline(never)]
    fn gather_members(&mut self, when: Id, choice: u8) -> Result<Option<Choice>> {
        let mut values = [Id::NONE; Variables::BITS as usize];
        for (number, value) in values.iter_mut().enumerate().take(self.rules.len()) {
            *value =
                self.conditional_update(number)?.filter(|update| update.0 == when).map_or(Id::NONE, |update| update.1);
        }
        let key = self.key(when, &values);
        if let Some((key, candidate)) = key {
            values[usize::from(key.variable)] = candidate;
        }
        let present = || values.iter().enumerate().filter(|(_, value)| **value != Id::NONE);
        let members = present().fold(0, |all: Variables, (number, _)| all | 1 << number);
        let key_only = key.map_or(0, |(key, _)| 1 << key.variable);
        let condition = self.draft.graph.matches(when, Op::Not).map_or(when, |args| args[0]);
        if self.is_observed(members)
            || self.reads(condition) & members != key_only
            || present().any(|(number, &value)| self.reads(value) & members != 0 || self.rules[number].is_some())
        {
            return Ok(None);
        }
        for (number, &value) in present() {
            self.rules[number] = Some(match self.draft.graph[value].kind {
                Kind::Counter(counter) if key_only >> number & 1 == 0 => Rule::ChosenCounter { choice, counter },
                _ => Rule::Chosen { choice, value },
            });
        }
        Ok(Some(Choice { when, key: key.map(|(key, _)| key) }))
    }

    /// If `when` is, besides conditions that do not involve it, "this candidate beats a variable that then takes it".
    fn key(&self, when: Id, values: &[Id]) -> Option<(Key, Id)> {
        let graph = &self.draft.graph;
        if let Some(&[a, b, _]) = graph.matches(when, Op::And) {
            let beside = |test: Id, other: Id| {
                let (key, candidate) = self.comparison(test)?;
                let is_taken = values[usize::from(key.variable)] == candidate;
                (is_taken && self.reads(other) >> key.variable & 1 == 0).then_some((key, candidate))
            };
            return beside(a, b).or_else(|| beside(b, a));
        }
        let (key, candidate) = self.comparison(when)?;
        let variable = self.draft.variables[usize::from(key.variable)];
        let operands = key.extreme().and_then(|op| graph.matches(variable.next, op));
        let is_extreme = operands.is_some_and(|args| args.contains(&variable.node) && args.contains(&candidate));
        (is_extreme || values[usize::from(key.variable)] == candidate).then_some((key, candidate))
    }

    fn comparison(&self, test: Id) -> Option<(Key, Id)> {
        let graph = &self.draft.graph;
        let negated = graph.matches(test, Op::Not).map(|args| args[0]);
        let node = graph[negated.unwrap_or(test)];
        let (less, is_strict) = match node.kind {
            Kind::Op(op @ (Op::LtS | Op::LtU)) => (op, true),
            Kind::Op(Op::LeS) => (Op::LtS, false),
            Kind::Op(Op::LeU) => (Op::LtU, false),
            // The opposite of a float test lets NaN in.
            Kind::Op(op @ (Op::FLt | Op::FLe)) if negated.is_none() => (Op::FLt, op == Op::FLt),
            _ => return None,
        };
        let (variable, candidate, is_right) = match (graph[node.args[0]].kind, graph[node.args[1]].kind) {
            (_, Kind::Variable(variable)) => (variable, node.args[0], true),
            (Kind::Variable(variable), _) => (variable, node.args[1], false),
            _ => return None,
        };
        let key = Key {
            variable,
            less,
            seeks_least: is_right == negated.is_none(),
            first_wins: is_strict == negated.is_none(),
        };
        Some((key, candidate))
    }
}
