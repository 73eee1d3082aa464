// Decision diagrams of matrices (Miller and Thornton's QMDD), to compare circuits of controlled gates.
#pragma once

#include "verify/circuit.hpp"

// A one-qubit gate that acts where all its controls are 1.
struct ControlledGate {
    Wires controls;
    int target;
    std::array<Complex, 4> matrix;  // Row by row.
};

// The distance in operator norm from the identity times e^(i phase) lies between `least` and `most`.
struct Departure {
    double phase, least, most;
};

// Over the inputs in which the wires marked in `zero` are |0>. Wire 0 is the diagram's top: it stays small
// if few gates join the wires above any cut with those below, and quick if the top ones are used last.
Departure departure_from_identity(std::span<const ControlledGate> gates, const std::vector<bool>& zero,
                                  Budget& budget);
