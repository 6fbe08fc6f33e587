//! The programs.

use segjit_core::ir::{Address, Lane, Op, Shape, Type, Value};

use crate::program::Domain::{self, Any};
use crate::program::{Agreement, Case, Writer};

const INTS: [Lane; 4] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64];
const NUMBERS: [Lane; 6] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64, Lane::F32, Lane::F64];
const MASKS: [Lane; 4] = [Lane::M8, Lane::M16, Lane::M32, Lane::M64];

#[derive(Default)]
struct Cases(Vec<Case>);

impl Cases {
    fn add(&mut self, name: String, ty: Type, write: impl Fn(&mut Writer) + Send + Sync + 'static) {
        self.0.push(Case { name, lanes: ty.lanes(), write: Box::new(write) });
    }

    /// `op` on inputs of these types.
    fn plain(&mut self, op: Op, ty: Type, operands: &[(Type, Domain)], imm: i64) {
        let (operands, last) = (operands.to_vec(), operands[operands.len() - 1].0);
        let suffix = if op == Op::Reduce { format!("{:?}", Op::from_imm(imm)) } else { imm.to_string() };
        let longest = if ty.lanes() > last.lanes() { ty } else { last };
        self.add(format!("{op:?} {ty} of {last} {suffix}"), longest, move |w| {
            let args: Vec<Value> = operands.iter().map(|&(ty, domain)| w.input(ty, domain)).collect();
            let result = w.emit(op, ty, &args, imm);
            w.output(result);
            if op.shape() == Shape::Partial {
                w.agreement = Agreement::Sum(ty.lanes(), ty.lane());
            }
        });
    }
}

/// From a scalar to two of the widest registers.
fn widths(lane: Lane) -> impl Iterator<Item = Type> {
    let scalar = if MASKS.contains(&lane) { Type::BOOL } else { Type::scalar(lane) };
    (lane != Lane::M16 && lane != Lane::M32 && lane != Lane::M64)
        .then_some(scalar)
        .into_iter()
        .chain(vectors(lane, 1024))
}

fn vectors(lane: Lane, most_bits: u32) -> impl Iterator<Item = Type> {
    (1..=10).map(move |log2| Type::new(lane, 1 << log2)).filter(move |ty| ty.bits() <= most_bits)
}

pub fn all() -> Vec<Case> {
    let mut cases = Cases::default();
    for ty in NUMBERS.into_iter().chain(MASKS).flat_map(widths) {
        Op::ALL.iter().for_each(|&op| arithmetic(&mut cases, op, ty));
        cases.plain(Op::Select, ty, &[(ty.condition(), Any), (ty, Any), (ty, Any)], 0);
        selections(&mut cases, ty);
        if !ty.is_truth() {
            accesses(&mut cases, ty);
        }
    }
    for lane in NUMBERS.into_iter().chain(MASKS) {
        vectors(lane, 2048).for_each(|ty| movements(&mut cases, ty));
        conversions(&mut cases, lane);
    }
    MASKS.into_iter().flat_map(|lane| vectors(lane, 16384)).for_each(|ty| masks(&mut cases, ty));
    INTS.into_iter().flat_map(|lane| vectors(lane, 1024)).for_each(|ty| partial_reductions(&mut cases, ty));
    for ty in [Lane::I8, Lane::I16, Lane::F32, Lane::I64].into_iter().flat_map(|lane| vectors(lane, 1024)) {
        for (read, written) in [(1, 4), (2, 2), (2, 3), (3, 3), (3, 4), (4, 2), (4, 4), (8, 8)] {
            let name = format!("records of {ty}, {read} fields to {written}");
            cases.add(name, ty.with_lanes(8 * ty.lanes()), move |w| records(w, ty, read, written));
        }
    }
    for number in 0..600 {
        let ty = Type::new(Lane::I8, 2 << (number % 8));
        cases.add(format!("mixture {number} of {} lanes", ty.lanes()), ty, move |w| mixture(w, ty.lanes()));
    }
    cases.0
}

