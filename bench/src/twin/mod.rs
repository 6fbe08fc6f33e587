//! A kernel's twins: the same statements and the same checks, in C and in Java.
//!
//! They are made from the syntax, so that nothing that segjit derives reaches its peers. Each operation gets a
//! temporary of its own, which keeps traps in order.

mod c;
mod java;

use anyhow::{Context, Result, bail, ensure};
pub use c::C;
pub use java::Java;
use segjit::Type;
use segjit::build::{Indexing, Op};
use segjit_core::lang::syntax::{Access, Kind};

use crate::suite::Kernel;

/// A name or a literal.
#[derive(Clone)]
pub struct Term {
    text: String,
    ty: Type,
}

impl std::fmt::Display for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// An element of a segment. The index is an `i64`.
pub struct Place {
    segment: Term,
    index: Term,
    ty: Type,
    is_by_byte: bool,
}

/// What differs between the languages. A text that is given as an expression may need converting to its type.
pub trait Dialect {
    fn type_name(ty: Type) -> String;
    fn literal(ty: Type, bits: i64) -> String;
    /// The text of an expression, as a `ty`. Integers wrap.
    fn wrap(ty: Type, expression: &str) -> String;
    fn cast(value: &Term, to: Type) -> String;
    /// Counts and indices among the operands are `i64`.
    fn apply(op: Op, operands: &[Term]) -> Option<String>;
    fn load(place: &Place) -> String;
    fn store(place: &Place, value: &Term) -> String;
    fn leave(result: Option<&Term>) -> String;
}

/// The least and the greatest value of an integer type.
fn limits(ty: Type) -> (i128, i128) {
    let span = 1i128 << ty.lane_bits();
    if ty.is_signed() { (-span / 2, span / 2 - 1) } else { (0, span - 1) }
}

/// The name of a kernel's parameter in its twins.
fn parameter(position: usize) -> String {
    format!("p{position}")
}

/// An `if` that has not ended. Each `else if` nests deeper.
struct Choice {
    depth: usize,
    /// The line that will declare its value, and that value once an arm has given its type.
    line: usize,
    result: Option<Term>,
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    stack: Vec<Term>,
    locals: Vec<Term>,
    choices: Vec<Choice>,
}

/// The statements of a kernel's twin.
fn body<D: Dialect>(kernel: &Kernel) -> Result<String> {
    let mut writer = Writer::default();
    for &node in &kernel.nodes {
        writer.node::<D>(node).context("twins are for scalar kernels without calls, `raw`, `state` or `guard`")?;
    }
    Ok(writer.lines.join("\n"))
}

impl Writer {
    fn pop(&mut self) -> Result<Term> {
        self.stack.pop().context("a node lacks an operand")
    }

    fn declare<D: Dialect>(&mut self, ty: Type, expression: &str) -> Term {
        let term = Term { text: format!("t{}", self.lines.len()), ty };
        self.lines.push(format!("{} {term} = {};", D::type_name(ty), D::wrap(ty, expression)));
        term
    }

    fn compute<D: Dialect>(&mut self, ty: Type, expression: &str) {
        let term = self.declare::<D>(ty, expression);
        self.stack.push(term);
    }

    fn widen<D: Dialect>(&mut self, term: &Term) -> Term {
        self.declare::<D>(Type::I64, &D::cast(term, Type::I64))
    }

    /// The place whose segment and index are on top of the stack. They stay there.
    fn place<D: Dialect>(&mut self, access: Access) -> Result<Place> {
        ensure!(!access.is_raw && !access.ty.is_vector(), "this access has no twin");
        let [.., segment, index] = &self.stack.clone()[..] else { bail!("an access lacks an operand") };
        let is_by_byte = access.indexing == Indexing::Byte;
        Ok(Place { segment: segment.clone(), index: self.widen::<D>(index), ty: access.ty, is_by_byte })
    }

