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

        # Bochs 2.7 hands out its memory in blocks, in the order that they are first touched, but it has loaded the
        # image as if they were in order already.
        mov $0x100000, %esi
1:      mov (%esi), %al
        add $0x1000, %esi
        cmp $0x2000000, %esi
        jb 1b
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
