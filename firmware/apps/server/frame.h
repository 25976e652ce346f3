/* Frames on the UART: a message and its CRC-32, COBS-encoded between zero bytes. */
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol.h"

#define FRAME_CRC_BYTES 4

/* A message starts with a sequence number, and a command or reply code. */
enum { FRAME_SEQUENCE, FRAME_CODE, FRAME_HEADER_BYTES };

/* A request, and then its reply. After their headers, the data of both starts on a word. */
typedef struct {
    size_t length; /* of the message, without the CRC */
    uint16_t received;
    uint8_t bytes[PROTOCOL_MAX_MESSAGE_BYTES + FRAME_CRC_BYTES];
} frame;

/* Waits for a frame. Returns false if it was damaged or too long. */
bool frame_receive(frame *message);

/* Sends the frame, and wipes both it and the one received. */
void frame_reply(frame *message);

#endif
