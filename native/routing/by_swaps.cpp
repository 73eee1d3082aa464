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

// A block's swaps forwards and then backwards, so that each run of it finds its qubits as the last left them.
std::vector<Move> back_and_forth(const Route& route, int times) {
    std::vector<Move> swaps, moves;
    std::ranges::copy_if(route.moves, std::back_inserter(swaps),
                         [](const Move& move) { return move.type == Move::SWAP; });
    for (int pass = 0; pass < 2 * times; ++pass, std::ranges::reverse(swaps))
        moves.insert(moves.end(), swaps.begin(), swaps.end());
    return moves;
}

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

    double merit(const Route& route) const { return demerit(route.spent, route.depth, coupling); }

    Tactics usual(const Tactics& tactics) const {
        return coupling.minds_depth() ? tactics.minding_depth(coupling.depth_weight) : tactics;
    }
    Tactics drawn() {
        const Tactics fresh = usual(Tactics::draw(random));
        return coupling.minds_depth() ? fresh.with_depth_varied(random, 5) : fresh;
    }
    Tactics varied() {
        const Tactics near = tactics.varied(random);
        return coupling.minds_depth() ? near.with_depth_varied(random, 1.8) : near;
    }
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
        const Interactions interactions =
            interactions_of(circuit, !champion || random.below(2) ? 1 : random.between(0.75, 1));
        work.done += 10 + 0.01 * circuit.gates.size();
        const int sweeps =
            std::min<double>(std::max(allowance / (0.15 * qubits), 12.0 * qubits), 2 * qubits * qubits + 100);
        return multilevel_placement(interactions, coupling, coupling.nearest[random.pick(coupling.sites)],
                                    sweeps, work, random);
    }

    // With a few qubits exchanged with what lies near them.
    std::vector<int> shaken(std::vector<int> starts) {
        for (int count = 1 + random.below(3); count--;) {
            int& site = starts[random.below(starts.size())];
            if (site == NOWHERE) continue;
            const auto& around = coupling.nearest[site];
            const int other = around[random.below(std::min<size_t>(around.size(), 6))];
            std::ranges::replace(starts, other, int(site));
            site = other;
        }
        return starts;
    }

    bool challenge(const std::optional<Route>& route, const Tactics& used) {
        const bool wins = route && (!champion || merit(*route) <= merit(*champion));
        if (wins) champion = route, tactics = used;
        return wins;
    }

    // From a new placement, which is refined for as long as that pays.
    void start_afresh(const Tactics& tried, double allowance, double placing, bool is_lazy) {
        constexpr int MOST_ROUNDS = 4;
        auto route = attempt(
            {is_lazy ? std::vector(circuit.qubits, NOWHERE) : fresh_placement(placing), tried, allowance});
        challenge(route, tried);
        for (int round = 0;
             route && round < MOST_ROUNDS && merit(*route) < merit(*champion) + 0.25 && work.goes_on();
             ++round) {
            const double before = merit(*route);
            challenge(route = there_and_back(route->finishes, tried, allowance), tried);
            if (route && merit(*route) > before - 0.01) break;
        }
    }

    // The usual tactics, from an annealed placement and from one made as qubits are needed. Either can be
    // twice as good as the other, so both are tried whatever the effort.
    void open(double allowance) {
        if (fixed_starts.empty()) {
            challenge(attempt({fresh_placement(8 * allowance), tactics, allowance}), tactics);
            if (!work.is_cut_short())
                challenge(attempt({std::vector(circuit.qubits, NOWHERE), tactics, allowance}), tactics);
            if (work.goes_on()) challenge(there_and_back(champion->finishes, tactics, allowance), tactics);
        } else {
            challenge(attempt({fixed_starts, tactics, allowance}), tactics);
        }
        if (const Tactics wide = usual(Tactics::for_wide_layers()); work.goes_on())
            challenge(attempt({champion->starts, wide, allowance}), wide);
    }

    // New placements and new tactics at first, and later more and more small changes to the champion.
    void explore(double allowance, double progress) {
        const bool is_free = fixed_starts.empty();
        if (is_free && random.unit() < 0.4 - 0.3 * progress) {
            start_afresh(random.below(3) ? tactics : drawn(), allowance,
                         std::max(8 * allowance, 2 * champion->work), random.below(4) == 0);
        } else if (!is_free || random.unit() < 0.6 - 0.15 * progress) {
            const Tactics tried = random.unit() > 0.4 + progress ? drawn() : varied();
            challenge(attempt({champion->starts, tried, allowance}), tried);
        } else if (random.below(3)) {
            challenge(attempt({shaken(champion->starts), tactics, allowance}), tactics);
        } else {
            challenge(there_and_back(champion->finishes, tactics, allowance), tactics);
        }
    }

    // Whether a wide beam from the best placement found a better route.
    bool widen(double allowance) {
        const double before = merit(*best);
        const Tactics tried = random.below(3) ? tactics : varied();
        if (fixed_starts.empty() && random.below(3) == 0)
            there_and_back(best->finishes, tried, allowance / 2);
        else
            attempt({best->starts, tried, allowance});
        return merit(*best) < before - 0.002;
    }

