//! Statements, and which places can be reached.

use super::Checker;
use super::operands::What;
use crate::build::Type;
use crate::error::Result;
use crate::lang::UNBALANCED;
use crate::lang::diagnostic::{Span, invalid};
use crate::lang::syntax::{Kind, Node, WRITTEN_STEP};

/// An `if` that has not ended.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    keyword: Span,
    is_value: bool,
    pub is_test_reachable: bool,
    /// The current arm has a test, so it may be passed by.
    is_tested: bool,
    has_yielded: bool,
    /// How many arms have left a value on the stack.
    values: usize,
    is_end_reachable: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    is_start_reachable: bool,
    can_end: bool,
}

impl Checker<'_, '_, '_> {
    pub(super) fn let_statement(&mut self, nodes: &mut [Node], declared: Option<Type>) -> Result {
        let ty = match declared {
            Some(ty) => self.expect(nodes, 0, ty).map(|()| ty)?,
            None => self.settle(nodes, 0, None)?,
        };
        self.discard(1);
        self.declare(nodes[self.at].span, ty)
    }

    pub(super) fn assign(&mut self, nodes: &mut [Node]) -> Result {
        let span = nodes[self.at].span;
        let variable = *self.variables.get(self.source.text(span)).ok_or_else(|| self.unknown_variable(span))?;
        let (Kind::Let { is_assigned, .. } | Kind::Parameter { is_assigned, .. }) =
            &mut nodes[variable.node as usize].kind
        else {
            return Err(invalid!(self.source, span, "the counter of a `for` is read-only: use `step`, or `while`"));
        };
        *is_assigned = true;
        nodes[self.at].kind = Kind::Set(variable.number);
        self.take(nodes, variable.ty)
    }

    fn take(&mut self, nodes: &mut [Node], ty: Type) -> Result {
        self.expect(nodes, 0, ty).map(|()| self.discard(1))
    }

    pub(super) fn drop_value(&mut self, nodes: &mut [Node]) -> Result {
        match self.operand(0).what {
            What::Nothing => nodes[self.at].kind = Kind::Nothing,
            _ => _ = self.settle(nodes, 0, None)?,
        }
        self.discard(1);
        Ok(())
    }

    pub(super) fn return_statement(&mut self, nodes: &mut [Node], has_value: bool) -> Result {
        self.is_reachable = false;
        match (self.file.items[self.function].result, has_value) {
            (None, false) => Ok(()),
            (Some(ty), true) => self.take(nodes, ty),
            (Some(ty), false) => {
                Err(invalid!(self.source, nodes[self.at].span, "this `return` needs a value of type `{ty}`"))
            }
            (None, true) => {
                let (ty, span) = (self.settle(nodes, 0, None)?, self.operand(0).span);
                Err(invalid!(self.source, span, "the function has no result: write `-> {ty}` after its parameters"))
            }
        }
    }

    pub(super) fn leave_iteration(&mut self, node: Node) -> Result {
        let Some(innermost) = self.loops.last_mut() else {
            return Err(invalid!(self.source, node.span, "{} is not inside a loop", self.source.quote(node.span)));
        };
        innermost.can_end |= matches!(node.kind, Kind::Break);
        self.is_reachable = false;
        Ok(())
    }

    pub(super) fn begin_if(&mut self, is_value: bool, keyword: Span) -> Result {
        Ok(self.choices.try_push(Choice {
            keyword,
            is_value,
            is_test_reachable: self.is_reachable,
            is_tested: false,
            has_yielded: false,
            values: 0,
            is_end_reachable: false,
        })?)
    }

    pub(super) fn then(&mut self, nodes: &mut [Node]) -> Result {
        let choice = self.choices.last_mut().ok_or(UNBALANCED)?;
        (choice.is_test_reachable, choice.is_tested) = (self.is_reachable, true);
        self.take(nodes, Type::BOOL)
    }

    pub(super) fn yield_value(&mut self) -> Result {
        self.choices.last_mut().ok_or(UNBALANCED)?.has_yielded = true;
        Ok(())
    }

    /// Goes on where the arm's test has failed.
    pub(super) fn end_arm(&mut self, nodes: &[Node]) -> Result {
        let choice = self.choices.last_mut().ok_or(UNBALANCED)?;
        if choice.is_value && self.is_reachable && !choice.has_yielded {
            let brace = nodes[self.at - 1].span;
            return Err(invalid!(self.source, brace, "this `if` is a value, so each arm ends with one, without a `;`"));
        }
        choice.values += usize::from(choice.has_yielded);
        choice.is_end_reachable |= self.is_reachable;
        self.is_reachable = choice.is_tested && choice.is_test_reachable;
        (choice.is_tested, choice.has_yielded) = (false, false);
        Ok(())
    }

    pub(super) fn end_if(&mut self, nodes: &mut [Node]) -> Result {
        self.end_arm(nodes)?;
        let choice = self.choices.pop().ok_or(UNBALANCED)?;
        self.is_reachable |= choice.is_end_reachable;
        if !choice.is_value {
            return Ok(());
        }
        if choice.values == 0 {
            return Err(invalid!(self.source, choice.keyword, "this `if` is used as a value, but no arm gives one"));
        }
        let what = self.common(0..choice.values)?;
        if let What::Typed(ty) = what {
            (0..choice.values).try_for_each(|depth| self.expect(nodes, depth, ty))?;
        }
        self.replace(choice.values, what, choice.keyword.with(nodes[self.at].span))
    }

    pub(super) fn begin_while(&mut self, nodes: &mut [Node]) -> Result {
        self.take(nodes, Type::BOOL)?;
        let is_forever = matches!(nodes[self.at - 1].kind, Kind::Bool(true));
        if is_forever {
            (nodes[self.at - 1].kind, nodes[self.at].kind) = (Kind::Nothing, Kind::Forever);
        }
        self.begin_loop(!is_forever)
    }

    pub(super) fn begin_for(&mut self, nodes: &mut [Node], is_inclusive: bool, step: i64) -> Result {
        if step == WRITTEN_STEP {
            let step = self.immediate(nodes, 0, "a step")?;
            if step == 0 {
                return Err(invalid!(self.source, self.operand(0).span, "a step must not be 0"));
            }
            nodes[self.at].kind = Kind::For { is_inclusive, step };
            self.discard(1);
        }
        let (What::Typed(ty) | What::Open(ty)) = self.common(0..2)? else { return Err(UNBALANCED) };
        if !ty.is_scalar_int() {
            return Err(invalid!(self.source, self.extent(2, Span::NOWHERE), "a range is of integers, not `{ty}`"));
        }
        self.take(nodes, ty)?;
        self.take(nodes, ty)?;
        self.begin_loop(true)?;
        self.declare(nodes[self.at].span, ty)
    }

    fn begin_loop(&mut self, can_end: bool) -> Result {
        self.loops.try_push(Loop { is_start_reachable: self.is_reachable, can_end })?;
        self.open_scope()
    }

    pub(super) fn end_loop(&mut self) -> Result {
        self.is_reachable = self.loops.pop().is_some_and(|ended| ended.is_start_reachable && ended.can_end);
        self.close_scope()
    }
}
