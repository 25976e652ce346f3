/* Starting the core, inside the library.
 *
 * A scheme's function knows how many buffers it has and which are outputs. Inlined there, the checks have no
 * loops left, and save hundreds of cycles a call. */
#ifndef TRELLIUM_LAUNCH_H
#define TRELLIUM_LAUNCH_H

#include <trellium/core.h>

#include <trellium_port.h>

#define REGISTER(offset) (*(volatile uint32_t *)((uintptr_t)(TRELLIUM_BASE) + (offset)))
#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
/* Unrolled, trellium_start alone is 6 KB. */
#ifdef __OPTIMIZE_SIZE__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 8")
#endif
#define NEVER_INLINE static __attribute__((noinline))
#define ANY_BUFFER (~0u)
#define NO_BYTES ((trellium_buffer){NULL, 0})

/* Takes the next step unless an earlier one has failed. */
#define THEN(status, step) ((status) = (status) == TRELLIUM_OK ? (step) : (status))

/* Longer data is split over several runs of the core. A port may lower it. */
#ifndef TRELLIUM_LONGEST_RUN
#define TRELLIUM_LONGEST_RUN TRELLIUM_MAX_STREAMED_BYTES
#endif
_Static_assert(256 <= TRELLIUM_LONGEST_RUN && TRELLIUM_LONGEST_RUN <= TRELLIUM_MAX_STREAMED_BYTES,
               "a run must hold a block, and fit the core");

struct trellium_operation {
    const trellium_program *program; /* NULL unless an operation is running */
    size_t seed_length;
    trellium_status last_status;
    trellium_buffer buffers[TRELLIUM_BUFFERS - 1];
};

extern struct trellium_operation trellium_operation;

/* A plain form's seed must outlive its start half, so it lies here. A finish or a failure wipes it. */
enum { MAX_SEED_BYTES = 160 };
extern uint8_t trellium_seed[MAX_SEED_BYTES];

/* Fills trellium_seed from randombytes. An error must go on to trellium_fail. */
trellium_status trellium_draw_seed_at(size_t start, size_t length);

static inline trellium_status trellium_draw_seed(size_t length) {
    return trellium_draw_seed_at(0, length);
}

/* Zeroes the seed and the outputs, where nothing else is using them, and returns `status`. */
__attribute__((cold)) trellium_status trellium_fail(trellium_status status, const trellium_program *program,
                                                    const trellium_buffer *buffers);

/* The same for one output, which it leaves alone if it is part of `input`. */
trellium_status trellium_refuse(trellium_status status, trellium_buffer input, trellium_buffer output);

static inline size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline trellium_status finish(trellium_status started) {
    return started == TRELLIUM_OK ? trellium_finish() : started;
}

/* For the state of work in several steps. A step that found the core busy has changed nothing. */
static inline trellium_status wipe_on_error(void *state, size_t length, trellium_status status) {
    if (status != TRELLIUM_OK && status != TRELLIUM_BUSY) {
        trellium_wipe(state, length);
    }
    return status;
}

ALWAYS_INLINE trellium_buffer code_of(const trellium_program *program) {
    return (trellium_buffer){program->code, program->code_length};
}

/* The last byte of `a` lies from the start of `b` to less than both lengths past it. A distance that wraps is
 * too large to count, so one comparison covers both ends. */
ALWAYS_INLINE bool overlap(trellium_buffer a, trellium_buffer b) {
    uintptr_t distance = (uintptr_t)a.data + (a.length - 1) - (uintptr_t)b.data;
    return RARELY(distance < (a.length - 1) + b.length) && a.length && b.length;
}

ALWAYS_INLINE bool is_busy(void) {
    return trellium_operation.program || REGISTER(TRELLIUM_STATE) & TRELLIUM_STATE_BUSY;
}

