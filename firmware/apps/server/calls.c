#include "calls.h"

#include <string.h>
#include <trellium/kem.h>
#include <trellium/ml_dsa.h>
#include <trellium/ml_kem.h>
#include <trellium/random.h>
#include <trellium/research/rlizard.h>
#include <trellium/research/signature.h>

#include "arena.h"
#include "cpu.h"
#include "monte_carlo.h"

#define COUNT(array) (sizeof array / sizeof *array)
#define BUFFER(span) arena_at(span), span.length

/* The arguments are loaded before the clock is read, so that only the call is timed. */
#define LOAD_SPANS(job)                                                                                      \
    const protocol_span a = job->buffers[0], b = job->buffers[1], c = job->buffers[2], d = job->buffers[3]
#define CALL(name, function, ...)                                                                            \
    case PROTOCOL_FUNCTION_##name: {                                                                         \
        uint32_t started = cpu_cycles();                                                                     \
        trellium_status status = function(__VA_ARGS__);                                                      \
        *call_cycles = cpu_cycles() - started;                                                               \
        return status;                                                                                       \
    }

static const trellium_ml_kem *const ml_kem_sets[] = {TRELLIUM_ML_KEM_SETS};
static const trellium_ml_dsa *const ml_dsa_sets[] = {TRELLIUM_ML_DSA_SETS};
static const trellium_sha3 *const sha3_sets[] = {TRELLIUM_SHA3_SETS};

/* It stays open from one job and one request to the next. */
static trellium_sha3_context hash;

