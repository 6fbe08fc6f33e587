//! Twins in C, on the macros of `peers/twin.h`.

use anyhow::Result;
use segjit::Type;
use segjit::build::Op;

use super::{Dialect, Place, Term, body, limits, parameter};
use crate::suite::Kernel;

pub struct C;

impl C {
    /// How twins are compiled, for whichever CPU. The language rounds each operation by itself, and has no `errno`.
    pub const FLAGS: [&str; 4] = ["-O3", "-ffp-contract=off", "-fno-math-errno", "-fPIC"];

    fn signature(kernel: &Kernel, name: &str) -> String {
        let parameters = kernel.parameters.iter().enumerate().map(|(at, (_, ty))| format!("{ty} {}, ", parameter(at)));
        format!("int {name}({}void *out)", parameters.collect::<String>())
    }

    pub fn twin(kernel: &Kernel) -> Result<String> {
        let (before, within) = if kernel.reassoc { ("REASSOCIATING ", "REASSOCIATE\n") } else { ("", "") };
        let signature = C::signature(kernel, &format!("twin_{}", kernel.name));
        Ok(format!("{before}{signature} {{\n{within}{}\nreturn DONE;\n}}\n", body::<C>(kernel)?))
    }

    /// The `caller` of `peers/caller.h`. The arguments stay in registers, as in a program that calls the twin.
    pub fn caller(kernel: &Kernel) -> String {
        let (mut locals, mut arguments) = (String::new(), String::new());
        for (at, &(_, ty)) in kernel.parameters.iter().enumerate() {
            if Some(at) == kernel.position_of_n() {
                arguments += "n, ";
                continue;
            }
            arguments += &format!("{}, ", parameter(at));
            locals += &match ty {
                Type::SEG => format!("seg {} = {{args[{at}].base, args[{at}].len}};\n", parameter(at)),
                _ => format!("{ty} {} = SCALAR({ty}, args[{at}]);\n", parameter(at)),
            };
        }
        let (name, pointer) = (&kernel.name, C::signature(kernel, "(*twin)"));
        format!(
            "int call_{name}(void *entry, const argument *args, schedule plan) {{\n\
             {pointer} = entry;\n(void)args;\n{locals}FOLLOW_PLAN(twin({arguments}out));\n}}\n"
        )
    }
}

fn place(Place { segment, index, ty, is_by_byte }: &Place) -> String {
    format!("{}({ty}, {segment}, {index})", if *is_by_byte { "AT_BYTE" } else { "ELEMENT" })
}

impl Dialect for C {
    fn type_name(ty: Type) -> String {
        ty.to_string()
    }

    fn literal(ty: Type, bits: i64) -> String {
        match ty {
            Type::F32 => format!("{:e}f", f32::from_bits(bits as u32)),
            Type::F64 => format!("{:e}", f64::from_bits(bits as u64)),
            _ => format!("{bits:#x}ull"),
        }
    }

    fn wrap(ty: Type, expression: &str) -> String {
        if ty == Type::SEG { expression.into() } else { format!("({ty})({expression})") }
    }

    fn cast(value: &Term, to: Type) -> String {
        if !value.ty.is_float() || to.is_float() {
            return value.to_string();
        }
        let (least, greatest) = limits(to);
        let [low, high] = [least, greatest].map(|limit| C::wrap(to, &C::literal(to, limit as i64)));
        let above = greatest + 1;
        format!("{value} != {value} ? 0 : {value} <= {least}.0 ? {low} : {value} >= {above}.0 ? {high} : ({to}){value}")
    }

    fn apply(op: Op, operands: &[Term]) -> Option<String> {
        let (a, b, sign) = (&operands[0], &operands[operands.len() - 1], op.name());
        Some(match op {
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::And | Op::Or | Op::Xor => {
                format!("{a} {sign} {b}")
            }
            Op::Not if a.ty.is_bool() => format!("!{a}"),
            Op::Select => format!("{a} ? {} : {b}", operands[1]),
            Op::Len => format!("{a}.len"),
            Op::Slice => format!("SLICE({a}, {}, {b})", operands[1]),
            Op::CheckIndex => format!("CHECK_INDEX({a}, {b})"),
            _ if a.ty.is_float() => float(op, operands)?,
            _ => integer(op, a, b)?,
        })
    }

