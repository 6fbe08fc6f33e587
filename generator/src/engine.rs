//! Runs a program on one input, with one set of options, and records everything that can be observed.

use std::cell::Cell;

use segjit::{Arg, Context, Counter, Flags, Function, Handle, HostError, Options, Runtime, Segment, Status, Value};

use crate::host::{self, Call, Host, Seen};
use crate::inputs::{Argument, Input, View};
use crate::memory::Memory;
use crate::program::{Program, Source};

/// Names and values, as `sj_set_option` takes them.
pub type Settings = Vec<(&'static str, &'static str)>;

#[derive(Debug, PartialEq, Eq)]
pub enum End {
    Returned(Seen),
    Trapped { status: Status, site: u32, index: i64, limit: i64, state_id: u32, state: Vec<Seen> },
}

pub struct Outcome {
    pub end: End,
    pub calls: Vec<Call>,
    pub memory: Vec<(usize, Vec<u8>)>,
    /// Counted only under `verify=on`.
    pub vector_strips: u64,
    pub is_out_of_fuel: bool,
}

impl Outcome {
    pub fn status(&self) -> Status {
        match self.end {
            End::Returned(_) => Status::Ok,
            End::Trapped { status, .. } => status,
        }
    }
}

/// What happens at polls.
#[derive(Clone, Copy)]
pub enum Polls {
    /// This many are interrupted, and all go on.
    Interrupt(u64),
    /// The call ends at the poll after this many.
    Fuel(u64),
}

pub struct Engine<'a> {
    cx: Context<'a>,
    host: &'a Host,
    polls: &'a Cell<Polls>,
    memory: &'a mut Memory,
    program: &'a Program,
    source: &'a Source,
    /// One for each of the program's parameters that is a segment in use.
    handles: Vec<Option<Handle>>,
}

/// Calls `job` with an engine for `program`.
pub fn with_engine<R>(
    runtime: &Runtime,
    memory: &mut Memory,
    program: &Program,
    job: impl FnOnce(&mut Engine) -> R,
) -> R {
    let (host, polls, source) = (&Host::default(), &Cell::new(Polls::Interrupt(0)), &program.source());
    let bind =
        |function: host::Function| (function.name, move |_: &mut Context, args: &[Value]| host.call(&function, args));
    let functions: Vec<_> = host::functions(program.boxed).into_iter().map(bind).collect();
    let handler = |cx: &mut Context| {
        polls.set(match polls.get() {
            Polls::Interrupt(0 | 1) => return Ok(()),
            Polls::Fuel(0) => return Err(HostError),
            Polls::Interrupt(left) => Polls::Interrupt(left - 1),
            Polls::Fuel(left) => Polls::Fuel(left - 1),
        });
        cx.interrupter().interrupt();
        Ok(())
    };
    let mut cx = runtime.context().expect("there is memory");
    for (name, function) in functions.iter().filter(|(name, _)| source.text.contains(name)) {
        cx.bind_local_function(name, function).expect("there is memory");
    }
    cx.set_poll_handler(&handler);
    // SAFETY: the host outlives the context, and every box that a call meets is one of its objects.
    unsafe {
        cx.set_box_allocator(Host::allocate_box, std::ptr::from_ref(host).cast_mut().cast(), host::PAYLOAD_OFFSET)
    }
    .expect("the offset is small");
    host.keeps_identity.set(!program.has_value_boxes);
    job(&mut Engine { cx, host, polls, memory, program, source, handles: Vec::new() })
}

impl<'a> Engine<'a> {
    /// Whether functions must be compiled again after each [`Engine::load`].
    pub fn binds_segments(&self) -> bool {
        self.source.used.iter().any(|&at| self.program.parameters[at].is_bound())
    }

