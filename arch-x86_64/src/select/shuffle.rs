//! Constant shuffles: the cheapest instruction that fits, or under AVX2 the shortest of a few ways to take one apart.
//!
//! Each way to take a shuffle apart leaves only shuffles that have one input or stay within their 16-byte groups, so
//! the recursion is at most four deep.

use arrayvec::ArrayVec;
use segjit_core::codegen::VReg;
use segjit_core::error::Result;
use segjit_core::ir::{Op, Type, Value};

use super::draft::{Draft, Source};
use super::pattern::Pattern;
use super::{Node, Select, operand_size};
use crate::encode::Opcode::{self, *};

/// An input stays a value for as long as it could become a memory operand.
#[derive(Clone, Copy, PartialEq)]
enum Input {
    Value(Value),
    /// A load that only this shuffle uses, though as both operands.
    Load(Value),
    Reg(VReg),
}

pub fn shuffle(s: &mut Select, n: &Node) -> Result<VReg> {
    let (a, b, width) = (n.args[0], n.args[1], n.ty.lane().bytes());
    let numbers: ArrayVec<u32, 64> = s.f.pattern(n.value).take(64).collect();
    let (lanes, count) = (s.f.ty(a).lanes(), n.size() / width);
    let pattern = Pattern::new(n.size(), width, |at| {
        let from = *numbers.get(at as usize).filter(|&&from| from != Op::ANY_LANE)?;
        Some(if from < lanes || a == b { from & (lanes - 1) } else { from - lanes + count })
    });
    let (pattern, a, b) = if s.is_zero(a) { (pattern.commuted(), b, a) } else { (pattern, a, b) };
    if s.is_zero(b) && pattern.reads() == [true, true] {
        return s.shuffle_with_zeros(pattern, Input::Value(a), Input::Value(b));
    }
    if let Some(pack) = (a == b && s.has_avx512()).then(|| truncation_of(s, a)).flatten() {
        let packing = packing(s.f.ty(pack));
        let both = pattern.widest();
        if both.width >= packing.width {
            let [a, b] = [0, 1].map(|position| Input::Value(s.f.args(pack)[position]));
            return s.shuffle(both.split(packing.width).map(|_, from| packing.get(from)), a, b);
        }
    }
    let is_plain_load = s.f.matches::<2>(a, Op::Load).is_some();
    if a == b && is_plain_load && s.f.use_count(a) == 2 && s.s.may_move(a) {
        return s.shuffle(pattern, Input::Load(a), Input::Load(a));
    }
    s.shuffle(pattern, Input::Value(a), Input::Value(b))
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
    s.shuffle(packing(n.ty), Input::Value(n.args[0]), Input::Value(n.args[1]))
}

/// Under AVX2.
pub fn narrow(s: &mut Select, n: &Node) -> Result<VReg> {
    let (from, input) = (s.f.ty(n.args[0]), Input::Value(n.args[0]));
    let ratio = from.lane_bits() / n.ty.lane_bits();
    let pattern = Pattern::new(operand_size(from), n.ty.lane().bytes(), |at| (at < n.ty.lanes()).then(|| at * ratio));
    s.shuffle(pattern, input, input)
}

/// `Splat(Extract(whole))`, without leaving the vector registers.
pub fn broadcast_lane(s: &mut Select, n: &Node, whole: Value, lane: u32) -> Result<VReg> {
    let (size, input) = (n.size().max(s.f.ty(whole).bytes()), Input::Reg(s.reg(whole)));
    let pattern = Pattern::new(size, n.ty.lane().bytes(), |at| (at < n.ty.lanes()).then_some(lane));
    s.shuffle(pattern, input, input)
}

/// The shift of a pattern that takes consecutive lanes from two inputs end to end, in groups of `group` lanes.
fn alignment(p: &Pattern, group: u32, inputs: u32) -> Option<u32> {
    let (at, from) = p.moves().next()?;
    let (within, all) = (group - 1, inputs * p.count - 1);
    let shift = from.wrapping_sub(at) & within;
    p.is(|at| (at & !within | (at + shift) & within | if (at & within) + shift > within { p.count } else { 0 }) & all)
        .then_some(shift)
}

