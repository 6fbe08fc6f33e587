//! Addresses, loads and stores, and loads as the operands of other instructions.

use segjit_core::codegen::{Kind, Reg, VReg};
use segjit_core::ir::{Address, Op, Type, Value};
use segjit_core::stop::Result;

use super::draft::{Draft, Input};
use super::{Node, REFUSED, Select, convert, lane_row, operand_size};
use crate::encode::Opcode::{self, *};
use crate::inst::{Base, Inst, Place, Recipe};

impl Draft<'_, '_, '_> {
    /// Makes `base + (index << shift) + offset` the memory operand.
    pub fn sum(self, base: Option<Value>, index: Option<(Value, u8)>, offset: i32) -> Self {
        let (kind, base) = match base {
            None => (Base::None, VReg::NONE),
            Some(base) if self.0.f[base].op == Op::StackArea => (Base::Stack, VReg::NONE),
            Some(base) => (Base::Register, self.0.reg(base)),
        };
        let place = Place::Address { base: kind, shift: index.map(|(_, shift)| shift), offset };
        let index = index.map_or(VReg::NONE, |(index, _)| self.0.reg(index));
        self.memory(place, base, index)
    }

    /// Makes the address of a `Load` or a `Store` the memory operand. Its parts are all of 64 bits, so they wrap as the
    /// address does.
    pub fn access(self, access: Value) -> Self {
        self.access_at(access, 0)
    }

    /// Likewise, for the place that many bytes further on.
    pub fn access_at(self, access: Value, bytes: i32) -> Self {
        let s = &*self.0;
        let (base, index, Address { offset, shift, .. }) =
            (s.f.arg(access, 0), s.f.arg(access, 1), Address::unpack(s.f[access].imm));
        let (base, index) = if !s.is_zero(index) {
            (base, Some(s.scaled(index).filter(|_| shift == 0).unwrap_or((index, shift))))
        } else if let Some([a, b]) = s.fused(base, Op::Add) {
            let (base, index) = s.base_and_index(a, b);
            (base, Some(index))
        } else {
            (base, None)
        };
        self.sum(Some(base), index, offset + bytes)
    }

    /// Makes `value` the r/m operand: in memory if it can be read from there, and otherwise in a register.
    #[inline(never)]
    pub fn source(mut self, value: Value) -> Self {
        if !matches!(self.0.f[value].op, Op::Load | Op::Bitcast | Op::Splat | Op::Const | Op::Lanes) {
            return self.read_any(value);
        }
        let Inst { opcode, size, .. } = *self.inst();
        let bytes = opcode.form().memory_bytes(size);
        if let Some(load) = self.0.fusable_load(value, bytes.into()) {
            self.access(load)
        } else if let Some(load) = self.0.broadcast_load(value, opcode) {
            self.inst().broadcast = true;
            self.access(load)
        } else if bytes > 0 && self.0.is_passing_constant(value) {
            self.pooled(value)
        } else {
            self.read_any(value)
        }
    }
}

impl<'s, 'a> Select<'s, 'a> {
    /// `value` as an index and its shift, if it is a shift that an address can do.
    pub fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let [index, count] = self.fused(value, Op::Shl)?;
        self.f.constant(count).filter(|count| (1..=3).contains(count)).map(|count| (index, count as u8))
    }

    /// The two operands of an addition as a base and an index.
    pub fn base_and_index(&self, a: Value, b: Value) -> (Value, (Value, u8)) {
        match (self.scaled(a), self.scaled(b)) {
            (Some(index), None) => (b, index),
            (_, index) => (a, index.unwrap_or((b, 0))),
        }
    }

    /// The load that `value` is, if it reads exactly `bytes` and may become a memory operand.
    #[inline]
    pub fn fusable_load(&self, value: Value, bytes: u32) -> Option<Value> {
        matches!(self.f[value].op, Op::Load | Op::Bitcast).then(|| self.load_beneath(value, bytes))?
    }

    fn load_beneath(&self, value: Value, bytes: u32) -> Option<Value> {
        let load = self.fused(value, Op::Bitcast).map_or(value, |[bits]| bits);
        if self.f[load].op != Op::Load || self.f.ty(load).bytes() != bytes || !self.may_fuse(load) {
            return None;
        }
        let is_live = |&mask| load == value && self.live_lanes.is_some_and(|(live, _)| self.is_same_mask(mask, live));
        self.f.args(load).get(2).is_none_or(is_live).then_some(load)
    }

    /// Whether `value` is a load that may become a memory operand of a pattern which is known to name it twice.
    pub fn is_load_used_twice(&self, value: Value) -> bool {
        self.f.matches::<2>(value, Op::Load).is_some() && self.f.use_count(value) == 2 && self.s.may_move(value)
    }

    /// The scalar load that `value` has in every lane, if `opcode` can broadcast it.
    fn broadcast_load(&self, value: Value, opcode: Opcode) -> Option<Value> {
        let [scalar] = self.fused(value, Op::Splat).filter(|_| self.has_avx512())?;
        self.fusable_load(scalar, opcode.form().broadcast_bytes()?.into())
    }

    /// Whether `value` is worth having in the r/m field.
    #[inline]
    pub fn is_in_memory(&self, value: Value) -> bool {
        match self.f[value].op {
            Op::Load | Op::Bitcast => self.load_beneath(value, self.f.ty(value).bytes()).is_some(),
            Op::Const | Op::Lanes => self.is_passing_constant(value),
            _ => false,
        }
    }

    /// The operands of an operation that commutes, with the one that suits the r/m field last.
    pub fn memory_last(&self, a: Value, b: Value) -> (Value, Value) {
        if self.is_in_memory(a) && !self.is_in_memory(b) { (b, a) } else { (a, b) }
    }

    /// Drafts an instruction that reads `value` through its r/m field.
    pub fn on(&mut self, opcode: Opcode, size: u32, value: Value) -> Draft<'_, 's, 'a> {
        self.draft(opcode, size).source(value)
    }

    /// Likewise, after the register `a`.
    pub fn on_both(&mut self, opcode: Opcode, size: u32, a: impl Input, b: Value) -> Draft<'_, 's, 'a> {
        self.draft(opcode, size).read(a).source(b)
    }

    fn is_same_address(&self, a: Value, b: Value) -> bool {
        self.f.args(a)[..2] == self.f.args(b)[..2] && self.f[a].imm == self.f[b].imm
    }

    /// Reads exactly the bytes of a `ty`, at `offset` past the address of `load`. It does not merge them into what the
    /// register held.
    pub fn load_as(&mut self, ty: Type, load: Value, offset: i32) -> Result<VReg> {
        let size = operand_size(ty);
        let opcode = match (size >= 16, ty.bytes()) {
            (false, 1) => MovzxByte,
            (false, 2) => MovzxWord,
            (false, _) => Mov,
            (true, 1) => Vpbroadcastb,
            (true, 2) => Vpbroadcastw,
            (true, 4) => Vmovss,
            (true, 8) => Vmovsd,
            (true, _) => Vmovups,
        };
        self.draft(opcode, size).access_at(load, offset).typed(ty)
    }
}

