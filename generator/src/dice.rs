//! Where choices come from.

/// Makes choices from a tape while it lasts, so that a fuzzer's mutations are local, and then from a seed.
#[derive(Clone)]
pub struct Dice {
    tape: std::vec::IntoIter<u8>,
    random: fastrand::Rng,
}

impl Dice {
    pub fn new(seed: u64, tape: &[u8]) -> Dice {
        Dice { tape: Vec::from(tape).into_iter(), random: fastrand::Rng::with_seed(seed) }
    }

    pub fn bits(&mut self) -> u64 {
        self.random.u64(..)
    }

    pub fn below(&mut self, count: usize) -> usize {
        let taped = if count <= 256 { self.tape.next() } else { None };
        taped.map_or_else(|| self.random.usize(..count), |byte| usize::from(byte) % count)
    }

    /// Both ends are included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low + self.below((high - low + 1) as usize) as i64
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.below(from.len())].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, from: impl IntoIterator<Item = T>) -> Option<T> {
        let all: Vec<T> = from.into_iter().collect();
        (!all.is_empty()).then(|| self.pick(&all))
    }

    pub fn weighted<T: Clone>(&mut self, from: &[(usize, T)]) -> T {
        let mut left = self.below(from.iter().map(|(weight, _)| weight).sum());
        let chosen = from.iter().find(|(weight, _)| left.checked_sub(*weight).map(|rest| left = rest).is_none());
        chosen.expect("the roll is below the total").1.clone()
    }
}
