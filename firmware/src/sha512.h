/* SHA-512 (FIPS 180-4) on the CPU, for the one scheme that needs it. */
#ifndef TRELLIUM_SHA512_H
#define TRELLIUM_SHA512_H

#include <trellium/core.h>

enum { SHA512_WORDS = 8 };

/* The digest of the parts, one after another, as the standard's words. */
void trellium_sha512(const trellium_buffer *parts, size_t count, uint64_t digest[SHA512_WORDS]);

#endif