/// One instruction without a table, that stays within the groups: its opcode and immediate.
/// With one input, both operands are that input.
fn in_groups(p: &Pattern, inputs: u32) -> Option<(Opcode, u32)> {
    let (group, all) = (p.group(), inputs * p.count - 1);
    for (first, half) in [(Vpunpcklbw, 0), (Vpunpckhbw, group / 2)] {
        if p.width < 16 && p.is(|at| ((at & !(group - 1)) + half + (at & (group - 1)) / 2 + at % 2 * p.count) & all) {
            return Some((first.plus(p.width.ilog2()), 0));
        }
    }
    let by_halves = |at: u32, from: u32| (from >= p.count) == (at & (group / 2) != 0);
    let found = match p.width {
        8 => p.immediate(1, |at, from| by_halves(at, from).then_some((at, from % 2))).map(|imm| (Vshufpd, imm)),
        4 => p.immediate(2, |at, from| by_halves(at, from).then_some((at % 4, from % 4))).map(|imm| (Vshufps, imm)),
        _ => None,
    };
    found.or_else(|| alignment(p, group, inputs).map(|shift| (Vpalignr, shift * p.width)))
}

impl Select<'_, '_> {
    fn register(&mut self, input: Input) -> VReg {
        match input {
            Input::Value(value) | Input::Load(value) => self.reg(value),
            Input::Reg(register) => register,
        }
    }

    /// Emits `opcode first, last, imm`.
    fn permute(&mut self, opcode: Opcode, size: u32, first: Option<Input>, last: Input, imm: u32) -> Result<VReg> {
        let draft = Draft::new(opcode, size).imm(imm.into());
        let draft = first.map_or(draft, |first| draft.read(self.register(first)));
        let source = if first == Some(last) { Source::Reg(self.register(last)) } else { self.last(last, opcode, size) };
        self.vector(draft.source(source))
    }

    fn last(&mut self, input: Input, opcode: Opcode, size: u32) -> Source {
        match input {
            Input::Value(value) => self.source(value, opcode, size),
            Input::Load(load) if self.f.ty(load).bytes() == size => Source::Memory(self.access(load)),
            _ => Source::Reg(self.register(input)),
        }
    }

    fn shuffle(&mut self, pattern: Pattern, a: Input, b: Input) -> Result<VReg> {
        let p = pattern.widest();
        let half = p.count / 2;
        if p.size() > 16 && p.moves().all(|(at, from)| (at | from) & half == 0) {
            let low =
                Pattern::new(p.size() / 2, p.width, |at| p.get(at).map(|from| from % half + from / p.count * half));
            return self.shuffle(low, a, b);
        }
        match p.reads() {
            [_, false] => self.shuffle_one(&p, a),
            [false, true] => self.shuffle_one(&p.commuted(), b),
            [true, true] => self.shuffle_two(&p, a, b),
        }
    }

    fn step(&mut self, pattern: Pattern, a: Input, b: Input) -> Result<Input> {
        self.shuffle(pattern, a, b).map(Input::Reg)
    }

