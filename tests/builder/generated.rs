//! Random graphs of blocks that move numbers and boxes between variables, name states and call the host.
//! The interpreter runs them as they were built, so it judges both promotion and the removal of boxes.

use std::cell::RefCell;

use segjit::build::{self, Attributes, Block, Builder, Callee, Op, Variable};
use segjit::{Context, HostError, Runtime, Status, Type, Value};

use crate::engines;
use crate::heap::Heap;

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// The ID of a state has a leading 1, then a bit for each value that tells whether it is a box.
fn is_box_in_state(id: u32, position: usize) -> bool {
    id >> position & 1 == 1
}

struct Writer<'w, 'a> {
    b: &'w mut Builder<'a>,
    random: Random,
    vector: Type,
    numbers: Vec<Variable>,
    boxes: Vec<Variable>,
    /// Its bits decide the branches, and the function ends when they run out.
    choices: Variable,
    flag: Variable,
    /// The kinds of statement that this program has. With all of them, hardly any box could be left unmade.
    kinds: Vec<usize>,
    echo: Callee,
}

impl Writer<'_, '_> {
    fn number(&mut self) -> build::Value {
        self.b.get(self.random.pick(&self.numbers))
    }

    fn object(&mut self) -> build::Value {
        self.b.get(self.random.pick(&self.boxes))
    }

    fn with_constant(&mut self, op: Op, value: build::Value, constant: i64) -> build::Value {
        let constant = self.b.int(self.b.type_of(value).unwrap(), constant);
        self.b.apply(op, &[value, constant])
    }

    /// Takes `count` bits, and tells whether any was set.
    fn choose(&mut self, count: i64) -> build::Value {
        let choices = self.b.get(self.choices);
        let (bits, rest) =
            (self.with_constant(Op::And, choices, (1 << count) - 1), self.with_constant(Op::Shr, choices, count));
        self.b.set(self.choices, rest);
        self.with_constant(Op::Ne, bits, 0)
    }

    fn statement(&mut self) {
        let value = match self.random.pick(&self.kinds) {
            0 => self.object(),
            1 => {
                let (object, number) = (self.object(), self.number());
                let terms = [self.b.apply(Op::Unbox, &[object]), self.b.vector(self.vector, &[number])];
                let sum = self.b.apply(Op::Add, &terms);
                self.b.apply(Op::Box, &[sum])
            }
            2 if self.random.below(8) == 0 => {
                let flag = self.b.get(self.flag);
                self.b.cast(flag, Type::I32)
            }
            2 => {
                let (number, step) = (self.number(), self.random.below(100));
                self.with_constant(Op::Add, number, step as i64)
            }
            3 => {
                let objects = [self.object(), self.object()];
                let (same, number) = (self.b.apply(Op::Same, &objects), self.number());
                let terms = [self.b.cast(same, Type::I32), self.with_constant(Op::Mul, number, 3)];
                self.b.apply(Op::Add, &terms)
            }
            4 => {
                let args = [self.object(), self.number()];
                self.b.call(self.echo, &args)
            }
            5 => {
                let holds = self.choose(3);
                return self.b.guard(holds);
            }
            _ => return self.state(),
        };
        let is_box = self.b.type_of(value).unwrap().is_box();
        self.b.set(self.random.pick(if is_box { &self.boxes } else { &self.numbers }), value);
    }

    fn state(&mut self) {
        let count = self.random.below(4);
        let id = (1 << count | self.random.below(1 << count)) as u32;
        let value = |at| if is_box_in_state(id, at) { self.object() } else { self.number() };
        let values: Vec<_> = (0..count).map(value).collect();
        self.b.state(id, &values);
    }

    /// Takes a bit, and may pass it through a merge. It is false once the bits have run out.
    fn condition(&mut self) -> build::Value {
        let first = self.choose(1);
        if self.random.below(3) > 0 {
            return first;
        }
        let (second, after) = (self.b.block(), self.b.block());
        self.b.set(self.flag, first);
        self.b.branch(first, second, after);
        self.b.switch_to(second);
        let number = self.number();
        let is_large = self.with_constant(Op::Gt, number, 20);
        self.b.set(self.flag, is_large);
        self.b.jump(after);
        self.b.switch_to(after);
        self.b.get(self.flag)
    }

