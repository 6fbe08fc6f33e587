//! From drafts to a [`Program`]: calls are inlined, names bound, polls placed and the control flow made regular.

use super::draft::{Call, Draft, Target};
use super::polls::Poll;
use super::survey::{Survey, survey};
use super::{Bindings, Builder, Callee, Declaration, Program, Type};
use crate::arena::{Arena, Vec};
use crate::error::{Error, Result, Site, Status};
use crate::ir::{Block, Cfg, Exit, Function, Op, Value};
use crate::options::{Options, Raw};
use crate::{error, ir, stop};

impl Builder<'_> {
    /// Makes the raw IR of `root` in `lasting`. The builder is left as it was, and may grow in either arena.
    pub fn finish<'p>(
        &self,
        root: Callee,
        options: &Options,
        bindings: &mut dyn Bindings,
        lasting: Arena<'p>,
        scratch: Arena,
    ) -> Result<Program<'p>> {
        self.status()?;
        let declaration = self.declaration(root)?;
        let Declaration { params, result, .. } = self.declarations[declaration];
        let root = self.draft_of(declaration)?;
        if params.iter().any(|ty| ty.is_vector()) || result.is_some_and(|ty| !ty.is_word()) {
            let error = error!(InvalidProgram, "the host cannot pass a bare vector, or be given one or a segment");
            return Err(error.at(self.drafts[root].code[Block::ENTRY].site));
        }
        let linked = scratch.scoped(|scratch| {
            let (surveys, size) = survey(self, root, scratch)?;
            let function = Function::new(lasting, size + 4 * params.len() + 8)?;
            let program =
                Program { function, params: lasting.copy(params)?, result, uses_raw: false, has_boxes: false };
            let mut linker = Linker {
                builder: self,
                checks_raw: options.raw == Raw::Checked,
                bindings,
                program,
                pending: scratch.vec(),
                variable_count: 0,
                values: scratch.vec(),
                blocks: scratch.vec(),
                args: scratch.vec(),
            };
            linker.program.function.traits.reassoc = is_worth_reassociating(&self.drafts, &surveys);
            linker.enter(root, params)?;
            while let Some(instance) = linker.pending.pop() {
                if let Some(survey) = &surveys[instance.draft] {
                    linker.copy(instance, survey)?;
                }
            }
            linker.program.function.finish(scratch)?;
            Ok(linker.program)
        });
        linked.map_err(|error| lasting.explain(error))
    }
}

/// The IR has one flag for a whole function, and [`keep_exact`] shields the drafts that lack the attribute. That slows
/// their sums, so where there are any, the flag is set only for the sake of another sum.
fn is_worth_reassociating(drafts: &[Draft], surveys: &[Option<Survey>]) -> bool {
    let (mut is_asked, mut has_exact_sums) = (false, false);
    for (draft, survey) in drafts.iter().zip(surveys) {
        match (draft.attributes.reassoc, survey.as_ref().map(|survey| survey.adds_floats)) {
            (true, Some(true)) => return true,
            (true, Some(false)) => is_asked = true,
            (false, Some(true)) => has_exact_sums = true,
            _ => {}
        }
    }
    is_asked && !has_exact_sums
}

/// One copy of a draft that is still to be made.
#[derive(Clone, Copy)]
struct Instance {
    draft: usize,
    /// Its code follows what this block has so far.
    entry: Block,
    first_variable: i64,
    /// Where an inlined copy goes on, and the first variable of its result.
    returns_to: Option<(Block, i64)>,
}

/// What a block of the draft has become.
#[derive(Clone, Copy)]
struct Copied {
    /// Where forward edges go.
    entrance: Block,
    /// Where back edges go.
    latch: Block,
    /// Where its next instruction goes; each inlined call moves this on.
    tail: Block,
}

struct Linker<'l, 'a, 'p> {
    builder: &'l Builder<'a>,
    checks_raw: bool,
    bindings: &'l mut dyn Bindings,
    program: Program<'p>,
    pending: Vec<'l, Instance>,
    variable_count: i64,
    /// For the instance that is being copied.
    values: Vec<'l, Value>,
    blocks: Vec<'l, Copied>,
    args: Vec<'l, Value>,
}

