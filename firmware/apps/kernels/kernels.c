#include "kernels.h"

#define UNROLLED _Pragma("GCC unroll 25")

static inline uint64_t rotate(uint64_t lane, unsigned amount) {
    return lane << amount % 64 | lane >> -amount % 64;
}

/* FIPS 202, section 3.2. Once unrolled, every index and rotation is a constant. */
void keccak_permute(uint64_t *state, const uint64_t *round_constants) {
    for (unsigned round = 0; round < KECCAK_ROUNDS; round++) {
        uint64_t parity[5], moved[KECCAK_LANES];
        UNROLLED
        for (unsigned x = 0; x < 5; x++) {
            parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
        }
        moved[0] = state[0] ^ parity[4] ^ rotate(parity[1], 1);
        unsigned x = 1, y = 0;
        UNROLLED
        for (unsigned t = 0; t < KECCAK_LANES - 1; t++) {
            uint64_t lane = state[x + 5 * y] ^ parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1);
            unsigned row = (2 * x + 3 * y) % 5;
            x = y;
            y = row;
            moved[x + 5 * y] = rotate(lane, (t + 1) * (t + 2) / 2);
        }
        UNROLLED
        for (unsigned i = 0; i < KECCAK_LANES; i++) {
            state[i] = moved[i] ^ (~moved[i - i % 5 + (i + 1) % 5] & moved[i - i % 5 + (i + 2) % 5]);
        }
        state[0] ^= round_constants[round];
    }
}

static inline uint32_t reduce_once(uint32_t value, uint32_t q) {
    uint32_t less = value - q;
    return less + (q & -(less >> 31));
}

/* FIPS 204, Algorithm 41, with Montgomery's reduction. */
void transform(uint16_t *f, const uint16_t *twiddles, uint32_t n, uint32_t q, uint32_t inverse) {
    for (uint32_t length = n / 2; length; length /= 2) {
        for (uint16_t *block = f; block < f + n; block += 2 * length) {
            uint32_t twiddle = *++twiddles;
            for (uint16_t *low = block; low < block + length; low++) {
                uint32_t product = twiddle * low[length];
                uint32_t t = reduce_once((product + (uint16_t)(product * inverse) * q) >> 16, q);
                low[length] = (uint16_t)reduce_once(*low + q - t, q);
                *low = (uint16_t)reduce_once(*low + t, q);
            }
        }
    }
}
