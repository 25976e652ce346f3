// The simulated SoC as a shared library, for simulator.py: its clock, its UART, its memories and its
// activity. CYCLES_PER_BIT is defined if the UART is a real one, and FLASH_OFFSET if the ROM is in a flash.
#include <cstdint>
#include <deque>
#include <vector>

#include "Vsoc.h"
#include "Vsoc___024root.h"
#include "flash_chip.h"
#include "flip_counter.h"
#include "serial_port.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

#define EXPORT extern "C" __attribute__((visibility("default")))

constexpr int RESET_CYCLES = 8;

struct Simulation {
    VerilatedContext context;
    Vsoc soc{&context};
    uint64_t cycle = 0;
    std::deque<uint8_t> to_soc;
    std::vector<uint8_t> noise;
#ifdef CYCLES_PER_BIT
    SerialPort serial{CYCLES_PER_BIT};
#endif
#ifdef FLASH_OFFSET
    FlashChip flash;
#endif
    bool recording = false;
    std::vector<uint32_t> activity;
    FlipCounter counter;
    uint32_t uncounted = 0;
#if VM_TRACE
    VerilatedVcdC vcd;
#endif

    void set_clock(bool level) {
        soc.clock = level;
        soc.eval();
#if VM_TRACE
        // A clock of 100 MHz, in picoseconds.
        if (vcd.isOpen()) {
            vcd.dump((2 * cycle + level) * 5000);
        }
#endif
    }

    // The first half of a cycle. Returns the byte that the UART sent in it, or -1.
    int exchange_bytes() {
#ifdef CYCLES_PER_BIT
        soc.serial_rx = cycle < BOOT_CYCLES || serial.transmit(to_soc);
        set_clock(false);
        return serial.receive(soc.serial_tx);
#else
        soc.serial_source_ready = 1;
        soc.serial_sink_valid = !to_soc.empty();
        soc.serial_sink_data = to_soc.empty() ? 0 : to_soc.front();
        set_clock(false);
        if (soc.serial_sink_valid && soc.serial_sink_ready) {
            to_soc.pop_front();
        }
        return soc.serial_source_valid ? soc.serial_source_data : -1;
#endif
    }

    int step() {
        soc.noise_present = !noise.empty();
        soc.noise_sample = !noise.empty() && noise[cycle % noise.size()];
#ifdef FLASH_OFFSET
        soc.flash_i = flash.output();
#endif
        int sent = exchange_bytes();
#ifdef FLASH_OFFSET
        flash.step(soc.flash_selected, soc.flash_clocked, soc.flash_drive, soc.flash_o);
#endif
        if (recording) {
            activity.push_back(soc.activity);
        }
        set_clock(true);
        counter.step(!(soc.activity & uncounted));
        cycle++;
        return sent;
    }
};

EXPORT Simulation *simulation_open() {
    auto *simulation = new Simulation;
#if VM_TRACE
    simulation->context.traceEverOn(true);
    simulation->soc.trace(&simulation->vcd, 99);
#endif
    // The cycle of power-on reset, in which the UART would lose a byte.
    simulation->set_clock(false);
    simulation->set_clock(true);
    return simulation;
}

EXPORT void simulation_close(Simulation *simulation) {
    // A model is torn down in the thread's context, which may be that of a later simulation, already freed.
    Verilated::threadContextp(&simulation->context);
    simulation->soc.final();
    delete simulation;
}

EXPORT void *simulation_rom(Simulation *simulation) {
#ifdef FLASH_OFFSET
    return simulation->flash.bytes() + FLASH_OFFSET;
#else
    return &simulation->soc.rootp->soc__DOT__rom[0];
#endif
}

// In a netlist, the RAM is in pieces.
#ifndef NETLIST
EXPORT void *simulation_sram(Simulation *simulation) {
    return &simulation->soc.rootp->soc__DOT__sram[0];
}
#endif

#ifdef FLASH_OFFSET
EXPORT void simulation_program_flash(Simulation *simulation, const uint8_t *image, uint64_t length) {
    simulation->flash.program(image, length);
}
#endif

// The first way in which the SoC broke the flash's protocol, or null.
EXPORT const char *simulation_flash_misuse([[maybe_unused]] Simulation *simulation) {
#ifdef FLASH_OFFSET
    return simulation->flash.misuse();
#else
    return nullptr;
#endif
}

EXPORT void simulation_reset(Simulation *simulation) {
    simulation->soc.reset = 1;
    for (int i = 0; i < RESET_CYCLES; i++) {
        simulation->step();
    }
    simulation->soc.reset = 0;
}

EXPORT void simulation_set_noise(Simulation *simulation, const uint8_t *samples, uint64_t length) {
    simulation->noise.assign(samples, samples + length);
}

EXPORT uint64_t simulation_cycle(Simulation *simulation) {
    return simulation->cycle;
}

EXPORT void simulation_send(Simulation *simulation, const uint8_t *bytes, uint64_t length) {
    simulation->to_soc.insert(simulation->to_soc.end(), bytes, bytes + length);
}

// Runs until the UART sends a byte, and returns it, or for `cycles`, and returns -1.
EXPORT int simulation_run(Simulation *simulation, uint64_t cycles) {
    int sent = -1;
    while (sent < 0 && cycles--) {
        sent = simulation->step();
    }
    return sent;
}

EXPORT void simulation_record(Simulation *simulation) {
    simulation->activity.clear();
    simulation->recording = true;
}

// Ends the recording, which has a word for each cycle since it began.
EXPORT const uint32_t *simulation_recorded(Simulation *simulation) {
    simulation->recording = false;
    return simulation->activity.data();
}

// From now on, but for the cycles whose activity has a bit of `unless`.
EXPORT void simulation_count_flips(Simulation *simulation, uint32_t unless) {
    simulation->counter.start(simulation->context);
    simulation->uncounted = unless;
}

// A module's name, or null after the last.
EXPORT const char *simulation_flips(Simulation *simulation, uint64_t module, uint64_t *flips) {
    if (module >= simulation->counter.modules.size()) {
        return nullptr;
    }
    *flips = simulation->counter.modules[module].flips;
    return simulation->counter.modules[module].name;
}

#if VM_TRACE
EXPORT void simulation_open_vcd(Simulation *simulation, const char *path) {
    simulation->vcd.open(path);
}
#endif
