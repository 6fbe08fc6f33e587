//! A function's flat arrays.

use core::ops::Index;

use super::{Effect, Exit, Op, Successors, Type, eval};
use crate::arena::{Arena, Vec};
use crate::error;
use crate::error::{Error, Site};
use crate::fn_ref::FnRef;
use crate::stop::{Result, Stopped};

/// An instruction, and the value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(pub u32);

impl Value {
    /// Fills tables where there is no value yet.
    pub const NONE: Value = Value(u32::MAX);

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl Block {
    pub const ENTRY: Block = Block(0);
    pub const NONE: Block = Block(u32::MAX);

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

// The operation is read most, and needs no offset if it is first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub block: Block,
    pub imm: i64,
    pub(super) first_arg: u32,
    pub(super) arg_count: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct BlockData {
    /// For a loop's header, where the loop is in the source.
    pub site: Site,
    /// It seldom runs: lay it out of the way, and let it pay for spills.
    pub cold: bool,
    /// It runs long enough, when it does, to afford a jump there and back, so quicker ways can fall through past it.
    pub aside: bool,
    pub terminator: Value,
    /// Its parameters are `order[start..body]`, its body `order[body..end]`, and its terminator `order[end]`.
    pub(super) start: u32,
    pub(super) body: u32,
    pub(super) end: u32,
}

/// What passes must know of a function, but cannot see in its instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// Float reductions may be reordered.
    pub reassoc: bool,
    /// An access may be safe because of a check of its slice, which says nothing of its index.
    pub has_slices: bool,
    /// An access may be safe only because the program is right to make it.
    pub has_unchecked: bool,
    /// Divisions by constants in loops are left for `opt::division`, which will know more of their dividends.
    pub defers_division: bool,
}

/// Instructions are only ever appended. Within a block they run in the order of their numbers, the terminator last.
// In this order, the arrays that are read most have the shortest offsets.
#[repr(C)]
pub struct Function<'a> {
    pub(super) insts: Vec<'a, Inst>,
    pub(super) args: Vec<'a, Value>,
    pub(super) blocks: Vec<'a, BlockData>,
    pub(super) order: Vec<'a, Value>,
    pub(super) uses: Vec<'a, u8>,
    data: Vec<'a, &'a [u8]>,
    /// Room for a table that may turn out to be in `data` already.
    new_table: Vec<'a, u8>,
    pub traits: Traits,
}

impl<'a> Function<'a> {
    pub const MAX_INSTRUCTIONS: usize = 1 << 22;

    /// A function that has only its entry block, with room for `capacity` instructions.
    pub fn new(arena: Arena<'a>, capacity: usize) -> Result<Self> {
        let mut function = Function {
            traits: Traits::default(),
            insts: arena.with_capacity(capacity)?,
            args: arena.with_capacity(2 * capacity)?,
            blocks: arena.with_capacity(capacity / 5)?,
            data: arena.vec(),
            order: arena.vec(),
            uses: arena.vec(),
            new_table: arena.vec(),
        };
        function.new_block()?;
        Ok(function)
    }

    /// Gives back the room that it has not used.
    pub(super) fn shrink(&mut self) -> Result {
        self.blocks.try_shrink()?;
        self.args.try_shrink()?;
        self.insts.try_shrink()
    }

    /// Gives its arrays back before the arena's end.
    pub fn free(self) {
        self.insts.free();
        self.args.free();
        self.blocks.free();
        self.order.free();
        self.uses.free();
    }

