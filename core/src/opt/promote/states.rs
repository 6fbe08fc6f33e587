//! The operands of states that meet.
//!
//! Merges of the state that feed one another share one shape: an ID, a count, and a row of typed slots. Each state
//! that reaches them has a run of those slots, whose start the count carries in its upper half. So no value is
//! converted, and above all no box has to be made, because another path has a value of another type in its place.

use super::variables::{Source, Sources};
use crate::arena::{Arena, Sets, Vec};
use crate::error;
use crate::ir::{Cfg, Function, Type, Value};
use crate::stop::Result;

const MAX_SLOTS: usize = 4096;

pub struct Shapes<'s> {
    /// For each merge of the state, its place in `shapes`.
    numbers: &'s mut [u32],
    shapes: Vec<'s, Vec<'s, Type>>,
}

impl<'s> Shapes<'s> {
    pub fn find(f: &Function, cfg: &Cfg, sources: &Sources, scratch: Arena<'s>) -> Result<Self> {
        let merges = || {
            cfg.order()
                .iter()
                .filter_map(|&block| sources.merges_at(block).find(|&merge| sources.merge(merge).is_state()))
        };
        let mut groups = Sets::new(sources.merge_count(), scratch)?;
        for merge in merges() {
            for input in sources.inputs(merge) {
                if let Source::Merge(other) = input {
                    groups.unite(merge, other);
                }
            }
        }
        let mut this = Shapes { numbers: scratch.filled(sources.merge_count(), u32::MAX)?, shapes: scratch.vec() };
        for merge in merges() {
            let leader = groups.leader(merge);
            if this.numbers[leader] == u32::MAX {
                this.numbers[leader] = this.shapes.len() as u32;
                this.shapes.try_push(scratch.collect([Type::I32; 2])?)?;
            }
            this.numbers[merge] = this.numbers[leader];
            for input in sources.inputs(merge) {
                if let Source::Value(state) = input {
                    this.make_room(merge, f, state)?;
                }
            }
        }
        Ok(this)
    }

    /// The types of the operands of a merge of the state.
    pub fn of(&self, merge: usize) -> &[Type] {
        &self.shapes[self.numbers[merge] as usize]
    }

    /// The first run of slots that suits the values of `state`. It may reach past the slots that there are so far.
    pub fn first_slot(&self, merge: usize, f: &Function, state: Value) -> usize {
        let (slots, values) = (&self.of(merge)[2..], &f.args(state)[2..]);
        let suits = |&first: &usize| slots[first..].iter().zip(values).all(|(&slot, &value)| slot == f.ty(value));
        (0..slots.len()).find(suits).unwrap_or(slots.len())
    }

    fn make_room(&mut self, merge: usize, f: &Function, state: Value) -> Result {
        let first = self.first_slot(merge, f, state);
        let shape = &mut self.shapes[self.numbers[merge] as usize];
        for &value in f.args(state).iter().skip(shape.len() - first) {
            shape.try_push(f.ty(value))?;
        }
        if shape.len() > MAX_SLOTS {
            let cause = error!(LimitExceeded, "too many states of different types reach one exit; name one before it");
            return Err(f.stop(cause.at(f[f[state].block].site)));
        }
        Ok(())
    }
}