    fn load(at: &Place) -> String {
        place(at)
    }

    fn store(at: &Place, value: &Term) -> String {
        format!("{} = {value};", place(at))
    }

    fn leave(result: Option<&Term>) -> String {
        result.map(|value| format!("*(unaligned_{} *)out = {value}; ", value.ty)).unwrap_or_default() + "return DONE;"
    }
}

fn float(op: Op, operands: &[Term]) -> Option<String> {
    let (a, b) = (&operands[0], &operands[operands.len() - 1]);
    let builtin = match op {
        Op::Add | Op::Sub | Op::Mul | Op::Div => return Some(format!("{a} {} {b}", op.name())),
        Op::Neg => return Some(format!("-{a}")),
        Op::Min => return Some(format!("MINIMUM({a}, {b})")),
        Op::Max => return Some(format!("MAXIMUM({a}, {b})")),
        Op::Abs => "fabs",
        Op::Round => "nearbyint",
        Op::Sqrt | Op::Floor | Op::Ceil | Op::Trunc | Op::Fma => op.name(),
        _ => return None,
    };
    let arguments: Vec<&str> = operands.iter().map(|term| &*term.text).collect();
    Some(format!("__builtin_{builtin}{}({})", if a.ty == Type::F32 { "f" } else { "" }, arguments.join(", ")))
}

/// Arithmetic is unsigned, and as wide as an `int` at least, so that it wraps.
fn integer(op: Op, a: &Term, b: &Term) -> Option<String> {
    let (ty, bits, sign) = (a.ty, a.ty.lane_bits(), op.name());
    let (wide, own_bits, mask) = (format!("(u{})", bits.max(32)), format!("(u{bits}){a}"), bits - 1);
    let counting = |name: &str| format!("__builtin_{name}{}({own_bits})", if bits == 64 { "ll" } else { "" });
    let [least, greatest] = <[i128; 2]>::from(limits(ty)).map(|limit| C::literal(ty, limit as i64));
    Some(match op {
        Op::Add | Op::Sub | Op::Mul => format!("{wide}{a} {sign} {wide}{b}"),
        Op::Neg => format!("-{wide}{a}"),
        Op::Not => format!("~{a}"),
        Op::Div | Op::Rem if !ty.is_signed() => format!("{a} {sign} DIVISOR({b})"),
        Op::Div => format!("{b} == -1 ? ({ty})-{wide}{a} : {a} / DIVISOR({b})"),
        Op::Rem => format!("{b} == -1 ? 0 : {a} % DIVISOR({b})"),
        Op::Shl => format!("{wide}{a} << ({b} & {mask})"),
        Op::Shr => format!("{a} >> ({b} & {mask})"),
        Op::Rotl => format!("{own_bits} << ({b} & {mask}) | {own_bits} >> (-(u64){b} & {mask})"),
        Op::Rotr => format!("{own_bits} >> ({b} & {mask}) | {own_bits} << (-(u64){b} & {mask})"),
        Op::Min => format!("{a} < {b} ? {a} : {b}"),
        Op::Max => format!("{a} > {b} ? {a} : {b}"),
        Op::Abs => format!("{a} < 0 ? ({ty})-{wide}{a} : {a}"),
        Op::Popcount => counting("popcount"),
        Op::Clz => format!("{a} ? {} - {} : {bits}", counting("clz"), bits.max(32) - bits),
        Op::Ctz => format!("{a} ? {} : {bits}", counting("ctz")),
        Op::Bswap if bits == 8 => a.to_string(),
        Op::Bswap => format!("__builtin_bswap{bits}({a})"),
        Op::CheckedAdd | Op::CheckedSub | Op::CheckedMul => format!("CHECKED({ty}, {}, {a}, {b})", &sign[8..]),
        Op::SatAdd | Op::SatSub => {
            let goes_down = if ty.is_signed() { format!("{a} < 0") } else { (op == Op::SatSub).to_string() };
            format!("SATURATED({ty}, {}, {a}, {b}, {goes_down} ? {least} : {greatest})", &sign[4..])
        }
        _ => return None,
    })
}