fn arithmetic(cases: &mut Cases, op: Op, ty: Type) {
    use Op::*;
    let (count, result) = match op.shape() {
        _ if matches!(op, DivUncheckedS | RemUncheckedS | MulHalvesS | MulHalvesU | SumBytes) => return,
        Shape::Int(count) if ty.is_int() => (count, ty),
        Shape::Bits(count) if !ty.is_float() => (count, ty),
        Shape::Float(count) if ty.is_float() => (count, ty),
        Shape::IntTest if ty.is_int() || ty.is_truth() && matches!(op, Eq | Ne) => (2, ty.condition()),
        Shape::FloatTest if ty.is_float() => (2, ty.condition()),
        _ => return,
    };
    let domain = if matches!(op, DivS | DivU | RemS | RemU) { Domain::NotZero } else { Domain::Any };
    let mut operands = vec![(ty, Domain::Any); count.into()];
    operands[usize::from(count) - 1].1 = domain;
    cases.plain(op, result, &operands, 0);
    if op.reduces() && ty.is_vector() {
        cases.plain(Reduce, ty.element(), &[(ty, Domain::Any)], op as i64);
    }
    if count != 2 {
        return;
    }
    let variants = if ty.is_vector() { 0..4 } else { 1..16 };
    for variant in variants {
        let form =
            ["a splat", "a constant first", "a constant", "a small constant"][variant.min(1 + (variant + 2) % 3)];
        cases.add(format!("{op:?} {ty} with {form} {variant}"), ty, move |w| {
            let (input, bits) = (w.input(ty, domain), domain.draw(ty.lane(), &mut w.random));
            let small = w.random.choose(&[-1, 1, 3, 7, 8, 10, 15, 16, 24, 31, 32, 33, 63]);
            let args = match form {
                "a splat" => {
                    let scalar = w.input(ty.element(), domain);
                    [input, w.emit(Splat, ty, &[scalar], 0)]
                }
                "a constant first" => [w.constant(ty, bits), input],
                "a constant" => [input, w.constant(ty, bits)],
                _ => [input, w.constant(ty, if ty.is_float() { 0 } else { small })],
            };
            let result = w.emit(op, result, &args, 0);
            w.output(result);
        });
    }
}

/// The selections that have cheaper forms.
fn selections(cases: &mut Cases, ty: Type) {
    for form in ["x 0", "0 x", "-1 x", "1 0", "x+y x", "lesser", "greater", "counted", "not"] {
        let is_extreme = matches!(form, "lesser" | "greater");
        if ty.is_truth() || is_extreme != ty.is_float() && !form.contains('0') {
            continue;
        }
        cases.add(format!("Select {ty} {form}"), ty, move |w| {
            let (x, y, mask) = (w.input(ty, Any), w.input(ty, Any), w.input(ty.condition(), Any));
            let [zero, one, ones] = [0, 1, -1].map(|bits| w.constant(ty, bits));
            let args = match form {
                "x 0" => [mask, x, zero],
                "0 x" => [mask, zero, x],
                "-1 x" => [mask, ones, x],
                "1 0" | "counted" => [mask, one, zero],
                "x+y x" => [mask, w.binary(Op::Add, x, y), x],
                "not" => [w.emit(Op::Not, ty.condition(), &[mask], 0), x, y],
                "lesser" => [w.emit(Op::FLt, ty.condition(), &[x, y], 0), x, y],
                _ => [w.emit(Op::FLt, ty.condition(), &[x, y], 0), y, x],
            };
            let chosen = w.emit(Op::Select, ty, &args, 0);
            let result = if form == "counted" { w.binary(Op::Add, x, chosen) } else { chosen };
            w.output(result);
        });
    }
}

