// The host's end of a serial line: 8 data bits and a stop bit. Each function is called once a cycle.
#pragma once

#include <cstdint>
#include <deque>

class SerialPort {
  public:
    explicit SerialPort(unsigned cycles_per_bit) : cycles_per_bit(cycles_per_bit) {
    }

    // The line's level. Bytes follow each other with no gap.
    bool transmit(std::deque<uint8_t> &waiting) {
        if (unsent && ++held == cycles_per_bit) {
            held = 0;
            unsent >>= 1;
        }
        if (!unsent && !waiting.empty()) {
            unsent = 1 << STOP_BIT | waiting.front() << 1;
            waiting.pop_front();
        }
        return !unsent || unsent & 1;
    }

    // The byte whose stop bit is now in its middle, or -1.
    int receive(bool level) {
        if (!age && level) {
            return -1;
        }
        unsigned bit = age / cycles_per_bit;
        if (age++ % cycles_per_bit != cycles_per_bit / 2) {
            return -1;
        }
        if (bit == STOP_BIT || (bit == 0 && level)) {
            age = 0;
            return bit == STOP_BIT && level ? received : -1;
        }
        received = received >> 1 | level << 7;
        return -1;
    }

  private:
    static constexpr unsigned STOP_BIT = 9;
    const unsigned cycles_per_bit;
    unsigned unsent = 0, held = 0, age = 0;
    uint8_t received = 0;
};
