//! The AAPCS64, frames, and the way out through an exit.

use core::mem::offset_of;

use segjit_core::codegen::{Abi, Class, Code, Frame, Label, Location, RESUME, Reg, RegSet, Registers};
use segjit_core::ir::Type;

use crate::encode::access::{self, Access, Update};
use crate::encode::table::{ADDS_IMM, ADR, B, BLR, BTI_C, EOR_V, RET};
use crate::encode::{Condition, Emit, FRAME, Field, LINK, SCRATCH, SECOND_SCRATCH, STACK, Word, ZERO};

const fn x(number: u8) -> Reg {
    Reg::general(number)
}

const fn v(number: u8) -> Reg {
    Reg::vector(number)
}

const X0_TO_X15: u32 = 0xffff;
const X19_TO_X28: u32 = 0x3ff << 19;

/// x18 is the platform's, and x29 always leads to a valid frame record. Calls keep only the low halves of v8 to v15.
pub const ABI: Abi = Abi {
    allocatable: RegSet::new(X0_TO_X15 | X19_TO_X28, u32::MAX, 0),
    arguments: [x(0), x(1), x(2), x(3), x(4), x(5)],
    result: x(0),
    callee_saved: &[
        &[x(19), x(20)],
        &[x(21), x(22)],
        &[x(23), x(24)],
        &[x(25), x(26)],
        &[x(27), x(28)],
        &[v(8), v(9)],
        &[v(10), v(11)],
        &[v(12), v(13)],
        &[v(14), v(15)],
    ],
    kept_by_calls: RegSet::new(X19_TO_X28, 0, 0),
};

const FRAME_RECORD: [Reg; 2] = [x(FRAME), x(LINK)];
const PAIR_BYTES: i32 = 16;

fn whole(reg: Reg) -> Access {
    if reg.class() == Class::General { Access::general(8) } else { Access::vector(16) }
}

pub fn copy(code: &mut Code, to: Location, from: Location) {
    match (to, from) {
        (Location::Reg(to), Location::Slot(at)) => whole(to).load().emit(code, to.number(), STACK, at as i32),
        (Location::Slot(at), Location::Reg(from)) => whole(from).emit(code, from.number(), STACK, at as i32),
        (Location::Reg(to), _) if to.class() == Class::General => code.move_general(to.number(), from.number()),
        _ => code.move_vector(to.number(), from.number()),
    }
}

pub fn swap(code: &mut Code, a: Reg, b: Reg) {
    let (class, a, b) = (a.class(), a.number(), b.number());
    if class == Class::General {
        [(SCRATCH, a), (a, b), (b, SCRATCH)].into_iter().for_each(|(to, from)| code.move_general(to, from));
    } else {
        [a, b, a].into_iter().for_each(|to| code.word(EOR_V.word.upper(true).d(to).n(a).m(b)));
    }
}

pub fn push(code: &mut Code, pair: &[Reg]) {
    transfer_pair(code, pair, |access| access.pair_at(-PAIR_BYTES, Update::Before));
}

pub fn pop(code: &mut Code, pair: &[Reg]) {
    transfer_pair(code, pair, |access| access.load().pair_at(PAIR_BYTES, Update::After));
}

fn transfer_pair(code: &mut Code, pair: &[Reg], form: impl Fn(Access) -> Option<Word>) {
    let access = if pair[0].class() == Class::General { Access::general(8) } else { Access::vector(8) };
    if let Some(word) = form(access) {
        code.word(word.d(pair[0].number()).set(Field::A, pair[1].number()).n(STACK));
    }
}

fn push_frame_record(code: &mut Code) {
    push(code, &FRAME_RECORD);
    access::add(code, FRAME, STACK, 0);
}

pub fn open(code: &mut Code, frame: &Frame) {
    if frame.has_calls {
        push_frame_record(code);
    }
    for (bytes, must_touch) in Frame::steps(frame.size) {
        access::add(code, STACK, STACK, -(bytes as i32));
        if must_touch {
            Access::general(8).emit(code, ZERO, STACK, 0);
        }
    }
}

pub fn close(code: &mut Code, frame: &Frame) {
    if frame.size > 0 {
        access::add(code, STACK, STACK, frame.size as i32);
    }
    if frame.has_calls {
        pop(code, &FRAME_RECORD);
    }
}

pub fn exit_stub(code: &mut Code, number: u32, to: Option<Label>) {
    code.move_integer(SECOND_SCRATCH, number.into());
    if let Some(to) = to {
        code.refer(B.word, to);
    }
}

/// What `call_thunk` pushes: the exit's number, and the function's return address, which may be nowhere else.
const PUSHED: [Reg; 2] = [x(SECOND_SCRATCH), x(LINK)];

/// The thunk takes the table in x17, and gives the handler's status in w16.
pub fn call_thunk(code: &mut Code, thunk: u64, table: Label, resume: Option<Label>) {
    push(code, &PUSHED);
    code.refer(ADR.word.d(SECOND_SCRATCH), table);
    call(code, thunk);
    pop(code, &PUSHED);
    if let Some(resume) = resume {
        code.word(ADDS_IMM.of(Type::I32).with(RESUME.unsigned_abs() << 10).d(ZERO).n(SCRATCH));
        code.refer(Condition::EQ.branch(), resume);
    }
    code.move_general(ABI.result.number(), SCRATCH);
}

fn call(code: &mut Code, address: u64) {
    code.move_integer(SCRATCH, address);
    code.word(BLR.word.n(SCRATCH));
}

pub fn thunk(code: &mut Code, handler: u64) {
    let frame = Frame { size: size_of::<Registers>() as u32, has_calls: true, ..Frame::default() };
    let slot = |reg: Reg| {
        let number = usize::from(reg.number());
        Location::Slot(match reg.class() {
            Class::General => offset_of!(Registers, general) + 8 * number,
            _ => offset_of!(Registers, vector) + 64 * number,
        } as u32)
    };
    code.word(BTI_C.word);
    open(code, &frame);
    ABI.allocatable.for_each(|reg| copy(code, slot(reg), Location::Reg(reg)));
    access::add(code, 0, STACK, 0);
    access::add(code, 1, FRAME, 2 * PAIR_BYTES);
    code.move_general(2, SECOND_SCRATCH);
    Access::general(4).load().emit(code, 3, FRAME, PAIR_BYTES);
    call(code, handler);
    code.move_general(SCRATCH, ABI.result.number());
    ABI.allocatable.for_each(|reg| copy(code, Location::Reg(reg), slot(reg)));
    close(code, &frame);
    code.word(RET.word.n(LINK));
}
