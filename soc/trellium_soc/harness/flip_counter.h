// Counts how often the bits of the core's registers change, in each of its modules.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "verilated.h"
#include "verilated_syms.h"

struct FlipCounter {
    struct Module {
        const char *name;
        uint64_t flips;
    };
    struct Piece {
        const uint8_t *live;
        size_t bytes, module;
        uint64_t last;

        uint64_t read() const {
            uint64_t value = 0;
            std::memcpy(&value, live, bytes);
            return value;
        }
    };

    std::vector<Module> modules;
    std::vector<Piece> pieces;

    // The registers are the variables that the build has made public.
    void start(VerilatedContext &context) {
        modules.clear();
        pieces.clear();
        for (auto &[name, scope] : *context.scopeNameMap()) {
            if (!std::strstr(name, ".core") || !scope->varsp()) {
                continue;
            }
            for (auto &[_, variable] : *scope->varsp()) {
                for (size_t at = 0; at < variable.entSize(); at += sizeof(uint64_t)) {
                    Piece piece{static_cast<const uint8_t *>(variable.datap()) + at,
                                std::min<size_t>(sizeof(uint64_t), variable.entSize() - at), modules.size(),
                                0};
                    piece.last = piece.read();
                    pieces.push_back(piece);
                }
            }
            modules.push_back({name, 0});
        }
    }

    void step(bool counted) {
        for (Piece &piece : pieces) {
            uint64_t value = piece.read();
            if (value != piece.last && counted) {
                modules[piece.module].flips += __builtin_popcountll(value ^ piece.last);
            }
            piece.last = value;
        }
    }
};
