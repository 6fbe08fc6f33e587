//! Every opcode, size, register and address form is decoded again by iced-x86.

use std::string::String;
use std::vec::Vec;
use std::{format, vec};

use iced_x86::{Decoder, DecoderOptions, EncodingKind, OpKind, Register};

use super::form::Width;
use super::*;

fn bytes(instruction: &Instruction) -> Vec<u8> {
    let Encoded { head, tail } = instruction.encode();
    [&head.word.to_le_bytes()[..head.len as usize], &tail.word.to_le_bytes()[..tail.len as usize]].concat()
}

fn decode(instruction: &Instruction) -> Option<iced_x86::Instruction> {
    let bytes = bytes(instruction);
    let decoded = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
    (!decoded.is_invalid() && decoded.len() == bytes.len()).then_some(decoded)
}

/// One spelling for the mnemonics that change with the size or the prefix.
fn canonical(name: &str) -> String {
    let suffixes = ["FromGpr", "ToGpr", "To", "Imm", "Wide", "Byte", "Word", "Mask", "Cl"];
    let name = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    match name {
        "Cwd" | "Cqo" => "Cdq".into(),
        "Vmovq" => "Vmovd".into(),
        "Vpand" | "Vpandn" | "Vpor" | "Vpxor" => format!("{name}d"),
        "Vpandq" | "Vpandnq" | "Vporq" | "Vpxorq" => format!("{}d", &name[..name.len() - 1]),
        _ if name.starts_with("Cmov") => "Cmov".into(),
        _ if name.starts_with("Set") => "Set".into(),
        _ => name.replace("32x4", "128").replace("rndscale", "round"),
    }
}

fn name(opcode: Opcode) -> String {
    format!("{opcode:?}")
}

fn is_gather(opcode: Opcode) -> bool {
    name(opcode).contains("gather")
}

fn needs_memory(opcode: Opcode) -> bool {
    let stems = ["Lea", "Movbe", "Vmovnt", "Vmovss", "Vmovsd", "Vmovhps", "Vbroadcasti", "Vpmaskmov"];
    is_gather(opcode) || opcode == Opcode::KmovqTo || stems.iter().any(|stem| name(opcode).starts_with(stem))
}

fn sizes(opcode: Opcode) -> Vec<u8> {
    let form = opcode.form();
    match form.scheme {
        _ if form.is_legacy() && form.width == Width::W0 => vec![4],
        _ if opcode == Opcode::Movsxd => vec![8],
        Scheme::Any => vec![1, 2, 4, 8],
        _ if form.is_legacy() => vec![2, 4, 8],
        _ if form.width == Width::Ws => vec![4, 8],
        _ if name(opcode).starts_with('K') || opcode == Opcode::Vzeroupper => vec![16],
        Scheme::Vex => vec![16, 32],
        _ => vec![16, 32, 64],
    }
}

fn build(opcode: Opcode, size: u8, registers: &[u8], memory: Option<Memory>) -> Instruction {
    let mask = u8::from(is_gather(opcode) && opcode.form().scheme == Scheme::Evex);
    let imm = if opcode.form().immediate == Immediate::No { 0 } else { 5 };
    Instruction { mask, ..Instruction::new(opcode, size, registers, memory).with_imm(imm) }
}

fn decoded_registers(decoded: &iced_x86::Instruction) -> Vec<Register> {
    let operands = (0..decoded.op_count()).filter(|&operand| decoded.op_kind(operand) == OpKind::Register);
    operands.map(|operand| decoded.op_register(operand)).collect()
}

fn number(register: Register) -> u8 {
    assert!(!matches!(register, Register::AH | Register::CH | Register::DH | Register::BH));
    match register {
        Register::None => Memory::NONE,
        Register::RIP => Memory::RIP,
        _ => register.full_register().number() as u8,
    }
}