impl Linker<'_, '_, '_> {
    /// Reads the host's arguments into the root's parameters.
    fn enter(&mut self, root: usize, params: &[Type]) -> stop::Result {
        let mut variable = self.instantiate(root, Block::ENTRY, None)?;
        let f = &mut self.program.function;
        for (position, &ty) in (0..).zip(params) {
            let mut make = |op, ty, args: &[Value], imm| f.append(Block::ENTRY, op, ty, args, imm);
            let mut parts = [Value::NONE; 4];
            if ty == Type::SEG {
                for (part, &op) in parts.iter_mut().zip(&[Op::SegmentBase, Op::SegmentLen, Op::SegmentWritable]) {
                    *part = make(op, ir::Type::I64, &[], position)?;
                }
                parts[3] = make(Op::Const, ir::Type::I64, &[], position + 1)?;
            } else if ty == Type::BOOL {
                let byte = [make(Op::Argument, ir::Type::I8, &[], position)?, make(Op::Const, ir::Type::I8, &[], 0)?];
                parts[0] = make(Op::Ne, ir::Type::BOOL, &byte, 0)?;
            } else {
                parts[0] = make(Op::Argument, ty.ir(), &[], position)?;
            }
            self.program.has_boxes |= ty.is_box();
            set_variables(f, Block::ENTRY, variable, &parts[..ty.parts()])?;
            variable += ty.parts() as i64;
        }
        Ok(())
    }

    /// Gives the first variable of the new instance.
    fn instantiate(&mut self, draft: usize, entry: Block, returns_to: Option<(Block, i64)>) -> stop::Result<i64> {
        let first_variable = self.variable_count;
        self.variable_count += self.builder.drafts[draft].variables.len() as i64;
        self.pending.try_push(Instance { draft, entry, first_variable, returns_to })?;
        Ok(first_variable)
    }

    fn copy(&mut self, instance: Instance, survey: &Survey) -> Result {
        let draft = &self.builder.drafts[instance.draft];
        self.make_blocks(instance, survey)?;
        for &variable in survey.unset.iter() {
            let (f, ty) = (&mut self.program.function, draft.variables[variable as usize].ty);
            let zero = f.append(instance.entry, Op::Const, ty, &[], 0)?;
            set_variables(f, instance.entry, instance.first_variable + variable, &[zero])?;
        }
        self.values.clear();
        for value in draft.code.values() {
            let block = draft.code[value].block;
            let mut new = Value::NONE;
            if survey.cfg.is_reachable(block) {
                self.args.clear();
                for arg in draft.code.args(value) {
                    self.args.try_push(self.values[arg.index()])?;
                }
                new = self
                    .copy_instruction(instance, &survey.cfg, value)
                    .map_err(|stopped| Error::from(stopped).at(draft.site_of(value)))?;
                if let Poll::AfterState(state, site) = survey.polls[block.index()]
                    && state == value
                {
                    poll(&mut self.program.function, self.blocks[block.index()].tail, site)?;
                }
            }
            self.values.try_push(new)?;
        }
        Ok(())
    }

    /// A header that has several edges of one direction gets a block where they meet.
    fn make_blocks(&mut self, instance: Instance, Survey { cfg, polls, .. }: &Survey) -> stop::Result {
        let (code, f) = (&self.builder.drafts[instance.draft].code, &mut self.program.function);
        self.blocks.clear();
        self.blocks.try_resize(
            code.block_count(),
            Copied { entrance: Block::NONE, latch: Block::NONE, tail: instance.entry },
        )?;
        for &block in &cfg.order()[1..] {
            let new = f.new_block()?;
            f.block_mut(new).site = code[block].site;
            let mut copied = Copied { entrance: new, latch: new, tail: new };
            if cfg.is_header(block) {
                let latches = cfg.preds(block).iter().filter(|&&pred| cfg.dominates(block, pred)).count();
                if cfg.preds(block).len() - latches > 1 {
                    copied.entrance = detour(f, new)?;
                }
                if latches > 1 {
                    copied.latch = detour(f, new)?;
                }
            }
            if let Poll::AtTop(site) = polls[block.index()] {
                poll(f, new, site)?;
            }
            self.blocks[block.index()] = copied;
        }
        Ok(())
    }

    /// Its operands are in `self.args`.
    #[inline(never)]
    fn copy_instruction(&mut self, instance: Instance, cfg: &Cfg, value: Value) -> stop::Result<Value> {
        let draft = &self.builder.drafts[instance.draft];
        let ir::Inst { mut op, ty, block, mut imm, .. } = draft.code[value];
        let (f, tail) = (&mut self.program.function, self.blocks[block.index()].tail);
        let way_to = |to: Block| {
            let copied = self.blocks[to.index()];
            if cfg.dominates(to, block) { copied.latch } else { copied.entrance }
        };
        self.program.has_boxes |= ty.is_box();
        self.program.uses_raw |= op == Op::Addressable;
        match op {
            Op::GetVar | Op::SetVar => imm += instance.first_variable,
            Op::Jump => imm = way_to(Block(imm as u32)).0.into(),
            Op::Branch => {
                let successors = draft.code.successors(block);
                let mut targets = [successors[0], successors[1]];
                for to in &mut targets {
                    *to = if cfg.preds(*to).len() > 1 { detour(f, way_to(*to))? } else { way_to(*to) };
                }
                imm = Function::branch_imm(targets[0], targets[1]);
            }
            Op::Return => {
                if let Some((after, result)) = instance.returns_to {
                    set_variables(f, tail, result, &self.args)?;
                    return jump(f, tail, after);
                }
            }
            Op::CallHost => return self.call(instance, draft.calls[imm as usize], block, ty),
            Op::SegmentBase | Op::SegmentLen | Op::SegmentWritable | Op::Argument => {
                let segment = f.arena().or_stop(self.bindings.segment(self.builder.segment_names[imm as usize]))?;
                imm = match (op, segment.writable) {
                    (Op::SegmentBase, _) => segment.base,
                    (Op::SegmentLen, _) | (Op::SegmentWritable, true) => segment.len,
                    (Op::Argument, false) => Exit::READ_ONLY,
                    _ => 0,
                };
                op = Op::Const;
            }
            Op::Addressable if !self.checks_raw => {
                f.traits.has_unchecked = true;
                return Ok(Value::NONE);
            }
            Op::Check if self.args[0] == Value::NONE => return Ok(Value::NONE),
            Op::Check => {
                // Of the bounds checks, only those of a slice admit their limit.
                let admits_limit = f[self.args[0]].op == Op::LeU;
                f.traits.has_slices |= admits_limit && Exit::unpack(imm).status == Status::OutOfBounds;
            }
            Op::FAdd | Op::FSub | Op::FMul | Op::Fma if f.traits.reassoc && !draft.attributes.reassoc => {
                return keep_exact(f, tail, op, &self.args);
            }
            _ if op.has_data() => imm = f.intern(draft.code.data(value))?,
            _ => {}
        }
        f.append(tail, op, ty, &self.args, imm)
    }

    fn call(&mut self, caller: Instance, call: Call, block: Block, ty: ir::Type) -> stop::Result<Value> {
        let (arena, tail) = (self.program.function.arena(), self.blocks[block.index()].tail);
        if let Target::Host { name, pure } = self.builder.declarations[call.declaration].target {
            let (number, state_at) = (arena.or_stop(self.bindings.function(name))?, self.args.len() as u8);
            let exit = Exit { status: Status::HostError, site: call.site, number, state_at }.pack();
            return self.program.function.append(
                tail,
                if pure { Op::CallPure } else { Op::CallHost },
                ty,
                &self.args,
                exit,
            );
        }
        let after = self.program.function.new_block()?;
        self.blocks[block.index()].tail = after;
        let returns_to = Some((after, caller.first_variable + i64::from(call.result)));
        let params = self.instantiate(arena.or_stop(self.builder.draft_of(call.declaration))?, tail, returns_to)?;
        set_variables(&mut self.program.function, tail, params, &self.args)?;
        Ok(Value::NONE)
    }
}

