//! Compares every engine with the interpreter.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use segjit::{Function, Runtime, Status, What};

use crate::dice::Dice;
use crate::engine::{Engine, Outcome, Polls, Settings, with_engine};
use crate::inputs::{self, Argument, Input, Path, Scale};
use crate::memory::Memory;
use crate::program::{Family, Program};

/// How often each thing happened.
pub type Tally = BTreeMap<String, u64>;

/// A program, with the inputs and the option sets that it is tried on.
#[derive(Clone)]
pub struct Trial {
    pub program: Program,
    pub inputs: Vec<Input>,
    pub settings: Vec<Settings>,
}

/// One combination from a trial.
#[derive(Clone)]
pub struct Case {
    pub program: Program,
    pub input: Input,
    pub options: Settings,
}

/// What all the trials of a process share.
pub struct Rig {
    runtime: Runtime,
    memory: Memory,
    /// The instruction sets that this CPU has.
    pub isas: Vec<&'static str>,
    pub tally: Tally,
}

impl Default for Rig {
    fn default() -> Rig {
        let runtime = Runtime::new().expect("there is memory");
        let has = |isa: &&str| runtime.context().is_ok_and(|mut cx| cx.set_option("isa", isa).is_ok());
        let isas = ["avx2", "avx512", "neon"].into_iter().filter(has).collect();
        Rig { runtime, memory: Memory::default(), isas, tally: Tally::new() }
    }
}

impl Trial {
    /// Each instruction set is tried with `verify=on`, and one or two other option sets are picked at random.
    pub fn new(dice: &mut Dice, family: Option<Family>, largest: Scale, isas: &[&'static str]) -> Trial {
        let program = crate::write::program(dice, family);
        let may_be_long = matches!(program.family, Family::Plain | Family::Nests);
        let last = match dice.below(3000) {
            0 if program.family == Family::Plain && largest == Scale::Huge => Scale::Huge,
            0..40 if may_be_long && largest != Scale::Usual => Scale::Long,
            _ => Scale::Usual,
        };
        let inputs =
            [Scale::Usual; 7].into_iter().chain([last]).map(|scale| inputs::input(dice, &program, scale)).collect();
        let mut settings: Vec<Settings> = isas.iter().map(|&isa| vec![("isa", isa), ("verify", "on")]).collect();
        for _ in isas {
            let choices: [(&str, &[&str]); 6] = [
                ("isa", isas),
                ("opt", &["", "", "", "", "", "scalar", "none"]),
                ("vector_bits", &["", "", "", "128", "256"]),
                ("alias", &["", "", "", "speculate", "speculate", "never"]),
                ("raw", &["", "", "", "unchecked"]),
                ("verify", &["", "", "", "on"]),
            ];
            let chosen = choices.into_iter().map(|(name, values)| (name, dice.pick(values)));
            settings.push(chosen.filter(|(_, value)| !value.is_empty()).collect());
        }
        Trial { program, inputs, settings }
    }

    /// Keeps one option set, which `seed` picks, and half of the inputs.
    pub fn brief(mut self, seed: u64) -> Trial {
        self.inputs.drain(..self.inputs.len() / 2);
        self.settings = self.settings.get(seed as usize % self.settings.len().max(1)).cloned().into_iter().collect();
        self
    }

    pub fn cases(&self) -> impl Iterator<Item = Case> {
        let case = |input: &Input, options: &Settings| Case {
            program: self.program.clone(),
            input: input.clone(),
            options: options.clone(),
        };
        self.inputs.iter().flat_map(move |input| self.settings.iter().map(move |options| case(input, options)))
    }
}

impl From<Case> for Trial {
    fn from(case: Case) -> Trial {
        Trial { program: case.program, inputs: vec![case.input], settings: vec![case.options] }
    }
}

impl Rig {
    pub fn check_builder_calls(&mut self, dice: Dice) -> Result<(), String> {
        let status = crate::calls::check(&self.runtime, &self.isas, dice)?;
        *self.tally.entry(format!("sequences that end with {status:?}")).or_default() += 1;
        Ok(())
    }

