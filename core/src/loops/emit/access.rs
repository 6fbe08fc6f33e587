//! The loads and stores of a piece whose lanes lie side by side, and those that go by an index.

use arrayvec::ArrayVec;

use super::body::{Body, concat, mask_as_lanes, part};
use crate::ir::{Address, Lane, Op, Type, Value};
use crate::loops::analysis::Access;
use crate::loops::plan::{Layout, Placed};
use crate::loops::recipe::Node;
use crate::stop::Result;

#[derive(Clone, Copy)]
pub enum Transfer {
    Load(Type),
    Store(Value),
}

impl Body<'_, '_, '_, '_, '_> {
    pub fn describe(&self, number: usize) -> (Access, Layout) {
        (self.strip.analysis.accesses[number], self.plan.layouts[number])
    }

    /// Emits a load or store whose lowest address is `skip` elements past the lowest of the access in `chunk`.
    pub fn touch(
        &mut self,
        number: usize,
        chunk: usize,
        skip: i64,
        transfer: Transfer,
        mask: Option<Value>,
    ) -> Result<Value> {
        let (access, layout) = self.describe(number);
        let lowest = if layout.stride < 0 { i64::from(self.chunk_lanes() - 1) * layout.stride } else { 0 };
        let offset = i64::from(access.offset) + lowest + skip * i64::from(access.ty.bytes());
        let stride = self.e.b.i64(layout.stride)?;
        let [base, index] = self.e.locate(self.strip, access.stream, self.chunks[chunk], stride)?;
        let address = Address { streaming: self.run.is_streaming && access.is_store, ..Address::at(offset as i32) };
        let mut args = ArrayVec::<Value, 4>::new();
        args.try_extend_from_slice(&[base, index])?;
        let (op, ty) = match transfer {
            Transfer::Load(ty) => (Op::Load, ty),
            Transfer::Store(value) => {
                args.push(value);
                (Op::Store, Type::VOID)
            }
        };
        args.extend(mask);
        self.e.b.emit(op, ty, &args, address.pack())
    }

    /// Turns one chunk from the order of its lanes to that of memory, or back.
    fn oriented(&mut self, vector: Value, layout: Layout) -> Result<Value> {
        let (lanes, b) = (self.chunk_lanes(), &mut *self.e.b);
        if !self.plan.is_reversed(layout) {
            return Ok(vector);
        }
        if !b.ty(vector).is_mask() {
            return b.shuffle(vector, vector, lanes, &|lane| lanes - 1 - lane);
        }
        let numbers = mask_as_lanes(b, vector)?;
        let numbers = self.oriented(numbers, layout)?;
        self.e.b.binary_const(Op::LtS, numbers, 0)
    }

    /// The lanes of a chunk that a dense access touches, in the order of memory.
    fn dense_mask(&mut self, node: &Node, layout: Layout, ty: Type, chunk: usize) -> Result<Option<Value>> {
        let mut own = None;
        if let Some(mask) = node.args[0].present() {
            let mask = self.value(mask)?;
            let mask = self.fit(mask, ty)?;
            let mask = part(self.e.b, mask, ty.lanes(), chunk as u32)?;
            own = Some(self.oriented(mask, layout)?);
        }
        let live = self.within_count(ty, layout.stride > 0)?;
        self.both(own, live)
    }

    #[inline(never)]
    pub fn load(&mut self, number: usize, node: &Node) -> Result<Value> {
        let (access, layout) = self.describe(number);
        let is_stored = |other: &Access| other.is_store && other.is_at(&access);
        if let Some(relayed) = self.relay.incoming.filter(|_| self.strip.analysis.accesses.iter().any(is_stored)) {
            return Ok(relayed);
        }
        if node.args[1].present().is_some() {
            self.test_exits()?;
        }
        let (ty, mut chunks) = (access.ty.with_lanes(self.chunk_lanes()), ArrayVec::<Value, 4>::new());
        for chunk in 0..self.chunks.len() {
            chunks.push(if let Placed::Record { .. } = layout.placed {
                self.load_field(number, chunk)?
            } else {
                let mask = self.dense_mask(node, layout, ty, chunk)?;
                let loaded = self.touch(number, chunk, 0, Transfer::Load(ty), mask)?;
                self.oriented(loaded, layout)?
            });
        }
        self.concat(&chunks)
    }

    pub fn gather(&mut self, number: usize, node: &Node) -> Result<Value> {
        self.test_exits()?;
        let (gather, ty) = (self.plan.recipe.gathers[number], self.ty(node.lane));
        // A plan with a gather has only whole pieces.
        let mask = match node.args[0].present() {
            Some(mask) => self.value(mask).and_then(|mask| self.fit(mask, ty))?,
            None => self.e.b.make_const(ty.condition(), 1)?,
        };
        let args = [self.e.first(self.strip, gather.base)?, mask, self.value(node.args[2])?];
        self.e.b.emit(Op::Gather, ty, &args, gather.address.pack())
    }

    /// Each group of the table is looked up by the low four bits of the index, and the other bits choose among the results.
    pub fn look_up(&mut self, number: usize, groups: u8, node: &Node) -> Result<Value> {
        let (gather, indices) = (self.plan.recipe.gathers[number], self.value(node.args[2])?);
        let (base, lanes) = (self.e.first(self.strip, gather.base)?, self.lanes.min(self.plan.register_bits / 8));
        let (b, mut registers) = (&mut *self.e.b, ArrayVec::<Value, 8>::new());
        for register in 0..self.lanes / lanes {
            let index = part(b, indices, lanes, register)?;
            let (low, mut picks) = (b.binary_const(Op::And, index, 15)?, ArrayVec::<Value, 5>::new());
            for group in 0..u32::from(groups).next_power_of_two() {
                let table = b.load(
                    Type::new(Lane::I8, 16),
                    base,
                    gather.address.offset + 16 * group.min(u32::from(groups) - 1) as i32,
                )?;
                let table = b.shuffle(table, table, lanes, &|lane| lane % 16)?;
                let mut pick = b.binary(Op::Lookup, table, low)?;
                for bit in 0..group.trailing_ones() {
                    let is_set = b.binary_const(Op::And, index, 16 << bit)?;
                    let is_clear = b.binary_const(Op::Eq, is_set, 0)?;
                    pick = b.select(is_clear, picks.pop().unwrap_or(pick), pick)?;
                }
                picks.try_push(pick)?;
            }
            registers.try_push(picks[0])?;
        }
        concat(b, &registers)
    }

    pub fn store(&mut self, number: usize, node: &Node, time: usize) -> Result {
        if self.relay.is_followed {
            self.relay.incoming = Some(self.value(node.args[2])?);
            return Ok(());
        }
        self.test_exits()?;
        let (access, layout) = self.describe(number);
        match layout.placed {
            _ if layout.is_by_lanes => return self.store_by_lanes(number, node),
            Placed::Compressed => return self.compress(number, node),
            Placed::Record { .. } if usize::from(layout.time) != time => return Ok(()),
            Placed::Record { .. } => return self.store_records(number),
            _ => {}
        }
        let (ty, values) = (access.ty.with_lanes(self.chunk_lanes()), self.value(node.args[2])?);
        for chunk in 0..self.chunks.len() {
            let value = part(self.e.b, values, ty.lanes(), chunk as u32)?;
            let (value, mask) = (self.oriented(value, layout)?, self.dense_mask(node, layout, ty, chunk)?);
            self.touch(number, chunk, 0, Transfer::Store(value), mask)?;
        }
        Ok(())
    }
}
