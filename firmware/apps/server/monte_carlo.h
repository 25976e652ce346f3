/* The inner loop of ACVP's Monte Carlo tests for SHA-3, SHAKE and cSHAKE. */
#ifndef MONTE_CARLO_H
#define MONTE_CARLO_H

#include <trellium/sha3.h>

/* Hashes each output again, as the protocol_chain in `before` says, and leaves in `after` the one to go on
 * with. `message` starts the chain and is overwritten. `digest` has room for the longest output. */
trellium_status monte_carlo(const trellium_sha3 *function, const uint8_t *before, size_t before_length,
                            uint8_t *message, size_t message_length, uint8_t *after, size_t after_length,
                            uint8_t *digest, size_t digest_length);

#endif
