// A device's working couplers, and its own gates with their errors.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "ir/circuit.hpp"

namespace qutuner {

// Each is -ln(1 - error), by qubit.
struct Noise {
    std::vector<double> pulse, readout;
    bool is_silent = true;  // Whether the device states no error at all.
    // What each qubit loses in a second of waiting. It is empty unless that counts.
    std::vector<double> decay_rates;
    double gate_s = 0, pulse_s = 0;  // Typical durations.
};

constexpr double GATES_DEPTH_WEIGHT = 0.15;

struct Coupling {
    struct Edge {
        int a, b;
        double price;  // Of one gate on it: 1 or more.
        double loss;
    };

    int size;
    std::vector<std::vector<int>> neighbours;
    std::vector<int> sites;                 // The largest connected part, the only one that is used.
    std::vector<std::vector<int>> nearest;  // From each site, all of its part by distance.

    Noise noise;
    // What log depth weighs against log gates. The default suits the objective of fewest gates.
    double depth_weight = GATES_DEPTH_WEIGHT;

    Coupling(int size, const std::vector<Edge>& edges, Noise noise = {});

    float gate_loss(int a, int b) const { return losses[a * size + b]; }
    float price(int a, int b) const { return prices[a * size + b]; }  // 0 with no coupler.
    float distance(int a, int b) const { return distances[a * size + b]; }
    bool adjacent(int a, int b) const { return price(a, b) > 0; }
    bool is_complete() const;
    bool minds_depth() const { return depth_weight > GATES_DEPTH_WEIGHT; }
    // The neighbour of `from` that lies on a cheapest path to `to`.
    int towards(int from, int to) const;

private:
    std::vector<float> prices, losses, distances;
};

// What a listing holds. The first five are those that a basis has a row of losses for.
enum class Op : uint8_t { RZ, SX, X, MEASURE, RESET, CZ, CX, ECR, U, RZZ, CCZ, CCX, SWAP, FENCE };

// `rz`, `sx`, `x` and one entangler. A loss is ln(1 - error), or NaN where the device lacks the operation.
struct Basis {
    Op entangler;
    double phase_price;                       // Of an `rz`, against 1 for an `sx` or `x`.
    std::vector<std::vector<double>> losses;  // By `Op`, then by qubit.
    std::vector<double> pair_losses;          // By ordered pair.
    // In seconds, and laid out as the losses are. They are empty for a device that states none.
    std::vector<std::vector<double>> durations;
    std::vector<double> pair_durations;
    std::vector<double> decay_rates;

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
