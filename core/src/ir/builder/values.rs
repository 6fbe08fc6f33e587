//! Making an instruction: it is folded, then numbered, and if it is new, put as far out of its loops as it may go.

use super::Builder;
use crate::ir::fold::{emit_access, fold};
use crate::ir::{Block, Effect, Function, Op, Type, Value};
use crate::stop::Result;

/// How many rules may be applied within one another. It bounds the time and the stack that one instruction takes.
const FOLD_DEPTH: u8 = 8;

impl Builder<'_> {
    /// Makes any instruction but a `Jump` or a `Branch`, or finds a value that equals it.
    /// A `Check` that cannot fail, or a `Store` to no lanes, gives `Value::NONE`.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value> {
        match op {
            Op::Const => self.make_const(ty, imm),
            _ if op.effect() <= Effect::Reads => match self.fold(op, ty, args, imm)? {
                Value::NONE => self.number(op, ty, args, imm),
                simpler => Ok(simpler),
            },
            Op::Check if self.decide(args[0]) == Some(true) => Ok(Value::NONE),
            Op::Check => {
                self.learn(self.current, args[0], true)?;
                self.append(op, ty, args, imm)
            }
            Op::Store => emit_access(self, op, ty, args, imm),
            _ => self.append(op, ty, args, imm),
        }
    }

    fn fold(&mut self, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value> {
        if self.fold_depth == FOLD_DEPTH {
            return Ok(Value::NONE);
        }
        self.fold_depth += 1;
        let simpler = fold(self, op, ty, args, imm);
        self.fold_depth -= 1;
        simpler
    }

    /// Appends an instruction to the current block without folding, numbering or hoisting it.
    pub fn append(&mut self, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value> {
        let value = self.function.append(self.current, op, ty, args, imm)?;
        if op.effect() == Effect::Writes {
            self.nodes[self.current.index()].last_write = value.0;
        }
        Ok(value)
    }

    /// Like `emit` for an instruction without effects, but it does not fold.
    pub fn number(&mut self, op: Op, ty: Type, args: &[Value], imm: i64) -> Result<Value> {
        let (f, hash) = (&self.function, hash(op, ty, args, imm));
        let is_same =
            |&old: &Value| f[old].op == op && f[old].imm == imm && f[old].ty == ty && f.args(old).iter().eq(args);
        let found = self.numbered.find_bucket_index(hash, is_same);
        if let Some(&old) = found.and_then(|bucket| self.numbered.get_bucket(bucket)) {
            let is_current = op.effect() != Effect::Reads || old.0 >= self.nodes[self.current.index()].last_write;
            if is_current && self.dominates_current(f[old].block) {
                return Ok(old);
            }
        }
        let value = self.function.append(self.place(op, ty, args), op, ty, args, imm)?;
        match found.and_then(|bucket| self.numbered.get_bucket_mut(bucket)) {
            Some(stale) => *stale = value,
            None => {
                self.numbered.try_reserve(1, hasher(&self.function))?;
                self.numbered.insert_unique(hash, value, hasher(&self.function));
            }
        }
        Ok(value)
    }

    /// Operands dominate the current block, so one is made outside a loop exactly when it is above the header.
    /// Nothing leaves cold code, as warm code would pay for it.
    fn place(&self, op: Op, ty: Type, args: &[Value]) -> Block {
        if op == Op::Const && !ty.is_vector() && !ty.is_float() {
            return Block::ENTRY;
        }
        let (mut block, mut header) = (self.current, self.current_loop());
        if op.effect() != Effect::Pure || header == Block::NONE || op == Op::LazyBox {
            return block;
        }
        let deepest = args.iter().map(|&arg| self.nodes[self[arg].block.index()].depth).fold(0, Ord::max);
        while let Some(node) = self.nodes.get(header.index()).filter(|node| node.started && deepest < node.depth) {
            if self[block].cold && !self[node.idom].cold || !self.dominates_current(header) {
                break;
            }
            (block, header) = (node.idom, node.outer);
        }
        block
    }

    pub fn intern(&mut self, bytes: &[u8]) -> Result<i64> {
        self.function.intern(bytes)
    }

    /// `bits` in every lane of `ty`.
    pub fn make_const(&mut self, ty: Type, bits: i64) -> Result<Value> {
        let bits = ty.lane().normalize(bits);
        if !ty.is_general() {
            return self.number(Op::Const, ty, &[], bits);
        }
        let slot = (bits ^ bits >> 5 ^ (ty.lane() as i64) << 3) as usize % self.constants.len();
        if !self.insts.get(self.constants[slot].index()).is_some_and(|old| old.imm == bits && old.ty == ty) {
            self.constants[slot] = self.number(Op::Const, ty, &[], bits)?;
        }
        Ok(self.constants[slot])
    }
}

pub(super) fn hasher<'f>(f: &'f Function<'f>) -> impl Fn(&Value) -> u64 {
    |&value| hash(f[value].op, f[value].ty, f.args(value), f[value].imm)
}

#[inline(always)]
fn hash(op: Op, ty: Type, args: &[Value], imm: i64) -> u64 {
    let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let head = (op as u64) << 16 | u64::from(ty.pack());
    let hash = args.iter().fold(mix(head << 8, imm as u64), |hash, arg| mix(hash, u64::from(arg.0)));
    hash ^ hash >> 32
}
