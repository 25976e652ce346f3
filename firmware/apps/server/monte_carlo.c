#include "monte_carlo.h"

#include <string.h>

#include "protocol.h"

enum { TAIL_BYTES = 2, LETTERS = 26 };

/* cSHAKE's next customisation: a capital letter for each byte of the message and of the output's tail. */
static void customise(protocol_chain *chain, const uint8_t *message, const uint8_t *tail) {
    enum { FROM_MESSAGE = sizeof chain->customisation - TAIL_BYTES };
    for (size_t i = 0; i < sizeof chain->customisation; i++) {
        chain->customisation[i] = 'A' + (i < FROM_MESSAGE ? message[i] : tail[i - FROM_MESSAGE]) % LETTERS;
    }
    chain->customisation_length = sizeof chain->customisation;
}

trellium_status monte_carlo(const trellium_sha3 *function, const uint8_t *before, size_t before_length,
                            uint8_t *message, size_t message_length, uint8_t *after, size_t after_length,
                            uint8_t *digest, size_t digest_length) {
    protocol_chain chain;
    if (before_length != sizeof chain || after_length != sizeof chain) {
        return TRELLIUM_BAD_LENGTH;
    }
    memcpy(&chain, before, sizeof chain);
    bool customised = function == &trellium_cshake128 || function == &trellium_cshake256;
    if (!chain.modulus || !chain.divisor || chain.customisation_length > sizeof chain.customisation ||
        (customised && message_length + TAIL_BYTES != sizeof chain.customisation)) {
        return TRELLIUM_BAD_LENGTH;
    }
    for (uint32_t i = 0; i < chain.links; i++) {
        size_t length = chain.last_length = chain.next_length;
        if (length < TAIL_BYTES || length > digest_length) {
            return TRELLIUM_BAD_LENGTH;
        }
        trellium_status status =
            trellium_sha3_digest_custom(function, NULL, 0, chain.customisation, chain.customisation_length,
                                        message, message_length, digest, length);
        if (status != TRELLIUM_OK) {
            return status;
        }
        const uint8_t *tail = digest + length - TAIL_BYTES;
        if (chain.modulus > 1) {
            chain.next_length =
                chain.shortest + (tail[0] << 8 | tail[1]) % chain.modulus / chain.divisor * chain.step;
        }
        if (customised) {
            customise(&chain, message, tail);
        }
        if (length < message_length) {
            memset(message, 0, message_length);
        }
        memcpy(message, digest, length < message_length ? length : message_length);
    }
    memcpy(after, &chain, sizeof chain);
    return TRELLIUM_OK;
}
