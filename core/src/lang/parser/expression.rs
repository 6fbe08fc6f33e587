//! Expressions, by operator precedence.

use super::{Frame, Next, Parser, node};
use crate::build::{Indexing, Op, Type};
use crate::error::{Error, Result};
use crate::lang::diagnostic::invalid;
use crate::lang::items::{parse_type, unknown_type};
use crate::lang::lexer::{Kind as T, Token};
use crate::lang::syntax::{Access, Kind, Node};

/// The operator of a compound assignment takes all that follows it.
pub(super) const ASSIGNMENT: u8 = 0;
const OR: u8 = 1;
const AND: u8 = 2;
const CAST: u8 = 10;
const PREFIX: u8 = 11;

fn precedence(op: Op) -> u8 {
    match op {
        Op::Mul | Op::Div | Op::Rem => 9,
        Op::Add | Op::Sub => 8,
        Op::Shl | Op::Shr => 7,
        Op::And => 6,
        Op::Xor => 5,
        Op::Or => 4,
        _ => 3,
    }
}

impl Parser<'_, '_, '_, '_> {
    pub(super) fn operand(&mut self) -> Result<Next> {
        let token = self.tokens.next;
        let kind = match token.kind {
            T::Name => return self.name_or_call(),
            T::Number => Kind::Number { digits: token.span, is_negative: false },
            T::True | T::False => Kind::Bool(token.kind == T::True),
            T::Infix(Op::Sub) => return self.wait(Kind::Apply(Op::Neg, 1), PREFIX),
            T::Bang => return self.wait(Kind::Apply(Op::Not, 1), PREFIX),
            T::If => return self.begin_if(true),
            T::OpenParen => {
                self.tokens.advance()?;
                return self.push(Frame::Parentheses);
            }
            T::OpenBracket => {
                self.tokens.advance()?;
                return self.next_argument(node(Kind::List(0), token), 0);
            }
            _ => return Err(self.no_operand()),
        };
        self.emit_next(kind)?;
        Ok(Next::Operator)
    }

    fn name_or_call(&mut self) -> Result<Next> {
        let name = self.tokens.take()?;
        if self.tokens.eat(T::OpenParen)? {
            return self.next_argument(node(Kind::Call { count: 0, closer: name.span }, name), 0);
        }
        self.emit(node(Kind::Name, name))?;
        Ok(Next::Operator)
    }

    #[cold]
    fn no_operand(&self) -> Error {
        let (source, Token { kind, span, .. }) = (self.tokens.source, self.tokens.next);
        let previous = self.tokens.previous;
        match kind {
            _ if source.bytes[..previous.end as usize].ends_with(b"--") => {
                invalid!(source, previous, "there is no `--`: write `i -= 1;`")
            }
            T::Infix(Op::And | Op::Mul) if !source.text(previous).ends_with(b"*") => {
                invalid!(source, span, "there are no pointers or references: a `seg` is passed as it is")
            }
            T::Dot => invalid!(source, span, "a number starts with a digit, as `0.5` does"),
            _ => self.tokens.expected("an expression"),
        }
    }

    pub(super) fn operator(&mut self) -> Result<Next> {
        let token = self.tokens.next;
        match token.kind {
            T::Infix(op) => {
                self.reduce(precedence(op))?;
                self.wait(Kind::Apply(op, 2), precedence(op))
            }
            T::AndAnd | T::OrOr => {
                let (decided_by, precedence) = if token.kind == T::OrOr { (true, OR) } else { (false, AND) };
                self.reduce(precedence)?;
                self.mark(Kind::Shortcut { decided_by })?;
                self.wait(Kind::Logic { decided_by, shortcut: self.nodes.len() as u32 - 1 }, precedence)
            }
            T::As => {
                self.reduce(CAST)?;
                self.tokens.advance()?;
                let ty = parse_type(&mut self.tokens)?;
                self.emit(Node {
                    kind: Kind::Cast(ty),
                    span: token.span.with(self.tokens.previous),
                    line: token.line,
                })?;
                Ok(Next::Operator)
            }
            T::Dot => self.member(),
            T::OpenBracket => {
                self.tokens.advance()?;
                self.push(Frame::Index(node(Kind::Subscript, token)))
            }
            _ => {
                self.reduce(ASSIGNMENT)?;
                self.end_expression()
            }
        }
    }

