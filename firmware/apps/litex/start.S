/* From reset to main. A trap stops here, unless the application sets its own mtvec. */
    .section .text.start, "ax"
    .global _start
_start:
    la sp, stack_top
    la t0, halt
    csrw mtvec, t0

    /* A reset may have left secrets anywhere in RAM. After power-on it is zeros, `has_run` too. */
    la s0, has_run
    lw t0, (s0)
    beqz t0, ram_is_clear
    /* `has_run` itself stays set, in case another reset comes meanwhile. */
    la a0, ram_start
    li a1, 0
    sub a2, s0, a0
    call memset
    addi a0, s0, 4
    li a1, 0
    la a2, free_ram_end
    sub a2, a2, a0
    call memset
ram_is_clear:
    sw s0, (s0)

    la a0, data_start
    la a1, data_image
    la a2, data_end
    sub a2, a2, a0
    call memcpy

    la a0, bss_start
    li a1, 0
    la a2, bss_end
    sub a2, a2, a0
    call memset

    call main
halt:
    j halt