    /// A backward branch is taken on a set bit, so every loop ends.
    fn block(&mut self, blocks: &[Block], at: usize) {
        self.b.switch_to(blocks[at]);
        (0..self.random.below(4)).for_each(|_| self.statement());
        let later = &blocks[at + 1..];
        if later.is_empty() || self.random.below(16) == 0 {
            let (object, number) = (self.object(), self.number());
            if self.kinds.contains(&3) {
                self.b.call(self.echo, &[object, number]);
            }
            return self.b.ret(Some(object));
        }
        let (condition, next) = (self.condition(), self.random.pick(&later[..later.len().min(2)]));
        match self.random.below(5) {
            0 => self.b.jump(next),
            1 | 2 => self.b.branch(condition, self.random.pick(&blocks[..=at]), later[0]),
            _ => self.b.branch(condition, self.random.pick(later), later[0]),
        }
    }
}

fn write(b: &mut Builder, seed: u64) -> Callee {
    let (mut random, vector) = (Random(seed), Type::from_name("i32x4").unwrap());
    let boxed = vector.boxed().unwrap();
    let f = b.declare(&[Type::U64, boxed], Some(boxed), Attributes::default());
    let echo = b.declare_host("echo", &[boxed, Type::I32], Some(boxed), false);
    b.define(f);
    let (choices, mut boxes, numbers) =
        (b.parameter(0), vec![b.parameter(1)], vec![b.variable(Type::I32), b.variable(Type::I32)]);
    for lanes in 0..=random.below(3) {
        let (variable, lanes) = (b.variable(boxed), b.int(vector, lanes as i64));
        let object = b.apply(Op::Box, &[lanes]);
        b.set(variable, object);
        boxes.push(variable);
    }
    let kinds = (0..8).filter(|&kind| kind < 3 || random.below(2) == 0).collect();
    let blocks: Vec<Block> = (0..2 + random.below(9)).map(|_| b.block()).collect();
    b.jump(blocks[0]);
    let flag = b.variable(Type::BOOL);
    let mut writer = Writer { b, random, vector, numbers, boxes, choices, flag, kinds, echo };
    (0..blocks.len()).rev().for_each(|at| writer.block(&blocks, at));
    f
}

/// What the host has seen of one call. A box is known by when it was first seen, and by its lanes.
#[derive(Default)]
struct Trace {
    objects: Vec<Value>,
    events: Vec<(usize, Vec<i32>)>,
}

impl Trace {
    fn number(&mut self, number: i32) {
        self.events.push((usize::MAX, vec![number]));
    }

    fn object(&mut self, object: Value, heap: &Heap) {
        self.objects.push(object);
        self.events.push((self.objects.iter().position(|&known| known == object).unwrap(), heap.lanes(object)));
    }
}

#[test]
fn every_engine_shows_the_host_the_same_numbers_states_and_identities() {
    let programs = std::env::var("SEGJIT_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    let (runtime, mut built) = (Runtime::new().unwrap(), 0);
    for seed in 0..programs {
        let (heap, trace) = (Heap::default(), RefCell::new(Trace::default()));
        let echo = |_: &mut Context, args: &[Value]| {
            let (mut trace, number) = (trace.borrow_mut(), args[1].get::<i32>());
            trace.object(args[0], &heap);
            trace.number(number);
            if number % 11 == 10 { Err(HostError) } else { Ok(trace.objects[number as usize % trace.objects.len()]) }
        };
        let mut expected = None;
        for mut cx in engines(&runtime) {
            heap.install(&mut cx);
            cx.bind_local_function("echo", &echo).unwrap();
            let f = match cx.build("f", |b| write(b, seed)) {
                Err(error) if error.status == Status::Unsupported => break,
                f => f.unwrap_or_else(|error| panic!("seed {seed}: {error}")),
            };
            let run = |input: u64| {
                let argument = heap.make([1, 2, 3, 4]);
                trace.borrow_mut().object(argument, &heap);
                let outcome = cx.call(&f, &[input.wrapping_mul(0x9e37_79b9_7f4a_7c15).into(), argument.into()]);
                let mut trace = trace.take();
                let id = outcome.map(|result| trace.object(result, &heap)).map_err(|exit| exit.state_id);
                for (at, &value) in cx.state().iter().enumerate().filter(|_| id.is_err()) {
                    if is_box_in_state(id.unwrap_err(), at) {
                        trace.object(value, &heap)
                    } else {
                        trace.number(value.get())
                    }
                }
                (id, trace.events)
            };
            let traces: Vec<_> = (0..24).map(run).collect();
            built += u64::from(expected.is_none());
            for (found, expected) in traces.iter().zip(expected.get_or_insert_with(|| traces.clone())) {
                assert_eq!(found, expected, "seed {seed} on {:?}", f.isa());
            }
        }
    }
    assert!(built > programs / 2, "only {built} programs had no cycle with two entries");
}
