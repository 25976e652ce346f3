/* The server's randombytes: bytes from the host's operating system, each used once. */
#ifndef ENTROPY_H
#define ENTROPY_H

#include <stddef.h>
#include <stdint.h>

/* Makes these bytes the supply, and wipes what was left of the last one. */
void entropy_supply(uint8_t *bytes, size_t length);

#endif
