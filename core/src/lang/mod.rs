//! The text language: `.sj` source to calls of the host's builder. `docs/language.md` defines it.
//!
//! `items` reads the signatures. Then each body in turn is parsed to a flat list of nodes (`syntax`), which `check`
//! types and `emit` hands to the builder. Nothing here recurses, so the stack needed does not depend on the text.

mod check;
mod diagnostic;
mod emit;
mod items;
mod lexer;
mod literal;
mod parser;
mod recursion;
pub mod syntax;
#[cfg(test)]
mod tests;

use check::Checker;
pub use diagnostic::Diagnostic;
use diagnostic::{Quoted, Source, Span, invalid};
use emit::Emitter;
use items::File;
pub use items::{Item, ItemKind, Parameter};
use syntax::{Kind, Node};

use crate::arena::{Arena, Vec};
use crate::build::{Builder, Callee};
use crate::error::{Error, Result};

/// How long a source may be.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
/// How deep brackets and blocks may nest, a function's own braces included.
pub const MAX_NESTING: usize = 1024;

const UNBALANCED: Error = crate::error!(InternalError, "the nodes of a function do not nest");

/// Checks every function of `source`, and builds the one called `name` and those that it calls.
///
/// On an error, `diagnostic` has its place and its cause.
pub fn lower<'a>(
    source: &[u8],
    name: &str,
    arena: Arena<'a>,
    diagnostic: &mut Diagnostic,
) -> Result<(Builder<'a>, Callee)> {
    let source = Source::new(source, diagnostic);
    let built = Builder::new(arena).and_then(|mut builder| {
        let root = build(&source, name, &mut builder, arena)?;
        Ok((builder, root))
    });
    built.map_err(|error| source.blame(Span::NOWHERE, error))
}

/// The functions and externs of `source`, in order. Their bodies are not checked.
pub fn items<'a>(source: &'a [u8], arena: Arena<'a>, diagnostic: &mut Diagnostic) -> Result<&'a [Item<'a>]> {
    let source = Source::new(source, diagnostic);
    let file = File::read(&source, arena).map_err(|error| source.blame(Span::NOWHERE, error))?;
    Ok(file.items.into_slice())
}

/// The body of the function `name`, checked, for a tool that translates it to something else.
pub fn checked<'a>(source: &'a [u8], name: &str, arena: Arena<'a>, diagnostic: &mut Diagnostic) -> Result<&'a [Node]> {
    let source = Source::new(source, diagnostic);
    let (file, mut nodes) = (File::read(&source, arena)?, arena.vec());
    let function = file.find(name.as_bytes()).filter(|&item| file.items[item].kind == ItemKind::Function);
    let function = function.ok_or(crate::error!(InvalidProgram, "the source defines no such function"))?;
    parse(&source, &file.items[function], &mut nodes, &mut arena.vec())?;
    Checker::new(&source, &file, arena)?.check(function, &mut nodes)?;
    Ok(nodes.into_slice())
}

/// One body at a time is in memory. One that turns out to be needed after its turn is read a second time.
fn build<'t>(source: &Source<'_, 't>, name: &str, builder: &mut Builder, arena: Arena<'t>) -> Result<Callee> {
    let file = File::read(source, arena)?;
    let mut nodes = arena.with_capacity(128)?;
    let mut frames = arena.with_capacity(16)?;
    let mut checker = Checker::new(source, &file, arena)?;
    let mut emitter = Emitter::new(source, &file, builder, arena)?;
    let root = file.find(name.as_bytes()).filter(|&item| file.items[item].kind == ItemKind::Function);
    let callee = root.map(|root| emitter.callee(root)).transpose()?;

    let mut next_in_order = (0..file.items.len()).filter(|&item| file.items[item].kind == ItemKind::Function);
    while let Some(function) = next_in_order.next().or_else(|| emitter.next_wanted()) {
        parse(source, &file.items[function], &mut nodes, &mut frames)?;
        checker.check(function, &mut nodes)?;
        emitter.define_if_wanted(function, &nodes)?;
    }
    recursion::refuse(source, &file, &checker.calls, arena)?;
    let Some((root, callee)) = root.zip(callee) else {
        return Err(invalid!(source, Span::NOWHERE, "the source defines no function {}", Quoted(name.as_bytes())));
    };
    file.items[root].check_as_entry(source)?;
    Ok(callee)
}

fn parse<'t>(
    source: &Source,
    function: &Item,
    nodes: &mut Vec<'t, Node>,
    frames: &mut Vec<'t, parser::Frame>,
) -> Result {
    nodes.clear();
    for parameter in function.parameters {
        let kind = Kind::Parameter { ty: parameter.ty, is_assigned: false };
        nodes.try_push(Node { kind, span: parameter.span, line: function.line })?;
    }
    parser::parse(lexer::Lexer::at(source, function.body), function.result.is_some(), nodes, frames)
}
