// One beam search through a circuit, from a given placement or placing qubits as they are needed.
#pragma once

#include <optional>

#include "ir/work.hpp"
#include "routing/lookahead.hpp"

namespace qutuner {

struct Route {
    std::vector<int> starts, finishes;  // Nowhere for a qubit that a move places, and for one that none does.
    std::vector<Move> moves;
    double spent;
    int depth;
    double work;  // In nominal microseconds.
};

// Lower is better. A difference of 0.01 is about 1% of the objective.
inline double demerit(double spent, int depth, const Coupling& coupling) {
    const double total = std::log(spent + 1) + coupling.depth_weight * std::log(depth + 1);
    return total / std::max(1.0, coupling.depth_weight);
}

struct RouteRequest {
    std::vector<int> starts;
    Tactics tactics;
    double allowance = 0;  // In nominal microseconds. The beam is as wide as this pays for.
    bool dispensable =
        false;  // Then it gives nothing when it is cut short, and else ends with a narrow beam.
    std::vector<Move> opening{};  // Made before the search begins, as far as they are needed.
};

std::optional<Route> search_route(const Partners& partners, const Coupling& coupling,
                                  const RouteRequest& request, Work& work, Random& random);

}  // namespace qutuner
