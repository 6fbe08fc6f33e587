//! Start-up for a PC. QEMU finds the entry in the PVH note, and Bochs jumps to it from `reset.s`. Both enter in flat
//! 32-bit protected mode.

use core::arch::{asm, global_asm};

global_asm!(
    r#"
    .section .note.pvh, "a", @note
    .balign 4
    .long 4, 8, 18              # XEN_ELFNOTE_PHYS32_ENTRY
    .asciz "Xen"
    .quad _start

    .section .text.start, "ax"
    .global _start
    .code32
_start:
    cld
    mov $stack_top, %esp
    mov $bss_start, %edi
    mov $bss_end, %ecx
    sub %edi, %ecx
    shr $2, %ecx
    xor %eax, %eax
    rep stosl

    mov $0x40620, %eax          # OSXSAVE, OSXMMEXCPT, OSFXSR and PAE
    mov %eax, %cr4
    mov $page_table, %eax
    mov %eax, %cr3
    mov $0xc0000080, %ecx       # EFER
    rdmsr
    or $0x100, %eax             # long mode
    wrmsr
    mov $0x80000033, %eax       # paging, protection and the FPU
    mov %eax, %cr0
    lgdt descriptors
    ljmp $8, $2f

    .code64
2:  mov $stack_top, %esp
    mov $0xd, %eax
    xor %ecx, %ecx
    cpuid
    and $0xe7, %eax             # whichever of x87, SSE, AVX and AVX-512 the CPU has
    xor %ecx, %ecx
    xor %edx, %edx
    xsetbv

    mov $0x3fb, %dx             # COM1: eight bits to the byte, at 115,200 baud
    mov $0x83, %al
    out %al, %dx
    mov $0x3f8, %dx
    mov $1, %al
    out %al, %dx
    mov $0x3fb, %dx
    mov $3, %al
    out %al, %dx
    call {start}

    .section .data.page_table, "aw"
    .balign 4096
page_table:
    .quad 3f + 3
    .balign 4096
3:  .quad 4f + 3
    .balign 4096
4:  .set page, 0                # the first 64 MiB, in large pages
    .rept 32
    .quad page << 21 | 0x83
    .set page, page + 1
    .endr
    .balign 4096
descriptors:
    .word 15                    # the null descriptor is never read, so it holds the table's own address
    .long descriptors
    .word 0
    .quad 0x00af9a000000ffff    # 64-bit code
    "#,
    start = sym super::start,
    options(att_syntax),
);

fn write_port(port: u16, byte: u8) {
    // SAFETY: the devices at these ports touch no memory.
    unsafe { asm!("out dx, al", in("dx") port, in("al") byte, options(nomem, nostack)) };
}

fn read_port(port: u16) -> u8 {
    let byte;
    // SAFETY: as for `write_port`.
    unsafe { asm!("in al, dx", in("dx") port, out("al") byte, options(nomem, nostack)) };
    byte
}

/// It returns when the byte has left, so that powering off loses nothing.
pub fn write_byte(byte: u8) {
    const COM1: u16 = 0x3f8;
    const LINE_STATUS: u16 = COM1 + 5;
    const IS_IDLE: u8 = 1 << 6;
    write_port(COM1, byte);
    while read_port(LINE_STATUS) & IS_IDLE == 0 {}
}

pub fn power_off() -> ! {
    const QEMU_EXIT: u16 = 0xf4;
    const BOCHS_SHUTDOWN: u16 = 0x8900;
    loop {
        write_port(QEMU_EXIT, 0);
        b"Shutdown".iter().for_each(|&byte| write_port(BOCHS_SHUTDOWN, byte));
    }
}
