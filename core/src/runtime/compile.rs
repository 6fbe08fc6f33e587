//! From a program to a function that the runtime owns.

use core::ptr::NonNull;
use core::sync::atomic::Ordering::{Relaxed, Release};

use arrayvec::ArrayString;
use spin::{Mutex, Once};

use super::bindings::Import;
use super::context::Context;
use super::function::{Code, Function, Statistics, Version};
use super::lower::Lower;
use super::platform::{Box, Cpu, Grow, Vec};
use crate::arena::Arenas;
use crate::build::{Bindings, BoundSegment, Program, Type};
use crate::codegen::Backend;
use crate::error::{Error, Result, Status};
use crate::options::{Alias, Isa, Options};
use crate::pipeline::Pipeline;
use crate::remark::plain;
use crate::{error, interp, ir};

/// Makes a program in the lasting arena, as [`Builder::finish`](crate::build::Builder::finish) does.
pub type Link<'l> = &'l mut dyn for<'p> FnMut(&Options, &mut dyn Bindings, &'p Arenas) -> Result<Program<'p>>;

/// Answers from a context's bindings, and notes which were used.
struct Used<'a> {
    context: &'a Context,
    /// The name that could not be used, for the message.
    missing: &'a mut ShortName,
    function: &'a mut Function,
    /// For each name of the context, 0, or one more than its place among the function's segments, and its imports.
    numbers: &'a mut [(u32, u32)],
}

/// The place of `item` in `list`, to which it is added the first time.
fn place_once<T>(list: &mut Vec<T>, number: &mut u32, item: T) -> Result<u32> {
    if *number == 0 {
        list.make_room(1)?;
        list.push_reserved(item);
        *number = list.len() as u32;
    }
    Ok(*number - 1)
}

type ShortName = ArrayString<80>;

impl Used<'_> {
    fn blame(&mut self, name: &str, error: Error) -> Error {
        self.missing.clear();
        _ = name.chars().try_for_each(|c| self.missing.try_push(if c.is_control() { '?' } else { c }));
        error
    }
}

impl Bindings for Used<'_> {
    fn segment(&mut self, name: &str) -> Result<BoundSegment> {
        let (position, binding) = self.context.names.borrow().get(name.as_bytes());
        let unbound = error!(InvalidProgram, "no segment is bound to the name of an extern");
        let handle = binding.segment.ok_or_else(|| self.blame(name, unbound))?;
        let segment = self.context.describe(handle).map_err(|error| self.blame(name, error))?;
        place_once(&mut self.function.bound, &mut self.numbers[position].0, handle)?;
        Ok(BoundSegment { base: segment.base as i64, len: segment.len as i64, writable: segment.is_writable() })
    }

    fn function(&mut self, name: &str) -> Result<u16> {
        let (position, binding) = self.context.names.borrow().get(name.as_bytes());
        let unbound = error!(InvalidProgram, "no function is bound to the name of an extern");
        let import = binding.function.ok_or_else(|| self.blame(name, unbound))?;
        let number = place_once(&mut self.function.imports, &mut self.numbers[position].1, import)?;
        if let Import::Local(_) = import.function {
            self.function.home = Some(self.context.id());
        }
        number.try_into().map_err(|_| error!(LimitExceeded, "the function calls too many host functions"))
    }
}

impl Context {
    /// Compiles with the context's options and bindings, and sets its error record.
    ///
    /// With a `foreign` target, the function only holds the code for it, and must not be called.
    pub fn compile(&self, name: &str, foreign: Option<(Isa, &dyn Backend)>, link: Link) -> Result<NonNull<Function>> {
        self.record.clear();
        let mut missing = ArrayString::new();
        self.compile_function(name, foreign, link, &mut missing).inspect_err(|&error| {
            self.fail(error);
            if !missing.is_empty() {
                self.record.set_message(error.status(), &format_args!("{error}: `{}`", plain(&missing)));
            }
        })
    }

    /// Compiles the function `name` of a text. The diagnostic says more about a fault in the text.
    #[cfg(feature = "lang")]
    pub fn compile_source(
        &self,
        source: &[u8],
        name: &str,
        foreign: Option<(Isa, &dyn Backend)>,
        diagnostic: &mut crate::lang::Diagnostic,
    ) -> Result<NonNull<Function>> {
        let compiled = self.compile(name, foreign, &mut |options, bindings, arenas| {
            arenas.scratch().scoped(|scratch| {
                let (builder, root) = crate::lang::lower(source, name, scratch, diagnostic)?;
                builder.finish(root, options, bindings, arenas.lasting(), scratch)
            })
        });
        if let Err(error) = compiled {
            if diagnostic.message.is_empty() {
                diagnostic.line = error.site;
                self.record.copy_message(&mut diagnostic.message);
            } else {
                self.record.set_message(error.status(), diagnostic);
            }
        }
        compiled
    }

