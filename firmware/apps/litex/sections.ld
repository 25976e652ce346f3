/* The build puts the SoC's MEMORY block before this. */
ENTRY(_start)

SECTIONS {
    .text : { KEEP(*(.text.start)) *(.text .text.*) } > rom
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) . = ALIGN(4); } > rom

    /* The stack is lowest, so that an overflow runs off the RAM and not into data. */
    .stack (NOLOAD) : { . += 4K; stack_top = .; } > sram
    .noinit (NOLOAD) : { has_run = .; . += 4; } > sram
    .data : { data_start = .; *(.data .data.* .sdata .sdata.*) . = ALIGN(4); data_end = .; } > sram AT > rom
    data_image = LOADADDR(.data);
    .bss (NOLOAD) : { bss_start = .; *(.bss .bss.* .sbss .sbss.*) . = ALIGN(32); bss_end = .; } > sram

    ram_start = ORIGIN(sram);
    free_ram_start = bss_end;
    free_ram_end = ORIGIN(sram) + LENGTH(sram);

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