fn conversions_between(from: Type, to: Type) -> &'static [Op] {
    match (from.is_int(), to.is_int()) {
        _ if from == to || from.is_mask() != to.is_mask() => &[],
        _ if from.is_mask() => &[Op::ResizeMask],
        (true, true) if from.lane_bits() < to.lane_bits() => &[Op::ExtendS, Op::ExtendU],
        (true, true) => &[Op::Narrow, Op::NarrowSatS, Op::NarrowSatU],
        (true, false) => &[Op::IntToFloatS, Op::IntToFloatU],
        (false, true) => &[Op::FloatToIntS, Op::FloatToIntU, Op::FloatToIntUnchecked],
        (false, false) => &[Op::FloatToFloat],
    }
}

fn conversions(cases: &mut Cases, lane: Lane) {
    if INTS.contains(&lane) {
        cases.plain(Op::ExtendU, Type::scalar(lane), &[(Type::BOOL, Any)], 0);
    }
    for to in NUMBERS.into_iter().chain(MASKS) {
        let lengths = (u32::from(MASKS.contains(&lane))..8).map(|log2| Type::new(lane, 1 << log2));
        for from in lengths.filter(|from| from.bits().min(from.with_lane(to).bits()) <= 1024) {
            for &op in conversions_between(from, from.with_lane(to)) {
                let domain = if op == Op::FloatToIntUnchecked { Domain::Fitting(to) } else { Any };
                cases.plain(op, from.with_lane(to), &[(from, domain)], 0);
            }
            let cast = Type::new(to, (from.bits() / to.bits()).max(1));
            let is_same_shape = cast.bits() == from.bits() && cast.is_vector() == from.is_vector();
            if is_same_shape && cast != from && !cast.is_mask() && !from.is_mask() && from.bits() <= 1024 {
                cases.plain(Op::Bitcast, cast, &[(from, Any)], 0);
            }
        }
    }
}

fn movements(cases: &mut Cases, ty: Type) {
    let lanes = ty.lanes();
    cases.plain(Op::Splat, ty, &[(ty.element(), Any)], 0);
    if lanes <= 64 {
        cases.plain(Op::Build, ty, &vec![(ty.element(), Any); lanes as usize], 0);
    }
    for lane in [0, 1, lanes / 2 + 1, lanes - 1].into_iter().filter(|&lane| lane < lanes) {
        cases.plain(Op::Extract, ty.element(), &[(ty, Any)], lane.into());
    }
    for count in [2, 4, 8].into_iter().filter(|&count| count < lanes) {
        let part = ty.with_lanes(lanes / count);
        cases.plain(Op::Concat, ty, &vec![(part, Any); count as usize], 0);
        (0..count)
            .step_by(count as usize / 4 + 1)
            .for_each(|k| cases.plain(Op::Part, part, &[(ty, Any)], (lanes - (k + 1) * part.lanes()).into()));
    }
    for variant in 0..4 {
        cases.add(format!("Const {ty} {variant}"), ty, move |w| {
            let bits: Vec<i64> = (0..lanes).map(|_| Any.draw(ty.lane(), &mut w.random)).collect();
            let table = w.table(ty.lane().bytes(), bits.iter().copied());
            let value = match variant {
                3 if !ty.is_mask() => w.emit(Op::Lanes, ty, &[], table),
                _ => w.constant(ty, [0, -1, bits[0], 1][variant]),
            };
            w.output(value);
        });
    }
    shuffles(cases, ty);
    if ty.bits() <= 512 && !ty.is_mask() {
        cases.add(format!("Compress {ty}"), ty, move |w| {
            let (mask, vector, zero) = (w.input(ty.condition(), Any), w.input(ty, Any), w.constant(ty, 0));
            let (packed, bits) =
                (w.emit(Op::Compress, ty, &[mask, vector], 0), w.emit(Op::MaskBits, Type::I64, &[mask], 0));
            let count = w.emit(Op::Popcount, Type::I64, &[bits], 0);
            let chosen = w.emit(Op::Prefix, ty.condition(), &[count], 0);
            let result = w.emit(Op::Select, ty, &[chosen, packed, zero], 0);
            w.output(result);
        });
    }
}

