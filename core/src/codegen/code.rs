//! The code buffer: labels, branches that grow to reach them, alignment, and the constant pool.

use core::ops::Range;

use crate::arena::{Arena, Vec};
use crate::error;
use crate::stop::{Result, Stopped};

/// Code must be placed at a multiple of this, for its loops and its pool to be aligned.
pub const CODE_ALIGN: usize = 64;
/// Within the reach of every target's far branch.
const MAX_BYTES: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(super) u32);

/// Bytes that depend on the distance to a label: a branch, or a displacement. `Target::link` writes them at the end.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The target's own description, such as an opcode.
    pub form: u32,
    /// The size if the distance from its start to the label is in `-reach..reach`.
    pub near: u8,
    pub far: u8,
    pub reach: u32,
}

/// A place in `Code::bytes`, and how many pieces come before it.
#[derive(Clone, Copy)]
struct Place {
    at: u32,
    pieces: u32,
}

const UNBOUND: Place = Place { at: u32::MAX, pieces: 0 };

/// Something of variable size between the fixed bytes: a link, or the padding before a loop that ends at `label`.
#[derive(Clone, Copy)]
struct Piece {
    at: u32,
    label: Label,
    /// For padding, the most bytes that it may have.
    form: u32,
    reach: u32,
    /// The sizes of all pieces up to this one, itself included.
    total: u32,
    size: u8,
    far: u8,
    is_padding: bool,
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    bytes: &'a [u8],
    label: Label,
}

/// Writing never fails: running out of memory is remembered, and reported at the end.
pub struct Code<'a> {
    arena: Arena<'a>,
    bytes: Vec<'a, u8>,
    labels: Vec<'a, Place>,
    pieces: Vec<'a, Piece>,
    pool: Vec<'a, Entry<'a>>,
    /// Where the latest label or piece is.
    barrier: usize,
    is_exhausted: bool,
}

/// How the target writes links and padding.
pub(super) trait Linker {
    fn link(&self, form: u32, distance: i32, out: &mut [u8]);
    fn pad(&self, out: &mut [u8]);
}

impl<'a> Code<'a> {
    pub fn new(arena: Arena<'a>) -> Code<'a> {
        let (bytes, labels, pieces, pool) = (arena.vec(), arena.vec(), arena.vec(), arena.vec());
        Code { arena, bytes, labels, pieces, pool, barrier: 0, is_exhausted: false }
    }

    pub(super) fn reserve(&mut self, bytes: usize, labels: usize, links: usize) -> Result {
        self.labels.try_reserve_exact(labels)?;
        self.pieces.try_reserve_exact(links)?;
        self.bytes.try_reserve_exact(bytes)
    }

    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.is_exhausted |= self.bytes.try_extend_from_slice(bytes).is_err();
    }

    /// The low `count` bytes of `bytes`, lowest first. This is quicker than `put` for a length that varies.
    #[inline]
    pub fn put_low(&mut self, bytes: u128, count: usize) {
        let end = self.bytes.len() + count;
        self.put(&bytes.to_le_bytes());
        self.bytes.truncate(end);
    }

    #[inline]
    pub fn put_u32(&mut self, word: u32) {
        self.put(&word.to_le_bytes());
    }

    /// The bytes since the latest label or link. They always run just before what comes next, so an encoder may
    /// rewrite them to merge two instructions.
    pub fn tail(&mut self) -> &mut [u8] {
        &mut self.bytes[self.barrier..]
    }

    pub fn new_label(&mut self) -> Label {
        self.is_exhausted |= self.labels.try_push(UNBOUND).is_err();
        Label(self.labels.len().wrapping_sub(1) as u32)
    }

    /// `count` labels with consecutive numbers, of which it gives the first.
    pub(super) fn new_labels(&mut self, count: usize) -> Result<Label> {
        let first = self.labels.len();
        self.labels.try_resize(first + count, UNBOUND)?;
        Ok(Label(first as u32))
    }

    pub fn bind(&mut self, label: Label) {
        self.barrier = self.bytes.len();
        if let Some(place) = self.labels.get_mut(label.0 as usize) {
            *place = Place { at: self.bytes.len() as u32, pieces: self.pieces.len() as u32 };
        }
    }

    pub fn link(&mut self, label: Label, Link { form, near, far, reach }: Link) {
        self.push_piece(Piece { at: 0, label, form, reach, total: 0, size: near, far, is_padding: false });
    }

    /// Pads here with up to `most` bytes, if the code from here to `end` then spans fewer cache lines.
    pub(super) fn align_loop(&mut self, end: Label, most: u8) {
        self.push_piece(Piece {
            at: 0,
            label: end,
            form: most.into(),
            reach: 0,
            total: 0,
            size: 0,
            far: 0,
            is_padding: true,
        });
    }

    fn push_piece(&mut self, piece: Piece) {
        self.barrier = self.bytes.len();
        self.is_exhausted |= self.pieces.try_push(Piece { at: self.bytes.len() as u32, ..piece }).is_err();
    }

    /// The label of these bytes in the pool, aligned to the greatest power of two, up to 64, that divides their length.
    pub fn pool(&mut self, bytes: &[u8]) -> Label {
        const WINDOW: usize = 64;
        if let Some(entry) = self.pool.iter().rev().take(WINDOW).find(|entry| entry.bytes == bytes) {
            return entry.label;
        }
        let label = self.new_label();
        let pushed = self.arena.copy(bytes).and_then(|bytes| self.pool.try_push(Entry { bytes, label }));
        self.is_exhausted |= pushed.is_err();
        label
    }