/// Does `op` in a form that cannot be reordered or fused. An `Fma` rounds once, as `op` does, and only its addend can
/// carry a reduction; `x * 1 + -0` is `x`, and makes the result a factor.
fn keep_exact(f: &mut Function, block: Block, op: Op, args: &[Value]) -> stop::Result<Value> {
    let (ty, a, b) = (f.ty(args[0]), args[0], args[1]);
    let mut constant = |value: f32| {
        let bits = if ty.lane_bits() == 32 { value.to_bits().into() } else { f64::from(value).to_bits() };
        f.append(block, Op::Const, ty, &[], bits as i64)
    };
    let (one, minus_zero) = (constant(1.0)?, constant(-0.0)?);
    let operands = match op {
        Op::FMul => return f.append(block, Op::Fma, ty, &[a, b, minus_zero], 0),
        Op::FAdd => [b, one, a],
        Op::FSub => [b, constant(-1.0)?, a],
        _ => [a, b, args[2]],
    };
    let sum = f.append(block, Op::Fma, ty, &operands, 0)?;
    f.append(block, Op::Fma, ty, &[sum, one, minus_zero], 0)
}

fn set_variables(f: &mut Function, block: Block, first: i64, values: &[Value]) -> stop::Result {
    let mut set = |(variable, &value)| f.append(block, Op::SetVar, ir::Type::VOID, &[value], variable).map(drop);
    (first..).zip(values).try_for_each(&mut set)
}

fn jump(f: &mut Function, from: Block, to: Block) -> stop::Result<Value> {
    f.append(from, Op::Jump, ir::Type::VOID, &[], to.0.into())
}

/// A new block that only jumps to `to`.
fn detour(f: &mut Function, to: Block) -> stop::Result<Block> {
    let block = f.new_block()?;
    jump(f, block, to)?;
    Ok(block)
}

fn poll(f: &mut Function, block: Block, site: Site) -> stop::Result {
    let exit = Exit { status: Status::Interrupted, site, number: 0, state_at: 0 };
    f.append(block, Op::Poll, ir::Type::VOID, &[], exit.pack()).map(drop)
}
