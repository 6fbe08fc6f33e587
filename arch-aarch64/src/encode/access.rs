//! Loads and stores: their address modes, and merging them into pairs and with the moves of their pointers.

use segjit_core::codegen::Code;
use segjit_core::ir::Type;

use super::table::{ADD, ADD_IMM, SUB_IMM};
use super::{Emit, Extension, Field, SCRATCH, STACK, Word, immediate};

/// A load or a store of one register, without its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access(u32);

/// What an access does to its base register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    After = 1,
    Never = 2,
    Before = 3,
}

const SINGLE: u32 = 0x3800_0000;
const PAIR: u32 = 0x2800_0000;
const VECTOR: u32 = 1 << 26;
const SCALED: u32 = 1 << 24;
/// For a general register this means sign extension, and for a vector register 16 bytes.
const HIGH_OPC: u32 = 1 << 23;
const LOAD: u32 = 1 << 22;
const PAIR_UPDATE: u32 = 3 << 23;

impl Access {
    pub const fn general(bytes: u32) -> Access {
        Access(SINGLE | bytes.trailing_zeros() << 30)
    }

    pub const fn vector(bytes: u32) -> Access {
        Access(VECTOR | if bytes == 16 { SINGLE | HIGH_OPC } else { Access::general(bytes).0 })
    }

    /// A store of `ty`.
    pub const fn of(ty: Type) -> Access {
        if ty.is_general() { Access::general(ty.bytes()) } else { Access::vector(ty.bytes()) }
    }

    /// The load that matches this store. It zero-extends.
    pub const fn load(self) -> Access {
        Access(self.0 | LOAD)
    }

    /// The load that matches this store, and sign-extends to 64 bits.
    pub const fn load_signed(self) -> Access {
        Access(self.0 | HIGH_OPC)
    }

    const fn is_vector(self) -> bool {
        self.0 & VECTOR != 0
    }

    const fn is_signed(self) -> bool {
        self.0 & (VECTOR | HIGH_OPC) == HIGH_OPC
    }

    const fn is_load(self) -> bool {
        self.0 & LOAD != 0 || self.is_signed()
    }

    pub const fn log2_bytes(self) -> u32 {
        if self.0 & (VECTOR | HIGH_OPC) == VECTOR | HIGH_OPC { 4 } else { self.0 >> 30 }
    }

    fn scale(self, offset: i32) -> Option<i32> {
        (offset.trailing_zeros() >= self.log2_bytes()).then_some(offset >> self.log2_bytes())
    }

    /// `[n, m]`, where `m` is extended, and perhaps scaled by the size.
    pub const fn indexed(self, extension: Extension, is_scaled: bool) -> Word {
        Word(self.0 | 1 << 21 | extension.option() | (is_scaled as u32) << 12 | 2 << 10)
    }

    /// `[n, #offset]`, if the offset fits.
    pub fn at(self, offset: i32, update: Update) -> Option<Word> {
        match self.scale(offset) {
            Some(scaled @ 0..4096) if update == Update::Never => Some(Word(self.0 | SCALED | (scaled as u32) << 10)),
            _ => {
                let mode = if update == Update::Never { 0 } else { update as u32 };
                (-256..256).contains(&offset).then_some(Word(self.0 | (offset as u32 & 0x1ff) << 12 | mode << 10))
            }
        }
    }

    /// `ldp` or `stp`, if there is one for this size and offset. The second register goes in field A.
    pub fn pair_at(self, offset: i32, update: Update) -> Option<Word> {
        let size = self.log2_bytes().checked_sub(2)?;
        let opc = if self.is_vector() { size } else { 2 * size + u32::from(self.is_signed()) };
        let scaled = self.scale(offset).filter(|scaled| (-64..64).contains(scaled))?;
        let bits = opc << 30 | self.0 & VECTOR | (update as u32) << 23 | (u32::from(self.is_load()) * LOAD);
        Some(Word(PAIR | bits | (scaled as u32 & 0x7f) << 15))
    }

    /// Emits the access at `base + offset`, as the second half of a pair if it can.
    pub fn emit(self, code: &mut Code, register: u8, base: u8, offset: i32) {
        let this = Placed { access: self, register, second: None, base, offset };
        if let Some(last) = code.tail().last_chunk_mut()
            && let Some(pair) = Placed::decode(Word(u32::from_le_bytes(*last))).and_then(|last| last.pair_with(this))
        {
            *last = pair.0.to_le_bytes();
        } else if let Some(word) = this.encode(Update::Never) {
            code.word(word);
        } else {
            code.move_integer(SCRATCH, i64::from(offset) as u64);
            code.word(self.indexed(Extension::NONE, false).d(register).n(base).m(SCRATCH));
        }
    }
}

