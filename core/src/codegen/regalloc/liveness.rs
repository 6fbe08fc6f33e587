//! Which values are live where, and which registers they would like, in one pass from the end of the function.
//!
//! A value that leaves its block gets one of a fixed number of bits, which it gives back outside its range of
//! positions, so the cost is linear. One that finds no bit is taken to be live in all of its range. That is safe:
//! at worst it is kept, or its slot is read, when nothing will use it.

use crate::arena::Arena;
use crate::codegen::machine::{BlockInfo, Machine, NONE, Opcode};
use crate::codegen::operand::{Constraint, Role, Shape};
use crate::codegen::registers::count;
use crate::codegen::{Class, Operand, Reg, VReg};
use crate::stop::Result;

#[derive(Clone, Copy, Default)]
pub struct Bits([u64; 4]);

impl Bits {
    const NO_BIT: u8 = 255;
    /// The bits of each class.
    const RANGES: [(u8, u8); 3] = [(0, 128), (128, 224), (224, 255)];

    fn contains(&self, bit: u8) -> bool {
        self.0[usize::from(bit / 64)] >> (bit % 64) & 1 != 0
    }

    fn insert(&mut self, bit: u8) {
        self.0[usize::from(bit / 64)] |= 1 << (bit % 64);
    }

    fn remove(&mut self, bit: u8) {
        self.0[usize::from(bit / 64)] &= !(1 << (bit % 64));
    }

    #[inline]
    fn include(&mut self, other: Bits) {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        self.0 = [a | e, b | f, c | g, d | h];
    }

    #[inline]
    pub fn without(mut self, other: Bits) -> Bits {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
        self
    }

    /// How many values of each class it holds.
    pub fn counts(self) -> [u32; 3] {
        let [first, second, third, last] = self.0;
        [count(first) + count(second), count(third) + count(last << 32), count(last >> 32)]
    }
}

#[derive(Clone, Copy)]
pub struct Life {
    /// The position of the instruction that writes it. Constants have 0.
    pub start: u32,
    /// The last position where it may be live, or 0 if it never is.
    pub end: u32,
    /// The index of a value whose `wish` suits this one too, or `NONE`.
    pub hint: u32,
    pub wish: Reg,
    /// Where the allocator last put it, which may have been given to another since.
    pub reg: Reg,
    bit: u8,
    flags: u8,
}

impl Life {
    const CONSTANT: u8 = 1;
    const CROSSES_CALL: u8 = 2;

    pub fn is_constant(&self) -> bool {
        self.flags & Life::CONSTANT != 0
    }

    /// Whether a call that is not cold lies within its range.
    pub fn crosses_call(&self) -> bool {
        self.flags & Life::CROSSES_CALL != 0
    }

    pub fn is_in(&self, bits: &Bits) -> bool {
        self.bit == Bits::NO_BIT || bits.contains(self.bit)
    }
}

pub struct Liveness<'a> {
    pub lives: &'a mut [Life],
    /// What is live into each block, apart from its parameters.
    pub live_in: &'a mut [Bits],
    /// For each loop, what its instructions read, unless they are cold or exits.
    pub read_in_loop: &'a mut [Bits],
}

/// The hint of a result, for the inputs that die where it is made, so that a chain of operations stays in one register.
#[derive(Clone, Copy)]
struct Heir {
    hint: u32,
    class: Class,
}

impl Heir {
    const NONE: Heir = Heir { hint: NONE, class: Class::General };
}

struct Scan<'s, 'a> {
    liveness: &'s mut Liveness<'a>,
    blocks: &'s [BlockInfo],
    block: &'s BlockInfo,
    /// Where the innermost loop around the block starts.
    loop_start: u32,
    live: Bits,
    read: Bits,
    /// Each bit is free before this position.
    free_before: [u32; 256],
    next_bit: [u8; 3],
    next_call: u32,
}