    /// Takes an operator, which waits for its right operand.
    fn wait(&mut self, kind: Kind, precedence: u8) -> Result<Next> {
        let operator = node(kind, self.tokens.take()?);
        self.push(Frame::Operator(operator, precedence))
    }

    /// Emits the waiting operators that bind at least this tightly.
    #[inline]
    fn reduce(&mut self, at_least: u8) -> Result {
        while let Some(&Frame::Operator(operator, precedence)) = self.frames.last()
            && precedence >= at_least
        {
            self.frames.pop();
            match (operator.kind, self.nodes.last_mut()) {
                // The sign is part of a literal, so that -128 fits an i8.
                (Kind::Apply(Op::Neg, _), Some(Node { kind: Kind::Number { is_negative, .. }, span, .. }))
                    if !*is_negative =>
                {
                    (*is_negative, *span) = (true, operator.span.with(self.tokens.previous));
                }
                _ => self.emit(operator)?,
            }
        }
        Ok(())
    }

    /// Goes on with the construct whose expression has ended.
    fn end_expression(&mut self) -> Result<Next> {
        match self.pop() {
            Frame::Parentheses => self.close(T::CloseParen, "`)`").map(|()| Next::Operator),
            Frame::Index(access) => {
                self.close(T::CloseBracket, "`]`")?;
                self.emit(Node { span: access.span.with(self.tokens.previous), ..access })?;
                Ok(Next::Operator)
            }
            Frame::Arguments(call, count) => match self.tokens.eat(T::Comma)? {
                true => self.next_argument(call, count + 1),
                false => self.end_arguments(call, count + 1),
            },
            frame => self.continue_statement(frame),
        }
    }

    fn next_argument(&mut self, call: Node, count: u32) -> Result<Next> {
        match self.tokens.next.kind {
            T::CloseParen | T::CloseBracket => self.end_arguments(call, count),
            _ => self.push(Frame::Arguments(call, count)),
        }
    }

    fn end_arguments(&mut self, call: Node, count: u32) -> Result<Next> {
        let (kind, closer, what) = match call.kind {
            Kind::List(_) => (Kind::List(count), T::CloseBracket, "`,` or `]`"),
            Kind::Call { .. } => (Kind::Call { count, closer: self.tokens.next.span }, T::CloseParen, "`,` or `)`"),
            _ => (Kind::Apply(Op::Slice, count), T::CloseParen, "`,` or `)`"),
        };
        self.close(closer, what)?;
        if matches!(kind, Kind::Apply(..)) && count != 3 {
            return Err(invalid!(self.tokens.source, call.span, "`slice` takes an offset and a length, in bytes"));
        }
        self.emit(Node { kind, ..call })?;
        Ok(Next::Operator)
    }

    /// Takes the token that must follow an expression.
    #[inline]
    pub(super) fn close(&mut self, closer: T, what: &str) -> Result {
        if self.tokens.eat(closer)? { Ok(()) } else { Err(self.unclosed(closer, what)) }
    }

