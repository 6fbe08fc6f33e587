//! Wide arithmetic that has a narrow operation of its own: differences, averages, saturation, high products, and the
//! sums that a partial reduction can take straight from narrow lanes.

use super::narrow::{LANES, Narrower, fits, holder, is_int, unsigned};
use super::{Fold, Form, Id, Kind};
use crate::ir::ranges::Range;
use crate::ir::{Lane, Op};
use crate::loops::STRIP;
use crate::stop::Result;

// A strip's sum of 16-bit terms must fit 32 bits.
const _: () = assert!(STRIP <= 1 << 16);

/// The narrower lanes, unsigned and signed, narrowest first.
const TYPES: &[(Lane, bool)] = &[
    (Lane::I8, false),
    (Lane::I8, true),
    (Lane::I16, false),
    (Lane::I16, true),
    (Lane::I32, false),
    (Lane::I32, true),
];

impl Narrower<'_, '_> {
    pub fn idiom(&mut self, id: Id) -> Result<Option<Id>> {
        let node = self.old[id];
        let found = match node.kind {
            Kind::Op(Op::Abs) => self.distance(node.args[0]),
            Kind::Op(Op::ShrS | Op::ShrU) => self.average(id).or_else(|| self.high_product(id)),
            Kind::Op(Op::MinS | Op::MinU | Op::MaxS) => return self.saturation(id),
            Kind::Op(op @ (Op::Eq | Op::Ne | Op::LtS | Op::LeS | Op::LtU | Op::LeU)) => {
                return self.test_against_wide(op, [node.args[0], node.args[1]]);
            }
            _ => None,
        };
        found.map(|(op, lane, operands)| self.apply(op, lane, &operands)).transpose()
    }

    /// Whether the node's value is all in `lane`, which is narrower than its type, and those bits of it are right.
    fn is_held(&self, id: Id, lane: Lane, signed: bool) -> bool {
        lane.bits() < self.old[id].lane.bits() && self.fits(id, lane, signed) && self.demand(id) >= lane.bits()
    }

    /// Also, that lane is no narrower than the two come by nature.
    fn are_held(&self, [a, b]: [Id; 2], lane: Lane, signs: [bool; 2]) -> bool {
        lane.bits() >= self.natural(&[a, b]) && self.is_held(a, lane, signs[0]) && self.is_held(b, lane, signs[1])
    }

    /// The narrowest lane that holds both, with one signedness, and at which they come without being narrowed.
    #[inline(always)]
    fn shared_lane(&self, operands: [Id; 2]) -> Option<(Lane, bool)> {
        TYPES.iter().copied().find(|&(lane, signed)| self.are_held(operands, lane, [signed; 2]))
    }

    /// The difference of two narrow values does not wrap in a wider type.
    fn distance(&self, difference: Id) -> Option<(Op, Lane, [Id; 2])> {
        let &[a, b, _] = self.old.matches(difference, Op::Sub)?;
        let (lane, signed) = self.shared_lane([a, b])?;
        Some((if signed { Op::DistanceS } else { Op::DistanceU }, lane, [a, b]))
    }

    fn average(&self, shift: Id) -> Option<(Op, Lane, [Id; 2])> {
        let &[sum, one, _] = self.old.matches(self.old[shift].args[0], Op::Add)?;
        let &[a, b, _] = self.old.matches(sum, Op::Add)?;
        let (lane, signed) = self.shared_lane([a, b])?;
        let is_average =
            !signed && self.old.as_constant(one) == Some(1) && self.shift_count(&self.old[shift]) == Some(1);
        is_average.then_some((Op::AverageU, lane, [a, b]))
    }

    /// The product of two 16-bit values is exact in 32 bits, so its bits 16 to 31 are the high half.
    fn high_product(&self, shift: Id) -> Option<(Op, Lane, [Id; 2])> {
        let &[a, b, _] = self.old.matches(self.old[shift].args[0], Op::Mul)?;
        let signed = *[false, true]
            .iter()
            .find(|&&signed| self.is_held(a, Lane::I16, signed) && self.is_held(b, Lane::I16, signed))?;
        let is_enough = self.demand(shift) <= 16 || self.fits(shift, Lane::I16, signed);
        (self.shift_count(&self.old[shift]) == Some(16) && is_enough).then_some((
            if signed { Op::MulHighS } else { Op::MulHighU },
            Lane::I16,
            [a, b],
        ))
    }

