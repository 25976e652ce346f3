#include "entropy.h"

#include <string.h>
#include <trellium/random.h>

static uint8_t *supply;
static size_t available;

void entropy_replay(uint8_t *bytes, size_t length) {
    if (available) {
        trellium_wipe(supply, available);
    }
    supply = length ? bytes : NULL;
    available = length;
}

int randombytes(uint8_t *output, size_t length) {
    if (!supply) {
        return (int)trellium_random_bytes(output, length);
    }
    if (length > available) {
        return -1;
    }
    memcpy(output, supply, length);
    trellium_wipe(supply, length);
    supply += length;
    available -= length;
    return 0;
}