pub fn load(s: &mut Select, n: &Node) -> Result<VReg> {
    let Some(&mask) = n.operands.get(2) else { return s.load_as(n.ty, n.value, 0) };
    let mask = s.memory_mask(mask, n.ty)?;
    let draft = if s.has_avx512() {
        s.draft(Vmovdqu8.plus(2 * lane_row(n.ty)), n.size).zeroing(mask)
    } else {
        s.draft(if n.ty.lane_bits() == 32 { Vpmaskmovd } else { Vpmaskmovq }, n.size).read(mask)
    };
    draft.access(n.value).vector()
}

pub fn store(s: &mut Select, n: &Node) -> Result<VReg> {
    let (value, ty) = (n.args[2], s.f.ty(n.args[2]));
    let draft = if let Some(&mask) = n.operands.get(3) {
        masked_store(s, value, mask)?
    } else {
        let Store { opcode, size, input, imm } =
            if Address::unpack(n.imm).streaming && ty.bytes() * 8 == s.x86.vector_bits {
                Store::of(Vmovntps, ty.bytes(), value)
            } else if ty.is_vector() {
                vector_store(s, value, ty)
            } else {
                scalar_store(s, n.value, value, ty)
            };
        let draft = s.draft(opcode, size).imm(imm.into());
        if input == Value::NONE { draft } else { draft.read(input) }
    };
    draft.access(n.value).effect()
}

/// An instruction that writes memory, less its address. `input` is `Value::NONE` if it needs only its immediate.
struct Store {
    opcode: Opcode,
    size: u32,
    input: Value,
    imm: i32,
}

impl Store {
    fn of(opcode: Opcode, size: u32, input: Value) -> Store {
        Store { opcode, size, input, imm: 0 }
    }

    fn of_constant(opcode: Opcode, size: u32, bits: i64) -> Store {
        Store { opcode, size, input: Value::NONE, imm: bits as i32 }
    }
}

fn masked_store<'d, 's, 'a>(s: &'d mut Select<'s, 'a>, value: Value, mask: Value) -> Result<Draft<'d, 's, 'a>> {
    let ty = s.f.ty(value);
    if let Some(Store { opcode, size, input, .. }) = narrowing_store(s, value) {
        let mask = s.reg(mask);
        return Ok(s.draft(opcode, size).read(input).under(mask));
    }
    let (mask, size) = (s.memory_mask(mask, ty)?, operand_size(ty));
    Ok(if s.has_avx512() {
        s.draft(Vmovdqu8To.plus(2 * lane_row(ty)), size).read(value).under(mask)
    } else {
        s.draft(if ty.lane_bits() == 32 { VpmaskmovdTo } else { VpmaskmovqTo }, size).read(mask).read(value)
    })
}

fn narrowing_store(s: &Select, value: Value) -> Option<Store> {
    let op = s.f[value].op;
    let [wide] = s.fused(value, op).filter(|_| s.has_avx512() && matches!(op, Op::Narrow | Op::NarrowSatS))?;
    let from = s.f.ty(wide);
    let opcode = convert::narrowing_opcode(op, from, s.f.ty(value));
    (from.bytes() >= 16).then(|| Store::of(opcode, from.bytes(), wide))
}

