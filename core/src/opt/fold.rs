//! Folding, applied by the builder to each pure instruction before it is numbered.

use crate::error::Result;
use crate::ir::{Builder, Op, Type, Value};

/// A value that equals the instruction described, if there is a simpler or more canonical one.
pub fn fold(_b: &mut Builder, _op: Op, _ty: Type, _args: &[Value], _imm: i64) -> Result<Option<Value>> {
    Ok(None)
}
