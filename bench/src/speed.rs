//! Checks each kernel's answers, and times it beside its twins.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::engines::{Driver, SEGJIT, stage};
use crate::suite::Kernel;
use crate::tools::{Folder, clang, output, program, version};
use crate::twin::{C, Java};
use crate::workload::{Size, Workload};
use crate::{Arguments, geometric_mean};

const C2: &str = "c2";

/// One kernel at one size.
pub struct Cell<'k> {
    pub kernel: &'k str,
    pub size: Size,
    /// The least nanoseconds for each call, by engine.
    times: BTreeMap<&'static str, f64>,
}

impl Cell<'_> {
    /// How many times as fast as the fastest peer segjit is.
    pub fn speed_up(&self) -> Option<f64> {
        let peers = self.times.iter().filter(|(engine, _)| **engine != SEGJIT);
        Some(peers.map(|(_, time)| *time).reduce(f64::min)? / self.times[SEGJIT])
    }
}

/// A peer, and the kernels that it has twins of.
struct Peer {
    name: &'static str,
    kernels: Vec<String>,
}

pub struct Race<'k> {
    arguments: &'k Arguments,
    kernels: &'k [Kernel],
    folder: Folder,
    peers: Vec<Peer>,
}

fn jdk(tool: &str) -> String {
    std::env::var("JDK").map_or(tool.into(), |jdk| format!("{jdk}/bin/{tool}"))
}

impl<'k> Race<'k> {
    /// Builds everything. A peer that is not installed is left out.
    pub fn new(arguments: &'k Arguments, kernels: &'k [Kernel]) -> Result<Self> {
        let mut race = Race { arguments, kernels, folder: Folder::new()?, peers: Vec::new() };
        let in_c = race.folder.write_twins(kernels)?;
        race.folder.build_driver(&program("CC", "cc"), None)?;
        for (name, compiler) in [("clang", clang()), ("gcc", program("GCC", "gcc")), (C2, jdk("javac"))] {
            if !arguments.peers.iter().any(|peer| peer == name) {
                continue;
            }
            let version = version(&compiler).and_then(|version| {
                let release = version.split([' ', '.']).nth(1).and_then(|release| release.parse().ok());
                ensure!(name != C2 || release >= Some(22), "{version} has no MemorySegment: set JDK to 22 or later");
                Ok(version)
            });
            let Ok(version) = version.inspect_err(|error| println!("{name}: skipped: {error:#}")) else { continue };
            println!("{name}: {version}");
            let kernels =
                if name == C2 { race.build_java()? } else { race.build_c(name, &compiler).map(|()| in_c.clone())? };
            race.peers.push(Peer { name, kernels });
        }
        Ok(race)
    }

    fn build_c(&self, name: &str, compiler: &str) -> Result<()> {
        let flags = ["-march=native", "-shared", "twins.c", "-lm", "-o", &format!("{name}.so")];
        output(self.folder.compiler(compiler).args(C::FLAGS).args(flags)).map(drop)
    }

