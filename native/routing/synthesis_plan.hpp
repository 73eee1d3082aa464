// Where on the device a synthesis works, and by which method.
#pragma once

#include "ir/device.hpp"
#include "synthesis/synthesis.hpp"

namespace qutuner {

struct Plan {
    enum Method { SEARCH, SWEEPS, LADDERS };

    std::vector<int> region, starts;  // `starts` indexes `region`.
    Tree tree;
    RowWeights weights{};
    uint64_t seed = 0;
    Method method = SEARCH;
};

// The given sites, each after one of its neighbours. None if they are not connected.
std::vector<int> connected_order(std::vector<int> sites, const Coupling& coupling);

// For a search, on a random region with a placement that suits the circuit, unless `starts` fixes both.
Plan draw_plan(const Circuit& circuit, const Coupling& coupling, std::vector<int> starts, Work& work,
               Random& random);

// For rotations on pairs, with the qubits taking their turns in this order: on a line, and on a comb.
std::vector<Plan> parity_plans(const std::vector<int>& order, const Coupling& coupling, Work& work,
                               Random& random);

}  // namespace qutuner
