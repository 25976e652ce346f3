/* ML-DSA (FIPS 204). `set` is &trellium_ml_dsa_44, _65 or _87; <trellium/programs.h> has the lengths.
 *
 * Every function refuses a wrong length and an output that overlaps another buffer, and zeroes its outputs
 * on an error. A `_start` form returns once the core runs; trellium_finish then gives the result. */
#ifndef TRELLIUM_ML_DSA_H
#define TRELLIUM_ML_DSA_H

#include <trellium/sha3.h>

#define TRELLIUM_ML_DSA_MAX_CONTEXT_BYTES 255

typedef struct trellium_ml_dsa {
    const trellium_program *keygen, *public_key, *tr_from_seed, *sign, *sign_mu, *sign_from_seed,
        *sign_mu_from_seed, *verify, *verify_mu;
} trellium_ml_dsa;

/* What a message's `data` is. */
typedef enum {
    TRELLIUM_ML_DSA_PURE = 0, /* the message itself: Algorithms 2 and 3 */
    /* Its digest, for HashML-DSA: Algorithms 4 and 5. The value is the last arc of the hash's OID. */
    TRELLIUM_ML_DSA_SHA2_256 = 1,
    TRELLIUM_ML_DSA_SHA2_384 = 2,
    TRELLIUM_ML_DSA_SHA2_512 = 3,
    TRELLIUM_ML_DSA_SHA2_224 = 4,
    TRELLIUM_ML_DSA_SHA2_512_224 = 5,
    TRELLIUM_ML_DSA_SHA2_512_256 = 6,
    TRELLIUM_ML_DSA_SHA3_224 = 7,
    TRELLIUM_ML_DSA_SHA3_256 = 8,
    TRELLIUM_ML_DSA_SHA3_384 = 9,
    TRELLIUM_ML_DSA_SHA3_512 = 10,
    TRELLIUM_ML_DSA_SHAKE_128 = 11, /* 32 bytes */
    TRELLIUM_ML_DSA_SHAKE_256 = 12, /* 64 bytes */
    /* These two take no context. */
    TRELLIUM_ML_DSA_MU = 13,       /* the 64 bytes of mu: see trellium_ml_dsa_begin_mu */
    TRELLIUM_ML_DSA_INTERNAL = 14, /* M' of Algorithms 7 and 8, for validation tests */
} trellium_ml_dsa_form;

/* Fields that are left out give a pure message with an empty context. `data` may have any length; past
 * TRELLIUM_MAX_STREAMED_BYTES, a start hashes it before it returns. */
typedef struct {
    const uint8_t *data;
    size_t length;
    const uint8_t *context;
    size_t context_length;
    trellium_ml_dsa_form form;
} trellium_ml_dsa_message;

/* Algorithm 1, ML-DSA.KeyGen. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_keygen(const trellium_ml_dsa *set, uint8_t *pk,
                                                           size_t pk_length, uint8_t *sk, size_t sk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_keygen_start(const trellium_ml_dsa *set, uint8_t *pk,
                                                                 size_t pk_length, uint8_t *sk,
                                                                 size_t sk_length);

/* Algorithm 6, ML-DSA.KeyGen_internal. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_keygen_derand(const trellium_ml_dsa *set,
                                                                  const uint8_t *seed, size_t seed_length,
                                                                  uint8_t *pk, size_t pk_length, uint8_t *sk,
                                                                  size_t sk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_keygen_derand_start(const trellium_ml_dsa *set,
                                                                        const uint8_t *seed,
                                                                        size_t seed_length, uint8_t *pk,
                                                                        size_t pk_length, uint8_t *sk,
                                                                        size_t sk_length);

/* The public key of an expanded private key, or TRELLIUM_BAD_PRIVATE_KEY if its parts disagree. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_public_key(const trellium_ml_dsa *set, const uint8_t *sk,
                                                               size_t sk_length, uint8_t *pk,
                                                               size_t pk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_public_key_start(const trellium_ml_dsa *set,
                                                                     const uint8_t *sk, size_t sk_length,
                                                                     uint8_t *pk, size_t pk_length);

/* Hedged signing. Here and below, `sk` is the expanded private key or its 32-byte seed. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_sign(const trellium_ml_dsa *set, const uint8_t *sk,
                                                         size_t sk_length,
                                                         const trellium_ml_dsa_message *message,
                                                         uint8_t *signature, size_t signature_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_sign_start(const trellium_ml_dsa *set, const uint8_t *sk,
                                                               size_t sk_length,
                                                               const trellium_ml_dsa_message *message,
                                                               uint8_t *signature, size_t signature_length);

/* Signing with the caller's 32 bytes of `rnd`. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_sign_derand(const trellium_ml_dsa *set, const uint8_t *sk,
                                                                size_t sk_length,
                                                                const trellium_ml_dsa_message *message,
                                                                const uint8_t *rnd, size_t rnd_length,
                                                                uint8_t *signature, size_t signature_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_sign_derand_start(
    const trellium_ml_dsa *set, const uint8_t *sk, size_t sk_length, const trellium_ml_dsa_message *message,
    const uint8_t *rnd, size_t rnd_length, uint8_t *signature, size_t signature_length);

/* The deterministic variant, whose `rnd` is zeros. It is easier to attack with faults and side channels. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_sign_deterministic(const trellium_ml_dsa *set,
                                                                       const uint8_t *sk, size_t sk_length,
                                                                       const trellium_ml_dsa_message *message,
                                                                       uint8_t *signature,
                                                                       size_t signature_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_sign_deterministic_start(
    const trellium_ml_dsa *set, const uint8_t *sk, size_t sk_length, const trellium_ml_dsa_message *message,
    uint8_t *signature, size_t signature_length);

/* Only TRELLIUM_OK means valid. A forgery gives TRELLIUM_BAD_SIGNATURE, or TRELLIUM_BAD_LENGTH. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_verify(const trellium_ml_dsa *set, const uint8_t *pk,
                                                           size_t pk_length,
                                                           const trellium_ml_dsa_message *message,
                                                           const uint8_t *signature, size_t signature_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_verify_start(const trellium_ml_dsa *set,
                                                                 const uint8_t *pk, size_t pk_length,
                                                                 const trellium_ml_dsa_message *message,
                                                                 const uint8_t *signature,
                                                                 size_t signature_length);

/* Opens the hash of a pure message that comes in parts. Give those to trellium_sha3_absorb, take 64 bytes
 * from trellium_sha3_finish, and sign or verify them as TRELLIUM_ML_DSA_MU. `key` is the public key, the
 * expanded private key or the seed. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_dsa_begin_mu(const trellium_ml_dsa *set,
                                                             trellium_sha3_context *hash, const uint8_t *key,
                                                             size_t key_length, const uint8_t *context,
                                                             size_t context_length);

#endif
