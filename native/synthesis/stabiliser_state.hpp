// A stabiliser state that knows its own phase, which a tableau does not.
#pragma once

#include <optional>

#include "ir/pauli.hpp"

namespace qutuner {

// Holds the stabilisers in echelon form, and the phase of the amplitude of one basis state.
class StabiliserState {
public:
    explicit StabiliserState(int qubits);  // As |0...0>.

    void turn(const Pauli& axis, int quarters);
    // The phase of the state, if it is |0...0> again.
    std::optional<double> phase_at_zero() const;

private:
    std::vector<Pauli> rows;
    std::vector<int> row_by_lead;  // By a row's lowest X. The last entry is unused.
    Pauli basis_state;             // As the X gates that make it.
    int eighths = 0;

    int lead(const Pauli& pauli) const;
    const Pauli* row_leading_like(const Pauli& pauli) const;
    void flip(const Pauli& axis);
    void quarter_turn(const Pauli& axis);
};

}  // namespace qutuner
