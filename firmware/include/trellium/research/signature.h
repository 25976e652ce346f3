/* Signatures with a superseded or withdrawn scheme, for study and not for use. The set's own header names it
 * and gives its lengths. Each _start form needs a trellium_finish. Only TRELLIUM_OK means a valid signature.
 */
#ifndef TRELLIUM_RESEARCH_SIGNATURE_H
#define TRELLIUM_RESEARCH_SIGNATURE_H

#include <trellium/core.h>

/* A scheme that signs deterministically takes no coins: their length is 0. */
typedef struct trellium_signature {
    const trellium_program *keygen, *sign, *verify;
    /* The most that a plain form asks of randombytes at once. */
    size_t draw_bytes;
} trellium_signature;

TRELLIUM_MUST_CHECK trellium_status trellium_signature_keygen(const trellium_signature *set, uint8_t *pk,
                                                              size_t pk_length, uint8_t *sk,
                                                              size_t sk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_signature_keygen_start(const trellium_signature *set,
                                                                    uint8_t *pk, size_t pk_length,
                                                                    uint8_t *sk, size_t sk_length);

TRELLIUM_MUST_CHECK trellium_status trellium_signature_keygen_derand(const trellium_signature *set,
                                                                     const uint8_t *seed, size_t seed_length,
                                                                     uint8_t *pk, size_t pk_length,
                                                                     uint8_t *sk, size_t sk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_signature_keygen_derand_start(const trellium_signature *set,
                                                                           const uint8_t *seed,
                                                                           size_t seed_length, uint8_t *pk,
                                                                           size_t pk_length, uint8_t *sk,
                                                                           size_t sk_length);

TRELLIUM_MUST_CHECK trellium_status trellium_signature_sign(const trellium_signature *set, const uint8_t *sk,
                                                            size_t sk_length, const uint8_t *message,
                                                            size_t message_length, uint8_t *signature,
                                                            size_t signature_length);
TRELLIUM_MUST_CHECK trellium_status trellium_signature_sign_start(const trellium_signature *set,
                                                                  const uint8_t *sk, size_t sk_length,
                                                                  const uint8_t *message,
                                                                  size_t message_length, uint8_t *signature,
                                                                  size_t signature_length);

TRELLIUM_MUST_CHECK trellium_status
trellium_signature_sign_derand(const trellium_signature *set, const uint8_t *sk, size_t sk_length,
                               const uint8_t *message, size_t message_length, const uint8_t *coins,
                               size_t coins_length, uint8_t *signature, size_t signature_length);
TRELLIUM_MUST_CHECK trellium_status
trellium_signature_sign_derand_start(const trellium_signature *set, const uint8_t *sk, size_t sk_length,
                                     const uint8_t *message, size_t message_length, const uint8_t *coins,
                                     size_t coins_length, uint8_t *signature, size_t signature_length);

TRELLIUM_MUST_CHECK trellium_status trellium_signature_verify(const trellium_signature *set,
                                                              const uint8_t *pk, size_t pk_length,
                                                              const uint8_t *message, size_t message_length,
                                                              const uint8_t *signature,
                                                              size_t signature_length);
TRELLIUM_MUST_CHECK trellium_status trellium_signature_verify_start(
    const trellium_signature *set, const uint8_t *pk, size_t pk_length, const uint8_t *message,
    size_t message_length, const uint8_t *signature, size_t signature_length);

#endif
