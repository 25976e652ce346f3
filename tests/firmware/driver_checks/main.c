/* Checks of the driver that need code on the CPU. Reads a check's name, and prints "ok" or what failed. */
#include <string.h>
#include <trellium/ml_kem.h>
#include <trellium/random.h>

#include "checks.h"
#include "cpu.h"
#include "uart.h"

#define SET (&trellium_ml_kem_512)
#define UNMAPPED ((uint8_t *)0x20000000)

static uint8_t ek[TRELLIUM_ML_KEM_512_EK_BYTES], dk[TRELLIUM_ML_KEM_512_DK_BYTES],
    c[TRELLIUM_ML_KEM_512_C_BYTES];
static uint8_t sent[32], received[32], other[32];
static const uint8_t zeros[32];
static const uint8_t seed[64] = {1, 2, 3};

int randombytes(uint8_t *output, size_t length) {
    static uint8_t count;
    memset(output, ++count, length);
    return 0;
}

static trellium_status start_decapsulation(void) {
    memset(received, 0xa5, sizeof received);
    return trellium_ml_kem_decaps_start(SET, WHOLE(dk), WHOLE(c), WHOLE(received));
}

static bool holds(const uint8_t *key, const uint8_t *expected) {
    return memcmp(key, expected, sizeof sent) == 0;
}

static const char *decapsulation_works(void) {
    EXPECT(start_decapsulation() == TRELLIUM_OK && trellium_finish() == TRELLIUM_OK);
    EXPECT(holds(received, sent) && !holds(sent, zeros));
    return NULL;
}

static const char *halves(void) {
    EXPECT(trellium_ml_kem_keygen_start(SET, WHOLE(ek), WHOLE(dk)) == TRELLIUM_OK);
    EXPECT(!trellium_done());
    EXPECT(trellium_finish() == TRELLIUM_OK && trellium_done());
    EXPECT(trellium_ml_kem_encaps_start(SET, WHOLE(ek), WHOLE(c), WHOLE(sent)) == TRELLIUM_OK);
    while (!trellium_done()) {
    }
    EXPECT(trellium_finish() == TRELLIUM_OK);
    EXPECT(trellium_ml_kem_check_public_key_start(SET, ek, 1) == TRELLIUM_BAD_LENGTH);
    EXPECT(trellium_finish() == TRELLIUM_BAD_LENGTH);
    return NULL;
}

static const char *busy(void) {
    EXPECT(start_decapsulation() == TRELLIUM_OK);
    memset(other, 0xa5, sizeof other);
    /* This call's output `c` is the running one's input, and must survive. */
    EXPECT(trellium_ml_kem_encaps(SET, WHOLE(ek), WHOLE(c), WHOLE(other)) == TRELLIUM_BUSY);
    EXPECT(holds(other, zeros));
    while (!trellium_done()) {
    }
    EXPECT(trellium_ml_kem_check_public_key(SET, WHOLE(ek)) == TRELLIUM_BUSY);
    EXPECT(trellium_finish() == TRELLIUM_OK && holds(received, sent));
    return NULL;
}

static const char *abort_early_and_late(void) {
    for (uint32_t wait = 0; wait < 10000; wait = 3 * wait + 100) {
        EXPECT(start_decapsulation() == TRELLIUM_OK);
        for (uint32_t started = cpu_cycles(); cpu_cycles() - started < wait;) {
        }
        trellium_abort();
        EXPECT(trellium_done() && holds(received, zeros) && trellium_finish() == TRELLIUM_ABORTED);
    }
    EXPECT(start_decapsulation() == TRELLIUM_OK);
    while (!trellium_done()) {
    }
    trellium_abort();
    EXPECT(holds(received, zeros) && trellium_finish() == TRELLIUM_ABORTED);
    trellium_abort();
    return NULL;
}

static const char *generator(void) {
    EXPECT(trellium_random_seed(seed, 31) == TRELLIUM_BAD_LENGTH);
    EXPECT(trellium_random_bytes(WHOLE(other)) == TRELLIUM_NO_ENTROPY);
    uint8_t first[sizeof other];
    EXPECT(trellium_random_seed(WHOLE(seed)) == TRELLIUM_OK &&
           trellium_random_bytes(WHOLE(first)) == TRELLIUM_OK);
    trellium_random_forget();
    EXPECT(trellium_random_seed(WHOLE(seed)) == TRELLIUM_OK);
    /* Calls that find the core busy leave the generator as it was. */
    EXPECT(start_decapsulation() == TRELLIUM_OK);
    memset(other, 0xa5, sizeof other);
    EXPECT(trellium_random_bytes(WHOLE(other)) == TRELLIUM_BUSY && holds(other, zeros));
    EXPECT(trellium_random_seed(WHOLE(seed)) == TRELLIUM_BUSY && trellium_finish() == TRELLIUM_OK);
    EXPECT(trellium_random_bytes(WHOLE(other)) == TRELLIUM_OK && holds(other, first) && !holds(first, zeros));
    /* Any other failure leaves it unseeded. */
    EXPECT(trellium_random_seed(UNMAPPED, 32) == TRELLIUM_BUS_ERROR);
    EXPECT(trellium_random_bytes(WHOLE(other)) == TRELLIUM_NO_ENTROPY && holds(other, zeros));
    return NULL;
}

