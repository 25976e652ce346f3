#include <trellium/research/rlizard.h>
#include <trellium/sha3.h>

#include "launch.h"
#include "rlizard_terms.h"
#include "sha512.h"

enum {
    HASH_BYTES = 32,
    MESSAGE_BYTES = N / 8,
    ROUNDED_BYTES = 2 * N,
    PK_BYTES = 4 * N,
    SK_BYTES = TERMS_BYTES + MESSAGE_BYTES + 1,
    CT_BYTES = ROUNDED_BYTES + HASH_BYTES,
    A_BYTES = 2 * N,
    NOISE_BYTES = 4 * N,
    WORK_BYTES = A_BYTES + NOISE_BYTES,
    SEED_BYTES = WORK_BYTES + MESSAGE_BYTES + 24 * POSITION_DRAW_BYTES,
    /* They give 240 draws for r, which fall short with a probability below 2^-128. */
    TUPLE_HASHES = 3,
};

#define OUTPUT(length) ((length) | TRELLIUM_BUFFER_EXTENT_OUTPUT)
#define RUN(program, ...) finish(trellium_start(program, (const trellium_buffer[]){__VA_ARGS__}))
/* A call's buffers as a program's, so that they are checked and wiped in the same way. */
#define SHAPE(program, count, ...)                                                                           \
    {                                                                                                        \
        (program)->identity, NULL, 0, count, {                                                               \
            __VA_ARGS__                                                                                      \
        }                                                                                                    \
    }

static trellium_status end_call(trellium_status status, const trellium_program *shape,
                                const trellium_buffer *buffers) {
    return status == TRELLIUM_OK ? status : trellium_fail(status, shape, buffers);
}

/* The next bytes of `seed`, or with none, of randombytes. */
static trellium_status draw(trellium_buffer *seed, uint8_t *output, size_t length) {
    if (!seed) {
        return randombytes(output, length) ? TRELLIUM_NO_ENTROPY : TRELLIUM_OK;
    }
    if (length > seed->length) {
        return TRELLIUM_NO_ENTROPY;
    }
    __builtin_memcpy(output, seed->data, length);
    *seed = (trellium_buffer){(const uint8_t *)seed->data + length, seed->length - length};
    return TRELLIUM_OK;
}

/* The start of SHA-512, each word with its lowest byte first. */
static void hash(trellium_buffer first, trellium_buffer second, uint8_t output[HASH_BYTES]) {
    uint64_t digest[SHA512_WORDS];
    trellium_sha512((const trellium_buffer[]){first, second}, 2, digest);
    for (size_t i = 0; i < HASH_BYTES; i++) {
        output[i] = (uint8_t)digest[i / 8];
        digest[i / 8] >>= 8;
    }
    trellium_wipe(digest, sizeof digest);
}

/* The submission's s has the other sign from the paper's, which the programs follow. */
static trellium_status draw_s(trellium_buffer *seed, term_list *s) {
    uint8_t words[POSITION_DRAW_BYTES];
    size_t used = 0;
    trellium_status status = draw(seed, words, sizeof words);
    while (status == TRELLIUM_OK && s->count < WEIGHT) {
        used += 2 + 2 * offer(s, words[used] | words[used + 1] << 8, words[used + 2] >> 1 & 1);
        if (used >= sizeof words - 2) {
            status = draw(seed, words, sizeof words);
            used = 0;
        }
    }
    trellium_wipe(words, sizeof words);
    return status;
}

