// The two routers. `starts` fixes the placement unless it is empty. `effort` is in nominal milliseconds.
#pragma once

#include "ir/coupling.hpp"

// Inserts swaps, chosen by the gates that remain after they merge with their neighbours.
Routed route_by_swaps(const Circuit& circuit, const Coupling& coupling, const std::vector<int>& starts,
                      double effort, uint64_t seed);

// Rebuilds each unitary stretch from its Pauli rotations and Clifford tableau, directly on the couplers.
Routed route_by_synthesis(const Circuit& circuit, const Coupling& coupling, const std::vector<int>& starts,
                          bool from_zero, double effort, uint64_t seed);
