#include <trellium/random.h>
#include <trellium/sha3.h>

#include "launch.h"

/* A run of the core costs far more than its permutations, so each gives seven draws of 32 bytes. */
enum { KEY_BYTES = TRELLIUM_RANDOM_SEED_BYTES, POOL_BYTES = 224 };

static struct {
    /* The key, then the hash of what is being mixed in. */
    _Alignas(16) uint8_t state[2 * KEY_BYTES];
    /* A key on its way to `state`, then the output, of which the last `left` bytes are not yet given. */
    uint8_t pool[KEY_BYTES + POOL_BYTES];
    size_t left;
    bool seeded, has_noise;
} generator;

static void move_secret(uint8_t *to, uint8_t *from, size_t length) {
    __builtin_memcpy(to, from, length);
    trellium_wipe(from, length);
}

/* Hashes so much of the state into the next key and a full pool. */
static trellium_status advance(size_t state_length) {
    trellium_status status = trellium_sha3_digest(&trellium_shake256, generator.state, state_length,
                                                  generator.pool, sizeof generator.pool);
    if (status == TRELLIUM_OK) {
        move_secret(generator.state, generator.pool, KEY_BYTES);
        generator.left = POOL_BYTES;
    }
    return status;
}

static trellium_status mix(const void *entropy, size_t length) {
    uint8_t *digest = generator.state + KEY_BYTES;
    trellium_status status = trellium_sha3_digest(&trellium_shake256, entropy, length, digest, KEY_BYTES);
    THEN(status, advance(sizeof generator.state));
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
    /* A draw from the pool needs no core, but a caller should not find that out by luck. */
    trellium_status status = is_busy() ? TRELLIUM_BUSY : consult_source();
    THEN(status, generator.seeded ? TRELLIUM_OK : TRELLIUM_NO_ENTROPY);
    for (size_t done = 0; status == TRELLIUM_OK && done < length;) {
        if (generator.left) {
            size_t given = least(length - done, generator.left);
            move_secret(output + done, generator.pool + sizeof generator.pool - generator.left, given);
            generator.left -= given;
            done += given;
        } else {
            status = advance(KEY_BYTES);
        }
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
