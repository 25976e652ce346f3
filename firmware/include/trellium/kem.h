/* Key encapsulation with a set whose programs come apart from the library: FrodoKEM, or one for research.
 * The set's own header names it and gives its lengths. Each _start form needs a trellium_finish. */
#ifndef TRELLIUM_KEM_H
#define TRELLIUM_KEM_H

#include <trellium/core.h>

typedef struct trellium_kem {
    const trellium_program *keygen, *encaps, *decaps;
    /* The most that a plain form asks of randombytes at once. */
    size_t draw_bytes;
} trellium_kem;

TRELLIUM_MUST_CHECK trellium_status trellium_kem_keygen(const trellium_kem *set, uint8_t *pk,
                                                        size_t pk_length, uint8_t *sk, size_t sk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_kem_keygen_start(const trellium_kem *set, uint8_t *pk,
                                                              size_t pk_length, uint8_t *sk,
                                                              size_t sk_length);

TRELLIUM_MUST_CHECK trellium_status trellium_kem_keygen_derand(const trellium_kem *set, const uint8_t *seed,
                                                               size_t seed_length, uint8_t *pk,
                                                               size_t pk_length, uint8_t *sk,
                                                               size_t sk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_kem_keygen_derand_start(const trellium_kem *set,
                                                                     const uint8_t *seed, size_t seed_length,
                                                                     uint8_t *pk, size_t pk_length,
                                                                     uint8_t *sk, size_t sk_length);

TRELLIUM_MUST_CHECK trellium_status trellium_kem_encaps(const trellium_kem *set, const uint8_t *pk,
                                                        size_t pk_length, uint8_t *ct, size_t ct_length,
                                                        uint8_t *ss, size_t ss_length);
TRELLIUM_MUST_CHECK trellium_status trellium_kem_encaps_start(const trellium_kem *set, const uint8_t *pk,
                                                              size_t pk_length, uint8_t *ct, size_t ct_length,
                                                              uint8_t *ss, size_t ss_length);

TRELLIUM_MUST_CHECK trellium_status trellium_kem_encaps_derand(const trellium_kem *set, const uint8_t *pk,
                                                               size_t pk_length, const uint8_t *coins,
                                                               size_t coins_length, uint8_t *ct,
                                                               size_t ct_length, uint8_t *ss,
                                                               size_t ss_length);
TRELLIUM_MUST_CHECK trellium_status trellium_kem_encaps_derand_start(
    const trellium_kem *set, const uint8_t *pk, size_t pk_length, const uint8_t *coins, size_t coins_length,
    uint8_t *ct, size_t ct_length, uint8_t *ss, size_t ss_length);

/* A set that masks its arithmetic draws their seed from randombytes. */
TRELLIUM_MUST_CHECK trellium_status trellium_kem_decaps(const trellium_kem *set, const uint8_t *sk,
                                                        size_t sk_length, const uint8_t *ct, size_t ct_length,
                                                        uint8_t *ss, size_t ss_length);
TRELLIUM_MUST_CHECK trellium_status trellium_kem_decaps_start(const trellium_kem *set, const uint8_t *sk,
                                                              size_t sk_length, const uint8_t *ct,
                                                              size_t ct_length, uint8_t *ss,
                                                              size_t ss_length);

#endif
