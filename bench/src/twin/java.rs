//! Twins in Java, on `MemorySegment`. An integer below 32 bits is an `int`, extended; `u32` and `u64` keep their bits.

use anyhow::Result;
use segjit::Type;
use segjit::build::Op;

use super::{Dialect, Place, Term, body, limits, parameter};
use crate::suite::Kernel;

pub struct Java;

impl Java {
    /// The twin, and a `Driver.Caller` for it.
    pub fn twin(kernel: &Kernel) -> Result<String> {
        let (mut parameters, mut locals, mut arguments) = (Vec::new(), String::new(), Vec::new());
        for (at, &(_, ty)) in kernel.parameters.iter().enumerate() {
            let declaration = format!("{} {}", Java::type_name(ty), parameter(at));
            locals += &format!("{declaration} = {};\n", from_argument(ty, &format!("args[{at}]")));
            arguments.push(if Some(at) == kernel.position_of_n() { "lengths[turn]".into() } else { parameter(at) });
            parameters.push(declaration);
        }
        let (name, result) = (&kernel.name, kernel.result.map_or("void".into(), Java::type_name));
        let end = if kernel.result.is_some() { "throw new AssertionError();" } else { "" };
        let call = format!("twin_{name}({})", arguments.join(", "));
        let call = kernel.result.map_or(call.clone(), |ty| format!("results[turn * stride] = {}", to_bits(ty, &call)));
        Ok(format!(
            "static {result} twin_{name}({}) {{\n{}\n{end}}}\n\
             static void call_{name}(Object[] args, int[] lengths, long repeats, long[] results, int stride) {{\n\
             {locals}for (long repeat = 0; repeat < repeats; repeat++)\n\
             for (int turn = 0; turn < lengths.length; turn++) {call};\n}}\n",
            parameters.join(", "),
            body::<Java>(kernel)?,
        ))
    }

    pub fn class(twins: &[(&Kernel, String)]) -> String {
        let case = |(kernel, _): &(&Kernel, _)| format!("case \"{0}\" -> Twins::call_{0};\n", kernel.name);
        format!(
            "import java.lang.foreign.*;\nfinal class Twins {{\n{}\
             static Driver.Caller caller(String kernel) {{\nreturn switch (kernel) {{\n{}default -> null;\n}};\n}}\n}}\n",
            twins.iter().map(|(_, text)| &**text).collect::<String>(),
            twins.iter().map(case).collect::<String>(),
        )
    }
}

fn from_argument(ty: Type, argument: &str) -> String {
    match ty {
        Type::SEG => format!("(MemorySegment) {argument}"),
        Type::BOOL => format!("(long) {argument} != 0"),
        Type::F32 => format!("Float.intBitsToFloat((int) (long) {argument})"),
        Type::F64 => format!("Double.longBitsToDouble((long) {argument})"),
        _ => Java::wrap(ty, &format!("(long) {argument}")),
    }
}

fn to_bits(ty: Type, value: &str) -> String {
    match ty {
        Type::BOOL => format!("{value} ? 1 : 0"),
        Type::F32 => format!("Float.floatToRawIntBits({value})"),
        Type::F64 => format!("Double.doubleToRawLongBits({value})"),
        _ => value.into(),
    }
}

/// The primitive that memory holds, and its layout.
fn layout(ty: Type) -> (String, String) {
    let primitive = match ty {
        Type::I8 | Type::U8 => return ("byte".into(), "ValueLayout.JAVA_BYTE".into()),
        Type::I16 => "short".into(),
        Type::U16 => "char".into(),
        _ => Java::type_name(ty),
    };
    let layout = format!("ValueLayout.JAVA_{}_UNALIGNED", primitive.to_uppercase());
    (primitive, layout)
}

/// Whether Java's operators would take its top bit for a sign.
fn is_disguised(ty: Type) -> bool {
    ty == Type::U32 || ty == Type::U64
}

fn class(ty: Type) -> &'static str {
    if ty.lane_bits() == 64 { "Long" } else { "Integer" }
}

impl Dialect for Java {
    fn type_name(ty: Type) -> String {
        match ty {
            Type::SEG => "MemorySegment",
            Type::BOOL => "boolean",
            Type::F32 => "float",
            Type::F64 => "double",
            Type::I64 | Type::U64 => "long",
            _ => "int",
        }
        .into()
    }

    fn literal(ty: Type, bits: i64) -> String {
        if ty.is_float() { super::C::literal(ty, bits) } else { format!("{bits}L") }
    }

    fn wrap(ty: Type, expression: &str) -> String {
        match ty {
            Type::U8 => format!("(int) ({expression}) & 0xff"),
            Type::I8 | Type::I16 | Type::U16 => format!("({}) ({expression})", layout(ty).0),
            Type::SEG => expression.into(),
            _ => format!("({}) ({expression})", Java::type_name(ty)),
        }
    }

    fn cast(value: &Term, to: Type) -> String {
        match (value.ty, to) {
            (Type::BOOL, _) => to_bits(Type::BOOL, &value.text),
            (Type::U32, _) if to.is_float() || to.lane_bits() == 64 => format!("Integer.toUnsignedLong({value})"),
            (Type::U64, _) if to.is_float() => {
                format!("{value} >= 0 ? {value} : 2 * ({}) ({value} >>> 1 | {value} & 1)", Java::type_name(to))
            }
            (from, _) if !from.is_float() || to.is_float() || to == Type::I32 || to == Type::I64 => value.to_string(),
            (_, Type::U32) => format!("Math.clamp((long) {value}, 0L, 0xffffffffL)"),
            (_, Type::U64) => {
                format!(
                    "{value} < 0x1p63 ? Math.max((long) {value}, 0) : {value} == {value} ? (long) ({value} - 0x1p63) | 1L << 63 : 0"
                )
            }
            _ => clamped(to, &format!("(int) {value}")),
        }
    }

