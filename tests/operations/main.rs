//! Every operation, type and width, from IR built directly: what `legalize` and the targets make of it must agree with
//! the interpreter on the IR as it was.
//!
//! By default each engine takes its own share of the cases. `SEGJIT_OPERATIONS=all` runs every case on every engine,
//! and any other value runs the cases whose names contain it. With it, `--nocapture` shows which case crashed.

mod cases;
mod engines;
mod mock;
mod pages;
mod program;
mod shapes;
mod trees;

use std::sync::LazyLock;

use engines::Engine;
use mock::Mock;
use program::{Case, Random};
use segjit_aarch64::Neon;
use segjit_core::options::VectorBits;
use segjit_x86_64::{Cpu, Level, Vendor};

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| cases::all().into_iter().chain(trees::all()).collect());

/// Runs one case in `share`.
fn run(name: &str, engine: &Engine, share: u64) {
    let filter = std::env::var("SEGJIT_OPERATIONS").ok();
    let mut random = Random::new(name);
    let is_chosen = |case: &&Case| match filter.as_deref() {
        None => random.below(share) == 0,
        Some(words) => words == "all" || case.name.contains(words),
    };
    let is_shown = std::env::args().any(|arg| arg == "--nocapture") && filter.is_some();
    let failure = |case: &Case| {
        if is_shown {
            println!("{name}: {}", case.name);
        }
        engine.check(case).err().map(|fault| format!("{}: {fault}", case.name))
    };
    let failures: Vec<String> = CASES.iter().filter(is_chosen).filter_map(failure).collect();
    let headings: Vec<&str> = failures.iter().filter_map(|failure| failure.lines().next()).collect();
    assert!(
        failures.is_empty(),
        "{} cases fail on {name}:\n{}\n\n{}",
        failures.len(),
        headings.join("\n"),
        failures[0]
    );
}

#[test]
fn targets_that_accept_the_least() {
    for bits in [128, 256, 512] {
        let mock = Mock { bits, masks_are_lanes: bits != 512, whim: None };
        run(&format!("{mock:?}"), &Engine::Interpreted(&mock), 40);
    }
}

#[test]
fn targets_that_accept_at_whim() {
    for whim in 0..6 {
        let mock = Mock { bits: 128 << (whim % 3), masks_are_lanes: whim % 2 == 0, whim: Some(whim) };
        run(&format!("{mock:?}"), &Engine::Interpreted(&mock), 40);
    }
}

#[test]
fn neon() {
    let latest = Neon { dot_product: true, mixed_dot_product: true };
    for cpu in [Neon::BASELINE, latest] {
        #[cfg(target_arch = "aarch64")]
        let runs_here = cpu == Neon::BASELINE || std::arch::is_aarch64_feature_detected!("i8mm");
        #[cfg(not(target_arch = "aarch64"))]
        let runs_here = false;
        let engine = if runs_here { Engine::Native(cpu.backend()) } else { Engine::Foreign(cpu.backend()) };
        run(&format!("{cpu:?}"), &engine, 12);
    }
}

fn x86(level: Level, widths: &[VectorBits]) {
    let runs_here = Cpu::detect().is_some_and(|cpu| cpu.level >= level);
    if !runs_here {
        println!("skipped running {level:?} code, which this processor lacks; it is only generated");
    }
    for &bits in widths {
        let backend = segjit_x86_64::backend(Cpu { level, vendor: Vendor::Intel }, bits);
        let engine = if runs_here { Engine::Native(backend) } else { Engine::Foreign(backend) };
        run(&format!("{level:?} {bits:?}"), &engine, if bits == VectorBits::Max { 8 } else { 40 });
    }
}

#[test]
fn avx2() {
    x86(Level::Avx2, &[VectorBits::Max, VectorBits::Bits128]);
}

#[test]
fn avx512() {
    x86(Level::Avx512, &[VectorBits::Max, VectorBits::Bits256, VectorBits::Bits128]);
}
