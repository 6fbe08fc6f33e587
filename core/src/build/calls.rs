//! Declaring, defining and calling functions.

use super::draft::{Call, Draft, Target};
use super::{Attributes, Builder, Callee, Declaration, Local, MAX_PARAMS, Type, Typed, Value, Variable};
use crate::error::Result;
use crate::ir::Op;
use crate::{error, ir, stop};

impl<'a> Builder<'a> {
    /// A function of this builder's own. It can be called before it is defined.
    pub fn declare(&mut self, params: &[Type], result: Option<Type>, attributes: Attributes) -> Callee {
        self.attempt(|b| b.new_callee(params, result, Target::Own(attributes, None)))
    }

    /// The function that the host has bound to `name` by the time that a caller is finished.
    pub fn declare_host(&mut self, name: &str, params: &[Type], result: Option<Type>, pure: bool) -> Callee {
        self.attempt(|b| {
            if !params.iter().all(|ty| ty.is_word()) || result.is_some_and(|ty| !ty.is_word()) {
                return Err(error!(InvalidProgram, "segments and bare vectors do not cross to host functions"));
            }
            let name = b.keep(name)?;
            b.new_callee(params, result, Target::Host { name, pure })
        })
    }

    /// Makes `function` the current one: at its entry, or where it was left if it has been current before.
    pub fn define(&mut self, function: Callee) {
        self.attempt(|b| {
            let declaration = b.declaration(function)?;
            match b.declarations[declaration].target {
                Target::Host { .. } => return Err(error!(InvalidProgram, "a host function cannot be defined")),
                Target::Own(_, Some(draft)) => b.current = draft,
                Target::Own(attributes, None) => b.begin_draft(declaration, attributes)?,
            }
            Ok(())
        })
    }

    /// The variable that starts as the current function's argument.
    pub fn parameter(&mut self, position: usize) -> Variable {
        self.in_function(|b| {
            let draft = &b.drafts[b.current];
            if position >= b.declarations[draft.declaration].params.len() {
                return Err(error!(InvalidProgram, "the function has no such parameter"));
            }
            Ok(Variable(draft.first_param + position as u64))
        })
    }

    /// If the function has no result, this gives the handle 0.
    pub fn call(&mut self, function: Callee, arguments: &[Value]) -> Value {
        self.in_function(|b| {
            let declaration = b.declaration(function)?;
            let Declaration { params, result, target } = b.declarations[declaration];
            if arguments.len() != params.len() {
                return Err(error!(InvalidProgram, "the function takes another number of arguments"));
            }
            let mut args = arrayvec::ArrayVec::<ir::Value, { 4 * MAX_PARAMS }>::new();
            for (&argument, &ty) in arguments.iter().zip(params) {
                let argument = b.pass(argument, ty)?;
                let argument =
                    argument.ok_or(error!(InvalidProgram, "an argument does not have its parameter's type"))?;
                args.try_extend_from_slice(argument.parts())?;
            }
            let call = Call { declaration, site: b.site, result: b.draft().variables.len() as u32 };
            let value = match target {
                Target::Host { .. } => b.draft().call_host(call, &args, result)?,
                Target::Own(..) => b.call_own(call, &args, result)?,
            };
            Ok(value.map_or(Ok(Value(0)), |value| b.new_value(value))?)
        })
    }

    /// `return`, with a value exactly if the function has a result.
    pub fn ret(&mut self, value: Option<Value>) {
        self.in_function(|b| {
            let value = match (value, b.declarations[b.drafts[b.current].declaration].result) {
                (None, None) => None,
                (Some(value), Some(ty)) => Some(
                    b.pass(value, ty)?.ok_or(error!(InvalidProgram, "the value does not have the result's type"))?,
                ),
                (Some(_), None) => return Err(error!(InvalidProgram, "the function has no result")),
                (None, Some(_)) => return Err(error!(InvalidProgram, "the function must return a value")),
            };
            b.draft().append(Op::Return, ir::Type::VOID, value.as_ref().map_or(&[], Typed::parts), 0)?;
            Ok(())
        })
    }

