// An anytime search for the fewest entanglers that realise a circuit's Pauli rotations.
#pragma once

#include "ir/work.hpp"
#include "rewrite/latitude.hpp"

namespace qutuner {

// At the end only the source's qubits change places, since the checker follows a spare wire by its number.
CircuitPtr with_links_annealed(const CircuitPtr& circuit, const Latitude& latitude, Work& work,
                               uint64_t seed);

}  // namespace qutuner
