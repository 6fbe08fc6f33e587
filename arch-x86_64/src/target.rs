//! The System V calling convention, moves, frames and branches.

use segjit_core::codegen::{Abi, Class, Code, Frame, Kind, Label, Link, Location, Reg, RegSet, Selector, Target, VReg};
use segjit_core::ir::Value;
use segjit_core::stop::Result;

use crate::emit::{self, link, on_memory, on_registers, with_imm};
use crate::encode::Opcode::*;
use crate::encode::{Memory, RAX, RBP, RBX, RCX, RDI, RDX, RSI, RSP};
use crate::inst::Inst;
use crate::select::Select;
use crate::{X86, thunk};

const CALLEE_SAVED: &[&[Reg]] = {
    use Reg as R;
    &[
        &[R::general(RBX)],
        &[R::general(RBP)],
        &[R::general(12)],
        &[R::general(13)],
        &[R::general(14)],
        &[R::general(15)],
    ]
};

/// The forms that the manual recommends, by length.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0F, 0x1F, 0x00],
    &[0x0F, 0x1F, 0x40, 0],
    &[0x0F, 0x1F, 0x44, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
    &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
    &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
];

/// How far the stack pointer moves. It is 8 past a multiple of 16 at the entry.
fn frame_bytes(frame: &Frame) -> u32 {
    let needs_padding = frame.pushes.is_multiple_of(2) && (frame.size > 0 || frame.has_calls);
    frame.size + 8 * u32::from(needs_padding)
}

impl Target for X86 {
    type Inst = Inst;

    fn abi(&self) -> Abi {
        // K0 cannot mask an operation.
        let (vectors, masks) = if self.has_avx512() { (u32::MAX, 0xFE) } else { (0xFFFF, 0) };
        Abi {
            allocatable: RegSet::new(0xFFFF & !(1 << RSP), vectors, masks),
            arguments: [RDI, RSI, RDX, RCX, 8, 9].map(Reg::general),
            result: Reg::general(RAX),
            callee_saved: CALLEE_SAVED,
            kept_by_calls: RegSet::new(1 << RBX | 1 << RBP | 0xF000, 0, 0),
        }
    }

    fn select(&self, s: &mut Selector<Inst>, value: Value) -> Result<VReg> {
        Select::new(*self, s).value(value)
    }

    fn select_test(&self, s: &mut Selector<Inst>, condition: Value) -> Result {
        Select::new(*self, s).branch(condition)
    }

    fn encode(&self, code: &mut Code, inst: Inst, operands: &[Location]) {
        emit::emit(code, &inst, operands);
    }

    fn encode_test(&self, code: &mut Code, inst: Inst, operands: &[Location], when: bool, to: Label) {
        emit::emit(code, &inst, operands);
        emit::branch(code, if when { inst.condition } else { inst.condition.negated() }, to);
    }

    fn link(&self, form: u32, distance: i32, out: &mut [u8]) {
        let [a, b, c, d] = (distance - out.len() as i32 - form.saturating_sub(link::DISPLACEMENT) as i32).to_le_bytes();
        match out.len() {
            2 => out.copy_from_slice(&[if form == link::JUMP { 0xEB } else { 0x70 + form as u8 }, a]),
            4 => out.copy_from_slice(&[a, b, c, d]),
            5 => out.copy_from_slice(&[0xE9, a, b, c, d]),
            _ => out.copy_from_slice(&[0x0F, 0x80 + form as u8, a, b, c, d]),
        }
    }

    fn pad(&self, out: &mut [u8]) {
        for chunk in out.chunks_mut(NOPS.len()) {
            chunk.copy_from_slice(NOPS[chunk.len() - 1]);
        }
    }

    fn jump(&self, code: &mut Code, to: Label) {
        code.link(to, Link { form: link::JUMP, near: 2, far: 5, reach: 126 });
    }

    fn copy(&self, code: &mut Code, kind: Kind, to: Location, from: Location) {
        let (load, store, size) = match kind.class() {
            Class::General => (Mov, MovTo, 8),
            Class::Vector => (Vmovups, VmovupsTo, kind.bytes() as u8),
            Class::Mask => (Kmovq, KmovqTo, 16),
        };
        match (to, from) {
            (Location::Slot(at), _) => on_memory(code, store, size, &[from.number()], Memory::at(RSP, at as i32)),
            (_, Location::Slot(at)) => on_memory(code, load, size, &[to.number()], Memory::at(RSP, at as i32)),
            _ if kind.class() == Class::Vector => emit::move_vector(code, size, to.number(), from.number()),
            _ => on_registers(code, load, size, &[to.number(), from.number()]),
        }
    }

    fn swap(&self, code: &mut Code, kind: Kind, a: Reg, b: Reg) {
        let (a, b) = (a.number(), b.number());
        let (xor, size) = match kind.class() {
            Class::General => return on_registers(code, Xchg, 8, &[a, b]),
            Class::Vector => (Vxorps, kind.bytes() as u8),
            Class::Mask => (Kxorq, 16),
        };
        for &to in &[a, b, a] {
            on_registers(code, xor, size, &[to, a, b]);
        }
    }

    fn push(&self, code: &mut Code, group: &[Reg]) {
        group.iter().for_each(|reg| on_registers(code, Push, 8, &[reg.number()]));
    }

    fn pop(&self, code: &mut Code, group: &[Reg]) {
        group.iter().rev().for_each(|reg| on_registers(code, Pop, 8, &[reg.number()]));
    }

    fn open_frame(&self, code: &mut Code, frame: &Frame) {
        for (bytes, touches) in Frame::steps(frame_bytes(frame)) {
            with_imm(code, SubImm, 8, &[RSP], bytes.into());
            if touches {
                on_memory(code, MovTo, 4, &[RAX], Memory::at(RSP, 0));
            }
        }
    }

    fn close_frame(&self, code: &mut Code, frame: &Frame) {
        if frame_bytes(frame) > 0 {
            with_imm(code, AddImm, 8, &[RSP], frame_bytes(frame).into());
        }
    }

    fn clear_wide_vectors(&self, code: &mut Code) {
        on_registers(code, Vzeroupper, 16, &[]);
    }

    fn call(&self, code: &mut Code, address: Reg) {
        on_registers(code, Call, 8, &[address.number()]);
    }

    fn tail_call(&self, code: &mut Code, address: Reg) {
        on_registers(code, Jmp, 8, &[address.number()]);
    }

    fn ret(&self, code: &mut Code) {
        on_registers(code, Ret, 8, &[]);
    }

    fn exit_stub(&self, code: &mut Code, number: u32, to: Option<Label>) {
        with_imm(code, PushImm, 8, &[], number.into());
        if let Some(to) = to {
            self.jump(code, to);
        }
    }

    fn call_thunk(&self, code: &mut Code, address: u64, table: Label, resume: Option<Label>) {
        thunk::call(code, address, table, resume);
    }

    fn thunk(&self, code: &mut Code, handler: u64) {
        thunk::write(code, self.cpu.level, handler);
    }
}
