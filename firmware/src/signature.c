#include <trellium/research/signature.h>

#include "coins.h"

enum { MESSAGE = 1, COINS = 2 };

trellium_status trellium_signature_keygen_start(const trellium_signature *set, uint8_t *pk, size_t pk_length,
                                                uint8_t *sk, size_t sk_length) {
    trellium_buffer buffers[] = {NO_BYTES, {pk, pk_length}, {sk, sk_length}};
    return start_with_coins(set->keygen, buffers, 0, set->draw_bytes);
}

trellium_status trellium_signature_keygen(const trellium_signature *set, uint8_t *pk, size_t pk_length,
                                          uint8_t *sk, size_t sk_length) {
    return finish(trellium_signature_keygen_start(set, pk, pk_length, sk, sk_length));
}

trellium_status trellium_signature_keygen_derand_start(const trellium_signature *set, const uint8_t *seed,
                                                       size_t seed_length, uint8_t *pk, size_t pk_length,
                                                       uint8_t *sk, size_t sk_length) {
    const trellium_buffer buffers[] = {{seed, seed_length}, {pk, pk_length}, {sk, sk_length}};
    return LAUNCH(set->keygen, buffers, 2);
}

trellium_status trellium_signature_keygen_derand(const trellium_signature *set, const uint8_t *seed,
                                                 size_t seed_length, uint8_t *pk, size_t pk_length,
                                                 uint8_t *sk, size_t sk_length) {
    return finish(
        trellium_signature_keygen_derand_start(set, seed, seed_length, pk, pk_length, sk, sk_length));
}

trellium_status trellium_signature_sign_start(const trellium_signature *set, const uint8_t *sk,
                                              size_t sk_length, const uint8_t *message, size_t message_length,
                                              uint8_t *signature, size_t signature_length) {
    trellium_buffer buffers[] = {
        {sk, sk_length}, {message, message_length}, NO_BYTES, {signature, signature_length}};
    return start_with_coins(set->sign, buffers, COINS, set->draw_bytes);
}

trellium_status trellium_signature_sign(const trellium_signature *set, const uint8_t *sk, size_t sk_length,
                                        const uint8_t *message, size_t message_length, uint8_t *signature,
                                        size_t signature_length) {
    return finish(trellium_signature_sign_start(set, sk, sk_length, message, message_length, signature,
                                                signature_length));
}

trellium_status trellium_signature_sign_derand_start(const trellium_signature *set, const uint8_t *sk,
                                                     size_t sk_length, const uint8_t *message,
                                                     size_t message_length, const uint8_t *coins,
                                                     size_t coins_length, uint8_t *signature,
                                                     size_t signature_length) {
    const trellium_buffer buffers[] = {
        {sk, sk_length}, {message, message_length}, {coins, coins_length}, {signature, signature_length}};
    return LAUNCH_STREAMED(set->sign, buffers, 1, 1 << MESSAGE);
}

trellium_status trellium_signature_sign_derand(const trellium_signature *set, const uint8_t *sk,
                                               size_t sk_length, const uint8_t *message,
                                               size_t message_length, const uint8_t *coins,
                                               size_t coins_length, uint8_t *signature,
                                               size_t signature_length) {
    return finish(trellium_signature_sign_derand_start(set, sk, sk_length, message, message_length, coins,
                                                       coins_length, signature, signature_length));
}

trellium_status trellium_signature_verify_start(const trellium_signature *set, const uint8_t *pk,
                                                size_t pk_length, const uint8_t *message,
                                                size_t message_length, const uint8_t *signature,
                                                size_t signature_length) {
    const trellium_buffer buffers[] = {
        {pk, pk_length}, {message, message_length}, {signature, signature_length}};
    return LAUNCH_STREAMED(set->verify, buffers, 0, 1 << MESSAGE);
}

trellium_status trellium_signature_verify(const trellium_signature *set, const uint8_t *pk, size_t pk_length,
                                          const uint8_t *message, size_t message_length,
                                          const uint8_t *signature, size_t signature_length) {
    return finish(trellium_signature_verify_start(set, pk, pk_length, message, message_length, signature,
                                                  signature_length));
}
