#include <trellium/kem.h>

#include "coins.h"

trellium_status trellium_kem_keygen_start(const trellium_kem *set, uint8_t *pk, size_t pk_length, uint8_t *sk,
                                          size_t sk_length) {
    trellium_buffer buffers[] = {NO_BYTES, {pk, pk_length}, {sk, sk_length}};
    return start_with_coins(set->keygen, buffers, 0, set->draw_bytes);
}

trellium_status trellium_kem_keygen(const trellium_kem *set, uint8_t *pk, size_t pk_length, uint8_t *sk,
                                    size_t sk_length) {
    return finish(trellium_kem_keygen_start(set, pk, pk_length, sk, sk_length));
}

trellium_status trellium_kem_keygen_derand_start(const trellium_kem *set, const uint8_t *seed,
                                                 size_t seed_length, uint8_t *pk, size_t pk_length,
                                                 uint8_t *sk, size_t sk_length) {
    const trellium_buffer buffers[] = {{seed, seed_length}, {pk, pk_length}, {sk, sk_length}};
    return LAUNCH(set->keygen, buffers, 2);
}

trellium_status trellium_kem_keygen_derand(const trellium_kem *set, const uint8_t *seed, size_t seed_length,
                                           uint8_t *pk, size_t pk_length, uint8_t *sk, size_t sk_length) {
    return finish(trellium_kem_keygen_derand_start(set, seed, seed_length, pk, pk_length, sk, sk_length));
}

trellium_status trellium_kem_encaps_start(const trellium_kem *set, const uint8_t *pk, size_t pk_length,
                                          uint8_t *ct, size_t ct_length, uint8_t *ss, size_t ss_length) {
    trellium_buffer buffers[] = {{pk, pk_length}, NO_BYTES, {ct, ct_length}, {ss, ss_length}};
    return start_with_coins(set->encaps, buffers, 1, set->draw_bytes);
}

trellium_status trellium_kem_encaps(const trellium_kem *set, const uint8_t *pk, size_t pk_length, uint8_t *ct,
                                    size_t ct_length, uint8_t *ss, size_t ss_length) {
    return finish(trellium_kem_encaps_start(set, pk, pk_length, ct, ct_length, ss, ss_length));
}

trellium_status trellium_kem_encaps_derand_start(const trellium_kem *set, const uint8_t *pk, size_t pk_length,
                                                 const uint8_t *coins, size_t coins_length, uint8_t *ct,
                                                 size_t ct_length, uint8_t *ss, size_t ss_length) {
    const trellium_buffer buffers[] = {
        {pk, pk_length}, {coins, coins_length}, {ct, ct_length}, {ss, ss_length}};
    return LAUNCH(set->encaps, buffers, 2);
}

trellium_status trellium_kem_encaps_derand(const trellium_kem *set, const uint8_t *pk, size_t pk_length,
                                           const uint8_t *coins, size_t coins_length, uint8_t *ct,
                                           size_t ct_length, uint8_t *ss, size_t ss_length) {
    return finish(trellium_kem_encaps_derand_start(set, pk, pk_length, coins, coins_length, ct, ct_length, ss,
                                                   ss_length));
}

trellium_status trellium_kem_decaps_start(const trellium_kem *set, const uint8_t *sk, size_t sk_length,
                                          const uint8_t *ct, size_t ct_length, uint8_t *ss,
                                          size_t ss_length) {
    if (RARELY(set->decaps->buffer_count == 4)) {
        trellium_buffer masked[] = {{sk, sk_length}, {ct, ct_length}, NO_BYTES, {ss, ss_length}};
        return start_with_coins(set->decaps, masked, 2, set->draw_bytes);
    }
    const trellium_buffer buffers[] = {{sk, sk_length}, {ct, ct_length}, {ss, ss_length}};
    return LAUNCH(set->decaps, buffers, 1);
}

trellium_status trellium_kem_decaps(const trellium_kem *set, const uint8_t *sk, size_t sk_length,
                                    const uint8_t *ct, size_t ct_length, uint8_t *ss, size_t ss_length) {
    return finish(trellium_kem_decaps_start(set, sk, sk_length, ct, ct_length, ss, ss_length));
}
