//! Puts the nodes in an order in which each follows its operands. Accesses keep the program's order where they can;
//! the alias tests are derived from whatever order results.

use super::{Id, Kind, Recipe};
use crate::arena::Arena;
use crate::loops::analysis::Analysis;
use crate::stop::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    New,
    Open,
    Done,
}

impl<'a> Recipe<'a> {
    pub(super) fn schedule(
        &mut self,
        analysis: &Analysis,
        effects: &[Id],
        stores_last: bool,
        arena: Arena<'a>,
    ) -> Result {
        let graph = &self.graph;
        // A vector iteration happens whole or not at all.
        let stores_last = stores_last || effects.iter().any(|&id| matches!(graph[id].kind, Kind::Exit { .. }));
        let waits = |id: Id| stores_last && matches!(graph[id].kind, Kind::Store(_));
        let mut roots = arena.vec();
        for &is_late in &[false, true] {
            effects.iter().filter(|&&id| waits(id) == is_late).try_for_each(|&id| roots.try_push(id))?;
        }
        roots.try_extend_from_slice(self.carried_roots(arena)?)?;
        let visits = arena.filled(graph.nodes.len(), Visit::New)?;
        let mut stack = arena.vec();
        for root in roots {
            stack.try_push(root)?;
            while let Some(&id) = stack.last() {
                let unfinished = graph[id].operands().find(|arg| visits[arg.index()] != Visit::Done);
                match unfinished {
                    Some(arg) if visits[arg.index()] == Visit::Open => {
                        return Err(analysis.refuse("its variables feed each other"));
                    }
                    Some(arg) => {
                        visits[id.index()] = Visit::Open;
                        stack.try_push(arg)?;
                    }
                    None => {
                        stack.pop();
                        if core::mem::replace(&mut visits[id.index()], Visit::Done) != Visit::Done {
                            self.order.try_push(id)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// The nodes that the carried variables need.
    pub(super) fn carried_roots(&self, arena: Arena<'a>) -> Result<&'a [Id]> {
        let mut roots = arena.vec();
        for carried in &self.carried {
            carried.rule.roots().iter().filter(|&&root| root != Id::NONE).try_for_each(|&root| roots.try_push(root))?;
        }
        self.choices.iter().try_for_each(|choice| roots.try_push(choice.when))?;
        Ok(roots.into_slice())
    }

    /// For a graph whose nodes are in order already: lists those that an effect or a carried variable needs.
    pub(super) fn list_needed(&mut self, arena: Arena<'a>) -> Result {
        let needed = arena.filled(self.graph.nodes.len(), false)?;
        self.carried_roots(arena)?.iter().for_each(|root| needed[root.index()] = true);
        for id in self.graph.ids().rev() {
            needed[id.index()] |= self.graph[id].is_effect();
            if needed[id.index()] {
                self.graph[id].operands().for_each(|arg| needed[arg.index()] = true);
            }
        }
        self.order.clear();
        self.graph.ids().filter(|id| needed[id.index()]).try_for_each(|id| self.order.try_push(id))
    }
}
