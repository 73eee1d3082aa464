#include "synthesis/stabiliser_state.hpp"

namespace qutuner {

namespace {

// The power of i in P|state>, which is another basis state.
int quarters_on(const Pauli& pauli, const Pauli& state) {
    int quarters = 2 * pauli.negative;
    for (size_t i = 0; i < pauli.words(); ++i) {
        const auto [x, z] = pauli.word(i);
        quarters += std::popcount(x & z) + 2 * std::popcount(z & state.word(i).x);
    }
    return quarters;
}

}  // namespace

StabiliserState::StabiliserState(int qubits) : row_by_lead(qubits + 1, -1) {
    for (int qubit = 0; qubit < qubits; ++qubit) rows.push_back(Pauli::on(qubit, 2));
}

int StabiliserState::lead(const Pauli& pauli) const {
    const int qubit = pauli.first_qubit(true);
    return qubit < 0 ? rows.size() : qubit;
}

const Pauli* StabiliserState::row_leading_like(const Pauli& pauli) const {
    const int qubit = pauli.first_qubit(true);
    return qubit < 0 || row_by_lead[qubit] < 0 ? nullptr : &rows[row_by_lead[qubit]];
}

// Follows the amplitude to where -i `axis` takes it. Only the X part of the product is ever read.
void StabiliserState::flip(const Pauli& axis) {
    eighths += 2 * quarters_on(axis, basis_state) - 2;
    basis_state.multiply(axis, basis_state.anticommutes(axis));
}

void StabiliserState::turn(const Pauli& axis, int quarters) {
    eighths += quarters & 4;
    if (quarters & 2) {
        flip(axis);
        for (Pauli& row : rows) row.negative ^= row.anticommutes(axis);
    }
    if (quarters & 1) quarter_turn(axis);
    eighths &= 7;
}

// Applies (1 - i axis) / sqrt(2).
void StabiliserState::quarter_turn(const Pauli& axis) {
    // If stabilisers can take the axis's X part away, they give the amplitude that it brings here.
    Pauli rest = axis;
    int factor = 0;  // As a power of i.
    while (const Pauli* row = row_leading_like(rest)) {
        const int odd = rest.anticommutes(*row);
        rest.multiply(*row, odd), factor -= odd;
    }
    if (rest.is_diagonal()) {
        factor = (factor + quarters_on(rest, basis_state)) & 3;
        if (factor == 3)  // The two amplitudes cancel here, and add where the axis leads.
            flip(axis);
        else
            eighths += factor - 1;
    }

    // Multiplying by the row with the highest lead leaves the others' leads as they are.
    Pauli* pivot = nullptr;
    for (Pauli& row : rows)
        if (row.anticommutes(axis) && (!pivot || lead(row) > lead(*pivot))) pivot = &row;
    if (!pivot) return;
    for (Pauli& row : rows)
        if (&row != pivot && row.anticommutes(axis)) row.multiply(*pivot);
    row_by_lead[lead(*pivot)] = -1;
    pivot->multiply(axis, 1);
    while (const Pauli* row = row_leading_like(*pivot)) pivot->multiply(*row);
    row_by_lead[lead(*pivot)] = pivot - rows.data();
}

std::optional<double> StabiliserState::phase_at_zero() const {
    if (!basis_state.is_diagonal() || !std::ranges::all_of(rows, &Pauli::is_diagonal)) return std::nullopt;
    return eighths * PI / 4;
}

}  // namespace qutuner