#if !SOC_TRIMMED_CPU
static volatile unsigned interrupts;

__attribute__((interrupt, aligned(4))) static void on_interrupt(void) {
    trellium_acknowledge();
    /* The line takes a few cycles to fall. */
    for (uint32_t pending = 1; pending;) {
        __asm__ volatile("csrr %0, 0xfc0" : "=r"(pending));
    }
    interrupts++;
}

static const char *interrupt(void) {
    enum { EXTERNAL_INTERRUPTS = 1 << 11, INTERRUPTS_ON = 1 << 3 };
    __asm__ volatile("csrw mtvec, %0" : : "r"(on_interrupt));
    __asm__ volatile("csrw 0xbc0, %0" : : "r"(1 << SOC_TRELLIUM_INTERRUPT));
    __asm__ volatile("csrw mie, %0" : : "r"(EXTERNAL_INTERRUPTS));
    __asm__ volatile("csrs mstatus, %0" : : "r"(INTERRUPTS_ON));

    EXPECT(start_decapsulation() == TRELLIUM_OK && trellium_finish() == TRELLIUM_OK && interrupts == 0);
    trellium_enable_interrupt(true);
    EXPECT(start_decapsulation() == TRELLIUM_OK && interrupts == 0);
    while (!interrupts) {
        __asm__ volatile("wfi");
    }
    EXPECT(trellium_done() && trellium_finish() == TRELLIUM_OK && holds(received, sent));
    EXPECT(interrupts == 1);
    trellium_enable_interrupt(false);
    return NULL;
}

static const char *cached_output(void) {
    EXPECT(start_decapsulation() == TRELLIUM_OK);
    /* Reading the output keeps its old bytes in the cache for as long as the core runs. */
    while (!trellium_done()) {
        EXPECT(((volatile uint8_t *)received)[0] == 0xa5 && ((volatile uint8_t *)received)[31] == 0xa5);
    }
    EXPECT(trellium_finish() == TRELLIUM_OK && holds(received, sent));
    return NULL;
}
#endif

static const char *bus_errors(void) {
    const uint8_t *const bad_inputs[] = {UNMAPPED, (uint8_t *)SOC_TRELLIUM_BASE,
                                         (uint8_t *)(SOC_SRAM_BASE + SOC_SRAM_SIZE - 20)};
    for (size_t i = 0; i < sizeof bad_inputs / sizeof *bad_inputs; i++) {
        memset(received, 0xa5, sizeof received);
        EXPECT(trellium_ml_kem_decaps(SET, WHOLE(dk), bad_inputs[i], sizeof c, WHOLE(received)) ==
               TRELLIUM_BUS_ERROR);
        EXPECT(holds(received, zeros));
    }
    uint8_t *in_rom = (uint8_t *)(SOC_ROM_BASE + SOC_ROM_SIZE / 2);
    EXPECT(trellium_ml_kem_decaps(SET, WHOLE(dk), WHOLE(c), in_rom, sizeof received) == TRELLIUM_BUS_ERROR);
    return NULL;
}

#define CHECK(function) {#function "\n", sizeof #function, function}

static const struct {
    const char *line;
    size_t length;
    const char *(*run)(void);
} checks[] = {CHECK(halves),      CHECK(busy),           CHECK(abort_early_and_late),
              CHECK(bus_errors),  CHECK(signing_halves), CHECK(open_hash),
              CHECK(pqclean_kem), CHECK(pqclean_sign),   CHECK(generator),
#if !SOC_TRIMMED_CPU
              CHECK(interrupt),   CHECK(cached_output)
#endif
};

static const char *run_named_check(void) {
    char line[32] = {0};
    for (size_t i = 0; i < sizeof line && (line[i] = (char)uart_read()) != '\n'; i++) {
    }
    EXPECT(trellium_ml_kem_keygen_derand(SET, WHOLE(seed), WHOLE(ek), WHOLE(dk)) == TRELLIUM_OK);
    EXPECT(trellium_ml_kem_encaps(SET, WHOLE(ek), WHOLE(c), WHOLE(sent)) == TRELLIUM_OK);
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        if (memcmp(line, checks[i].line, checks[i].length) == 0) {
            const char *failure = checks[i].run();
            return failure ? failure : decapsulation_works();
        }
    }
    return "no such check";
}

int main(void) {
    const char *failure = run_named_check();
    for (const char *text = failure ? failure : "ok"; *text; text++) {
        uart_write((uint8_t)*text);
    }
    uart_write('\n');
    return 0;
}
