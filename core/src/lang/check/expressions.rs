//! Operators, casts and accesses.

use core::fmt::{self, Display, Formatter};

use super::Checker;
use super::operands::What;
use crate::build::{Indexing, Op, Rule, Type};
use crate::error::{Error, Result};
use crate::lang::diagnostic::{Span, invalid};
use crate::lang::syntax::{Access, Kind, Node};

impl Checker<'_, '_, '_> {
    pub(super) fn apply(&mut self, nodes: &mut [Node], op: Op, count: usize) -> Result {
        let (span, rule) = (nodes[self.at].span, op.rule());
        self.expect_arguments(span, op.arity(), count)?;
        if rule == Rule::Order
            && let Kind::Apply(left, _) = nodes[self.operand(1).node as usize].kind
            && left.rule() == Rule::Order
        {
            return Err(invalid!(self.source, span, "comparisons do not chain: write `a < b && b < c`"));
        }
        // The depths of the operands that share one type.
        let alike = match rule {
            Rule::Shift => 1..2,
            Rule::Select => 0..2,
            Rule::CheckIndex | Rule::Slice => 0..0,
            _ => 0..count,
        };
        let shared = match self.common(alike.clone())? {
            What::Open(default) if keeps_type(rule) => return self.stay_open(nodes, rule, count, default),
            What::Open(ty) | What::Typed(ty) => Some(ty),
            _ => None,
        };
        let mut types = [Type::I64; 3];
        for depth in 0..count {
            types[count - 1 - depth] = self.settle(nodes, depth, shared.filter(|_| alike.contains(&depth)))?;
        }
        match op.result_type(&types[..count]) {
            Ok(ty) => self.replace(count, ty, span),
            Err(error) => Err(self.explain_operands(nodes, op, &types[..count], error)),
        }
    }

    fn stay_open(&mut self, nodes: &mut [Node], rule: Rule, count: usize, default: Type) -> Result {
        let other = match (rule, self.operand(count - 1).what) {
            (Rule::Shift, _) => self.settle(nodes, 0, None)?,
            (Rule::Select, What::Typed(condition)) => condition,
            _ => Type::I64,
        };
        let default = if matches!(rule, Rule::Floats(_)) { Type::F64 } else { default };
        self.replace(count, What::Open(default), nodes[self.at].span)?;
        self.postpone(other)
    }

    pub(super) fn result_type(&self, op: Op, types: &[Type], span: Span) -> Result<Type> {
        op.result_type(types).map_err(|error| self.wrong_operands(op, types, span, error))
    }

    fn wrong_operands(&self, op: Op, types: &[Type], span: Span, cause: impl Display) -> Error {
        invalid!(self.source, span, "`{}` cannot take {}: {cause}", op.name(), Types(types))
    }

    /// Says more than the builder's rule can, from how the operands were written.
    #[cold]
    fn explain_operands(&self, nodes: &[Node], op: Op, types: &[Type], error: Error) -> Error {
        let span = self.extent(types.len(), nodes[self.at].span);
        let left = nodes[self.operand(types.len() - 1).node as usize].kind;
        match *types {
            [a, b] | [b, a] if a != b && a.is_vector() && a.element() == b => {
                self.wrong_operands(op, types, span, format_args!("write `{a}(x)` to put a scalar in all lanes"))
            }
            [a, b] if a != b && a.can_cast(b) && matches!(left, Kind::Get(_)) && matches!(a, Type::I64 | Type::F64) => {
                let fix = format_args!("convert one with `as`, or declare the variable as `{b}`");
                self.wrong_operands(op, types, span, fix)
            }
            [a, ..] if a.is_box() && op.rule() != Rule::Equality && op != Op::Same => {
                self.wrong_operands(op, types, span, "write `unbox(b)` for a box's vector")
            }
            _ => self.wrong_operands(op, types, span, error),
        }
    }

    pub(super) fn cast(&mut self, nodes: &mut [Node], to: Type) -> Result {
        let (span, from) = (nodes[self.at].span, self.settle(nodes, 0, None)?);
        let fix = match (from, to) {
            _ if from.can_cast(to) => return self.replace(1, to, span),
            _ if from.is_number() && to.is_bool() => "compare it, as in `x != 0`",
            _ if from.is_bool() && to.is_float() => "go through an integer, as in `b as i32 as f32`",
            (Type::SEG, _) => "its base is `s.address`",
            _ => "it takes numbers to numbers and `bool` to integers, and keeps the number of lanes",
        };
        Err(invalid!(self.source, self.extent(1, span), "`as` cannot convert `{from}` to `{to}`: {fix}"))
    }

    pub(super) fn count(&mut self, nodes: &mut [Node], ty: Type) -> Result {
        let span = nodes[self.at].span;
        self.expect_storable(ty, span)?;
        self.expect(nodes, 0, Type::SEG)?;
        self.replace(1, Type::I64, span)
    }

    fn expect_storable(&self, ty: Type, span: Span) -> Result {
        match ty.is_number() {
            true => Ok(()),
            false => Err(invalid!(self.source, span, "memory holds numbers and their vectors, not `{ty}`")),
        }
    }

    pub(super) fn access(&mut self, nodes: &mut [Node], access: Access) -> Result {
        let Node { kind, span, .. } = nodes[self.at];
        self.expect_storable(access.ty, span)?;
        if let Kind::Store(_) = kind {
            self.expect(nodes, 0, access.ty)?;
            self.discard(1);
        }
        self.expect_integer(nodes, 0, "an index")?;
        let access = Access { is_raw: self.operand(1).what == What::Raw, ..access };
        if !access.is_raw {
            self.expect(nodes, 1, Type::SEG)?;
        } else if access.indexing == Indexing::Element {
            return Err(invalid!(self.source, span, "`raw` takes an address: write `raw.{}@[address]`", access.ty));
        }
        nodes[self.at].kind = match kind {
            Kind::Load(_) => self.replace(2, access.ty, span).map(|()| Kind::Load(access))?,
            Kind::Fetch(_) => self.replace(0, access.ty, self.extent(2, span)).map(|()| Kind::Fetch(access))?,
            _ => {
                self.discard(2);
                Kind::Store(access)
            }
        };
        Ok(())
    }

    pub(super) fn subscript(&mut self, nodes: &mut [Node]) -> Result {
        let span = self.extent(2, nodes[self.at].span);
        let ty = match self.operand(1).what {
            What::Typed(ty) if ty.is_vector() => ty,
            What::Typed(Type::SEG) => {
                return Err(invalid!(
                    self.source,
                    span,
                    "a segment has no element type of its own: name one, as in `s.i32[k]`"
                ));
            }
            What::Raw => return Err(invalid!(self.source, span, "name the type to read: write `raw.i32@[address]`")),
            _ => return Err(invalid!(self.source, span, "only a vector has lanes; memory is read as `s.i32[k]`")),
        };
        let lane = self.immediate(nodes, 0, "a lane")?;
        if !(0..ty.lanes().into()).contains(&lane) {
            return Err(invalid!(self.source, self.operand(0).span, "the lanes of `{ty}` are 0 to {}", ty.lanes() - 1));
        }
        nodes[self.at].kind = Kind::Extract(lane as u32);
        self.replace(2, ty.element(), span)
    }

    /// The right operand is like the one arm of an `if`.
    pub(super) fn shortcut(&mut self, nodes: &mut [Node]) -> Result {
        self.expect(nodes, 0, Type::BOOL)?;
        self.begin_if(false, nodes[self.at].span)
    }

    pub(super) fn logic(&mut self, nodes: &mut [Node]) -> Result {
        self.expect(nodes, 0, Type::BOOL)?;
        self.is_reachable = self.choices.pop().is_some_and(|choice| choice.is_test_reachable);
        self.replace(2, Type::BOOL, nodes[self.at].span)
    }
}

/// Whether the result has the type of the operands that are alike.
fn keeps_type(rule: Rule) -> bool {
    matches!(rule, Rule::Numbers(_) | Rule::Ints(_) | Rule::Floats(_) | Rule::Bits(_) | Rule::Shift | Rule::Select)
}

struct Types<'a>(&'a [Type]);

impl Display for Types<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            [a, b, c] => write!(f, "`{a}`, `{b}` and `{c}`"),
            [a, b] => write!(f, "`{a}` and `{b}`"),
            types => types.iter().try_for_each(|ty| write!(f, "`{ty}`")),
        }
    }
}
