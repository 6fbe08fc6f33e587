//! From an [`Inst`] and the places of its operands to machine instructions.

use segjit_core::codegen::{Code, Label, Link, Location};

use crate::encode::Opcode::{self, *};
use crate::encode::{Condition, Encoded, Instruction, Memory, RDX, RSP, Scheme};
use crate::inst::{Base, Inst, Masking, Place, Recipe, Then};

/// The `form` of a [`Link`]. Those below `JUMP` are the conditions of branches.
pub mod link {
    pub const JUMP: u32 = 16;
    /// A displacement from the end of the instruction, plus the bytes of the immediate that follows it.
    pub const DISPLACEMENT: u32 = 32;
}

pub fn put(code: &mut Code, instruction: &Instruction) {
    encode(code, instruction, None);
}

/// `instruction` has `IN_POOL` as its memory operand.
pub fn put_relative(code: &mut Code, instruction: &Instruction, label: Label) {
    encode(code, instruction, Some(label));
}

/// The one place where the encoder is inlined.
#[inline(never)]
fn encode(code: &mut Code, instruction: &Instruction, pooled: Option<Label>) {
    let Encoded { head, tail } = instruction.encode();
    let Some(label) = pooled else {
        let bytes = u128::from(head.word) | u128::from(tail.word) << (8 * head.len);
        return code.put_low(bytes, (head.len + tail.len) as usize);
    };
    let imm_bytes = tail.len - 4;
    code.put_low(head.word.into(), head.len as usize);
    code.link(label, Link { form: link::DISPLACEMENT + imm_bytes, near: 4, far: 4, reach: 0 });
    code.put_low((tail.word >> 32).into(), imm_bytes as usize);
}

pub fn on_registers(code: &mut Code, opcode: Opcode, size: u8, registers: &[u8]) {
    put(code, &Instruction::new(opcode, size, registers, None));
}

pub fn with_imm(code: &mut Code, opcode: Opcode, size: u8, registers: &[u8], imm: i64) {
    put(code, &Instruction::new(opcode, size, registers, None).with_imm(imm));
}

pub fn on_memory(code: &mut Code, opcode: Opcode, size: u8, registers: &[u8], memory: Memory) {
    put(code, &Instruction::new(opcode, size, registers, Some(memory)));
}

pub const IN_POOL: Memory = Memory::at(Memory::RIP, 0);

pub fn branch(code: &mut Code, condition: Condition, to: Label) {
    code.link(to, Link { form: condition.0.into(), near: 2, far: 6, reach: 126 });
}

const SKIP_BYTES: u32 = 2;

/// A short branch over the next `bytes` of the same [`Inst`].
fn skip_unless(code: &mut Code, condition: Condition, bytes: u32) {
    code.put_low((0x70 | u32::from(condition.negated().0) | bytes << 8).into(), SKIP_BYTES as usize);
}

fn length(instruction: &Instruction) -> u32 {
    let Encoded { head, tail } = instruction.encode();
    head.len + tail.len
}

pub fn move_vector(code: &mut Code, size: u8, to: u8, from: u8) {
    // The two-byte VEX prefix extends only the reg field.
    on_registers(code, if from > to { VmovapsTo } else { Vmovaps }, size, &[to, from]);
}

pub fn emit(code: &mut Code, inst: &Inst, operands: &[Location]) {
    let (own, rest) = operands.split_at(match inst.then {
        Then::Nothing => 0,
        Then::Set => 1,
        Then::Choose32 | Then::Choose64 => 3,
    });
    if let [result] = own {
        on_registers(code, Xor, 4, &[result.number(); 2]);
    }
    Placed::new(inst, rest).emit(code);
    match *own {
        [result] => with_imm(code, Set, 1, &[result.number()], inst.condition.0.into()),
        [result, then, otherwise] => choose(code, inst, result.number(), then.number(), otherwise.number()),
        _ => {}
    }
}

fn choose(code: &mut Code, inst: &Inst, result: u8, then: u8, otherwise: u8) {
    let size = if inst.then == Then::Choose32 { 4 } else { 8 };
    if result != then && result != otherwise {
        on_registers(code, Mov, size, &[result, otherwise]);
    }
    let (from, condition) = if result == then { (otherwise, inst.condition.negated()) } else { (then, inst.condition) };
    with_imm(code, Cmov, size, &[result, from], condition.0.into());
}

