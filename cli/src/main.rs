//! The `segjit` command.

mod host;
mod inspect;
mod program;
mod run;
mod scalar;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;

use annotate_snippets::{Level, Renderer};
use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use program::Excerpt;
use segjit::{Isa, Options};

/// Compiles checked loops on memory segments to vector code, and runs or shows them.
#[derive(Parser)]
#[command(name = "segjit", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  segjit run count_lines.sj server.log
  segjit run saxpy.sj y=f32:1,2,3 x=f32:10,20,30 a=0.5
  segjit explain saxpy.sj
  segjit asm saxpy.sj --isa neon";

#[derive(Subcommand)]
enum Command {
    /// Run a function, and print or save what it wrote
    Run(run::Run),
    /// Show beside the source what became of each loop, check and box, and why
    Explain(Selection),
    /// Disassemble the generated code, for any instruction set
    Asm {
        #[command(flatten)]
        selection: Selection,
        /// Show each instruction's bytes too
        #[arg(long)]
        bytes: bool,
    },
}

#[derive(Args)]
struct Selection {
    /// The kernel's source, or - for standard input
    file: PathBuf,
    /// The functions to show [default: all that the host could call]
    #[arg(value_name = "FUNCTION")]
    functions: Vec<String>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
#[command(next_help_heading = "Compiler options")]
struct Settings {
    /// The instruction set; `run` needs one that this CPU has
    #[arg(long, default_value = "native", value_parser = ["native", "interpreter", "avx2", "avx512", "neon"])]
    isa: String,
    /// How much to optimize; `scalar` is all but the vectorizer
    #[arg(long, default_value = "full", value_parser = ["full", "scalar", "none"])]
    opt: String,
    /// The widest vector register to use
    #[arg(long, value_name = "BITS", default_value = "max", value_parser = ["max", "128", "256", "512"])]
    vector_bits: String,
    /// What to do about accesses that might overlap
    #[arg(long, default_value = "multiversion", value_parser = ["multiversion", "speculate", "never"])]
    alias: String,
    /// Whether `raw` accesses are checked; unchecked ones can crash the command
    #[arg(long, default_value = "checked", value_parser = ["checked", "unchecked"])]
    raw: String,
    /// Have the compiler check its own work, and keep assertions in the code
    #[arg(long)]
    verify: bool,
}

impl Settings {
    fn options(&self) -> Result<Options> {
        Ok(Options {
            isa: self.isa.parse::<Isa>()?,
            opt: self.opt.parse()?,
            vector_bits: self.vector_bits.parse()?,
            alias: self.alias.parse()?,
            raw: self.raw.parse()?,
            verify: if self.verify { segjit::Verify::On } else { segjit::Verify::Off },
        })
    }
}

/// The parser knows only plain negative numbers from options. A leading space, which is trimmed later, marks the rest.
fn protect_negative(word: OsString) -> OsString {
    let digits = word.to_str().and_then(|word| word.strip_prefix('-')).unwrap_or_default();
    let is_number = digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') || digits == "inf";
    if is_number { format!(" -{digits}").into() } else { word }
}

fn main() -> ExitCode {
    let outcome = match Cli::parse_from(std::env::args_os().map(protect_negative)).command {
        Command::Run(run) => run.execute(),
        Command::Explain(selection) => inspect::explain(&selection),
        Command::Asm { selection, bytes } => inspect::asm(&selection, bytes),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if let Some(excerpt) = error.downcast_ref::<Excerpt>() {
        anstream::eprintln!("{excerpt}");
    } else if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        let title = Level::ERROR.primary_title(format!("{error:#}"));
        anstream::eprintln!("{}", Renderer::styled().render(&[annotate_snippets::Group::with_title(title)]));
    }
    ExitCode::FAILURE
}
