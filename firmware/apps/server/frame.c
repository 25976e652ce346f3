#include "frame.h"

#include <string.h>
#include <trellium/core.h>

#include "uart.h"

#define COBS_LONGEST_BLOCK 0xff

#define CRC_BIT(crc) ((crc) >> 1 ^ ((crc) & 1 ? 0xedb88320u : 0))
#define CRC_NIBBLE(n) CRC_BIT(CRC_BIT(CRC_BIT(CRC_BIT(n))))
#define CRC_ROW(n) CRC_NIBBLE(n), CRC_NIBBLE(n + 1), CRC_NIBBLE(n + 2), CRC_NIBBLE(n + 3)

static uint32_t crc32(const uint8_t *bytes, size_t length) {
    static const uint32_t table[] = {CRC_ROW(0u), CRC_ROW(4u), CRC_ROW(8u), CRC_ROW(12u)};
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

/* Reads up to the next delimiter whatever comes, so that one bad frame does not spoil the next. The slowest
 * board has about 50 instructions for each byte, and no queue. */
static bool decode(frame *message) {
    uint8_t *next = message->bytes, *const end = next + sizeof message->bytes;
    unsigned block, byte;
    while ((block = uart_read()) == 0) {
    }
    unsigned left = block - 1;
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
        if (next == end) {
            fits = false;
        } else {
            *next++ = (uint8_t)byte;
        }
    }
    message->received = (uint16_t)(next - message->bytes);
    return fits && left == 0;
}

bool frame_receive(frame *message) {
    if (!decode(message) || message->received < FRAME_HEADER_BYTES + FRAME_CRC_BYTES) {
        return false;
    }
    message->length = message->received - FRAME_CRC_BYTES;
    uint32_t crc;
    memcpy(&crc, message->bytes + message->length, sizeof crc);
    return crc == crc32(message->bytes, message->length);
}

void frame_reply(frame *message) {
    uint32_t crc = crc32(message->bytes, message->length);
    memcpy(message->bytes + message->length, &crc, sizeof crc);
    size_t end = message->length + FRAME_CRC_BYTES;
    uart_write(0);
    for (size_t start = 0; start <= end;) {
        size_t run = 0;
        while (start + run < end && message->bytes[start + run] && run < COBS_LONGEST_BLOCK - 1) {
            run++;
        }
        uart_write((uint8_t)(run + 1));
        for (size_t i = 0; i < run; i++) {
            uart_write(message->bytes[start + i]);
        }
        start += run + (run < COBS_LONGEST_BLOCK - 1);
    }
    /* The next request may follow the delimiter at once. */
    trellium_wipe(message->bytes, end > message->received ? end : message->received);
    uart_write(0);
}
