#include <trellium/core.h>

#include "launch.h"

struct trellium_operation trellium_operation = {.last_status = TRELLIUM_ABORTED};
static struct trellium_operation *const running = &trellium_operation;
/* memset is quickest on this boundary. */
_Alignas(16) uint8_t trellium_seed[MAX_SEED_BYTES];

void trellium_wipe(void *data, size_t length) {
    __builtin_memset(data, 0, length);
    __asm__ volatile("" : : "r"(data) : "memory");
}

static void wipe_seed(void) {
    trellium_wipe(trellium_seed, running->seed_length);
    running->seed_length = 0;
}

static bool is_output(const trellium_program *program, size_t index) {
    return program->extents[index] & TRELLIUM_BUFFER_EXTENT_OUTPUT;
}

static bool is_in_use(trellium_buffer output, const trellium_program *program,
                      const trellium_buffer *buffers) {
    bool used = overlap(output, code_of(program));
    for (size_t i = 0; i < program->buffer_count; i++) {
        used |= !is_output(program, i) && overlap(output, buffers[i]);
    }
    for (size_t i = 0; running->program && i < running->program->buffer_count; i++) {
        used |= overlap(output, running->buffers[i]);
    }
    return used;
}

trellium_status trellium_fail(trellium_status status, const trellium_program *program,
                              const trellium_buffer *buffers) {
    for (size_t i = 0; i < program->buffer_count; i++) {
        if (is_output(program, i) && buffers[i].data && !is_in_use(buffers[i], program, buffers)) {
            trellium_wipe((void *)buffers[i].data, buffers[i].length);
        }
    }
    if (!running->program) {
        running->last_status = status;
        wipe_seed();
    }
    return status;
}

trellium_status trellium_refuse(trellium_status status, trellium_buffer input, trellium_buffer output) {
    static const trellium_program shape = {.buffer_count = 2, .extents = {0, TRELLIUM_BUFFER_EXTENT_OUTPUT}};
    return trellium_fail(status, &shape, (const trellium_buffer[]){input, output});
}

static unsigned outputs_of(const trellium_program *program) {
    unsigned outputs = 0;
    for (size_t i = 0; i < program->buffer_count; i++) {
        outputs |= (unsigned)is_output(program, i) << i;
    }
    return outputs;
}

__attribute__((noinline)) trellium_status trellium_check(const trellium_program *program,
                                                         const trellium_buffer *buffers) {
    return check(program, buffers, program->buffer_count, outputs_of(program), ANY_BUFFER);
}

trellium_status trellium_start(const trellium_program *program, const trellium_buffer *buffers) {
    return launch_if(trellium_check(program, buffers), program, buffers, program->buffer_count,
                     outputs_of(program));
}

trellium_status trellium_draw_seed_at(size_t start, size_t length) {
    /* A running operation may still be reading its own seed. */
    if (is_busy()) {
        return TRELLIUM_BUSY;
    }
    /* randombytes may run the core itself, and that operation's end must not wipe what is staged here. */
    size_t staged = running->seed_length;
    running->seed_length = 0;
    bool drawn = randombytes(trellium_seed + start, length) == 0;
    running->seed_length = staged > start + length ? staged : start + length;
    return drawn ? TRELLIUM_OK : TRELLIUM_NO_ENTROPY;
}

/* Out of line, so that the usual finish needs no stack, which it would reload through an emptied cache. */
NEVER_INLINE trellium_status clean_up(trellium_status status, const trellium_program *program) {
    wipe_seed();
    return status == TRELLIUM_OK ? status : trellium_fail(status, program, running->buffers);
}

trellium_status trellium_finish(void) {
    const trellium_program *program = running->program;
    if (!program) {
        return running->last_status;
    }
    bool seeded = running->seed_length;
    running->program = NULL;
    running->last_status = TRELLIUM_OK;
    uint32_t state;
    do {
        state = REGISTER(TRELLIUM_STATE);
    } while (state & TRELLIUM_STATE_BUSY);
    trellium_acknowledge();
    COMPILER_BARRIER();
    trellium_port_after_dma(program, running->buffers);
    trellium_status status =
        (trellium_status)((state & TRELLIUM_STATE_STATUS) >> TRELLIUM_STATE_STATUS_SHIFT);
    return status == TRELLIUM_OK && !seeded ? status : clean_up(status, program);
}

void trellium_abort(void) {
    const trellium_program *program = running->program;
    REGISTER(TRELLIUM_CONTROL) = TRELLIUM_CONTROL_ABORT;
    /* The program may have ended just before the abort. */
    if (program && trellium_finish() == TRELLIUM_OK) {
        trellium_fail(TRELLIUM_ABORTED, program, running->buffers);
    }
}

bool trellium_done(void) {
    return !(REGISTER(TRELLIUM_STATE) & TRELLIUM_STATE_BUSY);
}

bool trellium_wiped(void) {
    return !(REGISTER(TRELLIUM_STATE) & (TRELLIUM_STATE_BUSY | TRELLIUM_STATE_WIPING));
}

uint32_t trellium_cycles(void) {
    return REGISTER(TRELLIUM_CYCLES);
}

uint32_t trellium_retries(void) {
    return REGISTER(TRELLIUM_RETRIES);
}

void trellium_enable_interrupt(bool enable) {
    REGISTER(TRELLIUM_INTERRUPT) = enable ? TRELLIUM_INTERRUPT_ENABLE : 0;
}

void trellium_acknowledge(void) {
    REGISTER(TRELLIUM_CONTROL) = TRELLIUM_CONTROL_ACKNOWLEDGE;
}