/// Each pattern is given the lane, the lanes of an operand, and a random number.
fn shuffles(cases: &mut Cases, ty: Type) {
    type Pattern = fn(u32, u32, u32) -> u32;
    let patterns: [(&str, Pattern); 25] = [
        ("random", |_, _, any| any),
        ("random of one", |_, n, any| any % n),
        ("random in fours", |k, n, any| k & !3 | any & (3 | n)),
        ("random in sixteens", |k, n, any| k & !15 | any & (15 | n)),
        ("blend", |k, n, any| k + any % 2 * n),
        ("reverse", |k, n, _| n - 1 - k % n),
        ("reverse pairs", |k, n, _| (n - 1 - k % n) ^ 1),
        ("swap neighbours", |k, _, _| k ^ 1),
        ("swap halves", |k, n, _| k ^ (n / 2)),
        ("first", |_, _, _| 0),
        ("last", |_, n, _| n - 1),
        ("even", |k, _, _| 2 * k),
        ("odd", |k, _, _| 2 * k + 1),
        ("thirds", |k, _, _| 3 * k + 1),
        ("fourths", |k, _, _| 4 * k + 2),
        ("eighths", |k, _, _| 8 * k + 5),
        ("interleave three", |k, n, _| k / 3 + k % 3 * (n / 2)),
        ("interleave four", |k, n, _| k / 4 + k % 4 * (n / 2)),
        ("interleave", |k, n, _| k / 2 + k % 2 * n),
        ("interleave upper", |k, n, _| n / 2 + k / 2 + k % 2 * n),
        ("transpose", |k, n, _| (k | 1) + k % 2 * n),
        ("slide 1", |k, _, _| k + 1),
        ("slide back 1", |k, n, _| k + n - 1),
        ("slide back 4", |k, n, _| k + 3 * n - 4),
        ("slide half", |k, n, _| k + n / 2),
    ];
    for (number, (name, pattern)) in patterns.into_iter().enumerate().take(if ty.is_mask() { 2 } else { usize::MAX }) {
        let lengths = [ty.lanes(), if number % 2 == 0 { 2 * ty.lanes() } else { ty.lanes() / 2 }];
        for result in lengths.into_iter().filter(|&lanes| lanes > 1).map(|lanes| ty.with_lanes(lanes)) {
            cases.add(format!("Shuffle {result} of {ty} {name}"), ty.with_lanes(2 * ty.lanes()), move |w| {
                let a = w.input(ty, Any);
                let b = if w.random.below(4) == 0 { w.constant(ty, 0) } else { w.input(ty, Any) };
                let mut lane = |k| pattern(k, ty.lanes(), w.random.below(1 << 16) as u32) % (2 * ty.lanes());
                let lanes: Vec<i64> = (0..result.lanes()).map(|k| lane(k).into()).collect();
                let table = w.table(2, lanes.into_iter());
                let shuffled = w.emit(Op::Shuffle, result, &[a, b], table);
                w.output(shuffled);
            });
        }
    }
}

fn masks(cases: &mut Cases, ty: Type) {
    cases.plain(Op::Prefix, ty, &[(Type::I64, Domain::UpTo(ty.lanes()))], 0);
    if ty.lanes() <= 64 {
        cases.plain(Op::MaskBits, Type::I64, &[(ty, Any)], 0);
        cases.plain(Op::MaskFromBits, ty, &[(Type::I64, Any)], 0);
    }
    // At most one lane is set, or one is clear, since random masks always have some of each.
    for test in [Op::Eq, Op::Ne] {
        cases.add(format!("Any {ty} of {test:?}"), ty, move |w| {
            let numbers = w.computed(ty.as_int(), Domain::UpTo(ty.lanes().min(127)));
            let one = w.constant(ty.as_int(), 1);
            let mut mask = w.emit(test, ty, &[numbers, one], 0);
            if test == Op::Ne {
                mask = w.emit(Op::Not, ty, &[mask], 0);
            }
            let any = w.emit(Op::Any, Type::BOOL, &[mask], 0);
            w.output(any);
        });
    }
}