/* From a chain of TupleHash256 (SP 800-185), whose words each have five draws of 12 bits. */
static trellium_status derive_r(const uint8_t *delta, term_list *r) {
    enum { BITS = 8 * MESSAGE_BYTES };
    static const uint8_t name[] = "TupleHash";
    uint8_t tuple[MESSAGE_BYTES + 6] = {2, BITS >> 8, [MESSAGE_BYTES + 3] = BITS >> 8, 0, 2};
    uint8_t output[MESSAGE_BYTES];
    trellium_status status = TRELLIUM_OK;
    for (size_t round = 0; round < TUPLE_HASHES && status == TRELLIUM_OK; round++) {
        __builtin_memcpy(tuple + 3, round ? output : delta, MESSAGE_BYTES);
        status = trellium_sha3_digest_custom(&trellium_cshake256, name, sizeof name - 1, NULL, 0, tuple,
                                             sizeof tuple, output, sizeof output);
        for (const uint8_t *word = output; word < output + sizeof output; word += 8) {
            for (size_t bit = 0; bit < 60; bit += 12) {
                uint32_t field = (word[bit / 8] | (uint32_t)word[bit / 8 + 1] << 8) >> bit % 8;
                offer(r, field, ~field >> 11 & 1);
            }
        }
    }
    trellium_wipe(tuple, sizeof tuple);
    trellium_wipe(output, sizeof output);
    THEN(status, r->count == WEIGHT ? TRELLIUM_OK : TRELLIUM_TOO_MANY_ATTEMPTS);
    return status;
}

static trellium_status encrypt(const trellium_rlizard *set, const uint8_t *pk, const uint8_t *delta,
                               const uint8_t *masks, uint8_t *ct) {
    term_list r = {0};
    trellium_status status = derive_r(delta, &r);
    THEN(status, RUN(set->encrypt, {pk, PK_BYTES}, {delta, MESSAGE_BYTES}, {r.terms, TERMS_BYTES},
                     {masks, HASH_BYTES}, {ct, ROUNDED_BYTES}));
    hash((trellium_buffer){delta, HASH_BYTES}, NO_BYTES, ct + ROUNDED_BYTES);
    trellium_wipe(&r, sizeof r);
    return status;
}

static trellium_status keygen(const trellium_rlizard *set, trellium_buffer *seed,
                              const trellium_buffer buffers[4]) {
    const trellium_program shape = SHAPE(set->make_key, 4, seed ? SEED_BYTES : 0, OUTPUT(PK_BYTES),
                                         OUTPUT(SK_BYTES), OUTPUT(WORK_BYTES));
    trellium_status status = trellium_check(&shape, buffers);
    if (status == TRELLIUM_OK) {
        uint8_t *sk = (uint8_t *)buffers[2].data, *a = (uint8_t *)buffers[3].data, *noise = a + A_BYTES;
        term_list s = {0};
        status = draw(seed, a, A_BYTES);
        THEN(status, draw_s(seed, &s));
        THEN(status, draw(seed, sk + TERMS_BYTES, MESSAGE_BYTES));
        THEN(status, draw(seed, noise, NOISE_BYTES));
        THEN(status,
             RUN(set->make_key, {a, A_BYTES}, {s.terms, TERMS_BYTES}, {noise, NOISE_BYTES}, buffers[1]));
        if (status == TRELLIUM_OK) {
            sk[SK_BYTES - 1] = write_sorted(&s, sk);
        }
        trellium_wipe(&s, sizeof s);
        trellium_wipe(a, WORK_BYTES);
    }
    return end_call(status, &shape, buffers);
}

trellium_status trellium_rlizard_keygen(const trellium_rlizard *set, uint8_t *pk, size_t pk_length,
                                        uint8_t *sk, size_t sk_length, uint8_t *work, size_t work_length) {
    const trellium_buffer buffers[] = {NO_BYTES, {pk, pk_length}, {sk, sk_length}, {work, work_length}};
    return keygen(set, NULL, buffers);
}

trellium_status trellium_rlizard_keygen_derand(const trellium_rlizard *set, const uint8_t *seed,
                                               size_t seed_length, uint8_t *pk, size_t pk_length, uint8_t *sk,
                                               size_t sk_length, uint8_t *work, size_t work_length) {
    trellium_buffer rest = {seed, seed_length};
    const trellium_buffer buffers[] = {rest, {pk, pk_length}, {sk, sk_length}, {work, work_length}};
    return keygen(set, &rest, buffers);
}

static trellium_status encaps(const trellium_rlizard *set, trellium_buffer *coins,
                              const trellium_buffer buffers[4]) {
    const trellium_program shape =
        SHAPE(set->encrypt, 4, PK_BYTES, coins ? MESSAGE_BYTES : 0, OUTPUT(CT_BYTES), OUTPUT(HASH_BYTES));
    uint8_t delta[MESSAGE_BYTES];
    trellium_status status = trellium_check(&shape, buffers);
    THEN(status, draw(coins, delta, sizeof delta));
    THEN(status, encrypt(set, buffers[0].data, delta, delta, (uint8_t *)buffers[2].data));
    if (status == TRELLIUM_OK) {
        hash(buffers[2], (trellium_buffer){delta, sizeof delta}, (uint8_t *)buffers[3].data);
    }
    trellium_wipe(delta, sizeof delta);
    return end_call(status, &shape, buffers);
}