    /// The instructions, then the pool, then `table`, whose label is given. The number is the size of the instructions.
    pub(super) fn finish<'o>(
        mut self,
        target: &dyn Linker,
        table: Option<(Label, &'a [u8])>,
        arena: Arena<'o>,
    ) -> Result<(&'o [u8], usize)> {
        if self.is_exhausted {
            return Err(Stopped);
        }
        if let Some((label, bytes)) = table {
            self.pool.try_push(Entry { bytes, label })?;
        }
        let size = self.relax();
        if size > MAX_BYTES {
            return Err(self.arena.stop(error!(LimitExceeded, "the function's code is too large")));
        }
        let out = arena.filled(size, 0)?;
        let code_size = self.write_instructions(target, out)?;
        for entry in self.pool.iter() {
            out[self.offset(entry.label) as usize..][..entry.bytes.len()].copy_from_slice(entry.bytes);
        }
        Ok((out, code_size))
    }

    fn total_before(&self, pieces: usize) -> u32 {
        self.pieces.get(pieces.wrapping_sub(1)).map_or(0, |piece| piece.total)
    }

    fn offset(&self, label: Label) -> u32 {
        let place = self.labels[label.0 as usize];
        place.at.wrapping_add(self.total_before(place.pieces as usize))
    }

    fn span(&self, number: usize) -> Range<usize> {
        let piece = &self.pieces[number];
        let end = (piece.at + piece.total) as usize;
        end - usize::from(piece.size)..end
    }

    /// Grows links until all reach, and gives the size of everything. Links only grow, so this ends; but a chain of
    /// them could grow one a round, so after a few rounds all are made far.
    fn relax(&mut self) -> usize {
        const PATIENCE: u32 = 12;
        let mut round = 0;
        loop {
            self.place_pieces();
            let size = self.place_pool();
            let mut has_grown = false;
            for number in 0..self.pieces.len() {
                let piece = self.pieces[number];
                if piece.size < piece.far {
                    let distance = i64::from(self.offset(piece.label)) - self.span(number).start as i64;
                    if round == PATIENCE || !(-i64::from(piece.reach)..i64::from(piece.reach)).contains(&distance) {
                        self.pieces[number].reach = 0;
                        has_grown = true;
                    }
                }
            }
            if !has_grown {
                return size;
            }
            round += 1;
        }
    }

    #[inline(never)]
    fn place_pieces(&mut self) {
        let mut total = 0;
        for number in 0..self.pieces.len() {
            let piece = self.pieces[number];
            let size = if piece.is_padding { self.padding(number, piece.at + total) } else { piece.link_size() };
            total += u32::from(size);
            (self.pieces[number].size, self.pieces[number].total) = (size, total);
        }
    }

    fn padding(&self, number: usize, start: u32) -> u8 {
        const LINE: u32 = CODE_ALIGN as u32;
        /// A longer loop gains too little from a line less.
        const MAX_LOOP: u32 = 3 * LINE;
        let end = self.labels[self.pieces[number].label.0 as usize];
        let fixed = end.at - self.pieces[number].at;
        let links = self.pieces[number + 1..end.pieces as usize].iter().map(|piece| u32::from(piece.link_size()));
        let size = fixed + links.sum::<u32>();
        let is_better = size <= MAX_LOOP && size.div_ceil(LINE) < (start % LINE + size).div_ceil(LINE);
        let needed = (start.wrapping_neg() % LINE) as u8;
        if is_better && u32::from(needed) <= self.pieces[number].form { needed } else { 0 }
    }

    /// The most aligned entries go first, which leaves no gaps but one.
    fn place_pool(&mut self) -> usize {
        let mut end = self.bytes.len() + self.total_before(self.pieces.len()) as usize;
        for log2 in (0..CODE_ALIGN.ilog2() + 1).rev() {
            for entry in self.pool.iter().filter(|entry| (entry.bytes.len() | CODE_ALIGN).trailing_zeros() == log2) {
                end = end.next_multiple_of(1 << log2);
                self.labels[entry.label.0 as usize] = Place { at: end as u32, pieces: 0 };
                end += entry.bytes.len();
            }
        }
        end
    }

    fn write_instructions(&self, target: &dyn Linker, out: &mut [u8]) -> Result<usize> {
        let (mut read, mut written) = (0, 0);
        for (number, piece) in self.pieces.iter().enumerate() {
            let span = self.span(number);
            out[written..span.start].copy_from_slice(&self.bytes[read..piece.at as usize]);
            (read, written) = (piece.at as usize, span.end);
            if self.labels[piece.label.0 as usize].at == UNBOUND.at {
                return Err(self.arena.stop(error!(InternalError, "a label was never bound")));
            } else if piece.is_padding {
                target.pad(&mut out[span]);
            } else {
                target.link(piece.form, self.offset(piece.label) as i32 - span.start as i32, &mut out[span]);
            }
        }
        let end = written + self.bytes.len() - read;
        out[written..end].copy_from_slice(&self.bytes[read..]);
        Ok(end)
    }
}

impl Piece {
    /// A link that has been found not to reach has no reach.
    fn link_size(&self) -> u8 {
        if self.reach == 0 { self.far } else { self.size }
    }
}