    fn shuffle_one(&mut self, p: &Pattern, a: Input) -> Result<VReg> {
        let size = p.size();
        if p.is(|at| at) {
            return Ok(self.register(a));
        }
        if p.stays_in_groups() {
            return self.shuffle_one_in_groups(p, a);
        }
        if p.width == 16 && p.moves().all(|(at, _)| at == 0) {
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
        let in_quarters = |at: u32, from: u32| (at / 4 == from / 4).then_some((at % 4, from % 4));
        if let Some(imm) = (p.width == 8).then(|| p.immediate(2, in_quarters)).flatten() {
            return self.permute(VpermqImm, size, None, a, imm);
        }
        if p.width < 4 && !self.has_avx512() {
            return self.shuffle_across_groups(p, a, a);
        }
        // `vpermw` is slower than `vpermb` on Intel.
        let p = if p.width == 2 { p.split(1) } else { *p };
        let indices = Input::Reg(self.table(&p.image(|_, from| from))?);
        self.permute(Vpermb.plus(p.width.ilog2()), size, Some(indices), a, 0)
    }

    fn shuffle_one_in_groups(&mut self, p: &Pattern, a: Input) -> Result<VReg> {
        let size = p.size();
        if let Some(imm) =
            (p.width >= 4).then(|| p.split(4).immediate(2, |at, from| Some((at % 4, from % 4)))).flatten()
        {
            return self.permute(Vpshufd, size, None, a, imm);
        }
        let a = Input::Reg(self.register(a));
        if let Some((opcode, imm)) = in_groups(p, 1) {
            return self.permute(opcode, size, Some(a), a, imm);
        }
        let in_low_words = |at: u32, from: u32| (at % 8 < 4 && from % 8 < 4).then_some((at % 4, from % 4));
        if let Some(imm) = (p.width == 2).then(|| p.immediate(2, in_low_words)).flatten() {
            return self.permute(Vpshuflw, size, None, a, imm);
        }
        self.shuffle_bytes(p, a)
    }

    /// Within the groups of `a`. Lanes of the second input become zeros.
    fn shuffle_bytes(&mut self, p: &Pattern, a: Input) -> Result<VReg> {
        let size = p.size();
        let indices = self.table(&p.split(1).image(|_, from| if from < size { from % 16 } else { 0x80 }))?;
        self.permute(Vpshufb, size, Some(a), Input::Reg(indices), 0)
    }

    /// Any lane of `zeros` will do, so they are numbered to continue a shift if there is one, and otherwise a blend.
    fn shuffle_with_zeros(&mut self, p: Pattern, a: Input, zeros: Input) -> Result<VReg> {
        let count = p.count;
        let data = p.map(|_, from| (from < count).then_some(from));
        let shift = data.moves().next().map_or(0, |(at, from)| from.wrapping_sub(at));
        let is_shift = data.is(|at| at.wrapping_add(shift));
        let span = if data.stays_in_groups() { p.group() } else { count };
        let zero_for =
            |at: u32| count + if is_shift { at & !(span - 1) | at.wrapping_add(shift) & (span - 1) } else { at };
        let p = p.map(|at, from| Some(if from < count { from } else { zero_for(at) })).widest();
        if !p.stays_in_groups() || p.moves().all(|(at, from)| from % p.count == at) && p.width >= 4 {
            return self.shuffle(p, a, zeros);
        }
        let (input, group) = (self.register(a), p.group());
        match (alignment(&p, group, 2), alignment(&p.commuted(), group, 2)) {
            (Some(shift @ 1..), _) => self.apply_imm(Vpsrldq, p.size(), &[input], shift * p.width),
            (_, Some(shift @ 1..)) => self.apply_imm(Vpslldq, p.size(), &[input], 16 - shift * p.width),
            _ => self.shuffle_bytes(&p, Input::Reg(input)),
        }
    }

    fn shuffle_two(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        let (size, stays) = (p.size(), p.stays_in_groups());
        if p.moves().all(|(at, from)| from & (p.count - 1) == at) {
            return self.blend_lanes(p, a, b);
        }
        for (p, a, b) in [(*p, a, b), (p.commuted(), b, a)] {
            if let Some((opcode, imm)) = stays.then(|| in_groups(&p, 2)).flatten() {
                let (first, last) = if opcode == Vpalignr { (b, a) } else { (a, b) };
                return self.permute(opcode, size, Some(first), last, imm);
            }
            if p.width == 16 && (size == 32 || p.moves().all(|(at, from)| at / 2 == from / 4)) {
                return self.shuffle_groups(&p, a, b, 2);
            }
            if let Some(shift) = (self.has_avx512() && p.width >= 4).then(|| alignment(&p, p.count, 2)).flatten() {
                return self.permute(Valignd, size, Some(b), a, shift * p.width / 4);
            }
        }
        if self.has_avx512() {
            let p = p.split(p.width.min(8));
            let (opcode, indices) = (Vpermt2b.plus(p.width.ilog2()), self.table(&p.image(|_, from| from))?);
            let source = self.last(b, opcode, size);
            let draft = Draft::new(opcode, size).read(indices).source(source).over(self.register(a));
            return self.vector(draft);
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
        let choices = |p: &Pattern| p.immediate(1, |at, from| Some((at % 8, u32::from(from >= p.count))));
        if size <= 32 && p.width >= 2 {
            let (opcode, width) = if p.width == 2 { (Vpblendw, 2) } else { (Vpblendd, 4) };
            if let Some(imm) = choices(&p.split(width)) {
                return self.permute(opcode, size, Some(a), b, imm);
            }
        }
        let (p, a, b) = (p.split(p.width.min(8)), self.register(a), self.register(b));
        if self.has_avx512() {
            let mask = self.mask_constant(p.moves().map(|(at, from)| u64::from(from >= p.count) << at).sum())?;
            return self.vector(Draft::new(Vpblendmb.plus(p.width.ilog2()), size).read(a).read(b).under(mask));
        }
        let signs = self.table(&p.split(1).image(|_, from| if from < size { 0 } else { 0x80 }))?;
        self.apply(Vpblendvb, size, &[a, b, signs])
    }

    /// If no place is read in both inputs, a blend leaves a shuffle of one.
    fn blend_first(&mut self, p: &Pattern, a: Input, b: Input) -> Option<Result<VReg>> {
        let read = p.moves().fold(0u64, |read, (_, from)| read | 1 << from);
        (read & read >> p.count == 0).then(|| {
            let blend =
                Pattern::new(p.size(), p.width, |at| [at, at + p.count].into_iter().find(|from| read >> from & 1 != 0));
            let blended = self.step(blend, a, b)?;
            self.shuffle(p.map(|_, from| Some(from & (p.count - 1))), blended, blended)
        })
    }

    /// Shuffles each input by itself, and blends the two.
    fn blend_last(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        let from_a = self.step(p.map(|_, from| (from < p.count).then_some(from)), a, a)?;
        let from_b = self.step(p.map(|_, from| from.checked_sub(p.count)), b, b)?;
        self.shuffle(p.map(|at, from| Some(at + (from & p.count))), from_a, from_b)
    }

    fn shuffle_two_in_groups(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        if let Some(result) = self.blend_first(p, a, b) {
            return result;
        }
        if p.width >= 4 {
            return self.blend_last(p, a, b);
        }
        let halves = [self.shuffle_bytes(p, a)?, self.shuffle_bytes(&p.commuted(), b)?];
        self.apply(Vpord, p.size(), &halves)
    }

    /// Under AVX2, of 32 bytes. `a` and `b` are the same if there is one input.
    fn shuffle_across_groups(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        let (a, b) = (Input::Reg(self.register(a)), Input::Reg(self.register(b)));
        let (count, group) = (p.count, p.group());
        let widths = [16, 8, 4].into_iter().filter(|&width| width > p.width);
        for width in widths.clone().filter(|&width| a == b || width == 16) {
            if let Some((gather, rest)) = gather_then_shuffle(p, width) {
                let gathered = self.step(gather, a, b)?;
                return self.shuffle(rest, gathered, gathered);
            }
        }
        let groups_read = |half: u32| {
            p.moves().filter(|(at, _)| at / group == half).fold(0u32, |set, (_, from)| set | 1 << (from / group))
        };
        let (low, high) = (groups_read(0), groups_read(1));
        let is_shift = a != b && [*p, p.commuted()].iter().any(|p| alignment(p, count, 2).is_some());
        if !is_shift {
            if let Some((rest, scatter)) =
                [8, 4].into_iter().filter(|&width| width >= p.width).find_map(|width| shuffle_then_scatter(p, width))
            {
                let shuffled = self.step(rest, a, b)?;
                return self.shuffle(scatter, shuffled, shuffled);
            }
            if let Some(result) = (a != b).then(|| self.blend_first(p, a, b)).flatten() {
                return result;
            }
        }
        if low.count_ones() > 2 || high.count_ones() > 2 {
            return self.blend_last(p, a, b);
        }
        let choose =
            |set: u32, half: u32, second: bool| group_order(set, half, is_shift.then_some(p))[usize::from(second)];
        let arrange = |second| Pattern::new(32, 16, |half| choose([low, high][half as usize], half, second));
        let (first, second) = (arrange(false), arrange(true));
        let (x, y) = (self.step(first, a, b)?, self.step(second, a, b)?);
        let within = |at: u32, from: u32| at / group * group + from % group;
        self.shuffle(
            p.map(|at, from| {
                Some(within(at, from) + if first.get(at / group) == Some(from / group) { 0 } else { count })
            }),
            x,
            y,
        )
    }
}

/// The one or two groups in `set`, which a half of the result reads, in the order of two new inputs. For a shift that
/// is the order in which they are read. Otherwise a group that is in place already goes first.
fn group_order(set: u32, half: u32, shift: Option<&Pattern>) -> [Option<u32>; 2] {
    let leading =
        shift.and_then(|p| p.moves().find(|(at, _)| at / p.group() == half).map(|(_, from)| from / p.group()));
    let members = (0..4).filter(|number| set >> number & 1 != 0);
    let first = leading.or(members.clone().find(|number| number % 2 == half)).or(members.clone().next());
    [first, members.clone().find(|&number| Some(number) != first)]
}

/// Two shuffles that make `p`: one in lanes of `width`, which brings each group all that it reads, and one within groups.
fn gather_then_shuffle(p: &Pattern, width: u32) -> Option<(Pattern, Pattern)> {
    let (ratio, group, slots) = (width / p.width, p.group(), 16 / width);
    let read = |half: u32| {
        p.moves().filter(|(at, _)| at / group == half).fold(0u32, |set, (_, from)| set | 1 << (from / ratio))
    };
    let sets = [read(0), read(1)];
    if sets.iter().any(|set| set.count_ones() > slots) {
        return None;
    }
    let gather = Pattern::new(32, width, |at| {
        (0..16).filter(|from| sets[(at / slots) as usize] >> from & 1 != 0).nth((at % slots) as usize)
    });
    let rank = |at: u32, from: u32| (sets[(at / group) as usize] & ((1 << (from / ratio)) - 1)).count_ones();
    Some((gather, p.map(|at, from| Some(at / group * group + rank(at, from) * ratio + from % ratio))))
}

/// Two shuffles that make `p`: one within groups, which finishes lanes of `width`, and one that puts those in place.
fn shuffle_then_scatter(p: &Pattern, width: u32) -> Option<(Pattern, Pattern)> {
    let (ratio, group, slots) = (width / p.width, p.group(), 16 / width);
    let (mut staged_at, mut filled) = ([None; 8], [0; 2]);
    for (at, from) in p.moves() {
        let half = from / group % 2;
        let slot = *staged_at[(at / ratio) as usize].get_or_insert_with(|| {
            filled[half as usize] += 1;
            half * slots + filled[half as usize] - 1
        });
        if slot / slots != half || filled[half as usize] > slots {
            return None;
        }
    }
    let finished_lane = |slot: u32| staged_at.iter().position(|&staged| staged == Some(slot));
    let within = Pattern::new(32, p.width, |at| p.get(finished_lane(at / ratio)? as u32 * ratio + at % ratio));
    Some((within, Pattern::new(32, width, |at| staged_at[at as usize])))
}
