//! What the file tests cannot hold: encodings, and sources too large to write out.

use std::boxed::Box;
use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

use super::{Diagnostic, MAX_NESTING, MAX_SOURCE_BYTES, lower};
use crate::arena::test_arenas;
use crate::error::Status;
use crate::interp::testing::Unbound;
use crate::options::Options;

/// The raw IR of `f`, which names the line of each check.
fn compile(source: impl AsRef<[u8]>) -> core::result::Result<String, (Status, Box<Diagnostic>)> {
    let (arenas, mut diagnostic) = (test_arenas(), Diagnostic::default());
    let lowered = lower(source.as_ref(), "f", arenas.scratch(), &mut diagnostic);
    let program = lowered.and_then(|(builder, root)| {
        builder.finish(root, &Options::default(), &mut Unbound, arenas.lasting(), arenas.scratch())
    });
    program.map(|program| program.function.to_string()).map_err(|error| (error.status(), diagnostic.into()))
}

/// Lowers on a stack of 64 KiB, which is the least that some systems give a thread.
fn status_on_small_stack(source: &str) -> Status {
    let job = || lower(source.as_bytes(), "f", test_arenas().scratch(), &mut Diagnostic::default()).map(drop);
    let thread = std::thread::Builder::new().stack_size(64 << 10);
    let outcome = std::thread::scope(|scope| thread.spawn_scoped(scope, job).unwrap().join().unwrap());
    outcome.map_or_else(|error| error.status(), |()| Status::Ok)
}

const CLEAN: &str = "// note {\nfn g() {\n    // note }\n}\n\nfn f(s: seg) -> u8 {\n    return s.u8[0]; // note\n}\n";

/// The text as other editors save it.
fn variants(clean: &str) -> Vec<Vec<u8>> {
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \t\n"),
        clean.replace("note", "déjà vu \u{0} \u{1f980}"),
        clean.trim_end().into(),
    ];
    let latin1 = clean.replace("note", "déjà").chars().map(|letter| letter as u8).collect();
    texts.into_iter().map(String::into_bytes).chain([latin1]).collect()
}

#[test]
fn line_endings_and_comments_change_nothing() {
    for variant in variants(CLEAN).into_iter().chain([CLEAN.replace("    ", "\t").into_bytes()]) {
        assert_eq!(compile(variant).unwrap(), compile(CLEAN).unwrap());
    }
}

#[test]
fn a_fault_keeps_its_line_and_column() {
    for variant in variants(&CLEAN.replace("[0]", "[nope]")) {
        let (_, diagnostic) = compile(&variant).unwrap_err();
        assert_eq!((diagnostic.line, diagnostic.column, &variant[diagnostic.span.clone()]), (7, 17, &b"nope"[..]));
    }
    assert_eq!(compile("\u{feff}nope").unwrap_err().1.column, 1);
}

#[test]
fn other_encodings_are_named() {
    let units = || CLEAN.encode_utf16();
    let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
    for text in [[&[0xff, 0xfe], &little[..]].concat(), [&[0xfe, 0xff], &big[..]].concat(), little, big] {
        assert!(compile(text).unwrap_err().1.message.contains("UTF-16"));
    }
    assert!(compile(format!("{CLEAN}\0")).unwrap_err().1.message.contains("NUL"));
    assert!(compile("fn\u{a0}f() {}").unwrap_err().1.message.contains("U+00A0"));
}

#[test]
fn nesting_is_limited_and_takes_no_stack() {
    let shapes = [
        ("", "{", "", "}", ""),
        ("", "if n > 0 {", "n += 1;", "}", ""),
        ("", "for i in 0..n {", "", "}", ""),
        ("n = ", "(1 + ", "n", ")", ";"),
        ("n = ", "abs(", "1", ")", ";"),
        ("n = ", "s.i64[", "n", "]", ";"),
        ("n = ", "if n > 0 { ", "1", " } else { 2 }", ";"),
    ];
    for (before, open, inside, close, after) in shapes {
        for (depth, status) in [(MAX_NESTING - 1, Status::Ok), (MAX_NESTING, Status::LimitExceeded)] {
            let (opens, closes) = (open.repeat(depth), close.repeat(depth));
            let source = format!("fn f(s: seg, n: i64) {{ {before}{opens}{inside}{closes}{after} }}");
            assert_eq!(status_on_small_stack(&source), status, "{open}");
        }
    }
}

#[test]
fn chains_are_not_nesting() {
    const LONG: usize = 20_000;
    let calls: String = (0..LONG).map(|k| format!("}} fn g{k}() {{ g{}();", k + 1)).collect();
    let bodies = [
        format!("n = n{};", " + n".repeat(LONG)),
        format!("n = 1{};", " + 1".repeat(LONG)),
        format!("n = {}n;", "!-".repeat(LONG)),
        format!("n = n{};", " as i64".repeat(LONG)),
        format!("guard(true{});", " && n > 0".repeat(LONG)),
        format!("{}{{}}", "if n == 1 { n += 1; } else ".repeat(LONG)),
        format!("n = {}{{ 0 }};", "if n == 1 { 2 } else ".repeat(LONG)),
        "for i in 0..n { let n = i; }".repeat(LONG),
        format!("g0(); {calls} }} fn g{LONG}() {{"),
    ];
    for body in bodies {
        assert_eq!(status_on_small_stack(&format!("fn f(n: i64) {{ {body} }}")), Status::Ok, "{}", &body[..30]);
    }
}

#[test]
fn size_is_limited() {
    let padded = |len| format!("fn f() {{}}{}", " ".repeat(len - 9));
    assert!(compile(padded(MAX_SOURCE_BYTES)).is_ok());
    assert_eq!(compile(padded(MAX_SOURCE_BYTES + 1)).unwrap_err().0, Status::LimitExceeded);
}

#[test]
fn inlining_is_limited_only_for_what_is_compiled() {
    let doubling: String = (0..64).map(|k| format!("fn g{k}(s: seg) {{ g{0}(s); g{0}(s); }}\n", k + 1)).collect();
    let source = |body| format!("{doubling} fn g64(s: seg) {{ s.u8[0] += 1; }} fn f(s: seg) {{ {body} }}");
    assert!(compile(source("g60(s);")).is_ok());
    assert_eq!(compile(source("g0(s);")).unwrap_err().0, Status::LimitExceeded);
}

#[test]
fn every_damaged_text_is_compiled_or_explained() {
    let whole = "#[pure] extern fn h(x: i32) -> i32; fn f(s: seg, b: box<f32x4>) -> i32 { let v = unbox(b) * 2.0; \
        for i in 0..=9 step 2 { state(1, i); s.f32x4@[i] += shuffle(v, v, [0, 1, 2, 7]); guard(i < 3 && v[1] > 0.5); } \
        while !(s.len > 0 || false) { if true { break; } else { raw.u8@[0] = 1; } } \
        return if s.slice(0, 1).u8.len == 1 { h(-1) } else { 1 << 2 }; }";
    assert!(compile(whole).is_ok());
    for start in 0..whole.len() {
        for end in (start + 1..=start + 12).filter(|&end| end < whole.len()).chain([whole.len()]) {
            let damaged = format!("{}{}", &whole[..start], &whole[end..]);
            if let Err((status, diagnostic)) = compile(&damaged) {
                assert!(status == Status::InvalidProgram && !diagnostic.message.is_empty(), "{damaged}");
            }
        }
    }
}