    #[cold]
    pub(super) fn unclosed(&self, closer: T, what: &str) -> Error {
        let (source, span, previous) = (self.tokens.source, self.tokens.next.span, self.tokens.previous);
        let fix = match (self.tokens.next.kind, self.tokens.text()) {
            (T::Equals, _) => "an assignment is a statement of its own: to compare, write `==`",
            (T::Name, b"and") => "write `&&` for `and`",
            (T::Name, b"or") => "write `||` for `or`",
            (T::Colon, _) if source.bytes[span.end as usize..].starts_with(b":") => {
                "there are no paths or named constants: write the number, or call a builtin such as `sqrt(x)`"
            }
            (T::DotDot | T::DotDotEquals, _) if closer == T::CloseParen => {
                "a range takes no parentheses or methods: write `for i in a..b step 2`, or `n - 1..=0 step -1` to fall"
            }
            (T::DotDot | T::DotDotEquals, _) if closer == T::CloseBracket => {
                "for a part of a segment, write `s.slice(offset, length)`, in bytes"
            }
            (T::Name | T::Number, _) if self.follows_c_cast() => "a conversion follows its operand: write `x as i32`",
            _ if closer == T::Semicolon => return invalid!(source, previous.after(), "expected `;` here"),
            _ => return self.tokens.expected(what),
        };
        invalid!(source, span, "{fix}")
    }

    fn follows_c_cast(&self) -> bool {
        let before = &self.tokens.source.bytes[..self.tokens.previous.end as usize];
        let types = ["int", "long", "float", "double"];
        let name = before.strip_suffix(b")").and_then(|inside| inside.rsplit(|&byte| byte == b'(').next());
        name.and_then(|name| str::from_utf8(name).ok())
            .is_some_and(|name| Type::from_name(name).is_some() || types.contains(&name))
    }

    /// What follows a dot.
    fn member(&mut self) -> Result<Next> {
        self.tokens.advance()?;
        let name = self.tokens.expect(T::Name, "an element type, `len`, `slice` or `address`")?;
        let kind = match self.tokens.source.word(name.span) {
            "len" => Kind::Apply(Op::Len, 1),
            "address" => Kind::Apply(Op::Address, 1),
            "slice" => {
                self.tokens.expect(T::OpenParen, "`(`")?;
                return self.next_argument(node(Kind::Apply(Op::Slice, 3), name), 1);
            }
            text => return self.elements(Type::from_name(text).ok_or_else(|| self.unknown_member(name))?, name),
        };
        self.property(kind, name)
    }

    /// What follows `.T`.
    fn elements(&mut self, ty: Type, name: Token) -> Result<Next> {
        if self.tokens.eat(T::Dot)? {
            let len = self.tokens.next;
            let is_len = self.tokens.eat_word("len")?;
            return if is_len { self.property(Kind::Count(ty), len) } else { Err(self.tokens.expected("`len`")) };
        }
        let indexing = if self.tokens.eat(T::At)? { Indexing::Byte } else { Indexing::Element };
        self.tokens.expect(T::OpenBracket, "`[index]`, `@[offset]` or `.len`")?;
        self.push(Frame::Index(node(Kind::Load(Access { ty, indexing, is_raw: false }), name)))
    }

    fn property(&mut self, kind: Kind, name: Token) -> Result<Next> {
        let source = self.tokens.source;
        if self.tokens.next.kind == T::OpenParen {
            return Err(invalid!(
                source,
                self.tokens.next.span,
                "{} is not a call: drop the `()`",
                source.quote(name.span)
            ));
        }
        self.emit(node(kind, name))?;
        Ok(Next::Operator)
    }

    #[cold]
    fn unknown_member(&self, name: Token) -> Error {
        let (source, span) = (self.tokens.source, name.span);
        let (text, quoted) = (source.text(span), source.quote(span));
        match self.tokens.next.kind {
            T::OpenBracket | T::At | T::Dot => unknown_type(source, span),
            T::OpenParen if text.starts_with(b"wrapping_") => {
                invalid!(source, span, "there is no {quoted}: the plain operators wrap")
            }
            T::OpenParen => {
                invalid!(source, span, "there are no methods such as {quoted}: write `min(a, b)` for `a.min(b)`")
            }
            _ => invalid!(
                source,
                span,
                "a segment has no {quoted}: it has `len`, `address`, `slice` and `i32[k]` and its like"
            ),
        }
    }
}
