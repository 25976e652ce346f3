/* Answers the host's requests. */
#include "frame.h"
#include "session.h"

int main(void) {
    static frame message;
    for (;;) {
        if (frame_receive(&message)) {
            session_answer(&message);
        } else {
            message.length = FRAME_HEADER_BYTES;
            message.bytes[FRAME_SEQUENCE] = 0;
            message.bytes[FRAME_CODE] = PROTOCOL_REPLY_DAMAGED_FRAME;
        }
        frame_reply(&message);
    }
}
