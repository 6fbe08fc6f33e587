//! Constant shuffles, by the cheapest instruction that fits. Under AVX2 there may be none; see `shuffle_steps`.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Op, Type, Value, eval};
use segjit_core::stop::Result;

use super::constant::Image;
use super::draft::{self, Draft};
use super::pattern::Pattern;
use super::{Node, Select, operand_size};
use crate::encode::Opcode::{self, *};

/// An input stays a value for as long as it could become a memory operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Value(Value),
    /// A load that only this shuffle uses, though as both operands.
    Load(Value),
    Reg(VReg),
}

pub fn shuffle(s: &mut Select, n: &Node) -> Result<VReg> {
    let (mut a, mut b, width) = (n.args[0], n.args[1], n.ty.lane().bytes());
    let (numbers, lanes, count) = (s.f.data(n.value), s.f.ty(a).lanes(), n.size / width);
    let mut pattern = Pattern::new(n.size, width, |at| {
        let from =
            (at < n.ty.lanes()).then(|| eval::pattern_entry(numbers, at)).filter(|&from| from != Op::ANY_LANE)?;
        Some(if from < lanes || a == b { from & (lanes - 1) } else { from - lanes + count })
    });
    if s.is_zero(a) {
        (pattern, a, b) = (pattern.commuted(), b, a);
    }
    if s.is_zero(b) && pattern.reads() == [true, true] {
        return s.shuffle_with_zeros(&pattern, Input::Value(a), Input::Value(b));
    }
    if let Some(pack) = (a == b && s.has_avx512()).then(|| truncation_of(s, a)).flatten() {
        let packing = packing(s.f.ty(pack));
        let both = pattern.widest();
        if both.width >= packing.width {
            let (a, b) = (Input::Value(s.f.arg(pack, 0)), Input::Value(s.f.arg(pack, 1)));
            return s.shuffle(&both.split(packing.width).map(|_, from| packing.get(from)), a, b);
        }
    }
    if a == b && s.is_load_used_twice(a) {
        return s.shuffle(&pattern, Input::Load(a), Input::Load(a));
    }
    s.shuffle(&pattern, Input::Value(a), Input::Value(b))
}

/// The truncating `Pack` that `value` is, if its only uses are the two operands of one shuffle.
fn truncation_of(s: &Select, value: Value) -> Option<Value> {
    let pack = s.f.matches(value, Op::Bitcast).map_or(Some(value), |[pack]| s.may_fuse(pack).then_some(pack))?;
    let is_truncation = s.f[pack].op == Op::Pack && Op::from_imm(s.f[pack].imm) == Op::Narrow;
    (is_truncation && s.f.use_count(value) == 2 && s.s.may_move(value)).then_some(pack)
}

/// The shuffle that a truncating `Pack` to `ty` is.
fn packing(ty: Type) -> Pattern {
    let (group, width) = (Op::GROUP_BITS / ty.lane_bits(), ty.lane().bytes());
    Pattern::new(ty.bytes(), width, |at| Some(at - at % group + 2 * at % group + 2 * at / group % 2 * ty.lanes()))
}

/// Under AVX-512, where that is one instruction.
pub fn truncating_pack(s: &mut Select, n: &Node) -> Result<VReg> {
    s.shuffle(&packing(n.ty), Input::Value(n.args[0]), Input::Value(n.args[1]))
}

/// Under AVX2.
pub fn narrow(s: &mut Select, n: &Node) -> Result<VReg> {
    let (from, input) = (s.f.ty(n.args[0]), Input::Value(n.args[0]));
    let ratio = from.lane_bits() / n.ty.lane_bits();
    let pattern = Pattern::new(operand_size(from), n.ty.lane().bytes(), |at| (at < n.ty.lanes()).then(|| at * ratio));
    s.shuffle(&pattern, input, input)
}

