//! Selected instructions, and how they get their registers.

use segjit_core::codegen::{Code, Label, Location};

use crate::encode::access::{self, Access};
use crate::encode::table::{BIF, BIT, BSL};
use crate::encode::{Emit, Field, Word, link};

/// One or a few machine instructions, without their registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst(pub(crate) Form);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Flags live only within an `Inst`, so a comparison and what uses it are steps of one. `open` has for each word a
    /// bit for each of `Field::ALL` that holds the position of an operand, not yet its register. Unused words are 0.
    Steps { open: [u8; 3], words: [Word; 3] },
    /// `result`
    Integer(u64),
    /// `result`: a load from the pool, or an address in it.
    Pooled(Word, Label),
    /// `register, base`, or for a store of zero, `base`.
    Access(Access, i32),
    /// `result, base`, or for an address on the stack, `result`: a 64-bit sum.
    Offset(i32),
    /// `result, mask, chosen, otherwise`: the bitwise selection that overwrites whichever it may.
    Blend,
}

impl Inst {
    pub(crate) fn encode(self, code: &mut Code, operands: &[Location]) {
        // An operand that is left out is number 31.
        let reg = |position: usize| operands.get(position).map_or(31, |operand| operand.number());
        match self.0 {
            Form::Steps { open, words } => steps(open, words, operands).for_each(|word| code.word(word)),
            Form::Integer(bits) => code.move_integer(reg(0), bits),
            Form::Pooled(word, label) => code.refer(word.d(reg(0)), label),
            Form::Access(access, offset) if operands.len() == 1 => access.emit(code, reg(1), reg(0), offset),
            Form::Access(access, offset) => access.emit(code, reg(0), reg(1), offset),
            Form::Offset(addend) => access::add(code, reg(0), reg(1), addend),
            Form::Blend => blend(code, [0, 1, 2, 3].map(reg)),
        }
    }

    /// The last step of a test is the branch that is taken if it holds.
    pub(crate) fn encode_test(self, code: &mut Code, operands: &[Location], when: bool, to: Label) {
        let Form::Steps { open, words } = self.0 else { return };
        let branch = steps(open, words, operands).reduce(|word, next| {
            code.word(word);
            next
        });
        if let Some(branch) = branch {
            code.refer(if when { branch } else { link::invert(branch) }, to);
        }
    }
}

fn steps(open: [u8; 3], words: [Word; 3], operands: &[Location]) -> impl Iterator<Item = Word> {
    words.into_iter().zip(open).take_while(|(word, _)| word.0 != 0).map(|(mut word, open)| {
        for (bit, field) in Field::ALL.into_iter().enumerate() {
            if open >> bit & 1 != 0 {
                word = word.set(field, operands[usize::from(word.register(field))].number());
            }
        }
        word
    })
}

fn blend(code: &mut Code, [result, mask, chosen, otherwise]: [u8; 4]) {
    let word = if result == otherwise {
        BIT.word.n(chosen).m(mask)
    } else if result == chosen {
        BIF.word.n(otherwise).m(mask)
    } else {
        if result != mask {
            code.move_vector(result, mask);
        }
        BSL.word.n(chosen).m(otherwise)
    };
    code.word(word.upper(true).d(result));
}
