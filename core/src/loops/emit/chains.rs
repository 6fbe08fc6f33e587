//! Values that run from lane to lane: scans, sums in order, values from the iteration before, and `h = K*h + x`.
//!
//! Their pieces hold consecutive iterations, in order and up to the last lane; only leading lanes can be idle.
//! Between pieces, a scanned or shifted variable is a register with its value in every lane.

use super::body::{Body, concat, mask_as_lanes, part};
use crate::ir::{Builder, Op, Type, Value};
use crate::loops::recipe::{Id, identity};
use crate::stop::Result;

fn last_lane(b: &mut Builder, vector: Value, lanes: u32) -> Result<Value> {
    let last = b.ty(vector).lanes() - 1;
    b.shuffle(vector, vector, lanes, &|_| last)
}

/// Lane `l` takes lane `l - by` of `vector`, and the first lanes take the last of `before`.
fn slide(b: &mut Builder, before: Value, vector: Value, by: u32) -> Result<Value> {
    let lanes = b.ty(vector).lanes();
    b.shuffle(before, vector, lanes, &|lane| lanes + lane - by)
}

/// The sum of lane `l` times `factor` to the power of the lanes after it.
pub fn weighted_sum(b: &mut Builder, vector: Value, factor: i64) -> Result<Value> {
    let ty = b.ty(vector);
    let weights = b.lanes(ty, &|lane| factor.wrapping_pow(ty.lanes() - 1 - lane))?;
    let weighted = b.binary(Op::Mul, vector, weights)?;
    b.emit(Op::Reduce, ty.element(), &[weighted], Op::Add as i64)
}

