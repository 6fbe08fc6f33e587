//! Runs the file tests. `SEGJIT_BLESS=1` rewrites the expected lines; `SEGJIT_ISA=avx2` runs only that target.

mod guarded;

use std::path::Path;
use std::sync::Mutex;
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use regex_lite::Regex;
use segjit::{Listing, Options, Runtime, Verify};
use segjit_filetest::{Correction, FILES, Kernel, Result, Runner, Shape, Subject, TARGETS, Test, describe};

static CORRECTIONS: Mutex<Vec<(&str, Correction)>> = Mutex::new(Vec::new());

/// Pages whose Rust-like blocks together make one test file.
const MANUALS: [(&str, &str); 2] = [
    ("docs/language.md", include_str!("../../../../docs/language.md")),
    ("docs/testing.md", include_str!("../../../../docs/testing.md")),
];

/// Blanks all but the examples, so that they keep their line numbers.
fn examples(page: &str) -> &'static str {
    let mut is_inside = false;
    let lines = page.lines().map(|line| {
        let is_fence = line.starts_with("```");
        is_inside = if is_fence { line == "```rust" } else { is_inside };
        if is_inside && !is_fence { line } else { "" }
    });
    lines.collect::<Vec<_>>().join("\n").leak()
}

/// A test file's path from the root of the repository.
fn path(file: &str) -> String {
    if file.ends_with(".md") { file.into() } else { format!("tests/files/{file}.sj") }
}

fn main() {
    guarded::report_crashes();
    let runtime: &Runtime = Box::leak(Box::new(Runtime::new().unwrap()));
    let mut option_sets = segjit_filetest::option_sets(runtime).unwrap();
    if let Ok(isa) = env::var("SEGJIT_ISA") {
        option_sets.retain(|options| options.isa == isa.parse().unwrap());
    }
    let option_sets = &*option_sets.leak();
    let mut trials = Vec::new();
    for (file, source) in FILES.iter().copied().chain(MANUALS.map(|(file, page)| (file, examples(page)))) {
        match segjit_filetest::parse(source, runtime) {
            Err(cause) => trials.push(Trial::test(file, || Err(cause.into()))),
            Ok(tests) => trials.extend(tests.into_iter().map(|test| {
                Trial::test(format!("{file}::{}", test.name()), move || Ok(run(file, &test, runtime, option_sets)?))
            })),
        }
    }
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    FILES.iter().chain(&MANUALS).for_each(|(file, source)| bless(file, source));
    conclusion.exit();
}

fn run(file: &'static str, test: &Test, runtime: &Runtime, option_sets: &[Options]) -> Result {
    let machine = &mut guarded::Guarded::default();
    let report = Runner { runtime, machine, option_sets, stride: 1, longest_segment: usize::MAX }.run(test)?;
    if report.skipped > 0 {
        eprintln!("{file}::{}: skipped {} runs, as their segments cannot be mapped", test.name(), report.skipped);
    }
    if env::var_os("SEGJIT_BLESS").is_some() {
        CORRECTIONS.lock().unwrap().extend(report.corrections.into_iter().map(|correction| (file, correction)));
    } else if let Some(Correction { after, text, .. }) = report.corrections.first() {
        return Err(format!(
            "after {}:{after}, expected the line\n{text}\nIf that is right, set SEGJIT_BLESS=1.",
            path(file)
        ));
    }
    match test {
        Test::Kernel(kernel) if env::var_os("SEGJIT_ISA").is_none() => check_shapes(kernel, runtime, option_sets),
        _ => Ok(()),
    }
}

fn check_shapes(kernel: &Kernel, runtime: &Runtime, option_sets: &[Options]) -> Result {
    for isa in TARGETS.into_iter().filter(|&isa| option_sets.iter().all(|options| options.isa != isa)) {
        kernel.inspect(runtime, Options { isa, verify: Verify::On, ..Options::default() }, |_| ())?;
    }
    kernel
        .shapes
        .iter()
        .try_for_each(|shape| kernel.inspect(runtime, shape.options, |listing| check_shape(shape, listing))?)
}

fn check_shape(shape: &Shape, listing: &Listing) -> Result {
    let lines: Vec<String> = match shape.subject {
        Subject::Plan(line) => listing
            .remarks()
            .iter()
            .filter(|remark| remark.site == line)
            .map(|remark| remark.what.to_string())
            .collect(),
        Subject::Code => {
            let instructions = segjit_cli::disassemble(listing).map_err(|error| error.to_string())?;
            instructions.into_iter().map(|instruction| instruction.text).collect()
        }
    };
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let pattern =
        Regex::new(&format!("(?m){}", shape.pattern)).map_err(|error| format!("line {}: {error}", shape.line))?;
    if pattern.is_match(&text) == shape.must_match {
        return Ok(());
    }
    let verb = if shape.must_match { "is not" } else { "must not be" };
    Err(format!("line {} [{}]: `{}` {verb} in:\n{text}", shape.line, describe(shape.options), shape.pattern))
}

fn bless(file: &str, source: &str) {
    let all = CORRECTIONS.lock().unwrap();
    let corrections: Vec<&Correction> =
        all.iter().filter(|(own, _)| *own == file).map(|(_, correction)| correction).collect();
    if corrections.is_empty() {
        return;
    }
    let mut lines = Vec::new();
    for (line, text) in (1..).zip(source.lines()) {
        lines.extend(corrections.iter().all(|correction| correction.stale != Some(line)).then_some(text));
        lines.extend(
            corrections.iter().filter(|correction| correction.after == line).map(|correction| &*correction.text),
        );
    }
    fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path(file)), lines.join("\n") + "\n").unwrap();
    println!("rewrote {} lines of {}", corrections.len(), path(file));
}
