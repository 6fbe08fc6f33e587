//! Start-up for QEMU's `virt` machine, which enters at EL1 with the MMU and the vector unit off.

use core::arch::{asm, global_asm};

global_asm!(
    r#"
    .section .text.start, "ax"
    .global _start
_start:
    ldr x0, =stack_top
    mov sp, x0
    ldr x0, =bss_start
    ldr x1, =bss_end
0:  stp xzr, xzr, [x0], #16
    cmp x0, x1
    b.lo 0b

    mov x0, #3 << 20            // FPEN: do not trap floats and vectors
    msr cpacr_el1, x0
    ldr x0, =vectors
    msr vbar_el1, x0

    // Without the MMU all memory is device memory, where unaligned accesses fault.
    mov x0, #0xff00             // attribute 0 is a device, and 1 is cached memory
    msr mair_el1, x0
    ldr x0, =0x803520           // 32-bit addresses in TTBR0 alone, 4 KiB granules, cached walks
    msr tcr_el1, x0
    ldr x0, =page_table
    msr ttbr0_el1, x0
    tlbi vmalle1
    dsb nsh
    isb
    mrs x0, sctlr_el1
    mov x1, #0x100d             // the MMU, both caches, and the check that the stack is aligned
    orr x0, x0, x1
    msr sctlr_el1, x0
    isb
    b {start}

    .balign 2048
vectors:
    .rept 16
    mrs x0, esr_el1
    mrs x1, elr_el1
    b {fault}
    .balign 128
    .endr

    .section .rodata.page_table, "a"
    .balign 4096
page_table:
    .quad 0x0060000000000401    // the first GiB has the devices, and is never executed
    .quad 0x0000000040000705    // the second is memory
    .quad 0, 0
    "#,
    start = sym super::start,
    fault = sym fault,
);

extern "C" fn fault(syndrome: u64, address: u64) -> ! {
    defmt::error!("exception {=u64:#x} at {=u64:#x}", syndrome, address);
    power_off()
}

/// The PL011.
pub fn write_byte(byte: u8) {
    const DATA: *mut u32 = 0x900_0000 as *mut u32;
    const FLAGS: *const u32 = 0x900_0018 as *const u32;
    const IS_FULL: u32 = 1 << 5;
    // SAFETY: the machine has these registers, and the page table maps them.
    unsafe {
        while FLAGS.read_volatile() & IS_FULL != 0 {}
        DATA.write_volatile(byte.into());
    }
}

pub fn power_off() -> ! {
    const PSCI_SYSTEM_OFF: u64 = 0x8400_0008;
    // SAFETY: the call does not return.
    unsafe { asm!("hvc #0", in("x0") PSCI_SYSTEM_OFF, options(noreturn)) }
}