fn vector_store(s: &Select, value: Value, ty: Type) -> Store {
    if let Some(store) = narrowing_store(s, value) {
        return store;
    }
    let value = s.fused(value, Op::Bitcast).map_or(value, |[bits]| bits);
    match s.fused(value, Op::Part) {
        Some([whole]) => piece_store(s, whole, value, ty.bytes()),
        None => None,
    }
    .unwrap_or_else(|| Store::of(low_store(ty.bytes()), operand_size(ty), value))
}

/// What stores the low `bytes` of a vector register.
fn low_store(bytes: u32) -> Opcode {
    match bytes {
        1 => Vpextrb,
        2 => Vpextrw,
        4 => VmovssTo,
        8 => VmovsdTo,
        _ => VmovupsTo,
    }
}

/// Stores a `Part` or an `Extract` straight from the whole vector.
fn piece_store(s: &Select, whole: Value, piece: Value, bytes: u32) -> Option<Store> {
    let at = s.f[piece].imm as u32 * s.f.ty(whole).lane().bytes();
    let (opcode, size) = match bytes {
        _ if at == 0 => (low_store(bytes), bytes.max(16)),
        32 => (Vextracti64x4, 64),
        16 => (Vextracti128, s.f.ty(whole).bytes()),
        _ if at >= 16 => return None,
        8 => (VmovhpsTo, 16),
        _ => (Vpextrb.plus(bytes.ilog2()), 16),
    };
    Some(Store { opcode, size, input: whole, imm: (at / bytes) as i32 })
}

fn scalar_store(s: &Select, store: Value, value: Value, ty: Type) -> Store {
    let size = ty.bytes();
    if let Some(bits) = s.f.constant(value).filter(|&bits| size < 8 || i32::try_from(bits).is_ok()) {
        return Store::of_constant(MovImm, size, bits);
    }
    let value = s.fused(value, Op::Bitcast).map_or(value, |[bits]| bits);
    let special = match (s.f[value].op, s.f.args(value)) {
        _ if !s.may_fuse(value) => None,
        (Op::Extract, &[whole]) => piece_store(s, whole, value, size),
        (Op::Bswap, &[swapped]) => Some(Store::of(MovbeTo, size, swapped)),
        (Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor, &[a, b]) => update(s, store, value, a, b),
        _ => None,
    };
    special.unwrap_or_else(|| {
        let (opcode, size) = if s.f.ty(value).is_float() { (low_store(size), 16) } else { (MovTo, size) };
        Store::of(opcode, size, value)
    })
}

/// Reads, modifies and writes in one instruction. Each operation is followed by its `To` and `Imm` forms.
fn update(s: &Select, store: Value, value: Value, a: Value, b: Value) -> Option<Store> {
    let (op, size) = (s.f[value].op, s.f.ty(value).bytes());
    let is_old = |operand| s.fusable_load(operand, size).is_some_and(|load| s.is_same_address(load, store));
    let other = if is_old(a) { b } else { Some(a).filter(|_| op.commutes() && is_old(b))? };
    let opcode = match op {
        Op::Add => Add,
        Op::Sub => Sub,
        Op::And => And,
        Op::Or => Or,
        _ => Xor,
    };
    Some(match s.imm32(other) {
        Some(1) if op == Op::Add => Store::of_constant(Inc, size, 0),
        Some(imm) => Store::of_constant(opcode.plus(2), size, imm),
        None => Store::of(opcode.plus(1), size, other),
    })
}

pub fn fence(s: &mut Select, _: &Node) -> Result<VReg> {
    s.draft(Sfence, 4).recipe(Recipe::Bare).effect()
}

pub fn gather(s: &mut Select, n: &Node) -> Result<VReg> {
    let ([base, mask, indices], Address { offset, shift: shift @ 0..=3, .. }) = (n.args, Address::unpack(n.imm)) else {
        return Err(REFUSED);
    };
    let index_ty = s.f.ty(indices);
    let row = 4 * u32::from(index_ty.lane_bits() == 64) + 2 * u32::from(n.ty.lane_bits() == 64);
    let size = n.size.max(index_ty.bytes());
    let opcode = Vpgatherdd.plus(row + u32::from(s.has_avx512()));
    let (base, mask, indices) = (s.reg(base), s.reg(mask), s.reg(indices).read());
    // QEMU 7.2 takes an index in YMM4 for no index.
    let indices = if s.has_avx512() { indices } else { indices.fixed(Reg::vector(15)) };
    let (result, consumed) = (s.s.fresh(Kind::vector(n.size)), s.s.fresh(mask.kind()));
    let mut draft = s.draft(opcode, size).recipe(Recipe::Gather).read(mask);
    draft.inst().place = Place::Address { base: Base::Register, shift: Some(shift), offset };
    draft.emit(&[result.write_early(), consumed.write_early()], &[base.read(), indices])?;
    Ok(result)
}
