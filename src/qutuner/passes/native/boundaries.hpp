// Rewrites that use what is known at the start of a circuit, or what is read at its end.
#pragma once

#include "circuit.hpp"

// For a circuit that starts from |0...0>: follows the qubits that are still in a known state of their own,
// and removes or shrinks the entanglers that they control. The state at each fence is kept.
Circuit with_known_states_used(const Circuit& circuit);

// For a circuit of which only the classical bits are read: removes gates that cannot change them.
// The state at each barrier is kept.
Circuit without_unobserved(const Circuit& circuit);
