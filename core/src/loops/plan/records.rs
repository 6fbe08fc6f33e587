//! Records whose fields are all computed alike, as in a loop that arrives unrolled, or one over the channels of a pixel.
//!
//! Lane-wise operations commute with interleaving. So if each stored field is the same tree of operations, over the same
//! field of loaded records and over uniform values, that tree can work on the records as they lie in memory.

use arrayvec::ArrayVec;

use super::layout::{Layout, Placed};
use crate::ir::Lane;
use crate::loops::analysis::Analysis;
use crate::loops::recipe::{Graph, Id, Kind, Recipe};

/// How many nodes a tree may have. Shared ones count each time.
const BUDGET: u32 = 32;

pub type Fields = ArrayVec<Id, 8>;

/// The stores of one record, by field. `Id::NONE` stands for no store, or for no condition.
pub struct Group {
    pub values: Fields,
    pub masks: Fields,
}

impl Group {
    /// The group of the store with this number.
    pub fn of(recipe: &Recipe, layouts: &[Layout], number: usize) -> Group {
        let fields = if let Placed::Record { fields, .. } = layouts[number].placed { fields } else { 0 };
        let mut none = Fields::from([Id::NONE; 8]);
        none.truncate(fields.into());
        let mut group = Group { values: none.clone(), masks: none };
        for node in recipe.nodes() {
            if let Kind::Store(other) = node.kind
                && let Layout { placed: Placed::Record { field, .. }, time, .. } = layouts[usize::from(other)]
                && time == layouts[number].time
            {
                (group.masks[usize::from(field)], group.values[usize::from(field)]) = (node.args[0], node.args[2]);
            }
        }
        group
    }
}

/// What the nodes at one place of all the fields' trees have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rolled {
    Uniform,
    Loads,
    Operation,
    Nothing,
}

impl Rolled {
    pub fn of(graph: &Graph, by_field: &[Id]) -> Rolled {
        let first = graph[by_field[0]];
        let all = |test: &dyn Fn(Id) -> bool| by_field.iter().all(|&id| graph[id].lane == first.lane && test(id));
        match first.kind {
            _ if first.lane != Lane::Bool && all(&|id| graph[id].is_uniform) => Rolled::Uniform,
            Kind::Load(_) if all(&|id| matches!(graph[id].kind, Kind::Load(_))) => Rolled::Loads,
            Kind::Op(_) if all(&|id| graph[id].kind == first.kind) => Rolled::Operation,
            _ => Rolled::Nothing,
        }
    }

    pub fn operands(graph: &Graph, by_field: &[Id], position: usize) -> Fields {
        by_field.iter().map(|&id| graph[id].args[position]).collect()
    }
}

/// Marks the groups of stores that can be computed as they lie.
pub(super) fn roll(analysis: &Analysis, recipe: &Recipe, layouts: &mut [Layout]) {
    for number in 0..layouts.len() {
        if analysis.accesses[number].is_store && matches!(layouts[number].placed, Placed::Record { .. }) {
            let (values, stride) = (Group::of(recipe, layouts, number).values, layouts[number].stride);
            let tree = Tree { analysis, graph: &recipe.graph, layouts, rises: stride > 0 };
            layouts[number].is_rolled = !values.contains(&Id::NONE) && tree.is_alike(&values, &mut { BUDGET });
        }
    }
}

struct Tree<'t> {
    analysis: &'t Analysis<'t>,
    graph: &'t Graph<'t>,
    layouts: &'t [Layout],
    rises: bool,
}

impl Tree<'_> {
    fn is_alike(&self, by_field: &[Id], budget: &mut u32) -> bool {
        let Some(rest) = budget.checked_sub(1) else { return false };
        *budget = rest;
        match Rolled::of(self.graph, by_field) {
            Rolled::Uniform => true,
            Rolled::Loads => self.is_one_record(by_field),
            Rolled::Operation => (0..self.graph[by_field[0]].operands().count())
                .all(|position| self.is_alike(&Rolled::operands(self.graph, by_field, position), budget)),
            Rolled::Nothing => false,
        }
    }

    /// Whether the loads read all the fields of one record, in order. No store comes between them, as records are stored last.
    fn is_one_record(&self, by_field: &[Id]) -> bool {
        let number = |id: Id| if let Kind::Load(number) = self.graph[id].kind { usize::from(number) } else { 0 };
        let (first, fields) = (&self.analysis.accesses[number(by_field[0])], by_field.len() as u8);
        (0..).zip(by_field).all(|(field, &id)| {
            let (access, layout) = (&self.analysis.accesses[number(id)], self.layouts[number(id)]);
            layout.placed == Placed::Record { fields, field, used: u8::MAX >> (8 - fields) }
                && (layout.stride > 0) == self.rises
                && (access.stream, access.offset)
                    == (first.stream, first.offset + i32::from(field) * access.ty.bytes() as i32)
        })
    }
}
