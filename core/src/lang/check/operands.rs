//! The stack of operands, and how literals get their types.
//!
//! An expression made only of literals without suffixes is *open*. Its nodes wait in `unsettled` until the context
//! names a type. Operands are settled from the top of the stack down, so each one's nodes are the last in that list.

use super::Checker;
use crate::build::{Rule, Type};
use crate::error::{Error, Result};
use crate::lang::diagnostic::{Span, invalid};
use crate::lang::literal::Literal;
use crate::lang::syntax::{Kind, Node};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum What {
    Typed(Type),
    /// With the type that it takes if no context names one.
    Open(Type),
    /// The call of a function without a result.
    Nothing,
    Raw,
    /// This many constant lanes.
    List(usize),
}

impl From<Type> for What {
    fn from(ty: Type) -> What {
        What::Typed(ty)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub what: What,
    pub span: Span,
    /// Its last node.
    pub node: u32,
    /// Where its nodes start in `unsettled`.
    first_unsettled: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Unsettled {
    node: u32,
    /// For a shift the type of its count, and for a `select` that of its condition.
    other: Type,
}

impl<'t> Checker<'_, '_, 't> {
    /// The operand that has `depth` others above it.
    #[inline]
    pub(super) fn operand(&self, depth: usize) -> Operand {
        self.operands[self.operands.len() - 1 - depth]
    }

    pub(super) fn discard(&mut self, count: usize) {
        self.operands.truncate(self.operands.len() - count);
    }

    /// The text of the top `count` operands and of `span`.
    #[inline]
    pub(super) fn extent(&self, count: usize, span: Span) -> Span {
        if count == 0 { span } else { span.with(self.operand(count - 1).span).with(self.operand(0).span) }
    }

    /// Replaces the top `count` operands with the result of the node at `span`.
    #[inline]
    pub(super) fn replace(&mut self, count: usize, what: impl Into<What>, span: Span) -> Result {
        let first_unsettled =
            if count == 0 { self.unsettled.len() as u32 } else { self.operand(count - 1).first_unsettled };
        let result =
            Operand { what: what.into(), span: self.extent(count, span), node: self.at as u32, first_unsettled };
        self.discard(count);
        Ok(self.operands.try_push(result)?)
    }

    /// Leaves the current node to be checked when the operand that it is part of is settled.
    pub(super) fn postpone(&mut self, other: Type) -> Result {
        Ok(self.unsettled.try_push(Unsettled { node: self.at as u32, other })?)
    }

    fn literal(&self, node: Node) -> Option<Result<Literal<'t>>> {
        let Kind::Number { digits, is_negative } = node.kind else { return None };
        Some(Literal::read(self.source, digits, is_negative))
    }

    pub(super) fn number(&mut self, nodes: &mut [Node]) -> Result {
        let node = nodes[self.at];
        let literal = self.literal(node).ok_or(crate::lang::UNBALANCED)??;
        if let Some(ty) = literal.suffix {
            nodes[self.at].kind = self.constant(&literal, ty, node.span)?;
            return self.replace(0, ty, node.span);
        }
        self.replace(0, What::Open(if literal.is_float { Type::F64 } else { Type::I64 }), node.span)?;
        self.postpone(Type::I64)
    }

    fn constant(&self, literal: &Literal, ty: Type, span: Span) -> Result<Kind> {
        let text = self.source.quote(span);
        let bits = match ty {
            _ if ty.is_float() => literal.float_bits(ty.lane_bits(), self.arena)?,
            _ if ty.is_int() && !literal.is_float => literal.integer_bits(ty.lane_bits(), ty.is_signed()),
            _ if ty.is_int() => {
                return Err(invalid!(self.source, span, "{text} is a float, and `{ty}` is needed: convert with `as`"));
            }
            _ if ty.is_bool() => {
                return Err(invalid!(self.source, span, "expected `{ty}`, found {text}: write `true` or `false`"));
            }
            _ => return Err(invalid!(self.source, span, "expected `{ty}`, found the number {text}")),
        };
        let fix = match literal.integer() {
            Some(value) if ty.is_signed() && value >> ty.lane_bits() == 0 => {
                "; as a bit pattern, give it an unsigned suffix"
            }
            _ => "",
        };
        let bits = bits.ok_or_else(|| invalid!(self.source, span, "{text} does not fit in `{}`{fix}", ty.element()))?;
        Ok(Kind::Constant(ty, bits))
    }

    /// The type of an operand, which if it is open takes `wanted`, or else its default.
    #[inline]
    pub(super) fn settle(&mut self, nodes: &mut [Node], depth: usize, wanted: Option<Type>) -> Result<Type> {
        let operand = self.operand(depth);
        match operand.what {
            What::Typed(ty) => Ok(ty),
            What::Open(default) => self.settle_open(nodes, operand, wanted.unwrap_or(default)),
            _ => Err(self.no_value(operand)),
        }
    }

    fn settle_open(&mut self, nodes: &mut [Node], operand: Operand, ty: Type) -> Result<Type> {
        for &Unsettled { node, other } in &self.unsettled[operand.first_unsettled as usize..] {
            let node = &mut nodes[node as usize];
            if let Some(literal) = self.literal(*node) {
                node.kind = self.constant(&literal?, ty, node.span)?;
            } else if let Kind::Apply(op, count) = node.kind {
                let types = match op.rule() {
                    Rule::Shift => [ty, other, other],
                    Rule::Select => [other, ty, ty],
                    _ => [ty; 3],
                };
                self.result_type(op, &types[..count as usize], node.span)?;
            }
        }
        self.unsettled.truncate(operand.first_unsettled as usize);
        Ok(ty)
    }

    #[cold]
    fn no_value(&self, operand: Operand) -> Error {
        let cause = match operand.what {
            What::Raw => "`raw` is not a value: write `raw.i32@[address]`",
            What::List(_) => "there are no arrays: a list gives the lanes of `shuffle`, and data lives in a `seg`",
            _ => "this call has no result",
        };
        invalid!(self.source, operand.span, "{cause}")
    }

    /// What the operands at these depths are together: the first type among them, or else open.
    #[inline]
    pub(super) fn common(&self, depths: core::ops::Range<usize>) -> Result<What> {
        let mut default = Type::I64;
        for operand in depths.rev().map(|depth| self.operand(depth)) {
            match operand.what {
                What::Typed(_) => return Ok(operand.what),
                What::Open(Type::I64) => {}
                What::Open(float) => default = float,
                _ => return Err(self.no_value(operand)),
            }
        }
        Ok(What::Open(default))
    }

    #[inline]
    pub(super) fn expect(&mut self, nodes: &mut [Node], depth: usize, wanted: Type) -> Result {
        let found = self.settle(nodes, depth, Some(wanted))?;
        if found == wanted { Ok(()) } else { Err(self.mismatch(self.operand(depth).span, wanted, found)) }
    }

    #[cold]
    fn mismatch(&self, span: Span, wanted: Type, found: Type) -> Error {
        let fix = match (wanted, found) {
            _ if found.can_cast(wanted) => format_args!(": convert it with `as {wanted}`"),
            (Type::BOOL, _) if found.is_vector() => format_args!(": use `any`, `all`, `select`, `&` or `|` on masks"),
            (Type::BOOL, _) if found.is_number() => format_args!(": compare it, as in `x != 0`"),
            _ if wanted.is_vector() && wanted.element() == found => format_args!(": write `{wanted}(x)` for all lanes"),
            _ if found.boxed() == Some(wanted) => format_args!(": write `box(v)`"),
            _ if wanted.boxed() == Some(found) => format_args!(": write `unbox(b)`"),
            _ => format_args!(""),
        };
        invalid!(self.source, span, "expected `{wanted}`, found `{found}`{fix}")
    }

    /// Settles an operand that may have any scalar integer type.
    #[inline]
    pub(super) fn expect_integer(&mut self, nodes: &mut [Node], depth: usize, role: &str) -> Result {
        match self.settle(nodes, depth, None)? {
            found if found.is_scalar_int() => Ok(()),
            found => Err(invalid!(self.source, self.operand(depth).span, "{role} must be an integer, not `{found}`")),
        }
    }

    /// The value of an operand that must be an integer literal. Its node is then spent.
    pub(super) fn immediate(&mut self, nodes: &mut [Node], depth: usize, role: &str) -> Result<i64> {
        let operand = self.operand(depth);
        let node = operand.node as usize;
        if !matches!(nodes[node].kind, Kind::Number { .. } | Kind::Constant(..)) {
            return Err(invalid!(self.source, operand.span, "{role} must be an integer literal"));
        }
        self.expect_integer(nodes, depth, role)?;
        match core::mem::replace(&mut nodes[node].kind, Kind::Nothing) {
            Kind::Constant(ty, value) if value >= 0 || ty.is_signed() => Ok(value),
            _ => Err(invalid!(self.source, operand.span, "{role} must fit in `i64`")),
        }
    }
}
