// Cuts a circuit of links and rotations into regions, and joins what is made of each.
#pragma once

#include <functional>

#include "ir/random.hpp"
#include "rewrite/region_price.hpp"
#include "synthesis/network.hpp"

namespace qutuner {

// A link, or with `term` a rotation about `letter_a` on wire `a`, which is also `b`.
struct Element : Link {
    int term = NOWHERE;

    bool is_link() const { return term == NOWHERE; }
};

// What a rewrite may do with some wires, and what it is to aim for.
struct Rules {
    int wires;
    std::function<bool(int, int)> may_link;
    std::function<bool(int)> ends_anywhere;  // Such wires may exchange qubits after their last links.
    bool permutes;                           // All may, anywhere.
    Entangler entangler;
    double gate_weight,
        depth_weight;  // What the logs of one-qubit gates and depth weigh against that of the links.
};

// Puts each element in one region, of about `links` links, and lets `rewrite` change that.
std::vector<Element> with_regions_rewritten(const std::vector<Element>& elements, const Rules& rules,
                                            int links, Random& random,
                                            const std::function<void(Region&, const RegionPrice&)>& rewrite);

// The weighted sum of the logs that `rules` names.
double demerit_of(const std::vector<Element>& elements, const Rules& rules);

}  // namespace qutuner
