#include <trellium/ml_dsa.h>

#include "launch.h"

enum {
    SEED_BYTES = TRELLIUM_ML_DSA_44_SEED_BYTES,
    RND_BYTES = TRELLIUM_ML_DSA_44_RND_BYTES,
    HASH_BYTES = TRELLIUM_ML_DSA_44_MU_BYTES,
    TR_OFFSET = 2 * SEED_BYTES,
    MESSAGE_PARTS = 7 << 1, /* the three buffers after the key */
};

/* The DER of 2.16.840.1.101.3.4.2, NIST's hashes, up to the arc that names one. */
static const uint8_t hash_arcs[] = {0x06, 0x09, 0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x02};
/* By trellium_ml_dsa_form. */
static const uint8_t digest_bytes[] = {0, 32, 48, 64, 28, 28, 32, 28, 32, 48, 64, 32, 64};

/* What the library adds to a message must outlive a start half. A digest lies after `rnd`, and is wiped with
 * it. */
static uint8_t prefix[2];
static uint8_t *const staged = trellium_seed + RND_BYTES;
_Static_assert(RND_BYTES + sizeof hash_arcs + 1 + HASH_BYTES <= MAX_SEED_BYTES, "a digest must fit");

/* A message as the programs take it: mu, or M' in three parts. */
typedef struct {
    trellium_buffer prefix, context, data;
    bool is_mu;
} formatted;

static size_t length_in(const trellium_program *program, size_t index) {
    return program->extents[index] & TRELLIUM_BUFFER_EXTENT_LENGTH;
}

static trellium_status hash_of_public_key(const trellium_ml_dsa *set, trellium_buffer key, uint8_t *tr) {
    if (key.length == length_in(set->public_key, 0)) {
        __builtin_memcpy(tr, (const uint8_t *)key.data + TR_OFFSET, HASH_BYTES);
        return TRELLIUM_OK;
    }
    if (key.length == length_in(set->public_key, 1)) {
        return trellium_sha3_digest(&trellium_shake256, key.data, key.length, tr, HASH_BYTES);
    }
    return finish(trellium_start(set->tr_from_seed, (const trellium_buffer[]){key, {tr, HASH_BYTES}}));
}

/* Algorithm 7, line 6, up to the end of the parts so far. */
static trellium_status begin_mu(const trellium_ml_dsa *set, trellium_sha3_context *hash, trellium_buffer key,
                                const formatted *message) {
    uint8_t tr[HASH_BYTES];
    const trellium_buffer parts[] = {{tr, sizeof tr}, message->prefix, message->context, message->data};
    trellium_sha3_begin(hash, &trellium_shake256);
    trellium_status status = hash_of_public_key(set, key, tr);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        THEN(status, trellium_sha3_absorb(hash, parts[i].data, parts[i].length));
    }
    return status;
}

NEVER_INLINE trellium_status stage_mu(const trellium_ml_dsa *set, trellium_buffer key, formatted message) {
    trellium_sha3_context hash;
    trellium_status status = begin_mu(set, &hash, key, &message);
    THEN(status, trellium_sha3_finish(&hash, staged, HASH_BYTES));
    trellium_operation.seed_length = MAX_SEED_BYTES;
    return status;
}

/* Algorithm 4, line 23: the OID, then the digest. */
NEVER_INLINE trellium_status stage_digest(const trellium_ml_dsa_message *message) {
    if (message->form >= sizeof digest_bytes || message->length != digest_bytes[message->form]) {
        return TRELLIUM_BAD_LENGTH;
    }
    __builtin_memcpy(staged, hash_arcs, sizeof hash_arcs);
    staged[sizeof hash_arcs] = (uint8_t)message->form;
    __builtin_memcpy(staged + sizeof hash_arcs + 1, message->data, message->length);
    trellium_operation.seed_length = MAX_SEED_BYTES;
    return TRELLIUM_OK;
}

