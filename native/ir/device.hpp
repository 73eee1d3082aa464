// A device's working couplers, and its own gates with their errors.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "ir/circuit.hpp"

namespace qutuner {

struct Coupling {
    int size;
    std::vector<std::vector<int>> neighbours;
    std::vector<int> sites;                 // The largest connected part, the only one that is used.
    std::vector<std::vector<int>> nearest;  // From each site, all of its part by distance.

    // Each edge has a price of 1 or more for one gate on it.
    Coupling(int size, const std::vector<std::tuple<int, int, double>>& edges);

    float price(int a, int b) const { return prices[a * size + b]; }  // 0 with no coupler.
    float distance(int a, int b) const { return distances[a * size + b]; }
    bool adjacent(int a, int b) const { return price(a, b) > 0; }
    bool is_complete() const;
    // The neighbour of `from` that lies on a cheapest path to `to`.
    int towards(int from, int to) const;

private:
    std::vector<float> prices, distances;
};

// What a listing holds. The first five are those that a basis has a row of losses for.
enum class Op : uint8_t { RZ, SX, X, MEASURE, RESET, CZ, CX, ECR, U, RZZ, CCZ, CCX, SWAP, FENCE };

// `rz`, `sx`, `x` and one entangler. A loss is ln(1 - error), or NaN where the device lacks the operation.
struct Basis {
    Op entangler;
    double phase_price;                       // Of an `rz`, against 1 for an `sx` or `x`.
    std::vector<std::vector<double>> losses;  // By `Op`, then by qubit.
    std::vector<double> pair_losses;          // By ordered pair.

    int size() const { return losses[0].size(); }
    double pair_loss(int a, int b) const { return pair_losses[a * size() + b]; }
    bool allows(int a, int b) const { return !std::isnan(pair_loss(a, b)); }
};

// CZ is `before` on each of its two legs, then the device's entangler, then `after`, and a phase.
struct Dressing {
    std::array<Rotation, 2> before, after;
    double phase = 0;

    static Dressing of(Op entangler);
};

}  // namespace qutuner
