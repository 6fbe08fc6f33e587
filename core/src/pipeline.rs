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

/// How large a pass's output is expected to be. An array that has to grow leaves its old memory unused.
struct Room {
    instructions: usize,
    /// Of the instructions of its input.
    percent: usize,
}

impl Room {
    const SAME: Room = Room { instructions: 32, percent: 110 };
    const LOOPS: Room = Room { instructions: 512, percent: 200 };
    const LEGALIZE: Room = Room { instructions: 384, percent: 100 };
}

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
        let options = self.options;
        if options.opt != Opt::None {
            self.run_with_room(Room::LOOPS, |old, cfg, b, remarks, scratch| {
                loops::optimize(old, cfg, b, backend, &options, remarks, scratch)
            })?;
        }
        self.run_with_room(Room::LEGALIZE, |old, cfg, b, _, scratch| legalize(old, cfg, b, backend, runtime, scratch))?;
        let settings = Settings { thunk, verify: self.options.verify == Verify::On };
        self.scratch.scoped(|scratch| {
            backend.generate(&self.function, &Cfg::new(&self.function, scratch)?, settings, self.lasting, scratch)
        })
    }

    fn run(&mut self, pass: impl Pass) -> Result {
        self.run_with_room(Room::SAME, pass)
    }

    /// The new function grows in a scope of one arena, while the pass's own scopes come and go in the other. Only an
    /// exact copy is kept, so the next pass, and in the end the back end, reuse all the rest.
    fn run_with_room(&mut self, room: Room, mut pass: impl Pass) -> Result {
        self.write(room.instructions + self.function.value_count() * room.percent / 100, &mut pass)?;
        self.verify()
    }

    fn write(&mut self, capacity: usize, pass: &mut dyn Pass) -> Result {
        self.scratch.scoped(|draft| {
            let (old, mut new) = (&self.function, Function::new(draft, capacity)?);
            new.reassoc = old.reassoc;
            let (mut b, mut remarks) = (Builder::new(new, draft)?, draft.vec_of(&self.remarks)?);
            let new = self.lasting.scoped(|scratch| {
                pass(old, &Cfg::new(old, scratch)?, &mut b, &mut remarks, scratch)?;
                b.finish(scratch)
            })?;
            self.remarks.clear();
            self.remarks.try_extend_from_slice_copy(&remarks)?;
            new.copy_to(self.lasting).map(|new| self.function = new)
        })
    }

    fn verify(&self) -> Result {
        if self.options.verify == Verify::On { verify::verify(&self.function, self.scratch) } else { Ok(()) }
    }
}