impl<'a> Liveness<'a> {
    /// It also marks the operands where values die.
    pub fn new(machine: &mut Machine, arena: Arena<'a>) -> Result<Self> {
        let blank = Life { start: 0, end: 0, hint: NONE, wish: Reg::NONE, reg: Reg::NONE, bit: Bits::NO_BIT, flags: 0 };
        let mut liveness = Liveness {
            lives: arena.filled(machine.vreg_count as usize, blank)?,
            live_in: arena.filled(machine.blocks.len(), Bits::default())?,
            read_in_loop: arena.filled(machine.loop_count as usize + 1, Bits::default())?,
        };
        for (vreg, _) in machine.constants.iter() {
            liveness.lives[vreg.index()].flags = Life::CONSTANT;
        }
        for (position, inst) in (0..).zip(machine.insts.iter()) {
            let mut note = |result: &Operand| liveness.lives[result.vreg.index()].start = position;
            match inst.shape {
                Shape::Inputs => {}
                Shape::ResultAndInputs => note(&machine.operands[inst.first_operand as usize]),
                _ => machine.operands[inst.operands()].iter().filter(|result| result.role != Role::Read).for_each(note),
            }
        }
        liveness.scan(machine);
        liveness.close_loops(&machine.blocks);
        Ok(liveness)
    }

    /// Finds what is live along forward edges.
    fn scan(&mut self, machine: &mut Machine) {
        let Machine { blocks, insts, operands, .. } = machine;
        let mut scan = Scan {
            liveness: self,
            blocks,
            block: &blocks[0],
            loop_start: 0,
            live: Bits::default(),
            read: Bits::default(),
            free_before: [u32::MAX; 256],
            next_bit: [Bits::RANGES[0].0, Bits::RANGES[1].0, Bits::RANGES[2].0],
            next_call: u32::MAX,
        };
        for (number, block) in blocks.iter().enumerate().rev() {
            scan.start_block(block);
            let end = &insts[block.terminator()];
            if end.opcode == Opcode::Jump && end.operand_count > 0 {
                let params = insts[blocks[block.successors[0] as usize].insts.start as usize].operands();
                for (arg, param) in end.operands().zip(params) {
                    scan.hint_argument(
                        operands[arg].vreg,
                        operands[param].vreg,
                        block.successors[0] as usize <= number,
                    );
                }
            }
            for position in block.insts.range().rev() {
                let inst = &insts[position];
                scan.instruction(position as u32, inst.shape, &mut operands[inst.operands()]);
                if inst.opcode == Opcode::Call && !block.is_cold {
                    scan.next_call = position as u32;
                }
            }
            scan.finish_block(number);
        }
    }

    /// In a reducible graph, what is live into a header is live in all its loop, and back edges add nothing else.
    fn close_loops(&mut self, blocks: &[BlockInfo]) {
        for (number, block) in blocks.iter().enumerate() {
            let around = block.around(number);
            if let Some(&through) = self.live_in.get(around as usize) {
                self.live_in[number].include(through);
            }
        }
    }

    pub fn entry(&self, number: u32, blocks: &[BlockInfo]) -> Entry {
        Entry { position: blocks[number as usize].insts.start, live: self.live_in[number as usize] }
    }

    /// Whether all that has a bit and is live into `other` is live into `block`.
    pub fn covers(&self, block: u32, other: u32) -> bool {
        self.live_in[other as usize].without(self.live_in[block as usize]).0 == [0; 4]
    }
}

/// The start of a block, before its parameters.
pub struct Entry {
    position: u32,
    live: Bits,
}

impl Entry {
    #[inline]
    pub fn is_live(&self, life: &Life) -> bool {
        life.start < self.position && self.position <= life.end && life.is_in(&self.live)
    }
}

