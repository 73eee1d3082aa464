// The phase of a product of Clifford rotations, which a tableau cannot hold.
#pragma once

#include "verify/rotations.hpp"

// Follows |0...0> by its stabilisers, and by the phase of one of its amplitudes.
class PhasedState {
public:
    PhasedState(int width, Budget& budget);
    void rotate(const Pauli& axis, int turns);  // By quarter turns, of which eight are the identity.
    std::optional<double> phase_if_zero() const;

private:
    Budget& budget;
    std::vector<Pauli> stabilisers;
    Wires first_flip;  // Of each stabiliser, or the width if it flips no wire. No two share a wire.
    Wires owner;       // For each wire, the stabiliser that flips it first, or -1.
    Pauli reference;   // Its X part is the basis state whose amplitude is followed.
    int eighths = 0;

    int eliminate(Pauli& pauli) const;
    int phase_on_reference(const Pauli& pauli) const;
    void move_reference(const Pauli& axis);
};
