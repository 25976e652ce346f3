/* What C cannot say about a VexRiscv. */
#ifndef CPU_H
#define CPU_H

#include <stdint.h>

#include "soc.h"

static inline uint32_t cpu_cycles(void) {
    uint32_t cycles;
#if SOC_TRIMMED_CPU
    __asm__ volatile("lw %0, 0(%1)" : "=r"(cycles) : "r"(SOC_CYCLES) : "memory");
#else
    __asm__ volatile("csrr %0, cycle" : "=r"(cycles) : : "memory");
#endif
    return cycles;
}

static inline void cpu_invalidate_data_cache(void) {
#if SOC_TRIMMED_CPU
    __asm__ volatile("" ::: "memory");
#else
    __asm__ volatile(".word 0x500f" ::: "memory");
#endif
}

#endif
