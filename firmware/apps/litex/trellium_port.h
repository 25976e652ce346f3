/* The port to a LiteX SoC with a VexRiscv. The application supplies randombytes. */
#ifndef TRELLIUM_PORT_H
#define TRELLIUM_PORT_H

#include <trellium/core.h>

#include "cpu.h"
#include "soc.h"

#define TRELLIUM_BASE SOC_TRELLIUM_BASE
#ifdef SOC_ENTROPY_STATUS
#define TRELLIUM_ENTROPY_STATUS SOC_ENTROPY_STATUS
#define TRELLIUM_ENTROPY_WORD SOC_ENTROPY_WORD
#endif

/* The data cache writes through, so memory already holds the inputs. */
static inline void trellium_port_before_dma(const trellium_program *program, const trellium_buffer *buffers) {
    (void)program;
    (void)buffers;
}

static inline void trellium_port_after_dma(const trellium_program *program, const trellium_buffer *buffers) {
    (void)program;
    (void)buffers;
    cpu_invalidate_data_cache();
}

#endif