fn partial_reductions(cases: &mut Cases, ty: Type) {
    for lane in INTS.into_iter().filter(|lane| lane.bits() < ty.lane_bits()) {
        let narrow = (Type::new(lane, ty.bits() / lane.bits()), Any);
        for limit in [1, 63, 64, 127, 128] {
            cases.add(format!("SumU {ty} of {} up to {limit}", narrow.0), narrow.0, move |w| {
                let (before, any, limit) = (w.input(ty, Any), w.input(narrow.0, Any), w.constant(narrow.0, limit));
                let terms = w.binary(Op::MinU, any, limit);
                let sum = w.emit(Op::SumU, ty, &[before, terms], 0);
                w.output(sum);
                w.agreement = Agreement::Sum(ty.lanes(), ty.lane());
            });
        }
        for &op in Op::ALL.iter().filter(|op| op.shape() == Shape::Partial) {
            let count = if matches!(op, Op::SumS | Op::SumU) { 2 } else { 3 };
            cases.plain(op, ty, &[(ty, Any), narrow, narrow][..count], 0);
            cases.add(format!("{op:?} {ty} of {} and a constant", narrow.0), narrow.0, move |w| {
                let (before, any, constant) = (w.input(ty, Any), w.input(narrow.0, Any), w.constant(narrow.0, -77));
                let operands = if count == 2 { vec![before, constant] } else { vec![before, any, constant] };
                let sum = w.emit(op, ty, &operands, 0);
                w.output(sum);
                w.agreement = Agreement::Sum(ty.lanes(), ty.lane());
            });
        }
    }
}

fn accesses(cases: &mut Cases, ty: Type) {
    /// The base, and an address for it that comes to `offset` before any index is added.
    fn displaced(w: &mut Writer, offset: i32, shift: u8) -> (Value, i64) {
        let far =
            w.random.choose(&[0, 0, 0, 1, -1, 32, 255, -257, 4096, 70_000, -(1 << 24) - 3, i32::MAX - 8, i32::MIN]);
        let distance = w.constant(Type::I64, i64::from(offset) - i64::from(far));
        (w.binary(Op::Add, w.buffer, distance), Address { offset: far, shift, streaming: false }.pack())
    }
    for variant in 0..if ty.is_vector() { 8 } else { 24 } {
        let (op, is_masked) = (if variant % 2 == 0 { Op::Load } else { Op::Store }, variant & 2 != 0 && ty.is_vector());
        cases.add(format!("{op:?} {ty} {}{variant}", if is_masked { "masked " } else { "" }), ty, move |w| {
            let index =
                if w.random.below(3) == 0 { w.constant(Type::I64, 0) } else { w.input(Type::I64, Domain::UpTo(2)) };
            let (shift, offset) = (w.random.below(5) as u8, if op == Op::Load { w.reserve(ty, Any) } else { 0 });
            let (base, address) = displaced(w, offset, shift);
            let mut args = vec![base, index];
            args.extend((op == Op::Store).then(|| w.input(ty, Any)));
            args.extend(is_masked.then(|| w.input(ty.condition(), Any)));
            let result = w.emit(op, if op == Op::Load { ty } else { Type::VOID }, &args, address);
            if op == Op::Load {
                w.output(result);
            }
        });
    }
    for (op, is_masked) in [Op::Load, Op::Store].into_iter().flat_map(|op| [(op, false), (op, ty.is_vector())]) {
        cases.add(format!("{op:?} {ty} at the end of memory, masked {is_masked}"), ty, move |w| {
            let count = if is_masked {
                w.loaded(Type::I64, Domain::UpTo(ty.lanes()))
            } else {
                w.constant(Type::I64, ty.lanes().into())
            };
            let zero = w.constant(Type::I64, 0);
            let mut args = vec![w.buffer, w.binary(Op::Sub, zero, count)];
            args.extend((op == Op::Store).then(|| w.input(ty, Any)));
            args.extend(is_masked.then(|| w.emit(Op::Prefix, ty.condition(), &[count], 0)));
            let (offset, shift) = (w.reserve(ty, Any) + w.slot as i32, ty.lane().bytes().ilog2() as u8);
            let address = Address { offset, shift, streaming: false }.pack();
            let result = w.emit(op, if op == Op::Load { ty } else { Type::VOID }, &args, address);
            if op == Op::Load {
                w.output(result);
            }
        });
    }
    for (lane, is_masked) in [Lane::I32, Lane::I64].into_iter().flat_map(|lane| [(lane, false), (lane, true)]) {
        if ty.is_vector() {
            cases.add(format!("Gather {ty} by {lane:?} masked {is_masked}"), ty, move |w| {
                let (offset, shift) = (w.reserve(ty, Any), w.random.choose(&[0, ty.lane().bytes().ilog2() as u8]));
                let mask = if is_masked { w.input(ty.condition(), Any) } else { w.constant(ty.condition(), 1) };
                let indices = w.input(ty.with_lane(lane), Domain::UpTo(ty.lanes()));
                let (base, address) = displaced(w, offset, shift);
                let result = w.emit(Op::Gather, ty, &[base, mask, indices], address);
                w.output(result);
            });
        }
    }
}