impl Body<'_, '_, '_, '_, '_> {
    /// Each register is scanned by itself, in doubling steps, so that only one operation a register waits for the last.
    ///
    /// With restarts, a lane is also *open* while no lane in the span that it has summed has restarted. Only an open
    /// lane takes in the span before its own, and stays open if that was. The identity is 0, so `And` closes a lane.
    pub fn scan(&mut self, number: usize, op: Op, [term, keeps, _]: [Id; 3]) -> Result<Value> {
        let (terms, slot) = (self.counted(term, op)?, self.plan.slot(number));
        let (ty, carry_ty) = (self.e.b.ty(terms), self.e.b.ty(self.state[slot]));
        let keeps = keeps.present().map(|keeps| self.open_lanes(keeps, ty.as_int())).transpose()?;
        // Floats that are kept or replaced are just bits.
        let bits = |b: &mut Builder, value: Value| match op {
            Op::Or => b.typed(Op::Bitcast, b.ty(value).as_int(), value),
            _ => Ok(value),
        };
        let (b, lanes, mut registers) = (&mut *self.e.b, carry_ty.lanes(), self.e.arena.vec());
        let (terms, mut carry) = (bits(b, terms)?, bits(b, self.state[slot])?);
        let (nothing, ones) =
            (b.make_const(b.ty(carry), identity(op, ty.lane()))?, b.make_const(carry_ty.as_int(), -1)?);
        let join = |b: &mut Builder, earlier: Value, own: Value, open: Option<Value>| {
            let earlier = open.map_or(Ok(earlier), |open| b.binary(Op::And, earlier, open))?;
            b.binary(op, own, earlier)
        };
        for register in 0..ty.lanes() / lanes {
            let mut partial = part(b, terms, lanes, register)?;
            let mut open = keeps.map(|keeps| part(b, keeps, lanes, register)).transpose()?;
            for step in 0..lanes.ilog2() {
                let earlier = slide(b, nothing, partial, 1 << step)?;
                partial = join(b, earlier, partial, open)?;
                if let Some(open) = &mut open {
                    let was_open = slide(b, ones, *open, 1 << step)?;
                    *open = b.binary(Op::And, *open, was_open)?;
                }
            }
            registers.try_push(join(b, carry, partial, open)?)?;
            let (total, open) =
                (last_lane(b, partial, lanes)?, open.map(|open| last_lane(b, open, lanes)).transpose()?);
            carry = join(b, carry, total, open)?;
        }
        self.after[slot] = b.typed(Op::Bitcast, carry_ty, carry)?;
        let scanned = concat(b, &registers)?;
        b.typed(Op::Bitcast, ty, scanned)
    }

    /// All ones in the lanes of `keeps` and in the idle ones, and 0 in the rest.
    fn open_lanes(&mut self, keeps: Id, ty: Type) -> Result<Value> {
        let keeps = self.value(keeps)?;
        let (keeps, ones) = (self.fit(keeps, ty)?, self.e.b.make_const(ty, -1)?);
        let open = mask_as_lanes(self.e.b, keeps)?;
        self.if_fresh(open, ones)
    }

    /// Idle lanes have the identity, which leaves even the sign of a zero as it is.
    pub fn fold_in_order(&mut self, slot: usize, op: Op, term: Id) -> Result {
        let terms = self.counted(term, op)?;
        for lane in 0..self.lanes {
            let term = part(self.e.b, terms, 1, lane)?;
            self.after[slot] = self.e.b.binary(op, self.after[slot], term)?;
        }
        Ok(())
    }

    /// Idle lanes hand the variable on unchanged.
    pub fn shifted(&mut self, number: usize, next: Id) -> Result<Value> {
        let (carry, next) = (self.state[self.plan.slot(number)], self.value(next)?);
        let copies = self.e.arena.filled((self.lanes / self.e.b.ty(carry).lanes()) as usize, carry)?;
        let carry = self.concat(copies)?;
        let next = self.if_fresh(next, carry)?;
        slide(self.e.b, carry, next, 1)
    }

    pub fn keep_last(&mut self, slot: usize, node: Id) -> Result {
        let (lanes, values) = (self.e.b.ty(self.state[slot]).lanes(), self.value(node)?);
        self.after[slot] = last_lane(self.e.b, values, lanes)?;
        Ok(())
    }

    /// In the main loop, lane `l` runs the rule over every `lanes`-th term, with `factor^lanes`; weighting the lanes
    /// afterwards gives each term the power that it has in the loop. An edge has the variable as a scalar. It adds
    /// `factor * h` to its first live term, which is the rule's own first step, and weights at once.
    pub fn horner(&mut self, slot: usize, factor: i64, term: Id) -> Result {
        let mut terms = self.counted(term, Op::Add)?;
        let (ty, before) = (self.e.b.ty(terms), self.state[slot]);
        if self.e.b.ty(before).is_vector() {
            let scaled = self.e.b.binary_const(Op::Mul, before, factor.wrapping_pow(self.lanes))?;
            self.after[slot] = self.e.b.binary(Op::Add, scaled, terms)?;
            return Ok(());
        }
        if self.e.b.constant(before) != Some(0) {
            let zeros = self.e.b.make_const(ty, 0)?;
            let scaled = self.e.b.binary_const(Op::Mul, before, factor)?;
            let (scaled, positions) = (self.splat(scaled, self.lanes)?, self.positions(ty.lane(), self.run.start)?);
            let is_first = self.e.b.binary(Op::Eq, positions, zeros)?;
            let carried = self.e.b.select(is_first, scaled, zeros)?;
            terms = self.e.b.binary(Op::Add, terms, carried)?;
        }
        self.after[slot] = weighted_sum(self.e.b, terms, factor)?;
        Ok(())
    }
}

/// The accumulator of the main loop for the variable `h`: the last lane has the weight 1.
pub fn horner_lanes(b: &mut Builder, h: Value, lanes: u32) -> Result<Value> {
    let ty = Type::new(b.ty(h).lane(), lanes);
    let (all, last) = (b.typed(Op::Splat, ty, h)?, b.lanes(ty, &|lane| -i64::from(lane + 1 == lanes))?);
    b.binary(Op::And, all, last)
}
