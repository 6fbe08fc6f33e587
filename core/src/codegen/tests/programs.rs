//! Random functions for the toy target, and what they should do.

use std::vec::Vec;

use crate::arena::Arenas;
use crate::error::Status;
use crate::ir::{Block, Exit, Function, Lane, Op, Type, Value};

pub const WIDE: Type = Type::new(Lane::I64, 4);
const TYPES: [Type; 6] = [Type::I64, Type::I64, Type::I64, Type::F64, WIDE, Type::new(Lane::M8, 8)];

pub fn mix(seed: u64, inputs: impl IntoIterator<Item = u64>) -> u64 {
    inputs.into_iter().fold(seed, |hash, input| (hash ^ input).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29))
}

/// The result, and a hash of all that could be seen on the way.
pub type Outcome = (u64, u64);

#[derive(Default)]
pub struct Trace {
    hash: u64,
    tests: u32,
}

impl Trace {
    pub fn observe(&mut self, value: u64) -> u64 {
        self.hash = mix(self.hash, [value, 1]);
        self.hash
    }

    /// Most tests hold, until a budget runs out, so that loops end.
    pub fn test(&mut self, value: u64) -> bool {
        self.tests += 1;
        !self.observe(value).is_multiple_of(4) && self.tests < 300
    }

    /// The status, unless the function goes on.
    pub fn exit(&mut self, operands: u64, may_resume: bool) -> Option<u64> {
        Some(self.observe(operands)).filter(|status| !may_resume || status.is_multiple_of(16))
    }

    pub fn end(&self, result: u64) -> Outcome {
        (result, self.hash)
    }
}

pub fn interpret(f: &Function) -> Outcome {
    let (mut values, mut trace, mut block) = (std::vec![0; f.value_count()], Trace::default(), Block::ENTRY);
    loop {
        for &value in f.body(block).iter().chain([&f[block].terminator]) {
            let args = f.args(value).iter().map(|&arg| f.constant(arg).map_or(values[arg.index()], |bits| bits as u64));
            let (args, imm): (Vec<u64>, i64) = (args.collect(), f[value].imm);
            match f[value].op {
                Op::NativeParam => values[value.index()] = imm as u64,
                Op::Bitcast | Op::Ne => values[value.index()] = args[0],
                Op::Store => drop(trace.observe(args[0])),
                Op::CallNative => values[value.index()] = trace.observe(mix(0, args)),
                op @ (Op::Check | Op::Service) => {
                    let operands = mix(Exit::unpack(imm).site.into(), args[1..].iter().copied());
                    let fails = !trace.test(args[0]);
                    if let Some(status) = fails.then(|| trace.exit(operands, op == Op::Service)).flatten() {
                        return trace.end(status);
                    }
                }
                Op::Branch => block = f.successors(block)[usize::from(!trace.test(args[0]))],
                Op::Jump => {
                    block = Block(imm as u32);
                    f.params(block).iter().zip(args).for_each(|(param, arg)| values[param.index()] = arg);
                }
                Op::Return => return trace.end(args[0]),
                _ => values[value.index()] = mix(imm as u64, args),
            }
        }
    }
}

/// Writes instructions as they are given, with no regard for what their operations really mean.
pub struct Writer<'a> {
    pub f: Function<'a>,
    pub block: Block,
}

impl<'a> Writer<'a> {
    pub fn new(arenas: &'a Arenas) -> Self {
        Writer { f: Function::new(arenas.lasting(), 64).unwrap(), block: Block::ENTRY }
    }

    pub fn finish(mut self, arenas: &Arenas) -> Function<'a> {
        self.f.finish(arenas.scratch()).unwrap();
        self.f
    }

    pub fn put(&mut self, op: Op, ty: Type, args: &[Value], imm: i64) -> Value {
        self.f.append(self.block, op, ty, args, imm).unwrap()
    }

    /// A block with a parameter like each of `like`.
    pub fn new_block(&mut self, like: &[Value], cold: bool) -> (Block, Vec<Value>) {
        let block = self.f.new_block().unwrap();
        self.f.block_mut(block).cold = cold || self.f[self.block].cold;
        let params =
            (0..).zip(like).map(|(at, &value)| self.f.append(block, Op::Param, self.f.ty(value), &[], at).unwrap());
        (block, params.collect())
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.put(Op::Jump, Type::VOID, args, to.0.into());
    }

    /// Goes on where the test holds, and gives the block for where it fails.
    pub fn branch(&mut self, tested: Value, seed: i64, cold: bool) -> Block {
        let (then, otherwise) = (self.new_block(&[], false).0, self.new_block(&[], cold).0);
        let condition = self.put(Op::Ne, Type::BOOL, &[tested], seed);
        self.put(Op::Branch, Type::VOID, &[condition], Function::branch_imm(then, otherwise));
        self.block = then;
        otherwise
    }
}

struct Generator<'a> {
    w: Writer<'a>,
    seed: u64,
    /// The value of each variable. The first few have each type.
    variables: Vec<Value>,
    /// The header and the exit of each loop around the current block, and the variables that they take.
    loops: Vec<(Block, Block, Vec<usize>)>,
}

pub fn generate(seed: u64, variables: usize, statements: u64, arenas: &Arenas) -> Function<'_> {
    let mut g = Generator { w: Writer::new(arenas), seed, variables: Vec::new(), loops: Vec::new() };
    for at in 0..variables {
        let param = g.w.put(Op::NativeParam, Type::I64, &[], at as i64 % 5);
        let ty = TYPES.get(at).copied().unwrap_or_else(|| TYPES[g.below(6) as usize]);
        let value = g.w.put(Op::Add, ty, &[param], 12 * at as i64);
        g.variables.push(value);
    }
    (0..statements).for_each(|_| g.statement(4));
    g.finish_path();
    g.w.finish(arenas)
}

