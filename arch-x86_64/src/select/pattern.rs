//! The pattern of a shuffle, apart from its type.

use segjit_core::fn_ref::FnRef;

/// A lane that nothing reads.
pub const ANY: u8 = u8::MAX;

/// For each lane of a register, a lane number in one register followed by another, or `ANY`.
#[derive(Clone, Copy)]
pub struct Pattern {
    lanes: [u8; 64],
    pub count: u32,
    /// The bytes of a lane.
    pub width: u32,
}

impl Pattern {
    pub fn new(size: u32, width: u32, lane: impl Fn(u32) -> Option<u32>) -> Pattern {
        Pattern::from_fn(size, width, FnRef::new(&lane))
    }

    #[inline(never)]
    fn from_fn(size: u32, width: u32, lane: FnRef<u32, Option<u32>>) -> Pattern {
        let mut pattern = Pattern { lanes: [ANY; 64], count: size / width, width };
        for (at, slot) in (0..pattern.count).zip(&mut pattern.lanes) {
            *slot = lane.call(at).map_or(ANY, |from| from as u8);
        }
        pattern
    }

    pub fn size(&self) -> u32 {
        self.count * self.width
    }

    /// The lanes in 16 bytes, the groups that most shuffles stay within.
    pub fn group(&self) -> u32 {
        (16 / self.width).max(1)
    }

    pub fn get(&self, at: u32) -> Option<u32> {
        Some(self.lanes[at as usize & 63]).filter(|&from| from != ANY).map(u32::from)
    }

    /// Each lane that matters, and where it comes from.
    pub fn moves(&self) -> Moves<'_> {
        Moves { pattern: self, at: 0 }
    }

    pub fn is(&self, source: impl Fn(u32) -> u32) -> bool {
        self.all(|at, from| from == source(at))
    }

    /// Whether the test holds of each lane that matters and its source.
    pub fn all(&self, test: impl Fn(u32, u32) -> bool) -> bool {
        #[inline(never)]
        fn all(p: &Pattern, test: FnRef<(u32, u32), bool>) -> bool {
            p.moves().all(|both| test.call(both))
        }
        all(self, FnRef::new(&|(at, from)| test(at, from)))
    }

    pub fn map(&self, change: impl Fn(u32, u32) -> Option<u32>) -> Pattern {
        #[inline(never)]
        fn map(p: &Pattern, change: FnRef<(u32, u32), Option<u32>>) -> Pattern {
            Pattern::new(p.size(), p.width, |at| change.call((at, p.get(at)?)))
        }
        map(self, FnRef::new(&|(at, from)| change(at, from)))
    }

    /// The same shuffle, for its inputs in the other order.
    pub fn commuted(&self) -> Pattern {
        self.map(|_, from| Some(from ^ self.count))
    }

    /// Whether it reads the first input, and the second.
    pub fn reads(&self) -> [bool; 2] {
        let mut reads = [false; 2];
        self.moves().for_each(|(_, from)| reads[usize::from(from >= self.count)] = true);
        reads
    }

    /// Whether every lane comes from the same 16 bytes of either input.
    pub fn stays_in_groups(&self) -> bool {
        let between_groups = (self.count - 1) & !(self.group() - 1);
        self.moves().all(|(at, from)| (at ^ from) & between_groups == 0)
    }

    /// The same shuffle in narrower lanes.
    pub fn split(&self, width: u32) -> Pattern {
        let log2 = (self.width / width).ilog2();
        Pattern::new(self.size(), width, |at| Some(self.get(at >> log2)? << log2 | at & ((1 << log2) - 1)))
    }

    /// The same shuffle in the widest lanes that can express it, up to 16 bytes.
    pub fn widest(&self) -> Pattern {
        let pairs_up = |pair: &[u8; 2]| match *pair {
            [ANY, odd] => odd % 2 == 1,
            [even, odd] => even % 2 == 0 && (odd == ANY || odd == even + 1),
        };
        let mut p = *self;
        while p.width < 16 && p.lanes.as_chunks().0.iter().all(pairs_up) {
            p = Pattern::new(p.size(), 2 * p.width, |at| Some(p.get(2 * at).or(p.get(2 * at + 1))? / 2));
        }
        p
    }

    /// An immediate whose fields have `bits` bits. `field` gives the number and the value of the one that
    /// decides a move, or `None` if the instruction cannot make it. Moves that share a field must agree.
    pub fn immediate(&self, bits: u32, field: fn(&Pattern, u32, u32) -> Option<(u32, u32)>) -> Option<u32> {
        let (mut imm, mut decided) = (0, 0);
        for (at, from) in self.moves() {
            let (number, value) = field(self, at, from)?;
            let (mask, value) = (((1 << bits) - 1) << (number * bits), value << (number * bits));
            if (imm ^ value) & mask & decided != 0 {
                return None;
            }
            (imm, decided) = (imm | value, decided | mask);
        }
        Some(imm)
    }
}

/// See [`Pattern::moves`].
#[derive(Clone)]
pub struct Moves<'p> {
    pattern: &'p Pattern,
    at: u32,
}

impl Iterator for Moves<'_> {
    type Item = (u32, u32);

    #[inline(always)]
    fn next(&mut self) -> Option<(u32, u32)> {
        self.advance().map(|from| (self.at - 1, from))
    }
}

impl Moves<'_> {
    /// Steps past the next lane that has a source, and gives that.
    #[inline(never)]
    fn advance(&mut self) -> Option<u32> {
        while self.at < self.pattern.count {
            self.at += 1;
            if let Some(from) = self.pattern.get(self.at - 1) {
                return Some(from);
            }
        }
        None
    }
}
