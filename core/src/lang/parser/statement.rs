//! Statements and blocks.

use super::expression::ASSIGNMENT;
use super::{Frame, If, Next, Parser, node};
use crate::build::Op;
use crate::error::{Error, Result};
use crate::lang::diagnostic::{Span, invalid};
use crate::lang::items::parse_type;
use crate::lang::lexer::{Kind as T, Token};
use crate::lang::syntax::{Kind, Node, WRITTEN_STEP};

impl Parser<'_, '_, '_, '_> {
    pub(super) fn statement(&mut self) -> Result<Next> {
        let (source, token) = (self.tokens.source, self.tokens.next);
        match token.kind {
            T::Let => self.begin_let(),
            T::If => self.begin_if(false),
            T::For => self.begin_for(),
            T::While => {
                self.emit_next(Kind::While)?;
                self.push(Frame::WhileTest(node(Kind::Do, token)))
            }
            T::Break | T::Continue => {
                self.tokens.advance()?;
                self.end_statement(node(if token.kind == T::Break { Kind::Break } else { Kind::Continue }, token))
            }
            T::Return => {
                self.tokens.advance()?;
                let has_value = !matches!(self.tokens.next.kind, T::Semicolon | T::CloseBrace);
                let last = node(Kind::Return { has_value }, token);
                if has_value { self.push(Frame::Last(last)) } else { self.end_statement(last) }
            }
            T::OpenBrace => self.open_block(Frame::Block),
            T::CloseBrace => self.close_block(),
            T::Semicolon => self.tokens.advance().map(|()| Next::Statement),
            T::Fn | T::Extern | T::Hash | T::End => Err(self.tokens.expected("a `}` to end the function")),
            T::Else => Err(invalid!(source, token.span, "`else` must come straight after the `}}` of an `if`")),
            T::Infix(Op::Sub) if source.bytes[token.span.end as usize..].starts_with(b"-") => {
                Err(invalid!(source, token.span, "there is no `--`: write `i -= 1;`"))
            }
            _ => self.push(Frame::Statement(token.span)),
        }
    }

    fn begin_let(&mut self) -> Result<Next> {
        self.tokens.advance()?;
        let name = self.tokens.variable()?;
        let declared = if self.tokens.eat(T::Colon)? { Some(parse_type(&mut self.tokens)?) } else { None };
        self.tokens.expect(T::Equals, "`=` and the variable's first value")?;
        self.push(Frame::Last(node(Kind::Let { declared, is_assigned: false }, name)))
    }

    fn begin_for(&mut self) -> Result<Next> {
        let line = self.tokens.take()?.line;
        if self.tokens.next.kind == T::OpenParen {
            let (source, span) = (self.tokens.source, self.tokens.next.span);
            return Err(invalid!(source, span, "`for` takes a range: write `for i in 0..n {{ .. }}`"));
        }
        let span = self.tokens.variable()?.span;
        if self.tokens.next.kind == T::Colon {
            let (source, span) = (self.tokens.source, self.tokens.next.span);
            return Err(invalid!(source, span, "a counter has the type of its bounds: write `for i in 0i32..n`"));
        }
        self.tokens.expect(T::In, "`in`")?;
        self.push(Frame::ForFirst(Node { kind: Kind::For { is_inclusive: false, step: 1 }, span, line }))
    }

    pub(super) fn begin_if(&mut self, is_operand: bool) -> Result<Next> {
        let node = self.nodes.len() as u32;
        self.emit_next(Kind::If { is_value: false })?;
        self.push(Frame::IfTest(If { node, is_operand, is_last: false, value: None }))
    }

    /// Goes on with the statement whose expression has ended.
    pub(super) fn continue_statement(&mut self, frame: Frame) -> Result<Next> {
        match frame {
            Frame::Statement(start) => self.after_first_expression(start.with(self.tokens.previous)),
            Frame::Last(last) => self.end_statement(last),
            Frame::IfTest(chain) => {
                self.mark(Kind::Then)?;
                self.open_block(Frame::Arm(chain))
            }
            Frame::ForFirst(header) => {
                let is_inclusive = self.tokens.eat(T::DotDotEquals)?;
                if !is_inclusive {
                    self.tokens.expect(T::DotDot, "a range, as in `for i in 0..s.i32.len`")?;
                }
                self.push(Frame::ForLast(Node { kind: Kind::For { is_inclusive, step: 1 }, ..header }))
            }
            Frame::ForLast(mut header) if self.tokens.eat_word("step")? => {
                if let Kind::For { step, .. } = &mut header.kind {
                    *step = WRITTEN_STEP;
                }
                self.push(Frame::ForStep(header))
            }
            Frame::WhileTest(header) | Frame::ForLast(header) | Frame::ForStep(header) => {
                self.emit(header)?;
                self.open_block(Frame::Loop)?;
                self.emit(Node { kind: Kind::Poll, ..header }).map(|()| Next::Statement)
            }
            _ => Err(crate::lang::UNBALANCED),
        }
    }

    fn after_first_expression(&mut self, span: Span) -> Result<Next> {
        match self.tokens.next.kind {
            T::Equals => self.begin_assignment(span, None),
            T::Compound(op) => self.begin_assignment(span, Some(op)),
            T::CloseBrace => self.end_with_value(span),
            T::Semicolon => self.emit_next(Kind::Drop).map(|()| Next::Statement),
            _ => Err(self.foreign_statement(span).unwrap_or_else(|| self.unclosed(T::Semicolon, "`;`"))),
        }
    }