/// `Splat(Extract(whole))`, without leaving the vector registers.
pub fn broadcast_lane(s: &mut Select, n: &Node, whole: Value, lane: u32) -> Result<VReg> {
    let (size, input) = (n.size.max(s.f.ty(whole).bytes()), Input::Reg(s.reg(whole)));
    let pattern = Pattern::new(size, n.ty.lane().bytes(), |at| (at < n.ty.lanes()).then_some(lane));
    s.shuffle(&pattern, input, input)
}

/// The shift of a pattern that takes consecutive lanes from two inputs end to end, in groups of `group` lanes.
pub fn alignment(p: &Pattern, group: u32, inputs: u32) -> Option<u32> {
    let (at, from) = p.moves().next()?;
    let (within, all) = (group - 1, inputs * p.count - 1);
    let shift = from.wrapping_sub(at) & within;
    p.is(|at| (at & !within | (at + shift) & within | if (at & within) + shift > within { p.count } else { 0 }) & all)
        .then_some(shift)
}

/// One instruction without a table, that stays within the groups: its opcode and immediate.
/// With one input, both operands are that input.
pub fn in_groups(p: &Pattern, inputs: u32) -> Option<(Opcode, u32)> {
    let (group, all) = (p.group(), inputs * p.count - 1);
    for (first, half) in [(Vpunpcklbw, 0), (Vpunpckhbw, group / 2)] {
        if p.width < 16 && p.is(|at| ((at & !(group - 1)) + half + (at & (group - 1)) / 2 + at % 2 * p.count) & all) {
            return Some((first.plus(p.width.ilog2()), 0));
        }
    }
    fn by_halves(p: &Pattern, at: u32, from: u32) -> bool {
        (from >= p.count) == (at & (p.group() / 2) != 0)
    }
    let found = match p.width {
        8 => p.immediate(1, |p, at, from| by_halves(p, at, from).then_some((at, from % 2))).map(|imm| (Vshufpd, imm)),
        4 => {
            p.immediate(2, |p, at, from| by_halves(p, at, from).then_some((at % 4, from % 4))).map(|imm| (Vshufps, imm))
        }
        _ => None,
    };
    found.or_else(|| alignment(p, group, inputs).map(|shift| (Vpalignr, shift * p.width)))
}

impl draft::Input for Input {
    fn register(self, s: &mut Select) -> VReg {
        s.register(self)
    }
}

impl Draft<'_, '_, '_> {
    /// Makes `input` the r/m operand.
    fn last(mut self, input: Input) -> Self {
        match input {
            Input::Value(value) => self.source(value),
            Input::Load(load) if self.0.f.ty(load).bytes() == self.inst().size.into() => self.access(load),
            _ => self.read_any(input),
        }
    }
}

impl Select<'_, '_> {
    pub fn register(&mut self, input: Input) -> VReg {
        match input {
            Input::Value(value) | Input::Load(value) => self.reg(value),
            Input::Reg(register) => register,
        }
    }

    /// A register in which each lane has the number of its source, or 0 if it has none.
    fn indices(&mut self, p: &Pattern) -> Result<VReg> {
        let mut image: Image = [0; _];
        p.moves().for_each(|(at, from)| image[(at * p.width) as usize] = from as u8);
        self.table(&image[..p.size() as usize])
    }

    /// Emits `opcode first, last, imm`.
    fn permute(&mut self, opcode: Opcode, size: u32, first: Option<Input>, last: Input, imm: u32) -> Result<VReg> {
        let mut draft = self.draft(opcode, size).imm(imm.into());
        if let Some(first) = first {
            draft = draft.read(first);
        }
        if first == Some(last) { draft.read_any(last) } else { draft.last(last) }.vector()
    }

    pub fn shuffle(&mut self, pattern: &Pattern, a: Input, b: Input) -> Result<VReg> {
        let p = pattern.widest();
        let half = p.count / 2;
        if p.size() > 16 && p.all(|at, from| (at | from) & half == 0) {
            let low =
                Pattern::new(p.size() / 2, p.width, |at| p.get(at).map(|from| from % half + from / p.count * half));
            return self.shuffle(&low, a, b);
        }
        match p.reads() {
            [_, false] => self.shuffle_one(&p, a),
            [false, true] => self.shuffle_one(&p.commuted(), b),
            [true, true] => self.shuffle_two(&p, a, b),
        }
    }

