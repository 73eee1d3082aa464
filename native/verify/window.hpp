// The few gates on each side of a window, and the ways in which the two sides may be the same.
#pragma once

#include <limits>

#include "verify/listing.hpp"

constexpr int MAX_WINDOW_WIRES = 8;
constexpr double NO_MATCH = std::numeric_limits<double>::infinity();

template <class T>
using BySlot = std::array<T, MAX_WINDOW_WIRES>;

// A gate on the window's own wires, which are called slots.
struct Step {
    Kind kind;
    std::array<int, 3> slots;
    double angle = 0;
    Spin spin{};
};

// After the window, slot `i` of the earlier circuit is slot `places[i]` of the later, turned by `spins[i]`.
struct Match {
    double distance = NO_MATCH, phase = 0;
    BySlot<int> places;
    BySlot<Spin> spins;
};

// The phase of each basis state of up to three wires. Those with at most one 1 have none.
using PhaseTable = std::array<double, 8>;

// Its buffers are kept from one window to the next.
class Window {
public:
    int size = 0;
    std::vector<Step> before, after;
    BySlot<Spin> residuals;  // What takes each slot of the earlier circuit to the later one's, on entry.
    BySlot<Spin> states;     // Of the earlier circuit's slots that are in `known`.
    unsigned known = 0;

    // On every input.
    Match match();
    // Only where the slots in `relied_on` are in their states, and as many slots end in known states.
    Match match_given(unsigned relied_on);
    // After the earlier side is followed by `table`.
    Match match_with_phases(PhaseTable& table);
    // Moves `known` and `states` to the end of the window. Gives the distance that this rounds away.
    double advance_known();

private:
    Matrix first, second, product;

    Match match_single_pair() const;
    void multiply_out();
    void run(Matrix& matrix, unsigned prepared, bool later) const;
};
