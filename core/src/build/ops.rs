//! The table of operators and builtins, and their typing rules.

use super::Type;
use crate::error;
use crate::error::Result;

/// Which operands an operation takes, and what it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// This many numbers of one type, which is the result's. Like the next six, it works on vectors too.
    Numbers(u8),
    Ints(u8),
    Floats(u8),
    /// Integers or truth values.
    Bits(u8),
    /// An integer, and a count of any integer type: a scalar, or a vector with as many lanes.
    Shift,
    /// Two numbers or two truth values.
    Equality,
    Order,
    Select,
    CheckIndex,
    /// A mask; it gives this type.
    Mask(Type),
    ReduceNumbers,
    ReduceBits,
    Box,
    Unbox,
    Same,
    /// A segment; it gives an `i64`.
    Segment,
    Slice,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident $text:literal $rule:expr;)+) => {
        /// An operator or a builtin of the language.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op { $(#[doc = concat!("`", $text, "`")] $(#[$doc])* $name),+ }

        impl Op {
            /// Every operation, indexed by its number.
            pub const ALL: &[Op] = &[$(Op::$name),+];

            /// How the language spells it.
            pub fn name(self) -> &'static str {
                const NAMES: &[&str] = &[$($text),+];
                NAMES[self as usize]
            }

            /// The operation that is spelled `name`; for `-`, subtraction.
            #[allow(unreachable_patterns, reason = "negation shares its spelling")]
            pub fn from_name(name: &str) -> Option<Op> {
                match name {
                    $($text => Some(Op::$name),)+
                    _ => None,
                }
            }

            pub fn rule(self) -> Rule {
                const RULES: &[Rule] = &[$({ use Rule::*; $rule }),+];
                RULES[self as usize]
            }
        }
    };
}

operations! {
    Add "+" Numbers(2);
    Sub "-" Numbers(2);
    Mul "*" Numbers(2);
    Div "/" Numbers(2);
    Rem "%" Ints(2);
    Neg "-" Numbers(1);
    And "&" Bits(2);
    Or "|" Bits(2);
    Xor "^" Bits(2);
    Not "!" Bits(1);
    Shl "<<" Shift;
    Shr ">>" Shift;
    Eq "==" Equality;
    Ne "!=" Equality;
    Lt "<" Order;
    Le "<=" Order;
    Gt ">" Order;
    Ge ">=" Order;
    Min "min" Numbers(2);
    Max "max" Numbers(2);
    Abs "abs" Numbers(1);
    Sqrt "sqrt" Floats(1);
    Floor "floor" Floats(1);
    Ceil "ceil" Floats(1);
    Trunc "trunc" Floats(1);
    Round "round" Floats(1);
    Fma "fma" Floats(3);
    Popcount "popcount" Ints(1);
    Clz "clz" Ints(1);
    Ctz "ctz" Ints(1);
    Bswap "bswap" Ints(1);
    Rotl "rotl" Shift;
    Rotr "rotr" Shift;
    SatAdd "sat_add" Ints(2);
    SatSub "sat_sub" Ints(2);
    CheckedAdd "checked_add" Ints(2);
    CheckedSub "checked_sub" Ints(2);
    CheckedMul "checked_mul" Ints(2);
    CheckIndex "check_index" CheckIndex;
    Select "select" Select;
    Any "any" Mask(Type::BOOL);
    All "all" Mask(Type::BOOL);
    Bits "bits" Mask(Type::U64);
    ReduceAdd "reduce_add" ReduceNumbers;
    ReduceMin "reduce_min" ReduceNumbers;
    ReduceMax "reduce_max" ReduceNumbers;
    ReduceAnd "reduce_and" ReduceBits;
    ReduceOr "reduce_or" ReduceBits;
    ReduceXor "reduce_xor" ReduceBits;
    Box "box" Box;
    Unbox "unbox" Unbox;
    Same "same" Same;
    /// of a segment, in bytes.
    Len ".len" Segment;
    Address ".address" Segment;
    /// of a segment, from a byte offset, with a length in bytes.
    Slice ".slice" Slice;
}

