//! A compact copy of a function that outlives its arena, so that it can be compiled again.

use super::{Block, Function, Op, Traits, Type, Value};
use crate::arena::Arena;
use crate::fn_ref::FnRef;
use crate::stop::Result;

const fn pair(low: u32, high: u32) -> u64 {
    low as u64 | (high as u64) << 32
}

impl<'a> Function<'a> {
    /// The function as words that refer to nothing else. A finished one leaves its dead instructions behind.
    pub fn save<'w>(&self, arena: Arena<'w>) -> Result<&'w [u64]> {
        let numbers = arena.filled(self.value_count(), 0)?;
        let mut count = 0;
        for value in self.values() {
            numbers[value.index()] = count;
            count += 1;
        }
        let mut words = arena.with_capacity(2 + self.block_count() + 4 * count as usize)?;
        words.try_push(pair(self.block_count() as u32, count))?;
        let Traits { reassoc, has_slices, has_unchecked, .. } = self.traits;
        let traits = u32::from(reassoc) | u32::from(has_slices) << 1 | u32::from(has_unchecked) << 2;
        words.try_push(pair(traits, self.is_finished().into()))?;
        for block in self.blocks.iter() {
            words.try_push(pair(block.site, block.cold.into()))?;
        }
        for value in self.values() {
            let (inst, args) = (&self[value], self.args(value));
            let data = if inst.op.has_data() { self.data(value) } else { &[] };
            words.try_push(pair(inst.block.0, inst.ty.pack().into()) | (inst.op as u64) << 48)?;
            words.try_push(args.len() as u64)?;
            words.try_push(if inst.op.has_data() { data.len() as u64 } else { inst.imm as u64 })?;
            for two in args.chunks(2) {
                words.try_push(pair(numbers[two[0].index()], numbers[two[two.len() - 1].index()]))?;
            }
            for eight in data.chunks(8) {
                words.try_push(eight.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))?;
            }
        }
        Ok(words.into_slice())
    }

    /// The inverse of [`Function::save`].
    #[inline(never)]
    pub fn restore(words: &[u64], arena: Arena<'a>, scratch: Arena) -> Result<Self> {
        let (blocks, count) = (words[0] as u32 as usize, (words[0] >> 32) as usize);
        let mut f = Function::new(arena, count)?;
        f.traits = Traits {
            reassoc: words[1] & 1 != 0,
            has_slices: words[1] & 2 != 0,
            has_unchecked: words[1] & 4 != 0,
            ..Traits::default()
        };
        for (number, &word) in words[2..][..blocks].iter().enumerate() {
            let block = if number == 0 { Block::ENTRY } else { f.new_block()? };
            (f.block_mut(block).site, f.block_mut(block).cold) = (word as u32, word >> 32 != 0);
        }
        let (mut rest, mut args) = (&words[2 + blocks..], scratch.vec());
        while let [head, arg_count, imm, tail @ ..] = rest {
            let (op, ty) = (Op::ALL[(head >> 48) as usize], Type::unpack((head >> 32) as u16));
            let arg_count = *arg_count as usize;
            let (packed, tail) = tail.split_at(arg_count.div_ceil(2));
            let (data, tail) = tail.split_at(if op.has_data() { imm.div_ceil(8) as usize } else { 0 });
            args.clear();
            for at in 0..arg_count {
                args.try_push(Value((packed[at / 2] >> (at % 2 * 32)) as u32))?;
            }
            let byte = |at: u32| (data[at as usize / 8] >> (at % 8 * 8)) as i64;
            let imm = if op.has_data() { f.intern_lanes(*imm as u32, 1, FnRef::new(&byte))? } else { *imm as i64 };
            f.append(Block(*head as u32), op, ty, &args, imm)?;
            rest = tail;
        }
        if words[1] >> 32 != 0 {
            f.finish(scratch)?;
        }
        Ok(f)
    }
}
