//! The loads whose indices depend on data: gathers, and look-ups in a table that is read whole.

use super::Converter;
use crate::ir::ranges::{Range, range_of};
use crate::ir::{Address, Lane, Op, Value, eval};
use crate::loops::analysis::{Evolution, Limit, Term};
use crate::loops::recipe::predicates::{ALWAYS, Table};
use crate::loops::recipe::{Gather, Id, Kind};
use crate::stop::Result;

/// How many operations and operands the index of a table may have. Shared ones count each time.
const INDEX_BUDGET: u32 = 48;

/// Data to try an index with: what the first load in it gives, and what all the others do.
struct Sample {
    first: i64,
    others: i64,
    /// That load, once it is met.
    first_load: Value,
    budget: u32,
}

impl Converter<'_, '_> {
    pub fn gather(&mut self, load: Value, table: Table) -> Result<Id> {
        let f = self.analysis.l.f;
        let &[base, index] = f.args(load) else {
            return Err(self.analysis.refuse("it is written with vectors already"));
        };
        let Ok(number) = u8::try_from(self.draft.gathers.len()) else {
            return Err(self.analysis.refuse("it has too many accesses"));
        };
        if !self.analysis.is_fixed(base) {
            return Err(self.analysis.refuse("the base of a load depends on data"));
        }
        let gather = Gather { base, address: Address::unpack(f[load].imm), extent: self.extent(load, index) };
        self.draft.gathers.try_push(gather)?;
        if let Some(groups) = self.table_groups(load, table) {
            let operands = [Id::NONE, Id::NONE, self.node(index)?];
            return self.effect(Kind::Table(number, groups), Lane::I8, &operands, table);
        }
        let operands = [self.mask(table)?, self.last_exit, self.node(index)?];
        self.effect(Kind::Gather(number), f.ty(load).lane(), &operands, table)
    }

    /// With no open check or condition before it, a load is safe whatever the data. So if some data makes its index 0
    /// and some makes it `last`, all the bytes between can be read, and picked from in registers.
    ///
    /// The index's range alone would not show that. The check may be gone for a tighter range than can be found now.
    fn table_groups(&self, load: Value, table: Table) -> Option<u8> {
        let f = self.analysis.l.f;
        let (index, is_open) = (f.arg(load, 1), table != ALWAYS || self.last_exit != Id::NONE);
        let Range { min: first, max: last } = range_of(f, index);
        let reads_bytes = f.ty(load).lane() == Lane::I8 && Address::unpack(f[load].imm).shift == 0;
        let is_few_groups = first == 0 && last < 256 && (last + 1) % 16 == 0;
        let is_table = self.style.reads_tables && reads_bytes && is_few_groups && !is_open && !f.traits.has_slices;
        (is_table && self.can_be(index, 0) && self.can_be(index, last)).then(|| ((last + 1) / 16) as u8)
    }

    /// Whether one of some samples of data gives `index` this value. All ones and all zeros usually give its ends.
    fn can_be(&self, index: Value, wanted: i64) -> bool {
        (-1..256).any(|number: i64| {
            let (first, others) = if number < 0 { (-1, -1) } else { (-number, 0) };
            self.evaluate(index, &mut Sample { first, others, first_load: Value::NONE, budget: INDEX_BUDGET })
                == Some(wanted)
        })
    }

    /// Fails unless `value` is made of loaded data and constants alone. Counters and invariants are not free to be
    /// anything: what is known of them may have proved the check.
    fn evaluate(&self, value: Value, sample: &mut Sample) -> Option<i64> {
        let (f, lane) = (self.analysis.l.f, self.analysis.l.f.ty(value).lane());
        sample.budget = sample.budget.checked_sub(1)?;
        match f[value].op {
            Op::Const => f.constant(value),
            _ if self.analysis.evolution(value) != Evolution::Varying => None,
            Op::Load => {
                if sample.first_load == Value::NONE {
                    sample.first_load = value;
                }
                Some(lane.normalize(if value == sample.first_load { sample.first } else { sample.others }))
            }
            op if op.is_lanewise() => {
                let mut operands = [0; 3];
                for (operand, &arg) in operands.iter_mut().zip(f.args(value)) {
                    *operand = self.evaluate(arg, sample)?;
                }
                Some(eval::lane(op, lane, f.ty(*f.args(value).last()?).lane(), operands))
            }
            _ => None,
        }
    }

    /// What an open check above the load, or else the type of its index, lets that index be.
    #[inline(never)]
    fn extent(&self, load: Value, index: Value) -> Option<(i64, Limit)> {
        let (analysis, f) = (self.analysis, self.analysis.l.f);
        let of_check = |check: Value| {
            let is_above = f[check].op == Op::Check && analysis.l.cfg.dominates(f[check].block, f[load].block);
            let [checked, limit] = f.matches(*f.args(check).first().filter(|_| is_above)?, Op::LtU)?;
            let skew = match f.matches(checked, Op::Add) {
                Some([rest, addend]) if rest == index => {
                    f.constant(addend).filter(|skew| i32::try_from(*skew).is_ok())?
                }
                _ => (checked == index).then_some(0)?,
            };
            let is_length = analysis.is_fixed(limit)
                && range_of(f, limit).fits_unsigned(63 - u32::from(Address::unpack(f[load].imm).shift));
            is_length.then_some((-skew, Limit::Term(Term { value: limit, signed: true })))
        };
        let range = range_of(f, index);
        let of_range = || range.fits_signed(32).then(|| (range.min, Limit::Const(range.max - range.min + 1)));
        analysis.instructions().take_while(|&value| value != load).find_map(of_check).or_else(of_range)
    }
}
