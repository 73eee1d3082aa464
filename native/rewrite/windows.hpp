// Resynthesis of small connected windows, on the couplers that they already use.
#pragma once

#include "ir/circuit.hpp"
#include "ir/work.hpp"

namespace qutuner {

// Rewrites each block on one pair with the fewest CZ gates, which merges swaps into their neighbours.
CircuitPtr with_pairs_merged(const CircuitPtr& circuit);

// The same before routing, where ZZ rotations and Toffolis stay whole and swaps go into the layout.
CircuitPtr with_pairs_shortened(const CircuitPtr& circuit);

// The same, and a block may also leave its two qubits exchanged, as `ends` records.
CircuitPtr with_pairs_mirrored(const CircuitPtr& circuit);

// Routes the blocks of each window again, between the same two layouts.
CircuitPtr with_windows_rerouted(const CircuitPtr& circuit, Work& work, uint64_t seed, bool keeps_depth);

// Rewrites windows of up to `max_qubits`, sweeping until it stops paying or the work is done.
CircuitPtr with_windows_resynthesised(const CircuitPtr& circuit, int max_qubits, Work& work, uint64_t seed,
                                      bool keeps_depth = false);

}  // namespace qutuner
