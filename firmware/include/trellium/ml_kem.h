/* ML-KEM (FIPS 203). `set` is &trellium_ml_kem_512, _768 or _1024; <trellium/programs.h> has the lengths.
 *
 * Every function refuses a wrong length and an output that overlaps another buffer, and zeroes its outputs
 * on an error. A `_start` form returns once the core runs; trellium_finish then gives the result. */
#ifndef TRELLIUM_ML_KEM_H
#define TRELLIUM_ML_KEM_H

#include <trellium/core.h>
#include <trellium/programs.h>

typedef struct trellium_ml_kem {
    const trellium_program *keygen, *encaps, *decaps, *decaps_from_seed, *check_public_key,
        *check_private_key;
} trellium_ml_kem;

/* Algorithm 19, ML-KEM.KeyGen. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_keygen(const trellium_ml_kem *set, uint8_t *ek,
                                                           size_t ek_length, uint8_t *dk, size_t dk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_keygen_start(const trellium_ml_kem *set, uint8_t *ek,
                                                                 size_t ek_length, uint8_t *dk,
                                                                 size_t dk_length);

/* Algorithm 16, ML-KEM.KeyGen_internal. The seed is d followed by z. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_keygen_derand(const trellium_ml_kem *set,
                                                                  const uint8_t *seed, size_t seed_length,
                                                                  uint8_t *ek, size_t ek_length, uint8_t *dk,
                                                                  size_t dk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_keygen_derand_start(const trellium_ml_kem *set,
                                                                        const uint8_t *seed,
                                                                        size_t seed_length, uint8_t *ek,
                                                                        size_t ek_length, uint8_t *dk,
                                                                        size_t dk_length);

/* Algorithm 20, ML-KEM.Encaps, with the check of section 7.2. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_encaps(const trellium_ml_kem *set, const uint8_t *ek,
                                                           size_t ek_length, uint8_t *c, size_t c_length,
                                                           uint8_t *k, size_t k_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_encaps_start(const trellium_ml_kem *set,
                                                                 const uint8_t *ek, size_t ek_length,
                                                                 uint8_t *c, size_t c_length, uint8_t *k,
                                                                 size_t k_length);

/* Algorithm 17, ML-KEM.Encaps_internal, with the same check. `m` must be secret and used once. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_encaps_derand(const trellium_ml_kem *set,
                                                                  const uint8_t *ek, size_t ek_length,
                                                                  const uint8_t *m, size_t m_length,
                                                                  uint8_t *c, size_t c_length, uint8_t *k,
                                                                  size_t k_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_encaps_derand_start(const trellium_ml_kem *set,
                                                                        const uint8_t *ek, size_t ek_length,
                                                                        const uint8_t *m, size_t m_length,
                                                                        uint8_t *c, size_t c_length,
                                                                        uint8_t *k, size_t k_length);

/* Algorithm 21, ML-KEM.Decaps, with the checks of section 7.3. A forged ciphertext is not an error: it gives
 * an unrelated key. `dk` is the expanded private key or its 64-byte seed. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_decaps(const trellium_ml_kem *set, const uint8_t *dk,
                                                           size_t dk_length, const uint8_t *c,
                                                           size_t c_length, uint8_t *k, size_t k_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_decaps_start(const trellium_ml_kem *set,
                                                                 const uint8_t *dk, size_t dk_length,
                                                                 const uint8_t *c, size_t c_length,
                                                                 uint8_t *k, size_t k_length);

/* The check of section 7.2 alone: TRELLIUM_BAD_PUBLIC_KEY if a coefficient is q or more. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_check_public_key(const trellium_ml_kem *set,
                                                                     const uint8_t *ek, size_t ek_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_check_public_key_start(const trellium_ml_kem *set,
                                                                           const uint8_t *ek,
                                                                           size_t ek_length);

/* The key check of section 7.3 alone: TRELLIUM_BAD_PRIVATE_KEY if the hash in the key is wrong. Any
 * 64-byte seed passes, and the core does not run. */
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_check_private_key(const trellium_ml_kem *set,
                                                                      const uint8_t *dk, size_t dk_length);
TRELLIUM_MUST_CHECK trellium_status trellium_ml_kem_check_private_key_start(const trellium_ml_kem *set,
                                                                            const uint8_t *dk,
                                                                            size_t dk_length);

#endif