/// Takes records apart into fields of type `ty`, and makes others from those, with perhaps one constant or new field.
fn records(w: &mut Writer, ty: Type, read: u32, written: u32) {
    let (lanes, room) = (ty.lanes(), written.next_power_of_two());
    let whole = w.loaded(ty.with_lanes(lanes * read.next_power_of_two()), Any);
    let (odd_one, is_constant) = (w.random.below(2 * u64::from(written)) as u32, w.random.below(2) == 0);
    let mut field = |number: u32| match number == odd_one {
        true if is_constant => w.constant(ty, 77),
        true => w.input(ty, Any),
        false => {
            let table = w.table(2, (0..lanes).map(|k| i64::from(k * read + (read + 10 - number) % read)));
            w.emit(Op::Shuffle, ty, &[whole, whole], table)
        }
    };
    let fields: Vec<Value> = (0..room).map(&mut field).collect();
    let joined = w.emit(Op::Concat, ty.with_lanes(lanes * room), &fields, 0);
    let table = w.table(2, (0..lanes * room).map(|k| i64::from(k % written * lanes + k / written % lanes)));
    let result = w.emit(Op::Shuffle, w.b.ty(joined), &[joined, joined], table);
    w.output(result);
}

/// Converts `value` to `lane` by any operation that is defined for all its values.
fn converted(w: &mut Writer, value: Value, lane: Lane) -> Value {
    let from = w.b.ty(value);
    match conversions_between(from, from.with_lane(lane)) {
        [] => value,
        ops => {
            let op = w.random.choose(&ops[..ops.len() - usize::from(ops.contains(&Op::FloatToIntUnchecked))]);
            w.emit(op, from.with_lane(lane), &[value], 0)
        }
    }
}

