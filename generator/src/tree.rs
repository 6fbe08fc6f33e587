//! Source text, with just enough structure to be shrunk.

use crate::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Expression(Type),
    /// A statement, or the target of an assignment.
    Other,
    /// Its children are statements, and it has no text.
    Block,
}

/// Text with a `$` for each child.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    pub text: String,
    pub children: Vec<Node>,
}

/// Makes an expression: `expression!(ty, "($ {op} $)", left, right)`.
macro_rules! expression {
    ($ty:expr, $text:literal $(, $child:expr)* $(,)?) => {
        $crate::tree::Node { kind: $crate::tree::Kind::Expression($ty), text: format!($text), children: vec![$($child),*] }
    };
}

/// Makes a statement: `statement!("let {name} = $;", value)`.
macro_rules! statement {
    ($text:literal $(, $child:expr)* $(,)?) => {
        $crate::tree::Node { kind: $crate::tree::Kind::Other, text: format!($text), children: vec![$($child),*] }
    };
}

pub(crate) use {expression, statement};

impl Node {
    pub fn block(statements: impl IntoIterator<Item = Node>) -> Node {
        Node { kind: Kind::Block, text: String::new(), children: statements.into_iter().collect() }
    }

    pub fn literal(ty: Type, bits: u64) -> Node {
        Node { kind: Kind::Expression(ty), text: ty.literal(bits), children: Vec::new() }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.text.contains(name) || self.children.iter().any(|child| child.mentions(name))
    }

    /// Converts an expression, unless it has that type.
    pub fn cast(self, ty: Type) -> Node {
        if self.kind == Kind::Expression(ty) { self } else { expression!(ty, "($ as {ty})", self) }
    }

    /// Each statement gets a line of its own, so that the site of a trap tells which it was.
    pub fn render(&self, depth: usize, out: &mut String) {
        let new_line = |depth: usize, out: &mut String| out.extend(["\n", &"    ".repeat(depth)]);
        if self.kind == Kind::Block {
            for statement in &self.children {
                new_line(depth + 1, out);
                statement.render(depth + 1, out);
            }
            return new_line(depth, out);
        }
        for (at, piece) in self.text.split('$').enumerate() {
            out.push_str(piece);
            self.children.get(at).inspect(|child| child.render(depth, out));
        }
    }
}
