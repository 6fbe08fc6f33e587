//! Arguments for a program, and the memory behind its segments.

use std::fmt::{self, Display, Formatter};

use crate::dice::Dice;
use crate::program::{Family, Program, Reach, Role, Usage};
use crate::types::{Class, Type};

/// What the elements of a buffer are like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Zero,
    Random,
    Edges,
    /// In `0..limit`, but for this many at the edges of the type.
    Small {
        limit: i64,
        outliers: u8,
    },
    /// All alike, but for this many.
    Same {
        value: i64,
        outliers: u8,
    },
    /// Each is its position, times this.
    Ramp(i64),
}

/// Memory that touches an unmapped page with one end.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub len: usize,
    pub ends_at_guard: bool,
    /// How far it is from that page.
    pub gap: usize,
    pub element: Type,
    pub fill: Fill,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    pub buffer: usize,
    pub offset: usize,
    pub len: usize,
    pub is_read_only: bool,
    pub is_addressable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The bits above a narrow one are arbitrary.
    Scalar(u64),
    Segment(View),
    /// The number of one of the host's boxes.
    Box(usize),
}

/// Which loop must run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    Vector,
    Scalar,
}

#[derive(Clone, Debug)]
pub struct Input {
    /// One for each of [`Program::parameters`].
    pub arguments: Vec<Argument>,
    pub buffers: Vec<Buffer>,
    /// How many calls of host functions succeed.
    pub host_calls: usize,
    /// How many polls find an interrupt, whose handler lets the call go on.
    pub interrupts: u64,
    /// A program that makes more polls in the interpreter is taken not to end.
    pub fuel: u64,
    pub path: Option<Path>,
}

/// How long the loops are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scale {
    /// Up to a few turns of the widest vector loop.
    Usual,
    /// Enough to overflow a narrow accumulator, and to need a second strip.
    Long,
    /// Enough for streaming stores.
    Huge,
}

impl Buffer {
    pub const LARGEST: usize = 40 << 20;

    pub fn contents(&self) -> Vec<u8> {
        let (ty, dice) = (self.element, &mut Dice::new(self.seed, &[]));
        let (size, count) = (ty.bytes() as usize, self.len.div_ceil(ty.bytes() as usize));
        let mut element = |position: usize| match self.fill {
            Fill::Zero => 0,
            Fill::Random => ty.random(dice),
            Fill::Edges => ty.edge(dice),
            Fill::Small { limit, .. } => ty.encode(dice.between(0, limit - 1)),
            Fill::Same { value, .. } => ty.encode(value),
            Fill::Ramp(step) => ty.encode(position as i64 * step),
        };
        let mut elements: Vec<u64> = (0..count).map(&mut element).collect();
        if let (Fill::Small { outliers, .. } | Fill::Same { outliers, .. }, 1..) = (self.fill, count) {
            for _ in 0..outliers {
                let value = if dice.percent(50) { ty.edge(dice) } else { ty.encode(dice.between(-1, 12)) };
                elements[dice.below(count)] = value;
            }
        }
        elements.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).take(self.len).collect()
    }
}

struct Chooser<'c> {
    dice: &'c mut Dice,
    program: &'c Program,
    count: i64,
    rows: i64,
    /// In percent, how often to choose what makes the program trap.
    hostility: usize,
    usual_fill: Fill,
    values: Vec<i64>,
    buffers: Vec<Buffer>,
}

pub fn input(dice: &mut Dice, program: &Program, scale: Scale) -> Input {
    let count = match (scale, dice.below(20)) {
        (Scale::Huge, _) => dice.between(2_100_000, 2_200_000),
        (Scale::Long, 0..10) => dice.between(2_000, 20_000),
        (Scale::Long, _) => dice.between(65_000, 70_000),
        _ if program.family == Family::Aliasing => dice.between(300, 600),
        (_, 0..3) => dice.between(0, 4),
        (_, 3..10) => dice.between(5, 70),
        (_, 10..14) => (4 << dice.below(7)) * dice.between(1, 2) + dice.between(-1, 1),
        _ if program.family == Family::Plain => dice.between(70, 700),
        _ => dice.between(70, 200),
    };
    let counter = program.parameters.iter().find(|parameter| matches!(parameter.role, Role::Count));
    let count =
        program.fixed_count.unwrap_or(counter.map_or(count, |counter| i128::from(count).min(counter.ty.max()) as i64));
    let rows = if scale == Scale::Usual { dice.pick(&[0, 1, 2, 2, 3, 4, 5, 9]) } else { 2 };
    let is_exact = matches!(program.family, Family::Aliasing | Family::Reassociated);
    let hostility = if is_exact || scale != Scale::Usual { 0 } else { dice.pick(&[0, 0, 0, 0, 0, 10, 30]) };
    let usual_fill = fill(dice);
    let mut chooser =
        Chooser { dice, program, count, rows, hostility, usual_fill, values: Vec::new(), buffers: Vec::new() };
    chooser.choose_scalars();
    let mut arguments: Vec<Argument> = (0..program.parameters.len()).map(|at| chooser.argument(at)).collect();
    let path = (program.family == Family::Aliasing).then(|| chooser.arrange_copy(&mut arguments));
    if !is_exact && chooser.dice.percent(35) {
        (0..chooser.dice.between(1, 2)).for_each(|_| chooser.overlap_some(&mut arguments));
    }
    let Chooser { dice, buffers, .. } = chooser;
    let host_calls = if dice.percent(15) { dice.below(40) } else { usize::MAX };
    let interrupts = if path.is_none() && dice.percent(6) { dice.pick(&[1, 2, 7, 50, 10_000]) } else { 0 };
    Input { arguments, buffers, host_calls, interrupts, fuel: 5_000 + 8 * count as u64, path }
}

