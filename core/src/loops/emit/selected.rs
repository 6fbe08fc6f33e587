//! Stores of chosen lanes: moved together behind a cursor, or one at a time where the target has no better way.

use super::body::{Body, part};
use crate::ir::{Address, Builder, Op, Type, Value};
use crate::loops::analysis::{Access, Evolution};
use crate::loops::recipe::{Home, Node};
use crate::stop::Result;

impl Body<'_, '_, '_, '_, '_> {
    /// The slot of the cursor that a store follows. It counts the elements that the strip has passed.
    fn cursor_slot(&self, access: &Access) -> Option<usize> {
        let Evolution::Cursor { variable, .. } = self.strip.analysis.stream(access).evolution else { return None };
        let number = self.plan.recipe.carried.iter().position(|carried| carried.home == Home::Variable(variable))?;
        Some(self.plan.slot(number))
    }

    /// Register by register, moves the chosen lanes together and stores exactly those. If the store has no condition,
    /// each lane that the cursor does not move past is overwritten by the next, so only the last such lane shows.
    pub fn compress(&mut self, number: usize, node: &Node) -> Result {
        let ((access, _), values) = (self.describe(number), self.value(node.args[2])?);
        let Some(slot) = self.cursor_slot(&access) else { return Ok(()) };
        let ty = access.ty.with_lanes(self.lanes.min(self.plan.register_bits / access.ty.bits()));
        let (moves, fresh) = (self.value(node.args[1])?, self.fresh(self.e.b.ty(values))?);
        let moves = self.fit(moves, ty)?;
        let (moves, base) =
            (self.both(Some(moves), fresh)?.unwrap_or(moves), self.e.stream_start(self.strip, access.stream)?);
        let shows = if node.args[0].present().is_some() { moves } else { self.or_last(moves)? };
        let (b, address, mut cursor) = (&mut *self.e.b, indexed(&access, access.offset), self.state[slot]);
        for register in 0..self.lanes / ty.lanes() {
            let (mask, value) = (part(b, shows, ty.lanes(), register)?, part(b, values, ty.lanes(), register)?);
            let (packed, count) = (b.emit(Op::Compress, ty, &[mask, value], 0)?, count_set(b, mask)?);
            let first = b.typed(Op::Prefix, ty.condition(), count)?;
            b.emit(Op::Store, Type::VOID, &[base, cursor, packed, first], address)?;
            let moved = part(b, moves, ty.lanes(), register)?;
            let moved = count_set(b, moved)?;
            cursor = b.binary(Op::Add, cursor, moved)?;
        }
        self.after[slot] = cursor;
        Ok(())
    }

    /// Adds the fresh lane of the run's last iteration.
    fn or_last(&mut self, mask: Value) -> Result<Value> {
        let lane = self.e.b.ty(mask).as_int().lane();
        let (end, one) = (self.e.b.binary(Op::Add, self.run.start, self.run.len)?, self.e.b.i64(1)?);
        let last = self.e.b.binary(Op::Sub, end, one)?;
        let (positions, fresh) = (self.positions(lane, last)?, self.fresh(self.e.b.ty(mask))?);
        let is_last = self.e.b.binary_const(Op::Eq, positions, 0)?;
        let is_last = self.both(Some(is_last), fresh)?.unwrap_or(is_last);
        self.e.b.binary(Op::Or, mask, is_last)
    }

    /// Puts the values in the frame, and copies those of the mask's lanes out in a loop over its bits. That loop's end
    /// is the one branch that the data decides, where scalar code has one for each lane.
    ///
    /// The piece has no idle lanes: a plan with masked pieces never stores by lanes.
    pub fn store_by_lanes(&mut self, number: usize, node: &Node) -> Result {
        let ((access, layout), mask) = (self.describe(number), self.value(node.args[0])?);
        let (bits, slot) = (self.iteration_bits(mask)?, self.cursor_slot(&access));
        let (cursor, base) = match slot {
            Some(slot) => (self.state[slot], self.e.stream_start(self.strip, access.stream)?),
            None => {
                let stride = self.e.b.i64(layout.stride)?;
                let [base, index] = self.e.locate(self.strip, access.stream, self.run.start, stride)?;
                (self.e.b.i64(0)?, self.e.b.binary(Op::Add, base, index)?)
            }
        };
        let (done, any) = (self.e.b.new_block(&[Type::I64])?, self.e.b.binary_const(Op::Ne, bits, 0)?);
        self.e.b.require(any, done, &[cursor])?;
        let stage = self.stage(&access, node)?;
        let (params, header) = (self.e.begin_loop(&[bits, cursor])?, self.e.b.current());
        let (b, bits, cursor) = (&mut *self.e.b, params[0], params[1]);
        let lane = b.unary(Op::Ctz, bits)?;
        let value = b.emit(Op::Load, access.ty, &[stage, lane], indexed(&access, 0))?;
        let place = if slot.is_some() { cursor } else { lane };
        b.emit(Op::Store, Type::VOID, &[base, place, value], indexed(&access, access.offset))?;
        let (below, cursor) = (b.binary_const(Op::Add, bits, -1)?, b.binary_const(Op::Add, cursor, 1)?);
        let rest = b.binary(Op::And, bits, below)?;
        let is_done = b.binary_const(Op::Eq, rest, 0)?;
        b.require(is_done, header, &[rest, cursor])?;
        b.jump(done, &[cursor])?;
        b.start(done);
        if let Some(slot) = slot {
            self.after[slot] = b.params(done)[0];
        }
        Ok(())
    }

    /// The address of an array in the frame that has the stored value of each of the run's iterations.
    fn stage(&mut self, access: &Access, store: &Node) -> Result<Value> {
        let (values, lanes) = (self.value(store.args[2])?, self.chunk_lanes());
        let b = &mut *self.e.b;
        let stage = b.emit(Op::StackArea, Type::I64, &[], b.ty(values).bytes().into())?;
        for (chunk, &start) in self.chunks.iter().enumerate() {
            let (value, skip) = (part(b, values, lanes, chunk as u32)?, b.binary(Op::Sub, start, self.run.start)?);
            b.emit(Op::Store, Type::VOID, &[stage, skip, value], indexed(access, 0))?;
        }
        Ok(stage)
    }
}

/// The immediate of an access whose index counts elements like those of `access`.
fn indexed(access: &Access, offset: i32) -> i64 {
    Address { shift: access.ty.bytes().ilog2() as u8, ..Address::at(offset) }.pack()
}

fn count_set(b: &mut Builder, mask: Value) -> Result<Value> {
    let bits = b.typed(Op::MaskBits, Type::I64, mask)?;
    b.unary(Op::Popcount, bits)
}
