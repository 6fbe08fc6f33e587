//! Operations that work lane by lane.

use arrayvec::ArrayVec;
use segjit_core::codegen::VReg;
use segjit_core::ir::{Op, Value};
use segjit_core::stop::Result;

use super::{Node, Select, float, lane_row};
use crate::encode::Opcode::{self, *};
use crate::inst::Recipe;

pub fn unary(s: &mut Select, n: &Node) -> Result<VReg> {
    s.on(n.opcode, n.size, n.args[0]).imm(float::rounding(n.op)).lanewise(n)
}

pub fn binary(s: &mut Select, n: &Node) -> Result<VReg> {
    let (a, b) = if n.op.commutes() { s.memory_last(n.args[0], n.args[1]) } else { (n.args[0], n.args[1]) };
    s.on_both(n.opcode, n.size, a, b).lanewise(n)
}

/// The forms that shift by an immediate, and by the low quadword of a register, for lanes of 16 bits.
fn uniform_shifts(op: Op) -> (Opcode, Opcode) {
    match op {
        Op::Shl => (VpsllwImm, Vpsllw),
        Op::ShrU => (VpsrlwImm, Vpsrlw),
        _ => (VpsrawImm, Vpsraw),
    }
}

/// A `Splat` count is used as it is: it has left the loop, and a count for each lane is the faster form.
pub fn shift(s: &mut Select, n: &Node) -> Result<VReg> {
    let Some(count) = s.f.constant(n.args[1]) else { return binary(s, n) };
    let row = lane_row(n.ty);
    let opcode = if n.op == Op::Rotl { VproldImm.plus(row - 2) } else { uniform_shifts(n.op).0.plus(row - 1) };
    // Only EVEX has these with a memory operand, and for 16-bit lanes it faults on idle ones.
    let may_read = if s.live_lanes.is_some() { row >= 2 } else { n.size == 64 };
    let (value, is_in_memory) = (n.args[0], s.is_in_memory(n.args[0]));
    let draft = match count & i64::from(n.ty.lane_bits() - 1) {
        1 if n.op == Op::Shl && !is_in_memory => s.draft(Vpaddb.plus(row), n.size).read(value).read(value),
        count if may_read && is_in_memory => s.on(opcode, n.size, value).imm(count),
        count => s.draft(opcode, n.size).read(value).imm(count),
    };
    draft.lanewise(n)
}

/// AVX2 shifts 16-bit lanes only by one count for all.
pub fn shift_words(s: &mut Select, n: &Node) -> Result<VReg> {
    if s.f.constant(n.args[1]).is_some() {
        return shift(s, n);
    }
    let (value, counts) = (s.reg(n.args[0]), s.reg(n.args[1]));
    let count = s.draft(Vpmovzxwq, 16).read(counts).vector()?;
    s.apply(uniform_shifts(n.op).1, n.size, value, count)
}

fn is_logic(op: Op) -> bool {
    matches!(op, Op::And | Op::Or | Op::Xor | Op::Not)
}

pub fn logic(s: &mut Select, n: &Node) -> Result<VReg> {
    let wide = u32::from(n.ty.lane_bits() == 64);
    if let Some(tree) =
        (s.has_avx512() && s.live_lanes.is_none()).then(|| Tree::grow(s, n.value)).filter(Tree::needs_table)
    {
        return tree.select(s, n, Vpternlogd.plus(wide));
    }
    let (opcode, a, b) = match (n.op, n.operands) {
        (op, &[a, b]) => {
            let inverted = |x, y| s.f.matches(x, Op::Not).filter(|_| op == Op::And).map(|[x]| (x, y));
            let (opcode, (a, b)) = match inverted(a, b).or(inverted(b, a)) {
                Some(operands) => (Vpandnd, operands),
                None if op == Op::And => (Vpandd, s.memory_last(a, b)),
                None if op == Op::Or => (Vpord, s.memory_last(a, b)),
                None => (Vpxord, s.memory_last(a, b)),
            };
            (opcode, s.reg(a), b)
        }
        _ => (Vpxord, s.repeating(n.size, u64::MAX)?, n.args[0]),
    };
    s.on_both(opcode.plus(wide), n.size, a, b).lanewise(n)
}

/// Logic operations that have at most three inputs between them.
struct Tree {
    /// Each comes before its operands.
    operations: ArrayVec<Value, 8>,
    inputs: ArrayVec<Value, 3>,
}

impl Tree {
    fn grow(s: &Select, root: Value) -> Tree {
        let mut tree = Tree { operations: ArrayVec::new(), inputs: ArrayVec::from_iter([root]) };
        tree.absorb(s, 0);
        let can_join = |input: Value| is_logic(s.f[input].op) && s.may_fuse(input);
        while !tree.operations.is_full()
            && (0..tree.inputs.len()).any(|at| can_join(tree.inputs[at]) && tree.absorb(s, at))
        {}
        tree
    }

    /// Replaces an input by its operands, if there is room for them.
    fn absorb(&mut self, s: &Select, position: usize) -> bool {
        let mut inputs = self.inputs.clone();
        let operation = inputs.remove(position);
        let fits = s.f.args(operation).iter().all(|arg| inputs.contains(arg) || inputs.try_push(*arg).is_ok());
        if fits {
            self.inputs = inputs;
            self.operations.push(operation);
        }
        fits
    }

    fn needs_table(&self) -> bool {
        self.operations.len() > 1
    }

    /// Recursion is as deep as there are operations.
    fn table(s: &Select, inputs: &[Value; 3], value: Value) -> u8 {
        if let Some(position) = inputs.iter().position(|&input| input == value) {
            return [0xF0, 0xCC, 0xAA][position];
        }
        let operand = |position: usize| Tree::table(s, inputs, s.f.arg(value, position));
        match s.f[value].op {
            Op::And => operand(0) & operand(1),
            Op::Or => operand(0) | operand(1),
            Op::Xor => operand(0) ^ operand(1),
            _ => !operand(0),
        }
    }

    fn select(mut self, s: &mut Select, n: &Node, opcode: Opcode) -> Result<VReg> {
        let last = self.inputs.len() - 1;
        if let Some(position) = self.inputs.iter().position(|&input| s.is_in_memory(input)) {
            self.inputs.swap(position, last);
        }
        let inputs = [self.inputs[0], self.inputs[last / 2], self.inputs[last]];
        let table = Tree::table(s, &inputs, n.value);
        let draft = s.draft(opcode, n.size).recipe(Recipe::TruthTable).read(inputs[0]).read(inputs[1]);
        let draft = if last == 0 { draft.read(inputs[2]) } else { draft.source(inputs[2]) };
        draft.imm(table.into()).vector()
    }
}