/// Operations of mixed widths that feed each other, as in a vector loop, with stores and a merge among them.
fn mixture(w: &mut Writer, lanes: u32) {
    use Op::*;
    let count = w.loaded(Type::I64, Domain::UpTo(lanes));
    let (mut values, mut masks) = (Vec::new(), vec![w.emit(Prefix, Type::new(Lane::M8, lanes), &[count], 0)]);
    let no_index = w.constant(Type::I64, 0);
    for step in 0..3 + w.random.below(14) {
        let ty = Type::new(w.random.choose(&INTS), lanes);
        let any_mask = w.random.choose(&masks);
        let mask = converted(w, any_mask, ty.condition().lane());
        let mut operand = || {
            let any = w.random.choose(&values[values.len().saturating_sub(3)..]);
            converted(w, any, ty.lane())
        };
        let [a, b] = if step == 0 { [no_index; 2] } else { [operand(), operand()] };
        let chunks = w.random.choose(&[2, 4]).min(lanes / 2);
        let value = match if step == 0 { w.random.below(3) } else { w.random.below(15) } {
            0 => w.loaded(ty, Domain::Any),
            1 => {
                let address = Address::at(w.reserve(ty, Domain::Any)).pack();
                w.emit(Load, ty, &[w.buffer, no_index, mask], address)
            }
            2 => {
                let parts: Vec<Value> =
                    (0..chunks).map(|_| w.loaded(ty.with_lanes(lanes / chunks), Domain::Any)).collect();
                w.emit(Concat, ty, &parts, 0)
            }
            3 => {
                let (test, logic) = (w.random.choose(&[Eq, Ne, LtS, LeS, LtU, LeU]), w.random.choose(&[And, Or, Xor]));
                let tested = w.emit(test, ty.condition(), &[a, b], 0);
                masks.extend([tested, w.binary(logic, tested, mask)]);
                w.emit(Select, ty, &[masks[masks.len() - 1], a, b], 0)
            }
            4 => {
                // It overwrites the first vector that was loaded.
                let part = w.emit(Part, ty.with_lanes(lanes / chunks), &[a], (lanes - lanes / chunks).into());
                w.b.store(w.buffer, 2 * w.slot as i32, part).unwrap();
                b
            }
            5 => {
                let (then, otherwise) = (w.b.new_block(&[]).unwrap(), w.b.new_block(&[]).unwrap());
                let (merge, any) =
                    (w.b.new_block(&[ty, ty.condition()]).unwrap(), w.emit(Op::Any, Type::BOOL, &[mask], 0));
                w.b.branch(any, then, otherwise).unwrap();
                for (block, value) in [(then, a), (otherwise, b)] {
                    w.b.start(block);
                    let tested = w.emit(LtS, ty.condition(), &[value, a], 0);
                    w.b.jump(merge, &[value, tested]).unwrap();
                }
                w.b.start(merge);
                masks.push(w.b.params(merge)[1]);
                w.b.params(merge)[0]
            }
            6 => {
                let lane = w.random.choose(&[Lane::F32, Lane::F64]);
                let [x, y] = [a, b].map(|value| converted(w, value, lane));
                w.binary(FSub, x, y)
            }
            8 => {
                let (op, count) = (w.random.choose(&[ShrS, ShrU]), w.random.below(8) * 8);
                let count = w.constant(ty, count as i64);
                w.binary(op, a, count)
            }
            9 => {
                let table = w.table(ty.lane().bytes(), (0..lanes).map(|k| i64::from(k) - 3));
                let (counting, limit) = (w.emit(Lanes, ty, &[], table), w.random.below(lanes.into()));
                let limit = w.constant(ty, limit as i64);
                masks.push(w.emit(LtS, ty.condition(), &[counting, limit], 0));
                let sum = w.binary(Sub, limit, counting);
                w.emit(Select, ty, &[masks[masks.len() - 1], a, sum], 0)
            }
            10 => {
                let (zero, logic) = (w.constant(ty, 0), w.random.choose(&[And, Or]));
                let [x, y] = [a, b].map(|value| w.emit(LtS, ty.condition(), &[value, zero], 0));
                masks.push(w.binary(logic, x, y));
                w.emit(Select, ty, &[masks[masks.len() - 1], a, b], 0)
            }
            7 => {
                let table = w.table(2, (0..lanes).map(|k| i64::from((3 * k + 1) % (2 * lanes))));
                w.emit(Shuffle, ty, &[a, b], table)
            }
            _ => {
                let op = w.random.choose(&[Add, Sub, Mul, Mul, Xor, MinU, MaxS, ShrS, ShrU, AverageU]);
                w.binary(op, a, b)
            }
        };
        values.push(value);
    }
    let last = converted(w, values[values.len() - 1], Lane::I32);
    let other = w.random.choose(&values);
    let other = converted(w, other, Lane::I16);
    w.output(last);
    w.output_at(4 * lanes, other);
}
