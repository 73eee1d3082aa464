#include <stdexcept>

#include "rewrite/simplify.hpp"
#include "routing/route_search.hpp"
#include "routing/router.hpp"
#include "routing/synthesiser.hpp"

namespace qutuner {

namespace {

// Tries plans with a narrow beam, and the best of them with a wide one.
class Trials {
    static constexpr int MAX_WIDTH = 2000, MAX_PLANS = 200;

    const Synthesiser& synthesiser;
    const Circuit& circuit = *synthesiser.circuit;
    const Coupling& coupling = synthesiser.coupling;
    const std::vector<int>& starts;
    Work& work;
    Random random;
    size_t limit;
    std::optional<Plan> leading;  // Of those that search.
    double unit_work = 0;         // Of the whole circuit, for each unit of width.

    double demerit(const Solution& solution) const {
        return qutuner::demerit(solution.cost, solution.depth, coupling);
    }

    // A search with no result by then is not going to beat the swaps.
    double ceiling() const {
        return best ? INFINITY
                    : 1.5 * work.allowance + 2e4 + 25.0 * limit + 10.0 * circuit.qubits * circuit.qubits;
    }

    void attempt(Plan plan, int width) {
        const double before = work.done;
        auto solution = synthesiser.solve(plan, limit, {width, work, ceiling()});
        if (!solution || (best && demerit(*solution) >= demerit(*best))) return;
        best = std::move(solution), limit = (coupling.minds_depth() ? 2 : 1.1) * best->cost + 10;
        if (plan.method == Plan::SEARCH) leading = plan, unit_work = (work.done - before) / width;
    }
    int affordable(double allowance) const {
        return std::clamp<double>(allowance / (unit_work + 1), 1, MAX_WIDTH);
    }

    // Both usual kinds of weights come first, and then placements and other weights take turns.
    Plan next_plan(int count) {
        const bool is_picky = synthesiser.is_unordered || count == 1;
        const RowWeights usual = is_picky ? RowWeights::picky() : RowWeights{};
        if (!leading || (count % 3 == 2 && !coupling.is_complete())) {
            Plan plan = draw_plan(circuit, coupling, starts, work, random);
            return plan.weights = leading ? leading->weights : usual, plan;
        }
        Plan plan = *leading;
        plan.weights = count > 8 || synthesiser.is_unordered ? plan.weights.varied(random)
                       : count == 1                          ? usual
                                                             : RowWeights::draw(random);
        return plan;
    }

    void try_on_a_slice() {
        size_t fewest = SIZE_MAX;
        std::optional<Plan> first;
        for (int count = 0; !count || (count < MAX_PLANS && work.goes_on(0.25)); ++count) {
            const Plan plan = next_plan(count);
            if (!first) first = plan;
            const double before = work.done;
            const size_t cost = synthesiser.cost_of_slice(plan, {1, work, ceiling()});
            const double scale = double(synthesiser.rotations()) / synthesiser.slice();
            if (cost < fewest && cost * scale < 1.5 * limit)
                fewest = cost, leading = plan, unit_work = (work.done - before) * scale;
            if (!leading && count > 0) return;
        }
        // A slice does not show how far the frame drifts, so its choice must beat the usual one on the whole.
        if (leading && work.left() > 5 * unit_work)
            for (const Plan& plan : {*first, *leading}) attempt(plan, 1);
    }

public:
    std::optional<Solution> best;

    Trials(const Synthesiser& synthesiser, const std::vector<int>& starts, size_t limit, Work& work,
           uint64_t seed)
        : synthesiser(synthesiser), starts(starts), work(work), random(seed), limit(limit) {}

    void run() {
        if (const auto order =
                starts.empty() && circuit.qubits > 3 ? synthesiser.order_for_pairs() : std::nullopt)
            for (const Plan& plan : parity_plans(*order, coupling, work, random)) attempt(plan, 1);
        if (synthesiser.slice()) {
            try_on_a_slice();
        } else {
            for (int count = 0; !count || (count < (leading ? MAX_PLANS : 3) && work.goes_on(0.3)); ++count)
                attempt(next_plan(count), leading ? std::min(4, affordable(work.allowance / 50))
                                          : circuit.cost() < 500 ? 4
                                                                 : 1);
        }
        if (leading && (synthesiser.slice() || affordable(work.left()) > 1))
            attempt(*leading, affordable(work.left()));
    }
};

}  // namespace

bool can_synthesise(const Circuit& circuit, const Coupling& coupling, const std::vector<int>& starts) {
    const bool is_scattered = !starts.empty() && connected_order(starts, coupling).empty();
    return !is_scattered && std::ranges::none_of(circuit.gates, &Gate::pinned);
}

std::optional<Solution> best_solution(const Synthesiser& synthesiser, const std::vector<int>& starts,
                                      size_t limit, Work& work, uint64_t seed) {
    if (synthesiser.circuit->qubits > MAX_SEARCH_QUBITS)
        throw std::length_error("too many qubits to synthesise at once");
    Trials trials(synthesiser, starts, limit, work, seed);
    try {
        trials.run();
    } catch (const Abandoned&) {
        if (!trials.best) throw;
    }
    return trials.best;
}

CircuitPtr route_by_synthesis(const CircuitPtr& source, const Coupling& coupling,
                              const std::vector<int>& starts, bool from_zero, Work& work, uint64_t seed) {
    constexpr double HOPELESS = 1.3, SLACK = 100;
    const CircuitPtr circuit = folded(without_swaps(source));
    Work least(0, 1);  // One narrow search.
    const CircuitPtr by_swaps = route_by_swaps(circuit, coupling, starts, least, seed);
    if (!can_synthesise(*circuit, coupling, starts))
        return route_by_swaps(circuit, coupling, starts, work, seed);
    const Synthesiser synthesiser(circuit, coupling, from_zero);
    std::optional<Solution> best;
    try {
        best = best_solution(synthesiser, starts, SLACK + HOPELESS * by_swaps->cost(), work, seed);
    } catch (const Abandoned&) {
        return by_swaps;
    }
    // A timed search learns from the refusal to spend no more on this router. A replay wants a circuit.
    if (!best && work.has_deadline())
        throw std::length_error("synthesis takes far more gates than swaps would");
    if (!best) return by_swaps;
    const CircuitPtr routed = simplified(synthesiser.written(*best));
    return starts.empty() ? relocated(routed, coupling, work) : routed;
}

}  // namespace qutuner
