#include "synthesis/stabiliser_state.hpp"

#include <algorithm>

namespace {

int lead(const Pauli& pauli) { return std::countr_zero(pauli.x); }

// The power of i in P|state>, which is another basis state.
int quarters_on(const Pauli& pauli, uint64_t state) {
    return std::popcount(pauli.x & pauli.z) + 2 * (pauli.negative + std::popcount(pauli.z & state));
}

}  // namespace

StabiliserState::StabiliserState(int qubits) {
    for (int qubit = 0; qubit < qubits; ++qubit) rows.push_back(Pauli::on(qubit, 2));
    row_by_lead.fill(-1);
}

// Multiplies a Pauli by stabilisers until its lowest X is one that no row has.
Pauli StabiliserState::reduced(Pauli pauli) const {
    while (pauli.x && row_by_lead[lead(pauli)] >= 0) pauli = pauli.times(rows[row_by_lead[lead(pauli)]]);
    return pauli;
}

void StabiliserState::turn(const Network::Turn& turn) {
    const int quarters = turn.quarters & 7;
    eighths += quarters & 4;
    if (quarters & 2) {
        eighths += 2 * quarters_on(turn.axis, basis_state) - 2;
        basis_state ^= turn.axis.x;
        for (Pauli& row : rows) row.negative ^= row.anticommutes(turn.axis);
    }
    if (quarters & 1) quarter_turn(turn.axis);
    eighths &= 7;
}

// Applies (1 - i axis) / sqrt(2).
void StabiliserState::quarter_turn(const Pauli& axis) {
    // If stabilisers can take the axis's X part away, they give the amplitude that it brings here.
    Pauli rest = axis;
    int factor = 0;  // As a power of i.
    while (rest.x && row_by_lead[lead(rest)] >= 0) {
        const Pauli& row = rows[row_by_lead[lead(rest)]];
        const int odd = rest.anticommutes(row);
        rest = rest.times(row, odd), factor -= odd;
    }
    if (!rest.x) {
        factor = (factor + quarters_on(rest, basis_state)) & 3;
        if (factor == 3) {  // The two amplitudes cancel here, and add where the axis leads.
            eighths += 2 * quarters_on(axis, basis_state) - 2;
            basis_state ^= axis.x;
        } else {
            eighths += factor - 1;
        }
    }

    // Multiplying by the row with the highest lead leaves the others' leads as they are.
    Pauli* pivot = nullptr;
    for (Pauli& row : rows)
        if (row.anticommutes(axis) && (!pivot || lead(row) > lead(*pivot))) pivot = &row;
    if (!pivot) return;
    for (Pauli& row : rows)
        if (&row != pivot && row.anticommutes(axis)) row = row.times(*pivot);
    row_by_lead[lead(*pivot)] = -1;
    *pivot = reduced(pivot->times(axis, 1));
    row_by_lead[lead(*pivot)] = pivot - rows.data();
}

std::optional<double> StabiliserState::phase_at_zero() const {
    if (basis_state || std::ranges::any_of(rows, &Pauli::x)) return std::nullopt;
    return eighths * PI / 4;
}
