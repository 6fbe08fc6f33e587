//! If-conversion: the blocks of a loop become one graph, and their branches masks.

mod accesses;
mod gathers;

use super::predicates::{ALWAYS, Predicates, Table};
use super::{Gather, Graph, Home, Id, Kind, Style};
use crate::arena::{Arena, Box, Vec};
use crate::ir::ranges::{Range, range_of};
use crate::ir::{Block, Effect, Lane, Op, Value};
use crate::loops::STRIP;
use crate::loops::analysis::{Access, Analysis, Evolution};
use crate::loops::arithmetic::Stride;
use crate::stop::Result;

/// Carried variables are tracked in bit sets.
pub const MAX_VARIABLES: usize = 16;

/// A variable that has no rule yet.
#[derive(Clone, Copy)]
pub struct Pending {
    pub home: Home,
    pub node: Id,
    pub next: Id,
}

pub struct Draft<'a> {
    pub graph: Graph<'a>,
    /// The accesses and exits, in program order.
    pub effects: Vec<'a, Id>,
    pub variables: Vec<'a, Pending>,
    pub gathers: Vec<'a, Gather>,
    pub predicates: Predicates,
}

impl Draft<'_> {
    /// See [`Predicates::merge`].
    fn merge(&mut self, cases: &[(Table, Id)]) -> Result<Id> {
        self.predicates.merge(&mut self.graph, cases)
    }
}

struct Converter<'c, 'a> {
    analysis: &'c Analysis<'c>,
    style: Style,
    draft: Box<'a, Draft<'a>>,
    /// By slot.
    nodes: &'a mut [Id],
    /// For each block of the analysis, and for each effect.
    block_tables: &'a mut [Table],
    effect_tables: Vec<'a, Table>,
    last_exit: Id,
    arena: Arena<'a>,
}

#[inline(never)]
pub fn convert<'a>(analysis: &Analysis, style: Style, arena: Arena<'a>) -> Result<Box<'a, Draft<'a>>> {
    let (l, f) = (analysis.l, analysis.l.f);
    let (graph, predicates) = (Graph::new(arena, l.size() + 8)?, Predicates::default());
    let draft =
        arena.boxed(Draft { graph, effects: arena.vec(), variables: arena.vec(), gathers: arena.vec(), predicates })?;
    let (nodes, block_tables) = (arena.filled(l.size(), Id::NONE)?, arena.filled(analysis.blocks.len(), 0)?);
    let effect_tables = arena.vec();
    let mut c = Converter { analysis, style, draft, nodes, block_tables, effect_tables, last_exit: Id::NONE, arena };
    for &variable in &analysis.carried {
        let node = c.declare(Home::Variable(variable), variable)?;
        c.define(variable, node);
    }
    c.declare_memory_variables()?;
    c.block_tables[0] = ALWAYS;
    for (number, &block) in analysis.blocks.iter().enumerate() {
        let table = c.block_tables[number];
        if block != l.header {
            f.params(block).iter().try_for_each(|&param| c.merge(param))?;
        }
        f.body(block).iter().try_for_each(|&value| c.instruction(value, table))?;
        c.terminator(block, table)?;
    }
    c.close_variables()?;
    Ok(c.draft)
}

impl Converter<'_, '_> {
    fn declare(&mut self, home: Home, like: Value) -> Result<Id> {
        let (ty, number) = (self.analysis.l.f.ty(like), self.draft.variables.len());
        if ty.is_vector() {
            return Err(self.analysis.refuse("it is written with vectors already"));
        }
        if number == MAX_VARIABLES {
            return Err(self.analysis.refuse("it carries too many values"));
        }
        let node = self.draft.graph.add(Kind::Variable(number as u8), ty.lane(), &[])?;
        self.draft.variables.try_push(Pending { home, node, next: node })?;
        Ok(node)
    }

    /// A place that every iteration stores to is a variable, loaded before a strip and stored after it.
    fn declare_memory_variables(&mut self) -> Result {
        let (analysis, f) = (self.analysis, self.analysis.l.f);
        for (number, access) in analysis.accesses.iter().enumerate() {
            if access.is_store
                && analysis.stream(access).evolution == Evolution::Fixed
                && self.variable_at(access).is_none()
            {
                if !access.is_unguarded || !analysis.reach(f[access.value].block).always {
                    return Err(self.analysis.refuse("it stores to one address under a condition"));
                }
                self.declare(Home::Memory(number as u8), f.arg(access.value, 2))?;
            }
        }
        Ok(())
    }

