// A stabiliser state that knows its own phase, which a tableau does not.
#pragma once

#include "synthesis/network.hpp"

// Holds the stabilisers in echelon form, and the phase of the amplitude of one basis state.
class StabiliserState {
public:
    explicit StabiliserState(int qubits);  // As |0...0>.

    void turn(const Network::Turn& turn);
    // The phase of the state, if it is |0...0> again.
    std::optional<double> phase_at_zero() const;

private:
    std::vector<Pauli> rows;
    std::array<int, MAX_NETWORK_QUBITS + 1> row_by_lead;  // By a row's lowest X. The last entry is unused.
    uint64_t basis_state = 0;
    int eighths = 0;

    Pauli reduced(Pauli pauli) const;
    void quarter_turn(const Pauli& axis);
};