/* Every message and context comes through here. An error must go on to trellium_fail. */
ALWAYS_INLINE trellium_status format(const trellium_ml_dsa *set, trellium_buffer key,
                                     const trellium_ml_dsa_message *message, formatted *result) {
    trellium_ml_dsa_form form = message->form;
    bool bare = form == TRELLIUM_ML_DSA_MU || form == TRELLIUM_ML_DSA_INTERNAL;
    *result = (formatted){{prefix, bare ? 0 : sizeof prefix},
                          {message->context, message->context_length},
                          {message->data, message->length},
                          form == TRELLIUM_ML_DSA_MU};
    /* A running operation may still be reading its own prefix. */
    if (RARELY(is_busy())) {
        return TRELLIUM_BUSY;
    }
    if (RARELY(message->context_length > (bare ? 0 : TRELLIUM_ML_DSA_MAX_CONTEXT_BYTES))) {
        return TRELLIUM_BAD_LENGTH;
    }
    prefix[0] = form != TRELLIUM_ML_DSA_PURE;
    prefix[1] = (uint8_t)message->context_length;
    if (RARELY(form != TRELLIUM_ML_DSA_PURE && !bare)) {
        result->data = (trellium_buffer){staged, sizeof hash_arcs + 1 + message->length};
        return stage_digest(message);
    }
    if (RARELY(message->length > TRELLIUM_LONGEST_RUN && !result->is_mu)) {
        trellium_status status = stage_mu(set, key, *result);
        result->data = (trellium_buffer){staged, HASH_BYTES};
        result->is_mu = true;
        return status;
    }
    return TRELLIUM_OK;
}

trellium_status trellium_ml_dsa_begin_mu(const trellium_ml_dsa *set, trellium_sha3_context *hash,
                                         const uint8_t *key, size_t key_length, const uint8_t *context,
                                         size_t context_length) {
    const trellium_buffer whole_key = {key, key_length};
    const trellium_ml_dsa_message empty = {.context = context, .context_length = context_length};
    formatted start;
    trellium_status status = format(set, whole_key, &empty, &start);
    THEN(status, begin_mu(set, hash, whole_key, &start));
    return wipe_on_error(hash, sizeof *hash, status);
}

trellium_status trellium_ml_dsa_keygen_start(const trellium_ml_dsa *set, uint8_t *pk, size_t pk_length,
                                             uint8_t *sk, size_t sk_length) {
    trellium_status status = trellium_draw_seed(SEED_BYTES);
    if (status != TRELLIUM_OK) {
        const trellium_buffer buffers[] = {{NULL, 0}, {pk, pk_length}, {sk, sk_length}};
        return trellium_fail(status, set->keygen, buffers);
    }
    return trellium_ml_dsa_keygen_derand_start(set, trellium_seed, SEED_BYTES, pk, pk_length, sk, sk_length);
}

trellium_status trellium_ml_dsa_keygen_derand_start(const trellium_ml_dsa *set, const uint8_t *seed,
                                                    size_t seed_length, uint8_t *pk, size_t pk_length,
                                                    uint8_t *sk, size_t sk_length) {
    const trellium_buffer buffers[] = {{seed, seed_length}, {pk, pk_length}, {sk, sk_length}};
    return LAUNCH(set->keygen, buffers, 2);
}

trellium_status trellium_ml_dsa_public_key_start(const trellium_ml_dsa *set, const uint8_t *sk,
                                                 size_t sk_length, uint8_t *pk, size_t pk_length) {
    const trellium_buffer buffers[] = {{sk, sk_length}, {pk, pk_length}};
    return LAUNCH(set->public_key, buffers, 1);
}

/* With `rnd` at trellium_seed, it draws that: only now, since hashing a long message would wipe it. */
trellium_status trellium_ml_dsa_sign_derand_start(const trellium_ml_dsa *set, const uint8_t *sk,
                                                  size_t sk_length, const trellium_ml_dsa_message *message,
                                                  const uint8_t *rnd, size_t rnd_length, uint8_t *signature,
                                                  size_t signature_length) {
    const trellium_buffer key = {sk, sk_length}, random = {rnd, rnd_length},
                          output = {signature, signature_length};
    formatted m;
    trellium_status status = format(set, key, message, &m);
    const trellium_buffer context = m.context, data = {message->data, message->length};
    /* The core will not see a message that was staged. */
    if (RARELY(m.data.data == staged) && (overlap(output, data) || overlap(output, context))) {
        THEN(status, TRELLIUM_OVERLAP);
    }
    if (RARELY(rnd == trellium_seed)) {
        THEN(status, trellium_draw_seed(RND_BYTES));
    }
    if (RARELY(status != TRELLIUM_OK)) {
        return trellium_fail(status, set->sign,
                             (const trellium_buffer[]){key, NO_BYTES, context, data, random, output});
    }
    bool from_seed = sk_length == SEED_BYTES;
    if (RARELY(m.is_mu)) {
        const trellium_buffer buffers[] = {key, m.data, random, output};
        return LAUNCH(from_seed ? set->sign_mu_from_seed : set->sign_mu, buffers, 1);
    }
    const trellium_buffer buffers[] = {key, m.prefix, m.context, m.data, random, output};
    return LAUNCH_STREAMED(from_seed ? set->sign_from_seed : set->sign, buffers, 1, MESSAGE_PARTS);
}

