#include "session.h"

#include <string.h>
#include <trellium/programs.h>
#include <trellium/random.h>

#include "arena.h"
#include "calls.h"
#include "jobs.h"

enum { REQUEST_BYTES = FRAME_HEADER_BYTES + sizeof(protocol_span) };

/* A reset ends the session, so that the host never takes a cleared arena for a result. */
static bool is_open;
static uint8_t last_header[FRAME_HEADER_BYTES], last_reply;

static void close_session(protocol_span used) {
    trellium_wipe(arena_at(used), used.length);
    calls_forget();
    trellium_random_forget();
    is_open = false;
}

static void append(frame *reply, const void *data, size_t length) {
    memcpy(reply->bytes + reply->length, data, length);
    reply->length += length;
}

/* The host knows its own session's reply by the token, and all that follows is its own too. */
static void open_session(frame *message, size_t token_length) {
    if (is_open) {
        close_session((protocol_span){0, arena_size()});
    }
    is_open = true;
    const uint32_t hello[] = {PROTOCOL_VERSION, TRELLIUM_PROGRAMS_IDENTITY, (uintptr_t)free_ram_start,
                              arena_size()};
    uint8_t token[PROTOCOL_TOKEN_BYTES];
    memcpy(token, message->bytes + REQUEST_BYTES, sizeof token);
    append(message, hello, sizeof hello);
    append(message, token, token_length);
}

/* Returns false, having done nothing, if the request is malformed. */
static bool obey(frame *message, size_t length, bool repeated) {
    protocol_span span;
    memcpy(&span, message->bytes + FRAME_HEADER_BYTES, sizeof span);
    const uint8_t command = message->bytes[FRAME_CODE], *data = message->bytes + REQUEST_BYTES;
    bool has_data = command == PROTOCOL_COMMAND_HELLO || command == PROTOCOL_COMMAND_WRITE ||
                    command == PROTOCOL_COMMAND_SEED;
    if (!span_ends_by(span, arena_size()) || length != REQUEST_BYTES + (has_data ? span.length : 0)) {
        return false;
    }
    switch (command) {
    case PROTOCOL_COMMAND_HELLO:
        if (span.length > PROTOCOL_TOKEN_BYTES) {
            return false;
        }
        open_session(message, span.length);
        return true;
    case PROTOCOL_COMMAND_WRITE:
        memcpy(arena_at(span), data, span.length);
        return true;
    case PROTOCOL_COMMAND_READ:
        if (span.length > PROTOCOL_MAX_DATA_BYTES) {
            return false;
        }
        append(message, arena_at(span), span.length);
        return true;
    case PROTOCOL_COMMAND_CLEAR:
        trellium_wipe(arena_at(span), span.length);
        return true;
    /* Only these two would have another effect the second time. */
    case PROTOCOL_COMMAND_RUN:
        return repeated ? last_reply == PROTOCOL_REPLY_OK : jobs_run(span);
    case PROTOCOL_COMMAND_SEED:
        /* After any other error the generator is unseeded, and the jobs that need it say so. */
        return repeated ? last_reply == PROTOCOL_REPLY_OK
                        : trellium_random_seed(data, span.length) != TRELLIUM_BAD_LENGTH;
    case PROTOCOL_COMMAND_CLOSE:
        close_session(span);
        return true;
    default:
        return false;
    }
}

void session_answer(frame *message) {
    size_t length = message->length;
    message->length = FRAME_HEADER_BYTES;
    bool repeated = memcmp(last_header, message->bytes, sizeof last_header) == 0;
    memcpy(last_header, message->bytes, sizeof last_header);
    if (is_open || message->bytes[FRAME_CODE] == PROTOCOL_COMMAND_HELLO) {
        last_reply = obey(message, length, repeated) ? PROTOCOL_REPLY_OK : PROTOCOL_REPLY_BAD_REQUEST;
    } else {
        last_reply = PROTOCOL_REPLY_NO_SESSION;
    }
    message->bytes[FRAME_CODE] = last_reply;
}
