// What a listing costs on a device, as `Cost` in cost.py.
#pragma once

#include <optional>

#include "ir/listing.hpp"

namespace qutuner {

struct Cost {
    int two_qubit = 0, one_qubit = 0, depth = 0;
    double log_fidelity = 0;
    int two_qubit_depth = 0, distinct_layers = 0;
    double duration_s = 0, idle_log_fidelity = 0;
};

// Nothing if it holds an operation that the basis does not price.
std::optional<Cost> cost_of(const Listing& listing, const Basis& basis);

}  // namespace qutuner
