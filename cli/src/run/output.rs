//! Printing and saving what a kernel wrote.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use segjit::Type;
use tempfile::NamedTempFile;

use super::arguments::{Arguments, Buffer, Origin, element_type};
use crate::scalar;

/// How many elements are printed unasked.
const GLIMPSE: usize = 64;

pub struct Outputs<'a> {
    saves: Vec<(&'a str, &'a str)>,
    prints: Vec<(&'a str, Option<Type>)>,
}

/// A segment's name, and where it will be saved.
pub struct Save<'a> {
    name: &'a str,
    path: &'a str,
    /// The file that a whole new one will replace. A device or a pipe is written in place.
    replaced: Option<PathBuf>,
}

impl<'a> Outputs<'a> {
    pub fn new(saves: &'a [String], prints: &'a [String]) -> Result<Self> {
        let save = |word: &'a String| {
            word.split_once('=').with_context(|| format!("--save takes NAME=PATH, such as `d={word}`"))
        };
        let print = |word: &'a String| match word.split_once(':') {
            Some((name, ty)) => {
                Ok((name, Some(element_type(ty).with_context(|| format!("`{ty}` is not a number type"))?)))
            }
            None => Ok((&**word, None)),
        };
        Ok(Outputs {
            saves: saves.iter().map(save).collect::<Result<_>>()?,
            prints: prints.iter().map(print).collect::<Result<_>>()?,
        })
    }

    pub fn names(&self, name: &str) -> bool {
        self.saves.iter().any(|save| save.0 == name) || self.prints.iter().any(|print| print.0 == name)
    }

    /// Finds what is wrong with the outputs before a long call, not after it.
    pub fn prepare(&self, arguments: &Arguments) -> Result<Vec<Save<'a>>> {
        self.prints.iter().try_for_each(|(name, _)| arguments.buffer(name).map(drop))?;
        let mut saves: Vec<Save> = Vec::new();
        for &(name, path) in &self.saves {
            arguments.buffer(name)?;
            let replaced = replaced_file(path).with_context(|| format!("cannot write {path}"))?;
            if replaced.is_some() && saves.iter().any(|earlier| earlier.replaced == replaced) {
                bail!("two segments would be saved to {path}");
            }
            saves.push(Save { name, path, replaced });
        }
        Ok(saves)
    }

    /// Prints what was asked for, and the start of each array that is new or changed and goes nowhere else.
    pub fn print(&self, result: Option<&str>, arguments: &Arguments, timing: Option<&str>) -> Result<()> {
        let is_stdout_taken = self.saves.iter().any(|save| save.1 == "-");
        let out: Box<dyn Write> = if is_stdout_taken { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
        let mut out = BufWriter::new(out);
        result.map_or(Ok(()), |result| writeln!(out, "{result}"))?;
        for (name, buffer) in arguments.buffers() {
            for (_, ty) in self.prints.iter().filter(|print| print.0 == name) {
                print_elements(&mut out, name, ty.unwrap_or(buffer.element), buffer.bytes(), usize::MAX)?;
            }
            if !self.names(name) && is_news(buffer) {
                print_elements(&mut out, name, buffer.element, buffer.bytes(), GLIMPSE)?;
            }
        }
        timing.map_or(Ok(()), |timing| writeln!(out, "{timing}"))?;
        Ok(out.flush()?)
    }
}

fn is_news(buffer: &Buffer) -> bool {
    match &buffer.origin {
        Origin::File => false,
        Origin::Zeros => true,
        Origin::Literal(before) => before != buffer.bytes(),
    }
}

fn print_elements(out: &mut impl Write, name: &str, ty: Type, bytes: &[u8], most: usize) -> io::Result<()> {
    let (count, odd) = (bytes.len() / ty.bytes() as usize, bytes.len() % ty.bytes() as usize);
    if count > most && bytes.iter().all(|&byte| byte == 0) {
        return writeln!(out, "{name} = [{}; {count}]", scalar::show(ty, 0));
    }
    write!(out, "{name} = [")?;
    for (position, text) in scalar::show_elements(ty, bytes).take(most).enumerate() {
        write!(out, "{}{text}", if position == 0 { "" } else { ", " })?;
    }
    match odd {
        _ if count > most => writeln!(out, ", ...] ({count} elements; --print {name} shows all)"),
        0 => writeln!(out, "]"),
        _ => writeln!(out, "] and {odd} more bytes"),
    }
}

fn replaced_file(path: &str) -> io::Result<Option<PathBuf>> {
    let target = match fs::metadata(path) {
        _ if path == "-" => return Ok(None),
        Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() => return Ok(None),
        // Opening it shows that it may be written, and changes nothing.
        Ok(_) => File::options().append(true).open(path).and_then(|_| fs::canonicalize(path))?,
        Err(_) => {
            let path = std::path::absolute(path)?;
            let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
            fs::canonicalize(folder)?.join(name)
        }
    };
    draft(&target).map(|_| Some(target))
}

/// A temporary file beside `target`, with its permissions or else those of any new file.
fn draft(target: &Path) -> io::Result<NamedTempFile> {
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(".segjit").make_in(target.parent().unwrap_or(target), create)?;
    if let Ok(existing) = fs::metadata(target) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok(file)
}

/// No file is replaced until all have been written in full.
pub fn save(saves: Vec<Save>, arguments: &Arguments) -> Result<()> {
    let mut drafts = Vec::new();
    for Save { name, path, replaced } in saves {
        let bytes = arguments.buffer(name)?.bytes();
        let written = match replaced {
            Some(target) => draft(&target).and_then(|mut file| {
                file.write_all(bytes).and_then(|()| file.as_file().sync_all())?;
                drafts.push((file, target));
                Ok(())
            }),
            None if path == "-" => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            None => fs::write(path, bytes),
        };
        written.with_context(|| format!("cannot write {path}"))?;
    }
    for (file, target) in drafts {
        file.persist(&target).with_context(|| format!("cannot write {}", target.display()))?;
    }
    Ok(())
}
