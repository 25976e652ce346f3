/* The driver: runs one program at a time on the core. It is not re-entrant. */
#ifndef TRELLIUM_CORE_H
#define TRELLIUM_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <trellium/registers.h>

#define TRELLIUM_MUST_CHECK __attribute__((warn_unused_result))

/* Any alignment. It belongs to the core from a start until its finish. */
typedef struct {
    const void *data;
    size_t length;
} trellium_buffer;

typedef struct {
    uint32_t identity; /* of the core that the program was built for */
    const uint32_t *code;
    uint32_t code_length; /* in bytes */
    uint32_t buffer_count;
    /* Each buffer's length, plus TRELLIUM_BUFFER_EXTENT_OUTPUT if the program writes it. A length of 0 stands
     * for any up to TRELLIUM_MAX_STREAMED_BYTES. */
    uint32_t extents[TRELLIUM_BUFFERS - 1];
} trellium_program;

/* Checks the program's `buffer_count` buffers and starts the core. On an error nothing starts, and outputs
 * are zeroed, except one that overlaps an input, the program, or a buffer of a running operation. */
TRELLIUM_MUST_CHECK trellium_status trellium_start(const trellium_program *program,
                                                   const trellium_buffer *buffers);

/* Waits for the running operation, and zeroes its outputs unless it succeeded. With none running, repeats
 * the status of the last one. */
TRELLIUM_MUST_CHECK trellium_status trellium_finish(void);

/* Stops the running operation, if there is one, and zeroes its outputs. It needs no trellium_finish. */
void trellium_abort(void);

/* Whether trellium_finish would return without waiting. */
bool trellium_done(void);

/* Whether the core has cleared what the last operation left in it. A start need not wait for this. */
bool trellium_wiped(void);

/* The core's own count of cycles, from the last start to its end. */
uint32_t trellium_cycles(void);

/* How many attempts at signing failed in the last operation. */
uint32_t trellium_retries(void);

/* While enabled, the interrupt is high from an operation's end until trellium_acknowledge or
 * trellium_finish. A handler may call trellium_acknowledge at any time. */
void trellium_enable_interrupt(bool enable);
void trellium_acknowledge(void);

/* Zeroes memory, in a way that the compiler may not remove. */
void trellium_wipe(void *data, size_t length);

/* Supplied by the port: fills `output` with unpredictable bytes and returns 0, or returns another value.
 * It may call trellium_random_bytes. */
int randombytes(uint8_t *output, size_t length);

#endif
