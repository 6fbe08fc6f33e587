use std::string::{String, ToString};
use std::vec::Vec;

use crate::arena::test_arenas;
use crate::error::Status;
use crate::interp::testing::Program;
use crate::ir::ranges::{Range, range_of};
use crate::ir::{Address, Builder, Exit, Function, Lane, Op, Shape, Type, Value, eval, verify};
use crate::stop::Result;

const INTEGERS: [Lane; 4] = [Lane::I8, Lane::I16, Lane::I32, Lane::I64];

/// Builds and verifies a function of three arguments of type `ty` that returns what `body` gives.
fn with_function<R>(
    ty: Type,
    body: impl FnOnce(&mut Builder, [Value; 3]) -> Result<Value>,
    read: impl FnOnce(&Function) -> R,
) -> R {
    let arenas = test_arenas();
    let mut b = Builder::new(Function::new(arenas.lasting(), 16).unwrap(), arenas.lasting()).unwrap();
    let args = [0, 1, 2].map(|position| b.emit(Op::Argument, ty, &[], position).unwrap());
    let result = body(&mut b, args).unwrap();
    b.typed(Op::Return, Type::VOID, result).unwrap();
    let f = b.finish(arenas.scratch()).unwrap();
    assert_eq!(verify::verify(&f, arenas.scratch()), Ok(()), "{f}");
    read(&f)
}

/// The expression for a value, with `x`, `y` and `z` for the arguments.
fn expression(f: &Function, value: Value) -> String {
    let operands = || f.args(value).iter().map(|&arg| expression(f, arg)).collect::<Vec<_>>().join(", ");
    match f[value].op {
        Op::Argument => ["x", "y", "z"][f[value].imm as usize].to_string(),
        Op::Const => f[value].imm.to_string(),
        op => std::format!("{op:?}({})", operands()),
    }
}

fn folded(ty: Type, body: impl FnOnce(&mut Builder, [Value; 3]) -> Result<Value>) -> String {
    with_function(ty, body, |f| expression(f, f.arg(f.values().last().unwrap(), 0)))
}

fn check(b: &mut Builder, condition: Value) -> Result<Value> {
    let (zero, site) = (b.i64(0)?, b.value_count() as u32);
    b.emit(Op::Check, Type::VOID, &[condition, zero, zero, zero], Exit::of_check(Status::GuardFailed, site).pack())
}

#[test]
fn constant_terms_move_outermost() {
    let sum = |op, outer| {
        folded(Type::I32, |b, [x, y, _]| {
            let inner = b.binary_const(op, x, 1)?;
            let four = b.make_const(Type::I32, 4)?;
            if outer == Op::Mul { b.binary(outer, four, inner) } else { b.binary(outer, y, inner) }
        })
    };
    assert_eq!(sum(Op::Add, Op::Add), "Add(Add(x, y), 1)");
    assert_eq!(sum(Op::Sub, Op::Add), "Add(Add(x, y), -1)");
    assert_eq!(sum(Op::Add, Op::Sub), "Add(Sub(y, x), -1)");
    assert_eq!(sum(Op::Add, Op::Mul), "Add(Shl(x, 2), 4)");
}

#[test]
fn arithmetic_that_is_narrowed_again_is_not_widened() {
    let bumped = folded(Type::I32, |b, [x, ..]| {
        let wide = b.resize(x, Lane::I64, true)?;
        let sum = b.binary_const(Op::Add, wide, 1)?;
        b.resize(sum, Lane::I32, true)
    });
    assert_eq!(bumped, "Add(x, 1)");
}

#[test]
fn an_address_takes_in_64_bit_arithmetic_only() {
    for (lane, index, address) in
        [(Lane::I64, "y", (12, 2)), (Lane::I32, "ExtendS(Add(Shl(Narrow(y), 2), 12))", (0, 0))]
    {
        let body = |b: &mut Builder, [x, y, _]: [Value; 3]| {
            let counter = b.resize(y, lane, true)?;
            let next = b.binary_const(Op::Add, counter, 3)?;
            let bytes = b.binary_const(Op::Mul, next, 4)?;
            let bytes = b.resize(bytes, Lane::I64, true)?;
            let sum = b.binary(Op::Add, bytes, x)?;
            b.load(Type::I32, sum, 0)
        };
        with_function(Type::I64, body, |f| {
            let load = f.values().find(|&value| f[value].op == Op::Load).unwrap();
            let Address { offset, shift, .. } = Address::unpack(f[load].imm);
            assert_eq!((expression(f, load), (offset, shift)), (std::format!("Load(x, {index})"), address));
        });
    }
}