public:
    const Schedule schedule;
    const Partners forward;
    std::optional<Route> best;
    Tactics tactics = usual(forward.has_triples ? Tactics::for_toffolis() : Tactics{});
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
    void adopt(const RouteTrials& part, double allowance) {
        challenge(attempt({part.best->starts, part.tactics, allowance}), part.tactics);
    }
    void try_repeating(const Repeat& repeat, double allowance) {
        RouteTrials block(circuit, repeat.block, coupling, fixed_starts, work, random);
        block.bridges = false;
        block.search(allowance, true);
        attempt({settled_starts(block.schedule, coupling, *block.best), block.tactics, 0, false,
                 back_and_forth(*block.best, repeat.times)});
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
            challenge(attempt({starts, tactics}), tactics);
        }
    }

    // Many narrow searches, and between them wide ones, which take over for as long as they pay.
    void search(double allowance, bool widens) {
        constexpr int TRIALS = 300, MOST_TRIALS = 3000;
        const double start = work.done;
        auto progress = [&] { return (work.done - start) / (allowance + 1); };
        open(allowance / TRIALS);
        double next_wide = widens ? 0.4 : 1;
        for (int count = 0; progress() < 1 && allowance > 0 && count < MOST_TRIALS && !work.is_cut_short();
             ++count) {
            if (progress() >= next_wide) {
                const double left = (1 - progress()) * allowance,
                             wanted = std::max(allowance / 8, 6 * champion->work);
                next_wide = widen(std::min(left, wanted)) ? progress() : progress() + 0.08;
            } else {
                explore(allowance / TRIALS, progress());
            }
        }
    }
};

CircuitPtr settled(const CircuitPtr& swapped, const Coupling& coupling, const std::vector<int>& starts,
                   const Work& work) {
    const CircuitPtr routed = with_pairs_merged(swapped);
    return starts.empty() ? relocated(routed, coupling, work) : routed;
}

}  // namespace

CircuitPtr with_swaps_inserted(const CircuitPtr& circuit, const Coupling& coupling,
                               const std::vector<int>& starts, Work& work, uint64_t seed) {
    constexpr int TRIALS_WANTED = 30;
    constexpr double LEAST_WORK =
        25;  // For each CZ, whatever the effort: a few narrow searches, fewer if long.
    Random random(seed);
    work.done -= std::min(LEAST_WORK * circuit->cost(), 1e5 + LEAST_WORK / 2 * circuit->cost());
    RouteTrials whole(*circuit, identity_permutation(circuit->gates.size()), coupling, starts, work, random);
    if (starts.empty()) whole.try_embeddings(work.left() / 10);

    const double narrow_price = 2 + 0.05 * circuit->qubits;  // Of routing one CZ.
    const int affordable =
        std::max<double>(work.left() / (TRIALS_WANTED * narrow_price), 200 + 8 * circuit->qubits);
    if (const Repeat repeat = repeat_in(whole.schedule);
        repeat.times > 1 && !whole.needs_no_move() && work.goes_on()) {
        whole.try_repeating(repeat, 0.3 * work.left());
    }
    bool is_done = whole.needs_no_move() || (whole.best && !work.goes_on());
    if (!is_done && whole.schedule.cost > 3 * affordable) {
        RouteTrials slice(*circuit, opening_slice(whole.schedule, affordable), coupling, starts, work,
                          random);
        slice.search(0.4 * work.left(), false);
        // The slice may not show all that matters, so its choices compete on the whole if there is time.
        const double narrow_work = slice.best->work * whole.schedule.cost / slice.schedule.cost;
        is_done = work.left() < 8 * narrow_work;
        whole.adopt(slice, is_done ? work.left() : 0);
    }
    if (!is_done) whole.search(work.left(), true);
    return written(circuit, whole.schedule, coupling, *whole.best);
}

CircuitPtr route_by_swaps(const CircuitPtr& source, const Coupling& coupling, const std::vector<int>& starts,
                          Work& work, uint64_t seed) {
    return settled(with_swaps_inserted(with_pairs_shortened(source), coupling, starts, work, seed), coupling,
                   starts, work);
}

CircuitPtr route_periodically(const CircuitPtr& source, const Coupling& coupling,
                              const std::vector<int>& starts, Work& work, uint64_t seed) {
    constexpr int TRIES = 4;  // What a block costs once says only roughly what it costs there and back.
    const CircuitPtr circuit = with_pairs_shortened(source);
    Random random(seed);
    RouteTrials whole(*circuit, identity_permutation(circuit->gates.size()), coupling, starts, work, random);
    const Repeat repeat = repeat_in(whole.schedule);
    if (repeat.times < 2) return route_by_swaps(source, coupling, starts, work, seed);
    if (starts.empty()) {
        RouteTrials embedded(*circuit, identity_permutation(circuit->gates.size()), coupling, starts, work,
                             random);
        embedded.try_embeddings(work.left() / 10);
        if (embedded.needs_no_move()) whole.best = embedded.best;
    }
    for (int left = TRIES; left && !whole.needs_no_move() && (!whole.best || work.goes_on()); --left)
        whole.try_repeating(repeat, work.left() / left);
    return settled(written(circuit, whole.schedule, coupling, *whole.best), coupling, starts, work);
}

}  // namespace qutuner
