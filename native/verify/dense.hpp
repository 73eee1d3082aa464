// State vectors over only the lines that get entangled or are asked for.
#pragma once

#include "verify/circuit.hpp"

struct DenseState {
    Amplitudes amplitudes{{1, 0}};
    Wires bit_of_wire;   // -1 for a wire that was left out.
    Amplitudes at_zero;  // The amplitude of |0>, for a wire that was left out.
};

struct DenseCost {
    int bits = 0;
    double work = 0;
};

DenseCost dense_cost(const Fused& circuit, const Wires& wanted);
DenseState simulate_dense(const Fused& circuit, const Wires& wanted, Budget& budget);

// Applies the circuit to a state over all of its wires.
void evolve(Amplitudes& state, const Fused& circuit, Budget& budget);