static trellium_status run_ml_kem(const protocol_job *job, uint32_t *call_cycles) {
    const trellium_ml_kem *set = ml_kem_sets[job->parameter_set];
    LOAD_SPANS(job);
    switch (job->function) {
        CALL(ML_KEM_KEYGEN, trellium_ml_kem_keygen, set, BUFFER(a), BUFFER(b))
        CALL(ML_KEM_KEYGEN_DERAND, trellium_ml_kem_keygen_derand, set, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(ML_KEM_ENCAPS, trellium_ml_kem_encaps, set, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(ML_KEM_ENCAPS_DERAND, trellium_ml_kem_encaps_derand, set, BUFFER(a), BUFFER(b), BUFFER(c),
             BUFFER(d))
        CALL(ML_KEM_DECAPS, trellium_ml_kem_decaps, set, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(ML_KEM_CHECK_PUBLIC_KEY, trellium_ml_kem_check_public_key, set, BUFFER(a))
        CALL(ML_KEM_CHECK_PRIVATE_KEY, trellium_ml_kem_check_private_key, set, BUFFER(a))
    }
    return TRELLIUM_BAD_INSTRUCTION;
}

static trellium_status run_ml_dsa(const protocol_job *job, uint32_t *call_cycles) {
    const trellium_ml_dsa *set = ml_dsa_sets[job->parameter_set];
    LOAD_SPANS(job);
    const protocol_span e = job->buffers[4];
    const trellium_ml_dsa_message message = {BUFFER(b), BUFFER(c), (trellium_ml_dsa_form)job->form};
    switch (job->function) {
        CALL(ML_DSA_KEYGEN, trellium_ml_dsa_keygen, set, BUFFER(a), BUFFER(b))
        CALL(ML_DSA_KEYGEN_DERAND, trellium_ml_dsa_keygen_derand, set, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(ML_DSA_PUBLIC_KEY, trellium_ml_dsa_public_key, set, BUFFER(a), BUFFER(b))
        CALL(ML_DSA_SIGN, trellium_ml_dsa_sign, set, BUFFER(a), &message, BUFFER(d))
        CALL(ML_DSA_SIGN_DERAND, trellium_ml_dsa_sign_derand, set, BUFFER(a), &message, BUFFER(d), BUFFER(e))
        CALL(ML_DSA_SIGN_DETERMINISTIC, trellium_ml_dsa_sign_deterministic, set, BUFFER(a), &message,
             BUFFER(d))
        CALL(ML_DSA_VERIFY, trellium_ml_dsa_verify, set, BUFFER(a), &message, BUFFER(d))
        CALL(ML_DSA_BEGIN_MU, trellium_ml_dsa_begin_mu, set, &hash, BUFFER(a), BUFFER(b))
    }
    return TRELLIUM_BAD_INSTRUCTION;
}

static trellium_status run_sha3(const protocol_job *job, uint32_t *call_cycles) {
    const trellium_sha3 *set = sha3_sets[job->parameter_set];
    LOAD_SPANS(job);
    switch (job->function) {
        CALL(SHA3_DIGEST_CUSTOM, trellium_sha3_digest_custom, set, BUFFER(a), BUFFER(b), BUFFER(c), BUFFER(d))
        CALL(SHA3_BEGIN_CUSTOM, trellium_sha3_begin_custom, &hash, set, BUFFER(a), BUFFER(b))
        CALL(SHA3_ABSORB, trellium_sha3_absorb, &hash, BUFFER(a))
        CALL(SHA3_SQUEEZE, trellium_sha3_squeeze, &hash, BUFFER(a))
        CALL(SHA3_FINISH, trellium_sha3_finish, &hash, BUFFER(a))
        CALL(SHA3_MONTE_CARLO, monte_carlo, set, BUFFER(a), BUFFER(b), BUFFER(c), BUFFER(d))
        CALL(RANDOM_BYTES, trellium_random_bytes, BUFFER(a))
    }
    return TRELLIUM_BAD_INSTRUCTION;
}

/* The set is not in the ROM: the job's last buffers hold the programs that the call needs. */
static const protocol_upload *take_upload(const protocol_job *job, size_t from_end,
                                          trellium_program *program) {
    const protocol_span upload = job->buffers[TRELLIUM_BUFFERS - from_end];
    const protocol_upload *head = (const protocol_upload *)arena_at(upload);
    if (upload.offset % sizeof(uint32_t) || upload.length < sizeof *head) {
        return NULL;
    }
    *program =
        (trellium_program){job->identity, (const uint32_t *)(head + 1), upload.length - sizeof *head, 0, {0}};
    memcpy(program->extents, head->extents, sizeof program->extents);
    return head;
}

static trellium_status run_rlizard(const protocol_job *job, uint32_t *call_cycles) {
    trellium_program last, decrypt;
    if (!take_upload(job, 1, &last) ||
        (job->function == PROTOCOL_FUNCTION_RLIZARD_DECAPS && !take_upload(job, 2, &decrypt))) {
        return TRELLIUM_BAD_LENGTH;
    }
    last.buffer_count = job->function >= PROTOCOL_FUNCTION_RLIZARD_ENCAPS ? 5 : 4;
    decrypt.buffer_count = 4;
    const trellium_rlizard set = {&last, &last, &decrypt};
    LOAD_SPANS(job);
    const protocol_span e = job->buffers[4];
    switch (job->function) {
        CALL(RLIZARD_KEYGEN, trellium_rlizard_keygen, &set, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(RLIZARD_KEYGEN_DERAND, trellium_rlizard_keygen_derand, &set, BUFFER(a), BUFFER(b), BUFFER(c),
             BUFFER(d))
        CALL(RLIZARD_ENCAPS, trellium_rlizard_encaps, &set, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(RLIZARD_ENCAPS_DERAND, trellium_rlizard_encaps_derand, &set, BUFFER(a), BUFFER(b), BUFFER(c),
             BUFFER(d))
        CALL(RLIZARD_DECAPS, trellium_rlizard_decaps, &set, BUFFER(a), BUFFER(b), BUFFER(c), BUFFER(d),
             BUFFER(e))
    }
    return TRELLIUM_BAD_INSTRUCTION;
}

static trellium_status run_uploaded(const protocol_job *job, uint32_t *call_cycles) {
    trellium_program program;
    const protocol_upload *head = take_upload(job, 1, &program);
    if (!head) {
        return TRELLIUM_BAD_LENGTH;
    }
    /* These functions have a fourth buffer. */
    program.buffer_count = 3 + ((job->function == PROTOCOL_FUNCTION_KEM_DECAPS && program.extents[3]) ||
                                job->function == PROTOCOL_FUNCTION_KEM_ENCAPS ||
                                job->function == PROTOCOL_FUNCTION_KEM_ENCAPS_DERAND ||
                                job->function == PROTOCOL_FUNCTION_SIGNATURE_SIGN ||
                                job->function == PROTOCOL_FUNCTION_SIGNATURE_SIGN_DERAND);
    const trellium_kem kem = {&program, &program, &program, head->draw_bytes};
    const trellium_signature scheme = {&program, &program, &program, head->draw_bytes};
    LOAD_SPANS(job);
    switch (job->function) {
        CALL(KEM_KEYGEN, trellium_kem_keygen, &kem, BUFFER(a), BUFFER(b))
        CALL(KEM_KEYGEN_DERAND, trellium_kem_keygen_derand, &kem, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(KEM_ENCAPS, trellium_kem_encaps, &kem, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(KEM_ENCAPS_DERAND, trellium_kem_encaps_derand, &kem, BUFFER(a), BUFFER(b), BUFFER(c), BUFFER(d))
        CALL(KEM_DECAPS, trellium_kem_decaps, &kem, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(SIGNATURE_KEYGEN, trellium_signature_keygen, &scheme, BUFFER(a), BUFFER(b))
        CALL(SIGNATURE_KEYGEN_DERAND, trellium_signature_keygen_derand, &scheme, BUFFER(a), BUFFER(b),
             BUFFER(c))
        CALL(SIGNATURE_SIGN, trellium_signature_sign, &scheme, BUFFER(a), BUFFER(b), BUFFER(c))
        CALL(SIGNATURE_SIGN_DERAND, trellium_signature_sign_derand, &scheme, BUFFER(a), BUFFER(b), BUFFER(c),
             BUFFER(d))
        CALL(SIGNATURE_VERIFY, trellium_signature_verify, &scheme, BUFFER(a), BUFFER(b), BUFFER(c))
    }
    return TRELLIUM_BAD_INSTRUCTION;
}

typedef struct {
    size_t sets;
    trellium_status (*run)(const protocol_job *job, uint32_t *call_cycles);
} family;

static family family_of(const protocol_job *job) {
    if (job->function >= PROTOCOL_FUNCTION_KEM_KEYGEN) {
        bool rlizard = job->function >= PROTOCOL_FUNCTION_RLIZARD_KEYGEN;
        return TRELLIUM_PROGRAMS_OPTIONS ? (family){1, rlizard ? run_rlizard : run_uploaded}
                                         : (family){0, NULL};
    }
    return job->function >= PROTOCOL_FUNCTION_SHA3_DIGEST_CUSTOM ? (family){COUNT(sha3_sets), run_sha3}
           : job->function >= PROTOCOL_FUNCTION_ML_DSA_KEYGEN    ? (family){COUNT(ml_dsa_sets), run_ml_dsa}
                                                                 : (family){COUNT(ml_kem_sets), run_ml_kem};
}

void calls_forget(void) {
    trellium_wipe(&hash, sizeof hash);
}

bool call_is_known(const protocol_job *job) {
    return job->parameter_set < family_of(job).sets;
}

trellium_status call_run(const protocol_job *job, uint32_t *call_cycles) {
    return family_of(job).run(job, call_cycles);
}