/// An access of one register or two, at a constant offset from a base that it leaves alone.
#[derive(Clone, Copy)]
struct Placed {
    access: Access,
    register: u8,
    second: Option<u8>,
    base: u8,
    offset: i32,
}

impl Placed {
    fn decode(word: Word) -> Option<Placed> {
        let signed_field = |lowest: u32, width: u32| (word.0 << (32 - lowest - width)) as i32 >> (32 - width);
        let single = Access(word.0 & 0xfcc0_0000);
        let (access, second, offset) = if word.0 & 0x3b00_0000 == SINGLE | SCALED {
            (single, None, ((word.0 >> 10 & 0xfff) << single.log2_bytes()) as i32)
        } else if word.0 & 0x3b20_0c00 == SINGLE {
            (single, None, signed_field(12, 9))
        } else if word.0 & (0x3a00_0000 | PAIR_UPDATE) == PAIR | (Update::Never as u32) << 23 {
            let access = match (word.0 & VECTOR, word.0 >> 30) {
                (0, 1) => Access::general(4).load_signed(),
                (0, opc) => Access(Access::general(4 << (opc / 2)).0 | word.0 & LOAD),
                (_, opc) => Access(Access::vector(4 << opc).0 | word.0 & LOAD),
            };
            (access, Some(word.register(Field::A)), signed_field(15, 7) << access.log2_bytes())
        } else {
            return None;
        };
        Some(Placed { access, register: word.register(Field::D), second, base: word.register(Field::N), offset })
    }

    fn encode(self, update: Update) -> Option<Word> {
        let word = match self.second {
            Some(second) => self.access.pair_at(self.offset, update)?.set(Field::A, second),
            None => self.access.at(self.offset, update)?,
        };
        Some(word.d(self.register).n(self.base))
    }

    /// Whether it loads or stores this general register.
    fn transfers(self, general: u8) -> bool {
        !self.access.is_vector() && (self.register == general || self.second == Some(general))
    }

    /// The two do the same as a pair unless the first loads the second's base. A pair may not load one register twice.
    fn pair_with(self, next: Placed) -> Option<Word> {
        let is_alike = self.second.is_none() && self.access == next.access && self.base == next.base;
        let interferes = self.access.is_load() && (self.register == next.register || self.transfers(self.base));
        let (low, high) = if self.offset < next.offset { (self, next) } else { (next, self) };
        let is_adjacent = high.offset.checked_sub(low.offset) == Some(1 << self.access.log2_bytes());
        (is_alike && is_adjacent && !interferes)
            .then(|| Placed { second: Some(high.register), ..low }.encode(Update::Never))?
    }
}

/// Emits `to = from + addend`, for an addend that fits an instruction or its negation. If that moves a pointer, the
/// pointer's latest access does it instead where it can.
pub fn add(code: &mut Code, to: u8, from: u8, addend: i32) {
    if to == from && to != STACK && move_pointer_earlier(code.tail(), to, addend).is_some() {
        return;
    }
    let opcode = if addend < 0 { SUB_IMM } else { ADD_IMM };
    if let Some(fields) = immediate::arithmetic(i64::from(addend).abs()) {
        code.word(opcode.of(Type::I64).with(fields).d(to).n(from));
    } else {
        code.move_integer(SCRATCH, i64::from(addend) as u64);
        code.word(ADD.of(Type::I64).extended(Extension::NONE, 0).d(to).n(from).m(SCRATCH));
    }
}

/// No label or exit lies within `tail`, so the addition may rise past any instruction that does not use the pointer.
fn move_pointer_earlier(tail: &mut [u8], pointer: u8, addend: i32) -> Option<()> {
    const WINDOW: usize = 24;
    let word = |bytes: &[u8; 4]| Word(u32::from_le_bytes(*bytes));
    let latest = tail.as_chunks_mut().0.iter_mut().rev().take(WINDOW).find(|bytes| may_use(word(bytes), pointer))?;
    let placed = Placed::decode(word(latest)).filter(|placed| placed.base == pointer && !placed.transfers(pointer))?;
    let update =
        if placed.offset == 0 { Some(Update::After) } else { (placed.offset == addend).then_some(Update::Before) };
    *latest = Placed { offset: addend, ..placed }.encode(update?)?.0.to_le_bytes();
    Some(())
}

/// It errs towards yes.
fn may_use(word: Word, general: u8) -> bool {
    let is_control = word.0 >> 26 & 7 == 0b101;
    let is_copy = word.0 & 0x9fe0_8400 == 0x0e00_0400;
    let is_on_vectors_alone = word.0 & 0x9e00_0000 == 0x0e00_0000 && !is_copy;
    match Placed::decode(word) {
        Some(placed) => placed.base == general || placed.transfers(general),
        None => is_control || !is_on_vectors_alone && Field::ALL.iter().any(|&field| word.register(field) == general),
    }
}