    fn variable_at(&self, access: &Access) -> Option<usize> {
        self.draft.variables.iter().position(|variable| match variable.home {
            Home::Memory(home) => self.analysis.accesses[usize::from(home)].is_at(access),
            Home::Variable(_) | Home::Behind(_) => false,
        })
    }

    fn close_variables(&mut self) -> Result {
        let (analysis, l) = (self.analysis, self.analysis.l);
        for number in 0..self.draft.variables.len() {
            let next = match (self.draft.variables[number].home, analysis.recurrence) {
                (Home::Variable(variable), _) => l.next(variable),
                (Home::Behind(_), Some(recurrence)) => {
                    l.f.args(analysis.accesses[usize::from(recurrence.store)].value)[2]
                }
                _ if self.last_exit == Id::NONE => continue,
                _ => return Err(self.analysis.refuse("it stores to one address and may leave early")),
            };
            self.draft.variables[number].next = self.node(next)?;
        }
        Ok(())
    }

    fn define(&mut self, value: Value, node: Id) {
        if let Some(slot) = self.analysis.l.slot(value) {
            self.nodes[slot] = node;
        }
    }

    fn node(&mut self, value: Value) -> Result<Id> {
        let (value, f, graph) = (self.analysis.resolve(value), self.analysis.l.f, &mut self.draft.graph);
        let lane = f.ty(value).lane();
        if f.ty(value).is_vector() {
            return Err(self.analysis.refuse("it is written with vectors already"));
        }
        Ok(match (f.constant(value), self.analysis.evolution(value)) {
            (Some(bits), _) => graph.constant(lane, bits)?,
            (_, Evolution::Fixed) => graph.add_in(Kind::Fixed(value), lane, &[], range_of(f, value))?,
            (_, Evolution::Linear(_)) => {
                let is_small = self.analysis.small_counters.contains(&value);
                let range = if is_small { Range::new(0, i32::MAX.into()) } else { range_of(f, value) };
                graph.add_in(Kind::Counter(value), lane, &[], range)?
            }
            _ => self.analysis.l.slot(value).map_or(Id::NONE, |slot| self.nodes[slot]),
        })
    }

    fn table_mut(&mut self, block: Block) -> Option<&mut Table> {
        let number = self.analysis.blocks.iter().position(|&other| other == block)?;
        self.block_tables.get_mut(number)
    }

    fn merge(&mut self, param: Value) -> Result {
        let analysis = self.analysis;
        if analysis.resolve(param) == param {
            let mut cases = self.arena.vec();
            for pred in analysis.predecessors(analysis.l.f[param].block) {
                let node = self.node(analysis.l.f.incoming(pred, param))?;
                cases.try_push((self.table_mut(pred).map_or(0, |table| *table), node))?;
            }
            let node = self.draft.merge(&cases)?;
            self.define(param, node);
        }
        Ok(())
    }

    #[inline(never)]
    fn terminator(&mut self, block: Block, table: Table) -> Result {
        let (l, f) = (self.analysis.l, self.analysis.l.f);
        let successors = self.analysis.successors(block);
        let mut tables = [table; 2];
        if let &[then, otherwise] = successors.as_slice() {
            let condition = self.node(f.condition(block))?;
            if l.holds(then) && l.holds(otherwise) {
                let Some(holds) = self.draft.predicates.declare(condition) else {
                    return Err(self.analysis.refuse("it has too many branches"));
                };
                tables = [table & holds, table & !holds];
            } else {
                let leaves = if l.holds(then) { self.draft.graph.not(condition)? } else { condition };
                self.exit(leaves, table, false)?;
            }
        }
        for (&next, table) in successors.iter().zip(&tables) {
            if let Some(known) = self.table_mut(next).filter(|_| next != l.header) {
                *known |= table;
            }
        }
        Ok(())
    }

    /// A vector with a lane that leaves is abandoned from that lane on, so later blocks need not exclude such lanes.
    fn exit(&mut self, leaves: Id, table: Table, is_trap: bool) -> Result {
        let reached = self.mask(table)?;
        let mask = self.draft.graph.and(reached, leaves)?;
        self.last_exit = self.effect(Kind::Exit { is_trap }, Lane::Void, &[mask, self.last_exit], table)?;
        Ok(())
    }

