//! A generated program, and what its inputs must be like for it to get anywhere.

use std::collections::HashSet;
use std::fmt::Write;

use crate::host;
use crate::tree::Node;
use crate::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Family {
    /// One loop, of the kinds that the vectorizer is meant to accept.
    Plain,
    /// Loops in which anything may depend on anything, and trap.
    Wild,
    Nests,
    /// A copy between two segments, where the inputs say which loop must run.
    Aliasing,
    /// Float sums under `#[reassoc]`, of integers so small that any order gives the same.
    Reassociated,
    /// Branches, calls and many live values.
    Scalar,
    Vectors,
    Boxes,
}

/// How far into a segment one access reaches: `fixed + offset + step * stride * (last position)` bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach {
    pub fixed: i64,
    /// A parameter, and the bytes that each unit of it stands for.
    pub offset: Option<(usize, i64)>,
    pub step: i64,
    pub stride: Option<usize>,
    /// The positions run through all rows.
    pub spans_rows: bool,
}

/// A segment of floats is accessed as nothing else, so that the bits of a NaN never become an integer.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub reaches: Vec<Reach>,
    pub is_written: bool,
    /// Its elements are indices below this.
    pub holds_indices: Option<i64>,
    /// It is an `extern seg`.
    pub is_bound: bool,
}

#[derive(Clone, Debug)]
pub enum Role {
    /// The parameter's type is that of its elements.
    Segment(Usage),
    /// Receives the values of variables, and overlaps nothing.
    Output {
        slots: i64,
    },
    Count,
    Rows,
    Offset,
    Stride,
    /// The distance between rows.
    Pitch,
    /// Where a counter starts, often near the end of its type.
    Bias,
    Value,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub role: Role,
}

impl Parameter {
    pub fn is_segment(&self) -> bool {
        matches!(self.role, Role::Segment(_) | Role::Output { .. })
    }

    pub fn is_bound(&self) -> bool {
        matches!(&self.role, Role::Segment(usage) if usage.is_bound)
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub family: Family,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    /// The type of all its boxes.
    pub boxed: Type,
    pub has_value_boxes: bool,
    /// The types of each `state`'s values. The ID is one more than the position.
    pub states: Vec<Vec<Type>>,
    /// A loop has this constant in place of the count.
    pub fixed_count: Option<i64>,
    /// The functions that the kernel calls.
    pub helpers: Node,
    pub body: Node,
}

/// A program as text. It declares only the parameters and host functions that it uses.
pub struct Source {
    pub text: String,
    /// Positions in [`Program::parameters`].
    pub used: Vec<usize>,
}

impl Program {
    pub const KERNEL: &str = "kernel";

    pub fn attributes(&self) -> &'static str {
        match self.family {
            Family::Reassociated => "#[reassoc] ",
            _ if self.has_value_boxes => "#[value_boxes] ",
            _ => "",
        }
    }

    pub fn source(&self) -> Source {
        let (mut helpers, mut body, mut text) = (String::new(), String::new(), String::new());
        for helper in &self.helpers.children {
            helper.render(0, &mut helpers);
            helpers.push('\n');
        }
        self.body.render(0, &mut body);
        let words: HashSet<&str> =
            [&helpers, &body].iter().flat_map(|part| part.split(|c: char| !c.is_alphanumeric())).collect();
        let used: Vec<usize> =
            (0..self.parameters.len()).filter(|&at| words.contains(&*self.parameters[at].name)).collect();
        for function in host::functions(self.boxed).iter().filter(|function| words.contains(function.name)) {
            _ = writeln!(text, "{function}");
        }
        let mut declared = Vec::new();
        for parameter @ Parameter { name, ty, .. } in used.iter().map(|&at| &self.parameters[at]) {
            match parameter.is_segment() {
                true if parameter.is_bound() => _ = writeln!(text, "extern seg {name};"),
                true => declared.push(format!("{name}: seg")),
                false => declared.push(format!("{name}: {ty}")),
            }
        }
        let (attributes, declared) = (self.attributes(), declared.join(", "));
        _ = writeln!(text, "{helpers}{attributes}fn {}({declared}) -> {} {{{body}}}", Program::KERNEL, self.result);
        Source { text, used }
    }
}
