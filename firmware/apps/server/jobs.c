#include "jobs.h"

#include <trellium/ml_kem.h>

#include "arena.h"
#include "cpu.h"
#include "entropy.h"

static const trellium_ml_kem *const ml_kem_sets[] = {TRELLIUM_ML_KEM_SETS};

/* Buffers lie below the table, so that no job can change one that was already checked. */
static bool is_well_formed(const protocol_job *job, uint32_t table_offset) {
    bool good = job->function < PROTOCOL_FUNCTIONS && span_ends_by(job->entropy, table_offset);
    for (size_t i = 0; i < TRELLIUM_BUFFERS; i++) {
        good &= span_ends_by(job->buffers[i], table_offset);
    }
    if (job->function == PROTOCOL_FUNCTION_IMAGE) {
        return good && job->buffer_count >= 1 && job->buffer_count <= TRELLIUM_BUFFERS &&
               job->buffers[0].offset % sizeof(uint32_t) == 0;
    }
    return good && job->parameter_set < sizeof ml_kem_sets / sizeof *ml_kem_sets;
}

static trellium_status run_image(const protocol_job *job, uint32_t *call_cycles) {
    trellium_program program = {
        .identity = job->identity,
        .code = (const uint32_t *)arena_at(job->buffers[0]),
        .code_length = job->buffers[0].length,
        .buffer_count = job->buffer_count - 1,
    };
    trellium_buffer buffers[TRELLIUM_BUFFERS - 1];
    for (size_t i = 0; i < program.buffer_count; i++) {
        protocol_span span = job->buffers[i + 1];
        buffers[i] = (trellium_buffer){arena_at(span), span.length};
        program.extents[i] = span.length | (job->outputs >> (i + 1) & 1 ? TRELLIUM_BUFFER_EXTENT_OUTPUT : 0);
    }
    uint32_t limit = job->cycle_limit;
    uint32_t started = cpu_cycles();
    trellium_status status = trellium_start(&program, buffers);
    if (status == TRELLIUM_OK) {
        while (!trellium_done()) {
            if (cpu_cycles() - started > limit) {
                trellium_abort();
            }
        }
        status = trellium_finish();
    }
    *call_cycles = cpu_cycles() - started;
    return status;
}

/* The arguments are loaded before the clock is read, so that only the call is timed. */
static trellium_status run_ml_kem(const protocol_job *job, uint32_t *call_cycles) {
    const trellium_ml_kem *set = ml_kem_sets[job->parameter_set];
    const protocol_span a = job->buffers[0], b = job->buffers[1], c = job->buffers[2], d = job->buffers[3];
    trellium_status status;
#define BUFFER(span) arena_at(span), span.length
#define TIME(function, ...)                                                                                  \
    do {                                                                                                     \
        uint32_t started = cpu_cycles();                                                                     \
        status = function(set, __VA_ARGS__);                                                                 \
        *call_cycles = cpu_cycles() - started;                                                               \
    } while (0)
    switch (job->function) {
    case PROTOCOL_FUNCTION_ML_KEM_KEYGEN:
        TIME(trellium_ml_kem_keygen, BUFFER(a), BUFFER(b));
        break;
    case PROTOCOL_FUNCTION_ML_KEM_KEYGEN_DERAND:
        TIME(trellium_ml_kem_keygen_derand, BUFFER(a), BUFFER(b), BUFFER(c));
        break;
    case PROTOCOL_FUNCTION_ML_KEM_ENCAPS:
        TIME(trellium_ml_kem_encaps, BUFFER(a), BUFFER(b), BUFFER(c));
        break;
    case PROTOCOL_FUNCTION_ML_KEM_ENCAPS_DERAND:
        TIME(trellium_ml_kem_encaps_derand, BUFFER(a), BUFFER(b), BUFFER(c), BUFFER(d));
        break;
    case PROTOCOL_FUNCTION_ML_KEM_DECAPS:
        TIME(trellium_ml_kem_decaps, BUFFER(a), BUFFER(b), BUFFER(c));
        break;
    case PROTOCOL_FUNCTION_ML_KEM_CHECK_PUBLIC_KEY:
        TIME(trellium_ml_kem_check_public_key, BUFFER(a));
        break;
    default:
        TIME(trellium_ml_kem_check_private_key, BUFFER(a));
    }
    return status;
}

static void run_job(protocol_job *job) {
    entropy_supply(arena_at(job->entropy), job->entropy.length);
    trellium_status status = job->function == PROTOCOL_FUNCTION_IMAGE ? run_image(job, &job->call_cycles)
                                                                      : run_ml_kem(job, &job->call_cycles);
    bool core_ran = status <= TRELLIUM_STATE_STATUS >> TRELLIUM_STATE_STATUS_SHIFT;
    job->status = status;
    job->core_cycles = core_ran ? trellium_cycles() : 0;
}

static void wait_for_wipe(void) {
    while (!trellium_wiped()) {
    }
}

bool jobs_run(protocol_span table) {
    if (table.offset % sizeof(uint32_t) || table.length % sizeof(protocol_job)) {
        return false;
    }
    /* A simulator or a debugger may have filled the arena behind the cache. */
    cpu_invalidate_data_cache();
    protocol_job *jobs = (protocol_job *)arena_at(table);
    size_t count = table.length / sizeof *jobs;
    for (size_t i = 0; i < count; i++) {
        if (!is_well_formed(&jobs[i], table.offset)) {
            return false;
        }
    }
    /* The core wipes itself after a reset too, and the first job should not be charged for that. */
    wait_for_wipe();
    for (size_t i = 0; i < count; i++) {
        run_job(&jobs[i]);
    }
    entropy_supply(NULL, 0);
    wait_for_wipe();
    return true;
}
