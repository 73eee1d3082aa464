// Routers for Pauli evolutions whose terms may go in any order. They choose it as they route.
#pragma once

#include <string>

#include "ir/device.hpp"
#include "ir/work.hpp"

namespace qutuner {

// The rotations that one of a circuit's fences stands for.
struct TrotterStep {
    struct Term {
        std::string letters;    // Of X, Y and Z.
        std::vector<int> legs;  // The fence's qubits that they are on, by their places in it.
        Angle angle;
    };
    int fence;
    std::vector<Term> terms;
    bool is_free;  // Else they keep the given order.
};

// The circuit's record goes back to one that has the rotations of each step in its order, and no further.
struct Ordered {
    CircuitPtr circuit;
    std::vector<std::vector<int>> orders;
};

// Terms on one pair go together, whenever the swaps bring that pair side by side. The others go first.
Ordered order_by_swaps(const CircuitPtr& circuit, const std::vector<TrotterStep>& steps,
                       const Coupling& coupling, const std::vector<int>& starts, Work& work, uint64_t seed);

// Each term goes as soon as the search's Clifford frame brings it to one qubit.
Ordered order_by_synthesis(const CircuitPtr& circuit, const std::vector<TrotterStep>& steps,
                           const Coupling& coupling, const std::vector<int>& starts, bool from_zero,
                           Work& work, uint64_t seed);

}  // namespace qutuner
