// What is left of a circuit during a replay: on each wire, a list of what is still to be taken.
#pragma once

#include "verify/link.hpp"

// An entangler or a fence. CZ and CX have become ZZ between one-qubit gates.
struct Knot {
    Kind kind;
    int operation, first_leg, legs;
    double angle;

    bool is_diagonal() const { return kind == Kind::ZZ || kind == Kind::CCZ; }
};

// One wire of a knot that was taken.
struct Taken {
    int wire;
    Spin lead;                             // The one-qubit gates that had to be taken before it.
    bool pulled = false, flipped = false;  // Whether it overtook others, and an odd number of X gates.
};

class Strands {
public:
    const Listing& listing;
    std::vector<Knot> knots;
    double phase, lost = 0;

    // Unless `keeps_toffolis`, CCX becomes CCZ between one-qubit gates.
    Strands(const Listing& listing, int width, bool keeps_toffolis, Budget& budget);

    const Fence& fence_of(const Knot& knot) const {
        return listing.fence_of(listing.operations[knot.operation]);
    }
    // Takes one leg of a knot off the front of its wire. A fence's bits come after its wires.
    Taken take(const Knot& knot, int leg);
    Spin last_gates(int wire) const { return legs[front[wire]].before; }
    bool only_measurements_follow(const Knot& knot) const;

private:
    // Each wire ends in a leg of no knot, which holds its last one-qubit gates.
    struct Leg {
        Spin before;
        int wire, knot, next = -1;
    };
    std::vector<Leg> legs;
    Wires front;
    Budget& budget;
};