    /// `value` as it crosses between functions, if it has the type `ty`.
    fn pass(&mut self, value: Value, ty: Type) -> Result<Option<Typed>> {
        let mut value = self.value(value)?;
        if value.ty != ty {
            return Ok(None);
        }
        value.parts[0] = self.draft().fit_mask(value.ir(), ty.ir())?;
        Ok(Some(value))
    }

    fn call_own(&mut self, call: Call, args: &[ir::Value], result: Option<Type>) -> stop::Result<Option<Typed>> {
        let draft = self.draft();
        draft.call(call, ir::Type::VOID, args)?;
        let Some(ty) = result else { return Ok(None) };
        let first = draft.new_variables(ty)?;
        draft.set_by_link(first as usize..first as usize + ty.parts());
        self.read(ty, first).map(Some)
    }

    fn begin_draft(&mut self, declaration: usize, attributes: Attributes) -> Result {
        // Most builders hold one function, and the functions that it calls are small.
        let capacity = if self.drafts.is_empty() { 128 } else { 16 };
        self.drafts.try_push(Draft::new(self.arena, capacity, declaration, attributes)?)?;
        self.current = self.drafts.len() - 1;
        self.declarations[declaration].target = Target::Own(attributes, Some(self.current));
        self.prepare()?;
        self.draft().switch_to(ir::Block::ENTRY);
        for (position, &ty) in self.declarations[declaration].params.iter().enumerate() {
            let first = self.draft().new_variables(ty)?;
            self.draft().first_param = self.new_local(Local::Variable(ty, first))? - position as u64;
        }
        Ok(self.draft().set_by_caller()?)
    }

    fn new_callee(&mut self, params: &[Type], result: Option<Type>, target: Target<'a>) -> Result<Callee> {
        if params.len() > MAX_PARAMS {
            return Err(error!(LimitExceeded, "a function may have at most 64 parameters"));
        }
        if self.declarations.len() >= super::MAX_INSTRUCTIONS {
            return Err(error!(LimitExceeded, "there are too many functions"));
        }
        self.declarations.try_push(Declaration { params: self.arena.copy(params)?, result, target })?;
        Ok(Callee(u64::from(!self.tag | 1) << 32 | (self.declarations.len() as u64 - 1)))
    }

    pub(super) fn declaration(&self, function: Callee) -> Result<usize> {
        let number = usize::try_from(function.0 ^ u64::from(!self.tag | 1) << 32).ok();
        let number = number.filter(|&number| number < self.declarations.len());
        number.ok_or(error!(InvalidProgram, "a handle is not a function that this builder declared"))
    }

    #[inline(always)]
    pub(super) fn keep(&self, name: &str) -> Result<&'a str> {
        core::str::from_utf8(self.arena.copy(name.as_bytes())?).map_err(|_| error!(InternalError, "a name was damaged"))
    }
}

impl Draft<'_> {
    fn call(&mut self, call: Call, ty: ir::Type, args: &[ir::Value]) -> stop::Result<ir::Value> {
        self.calls.try_push(call)?;
        self.append(Op::CallHost, ty, args, self.calls.len() as i64 - 1)
    }

    /// The host's `bool` is any byte.
    fn call_host(&mut self, call: Call, args: &[ir::Value], result: Option<Type>) -> stop::Result<Option<Typed>> {
        let Some(ty) = result else { return self.call(call, ir::Type::VOID, args).map(|_| None) };
        let value = self.call(call, if ty == Type::BOOL { ir::Type::I8 } else { ty.ir() }, args)?;
        Ok(Some(Typed::new(ty, if ty == Type::BOOL { self.with_constant(Op::Ne, value, 0)? } else { value })))
    }

    /// Marks the variables so far as set by an instruction that stands for the call.
    fn set_by_caller(&mut self) -> stop::Result {
        self.i64(0)?;
        self.set_by_link(0..self.variables.len());
        Ok(())
    }
}
