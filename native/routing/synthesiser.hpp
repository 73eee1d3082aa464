// A circuit as networks between its fences: the links that a plan needs for them, and the gates of those.
#pragma once

#include "routing/synthesis_plan.hpp"

namespace qutuner {

// A plan with the links of each stretch.
struct Solution {
    Plan plan;
    std::vector<std::vector<Link>> links{};
    size_t cost = 0;
    int depth = 0;
};

class Synthesiser {
public:
    // Unitary gates, and then the fences that come next.
    struct Stretch {
        std::vector<int> gates, fences;
    };

    // Rotations by free angles whose symbols have the same entry in `groups` may go in any order.
    Synthesiser(const CircuitPtr& circuit, const Coupling& coupling, bool from_zero,
                const std::vector<int>& groups = {});

    const CircuitPtr circuit;
    const Coupling& coupling;
    const bool is_unordered;

    size_t rotations() const;
    // If every rotation is on one or two qubits, the order in which the qubits are done with theirs.
    std::optional<std::vector<int>> order_for_pairs() const;

    // How many rotations, in a few pieces, can stand for the circuit in a trial, or 0 if the Cliffords matter
    // too.
    size_t slice() const;
    size_t cost_of_slice(const Plan& plan, Breadth breadth) const;
    // Nothing if it takes more than `limit` links.
    std::optional<Solution> solve(const Plan& plan, size_t limit, Breadth breadth) const;
    CircuitPtr written(const Solution& solution) const;

private:
    const bool from_zero, all_coupled;
    const std::vector<Stretch> stretches;
    std::vector<Network> networks;  // On the circuit's own qubits, and without their turns.
    std::vector<std::vector<Network::Turn>> turns;

    bool is_preparation(size_t stretch) const { return from_zero && !stretch && networks[0].terms.empty(); }
    std::optional<std::vector<Link>> links_for(const Network& network, const Plan& plan, size_t limit,
                                               Breadth breadth, Random& random) const;
};

// Not on a pinned layout that is not connected, nor with a free angle that must stay on the device's own
// gate.
bool can_synthesise(const Circuit& circuit, const Coupling& coupling, const std::vector<int>& starts);

// Tries plans until the work is spent. Nothing if each takes more than `limit` links. Throws `Abandoned` if
// it is cut short, or takes far too long, before it has any.
std::optional<Solution> best_solution(const Synthesiser& synthesiser, const std::vector<int>& starts,
                                      size_t limit, Work& work, uint64_t seed);

}  // namespace qutuner