trellium_status trellium_ml_dsa_sign_start(const trellium_ml_dsa *set, const uint8_t *sk, size_t sk_length,
                                           const trellium_ml_dsa_message *message, uint8_t *signature,
                                           size_t signature_length) {
    return trellium_ml_dsa_sign_derand_start(set, sk, sk_length, message, trellium_seed, RND_BYTES, signature,
                                             signature_length);
}

trellium_status trellium_ml_dsa_sign_deterministic_start(const trellium_ml_dsa *set, const uint8_t *sk,
                                                         size_t sk_length,
                                                         const trellium_ml_dsa_message *message,
                                                         uint8_t *signature, size_t signature_length) {
    static const uint8_t zeros[RND_BYTES];
    return trellium_ml_dsa_sign_derand_start(set, sk, sk_length, message, zeros, RND_BYTES, signature,
                                             signature_length);
}

trellium_status trellium_ml_dsa_verify_start(const trellium_ml_dsa *set, const uint8_t *pk, size_t pk_length,
                                             const trellium_ml_dsa_message *message, const uint8_t *signature,
                                             size_t signature_length) {
    const trellium_buffer key = {pk, pk_length}, claimed = {signature, signature_length};
    formatted m;
    trellium_status status = format(set, key, message, &m);
    if (RARELY(status != TRELLIUM_OK)) {
        return trellium_fail(status, set->verify_mu, (const trellium_buffer[]){key, NO_BYTES, claimed});
    }
    if (RARELY(m.is_mu)) {
        const trellium_buffer buffers[] = {key, m.data, claimed};
        return LAUNCH(set->verify_mu, buffers, 0);
    }
    const trellium_buffer buffers[] = {key, m.prefix, m.context, m.data, claimed};
    return LAUNCH_STREAMED(set->verify, buffers, 0, MESSAGE_PARTS);
}

trellium_status trellium_ml_dsa_keygen(const trellium_ml_dsa *set, uint8_t *pk, size_t pk_length, uint8_t *sk,
                                       size_t sk_length) {
    return finish(trellium_ml_dsa_keygen_start(set, pk, pk_length, sk, sk_length));
}

trellium_status trellium_ml_dsa_keygen_derand(const trellium_ml_dsa *set, const uint8_t *seed,
                                              size_t seed_length, uint8_t *pk, size_t pk_length, uint8_t *sk,
                                              size_t sk_length) {
    return finish(trellium_ml_dsa_keygen_derand_start(set, seed, seed_length, pk, pk_length, sk, sk_length));
}

trellium_status trellium_ml_dsa_public_key(const trellium_ml_dsa *set, const uint8_t *sk, size_t sk_length,
                                           uint8_t *pk, size_t pk_length) {
    return finish(trellium_ml_dsa_public_key_start(set, sk, sk_length, pk, pk_length));
}

trellium_status trellium_ml_dsa_sign(const trellium_ml_dsa *set, const uint8_t *sk, size_t sk_length,
                                     const trellium_ml_dsa_message *message, uint8_t *signature,
                                     size_t signature_length) {
    return finish(trellium_ml_dsa_sign_start(set, sk, sk_length, message, signature, signature_length));
}

trellium_status trellium_ml_dsa_sign_derand(const trellium_ml_dsa *set, const uint8_t *sk, size_t sk_length,
                                            const trellium_ml_dsa_message *message, const uint8_t *rnd,
                                            size_t rnd_length, uint8_t *signature, size_t signature_length) {
    return finish(trellium_ml_dsa_sign_derand_start(set, sk, sk_length, message, rnd, rnd_length, signature,
                                                    signature_length));
}

trellium_status trellium_ml_dsa_sign_deterministic(const trellium_ml_dsa *set, const uint8_t *sk,
                                                   size_t sk_length, const trellium_ml_dsa_message *message,
                                                   uint8_t *signature, size_t signature_length) {
    return finish(
        trellium_ml_dsa_sign_deterministic_start(set, sk, sk_length, message, signature, signature_length));
}

trellium_status trellium_ml_dsa_verify(const trellium_ml_dsa *set, const uint8_t *pk, size_t pk_length,
                                       const trellium_ml_dsa_message *message, const uint8_t *signature,
                                       size_t signature_length) {
    return finish(trellium_ml_dsa_verify_start(set, pk, pk_length, message, signature, signature_length));
}
