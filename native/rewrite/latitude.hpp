// What a rewrite may do with the wires of a circuit.
#pragma once

#include "ir/device.hpp"

namespace qutuner {

struct Latitude {
    const Coupling& coupling;
    bool is_routed;      // If not, its wires are not yet the device's qubits.
    int movable_qubits;  // So many of its first qubits may change places with each other at the end.
    bool has_cx;         // The device's entangler needs other one-qubit gates around it than CZ does.

    // Where every pair is coupled, they may as well do so on the way.
    bool permutes() const { return movable_qubits && coupling.is_complete(); }
};

}  // namespace qutuner
