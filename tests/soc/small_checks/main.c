/* Checks of the small SoC, run on its CPU. The UART names one by its place, and gets "ok" or what failed. */
#include <string.h>
#include <trellium/sha3.h>

#include "cpu.h"
#include "uart.h"

#define EXPECT(condition)                                                                                    \
    if (!(condition)) {                                                                                      \
        return #condition;                                                                                   \
    }

#define ROM_END (SOC_ROM_BASE + SOC_ROM_SIZE)
#define RAM_END (SOC_SRAM_BASE + SOC_SRAM_SIZE)

static uint8_t input[200], expected[32], digest[32];

int randombytes(uint8_t *output, size_t length) {
    (void)output;
    (void)length;
    return -1;
}

/* Hides an address from the compiler, since 0 is a real one here. */
static void *at(uint32_t address) {
    __asm__("" : "+r"(address));
    return (void *)address;
}

static trellium_status hash(const void *data, size_t length, void *output) {
    return trellium_sha3_digest(&trellium_sha3_256, data, length, output, sizeof digest);
}

/* The test fills the ROM's last kilobyte so that each word holds its address times this. */
#define PATTERN 0x9e3779b1u

static const char *flash_reads(void) {
    uint32_t first = *(volatile uint32_t *)at(SOC_ROM_BASE);
    for (uint32_t stride = 4; stride <= 20; stride += 4) {
        for (uint32_t address = ROM_END - 1024; address < ROM_END; address += stride) {
            EXPECT(*(volatile uint32_t *)at(address) == address * PATTERN);
        }
    }
    /* The chip reads on past the window. */
    EXPECT(*(volatile uint32_t *)at(ROM_END - 4) != first && *(volatile uint32_t *)at(SOC_ROM_BASE) == first);
    return NULL;
}

static const char *dma_from_flash(void) {
    for (uint32_t gap = 0; gap < 4; gap++) {
        const uint8_t *in_flash = at(ROM_END - sizeof input - gap);
        memcpy(input, in_flash, sizeof input);
        EXPECT(hash(input, sizeof input, expected) == TRELLIUM_OK);
        EXPECT(hash(in_flash, sizeof input, digest) == TRELLIUM_OK);
        EXPECT(memcmp(digest, expected, sizeof digest) == 0);
    }
    return NULL;
}

static const char *bus_errors(void) {
    const uint32_t holes[] = {RAM_END - 16, RAM_END, SOC_TRELLIUM_BASE, SOC_UART_RXTX};
    for (size_t i = 0; i < sizeof holes / sizeof *holes; i++) {
        EXPECT(hash(at(holes[i]), 32, digest) == TRELLIUM_BUS_ERROR);
    }
    /* To the CPU these are other names for `input`. The DMA must neither read nor write it by them. */
    for (uint32_t bit = 1u << 20; bit; bit <<= 1) {
        memset(input, 0xa5, sizeof input);
        EXPECT(hash(at((uintptr_t)input | bit), 32, digest) == TRELLIUM_BUS_ERROR);
        EXPECT(trellium_sha3_digest_start(&trellium_sha3_256, NULL, 0, at((uintptr_t)input | bit), 32) ==
               TRELLIUM_OK);
        while (!trellium_done()) {
        }
        EXPECT(input[0] == 0xa5 && trellium_finish() == TRELLIUM_BUS_ERROR);
    }
    EXPECT(hash(input, 32, at(ROM_END - 32)) == TRELLIUM_BUS_ERROR);
    EXPECT(hash(input, 32, digest) == TRELLIUM_OK);
    return NULL;
}

/* Each abort withdraws the DMA's request at another point of a read from the flash. */
static const char *aborts(void) {
    const uint8_t *in_flash = at(ROM_END - sizeof input);
    EXPECT(hash(in_flash, sizeof input, expected) == TRELLIUM_OK);
    for (uint32_t delay = 0; delay < 24; delay++) {
        while (!trellium_wiped()) {
        }
        EXPECT(trellium_sha3_digest_start(&trellium_sha3_256, in_flash, sizeof input, digest, 32) ==
               TRELLIUM_OK);
        for (volatile uint32_t left = delay; left; left--) {
        }
        trellium_abort();
        EXPECT(trellium_finish() == TRELLIUM_ABORTED);
        EXPECT(hash(in_flash, sizeof input, digest) == TRELLIUM_OK);
        EXPECT(memcmp(digest, expected, sizeof digest) == 0);
    }
    return NULL;
}

static const char *arithmetic(void) {
    volatile uint32_t a = 0xfedcba98, b = 0x12345;
    EXPECT(a * b == 0xfedcba98 * 0x12345u && a / b == 0xfedcba98 / 0x12345 && a % b == 0xfedcba98 % 0x12345);
    return NULL;
}

/* The counter and the UART run on one clock, and a byte has ten bits. */
static const char *cycle_counter(void) {
    uart_read();
    uint32_t started = cpu_cycles();
    for (int i = 0; i < 10; i++) {
        uart_read();
    }
    uint32_t cycles = cpu_cycles() - started;
    EXPECT(cycles > 2350 && cycles < 2450);
    return NULL;
}

static const char *illegal_instruction(void) {
    __asm__ volatile(".word 0");
    return "the CPU went on";
}

static const char *(*const checks[])(void) = {
    flash_reads, dma_from_flash, bus_errors, aborts, arithmetic, cycle_counter, illegal_instruction,
};

int main(void) {
    const char *failure = checks[uart_read()]();
    for (const char *text = failure ? failure : "ok"; *text; text++) {
        uart_write((uint8_t)*text);
    }
    uart_write('\n');
    return 0;
}
