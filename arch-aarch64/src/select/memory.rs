//! Loads, stores and their addresses.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Address, Op, Type, Value};
use segjit_core::stop::Result;

use super::{GENERAL, Select, ZERO_INPUT, step};
use crate::encode::access::Access;
use crate::encode::table::ADD;
use crate::encode::{Extension, Field, Shift, Word};
use crate::inst::{Form, Inst};

enum Mode {
    Offset(VReg, i32),
    Indexed(Word, [VReg; 2]),
}

impl Select<'_, '_> {
    pub(super) fn load(&mut self, load: Value, is_signed: bool) -> Result<VReg> {
        let ty = self.f.ty(load);
        let access = if is_signed { Access::of(ty).load_signed() } else { Access::of(ty).load() };
        match self.address(load, access)? {
            Mode::Offset(base, offset) => self.s.compute(Inst(Form::Access(access, offset)), self.s.kind(ty), &[base]),
            Mode::Indexed(word, inputs) => self.finish(step(word, &inputs), self.s.kind(ty)),
        }
    }

    pub(super) fn store(&mut self, store: Value) -> Result<VReg> {
        let value = self.f.arg(store, 2);
        let (access, data) = (Access::of(self.f.ty(value)), self.reg_or_zero(value));
        match self.address(store, access)? {
            Mode::Offset(base, offset) => {
                let operands = [data.read(), base.read()];
                self.s.emit(Inst(Form::Access(access, offset)), &operands[usize::from(data == ZERO_INPUT)..])?;
            }
            Mode::Indexed(word, inputs) => self.emit(step(word, &inputs).read(Field::D, data))?,
        }
        Ok(VReg::NONE)
    }

    /// The extension comes before the shift, in the IR as in the address mode, so both compute the same 64 bits.
    fn address(&mut self, value: Value, access: Access) -> Result<Mode> {
        let (node, Address { offset, shift, .. }) = (self.node(value), Address::unpack(self.f[value].imm));
        let (base, shift) = (self.reg(node.a), u32::from(shift));
        if self.f.constant(node.b) == Some(0) {
            return Ok(Mode::Offset(base, offset));
        }
        if offset != 0 || shift != 0 && shift != access.log2_bytes() {
            let index = self.reg(node.b);
            let sum = self.finish(step(ADD.of(Type::I64).shifted(Shift::Left, shift), &[base, index]), GENERAL)?;
            return Ok(Mode::Offset(sum, offset));
        }
        let (index, extension) = match self.extension(node.b) {
            // A load extends for free.
            Some((narrow, extension))
                if extension.bits == 32 && self.f[narrow].op != Op::Load && self.s.is_in_same_loop(node.b) =>
            {
                (narrow, extension)
            }
            _ => (node.b, Extension::NONE),
        };
        Ok(Mode::Indexed(access.indexed(extension, shift != 0), [base, self.reg(index)]))
    }
}