    /// The first disagreement. Up to its first colon, the text says which kind it is.
    pub fn check(&mut self, trial: &Trial) -> Result<(), String> {
        let mut count = |what: &str| *self.tally.entry(what.into()).or_default() += 1;
        let has_vectors = with_engine(&self.runtime, &mut self.memory, &trial.program, |engine| {
            compare_all(engine, trial, &mut count)
        })?;
        let family = format!("{:?} programs", trial.program.family);
        count(&family);
        if has_vectors {
            count(&format!("{family} that ran a vector loop"));
        }
        Ok(())
    }
}

/// Gives whether a vector loop was seen to run.
fn compare_all(engine: &mut Engine, trial: &Trial, count: &mut impl FnMut(&str)) -> Result<bool, String> {
    let (mut functions, mut has_vectors) = (Vec::<Function>::new(), false);
    for input in &trial.inputs {
        engine.load(input);
        if functions.is_empty() || engine.binds_segments() {
            functions =
                vec![engine.compile(&[("isa", "interpreter")]).map_err(|error| format!("invalid program: {error}"))?];
            for settings in &trial.settings {
                functions.push(engine.compile(settings).map_err(|error| format!("compiling fails: {error}"))?);
            }
        }
        let expected = engine.run(&functions[0], input, Polls::Fuel(input.fuel));
        match expected.is_out_of_fuel {
            true => count("inputs that take too long, and are skipped"),
            false => count(&format!("inputs that end with {:?}", expected.status())),
        }
        let is_valid = !matches!(expected.status(), Status::OutOfBounds | Status::ReadOnly);
        for (function, settings) in functions[1..].iter().zip(&trial.settings) {
            if !expected.is_out_of_fuel && (is_valid || !settings.contains(&("raw", "unchecked"))) {
                let actual = engine.run(function, input, Polls::Interrupt(input.interrupts));
                compare(&expected, &actual)?;
                let has_vector_loop =
                    function.remarks().iter().any(|remark| matches!(remark.what, What::Vectorized { .. }));
                input.path.filter(|_| has_vector_loop).map_or(Ok(()), |path| check_path(path, settings, &actual))?;
                has_vectors |= actual.vector_strips > 0;
            }
        }
    }
    for remark in functions.get(1).map_or(&[][..], |function| function.remarks()) {
        match remark.what {
            What::Scalar { why, .. } if trial.program.family == Family::Plain => {
                count(&format!("Plain loops left scalar: {why}"))
            }
            What::Uses(technique) => count(&format!("loops that use {technique}")),
            _ => {}
        }
    }
    Ok(has_vectors)
}

fn compare(expected: &Outcome, actual: &Outcome) -> Result<(), String> {
    if let Some(at) =
        (0..expected.calls.len().max(actual.calls.len())).find(|&at| expected.calls.get(at) != actual.calls.get(at))
    {
        return Err(format!(
            "host calls differ: number {at} is {:?}, not {:?}",
            actual.calls.get(at),
            expected.calls.get(at)
        ));
    }
    if expected.end != actual.end {
        return Err(format!("the call ends differently: {:?}, not {:?}", actual.end, expected.end));
    }
    let mut buffers = expected.memory.iter().zip(&actual.memory).enumerate();
    let Some((number, ((lead, right), (_, wrong)))) = buffers.find(|(_, (right, wrong))| right != wrong) else {
        return Ok(());
    };
    let differences: Vec<usize> = (0..right.len()).filter(|&at| right[at] != wrong[at]).collect();
    let (first, last) = (differences[0], differences[differences.len() - 1]);
    let [from, to] = [first, last].map(|at| at as isize - *lead as isize);
    let [wrong, right] = [wrong, right].map(|bytes| &bytes[first..=last.min(first + 15)]);
    Err(format!("memory differs: bytes {from}..={to} of buffer {number} start {wrong:02x?}, not {right:02x?}"))
}

/// Only the default plan, under `verify=on`, both counts its strips and has both loops.
fn check_path(path: Path, settings: &Settings, actual: &Outcome) -> Result<(), String> {
    let is_counted =
        settings.contains(&("verify", "on")) && settings.iter().all(|(name, _)| !matches!(*name, "opt" | "alias"));
    if is_counted && (actual.vector_strips > 0) != (path == Path::Vector) {
        return Err(format!(
            "the wrong loop runs: {} vector strips where the {path:?} loop is due",
            actual.vector_strips
        ));
    }
    Ok(())
}

impl Display for Case {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (source, Input { arguments, buffers, host_calls, interrupts, .. }) = (self.program.source(), &self.input);
        let options: Vec<String> = self.options.iter().map(|(name, value)| format!("{name}={value}")).collect();
        writeln!(out, "{}// options: {}", source.text, options.join(" "))?;
        for (parameter, argument) in source.used.iter().map(|&at| (&self.program.parameters[at], arguments[at])) {
            write!(out, "// {} = ", parameter.name)?;
            match argument {
                Argument::Scalar(bits) => {
                    writeln!(out, "{} (passed as {bits:#x})", parameter.ty.literal(parameter.ty.canonical(bits)))
                }
                Argument::Box(number) => writeln!(out, "the host's box {number}"),
                Argument::Segment(view) => writeln!(out, "{view} ({})", buffers[view.buffer]),
            }?;
        }
        if *host_calls != usize::MAX && source.text.contains("extern fn") {
            writeln!(out, "// host calls fail after {host_calls}")?;
        }
        if *interrupts > 0 {
            writeln!(out, "// the first {interrupts} polls are interrupted, and go on")
        } else {
            Ok(())
        }
    }
}
