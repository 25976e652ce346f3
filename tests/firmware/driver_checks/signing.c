/* Signing and hashing while the core is busy. */
#include <string.h>
#include <trellium/ml_dsa.h>

#include "checks.h"

#define SET (&trellium_ml_dsa_44)

static uint8_t pk[TRELLIUM_ML_DSA_44_PK_BYTES], sk[TRELLIUM_ML_DSA_44_SK_BYTES];
static uint8_t signature[TRELLIUM_ML_DSA_44_SIGNATURE_BYTES], other[sizeof signature];
static const uint8_t text[32] = "a message, or a digest of one";

const char *signing_halves(void) {
    const trellium_ml_dsa_message first = {WHOLE(text), text, 3, TRELLIUM_ML_DSA_SHA2_256};
    const trellium_ml_dsa_message second = {pk, 32, text, 9, TRELLIUM_ML_DSA_SHA3_256};
    EXPECT(trellium_ml_dsa_keygen_start(SET, WHOLE(pk), WHOLE(sk)) == TRELLIUM_OK && !trellium_done());
    EXPECT(trellium_finish() == TRELLIUM_OK);

    /* A refused call must leave alone the prefix, digest and randomness that the running one will read. */
    EXPECT(trellium_ml_dsa_sign_start(SET, WHOLE(sk), &first, WHOLE(signature)) == TRELLIUM_OK);
    other[0] = 1;
    EXPECT(trellium_ml_dsa_sign(SET, WHOLE(sk), &second, WHOLE(other)) == TRELLIUM_BUSY && !other[0]);
    /* This also puts the old signature in the cache. */
    EXPECT(!trellium_done() && memcmp(signature, other, 64) == 0);
    EXPECT(trellium_finish() == TRELLIUM_OK && memcmp(signature, other, 32) != 0);

    EXPECT(trellium_ml_dsa_verify_start(SET, WHOLE(pk), &first, WHOLE(signature)) == TRELLIUM_OK);
    EXPECT(!trellium_done() && trellium_finish() == TRELLIUM_OK);
    EXPECT(trellium_ml_dsa_verify_start(SET, WHOLE(pk), &second, WHOLE(signature)) == TRELLIUM_OK);
    EXPECT(trellium_finish() == TRELLIUM_BAD_SIGNATURE);

    EXPECT(trellium_ml_dsa_sign_deterministic_start(SET, WHOLE(sk), &first, WHOLE(other)) == TRELLIUM_OK);
    trellium_abort();
    EXPECT(trellium_finish() == TRELLIUM_ABORTED);
    EXPECT(trellium_ml_dsa_verify(SET, WHOLE(pk), &first, WHOLE(signature)) == TRELLIUM_OK);
    return NULL;
}

const char *open_hash(void) {
    static trellium_sha3_context hash, copy, wiped;
    static uint8_t whole[32], in_parts[32];
    EXPECT(trellium_ml_dsa_keygen(SET, WHOLE(pk), WHOLE(sk)) == TRELLIUM_OK);
    trellium_sha3_begin(&hash, &trellium_sha3_256);
    EXPECT(trellium_sha3_absorb(&hash, pk, 500) == TRELLIUM_OK);

    EXPECT(trellium_sha3_digest_start(&trellium_sha3_256, WHOLE(pk), WHOLE(whole)) == TRELLIUM_OK);
    EXPECT(trellium_sha3_absorb(&hash, pk, 1) == TRELLIUM_BUSY);
    EXPECT(trellium_sha3_finish(&hash, WHOLE(in_parts)) == TRELLIUM_BUSY);
    EXPECT(trellium_finish() == TRELLIUM_OK);

    copy = hash;
    EXPECT(trellium_sha3_finish(&hash, hash.block, 32) == TRELLIUM_OVERLAP);
    EXPECT(trellium_sha3_absorb(&copy, pk + 500, sizeof pk - 500) == TRELLIUM_OK);
    EXPECT(trellium_sha3_finish(&copy, WHOLE(in_parts)) == TRELLIUM_OK);
    EXPECT(memcmp(whole, in_parts, sizeof whole) == 0);
    EXPECT(memcmp(&hash, &wiped, sizeof hash) == 0 && memcmp(&copy, &wiped, sizeof copy) == 0);
    return NULL;
}
