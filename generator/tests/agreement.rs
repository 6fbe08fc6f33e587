//! A fixed set of seeds. The command in this crate tries any number more.

use segjit_generator::{Campaign, Scale, Tally, run};

/// Emulated machines are slower, and get fewer seeds.
fn passing(is_builder: bool, count: u64) -> Tally {
    let seeds = 0..if cfg!(target_arch = "x86_64") { count } else { count / 4 };
    let campaign = Campaign { seeds, is_builder, family: None, largest: Scale::Usual, patience: 1 };
    run(&campaign, |failure| panic!("{failure}"))
}

#[test]
fn all_engines_agree_on_programs() {
    let tally = passing(false, 300);
    for status in ["Ok", "OutOfBounds", "Overflow", "GuardFailed"] {
        assert!(tally.contains_key(&format!("inputs that end with {status}")), "{tally:#?}");
    }
}

#[test]
fn all_engines_agree_on_builder_calls() {
    let tally = passing(true, 600);
    for status in ["Ok", "OutOfBounds", "InvalidProgram"] {
        assert!(tally.contains_key(&format!("sequences that end with {status}")), "{tally:#?}");
    }
}
