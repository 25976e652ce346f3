/* The build puts the SoC's MEMORY block before this, and makes `code` another name for `rom` or `sram`. */
ENTRY(_start)

SECTIONS {
    .boot : { KEEP(*(.boot)) } > rom
    /* Only the core reads its programs, so they are never copied. */
    .programs : { *(.rodata.*_code) } > rom

    /* The stack is lowest, so that an overflow runs off the RAM and not into data. */
    .stack (NOLOAD) : { . += 4K; stack_top = .; } > sram

    .text : ALIGN(32) {
        code_start = .;
        *(.text.copy_words)
        copier_end = .;
        *(.text .text.*)
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(4);
        code_end = .;
    } > code AT > rom
    code_image = LOADADDR(.text);

    .noinit (NOLOAD) : { has_run = .; . += 4; } > sram
    .data : { data_start = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); data_end = .; } > sram AT > rom
    data_image = LOADADDR(.data);
    .bss (NOLOAD) : { bss_start = .; *(.bss .bss.* .sbss .sbss.*) . = ALIGN(32); bss_end = .; } > sram

    ram_start = ORIGIN(sram);
    free_ram_start = bss_end;
    free_ram_end = ORIGIN(sram) + LENGTH(sram);

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
