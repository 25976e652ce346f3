/* From reset to main. A trap stops here, unless the application sets its own mtvec. */
    .section .text.start, "ax"
    .global _start
_start:
    la sp, stack_top
    la t0, halt
    csrw mtvec, t0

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
