#include "verify/stabilisers.hpp"

#include <numbers>

PhasedState::PhasedState(int width, Budget& budget)
    : budget(budget),
      stabilisers(width, Pauli(width)),
      first_flip(width, width),
      owner(width + 1, -1),
      reference(width) {
    for (int wire = 0; wire < width; ++wire) stabilisers[wire].words[wire / 64].z = uint64_t{1} << wire % 64;
}

// Multiplies by stabilisers, which changes nothing on the state. Gives the first wire that is still flipped.
int PhasedState::eliminate(Pauli& pauli) const {
    for (size_t word = 0; word < pauli.words.size(); ++word)
        while (pauli.words[word].x) {
            const int wire = int(64 * word) + std::countr_zero(pauli.words[word].x);
            if (owner[wire] < 0) return wire;
            pauli *= stabilisers[owner[wire]];
        }
    return int(stabilisers.size());
}

// The power of i that the Pauli gives the reference state.
int PhasedState::phase_on_reference(const Pauli& pauli) const {
    int ones = 0;
    for (size_t word = 0; word < pauli.words.size(); ++word)
        ones += std::popcount(pauli.words[word].z & reference.words[word].x);
    return (pauli.phase + 2 * ones) & 3;
}

// Follows the amplitude that -i `axis` carries away from the reference.
void PhasedState::move_reference(const Pauli& axis) {
    eighths = (eighths + 6 + 2 * phase_on_reference(axis)) & 7;
    reference *= axis;
}

void PhasedState::rotate(const Pauli& axis, int turns) {
    const int width = int(stabilisers.size());
    budget.spend(20 + 2.0 * width * axis.words.size());
    Wires moved;
    for (int row = 0; row < width; ++row)
        if (!stabilisers[row].commutes(axis)) moved.push_back(row);
    eighths = (eighths + (turns & 4)) & 7;
    if (turns & 2) {
        move_reference(axis);
        for (int row : moved) stabilisers[row].phase ^= 2;
    }
    if (!(turns & 1)) return;

    // A quarter turn is (1 - i axis) / sqrt(2). The second term adds to the reference only if this is
    // diagonal.
    if (Pauli same = axis; eliminate(same) == width) {
        const int power = phase_on_reference(same);
        if (power == 3)
            move_reference(axis);
        else
            eighths = (eighths + 7 + power) & 7;
    }
    if (moved.empty()) return;
    const int last = std::ranges::max(moved, {}, [&](int row) { return first_flip[row]; });
    for (int row : moved)
        if (row != last) stabilisers[row] *= stabilisers[last];
    conjugate(stabilisers[last], axis, 3);
    owner[first_flip[last]] = -1;
    first_flip[last] = eliminate(stabilisers[last]);
    owner[first_flip[last]] = last;
}

std::optional<double> PhasedState::phase_if_zero() const {
    const bool is_basis_state = std::ranges::min(first_flip) == int(stabilisers.size());
    if (!is_basis_state || std::ranges::any_of(reference.words, &Pauli::Word::x)) return std::nullopt;
    return eighths * std::numbers::pi / 4;
}
