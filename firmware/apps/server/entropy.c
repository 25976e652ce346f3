#include "entropy.h"

#include <string.h>
#include <trellium/core.h>

static uint8_t *supply;
static size_t available;

void entropy_supply(uint8_t *bytes, size_t length) {
    if (available) {
        trellium_wipe(supply, available);
    }
    supply = bytes;
    available = length;
}

int randombytes(uint8_t *output, size_t length) {
    if (length > available) {
        return -1;
    }
    memcpy(output, supply, length);
    trellium_wipe(supply, length);
    supply += length;
    available -= length;
    return 0;
}
