/* What the core spends its time on, in plain C. These are benchmarks, and no part of the library. */
#ifndef KERNELS_H
#define KERNELS_H

#include <stdint.h>

enum { KECCAK_LANES = 25, KECCAK_ROUNDS = 24 };

void keccak_permute(uint64_t *state, const uint64_t *round_constants);

/* For a q below 2^14. The twiddles are in the order of their use, times 2^16, and `inverse` is -1 / q modulo
 * 2^16. */
void transform(uint16_t *f, const uint16_t *twiddles, uint32_t n, uint32_t q, uint32_t inverse);

#endif
