# A 64 KiB ROM for Bochs, in place of a BIOS: it enters flat protected mode and jumps to the image.
        .code16
rom:    lgdtl %cs:descriptors - rom
        mov %cr0, %eax
        or $1, %al
        mov %eax, %cr0
        mov $16, %ax
        mov %ax, %ds
        mov %ax, %es
        mov %ax, %ss
        ljmpl $8, $0x100000

        .balign 8
descriptors:
        .word 23                    # the null descriptor is never read, so it holds the table's own address
        .long 0xffff0000 + descriptors - rom
        .word 0
        .quad 0x00cf9b000000ffff    # code
        .quad 0x00cf93000000ffff    # data

        .org 0xfff0                 # where the CPU starts
        jmp rom
        .org 0x10000
