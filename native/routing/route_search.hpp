// One beam search through a circuit, from a given placement or placing qubits as they are needed.
#pragma once

#include "routing/routing_state.hpp"

// No setting suits every circuit, so the router draws them at random and keeps what works.
struct Tactics {
    float fading;     // How much less a gate pulls for each gate ahead of it.
    float foresight;  // How much less it pulls for each layer until it is due.
    float pull;       // The estimated price of one step of distance.
    float progress;   // The estimated routing price of one CZ that is still to do.
    float concavity;  // How much less each further step of distance counts.
    float haste;      // The price of one layer of depth.
    int focus;        // How many of the most urgent ready gates may call for a swap.
    int mirror_from;  // The size of block whose qubits may be exchanged even far from those gates.

    static Tactics draw(Random& random);
};

struct Route {
    std::vector<int> starts;  // Empty if the moves place the qubits.
    std::vector<Move> moves;
    std::vector<int> finishes;
    float spent;
    int depth;
    double work;  // In microseconds of a nominal machine, counted and never timed.
};

Route search_route(const Schedule& schedule, const Coupling& coupling, const std::vector<int>& starts,
                   const Tactics& tactics, int width, Random& random);