    fn shuffle_one(&mut self, p: &Pattern, a: Input) -> Result<VReg> {
        let size = p.size();
        if p.is(|at| at) {
            return Ok(self.register(a));
        }
        if p.stays_in_groups() {
            return self.shuffle_one_in_groups(p, a);
        }
        if p.width == 16 && p.all(|at, _| at == 0) {
            let whole = self.register(a);
            return self.piece(whole, size, 16 * p.get(0).unwrap_or(0), 16);
        }
        if p.width < 16 && p.is(|_| 0) {
            let a = Input::Reg(self.register(a));
            return self.permute(Vpbroadcastb.plus(p.width.ilog2()), size, None, a, 0);
        }
        if p.width == 16 {
            let a = Input::Reg(self.register(a));
            return self.shuffle_groups(p, a, a, 1);
        }
        let in_quarters = |_: &Pattern, at: u32, from: u32| (at / 4 == from / 4).then_some((at % 4, from % 4));
        if let Some(imm) = (p.width == 8).then(|| p.immediate(2, in_quarters)).flatten() {
            return self.permute(VpermqImm, size, None, a, imm);
        }
        if p.width < 4 && !self.has_avx512() {
            return self.shuffle_across_groups(p, a, a);
        }
        // `vpermw` is slower than `vpermb` on Intel.
        let p = p.split(if p.width == 2 { 1 } else { p.width });
        let indices = Input::Reg(self.indices(&p)?);
        self.permute(Vpermb.plus(p.width.ilog2()), size, Some(indices), a, 0)
    }

    fn shuffle_one_in_groups(&mut self, p: &Pattern, a: Input) -> Result<VReg> {
        let size = p.size();
        if let Some(imm) =
            (p.width >= 4).then(|| p.split(4).immediate(2, |_, at, from| Some((at % 4, from % 4)))).flatten()
        {
            return self.permute(Vpshufd, size, None, a, imm);
        }
        let a = Input::Reg(self.register(a));
        if let Some((opcode, imm)) = in_groups(p, 1) {
            return self.permute(opcode, size, Some(a), a, imm);
        }
        let in_low_words = |_: &Pattern, at: u32, from: u32| (at % 8 < 4 && from % 8 < 4).then_some((at % 4, from % 4));
        if let Some(imm) = (p.width == 2).then(|| p.immediate(2, in_low_words)).flatten() {
            return self.permute(Vpshuflw, size, None, a, imm);
        }
        self.shuffle_bytes(p, a)
    }

    /// Within the groups of `a`. Lanes of the second input become zeros.
    pub fn shuffle_bytes(&mut self, p: &Pattern, a: Input) -> Result<VReg> {
        let size = p.size();
        let indices = self.indices(&p.split(1).map(|_, from| Some(if from < size { from % 16 } else { 0x80 })))?;
        self.permute(Vpshufb, size, Some(a), Input::Reg(indices), 0)
    }

    /// Any lane of `zeros` will do, so they are numbered to continue a shift if there is one, and otherwise a blend.
    fn shuffle_with_zeros(&mut self, p: &Pattern, a: Input, zeros: Input) -> Result<VReg> {
        let count = p.count;
        let data = p.map(|_, from| (from < count).then_some(from));
        let shift = data.moves().next().map_or(0, |(at, from)| from.wrapping_sub(at));
        let is_shift = data.is(|at| at.wrapping_add(shift));
        let span = if data.stays_in_groups() { p.group() } else { count };
        let zero_for =
            |at: u32| count + if is_shift { at & !(span - 1) | at.wrapping_add(shift) & (span - 1) } else { at };
        let p = p.map(|at, from| Some(if from < count { from } else { zero_for(at) })).widest();
        if !p.stays_in_groups() || p.all(|at, from| from % p.count == at) && p.width >= 4 {
            return self.shuffle(&p, a, zeros);
        }
        let (input, group) = (self.register(a), p.group());
        match (alignment(&p, group, 2), alignment(&p.commuted(), group, 2)) {
            (Some(shift @ 1..), _) => self.draft(Vpsrldq, p.size()).read(input).imm((shift * p.width).into()).vector(),
            (_, Some(shift @ 1..)) => {
                self.draft(Vpslldq, p.size()).read(input).imm((16 - shift * p.width).into()).vector()
            }
            _ => self.shuffle_bytes(&p, Input::Reg(input)),
        }
    }

