/* The RAM that the firmware leaves free. The host lays out buffers and jobs there. */
#ifndef ARENA_H
#define ARENA_H

#include <stdbool.h>
#include <stdint.h>

#include "protocol.h"

extern uint8_t free_ram_start[], free_ram_end[];

static inline uint32_t arena_size(void) {
    return (uint32_t)((uintptr_t)free_ram_end - (uintptr_t)free_ram_start);
}

static inline uint8_t *arena_at(protocol_span span) {
    return free_ram_start + span.offset;
}

static inline bool span_ends_by(protocol_span span, uint32_t limit) {
    return span.offset <= limit && span.length <= limit - span.offset;
}

#endif
