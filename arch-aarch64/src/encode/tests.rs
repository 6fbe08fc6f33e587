//! Every form, checked against capstone.

use std::prelude::rust_2024::*;
use std::{format, thread_local};

use capstone::Capstone;
use capstone::arch::BuildsCapstone;
use capstone::arch::arm64::ArchMode;
use segjit::platform::SystemHeap;
use segjit_core::arena::Arenas;
use segjit_core::codegen::assemble;
use segjit_core::ir::Lane;

use super::access::{Access, Update};
use super::table::*;
use super::*;
use crate::Neon;

fn listing(bytes: &[u8]) -> String {
    thread_local!(static DECODER: Capstone = Capstone::new().arm64().mode(ArchMode::Arm).build().unwrap());
    let decode = |(place, word): (usize, &[u8])| {
        DECODER.with(|decoder| match decoder.disasm_all(word, 4 * place as u64).unwrap().first() {
            Some(inst) => format!("{} {}", inst.mnemonic().unwrap(), inst.op_str().unwrap()).trim().to_owned(),
            None => format!("undefined {word:02x?}"),
        })
    };
    bytes.chunks(4).enumerate().map(decode).collect::<Vec<_>>().join("; ").replace("{ ", "{").replace(" }", "}")
}

fn text(word: Word) -> String {
    listing(&word.0.to_le_bytes())
}

fn assembled(write: impl FnOnce(&mut Code)) -> Vec<u8> {
    let arenas = Arenas::new(&SystemHeap).unwrap();
    assemble(&Neon::BASELINE, arenas.lasting(), write).unwrap().to_vec()
}

fn letter(bits: u32) -> &'static str {
    ["b", "h", "s", "d", "q"][bits.ilog2() as usize - 3]
}

fn number(value: i64) -> String {
    let sign = if value < 0 { "-" } else { "" };
    let magnitude = value.unsigned_abs();
    if magnitude < 10 { format!("#{sign}{magnitude}") } else { format!("#{sign}{magnitude:#x}") }
}

/// The number that ends an instruction.
fn last_number(text: &str) -> u64 {
    let digits = text.rsplit('#').next().unwrap();
    let magnitude = u64::from_str_radix(digits.trim_start_matches('-').trim_start_matches("0x"), 16).unwrap();
    if digits.starts_with('-') { magnitude.wrapping_neg() } else { magnitude }
}

/// Fills a row's syntax and its word alike.
fn instantiate(mut word: Word, syntax: &str, ty: Type, registers: [u8; 4]) -> (Word, String) {
    let bits = ty.lane_bits();
    let arrangement = |total: u32, bits: u32| format!(".{}{}", total / bits, letter(bits));
    let mut text = syntax.replace("#S", &number(bits.into())).replace(".E", &format!(".{}", letter(bits)));
    for (name, total, bits) in [
        (".T", ty.bits(), bits),
        (".B", ty.bits(), 8),
        (".L", 128, 2 * bits),
        (".P", ty.bits(), 2 * bits),
        (".Q", ty.bits(), 32),
    ] {
        text = text.replace(name, &arrangement(total, bits));
    }
    let classes = [
        ("R", if bits == 64 { "x" } else { "w" }),
        ("W", "w"),
        ("F", letter(bits)),
        ("G", letter(2 * bits)),
        ("V", "v"),
    ];
    for ((field, suffix), register) in Field::ALL.into_iter().zip(["d", "n", "m", "a"]).zip(registers) {
        for (class, prefix) in classes {
            if text.contains(&format!("{class}{suffix}")) {
                text = text.replace(&format!("{class}{suffix}"), &format!("{prefix}{register}"));
                word = word.set(field, register);
            }
        }
    }
    (word, text)
}

