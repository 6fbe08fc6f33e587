//! Operations under an AVX-512 mask, which saves a blend after them or a masked load before them.

use segjit_core::codegen::VReg;
use segjit_core::ir::{Op, Value};

use super::draft::Predicate;
use super::{Node, Select};

/// How many instructions are searched for the user of a value.
const LOOKAHEAD: usize = 96;

impl Select<'_, '_> {
    pub fn predicate(&self) -> Option<Predicate> {
        self.live_lanes.map(|(_, predicate)| predicate)
    }

    /// Whether the operation `value` can be done here, under a mask.
    pub fn takes_predicate(&self, value: Value) -> bool {
        let inst = &self.f[value];
        self.may_fuse(value)
            && self.rule_for(inst.op, inst.ty, self.f.args(value)).is_some_and(|rule| rule.takes_predicate)
    }

    /// Runs `job` for the lanes of `mask` alone.
    pub fn under<R>(&mut self, mask: Value, predicate: Predicate, job: impl FnOnce(&mut Self) -> R) -> R {
        self.live_lanes = Some((mask, predicate));
        let result = job(self);
        self.live_lanes = None;
        result
    }

    /// The mask of a load among the operands, and a predicate that lets `n` take it over with no change that is seen.
    pub fn mask_to_absorb(&mut self, n: &Node) -> Option<(Value, Predicate)> {
        let masked_load = |&arg: &Value| self.fused(arg, Op::Load).map(|[_, _, mask]| (arg, mask));
        let (load, mask) = n.operands.iter().rev().find_map(masked_load)?;
        // The load's idle lanes are zero.
        let otherwise = match (n.op, n.operands) {
            (Op::And | Op::Mul, _) => VReg::NONE,
            _ if self.is_used_only_under(n.value, mask) => VReg::NONE,
            (Op::Add | Op::Or | Op::Xor, &[a, b]) => {
                let other = Some(if b == load { a } else { b }).filter(|&other| self.f.use_count(other) == 1)?;
                // The other operand is read twice, so it must not be the one that is fused.
                (b == load || !self.is_in_memory(other)).then(|| self.reg(other))?
            }
            _ => return None,
        };
        Some((mask, Predicate { mask: self.reg(mask), otherwise }))
    }

    /// Whether `value` goes, through operations that keep lanes apart, only to something that `mask` governs.
    fn is_used_only_under(&self, mut value: Value, mask: Value) -> bool {
        let body = self.f.body(self.f[value].block);
        for &user in body[body.partition_point(|&earlier| earlier <= value)..].iter().take(LOOKAHEAD) {
            let (op, args) = (self.f[user].op, self.f.args(user));
            match (op, args) {
                _ if !args.contains(&value) => continue,
                _ if self.f.use_count(value) != 1 => return false,
                (Op::Store, &[_, _, chosen, own]) | (Op::Select, &[own, chosen, _])
                    if chosen == value && self.is_same_mask(own, mask) =>
                {
                    return true;
                }
                _ if op.is_lanewise() => value = user,
                _ => return false,
            }
        }
        false
    }
}
