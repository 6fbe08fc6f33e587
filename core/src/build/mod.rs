//! The builder that hosts use, and that the text language is written on.
//!
//! It has typed values, variables, and blocks that may be filled in any order. Whatever it is given, the answer is a
//! [`Program`] or an error: the first error sticks, and later calls do nothing and give handles of 0.
//!
//! Each function is recorded as a `Draft`. [`Builder::finish`] links the drafts that one of them needs into raw IR.

mod arithmetic;
mod calls;
mod control;
mod draft;
mod link;
mod memory;
mod ops;
mod polls;
mod survey;
mod types;
mod vectors;

pub use control::ForLoop;
use draft::{Draft, Target};
pub use memory::Indexing;
pub use ops::{Op, Rule};
pub use types::{Scalar, Type};

use crate::arena::{Arena, Vec};
use crate::error::{Error, Result, Site};
use crate::{error, ir, stop};

/// How many parameters a function may have.
pub const MAX_PARAMS: usize = 64;
/// How many values a state may name.
pub const MAX_STATE: usize = 256;
/// How many instructions of raw IR a function may have, with its calls inlined.
pub const MAX_INSTRUCTIONS: usize = 1 << 21;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub u64);
    )+};
}

handles! {
    /// An immutable value. It may be used wherever every path has passed the place that made it.
    Value;
    /// A variable of one function. It starts as zero, `false` or an empty segment; a box must be set before it is read.
    Variable;
    Block;
    /// A function of this builder, or of the host.
    Callee;
}

/// What is written before `fn`. It holds for that function's own operations, wherever they are inlined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub reassoc: bool,
    pub value_boxes: bool,
}

/// A segment whose place is known when compiling.
#[derive(Clone, Copy, Debug)]
pub struct BoundSegment {
    pub base: i64,
    pub len: i64,
    pub writable: bool,
}

/// What the host has bound. Only names that the finished function uses are asked for, perhaps more than once.
pub trait Bindings {
    fn segment(&mut self, name: &str) -> Result<BoundSegment>;

    /// The number by which a `CallHost` names this function.
    fn function(&mut self, name: &str) -> Result<u16>;
}

/// A valid function in raw IR: it has variables and `State`s, and no calls but to the host.
///
/// No edge is critical, and each loop has one forward edge, one back edge and a `Poll`. No variable is read before
/// it is set.
pub struct Program<'p> {
    pub function: ir::Function<'p>,
    pub params: &'p [Type],
    pub result: Option<Type>,
    /// It has a `raw` access, so a call uses every addressable segment.
    pub uses_raw: bool,
    pub has_boxes: bool,
}

/// A value, as the IR's: one, or for a segment its base, length, writable length and origin.
#[derive(Clone, Copy)]
struct Typed {
    ty: Type,
    parts: [ir::Value; 4],
}

impl Typed {
    fn new(ty: Type, value: ir::Value) -> Typed {
        Typed { ty, parts: [value; 4] }
    }

    fn ir(&self) -> ir::Value {
        self.parts[0]
    }

    fn parts(&self) -> &[ir::Value] {
        &self.parts[..self.ty.parts()]
    }
}

/// What a handle of a function's own stands for.
#[derive(Clone, Copy)]
enum Local {
    Value(Type, ir::Value),
    /// Its parts start here in `Builder::segments`.
    Segment(u32),
    /// Its parts are the draft's variables from this one on.
    Variable(Type, u32),
    Block(ir::Block),
}

struct Declaration<'a> {
    params: &'a [Type],
    result: Option<Type>,
    target: Target<'a>,
}

pub struct Builder<'a> {
    arena: Arena<'a>,
    /// The upper half of each handle, which tells this builder's from those of others that are alive.
    tag: u32,
    error: Option<Error>,
    site: Site,
    declarations: Vec<'a, Declaration<'a>>,
    drafts: Vec<'a, Draft<'a>>,
    /// The draft that is being written.
    current: usize,
    /// Each with the draft that it belongs to.
    locals: Vec<'a, (u32, Local)>,
    segments: Vec<'a, [ir::Value; 4]>,
    segment_names: Vec<'a, &'a str>,
}