    /// Recognizes the statements of other languages by their first word.
    #[cold]
    fn foreign_statement(&self, first: Span) -> Option<Error> {
        let (source, Token { kind: next, line, .. }) = (self.tokens.source, self.tokens.next);
        let text = source.text(first);
        let word = text.split(|&byte| byte == b' ' || byte == b'(').next()?;
        let is_alone_on_line = self.nodes.last().is_some_and(|last| last.line != line);
        let fix = match (word, next) {
            (b"loop", T::OpenBrace) => "there is no `loop`: write `while true { .. }`",
            (b"do", T::OpenBrace) => "there is no `do`: write `while true { ..; if !c { break; } }`",
            (b"match" | b"switch", _) => "there is no `match` or `switch`: write `if .. else if ..`",
            (b"elif" | b"elseif" | b"elsif", _) => "write `else if`",
            (b"unsafe", T::OpenBrace) => "there is no `unsafe`: every access is checked",
            (_, T::Name | T::Colon) if word == text && !is_alone_on_line => {
                "a variable is declared with `let`: write `let x = 0;` or `let x: i32 = 0;`"
            }
            _ => return None,
        };
        Some(invalid!(source, first, "{fix}"))
    }

    /// The place was parsed as if it were read. A compound assignment does read it.
    fn begin_assignment(&mut self, place: Span, op: Option<Op>) -> Result<Next> {
        let operator = self.tokens.take()?;
        let (read, keep, write) = match self.nodes.pop() {
            Some(read @ Node { kind: Kind::Name, .. }) => (read, Kind::Name, Kind::Assign),
            Some(read @ Node { kind: Kind::Load(access), .. }) => (read, Kind::Fetch(access), Kind::Store(access)),
            Some(Node { kind: Kind::Subscript, .. }) => {
                let fix = "name the element type, as in `s.i32[k] = v;` (a vector's lane cannot be assigned)";
                return Err(invalid!(self.tokens.source, place, "{fix}"));
            }
            _ => return Err(invalid!(self.tokens.source, place, "only a variable or a segment's element is assigned")),
        };
        self.push(Frame::Last(Node { kind: write, ..read }))?;
        let Some(op) = op else { return Ok(Next::Operand) };
        self.emit(Node { kind: keep, ..read })?;
        self.push(Frame::Operator(node(Kind::Apply(op, 2), operator), ASSIGNMENT))
    }

    fn end_statement(&mut self, last: Node) -> Result<Next> {
        self.close(T::Semicolon, "`;`")?;
        self.emit(last)?;
        Ok(Next::Statement)
    }

    /// A block's last expression has no `;`. Only the arms of an `if` have values.
    fn end_with_value(&mut self, span: Span) -> Result<Next> {
        match self.frames.last_mut() {
            Some(Frame::Arm(chain)) => _ = chain.value.get_or_insert(span),
            Some(Frame::Body) if self.has_result => {
                return Err(invalid!(
                    self.tokens.source,
                    span,
                    "only `return` gives a function its result: write `return` before this and `;` after it"
                ));
            }
            _ => return Err(self.stray_value(span)),
        }
        self.emit(Node { kind: Kind::Yield, span, line: self.tokens.next.line })?;
        self.close_block()
    }

    #[cold]
    fn stray_value(&self, span: Span) -> Error {
        let or_return = if self.has_result { ", or `return` before this value" } else { "" };
        invalid!(self.tokens.source, span.after(), "expected `;` here{or_return}")
    }

    pub(super) fn open_block(&mut self, frame: Frame) -> Result<Next> {
        self.mark(Kind::Open)?;
        self.close(T::OpenBrace, "`{`")?;
        self.push(frame).map(|_| Next::Statement)
    }

    fn close_block(&mut self) -> Result<Next> {
        let brace = self.tokens.next;
        self.emit_next(Kind::Close)?;
        match self.pop() {
            Frame::Body => Ok(Next::Nothing),
            Frame::Arm(chain) if !chain.is_last && self.tokens.next.kind == T::Else => self.begin_else(chain),
            Frame::Arm(chain) => self.end_if(chain, brace),
            Frame::Loop => self.emit(node(Kind::EndLoop, brace)).map(|()| Next::Statement),
            _ => Ok(Next::Statement),
        }
    }

    fn begin_else(&mut self, chain: If) -> Result<Next> {
        self.emit_next(Kind::Else)?;
        match self.tokens.eat(T::If)? {
            true => self.push(Frame::IfTest(chain)),
            false => self.open_block(Frame::Arm(If { is_last: true, ..chain })),
        }
    }

    fn end_if(&mut self, chain: If, brace: Token) -> Result<Next> {
        self.emit(node(Kind::EndIf, brace))?;
        let first = &mut self.nodes[chain.node as usize];
        let keyword = first.span;
        first.kind = Kind::If { is_value: chain.is_operand || chain.value.is_some() };
        match chain.value {
            _ if chain.is_operand && chain.is_last => Ok(Next::Operator),
            _ if chain.is_operand => {
                Err(invalid!(self.tokens.source, keyword, "an `if` that is a value needs an `else`"))
            }
            None => Ok(Next::Statement),
            Some(_) if chain.is_last && self.tokens.next.kind == T::Semicolon => {
                self.emit_next(Kind::Drop).map(|()| Next::Statement)
            }
            Some(value) if chain.is_last && self.tokens.next.kind == T::CloseBrace => self.end_nested_if(chain, value),
            Some(value) => Err(self.stray_value(value)),
        }
    }

    /// An `if` that ends an arm gives that arm its value. The arm's `}` is then met as a statement, so as not to recurse.
    fn end_nested_if(&mut self, chain: If, value: Span) -> Result<Next> {
        let Some(Frame::Arm(outer)) = self.frames.last_mut() else { return Err(self.stray_value(value)) };
        outer.value.get_or_insert(value);
        self.emit(Node { kind: Kind::Yield, ..self.nodes[chain.node as usize] })?;
        Ok(Next::Statement)
    }
}
