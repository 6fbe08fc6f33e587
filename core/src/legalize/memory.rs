//! Addresses that the target refuses, and accesses that go lane by lane.

use super::lanes;
use super::term::Term;
use crate::ir::{Address, Lane, Op, Type};

/// `base + (index << shift) + offset`. No index is the constant 0.
#[derive(Clone, Copy)]
pub struct Place<'e> {
    base: Term<'e>,
    index: Term<'e>,
    shift: u8,
    offset: i64,
    streaming: bool,
}

impl<'e> Place<'e> {
    pub fn new(base: Term<'e>, index: Term<'e>, address: Address) -> Self {
        let Address { offset, shift, streaming } = address;
        let place = Place { base, index, shift, offset: offset.into(), streaming };
        let constant = index.constant().filter(|&index| index != 0);
        constant.map_or(place, |index| Place { index: base.like(0), shift: 0, ..place.plus(index << shift) })
    }

    #[inline(never)]
    pub fn plus(self, bytes: i64) -> Self {
        Place { offset: self.offset.wrapping_add(bytes), ..self }
    }

    fn suits(&self, ty: Type) -> bool {
        let shift = (!self.index.is(0)).then_some(self.shift);
        i32::try_from(self.offset).is_ok_and(|offset| self.base.e.costs.has_address_mode(ty, shift, offset))
    }

    /// Numbering shares the sum between accesses that differ only in their offsets.
    fn without_index(self) -> Self {
        Place { base: self.base + (self.index << self.shift.into()), index: self.base.like(0), shift: 0, ..self }
    }

    /// The form for all the parts, of type `part`, of an access of `whole`. If one needs the sum, all use it.
    pub fn for_parts(self, part: Type, whole: Type) -> Self {
        if part == whole || self.plus((whole.bytes() - part.bytes()).into()).suits(part) {
            self
        } else {
            self.without_index()
        }
    }

    fn legal(self, ty: Type) -> Self {
        if self.suits(ty) {
            return self;
        }
        let mut place = self.without_index();
        // Neighbours share a round part of a large offset.
        for kept in &[0xff, 0] {
            if !place.suits(ty) {
                place.offset &= kept;
            }
        }
        place.base = place.base + self.offset.wrapping_sub(place.offset);
        place
    }

    fn access(self, op: Op, ty: Type, result: Type, rest: &[Term<'e>]) -> Term<'e> {
        let Place { base, index, shift, offset, streaming } = self.legal(ty);
        let mut args = [base, index, base, base];
        args[2..][..rest.len()].copy_from_slice(rest);
        base.e.write(op, result, &args[..2 + rest.len()], Address { offset: offset as i32, shift, streaming }.pack())
    }

    fn address(self) -> Term<'e> {
        self.without_index().base + self.offset
    }

    pub fn load(self, ty: Type, mask: Option<Term<'e>>) -> Term<'e> {
        let e = self.base.e;
        match mask.filter(|mask| !mask.is(1)) {
            Some(mask) if e.costs.masked_cost(Op::Load, ty).is_none() => {
                load_lanes(ty, mask, &|k| self.plus((k * ty.lane().bytes()).into()))
            }
            mask => self.access(Op::Load, ty, ty, mask.as_slice()),
        }
    }

    /// The target must have the store if there is a mask.
    pub fn store(self, value: Term<'e>, mask: Option<Term<'e>>) {
        let rest = [value, mask.unwrap_or(value)];
        self.access(Op::Store, value.ty(), Type::VOID, &rest[..1 + usize::from(mask.is_some())]);
    }
}

/// An idle lane reads the frame instead, so nothing branches.
fn load_lanes<'e>(ty: Type, mask: Term<'e>, place: &dyn Fn(u32) -> Place<'e>) -> Term<'e> {
    let e = mask.e;
    let loaded = lanes::build(e, ty, 0, &|k| {
        if mask.is(1) {
            return place(k).load(ty.element(), None);
        }
        let harmless = e.write(Op::StackArea, Type::I64, &[], ty.lane().bytes().into());
        let address = mask.extract(k).select(place(k).address(), harmless);
        Place::new(address, address.like(0), Address::default()).load(ty.element(), None)
    });
    mask.select(loaded, loaded.like(0))
}

pub fn gather<'e>(ty: Type, base: Term<'e>, mask: Term<'e>, indices: Term<'e>, address: Address) -> Term<'e> {
    let e = base.e;
    if e.accepts(Op::Gather, ty, indices.ty()) && e.costs.has_address_mode(ty, Some(address.shift), address.offset) {
        return e.write(Op::Gather, ty, &[base, mask, indices], address.pack());
    }
    load_lanes(ty, mask, &|k| Place::new(base, indices.extract(k).resize(Lane::I64, false), address))
}
