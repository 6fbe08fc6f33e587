//! Any text gives a function or a diagnostic, on every target. Nothing is run.
#![no_main]

use segjit::{Context, Isa, Runtime, Segment, Status, Value};

/// The word after each `keyword`.
fn names<'t>(text: &'t str, keyword: &str) -> Vec<&'t str> {
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()).collect();
    words.windows(2).filter(|pair| pair[0] == keyword).map(|pair| pair[1]).collect()
}

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    let (runtime, text) = (Runtime::new().unwrap(), String::from_utf8_lossy(source));
    let host_function = |_: &mut Context, _: &[Value]| Ok(Value::default());
    let mut cx = runtime.context().unwrap();
    cx.set_option("verify", "on").unwrap();
    let table = cx.register(Segment::read_only(&[0u8; 64])).unwrap();
    names(&text, "seg").into_iter().for_each(|name| _ = cx.bind_segment(name, table));
    let functions = names(&text, "fn");
    functions.iter().for_each(|name| _ = cx.bind_function(name, &host_function));
    for isa in [Isa::Avx2, Isa::Avx512, Isa::Neon] {
        if let Err(failure) = cx.cross_compile_source(isa, source, functions.last().unwrap_or(&"")) {
            let message = failure.to_string();
            assert!(!message.is_empty() && failure.error.status != Status::InternalError, "{isa:?}: {message}");
            break;
        }
    }
});
