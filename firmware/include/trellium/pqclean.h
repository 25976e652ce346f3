/* The library under PQClean's names, such as PQCLEAN_MLKEM768_TRELLIUM_crypto_kem_enc. They return 0 or -1.
 *
 * To have one set's names with no prefix too, define TRELLIUM_PQCLEAN_ML_KEM as 512, 768 or 1024, or
 * TRELLIUM_PQCLEAN_ML_DSA as 44, 65 or 87, before including this. */
#ifndef TRELLIUM_PQCLEAN_H
#define TRELLIUM_PQCLEAN_H

#include <trellium/ml_dsa.h>
#include <trellium/ml_kem.h>

#define TRELLIUM_WRAPPER static inline __attribute__((unused)) int

TRELLIUM_WRAPPER trellium_pqclean_result(trellium_status status) {
    return status == TRELLIUM_OK ? 0 : -1;
}

#define TRELLIUM_PQCLEAN_KEM(P, N)                                                                           \
    enum {                                                                                                   \
        P##CRYPTO_PUBLICKEYBYTES = TRELLIUM_ML_KEM_##N##_EK_BYTES,                                           \
        P##CRYPTO_SECRETKEYBYTES = TRELLIUM_ML_KEM_##N##_DK_BYTES,                                           \
        P##CRYPTO_CIPHERTEXTBYTES = TRELLIUM_ML_KEM_##N##_C_BYTES,                                           \
        P##CRYPTO_BYTES = TRELLIUM_ML_KEM_##N##_K_BYTES,                                                     \
    };                                                                                                       \
    static const char P##CRYPTO_ALGNAME[] __attribute__((unused)) = "ML-KEM-" #N;                            \
    TRELLIUM_WRAPPER P##crypto_kem_keypair(uint8_t *pk, uint8_t *sk) {                                       \
        return trellium_pqclean_result(trellium_ml_kem_keygen(                                               \
            &trellium_ml_kem_##N, pk, P##CRYPTO_PUBLICKEYBYTES, sk, P##CRYPTO_SECRETKEYBYTES));              \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_kem_keypair_derand(uint8_t *pk, uint8_t *sk, const uint8_t *coins) {          \
        return trellium_pqclean_result(                                                                      \
            trellium_ml_kem_keygen_derand(&trellium_ml_kem_##N, coins, TRELLIUM_ML_KEM_##N##_SEED_BYTES, pk, \
                                          P##CRYPTO_PUBLICKEYBYTES, sk, P##CRYPTO_SECRETKEYBYTES));          \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_kem_enc(uint8_t *ct, uint8_t *ss, const uint8_t *pk) {                        \
        return trellium_pqclean_result(                                                                      \
            trellium_ml_kem_encaps(&trellium_ml_kem_##N, pk, P##CRYPTO_PUBLICKEYBYTES, ct,                   \
                                   P##CRYPTO_CIPHERTEXTBYTES, ss, P##CRYPTO_BYTES));                         \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_kem_enc_derand(uint8_t *ct, uint8_t *ss, const uint8_t *pk,                   \
                                              const uint8_t *coins) {                                        \
        return trellium_pqclean_result(trellium_ml_kem_encaps_derand(                                        \
            &trellium_ml_kem_##N, pk, P##CRYPTO_PUBLICKEYBYTES, coins, TRELLIUM_ML_KEM_##N##_M_BYTES, ct,    \
            P##CRYPTO_CIPHERTEXTBYTES, ss, P##CRYPTO_BYTES));                                                \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_kem_dec(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) {                  \
        return trellium_pqclean_result(                                                                      \
            trellium_ml_kem_decaps(&trellium_ml_kem_##N, sk, P##CRYPTO_SECRETKEYBYTES, ct,                   \
                                   P##CRYPTO_CIPHERTEXTBYTES, ss, P##CRYPTO_BYTES));                         \
    }

/* A signed message `sm` is the signature and then the message, which may already lie anywhere in it. */
#define TRELLIUM_PQCLEAN_SIGN(P, N)                                                                          \
    enum {                                                                                                   \
        P##CRYPTO_PUBLICKEYBYTES = TRELLIUM_ML_DSA_##N##_PK_BYTES,                                           \
        P##CRYPTO_SECRETKEYBYTES = TRELLIUM_ML_DSA_##N##_SK_BYTES,                                           \
        P##CRYPTO_BYTES = TRELLIUM_ML_DSA_##N##_SIGNATURE_BYTES,                                             \
    };                                                                                                       \
    static const char P##CRYPTO_ALGNAME[] __attribute__((unused)) = "ML-DSA-" #N;                            \
    TRELLIUM_WRAPPER P##crypto_sign_keypair(uint8_t *pk, uint8_t *sk) {                                      \
        return trellium_pqclean_result(trellium_ml_dsa_keygen(                                               \
            &trellium_ml_dsa_##N, pk, P##CRYPTO_PUBLICKEYBYTES, sk, P##CRYPTO_SECRETKEYBYTES));              \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_sign_signature_ctx(uint8_t *sig, size_t *siglen, const uint8_t *m,            \
                                                  size_t mlen, const uint8_t *ctx, size_t ctxlen,            \
                                                  const uint8_t *sk) {                                       \
        const trellium_ml_dsa_message message = {m, mlen, ctx, ctxlen, TRELLIUM_ML_DSA_PURE};                \
        int result = trellium_pqclean_result(trellium_ml_dsa_sign(                                           \
            &trellium_ml_dsa_##N, sk, P##CRYPTO_SECRETKEYBYTES, &message, sig, P##CRYPTO_BYTES));            \
        *siglen = result ? 0 : P##CRYPTO_BYTES;                                                              \
        return result;                                                                                       \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_sign_verify_ctx(const uint8_t *sig, size_t siglen, const uint8_t *m,          \
                                               size_t mlen, const uint8_t *ctx, size_t ctxlen,               \
                                               const uint8_t *pk) {                                          \
        const trellium_ml_dsa_message message = {m, mlen, ctx, ctxlen, TRELLIUM_ML_DSA_PURE};                \
        return trellium_pqclean_result(trellium_ml_dsa_verify(                                               \
            &trellium_ml_dsa_##N, pk, P##CRYPTO_PUBLICKEYBYTES, &message, sig, siglen));                     \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_sign_ctx(uint8_t *sm, size_t *smlen, const uint8_t *m, size_t mlen,           \
                                        const uint8_t *ctx, size_t ctxlen, const uint8_t *sk) {              \
        if (mlen) {                                                                                          \
            __builtin_memmove(sm + P##CRYPTO_BYTES, m, mlen);                                                \
        }                                                                                                    \
        int result = P##crypto_sign_signature_ctx(sm, smlen, sm + P##CRYPTO_BYTES, mlen, ctx, ctxlen, sk);   \
        *smlen += result ? 0 : mlen;                                                                         \
        return result;                                                                                       \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_sign_open_ctx(uint8_t *m, size_t *mlen, const uint8_t *sm, size_t smlen,      \
                                             const uint8_t *ctx, size_t ctxlen, const uint8_t *pk) {         \
        size_t siglen = smlen < P##CRYPTO_BYTES ? smlen : (size_t)P##CRYPTO_BYTES;                           \
        int result = P##crypto_sign_verify_ctx(sm, siglen, sm + siglen, smlen - siglen, ctx, ctxlen, pk);    \
        *mlen = result ? 0 : smlen - siglen;                                                                 \
        if (*mlen) {                                                                                         \
            __builtin_memmove(m, sm + siglen, *mlen);                                                        \
        } else if (smlen > siglen) {                                                                         \
            trellium_wipe(m, smlen - siglen);                                                                \
        }                                                                                                    \
        return result;                                                                                       \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_sign_signature(uint8_t *sig, size_t *siglen, const uint8_t *m, size_t mlen,   \
                                              const uint8_t *sk) {                                           \
        return P##crypto_sign_signature_ctx(sig, siglen, m, mlen, NULL, 0, sk);                              \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_sign_verify(const uint8_t *sig, size_t siglen, const uint8_t *m, size_t mlen, \
                                           const uint8_t *pk) {                                              \
        return P##crypto_sign_verify_ctx(sig, siglen, m, mlen, NULL, 0, pk);                                 \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_sign(uint8_t *sm, size_t *smlen, const uint8_t *m, size_t mlen,               \
                                    const uint8_t *sk) {                                                     \
        return P##crypto_sign_ctx(sm, smlen, m, mlen, NULL, 0, sk);                                          \
    }                                                                                                        \
    TRELLIUM_WRAPPER P##crypto_sign_open(uint8_t *m, size_t *mlen, const uint8_t *sm, size_t smlen,          \
                                         const uint8_t *pk) {                                                \
        return P##crypto_sign_open_ctx(m, mlen, sm, smlen, NULL, 0, pk);                                     \
    }

TRELLIUM_PQCLEAN_KEM(PQCLEAN_MLKEM512_TRELLIUM_, 512)
TRELLIUM_PQCLEAN_KEM(PQCLEAN_MLKEM768_TRELLIUM_, 768)
TRELLIUM_PQCLEAN_KEM(PQCLEAN_MLKEM1024_TRELLIUM_, 1024)
TRELLIUM_PQCLEAN_SIGN(PQCLEAN_MLDSA44_TRELLIUM_, 44)
TRELLIUM_PQCLEAN_SIGN(PQCLEAN_MLDSA65_TRELLIUM_, 65)
TRELLIUM_PQCLEAN_SIGN(PQCLEAN_MLDSA87_TRELLIUM_, 87)

/* One more step, so that `size` is expanded before it is pasted. */
#define TRELLIUM_PQCLEAN_UNPREFIXED(wrappers, size) wrappers(, size)
#ifdef TRELLIUM_PQCLEAN_ML_KEM
TRELLIUM_PQCLEAN_UNPREFIXED(TRELLIUM_PQCLEAN_KEM, TRELLIUM_PQCLEAN_ML_KEM)
#endif
#ifdef TRELLIUM_PQCLEAN_ML_DSA
TRELLIUM_PQCLEAN_UNPREFIXED(TRELLIUM_PQCLEAN_SIGN, TRELLIUM_PQCLEAN_ML_DSA)
#endif

#endif
