//! Finds the innermost loops that are small enough to plan, and the values that outlive each.

use crate::arena::{Arena, Vec, sort_by_key};
use crate::ir::{Block, Cfg, Function, Op, Successors, Value, Walk};
use crate::stop::Result;

/// The budget of the analyses, which take quadratic time in places.
const MAX_VALUES: u32 = 600;
/// A plan is many times the size of its loop, so only loops among this many values get one.
const MAX_TOTAL: u32 = 50_000;

#[derive(Clone, Copy)]
struct Entry {
    /// The next block of the same loop.
    next: Block,
    /// The rest is for headers.
    last: Block,
    /// Its loop's blocks are `Forest::members[first_member..end_member]`.
    first_member: u32,
    end_member: u32,
    values: u32,
    /// How many values the loops before it have.
    earlier: u32,
    /// How many loops are directly inside it, and the last of them.
    children: u32,
    child: Block,
}

pub struct Forest<'a> {
    pub f: &'a Function<'a>,
    pub cfg: &'a Cfg<'a>,
    entries: &'a mut [Entry],
    members: Vec<'a, Block>,
    /// For each value, the header of its innermost loop, and its position among the values of that.
    slots: &'a mut [(Block, u32)],
    /// Values that are used outside the innermost loop that makes them, sorted by its header.
    escapes: Vec<'a, (Block, Value)>,
}

impl<'a> Forest<'a> {
    pub fn new(f: &'a Function<'a>, cfg: &'a Cfg<'a>, arena: Arena<'a>) -> Result<Self> {
        let blank = Entry {
            next: Block::NONE,
            last: Block::NONE,
            first_member: 0,
            end_member: 0,
            values: 0,
            earlier: 0,
            children: 0,
            child: Block::NONE,
        };
        let (entries, slots) =
            (arena.filled(f.block_count(), blank)?, arena.filled(f.value_count(), (Block::NONE, 0))?);
        let mut forest = Forest { f, cfg, entries, members: arena.vec(), slots, escapes: arena.vec() };
        let mut total = 0;
        for &block in cfg.order() {
            forest.entries[block.index()].earlier = total;
            total += if cfg.header(block) == Block::NONE { 0 } else { 1 + f.body(block).len() as u32 };
            forest.add_to_loop(block);
            forest.note_uses(block)?;
        }
        for &header in cfg.order().iter().filter(|&&block| cfg.is_header(block)) {
            forest.list_members(header)?;
        }
        sort_by_key(&mut forest.escapes, |&escape| escape);
        let mut last = None;
        forest.escapes.retain(|&escape| last.replace(escape) != Some(escape));
        Ok(forest)
    }

    fn add_to_loop(&mut self, block: Block) {
        let header = self.cfg.header(block);
        let Some(entry) = self.entries.get_mut(header.index()) else { return };
        for value in self.f.values_of(block) {
            self.slots[value.index()] = (header, entry.values);
            entry.values += 1;
        }
        let previous = core::mem::replace(&mut entry.last, block);
        match self.entries.get_mut(previous.index()) {
            Some(previous) => previous.next = block,
            None if self.cfg.outer(header) == Block::NONE => {}
            None => {
                let outer = &mut self.entries[self.cfg.outer(header).index()];
                (outer.children, outer.child) = (outer.children + 1, header);
            }
        }
    }

    fn list_members(&mut self, header: Block) -> Result {
        let (first, mut block) = (self.members.len() as u32, header);
        while let Some(entry) = self.entries.get(block.index()) {
            self.members.try_push(core::mem::replace(&mut block, entry.next))?;
        }
        let entry = &mut self.entries[header.index()];
        (entry.first_member, entry.end_member) = (first, self.members.len() as u32);
        Ok(())
    }

    fn note_uses(&mut self, block: Block) -> Result {
        let (f, cfg) = (self.f, self.cfg);
        for &user in f.instructions(block) {
            for &arg in f.args(user) {
                let home = cfg.header(f[arg].block);
                if home != Block::NONE && home != cfg.header(block) {
                    self.escapes.try_push((home, arg))?;
                }
            }
        }
        Ok(())
    }

    /// The loop of `header`, or why it cannot have a plan.
    pub fn candidate(&self, header: Block) -> core::result::Result<Loop<'_>, &'static str> {
        if self.entries[header.index()].children > 0 {
            Err("it holds another loop")
        } else {
            self.describe(header, Block::NONE)
        }
    }

    fn describe(&self, header: Block, after_inner: Block) -> core::result::Result<Loop<'_>, &'static str> {
        let entry = &self.entries[header.index()];
        let blocks = &self.members[entry.first_member as usize..entry.end_member as usize];
        let candidate = Loop { f: self.f, cfg: self.cfg, forest: self, blocks, header, latch: entry.last, after_inner };
        if entry.values > MAX_VALUES {
            Err("its body is too large to analyse")
        } else if entry.earlier > MAX_TOTAL {
            Err("the loops before it have used up the function's budget")
        } else if self.cfg.preds(header).len() != 2 {
            Err("it goes round from more than one place")
        } else if self.escapes(header).iter().any(|&(_, value)| self.f[value].op == Op::LazyBox) {
            Err("a later state names one of its boxes")
        } else {
            Ok(candidate)
        }
    }

