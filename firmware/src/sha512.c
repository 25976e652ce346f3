#include "sha512.h"

#include <trellium/sha512_constants.h>

enum { BLOCK_WORDS = 16, BLOCK_BYTES = 8 * BLOCK_WORDS, LENGTH_BYTES = 16, ROUNDS = 80 };

#define ROTATED(x, n) ((x) >> (n) | (x) << (64 - (n)))

typedef struct {
    uint64_t *digest, block[BLOCK_WORDS];
    size_t length;
} message;

/* Section 6.4.2, with the schedule kept in the block. */
static void compress(uint64_t *digest, uint64_t *w) {
    static const uint64_t constants[ROUNDS] = {TRELLIUM_SHA512_ROUND_CONSTANTS};
    uint64_t a = digest[0], b = digest[1], c = digest[2], d = digest[3];
    uint64_t e = digest[4], f = digest[5], g = digest[6], h = digest[7];
    for (size_t t = 0; t < ROUNDS; t++) {
        if (t >= BLOCK_WORDS) {
            uint64_t x = w[(t - 15) % BLOCK_WORDS], y = w[(t - 2) % BLOCK_WORDS];
            w[t % BLOCK_WORDS] += (ROTATED(x, 1) ^ ROTATED(x, 8) ^ x >> 7) + w[(t - 7) % BLOCK_WORDS] +
                                  (ROTATED(y, 19) ^ ROTATED(y, 61) ^ y >> 6);
        }
        uint64_t first = h + (ROTATED(e, 14) ^ ROTATED(e, 18) ^ ROTATED(e, 41)) + ((e & f) ^ (~e & g)) +
                         constants[t] + w[t % BLOCK_WORDS];
        uint64_t second = (ROTATED(a, 28) ^ ROTATED(a, 34) ^ ROTATED(a, 39)) + ((a & b) ^ (c & (a ^ b)));
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    digest[0] += a, digest[1] += b, digest[2] += c, digest[3] += d;
    digest[4] += e, digest[5] += f, digest[6] += g, digest[7] += h;
}

static void append(message *m, uint8_t byte) {
    uint64_t *word = &m->block[m->length / 8 % BLOCK_WORDS];
    *word = *word << 8 | byte;
    if (++m->length % BLOCK_BYTES == 0) {
        compress(m->digest, m->block);
    }
}

void trellium_sha512(const trellium_buffer *parts, size_t count, uint64_t digest[SHA512_WORDS]) {
    static const uint64_t first[SHA512_WORDS] = {TRELLIUM_SHA512_FIRST_DIGEST};
    __builtin_memcpy(digest, first, sizeof first);
    message m = {.digest = digest};
    for (const trellium_buffer *part = parts; part < parts + count; part++) {
        for (size_t i = 0; i < part->length; i++) {
            append(&m, ((const uint8_t *)part->data)[i]);
        }
    }
    uint64_t bits = 8 * (uint64_t)m.length;
    append(&m, 0x80);
    while (m.length % BLOCK_BYTES != BLOCK_BYTES - LENGTH_BYTES) {
        append(&m, 0);
    }
    m.block[BLOCK_WORDS - 2] = 0;
    m.block[BLOCK_WORDS - 1] = bits;
    compress(digest, m.block);
    trellium_wipe(&m, sizeof m);
}