/// Decodes `instruction` and compares every field.
fn check(instruction: &Instruction, registers: &[u8]) -> iced_x86::Instruction {
    let decoded = decode(instruction).unwrap_or_else(|| panic!("{instruction:?} does not decode"));
    let form = instruction.opcode.form();
    assert_eq!(canonical(&format!("{:?}", decoded.mnemonic())), canonical(&name(instruction.opcode)));
    let mut found: Vec<u8> = decoded_registers(&decoded).into_iter().take(registers.len()).map(number).collect();
    if form.layout == Layout::Rvmc && found != registers {
        found.swap(1, 2);
    }
    assert_eq!(found, registers, "{instruction:?}");
    assert_eq!(decoded.op_mask().number() as u8, instruction.mask, "{instruction:?}");
    assert_eq!((decoded.zeroing_masking(), decoded.is_broadcast()), (instruction.zeroing, instruction.broadcast));
    if let Some(memory) = instruction.memory {
        let end = if memory.base == Memory::RIP { decoded.len() as i32 } else { 0 };
        let (base, index) = (number(decoded.memory_base()), number(decoded.memory_index()));
        let shift = decoded.memory_index_scale().ilog2() as u8;
        let offset = (decoded.memory_displacement32() as i32).wrapping_sub(end);
        assert_eq!(Memory { base, index, shift, offset }, memory, "{instruction:?}");
        let bytes = form.broadcast_bytes().filter(|_| instruction.broadcast);
        let bytes = bytes.unwrap_or(form.memory_bytes(instruction.size));
        assert!(instruction.opcode == Opcode::Lea || decoded.memory_size().size() == bytes.into(), "{instruction:?}");
    }
    if !matches!(form.immediate, Immediate::No | Immediate::Cc) {
        let spare = 64 - 8 * u32::from(instruction.size.min(8));
        assert_eq!(decoded.immediate(decoded.op_count() - 1) << spare, (instruction.imm as u64) << spare);
    }
    decoded
}

/// Each opcode at each size that it has, with registers and with memory, on low registers.
fn plain_forms() -> Vec<(Instruction, Vec<u8>)> {
    let mut forms = Vec::new();
    for &opcode in Opcode::ALL.iter().filter(|&&opcode| opcode != Opcode::Sfence) {
        let (form, before) = (opcode.form(), forms.len());
        let memory = Memory { base: 6, index: 7, shift: 1, offset: 64 };
        let choices = [(!needs_memory(opcode)).then_some(None), (form.extent != Extent::Reg).then_some(Some(memory))];
        for memory in choices.into_iter().flatten() {
            let registers = &[1, 2, 3, 0][..usize::from(form.layout.operand_count()) - usize::from(memory.is_some())];
            for size in sizes(opcode) {
                let instruction = build(opcode, size, registers, memory);
                // Scalar instructions ignore the vector length, and some others lack one.
                let Some(decoded) = decode(&instruction) else { continue };
                if size <= 16 || !decoded.op_code().is_lig() {
                    forms.push((instruction, registers.to_vec()));
                }
            }
        }
        assert!(forms.len() > before, "{opcode:?} never decodes");
    }
    forms
}

#[test]
fn every_register_in_every_place() {
    for (plain, registers) in plain_forms() {
        let decoded = check(&plain, &registers);
        let classes = decoded_registers(&decoded);
        if plain.size > 16 {
            assert_eq!(16 << decoded.op_code().l(), u32::from(plain.size), "{plain:?}");
        } else if plain.opcode.form().width == Width::Ws && plain.memory.is_none() && !registers.is_empty() {
            assert!(classes.iter().any(|class| class.is_gpr() && class.size() == plain.size.into()), "{plain:?}");
        }
        let has_evex = matches!(plain.opcode.form().scheme, Scheme::Evex | Scheme::Both);
        for (place, class) in classes.iter().enumerate().take(registers.len()) {
            let count = if class.is_k() { 8 } else { 16 << u8::from(class.is_vector_register() && has_evex) };
            for register in 0..count {
                if is_gather(plain.opcode) && (register == 7 || registers.contains(&register)) {
                    continue;
                }
                let mut registers = registers.clone();
                registers[place] = register;
                check(&build(plain.opcode, plain.size, &registers, plain.memory), &registers);
            }
        }
    }
}

