//! Machine code as text, for the `segjit` command and for tests of the code's shape.

use anyhow::{Result, anyhow};
use capstone::Capstone;
use capstone::arch::{BuildsCapstone, arm64};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions};
use segjit::{Isa, Listing};

/// One instruction. Branches name their targets by offset.
pub struct Instruction<'a> {
    pub offset: usize,
    pub bytes: &'a [u8],
    pub text: String,
}

/// The instructions of a listing, without the data that follows them.
pub fn disassemble<'a>(listing: &'a Listing) -> Result<Vec<Instruction<'a>>> {
    let code = &listing.code()[..listing.statistics().code_size];
    if listing.isa() == Isa::Neon { aarch64(code) } else { Ok(x86_64(code)) }
}

fn x86_64(code: &[u8]) -> Vec<Instruction<'_>> {
    let mut formatter = IntelFormatter::new();
    let style = formatter.options_mut();
    style.set_hex_prefix("0x");
    style.set_hex_suffix("");
    style.set_uppercase_hex(false);
    style.set_space_after_operand_separator(true);
    style.set_branch_leading_zeros(false);
    style.set_show_branch_size(false);
    style.set_signed_immediate_operands(true);
    style.set_memory_size_options(MemorySizeOptions::Minimal);
    let instructions = Decoder::new(64, code, DecoderOptions::NONE).into_iter().map(|instruction| {
        let (offset, mut text) = (instruction.ip() as usize, String::new());
        formatter.format(&instruction, &mut text);
        Instruction { offset, bytes: &code[offset..][..instruction.len()], text }
    });
    instructions.collect()
}

fn aarch64(code: &[u8]) -> Result<Vec<Instruction<'_>>> {
    let decoder = Capstone::new().arm64().mode(arm64::ArchMode::Arm).build().map_err(|error| anyhow!("{error}"))?;
    let instructions = (0..).step_by(4).zip(code.as_chunks::<4>().0).map(|(offset, bytes)| {
        let decoded = decoder.disasm_all(bytes, offset as u64).ok();
        let text = match decoded.as_ref().and_then(|decoded| decoded.first()) {
            Some(found) => format!("{} {}", found.mnemonic().unwrap_or_default(), found.op_str().unwrap_or_default()),
            None => format!(".inst {:#010x}", u32::from_le_bytes(*bytes)),
        };
        Instruction { offset, bytes, text: text.trim_end().into() }
    });
    Ok(instructions.collect())
}