#[test]
fn a_load_takes_the_value_of_the_latest_store_only() {
    let after = |other_store: bool| {
        folded(Type::I64, |b, [x, y, z]| {
            b.store(x, 8, z)?;
            if other_store {
                b.store(y, 8, x)?;
            }
            b.load(Type::I64, x, 8)
        })
    };
    assert_eq!((after(false).as_str(), after(true).as_str()), ("z", "Load(x, 0)"));
}

fn check_division(lane: Lane, divisor: i64, narrow: Option<(Lane, bool)>, dividends: &[i64]) {
    for op in [Op::DivS, Op::DivU, Op::RemS, Op::RemU] {
        let body = |b: &mut Builder, [x, ..]: [Value; 3]| {
            let x = b.resize(x, lane, narrow.is_some_and(|(_, signed)| signed))?;
            b.binary_const(op, x, divisor)
        };
        let from = narrow.map_or(lane, |(from, _)| from);
        with_function(Type::scalar(from), body, |f| {
            assert!(f.values().all(|value| f[value].op != op), "{f}");
            let (program, range) = (Program::new(f), range_of(f, f.arg(f.values().last().unwrap(), 0)));
            for x in dividends.iter().map(|&x| from.normalize(x)) {
                let wide = if narrow.is_some_and(|(_, signed)| !signed) { eval::unsigned(from, x) as i64 } else { x };
                let expected = eval::lane(op, lane, lane, [wide, lane.normalize(divisor), 0]);
                assert!(
                    program.run(&[x, 0, 0]) == Ok(expected) && range.contains(expected),
                    "{op:?} {x} by {divisor}\n{f}"
                );
            }
        });
    }
}

#[test]
fn every_byte_divides_by_every_constant() {
    let bytes: Vec<i64> = (0..256).collect();
    (1..256).for_each(|divisor| check_division(Lane::I8, divisor, None, &bytes));
}

/// A reciprocal is first wrong just below a multiple of the divisor, at the far ends of the range.
#[test]
fn wide_values_divide_by_constants() {
    for lane in [Lane::I16, Lane::I32, Lane::I64] {
        let (min, max) = (lane.signed_min(), lane.signed_max());
        for divisor in [1, 2, 3, 5, 7, 10, 14, 64, 255, 641, 1000, max / 3, max - 1, max]
            .into_iter()
            .flat_map(|d| [d, -d])
            .chain([min])
        {
            let ends = [0, -1, min, max, 0x7fff, 0xffff, 0x7fff_ffff, 0xffff_ffff];
            let multiples = ends.map(|end| {
                [
                    end,
                    end - end.wrapping_rem(divisor),
                    end.wrapping_sub((eval::unsigned(lane, end) % eval::unsigned(lane, divisor)) as i64),
                ]
            });
            let dividends: Vec<i64> =
                multiples.as_flattened().iter().flat_map(|x| [-1, 0, 1].map(|near| x.wrapping_add(near))).collect();
            check_division(lane, divisor, None, &dividends);
            for from in INTEGERS.into_iter().filter(|from| 2 * from.bits() == lane.bits()) {
                [false, true]
                    .into_iter()
                    .for_each(|signed| check_division(lane, divisor, Some((from, signed)), &dividends));
            }
        }
    }
}

#[test]
fn a_remainder_keeps_its_range() {
    let range = |op| {
        with_function(
            Type::I32,
            |b, [x, ..]| b.binary_const(op, x, 10),
            |f| range_of(f, f.arg(f.values().last().unwrap(), 0)),
        )
    };
    assert_eq!((range(Op::RemU), range(Op::RemS)), (Range::new(0, 9), Range::new(-9, 9)));
}

#[test]
fn checks_that_earlier_ones_imply_are_dropped() {
    let body = |b: &mut Builder, [k, divisor, _]: [Value; 3]| {
        let [len, writable] = [Op::SegmentLen, Op::SegmentWritable].map(|op| b.emit(op, Type::I64, &[], 3).unwrap());
        let [count, stores] = [len, writable].map(|bytes| b.binary_const(Op::ShrU, bytes, 2).unwrap());
        let [zero, two, five] = [0, 2, 5].map(|number| b.i64(number).unwrap());
        let is_kept =
            |b: &mut Builder, op, x, y| b.binary(op, x, y).and_then(|test| check(b, test)).unwrap() != Value::NONE;
        assert!(is_kept(b, Op::LtS, k, count) && is_kept(b, Op::LeS, zero, k) && !is_kept(b, Op::LtU, k, count));
        assert!(is_kept(b, Op::LtU, k, stores));
        assert!(is_kept(b, Op::LtS, two, divisor) && !is_kept(b, Op::Ne, divisor, zero));
        assert!(is_kept(b, Op::LtU, divisor, stores) && !is_kept(b, Op::LtU, divisor, count));
        assert!(is_kept(b, Op::LtU, five, count) && !is_kept(b, Op::LtU, two, count));
        Ok(zero)
    };
    with_function(Type::I64, body, |_| ());
}

