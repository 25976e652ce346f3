/* A random generator on the core's SHAKE256, fit to be a port's randombytes. It is not one of SP 800-90A's.
 *
 * Where the port names an entropy source, the generator seeds itself from it, and every call fails once the
 * source has failed a health test. Any error but TRELLIUM_BUSY and TRELLIUM_BAD_LENGTH leaves the generator
 * unseeded, as a reset does. */
#ifndef TRELLIUM_RANDOM_H
#define TRELLIUM_RANDOM_H

#include <trellium/core.h>

#define TRELLIUM_RANDOM_SEED_BYTES 32

/* Mixes in at least TRELLIUM_RANDOM_SEED_BYTES, beside all that the generator has had. With no source, the
 * first seed must be secret and hold 256 bits of entropy. */
TRELLIUM_MUST_CHECK trellium_status trellium_random_seed(const uint8_t *seed, size_t length);

/* What is left of the state says nothing of any output. Unseeded, it gives
 * TRELLIUM_NO_ENTROPY. On an error the output is zeroed. */
TRELLIUM_MUST_CHECK trellium_status trellium_random_bytes(uint8_t *output, size_t length);

/* Wipes the state. The next call draws on the source afresh. */
void trellium_random_forget(void);

#endif
