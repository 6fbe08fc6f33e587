//! Tokens to nodes. What a recursive parser keeps on the machine's stack, this one keeps in `frames`.

mod expression;
mod statement;

use super::MAX_NESTING;
use super::diagnostic::Span;
use super::lexer::{Lexer, Token};
use super::syntax::{Kind, Node};
use crate::arena::Vec;
use crate::error::Result;

/// What the grammar allows next.
#[derive(Clone, Copy)]
enum Next {
    Statement,
    Operand,
    Operator,
    Nothing,
}

/// A construct that has begun and not ended.
#[derive(Clone, Copy)]
pub(super) enum Frame {
    /// An operator that waits for its right operand, and its precedence.
    Operator(Node, u8),
    Parentheses,
    /// A `Call`, a `List` or a `Slice`, and how many expressions it has so far.
    Arguments(Node, u32),
    /// A `Load` or a `Subscript`.
    Index(Node),

    /// An expression that begins a statement here.
    Statement(Span),
    /// The last expression of a statement, which this node ends.
    Last(Node),
    IfTest(If),
    WhileTest(Node),
    ForFirst(Node),
    ForLast(Node),
    ForStep(Node),

    Body,
    Block,
    Arm(If),
    Loop,
}

#[derive(Clone, Copy)]
pub(super) struct If {
    /// Where its `If` node is.
    node: u32,
    /// It stands where an operand must, and not at the start of a statement.
    is_operand: bool,
    /// This is the arm after the last `else`.
    is_last: bool,
    /// The first value that an arm has ended with.
    value: Option<Span>,
}

impl Frame {
    fn is_nesting(self) -> bool {
        use Frame::*;
        matches!(self, Parentheses | Arguments(..) | Index(_) | Body | Block | Arm(_) | Loop)
    }
}

struct Parser<'p, 'd, 't, 'a> {
    tokens: Lexer<'p, 'd, 't>,
    nodes: &'p mut Vec<'a, Node>,
    frames: &'p mut Vec<'a, Frame>,
    depth: usize,
    has_result: bool,
}

/// Appends the nodes of the body that `tokens` is at.
pub(super) fn parse<'a>(
    tokens: Lexer,
    has_result: bool,
    nodes: &mut Vec<'a, Node>,
    frames: &mut Vec<'a, Frame>,
) -> Result {
    let mut parser = Parser { tokens, nodes, frames, depth: 0, has_result };
    let mut next = parser.open_block(Frame::Body)?;
    loop {
        next = match next {
            Next::Statement => parser.statement()?,
            Next::Operand => parser.operand()?,
            Next::Operator => parser.operator()?,
            Next::Nothing => return Ok(()),
        }
    }
}

fn node(kind: Kind, token: Token) -> Node {
    Node { kind, span: token.span, line: token.line }
}

impl Parser<'_, '_, '_, '_> {
    #[inline]
    fn emit(&mut self, node: Node) -> Result {
        Ok(self.nodes.try_push(node)?)
    }

    /// Takes the next token, and emits a node in its place.
    #[inline]
    fn emit_next(&mut self, kind: Kind) -> Result {
        self.emit(node(kind, self.tokens.next))?;
        self.tokens.advance()
    }

    /// Emits a node that has no token of its own, and so stands at the next one.
    fn mark(&mut self, kind: Kind) -> Result {
        self.emit(node(kind, self.tokens.next))
    }

    /// Begins a construct that goes on with an expression.
    #[inline]
    fn push(&mut self, frame: Frame) -> Result<Next> {
        self.depth += usize::from(frame.is_nesting());
        if self.depth > MAX_NESTING {
            let message = format_args!("brackets and blocks may nest {MAX_NESTING} deep, and these go deeper");
            return Err(self.tokens.source.too_large(self.tokens.previous, message));
        }
        self.frames.try_push(frame)?;
        Ok(Next::Operand)
    }

    #[inline]
    fn pop(&mut self) -> Frame {
        let frame = self.frames.pop().unwrap_or(Frame::Body);
        self.depth -= usize::from(frame.is_nesting());
        frame
    }
}
