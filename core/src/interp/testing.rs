//! Lets unit tests run IR without a runtime.

use std::vec::Vec;

use super::{Host, Segment, Trap};
use crate::arena::test_arenas;
use crate::build::{Bindings, BoundSegment};
use crate::error::Status;
use crate::ir::Function;

/// Passes scalars, and ends a call at its first poll if `interrupted`. Its host functions add their arguments.
#[derive(Default)]
pub struct PlainHost {
    pub args: Vec<i64>,
    pub interrupted: bool,
    pub state: Vec<u64>,
    pub trap: Option<Trap>,
}

impl Host for PlainHost {
    fn argument(&self, position: usize) -> u64 {
        self.args[position] as u64
    }

    fn segment(&self, _: usize) -> Segment {
        Segment { base: 0, len: 0, writable: false }
    }

    fn is_addressable(&mut self, _: u64, _: u64, _: bool) -> bool {
        false
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted
    }

    fn poll(&mut self) -> bool {
        false
    }

    fn call(&mut self, _: u16, args: &[u64]) -> Option<u64> {
        args.iter().try_fold(0u64, |sum, &arg| sum.checked_add(arg))
    }

    fn allocate(&mut self, _: u16, _: usize) -> Option<u64> {
        None
    }

    fn payload_offset(&self) -> u64 {
        0
    }

    fn state_buffer(&mut self, count: usize) -> &mut [u64] {
        self.state.resize(count, 0);
        &mut self.state
    }

    fn exit(&mut self, trap: Trap) -> Status {
        self.trap = Some(trap);
        trap.status
    }
}

/// A translated function. It must touch no memory but what the test points it at.
pub struct Program(pub Vec<u64>);

impl Program {
    pub fn new(f: &Function) -> Program {
        Program(super::translate(f, test_arenas().scratch()).unwrap().to_vec())
    }

    pub fn run_on(&self, host: &mut PlainHost) -> Result<i64, Trap> {
        // SAFETY: the test keeps its accesses in its own memory.
        unsafe { super::run(&self.0, host) }.map(|bits| bits as i64).map_err(|_| host.trap.unwrap())
    }

    pub fn run(&self, args: &[i64]) -> Result<i64, Trap> {
        self.run_on(&mut PlainHost { args: args.to_vec(), ..PlainHost::default() })
    }
}

/// Binds no segment, and gives every host function the number 0.
pub struct Unbound;

impl Bindings for Unbound {
    fn segment(&mut self, _: &str) -> crate::error::Result<BoundSegment> {
        Err(crate::error!(InvalidProgram, "unbound"))
    }

    fn function(&mut self, _: &str) -> crate::error::Result<u16> {
        Ok(0)
    }
}

/// The function `f` of `source`: as it was written, and after the passes that need no target.
#[cfg(feature = "lang")]
pub fn simplified<'a>(source: &str, arenas: &'a crate::arena::Arenas) -> (Program, Function<'a>) {
    use crate::options::{Options, Verify};
    let (lasting, scratch, options) =
        (arenas.lasting(), arenas.scratch(), Options { verify: Verify::On, ..Options::default() });
    let (builder, root) = crate::lang::lower(source.as_bytes(), "f", lasting, &mut Default::default()).unwrap();
    let raw = builder.finish(root, &options, &mut Unbound, lasting, scratch).unwrap().function;
    let written = Program::new(&raw);
    let mut pipeline = crate::pipeline::Pipeline::new(raw, options, lasting, scratch).unwrap();
    pipeline.simplify(false).unwrap();
    (written, pipeline.function)
}
