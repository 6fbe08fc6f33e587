//! The branches that are better kept. A predicted branch lets the next iteration start before its test is known, while a
//! selection puts that test into the chain that a loop carries.

use super::BUDGET;
use crate::ir::{Block, Cfg, Function, Op, Shape, Value};

pub struct Region<'r> {
    pub f: &'r Function<'r>,
    pub cfg: &'r Cfg<'r>,
    /// The first ends with the branch.
    pub blocks: &'r [Block],
    pub merge: Block,
}

impl Region<'_> {
    pub fn lengthens_a_chain(&self) -> bool {
        self.steers_a_load() || !self.only_orders() && (self.notes_a_record() || self.tests_a_carried_float())
    }

    fn test(&self) -> Value {
        self.f.condition(self.blocks[0])
    }

    fn is_variable(&self, value: Value) -> bool {
        self.f[value].op == Op::Param && self.cfg.is_header(self.f[value].block)
    }

    fn is_made_from(&self, value: Value, is_wanted: &dyn Fn(Value) -> bool, depth: u32) -> bool {
        let mut operands = self.f.args(value).iter().take(3);
        is_wanted(value) || depth > 0 && operands.any(|&arg| self.is_made_from(arg, is_wanted, depth - 1))
    }

    /// The test reads memory at a place made from a variable that one path keeps and another replaces, as a bisection
    /// or a search for the position of an extreme does.
    fn steers_a_load(&self) -> bool {
        let f = self.f;
        let is_index = |variable: Value| {
            let is_part = |part: Value| part == variable;
            let is_at_it = |load: Value| f[load].op == Op::Load && self.is_made_from(f.arg(load, 1), &is_part, 5);
            self.is_made_from(self.test(), &is_at_it, 2)
        };
        let is_stepped = |variable: Value| self.passes(&|arg| f[arg].op == Op::Add && f.args(arg).contains(&variable));
        self.passes(&|arg| f[arg].op == Op::Param && is_index(arg) && !is_stepped(arg))
    }

    /// Whether one of its jumps passes such a value.
    fn passes(&self, is_wanted: &dyn Fn(Value) -> bool) -> bool {
        let mut jumpers = self.blocks.iter().filter(|&&block| self.f.ending(block) == Op::Jump);
        jumpers.any(|&block| self.f.passed(block).iter().take(BUDGET).any(|&arg| is_wanted(arg)))
    }

    /// Whether this parameter of the merge gets one side of the test on one path, and the other side on another.
    fn takes_a_side(&self, param: Value) -> bool {
        let f = self.f;
        let is_passed = |&side: &Value| {
            let mut ends = self.blocks.iter().filter(|&&block| *f.successors(block) == [self.merge]);
            ends.any(|&end| f.incoming(end, param) == side)
        };
        let is_order = matches!(f[self.test()].op, Op::LtS | Op::LeS | Op::LtU | Op::LeU | Op::FLt | Op::FLe);
        is_order && f.args(self.test()).iter().all(is_passed)
    }

    /// The region is a minimum, a maximum, a clamp or an exchange, for which there are quick instructions.
    fn only_orders(&self) -> bool {
        let params = self.f.params(self.merge);
        let is_idle = |&block: &Block| self.f.body(block).iter().all(|&value| self.f.ty(value).is_truth());
        (self.blocks.len() == 3 || params.len() == 1 && self.blocks[1..].iter().all(is_idle))
            && params.iter().all(|&param| self.takes_a_side(param))
    }

    /// The test asks if a value beats a variable, which then takes it, and other variables change too. That is rare.
    fn notes_a_record(&self) -> bool {
        let params = self.f.params(self.merge);
        params.len() > 1
            && params.iter().any(|&param| self.takes_a_side(param))
            && self.f.args(self.test()).iter().filter(|&&side| self.is_variable(side)).count() == 1
    }

    /// Comparing and selecting floats takes about as long as a branch that is mispredicted every other time.
    fn tests_a_carried_float(&self) -> bool {
        let f = self.f;
        let is_float_variable = |value: Value| f.ty(value).is_float() && self.is_variable(value);
        f[self.test()].op.shape() == Shape::FloatTest
            && f.params(self.merge).iter().any(|&param| f.ty(param).is_float())
            && self.is_made_from(self.test(), &is_float_variable, 4)
    }
}
