//! The loads and stores with linear addresses. A load needs no node if a value at hand is what it would read.

use super::Converter;
use crate::ir::{Lane, Value};
use crate::loops::analysis::{Access, Evolution};
use crate::loops::arithmetic::Stride;
use crate::loops::recipe::predicates::Table;
use crate::loops::recipe::{Home, Id, Kind};
use crate::stop::Result;

impl Converter<'_, '_> {
    fn access_number(&self, value: Value) -> Option<u8> {
        u8::try_from(self.analysis.accesses.iter().position(|access| access.value == value)?).ok()
    }

    pub fn load(&mut self, load: Value, table: Table) -> Result<Id> {
        let (analysis, lane) = (self.analysis, self.analysis.l.f.ty(load).lane());
        let Some(number) = self.access_number(load) else { return self.gather(load, table) };
        let access = &analysis.accesses[usize::from(number)];
        if let Some(variable) = self.variable_at(access) {
            return Ok(self.draft.variables[variable].next);
        }
        if self.is_in_registers(access) {
            return self.declare(Home::Behind(number), load);
        }
        if let Some(stored) = self.stored_at(access, table) {
            return Ok(stored);
        }
        if analysis.stream(access).evolution == Evolution::Fixed {
            if !access.is_unguarded {
                return Err(self.analysis.refuse("it loads from one address under a condition"));
            }
            return self.effect(Kind::Once(number), lane, &[], table);
        }
        let guards = if access.is_unguarded { [Id::NONE; 2] } else { [self.mask(table)?, self.last_exit] };
        self.effect(Kind::Load(number), lane, &guards, table)
    }

    /// Whether the load reads what the lane before stores, or what the same lane of the register before does.
    fn is_in_registers(&self, load: &Access) -> bool {
        let Some(lag) = self.analysis.lag(load) else { return false };
        let is_dense = self.analysis.stream(load).evolution == Evolution::Linear(Stride::Known(load.ty.bytes().into()));
        let is_nearest = self.analysis.recurrence.is_some_and(|recurrence| recurrence.nearest == lag);
        lag == 1 || is_nearest && is_dense && lag.is_power_of_two() && lag * load.ty.bits() <= self.style.register_bits
    }

    /// What this iteration has surely stored where `load` reads, if all its stores since are known to be elsewhere.
    fn stored_at(&self, load: &Access, table: Table) -> Option<Id> {
        let end = |access: &Access| access.offset + access.ty.bytes() as i32;
        for (&effect, &when) in self.draft.effects.iter().zip(&self.effect_tables).rev() {
            let Kind::Store(number) = self.draft.graph[effect].kind else { continue };
            let store = &self.analysis.accesses[usize::from(number)];
            if store.stream != load.stream || store.offset < end(load) && load.offset < end(store) {
                let is_sure = store.is_at(load) && table & !when == 0 && !self.has_memory_variable();
                return is_sure.then_some(self.draft.graph[effect].args[2]);
            }
        }
        None
    }

    fn has_memory_variable(&self) -> bool {
        self.draft.variables.iter().any(|variable| matches!(variable.home, Home::Memory(_)))
    }

    pub fn store(&mut self, store: Value, mut table: Table) -> Result {
        let f = self.analysis.l.f;
        let Some(number) = self.access_number(store) else {
            return Err(self.analysis.refuse("the address of a store depends on data"));
        };
        let access = &self.analysis.accesses[usize::from(number)];
        let mut value = self.node(f.arg(store, 2))?;
        if let Some(variable) = self.variable_at(access) {
            let old = self.draft.variables[variable].next;
            self.draft.variables[variable].next = self.draft.merge(&[(table, value), (!table, old)])?;
            return Ok(());
        }
        while let Some(at) = self.mergeable_store(access) {
            let (earlier, earlier_table) = (self.draft.effects.remove(at), self.effect_tables.remove(at));
            let cases = [(table, value), (earlier_table & !table, self.draft.graph[earlier].args[2])];
            value = self.draft.merge(&cases)?;
            table |= earlier_table;
        }
        let mask = self.mask(table)?;
        self.effect(Kind::Store(number), Lane::Void, &[mask, Id::NONE, value], table).map(drop)
    }

    /// An earlier store to the same place can wait for this one if no iteration that makes it has an access between.
    /// Exits do not matter, as all of them are tested before any store.
    fn mergeable_store(&self, access: &Access) -> Option<usize> {
        let mut between = 0;
        for (at, (&effect, &table)) in self.draft.effects.iter().zip(&self.effect_tables).enumerate().rev() {
            match self.draft.graph[effect].kind {
                Kind::Store(other) if self.analysis.accesses[usize::from(other)].is_at(access) => {
                    return (table & between == 0).then_some(at);
                }
                Kind::Exit { .. } => {}
                _ => between |= table,
            }
        }
        None
    }
}
