// Resynthesis of windows by fitting the angles of a shorter circuit.
#pragma once

#include "ir/work.hpp"
#include "rewrite/latitude.hpp"

namespace qutuner {

// With `may_round`, a fit may be as far off as level 3's own synthesis, while the circuit's allowance lasts.
CircuitPtr with_windows_instantiated(const CircuitPtr& circuit, const Latitude& latitude, int max_qubits,
                                     bool may_round, Work& work, uint64_t seed);

}  // namespace qutuner
