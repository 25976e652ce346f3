/* The plain forms of the sets that come apart from the library. */
#ifndef TRELLIUM_COINS_H
#define TRELLIUM_COINS_H

#include "launch.h"

/* trellium_start, with buffer `coins` drawn from randombytes, at most `draw_bytes` at a time. */
static inline trellium_status start_with_coins(const trellium_program *program, trellium_buffer *buffers,
                                               size_t coins, size_t draw_bytes) {
    size_t length = program->extents[coins];
    trellium_status status = length <= MAX_SEED_BYTES && draw_bytes ? TRELLIUM_OK : TRELLIUM_BAD_LENGTH;
    for (size_t at = 0; at < length && status == TRELLIUM_OK; at += draw_bytes) {
        status = trellium_draw_seed_at(at, least(draw_bytes, length - at));
    }
    if (status != TRELLIUM_OK) {
        return trellium_fail(status, program, buffers);
    }
    buffers[coins] = (trellium_buffer){trellium_seed, length};
    return trellium_start(program, buffers);
}

#endif
