// A device's working couplers, and where to put a circuit on them.
#pragma once

#include <tuple>

#include "ir/circuit.hpp"

struct Coupling {
    int size;
    std::vector<std::vector<int>> neighbours;
    std::vector<int> sites;                 // The largest connected part, the only one that is used.
    std::vector<std::vector<int>> nearest;  // From each site, all of `sites` by distance.

    bool is_uniform = true;  // Whether every edge has the same price.

    // Each edge has a price of 1 or more for one gate on it.
    Coupling(int size, const std::vector<std::tuple<int, int, double>>& edges);

    float price(int a, int b) const { return prices[a * size + b]; }  // 0 with no coupler.
    float distance(int a, int b) const { return distances[a * size + b]; }
    bool adjacent(int a, int b) const { return price(a, b) > 0; }

private:
    std::vector<float> prices, distances;
};

// A connected set of sites, each listed after one of its neighbours. `sprawl` near 1 gives a path.
std::vector<int> random_region(const Coupling& coupling, int size, double sprawl, Random& random);

// A site among `sites` for each qubit, annealed so that qubits which interact lie close.
// A gate counts `fading` times less for each gate that went before it on its qubits.
std::vector<int> annealed_placement(const Circuit& circuit, const Coupling& coupling,
                                    const std::vector<int>& sites, double fading, int sweeps, Random& random);

// A placement that needs no swap, or nothing if a short search finds none.
std::vector<int> exact_placement(const Circuit& circuit, const Coupling& coupling, int max_steps,
                                 Random& random);

// A circuit on a device's sites. Qubit `i` enters at `starts[i]`; `circuit.ends` is indexed by site.
struct Routed {
    Circuit circuit;
    std::vector<int> starts;
};
