//! Random sequences of builder calls: any graph of blocks, and now and then a call that is wrong.
//!
//! The answer must be a function or an error, the same for every engine, and functions must agree when they are run.

use std::cell::Cell;

use segjit::build::{Attributes, Block, Builder, Callee, Indexing, Op, Rule, Value, Variable};
use segjit::{Context, HostError, Runtime, Segment, Status, Type};

use crate::dice::Dice;

const PARAMETERS: [Type; 5] = [Type::SEG, Type::SEG, Type::I64, Type::I32, Type::U8];

struct Caller<'b, 'a> {
    b: &'b mut Builder<'a>,
    dice: Dice,
    /// The types of values. There are no floats among them, so no NaN makes engines differ.
    types: Vec<Type>,
    variables: Vec<(Variable, Type)>,
    /// Those of the current block.
    values: Vec<Value>,
    /// Functions of two `i64`s.
    callees: Vec<Callee>,
    /// In tenths of a percent, how often a handle or a type is arbitrary.
    sloppiness: usize,
}

impl Caller<'_, '_> {
    fn slips(&mut self) -> bool {
        self.sloppiness > 0 && self.dice.percent(self.sloppiness) && self.dice.percent(10)
    }

    /// Near one that was given out, or anything at all.
    fn handle(&mut self, right: u64) -> u64 {
        match self.slips() {
            true => self.dice.pick(&[
                0,
                right.wrapping_add(1),
                right.wrapping_sub(9),
                right ^ 1 << 32,
                right as u8 as u64,
                u64::MAX,
            ]),
            false => right,
        }
    }

    fn ty(&mut self, fits: impl Fn(Type) -> bool) -> Type {
        let arbitrary = self.slips().then(|| Type::from_code(self.dice.below(256) as u32 | 256 << self.dice.below(7)));
        let fitting = self.dice.pick_any(self.types.iter().copied().filter(|&ty| fits(ty)));
        arbitrary.flatten().filter(|ty| !ty.unboxed().is_float()).or(fitting).unwrap_or(Type::I64)
    }

    fn value(&mut self, ty: Type) -> Value {
        let made = self.dice.pick_any(self.values.iter().copied().filter(|&value| self.b.type_of(value) == Some(ty)));
        let variable = self.dice.pick_any(self.variables.iter().filter(|&&(_, held)| held == ty));
        let value = match (self.dice.below(8), made, variable) {
            (0..4, Some(value), _) => value,
            (roll, _, Some(&(variable, _))) if roll < 7 || ty == Type::SEG => self.b.get(variable),
            _ => self.b.constant(ty, self.dice.pick(&[0, 1, 1, 2, 3, 8, 40, -1, i64::MAX, i32::MIN.into()])),
        };
        Value(self.handle(value.0))
    }

    fn value_where(&mut self, fits: impl Fn(Type) -> bool) -> Value {
        let ty = self.ty(fits);
        self.value(ty)
    }

    fn apply(&mut self, op: Op) -> Value {
        let (int, vector) = (self.ty(Type::is_int), self.ty(|ty| ty.is_vector() && ty.is_int()));
        let types = match op.rule() {
            Rule::Numbers(count) | Rule::Ints(count) | Rule::Bits(count) => vec![int; count.into()],
            Rule::Shift => vec![int, self.ty(Type::is_scalar_int)],
            Rule::Equality | Rule::Order => vec![int; 2],
            Rule::Select => vec![vector.condition(), vector, vector],
            Rule::CheckIndex => vec![Type::I64; 2],
            Rule::Mask(_) => vec![vector.condition()],
            Rule::ReduceNumbers | Rule::ReduceBits => vec![vector],
            Rule::Slice => vec![Type::SEG, Type::I64, Type::I64],
            Rule::Segment => vec![Type::SEG],
            _ if self.slips() => vec![int; self.dice.below(5)],
            _ => return self.value(int),
        };
        let operands: Vec<Value> = types.into_iter().map(|ty| self.value(ty)).collect();
        self.b.apply(op, &operands)
    }

    fn condition(&mut self) -> Value {
        let (ty, op) = (self.ty(Type::is_scalar_int), self.dice.pick(&[Op::Lt, Op::Lt, Op::Ge, Op::Ne, Op::Eq]));
        let operands = [self.value(ty), self.value(ty)];
        self.b.apply(op, &operands)
    }

