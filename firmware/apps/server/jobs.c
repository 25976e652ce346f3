#include "jobs.h"

#include <trellium/core.h>

#include "arena.h"
#include "calls.h"
#include "cpu.h"
#include "entropy.h"

/* No buffer lies in the table, so that no job can change one that was already checked. */
static bool lies_beside(protocol_span span, protocol_span table) {
    return span_ends_by(span, span.offset >= table.offset + table.length ? arena_size() : table.offset);
}

static bool is_well_formed(const protocol_job *job, protocol_span table) {
    bool good = job->function < PROTOCOL_FUNCTIONS && lies_beside(job->entropy, table);
    for (size_t i = 0; i < TRELLIUM_BUFFERS; i++) {
        good &= lies_beside(job->buffers[i], table);
    }
    if (job->function == PROTOCOL_FUNCTION_IMAGE) {
        return good && job->buffer_count >= 1 && job->buffer_count <= TRELLIUM_BUFFERS &&
               job->buffers[0].offset % sizeof(uint32_t) == 0;
    }
    return good && call_is_known(job);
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

static void run_job(protocol_job *job) {
    entropy_replay(arena_at(job->entropy), job->entropy.length);
    trellium_status status = job->function == PROTOCOL_FUNCTION_IMAGE ? run_image(job, &job->call_cycles)
                                                                      : call_run(job, &job->call_cycles);
    bool core_ran = status <= TRELLIUM_STATE_STATUS >> TRELLIUM_STATE_STATUS_SHIFT;
    job->status = status;
    job->core_cycles = core_ran ? trellium_cycles() : 0;
    job->retries = core_ran ? trellium_retries() : 0;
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
        if (!is_well_formed(&jobs[i], table)) {
            return false;
        }
    }
    /* The core wipes itself after a reset too, and the first job should not be charged for that. */
    wait_for_wipe();
    for (size_t i = 0; i < count; i++) {
        run_job(&jobs[i]);
    }
    entropy_replay(NULL, 0);
    wait_for_wipe();
    return true;
}
