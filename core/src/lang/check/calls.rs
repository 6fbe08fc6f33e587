//! All that is written `name(..)`.

use super::Checker;
use super::operands::What;
use crate::build::{MAX_STATE, Op, Type};
use crate::error::{Error, Result};
use crate::lang::diagnostic::{Span, invalid};
use crate::lang::items::ItemKind;
use crate::lang::recursion::Call;
use crate::lang::syntax::{Kind, Node};

#[derive(Clone, Copy)]
enum Builtin {
    Operation(Op),
    Construct(Type),
    Shuffle,
    State,
    Guard,
}

fn builtin(name: &str) -> Option<Builtin> {
    match name {
        "shuffle" => Some(Builtin::Shuffle),
        "state" => Some(Builtin::State),
        "guard" => Some(Builtin::Guard),
        _ => Op::from_name(name).map(Builtin::Operation).or_else(|| Type::from_name(name).map(Builtin::Construct)),
    }
}

impl Checker<'_, '_, '_> {
    /// A function hides the builtin of its name, except in its own body, where it could not be meant.
    pub(super) fn call(&mut self, nodes: &mut [Node], count: usize, closer: Span) -> Result {
        let span = nodes[self.at].span;
        let name = self.source.word(span);
        let item = self.file.find(name.as_bytes()).filter(|&item| self.file.items[item].kind != ItemKind::Segment);
        let builtin = if item.is_none_or(|item| item == self.function) { builtin(name) } else { None };
        nodes[self.at].kind = match (builtin, item) {
            (Some(Builtin::Operation(op)), _) => self.apply(nodes, op, count).map(|()| Kind::Apply(op, count as u32)),
            (Some(Builtin::Construct(ty)), _) => self.construct(nodes, ty, count, span),
            (Some(Builtin::Shuffle), _) => self.shuffle(nodes, count, span),
            (Some(Builtin::State), _) => self.state(nodes, count, span),
            (Some(Builtin::Guard), _) => self.guard(nodes, count, span),
            (None, Some(item)) => self.call_item(nodes, item, count, span),
            (None, None) => Err(self.unknown_function(span)),
        }?;
        self.replace(1, self.operand(0).what, closer)
    }

    #[inline]
    pub(super) fn expect_arguments(&self, name: Span, wanted: usize, found: usize) -> Result {
        if wanted == found {
            return Ok(());
        }
        let (quoted, plural) = (self.source.quote(name), if wanted == 1 { "" } else { "s" });
        Err(invalid!(self.source, name, "{quoted} takes {wanted} argument{plural}, not {found}"))
    }

    #[cold]
    fn unknown_function(&self, span: Span) -> Error {
        let name = self.source.word(span);
        let plain = name.strip_suffix('f').unwrap_or(name);
        let fix = match Op::from_name(plain).or_else(|| plain.strip_prefix('f').and_then(Op::from_name)) {
            Some(op) => format_args!("write `{}`, for any type", op.name()),
            None if name == "len" => format_args!("write `s.len` for bytes, or `s.i32.len` for elements"),
            None if name == "assert" => format_args!("write `guard(condition);`"),
            None => format_args!("define it, or declare a host's with `extern fn`"),
        };
        invalid!(self.source, span, "there is no function {}: {fix}", self.source.quote(span))
    }

    fn call_item(&mut self, nodes: &mut [Node], callee: usize, count: usize, span: Span) -> Result<Kind> {
        let item = &self.file.items[callee];
        self.expect_arguments(span, item.parameters.len(), count)?;
        for (depth, parameter) in item.parameters.iter().rev().enumerate() {
            self.expect(nodes, depth, parameter.ty)?;
        }
        self.calls.try_push(Call { caller: self.function, callee, span })?;
        self.replace(count, item.result.map_or(What::Nothing, What::Typed), span)?;
        Ok(Kind::CallItem(callee as u32))
    }

    fn construct(&mut self, nodes: &mut [Node], ty: Type, count: usize, span: Span) -> Result<Kind> {
        if !ty.is_vector() {
            return Err(invalid!(self.source, span, "a conversion follows its operand: write `x as {ty}`"));
        }
        if count != 1 && count != ty.lanes() as usize {
            return Err(invalid!(self.source, span, "`{ty}` takes 1 argument or {}, not {count}", ty.lanes()));
        }
        if ty.is_bool() && count == 1 && self.operand(0).what != What::Typed(Type::BOOL) {
            self.expect_integer(nodes, 0, "the bits of a mask")?;
        } else {
            (0..count).try_for_each(|depth| self.expect(nodes, depth, ty.element()))?;
        }
        self.replace(count, ty, span)?;
        Ok(Kind::Construct(ty, count as u32))
    }

    /// Its lanes are judged by `shuffle`, which finds them just before itself.
    pub(super) fn list(&mut self, nodes: &mut [Node], count: usize) -> Result {
        for depth in 0..count {
            let lane = self.immediate(nodes, depth, "a lane")?;
            nodes[self.operand(depth).node as usize].kind = Kind::Lane(lane.try_into().unwrap_or(u32::MAX));
        }
        nodes[self.at].kind = Kind::Nothing;
        self.replace(count, What::List(count), nodes[self.at].span)
    }

    fn shuffle(&mut self, nodes: &mut [Node], count: usize, span: Span) -> Result<Kind> {
        self.expect_arguments(span, 3, count)?;
        let (What::Typed(ty), What::List(lanes)) = (self.common(1..3)?, self.operand(0).what) else {
            return Err(invalid!(
                self.source,
                span,
                "write `shuffle(a, b, [0, 4, 1, 5])`: two vectors and a list of lanes"
            ));
        };
        (1..3).try_for_each(|depth| self.expect(nodes, depth, ty))?;
        if !ty.is_vector() {
            return Err(invalid!(self.source, self.operand(2).span, "`shuffle` takes vectors, not `{ty}`"));
        }
        let is_outside = |node: &&Node| matches!(node.kind, Kind::Lane(lane) if lane >= 2 * ty.lanes());
        if let Some(lane) = nodes[self.at - 1 - lanes..self.at].iter().find(is_outside) {
            return Err(invalid!(self.source, lane.span, "the lanes of two `{ty}` are 0 to {}", 2 * ty.lanes() - 1));
        }
        let Some(result) = Type::vector(ty.scalar(), lanes as u32) else {
            let (span, element) = (self.operand(0).span, ty.element());
            return Err(invalid!(self.source, span, "{lanes} lanes of `{element}` do not make 128, 256 or 512 bits"));
        };
        self.replace(3, result, span).map(|()| Kind::Shuffle)
    }

    fn state(&mut self, nodes: &mut [Node], count: usize, span: Span) -> Result<Kind> {
        let Some(values) = count.checked_sub(1) else {
            return Err(invalid!(self.source, span, "`state` takes an ID above 0, then the values"));
        };
        if values > MAX_STATE {
            return Err(self.source.too_large(span, format_args!("a state may have {MAX_STATE} values")));
        }
        for depth in 0..values {
            let ty = self.settle(nodes, depth, None)?;
            if !ty.is_word() {
                return Err(invalid!(
                    self.source,
                    self.operand(depth).span,
                    "a state holds scalars and boxes, not `{ty}`"
                ));
            }
        }
        let (id, first) = (self.immediate(nodes, values, "the ID of a state")?, self.operand(values));
        let Some(id) = u32::try_from(id).ok().filter(|&id| id > 0) else {
            return Err(invalid!(self.source, first.span, "the ID of a state must be from 1 to {}", u32::MAX));
        };
        let before = &mut nodes[first.node as usize - 1].kind;
        let polls = matches!(before, Kind::Poll);
        if polls {
            *before = Kind::Nothing;
        }
        self.replace(count, What::Nothing, span)?;
        Ok(Kind::State { id, count: values as u32, polls })
    }

    /// `guard(a && b)` becomes `guard(a); guard(b)`, which leaves in the same cases, and which loops can hoist.
    fn guard(&mut self, nodes: &mut [Node], count: usize, span: Span) -> Result<Kind> {
        self.expect_arguments(span, 1, count)?;
        self.expect(nodes, 0, Type::BOOL)?;
        let mut end = self.at;
        while let Kind::Logic { decided_by: false, shortcut } = nodes[end - 1].kind {
            nodes[end - 1].kind = Kind::Nothing;
            end = shortcut as usize;
            nodes[end] = Node { kind: Kind::Guard, ..nodes[self.at] };
        }
        self.replace(1, What::Nothing, span).map(|()| Kind::Guard)
    }
}