    fn step(&mut self, depth: u32) {
        self.b.set_site(self.dice.below(200) as u32);
        let indexing = self.dice.pick(&[Indexing::Element, Indexing::Byte]);
        let (int, vector) = (self.ty(Type::is_int), self.ty(|ty| ty.is_vector() && ty.is_int()));
        let made = match self.dice.below(24) {
            0..5 => {
                let (variable, ty) = self.dice.pick(&self.variables);
                let (variable, mut value) = (Variable(self.handle(variable.0)), self.value(ty));
                if ty.is_int() && self.dice.percent(60) {
                    let operands = [self.b.get(variable), self.b.constant(ty, self.dice.pick(&[1, 1, -1, 2]))];
                    value = self.b.apply(Op::Add, &operands);
                }
                return self.b.set(variable, value);
            }
            5..8 => {
                let (segment, index, value) =
                    (self.value(Type::SEG), self.value_where(Type::is_scalar_int), self.value(int));
                return self.b.store(segment, indexing, index, value);
            }
            8 => {
                let values: Vec<Value> = (0..self.dice.below(4)).map(|_| self.value(Type::I64)).collect();
                let id = self.dice.below(4) as u32 + u32::from(!self.slips());
                return self.b.state(id, &values);
            }
            9 if self.dice.percent(30) => {
                let condition = self.condition();
                return self.b.guard(condition);
            }
            9 => return self.b.poll(),
            10 if depth < 3 => return self.counted_loop(depth + 1),
            11..14 => {
                let (segment, index) = (self.value(Type::SEG), self.value_where(Type::is_scalar_int));
                self.b.load(int, segment, indexing, index)
            }
            14 | 15 => {
                let from = self.value_where(|ty| ty.can_cast(int));
                self.b.cast(from, int)
            }
            16 => {
                let (a, b, count) = (self.value(vector), self.value(vector), vector.lanes() as usize);
                let lanes: Vec<u32> = (0..count).map(|_| self.dice.below(2 * count) as u32).collect();
                let shuffled = self.b.shuffle(a, b, &lanes);
                let lane = self.dice.below(count) as u64;
                let lane = self.handle(lane) as u32;
                self.b.lane(shuffled, lane)
            }
            17 => {
                let lane = self.value(vector.element());
                self.b.vector(vector, &[lane])
            }
            18 if !self.callees.is_empty() => {
                let (callee, arguments) =
                    (self.dice.pick(&self.callees), [self.value(Type::I64), self.value(Type::I64)]);
                let callee = Callee(self.handle(callee.0));
                self.b.call(callee, &arguments)
            }
            _ => {
                let op = self.dice.pick(Op::ALL);
                self.apply(op)
            }
        };
        self.values.push(made);
    }

    fn counted_loop(&mut self, depth: u32) {
        let (ty, outer) = (self.ty(Type::is_scalar_int), self.values.len());
        let (start, end, step) = (self.value(ty), self.value(ty), self.dice.pick(&[1, 1, 1, -1, 3]));
        let step = self.handle(step as u64) as i64;
        let each = self.b.begin_for(start, end, self.dice.percent(20), step);
        self.values.extend([each.counter; 4]);
        (0..self.dice.between(1, 5)).for_each(|_| self.step(depth));
        if !self.slips() {
            self.b.end_for(each);
            self.values.truncate(outer);
        }
    }

    /// Blocks are filled in any order. Most edges go forward, or back to a block that is likely to dominate.
    fn function(&mut self, parameters: &[Type]) -> Callee {
        let function = self.b.declare(parameters, Some(Type::I64), Attributes::default());
        self.b.define(function);
        self.variables = parameters.iter().enumerate().map(|(at, &ty)| (self.b.parameter(at), ty)).collect();
        let more: Vec<Type> =
            [Type::SEG].into_iter().chain((0..self.dice.below(6)).map(|_| self.ty(|_| true))).collect();
        self.variables.extend(more.into_iter().map(|ty| (self.b.variable(ty), ty)));
        let blocks: Vec<Block> = (0..self.dice.between(1, 8)).map(|_| self.b.block()).collect();
        self.b.jump(blocks[0]);
        let first = self.dice.below(blocks.len());
        for at in (first..blocks.len()).chain(0..first) {
            let block = Block(self.handle(blocks[at].0));
            self.b.switch_to(block);
            if !self.slips() {
                self.values.clear();
            }
            (0..self.dice.below(7)).for_each(|_| self.step(0));
            self.end_block(&blocks, at);
        }
        function
    }