impl Op {
    pub fn arity(self) -> usize {
        match self.rule() {
            Rule::Numbers(count) | Rule::Ints(count) | Rule::Floats(count) | Rule::Bits(count) => count.into(),
            Rule::Mask(_) | Rule::ReduceNumbers | Rule::ReduceBits | Rule::Box | Rule::Unbox | Rule::Segment => 1,
            Rule::Shift | Rule::Equality | Rule::Order | Rule::CheckIndex | Rule::Same => 2,
            Rule::Select | Rule::Slice => 3,
        }
    }

    /// The type that the operation gives on operands of these types, or why it does not take them.
    pub fn result_type(self, operands: &[Type]) -> Result<Type> {
        if operands.len() != self.arity() {
            return Err(error!(InvalidProgram, "this operation takes another number of operands"));
        }
        let (rule, first) = (self.rule(), operands[0]);
        let alike = match rule {
            Rule::Shift | Rule::CheckIndex | Rule::Slice => &[],
            Rule::Select => &operands[1..],
            _ => operands,
        };
        if alike.iter().any(|&ty| ty != alike[0]) {
            return Err(error!(InvalidProgram, "the operands must have one type; convert one with `as`"));
        }
        let is_bits = first.is_int() || first.is_bool();
        macro_rules! given {
            ($holds:expr, $result:expr, $message:literal) => {
                if $holds { Ok($result) } else { Err(error!(InvalidProgram, $message)) }
            };
        }
        match rule {
            Rule::Numbers(_) => given!(first.is_number(), first, "this operation takes numbers"),
            Rule::Ints(_) => given!(first.is_int(), first, "this operation takes integers"),
            Rule::Floats(_) => given!(first.is_float(), first, "this operation takes floats"),
            Rule::Bits(_) => given!(is_bits, first, "this operation takes integers or truth values"),
            Rule::Shift => given!(
                first.is_int() && operands[1].is_int() && [1, first.lanes()].contains(&operands[1].lanes()),
                first,
                "a shift takes an integer, and a count that is a scalar integer or has as many lanes"
            ),
            Rule::Equality => given!(
                first.is_number() || first.is_bool(),
                first.condition(),
                "only numbers and truth values can be compared; for boxes use `same`"
            ),
            Rule::Order => given!(first.is_number(), first.condition(), "only numbers have an order"),
            Rule::Select => given!(
                (operands[1].is_number() || operands[1].is_bool())
                    && (first == Type::BOOL || first == operands[1].condition()),
                operands[1],
                "`select` takes a `bool` or a mask, then two numbers or vectors with as many lanes"
            ),
            Rule::CheckIndex => {
                given!(operands.iter().all(|ty| ty.is_scalar_int()), Type::I64, "`check_index` takes scalar integers")
            }
            Rule::Mask(result) => given!(first.is_vector() && first.is_bool(), result, "this operation takes a mask"),
            Rule::ReduceNumbers => {
                given!(first.is_vector() && first.is_number(), first.element(), "this takes a vector of numbers")
            }
            Rule::ReduceBits => {
                given!(first.is_vector() && is_bits, first.element(), "this takes a vector of integers or a mask")
            }
            Rule::Box => first.boxed().ok_or(error!(InvalidProgram, "only a vector of numbers can be boxed")),
            Rule::Unbox => given!(first.is_box(), first.unboxed(), "`unbox` takes a box"),
            Rule::Same => given!(first.is_box(), Type::BOOL, "`same` takes two boxes"),
            Rule::Segment => given!(first == Type::SEG, Type::I64, "only a segment has a length and an address"),
            Rule::Slice => given!(
                first == Type::SEG && operands[1..].iter().all(|ty| ty.is_scalar_int()),
                Type::SEG,
                "a slice takes a segment, then an offset and a length that are scalar integers"
            ),
        }
    }
}
