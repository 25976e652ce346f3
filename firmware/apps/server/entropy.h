/* The server's randombytes: the generator, unless a job of a known-answer test brings its own bytes. */
#ifndef ENTROPY_H
#define ENTROPY_H

#include <stddef.h>
#include <stdint.h>

/* Serves these bytes, each once, or the generator's if there are none. Wipes what was left of the last. */
void entropy_replay(uint8_t *bytes, size_t length);

#endif
