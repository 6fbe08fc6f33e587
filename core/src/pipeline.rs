//! The passes, in order. Each reads the function and writes the next one.

use crate::arena::Arena;
use crate::codegen::{Backend, MachineCode, Settings};
use crate::error::Result;
use crate::ir::{Builder, Cfg, Function, verify};
use crate::legalize::{Lowering, legalize};
use crate::loops::{self, unroll};
use crate::opt::promote::promote;
use crate::opt::{boxes, flatten, pure_calls};
use crate::options::{Opt, Options, Verify};
use crate::remark::Remarks;

trait Pass: FnMut(&Function, &Cfg, &mut Builder, &mut Remarks, Arena) -> Result {}
impl<P: FnMut(&Function, &Cfg, &mut Builder, &mut Remarks, Arena) -> Result> Pass for P {}

/// How many instructions to make room for in a function with loops. An array that grows leaves its old memory unused.
const KERNEL_SIZE: usize = 800;

pub struct Pipeline<'a> {
    /// As the latest pass left it.
    pub function: Function<'a>,
    pub remarks: Remarks<'a>,
    options: Options,
    lasting: Arena<'a>,
    scratch: Arena<'a>,
}

impl<'a> Pipeline<'a> {
    /// `function` is finished: raw IR, or a copy of what [`Pipeline::simplify`] made of it.
    pub fn new(function: Function<'a>, options: Options, lasting: Arena<'a>, scratch: Arena<'a>) -> Result<Self> {
        let pipeline = Pipeline { function, remarks: lasting.vec(), options, lasting, scratch };
        pipeline.verify()?;
        Ok(pipeline)
    }

    /// The passes that need no target: from raw IR to SSA without boxes.
    pub fn simplify(&mut self, has_boxes: bool) -> Result {
        self.run(promote)?;
        if has_boxes {
            self.run(boxes::remove)?;
            self.run(promote)?;
        }
        if pure_calls::are_in(&self.function) {
            self.run(pure_calls::optimize)?;
        }
        for _ in 0..unroll::MOST_LEVELS {
            if self.options.opt == Opt::None || !unroll::has_candidates(&self.function, self.scratch)? {
                break;
            }
            self.run(unroll::unroll)?;
        }
        if flatten::has_candidates(&self.function) {
            self.run(|old, cfg, b, _, scratch| flatten::flatten(old, cfg, b, scratch))?;
        }
        Ok(())
    }

    /// The passes from there to code. `thunk` is the address of the backend's [`Backend::exit_thunk`].
    pub fn compile(
        &mut self,
        backend: &dyn Backend,
        runtime: &mut dyn Lowering,
        thunk: u64,
    ) -> Result<MachineCode<'a>> {
        let (options, lasting) = (self.options, self.lasting);
        self.scratch.scoped(|scratch| {
            // What the loop pass makes is large, so it is kept only until it has been legalized.
            let legal = lasting.scoped(|lasting| {
                let mut inner = Pipeline::new(self.function.copy_to(lasting)?, options, lasting, scratch)?;
                inner.remarks = lasting.vec_of(&self.remarks)?;
                if options.opt != Opt::None {
                    inner.run_with_room(KERNEL_SIZE, |old, cfg, b, remarks, scratch| {
                        loops::optimize(old, cfg, b, backend, &options, remarks, scratch)
                    })?;
                }
                inner.draft(KERNEL_SIZE, scratch, &mut |old, cfg, b, _, scratch| {
                    legalize(old, cfg, b, backend, runtime, scratch)
                })
            })?;
            self.keep(legal)
        })?;
        self.verify()?;
        let settings = Settings { thunk, verify: options.verify == Verify::On };
        self.scratch.scoped(|scratch| {
            backend.generate(&self.function, &Cfg::new(&self.function, scratch)?, settings, lasting, scratch)
        })
    }

    fn run(&mut self, pass: impl Pass) -> Result {
        self.run_with_room(0, pass)
    }

    fn run_with_room(&mut self, instructions: usize, mut pass: impl Pass) -> Result {
        self.scratch.scoped(|scratch| self.keep(self.draft(instructions, scratch, &mut pass)?))?;
        self.verify()
    }

    /// The new function grows in `arena`, so the pass's own scopes come and go in the lasting one.
    fn draft<'d>(&self, room: usize, arena: Arena<'d>, pass: &mut dyn Pass) -> Result<(Function<'d>, Remarks<'d>)> {
        let old = &self.function;
        let mut new = Function::new(arena, room.max(32 + old.value_count() * 9 / 8))?;
        new.traits = old.traits;
        let (mut b, mut remarks) = (Builder::new(new, arena)?, arena.vec_of(&self.remarks)?);
        self.lasting.scoped(|scratch| pass(old, &Cfg::new(old, scratch)?, &mut b, &mut remarks, scratch))?;
        Ok((b.finish(self.lasting)?, remarks))
    }

    /// Only an exact copy is kept, so the next pass, and in the end the back end, reuse all the rest.
    fn keep(&mut self, (function, remarks): (Function, Remarks)) -> Result {
        (self.function, self.remarks) = (function.copy_to(self.lasting)?, self.lasting.vec_of(&remarks)?);
        Ok(())
    }

    fn verify(&self) -> Result {
        if self.options.verify == Verify::On { verify::verify(&self.function, self.scratch) } else { Ok(()) }
    }
}
