/* Frames on the UART: a message and its CRC-32, COBS-encoded and ended by a zero byte. */
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol.h"

#define FRAME_CRC_BYTES 4

typedef struct {
    size_t length; /* of the message, without the CRC */
    uint8_t bytes[PROTOCOL_MAX_MESSAGE_BYTES + FRAME_CRC_BYTES];
} frame;

/* Waits for a frame. Returns false if it was damaged or too long. */
bool frame_receive(frame *message);
void frame_send(frame *message);

/* Clears all that frame_receive or frame_send put in the buffer. */
void frame_wipe(frame *message);

#endif
