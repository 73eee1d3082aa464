// Finds where a circuit holds a given pattern of CX gates, with the same one-qubit gates between them.
#pragma once

#include "ir/circuit.hpp"

namespace qutuner {

struct Occurrence {
    std::vector<int> gates;  // From each wire's first CX to its last.
    std::vector<int> wires;  // For each of the pattern's.
    double rounded = 0;
};

// The CX gates of a circuit, each joined to its neighbours on both wires.
class Skeleton {
    struct Leg {
        int wire, gate;
        int next = NOWHERE, previous = NOWHERE;  // Other legs, unless something else than a CX comes first.
        Rotation between{};                      // Up to `next`.
        int last_local = NOWHERE;                // Of the gates that make up `between`.
    };

    CircuitPtr circuit;
    std::vector<Leg> legs;           // The control's and then the target's, for each CX.
    std::vector<int> earlier_local;  // For each one-qubit gate, the one before it in its `between`.

    bool lay(const Skeleton& pattern, std::vector<int>& image, std::vector<int>& reached,
             double& rounded) const;

public:
    explicit Skeleton(CircuitPtr circuit);

    // The pattern's CX gates join all its wires. Occurrences may overlap.
    std::vector<Occurrence> occurrences(const Skeleton& pattern) const;
};

}  // namespace qutuner