    fn compile_function(
        &self,
        name: &str,
        foreign: Option<(Isa, &dyn Backend)>,
        link: Link,
        missing: &mut ShortName,
    ) -> Result<NonNull<Function>> {
        let (runtime, mut options) = (self.runtime(), self.options());
        let (memory, arenas) = (runtime.memory(), Arenas::new(runtime.platform.heap)?);
        let own_isa = if options.isa == Isa::Native { runtime.cpu().isa } else { options.isa };
        options.isa = foreign.map_or(own_isa, |(isa, _)| isa);
        let mut function = self.outline(name, options)?;
        let mut used = Used {
            context: self,
            missing,
            function: &mut function,
            numbers: arenas.lasting().filled(self.names.borrow().len(), (0, 0))?,
        };
        let program = link(&options, &mut used, &arenas)?;
        function.parameters = memory.copy(program.params)?;
        function.segments = program.params.iter().rfold(0, |bits, &ty| bits << 1 | u64::from(ty == Type::SEG));
        (function.parameter_count, function.result) = (program.params.len(), program.result);
        (function.uses_raw, function.has_boxes) = (program.uses_raw, program.has_boxes);
        if options.isa == Isa::Interpreter {
            let words = interp::translate(&program.function, arenas.scratch());
            function.program = memory.copy(words.map_err(|stopped| arenas.scratch().cause(stopped))?)?;
            let (total_size, stack_size) = (size_of_val(&*function.program), interp::frame_size(&function.program));
            function.first.statistics =
                Statistics { code_size: 0, total_size, stack_size, peak_arena: arenas.peak(), compilations: 1 };
        } else {
            if options.alias == Alias::Speculate {
                let image = arenas.scratch().scoped(|scratch| memory.copy(program.function.save(scratch)?))?;
                function.image = Mutex::new(Some(image));
            }
            function.first =
                self.generate(&function, program, &options, foreign.map(|(_, backend)| backend), &arenas)?;
        }
        let function = runtime.adopt(function)?;
        // SAFETY: no one else has it yet.
        let adopted = unsafe { function.as_ref() };
        self.publish(adopted, &adopted.first);
        Ok(function)
    }

    /// A function that has no signature or code yet, but has its address, which the code will need.
    #[inline(never)]
    fn outline(&self, name: &str, options: Options) -> Result<Box<Function>> {
        let memory = self.runtime().memory();
        // Profilers' maps have a line for each name.
        let printable =
            |at: usize| name.as_bytes().get(at).map_or(0, |&byte| if byte.is_ascii_control() { b'?' } else { byte });
        memory.boxed(Function {
            entry: Default::default(),
            runtime: self.runtime,
            parameter_count: 0,
            epoch: Default::default(),
            code: Default::default(),
            bound: memory.vec(),
            segments: 0,
            uses_raw: false,
            has_boxes: false,
            home: None,
            parameters: memory.vec(),
            result: None,
            imports: memory.vec(),
            options,
            name: memory.collect((0..name.len() + 1).map(printable))?,
            program: memory.vec(),
            image: Mutex::new(None),
            first: Version { code: Code::Interpreted, remarks: memory.vec(), statistics: Statistics::default() },
            second: Once::new(),
            nested_calls: Default::default(),
            position: Default::default(),
        })
    }

    fn generate<'a>(
        &self,
        function: &Function,
        program: Program<'a>,
        options: &Options,
        foreign: Option<&dyn Backend>,
        arenas: &'a Arenas,
    ) -> Result<Version> {
        let (runtime, memory) = (self.runtime(), self.runtime().memory());
        let backend = foreign
            .or_else(|| (runtime.platform.backend)(Cpu { isa: options.isa, ..runtime.cpu() }, options.vector_bits));
        let backend = backend.ok_or(error!(Unsupported, "there is no target for that instruction set"))?;
        let thunk = if foreign.is_some() { 0 } else { runtime.thunk(backend, options.isa, arenas.scratch())? };
        let mut lower = Lower::new(function, self.next_raw_site.get());
        let mut pipeline = Pipeline::new(program.function, *options, arenas.lasting(), arenas.scratch())?;
        pipeline.simplify(program.has_boxes)?;
        let machine = pipeline.compile(backend, &mut lower, thunk)?;
        self.next_raw_site.set(lower.next_raw_site);
        let statistics = Statistics {
            code_size: machine.code_size,
            total_size: machine.bytes.len(),
            stack_size: machine.stack_size,
            peak_arena: arenas.peak(),
            compilations: function.first.statistics.compilations + 1,
        };
        let code = match foreign {
            Some(_) => Code::Listed(memory.copy(machine.bytes)?),
            None => Code::Installed(runtime.install(machine.bytes)?),
        };
        Ok(Version { code, remarks: memory.copy(&pipeline.remarks)?, statistics })
    }

    /// Sends the function's calls to this version. Whoever sees its address must also see its epoch.
    fn publish(&self, function: &Function, version: &Version) {
        if let Code::Installed(code) = &version.code {
            function.epoch.store(self.runtime().epoch.fetch_add(1, Relaxed) + 1, Release);
            function.code.store(code.address(), Release);
            if let Some(hook) = self.code_hook.get() {
                let (name, size) = (function.name.as_ptr().cast(), version.statistics.code_size);
                // SAFETY: the host promised as much when it set the hook.
                unsafe { (hook.function)(hook.user, name, code.address().cast(), size) };
            }
        }
        function.reset_entry();
    }

    /// Compiles a function again without speculating. Meanwhile, and if that fails, calls run the old code; it asks again
    /// when it next misspeculates, which is worth while only if memory was short.
    #[cold]
    #[inline(never)]
    pub(super) fn recompile(&self, function: &Function) {
        let Some(mut image) = function.image.try_lock() else { return };
        let compiled = image.as_ref().map(|image| self.generate_from_image(function, image));
        match compiled {
            Some(Ok(version)) => self.publish(function, function.second.call_once(|| version)),
            Some(Err(error)) if error.status() == Status::OutOfMemory => return function.reset_entry(),
            _ => function.reset_entry(),
        }
        *image = None;
    }

    fn generate_from_image(&self, function: &Function, image: &[u64]) -> Result<Version> {
        let arenas = Arenas::new(self.runtime().platform.heap)?;
        let program = Program {
            function: arenas.scratch().scoped(|scratch| ir::Function::restore(image, arenas.lasting(), scratch))?,
            params: &function.parameters,
            result: function.result,
            uses_raw: function.uses_raw,
            has_boxes: function.has_boxes,
        };
        self.generate(function, program, &Options { alias: Alias::Multiversion, ..function.options }, None, &arenas)
    }
}
