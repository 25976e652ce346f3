// The core alone, on a memory that can be slow, fail, or change what has been read. See bench.py.
#include <cstdint>
#include <cstring>

#include "Vtrellium.h"
#include "Vtrellium__Syms.h"

namespace {
constexpr uint32_t MEMORY_BYTES = 1 << 20;
constexpr uint32_t TRACE_CYCLES = 1 << 20;
constexpr unsigned BUS_BYTES = sizeof(Vtrellium::dma___05Fdat_r);

struct Bench {
    // Shared with Python.
    uint32_t wait_percent, fail_at_beat, scramble_from, random, beats, traced;
    uint64_t bus_digest;
    uint8_t memory[MEMORY_BYTES], reads[MEMORY_BYTES], writes[MEMORY_BYTES];
    uint16_t trace[TRACE_CYCLES];
    // Ours.
    Vtrellium *core;
    bool primed;
};

uint32_t next_random(Bench &b) {
    b.random = b.random * 1664525 + 1013904223;
    return b.random >> 8;
}

// Answers a burst's first beat a cycle late and the others at once, as a block RAM does.
void answer(Bench &b) {
    Vtrellium &c = *b.core;
    c.dma___05Fack = c.dma___05Ferr = 0;
    c.dma___05Fdat_r = 0xdeadbeef;
    bool asked = c.dma___05Fcyc && c.dma___05Fstb, primed = b.primed;
    b.primed = asked;
    if (!asked || !primed || next_random(b) % 100 < b.wait_percent) {
        return;
    }
    b.primed = c.dma___05Fcti == 2;
    uint64_t address = uint64_t{c.dma___05Fadr} * BUS_BYTES;
    b.bus_digest =
        b.bus_digest * 1000003 + (address << 32 | b.traced << 9 | c.dma___05Fwe << 8 | c.dma___05Fsel);
    if (++b.beats == b.fail_at_beat || address >= MEMORY_BYTES) {
        c.dma___05Ferr = 1;
        return;
    }
    c.dma___05Fack = 1;
    std::memcpy(&c.dma___05Fdat_r, b.memory + address, BUS_BYTES);
    for (unsigned k = 0; k < BUS_BYTES; k++) {
        uint8_t data = c.dma___05Fdat_w >> 8 * k;
        if (!(c.dma___05Fsel >> k & 1)) {
            // An unselected byte that carries something counts as a stray write.
            b.writes[address + k] += c.dma___05Fwe && data;
        } else if (c.dma___05Fwe) {
            b.memory[address + k] = data;
            b.writes[address + k]++;
        } else {
            b.reads[address + k]++;
            b.memory[address + k] ^= address >= b.scramble_from ? 0x5a : 0;
        }
    }
}

void tick(Bench &b) {
    Vtrellium &c = *b.core;
    answer(b);
    c.clk = 0;
    c.eval();
    c.clk = 1;
    c.eval();
    b.trace[b.traced++ % TRACE_CYCLES] = c.activity;
}
} // namespace

#pragma GCC visibility push(default)
extern "C" {
Bench *bench_new() {
    Bench *b = new Bench{};
    b->core = new Vtrellium;
    return b;
}

void bench_reset(Bench *b) {
    b->core->rst = 1;
    tick(*b);
    b->core->rst = 0;
}

// Stops early on the interrupt, if asked to. Returns the interrupt.
int bench_run(Bench *b, uint32_t cycles, int until_interrupt) {
    while (cycles-- && !(until_interrupt && b->core->irq)) {
        tick(*b);
    }
    return b->core->irq;
}

uint32_t bench_access(Bench *b, uint32_t address, int write, uint32_t data) {
    Vtrellium &c = *b->core;
    c.bus___05Fcyc = c.bus___05Fstb = 1;
    c.bus___05Fsel = 15;
    c.bus___05Fwe = write;
    c.bus___05Fadr = address / 4;
    c.bus___05Fdat_w = data;
    do {
        tick(*b);
    } while (!c.bus___05Fack);
    data = c.bus___05Fdat_r;
    tick(*b);
    c.bus___05Fcyc = c.bus___05Fstb = 0;
    tick(*b);
    return data;
}

// Every register, wire and RAM of the simulation.
const void *bench_state(Bench *b, uint32_t *size) {
    *size = sizeof(Vtrellium__Syms);
    return b->core->rootp->vlSymsp;
}
}
