/* Answers the host's requests. docs/command-line.md describes the protocol. */
#include <string.h>
#include <trellium/core.h>
#include <trellium/programs.h>

#include "arena.h"
#include "frame.h"
#include "jobs.h"

/* A message starts with a sequence number and a command or reply code. A request then names a span. */
enum { SEQUENCE, CODE, HEADER_BYTES, REQUEST_BYTES = HEADER_BYTES + sizeof(protocol_span) };

static frame request, reply;

static void reply_with(const void *data, size_t length) {
    memcpy(reply.bytes + HEADER_BYTES, data, length);
    reply.length = HEADER_BYTES + length;
}

static bool obey(void) {
    protocol_span span;
    if (request.length < REQUEST_BYTES) {
        return false;
    }
    memcpy(&span, request.bytes + HEADER_BYTES, sizeof span);
    uint8_t command = request.bytes[CODE];
    size_t data_length = command == PROTOCOL_COMMAND_WRITE ? span.length : 0;
    if (!span_ends_by(span, arena_size()) || request.length - REQUEST_BYTES != data_length) {
        return false;
    }
    switch (command) {
    case PROTOCOL_COMMAND_HELLO: {
        const uint32_t hello[] = {PROTOCOL_VERSION, TRELLIUM_PROGRAMS_IDENTITY, (uintptr_t)free_ram_start,
                                  arena_size()};
        reply_with(hello, sizeof hello);
        return true;
    }
    case PROTOCOL_COMMAND_WRITE:
        memcpy(arena_at(span), request.bytes + REQUEST_BYTES, span.length);
        return true;
    case PROTOCOL_COMMAND_READ:
        if (span.length > PROTOCOL_MAX_DATA_BYTES) {
            return false;
        }
        reply_with(arena_at(span), span.length);
        return true;
    case PROTOCOL_COMMAND_CLEAR:
        trellium_wipe(arena_at(span), span.length);
        return true;
    case PROTOCOL_COMMAND_RUN:
        return jobs_run(span);
    default:
        return false;
    }
}

int main(void) {
    for (;;) {
        reply.length = HEADER_BYTES;
        if (frame_receive(&request)) {
            reply.bytes[SEQUENCE] = request.bytes[SEQUENCE];
            reply.bytes[CODE] = obey() ? PROTOCOL_REPLY_OK : PROTOCOL_REPLY_BAD_REQUEST;
        } else {
            reply.bytes[CODE] = PROTOCOL_REPLY_DAMAGED_FRAME;
        }
        frame_wipe(&request);
        frame_send(&reply);
        frame_wipe(&reply);
    }
}
