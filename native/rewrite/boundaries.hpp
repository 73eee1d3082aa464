// Rewrites that use what is known at the start of a circuit, or what is read at its end.
#pragma once

#include "ir/circuit.hpp"

// For a circuit that starts from |0...0>: follows the qubits that are still in a known state of their own,
// and removes or shrinks the entanglers that they control. Nothing is known past a barrier.
Circuit with_known_states_used(const Circuit& circuit);

// Removes the gates that a measurement or a reset hides, and with `bits_only` all that cannot change a
// classical bit. The state at each barrier is kept.
Circuit without_unobserved(const Circuit& circuit, bool bits_only);
