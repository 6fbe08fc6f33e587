//! The kernels of a file that have `bench:` lines.

use std::path::Path;

use anyhow::{Context, Result};
use regex_lite::Regex;
use segjit::platform::SystemHeap;
use segjit::{Diagnostic, ItemKind, Type};
use segjit_core::arena::Arenas;
use segjit_core::lang::{self, syntax::Kind};

pub struct Kernel {
    pub name: String,
    /// The function's own text, if that compiles by itself, and otherwise the whole file.
    pub source: String,
    pub parameters: Vec<(String, Type)>,
    pub result: Option<Type>,
    pub reassoc: bool,
    /// Its body, checked, with each node after its operands.
    pub nodes: Vec<Kind>,
    /// The `NAME=VALUE` items of its `bench:` line.
    pub settings: Vec<(String, String)>,
}

impl Kernel {
    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.iter().find(|setting| setting.0 == name).map(|setting| &*setting.1)
    }

    /// The position of the parameter that changes from call to call in the size `short`.
    pub fn position_of_n(&self) -> Option<usize> {
        self.parameters.iter().position(|(name, ty)| ty.is_int() && self.setting(name) == Some("n"))
    }
}

pub fn read(path: &Path, only: &Regex) -> Result<Vec<Kernel>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (arenas, mut diagnostic) = (Arenas::new(&SystemHeap)?, Diagnostic::default());
    let mut read_kernels = || -> segjit_core::error::Result<Vec<Kernel>> {
        let lines: Vec<&str> = text.lines().collect();
        let mut kernels = Vec::new();
        let items = lang::items(text.as_bytes(), arenas.lasting(), &mut diagnostic)?;
        // Comments and attributes belong to the item below them.
        let start = |line: u32| {
            let is_heading = |text: &&&str| text.trim_start().starts_with(['/', '#']);
            line as usize - 1 - lines[..line as usize - 1].iter().rev().take_while(is_heading).count()
        };
        for (position, item) in items.iter().enumerate() {
            let own = &lines[start(item.line)..items.get(position + 1).map_or(lines.len(), |next| start(next.line))];
            let Some(settings) = own.iter().find_map(|line| line.trim().strip_prefix("// bench:")) else { continue };
            if item.kind != ItemKind::Function || !only.is_match(item.name) {
                continue;
            }
            let nodes = lang::checked(text.as_bytes(), item.name, arenas.lasting(), &mut diagnostic)?;
            let needs_others = nodes.iter().any(|node| matches!(node.kind, Kind::CallItem(_) | Kind::Bound(_)));
            let setting = |word: &str| word.split_once('=').map(|(name, value)| (name.into(), value.into()));
            kernels.push(Kernel {
                name: item.name.into(),
                source: if needs_others { text.clone() } else { own.join("\n") },
                parameters: item.parameters.iter().map(|parameter| (parameter.name.into(), parameter.ty)).collect(),
                result: item.result,
                reassoc: item.attributes.reassoc,
                nodes: nodes.iter().map(|node| node.kind).collect(),
                settings: settings.split_whitespace().filter_map(setting).collect(),
            });
        }
        Ok(kernels)
    };
    read_kernels().with_context(|| format!("{}:{diagnostic}", path.display()))
}
