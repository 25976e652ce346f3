/* From reset to main. A trap halts, unless the application sets its own mtvec. */
#include "soc.h"

    .section .boot, "ax"
    .global _start
_start:
    j load_code
    /* The trimmed CPU has this address built in. */
halt:
    j halt

load_code:
#if SOC_RUNS_FROM_RAM
    /* The copier copies itself first: run from the flash, it is ten times slower. */
    la a0, code_start
    la a1, code_image
    la a2, copier_end
    jalr a1
    la a2, code_end
    call copy_words
#endif
    tail start_c

    /* From a1 to a0, until a0 is a2. It runs at any address, and leaves a0 and a1 ready to go on. */
    .section .text.copy_words, "ax"
copy_words:
    lw t0, (a1)
    addi a1, a1, 4
    addi a0, a0, 4
    sw t0, -4(a0)
    bne a0, a2, copy_words
    ret

    .section .text.start_c, "ax"
start_c:
    la sp, stack_top
#if !SOC_TRIMMED_CPU
    la t0, halt
    csrw mtvec, t0
#endif

    /* A reset may have left secrets anywhere in RAM. Block RAM is zeros after power-on, `has_run` too. */
    la s0, has_run
#if !SOC_RUNS_FROM_RAM
    lw t0, (s0)
    beqz t0, ram_is_clear
#endif
    /* `has_run` itself stays set, in case another reset comes meanwhile. */
    la a0, ram_start
    li a1, 0
    sub a2, sp, a0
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
    tail halt
