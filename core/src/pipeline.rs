//! The passes, in order. Each reads the function and writes the next one.

use crate::arena::Arena;
use crate::codegen::{Backend, MachineCode, Settings};
use crate::error;
use crate::ir::{Builder, Cfg, Function, verify};
use crate::legalize::{Lowering, legalize};
use crate::loops::{self, unroll};
use crate::opt::promote::promote;
use crate::opt::{boxes, division, flatten, pure_calls};
use crate::options::{Opt, Options, Verify};
use crate::remark::Remarks;
use crate::stop::Result;

trait Pass: FnMut(&Function, &Cfg, &mut Builder, &mut Remarks, Arena) -> Result {}
impl<P: FnMut(&Function, &Cfg, &mut Builder, &mut Remarks, Arena) -> Result> Pass for P {}

/// How many instructions to make room for in a function with loops, so that a kernel's arrays seldom have to move.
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
    /// `function` is finished: raw IR, or what [`Pipeline::simplify`] made of it.
    pub fn new(
        function: Function<'a>,
        options: Options,
        lasting: Arena<'a>,
        scratch: Arena<'a>,
    ) -> error::Result<Self> {
        let pipeline = Pipeline { function, remarks: lasting.vec(), options, lasting, scratch };
        pipeline.verify().map_err(|stopped| lasting.cause(stopped))?;
        Ok(pipeline)
    }

    /// The passes that need no target: from raw IR to SSA without boxes.
    pub fn simplify(&mut self, has_boxes: bool) -> error::Result {
        self.run_simplifying_passes(has_boxes).map_err(|stopped| self.lasting.cause(stopped))
    }

    #[inline(never)]
    fn run_simplifying_passes(&mut self, has_boxes: bool) -> Result {
        self.function.traits.defers_division = self.options.opt != Opt::None;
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
        if core::mem::take(&mut self.function.traits.defers_division) && division::is_in(&self.function) {
            self.run(|old, cfg, b, _, scratch| division::optimize(old, cfg, b, scratch))?;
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
    ) -> error::Result<MachineCode<'a>> {
        self.run_target_passes(backend, runtime, thunk).map_err(|stopped| self.lasting.cause(stopped))
    }

    fn run_target_passes(
        &mut self,
        backend: &dyn Backend,
        runtime: &mut dyn Lowering,
        thunk: u64,
    ) -> Result<MachineCode<'a>> {
        let options = self.options;
        if options.opt != Opt::None {
            self.run_with_room(KERNEL_SIZE, &mut |old, cfg, b, remarks, scratch| {
                loops::optimize(old, cfg, b, backend, &options, remarks, scratch)
            })?;
        }
        self.run_with_room(KERNEL_SIZE, &mut |old, cfg, b, _, scratch| {
            legalize(old, cfg, b, backend, runtime, scratch)
        })?;
        let settings = Settings { thunk, verify: options.verify == Verify::On };
        backend.generate(&self.function, settings, self.lasting, self.scratch)
    }

    fn run(&mut self, mut pass: impl Pass) -> Result {
        self.run_with_room(0, &mut pass)
    }

    /// Only the new function outlasts the pass.
    fn run_with_room(&mut self, instructions: usize, pass: &mut dyn Pass) -> Result {
        let old = &self.function;
        let mut new = Function::new(self.lasting, instructions.max(32 + old.value_count() * 9 / 8))?;
        new.traits = old.traits;
        let mut b = Builder::new(new, self.lasting)?;
        self.scratch.scoped(|scratch| {
            let cfg = Cfg::new(old, scratch)?;
            pass(old, &cfg, &mut b, &mut self.remarks, scratch)
        })?;
        core::mem::replace(&mut self.function, b.finish(self.scratch)?).free();
        self.verify()
    }

    fn verify(&self) -> Result {
        if self.options.verify == Verify::On {
            self.scratch.or_stop(verify::verify(&self.function, self.scratch))
        } else {
            Ok(())
        }
    }
}
