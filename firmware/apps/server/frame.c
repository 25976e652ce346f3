#include "frame.h"

#include <trellium/core.h>

#include "uart.h"

#define COBS_LONGEST_BLOCK 0xff

#define CRC_BIT(crc) ((crc) >> 1 ^ ((crc) & 1 ? 0xedb88320u : 0))
#define CRC_NIBBLE(n) CRC_BIT(CRC_BIT(CRC_BIT(CRC_BIT(n))))
#define CRC_ROW(n) CRC_NIBBLE(n), CRC_NIBBLE(n + 1), CRC_NIBBLE(n + 2), CRC_NIBBLE(n + 3)

/* What any message followed by its own CRC sums to. */
#define CRC_RESIDUE 0xdebb20e3u

/* Each step is taken while a byte is on the wire, so the CRC costs almost no time. */
static inline __attribute__((always_inline)) uint32_t crc_step(uint32_t crc, unsigned byte) {
    static const uint32_t table[] = {CRC_ROW(0u), CRC_ROW(4u), CRC_ROW(8u), CRC_ROW(12u)};
    crc ^= byte;
    crc = crc >> 4 ^ table[crc & 15];
    return crc >> 4 ^ table[crc & 15];
}

/* Reads up to the next delimiter whatever comes, so that one bad frame does not spoil the next. The slowest
 * board has about 50 instructions for each byte, and no queue. */
bool frame_receive(frame *message) {
    uint8_t *next = message->bytes, *const end = next + sizeof message->bytes;
    unsigned block, byte;
    while ((block = uart_read()) == 0) {
    }
    unsigned left = block - 1;
    uint32_t crc = UINT32_MAX;
    bool fits = true;
    while ((byte = uart_read()) != 0) {
        if (left) {
            left--;
        } else {
            bool implies_zero = block != COBS_LONGEST_BLOCK;
            block = byte;
            left = block - 1;
            if (!implies_zero) {
                continue;
            }
            byte = 0;
        }
        crc = crc_step(crc, byte);
        if (next == end) {
            fits = false;
        } else {
            *next++ = (uint8_t)byte;
        }
    }
    message->received = (uint16_t)(next - message->bytes);
    message->length = message->received - FRAME_CRC_BYTES;
    return fits && left == 0 && message->received >= FRAME_HEADER_BYTES + FRAME_CRC_BYTES &&
           crc == CRC_RESIDUE;
}

void frame_reply(frame *message) {
    uint8_t *const crc_at = message->bytes + message->length, *const end = crc_at + FRAME_CRC_BYTES;
    const uint8_t *unsummed = message->bytes;
    uint32_t crc = UINT32_MAX;
    bool has_crc = false;
    uart_write(0);
    for (const uint8_t *next = message->bytes; next <= end;) {
        /* A block starts with the distance to its first zero, which may lie in the CRC. */
        if (!has_crc && crc_at - next < COBS_LONGEST_BLOCK) {
            has_crc = true;
            while (unsummed < crc_at) {
                crc = crc_step(crc, *unsummed++);
            }
            for (size_t i = 0; i < FRAME_CRC_BYTES; i++) {
                crc_at[i] = (uint8_t)(~crc >> 8 * i);
            }
        }
        const uint8_t *const limit = end - next < COBS_LONGEST_BLOCK ? end : next + COBS_LONGEST_BLOCK - 1;
        const uint8_t *stop = next;
        while (stop < limit && *stop) {
            stop++;
        }
        unsigned block = (unsigned)(stop - next) + 1;
        uart_write((uint8_t)block);
        while (next < stop) {
            uart_write(*next++);
            if (unsummed < crc_at) {
                crc = crc_step(crc, *unsummed++);
            }
        }
        next += block != COBS_LONGEST_BLOCK;
    }
    /* The next request may follow the delimiter at once. */
    size_t sent = message->length + FRAME_CRC_BYTES;
    trellium_wipe(message->bytes, sent > message->received ? sent : message->received);
    uart_write(0);
}