#[test]
fn each_row_of_the_table_in_each_size() {
    let mut wrong = Vec::new();
    for &(name, opcode, widths, syntax) in ALL {
        let is_halves = matches!(opcode.sizing, Sizing::Halves | Sizing::HalvesShift);
        for (&bits, total) in widths.iter().flat_map(|bits| [(bits, 64), (bits, 128)]) {
            let ty = Type::new(Lane::int(bits), if syntax.contains('V') { total / bits } else { 1 });
            if syntax.contains('V') && !ty.is_vector() {
                continue;
            }
            let is_upper = is_halves && total == 128;
            let mnemonic = name.split('_').next().unwrap().to_lowercase() + if is_upper { "2" } else { "" };
            for registers in [[1, 2, 4, 8], [28, 27, 21, 16]] {
                let (word, operands) = instantiate(opcode.of(ty).upper(is_upper), syntax, ty, registers);
                let (expected, found) = (format!("{mnemonic} {operands}"), text(word));
                if found != expected {
                    wrong.push(format!("{name}: {found}, not {expected}"));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_kind_of_field() {
    let (i16x8, i64x2) = (Type::new(Lane::I16, 8), Type::new(Lane::I64, 2));
    let signed = |bits| Extension { bits, is_signed: true };
    for (word, expected) in [
        (ADD.of(Type::I64).shifted(Shift::RightSigned, 63), "add x1, x2, x0, asr #63"),
        (EOR.of(Type::I32).shifted(Shift::RightUnsigned, 5), "eor w1, w2, w0, lsr #5"),
        (SUB.of(Type::I64).extended(signed(32), 4), "sub x1, x2, w0, sxtw #4"),
        (ADD.of(Type::I32).extended(Extension { bits: 8, is_signed: false }, 0), "add w1, w2, w0, uxtb"),
        (ADD_IMM.of(Type::I64).with(immediate::arithmetic(0xfff000).unwrap()), "add x1, x2, #0xfff, lsl #12"),
        (SUB_IMM.of(Type::I32).with(immediate::arithmetic(0xfff).unwrap()), "sub w1, w2, #0xfff"),
        (SBFM.of(Type::I64).bitfield(62, 31), "sbfiz x1, x2, #2, #0x20"),
        (UBFM.of(Type::I32).bitfield(3, 7), "ubfx w1, w2, #3, #5"),
        (EXTR.of(Type::I64).bitfield(0, 40), "extr x1, x2, x0, #0x28"),
        (CSEL.of(Type::I64).when(Condition::LE), "csel x1, x2, x0, le"),
        (SCVTF.of(Type::F32).integer(Type::I64), "scvtf s1, x2"),
        (FCVTZU.of(Type::F32).integer(Type::I64), "fcvtzu x1, s2"),
        (FCVTL.word.upper(true), "fcvtl2 v1.2d, v2.4s"),
        (FCVTN.word, "fcvtn v1.2s, v2.2d"),
        (USHR.right_by(i64x2, 1), "ushr v1.2d, v2.2d, #1"),
        (SHRN.right_by(i16x8, 9).upper(true), "shrn2 v1.8h, v2.4s, #9"),
        (SHL.left_by(i16x8, 15), "shl v1.8h, v2.8h, #0xf"),
        (ADDV.of(Type::new(Lane::I32, 4)), "addv s1, v2.4s"),
        (EXT.of(i16x8).at_byte(15), "ext v1.16b, v2.16b, v0.16b, #0xf"),
        (DUP.lane(i16x8, 7), "dup v1.8h, v2.h[7]"),
        (MOV_LANE.lane(i16x8, 6).at_byte(10), "mov v1.h[6], v2.h[5]"),
        (MOV_GENERAL.lane(i64x2, 1), "mov v1.d[1], x2"),
        (read_lane(Type::new(Lane::M8, 16), 15), "umov w1, v2.b[0xf]"),
        (read_lane(i16x8, 3), "umov w1, v2.h[3]"),
        (read_lane(Type::new(Lane::I32, 4), 3), "mov w1, v2.s[3]"),
        (read_lane(i64x2, 1), "mov x1, v2.d[1]"),
        (Access::general(4).load_signed().indexed(signed(32), true), "ldrsw x1, [x2, w0, sxtw #2]"),
        (Access::general(1).indexed(Extension::NONE, false), "strb w1, [x2, x0]"),
        (
            Access::vector(16).load().indexed(Extension { bits: 32, is_signed: false }, true),
            "ldr q1, [x2, w0, uxtw #4]",
        ),
    ] {
        assert_eq!(text(word.d(1).n(2)), expected);
    }
    assert_eq!(text(BTI_C.word) + &text(NOP.word), "bti cnop");
}

#[test]
fn conditions_hold_under_their_flags() {
    use Condition as C;
    let names = "eq ne hs lo mi pl vs vc hi ls ge lt gt le".split(' ');
    let pairs = [C::EQ, C::HS, C::MI, C::VS, C::HI, C::GE, C::GT].map(|condition| [condition, condition.inverse()]);
    for (position, (condition, name)) in pairs.into_iter().flatten().zip(names).enumerate() {
        assert_eq!(text(condition.branch()), format!("b.{name} #0"));
        let [n, z, c, v] = [8, 4, 2, 1].map(|flag| condition.flags() & flag != 0);
        assert_eq!([z, c, n, v, c && !z, n == v, n == v && !z][position / 2], position % 2 == 0, "{name}");
    }
}

/// All 5,334 logical immediates.
fn runs_of_ones() -> impl Iterator<Item = u64> {
    let runs = [2, 4, 8, 16, 32, 64].into_iter().flat_map(|period| (1..period).map(move |ones| (period, ones)));
    runs.flat_map(|(period, ones)| {
        (0..period).map(move |by| immediate::repeat((1 << ones) - 1, period).rotate_left(by))
    })
}

#[test]
fn logical_immediates() {
    let all: std::collections::HashSet<u64> = runs_of_ones().collect();
    assert_eq!(all.len(), 5334);
    for &bits in &all {
        let word = EOR_IMM.of(Type::I64).with(immediate::logical(bits as i64, Type::I64).unwrap());
        assert_eq!(last_number(&text(word)), bits);
        if bits.rotate_left(32) == bits {
            let word = EOR_IMM.of(Type::I32).with(immediate::logical(bits as i32 as i64, Type::I32).unwrap());
            assert_eq!(last_number(&text(word)), bits >> 32);
        }
        for near in (0..64).map(|bit| bits ^ 1 << bit) {
            assert_eq!(immediate::logical(near as i64, Type::I64).is_some(), all.contains(&near), "{near:#x}");
        }
    }
}

#[test]
fn integers_take_the_fewest_moves() {
    for (bits, expected) in [
        (0, "mov w3, #0"),
        (0x1234_0000, "mov w3, #0x12340000"),
        (0xffff_fffe, "mov w3, #-2"),
        (u64::MAX, "mov x3, #-1"),
        (0x00ff_00ff_00ff_00ff, "mov x3, #0xff00ff00ff00ff"),
        (0xffff_1234_ffff_fff0, "mov x3, #-0x10; movk x3, #0x1234, lsl #32"),
        (0x0004_0003_0002_0001, "mov x3, #1; movk x3, #2, lsl #16; movk x3, #3, lsl #32; movk x3, #4, lsl #48"),
    ] {
        assert_eq!(listing(&assembled(|code| code.move_integer(3, bits))), expected);
    }
}

/// What a `movi`, an `mvni` or an `fmov` gives, from its text.
fn vector_immediate(text: &str) -> u64 {
    let words: Vec<&str> = text.split([' ', ',']).filter(|word| !word.is_empty()).collect();
    let width = [8, 16, 32, 64].into_iter().find(|&bits| words[1].ends_with(letter(bits))).unwrap();
    let lane = match words[..] {
        ["fmov", _, float] if width == 32 => float[1..].parse::<f32>().unwrap().to_bits().into(),
        ["fmov", _, float] => float[1..].parse::<f64>().unwrap().to_bits(),
        [_, _, byte, shift, count] => {
            let count: u32 = count[1..].parse().unwrap();
            last_number(byte) << count | if shift == "msl" { (1 << count) - 1 } else { 0 }
        }
        _ => last_number(words[2]),
    };
    immediate::repeat(if words[0] == "mvni" { !lane } else { lane }, width)
}

#[test]
fn vector_immediates() {
    let forms = (0..2).flat_map(|op| [0, 2, 4, 6, 8, 10, 12, 13, 14, 15].map(|cmode| op << 29 | cmode << 12));
    for (form, byte) in forms.flat_map(|form| (0..256).map(move |byte| (form, byte))) {
        let bits = vector_immediate(&text(MOVI.word.with(form | byte >> 5 << 16 | (byte & 31) << 5)));
        assert_eq!(vector_immediate(&text(immediate::vector(bits).unwrap())), bits);
    }
    assert_eq!(immediate::vector(0.1f64.to_bits()), None);
    assert_eq!(immediate::vector(immediate::repeat(0x0101_0000, 32)), None);
}

#[test]
fn accesses_of_each_size_and_mode() {
    let general = [(1, "b", "w"), (2, "h", "w"), (4, "", "w"), (8, "", "x")];
    let general = general.map(|(bytes, suffix, class)| (Access::general(bytes), suffix, class));
    let vector = [2, 4, 8, 16].map(|bytes| (Access::vector(bytes), "", letter(8 * bytes)));
    let plain = general.into_iter().chain(vector);
    let plain =
        plain.flat_map(|(store, suffix, class)| [(store, "st", suffix, class), (store.load(), "ld", suffix, class)]);
    let signed = [(1, "sb"), (2, "sh"), (4, "sw")]
        .map(|(bytes, suffix)| (Access::general(bytes).load_signed(), "ld", suffix, "x"));
    for (access, verb, suffix, class) in plain.chain(signed) {
        let size = 1 << access.log2_bytes();
        let check = |word: Option<Word>, form: &str, rest: String| {
            assert_eq!(text(word.unwrap().d(5).n(STACK)), format!("{verb}{form}{suffix} {class}5, {rest}"));
        };
        check(access.at(4095 * size, Update::Never), "r", format!("[sp, {}]", number((4095 * size).into())));
        check(access.at(-256, Update::Never), "ur", "[sp, #-0x100]".into());
        check(access.at(255, Update::After), "r", "[sp], #0xff".into());
        check(access.at(-16, Update::Before), "r", "[sp, #-0x10]!".into());
        assert_eq!([4096 * size, -257].map(|offset| access.at(offset, Update::Never)), [None; 2]);
        assert_eq!(access.pair_at(64 * size, Update::Never), None);
        if size >= 4 {
            let (low, high) = (number((-64 * size).into()), number((63 * size).into()));
            check(access.pair_at(-64 * size, Update::Never), "p", format!("{class}0, [sp, {low}]"));
            check(access.pair_at(63 * size, Update::After), "p", format!("{class}0, [sp], {high}"));
        }
    }
}

#[test]
fn neighbouring_accesses_pair_only_where_that_is_the_same() {
    let (x, q) = (Access::general(8), Access::vector(16));
    for (first, second, expected) in [
        ((q.load(), 1, 16), (q.load(), 2, 0), "ldp q2, q1, [x1]"),
        ((x, 1, -8), (x, 1, 0), "stp x1, x1, [x1, #-8]"),
        ((x.load(), 2, 0), (x.load(), 1, 8), "ldp x2, x1, [x1]"),
        ((x.load(), 1, 0), (x.load(), 2, 8), "ldr x1, [x1]; ldr x2, [x1, #8]"),
        ((q.load(), 2, 0), (q.load(), 2, 16), "ldr q2, [x1]; ldr q2, [x1, #0x10]"),
        ((x, 2, 0), (x.load(), 3, 8), "str x2, [x1]; ldr x3, [x1, #8]"),
        ((q, 2, 1), (q, 3, 17), "stur q2, [x1, #1]; stur q3, [x1, #0x11]"),
        ((x, 2, 0), (x, 3, -1000), "str x2, [x1]; mov x16, #-0x3e8; str x3, [x1, x16]"),
    ] {
        let write = |code: &mut Code| {
            for (access, register, offset) in [first, second] {
                access.emit(code, register, 1, offset);
            }
        };
        assert_eq!(listing(&assembled(write)), expected);
    }
}

#[test]
fn a_pointer_moves_with_its_last_access_unless_something_sees_it_between() {
    let moved = |offset: i32, between: Word| {
        listing(&assembled(|code| {
            Access::vector(16).load().emit(code, 0, 1, offset);
            Access::vector(16).load().emit(code, 1, 1, offset + 16);
            code.word(between);
            access::add(code, 1, 1, 32);
        }))
    };
    let ty = Type::new(Lane::I64, 2);
    assert_eq!(moved(0, ABS.of(ty).d(1).n(1)), "ldp q0, q1, [x1], #0x20; abs v1.2d, v1.2d");
    assert_eq!(moved(32, ABS.of(ty)), "ldp q0, q1, [x1, #0x20]!; abs v0.2d, v0.2d");
    for (offset, between) in [(16, ABS.of(ty)), (0, DUP_GENERAL.of(ty).n(1)), (0, ADD.of(ty).m(1)), (0, BLR.word)] {
        assert!(moved(offset, between).ends_with("add x1, x1, #0x20"));
    }
}

#[test]
fn links_grow_to_reach_their_labels() {
    let (near, far) = (1 << 15, 1 << 20);
    for (word, gap, expected) in [
        (TBNZ.word.bit(63).d(1), near - 8, "tbnz x1, #0x3f, #0x7ffc"),
        (TBNZ.word.bit(63).d(1), near - 4, "tbz x1, #0x3f, #8; b #0x8004"),
        (CBNZ.of(Type::I32).d(1), far - 8, "cbnz w1, #0xffffc"),
        (CBNZ.of(Type::I32).d(1), far, "cbz w1, #8; b #0x100008"),
        (Condition::HI.branch(), far, "b.ls #8; b #0x100008"),
        (ADR.word.d(1), 1, "adr x1, #5"),
        (ADR.word.d(1), far, "mov w16, #8; movk w16, #0x10, lsl #16; adr x17, #8; add x1, x17, x16"),
        (link::load_literal(4).d(1), 8, "ldr s1, #0xc"),
        (link::load_literal(16).d(1), far, "mov w16, #8; movk w16, #0x10, lsl #16; adr x17, #8; ldr q1, [x17, x16]"),
    ] {
        let bytes = assembled(|code| {
            let label = code.new_label();
            code.refer(word, label);
            code.put(&std::vec![0; gap]);
            code.bind(label);
        });
        assert_eq!(listing(&bytes[..bytes.len() - gap]), expected);
    }
    let backwards = assembled(|code| {
        let label = code.new_label();
        code.bind(label);
        code.word(NOP.word);
        [B.word, TBNZ.word, Condition::EQ.branch()].into_iter().for_each(|word| code.refer(word, label));
    });
    assert_eq!(listing(&backwards), "nop; b #0; tbnz w0, #0, #0; b.eq #0");
}
