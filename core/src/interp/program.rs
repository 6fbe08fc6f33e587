//! The interpreter's form of a function: words that name frame slots in place of values.
//!
//! The first word is the size of the frame. Each instruction is a [`Head`], its immediate, an [`Operand`] for each
//! operand, and its data. All copies are `SetVar`s, and the immediates of `Jump` and `Branch` hold positions.

use super::slots::{STATE, Slots};
use crate::arena::{Arena, Vec, sort_by_key};
use crate::error;
use crate::ir::{Block, Cfg, Function, Op, Type, Value, eval};
use crate::stop::Result;

/// A call cannot allocate, so its frame is an array on the native stack, of one of these sizes in words.
pub const FRAMES: [usize; 4] = [1 << 6, 1 << 9, 1 << 12, 1 << 15];

/// Where a value is: one word for each lane, from `slot` on.
#[derive(Clone, Copy)]
pub struct Operand {
    pub slot: usize,
    pub ty: Type,
}

impl Operand {
    fn pack(self) -> u64 {
        (self.slot as u64) << 16 | u64::from(self.ty.pack())
    }

    #[inline]
    pub fn unpack(word: u64) -> Operand {
        Operand { slot: (word >> 16) as u16 as usize, ty: Type::unpack(word as u16) }
    }
}

#[derive(Clone, Copy)]
pub struct Head {
    pub op: Op,
    pub result: Operand,
    pub operand_count: usize,
}

impl Head {
    fn pack(self) -> u64 {
        (self.operand_count as u64) << 40 | (self.op as u64) << 32 | self.result.pack()
    }

    #[inline]
    pub fn unpack(word: u64) -> Head {
        let op = Op::ALL[(word >> 32) as u8 as usize];
        Head { op, result: Operand::unpack(word), operand_count: (word >> 40) as usize }
    }
}

/// The bytes of stack that a program's values take.
pub fn frame_size(program: &[u64]) -> usize {
    8 * program[0] as usize
}

/// Makes a program from raw or promoted IR. It refers to nothing else, and may be copied anywhere.
#[inline(never)]
pub fn translate<'a>(f: &Function, arena: Arena<'a>) -> Result<&'a [u64]> {
    let cfg = Cfg::new(f, arena)?;
    let sequence = sequence(f, &cfg, arena)?;
    let slots = Slots::assign(f, &cfg, &sequence, arena)?;
    let Some(frame) = FRAMES.iter().copied().find(|&words| words >= slots.total()) else {
        return Err(arena.stop(error!(LimitExceeded, "the function has too many live values for the interpreter")));
    };
    let (starts, jumps) = (arena.filled(f.block_count(), 0)?, arena.with_capacity(f.block_count())?);
    let mut writer = Writer { f, slots, jumps, words: arena.with_capacity(4 * sequence.len())? };
    writer.words.try_push(frame as u64)?;
    for block in sequence.chunk_by(|&a, &b| f[a].block == f[b].block) {
        starts[f[block[0]].block.index()] = writer.words.len() as u64;
        block.iter().try_for_each(|&value| writer.instruction(value))?;
    }
    for &at in writer.jumps.iter() {
        let targets = &mut writer.words[at];
        *targets = starts[(*targets >> 32) as usize] << 32 | starts[*targets as u32 as usize];
    }
    Ok(writer.words.into_slice())
}

/// The reachable instructions, block by block in the order of `cfg`.
fn sequence<'a>(f: &Function, cfg: &Cfg, arena: Arena<'a>) -> Result<Vec<'a, Value>> {
    if cfg.order().iter().any(|&block| f[block].terminator == Value::NONE) {
        return Err(arena.stop(error!(InternalError, "a reachable block has no terminator")));
    }
    let mut values = arena.collect(f.values().filter(|&value| cfg.is_reachable(f[value].block)))?;
    sort_by_key(&mut values, |&value| (cfg.position(f[value].block), f[f[value].block].terminator == value, value));
    Ok(values)
}

struct Writer<'a, 'f> {
    f: &'f Function<'f>,
    slots: Slots<'a>,
    /// The positions of the immediates that still name blocks.
    jumps: Vec<'a, usize>,
    words: Vec<'a, u64>,
}

impl Writer<'_, '_> {
    fn place(&self, value: Value) -> Operand {
        Operand { slot: self.slots.of_value(value), ty: self.f.ty(value) }
    }

    fn copy(&mut self, to: usize, from: Operand) -> Result {
        let head = Head { op: Op::SetVar, result: Operand { slot: to, ..from }, operand_count: 1 };
        self.words.try_extend_from_slice(&[head.pack(), 0, from.pack()])
    }

    fn instruction(&mut self, value: Value) -> Result {
        use Op::*;
        let (f, inst, result) = (self.f, &self.f[value], self.place(value));
        let mut args = f.args(value);
        match inst.op {
            Param => return Ok(()),
            GetVar => return self.copy(result.slot, Operand { slot: self.slots.of_variable(inst.imm), ty: inst.ty }),
            SetVar => return self.copy(self.slots.of_variable(inst.imm), self.place(args[0])),
            State => return (STATE..).zip(args).try_for_each(|(slot, &arg)| self.copy(slot, self.place(arg))),
            Jump => self.pass_arguments(Block(inst.imm as u32), core::mem::take(&mut args))?,
            Argument | SegmentBase | SegmentLen | SegmentWritable | Load | Store | Addressable | Box | Unbox => {}
            Check | Poll | Interrupted | Count | CallHost | CallPure | Branch | Return => {}
            op if eval::evaluates(op) => {}
            _ => {
                return Err(
                    f.stop(error!(InternalError, "the interpreter met an operation that only later passes make"))
                );
            }
        }
        if matches!(inst.op, Jump | Branch) {
            self.jumps.try_push(self.words.len() + 1)?;
        }
        let data = if inst.op.has_data() { f.data(value) } else { &[] };
        let imm = if inst.op.has_data() { data.len() as u64 } else { inst.imm as u64 };
        self.words.try_extend_from_slice(&[Head { op: inst.op, result, operand_count: args.len() }.pack(), imm])?;
        for &arg in args {
            self.words.try_push(self.place(arg).pack())?;
        }
        for bytes in data.chunks(8) {
            self.words.try_push(u64::from_ne_bytes(core::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))))?;
        }
        Ok(())
    }

    /// All arguments are read before any parameter is written, by way of the spare slots that follow each parameter.
    fn pass_arguments(&mut self, to: Block, args: &[Value]) -> Result {
        let params = if args.is_empty() { &[] } else { self.f.params(to) };
        let spare = |param: Operand| Operand { slot: param.slot + param.ty.lanes() as usize, ..param };
        for (&param, &arg) in params.iter().zip(args) {
            self.copy(spare(self.place(param)).slot, self.place(arg))?;
        }
        params.iter().try_for_each(|&param| self.copy(self.place(param).slot, spare(self.place(param))))
    }
}
