/* A host's requests, from its HELLO to its CLOSE. docs/command-line.md describes the protocol. */
#ifndef SESSION_H
#define SESSION_H

#include "frame.h"

/* Does what a request asks, and puts the reply in its place. */
void session_answer(frame *message);

#endif
