/* Runs one kernel on what the UART brings, and sends back its cycles and its result. */
#include <stddef.h>

#include "cpu.h"
#include "kernels.h"
#include "uart.h"

enum { MAX_N = 1024 };

static void receive(void *data, size_t length) {
    for (uint8_t *byte = data; length--; byte++) {
        *byte = uart_read();
    }
}

static void send(const void *data, size_t length) {
    for (const uint8_t *byte = data; length--; byte++) {
        uart_write(*byte);
    }
}

int main(void) {
    static uint64_t state[KECCAK_LANES], round_constants[KECCAK_ROUNDS];
    static uint16_t f[MAX_N], twiddles[MAX_N];
    for (;;) {
        /* An n of 0 asks for the permutation. */
        struct {
            uint32_t n, q, inverse;
        } ring;
        receive(&ring, sizeof ring);
        size_t length = ring.n ? (ring.n < MAX_N ? ring.n : MAX_N) * sizeof *f : sizeof state;
        receive(ring.n ? (void *)twiddles : round_constants, ring.n ? length : sizeof round_constants);
        receive(ring.n ? (void *)f : state, length);
        uint32_t cycles = cpu_cycles();
        if (ring.n) {
            transform(f, twiddles, length / sizeof *f, ring.q, ring.inverse);
        } else {
            keccak_permute(state, round_constants);
        }
        cycles = cpu_cycles() - cycles;
        send(&cycles, sizeof cycles);
        send(ring.n ? (void *)f : state, length);
    }
}
