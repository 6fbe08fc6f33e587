//! `console IMAGE LOG`: prints a defmt log, whose strings are in the image. It fails unless the firmware finished.

use anyhow::{Context, Result, bail, ensure};
use defmt_decoder::{DecodeError, Table};

fn main() -> Result<()> {
    let [_, image, log] = &std::env::args().collect::<Vec<_>>()[..] else { bail!("usage: console IMAGE LOG") };
    let table = Table::parse(&std::fs::read(image)?)?.context("the image has no defmt strings")?;
    let mut decoder = table.new_stream_decoder();
    decoder.received(&std::fs::read(log)?);
    let mut last = String::new();
    loop {
        match decoder.decode() {
            Err(DecodeError::UnexpectedEof) => break,
            frame => last = frame?.display(false).to_string(),
        }
        println!("{last}");
    }
    ensure!(last == "finished", "the firmware stopped before it finished");
    Ok(())
}
