//! Removes boxes.
//!
//! Each box value, here called a name, becomes a vector and an object, which is 0 while the box is not made.
//! - Elimination: `Unbox` gives the vector. That of a box from the host is loaded where the box arrives.
//! - Merging: a parameter becomes one of vectors, and the objects merge beside it.
//! - Reboxing and expansion: where a box escapes, it is allocated and stored to if its object is still 0.
//! - Rematerialization: a state gets a `LazyBox` of the two.
//!
//! Making a box changes its name's object, so objects are variables, and `promote` must run again.
//! `identity` says where a box must be made early.

mod identity;

use identity::Names;

use crate::arena::{Arena, Box, Vec};
use crate::error::{Site, Status};
use crate::ir::{Block, Builder, Cfg, Exit, Function, Op, Rewriter, Type, Value};
use crate::remark::Remarks;
use crate::stop::Result;

pub fn remove(old: &Function, cfg: &Cfg, b: &mut Builder, remarks: &mut Remarks, scratch: Arena) -> Result {
    let names = Names::analyse(old, cfg, scratch)?;
    names.explain(remarks)?;
    let rewriter = Rewriter::new(old, cfg, scratch)?;
    let mut remover = Remover { old, rewriter, names, args: scratch.vec() };
    for &block in cfg.order() {
        if remover.rewriter.enter(b, block) {
            old.body(block).iter().try_for_each(|&value| remover.copy(b, value))?;
            remover.end(b, block)?;
        }
    }
    Ok(())
}

/// The rewriter maps each name to its vector.
struct Remover<'r> {
    old: &'r Function<'r>,
    rewriter: Box<'r, Rewriter<'r>>,
    names: Names<'r>,
    args: Vec<'r, Value>,
}

impl Remover<'_> {
    fn copy(&mut self, b: &mut Builder, value: Value) -> Result {
        let (ty, args) = (self.old.ty(value), self.old.args(value));
        let new = match self.old[value].op {
            Op::Unbox => self.rewriter.get(args[0]),
            Op::Box | Op::Const if ty.is_box() => {
                let not_made = b.i64(0)?;
                set_object(b, value, not_made)?;
                args.first().map_or_else(|| b.make_const(ty.unboxed(), 0), |&vector| Ok(self.rewriter.get(vector)))?
            }
            Op::Eq if self.old.ty(args[0]).is_box() => same(b, args[0], args[1])?,
            _ if ty.is_box() => {
                let object = self.copy_with_objects(b, value, Type::I64)?;
                set_object(b, value, object)?;
                let offset = b.emit(Op::PayloadOffset, Type::I64, &[], 0)?;
                b.emit(Op::Load, ty.unboxed(), &[object, offset], 0)?
            }
            _ if args.iter().any(|&arg| self.old.ty(arg).is_box()) => self.copy_with_objects(b, value, ty)?,
            _ => self.rewriter.copy(b, value)?,
        };
        self.rewriter.set(value, new);
        Ok(())
    }

    /// Boxes among its operands escape, and those in its state are made only on the way out.
    fn copy_with_objects(&mut self, b: &mut Builder, value: Value, ty: Type) -> Result<Value> {
        let (old, args) = (self.old, self.old.args(value));
        for &arg in old.own_args(value).iter().filter(|&&arg| old.ty(arg).is_box()) {
            self.make(b, arg)?;
        }
        self.args.clear();
        for (position, &arg) in args.iter().enumerate() {
            let mut new = if old.ty(arg).is_box() { object(b, arg)? } else { self.rewriter.get(arg) };
            if position >= old.own_args(value).len()
                && let Some(origin) = self.names.origin(arg)
            {
                let imm = i64::from(arg.0) << 32 | i64::from(origin.vector_type);
                new = b.emit(Op::LazyBox, Type::I64, &[new, self.rewriter.get(arg)], imm)?;
            }
            self.args.try_push(new)?;
        }
        b.emit(old[value].op, ty, &self.args, old[value].imm)
    }

    /// Sees to it that `name` has an object.
    fn make(&mut self, b: &mut Builder, name: Value) -> Result {
        let Some(origin) = self.names.origin(name) else { return Ok(()) };
        let (missing, present, done) = (b.new_block(&[])?, b.new_block(&[])?, b.new_block(&[])?);
        let so_far = object(b, name)?;
        let is_missing = b.binary_const(Op::Eq, so_far, 0)?;
        b.branch(is_missing, missing, present)?;
        b.start(missing);
        let made = allocate(b, self.rewriter.get(name), origin.vector_type, origin.site)?;
        set_object(b, name, made)?;
        b.jump(done, &[])?;
        b.start(present);
        b.jump(done, &[])?;
        b.start(done);
        Ok(())
    }

    fn end(&mut self, b: &mut Builder, block: Block) -> Result {
        let (old, end) = (self.old, self.old[block].terminator);
        match *old.successors(block) {
            [] => self.copy(b, end),
            [to] => {
                self.pass_objects(b, block, to)?;
                let to = self.rewriter.target(b, to, old.params(to).iter().map(|&param| old.ty(param).unboxed()))?;
                b.jump(to, self.rewriter.map(old.args(end))?)
            }
            _ => self.rewriter.copy_terminator(b, block),
        }
    }

    /// All objects are read before any is set, since a parameter may be passed to another of its own block.
    fn pass_objects(&mut self, b: &mut Builder, from: Block, to: Block) -> Result {
        let old = self.old;
        for &arg in old.passed(from) {
            if self.names.is_made_on_edge(arg, from) {
                self.make(b, arg)?;
            }
        }
        self.args.clear();
        for &arg in old.passed(from).iter().filter(|&&arg| old.ty(arg).is_box()) {
            self.args.try_push(object(b, arg)?)?;
        }
        let params = old.params(to).iter().filter(|&&param| old.ty(param).is_box());
        params.zip(&self.args).try_for_each(|(&param, &object)| set_object(b, param, object))
    }
}

fn object(b: &mut Builder, name: Value) -> Result<Value> {
    b.append(Op::GetVar, Type::I64, &[], name.0.into())
}

fn set_object(b: &mut Builder, name: Value, object: Value) -> Result {
    b.append(Op::SetVar, Type::VOID, &[object], name.0.into()).map(drop)
}

/// A box that is not made has only one name that is ever compared, so it is the same as no other.
fn same(b: &mut Builder, left: Value, right: Value) -> Result<Value> {
    if left == right {
        return b.make_const(Type::BOOL, 1);
    }
    let (left, right) = (object(b, left)?, object(b, right)?);
    let (is_equal, is_made) = (b.binary(Op::Eq, left, right)?, b.binary_const(Op::Ne, left, 0)?);
    b.binary(Op::And, is_equal, is_made)
}

fn allocate(b: &mut Builder, vector: Value, vector_type: u16, site: Site) -> Result<Value> {
    let exit = Exit { status: Status::OutOfMemory, site, number: vector_type, state_at: 0 };
    let object = b.emit(Op::Allocate, Type::I64, &[], exit.pack())?;
    let offset = b.emit(Op::PayloadOffset, Type::I64, &[], 0)?;
    b.emit(Op::Store, Type::VOID, &[object, offset, vector], 0)?;
    Ok(object)
}