/// An instruction with its operands in place, as they would be for `Recipe::Plain`.
struct Placed<'i> {
    inst: &'i Inst,
    plain: Instruction,
}

impl<'i> Placed<'i> {
    #[inline]
    fn new(inst: &'i Inst, operands: &[Location]) -> Self {
        let count = match inst.recipe {
            Recipe::Plain | Recipe::Divide | Recipe::Saturate => inst.opcode.form().layout.operand_count(),
            Recipe::Bare => 0,
            Recipe::Idiom => 1,
            Recipe::ThreeAddress | Recipe::Trial => 3,
            Recipe::MultiplyAdd | Recipe::TruthTable | Recipe::Gather => 4,
        };
        let has_place = matches!(inst.place, Place::Pool(_) | Place::Address { .. });
        let (named, rest) = operands.split_at(usize::from(count) - usize::from(has_place));
        let (mut registers, mut memory, mut imm) = (0u32, None, i64::from(inst.imm));
        for &operand in named.iter().rev() {
            match operand {
                Location::Reg(reg) => registers = registers << 8 | u32::from(reg.number()),
                Location::Slot(offset) => memory = Some(Memory::at(RSP, offset as i32)),
            }
        }
        let mut rest = rest.iter();
        let mut next = || rest.next().map_or(0, |operand| operand.number());
        match inst.place {
            Place::None => {}
            Place::Pool(_) => memory = Some(IN_POOL),
            Place::Address { base, shift, offset } => {
                let base = match base {
                    Base::None => Memory::NONE,
                    Base::Register => next(),
                    Base::Stack => RSP,
                };
                let index = if shift.is_some() { next() } else { Memory::NONE };
                memory = Some(Memory { base, index, shift: shift.unwrap_or(0), offset });
            }
            Place::UpperHalf(upper) => imm = i64::from(upper) << 32 | i64::from(imm as u32),
        }
        let mask = if inst.masking == Masking::None { 0 } else { next() };
        let (Inst { opcode, size, broadcast, .. }, zeroing) = (*inst, inst.masking == Masking::Zero);
        let registers = registers.to_le_bytes();
        Placed { inst, plain: Instruction { opcode, size, registers, memory, imm, mask, zeroing, broadcast } }
    }

    #[inline]
    fn put_plain(&self, code: &mut Code) {
        match self.inst.place {
            Place::Pool(label) => put_relative(code, &self.plain, label),
            _ => put(code, &self.plain),
        }
    }

    /// Another instruction, with the same memory operand and mask.
    #[inline]
    fn put(&mut self, code: &mut Code, opcode: Opcode, registers: &[u8], imm: i64) {
        let registers = Instruction::new(opcode, 0, registers, None).registers;
        (self.plain.opcode, self.plain.registers, self.plain.imm) = (opcode, registers, imm);
        self.put_plain(code);
    }

    #[inline]
    fn emit(mut self, code: &mut Code) {
        let Instruction { opcode, size, registers: [first, a, b, _], .. } = self.plain;
        match self.inst.recipe {
            Recipe::Plain if opcode == Lea => self.sum(code),
            Recipe::Plain | Recipe::Bare => self.put_plain(code),
            Recipe::Idiom => self.put(code, opcode, &[first; 3], 0),
            Recipe::ThreeAddress => self.three_address(code),
            Recipe::Trial => {
                on_registers(code, Mov, size.max(4), &[first, a]);
                self.put(code, opcode, &[first, b], 0);
            }
            Recipe::MultiplyAdd => self.multiply_add(code),
            Recipe::TruthTable => self.truth_table(code),
            Recipe::Gather => self.gather(code),
            Recipe::Saturate => self.saturate(code),
            Recipe::Divide => {
                let (extend, extend_size) = if opcode == Idiv { (Cdq, size) } else { (Xor, 4) };
                on_registers(code, extend, extend_size, &[RDX, RDX]);
                self.put_plain(code);
            }
        }
    }

    /// A `lea` in place is an `add` or a shift, which is shorter and runs on more ports.
    fn sum(&mut self, code: &mut Code) {
        let ([result, ..], size) = (self.plain.registers, self.inst.size);
        match self.plain.memory {
            Some(Memory { base, index: Memory::NONE, offset: 128, .. }) if base == result => {
                with_imm(code, SubImm, size, &[result], -128);
            }
            Some(Memory { base, index: Memory::NONE, offset, .. }) if base == result => {
                with_imm(code, AddImm, size, &[result], offset.into());
            }
            Some(Memory { base: Memory::NONE, index, shift, offset: 0 }) if index == result => {
                with_imm(code, ShlImm, size, &[result], shift.into());
            }
            _ => self.put_plain(code),
        }
    }

