//! Each vector operation does in each lane what the scalar one does. The interpreter runs the scalar twin.

use segjit::build::Op;
use segjit::{Context, Runtime, Segment, Status, Type};

use crate::engines;

const BYTES: usize = 512;

fn vector_types() -> impl Iterator<Item = Type> + Clone {
    (0..0x10000).filter_map(Type::from_code).filter(|ty| ty.is_vector() && ty.is_number())
}

/// Small numbers of either sign, and any bits.
fn input(ty: Type, seed: u64) -> Vec<u8> {
    let lane = |at: u64| {
        let noise =
            (at + 1000 * seed).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let small = noise as i64 >> 59 | 1;
        let bits = match (at % 3, ty.is_float(), ty.lane_bits()) {
            (0, false, _) => noise | 1,
            (_, false, _) => small as u64,
            (_, true, 32) => (small as f32 * 10f32.powi(at as i32 % 12) / 2.0).to_bits().into(),
            (_, true, _) => (small as f64 * 10f64.powi(at as i32 % 22) / 2.0).to_bits(),
        };
        bits.to_le_bytes().into_iter().take(ty.element().bytes() as usize)
    };
    (0..).flat_map(lane).take(BYTES).collect()
}

/// Stores `expression` of `a`, `b` and `c`, in which `T` is `ty`, for each element of the inputs.
fn run(cx: &mut Context, ty: Type, result: Type, expression: &str) -> Result<Vec<u8>, Status> {
    let expression = expression.replace('T', &ty.to_string()).replace('R', &result.to_string());
    let source = format!(
        "fn f(out: seg, x: seg, y: seg, z: seg) {{ for i in 0..x.{ty}.len {{
            let a = x.{ty}[i]; let b = y.{ty}[i]; let c = z.{ty}[i]; out.{result}[i] = {expression};
        }} }}"
    );
    let f = cx.compile_source(&source, "f").unwrap_or_else(|error| panic!("{error}\n{source}"));
    let (mut out, [x, y, z]) = (vec![0u8; 8 * BYTES], [1, 2, 3].map(|seed| input(ty, seed)));
    let args = [Segment::new(&mut out), Segment::read_only(&x), Segment::read_only(&y), Segment::read_only(&z)];
    cx.call(&f, &args.map(Into::into)).map(|_| out).map_err(|trap| trap.status)
}

fn expect_lanewise(engines: &mut [Context], ty: Type, result: Type, expression: &str) {
    let expected = run(&mut engines[0], ty.element(), result.element(), expression);
    // What is at stake is the builder's IR, so a third of the cases are enough for the compilers.
    let count =
        if (expression.len() as u32 + ty.lanes() + result.code()).is_multiple_of(3) { engines.len() } else { 1 };
    for cx in &mut engines[..count] {
        assert!(run(cx, ty, result, expression) == expected, "{expression} of {ty} on {:?}", cx.options().isa);
    }
}

#[test]
fn operators_and_builtins_work_lane_by_lane() {
    let runtime = Runtime::new().unwrap();
    let mut engines = engines(&runtime);
    for (ty, &op) in vector_types().flat_map(|ty| Op::ALL.iter().map(move |op| (ty, op))) {
        let Ok(result) = op.result_type(&[ty; 3][..op.arity()]) else { continue };
        let expression = match (op.name(), op.arity()) {
            _ if result.lanes() == 1 || result.is_box() => continue,
            ("sqrt", _) => "sqrt(abs(a))".to_owned(),
            (name, count) if name.starts_with(char::is_alphabetic) => {
                format!("{name}({})", ["a", "b", "c"][..count].join(", "))
            }
            (sign, 1) => format!("{sign}a"),
            (sign, _) if result.is_bool() => format!("select(a {sign} b, a, c)"),
            (sign, _) => format!("a {sign} b"),
        };
        expect_lanewise(&mut engines, ty, ty, &expression);
    }
}

#[test]
fn casts_and_masks_cross_lane_widths() {
    let runtime = Runtime::new().unwrap();
    let mut engines = engines(&runtime);
    for from in vector_types() {
        for to in vector_types().filter(|to| to.lanes() == from.lanes()) {
            expect_lanewise(&mut engines, from, to, "select((a < b) != (a as R <= c as R), a as R, b as R)");
            if to.is_int() && to.is_signed() {
                expect_lanewise(&mut engines, from, to, "(!(a < b) | (b < c)) as R");
            }
        }
    }
}

#[test]
fn lanes_are_built_moved_and_reduced_in_order() {
    let cases: [(&str, i64); 12] = [
        ("v[5] as i64", 6),
        ("shuffle(v, -v, [15, 0, 8, 3])[0] as i64", -8),
        ("reduce_add(v << 1u8) as i64", 72),
        ("reduce_max(v as u32x8 - u32x8(2)) as i64", u32::MAX.into()),
        ("reduce_add(f32x4(1e8, x as f32, -1e8, 1.0)) as i64", 2),
        ("bits(v > i32x8(5)) as i64", 0xe0),
        ("bits(boolx8(0x1f5u64 + x as u64)) as i64", 0xf6),
        ("bits(boolx4(x == 1, false, true, x == 2)) as i64", 0b101),
        ("bits(shuffle(v > i32x8(5), boolx8(1u64), [8, 9, 7, 0])) as i64", 0b101),
        ("(v > i32x8(5))[5] as i64 + (v > i32x8(5))[4] as i64", 1),
        ("any(v > i32x8(7)) as i64 + 2 * all(v > i32x8(1)) as i64 + 4 * all(v > i32x8(0)) as i64", 5),
        ("reduce_xor(v > i32x8(5)) as i64", 1),
    ];
    for mut cx in engines(&Runtime::new().unwrap()) {
        for (expression, expected) in cases {
            let source =
                format!("fn f(x: i32) -> i64 {{ let v = i32x8(x, 2, 3, 4, 5, 6, 7, 8); return {expression}; }}");
            let f = cx.compile_source(source, "f").unwrap_or_else(|error| panic!("{expression}: {error}"));
            assert_eq!(cx.call(&f, &[1.into()]).unwrap().get::<i64>(), expected, "{expression}");
        }
    }
}
