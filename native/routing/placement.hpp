// Where to put a circuit's qubits. Each function gives a site for each qubit, or nothing if it finds none.
#pragma once

#include "ir/device.hpp"
#include "ir/random.hpp"
#include "ir/work.hpp"

namespace qutuner {

// For each qubit, those that it interacts with and how strongly.
using Interactions = std::vector<std::vector<std::pair<int, float>>>;

// A gate counts `discount` times less for each block that went before it on its qubits.
Interactions interactions_of(const Circuit& circuit, double discount);

// A connected set of sites, each listed after one of its neighbours. `sprawl` near 1 gives a path.
std::vector<int> random_region(const Coupling& coupling, int size, double sprawl, Random& random);

// Among `sites`, so that qubits which interact lie close. It pairs up qubits and sites until few are left,
// places those, and anneals again each time that it splits them.
std::vector<int> multilevel_placement(const Interactions& interactions, const Coupling& coupling,
                                      const std::vector<int>& sites, int sweeps, Work& work, Random& random);

// One that needs no swap, by a backtracking search of at most `max_steps`.
std::vector<int> exact_placement(const Interactions& interactions, const Coupling& coupling, int max_steps,
                                 Work& work, Random& random);

// For a chain, a ring, a ladder or another narrow band: in order along a path or a cycle of couplers.
std::vector<int> placement_along_path(const Interactions& interactions, const Coupling& coupling, int tries,
                                      Work& work, Random& random);

}  // namespace qutuner
