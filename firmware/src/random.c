#include <trellium/random.h>
#include <trellium/sha3.h>

#include "launch.h"

/* A key and an output fill at most one block of SHAKE256, and so take one permutation. */
enum { KEY_BYTES = TRELLIUM_RANDOM_SEED_BYTES, LONGEST_OUTPUT = 136 - KEY_BYTES };

static struct {
    /* The key, then the hash of what is being mixed in. */
    _Alignas(16) uint8_t state[2 * KEY_BYTES];
    bool seeded, has_noise;
} generator;

/* Hashes so much of the state into the next key, and an output. */
static trellium_status advance(size_t state_length, uint8_t *output, size_t length) {
    _Alignas(16) uint8_t next[KEY_BYTES + LONGEST_OUTPUT];
    trellium_status status =
        trellium_sha3_digest(&trellium_shake256, generator.state, state_length, next, KEY_BYTES + length);
    if (status == TRELLIUM_OK) {
        __builtin_memcpy(generator.state, next, KEY_BYTES);
        __builtin_memcpy(output, next + KEY_BYTES, length);
        trellium_wipe(next, KEY_BYTES + length);
    }
    return status;
}

static trellium_status mix(const void *entropy, size_t length) {
    uint8_t *digest = generator.state + KEY_BYTES;
    trellium_status status = trellium_sha3_digest(&trellium_shake256, entropy, length, digest, KEY_BYTES);
    THEN(status, advance(sizeof generator.state, digest, 0));
    trellium_wipe(digest, KEY_BYTES);
    generator.seeded |= status == TRELLIUM_OK;
    return status;
}

#ifdef TRELLIUM_ENTROPY_STATUS
#define SOURCE(address) (*(volatile uint32_t *)(uintptr_t)(address))

static bool is_working(uint32_t source) {
    return source & TRELLIUM_ENTROPY_PRESENT && !(source & TRELLIUM_ENTROPY_FAILED);
}

/* The source samples without pause, so each wait ends: with a word, or with a failure. */
NEVER_INLINE trellium_status gather_noise(void) {
    uint32_t words[TRELLIUM_ENTROPY_SEED_WORDS], source;
    size_t count = 0;
    while (is_working(source = SOURCE(TRELLIUM_ENTROPY_STATUS)) && count < TRELLIUM_ENTROPY_SEED_WORDS) {
        if (source & TRELLIUM_ENTROPY_READY) {
            words[count++] = SOURCE(TRELLIUM_ENTROPY_WORD);
        }
    }
    trellium_status status = is_working(source) ? mix(words, sizeof words) : TRELLIUM_NO_ENTROPY;
    trellium_wipe(words, sizeof words);
    generator.has_noise = status == TRELLIUM_OK;
    return status;
}

static trellium_status consult_source(void) {
    uint32_t source = SOURCE(TRELLIUM_ENTROPY_STATUS);
    return source & TRELLIUM_ENTROPY_FAILED                            ? TRELLIUM_NO_ENTROPY
           : source & TRELLIUM_ENTROPY_PRESENT && !generator.has_noise ? gather_noise()
                                                                       : TRELLIUM_OK;
}
#else
static trellium_status consult_source(void) {
    return TRELLIUM_OK;
}
#endif

trellium_status trellium_random_seed(const uint8_t *seed, size_t length) {
    if (length < TRELLIUM_RANDOM_SEED_BYTES) {
        return TRELLIUM_BAD_LENGTH;
    }
    trellium_status status = consult_source();
    THEN(status, mix(seed, length));
    return wipe_on_error(&generator, sizeof generator, status);
}

trellium_status trellium_random_bytes(uint8_t *output, size_t length) {
    trellium_status status = consult_source();
    THEN(status, generator.seeded ? TRELLIUM_OK : TRELLIUM_NO_ENTROPY);
    for (size_t done = 0; status == TRELLIUM_OK && done < length; done += LONGEST_OUTPUT) {
        status = advance(KEY_BYTES, output + done, least(length - done, LONGEST_OUTPUT));
    }
    if (RARELY(status != TRELLIUM_OK)) {
        wipe_on_error(&generator, sizeof generator, status);
        return trellium_refuse(status, NO_BYTES, (trellium_buffer){output, length});
    }
    return status;
}

void trellium_random_forget(void) {
    trellium_wipe(&generator, sizeof generator);
}
