// Chooses among equal circuits the one that needs fewest one-qubit gates on a device.
#pragma once

#include "ir/device.hpp"
#include "ir/work.hpp"

namespace qutuner {

// For a circuit on the couplers. Each CZ of the result has its qubits in the order in which it should run.
CircuitPtr with_gauge_annealed(const CircuitPtr& circuit, const Basis& basis, bool from_zero, Work& work,
                               uint64_t seed);

}  // namespace qutuner
