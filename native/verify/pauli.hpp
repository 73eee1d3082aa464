// A circuit as Pauli rotations followed by a Clifford. Two such forms can be compared at any width.
#pragma once

#include "verify/circuit.hpp"

// X or Z at the end of the first circuit, and what should equal it in the second. Wire -1 is the identity.
struct Observable {
    bool is_x;
    int first, second;
};

// `same` is empty where nothing was shown. `lost` bounds the distance of the angles that were dropped.
struct Proof {
    std::optional<bool> same;
    double lost = 0;
    bool clifford = false;
    std::optional<double>
        phase{};  // By which the second circuit leads, if that was asked for and could be told.
};

// Both circuits start from one state, in which the `zero` wires are |0> and the others arbitrary.
// `phased` is for observables that fix the whole state, with each output on the same wire in both.
Proof compare_rotations(Gates first, Gates second, const std::vector<bool>& zero,
                        const std::vector<Observable>& observables, bool phased, Budget& budget);
