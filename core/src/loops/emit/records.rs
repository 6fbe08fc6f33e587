//! The loads and stores of a piece whose lanes are fields of records.

use arrayvec::ArrayVec;

use super::access::Transfer;
use super::body::{Body, concat, mask_as_lanes, part};
use crate::ir::{Builder, Lane, Op, Type, Value};
use crate::loops::plan::{Group, Piece, Placed, Rolled, run_of};
use crate::loops::recipe::{Id, Kind};
use crate::stop::Result;

/// How the records of a chunk are cut into vectors.
#[derive(Clone, Copy)]
struct Records {
    fields: u32,
    /// The field of the access at hand, and a bit for each that its group touches.
    field: u32,
    used: u8,
    /// In a chunk.
    lanes: u32,
    /// Records lie in memory in the opposite order to their lanes.
    is_reversed: bool,
}

impl Records {
    /// A lane's record, or a record's lane.
    fn counterpart(self, number: u32) -> u32 {
        if self.is_reversed { self.lanes - 1 - number } else { number }
    }

    /// The fields after the last that is used. Those of the last record may lie outside the segment.
    fn trailing(self) -> u32 {
        self.fields - (8 - self.used.leading_zeros())
    }

    fn elements(self) -> u32 {
        self.fields * self.lanes - self.trailing()
    }
}

/// A vector for each of some fields, end to end in two halves, to be shuffled into records.
struct Columns {
    halves: [Value; 2],
    /// By field.
    places: [u32; 8],
}

impl Columns {
    /// `by_field` has `Value::NONE` for the fields that are left out.
    fn new(b: &mut Builder, by_field: &[Value]) -> Result<Columns> {
        let (mut vectors, mut places) = (ArrayVec::<Value, 8>::new(), [0; 8]);
        for (place, &vector) in places.iter_mut().zip(by_field).filter(|(_, vector)| **vector != Value::NONE) {
            *place = vectors.len() as u32;
            vectors.push(vector);
        }
        while !vectors.len().is_power_of_two() || vectors.len() < 2 {
            vectors.push(vectors[0]);
        }
        let (low, high) = vectors.split_at(vectors.len() / 2);
        Ok(Columns { halves: [concat(b, low)?, concat(b, high)?], places })
    }

    /// `lanes` elements from number `first` on, of records that have the first `fields` fields.
    fn rows(&self, b: &mut Builder, records: Records, fields: u32, first: u32, lanes: u32) -> Result<Value> {
        b.shuffle(self.halves[0], self.halves[1], lanes, &|lane| {
            let (record, field) = ((first + lane) / fields, (first + lane) % fields);
            self.places[field as usize] * records.lanes + records.counterpart(record)
        })
    }
}