ALWAYS_INLINE trellium_status check(const trellium_program *program, const trellium_buffer *buffers,
                                    size_t count, unsigned outputs, unsigned streamed) {
    if (REGISTER(TRELLIUM_IDENTITY) != program->identity) {
        return TRELLIUM_WRONG_CORE;
    }
    if (is_busy()) {
        return TRELLIUM_BUSY;
    }
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        bool output = outputs >> i & 1;
        size_t fixed = program->extents[i] & TRELLIUM_BUFFER_EXTENT_LENGTH;
        if (RARELY(streamed >> i & 1 && !fixed ? buffers[i].length > TRELLIUM_MAX_STREAMED_BYTES
                                               : buffers[i].length != fixed)) {
            return TRELLIUM_BAD_LENGTH;
        }
        if (output && overlap(buffers[i], code_of(program))) {
            return TRELLIUM_OVERLAP;
        }
        UNROLLED
        for (size_t j = 0; j < i; j++) {
            if ((output || outputs >> j & 1) && overlap(buffers[i], buffers[j])) {
                return TRELLIUM_OVERLAP;
            }
        }
    }
    return TRELLIUM_OK;
}

ALWAYS_INLINE void set_buffer(size_t number, const void *data, uint32_t extent) {
    REGISTER(TRELLIUM_BUFFER_BASE(number)) = (uint32_t)(uintptr_t)data;
    REGISTER(TRELLIUM_BUFFER_EXTENT(number)) = extent;
}

ALWAYS_INLINE void copy_buffers(trellium_buffer *to, const trellium_buffer *from, size_t count) {
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        to[i] = (trellium_buffer){from[i].data, from[i].length};
    }
}

/* `check`, out of line, for any buffers that `program` may have. */
trellium_status trellium_check(const trellium_program *program, const trellium_buffer *buffers);

/* Starts the core if `status`, that of the check, allows. */
ALWAYS_INLINE trellium_status launch_if(trellium_status status, const trellium_program *program,
                                        const trellium_buffer *buffers, size_t count, unsigned outputs) {
    if (RARELY(status != TRELLIUM_OK)) {
        /* Passing a copy lets the compiler keep the caller's array in registers. */
        trellium_buffer copy[TRELLIUM_BUFFERS - 1];
        copy_buffers(copy, buffers, count);
        return trellium_fail(status, program, copy);
    }
    set_buffer(0, program->code, program->code_length);
    UNROLLED
    for (size_t i = 0; i < count; i++) {
        uint32_t direction = outputs >> i & 1 ? TRELLIUM_BUFFER_EXTENT_OUTPUT : 0;
        set_buffer(i + 1, buffers[i].data, (uint32_t)buffers[i].length | direction);
    }
    trellium_port_before_dma(program, buffers);
    COMPILER_BARRIER();
    REGISTER(TRELLIUM_CONTROL) = TRELLIUM_CONTROL_START;
    /* The bookkeeping is free once the core runs. */
    COMPILER_BARRIER();
    copy_buffers(trellium_operation.buffers, buffers, count);
    trellium_operation.program = program;
    return TRELLIUM_OK;
}

/* trellium_start, for a program with `count` buffers. `outputs` has a bit for each one that it writes,
 * and `streamed` for each one that may be streamed. */
ALWAYS_INLINE trellium_status launch(const trellium_program *program, const trellium_buffer *buffers,
                                     size_t count, unsigned outputs, unsigned streamed) {
    return launch_if(check(program, buffers, count, outputs, streamed), program, buffers, count, outputs);
}

/* Launches a program whose buffers are the array `buffers`: first its inputs, then `outputs` outputs. */
#define LAUNCH_STREAMED(program, buffers, outputs, streamed)                                                 \
    launch(program, buffers, sizeof buffers / sizeof *buffers,                                               \
           ~0u << (sizeof buffers / sizeof *buffers - (outputs)), streamed)
#define LAUNCH(program, buffers, outputs) LAUNCH_STREAMED(program, buffers, outputs, 0)

#endif