impl<'a> Builder<'a> {
    /// All that is built stays in `arena`, which need not outlive [`Builder::finish`].
    pub fn new(arena: Arena<'a>) -> Result<Self> {
        let locals = arena.with_capacity::<(u32, Local)>(96)?;
        let tag = ((locals.as_ptr().addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32 | 1 << 31;
        let (declarations, drafts) = (arena.with_capacity(1)?, arena.with_capacity(1)?);
        let (segments, segment_names) = (arena.vec(), arena.vec());
        Ok(Builder {
            arena,
            tag,
            error: None,
            site: 0,
            declarations,
            drafts,
            current: 0,
            locals,
            segments,
            segment_names,
        })
    }

    /// The first error so far.
    pub fn status(&self) -> Result {
        self.error.map_or(Ok(()), Err)
    }

    /// Makes `error` stick, at the current site, unless there is one already.
    #[inline(never)]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(self.arena.explain(error).at(self.site));
    }

    /// Traps, errors and remarks for what is built from now on name this site.
    pub fn set_site(&mut self, site: Site) {
        self.site = site;
    }

    pub fn type_of(&self, value: Value) -> Option<Type> {
        self.value(value).ok().map(|value| value.ty)
    }

    /// A new variable of the current function.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.in_function(|b| {
            let first = b.draft().new_variables(ty)?;
            Ok(Variable(b.new_local(Local::Variable(ty, first))?))
        })
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.make(|b| {
            let (ty, first) = b.variable_parts(variable)?;
            Ok(b.read(ty, first)?)
        })
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.in_function(|b| {
            let ((ty, first), value) = (b.variable_parts(variable)?, b.value(value)?);
            if value.ty != ty {
                return Err(error!(InvalidProgram, "the value does not have the variable's type"));
            }
            Ok((first..).zip(value.parts()).try_for_each(|(variable, &part)| b.draft().set(variable, part))?)
        })
    }

    fn read(&mut self, ty: Type, first: u32) -> stop::Result<Typed> {
        let mut value = Typed::new(ty, ir::Value::NONE);
        for (variable, part) in (first..).zip(&mut value.parts[..ty.parts()]) {
            *part = self.draft().get(variable)?;
        }
        Ok(value)
    }

    /// Runs one call of the host's, unless an earlier one failed. Its error sticks.
    pub fn attempt<T: Default>(&mut self, job: impl FnOnce(&mut Self) -> Result<T>) -> T {
        self.status().and_then(|()| job(self)).map_err(|error| self.fail(error)).unwrap_or_default()
    }

    /// Like `attempt`, for a call that needs a current function.
    fn in_function<T: Default>(&mut self, job: impl FnOnce(&mut Self) -> Result<T>) -> T {
        if self.is_ready() { job(self).map_err(|error| self.fail(error)).unwrap_or_default() } else { T::default() }
    }

    /// Whether there is a current function and no error. The lack of a function is an error, and sticks.
    #[inline(never)]
    fn is_ready(&mut self) -> bool {
        self.attempt(|b| b.prepare().map(|()| true))
    }

    fn prepare(&mut self) -> Result {
        let draft = self.drafts.get_mut(self.current);
        Ok(draft.ok_or(error!(InvalidProgram, "no function is being defined"))?.set_site(self.site)?)
    }

    /// Like `in_function`, for a call that gives a value.
    fn make(&mut self, job: impl FnOnce(&mut Self) -> Result<Typed>) -> Value {
        let made = if self.is_ready() { job(self) } else { return Value::default() };
        self.handle_for(&made)
    }

    /// If `made` is an error, that sticks.
    #[inline(never)]
    fn handle_for(&mut self, made: &Result<Typed>) -> Value {
        self.attempt(|b| Ok(b.new_value((*made)?)?))
    }

    fn draft(&mut self) -> &mut Draft<'a> {
        &mut self.drafts[self.current]
    }

    fn new_value(&mut self, value: Typed) -> stop::Result<Value> {
        if value.ty != Type::SEG {
            return self.new_local(Local::Value(value.ty, value.ir())).map(Value);
        }
        self.segments.try_push(value.parts)?;
        self.new_local(Local::Segment(self.segments.len() as u32 - 1)).map(Value)
    }

    fn new_local(&mut self, local: Local) -> stop::Result<u64> {
        if self.locals.len() >= 4 * MAX_INSTRUCTIONS {
            return Err(self.arena.stop(error!(LimitExceeded, "there are too many values, variables and blocks")));
        }
        self.locals.try_push((self.current as u32, local))?;
        Ok(u64::from(self.tag) << 32 | (self.locals.len() as u64 - 1))
    }

    fn local(&self, handle: u64) -> Result<Local> {
        let number = usize::try_from(handle ^ u64::from(self.tag) << 32).ok();
        match number.and_then(|number| self.locals.get(number)) {
            Some(&(owner, local)) if owner as usize == self.current => Ok(local),
            Some(_) => Err(error!(InvalidProgram, "a value, variable or block belongs to another function")),
            None => Err(error!(InvalidProgram, "a handle is not one that this builder gave")),
        }
    }

    fn value(&self, value: Value) -> Result<Typed> {
        match self.local(value.0)? {
            Local::Value(ty, value) => Ok(Typed::new(ty, value)),
            Local::Segment(number) => Ok(Typed { ty: Type::SEG, parts: self.segments[number as usize] }),
            _ => Err(error!(InvalidProgram, "this handle is not a value; read a variable with `get`")),
        }
    }

    #[inline(always)]
    fn variable_parts(&self, variable: Variable) -> Result<(Type, u32)> {
        match self.local(variable.0)? {
            Local::Variable(ty, first) => Ok((ty, first)),
            _ => Err(error!(InvalidProgram, "this handle is not a variable")),
        }
    }

    fn block_number(&self, block: Block) -> Result<ir::Block> {
        match self.local(block.0)? {
            Local::Block(block) => Ok(block),
            _ => Err(error!(InvalidProgram, "this handle is not a block")),
        }
    }
}
