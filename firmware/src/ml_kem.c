#include <trellium/ml_kem.h>

#include "launch.h"

enum { KEYGEN_SEED_BYTES = 64, MESSAGE_BYTES = 32 };

trellium_status trellium_ml_kem_keygen_start(const trellium_ml_kem *set, uint8_t *ek, size_t ek_length,
                                             uint8_t *dk, size_t dk_length) {
    trellium_status status = trellium_draw_seed(KEYGEN_SEED_BYTES);
    if (status != TRELLIUM_OK) {
        const trellium_buffer buffers[] = {{NULL, 0}, {ek, ek_length}, {dk, dk_length}};
        return trellium_fail(status, set->keygen, buffers);
    }
    return trellium_ml_kem_keygen_derand_start(set, trellium_seed, KEYGEN_SEED_BYTES, ek, ek_length, dk,
                                               dk_length);
}

trellium_status trellium_ml_kem_keygen(const trellium_ml_kem *set, uint8_t *ek, size_t ek_length, uint8_t *dk,
                                       size_t dk_length) {
    return finish(trellium_ml_kem_keygen_start(set, ek, ek_length, dk, dk_length));
}

trellium_status trellium_ml_kem_keygen_derand_start(const trellium_ml_kem *set, const uint8_t *seed,
                                                    size_t seed_length, uint8_t *ek, size_t ek_length,
                                                    uint8_t *dk, size_t dk_length) {
    const trellium_buffer buffers[] = {{seed, seed_length}, {ek, ek_length}, {dk, dk_length}};
    return LAUNCH(set->keygen, buffers, 2);
}

trellium_status trellium_ml_kem_keygen_derand(const trellium_ml_kem *set, const uint8_t *seed,
                                              size_t seed_length, uint8_t *ek, size_t ek_length, uint8_t *dk,
                                              size_t dk_length) {
    return finish(trellium_ml_kem_keygen_derand_start(set, seed, seed_length, ek, ek_length, dk, dk_length));
}

trellium_status trellium_ml_kem_encaps_start(const trellium_ml_kem *set, const uint8_t *ek, size_t ek_length,
                                             uint8_t *c, size_t c_length, uint8_t *k, size_t k_length) {
    trellium_status status = trellium_draw_seed(MESSAGE_BYTES);
    if (status != TRELLIUM_OK) {
        const trellium_buffer buffers[] = {{ek, ek_length}, {NULL, 0}, {c, c_length}, {k, k_length}};
        return trellium_fail(status, set->encaps, buffers);
    }
    return trellium_ml_kem_encaps_derand_start(set, ek, ek_length, trellium_seed, MESSAGE_BYTES, c, c_length,
                                               k, k_length);
}

trellium_status trellium_ml_kem_encaps(const trellium_ml_kem *set, const uint8_t *ek, size_t ek_length,
                                       uint8_t *c, size_t c_length, uint8_t *k, size_t k_length) {
    return finish(trellium_ml_kem_encaps_start(set, ek, ek_length, c, c_length, k, k_length));
}

trellium_status trellium_ml_kem_encaps_derand_start(const trellium_ml_kem *set, const uint8_t *ek,
                                                    size_t ek_length, const uint8_t *m, size_t m_length,
                                                    uint8_t *c, size_t c_length, uint8_t *k,
                                                    size_t k_length) {
    const trellium_buffer buffers[] = {{ek, ek_length}, {m, m_length}, {c, c_length}, {k, k_length}};
    return LAUNCH(set->encaps, buffers, 2);
}

trellium_status trellium_ml_kem_encaps_derand(const trellium_ml_kem *set, const uint8_t *ek, size_t ek_length,
                                              const uint8_t *m, size_t m_length, uint8_t *c, size_t c_length,
                                              uint8_t *k, size_t k_length) {
    return finish(
        trellium_ml_kem_encaps_derand_start(set, ek, ek_length, m, m_length, c, c_length, k, k_length));
}

trellium_status trellium_ml_kem_decaps_start(const trellium_ml_kem *set, const uint8_t *dk, size_t dk_length,
                                             const uint8_t *c, size_t c_length, uint8_t *k, size_t k_length) {
    const trellium_buffer buffers[] = {{dk, dk_length}, {c, c_length}, {k, k_length}};
    return LAUNCH(dk_length == KEYGEN_SEED_BYTES ? set->decaps_from_seed : set->decaps, buffers, 1);
}

trellium_status trellium_ml_kem_decaps(const trellium_ml_kem *set, const uint8_t *dk, size_t dk_length,
                                       const uint8_t *c, size_t c_length, uint8_t *k, size_t k_length) {
    return finish(trellium_ml_kem_decaps_start(set, dk, dk_length, c, c_length, k, k_length));
}

trellium_status trellium_ml_kem_check_public_key_start(const trellium_ml_kem *set, const uint8_t *ek,
                                                       size_t ek_length) {
    const trellium_buffer buffers[] = {{ek, ek_length}};
    return LAUNCH(set->check_public_key, buffers, 0);
}

trellium_status trellium_ml_kem_check_public_key(const trellium_ml_kem *set, const uint8_t *ek,
                                                 size_t ek_length) {
    return finish(trellium_ml_kem_check_public_key_start(set, ek, ek_length));
}

trellium_status trellium_ml_kem_check_private_key_start(const trellium_ml_kem *set, const uint8_t *dk,
                                                        size_t dk_length) {
    if (dk_length == KEYGEN_SEED_BYTES && !is_busy()) {
        return trellium_operation.last_status = TRELLIUM_OK;
    }
    const trellium_buffer buffers[] = {{dk, dk_length}};
    return LAUNCH(set->check_private_key, buffers, 0);
}

trellium_status trellium_ml_kem_check_private_key(const trellium_ml_kem *set, const uint8_t *dk,
                                                  size_t dk_length) {
    return finish(trellium_ml_kem_check_private_key_start(set, dk, dk_length));
}
