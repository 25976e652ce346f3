/* RLizard.KEM of category 1, from round 1 of NIST's process. It is withdrawn, and is for study only.
 *
 * `set` is &trellium_research_rlizard_category1, whose header gives the lengths. The core multiplies, and the
 * CPU hashes and draws the positions, so there are no _start forms. `work` is room that the call wipes.
 * On an error the outputs are zeroed. */
#ifndef TRELLIUM_RESEARCH_RLIZARD_H
#define TRELLIUM_RESEARCH_RLIZARD_H

#include <trellium/core.h>

typedef struct trellium_rlizard {
    const trellium_program *make_key, *encrypt, *decrypt;
} trellium_rlizard;

TRELLIUM_MUST_CHECK trellium_status trellium_rlizard_keygen(const trellium_rlizard *set, uint8_t *pk,
                                                            size_t pk_length, uint8_t *sk, size_t sk_length,
                                                            uint8_t *work, size_t work_length);
/* `seed` stands in for the draws from randombytes, one after another. */
TRELLIUM_MUST_CHECK trellium_status trellium_rlizard_keygen_derand(const trellium_rlizard *set,
                                                                   const uint8_t *seed, size_t seed_length,
                                                                   uint8_t *pk, size_t pk_length, uint8_t *sk,
                                                                   size_t sk_length, uint8_t *work,
                                                                   size_t work_length);

TRELLIUM_MUST_CHECK trellium_status trellium_rlizard_encaps(const trellium_rlizard *set, const uint8_t *pk,
                                                            size_t pk_length, uint8_t *ct, size_t ct_length,
                                                            uint8_t *ss, size_t ss_length);
TRELLIUM_MUST_CHECK trellium_status trellium_rlizard_encaps_derand(const trellium_rlizard *set,
                                                                   const uint8_t *pk, size_t pk_length,
                                                                   const uint8_t *coins, size_t coins_length,
                                                                   uint8_t *ct, size_t ct_length, uint8_t *ss,
                                                                   size_t ss_length);

/* It draws the seed of its masks from randombytes. */
TRELLIUM_MUST_CHECK trellium_status trellium_rlizard_decaps(const trellium_rlizard *set, const uint8_t *sk,
                                                            size_t sk_length, const uint8_t *pk,
                                                            size_t pk_length, const uint8_t *ct,
                                                            size_t ct_length, uint8_t *ss, size_t ss_length,
                                                            uint8_t *work, size_t work_length);

#endif
