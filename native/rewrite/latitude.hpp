// What a rewrite may do with the wires of a circuit.
#pragma once

#include "ir/device.hpp"

namespace qutuner {

struct Latitude {
    const Coupling& coupling;
    bool is_routed;      // If not, its wires are not yet the device's qubits.
    int movable_qubits;  // The number of the source's qubits if they may end on other wires, and else 0.
    bool has_cx;         // The device's entangler needs other one-qubit gates around it than CZ does.
};

// Those that a circuit links, and once it is routed the couplers that are not much noisier than any of those.
class AllowedPairs {
    const Latitude& latitude;
    const int qubits;
    std::vector<bool> is_linked;
    float worst_loss = 0;
    bool is_complete;

public:
    AllowedPairs(const Circuit& lowered, const Latitude& latitude);

    bool has(int a, int b) const;
    // Of the wires that have gates.
    bool has_all() const { return is_complete; }
    // Then qubits that may change places at the end may as well do so on the way.
    bool permutes() const { return is_complete && latitude.movable_qubits; }
};

}  // namespace qutuner