    fn build_java(&self) -> Result<Vec<String>> {
        let twin = |kernel: &'k Kernel| {
            let text = Java::twin(kernel).inspect_err(|error| println!("{}: no twin in Java: {error:#}", kernel.name));
            Some((kernel, text.ok()?))
        };
        let twins: Vec<_> = self.kernels.iter().filter_map(twin).collect();
        self.folder.write("Twins.java", &Java::class(&twins))?;
        let sources = ["Twins.java".into(), Folder::peer_source("Driver.java")];
        output(self.folder.command(&jdk("javac")).args(["-Xlint:all,-cast", "-Werror", "-d", "."]).args(sources))?;
        Ok(twins.into_iter().map(|(kernel, _)| kernel.name.clone()).collect())
    }

    /// Each size has a JVM of its own, so that C2 compiles for that size's profile. It may not inline a twin into its
    /// caller, as nothing can inline segjit's code.
    fn start(&self) -> Result<Vec<Driver>> {
        let options = self.arguments.options.iter().flat_map(|(name, value)| [name, value]);
        let mut drivers = vec![Driver::start(self.folder.command("./driver").args(options))?];
        if self.peers.iter().any(|peer| peer.name == C2) {
            let mut java = self.folder.command(&jdk("java"));
            java.args(["-Xbatch", "-Xmx2g", "-XX:+UseSerialGC", "-XX:CompileCommand=quiet"]);
            drivers.push(Driver::start(java.args([
                "-XX:CompileCommand=dontinline,Twins::twin_*",
                "-cp",
                ".",
                "Driver",
            ]))?);
        }
        Ok(drivers)
    }

    /// Calls `visit` with each workload, once every engine has loaded it and all agree on the answer.
    fn each_workload(&self, mut visit: impl FnMut(&mut Heat, Size) -> Result<()>) -> Result<()> {
        for &size in &self.arguments.sizes {
            let mut drivers = self.start()?;
            for kernel in self.kernels.iter().filter(|kernel| size != Size::Short || kernel.position_of_n().is_some()) {
                let peers = self.peers.iter().filter(|peer| peer.kernels.contains(&kernel.name));
                let engines = peers.map(|peer| peer.name).chain([SEGJIT]).collect();
                Workload::of_size(kernel, size)
                    .and_then(|workload| {
                        let mut heat = Heat { workload, engines, drivers: &mut drivers };
                        heat.check(&self.folder)?;
                        visit(&mut heat, size)
                    })
                    .with_context(|| format!("{} at size {}", kernel.name, size.name()))?;
            }
        }
        Ok(())
    }

    pub fn check(&self) -> Result<()> {
        let mut compared = 0;
        self.each_workload(|heat, _| {
            compared += heat.engines.len() - 1;
            Ok(())
        })?;
        ensure!(compared > 0, "there was no twin to compare with");
        println!("segjit agrees with {compared} runs of twins");
        Ok(())
    }

    pub fn time(&self) -> Result<Vec<Cell<'k>>> {
        let columns: Vec<&str> = self.peers.iter().map(|peer| peer.name).chain([SEGJIT]).collect();
        let row = |label: &str, size: &str, entry: &dyn Fn(&str) -> Option<String>| {
            let entries = columns
                .iter()
                .chain(&["speed-up"])
                .map(|column| format!("{:>12}", entry(column).unwrap_or("-".into())));
            println!("{label:24} {size:6}{}", entries.collect::<String>());
        };
        println!();
        row("ns for each call", "", &|column| Some(column.into()));
        let mut cells = Vec::new();
        self.each_workload(|heat, size| {
            let name = &heat.workload.kernel.name;
            let kernel = &self.kernels.iter().find(|kernel| kernel.name == *name).context("a kernel is lost")?.name;
            let cell = Cell { kernel, size, times: heat.time(if size == Size::Ram { 3 } else { 7 })? };
            row(kernel, &size.name(), &|column| match column {
                "speed-up" => cell.speed_up().map(|ratio| format!("{ratio:.2}")),
                _ => cell.times.get(column).map(|time| format!("{time:.1}")),
            });
            cells.push(cell);
            Ok(())
        })?;
        println!();
        for size in &self.arguments.sizes {
            row("segjit's speed-up over", &size.name(), &|column| {
                let ratio = |cell: &Cell| match column {
                    "speed-up" => cell.speed_up(),
                    _ => cell.times.get(column).map(|time| time / cell.times[SEGJIT]),
                };
                geometric_mean(cells.iter().filter(|cell| cell.size == *size).filter_map(ratio))
                    .map(|mean| format!("{mean:.2}"))
            });
        }
        summarize(&cells);
        Ok(cells)
    }
}

fn summarize(cells: &[Cell]) {
    let ratios: Vec<(f64, &Cell)> = cells.iter().filter_map(|cell| Some((cell.speed_up()?, cell))).collect();
    let mean = geometric_mean(ratios.iter().map(|ratio| ratio.0));
    if let Some((mean, (least, worst))) = mean.zip(ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0))) {
        let (count, size) = (ratios.len(), worst.size.name());
        println!(
            "{mean:.2}x the fastest peer over {count} cells; the worst is {} at {size}, {least:.2}x",
            worst.kernel
        );
    }
}

/// One workload, and the engines that run it.
struct Heat<'h> {
    workload: Workload<'h>,
    engines: Vec<&'static str>,
    drivers: &'h mut [Driver],
}

impl Heat<'_> {
    fn driver(&mut self, engine: &str) -> &mut Driver {
        &mut self.drivers[usize::from(engine == C2)]
    }

    fn check(&mut self, folder: &Folder) -> Result<()> {
        stage(&self.workload, folder)?;
        self.drivers.iter_mut().try_for_each(|driver| driver.load(&self.workload))?;
        let ours = self.driver(SEGJIT).answer(SEGJIT, folder)?;
        for peer in self.engines.clone().into_iter().filter(|&engine| engine != SEGJIT) {
            let theirs = self.driver(peer).answer(peer, folder)?;
            ensure!(self.workload.agree(&ours, &theirs), "segjit and {peer} disagree");
        }
        Ok(())
    }

    /// Warms an engine up, and gives how many repeats fill a round.
    fn calibrate(&mut self, engine: &str) -> Result<u64> {
        const ROUND_NS: f64 = 3e6;
        let warm_ns = if engine == C2 { 1e8 } else { ROUND_NS / 2.0 };
        let (calls, mut repeats) = (self.workload.calls() as f64, 1);
        while self.driver(engine).time(engine, repeats)? * calls * (repeats as f64) < warm_ns {
            repeats *= 2;
        }
        let settled_ns = self.driver(engine).time(engine, repeats.div_ceil(2))? * calls;
        Ok((ROUND_NS / settled_ns).max(1.0) as u64)
    }

    /// The engines take turns, so that a noisy moment cannot spoil all the rounds of one.
    fn time(&mut self, rounds: usize) -> Result<BTreeMap<&'static str, f64>> {
        let calibrated = self.engines.clone().into_iter().map(|engine| Ok((engine, self.calibrate(engine)?)));
        let turns = calibrated.collect::<Result<Vec<_>>>()?;
        let mut least = BTreeMap::new();
        for &(engine, repeats) in turns.iter().cycle().take(rounds * turns.len()) {
            let time = self.driver(engine).time(engine, repeats)?;
            least.entry(engine).and_modify(|least: &mut f64| *least = least.min(time)).or_insert(time);
        }
        Ok(least)
    }
}