    /// Compares a narrow value with a uniform one of any size, in the narrow lanes. If the uniform one does not fit
    /// them, it is on the same side of all values that are not negative, so 0 can stand for those.
    fn test_against_wide(&mut self, op: Op, operands: [Id; 2]) -> Result<Option<Id>> {
        let Some(at) = (0..2).find(|&at| self.old[operands[at]].is_uniform && !self.old[operands[1 - at]].is_uniform)
        else {
            return Ok(None);
        };
        let (uniform, moving, own) = (operands[at], operands[1 - at], self.old[operands[at]].lane);
        let lane = Lane::int(self.held_bits(moving).max(self.natural(&[moving])));
        let signed = !self.fits(moving, lane, false);
        if !is_int(own)
            || lane.bits() >= own.bits()
            || self.fits(uniform, lane, signed)
            || signed && matches!(op, Op::LtU | Op::LeU)
        {
            return Ok(None);
        }
        let (wide, low, zero) = (self.whole(uniform)?, self.get(uniform, lane)?, self.new.constant(own, 0)?);
        let extended = self.new.add_op(if signed { Op::ExtendS } else { Op::ExtendU }, own, &[low])?;
        let is_held = self.new.add_op(Op::Eq, Lane::Bool, &[extended, wide])?;
        let otherwise = self.new.add_op(op, Lane::Bool, &if at == 0 { [wide, zero] } else { [zero, wide] })?;
        let narrow = self.apply(if signed { op } else { unsigned(op) }, lane, &operands)?;
        self.new.add_op(Op::Select, Lane::Bool, &[is_held, narrow, otherwise]).map(Some)
    }

    /// The value under up to two constant clamps, and the range that they leave it.
    fn clamped(&self, mut id: Id) -> (Id, Option<i64>, Option<i64>) {
        let (mut low, mut high) = (None, None);
        while let (Kind::Op(op), [inner, limit, _]) = (self.old[id].kind, self.old[id].args) {
            let limit = limit.present().and_then(|limit| self.old.as_constant(limit));
            let is_upper = op == Op::MinS || op == Op::MinU && self.old.range(inner).is_non_negative();
            match limit {
                Some(_) if is_upper && high.is_none() => high = limit,
                Some(_) if op == Op::MaxS && low.is_none() => low = limit,
                _ => break,
            }
            id = inner;
        }
        (id, low, high)
    }

    /// Clamps to the ends of a narrower type. One may be missing if the value cannot pass that end.
    fn saturation(&mut self, clamp: Id) -> Result<Option<Id>> {
        let (value, low, high) = self.clamped(clamp);
        let (range, own) = (self.old.range(value), self.old[clamp].lane);
        let is_clamped_to = |ends: Range| {
            low.map_or(range.min >= ends.min, |low| low == ends.min)
                && high.map_or(range.max <= ends.max, |high| high == ends.max)
        };
        let ends =
            |lane: Lane, signed| if signed { Range::full(lane) } else { Range::new(0, lane.unsigned_max() as i64) };
        let mut types = TYPES.iter().copied().filter(|(lane, _)| lane.bits() < own.bits());
        let Some((lane, signed)) = types.find(|&(lane, signed)| value != clamp && is_clamped_to(ends(lane, signed)))
        else {
            return Ok(None);
        };
        let [a, b, _] = self.old[value].args;
        let saturating = match (self.old[value].kind, signed) {
            (Kind::Op(Op::Add), true) => Some(Op::SatAddS),
            (Kind::Op(Op::Add), false) => Some(Op::SatAddU),
            (Kind::Op(Op::Sub), true) => Some(Op::SatSubS),
            (Kind::Op(Op::Sub), false) => Some(Op::SatSubU),
            _ => None,
        };
        if let Some(op) = saturating.filter(|_| self.is_held(a, lane, signed) && self.is_held(b, lane, signed)) {
            return self.apply(op, lane, &[a, b]).map(Some);
        }
        let is_wide_enough = |wide: &Lane| fits(range, *wide, true) && wide.bits() >= self.natural(&[value]);
        match LANES.iter().copied().find(is_wide_enough) {
            // If the result is used in wide lanes again, narrowing it would only cost more.
            Some(wide) if wide.bits() > lane.bits() && self.demand(clamp) <= lane.bits() => {
                let source = self.get(value, wide)?;
                self.new.add_op(if signed { Op::NarrowSatS } else { Op::NarrowSatU }, lane, &[source]).map(Some)
            }
            _ => Ok(None),
        }
    }