    /// Lays out the memory of an input, and registers its segments.
    pub fn load(&mut self, input: &Input) {
        for handle in self.handles.drain(..).flatten() {
            self.cx.close(handle).expect("no call is running");
        }
        self.memory.lay_out(input);
        self.handles.resize(input.arguments.len(), None);
        self.host.pokeable.borrow_mut().clear();
        for &at in &self.source.used {
            if let Argument::Segment(view) = input.arguments[at] {
                self.register(at, view);
            }
        }
    }

    fn register(&mut self, at: usize, view: View) {
        let (parameter, base) = (&self.program.parameters[at], self.memory.base(view));
        let flags = if view.is_addressable { Flags::ADDRESSABLE } else { Flags::default() };
        // SAFETY: the memory stays mapped, and nothing else refers to it during a call.
        let handle = unsafe { self.cx.register_with(Segment::from_raw(base, view.len, !view.is_read_only), flags) };
        let handle = *self.handles[at].insert(handle.expect("the segment is valid"));
        if parameter.is_bound() {
            self.cx.bind_segment(&parameter.name, handle).expect("the handle is open");
        }
        if parameter.ty.is_int() && !parameter.name.starts_with("out") {
            self.host.pokeable.borrow_mut().push(std::ptr::slice_from_raw_parts_mut(base, view.len));
        }
    }

    pub fn compile(&mut self, settings: &[(&str, &str)]) -> Result<Function<'a>, String> {
        let mut options = Options::default();
        settings.iter().try_for_each(|(name, value)| options.set(name, value)).map_err(|error| error.to_string())?;
        // SAFETY: code without checks on `raw` runs only on inputs for which the interpreter has made them.
        unsafe { self.cx.set_options_unchecked(options) }.map_err(|error| error.to_string())?;
        self.cx.compile_source(&self.source.text, Program::KERNEL).map_err(|error| error.to_string())
    }

    /// Runs on the input that was loaded last.
    pub fn run(&mut self, function: &Function, input: &Input, polls: Polls) -> Outcome {
        self.memory.reset();
        self.host.reset();
        self.host.calls_allowed.set(input.host_calls);
        self.polls.set(polls);
        self.cx.clear_interrupt();
        if !matches!(polls, Polls::Interrupt(0)) {
            self.cx.interrupter().interrupt();
        }
        let passed = self.source.used.iter().filter(|&&at| !self.program.parameters[at].is_bound());
        let argument = |&at: &usize| match input.arguments[at] {
            Argument::Scalar(bits) => Value::from_bits(bits).into(),
            Argument::Box(number) => Value::from_bits(self.host.given_box(number)).into(),
            Argument::Segment(_) => self.handles[at].expect("it is registered").into(),
        };
        let (args, strips): (Vec<Arg>, _) = (passed.map(argument).collect(), self.cx.counter(Counter::VectorStrips));
        let end = match self.cx.call(function, &args) {
            Ok(result) => End::Returned(self.host.see(self.program.result, result.bits())),
            Err(error) => self.trap(error),
        };
        let vector_strips = self.cx.counter(Counter::VectorStrips) - strips;
        let is_out_of_fuel = matches!(self.polls.get(), Polls::Fuel(0));
        Outcome {
            is_out_of_fuel,
            end,
            calls: self.host.calls.take(),
            memory: self.memory.snapshot(input),
            vector_strips,
        }
    }

    fn trap(&self, segjit::Error { status, site, index, limit, state_id, .. }: segjit::Error) -> End {
        let types = self.program.states.get((state_id as usize).wrapping_sub(1)).map_or(&[][..], |types| types);
        let see =
            |(at, value): (usize, &Value)| types.get(at).map_or(Seen::Scalar(0), |&ty| self.host.see(ty, value.bits()));
        let (index, limit) = if status == Status::OutOfBounds { (index, limit) } else { (0, 0) };
        End::Trapped {
            status,
            site,
            index,
            limit,
            state_id,
            state: self.cx.state().iter().enumerate().map(see).collect(),
        }
    }
}
