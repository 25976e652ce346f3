// A W25Q128JV as it leaves the factory, with only Fast Read Dual I/O. It notes any other use of its pins.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

class FlashChip {
  public:
    uint8_t *bytes() {
        return array.data();
    }

    void program(const uint8_t *image, uint64_t length) {
        std::fill(array.begin(), array.end(), ERASED);
        std::copy_n(image, std::min<uint64_t>(length, array.size()), array.begin());
    }

    const char *misuse() const {
        return first_misuse;
    }

    // IO1 and IO0. Nothing may depend on them while the chip does not drive them.
    unsigned output() const {
        if (clocks < DATA) {
            return 0b10;
        }
        uint64_t pairs = clocks - DATA;
        return array[(address + pairs / 4) % array.size()] >> (6 - 2 * (pairs % 4)) & 0b11;
    }

    // A cycle of the FPGA. With `clocked`, the chip's clock rises in its middle and falls at its end.
    void step(bool selected, bool clocked, bool driven, unsigned pins) {
        // The chip lets go of the pins only some time after it is deselected.
        require(!(driven && clocks >= DATA), "the FPGA and the flash drove a pin at once");
        if (!selected) {
            clocks = command = address = mode = 0;
        } else if (clocked) {
            require(driven || clocks >= IGNORED_MODE_BITS, "the flash read a pin that nothing drove");
            require(!driven || clocks != DATA - 1, "the FPGA drove a pin until the flash began to");
            shift_in(pins);
            clocks++;
            require(clocks != ADDRESS || command == FAST_READ_DUAL_IO, "the flash got an unknown command");
            require(clocks != IGNORED_MODE_BITS || mode == 0xf, "the flash's mode byte was not Fxh");
        }
    }

  private:
    // The clock at which each part of the command begins.
    enum { ADDRESS = 8, MODE = 20, IGNORED_MODE_BITS = 22, DATA = 24 };
    static constexpr uint8_t FAST_READ_DUAL_IO = 0xbb, ERASED = 0xff;

    std::vector<uint8_t> array = std::vector<uint8_t>(16 << 20, ERASED);
    uint64_t clocks = 0;
    uint32_t command = 0, address = 0, mode = 0;
    const char *first_misuse = nullptr;

    void shift_in(unsigned pins) {
        if (clocks < ADDRESS) {
            command = command << 1 | (pins & 1);
        } else if (clocks < MODE) {
            address = address << 2 | pins;
        } else if (clocks < IGNORED_MODE_BITS) {
            mode = mode << 2 | pins;
        }
    }

    void require(bool condition, const char *otherwise) {
        if (!condition && !first_misuse) {
            first_misuse = otherwise;
        }
    }
};