impl Generator<'_> {
    fn below(&mut self, limit: u64) -> u64 {
        self.seed = mix(self.seed, [1, 2]);
        (self.seed >> 8) % limit
    }

    fn variable(&mut self) -> usize {
        self.below(self.variables.len() as u64) as usize
    }

    fn operand(&mut self, is_suitable: impl Fn(Type) -> bool) -> Value {
        let at = self.variable();
        let (value, ty) = (self.variables[at], self.w.f.ty(self.variables[at]));
        match self.below(8) as i64 {
            _ if !is_suitable(ty) => self.operand(is_suitable),
            0 => self.w.put(Op::Const, ty, &[], at as i64 % 9 * 100),
            _ => value,
        }
    }

    fn general(&mut self) -> Value {
        self.operand(|ty| ty == Type::I64)
    }

    fn finish_path(&mut self) {
        for at in 0..self.variables.len() {
            if self.below(2) == 0 {
                self.w.put(Op::Store, Type::VOID, &[self.variables[at]], 0);
            }
        }
        let result = self.general();
        self.w.put(Op::Return, Type::VOID, &[result], 0);
    }

    fn statements(&mut self, depth: u32) {
        (0..self.below(7)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: u32) {
        let (at, seed) = (self.variable(), self.below(1 << 20) as i64);
        let ty = self.w.f.ty(self.variables[at]);
        match self.below(if depth == 0 { 24 } else { 32 }) {
            0..=13 => {
                let mut args = std::vec![self.operand(|other| other == ty || seed % 5 == 0)];
                (0..self.below(3)).for_each(|_| args.push(self.operand(|_| true)));
                self.variables[at] = self.w.put(Op::Add, ty, &args, seed);
            }
            14..=16 => self.variables[at] = self.operand(|other| other == ty),
            17 => self.variables[at] = self.w.put(Op::Bitcast, ty, &[self.variables[at]], 0),
            18..=20 => drop(self.w.put(Op::Store, Type::VOID, &[self.variables[at]], 0)),
            21 => {
                let args = [self.general(), self.general(), self.general()];
                self.variables[0] = self.w.put(Op::CallNative, Type::I64, &args, 0);
            }
            22 | 23 => self.check(seed),
            24..=26 => self.choice(depth - 1, seed),
            27..=29 => self.repetition(depth - 1, seed),
            _ => self.escape(seed),
        }
    }

    fn check(&mut self, seed: i64) {
        let tested = self.general();
        let mut args = std::vec![self.w.put(Op::Ne, Type::BOOL, &[tested], seed), tested];
        (0..self.below(10)).for_each(|_| args.push(self.operand(|ty| !ty.is_mask())));
        let op = if self.below(6) == 0 { Op::Check } else { Op::Service };
        self.w.put(op, Type::VOID, &args, Exit::of_check(Status::OutOfBounds, seed as u32).pack());
    }

    fn branch(&mut self, seed: i64) -> Block {
        let (tested, cold) = (self.general(), self.below(4) == 0);
        self.w.branch(tested, seed, cold)
    }

    fn values(&self, variables: &[usize]) -> Vec<Value> {
        variables.iter().map(|&at| self.variables[at]).collect()
    }

    /// Goes on in a block that gives new values to some variables. The rest are as they were `before`.
    fn enter(&mut self, (block, params): (Block, Vec<Value>), merged: &[usize], before: &[Value]) {
        (self.w.block, self.variables) = (block, before.to_vec());
        merged.iter().zip(params).for_each(|(&at, param)| self.variables[at] = param);
    }

    fn some_variables(&mut self) -> Vec<usize> {
        let share = self.below(5);
        (0..self.variables.len()).filter(|_| self.below(4) < share).collect()
    }

    fn choice(&mut self, depth: u32, seed: i64) {
        let (merged, before) = (self.some_variables(), self.variables.clone());
        let merge = self.w.new_block(&self.values(&merged), false);
        let otherwise = self.branch(seed);
        for block in [self.w.block, otherwise] {
            self.enter((block, Vec::new()), &[], &before);
            self.statements(depth);
            self.w.jump(merge.0, &self.values(&merged));
        }
        self.enter(merge, &merged, &before);
    }

    fn repetition(&mut self, depth: u32, seed: i64) {
        let (merged, before) = (self.some_variables(), self.variables.clone());
        let [header, exit] = [(); 2].map(|()| self.w.new_block(&self.values(&merged), false));
        self.loops.push((header.0, exit.0, merged.clone()));
        self.w.jump(header.0, &self.values(&merged));
        self.enter(header.clone(), &merged, &before);
        if self.below(2) == 0 {
            self.statements(depth);
        }
        let (done, args) = (self.branch(seed), self.values(&merged));
        self.statements(depth);
        self.w.jump(header.0, &self.values(&merged));
        self.w.block = done;
        self.w.jump(exit.0, &args);
        self.loops.pop();
        self.enter(exit, &merged, &before);
    }

    /// A `continue`, a `break` out of any loop, or a `return`. Only a test that holds may go round again.
    fn escape(&mut self, seed: i64) {
        let (mut away, before) = (self.branch(seed), self.variables.clone());
        let level = self.below(self.loops.len() as u64 + 1) as usize;
        let goes_round = level < self.loops.len() && self.below(2) == 0;
        if !goes_round {
            core::mem::swap(&mut away, &mut self.w.block);
        }
        match self.loops.get(level).cloned() {
            Some((header, exit, merged)) => self.w.jump(if goes_round { header } else { exit }, &self.values(&merged)),
            None => self.finish_path(),
        }
        self.enter((away, Vec::new()), &[], &before);
    }
}
