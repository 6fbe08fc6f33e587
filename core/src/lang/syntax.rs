//! A function's body as a flat list of nodes, each after its operands and in the order that they run.
//!
//! So checking and emitting are each one loop over a stack of operands.

use super::diagnostic::Span;
use crate::build::{Indexing, Op, Type};
use crate::error::Site;

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: Kind,
    /// The operator, or the name that the node uses or declares.
    pub span: Span,
    pub line: Site,
}

/// The `.T[k]` or `.T@[o]` of an access.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub ty: Type,
    pub indexing: Indexing,
    /// Set by the checker. A raw access has no segment among its operands.
    pub is_raw: bool,
}

/// A comment begins with the operands that its node takes from the stack.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    // The parser makes these, and the checker replaces them.
    Number {
        digits: Span,
        is_negative: bool,
    },
    Name,
    /// `value`
    Assign,
    /// `arguments..`
    Call {
        count: u32,
        closer: Span,
    },
    /// `lanes..`: the third argument of `shuffle`.
    List(u32),
    /// `vector, lane`
    Subscript,

    // The checker makes these.
    Nothing,
    Constant(Type, i64),
    /// Variables are numbered in the order of their `Parameter`, `Let` and `For` nodes.
    Get(u32),
    /// `value`
    Set(u32),
    /// The `extern seg` that is this item of the file.
    Bound(u32),
    /// `arguments..`
    CallItem(u32),
    /// `scalars..`, as in `f32x8(x)`.
    Construct(Type, u32),
    /// `vector`
    Extract(u32),
    /// One lane of the next `Shuffle`.
    Lane(u32),
    /// `a, b`
    Shuffle,
    /// `values..`. If it begins a loop's body, it takes over the loop's poll.
    State {
        id: u32,
        count: u32,
        polls: bool,
    },
    /// `condition`
    Guard,
    /// The `Do` of `while true`.
    Forever,

    Bool(bool),
    /// `operands..`
    Apply(Op, u32),
    /// `value`
    Cast(Type),
    /// `segment`: its length in elements of the type.
    Count(Type),
    /// `segment, index`
    Load(Access),
    /// Like `Load`, but it leaves its operands for the `Store` of a compound assignment.
    Fetch(Access),
    /// `segment, index, value`
    Store(Access),
    /// `left` of a `&&` (which false decides) or a `||`. The right operand and a `Logic` follow.
    Shortcut {
        decided_by: bool,
    },
    /// `right`
    Logic {
        decided_by: bool,
        shortcut: u32,
    },

    /// The checker finds out whether this variable, or that of a `Let`, is ever assigned.
    Parameter {
        ty: Type,
        is_assigned: bool,
    },
    /// `value`
    Let {
        declared: Option<Type>,
        is_assigned: bool,
    },
    /// `value`
    Drop,
    /// `[value]`
    Return {
        has_value: bool,
    },
    Break,
    Continue,
    /// The braces of a block, between which its variables live.
    Open,
    Close,
    /// Begins `If test Then block (Else test Then block).. [Else block] EndIf`.
    If {
        is_value: bool,
    },
    /// `condition`
    Then,
    Else,
    /// `value`: ends an arm of an `if` that is a value.
    Yield,
    EndIf,
    /// Begins `While test Do body EndLoop`.
    While,
    /// `condition`
    Do,
    /// `first, last`, and a literal if the step is `WRITTEN_STEP`: begins `For body EndLoop`.
    For {
        is_inclusive: bool,
        step: i64,
    },
    /// Follows the `Open` of a loop's body.
    Poll,
    EndLoop,
}

/// The step of a `For` until the checker has read its literal.
pub(super) const WRITTEN_STEP: i64 = 0;
