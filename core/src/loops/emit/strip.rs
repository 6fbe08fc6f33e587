//! The predictable values of one strip, computed from the variables at its start, and the way out at its end.

use super::{Emitter, Round};
use crate::arena::{Arena, Box};
use crate::ir::{Block, Lane, Op, Value};
use crate::loops::analysis::{Analysis, Finish, Limit, Term};
use crate::loops::arithmetic::{Stride, Words};
use crate::stop::Result;

pub struct Strip<'s> {
    pub analysis: &'s Analysis<'s>,
    /// The new values of the loop's variables in iteration 0.
    pub variables: &'s [Value],
    /// Old values from outside the loop, and what stands for them if the strip is not in the current row of its nest.
    pub imports: &'s [(Value, Value)],
    /// By slot: what a value is in iterations 0 and 1, as far as that has been asked.
    known: &'s mut [[Value; 2]],
    /// By stream: its address in iteration 0.
    starts: &'s mut [Value],
    /// By stream: inside a loop that moves a pointer along it, its address, or its offset, in the first of the iterations being emitted.
    pub pointers: &'s mut [Value],
    /// By access: what vector code has loaded from a fixed address.
    pub fixed_loads: &'s mut [Value],
}

impl<'s> Strip<'s> {
    pub fn new(analysis: &'s Analysis<'s>, variables: &'s [Value], arena: Arena<'s>) -> Result<Box<'s, Self>> {
        let (known, starts) =
            (arena.filled(analysis.l.size(), [Value::NONE; 2])?, arena.filled(analysis.streams.len(), Value::NONE)?);
        let fixed_loads = arena.filled(analysis.accesses.len(), Value::NONE)?;
        arena.boxed(Strip {
            analysis,
            variables,
            imports: &[],
            known,
            pointers: arena.copy(starts)?,
            starts,
            fixed_loads,
        })
    }

    /// The variables that only running the iterations can tell.
    pub fn carried(&self) -> &'s [Value] {
        &self.analysis.carried
    }

    pub fn initial(&self, variable: Value) -> Value {
        self.variables[self.analysis.l.f[variable].imm as usize]
    }
}

impl<'e> Emitter<'e, '_, '_> {
    fn is_usable(&self, value: Value) -> bool {
        value != Value::NONE && self.b.dominates_current(self.b[value].block)
    }

    /// A value that is not `Varying`, in iteration 0.
    pub fn first(&mut self, strip: &mut Strip, value: Value) -> Result<Value> {
        self.evaluate(strip, value, 0)
    }

    /// Emits the program's own operations again. The analysis bounds how deep they go.
    fn evaluate(&mut self, strip: &mut Strip, value: Value, iteration: usize) -> Result<Value> {
        let (l, f, value) = (strip.analysis.l, self.l.f, strip.analysis.resolve(value));
        let Some(slot) = l.slot(value) else {
            return Ok(self.import(strip.imports, value));
        };
        if l.is_variable(value) {
            return if iteration == 0 { Ok(strip.initial(value)) } else { self.second_of_variable(strip, value) };
        }
        if !self.is_usable(strip.known[slot][iteration]) {
            let mut args = arrayvec::ArrayVec::<Value, 3>::new();
            for &arg in f.args(value) {
                args.try_push(self.evaluate(strip, arg, iteration)?)?;
            }
            let inst = &f[value];
            strip.known[slot][iteration] = self.b.emit(inst.op, inst.ty, &args, inst.imm)?;
        }
        Ok(strip.known[slot][iteration])
    }

    fn second_of_variable(&mut self, strip: &mut Strip, variable: Value) -> Result<Value> {
        match strip.analysis.evolution(variable).stride() {
            Some(Stride::Known(stride)) => self.b.binary_const(Op::Add, strip.initial(variable), stride),
            _ => self.first(strip, strip.analysis.l.next(variable)),
        }
    }

    /// In the value's own type.
    pub fn stride(&mut self, strip: &mut Strip, value: Value) -> Result<Value> {
        if let Some(Stride::Known(stride)) = strip.analysis.evolution(value).stride() {
            return self.b.make_const(self.l.f.ty(value), stride);
        }
        let (first, second) = (self.evaluate(strip, value, 0)?, self.evaluate(strip, value, 1)?);
        self.b.binary(Op::Sub, second, first)
    }

    /// A predictable value in iteration `j`.
    pub fn at(&mut self, strip: &mut Strip, value: Value, j: Value) -> Result<Value> {
        let first = self.first(strip, value)?;
        if strip.analysis.is_fixed(value) || self.b.constant(j) == Some(0) {
            return Ok(first);
        }
        let (stride, j) = (self.stride(strip, value)?, self.b.resize(j, self.l.f.ty(value).lane(), true)?);
        let travel = self.b.binary(Op::Mul, j, stride)?;
        self.b.binary(Op::Add, first, travel)
    }