#[test]
fn masks_broadcasts_and_scaled_displacements() {
    for (plain, mut registers) in plain_forms() {
        let form = plain.opcode.form();
        if !matches!(form.scheme, Scheme::Evex | Scheme::Both) {
            continue;
        }
        let classes = decoded_registers(&check(&plain, &registers));
        if let Some(place) = classes.iter().position(|class| class.is_vector_register()) {
            registers[place] = 20;
        }
        for offset in [0, 1, 4, -64, 127 * 4, 128 * 4, -128 * 64, 127 * 64, 128 * 64] {
            let memory = plain.memory.map(|memory| Memory { offset, ..memory });
            let evex = build(plain.opcode, plain.size, &registers, memory);
            let decoded = check(&evex, &registers);
            let abilities = decoded.op_code();
            if decoded.encoding() != EncodingKind::EVEX {
                continue;
            }
            if abilities.can_use_op_mask_register() {
                let zeroing = abilities.can_use_zeroing_masking() && decoded.op0_kind() == OpKind::Register;
                check(&Instruction { mask: 5, zeroing, ..evex }, &registers);
            }
            if memory.is_some() {
                assert_eq!(abilities.can_broadcast(), form.broadcast_bytes().is_some(), "{evex:?}");
                check(&Instruction { broadcast: abilities.can_broadcast(), ..evex }, &registers);
            }
        }
    }
}

#[test]
fn every_address() {
    for (opcode, size) in [(Opcode::Mov, 8), (Opcode::MovTo, 1), (Opcode::Vmovups, 32), (Opcode::Vmovups, 64)] {
        for offset in [0, 1, -128, 128, i32::MIN] {
            check(&build(opcode, size, &[9], Some(Memory::at(Memory::RIP, offset))), &[9]);
            for base in (0..16).chain([Memory::NONE]) {
                check(&build(opcode, size, &[9], Some(Memory::at(base, offset))), &[9]);
                for index in (0..16).filter(|&index| index != RSP) {
                    check(&build(opcode, size, &[9], Some(Memory { base, index, shift: index & 3, offset })), &[9]);
                }
            }
        }
    }
    for index in 1..32 {
        check(&build(Opcode::VpgatherddMask, 64, &[0], Some(Memory { base: 12, index, shift: 2, offset: 8 })), &[0]);
    }
}

#[test]
fn every_immediate() {
    for (plain, registers) in plain_forms().into_iter().filter(|(plain, _)| plain.opcode.form().is_legacy()) {
        let immediates: &[i64] = match plain.opcode.form().immediate {
            Immediate::No | Immediate::Cc => &[],
            Immediate::Ib => &[1, 2, 63],
            _ if plain.size == 1 => &[0, -128, 127],
            _ if plain.size == 2 => &[0, -128, 128, -32768],
            Immediate::Iv if plain.size == 8 => &[-1, i64::MIN + 1],
            _ => &[0, -128, 127, 128, -129, i32::MIN as i64],
        };
        for &imm in immediates {
            for registers in [registers.clone(), vec![RAX; registers.len()]] {
                check(&Instruction { imm, ..build(plain.opcode, plain.size, &registers, plain.memory) }, &registers);
            }
        }
    }
    for code in 0..16 {
        let set = decode(&Instruction::new(Opcode::Set, 1, &[RSI], None).with_imm(code)).unwrap();
        assert_eq!(set.condition_code() as i64, code + 1);
    }
}

#[test]
fn the_shortest_form_is_chosen() {
    let of = |opcode, size, registers: &[u8], memory, imm| {
        bytes(&Instruction::new(opcode, size, registers, memory).with_imm(imm))
    };
    assert_eq!(of(Opcode::AddImm, 8, &[RCX], None, -128), [0x48, 0x83, 0xC1, 0x80]);
    assert_eq!(of(Opcode::CmpImm, 4, &[RAX], None, 256), [0x3D, 0, 1, 0, 0]);
    assert_eq!(of(Opcode::ShrImm, 4, &[RDX], None, 1), [0xD1, 0xEA]);
    assert_eq!(of(Opcode::Sfence, 4, &[], None, 0), [0x0F, 0xAE, 0xF8]);
    assert_eq!(of(Opcode::Vpaddd, 32, &[0, 1, 9], None, 0), [0xC5, 0xB5, 0xFE, 0xC1]);
    assert_eq!(of(Opcode::Vmovups, 64, &[0], Some(Memory::at(RAX, 192)), 0), [0x62, 0xF1, 0x7C, 0x48, 0x10, 0x40, 3]);
}