    fn apply(op: Op, operands: &[Term]) -> Option<String> {
        let (a, b, sign) = (&operands[0], &operands[operands.len() - 1], op.name());
        let (ty, class) = (a.ty, class(a.ty));
        Some(match op {
            Op::Lt | Op::Le | Op::Gt | Op::Ge if is_disguised(ty) => {
                format!("{class}.compareUnsigned({a}, {b}) {sign} 0")
            }
            Op::Div if is_disguised(ty) => format!("{class}.divideUnsigned({a}, {b})"),
            Op::Rem if is_disguised(ty) => format!("{class}.remainderUnsigned({a}, {b})"),
            Op::Min if is_disguised(ty) => format!("{class}.compareUnsigned({a}, {b}) < 0 ? {a} : {b}"),
            Op::Max if is_disguised(ty) => format!("{class}.compareUnsigned({a}, {b}) > 0 ? {a} : {b}"),
            Op::Abs if is_disguised(ty) => a.to_string(),
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::And | Op::Or | Op::Xor => format!("{a} {sign} {b}"),
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge => format!("{a} {sign} {b}"),
            Op::Not if !ty.is_bool() => format!("~{a}"),
            Op::Neg | Op::Not => format!("{sign}{a}"),
            Op::Min | Op::Max => format!("Math.{sign}({a}, {b})"),
            Op::Abs | Op::Sqrt | Op::Floor | Op::Ceil => format!("Math.{sign}({a})"),
            Op::Trunc => format!("{a} < 0 ? Math.ceil({a}) : Math.floor({a})"),
            Op::Round => format!("Math.rint({a})"),
            Op::Fma => format!("Math.fma({a}, {}, {b})", operands[1]),
            Op::Select => format!("{a} ? {} : {b}", operands[1]),
            Op::Len => format!("{a}.byteSize()"),
            Op::Slice => format!("{a}.asSlice({}, {b})", operands[1]),
            Op::CheckIndex => format!("java.util.Objects.checkIndex({a}, {b})"),
            _ => return integer(op, a, b),
        })
    }

    fn load(Place { segment, index, ty, is_by_byte }: &Place) -> String {
        format!("{segment}.get{}({}, {index})", if *is_by_byte { "" } else { "AtIndex" }, layout(*ty).1)
    }

    fn store(Place { segment, index, ty, is_by_byte }: &Place, value: &Term) -> String {
        let (primitive, layout) = layout(*ty);
        format!("{segment}.set{}({layout}, {index}, ({primitive}) {value});", if *is_by_byte { "" } else { "AtIndex" })
    }

    fn leave(result: Option<&Term>) -> String {
        format!("return {};", result.map_or("", |value| &value.text))
    }
}

fn clamped(ty: Type, exact: &str) -> String {
    let (least, greatest) = limits(ty);
    format!("Math.max({least}, Math.min({greatest}, {exact}))")
}

/// Java has saturation only where a wider type holds the exact result, and overflow checks only for `int` and `long`.
fn integer(op: Op, a: &Term, b: &Term) -> Option<String> {
    let (ty, bits, class) = (a.ty, a.ty.lane_bits(), class(a.ty));
    let own_bits = if bits < 32 { format!("({a} & {})", (1 << bits) - 1) } else { a.to_string() };
    let count = |negation: &str| format!("({negation}(int) {b} & {})", bits - 1);
    let is_native = ty == Type::I32 || ty == Type::I64;
    Some(match op {
        Op::Shl => format!("{a} << {}", count("")),
        Op::Shr => format!("{a} {} {}", if ty.is_signed() { ">>" } else { ">>>" }, count("")),
        Op::Rotl => format!("{a} << {} | {own_bits} >>> {}", count(""), count("-")),
        Op::Rotr => format!("{a} << {} | {own_bits} >>> {}", count("-"), count("")),
        Op::Popcount => format!("{class}.bitCount({own_bits})"),
        Op::Clz => format!("{class}.numberOfLeadingZeros({own_bits}) - {}", bits.max(32) - bits),
        Op::Ctz if bits < 32 => format!("Integer.numberOfTrailingZeros({a} | {})", 1 << bits),
        Op::Ctz => format!("{class}.numberOfTrailingZeros({a})"),
        Op::Bswap if bits == 8 => a.to_string(),
        Op::Bswap if bits == 16 => format!("Short.reverseBytes((short) {a})"),
        Op::Bswap => format!("{class}.reverseBytes({a})"),
        Op::SatAdd | Op::SatSub if bits < 32 || ty == Type::I32 => {
            let (widening, sign) = (if bits < 32 { "" } else { "(long) " }, if op == Op::SatAdd { '+' } else { '-' });
            clamped(ty, &format!("{widening}{a} {sign} {b}"))
        }
        Op::CheckedAdd if is_native => format!("Math.addExact({a}, {b})"),
        Op::CheckedSub if is_native => format!("Math.subtractExact({a}, {b})"),
        Op::CheckedMul if is_native => format!("Math.multiplyExact({a}, {b})"),
        _ => return None,
    })
}
