//! Variables that take their values from one chosen iteration. Each lane has its own pick, and the position of it.

use arrayvec::ArrayVec;

use super::body::{Body, concat, halves, part};
use crate::ir::{Builder, Op, Value};
use crate::loops::plan::VectorPlan;
use crate::loops::recipe::{Key, Rule};
use crate::stop::Result;

/// The position of no iteration. It is the least position when signed, and the greatest when unsigned.
pub const NOWHERE: i64 = -1;

impl VectorPlan<'_> {
    pub fn position_slot(&self, choice: usize) -> usize {
        self.slot(self.recipe.carried.len()) + choice
    }

    /// The numbers of the variables that a choice sets.
    fn members(&self, choice: usize) -> impl Iterator<Item = usize> + '_ {
        (0..self.recipe.carried.len()).filter(move |&number| match self.recipe.carried[number].rule {
            Rule::Chosen { choice: own, .. } | Rule::ChosenCounter { choice: own, .. } => usize::from(own) == choice,
            _ => false,
        })
    }
}

impl Body<'_, '_, '_, '_, '_> {
    /// What the lanes of this piece have picked so far. A piece that is narrower than the main loop has the first ones.
    pub fn picks(&mut self, slot: usize) -> Result<Value> {
        part(self.e.b, self.state[slot], self.lanes, 0)
    }

    pub fn choose(&mut self, choice: usize, slot: usize, candidates: Value) -> Result {
        let when = self.value(self.plan.recipe.choices[choice].when)?;
        let fresh = self.fresh(self.e.b.ty(when))?;
        let when = self.both(Some(when), fresh)?.unwrap_or(when);
        let (when, before) = (self.fit(when, self.e.b.ty(candidates))?, self.picks(slot)?);
        let (b, mut parts) = (&mut *self.e.b, ArrayVec::<Value, 8>::new());
        parts.push(b.select(when, candidates, before)?);
        for other in 1..b.ty(self.state[slot]).lanes() / self.lanes {
            parts.try_push(part(b, self.state[slot], self.lanes, other)?)?;
        }
        self.after[slot] = concat(b, &parts)?;
        Ok(())
    }
}

fn equal(key: Key) -> Op {
    if key.less == Op::FLt { Op::FEq } else { Op::Eq }
}

/// Leaves scalars in the slots of a choice.
pub fn settle(b: &mut Builder, plan: &VectorPlan, choice: usize, state: &mut [Value]) -> Result {
    let Some(key) = plan.recipe.choices[choice].key else { return take_winner(b, plan, choice, None, state) };
    let own = plan.slot(key.variable.into());
    let best = best_key(b, key, state[own])?;
    if key.less != Op::FLt {
        take_winner(b, plan, choice, Some(best), state)?;
        state[own] = best;
    } else if plan.members(choice).count() == 1 {
        // Only the key is wanted, and floats that tie differ only if they are zeros.
        let (is_zero, settled) = (b.new_cold_block(&[])?, b.new_block(&[b.ty(best)])?);
        let is_plain = b.binary_const(Op::FNe, best, 0)?;
        b.require(is_plain, is_zero, &[])?;
        b.jump(settled, &[best])?;
        if b.start(is_zero) {
            take_winner(b, plan, choice, Some(best), state)?;
            b.jump(settled, &[state[own]])?;
        }
        b.start(settled);
        state[own] = b.params(settled)[0];
    } else {
        take_winner(b, plan, choice, Some(best), state)?;
    }
    Ok(())
}

/// Finds the position that wins among the lanes whose key is `best`, and takes all values from there. Lanes without a
/// pick still have the values from before the strip, so if no lane has one, any will do.
fn take_winner(b: &mut Builder, plan: &VectorPlan, choice: usize, best: Option<Value>, state: &mut [Value]) -> Result {
    let (slot, key) = (plan.position_slot(choice), plan.recipe.choices[choice].key);
    let (positions, mut rivals) = (state[slot], state[slot]);
    if let Some((key, best)) = key.zip(best) {
        let is_best = lanes_equal(b, equal(key), state[plan.slot(key.variable.into())], best, positions)?;
        let nowhere = b.make_const(b.ty(positions), NOWHERE)?;
        rivals = b.select(is_best, positions, nowhere)?;
    }
    let nearest = if key.is_some_and(|key| key.first_wins) { Op::MinU } else { Op::MaxS };
    state[slot] = b.emit(Op::Reduce, b.ty(positions).element(), &[rivals], nearest as i64)?;
    for number in plan.members(choice).filter(|&number| matches!(plan.recipe.carried[number].rule, Rule::Chosen { .. }))
    {
        let member = plan.slot(number);
        let has_won = lanes_equal(b, Op::Eq, positions, state[slot], state[member])?;
        state[member] = value_in(b, has_won, state[member])?;
    }
    Ok(())
}

/// A float key is NaN in all lanes or in none.
fn best_key(b: &mut Builder, key: Key, mut keys: Value) -> Result<Value> {
    if let Some(extreme) = key.extreme() {
        return b.emit(Op::Reduce, b.ty(keys).element(), &[keys], extreme as i64);
    }
    while b.ty(keys).is_vector() {
        let [low, high] = halves(b, keys)?;
        let is_better = if key.seeks_least { b.binary(key.less, high, low)? } else { b.binary(key.less, low, high)? };
        keys = b.select(is_better, high, low)?;
    }
    Ok(keys)
}

/// The lanes of `vector` that equal `scalar`, as a mask that selects in vectors `like` the last.
fn lanes_equal(b: &mut Builder, equal: Op, vector: Value, scalar: Value, like: Value) -> Result<Value> {
    let all = b.typed(Op::Splat, b.ty(vector), scalar)?;
    let mask = b.binary(equal, vector, all)?;
    b.convert(Op::ResizeMask, mask, b.ty(like).condition().lane())
}

/// The one value that `vector` has in the lanes of `mask`.
fn value_in(b: &mut Builder, mask: Value, vector: Value) -> Result<Value> {
    let ty = b.ty(vector);
    let (bits, nothing) = (b.typed(Op::Bitcast, ty.as_int(), vector)?, b.make_const(ty.as_int(), 0)?);
    let bits = b.select(mask, bits, nothing)?;
    let bits = b.emit(Op::Reduce, ty.as_int().element(), &[bits], Op::Or as i64)?;
    b.typed(Op::Bitcast, ty.element(), bits)
}