    pub fn term(&mut self, strip: &mut Strip, term: Term) -> Result<Value> {
        let first = self.first(strip, term.value)?;
        self.b.resize(first, Lane::I64, term.signed)
    }

    pub fn term_stride(&mut self, strip: &mut Strip, term: Term) -> Result<Value> {
        let stride = self.stride(strip, term.value)?;
        self.b.resize(stride, Lane::I64, true)
    }

    pub fn limit(&mut self, strip: &mut Strip, limit: Limit) -> Result<Value> {
        match limit {
            Limit::Term(term) => self.term(strip, term),
            Limit::Const(value) => self.b.i64(value),
        }
    }

    pub fn stream_start(&mut self, strip: &mut Strip, number: u8) -> Result<Value> {
        let number = usize::from(number);
        if !self.is_usable(strip.starts[number]) {
            let stream = strip.analysis.streams[number];
            let (base, index) = (self.term(strip, stream.base)?, self.term(strip, stream.index)?);
            let scaled = self.b.apply_const(Op::Mul, index, 1 << stream.shift)?;
            strip.starts[number] = self.b.binary(Op::Add, base, scaled)?;
        }
        Ok(strip.starts[number])
    }

    /// In bytes.
    pub fn stream_stride(&mut self, strip: &mut Strip, number: u8) -> Result<Value> {
        let stream = strip.analysis.streams[usize::from(number)];
        if let Some(Stride::Known(stride)) = stream.evolution.stride() {
            return self.b.i64(stride);
        }
        let (base, index) = (self.term_stride(strip, stream.base)?, self.term_stride(strip, stream.index)?);
        let scaled = self.b.apply_const(Op::Mul, index, 1 << stream.shift)?;
        self.b.binary(Op::Add, base, scaled)
    }

    pub fn carried_values(&self, strip: &Strip) -> Result<&'e [Value]> {
        let values = self.arena.copy(strip.carried())?;
        values.iter_mut().for_each(|value| *value = strip.initial(*value));
        Ok(values)
    }

    /// All the variables before iteration `j`, given the carried ones.
    pub fn variables_at(&mut self, strip: &mut Strip, j: Value, carried: &[Value]) -> Result<&'e [Value]> {
        let (variables, mut carried) = (self.arena.copy(strip.analysis.l.variables())?, carried.iter());
        for variable in variables.iter_mut() {
            let given = if strip.analysis.is_predictable(*variable) { None } else { carried.next().copied() };
            *variable = given.map_or_else(|| self.at(strip, *variable, j), Ok)?;
        }
        Ok(variables)
    }

    /// After `count` iterations, leaves the loop if its test says so, and otherwise goes round.
    /// `is_spent` says that it is sure to leave.
    pub fn finish(
        &mut self,
        strip: &mut Strip,
        count: Value,
        carried: &[Value],
        is_spent: bool,
        round: Round,
    ) -> Result {
        let (l, f) = (self.l, self.l.f);
        let (variables, none) = (self.variables_at(strip, count, carried)?, self.b.i64(0)?);
        let Some(Finish { block, is_at_bottom, .. }) = strip.analysis.finish else {
            return self.go_round(round, variables, none);
        };
        let (successors, condition) = (f.successors(block), f.condition(block));
        let stays_if_true = l.holds(successors[0]);
        let landing = successors[usize::from(stays_if_true)];
        if is_at_bottom {
            self.map_last_iteration(strip, count, variables, condition, landing)?;
        } else {
            l.variables().iter().zip(variables).for_each(|(&old, &new)| self.copier.set(old, new));
            let mut pure = f.body(block).iter().filter(|&&value| f[value].op != Op::Poll);
            pure.try_for_each(|&value| self.copier.copy(self.b, value).map(drop))?;
        }
        if !is_spent {
            let condition = self.copier.get(condition);
            let leaves = if stays_if_true { self.b.unary(Op::Not, condition)? } else { condition };
            self.b.require(leaves, round.block, self.joined(variables, &[none, round.fuel])?)?;
        }
        self.copier.jump(self.b, landing, &[], self.arena)
    }

    /// Maps the test at the bottom, and what outlives it, to their values in the strip's last iteration.
    fn map_last_iteration(
        &mut self,
        strip: &mut Strip,
        count: Value,
        next: &[Value],
        test: Value,
        landing: Block,
    ) -> Result {
        let (l, analysis, last) = (self.l, strip.analysis, self.b.binary_const(Op::Add, count, -1)?);
        let mut needed = self.arena.vec();
        l.escapes_to(landing).try_for_each(|value| needed.try_push(value))?;
        needed.try_extend_from_slice(l.f.args(test))?;
        for &value in needed.iter().filter(|&&value| l.slot(value).is_some()) {
            let follows = |&variable: &Value| analysis.resolve(l.next(variable)) == analysis.resolve(value);
            let new = match l.variables().iter().position(follows) {
                Some(position) => next[position],
                None => self.at(strip, value, last)?,
            };
            self.copier.set(value, new);
        }
        self.copier.copy(self.b, test).map(drop)
    }
}
