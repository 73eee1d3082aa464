// Linear-time rewrites that hold for every input.
#pragma once

#include "ir/circuit.hpp"

// Merges one-qubit gates and carries diagonal ones forward, so that entanglers which commute on a wire
// have nothing between them. Merges or cancels commuting entanglers on one pair.
Circuit simplified(const Circuit& circuit);

// Also recognises ZZ rotations written with two CZ gates, and drops the tiniest, within the allowance.
Circuit folded(const Circuit& circuit);

// Turns swaps into a relabelling of the wires, recorded in `ends`.
Circuit without_swaps(const Circuit& circuit);

// Leaves CZ as the only entangler, beside pinned ZZ gates.
Circuit lowered(const Circuit& circuit);

// CCZ up to a phase that depends on `a` and `b` alone, in four CZ gates.
void add_doubly_controlled_phase(Circuit& out, int a, int b, int target);
