// Resynthesis of small connected windows, on the couplers that they already use.
#pragma once

#include "ir/circuit.hpp"

// Rewrites each block on one pair with the fewest CZ gates, which merges swaps into their neighbours.
Circuit with_pairs_merged(const Circuit& circuit);

// The same before routing, where a block may also leave its two qubits exchanged, as `ends` records.
Circuit with_pairs_mirrored(const Circuit& circuit);

// Rewrites windows of up to `max_qubits`, sweeping until it stops paying or `effort` (nominal ms) is spent.
// The first sweep always finishes.
Circuit with_windows_resynthesised(const Circuit& circuit, int max_qubits, double effort, uint64_t seed);