    fn node<D: Dialect>(&mut self, node: Kind) -> Result<()> {
        match node {
            Kind::Constant(ty, bits) if !ty.is_vector() => self.compute::<D>(ty, &D::literal(ty, bits)),
            Kind::Bool(truth) => self.compute::<D>(Type::BOOL, &truth.to_string()),
            Kind::Get(local) => self.stack.push(self.locals[local as usize].clone()),
            Kind::Apply(op, count) => self.apply::<D>(op, count as usize)?,
            Kind::Cast(to) => {
                let value = self.pop()?;
                self.compute::<D>(to, &D::cast(&value, to));
            }
            Kind::Count(ty) => {
                self.apply::<D>(Op::Len, 1)?;
                let bytes = self.pop()?;
                self.compute::<D>(Type::I64, &format!("{bytes} / {}", ty.bytes()));
            }
            Kind::Load(access) | Kind::Fetch(access) => {
                let place = self.place::<D>(access)?;
                if let Kind::Load(_) = node {
                    self.stack.truncate(self.stack.len() - 2);
                }
                self.compute::<D>(access.ty, &D::load(&place));
            }
            Kind::Parameter { ty, .. } => self.locals.push(Term { text: parameter(self.locals.len()), ty }),
            Kind::Let { .. } => {
                let value = self.pop()?;
                let local = self.declare::<D>(value.ty, &value.text);
                self.locals.push(local);
            }
            Kind::Drop => _ = self.pop()?,
            Kind::If { .. } => {
                self.choices.push(Choice { depth: 0, line: self.lines.len(), result: None });
                self.lines.push(String::new());
            }
            Kind::Nothing | Kind::Open | Kind::Close | Kind::Poll => {}
            _ => {
                let statement = self.statement::<D>(node)?;
                self.lines.push(statement);
            }
        }
        Ok(())
    }

    fn apply<D: Dialect>(&mut self, op: Op, count: usize) -> Result<()> {
        let mut operands = self.stack.split_off(self.stack.len() - count);
        let ty = op.result_type(&operands.iter().map(|term| term.ty).collect::<Vec<_>>())?;
        let first_widened = match op {
            Op::CheckIndex => 0,
            Op::Shl | Op::Shr | Op::Rotl | Op::Rotr | Op::Slice => 1,
            _ => count,
        };
        for operand in &mut operands[first_widened..] {
            *operand = self.widen::<D>(operand);
        }
        let expression = D::apply(op, &operands).with_context(|| format!("`{}` has no twin", op.name()))?;
        self.compute::<D>(ty, &expression);
        Ok(())
    }

    fn choice(&mut self) -> Result<&mut Choice> {
        self.choices.last_mut().context("an arm has no `if`")
    }

    /// Jumps stand under `if (true)`, since Java refuses statements that cannot be reached.
    fn statement<D: Dialect>(&mut self, node: Kind) -> Result<String> {
        Ok(match node {
            Kind::Set(local) => format!("{} = {};", self.locals[local as usize].clone(), self.pop()?),
            Kind::Store(access) => {
                let (value, place) = (self.pop()?, self.place::<D>(access)?);
                self.stack.truncate(self.stack.len() - 2);
                D::store(&place, &value)
            }
            Kind::Shortcut { decided_by } => {
                let left = self.pop()?;
                self.compute::<D>(Type::BOOL, &left.text);
                format!("if ({left} != {decided_by}) {{")
            }
            Kind::Logic { .. } => {
                let right = self.pop()?;
                format!("{} = {right}; }}", self.stack.last().context("a test lacks its left side")?)
            }
            Kind::Then => {
                self.choice()?.depth += 1;
                format!("if ({}) {{", self.pop()?)
            }
            Kind::Else => "} else {".into(),
            Kind::Yield => {
                let (value, line) = (self.pop()?, self.choice()?.line);
                self.lines[line] = format!("{} t{line};", D::type_name(value.ty));
                self.choice()?.result = Some(Term { text: format!("t{line}"), ty: value.ty });
                format!("t{line} = {value};")
            }
            Kind::EndIf => {
                let Choice { depth, result, .. } = self.choices.pop().context("an `if` ends twice")?;
                self.stack.extend(result);
                "}".repeat(depth)
            }
            Kind::While => "for (;;) {".into(),
            Kind::Do => format!("if (!{}) break;", self.pop()?),
            Kind::Forever => "if (false) break;".into(),
            Kind::For { is_inclusive, step } => self.counted_loop::<D>(is_inclusive, step)?,
            Kind::EndLoop => "}".into(),
            Kind::Break => "if (true) break;".into(),
            Kind::Continue => "if (true) continue;".into(),
            Kind::Return { has_value } => {
                format!("if (true) {{ {} }}", D::leave(has_value.then(|| self.pop()).transpose()?.as_ref()))
            }
            _ => bail!("{node:?} has no twin"),
        })
    }

    /// As its author would write it, so the counter must stay a step short of its type's limit.
    fn counted_loop<D: Dialect>(&mut self, is_inclusive: bool, step: i64) -> Result<String> {
        let (last, first) = (self.pop()?, self.pop()?);
        let (last, counter) = (self.declare::<D>(last.ty, &last.text), self.declare::<D>(first.ty, &first.text));
        let op = [[Op::Gt, Op::Ge], [Op::Lt, Op::Le]][usize::from(step > 0)][usize::from(is_inclusive)];
        let test = D::apply(op, &[counter.clone(), last]).context("the counter cannot be compared")?;
        self.locals.push(counter.clone());
        Ok(format!("for (; {test}; {counter} += {step}) {{"))
    }
}
