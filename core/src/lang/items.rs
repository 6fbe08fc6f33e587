//! The top level of a text: signatures, attributes and types. Bodies are skipped, so a call may precede its callee.

use super::MAX_SOURCE_BYTES;
use super::diagnostic::{Source, Span, invalid};
use super::lexer::{Kind as T, Lexer, Token};
use crate::arena::{Arena, HashMap, Vec};
use crate::build::{Attributes, MAX_PARAMS, Op, Type};
use crate::error::{Error, Result, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    /// `extern fn`
    HostFunction,
    /// `extern seg`
    Segment,
}

/// A function or an extern.
#[derive(Clone, Copy, Debug)]
pub struct Item<'t> {
    pub kind: ItemKind,
    pub name: &'t str,
    /// The line of its name.
    pub line: Site,
    pub parameters: &'t [Parameter<'t>],
    pub result: Option<Type>,
    pub attributes: Attributes,
    pub is_pure: bool,
    pub(super) span: Span,
    /// A function's opening brace.
    pub(super) body: Token,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'t> {
    pub name: &'t str,
    pub ty: Type,
    pub(super) span: Span,
}

pub(super) struct File<'t> {
    pub items: Vec<'t, Item<'t>>,
    numbers: HashMap<'t, &'t [u8], usize>,
}

impl<'t> File<'t> {
    pub fn read(source: &Source<'_, 't>, arena: Arena<'t>) -> Result<Self> {
        if source.bytes.len() > MAX_SOURCE_BYTES {
            let message = format_args!("the source is longer than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
            return Err(source.too_large(Span::NOWHERE, message));
        }
        let mut file = File { items: arena.with_capacity(1)?, numbers: arena.hash_map() };
        let mut tokens = Lexer::new(source)?;
        while tokens.next.kind != T::End {
            let item = signature(&mut tokens, arena)?;
            file.numbers.try_reserve(1)?;
            if let Some(first) = file.numbers.insert(item.name.as_bytes(), file.items.len()) {
                let (name, line) = (source.quote(item.span), file.items[first].line);
                return Err(invalid!(source, item.span, "{name} is declared already, on line {line}"));
            }
            file.items.try_push(item)?;
            if item.kind != ItemKind::Function {
                tokens.expect(T::Semicolon, "`;`")?;
            } else if tokens.next.kind != T::OpenBrace {
                return Err(tokens.expected(if item.result.is_some() { "`{`" } else { "`{`, or `->` and a type" }));
            } else if !tokens.skip_block()? {
                // The parser can tell better where the brace is missing.
                super::parse(source, &item, &mut arena.vec(), &mut arena.vec())?;
                return Err(invalid!(source, item.body.span, "this `{{` is never closed"));
            }
        }
        Ok(file)
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.numbers.get(name).copied()
    }
}

impl Item<'_> {
    /// Refuses a signature that only another function could call.
    pub(super) fn check_as_entry(&self, source: &Source) -> Result {
        if let Some(parameter) = self.parameters.iter().find(|parameter| parameter.ty.is_vector()) {
            return Err(invalid!(
                source,
                parameter.span,
                "the host cannot pass a bare vector: take a `box<..>` or a `seg`"
            ));
        }
        match self.result {
            Some(ty) if !ty.is_word() => {
                Err(invalid!(source, self.span, "`{ty}` cannot be returned to the host: write results to a segment"))
            }
            _ => Ok(()),
        }
    }
}

fn signature<'t>(tokens: &mut Lexer<'_, '_, 't>, arena: Arena<'t>) -> Result<Item<'t>> {
    let (source, start) = (tokens.source, tokens.next.span);
    let (attributes, is_pure) = attributes(tokens)?;
    let kind = item_kind(tokens)?;
    if is_pure && kind != ItemKind::HostFunction {
        return Err(invalid!(source, start, "`#[pure]` goes before an `extern fn` only"));
    }
    if attributes != Attributes::default() && kind != ItemKind::Function {
        return Err(invalid!(source, start, "this attribute goes before a function that has a body"));
    }
    let Token { span, line, .. } = tokens.expect(T::Name, "a name")?;
    let (mut parameters, mut result) = (&[][..], None);
    if kind != ItemKind::Segment {
        parameters = parameter_list(tokens, arena)?;
        result = if tokens.eat(T::Arrow)? { Some(parse_type(tokens)?) } else { None };
    }
    let mut types = parameters.iter().map(|parameter| (parameter.ty, parameter.span)).chain(result.zip(Some(span)));
    if let Some((ty, span)) = types.find(|(ty, _)| kind == ItemKind::HostFunction && !ty.is_word()) {
        return Err(invalid!(source, span, "`{ty}` does not cross to a host function: only scalars and boxes do"));
    }
    Ok(Item { kind, name: source.word(span), line, parameters, result, attributes, is_pure, span, body: tokens.next })
}

