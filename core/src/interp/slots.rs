//! Gives values and variables their slots in the interpreter's frame, so that a long function needs a small one.
//!
//! Every edge but a back edge goes forward in the sequence. So whatever has a first write that dominates its other
//! mentions is dead before that write, and after its last mention once the loops that began in between have ended.
//! Anything else keeps a slot for the whole call, which starts as zero.

use crate::arena::{Arena, Vec};
use crate::ir::{Block, Cfg, Function, Op, Type, Value};
use crate::stop::Result;

/// Where the operands of the latest `State` are kept.
pub const STATE: usize = 0;

const NONE: u32 = u32::MAX;

/// The life of a value or a variable. Times are positions in the sequence.
#[derive(Clone, Copy)]
struct Life {
    first: u32,
    /// `NONE` if it lasts the whole call.
    last: u32,
    log2_words: u8,
    slot: u32,
    /// The next life in the list of those whose slots are free, or are held until a loop ends.
    next: u32,
}

struct OpenLoop {
    start: u32,
    /// The position in the graph of its last latch.
    end: usize,
    held: u32,
}

pub struct Slots<'a> {
    /// The values, then the variables.
    lives: &'a mut [Life],
    first_variable: usize,
    free: [u32; Type::MAX_LANES.ilog2() as usize + 2],
    total: usize,
}

impl<'a> Slots<'a> {
    pub fn assign(f: &Function, cfg: &Cfg, sequence: &[Value], arena: Arena<'a>) -> Result<Self> {
        let variables = sequence.iter().filter(|&&value| matches!(f[value].op, Op::GetVar | Op::SetVar));
        let count = f.value_count() + variables.map(|&value| f[value].imm as usize + 1).fold(0, Ord::max);
        let lives = arena.filled(count, Life { first: NONE, last: 0, log2_words: 0, slot: 0, next: NONE })?;
        let states = sequence.iter().filter(|&&value| f[value].op == Op::State);
        let total = STATE + states.map(|&state| f.args(state).len()).fold(2, usize::max);
        let mut slots = Slots { lives, first_variable: f.value_count(), free: [NONE; _], total };
        slots.measure(f, cfg, sequence);
        slots.scan(f, cfg, sequence, arena.vec())?;
        Ok(slots)
    }

    pub fn of_value(&self, value: Value) -> usize {
        self.lives[value.index()].slot as usize
    }

    pub fn of_variable(&self, number: i64) -> usize {
        self.lives[self.first_variable + number as usize].slot as usize
    }

    pub fn total(&self) -> usize {
        self.total
    }

    /// The lives that an instruction touches, with their types.
    fn mentions<'f>(&self, f: &'f Function, value: Value) -> impl Iterator<Item = (usize, Type)> + use<'f> {
        let variable = match f[value].op {
            Op::GetVar => Some(f.ty(value)),
            Op::SetVar => Some(f.ty(f.arg(value, 0))),
            _ => None,
        };
        let variable = variable.map(|ty| (self.first_variable + f[value].imm as usize, ty));
        f.args(value).iter().copied().chain([value]).map(|value| (value.index(), f.ty(value))).chain(variable)
    }

    fn measure(&mut self, f: &Function, cfg: &Cfg, sequence: &[Value]) {
        for (now, &value) in (0..).zip(sequence) {
            let (op, block) = (f[value].op, f[value].block);
            for (number, ty) in self.mentions(f, value) {
                let life = &mut self.lives[number];
                let is_permanent = if life.first == NONE {
                    life.first = now;
                    op == Op::Param || op == Op::GetVar && number != value.index()
                } else {
                    life.last == NONE || !cfg.dominates(f[sequence[life.first as usize]].block, block)
                };
                let words = if ty.is_vector() { ty.lanes() } else { 1 };
                life.log2_words = life.log2_words.max(words.ilog2() as u8 + u8::from(op == Op::Param));
                life.last = if is_permanent { NONE } else { now };
            }
        }
    }

    fn scan(&mut self, f: &Function, cfg: &Cfg, sequence: &[Value], mut open: Vec<OpenLoop>) -> Result {
        let mut block = Block::NONE;
        for (now, &value) in (0..).zip(sequence) {
            if core::mem::replace(&mut block, f[value].block) != block {
                while let Some(ended) = open.pop_if(|inner| inner.end < cfg.position(block)) {
                    self.release_all(ended.held);
                }
                if cfg.is_header(block) {
                    let end = cfg.preds(block).iter().map(|&pred| cfg.position(pred)).fold(0, Ord::max);
                    open.try_push(OpenLoop { start: now, end, held: NONE })?;
                }
            }
            for (number, _) in self.mentions(f, value) {
                if self.lives[number].first == now {
                    self.take(number);
                }
            }
            for (number, _) in self.mentions(f, value) {
                let life = &mut self.lives[number];
                if life.last == now {
                    life.last = NONE;
                    let outermost = open.partition_point(|around| around.start <= life.first);
                    let list =
                        open.get_mut(outermost).map_or(&mut self.free[life.log2_words as usize], |l| &mut l.held);
                    life.next = core::mem::replace(list, number as u32);
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, number: usize) {
        let Life { log2_words, last, .. } = self.lives[number];
        let free = &mut self.free[log2_words as usize];
        self.lives[number].slot = match self.lives.get(*free as usize).filter(|_| last != NONE) {
            Some(dead) => {
                *free = dead.next;
                dead.slot
            }
            None => {
                self.total += 1 << log2_words;
                (self.total - (1 << log2_words)) as u32
            }
        };
    }

    fn release_all(&mut self, mut number: u32) {
        while let Some(life) = self.lives.get_mut(number as usize) {
            let free = core::mem::replace(&mut self.free[life.log2_words as usize], number);
            number = core::mem::replace(&mut life.next, free);
        }
    }
}
