//! Taking apart a shuffle for which AVX2 has no instruction.
//!
//! Each way leaves only shuffles that have one input, stay within their 16-byte groups, or move whole groups. So the
//! recursion is at most four deep.

use segjit_core::codegen::VReg;
use segjit_core::stop::Result;

use super::Select;
use super::pattern::Pattern;
use super::shuffle::{Input, alignment, in_groups};
use crate::encode::Opcode::Vpord;

impl Select<'_, '_> {
    fn step(&mut self, pattern: Pattern, a: Input, b: Input) -> Result<Input> {
        self.shuffle(pattern, a, b).map(Input::Reg)
    }

    fn two_steps(&mut self, (first, second): (Pattern, Pattern), a: Input, b: Input) -> Result<VReg> {
        let between = self.step(first, a, b)?;
        self.shuffle(second, between, between)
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

    pub fn shuffle_two_in_groups(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        if let Some(result) = self.blend_first(p, a, b) {
            return result;
        }
        if p.width >= 4 {
            return self.blend_last(p, a, b);
        }
        let (from_a, from_b) = (self.shuffle_bytes(p, a)?, self.shuffle_bytes(&p.commuted(), b)?);
        self.apply(Vpord, p.size(), from_a, from_b)
    }

    /// Of 32 bytes. `a` and `b` are the same if there is one input.
    pub fn shuffle_across_groups(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        let (a, b) = (Input::Reg(self.register(a)), Input::Reg(self.register(b)));
        if let Some(([low, high], join)) = (a != b).then(|| half_by_half(p)).flatten() {
            let (low, high) = (self.step(low, a, b)?, self.step(high, a, b)?);
            return self.shuffle(join, low, high);
        }
        let mut coarser = [16, 8, 4].into_iter().filter(|&width| width > p.width && (a == b || width == 16));
        if let Some(steps) = coarser.find_map(|width| gather_then_shuffle(p, width)) {
            return self.two_steps(steps, a, b);
        }
        if a != b && [*p, p.commuted()].iter().any(|p| alignment(p, p.count, 2).is_some()) {
            return self.arrange_groups_first(p, a, b, true);
        }
        let mut as_coarse = [8, 4].into_iter().filter(|&width| width >= p.width);
        if let Some(steps) = as_coarse.find_map(|width| shuffle_then_scatter(p, width)) {
            return self.two_steps(steps, a, b);
        }
        if let Some(result) = (a != b).then(|| self.blend_first(p, a, b)).flatten() {
            return result;
        }
        if (0..2).any(|half| lanes_read(p, half, p.group()).count_ones() > 2) {
            return self.blend_last(p, a, b);
        }
        self.arrange_groups_first(p, a, b, false)
    }

    /// Each half of the result reads at most two groups, which are brought to it in two new inputs. Those of a shift go
    /// in the order that they are read. Otherwise a group that is in place already goes first.
    fn arrange_groups_first(&mut self, p: &Pattern, a: Input, b: Input, is_shift: bool) -> Result<VReg> {
        let group = p.group();
        let read_by = |half: u32| p.moves().filter(move |(at, _)| at / group == half).map(|(_, from)| from / group);
        let first = Pattern::new(32, 16, |half| {
            read_by(half).find(|number| !is_shift && number % 2 == half).or(read_by(half).next())
        });
        let second = Pattern::new(32, 16, |half| read_by(half).find(|&number| Some(number) != first.get(half)));
        let input = |at: u32, from: u32| u32::from(first.get(at / group) != Some(from / group));
        let rest = p.map(|at, from| Some(input(at, from) * p.count + at / group * group + from % group));
        let (x, y) = (self.step(first, a, b)?, self.step(second, a, b)?);
        self.shuffle(rest, x, y)
    }
}

/// A bit for each run of `ratio` lanes that one half of the result reads.
fn lanes_read(p: &Pattern, half: u32, ratio: u32) -> u32 {
    p.moves().filter(|(at, _)| at / p.group() == half).fold(0, |set, (_, from)| set | 1 << (from / ratio))
}

/// For each half of the result, one instruction that makes it where its lanes are, and the shuffle that joins the two.
/// That is how interleaving goes.
fn half_by_half(p: &Pattern) -> Option<([Pattern; 2], Pattern)> {
    let group = p.group();
    let made_in_place = |half: u32| {
        let place = [0b0101, 0b1010].iter().position(|&groups| lanes_read(p, half, group) == groups)? as u32;
        let part = Pattern::new(32, p.width, |at| p.get(half * group + at % group).filter(|_| at / group == place));
        in_groups(&part, 2).or(in_groups(&part.commuted(), 2)).map(|_| (part, place))
    };
    let ((low, low_place), (high, high_place)) = (made_in_place(0)?, made_in_place(1)?);
    Some(([low, high], Pattern::new(32, 16, |half| Some([low_place, 2 + high_place][half as usize]))))
}

/// Two shuffles that make `p`: one in lanes of `width`, which brings each group all that it reads, and one within groups.
fn gather_then_shuffle(p: &Pattern, width: u32) -> Option<(Pattern, Pattern)> {
    let (ratio, group, slots) = (width / p.width, p.group(), 16 / width);
    let sets = [lanes_read(p, 0, ratio), lanes_read(p, 1, ratio)];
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