trellium_status trellium_rlizard_encaps(const trellium_rlizard *set, const uint8_t *pk, size_t pk_length,
                                        uint8_t *ct, size_t ct_length, uint8_t *ss, size_t ss_length) {
    const trellium_buffer buffers[] = {{pk, pk_length}, NO_BYTES, {ct, ct_length}, {ss, ss_length}};
    return encaps(set, NULL, buffers);
}

trellium_status trellium_rlizard_encaps_derand(const trellium_rlizard *set, const uint8_t *pk,
                                               size_t pk_length, const uint8_t *coins, size_t coins_length,
                                               uint8_t *ct, size_t ct_length, uint8_t *ss, size_t ss_length) {
    trellium_buffer rest = {coins, coins_length};
    const trellium_buffer buffers[] = {{pk, pk_length}, rest, {ct, ct_length}, {ss, ss_length}};
    return encaps(set, &rest, buffers);
}

/* All that a decapsulation keeps. It has a copy of the ciphertext, which could otherwise change meanwhile. */
typedef struct {
    uint8_t ct[CT_BYTES], again[CT_BYTES], s[TERMS_BYTES], delta[MESSAGE_BYTES], masks[HASH_BYTES];
} decapsulation;
_Static_assert(sizeof(decapsulation) <= WORK_BYTES, "it must fit the room");

static trellium_status decapsulate(const trellium_rlizard *set, const uint8_t *sk, const uint8_t *pk,
                                   decapsulation *d, uint8_t *ss) {
    trellium_status status = draw(NULL, d->masks, HASH_BYTES);
    THEN(status, read_sorted(sk, sk[SK_BYTES - 1], d->s) ? TRELLIUM_OK : TRELLIUM_CHECK_FAILED);
    THEN(status, RUN(set->decrypt, {d->s, TERMS_BYTES}, {d->ct, ROUNDED_BYTES}, {d->masks, HASH_BYTES},
                     {d->delta, MESSAGE_BYTES}));
    THEN(status, encrypt(set, pk, d->delta, d->masks, d->again));
    if (status != TRELLIUM_OK) {
        return status;
    }
    uint32_t difference = 0;
    for (size_t i = 0; i < CT_BYTES; i++) {
        difference |= d->ct[i] ^ d->again[i];
    }
    uint32_t rejected = all_if(difference != 0);
    for (size_t i = 0; i < MESSAGE_BYTES; i++) {
        d->delta[i] ^= (d->delta[i] ^ sk[TERMS_BYTES + i]) & rejected;
    }
    hash((trellium_buffer){d->ct, CT_BYTES}, (trellium_buffer){d->delta, MESSAGE_BYTES}, ss);
    return status;
}

trellium_status trellium_rlizard_decaps(const trellium_rlizard *set, const uint8_t *sk, size_t sk_length,
                                        const uint8_t *pk, size_t pk_length, const uint8_t *ct,
                                        size_t ct_length, uint8_t *ss, size_t ss_length, uint8_t *work,
                                        size_t work_length) {
    const trellium_buffer buffers[] = {
        {sk, sk_length}, {pk, pk_length}, {ct, ct_length}, {ss, ss_length}, {work, work_length}};
    const trellium_program shape =
        SHAPE(set->decrypt, 5, SK_BYTES, PK_BYTES, CT_BYTES, OUTPUT(HASH_BYTES), OUTPUT(WORK_BYTES));
    trellium_status status = trellium_check(&shape, buffers);
    if (status == TRELLIUM_OK) {
        decapsulation *d = (decapsulation *)work;
        __builtin_memcpy(d->ct, ct, CT_BYTES);
        status = decapsulate(set, sk, pk, d, ss);
        trellium_wipe(d, sizeof *d);
    }
    return end_call(status, &shape, buffers);
}
