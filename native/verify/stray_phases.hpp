// Two reasons why diagonal gates that are put into a circuit may change nothing.
#pragma once

#include "verify/link.hpp"
#include "verify/window.hpp"

// A diagonal gate on the wires of an operation, just after it.
struct Stray {
    int operation;
    PhaseTable table;
};

// Each gives the distance that it rounds away, or throws a `Mismatch`. Strays come in the listing's order.

// Each depends only on wires whose phase nothing later can see. On the target of a CX or CCX it is diagonal
// in X.
double show_unobserved(const Listing& listing, std::span<const Stray> strays, const Terms& terms);
// Each follows a CCX, and along every path through the circuit another takes it off again.
double show_paired(const Listing& listing, std::span<const Stray> strays);
