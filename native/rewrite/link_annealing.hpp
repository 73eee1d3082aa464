// An anytime search for the fewest entanglers that realise a circuit's Pauli rotations.
#pragma once

#include "ir/work.hpp"
#include "rewrite/latitude.hpp"

namespace qutuner {

// It links the pairs that the circuit links, and once that is routed any coupler that is no noisier.
CircuitPtr with_links_annealed(const CircuitPtr& circuit, const Latitude& latitude, Work& work,
                               uint64_t seed);

}  // namespace qutuner