    /// The values of an innermost loop that are used after it.
    fn escapes(&self, header: Block) -> &[(Block, Value)] {
        let before = |number: u32| self.escapes.partition_point(|entry| entry.0.0 < number);
        &self.escapes[before(header.0)..before(header.0.saturating_add(1))]
    }

    /// Those of them that the code from `landing` on may use.
    pub fn escapes_to(&self, header: Block, landing: Block) -> Escapes<'_> {
        Escapes { forest: self, rest: self.escapes(header).iter(), landing }
    }
}

/// A loop with one way in and one back edge, so its body is an acyclic graph from header to latch.
/// If it holds a loop, that is no part of its body, and counts as an edge.
pub struct Loop<'a> {
    pub f: &'a Function<'a>,
    pub cfg: &'a Cfg<'a>,
    pub forest: &'a Forest<'a>,
    /// Its own, without those of an inner loop, in the order of the `Cfg`.
    pub blocks: &'a [Block],
    pub header: Block,
    pub latch: Block,
    /// Where the loop that it holds leaves to.
    after_inner: Block,
}

impl<'a> Loop<'a> {
    /// The instructions of its blocks, without their parameters and terminators.
    pub fn instructions(&self) -> Walk<'a> {
        self.f.bodies(self.blocks)
    }

    /// How many of its loads and stores pass a test.
    pub fn count_accesses(&self, test: &dyn Fn(Value) -> bool) -> usize {
        self.instructions().filter(|&value| matches!(self.f[value].op, Op::Load | Op::Store) && test(value)).count()
    }

    /// The loop around this one, if it holds no other, and this one has one way out.
    #[inline(never)]
    pub fn enclosing(&self) -> Option<Loop<'a>> {
        let outer = self.cfg.outer(self.header);
        let mut landings = self.blocks.iter().filter_map(|&block| self.landing(block));
        let landing =
            landings.next().filter(|&landing| landings.next().is_none() && self.cfg.header(landing) == outer)?;
        self.forest.entries.get(outer.index()).filter(|entry| entry.children == 1)?;
        self.forest.describe(outer, landing).ok()
    }

    pub fn is_inside_another(&self) -> bool {
        self.cfg.outer(self.header) != Block::NONE
    }

    pub fn preheader(&self) -> Block {
        self.cfg.preds(self.header)[0]
    }

    pub fn successors(&self, block: Block) -> Successors {
        let inner = self.forest.entries[self.header.index()].child;
        self.f.successors(block).into_iter().map(|next| if next == inner { self.after_inner } else { next }).collect()
    }

    /// Whether `value` is made in the loop that this one holds.
    pub fn is_nested(&self, value: Value) -> bool {
        self.after_inner != Block::NONE
            && self.cfg.header(self.f[value].block) == self.forest.entries[self.header.index()].child
    }

    pub fn holds(&self, block: Block) -> bool {
        self.cfg.header(block) == self.header
    }

    /// Where `block` leaves the loop to, if it can. One of its successors always stays.
    pub fn landing(&self, block: Block) -> Option<Block> {
        self.f.successors(block).into_iter().find(|&next| !self.holds(next))
    }

    /// How many slots its values take.
    pub fn size(&self) -> usize {
        self.forest.entries[self.header.index()].values as usize
    }

    /// A dense number for a value of the loop, or `None` for one from outside.
    pub fn slot(&self, value: Value) -> Option<usize> {
        let (header, slot) = self.forest.slots[value.index()];
        (header == self.header).then_some(slot as usize)
    }

    /// A block goes by the slot of its terminator.
    pub fn block_slot(&self, block: Block) -> usize {
        self.forest.slots[self.f[block].terminator.index()].1 as usize
    }

    /// The loop's variables: the parameters of its header.
    pub fn variables(&self) -> &'a [Value] {
        self.f.params(self.header)
    }

    pub fn is_variable(&self, value: Value) -> bool {
        self.f[value].op == Op::Param && self.f[value].block == self.header
    }

    /// A variable's value in the next iteration.
    pub fn next(&self, variable: Value) -> Value {
        self.f.incoming(self.latch, variable)
    }

    /// What `variable` is when the loop is entered.
    pub fn initial(&self, variable: Value) -> Value {
        self.f.incoming(self.preheader(), variable)
    }

    pub fn escapes_to(&self, landing: Block) -> Escapes<'a> {
        self.forest.escapes_to(self.header, landing)
    }
}

/// See [`Forest::escapes_to`].
pub struct Escapes<'a> {
    forest: &'a Forest<'a>,
    rest: core::slice::Iter<'a, (Block, Value)>,
    landing: Block,
}

impl Iterator for Escapes<'_> {
    type Item = Value;

    #[inline(never)]
    fn next(&mut self) -> Option<Value> {
        let Forest { f, cfg, .. } = self.forest;
        self.rest.find(|&&(_, value)| cfg.dominates(f[value].block, self.landing)).map(|&(_, value)| value)
    }
}
