// How long a circuit takes, and how long its qubits wait.
#pragma once

#include <algorithm>

#include "ir/circuit.hpp"

namespace qutuner {

// Runs each operation as late as it can. It is told them last first, and its times count back from the end.
class LateSchedule {
    std::vector<double> free_from, busy_from;

public:
    std::vector<double> idle;  // By wire, between its operations.

    explicit LateSchedule(int wires) : free_from(wires), busy_from(wires, NAN), idle(wires) {}

    // A qubit waits through what does not keep it busy.
    template <class Wires>
    void add_earlier(const Wires& wires, double duration, bool is_busy = true) {
        if (!duration && std::size(wires) < 2) return;
        double end = 0;
        for (int wire : wires) end = std::max(end, free_from[wire]);
        for (int wire : wires) {
            free_from[wire] = end + duration;
            if (is_busy && !std::isnan(busy_from[wire])) idle[wire] += end - busy_from[wire];
            if (is_busy) busy_from[wire] = end + duration;
        }
    }
    double duration() const { return free_from.empty() ? 0 : std::ranges::max(free_from); }
};

// Each wire's depth in CZ gates, as gates are added.
class WireDepths {
    std::vector<int> depths;

public:
    explicit WireDepths(int wires) : depths(wires + 1) {}

    int operator[](int wire) const { return depths[wire]; }
    int& operator[](int wire) { return depths[wire]; }
    int deepest() const { return std::ranges::max(depths); }
    template <class Wires>
    int add(const Wires& wires, int gates) {
        int start = 0;
        for (int wire : wires) start = std::max(start, depths[wire]);
        for (int wire : wires) depths[wire] = start + gates;
        return start + gates;
    }
};

inline int entangling_depth(const Circuit& circuit) {
    WireDepths depths(circuit.qubits);
    for (const Gate& gate : circuit.gates) depths.add(circuit.qubits_of(gate), gate.cost());
    return depths.deepest();
}

}  // namespace qutuner
