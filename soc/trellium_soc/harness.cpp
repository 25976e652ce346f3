// The simulated SoC as a shared library, for simulator.py: its clock, its UART, its memories and its
// activity.
#include <cstdint>
#include <deque>
#include <vector>

#include "Vsoc.h"
#include "Vsoc___024root.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

#define EXPORT extern "C" __attribute__((visibility("default")))

struct Simulation {
    VerilatedContext context;
    Vsoc soc{&context};
    uint64_t cycle = 0;
    std::deque<uint8_t> to_soc;
    bool recording = false;
    std::vector<uint32_t> activity;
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

    // Returns the byte that the UART sent in this cycle, or -1.
    int step() {
        soc.serial_sink_valid = !to_soc.empty();
        soc.serial_sink_data = to_soc.empty() ? 0 : to_soc.front();
        set_clock(false);
        if (soc.serial_sink_valid && soc.serial_sink_ready) {
            to_soc.pop_front();
        }
        int sent = soc.serial_source_valid ? soc.serial_source_data : -1;
        if (recording) {
            activity.push_back(soc.activity);
        }
        set_clock(true);
        cycle++;
        return sent;
    }
};

EXPORT Simulation *simulation_open() {
    auto *simulation = new Simulation;
    simulation->soc.serial_source_ready = 1;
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
    return &simulation->soc.rootp->soc__DOT__rom[0];
}

EXPORT void *simulation_sram(Simulation *simulation) {
    return &simulation->soc.rootp->soc__DOT__sram[0];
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

#if VM_TRACE
EXPORT void simulation_open_vcd(Simulation *simulation, const char *path) {
    simulation->vcd.open(path);
}
#endif
