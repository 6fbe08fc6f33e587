//! Runs a program. Each slot holds the normalized bits of one lane, or the address of a box.

use core::ptr;

use arrayvec::ArrayVec;

use super::program::{FRAMES, Head, Operand};
use super::slots::STATE;
use super::{Host, Trap};
use crate::error::Status;
use crate::ir::{Address, Exit, Lane, Op, Type, eval};

/// Runs a program, and gives its result, or the status from [`Host::exit`]. It does not allocate.
///
/// # Safety
/// `program` must be from [`translate`](super::translate), of a function that checks its accesses, and the segments
/// and boxes that `host` gives must stay valid until it returns.
pub unsafe fn run(program: &[u64], host: &mut dyn Host) -> Result<u64, Status> {
    /// Inlined, each size would take the stack of the largest.
    #[inline(never)]
    fn in_frame<const WORDS: usize>(program: &[u64], host: &mut dyn Host) -> Result<u64, Status> {
        Machine { frame: &mut [0; WORDS], host }.run(program)
    }

    match FRAMES.iter().position(|&words| words as u64 == program[0]) {
        Some(0) => in_frame::<{ FRAMES[0] }>(program, host),
        Some(1) => in_frame::<{ FRAMES[1] }>(program, host),
        Some(2) => in_frame::<{ FRAMES[2] }>(program, host),
        _ => in_frame::<{ FRAMES[3] }>(program, host),
    }
}

/// Only [`run`] makes one, so its methods may rely on what that function's caller promises.
struct Machine<'m> {
    frame: &'m mut [i64],
    host: &'m mut dyn Host,
}

#[derive(Clone, Copy)]
struct Step<'p> {
    op: Op,
    result: Operand,
    imm: i64,
    operands: &'p [u64],
}

impl Step<'_> {
    #[inline]
    fn operand(&self, at: usize) -> Operand {
        Operand::unpack(self.operands[at])
    }
}

impl eval::Operands for (&[i64], Step<'_>) {
    fn count(&self) -> usize {
        self.1.operands.len()
    }

    fn ty(&self, operand: usize) -> Type {
        self.1.operand(operand).ty
    }

    fn lane(&self, operand: usize, lane: u32) -> i64 {
        self.0[self.1.operand(operand).slot + lane as usize]
    }
}

/// The bytes above a narrow scalar or a 32-bit pointer from the host may hold anything.
fn from_host(ty: Type, bits: u64) -> i64 {
    match ty.lane() {
        _ if ty.is_box() => bits as usize as i64,
        Lane::Bool => i64::from(bits as u8 != 0),
        lane => lane.normalize(bits as i64),
    }
}

fn word_count(ty: Type) -> usize {
    if ty.is_vector() { ty.lanes() as usize } else { 1 }
}

