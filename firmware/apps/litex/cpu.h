/* What C cannot say about a VexRiscv. */
#ifndef CPU_H
#define CPU_H

#include <stdint.h>

static inline uint32_t cpu_cycles(void) {
    uint32_t cycles;
    __asm__ volatile("csrr %0, cycle" : "=r"(cycles) : : "memory");
    return cycles;
}

static inline void cpu_invalidate_data_cache(void) {
    __asm__ volatile(".word 0x500f" ::: "memory");
}

#endif
