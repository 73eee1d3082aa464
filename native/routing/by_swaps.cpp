#include <algorithm>
#include <optional>

#include "rewrite/simplify.hpp"
#include "rewrite/windows.hpp"
#include "routing/placement.hpp"
#include "routing/route_writer.hpp"
#include "routing/router.hpp"
#include "routing/slices.hpp"

namespace qutuner {

namespace {

// The objective weighs depth an eighth as much as two-qubit gates.
double merit(const Route& route) { return std::log(route.spent + 1) + 0.15 * std::log(route.depth + 1); }

// Routes some of a circuit's gates again and again, with other placements and tactics, and keeps the best.
class RouteTrials {
    const Circuit& circuit;
    const Coupling& coupling;
    const std::vector<int>& fixed_starts;
    Work& work;
    Random& random;
    const std::vector<int> order;
    std::optional<Schedule> reversed;
    std::optional<Partners> backward;
    std::optional<Route> champion;  // The best with a narrow beam, against which other tactics are measured.

    Tactics allowed(Tactics tactics) const { return tactics.bridges &= bridges, tactics; }

    // Where a backward search ends is a good place for a forward one to begin.
    std::optional<Route> there_and_back(const std::vector<int>& finishes, const Tactics& tactics,
                                        double allowance) {
        if (!backward) backward.emplace(reversed.emplace(circuit, std::vector(order.rbegin(), order.rend())));
        const auto back =
            search_route(*backward, coupling, {finishes, allowed(tactics), allowance, true}, work, random);
        return back ? attempt({back->finishes, tactics, allowance}) : std::nullopt;
    }

    std::vector<int> fresh_placement(double allowance) {
        const int qubits = circuit.qubits;
        const Interactions interactions = interactions_of(circuit, random.between(0.75, 1));
        work.done += 10 + 0.01 * circuit.gates.size();
        const int sweeps = std::clamp<double>(allowance / (0.15 * qubits), 60, 2 * qubits * qubits + 100);
        return multilevel_placement(interactions, coupling, coupling.nearest[random.pick(coupling.sites)],
                                    sweeps, work, random);
    }

    // A new placement, or new tactics, or both.
    void explore(double allowance, int count) {
        const bool is_free = fixed_starts.empty(), keeps_tactics = champion && count > 4 && random.below(2);
        const Tactics tried = !champion       ? Tactics{}
                              : keeps_tactics ? tactics.varied(random)
                                              : Tactics::draw(random);
        std::vector<int> starts = fixed_starts;
        if (is_free && keeps_tactics && random.below(2))
            starts = champion->starts;
        else if (is_free)
            starts = count % 2 ? std::vector(circuit.qubits, NOWHERE) : fresh_placement(4 * allowance);
        auto route = attempt({starts, tried, allowance});
        if (route && is_free && merit(*route) < merit(*best) + 0.25 && work.goes_on())
            if (auto again = there_and_back(route->finishes, tried, allowance);
                again && merit(*again) < merit(*route))
                route = again;
        if (route && (!champion || merit(*route) < merit(*champion))) champion = route, tactics = tried;
    }

public:
    const Schedule schedule;
    const Partners forward;
    std::optional<Route> best;
    Tactics tactics;
    bool bridges = true;

    RouteTrials(const Circuit& circuit, std::vector<int> gates, const Coupling& coupling,
                const std::vector<int>& fixed_starts, Work& work, Random& random)
        : circuit(circuit),
          coupling(coupling),
          fixed_starts(fixed_starts),
          work(work),
          random(random),
          order(std::move(gates)),
          schedule(circuit, order),
          forward(schedule) {}

    std::optional<Route> attempt(RouteRequest request) {
        request.tactics = allowed(request.tactics), request.dispensable = best.has_value();
        auto route = search_route(forward, coupling, request, work, random);
        if (route && (!best || merit(*route) < merit(*best))) best = route;
        return route;
    }
    bool needs_no_move() const { return best && best->moves.empty(); }

