// The order that a router must respect: on each wire, a sequence of runs whose gates commute.
#pragma once

#include "ir/circuit.hpp"

struct Schedule {
    static constexpr size_t MAX_RUN = 64;  // A run's progress is one word.

    struct Leg {
        int wire, run, bit, index;  // `index` counts the blocks before this one on the wire.
    };
    // An entangler or a fence.
    struct Task {
        Gate gate;
        std::vector<Leg> legs;
        bool continues = false;        // Whether it only carries on a block of gates on the same pair.
        int block_cost = gate.cost();  // With the tasks that continue it.
        int urgency = 0;               // The length of the longest chain of tasks that waits for this one.
    };
    struct Run {
        std::vector<int> tasks;
        std::vector<Gate> prelude;  // One-qubit gates that go before the run.

        uint64_t all() const { return tasks.size() == MAX_RUN ? ~0ULL : (1ULL << tasks.size()) - 1; }
    };

    int qubits;
    std::vector<Task> tasks;
    std::vector<std::vector<Run>> runs;  // Each wire ends with an empty run.
    // What no entangler waits for. It goes last, so that no swap follows a final measurement.
    std::vector<Gate> tail;

    explicit Schedule(const Circuit& circuit);

    // The urgency that a router has reached with `remaining` cost left, if it works layer by layer.
    float layer_due(size_t remaining) const { return layers[std::min(remaining, layers.size() - 1)]; }

private:
    std::vector<float> layers{0};
};

// Reorders commuting entanglers to lower the depth. The circuit holds no swaps.
Circuit rescheduled(const Circuit& circuit);