    fn three_address(&mut self, code: &mut Code) {
        let ([result, a, b, _], Inst { opcode, size, .. }) = (self.plain.registers, *self.inst);
        if result == a {
            self.put(code, opcode, &[result, b], 0);
        } else if self.plain.memory.is_some() {
            // The result's register may be part of the address.
            self.put(code, Mov, &[result], 0);
            on_registers(code, opcode, size, &[result, a]);
        } else if result == b {
            on_registers(code, opcode, size, &[result, a]);
        } else if opcode == Add {
            on_memory(code, Lea, size, &[result], Memory { base: a, index: b, shift: 0, offset: 0 });
        } else {
            on_registers(code, Mov, size, &[result, a]);
            self.put(code, opcode, &[result, b], 0);
        }
    }

    /// In the table, the 231 form comes 4 rows after the 132 form.
    fn multiply_add(&mut self, code: &mut Code) {
        let ([result, addend, x, y], Inst { opcode, size, .. }) = (self.plain.registers, *self.inst);
        if result == x && result != addend {
            return self.put(code, opcode, &[result, addend, y], 0);
        } else if result == y && result != addend && self.plain.memory.is_none() {
            return self.put(code, opcode, &[result, addend, x], 0);
        } else if result != addend {
            move_vector(code, size, result, addend);
        }
        self.put(code, opcode.plus(4), &[result, x, y], 0);
    }

    /// Bit `4a + 2b + c` of the table is the result, so exchanging two inputs exchanges two pairs of its bits.
    fn truth_table(&mut self, code: &mut Code) {
        let ([result, a, b, c], Inst { opcode, size, imm: table, .. }) = (self.plain.registers, *self.inst);
        let exchange = |low: i32, shift: u32| {
            let differing = (table ^ table >> shift) & low;
            i64::from(table ^ differing ^ differing << shift)
        };
        if result == b {
            return self.put(code, opcode, &[result, a, c], exchange(0x0C, 2));
        } else if result == c && self.plain.memory.is_none() {
            return self.put(code, opcode, &[result, b, a], exchange(0x0A, 3));
        } else if result != a {
            move_vector(code, size, result, a);
        }
        self.put(code, opcode, &[result, b, c], table.into());
    }

    /// What is out of range, and NaN, convert to the least integer, the only one that overflows when 1 is taken from it.
    /// `3 * sign - 2` is then 1 or -2, which rotate to the least integer and the greatest.
    fn saturate(&mut self, code: &mut Code) {
        let ([result, float, ..], size) = (self.plain.registers, self.inst.size);
        let row = u32::from(self.inst.opcode == Vcvttsd2si);
        let zero = Instruction::new(Xor, 4, &[result, result], None);
        let mending = [
            Instruction::new(Vmovmskps.plus(row), 16, &[result, float], None),
            Instruction::new(AndImm, 4, &[result], None).with_imm(1),
            Instruction::new(Lea, size, &[result], Some(Memory { base: result, index: result, shift: 1, offset: -2 })),
            Instruction::new(Rorx, size, &[result, result], None).with_imm(1),
            Instruction::new(Vucomiss.plus(row), 16, &[float, float], None),
        ];
        self.put_plain(code);
        with_imm(code, CmpImm, size, &[result], 1);
        skip_unless(code, Condition::OVERFLOW, mending.iter().map(length).sum::<u32>() + SKIP_BYTES + length(&zero));
        mending.iter().for_each(|instruction| put(code, instruction));
        skip_unless(code, Condition::PARITY, length(&zero));
        put(code, &zero);
    }

    fn gather(&mut self, code: &mut Code) {
        let ([result, consumed, mask, _], Inst { opcode, size, .. }) = (self.plain.registers, *self.inst);
        on_registers(code, Vpxord, 16, &[result; 3]);
        let mut gather = Instruction::new(opcode, size, &[result], self.plain.memory);
        if opcode.form().scheme == Scheme::Evex {
            on_registers(code, Kmovq, 16, &[consumed, mask]);
            gather.mask = consumed;
        } else {
            move_vector(code, size, consumed, mask);
            gather = Instruction::new(opcode, size, &[result, consumed], self.plain.memory);
        }
        put(code, &gather);
    }
}
