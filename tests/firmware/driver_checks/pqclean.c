/* The PQClean wrappers, against the library's own names. */
#define TRELLIUM_PQCLEAN_ML_DSA 44
#include <string.h>
#include <trellium/pqclean.h>

#include "checks.h"

#define KEM(name) PQCLEAN_MLKEM768_TRELLIUM_##name

const char *pqclean_kem(void) {
    static uint8_t pk[KEM(CRYPTO_PUBLICKEYBYTES)], sk[KEM(CRYPTO_SECRETKEYBYTES)];
    static uint8_t ct[KEM(CRYPTO_CIPHERTEXTBYTES)], sent[KEM(CRYPTO_BYTES)], received[sizeof sent];
    static const uint8_t coins[64] = {4, 5, 6};
    EXPECT(KEM(crypto_kem_keypair)(pk, sk) == 0 && KEM(crypto_kem_enc)(ct, sent, pk) == 0);
    EXPECT(KEM(crypto_kem_dec)(received, ct, sk) == 0 && memcmp(sent, WHOLE(received)) == 0);

    EXPECT(KEM(crypto_kem_keypair_derand)(pk, sk, coins) == 0);
    EXPECT(KEM(crypto_kem_enc_derand)(ct, sent, pk, coins) == 0 && memcmp(sent, WHOLE(received)) != 0);
    EXPECT(trellium_ml_kem_decaps(&trellium_ml_kem_768, WHOLE(coins), WHOLE(ct), WHOLE(received)) ==
           TRELLIUM_OK);
    EXPECT(memcmp(sent, WHOLE(received)) == 0 && memcmp(KEM(CRYPTO_ALGNAME), WHOLE("ML-KEM-768")) == 0);
    memset(pk, 0xff, 2);
    EXPECT(KEM(crypto_kem_enc)(ct, sent, pk) == -1);
    return NULL;
}

const char *pqclean_sign(void) {
    static const uint8_t text[] = "signed in place", context[256] = {7};
    static uint8_t pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES], sm[CRYPTO_BYTES + sizeof text];
    static uint8_t opened[sizeof sm];
    size_t length, opened_length;
    EXPECT(crypto_sign_keypair(pk, sk) == 0);

    EXPECT(crypto_sign_signature_ctx(sm, &length, WHOLE(text), context, 255, sk) == 0 &&
           length == CRYPTO_BYTES);
    const trellium_ml_dsa_message message = {WHOLE(text), context, 255, TRELLIUM_ML_DSA_PURE};
    EXPECT(trellium_ml_dsa_verify(&trellium_ml_dsa_44, WHOLE(pk), &message, sm, length) == TRELLIUM_OK);
    EXPECT(crypto_sign_verify_ctx(sm, length, WHOLE(text), context, 255, pk) == 0);
    EXPECT(crypto_sign_verify_ctx(sm, length, WHOLE(text), context, 256, pk) == -1);
    EXPECT(crypto_sign_verify_ctx(sm, length - 1, WHOLE(text), context, 255, pk) == -1);
    EXPECT(crypto_sign_verify(sm, length, WHOLE(text), pk) == -1);
    EXPECT(crypto_sign_signature_ctx(sm, &length, WHOLE(text), context, 256, sk) == -1 && length == 0);
    EXPECT(crypto_sign_ctx(sm, &length, WHOLE(text), context, 256, sk) == -1 && length == 0);
    EXPECT(crypto_sign_signature(sm, &length, NULL, 0, sk) == 0 &&
           crypto_sign_verify(sm, length, NULL, 0, pk) == 0);

    memcpy(sm, WHOLE(text));
    EXPECT(crypto_sign(sm, &length, sm, sizeof text, sk) == 0 && length == sizeof sm);
    EXPECT(crypto_sign_open(opened, &opened_length, WHOLE(sm), pk) == 0);
    EXPECT(opened_length == sizeof text && memcmp(opened, WHOLE(text)) == 0);
    EXPECT(crypto_sign_open_ctx(opened, &opened_length, WHOLE(sm), context, 256, pk) == -1);
    EXPECT(opened_length == 0 && opened[0] == 0);
    EXPECT(crypto_sign_open(opened, &opened_length, sm, 10, pk) == -1);
    EXPECT(crypto_sign_open(sm, &opened_length, WHOLE(sm), pk) == 0 && memcmp(sm, WHOLE(text)) == 0);
    return NULL;
}
