//! A test program reads its inputs from slots of one buffer, and writes its results to the last slot.

use std::hash::{DefaultHasher, Hash, Hasher};

use segjit_core::ir::{Address, Builder, Lane, Op, Type, Value, eval};

pub struct Random(u64);

impl Random {
    pub fn new(seed: impl Hash) -> Random {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        Random(hasher.finish() | 1)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        (self.bits() >> 16) % limit
    }

    pub fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize]
    }
}

/// What the lanes of an input may hold.
#[derive(Clone, Copy, Debug)]
pub enum Domain {
    Any,
    NotZero,
    /// Integers from 0 to this.
    UpTo(u32),
    /// Floats that convert to this integer without saturating.
    Fitting(Lane),
}

impl Domain {
    /// Mostly values at the edges: powers of two, their neighbours, and their negations.
    pub fn draw(self, lane: Lane, random: &mut Random) -> i64 {
        let is_float = Type::scalar(lane).is_float();
        loop {
            let width = random.choose(&[1, 2, 8, 9, 16, 17, 25, 32, 33, 54, 64, 65, lane.bits(), lane.bits()]);
            let (sign, step) = (random.choose(&[1, -1]), random.choose(&[-1, 0, 0, 1]));
            let power = 2f64.powi(width as i32 - 1) * sign as f64;
            let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.5, -2.5, 1e-40, 1e300];
            let bits = lane.normalize(match (is_float, random.below(6)) {
                _ if let Domain::UpTo(limit) = self => random.below(u64::from(limit) + 1) as i64,
                (_, 0) => random.bits() as i64,
                (false, 1) => random.bits() as i64 >> random.below(64),
                (false, 2) => (1i64 << random.below(64)).wrapping_add(step << random.below(41)),
                (false, _) => 1i64.wrapping_shl(width - 1).wrapping_mul(sign).wrapping_add(step),
                (true, 1 | 2) => eval::from_f64(lane, random.choose(&special)),
                (true, 3) => eval::from_f64(lane, power * random.below(64) as f64 / 32.0),
                (true, _) => eval::from_f64(lane, power) + step,
            });
            match self {
                Domain::NotZero if bits == 0 => {}
                Domain::Fitting(int) if eval::to_f64(lane, bits).abs() < int.signed_max() as f64 => return bits,
                Domain::Fitting(_) => {}
                _ => return bits,
            }
        }
    }
}

/// How two outputs are compared.
#[derive(Clone, Copy)]
pub enum Agreement {
    /// Lane by lane, with all NaNs alike.
    Lanes(Lane),
    /// By the sum of this many lanes.
    Sum(u32, Lane),
}

pub struct Case {
    pub name: String,
    /// The lanes of its longest vector.
    pub lanes: u32,
    pub write: Box<dyn Fn(&mut Writer) + Send + Sync>,
}

/// Writes instructions exactly as given, so that nothing folds.
pub struct Writer<'w, 'a> {
    pub b: &'w mut Builder<'a>,
    pub random: Random,
    pub buffer: Value,
    /// The bytes in a slot. The output's is the first, and those of the inputs follow.
    pub slot: u32,
    pub inputs: Vec<(Type, Domain)>,
    pub agreement: Agreement,
}

impl Writer<'_, '_> {
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value], imm: i64) -> Value {
        self.b.append(op, ty, args, imm).unwrap()
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.b.ty(a), &[a, b], 0)
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.b.make_const(ty, bits).unwrap()
    }

    pub fn table(&mut self, size: u32, entries: impl Iterator<Item = i64>) -> i64 {
        let bytes: Vec<u8> = entries.flat_map(|entry| entry.to_le_bytes().into_iter().take(size as usize)).collect();
        self.b.intern(&bytes).unwrap()
    }

    /// The offset of a new slot that is filled with a `ty`.
    pub fn reserve(&mut self, ty: Type, domain: Domain) -> i32 {
        self.inputs.push((ty, domain));
        (self.inputs.len() as u32 * self.slot) as i32
    }

    /// A value straight from memory.
    pub fn loaded(&mut self, ty: Type, domain: Domain) -> Value {
        if ty.is_truth() {
            let numbers = self.loaded(ty.as_int(), domain);
            return self.is_negative(numbers);
        }
        let (offset, no_index) = (self.reserve(ty, domain), self.constant(Type::I64, 0));
        self.emit(Op::Load, ty, &[self.buffer, no_index], Address::at(offset).pack())
    }

    fn is_negative(&mut self, numbers: Value) -> Value {
        let ty = self.b.ty(numbers);
        let zero = self.constant(ty, 0);
        self.emit(Op::LtS, ty.condition(), &[numbers, zero], 0)
    }

    /// A value in a register whose other bits are noise.
    pub fn computed(&mut self, ty: Type, domain: Domain) -> Value {
        let offset = self.reserve(if ty.is_truth() { ty.as_int() } else { ty }, domain);
        let whole =
            if ty.is_vector() { ty.as_int().with_lanes(ty.lanes().max(512 / ty.lane_bits())) } else { Type::I64 };
        let no_index = self.constant(Type::I64, 0);
        let loaded = self.emit(Op::Load, whole, &[self.buffer, no_index], Address::at(offset).pack());
        let mut value = self.binary(Op::Or, loaded, loaded);
        if ty.is_mask() {
            value = self.is_negative(value);
        }
        if whole != ty.as_int() {
            let cut = if ty.is_vector() { Op::Part } else { Op::Narrow };
            value = self.emit(cut, if ty.is_mask() { ty } else { ty.as_int() }, &[value], 0);
        }
        match ty {
            _ if ty == Type::BOOL => self.is_negative(value),
            _ if ty.is_float() => self.emit(Op::Bitcast, ty, &[value], 0),
            _ => value,
        }
    }

    /// Either of those.
    pub fn input(&mut self, ty: Type, domain: Domain) -> Value {
        if self.random.below(2) == 0 { self.loaded(ty, domain) } else { self.computed(ty, domain) }
    }

    pub fn output(&mut self, value: Value) {
        self.output_at(0, value);
    }

    pub fn output_at(&mut self, offset: u32, mut value: Value) {
        let ty = self.b.ty(value);
        if ty.is_truth() {
            let [set, clear] = [3, 5].map(|bits| self.constant(ty.as_int(), bits));
            value = self.emit(Op::Select, ty.as_int(), &[value, set, clear], 0);
        }
        self.agreement = Agreement::Lanes(self.b.ty(value).lane());
        self.b.store(self.buffer, offset as i32, value).unwrap();
    }
}
