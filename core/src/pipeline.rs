//! The passes, in order. Each reads the function and writes the next one, so two buffers serve them all.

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

pub struct Pipeline<'a> {
    /// As the latest pass left it.
    pub function: Function<'a>,
    pub remarks: Remarks<'a>,
    builder: Builder<'a>,
    options: Options,
    lasting: Arena<'a>,
    scratch: Arena<'a>,
}

impl<'a> Pipeline<'a> {
    /// `function` is finished: raw IR, or a copy of what [`Pipeline::simplify`] made of it.
    pub fn new(function: Function<'a>, options: Options, lasting: Arena<'a>, scratch: Arena<'a>) -> Result<Self> {
        let builder = Builder::new(Function::new(lasting, 384)?, lasting)?;
        let pipeline = Pipeline { function, remarks: lasting.vec(), builder, options, lasting, scratch };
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
        let options = self.options;
        if options.opt != Opt::None {
            self.run(|old, cfg, b, remarks, scratch| {
                loops::optimize(old, cfg, b, backend, &options, remarks, scratch)
            })?;
        }
        self.run(|old, cfg, b, _, scratch| legalize(old, cfg, b, backend, runtime, scratch))?;
        let settings = Settings { thunk, verify: self.options.verify == Verify::On };
        self.scratch.scoped(|scratch| {
            backend.generate(&self.function, &Cfg::new(&self.function, scratch)?, settings, self.lasting, scratch)
        })
    }

    fn run(&mut self, pass: impl FnOnce(&Function, &Cfg, &mut Builder, &mut Remarks, Arena) -> Result) -> Result {
        self.scratch.scoped(|scratch| {
            pass(&self.function, &Cfg::new(&self.function, scratch)?, &mut self.builder, &mut self.remarks, scratch)
        })?;
        self.builder.finish_into(&mut self.function, self.scratch)?;
        self.verify()
    }

    fn verify(&self) -> Result {
        if self.options.verify == Verify::On { verify::verify(&self.function, self.scratch) } else { Ok(()) }
    }
}
