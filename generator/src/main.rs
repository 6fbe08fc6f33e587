//! Runs generated programs, for as long as is wanted.

use std::process::ExitCode;

use clap::Parser;
use segjit_generator::{Campaign, Family, Rig, Scale, run};

/// Checks that every engine agrees with the interpreter on random programs, and shrinks those on which one does not.
#[derive(Parser)]
struct Arguments {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try.
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// Make random calls of the builder in place of programs.
    #[arg(long, conflicts_with_all = ["family", "print"])]
    builder: bool,
    /// Try each program with one option set and four inputs, for more programs a second.
    #[arg(long)]
    brief: bool,
    /// Only programs of this family.
    #[arg(long)]
    family: Option<Family>,
    /// How long the longest loops are.
    #[arg(long, value_enum, default_value_t = Scale::Huge)]
    largest: Scale,
    /// Stop after this many failures.
    #[arg(long, default_value_t = 1)]
    patience: usize,
    /// Print the programs, and run nothing.
    #[arg(long)]
    print: bool,
}

fn main() -> ExitCode {
    let Arguments { seed, count, builder, brief, family, largest, patience, print } = Arguments::parse();
    let campaign = Campaign {
        seeds: seed..seed.saturating_add(count),
        is_builder: builder,
        is_brief: brief,
        family,
        largest,
        patience,
    };
    if print {
        let rig = Rig::default();
        campaign
            .seeds
            .clone()
            .for_each(|seed| println!("// seed {seed}\n{}", campaign.trial(seed, &rig).program.source().text));
        return ExitCode::SUCCESS;
    }
    let mut status = ExitCode::SUCCESS;
    let tally = run(&campaign, |failure| {
        println!("{failure}");
        status = ExitCode::FAILURE;
    });
    tally.iter().for_each(|(what, count)| println!("{count:>9} {what}"));
    status
}
