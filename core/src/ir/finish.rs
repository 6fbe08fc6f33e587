//! Finishing a function: dropping dead code and dead parameters, counting uses, and listing each block's instructions.

use super::{Effect, Function, Op, Value};
use crate::arena::Arena;
use crate::stop::Result;

impl Function<'_> {
    /// Call it once, when every block that has instructions also has its terminator.
    pub fn finish(&mut self, scratch: Arena) -> Result {
        self.uses.clear();
        self.uses.try_resize(self.insts.len(), 0)?;
        scratch.scoped(|scratch| self.count_uses(scratch))?;
        self.list_blocks()
    }

    /// Marks from the effects. An argument of a jump is a use only if its parameter is live.
    ///
    /// Operands come before their users, so one sweep from the end does nearly all. Only a parameter can bring a value to
    /// life that the sweep has passed.
    fn count_uses(&mut self, scratch: Arena) -> Result {
        let (insts, args, blocks, uses) = (&*self.insts, &*self.args, &*self.blocks, &mut *self.uses);
        let (last_jump, earlier_jump) =
            (scratch.filled(blocks.len(), Value::NONE)?, scratch.filled(blocks.len(), Value::NONE)?);
        for (block, earlier) in blocks.iter().zip(earlier_jump.iter_mut()) {
            if let Some(jump) = insts.get(block.terminator.index()).filter(|end| end.op == Op::Jump) {
                *earlier = core::mem::replace(&mut last_jump[jump.imm as usize], block.terminator);
            }
        }
        let (first_param, mut passed) = (scratch.filled(blocks.len(), Value::NONE)?, scratch.vec());
        for (number, swept) in insts.iter().enumerate().rev() {
            if swept.op == Op::Param {
                first_param[swept.block.index()] = Value(number as u32);
            }
            let is_live = uses[number] > 0 || swept.op.effect() >= Effect::Ordered && swept.op != Op::Jump;
            let mut next = is_live.then_some(swept);
            while let Some(inst) = next {
                let mut mark = |arg: Value| {
                    let at = arg.index();
                    uses[at] = uses[at].saturating_add(1);
                    let was_passed_as_dead = at > number && uses[at] == 1 && insts[at].op.effect() < Effect::Ordered;
                    if was_passed_as_dead { passed.try_push(&insts[at]) } else { Ok(()) }
                };
                if inst.op == Op::Param {
                    let mut from = last_jump[inst.block.index()];
                    while let Some(jump) = insts.get(from.index()) {
                        mark(args[jump.first_arg as usize + inst.imm as usize])?;
                        from = earlier_jump[jump.block.index()];
                    }
                }
                for &arg in &args[inst.first_arg as usize..][..inst.arg_count as usize] {
                    mark(arg)?;
                }
                next = passed.pop();
            }
        }
        self.drop_dead_arguments(first_param);
        Ok(())
    }

    /// A block's parameters have consecutive numbers, so the first finds them all.
    fn drop_dead_arguments(&mut self, first_param: &[Value]) {
        for block in self.blocks.iter() {
            let Some(jump) = self.insts.get_mut(block.terminator.index()).filter(|end| end.op == Op::Jump) else {
                continue;
            };
            let args = &mut self.args[jump.first_arg as usize..][..jump.arg_count as usize];
            jump.arg_count = 0;
            for position in 0..args.len() {
                if self.uses[first_param[jump.imm as usize].index() + position] > 0 {
                    args[jump.arg_count as usize] = args[position];
                    jump.arg_count += 1;
                }
            }
        }
    }

    /// A counting sort by block. Parameters come first since they are made with their block.
    fn list_blocks(&mut self) -> Result {
        let is_listed = |op: Op, uses: u8| uses > 0 || matches!(op.effect(), Effect::Ordered | Effect::Writes);
        for (inst, &uses) in self.insts.iter().zip(&self.uses) {
            self.blocks[inst.block.index()].end += u32::from(is_listed(inst.op, uses));
        }
        let mut total = 0;
        for block in self.blocks.iter_mut() {
            let count = block.end;
            (block.start, block.body, block.end) = (total, total, total);
            total += count + 1;
        }
        self.order.clear();
        self.order.try_resize(total as usize, Value::NONE)?;
        for (number, (inst, &uses)) in self.insts.iter_mut().zip(&self.uses).enumerate() {
            if is_listed(inst.op, uses) {
                let block = &mut self.blocks[inst.block.index()];
                self.order[block.end as usize] = Value(number as u32);
                block.end += 1;
                if inst.op == Op::Param {
                    inst.imm = i64::from(block.body - block.start);
                    block.body += 1;
                }
            }
        }
        for block in self.blocks.iter() {
            self.order[block.end as usize] = block.terminator;
        }
        Ok(())
    }
}