/// The same choices are made with and without folding, since they depend only on the types of earlier values.
struct Dice {
    state: u64,
    folds: bool,
    values: Vec<Value>,
}

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % sides
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.roll(from.len())]
    }

    fn number(&mut self, lane: Lane) -> i64 {
        if Type::scalar(lane).is_float() {
            return eval::from_f64(
                lane,
                self.pick(&[0.0, -0.0, 1.0, 0.5, -4.0, 3.0, 1e-45, 1e38, f64::INFINITY, f64::NAN]),
            );
        }
        let around = self.pick(&[0, 0, 0, 2, 4, 7, 16, 255, lane.signed_max(), lane.bits().into()]);
        lane.normalize(around.wrapping_add(self.roll(3) as i64 - 1))
    }

    fn emit(&mut self, b: &mut Builder, op: Op, ty: Type, args: &[Value], imm: i64) -> Value {
        let value = if self.folds { b.emit(op, ty, args, imm) } else { b.append(op, ty, args, imm) }.unwrap();
        self.values.push(value);
        value
    }

    fn operand(&mut self, b: &mut Builder, ty: Type) -> Value {
        let recent: Vec<Value> = self.values.iter().rev().copied().filter(|&value| b.ty(value) == ty).take(5).collect();
        if !recent.is_empty() && self.roll(4) > 0 {
            return self.pick(&recent);
        }
        let bits = self.number(ty.lane());
        b.make_const(ty, bits).unwrap()
    }

    /// Adds a random instruction, unless the types that it picks do not fit.
    fn step(&mut self, b: &mut Builder, ops: &[Op]) {
        use Op::*;
        let (op, values) = (self.pick(ops), self.values.clone());
        let first = self.pick(&values[values.len().saturating_sub(8)..]);
        let ty = b.ty(first);
        let (int, float) = (ty.with_lane(self.pick(&INTEGERS)), ty.with_lane(self.pick(&[Lane::F32, Lane::F64])));
        let (is_number, lane) = (!ty.is_truth(), self.roll(ty.lanes() as usize) as i64);
        let (result, count, imm) = match (op, op.shape()) {
            (_, Shape::Int(count)) if ty.is_int() => (ty, count, 0),
            (_, Shape::Bits(count)) if !ty.is_float() => (ty, count, 0),
            (_, Shape::Float(count)) if ty.is_float() => (ty, count, 0),
            (_, Shape::IntTest) if ty.is_int() || ty.is_truth() && matches!(op, Eq | Ne) => (ty.condition(), 2, 0),
            (_, Shape::FloatTest) if ty.is_float() => (ty.condition(), 2, 0),
            (Select, _) => (ty, 2, 0),
            (ExtendS | ExtendU, _) if ty.is_int() && int.bits() > ty.bits() || (op, ty) == (ExtendU, Type::BOOL) => {
                (int, 1, 0)
            }
            (Narrow, _) if ty.is_int() && int.bits() < ty.bits() => (int, 1, 0),
            (IntToFloatS | IntToFloatU, _) if ty.is_int() => (float, 1, 0),
            (FloatToFloat, _) if ty.is_float() && float != ty => (float, 1, 0),
            (FloatToIntS, _) if ty.is_float() => (int, 1, 0),
            (ResizeMask, _) if ty.is_mask() && int.bits() != ty.bits() => (int.condition(), 1, 0),
            (Bitcast, _) if ty.is_int() => (if float.bits() == ty.bits() { float } else { ty }, 1, 0),
            (Splat | Build, _) if is_number && !ty.is_vector() => {
                (ty.with_lanes(4), if op == Build { 4 } else { 1 }, 0)
            }
            (Extract, _) if ty.is_vector() => (ty.element(), 1, lane),
            (Part, _) if ty.lanes() > 2 => (ty.with_lanes(2), 1, lane & !1),
            (Concat, _) if matches!(ty.lanes(), 2 | 4) => (ty.with_lanes(2 * ty.lanes()), 2, 0),
            (Shuffle, _) if ty.is_vector() => {
                let (flip, last) = (self.roll(2 * ty.lanes() as usize) as u16, 2 * ty.lanes() as u16 - 1);
                let pattern: Vec<u8> = (0..4).flat_map(|k: u16| ((k ^ flip) & last).to_le_bytes()).collect();
                (ty.with_lanes(4), 2, b.intern(&pattern).unwrap())
            }
            (Any, _) if ty.is_mask() => (Type::BOOL, 1, 0),
            (Check, _) if ty == Type::BOOL => {
                let (zero, exit) = (b.i64(0).unwrap(), Exit::of_check(Status::GuardFailed, values.len() as u32).pack());
                self.emit(b, Check, Type::VOID, &[first, zero, zero, zero], exit);
                *self.values.last_mut().unwrap() = first;
                return;
            }
            _ => return,
        };
        let mut args: Vec<Value> = (1..count).map(|_| self.operand(b, ty)).collect();
        args.insert(self.roll(count.into()), first);
        if op == Select {
            args.insert(0, self.operand(b, ty.condition()));
        }
        self.emit(b, op, result, &args, imm);
    }

    /// A hash of every lane of every value, with all NaNs alike.
    fn summary(&self, b: &mut Builder) -> Result<Value> {
        let (mut hash, factor) = (b.i64(0)?, b.i64(1_000_003)?);
        for &value in &self.values {
            let ty = b.ty(value).element();
            for k in 0..b.ty(value).lanes() {
                let mut x =
                    if b.ty(value).is_vector() { b.append(Op::Extract, ty, &[value], k.into())? } else { value };
                if ty.is_float() {
                    let (is_nan, marker) = (b.append(Op::FNe, Type::BOOL, &[x, x], 0)?, b.float(ty, 77.0)?);
                    x = b.append(Op::Select, ty, &[is_nan, marker, x], 0)?;
                    x = b.append(Op::Bitcast, ty.as_int(), &[x], 0)?;
                }
                x = if ty.bits() < 64 { b.append(Op::ExtendU, Type::I64, &[x], 0)? } else { x };
                hash = b.append(Op::Mul, Type::I64, &[hash, factor], 0)?;
                hash = b.append(Op::Add, Type::I64, &[hash, x], 0)?;
            }
        }
        Ok(hash)
    }
}