    // Placements that follow the circuit's shape. Several are tried, since some have better couplers.
    void try_embeddings(double allowance) {
        constexpr int MOST_TRIES = 12;
        const Interactions interactions = interactions_of(circuit, 1);
        const double end = work.done + allowance;
        for (int tries = 0; !tries || (tries < MOST_TRIES && work.done < end && work.goes_on()); ++tries) {
            const int steps = 40 * circuit.qubits + std::min(allowance, 1e5);
            auto starts = exact_placement(interactions, coupling, steps, work, random);
            if (starts.empty())
                starts = placement_along_path(interactions, coupling, steps / 2, work, random);
            if (starts.empty()) return;
            const auto route = attempt({starts, {}});
            if (route && (!champion || merit(*route) < merit(*champion))) champion = route;
        }
    }

    // Many narrow searches, and then a few wide ones from the best of them.
    void search(double allowance, double explored_share) {
        constexpr int MOST_EXPLORED = 400, MOST_REFINED = 12;
        const double start = work.done;
        auto goes_on = [&](double share) {
            return work.done - start < share * allowance && !work.is_cut_short();
        };
        for (int count = 0; !best || (goes_on(explored_share) && count < MOST_EXPLORED); ++count)
            explore(allowance / 120, count);
        for (int count = 0; champion && count < MOST_REFINED && goes_on(0.9); ++count) {
            const double left = start + allowance - work.done,
                         share = std::min(left, std::max(allowance / 6, 8 * champion->work));
            const Tactics tried = count && random.below(2) ? tactics.varied(random) : tactics;
            if (fixed_starts.empty() && random.below(2) && left > 1.5 * share)
                there_and_back(best->finishes, tried, share / 2);
            else
                attempt({best->starts, tried, share});
        }
    }
};

// A block's swaps forwards and then backwards, so that each run of it finds its qubits as the last left them.
std::vector<Move> back_and_forth(const Route& route, int times) {
    std::vector<Move> swaps, moves;
    std::ranges::copy_if(route.moves, std::back_inserter(swaps),
                         [](const Move& move) { return move.type == Move::SWAP; });
    for (int pass = 0; pass < 2 * times; ++pass, std::ranges::reverse(swaps))
        moves.insert(moves.end(), swaps.begin(), swaps.end());
    return moves;
}

}  // namespace

CircuitPtr route_by_swaps(const CircuitPtr& source, const Coupling& coupling, const std::vector<int>& starts,
                          Work& work, uint64_t seed) {
    constexpr int TRIALS_WANTED = 40;
    const CircuitPtr circuit = folded(without_swaps(source));
    Random random(seed);
    RouteTrials whole(*circuit, identity_permutation(circuit->gates.size()), coupling, starts, work, random);
    if (starts.empty()) whole.try_embeddings(work.allowance / 10);

    const double narrow_price = 4 + 0.15 * circuit->qubits;  // Of routing one CZ.
    const int affordable =
        std::max<double>(work.left() / (TRIALS_WANTED * narrow_price), 200 + 8 * circuit->qubits);
    if (const Repeat repeat = repeat_in(whole.schedule);
        repeat.times > 1 && !whole.needs_no_move() && work.goes_on()) {
        RouteTrials block(*circuit, repeat.block, coupling, starts, work, random);
        block.bridges = false;
        block.search(0.4 * work.left(), 0.5);
        whole.attempt({settled_starts(block.schedule, coupling, *block.best), block.tactics, 0, false,
                       back_and_forth(*block.best, repeat.times)});
    }
    const bool is_done = whole.needs_no_move() || (whole.best && !work.goes_on());
    if (!is_done && whole.schedule.cost > 2 * affordable && work.allowance > 0) {
        RouteTrials slice(*circuit, opening_slice(whole.schedule, affordable), coupling, starts, work,
                          random);
        slice.search(0.4 * work.left(), 0.9);
        whole.attempt({slice.best->starts, slice.tactics, work.left()});
    } else if (!is_done) {
        whole.search(work.left(), 0.5);
    }
    return with_pairs_merged(written(circuit, whole.schedule, coupling, *whole.best));
}

}  // namespace qutuner
