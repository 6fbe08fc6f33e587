//! Assertion predicates. Under `verify=on`, each piece and each unrolled iteration asserts that the checks removed from
//! it hold in its first and its last live iteration.
//!
//! A removed check is its own template: its index is computed again by the program's operations, from the variables of
//! that iteration, so the assertion shares nothing with the bounds that stood in for it. Iterations are counted in
//! those of the loop that the check was removed from, whatever unrolling came before or after.

use super::{Emitter, Strip};
use crate::error::Status;
use crate::ir::{Exit, Op, Type, Value};
use crate::options::Verify;
use crate::stop::Result;

impl Emitter<'_, '_, '_> {
    /// For the `len` iterations from `j` on.
    pub fn assert_in_range(&mut self, strip: &mut Strip, j: Value, len: Value) -> Result {
        if self.options.verify == Verify::Off {
            return Ok(());
        }
        let (analysis, f) = (strip.analysis, self.l.f);
        let is_removed = |&check: &Value| {
            let is_predictable = |&arg: &Value| analysis.is_predictable(arg);
            f[check].op == Op::Check
                && !analysis.is_open(check)
                && f[f.arg(check, 0)].op.is_lanewise()
                && f.args(f.arg(check, 0)).iter().all(is_predictable)
        };
        let end = self.b.binary(Op::Add, j, len)?;
        for &iteration in &[j, self.b.binary_const(Op::Add, end, -1)?] {
            let variables = self.variables_at(strip, iteration, self.carried_values(strip)?)?;
            let there = &mut *Strip::new(analysis, variables, self.arena)?;
            there.imports = strip.imports;
            for check in analysis.instructions().filter(is_removed) {
                let (holds, zero) = (self.first(there, f.arg(check, 0))?, self.b.i64(0)?);
                let exit = Exit::of_check(Status::InternalError, Exit::unpack(f[check].imm).site);
                self.b.append(Op::Check, Type::VOID, &[holds, iteration, zero, zero], exit.pack())?;
            }
        }
        Ok(())
    }
}
