//! Other programs, and the folder where they work.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::suite::Kernel;
use crate::twin::C;

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The program that an environment variable names.
pub fn program(variable: &str, default: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| default.into())
}

pub fn clang() -> String {
    program("CLANG", "clang-22")
}

/// Runs a program to its end, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// The first line of a program's `--version`.
pub fn version(program: &str) -> Result<String> {
    Ok(output(Command::new(program).arg("--version"))?.lines().next().unwrap_or_default().into())
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Result<Folder> {
        Ok(Folder(tempfile::tempdir()?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.path(name), text)?)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    pub fn peer_source(name: &str) -> PathBuf {
        Path::new(PEERS).join(name)
    }

    /// A C compiler that finds our headers.
    pub fn compiler(&self, program: &str) -> Command {
        let mut command = self.command(program);
        command.args(["-I", PEERS, "-I", &format!("{ROOT}/capi/include")]);
        command
    }

    /// Writes `twins.c` and `callers.c` for those kernels that have twins in C, and gives their names.
    pub fn write_twins(&self, kernels: &[Kernel]) -> Result<Vec<String>> {
        let (mut twins, mut callers) = (String::from("#include \"twin.h\"\n"), String::from("#include \"caller.h\"\n"));
        let mut names = Vec::new();
        for kernel in kernels {
            match C::twin(kernel) {
                Ok(twin) => {
                    twins += &twin;
                    callers += &C::caller(kernel);
                    names.push(kernel.name.clone());
                }
                Err(error) => println!("{}: no twin in C: {error:#}", kernel.name),
            }
        }
        self.write("twins.c", &twins)?;
        self.write("callers.c", &callers)?;
        Ok(names)
    }

    /// Builds `libsegjit.a`, `driver` and `callers.so`, for the host or for another Rust target.
    pub fn build_driver(&self, compiler: &str, target: Option<&str>) -> Result<()> {
        let mut cargo = Command::new(program("CARGO", "cargo"));
        cargo.current_dir(ROOT).args(["build", "--quiet", "--release", "--package", "segjit-capi"]);
        if let Some(target) = target {
            cargo.args(["--target", target, "--config", &format!("target.{target}.linker='{compiler}'")]);
        }
        output(cargo.stderr(Stdio::inherit()))?;
        let built = Path::new(ROOT).join(program("CARGO_TARGET_DIR", "target")).join(target.unwrap_or(""));
        let strict = ["-O2", "-Wall", "-Wextra", "-Werror"];
        output(self.compiler(compiler).args(strict).args(["-shared", "-fPIC", "callers.c", "-o", "callers.so"]))?;
        let mut driver = self.compiler(compiler);
        driver.args(strict).arg(Folder::peer_source("driver.c")).arg(built.join("release/libsegjit.a"));
        output(driver.args(["-ldl", "-lm", "-lpthread", "-o", "driver"])).map(drop)
    }
}
