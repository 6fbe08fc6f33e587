//! The arithmetic of `run:` lines: `+ - * / **`, parentheses, earlier names, `{a,b}` and `a..b`.

use alloc::format;
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use segjit::Type;

use crate::Result;

#[derive(Clone, Copy)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub fn int(self) -> Result<i128> {
        match self {
            Number::Int(value) => Ok(value),
            Number::Float(value) => Err(format!("{value} is not an integer")),
        }
    }

    pub fn float(self) -> f64 {
        match self {
            Number::Int(value) => value as f64,
            Number::Float(value) => value,
        }
    }

    /// As a scalar of type `ty`. Integers wrap.
    pub fn bits(self, ty: Type) -> Result<u64> {
        match ty {
            Type::F32 => Ok((self.float() as f32).to_bits().into()),
            Type::F64 => Ok(self.float().to_bits()),
            _ => Ok(self.int()? as u64 & u64::MAX >> (64 - 8 * ty.bytes())),
        }
    }
}

impl Display for Number {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Number::Int(value) => write!(f, "{value}"),
            Number::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// The scalars of one run.
#[derive(Clone, Default)]
pub struct Scope<'s>(pub Vec<(&'s str, Number)>);

impl Scope<'_> {
    pub fn get(&self, name: &str) -> Result<Number> {
        let found = self.0.iter().find(|(known, _)| *known == name);
        found.map(|&(_, value)| value).ok_or_else(|| format!("`{name}` has no value yet"))
    }

    pub fn evaluate(&self, text: &str) -> Result<Number> {
        let mut reader = Reader { scope: self, rest: text };
        let value = reader.sum()?;
        if reader.rest.is_empty() { Ok(value) } else { Err(format!("cannot read `{}` in `{text}`", reader.rest)) }
    }

    /// The values of a list, each of whose items may be a range.
    pub fn choices(&self, text: &str) -> Result<Vec<Number>> {
        let mut values = Vec::new();
        for item in text.trim_start_matches('{').trim_end_matches('}').split_terminator(',') {
            match item.split_once("..") {
                Some((first, end)) => {
                    values.extend((self.evaluate(first)?.int()?..self.evaluate(end)?.int()?).map(Number::Int))
                }
                None => values.push(self.evaluate(item)?),
            }
        }
        Ok(values)
    }
}

impl Display for Scope<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|(name, value)| write!(f, " {name}={value}"))
    }
}

struct Reader<'r> {
    scope: &'r Scope<'r>,
    rest: &'r str,
}

impl Reader<'_> {
    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn sum(&mut self) -> Result<Number> {
        self.chain(["+", "-"], Self::product)
    }

    fn product(&mut self) -> Result<Number> {
        self.chain(["*", "/"], Self::power)
    }

    fn chain(&mut self, operators: [&str; 2], operand: fn(&mut Self) -> Result<Number>) -> Result<Number> {
        let mut left = operand(self)?;
        while let Some(operator) = operators.into_iter().find(|operator| self.eat(operator)) {
            left = match (operator, left, operand(self)?) {
                ("+", Number::Int(a), Number::Int(b)) => Number::Int(a + b),
                ("-", Number::Int(a), Number::Int(b)) => Number::Int(a - b),
                ("*", Number::Int(a), Number::Int(b)) => Number::Int(a * b),
                ("/", Number::Int(a), Number::Int(b)) => Number::Int(a / b),
                _ => return Err("arithmetic is for integers".into()),
            };
        }
        Ok(left)
    }

    fn power(&mut self) -> Result<Number> {
        if self.eat("-") {
            return Ok(match self.power()? {
                Number::Int(value) => Number::Int(-value),
                Number::Float(value) => Number::Float(-value),
            });
        }
        let base = self.atom()?;
        Ok(if self.eat("**") { Number::Int(base.int()?.pow(self.atom()?.int()? as u32)) } else { base })
    }

    fn atom(&mut self) -> Result<Number> {
        if self.eat("(") {
            let inner = self.sum()?;
            return if self.eat(")") { Ok(inner) } else { Err("a `)` is missing".into()) };
        }
        let is_decimal = self.rest.starts_with(|first: char| first.is_ascii_digit()) && !self.rest.starts_with("0x");
        let is_in_word = |&(at, letter): &(usize, char)| {
            letter.is_ascii_alphanumeric() || "._".contains(letter) || is_decimal && self.rest[..at].ends_with('e')
        };
        let word;
        (word, self.rest) = self.rest.split_at(self.rest.char_indices().take_while(is_in_word).count());
        let hexadecimal = word.strip_prefix("0x").and_then(|digits| i128::from_str_radix(digits, 16).ok());
        let truth = word.parse::<bool>().ok().map(i128::from);
        let literal =
            hexadecimal.or(truth).or(word.parse().ok()).map(Number::Int).or(word.parse().ok().map(Number::Float));
        literal.map_or_else(|| self.scope.get(word), Ok)
    }
}