    /// Where it grows.
    pub fn arena(&self) -> Arena<'a> {
        self.insts.arena()
    }

    /// See [`Arena::stop`].
    pub fn stop(&self, cause: Error) -> Stopped {
        self.arena().stop(cause)
    }

    pub fn new_block(&mut self) -> Result<Block> {
        self.blocks.try_push(BlockData {
            site: 0,
            cold: false,
            aside: false,
            terminator: Value::NONE,
            start: 0,
            body: 0,
            end: 0,
        })?;
        Ok(Block(self.blocks.len() as u32 - 1))
    }

    /// Appends an instruction exactly as given. Passes write through a [`Builder`](super::Builder) instead.
    pub fn append(&mut self, block: Block, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value> {
        if self.insts.len() >= Self::MAX_INSTRUCTIONS || self.args.len() >= 8 * Self::MAX_INSTRUCTIONS {
            return Err(self.stop(error!(LimitExceeded, "the function has too many instructions")));
        }
        let (value, first_arg) = (Value(self.insts.len() as u32), self.args.len() as u32);
        for &arg in args {
            self.args.try_push(arg)?;
        }
        self.insts.try_push(Inst { op, ty, block, imm, first_arg, arg_count: args.len() as u32 })?;
        if op.effect() == Effect::Ends {
            self.blocks[block.index()].terminator = value;
        }
        Ok(value)
    }

    /// The immediate of a `Branch` to these blocks.
    pub fn branch_imm(then: Block, otherwise: Block) -> i64 {
        i64::from(otherwise.0) << 32 | i64::from(then.0)
    }

    /// The immediate that names these bytes. Equal tables that are made close together share one.
    pub fn intern(&mut self, bytes: &[u8]) -> Result<i64> {
        const WINDOW: usize = 32;
        if let Some(age) = self.data.iter().rev().take(WINDOW).position(|&old| old == bytes) {
            return Ok((self.data.len() - 1 - age) as i64);
        }
        self.data.try_push(self.arena().copy(bytes)?)?;
        Ok(self.data.len() as i64 - 1)
    }

    /// Interns `count` little-endian numbers of `size` bytes.
    pub fn intern_lanes(&mut self, count: u32, size: u32, lane: FnRef<u32, i64>) -> Result<i64> {
        let mut table = core::mem::replace(&mut self.new_table, self.insts.arena().vec());
        table.clear();
        table.try_reserve((count * size) as usize + size_of::<i64>())?;
        for number in 0..count {
            table.try_extend_from_slice(&lane.call(number).to_le_bytes())?;
            table.truncate(((number + 1) * size) as usize);
        }
        let imm = self.intern(&table);
        self.new_table = table;
        imm
    }

    /// The table of a `Lanes` or a `Shuffle`.
    pub fn data(&self, value: Value) -> &'a [u8] {
        self.table(self[value].imm)
    }

    /// The table that an immediate names.
    pub fn table(&self, imm: i64) -> &'a [u8] {
        self.data[imm as usize]
    }

    /// The lane numbers of a `Shuffle`.
    pub fn pattern(&self, shuffle: Value) -> impl ExactSizeIterator<Item = u32> + Clone + use<'a> {
        self.data(shuffle).as_chunks().0.iter().map(|&pair| u32::from(u16::from_le_bytes(pair)))
    }

    /// The normalized bits of each lane of a `Lanes`.
    pub fn lane_values(&self, lanes: Value) -> impl ExactSizeIterator<Item = i64> + Clone + use<'a> {
        let (lane, data) = (self.ty(lanes).lane(), self.data(lanes));
        (0..self.ty(lanes).lanes()).map(move |k| lane.normalize(eval::table_entry(data, lane.bytes(), k)))
    }

    /// The normalized bits of lane `k` of a `Const` or a `Lanes`.
    pub fn lane_value(&self, constant: Value, k: u32) -> i64 {
        let lane = self.ty(constant).lane();
        self.constant(constant)
            .unwrap_or_else(|| lane.normalize(eval::table_entry(self.data(constant), lane.bytes(), k)))
    }

    /// The operands that an instruction hands to the host if it takes its exit.
    pub fn state(&self, value: Value) -> &[Value] {
        &self.args(value)[self.own_args(value).len()..]
    }

    /// The operands that come before its state.
    pub fn own_args(&self, value: Value) -> &[Value] {
        let (inst, args) = (&self[value], self.args(value));
        if inst.op.has_exit() { args.get(..Exit::unpack(inst.imm).state_at.into()).unwrap_or(args) } else { args }
    }

    pub fn is_finished(&self) -> bool {
        !self.uses.is_empty()
    }

    /// Every instruction by its number, but for the dead ones of a finished function.
    pub fn values(&self) -> impl Iterator<Item = Value> + Clone {
        (0..self.insts.len() as u32).map(Value).filter(|&value| self.is_live(value))
    }

    fn is_live(&self, value: Value) -> bool {
        self.uses.get(value.index()) != Some(&0) || self[value].op.effect() >= Effect::Ordered
    }

    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn block_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self[value];
        &self.args[inst.first_arg as usize..][..inst.arg_count as usize]
    }

    pub fn arg(&self, value: Value, position: usize) -> Value {
        self.args(value)[position]
    }

    /// What the terminator of `block` takes: the arguments of a `Jump`, or the condition of a `Branch`.
    pub fn passed(&self, block: Block) -> &[Value] {
        self.args(self[block].terminator)
    }

    /// The condition of the `Branch` that ends `block`.
    pub fn condition(&self, block: Block) -> Value {
        self.arg(self[block].terminator, 0)
    }

    /// What the `Jump` that ends `from` passes to `param`.
    pub fn incoming(&self, from: Block, param: Value) -> Value {
        self.arg(self[from].terminator, self[param].imm as usize)
    }

    /// The operation that ends `block`.
    pub fn ending(&self, block: Block) -> Op {
        self[self[block].terminator].op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// The operands of `value`, if it is an `op` with `N` of them.
    #[inline(always)]
    pub fn matches<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.operands_if(value, op).copied()
    }

    #[inline]
    fn operands_if<const N: usize>(&self, value: Value, op: Op) -> Option<&[Value; N]> {
        if self[value].op == op { self.args(value).as_array() } else { None }
    }

    /// The normalized bits of a `Const`.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<i64> {
        (self[value].op == Op::Const).then_some(self[value].imm)
    }

    /// For a `Branch`, the block for a true condition comes first.
    #[inline]
    pub fn successors(&self, block: Block) -> Successors {
        match self.insts.get(self[block].terminator.index()) {
            Some(&Inst { op: Op::Jump, imm, .. }) => Successors([Block(imm as u32), Block::NONE]),
            Some(&Inst { op: Op::Branch, imm, .. }) => Successors([Block(imm as u32), Block((imm >> 32) as u32)]),
            _ => Successors::NONE,
        }
    }

    /// The live parameters of a block. This and what follows hold once the function is finished.
    #[inline]
    pub fn params(&self, block: Block) -> &[Value] {
        &self.order[self[block].start as usize..self[block].body as usize]
    }

    /// The live instructions of a block, without its parameters and its terminator.
    #[inline]
    pub fn body(&self, block: Block) -> &[Value] {
        &self.order[self[block].body as usize..self[block].end as usize]
    }

    /// Its body, and then its terminator.
    pub fn instructions(&self, block: Block) -> &[Value] {
        &self.order[self[block].body as usize..self[block].end as usize + 1]
    }

    /// Its parameters, its body and its terminator.
    pub fn values_of(&self, block: Block) -> &[Value] {
        &self.order[self[block].start as usize..self[block].end as usize + 1]
    }

    /// How many operands of live instructions are `value`, up to 255.
    pub fn use_count(&self, value: Value) -> u8 {
        self.uses[value.index()]
    }
}

impl Index<Value> for Function<'_> {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl Index<Block> for Function<'_> {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}
