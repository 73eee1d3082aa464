// The order that a circuit's gates must keep: on each wire, a sequence of runs whose gates commute.
#pragma once

#include <algorithm>

#include "ir/circuit.hpp"

namespace qutuner {

struct Schedule {
    static constexpr int MAX_RUN = 64;  // A run's progress is one word.

    struct Leg {
        int wire, run, bit;
        int index;  // Counts the blocks before this one on the wire.
    };
    // An entangler or a fence.
    struct Task {
        int gate;
        Kind kind;
        uint8_t coupled;  // How many of its first legs must lie side by side.
        uint8_t cost;
        bool continues = false;  // Whether it only carries on a block of gates on the same pair.
        int block_cost = cost;   // With the tasks that continue it.
        int urgency = 0;         // The length of the longest chain of tasks that waits for this one.
        int first_leg = 0, leg_count = 0;

        bool is_fence() const { return kind >= Kind::MEASURE; }
    };
    struct Run {
        int first = 0, count = 0;  // Of `members`.
        int blocks_before = 0;     // On its wire.

        uint64_t all() const { return count == MAX_RUN ? ~0ULL : (1ULL << count) - 1; }
    };

    const Circuit& circuit;
    const int qubits;
    std::vector<Task> tasks;
    std::vector<Run> runs;       // Wire by wire. Each wire ends with an empty one.
    std::vector<int> first_run;  // For each wire.
    std::vector<int> members;    // The tasks of each run.
    // What no entangler waits for. It goes last, so that no swap follows a final measurement.
    std::vector<int> tail;
    int cost = 0;

    // Of the gates at these positions, in this order.
    Schedule(const Circuit& circuit, const std::vector<int>& order);
    explicit Schedule(const Circuit& circuit)
        : Schedule(circuit, identity_permutation(circuit.gates.size())) {}

    int wires() const { return first_run.size(); }
    std::span<const Leg> legs(const Task& task) const {
        return {&all_legs[task.first_leg], size_t(task.leg_count)};
    }
    // The one-qubit gates that go before a run.
    std::span<const int> prelude(int run) const {
        return {preludes.data() + first_prelude[run], preludes.data() + first_prelude[run + 1]};
    }
    // The urgency that a router has reached with `remaining` cost left, if it works layer by layer.
    float layer_due(size_t remaining) const { return layers[std::min(remaining, layers.size() - 1)]; }

private:
    std::vector<Leg> all_legs;
    std::vector<int> preludes, first_prelude;
    std::vector<float> layers{0};

    void rank_by_urgency();
};

}  // namespace qutuner