impl Machine<'_> {
    #[inline(never)]
    fn run(&mut self, program: &[u64]) -> Result<u64, Status> {
        let mut next = 1;
        loop {
            let Head { op, result, operand_count } = Head::unpack(program[next]);
            let step =
                Step { op, result, imm: program[next + 1] as i64, operands: &program[next + 2..][..operand_count] };
            next += 2 + operand_count;
            match op {
                Op::Jump => next = step.imm as u32 as usize,
                Op::Branch => next = (step.imm >> if self.scalar(&step, 0) != 0 { 0 } else { 32 }) as u32 as usize,
                Op::Return => return Ok(if operand_count == 0 { 0 } else { self.scalar(&step, 0) as u64 }),
                Op::Lanes | Op::Shuffle => {
                    let words = &program[next..][..(step.imm as usize).div_ceil(8)];
                    // SAFETY: these are the bytes of `words`.
                    self.evaluate(step, unsafe {
                        core::slice::from_raw_parts(words.as_ptr().cast(), step.imm as usize)
                    });
                    next += words.len();
                }
                _ => self.execute(&step)?,
            }
        }
    }

    #[inline]
    fn scalar(&self, step: &Step, operand: usize) -> i64 {
        self.frame[step.operand(operand).slot]
    }

    #[inline]
    fn execute(&mut self, step: &Step) -> Result<(), Status> {
        let Step { op, result: Operand { slot, ty }, imm, .. } = *step;
        match op {
            Op::Const | Op::SetVar if !ty.is_vector() => {
                self.frame[slot] = if op == Op::Const { imm } else { self.scalar(step, 0) }
            }
            Op::SetVar => self.frame.copy_within(step.operand(0).slot..step.operand(0).slot + word_count(ty), slot),
            Op::Argument => self.frame[slot] = from_host(ty, self.host.argument(imm as usize)),
            Op::SegmentBase => self.frame[slot] = self.host.segment(imm as usize).base as i64,
            Op::SegmentLen | Op::SegmentWritable => {
                let segment = self.host.segment(imm as usize);
                self.frame[slot] = if segment.writable || op == Op::SegmentLen { segment.len as i64 } else { 0 };
            }
            Op::Load => self.load(step.result, self.address(step), step.operands.get(2)),
            Op::Store => self.store(step.operand(2), self.address(step), step.operands.get(3)),
            Op::Addressable => {
                let (address, bytes) = (self.scalar(step, 0) as u64, self.scalar(step, 1) as u64);
                self.frame[slot] = self.host.is_addressable(address, bytes, imm == 1).into();
            }
            Op::Check if self.scalar(step, 0) == 0 => return Err(self.exit(step, Exit::unpack(imm).status)),
            Op::Poll if self.host.is_interrupted() && !self.host.poll() => {
                return Err(self.exit(step, Status::Interrupted));
            }
            Op::Interrupted => self.frame[slot] = self.host.is_interrupted().into(),
            Op::Check | Op::Poll | Op::Count => {}
            Op::CallHost | Op::CallPure => self.call(step)?,
            Op::Box => self.make_box(step)?,
            Op::Unbox => self.load(step.result, self.payload(self.scalar(step, 0) as u64), None),
            _ if op.is_lanewise() && !ty.is_vector() => {
                let last = step.operands.len() - 1;
                let args = [self.scalar(step, 0), self.scalar(step, last.min(1)), self.scalar(step, last)];
                self.frame[slot] = eval::lane(op, ty.lane(), step.operand(last).ty.lane(), args);
            }
            _ => self.evaluate(*step, &[]),
        }
        Ok(())
    }

    /// A result never shares a slot with an operand, so its lanes can be written one by one.
    #[inline(never)]
    fn evaluate(&mut self, step: Step, data: &[u8]) {
        let Operand { slot, ty } = step.result;
        for k in 0..ty.lanes() {
            self.frame[slot + k as usize] = eval::result_lane(step.op, ty, step.imm, data, &(&*self.frame, step), k);
        }
    }

    fn address(&self, step: &Step) -> u64 {
        let Address { offset, shift, .. } = Address::unpack(step.imm);
        self.scalar(step, 0).wrapping_add(self.scalar(step, 1) << shift).wrapping_add(offset.into()) as u64
    }

    fn payload(&self, object: u64) -> u64 {
        object.wrapping_add(self.host.payload_offset())
    }

    /// Where lane `k` of an access is, unless its mask leaves it idle.
    fn lane_address(&self, ty: Type, address: u64, mask: Option<&u64>, k: usize) -> Option<*mut u8> {
        let is_active = mask.is_none_or(|&mask| self.frame[Operand::unpack(mask).slot + k] != 0);
        let address = (address as usize).wrapping_add(k * ty.lane().bytes() as usize);
        is_active.then(|| ptr::with_exposed_provenance_mut(address))
    }

    fn load(&mut self, Operand { slot, ty }: Operand, address: u64, mask: Option<&u64>) {
        for k in 0..word_count(ty) {
            let mut bytes = [0; 8];
            if let Some(from) = self.lane_address(ty, address, mask, k) {
                // SAFETY: the program has checked the access, or it is within a box's payload.
                unsafe { ptr::copy_nonoverlapping(from, bytes.as_mut_ptr(), ty.lane().bytes() as usize) };
            }
            self.frame[slot + k] = ty.lane().normalize(i64::from_le_bytes(bytes));
        }
    }

    fn store(&mut self, Operand { slot, ty }: Operand, address: u64, mask: Option<&u64>) {
        for k in 0..word_count(ty) {
            if let Some(to) = self.lane_address(ty, address, mask, k) {
                let bytes = self.frame[slot + k].to_le_bytes();
                // SAFETY: as for `load`.
                unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), to, ty.lane().bytes() as usize) };
            }
        }
    }

    /// Inlined, its 2 KB of arguments would be on the stack of every call.
    #[inline(never)]
    fn call(&mut self, step: &Step) -> Result<(), Status> {
        let exit = Exit::unpack(step.imm);
        let args: ArrayVec<u64, { u8::MAX as usize }> =
            (0..exit.state_at.into()).map(|at| self.scalar(step, at) as u64).collect();
        let bits = self.host.call(exit.number, &args).ok_or_else(|| self.exit(step, Status::HostError))?;
        self.frame[step.result.slot] = from_host(step.result.ty, bits);
        Ok(())
    }

    fn make_box(&mut self, step: &Step) -> Result<(), Status> {
        let vector = step.operand(0);
        let object = self.host.allocate(Exit::unpack(step.imm).vector_type(), vector.ty.bytes() as usize);
        let object = object.ok_or_else(|| self.exit(step, Status::OutOfMemory))?;
        self.store(vector, self.payload(object), None);
        self.frame[step.result.slot] = object as i64;
        Ok(())
    }

    #[cold]
    fn exit(&mut self, step: &Step, status: Status) -> Status {
        let Exit { site, state_at, .. } = Exit::unpack(step.imm);
        let detail = |at: usize| if step.op == Op::Check { self.scalar(step, at) } else { 0 };
        let (index, limit, origin) = (detail(1), detail(2), detail(3));
        // The state is among the step's own operands, or else in the slots of the latest `State`. It starts with its id
        // and a window, which says which of the values after those are in use.
        let own = &step.operands[state_at.into()..];
        let state = |at: usize| self.frame[own.get(at).map_or(STATE + at, |&word| Operand::unpack(word).slot)];
        let (state_id, window) = (state(0) as u32, state(1) as u32);
        let (first, state_count) = (2 + (window >> 16) as usize, window & 0xffff);
        let buffer = self.host.state_buffer(state_count as usize);
        for (out, at) in buffer.iter_mut().zip(first..first + state_count as usize) {
            *out = state(at) as u64;
        }
        self.host.exit(Trap { status, site, index, limit, origin, state_id, state_count })
    }
}
