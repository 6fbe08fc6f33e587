//! Random programs with inputs, on which every engine and option set must agree with the interpreter: on the result,
//! the trap, the state, the identity of boxes, the host's calls and memory.
//!
//! A seed determines a [`Trial`]. [`run`] tries many in child processes, and shrinks those that fail.

mod calls;
mod check;
mod dice;
mod engine;
mod host;
mod inputs;
mod isolate;
mod memory;
mod program;
mod shrink;
mod tree;
mod types;
mod write;

use std::fmt::{self, Display, Formatter, Write};
use std::ops::Range;

pub use check::{Case, Rig, Tally, Trial};
pub use dice::Dice;
pub use inputs::Scale;
use isolate::isolated;
pub use program::Family;

/// How many trials share a child process.
const BATCH: u64 = 200;

#[derive(Clone, Debug)]
pub struct Campaign {
    pub seeds: Range<u64>,
    /// The seeds stand for sequences of builder calls, which are not shrunk.
    pub is_builder: bool,
    /// Each program gets one option set and four inputs.
    pub is_brief: bool,
    pub family: Option<Family>,
    pub largest: Scale,
    /// It stops after this many failures.
    pub patience: usize,
}

pub struct Failure {
    pub seed: u64,
    pub message: String,
    /// The smallest case that was found to fail in the same way, if any does on its own.
    pub case: Option<Case>,
}

impl Display for Failure {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "seed {}: {}", self.seed, self.message)?;
        self.case.as_ref().map_or(Ok(()), |case| case.fmt(out))
    }
}

impl Campaign {
    pub fn trial(&self, seed: u64, rig: &Rig) -> Trial {
        let trial = Trial::new(&mut Dice::new(seed, &[]), self.family, self.largest, &rig.isas);
        if self.is_brief { trial.brief(seed) } else { trial }
    }

    /// Adds to `tally` if all these seeds pass.
    fn try_seeds(&self, seeds: Range<u64>, tally: &mut Tally) -> Result<(), String> {
        let report = isolated(20 + 2 * seeds.clone().count() as u32, || {
            let (mut rig, mut report) = (Rig::default(), String::new());
            seeds.into_iter().try_for_each(|seed| match self.is_builder {
                true => rig.check_builder_calls(Dice::new(seed, &[])),
                false => rig.check(&self.trial(seed, &rig)),
            })?;
            rig.tally.iter().for_each(|(what, count)| _ = writeln!(report, "{count} {what}"));
            Ok(report)
        })?;
        for (count, what) in report.lines().filter_map(|line| line.split_once(' ')) {
            *tally.entry(what.into()).or_default() += count.parse::<u64>().expect("the child writes counts");
        }
        Ok(())
    }

    fn explain(&self, seed: u64, message: String) -> Failure {
        let fault =
            |case: &Case| isolated(2, || Rig::default().check(&case.clone().into()).map(|()| String::new())).err();
        let kind = |message: &str| match message.split_once(':') {
            Some(("compiling fails", cause)) => cause.replace(|c: char| c.is_ascii_digit(), ""),
            other => other.map_or(message, |(kind, _)| kind).into(),
        };
        let fails = |case: &Case| fault(case).is_some_and(|other| kind(&other) == kind(&message));
        let found = self.trial(seed, &Rig::default()).cases().filter(|_| !self.is_builder).find(fails);
        // Whatever is taken from an invalid program leaves an invalid one.
        let case = found.map(|case| if message.starts_with("invalid") { case } else { shrink::shrink(case, fails) });
        Failure { seed, message: case.as_ref().and_then(fault).unwrap_or(message), case }
    }
}

/// Tries each seed, and gives each failure to `report`.
pub fn run(campaign: &Campaign, mut report: impl FnMut(Failure)) -> Tally {
    let (mut tally, mut failures) = (Tally::new(), 0);
    for first in campaign.seeds.clone().step_by(BATCH as usize) {
        let batch = first..campaign.seeds.end.min(first + BATCH);
        let Err(message) = campaign.try_seeds(batch.clone(), &mut tally) else { continue };
        let earlier = failures;
        for seed in batch {
            if let Err(message) = campaign.try_seeds(seed..seed + 1, &mut tally) {
                report(campaign.explain(seed, message));
                failures += 1;
            }
            if failures >= campaign.patience {
                return tally;
            }
        }
        if failures == earlier {
            report(Failure {
                seed: first,
                message: format!("only the whole batch from here fails: {message}"),
                case: None,
            });
            failures += 1;
        }
    }
    tally
}
