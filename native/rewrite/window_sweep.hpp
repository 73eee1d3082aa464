// One pass through a circuit that offers small convex windows for replacement.
#pragma once

#include "ir/circuit.hpp"
#include "ir/random.hpp"

namespace qutuner {

// Gates on a tree of couplers, found by following a few wires forward from one entangler.
struct Window {
    std::vector<int> sites, parents;
    std::vector<Gate> gates;  // On qubits numbered as in `sites`.
    int cost = 0;
    unsigned unlinked_later = 0;  // A bit for each of its qubits that no later operation joins to another.
    uint64_t digest = 0;          // Equal for windows of equal gates, wherever they lie.
};

struct WindowSolver {
    int qubits, max_cost;
    bool keeps_depth = false;  // Then no replacement lengthens a path that is among the longest.

    WindowSolver(int qubits, int max_cost) : qubits(qubits), max_cost(max_cost) {}
    virtual ~WindowSolver() = default;
    virtual bool goes_on() { return true; }
    // Gates on the window's own qubits that do the same. Null keeps it. It lasts until the next call.
    virtual const Circuit* replacement(const Window& window) = 0;
};

// The circuit has no CX or CCX. It comes back itself if no window was replaced.
CircuitPtr with_windows_replaced(const CircuitPtr& circuit, WindowSolver& solver, Random& random);

}  // namespace qutuner
