/* SHA-3, SHAKE and cSHAKE (FIPS 202, SP 800-185). `function` is &trellium_sha3_224, _256, _384 or _512,
 * &trellium_shake128 or 256, or &trellium_cshake128 or 256.
 *
 * Data may have any length, and so may the output of a SHAKE or cSHAKE. A SHA-3 digest has its own length.
 * On an error the output is zeroed. */
#ifndef TRELLIUM_SHA3_H
#define TRELLIUM_SHA3_H

#include <trellium/core.h>
#include <trellium/programs.h>

typedef struct trellium_sha3 {
    const trellium_program *digest, *absorb, *finish, *squeeze;
    uint8_t rate, suffix;
} trellium_sha3;

/* An open hash. All of it is here, so the core is free between calls, and a copy goes on by itself.
 *
 * A finish wipes it, and so does any error but TRELLIUM_BUSY, which changes nothing. Using it after that
 * gives TRELLIUM_BAD_ACCESS. To give one up, call trellium_wipe on it. */
typedef struct {
    const trellium_sha3 *function;
    size_t held; /* bytes that wait in `block`, or when squeezing, at the end of the state's rate */
    /* The core reads one state and writes the other. */
    uint8_t states[2][TRELLIUM_SHAKE128_STATE_BYTES];
    uint8_t block[168];
    uint8_t current;
    bool has_state, squeezing;
} trellium_sha3_context;

/* A whole message. With more than TRELLIUM_MAX_STREAMED_BYTES in or out, the start does all the work. */
TRELLIUM_MUST_CHECK trellium_status trellium_sha3_digest(const trellium_sha3 *function, const uint8_t *data,
                                                         size_t data_length, uint8_t *digest,
                                                         size_t digest_length);
TRELLIUM_MUST_CHECK trellium_status trellium_sha3_digest_start(const trellium_sha3 *function,
                                                               const uint8_t *data, size_t data_length,
                                                               uint8_t *digest, size_t digest_length);

/* The same, with cSHAKE's function name N and customisation S. Other functions need both to be empty. */
TRELLIUM_MUST_CHECK trellium_status trellium_sha3_digest_custom(const trellium_sha3 *function,
                                                                const uint8_t *name, size_t name_length,
                                                                const uint8_t *customisation,
                                                                size_t customisation_length,
                                                                const uint8_t *data, size_t data_length,
                                                                uint8_t *digest, size_t digest_length);

/* Opens a hash. A cSHAKE that is given no name and no customisation is the SHAKE of its strength. */
void trellium_sha3_begin(trellium_sha3_context *hash, const trellium_sha3 *function);
TRELLIUM_MUST_CHECK trellium_status trellium_sha3_begin_custom(trellium_sha3_context *hash,
                                                               const trellium_sha3 *function,
                                                               const uint8_t *name, size_t name_length,
                                                               const uint8_t *customisation,
                                                               size_t customisation_length);

/* Takes the next part of the message. After a squeeze it gives TRELLIUM_BAD_ACCESS. */
TRELLIUM_MUST_CHECK trellium_status trellium_sha3_absorb(trellium_sha3_context *hash, const uint8_t *data,
                                                         size_t length);

/* Gives the next part of a SHAKE's or cSHAKE's output. */
TRELLIUM_MUST_CHECK trellium_status trellium_sha3_squeeze(trellium_sha3_context *hash, uint8_t *output,
                                                          size_t length);

/* Gives the digest, or the last part of the output, and wipes the context. */
TRELLIUM_MUST_CHECK trellium_status trellium_sha3_finish(trellium_sha3_context *hash, uint8_t *output,
                                                         size_t length);

#endif