fn fill(dice: &mut Dice) -> Fill {
    let outliers = dice.pick(&[0, 0, 1, 1, 3]);
    match dice.below(12) {
        0..4 => Fill::Random,
        4 | 5 => Fill::Edges,
        6..9 => Fill::Small { limit: dice.pick(&[2, 4, 12, 100]), outliers },
        9 | 10 => Fill::Same { value: dice.pick(&[0, 1, 5, -1, -1, 127, -128, -32768]), outliers },
        _ => Fill::Ramp(dice.pick(&[1, -1, 3])),
    }
}

impl Chooser<'_> {
    fn is_hostile(&mut self) -> bool {
        self.dice.percent(self.hostility)
    }

    /// A falling stride moves every offset up, so that its walk stays in the segment.
    fn choose_scalars(&mut self) {
        let stride = self.dice.pick(&[1, 1, 1, 1, 0, 2, 3, -1, -2]);
        let has_stride = self.program.parameters.iter().any(|parameter| matches!(parameter.role, Role::Stride));
        let lift = if has_stride { (-stride * self.count).max(0) } else { 0 };
        for parameter in &self.program.parameters {
            let (ty, small) = (parameter.ty, self.dice.between(-2, 12));
            let bits = match parameter.role {
                Role::Count | Role::Offset | Role::Stride | Role::Pitch if self.is_hostile() => {
                    match self.dice.percent(50) {
                        true => ty.edge(self.dice),
                        false => self.dice.pick(&[-1, -small, self.count + small, -self.count]) as u64,
                    }
                }
                Role::Count => self.count as u64,
                Role::Rows => self.rows as u64,
                Role::Offset => (lift + self.dice.pick(&[0, 0, 1, 2, 3, 5, 8, 16, 33, self.count / 2])) as u64,
                Role::Stride => stride as u64,
                Role::Pitch => {
                    self.dice.pick(&[self.count, self.count, self.count + 3, self.count - 1, 1, 0, -1]) as u64
                }
                Role::Bias => {
                    let end = self.dice.pick(&[ty.max(), ty.max() / 2, 0, 1 << 31, 1 << 32]) - i128::from(self.count);
                    self.dice.pick(&[end, end, end + 1, end + i128::from(self.count / 2), ty.min(), small.into()])
                        as u64
                }
                Role::Value if ty.class != Class::Bool => match self.dice.below(10) {
                    _ if self.program.family == Family::Reassociated => ty.encode(small),
                    0..5 => ty.encode(small),
                    5..8 => ty.edge(self.dice),
                    _ => ty.random(self.dice),
                },
                _ => self.dice.below(2) as u64,
            };
            self.values.push(if ty.is_int() { ty.integer(bits) as i64 } else { bits as i64 });
        }
    }

    fn argument(&mut self, at: usize) -> Argument {
        let parameter = &self.program.parameters[at];
        match &parameter.role {
            Role::Segment(usage) => Argument::Segment(self.segment(parameter.ty, usage)),
            Role::Output { slots } => Argument::Segment(self.view(parameter.ty, 8 * *slots as usize, Fill::Zero)),
            _ if parameter.ty.boxed => Argument::Box(self.dice.below(crate::host::GIVEN_BOXES)),
            _ => {
                let above = u64::MAX.checked_shl(parameter.ty.bits).unwrap_or(0);
                Argument::Scalar(self.values[at] as u64 & !above | self.dice.bits() & above)
            }
        }
    }

    fn needed(&self, reach: &Reach) -> i64 {
        let sane = |parameter: usize| {
            Some(self.values[parameter]).filter(|value| value.unsigned_abs() <= 3 * self.count as u64 + 40)
        };
        let positions = self.count * if reach.spans_rows { self.rows } else { 1 };
        let walk =
            (positions - 1) * reach.step * reach.stride.map_or(1, |stride| sane(stride).map_or(1, |by| by.clamp(0, 4)));
        reach.fixed + walk + reach.offset.map_or(0, |(offset, unit)| sane(offset).unwrap_or(0) * unit)
    }

    /// Most are exactly as long as the program needs, so that reading past the last element faults.
    fn segment(&mut self, ty: Type, usage: &Usage) -> View {
        let needed = usage.reaches.iter().map(|reach| self.needed(reach)).max().unwrap_or(0).max(0);
        let len = match self.dice.below(4) {
            _ if self.is_hostile() => {
                self.dice.pick(&[needed - 1, needed - ty.bytes(), needed - 9 * ty.bytes(), needed / 2, 0])
            }
            0 => needed + self.dice.between(1, 80),
            _ => needed,
        };
        let fill = match usage.holds_indices {
            Some(limit) => Fill::Small { limit, outliers: self.is_hostile().into() },
            None if self.program.family == Family::Reassociated => Fill::Small { limit: 12, outliers: 0 },
            None if self.dice.percent(65) => self.usual_fill,
            None => fill(self.dice),
        };
        let view = self.view(ty, (len.max(0) as usize).min(Buffer::LARGEST / 2), fill);
        let is_read_only =
            if usage.is_written { self.is_hostile() && self.dice.percent(30) } else { self.dice.percent(30) };
        View { is_read_only, is_addressable: !(self.is_hostile() && self.dice.percent(30)), ..view }
    }

    fn view(&mut self, element: Type, len: usize, fill: Fill) -> View {
        let (ends_at_guard, gap) =
            (self.dice.percent(65), if self.dice.percent(75) { 0 } else { self.dice.below(130) });
        self.buffers.push(Buffer { len, ends_at_guard, gap, element, fill, seed: self.dice.bits() });
        View { buffer: self.buffers.len() - 1, offset: 0, len, is_read_only: false, is_addressable: true }
    }

    /// Moves segment `moved` to `distance` bytes after the start of segment `fixed`, in the buffer of that one.
    fn overlap(&mut self, arguments: &mut [Argument], fixed: usize, moved: usize, distance: i64) {
        let (Argument::Segment(base), Argument::Segment(view)) = (arguments[fixed], arguments[moved]) else { return };
        let start = base.offset as i64 + distance;
        let (lift, offset) = ((-start).max(0) as usize, start.max(0) as usize);
        let len = (self.buffers[base.buffer].len + lift).max(offset + view.len);
        if len > Buffer::LARGEST {
            return;
        }
        for argument in arguments.iter_mut() {
            match argument {
                Argument::Segment(other) if other.buffer == base.buffer => other.offset += lift,
                _ => {}
            }
        }
        self.buffers[base.buffer].len = len;
        arguments[moved] = Argument::Segment(View { buffer: base.buffer, offset, ..view });
    }

    fn overlap_some(&mut self, arguments: &mut [Argument]) {
        let parameters = &self.program.parameters;
        let usage = |at: usize| if let Role::Segment(usage) = &parameters[at].role { Some(usage) } else { None };
        let written = (0..parameters.len()).filter(|&at| usage(at).is_some_and(|usage| usage.is_written));
        let Some(moved) = self.dice.pick_any(written) else { return };
        let ty = parameters[moved].ty;
        let is_alike = |at: usize| parameters[at].ty == ty || parameters[at].ty.is_int() && ty.is_int();
        let others = (0..parameters.len()).filter(|&at| at != moved && usage(at).is_some() && is_alike(at));
        let Some(fixed) = self.dice.pick_any(others) else { return };
        let lengths =
            [moved, fixed].map(|at| if let Argument::Segment(view) = arguments[at] { view.len as i64 } else { 0 });
        let around = self.dice.pick(&[0, 0, 0, 0, 0, 16, 32, 64, 128, 256, lengths[0], lengths[1], lengths[0] / 2]);
        let near = match self.dice.below(4) {
            0 => 0,
            1 => self.dice.between(-9, 9),
            2 => self.dice.between(-4, 4) * ty.bytes(),
            _ => self.dice.between(-300, 300),
        };
        let distance = self.dice.pick(&[around, -around]) + near;
        self.overlap(arguments, fixed, moved, if ty.is_float() { distance - distance % ty.bytes() } else { distance });
    }

    /// Only a target that is a little ahead of its source is harmful.
    fn arrange_copy(&mut self, arguments: &mut [Argument]) -> Path {
        let segments: Vec<usize> =
            (0..arguments.len()).filter(|&at| self.program.parameters[at].is_segment()).collect();
        let size = self.program.parameters[segments[0]].ty.bytes();
        let (distance, path) = match self.dice.below(7) {
            0 => return Path::Vector,
            1 => (0, Path::Vector),
            2 => (self.dice.pick(&[1, -1]) * (self.count * size + self.dice.between(0, 9)), Path::Vector),
            3 => (-self.dice.between(1, 40) * size, Path::Vector),
            _ => (self.dice.between(1, size), Path::Scalar),
        };
        self.overlap(arguments, segments[0], segments[1], distance);
        path
    }
}

impl Display for View {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let View { buffer, offset, len, is_read_only, is_addressable } = *self;
        let flags = [(is_read_only, ", read-only"), (!is_addressable, ", not addressable")];
        write!(out, "{len} bytes at {offset} in buffer {buffer}")?;
        flags.iter().filter(|(holds, _)| *holds).try_for_each(|(_, text)| out.write_str(text))
    }
}

impl Display for Buffer {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Buffer { len, ends_at_guard, gap, element, fill, .. } = self;
        let side = if *ends_at_guard { "before" } else { "after" };
        write!(out, "{len} bytes of {element}, {fill:?}, {gap} bytes {side} an unmapped page")
    }
}