    #[inline(never)]
    pub fn fold(&mut self, fold: Fold) -> Result<Fold> {
        let [term, _] = fold.terms;
        let (range, own) = (self.old.range(term), fold.accumulator);
        let lane = Lane::int(holder(range).bits().max(self.natural(&[term])).min(own.bits()));
        match fold.op {
            _ if own == Lane::Bool => {
                let lane = Lane::int(self.natural(&[term]));
                let operands = [self.whole(term)?, self.new.constant(lane, -1)?, self.new.constant(lane, 0)?];
                Ok(Fold { accumulator: lane, terms: [self.new.add_op(Op::Select, lane, &operands)?, Id::NONE], ..fold })
            }
            Op::Add => self.sum(fold, lane),
            Op::FAdd
                if fold.form == Form::Plain
                    && let Some(&[a, b, _]) = self.old.matches(term, Op::FMul) =>
            {
                Ok(Fold { form: Form::Fused, terms: [self.whole(a)?, self.whole(b)?], ..fold })
            }
            Op::FMax if self.style.negates_maxima => {
                let term = self.whole(term)?;
                Ok(Fold { lane_op: Op::FMin, terms: [self.new.add_op(Op::FNeg, own, &[term])?, Id::NONE], ..fold })
            }
            // These give a value that extends as their terms do.
            Op::And | Op::Or | Op::Xor | Op::MinS | Op::MinU | Op::MaxS | Op::MaxU => {
                let signed = fits(range, lane, true);
                let lane_op = if signed { fold.op } else { unsigned(fold.op) };
                Ok(Fold { lane_op, accumulator: lane, signed, terms: [self.get(term, lane)?, Id::NONE], ..fold })
            }
            _ => Ok(Fold { terms: [self.whole(term)?, Id::NONE], ..fold }),
        }
    }

    /// `lane` holds the term.
    fn sum(&mut self, fold: Fold, lane: Lane) -> Result<Fold> {
        let (term, range) = (fold.terms[0], self.old.range(fold.terms[0]));
        let small = [false, true].iter().copied().find(|&signed| fits(range, Lane::I16, signed));
        let fold = match small {
            Some(signed) if fold.accumulator == Lane::I64 => Fold { accumulator: Lane::I32, signed, ..fold },
            _ => fold,
        };
        if let Some((op, lane, [a, b])) = self.dot_product(term).filter(|_| fold.accumulator == Lane::I32) {
            return Ok(Fold { form: Form::Partial(op), terms: [self.get(a, lane)?, self.get(b, lane)?], ..fold });
        }
        if lane.bits() >= fold.accumulator.bits() {
            return Ok(Fold { terms: [self.get(term, fold.accumulator)?, Id::NONE], ..fold });
        }
        let (term, signed) = (self.get(term, lane)?, !fits(range, lane, false));
        Ok(match self.new.matches(term, Op::DistanceU) {
            Some(&[a, b, _]) if lane == Lane::I8 && !signed => {
                Fold { form: Form::Partial(Op::SumDistanceU), terms: [a, b], ..fold }
            }
            _ if lane == Lane::I32 && self.style.sums_halves => {
                Fold { form: Form::Halves, accumulator: lane, signed, terms: [term, Id::NONE], ..fold }
            }
            _ => {
                Fold { form: Form::Partial(if signed { Op::SumS } else { Op::SumU }), terms: [term, Id::NONE], ..fold }
            }
        })
    }

    /// A product of narrow factors whose low 32 bits are those of the exact product.
    fn dot_product(&self, term: Id) -> Option<(Op, Lane, [Id; 2])> {
        const FORMS: &[(Op, Lane, [bool; 2])] = &[
            (Op::DotUS, Lane::I8, [false, true]),
            (Op::DotUS, Lane::I8, [true, false]),
            (Op::DotS, Lane::I8, [true, true]),
            (Op::DotU, Lane::I8, [false, false]),
            (Op::DotS, Lane::I16, [true, true]),
        ];
        let is_extension = matches!(self.old[term].kind, Kind::Op(Op::ExtendS | Op::ExtendU));
        let product = if is_extension { self.old[term].args[0] } else { term };
        let &[a, b, _] = self.old.matches(product, Op::Mul).filter(|_| self.old[product].lane.bits() >= 32)?;
        let &(op, lane, signs) = FORMS.iter().find(|&&(_, lane, signs)| self.are_held([a, b], lane, signs))?;
        // An unsigned factor comes before a signed one.
        Some((op, lane, if signs == [true, false] { [b, a] } else { [a, b] }))
    }
}