impl Body<'_, '_, '_, '_, '_> {
    fn records_of(&self, number: usize) -> Records {
        let (layout, lanes) = (self.plan.layouts[number], self.chunk_lanes());
        let (fields, field, used) =
            if let Placed::Record { fields, field, used } = layout.placed { (fields, field, used) } else { (1, 0, 1) };
        Records { fields: fields.into(), field: field.into(), used, lanes, is_reversed: self.plan.is_reversed(layout) }
    }

    /// For a masked piece, the elements of its records that are live and not trailing.
    fn live_elements(&mut self, records: Records, number: usize) -> Result<Option<Value>> {
        if !matches!(self.run.piece, Piece::Masked { .. }) {
            return Ok(None);
        }
        let ((access, layout), b) = (self.describe(number), &mut *self.e.b);
        let ty = access.ty.with_lanes(records.fields.next_power_of_two() * records.lanes);
        let (live, all) = (
            b.binary_const(Op::Mul, self.run.len, records.fields.into())?,
            b.i64((records.fields * records.lanes).into())?,
        );
        if (layout.stride > 0) != self.is_late {
            // A run that an exit has cut to nothing has no trailing fields.
            let end = b.binary_const(Op::Add, live, -i64::from(records.trailing()))?;
            let end = if self.plan.leaves_early() { b.binary_const(Op::MaxS, end, 0)? } else { end };
            return b.typed(Op::Prefix, ty.condition(), end).map(Some);
        }
        let (idle, end) = (b.binary(Op::Sub, all, live)?, b.i64(records.elements().into())?);
        let (idle, inside) = (b.typed(Op::Prefix, ty.condition(), idle)?, b.typed(Op::Prefix, ty.condition(), end)?);
        let busy = b.unary(Op::Not, idle)?;
        b.binary(Op::And, busy, inside).map(Some)
    }

    /// The loads are the same for all fields of a group, so the builder makes them once. Without a mask, those that
    /// would pass the last used element are pulled back to it.
    #[inline(never)]
    pub fn load_field(&mut self, number: usize, chunk: usize) -> Result<Value> {
        let records = self.records_of(number);
        let (lanes, live) = (records.lanes, self.live_elements(records, number)?);
        let ty = self.describe(number).0.ty.with_lanes(lanes);
        let start = |vector: u32| {
            if live.is_some() { vector * lanes } else { (vector * lanes).min(records.elements() - lanes) }
        };
        let mut vectors = ArrayVec::<Value, 8>::new();
        for vector in (0..records.fields.next_power_of_two()).map(|vector| vector.min(records.fields - 1)) {
            let mask = live.map(|live| part(self.e.b, live, lanes, vector)).transpose()?;
            let skip = i64::from(start(vector)) - i64::from(records.field);
            vectors.push(self.touch(number, chunk, skip, Transfer::Load(ty), mask)?);
        }
        if let Some(whole) = self.records.get_mut(number) {
            whole[chunk] = concat(self.e.b, &vectors)?;
        }
        let (low, high) = vectors.split_at(vectors.len() / 2);
        let (low, high) = (concat(self.e.b, low)?, concat(self.e.b, high)?);
        self.e.b.shuffle(low, high, lanes, &|lane| {
            let element = records.counterpart(lane) * records.fields + records.field;
            element / lanes * lanes + element - start(element / lanes)
        })
    }

    /// Makes all the stores of the group that number `number` is the last of.
    pub fn store_records(&mut self, number: usize) -> Result {
        let ((access, layout), records) = (self.describe(number), self.records_of(number));
        let (group, ty) =
            (Group::of(&self.plan.recipe, self.plan.layouts, number), access.ty.with_lanes(records.lanes));
        for chunk in 0..self.chunks.len() {
            let values = self.columns(&group.values, chunk, &|_, value| Ok(value))?;
            if let Some(run) = run_of(layout.placed, &access, self.plan.has_masks) {
                self.store_runs(number, chunk, &values, run)?;
                continue;
            }
            let (conditions, live) = (self.conditions(&group, chunk, ty)?, self.live_elements(records, number)?);
            for vector in 0..records.fields {
                let first = vector * records.lanes;
                let value = if layout.is_rolled {
                    self.rolled(number, &group.values, chunk, vector)?
                } else {
                    values.rows(self.e.b, records, records.fields, first, records.lanes)?
                };
                let written = self.written(records, conditions.as_ref(), first, ty)?;
                let live = live.map(|live| part(self.e.b, live, records.lanes, vector)).transpose()?;
                let mask = self.both(written, live)?;
                self.touch(number, chunk, i64::from(first) - i64::from(records.field), Transfer::Store(value), mask)?;
            }
        }
        Ok(())
    }

    /// One chunk of what `column` makes of each node that is present.
    fn columns(
        &mut self,
        by_field: &[Id],
        chunk: usize,
        column: &dyn Fn(&mut Self, Value) -> Result<Value>,
    ) -> Result<Columns> {
        let (mut vectors, lanes) = ([Value::NONE; 8], self.chunk_lanes());
        for (vector, &id) in vectors.iter_mut().zip(by_field).filter(|(_, id)| id.present().is_some()) {
            let value = self.value(id)?;
            let value = column(self, value)?;
            *vector = part(self.e.b, value, lanes, chunk as u32)?;
        }
        Columns::new(self.e.b, &vectors)
    }

    /// The masks of the conditional stores, as lanes like those of `ty`, and a bit for each field that has one.
    fn conditions(&mut self, group: &Group, chunk: usize, ty: Type) -> Result<Option<(Columns, u8)>> {
        let fields = group.masks.iter().rfold(0, |fields, mask| fields << 1 | u8::from(mask.present().is_some()));
        let as_lanes = |body: &mut Self, mask: Value| body.fit(mask, ty).and_then(|mask| mask_as_lanes(body.e.b, mask));
        (fields != 0).then(|| Ok((self.columns(&group.masks, chunk, &as_lanes)?, fields))).transpose()
    }

    /// Which of the elements from `first` on the program writes, or `None` for all.
    fn written(
        &mut self,
        records: Records,
        conditions: Option<&(Columns, u8)>,
        first: u32,
        ty: Type,
    ) -> Result<Option<Value>> {
        let b = &mut *self.e.b;
        let pattern = |b: &mut Builder, fields: u8| {
            b.lanes(ty.as_int(), &|lane| -i64::from(fields >> ((first + lane) % records.fields) & 1))
        };
        let lanes = match conditions {
            None if records.used.trailing_ones() == records.fields => return Ok(None),
            None => pattern(b, records.used)?,
            Some((masks, fields)) => {
                let (conditional, certain) = (pattern(b, *fields)?, pattern(b, records.used & !fields)?);
                let masks = masks.rows(b, records, records.fields, first, records.lanes)?;
                let chosen = b.binary(Op::And, masks, conditional)?;
                b.binary(Op::Or, chosen, certain)?
            }
        };
        b.binary_const(Op::LtS, lanes, 0).map(Some)
    }

    /// Stores the first `run` fields of each record as one integer.
    #[inline(never)]
    fn store_runs(&mut self, number: usize, chunk: usize, values: &Columns, run: u32) -> Result {
        let (records, element) = (self.records_of(number), self.describe(number).0.ty);
        let runs = values.rows(self.e.b, records, run, 0, run * records.lanes)?;
        let runs = self.e.b.emit(Op::Bitcast, Type::new(Lane::int(run * element.bits()), records.lanes), &[runs], 0)?;
        for record in 0..records.lanes {
            let value = part(self.e.b, runs, 1, record)?;
            let skip = i64::from(record * records.fields) - i64::from(records.field);
            self.touch(number, chunk, skip, Transfer::Store(value), None)?;
        }
        Ok(())
    }

    /// Number `vector` of the records whose fields are these nodes, computed as the records lie in memory.
    fn rolled(&mut self, store: usize, by_field: &[Id], chunk: usize, vector: u32) -> Result<Value> {
        let (graph, records) = (&self.plan.recipe.graph, self.records_of(store));
        let (node, lanes) = (graph[by_field[0]], records.lanes);
        match (Rolled::of(graph, by_field), node.kind) {
            (Rolled::Uniform, _) => {
                let scalar =
                    |lane: u32| self.values[by_field[((vector * lanes + lane) % records.fields) as usize].index()];
                let scalars = self.e.arena.collect((0..lanes).map(scalar))?;
                self.e.b.emit(Op::Build, Type::new(node.lane, lanes), &scalars, 0)
            }
            (_, Kind::Load(load)) => part(self.e.b, self.records[usize::from(load)][chunk], lanes, vector),
            _ => {
                let mut args = ArrayVec::<Value, 3>::new();
                for position in 0..node.operands().count() {
                    args.push(self.rolled(store, &Rolled::operands(graph, by_field, position), chunk, vector)?);
                }
                self.lanewise(&node, &mut args)
            }
        }
    }
}