fn attributes(tokens: &mut Lexer) -> Result<(Attributes, bool)> {
    let (mut attributes, mut is_pure) = (Attributes::default(), false);
    while tokens.eat(T::Hash)? {
        tokens.expect(T::OpenBracket, "the `[` of an attribute (a comment starts with `//`)")?;
        loop {
            *match tokens.text() {
                b"reassoc" => &mut attributes.reassoc,
                b"value_boxes" => &mut attributes.value_boxes,
                b"pure" => &mut is_pure,
                _ => return Err(tokens.expected("`reassoc`, `value_boxes` or `pure`")),
            } = true;
            tokens.advance()?;
            if !tokens.eat(T::Comma)? {
                break;
            }
        }
        tokens.expect(T::CloseBracket, "`]`")?;
    }
    Ok((attributes, is_pure))
}

fn item_kind(tokens: &mut Lexer) -> Result<ItemKind> {
    if tokens.eat(T::Extern)? {
        let is_segment = tokens.eat_word("seg")?;
        return if is_segment {
            Ok(ItemKind::Segment)
        } else {
            tokens.expect(T::Fn, "`fn` or `seg`").map(|_| ItemKind::HostFunction)
        };
    }
    let fix = match tokens.text() {
        b"fn" => return tokens.advance().map(|()| ItemKind::Function),
        b"pub" => "drop the `pub`: any function can be compiled",
        b"const" | b"static" | b"let" => {
            "there are no globals: use a parameter, a `let` in a function, or `extern seg`"
        }
        b"void" | b"int" | b"float" | b"double" | b"def" => {
            "a function is written `fn name(s: seg, n: i64) -> i32 { .. }`"
        }
        b"}" => "this `}` closes nothing",
        _ => return Err(tokens.expected("`fn` or `extern`")),
    };
    Err(invalid!(tokens.source, tokens.next.span, "{fix}"))
}

fn parameter_list<'t>(tokens: &mut Lexer<'_, '_, 't>, arena: Arena<'t>) -> Result<&'t [Parameter<'t>]> {
    let (source, mut list) = (tokens.source, arena.vec::<Parameter>());
    tokens.expect(T::OpenParen, "`(`")?;
    while !tokens.eat(T::CloseParen)? {
        let span = tokens.variable()?.span;
        let name = source.word(span);
        if list.len() == MAX_PARAMS {
            return Err(source.too_large(span, format_args!("a function may have {MAX_PARAMS} parameters")));
        }
        if list.iter().any(|earlier| earlier.name == name) {
            return Err(invalid!(source, span, "two parameters are called {}", source.quote(span)));
        }
        tokens.expect(T::Colon, "`:` and a type, as in `n: i64`")?;
        list.try_push(Parameter { name, ty: parse_type(tokens)?, span })?;
        if tokens.next.kind != T::CloseParen {
            tokens.expect(T::Comma, "`,` or `)`")?;
        }
    }
    Ok(list.into_slice())
}

pub(super) fn parse_type(tokens: &mut Lexer) -> Result<Type> {
    let source = tokens.source;
    if matches!(tokens.next.kind, T::Infix(Op::And | Op::Mul) | T::OpenBracket) {
        return Err(invalid!(
            source,
            tokens.next.span,
            "memory has the type `seg`; each access names its elements: `s.i32[k]`"
        ));
    }
    let is_box = tokens.eat_word("box")?;
    if is_box {
        tokens.expect(T::Infix(Op::Lt), "`<`, as in `box<f32x8>`")?;
    }
    let span = tokens.expect(T::Name, "a type")?.span;
    let ty = Type::from_name(source.word(span)).ok_or_else(|| unknown_type(source, span))?;
    if !is_box {
        return Ok(ty);
    }
    if !tokens.text().starts_with(b">") {
        return Err(tokens.expected("`>`"));
    }
    tokens.split()?;
    ty.boxed().ok_or_else(|| invalid!(source, span, "a box holds a vector of numbers, not `{ty}`"))
}

#[cold]
pub(super) fn unknown_type(source: &Source, span: Span) -> Error {
    let fix = match source.word(span) {
        "usize" | "isize" | "size_t" | "long" | "int64_t" => "write `i64`",
        "int" | "int32_t" => "write `i32`",
        "unsigned" | "uint32_t" => "write `u32`",
        "char" | "byte" | "uint8_t" => "write `u8`",
        "float" => "write `f32`",
        "double" => "write `f64`",
        "void" => "a function without a result has no `->`",
        name if name.split_once('x').is_some_and(|(lane, _)| Type::from_name(lane).is_some()) => {
            "a vector has 128, 256 or 512 bits in all"
        }
        _ => "the types are i8 to i64, u8 to u64, f32, f64, bool, seg, vectors such as f32x8, and their boxes",
    };
    invalid!(source, span, "{} is not a type: {fix}", source.quote(span))
}
