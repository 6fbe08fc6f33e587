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
    fn step(&mut self, pattern: &Pattern, a: Input, b: Input) -> Result<Input> {
        self.shuffle(pattern, a, b).map(Input::Reg)
    }

    fn two_steps(&mut self, [first, second]: &[Pattern; 2], a: Input, b: Input) -> Result<VReg> {
        let between = self.step(first, a, b)?;
        self.shuffle(second, between, between)
    }

    /// If no place is read in both inputs, a blend leaves a shuffle of one.
    fn blend_first(&mut self, p: &Pattern, a: Input, b: Input) -> Option<Result<VReg>> {
        let read = p.moves().fold(0u64, |read, (_, from)| read | 1 << from);
        (read & read >> p.count == 0).then(|| {
            let blend = Pattern::new(p.size(), p.width, |at| {
                Some(if read >> at & 1 != 0 { at } else { at + p.count }).filter(|from| read >> from & 1 != 0)
            });
            let blended = self.step(&blend, a, b)?;
            self.shuffle(&p.map(|_, from| Some(from & (p.count - 1))), blended, blended)
        })
    }

    /// Shuffles each input by itself, and blends the two.
    fn blend_last(&mut self, p: &Pattern, a: Input, b: Input) -> Result<VReg> {
        let from_a = self.step(&p.map(|_, from| (from < p.count).then_some(from)), a, a)?;
        let from_b = self.step(&p.map(|_, from| from.checked_sub(p.count)), b, b)?;
        self.shuffle(&p.map(|at, from| Some(at + (from & p.count))), from_a, from_b)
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
        if a != b
            && let Some((low, low_place)) = &half_in_place(p, 0)
            && let Some((high, high_place)) = &half_in_place(p, 1)
        {
            let (low, high) = (self.step(low, a, b)?, self.step(high, a, b)?);
            let join = Pattern::new(32, 16, |half| Some(if half == 0 { *low_place } else { 2 + high_place }));
            return self.shuffle(&join, low, high);
        }
        for &width in &[16, 8, 4] {
            if width > p.width
                && (a == b || width == 16)
                && let Some(steps) = &gather_then_shuffle(p, width)
            {
                return self.two_steps(steps, a, b);
            }
        }
        if a != b && (alignment(p, p.count, 2).is_some() || alignment(&p.commuted(), p.count, 2).is_some()) {
            return self.arrange_groups_first(p, a, b, true);
        }
        for &width in &[8, 4] {
            if width >= p.width
                && let Some(steps) = &shuffle_then_scatter(p, width)
            {
                return self.two_steps(steps, a, b);
            }
        }
        if a != b
            && let Some(result) = self.blend_first(p, a, b)
        {
            return result;
        }
        if most_read(p, p.group()) > 2 {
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
        let (x, y) = (self.step(&first, a, b)?, self.step(&second, a, b)?);
        self.shuffle(&rest, x, y)
    }
}

/// A bit for each run of `ratio` lanes that one half of the result reads.
fn lanes_read(p: &Pattern, half: u32, ratio: u32) -> u32 {
    p.moves().filter(|(at, _)| at / p.group() == half).fold(0, |set, (_, from)| set | 1 << (from / ratio))
}

/// The most runs of `ratio` lanes that either half of the result reads.
#[inline(never)]
fn most_read(p: &Pattern, ratio: u32) -> u32 {
    (0..2).map(|half| lanes_read(p, half, ratio).count_ones()).fold(0, u32::max)
}

/// A shuffle of one instruction that makes a half of the result where its lanes are, and which half that is.
/// Interleaving makes both so, and then joins them.
fn half_in_place(p: &Pattern, half: u32) -> Option<(Pattern, u32)> {
    let group = p.group();
    let place = match lanes_read(p, half, group) {
        0b0101 => 0,
        0b1010 => 1,
        _ => return None,
    };
    let part = Pattern::new(32, p.width, |at| p.get(half * group + at % group).filter(|_| at / group == place));
    (in_groups(&part, 2).is_some() || in_groups(&part.commuted(), 2).is_some()).then_some((part, place))
}

/// Two shuffles that make `p`: one in lanes of `width`, which brings each group all that it reads, and one within groups.
fn gather_then_shuffle(p: &Pattern, width: u32) -> Option<[Pattern; 2]> {
    let (ratio, group, slots) = (width / p.width, p.group(), 16 / width);
    let sets = [lanes_read(p, 0, ratio), lanes_read(p, 1, ratio)];
    if most_read(p, ratio) > slots {
        return None;
    }
    let gather = Pattern::new(32, width, |at| {
        (0..16).filter(|from| sets[(at / slots) as usize] >> from & 1 != 0).nth((at % slots) as usize)
    });
    let rank = |at: u32, from: u32| (sets[(at / group) as usize] & ((1 << (from / ratio)) - 1)).count_ones();
    Some([gather, p.map(|at, from| Some(at / group * group + rank(at, from) * ratio + from % ratio))])
}

/// Two shuffles that make `p`: one within groups, which finishes lanes of `width`, and one that puts those in place.
fn shuffle_then_scatter(p: &Pattern, width: u32) -> Option<[Pattern; 2]> {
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
    Some([within, Pattern::new(32, width, |at| staged_at[at as usize])])
}
