//! Every instruction that this target emits, with its variable fields zero.
//!
//! A name is the mnemonic, and after an underscore whatever tells forms apart. Each group has the assembly syntax of its
//! operands and the lane widths that it allows, from which the tests derive what an independent decoder must print.

use super::{Opcode, Sizing, Word};

macro_rules! instructions {
    ($($sizing:ident $widths:tt $syntax:literal { $($name:ident = $bits:literal),+ $(,)? })+) => {
        $($(pub const $name: Opcode = Opcode { word: Word($bits), sizing: Sizing::$sizing };)+)+

        #[cfg(test)]
        pub const ALL: &[(&str, Opcode, &[u32], &str)] = &[$($((stringify!($name), $name, &$widths, $syntax),)+)+];
    };
}

// In the syntax: R is a general register of the width, F a floating-point one, and G one of twice the width. After a
// vector register, T is its arrangement, B that in bytes, L a whole register of twice the lane width, P the same bits
// in lanes of twice the width, Q the same bits in 32-bit lanes, and E the letter of one lane.
instructions! {
    General [32, 64] "Rd, Rn, Rm" {
        ADD = 0x0b00_0000, ADDS = 0x2b00_0000, SUB = 0x4b00_0000, SUBS = 0x6b00_0000,
        AND = 0x0a00_0000, ORR = 0x2a00_0000, EOR = 0x4a00_0000,
        BIC = 0x0a20_0000, ORN = 0x2a20_0000, EON = 0x4a20_0000,
        UDIV = 0x1ac0_0800, SDIV = 0x1ac0_0c00,
        LSL = 0x1ac0_2000, LSR = 0x1ac0_2400, ASR = 0x1ac0_2800, ROR = 0x1ac0_2c00,
    }
    General [32, 64] "Rd, Rn" { RBIT = 0x5ac0_0000, REV16 = 0x5ac0_0400, CLZ = 0x5ac0_1000 }
    General [32] "Rd, Rn" { REV_W = 0x5ac0_0800 }
    General [64] "Rd, Rn" { REV_X = 0x5ac0_0c00 }
    General [64] "Rd, Rn, Rm" { SMULH = 0x1b40_7c00, UMULH = 0x1bc0_7c00 }
    General [32, 64] "Rd, Rn, Rm, Ra" { MADD = 0x1b00_0000, MSUB = 0x1b00_8000 }
    General [64] "Rd, Wn, Wm, Ra" { SMADDL = 0x1b20_0000, UMADDL = 0x1ba0_0000 }
    General [32, 64] "Rd, Rn, Rm, eq" {
        CSEL = 0x1a80_0000, CSINC = 0x1a80_0400, CSINV = 0x5a80_0000, CSNEG = 0x5a80_0400,
    }
    General [32, 64] "Rn, Rm, #0, eq" { CCMP = 0x7a40_0000 }
    General [32, 64] "Rn, #0, #0, eq" { CCMP_IMM = 0x7a40_0800, CCMN_IMM = 0x3a40_0800 }
    General [32, 64] "Rd, Rn, #0" {
        ADD_IMM = 0x1100_0000, ADDS_IMM = 0x3100_0000, SUB_IMM = 0x5100_0000, SUBS_IMM = 0x7100_0000,
    }
    General [32] "Rd, Rn, #1" { AND_IMM = 0x1200_0000, ORR_IMM = 0x3200_0000, EOR_IMM = 0x5200_0000, ANDS_IMM = 0x7200_0000 }
    General [] "" { MOVN = 0x1280_0000, MOVZ = 0x5280_0000, MOVK = 0x7280_0000 }
    Bitfield [] "" { SBFM = 0x1300_0000, UBFM = 0x5300_0000 }
    Bitfield [32, 64] "Rd, Rn, Rm, #0" { EXTR = 0x1380_0000 }

    General [32, 64] "Rd, #0" { CBNZ = 0x3500_0000 }
    Fixed [32] "Rd, #0, #0" { TBNZ = 0x3700_0000 }
    Fixed [64] "#0" { B = 0x1400_0000 }
    Fixed [64] "Rd, #0" { ADR = 0x1000_0000 }
    Fixed [64] "Rn" { BR = 0xd61f_0000, BLR = 0xd63f_0000, RET = 0xd65f_0000 }
    Fixed [] "" { B_COND = 0x5400_0000, BTI_C = 0xd503_245f, NOP = 0xd503_201f }

    Float [32, 64] "Fd, Fn, Fm" {
        FMUL = 0x1e20_0800, FDIV = 0x1e20_1800, FADD = 0x1e20_2800, FSUB = 0x1e20_3800,
        FMAX = 0x1e20_4800, FMIN = 0x1e20_5800,
    }
    Float [32, 64] "Fd, Fn" {
        FABS = 0x1e20_c000, FNEG = 0x1e21_4000, FSQRT = 0x1e21_c000,
        FRINTN = 0x1e24_4000, FRINTP = 0x1e24_c000, FRINTM = 0x1e25_4000, FRINTZ = 0x1e25_c000,
    }
    Float [32, 64] "Fd, Fn, Fm, Fa" { FMADD = 0x1f00_0000 }
    Float [32, 64] "Fn, Fm" { FCMP = 0x1e20_2000 }
    Float [32, 64] "Fn, #0.0" { FCMP_ZERO = 0x1e20_2008 }
    Float [32, 64] "Fd, Fn, Fm, eq" { FCSEL = 0x1e20_0c00 }
    Fixed [32] "Gd, Fn" { FCVT_UP = 0x1e22_c000 }
    Fixed [32] "Fd, Gn" { FCVT_DOWN = 0x1e62_4000 }
    Float [32, 64] "Fd, Wn" { SCVTF = 0x1e22_0000, UCVTF = 0x1e23_0000 }
    Float [32, 64] "Wd, Fn" { FCVTZS = 0x1e38_0000, FCVTZU = 0x1e39_0000 }
    Bitfield [32, 64] "Rd, Fn" { FMOV_OUT = 0x1e26_0000 }
    Bitfield [32, 64] "Fd, Rn" { FMOV_IN = 0x1e27_0000 }

    Bytes [8] "Vd.B, Vn.B, Vm.B" {
        AND_V = 0x0e20_1c00, BIC_V = 0x0e60_1c00, ORR_V = 0x0ea0_1c00, ORN_V = 0x0ee0_1c00,
        EOR_V = 0x2e20_1c00, BSL = 0x2e60_1c00, BIT = 0x2ea0_1c00, BIF = 0x2ee0_1c00,
    }
    Bytes [8] "Vd.B, Vn.B" { MVN_V = 0x2e20_5800, CNT = 0x0e20_5800, RBIT_V = 0x2e60_5800, REV16_V = 0x0e20_1800 }
    Bytes [8] "Vd.B, Vn.B, Vm.B, #0" { EXT = 0x2e00_0000 }
    Bytes [8] "Vd.B, {Vn.16b}, Vm.B" { TBL = 0x0e00_0000, TBX = 0x0e00_1000 }
    Lanes [8, 16, 32, 64] "Vd.T, Vn.T, Vm.T" {
        ADD_V = 0x0e20_8400, SUB_V = 0x2e20_8400, ADDP = 0x0e20_bc00,
        SQADD = 0x0e20_0c00, UQADD = 0x2e20_0c00, SQSUB = 0x0e20_2c00, UQSUB = 0x2e20_2c00,
        CMGT = 0x0e20_3400, CMHI = 0x2e20_3400, CMGE = 0x0e20_3c00, CMHS = 0x2e20_3c00,
        CMTST = 0x0e20_8c00, CMEQ = 0x2e20_8c00, SSHL = 0x0e20_4400, USHL = 0x2e20_4400,
        UZP1 = 0x0e00_1800, TRN1 = 0x0e00_2800, ZIP1 = 0x0e00_3800,
        UZP2 = 0x0e00_5800, TRN2 = 0x0e00_6800, ZIP2 = 0x0e00_7800,
    }
    Lanes [8, 16, 32] "Vd.T, Vn.T, Vm.T" {
        MUL_V = 0x0e20_9c00, MLA = 0x0e20_9400, MLS = 0x2e20_9400, URHADD = 0x2e20_1400,
        SMAX = 0x0e20_6400, UMAX = 0x2e20_6400, SMIN = 0x0e20_6c00, UMIN = 0x2e20_6c00,
        SMAXP = 0x0e20_a400, UMAXP = 0x2e20_a400, SMINP = 0x0e20_ac00, UMINP = 0x2e20_ac00,
        SABD = 0x0e20_7400, UABD = 0x2e20_7400,
    }
    Lanes [8, 16, 32, 64] "Vd.T, Vn.T" { ABS = 0x0e20_b800, NEG = 0x2e20_b800 }
    Lanes [8, 16, 32] "Vd.T, Vn.T" { REV64 = 0x0e20_0800, CLZ_V = 0x2e20_4800 }
    Lanes [8, 16] "Vd.T, Vn.T" { REV32 = 0x2e20_0800 }
    Lanes [8, 16, 32, 64] "Vd.T, Vn.T, #0" {
        CMGT_ZERO = 0x0e20_8800, CMGE_ZERO = 0x2e20_8800, CMEQ_ZERO = 0x0e20_9800,
        CMLE_ZERO = 0x2e20_9800, CMLT_ZERO = 0x0e20_a800,
    }
    Lanes [8, 16, 32] "Vd.P, Vn.T" { SADDLP = 0x0e20_2800, UADDLP = 0x2e20_2800, SADALP = 0x0e20_6800, UADALP = 0x2e20_6800 }
    Lanes [8, 16] "Fd, Vn.T" {
        ADDV = 0x0e31_b800, SMAXV = 0x0e30_a800, UMAXV = 0x2e30_a800, SMINV = 0x0e31_a800, UMINV = 0x2e31_a800,
    }
    Bytes [8] "Vd.Q, Vn.B, Vm.B" { SDOT = 0x0e80_9400, UDOT = 0x2e80_9400, USDOT = 0x0e80_9c00 }

    Halves [8, 16, 32] "Vd.L, Vn.T, Vm.T" {
        SADDL = 0x0e20_0000, UADDL = 0x2e20_0000, SSUBL = 0x0e20_2000, USUBL = 0x2e20_2000,
        SMULL = 0x0e20_c000, UMULL = 0x2e20_c000, SMLAL = 0x0e20_8000, UMLAL = 0x2e20_8000,
        SMLSL = 0x0e20_a000, UMLSL = 0x2e20_a000,
    }
    Halves [8, 16, 32] "Vd.L, Vn.L, Vm.T" { SADDW = 0x0e20_1000, UADDW = 0x2e20_1000, SSUBW = 0x0e20_3000, USUBW = 0x2e20_3000 }
    Halves [8, 16, 32] "Vd.T, Vn.L" { XTN = 0x0e21_2800, SQXTN = 0x0e21_4800, SQXTUN = 0x2e21_2800 }
    Halves [] "" { FCVTN = 0x0e61_6800, FCVTL = 0x0e61_7800 }
    Shift [8, 16, 32, 64] "Vd.T, Vn.T, #0" { SHL = 0x0f00_5400 }
    Shift [8, 16, 32, 64] "Vd.T, Vn.T, #S" {
        SSHR = 0x0f00_0400, USHR = 0x2f00_0400, SSRA = 0x0f00_1400, USRA = 0x2f00_1400, SRI = 0x2f00_4400,
    }
    HalvesShift [8, 16, 32] "Vd.L, Vn.T, #0" { SSHLL = 0x0f00_a400, USHLL = 0x2f00_a400 }
    HalvesShift [8, 16, 32] "Vd.T, Vn.L, #S" { SHRN = 0x0f00_8400 }

    Floats [32, 64] "Vd.T, Vn.T, Vm.T" {
        FADD_V = 0x0e20_d400, FSUB_V = 0x0ea0_d400, FMUL_V = 0x2e20_dc00, FDIV_V = 0x2e20_fc00,
        FMAX_V = 0x0e20_f400, FMIN_V = 0x0ea0_f400, FMLA = 0x0e20_cc00, FMLS = 0x0ea0_cc00,
        FADDP = 0x2e20_d400, FMAXP = 0x2e20_f400, FMINP = 0x2ea0_f400,
        FCMEQ = 0x0e20_e400, FCMGE = 0x2e20_e400, FCMGT = 0x2ea0_e400,
    }
    Floats [32, 64] "Vd.T, Vn.T" {
        FABS_V = 0x0ea0_f800, FNEG_V = 0x2ea0_f800, FSQRT_V = 0x2ea1_f800,
        FRINTN_V = 0x0e21_8800, FRINTP_V = 0x0ea1_8800, FRINTM_V = 0x0e21_9800, FRINTZ_V = 0x0ea1_9800,
        SCVTF_V = 0x0e21_d800, UCVTF_V = 0x2e21_d800, FCVTZS_V = 0x0ea1_b800, FCVTZU_V = 0x2ea1_b800,
    }

    Element [8, 16, 32, 64] "Vd.T, Vn.E[0]" { DUP = 0x0e00_0400 }
    Element [8, 16, 32, 64] "Vd.T, Rn" { DUP_GENERAL = 0x0e00_0c00 }
    Element [8, 16, 32, 64] "Vd.E[0], Vn.E[0]" { MOV_LANE = 0x6e00_0400 }
    Element [8, 16, 32, 64] "Vd.E[0], Rn" { MOV_GENERAL = 0x4e00_1c00 }
    Element [] "" { UMOV = 0x0e00_3c00 }
    Fixed [] "" { MOVI = 0x4f00_0400 }
}
