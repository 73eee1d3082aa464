// The routers. Each gives a circuit on the device's sites. `starts` fixes the placement unless it is empty.
#pragma once

#include "ir/device.hpp"
#include "ir/work.hpp"

namespace qutuner {

// Inserts swaps, chosen by the gates that remain after they merge with their neighbours.
CircuitPtr route_by_swaps(const CircuitPtr& circuit, const Coupling& coupling, const std::vector<int>& starts,
                          Work& work, uint64_t seed);

// The same for a simplified circuit, with each gate and swap left as it is.
CircuitPtr with_swaps_inserted(const CircuitPtr& circuit, const Coupling& coupling,
                               const std::vector<int>& starts, Work& work, uint64_t seed);

// As `route_by_swaps`, but a block that the circuit repeats gets the same swaps each time round.
CircuitPtr route_periodically(const CircuitPtr& circuit, const Coupling& coupling,
                              const std::vector<int>& starts, Work& work, uint64_t seed);

// Rebuilds each unitary stretch from its Pauli rotations and Clifford tableau, directly on the couplers.
CircuitPtr route_by_synthesis(const CircuitPtr& circuit, const Coupling& coupling,
                              const std::vector<int>& starts, bool from_zero, Work& work, uint64_t seed);

// For the body of control flow, which is on sites already: every qubit is back in place after each gate.
CircuitPtr route_in_place(const CircuitPtr& circuit, const Coupling& coupling);

// Where every pair is coupled: with the swaps that take each qubit back to the wire on which it began.
CircuitPtr with_qubits_restored(const CircuitPtr& circuit);

// A lowered circuit, gate for gate, on the least noisy qubits that a short search finds for it.
CircuitPtr relocated(const CircuitPtr& circuit, const Coupling& coupling, const Work& work);

// Moves the layout of `out`, which is still its source's, to the device. The source's wire `w` enters at
// `starts[w]`, and what enters at site `s` leaves at `exits[s]`.
void lay_out(Circuit& out, const std::vector<int>& starts, const std::vector<int>& exits);

}  // namespace qutuner
