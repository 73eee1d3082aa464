// Linear-time rewrites that hold for every input.
#pragma once

#include "ir/circuit.hpp"

namespace qutuner {

// Merges one-qubit gates and carries diagonal ones forward, so that entanglers which commute on a wire
// have nothing between them. Merges or cancels commuting entanglers on one pair.
CircuitPtr simplified(const CircuitPtr& circuit);

// Also recognises ZZ rotations written with two CZ gates, and drops the tiniest, within the allowance.
CircuitPtr folded(const CircuitPtr& circuit);

// Merges each run of one-qubit gates, and leaves CX and CCX gates as they are.
CircuitPtr with_locals_merged(const CircuitPtr& circuit);

// Turns swaps into a relabelling of the wires, recorded in `ends`.
CircuitPtr without_swaps(const CircuitPtr& circuit);

// Leaves CZ as the only entangler, beside pinned ZZ gates.
CircuitPtr lowered(const CircuitPtr& circuit);

// Adds one gate in that form.
void add_lowered(Circuit& out, const Gate& gate);

// CCZ up to a phase that depends on `a` and `b` alone, in four CZ gates.
void add_doubly_controlled_phase(Circuit& out, int a, int b, int target);

}  // namespace qutuner