    fn end_block(&mut self, blocks: &[Block], at: usize) {
        let [then, otherwise] = [(); 2].map(|()| {
            let to =
                if self.dice.percent(25) { self.dice.below(at + 1) } else { at + self.dice.pick(&[1, 1, 1, 2, 3]) };
            Block(self.handle(blocks[to.min(blocks.len() - 1)].0))
        });
        match self.dice.below(10) {
            _ if self.slips() => {}
            roll if roll == 0 || at + 1 == blocks.len() => {
                let result = Some(self.value(Type::I64)).filter(|_| !self.slips());
                self.b.ret(result);
            }
            1..4 => self.b.jump(blocks[at + 1]),
            _ => {
                let condition = self.condition();
                self.b.branch(condition, then, otherwise);
            }
        }
    }
}

fn write(b: &mut Builder, mut dice: Dice) -> Callee {
    let vectors = ["i32x4", "u8x16", "i16x16", "i64x4", "u32x16", "boolx4"].into_iter().filter_map(Type::from_name);
    let types = [Type::I64, Type::I64, Type::I64, Type::I32, Type::I32, Type::U8, Type::I16, Type::BOOL]
        .into_iter()
        .chain(vectors)
        .collect();
    let (sloppiness, helpers) = (dice.pick(&[0, 0, 5, 30]), dice.pick(&[0, 0, 1, 2]));
    let (variables, values, callees) = Default::default();
    let mut caller = Caller { b, dice, types, variables, values, callees, sloppiness };
    for _ in 0..helpers {
        let helper = caller.function(&[Type::I64; 2]);
        caller.callees.push(helper);
    }
    let root = caller.function(&PARAMETERS);
    Callee(caller.handle(root.0))
}

/// Makes the calls that `dice` chooses on each engine, and gives how that ended, or how the engines disagree.
pub fn check(runtime: &Runtime, isas: &[&str], mut dice: Dice) -> Result<Status, String> {
    const FUEL: u32 = 2_000;
    let (memory, fuel) = (vec![Cell::new(0u8); 1024], Cell::new(0u32));
    let handler = |cx: &mut Context| {
        cx.interrupter().interrupt();
        fuel.get().checked_sub(1).map(|left| fuel.set(left)).ok_or(HostError)
    };
    let mut cx = runtime.context().expect("there is memory");
    cx.set_poll_handler(&handler);
    let (start, n) = (dice.between(0, 700) as usize, dice.between(-1, 300));
    let all = Segment::cells(&memory);
    let args =
        [all.into(), all.slice(start..1024).expect("it is within").into(), n.into(), (n as i32 / 3).into(), 5u8.into()];
    let mut expected = None;
    for isa in ["interpreter"].iter().chain(isas) {
        cx.set_option("verify", "on").and_then(|()| cx.set_option("isa", isa)).expect("the options are valid");
        memory.iter().zip(0usize..).for_each(|(byte, at)| byte.set((at * at % 23) as u8));
        let outcome = cx.build("calls", |b| write(b, dice.clone())).and_then(|function| {
            cx.clear_interrupt();
            if expected.is_none() {
                fuel.set(FUEL);
                cx.interrupter().interrupt();
            }
            cx.call(&function, &args)
        });
        let (status, outcome) = match outcome {
            Err(error) if error.status == Status::InternalError => {
                return Err(format!("an internal error: {error}, on {isa}"));
            }
            Err(error) if error.status == Status::HostError => return Ok(error.status),
            Err(error) => (error.status, format!("{:?}", (error.status, error.site, error.state_id, cx.state()))),
            Ok(result) => (Status::Ok, format!("{result:?}")),
        };
        let (_, right, right_memory) = expected.get_or_insert_with(|| (status, outcome.clone(), memory.clone()));
        if (&outcome, &memory) != (right, right_memory) {
            return Err(format!("builder calls end differently: {outcome} on {isa}, against {right} and its memory"));
        }
    }
    Ok(expected.map_or(Status::Ok, |(status, ..)| status))
}
