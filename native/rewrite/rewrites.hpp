// Linear-time rewrites that each use one kind of knowledge.
#pragma once

#include "ir/circuit.hpp"

namespace qutuner {

// For a circuit that starts from |0...0>: follows the qubits that are still in a known state of their own,
// and removes or shrinks the entanglers that they control. Nothing is known past a barrier.
CircuitPtr with_known_states_used(const CircuitPtr& circuit);

// Removes the gates that a measurement or a reset hides, and with `bits_only` all that cannot change a
// classical bit. The state at each barrier is kept, but for the last if only measurements followed that in
// the source.
CircuitPtr without_unobserved(const CircuitPtr& circuit, bool bits_only, bool ends_at_barrier);

// Halves the cost of two CCX gates when the second provably sees the values that the first left.
// A relative-phase Toffoli adds a phase that depends only on those three values, and a second takes it off.
CircuitPtr with_toffolis_paired(const CircuitPtr& circuit);

// Makes one Toffoli of those that share their controls, or a control and their target, or form a carry.
CircuitPtr with_toffolis_merged(const CircuitPtr& circuit);

// Rounds ZZ rotations to the Cliffords nearest them, the cheapest first, up to this distance in operator
// norm. The caller answers for that distance, so it is not on the circuit's account.
CircuitPtr approximated(const CircuitPtr& circuit, double distance);

// Finds ZZ rotations by free angles between two CX gates, which last only until the first simplification.
// With `pins` every such rotation stays whole from now on, for a device that has that gate at any angle.
CircuitPtr with_free_pairs_gathered(const CircuitPtr& circuit, bool pins);

// Reorders commuting entanglers to lower the depth. The circuit holds no swaps.
CircuitPtr rescheduled(const CircuitPtr& circuit);

}  // namespace qutuner
