//! A fixed set of seeds. The command in this crate tries any number more.

use segjit_generator::{Campaign, Family, Scale, Tally, run};

/// Emulated machines are slower, and get fewer seeds.
fn campaign(count: u64) -> Campaign {
    let seeds = 0..if cfg!(target_arch = "x86_64") { count } else { count / 3 };
    Campaign { seeds, is_builder: false, is_brief: false, family: None, largest: Scale::Usual, patience: 1 }
}

fn passing(campaign: Campaign) -> Tally {
    run(&campaign, |failure| panic!("{failure}"))
}

fn vector_percentage(tally: &Tally, family: Family) -> u64 {
    let count = |what: &str| tally.get(&format!("{family:?} programs{what}")).copied().unwrap_or(0);
    100 * count(" that ran a vector loop") / count("")
}

#[test]
fn all_engines_agree_and_most_plain_loops_run_as_vectors() {
    let tally = passing(campaign(450));
    for status in ["Ok", "OutOfBounds", "Overflow", "GuardFailed"] {
        assert!(tally.contains_key(&format!("inputs that end with {status}")), "{tally:#?}");
    }
    assert!(vector_percentage(&tally, Family::Plain) >= 60, "{tally:#?}");
}

/// Each input says which loop must run, and the counters must agree.
#[test]
fn only_a_harmful_overlap_takes_the_slow_loop() {
    let tally = passing(Campaign { family: Some(Family::Aliasing), ..campaign(45) });
    assert_eq!(vector_percentage(&tally, Family::Aliasing), 100);
}

#[test]
fn all_engines_agree_on_builder_calls() {
    let tally = passing(Campaign { is_builder: true, ..campaign(900) });
    for status in ["Ok", "OutOfBounds", "InvalidProgram"] {
        assert!(tally.contains_key(&format!("sequences that end with {status}")), "{tally:#?}");
    }
}
