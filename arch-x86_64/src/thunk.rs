//! The way from a failed test to the runtime's exit handler, and back.
//!
//! The stub pushes the exit's number. `call` pushes RAX and passes the table in it. The thunk pops both when it returns,
//! and sets the zero flag if the function is to resume.

use core::mem::offset_of;

use segjit_core::codegen::{Code, Label, RESUME, Registers};

use crate::Level;
use crate::emit::{IN_POOL, branch, on_memory, on_registers, put_relative, with_imm};
use crate::encode::Opcode::{self, *};
use crate::encode::{Condition, Instruction, Memory, RAX, RBP, RCX, RDI, RDX, RSI, RSP};

/// Above RBP are the function's own RBP, the return address, and these.
const PUSHED_RAX: Memory = Memory::at(RBP, 16);
const NUMBER: Memory = Memory::at(RBP, 24);
const FUNCTION_STACK: Memory = Memory::at(RBP, 32);
/// Those that a C function may change.
const CALLER_SAVED: [u8; 9] = [RCX, RDX, RSI, RDI, 8, 9, 10, 11, RAX];

pub fn call(code: &mut Code, thunk: u64, table: Label, resume: Option<Label>) {
    on_registers(code, Push, 8, &[RAX]);
    put_relative(code, &Instruction::new(Lea, 8, &[RAX], Some(IN_POOL)), table);
    let address = code.pool(&thunk.to_le_bytes());
    put_relative(code, &Instruction::new(Call, 8, &[], Some(IN_POOL)), address);
    if let Some(resume) = resume {
        branch(code, Condition::EQUAL, resume);
    }
}

fn general(number: u8) -> Memory {
    Memory::at(RSP, offset_of!(Registers, general) as i32 + 8 * i32::from(number))
}

fn vector(number: u8) -> Memory {
    Memory::at(RSP, offset_of!(Registers, vector) as i32 + 64 * i32::from(number))
}

fn mask(number: u8) -> Memory {
    Memory::at(RSP, offset_of!(Registers, mask) as i32 + 8 * i32::from(number))
}

pub fn write(code: &mut Code, level: Level, handler: u64) {
    // With what a frame may leave untouched, this stays within one guard page.
    const { assert!(size_of::<Registers>() + 64 <= 3 << 10) };
    on_registers(code, Push, 8, &[RBP]);
    on_registers(code, Mov, 8, &[RBP, RSP]);
    with_imm(code, SubImm, 8, &[RSP], size_of::<Registers>() as i64);
    with_imm(code, AndImm, 8, &[RSP], -64);
    save_general_registers(code);
    transfer_vectors(code, level, VmovupsTo, KmovqTo);
    on_registers(code, Vzeroupper, 16, &[]);

    on_registers(code, Mov, 8, &[RDI, RSP]);
    on_memory(code, Lea, 8, &[RSI], FUNCTION_STACK);
    on_registers(code, Mov, 8, &[RDX, RAX]);
    on_memory(code, Mov, 4, &[RCX], NUMBER);
    with_imm(code, MovWide, 8, &[RAX], handler as i64);
    on_registers(code, Call, 8, &[RAX]);

    let leave = code.new_label();
    with_imm(code, CmpImm, 4, &[RAX], RESUME.into());
    branch(code, Condition::NOT_EQUAL, leave);
    transfer_vectors(code, level, Vmovups, Kmovq);
    for &number in &CALLER_SAVED {
        on_memory(code, Mov, 8, &[number], general(number));
    }
    on_registers(code, Cmp, 4, &[RAX, RAX]);
    code.bind(leave);
    on_registers(code, Mov, 8, &[RSP, RBP]);
    on_registers(code, Pop, 8, &[RBP]);
    code.put(&[0xC2, 16, 0]); // ret 16
}

fn save_general_registers(code: &mut Code) {
    for number in (0..16).filter(|number| ![RAX, RSP, RBP].contains(number)) {
        on_memory(code, MovTo, 8, &[number], general(number));
    }
    for &(number, pushed) in &const { [(RAX, PUSHED_RAX), (RBP, Memory::at(RBP, 0))] } {
        on_memory(code, Mov, 8, &[RCX], pushed);
        on_memory(code, MovTo, 8, &[RCX], general(number));
    }
}

fn transfer_vectors(code: &mut Code, level: Level, of_vectors: Opcode, of_masks: Opcode) {
    let (vectors, masks) = if level == Level::Avx512 { (0..32, 1..8) } else { (0..16, 0..0) };
    vectors.for_each(|number| on_memory(code, of_vectors, level.register_bytes() as u8, &[number], vector(number)));
    masks.for_each(|number| on_memory(code, of_masks, 16, &[number], mask(number)));
}
