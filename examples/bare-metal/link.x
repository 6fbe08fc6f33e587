ENTRY(_start)

SECTIONS {
    . = IMAGE_START;
    /* The entry comes first, so that the image also runs as a flat binary. */
    .text : { KEEP(*(.text.start)) *(.text .text.*) }
    .note : { KEEP(*(.note.pvh)) }
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.* .got) }
    .bss (NOLOAD) : ALIGN(16) {
        bss_start = .;
        *(.bss .bss.*)
        . = ALIGN(16);
        bss_end = .;
    }
    .stack (NOLOAD) : {
        stack_bottom = .;
        . += 1M;
        stack_top = .;
    }
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