/// Each function draws on a few operations, so that the patterns which rules look for are common.
/// `SEGJIT_FOLD_SEEDS` asks for more of them.
#[test]
fn random_functions_mean_the_same_when_folded() {
    use Op::*;
    let families: [&[Op]; 8] = [
        &[Add, Sub, Sub, Mul, Shl],
        &[And, Or, Xor, Not, Shl, ShrU, ShrS, Rotl, Bswap],
        &[ExtendS, ExtendU, Narrow, And, ShrS, ShrU, Add, LtU, LeS, Eq, Ne, MinS, MaxU, Abs, IntToFloatS, IntToFloatU],
        &[Select, Select, LtS, LeS, LtU, LeU, Eq, Sub, Not, And, Or, MinU, MaxS],
        &[Check, Check, Check, LtS, LeS, LtU, LeU, Eq, Ne, Not, And, Or, ShrU, Add],
        &[
            IntToFloatS,
            FAdd,
            FSub,
            FMul,
            FDiv,
            FNeg,
            FAbs,
            FMin,
            Floor,
            Round,
            FloatToFloat,
            FloatToIntS,
            FEq,
            Not,
            Bitcast,
        ],
        &[Splat, Build, Extract, Part, Part, Concat, Shuffle, Shuffle, Add, Mul, LtS, ResizeMask, Any, Select],
        &[Check, LtS, LeS, LtU, LeU, Ne, AddOverflowsS, SubOverflowsS, Not],
    ];
    for seed in 0..std::env::var("SEGJIT_FOLD_SEEDS").map_or(800, |count| count.parse().unwrap()) {
        let lane = INTEGERS[seed as usize / families.len() % INTEGERS.len()];
        let [(plain, before), (simpler, after)] = [false, true].map(|folds| {
            let body = |b: &mut Builder, args: [Value; 3]| {
                let mut dice = Dice { state: seed, folds, values: args.to_vec() };
                (0..30).for_each(|_| dice.step(b, families[seed as usize % families.len()]));
                dice.summary(b)
            };
            with_function(Type::scalar(lane), body, |f| (Program::new(f), f.to_string()))
        });
        let mut dice = Dice { state: !seed, folds: false, values: Vec::new() };
        for _ in 0..12 {
            let args = [(); 3].map(|()| dice.number(lane));
            assert_eq!(plain.run(&args), simpler.run(&args), "seed {seed}, {args:?}\n{before}\n{after}");
        }
    }
}