    fn shuffle_two(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        let (size, stays) = (p.size(), p.stays_in_groups());
        if p.all(|at, from| from & (p.count - 1) == at) {
            return self.blend_lanes(p, a, b);
        }
        for &(p, a, b) in &[(p, a, b), (&p.commuted(), b, a)] {
            if let Some((opcode, imm)) = stays.then(|| in_groups(p, 2)).flatten() {
                let (first, last) = if opcode == Vpalignr { (b, a) } else { (a, b) };
                return self.permute(opcode, size, Some(first), last, imm);
            }
            if p.width == 16 && (size == 32 || p.all(|at, from| at / 2 == from / 4)) {
                return self.shuffle_groups(p, a, b, 2);
            }
            if let Some(shift) = (self.has_avx512() && p.width >= 4).then(|| alignment(p, p.count, 2)).flatten() {
                return self.permute(Valignd, size, Some(b), a, shift * p.width / 4);
            }
        }
        if self.has_avx512() {
            let p = p.split(p.width.min(8));
            let (opcode, indices) = (Vpermt2b.plus(p.width.ilog2()), self.indices(&p)?);
            return self.draft(opcode, size).read(indices).last(b).over(a).vector();
        }
        let (a, b) = (Input::Reg(self.register(a)), Input::Reg(self.register(b)));
        if stays { self.shuffle_two_in_groups(p, a, b) } else { self.shuffle_across_groups(p, a, b) }
    }

    /// Lanes of 16 bytes. Of four, the upper two come from the last of the `inputs`.
    fn shuffle_groups(&mut self, p: &Pattern, a: Input, b: Input, inputs: u32) -> Result<VReg> {
        let from = |at| p.get(at).unwrap_or(at);
        if p.count == 4 {
            return self.permute(Vshufi64x2, 64, Some(a), b, (0..4).map(|at| (from(at) % 4) << (2 * at)).sum());
        }
        match (from(0), from(1)) {
            (0, 0) => self.permute(Vinserti128, 32, Some(a), a, 1),
            (0, 2) if inputs == 2 => self.permute(Vinserti128, 32, Some(a), b, 1),
            (2, 0) if inputs == 2 => self.permute(Vinserti128, 32, Some(b), a, 1),
            (low, high) => self.permute(Vperm2i128, 32, Some(a), b, high << 4 | low),
        }
    }

    /// Every lane stays in its place.
    fn blend_lanes(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        let size = p.size();
        let choices = |p: &Pattern| p.immediate(1, |p, at, from| Some((at % 8, u32::from(from >= p.count))));
        if size <= 32 && p.width >= 2 {
            let (opcode, width) = if p.width == 2 { (Vpblendw, 2) } else { (Vpblendd, 4) };
            if let Some(imm) = choices(&p.split(width)) {
                return self.permute(opcode, size, Some(a), b, imm);
            }
        }
        let (p, a, b) = (p.split(p.width.min(8)), self.register(a), self.register(b));
        if self.has_avx512() {
            let mask = self.mask_constant(p.moves().map(|(at, from)| u64::from(from >= p.count) << at).sum())?;
            return self.draft(Vpblendmb.plus(p.width.ilog2()), size).read(a).read(b).under(mask).vector();
        }
        let signs = self.indices(&p.split(1).map(|_, from| Some(if from < size { 0 } else { 0x80 })))?;
        self.draft(Vpblendvb, size).read(a).read(b).read(signs).vector()
    }
}