    fn mask(&mut self, table: Table) -> Result<Id> {
        let Draft { predicates, graph, .. } = &mut *self.draft;
        predicates.mask(graph, table)
    }

    fn effect(&mut self, kind: Kind, lane: Lane, operands: &[Id], table: Table) -> Result<Id> {
        let node = self.draft.graph.add(kind, lane, operands)?;
        self.draft.effects.try_push(node)?;
        self.effect_tables.try_push(table)?;
        Ok(node)
    }

    #[inline(never)]
    fn instruction(&mut self, value: Value, table: Table) -> Result {
        let (analysis, f) = (self.analysis, self.analysis.l.f);
        let inst = &f[value];
        let node = match inst.op {
            _ if analysis.is_predictable(value) || analysis.resolve(value) != value => return Ok(()),
            Op::Poll | Op::LazyBox => return Ok(()),
            Op::Check => return self.check(value, table),
            Op::Addressable if analysis.lookups.contains(&value) => return Ok(()),
            Op::Addressable => return Err(self.analysis.refuse("a raw address is not linear in the counter")),
            Op::Store => return self.store(value, table),
            _ if inst.ty.is_vector() => return Err(self.analysis.refuse("it is written with vectors already")),
            Op::Load => self.load(value, table)?,
            Op::DivS | Op::DivU | Op::RemS | Op::RemU if inst.ty.lane() == Lane::I64 => {
                return Err(self.analysis.refuse("it divides 64-bit integers by a variable"));
            }
            // Narrower lanes are divided as floats, so a zero in an idle one does no harm.
            Op::DivS | Op::DivU | Op::RemS | Op::RemU => self.operation(value)?,
            Op::CallHost | Op::CallPure | Op::Allocate => return Err(self.analysis.refuse("it calls the host")),
            op if op.effect() == Effect::Pure && (op.is_lanewise() || op == Op::Bitcast) => self.operation(value)?,
            _ => return Err(self.analysis.refuse("it is written with vectors already")),
        };
        self.define(value, node);
        Ok(())
    }

    fn operation(&mut self, value: Value) -> Result<Id> {
        let (f, inst) = (self.analysis.l.f, self.analysis.l.f[value]);
        let mut operands = arrayvec::ArrayVec::<Id, 3>::new();
        for &arg in f.args(value) {
            operands.push(self.node(arg)?);
        }
        let (graph, lane) = (&mut self.draft.graph, inst.ty.lane());
        Ok(match (inst.op, operands.as_slice()) {
            (Op::Select, &[condition, then, otherwise]) => graph.select(condition, then, otherwise)?,
            (Op::ExtendU, &[truth]) if graph[truth].lane == Lane::Bool => {
                let (one, zero) = (graph.constant(lane, 1)?, graph.constant(lane, 0)?);
                graph.op(Op::Select, lane, &[truth, one, zero])?
            }
            (Op::Eq | Op::Ne, &[a, b]) if graph[a].lane == Lane::Bool => {
                let differ = graph.op(Op::Xor, lane, &[a, b])?;
                if inst.op == Op::Ne { differ } else { graph.not(differ)? }
            }
            _ => graph.op_with(inst.op, lane, &operands, inst.imm)?,
        })
    }

    fn check(&mut self, check: Value, table: Table) -> Result {
        let (analysis, f) = (self.analysis, self.analysis.l.f);
        if analysis.is_open(check) {
            let condition = f.arg(check, 0);
            if f[condition].op == Op::Addressable {
                return Err(self.analysis.refuse("a raw access is under a condition on the counter"));
            }
            let holds = if can_narrow(analysis, condition) {
                self.draft.graph.add(Kind::InRange(condition), Lane::Bool, &[])?
            } else {
                self.node(condition)?
            };
            let fails = self.draft.graph.not(holds)?;
            self.exit(fails, table, true)?;
        }
        Ok(())
    }
}

/// Whether the condition has the shape, and the small stride, that [`narrow_check`](crate::loops::arithmetic::narrow_check) needs.
pub fn can_narrow(analysis: &Analysis, condition: Value) -> bool {
    let f = analysis.l.f;
    let Some([index, limit]) = f.matches(condition, Op::LtU) else { return false };
    let Evolution::Linear(Stride::Known(stride)) = analysis.evolution(index) else { return false };
    f.ty(index).lane() == Lane::I64
        && analysis.is_fixed(limit)
        && range_of(f, limit).is_non_negative()
        && stride.abs() * (STRIP + 2) <= i64::from(i32::MAX)
}