impl<'s> Scan<'s, '_> {
    fn start_block(&mut self, block: &'s BlockInfo) {
        (self.block, self.live, self.read) = (block, Bits::default(), Bits::default());
        self.loop_start = self.blocks.get(block.header as usize).map_or(0, |header| header.insts.start);
        for &next in block.successors() {
            self.live.include(self.liveness.live_in[next as usize]);
        }
    }

    fn finish_block(&mut self, number: usize) {
        let (block, read_in_loop) = (self.block, &mut *self.liveness.read_in_loop);
        self.liveness.live_in[number] = self.live;
        if !block.is_cold {
            read_in_loop[block.loop_number as usize].include(self.read);
        }
        if let Some(outer) = self.blocks.get(block.outer as usize) {
            let inner = read_in_loop[block.loop_number as usize];
            read_in_loop[outer.loop_number as usize].include(inner);
        }
    }

    /// A back edge runs more often than the others that may take the same value.
    fn hint_argument(&mut self, arg: VReg, param: VReg, is_back_edge: bool) {
        let life = &mut self.liveness.lives[arg.index()];
        if !life.is_constant() && (life.hint == NONE || is_back_edge && life.start >= self.loop_start) {
            life.hint = param.index() as u32;
        }
    }

    #[inline]
    fn instruction(&mut self, position: u32, shape: Shape, operands: &mut [Operand]) {
        match (shape, operands) {
            (Shape::Inputs, inputs) => inputs.iter_mut().for_each(|input| self.read(position, input, Heir::NONE)),
            (Shape::ResultAndInputs, [result, inputs @ ..]) => {
                let heir = self.write(result);
                inputs.iter_mut().for_each(|input| self.read(position, input, heir));
            }
            (_, operands) => self.mixed_instruction(position, operands),
        }
    }

    fn mixed_instruction(&mut self, position: u32, operands: &mut [Operand]) {
        let mut heir = Heir::NONE;
        for result in operands.iter_mut().rev().filter(|operand| operand.role != Role::Read) {
            heir = self.write(result);
        }
        for input in operands.iter_mut().filter(|operand| operand.role == Role::Read) {
            self.read(position, input, heir);
            if input.constraint == Constraint::Fixed && !self.block.is_cold {
                self.liveness.lives[input.vreg.index()].wish = input.fixed_reg();
            }
        }
    }

    #[inline]
    fn write(&mut self, result: &mut Operand) -> Heir {
        let life = &mut self.liveness.lives[result.vreg.index()];
        if life.end == 0 {
            result.set_dies();
        } else if life.end > self.next_call {
            life.flags |= Life::CROSSES_CALL;
        }
        if life.bit != Bits::NO_BIT {
            self.live.remove(life.bit);
            self.free_before[usize::from(life.bit)] = self.block.insts.start;
        }
        let hint = if life.hint == NONE && life.wish != Reg::NONE { result.vreg.index() as u32 } else { life.hint };
        Heir { hint, class: result.vreg.class() }
    }

    /// A value from outside the loop never dies in it, since the next iteration reads it too.
    #[inline]
    fn read(&mut self, position: u32, input: &mut Operand, heir: Heir) {
        let index = input.vreg.index();
        let Life { start, end, mut bit, .. } = self.liveness.lives[index];
        let mut is_last = end == 0;
        if is_last && start >= self.block.insts.start {
            self.liveness.lives[index].end = position;
        } else if is_last {
            bit = self.end_life_from_afar(position, input.vreg);
        }
        if bit != Bits::NO_BIT {
            is_last = !self.live.contains(bit);
            self.live.insert(bit);
            if input.constraint != Constraint::Exit {
                self.read.insert(bit);
            }
        }
        if is_last && start >= self.loop_start {
            input.set_dies();
            if heir.hint != NONE && heir.class == input.vreg.class() {
                self.liveness.lives[index].hint = heir.hint;
            }
        }
    }

    /// Notes the last read of a value from another block, and gives its bit.
    #[inline(never)]
    fn end_life_from_afar(&mut self, position: u32, vreg: VReg) -> u8 {
        let mut life = self.liveness.lives[vreg.index()];
        life.end = if life.start < self.loop_start { self.end_of_loops_after(life.start) } else { position };
        if !life.is_constant() {
            life.bit = self.take_bit(vreg.class(), life.end);
        }
        self.liveness.lives[vreg.index()] = life;
        life.bit
    }

    /// The end of the outermost loop around the block that begins after `start`.
    fn end_of_loops_after(&self, start: u32) -> u32 {
        let mut header = &self.blocks[self.block.header as usize];
        while let Some(outer) = self.blocks.get(header.outer as usize).filter(|outer| outer.insts.start > start) {
            header = outer;
        }
        self.blocks[header.last as usize].insts.end - 1
    }

    fn take_bit(&mut self, class: Class, end: u32) -> u8 {
        let ((first, limit), next) = (Bits::RANGES[class as usize], self.next_bit[class as usize]);
        let found = (next..limit).chain(first..next).find(|&bit| end < self.free_before[usize::from(bit)]);
        let Some(bit) = found else { return Bits::NO_BIT };
        (self.free_before[usize::from(bit)], self.next_bit[class as usize]) = (0, bit + 1);
        bit
    }
}
