// A circuit as Pauli rotations followed by a Clifford. Two such forms can be compared at any width.
#pragma once

#include "circuit.hpp"

// X or Z at the end of the first circuit, and what should equal it in the second. Wire -1 is the identity.
struct Observable {
    bool is_x;
    int first, second;
};

// `same` is empty where nothing was shown. `lost` estimates the infidelity of the angles that were dropped.
struct Proof {
    std::optional<bool> same;
    double lost = 0;
    bool clifford = false;
};

// Both circuits start from one state, in which the `zero` wires are |0> and the others arbitrary.
Proof compare_rotations(Gates first, Gates second, const std::vector<bool>& zero,
                        const std::vector<Observable>& observables, Budget& budget);
