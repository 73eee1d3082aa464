#include <algorithm>
#include <optional>

#include "routing/route_search.hpp"
#include "routing/router.hpp"
#include "rewrite/simplify.hpp"
#include "routing/toffoli.hpp"
#include "rewrite/windows.hpp"

namespace {

// Gives each qubit without a site the first free one.
std::vector<int> completed(std::vector<int> site_of, const Coupling& coupling) {
    auto spare = coupling.sites.begin();
    for (int& site : site_of)
        while (site == NOWHERE)
            if (int next = *spare++; !std::ranges::count(site_of, next)) site = next;
    return site_of;
}

// Follows the contents of every site, and writes the gates.
class RouteWriter : public RouteListener {
    const Schedule& schedule;
    const Coupling& coupling;
    std::vector<int> next_prelude, written_at;

    void permute(const std::vector<int>& from, const std::vector<int>& to) {
        std::vector<int> moved;
        for (int site : from) moved.push_back(origin[site]);
        for (size_t i = 0; i < to.size(); ++i) origin[to[i]] = moved[i], out.ends[moved[i]] = to[i];
    }
    void write_preludes(int task) {
        for (const auto& leg : schedule.tasks[task].legs)
            for (int& run = next_prelude[leg.wire]; run <= leg.run; ++run)
                for (const Gate& gate : schedule.runs[leg.wire][run].prelude) write(gate);
    }
    int site_of(int qubit) const { return out.ends[starts[qubit]]; }

public:
    Circuit out;
    std::vector<int> starts, origin;  // `origin`: where what is now at each site began.

    RouteWriter(const Schedule& schedule, const Coupling& coupling, int clbits, std::vector<int> starts)
        : schedule(schedule),
          coupling(coupling),
          next_prelude(schedule.runs.size()),
          written_at(schedule.tasks.size()),
          out(coupling.size, clbits),
          starts(std::move(starts)),
          origin(identity_permutation(coupling.size)) {}

    void write(Gate gate) {
        for (int& qubit : gate.qubits) qubit = site_of(qubit);
        out.gates.push_back(std::move(gate));
    }
    void on_task(int task) override {
        write_preludes(task);
        written_at[task] = out.gates.size();
        write(schedule.tasks[task].gate);
    }
    void on_swap(int a, int b, int absorbing_task) override {
        if (absorbing_task != NOWHERE) {
            out.gates[written_at[absorbing_task]] = {Kind::LOCAL, {a}};
            write(schedule.tasks[absorbing_task].gate);
        }
        out.gates.push_back({Kind::SWAP, {a, b}});
        permute({a, b}, {b, a});
    }
    void on_bridge(int task, int middle) override {
        write_preludes(task);
        const auto& qubits = schedule.tasks[task].gate.qubits;
        for (int twice = 0; twice < 2; ++twice)
            out.cx(site_of(qubits[0]), middle), out.cz(middle, site_of(qubits[1]));
    }
    void on_toffoli(int task, const std::array<int, 3>& sites, int index) override {
        write_preludes(task);
        const ToffoliForm& form = toffoli_forms(coupling.adjacent(sites[0], sites[2]))[index];
        form.append_to(out, sites);
        permute({sites[form.order[0]], sites[form.order[1]], sites[form.order[2]]},
                {sites.begin(), sites.end()});
    }
};

Routed written(const Circuit& circuit, const Schedule& schedule, const Coupling& coupling,
               const Route& route) {
    auto replay = [&](std::vector<int> starts) {
        RouteWriter writer(schedule, coupling, circuit.clbits, std::move(starts));
        RoutingState state(schedule, coupling, route.starts, &writer);
        for (const Move& move : route.moves) {
            if (move.type == Move::PLACE) writer.starts[move.a] = writer.origin[move.b];
            state.apply(move);
        }
        return writer;
    };
    std::vector<int> starts = route.starts;
    if (starts.empty()) {
        // A qubit placed late starts wherever the empty site that it took began, which only a replay shows.
        starts = replay(std::vector<int>(circuit.qubits)).starts;
        for (int qubit = 0; qubit < circuit.qubits; ++qubit)
            if (route.finishes[qubit] == NOWHERE) starts[qubit] = NOWHERE;
        starts = completed(starts, coupling);
    }
    RouteWriter writer = replay(starts);
    writer.out.account.allowance = circuit.account.allowance;
    writer.out.account.include(circuit.account);
    for (const Gate& gate : schedule.tail) writer.write(gate);
    std::vector<int> reached = writer.out.ends;
    for (int qubit = 0; qubit < circuit.qubits; ++qubit)
        writer.out.ends[starts[qubit]] = reached[starts[circuit.ends[qubit]]];
    return {with_pairs_merged(writer.out), starts};
}

class RouteTrials {
    const Circuit& circuit;
    const Coupling& coupling;
    Schedule backward;
    Random random;
    Tactics best_tactics{};
    double best_work = 0;  // Of the best route, for each unit of beam width.

    static Circuit reversed(Circuit circuit) {
        std::ranges::reverse(circuit.gates);
        return circuit;
    }
    // The objective weighs depth an eighth as much as two-qubit gates.
    static double merit(const Route& route) {
        return std::log(route.spent + 1) + 0.15 * std::log(route.depth + 1);
    }

    Route search(const Schedule& schedule, const std::vector<int>& starts, const Tactics& tactics,
                 int width) {
        Route route = search_route(schedule, coupling, starts, tactics, width, random);
        work += route.work + 20 + 0.1 * schedule.tasks.size();
        if (&schedule == &forward && (!best || merit(route) < merit(*best)))
            best = route, best_tactics = tactics, best_work = route.work / (width + 1);
        return route;
    }
    // Where a backward search ends is a good place for a forward one to begin.
    Route there_and_back(const std::vector<int>& finishes, const Tactics& tactics, int width) {
        auto starts =
            search(backward, finishes.empty() ? finishes : completed(finishes, coupling), tactics, width)
                .finishes;
        return search(forward, completed(starts, coupling), tactics, width);
    }
    int affordable_width(double allowance) const {
        constexpr int MAX_WIDTH = 256;
        return std::clamp<double>(allowance / (best_work + 1), 1, MAX_WIDTH);
    }

public:
    Schedule forward;
    std::optional<Route> best;
    double work = 0;

    RouteTrials(const Circuit& circuit, const Coupling& coupling, uint64_t seed)
        : circuit(circuit), coupling(coupling), backward(reversed(circuit)), random(seed), forward(circuit) {}

    void try_exact_placement(double allowance) {
        auto starts = exact_placement(circuit, coupling, allowance, random);
        if (!starts.empty()) search(forward, starts, Tactics::draw(random), 1);
    }
    bool cannot_improve() const { return best && best->moves.empty() && coupling.is_uniform; }

    void explore(const std::vector<int>& fixed_starts, double allowance, bool lazily) {
        Tactics tactics = Tactics::draw(random);
        int width = best ? std::min<int>(8, affordable_width(allowance / 40)) : 1;
        std::vector<int> starts = fixed_starts;
        if (starts.empty() && !lazily) {
            int sweeps = std::clamp<double>(allowance / (0.6 * circuit.qubits), 100,
                                            3 * circuit.qubits * circuit.qubits + 100);
            auto sites = coupling.nearest[random.pick(coupling.sites)];
            starts = annealed_placement(circuit, coupling, sites, random.between(0.75, 1), sweeps, random);
            work += 0.08 * sweeps * circuit.qubits + 0.2 * circuit.gates.size();
        }
        Route route = search(forward, starts, tactics, width);
        if (fixed_starts.empty() && work < allowance && merit(route) < merit(*best) + 0.25)
            there_and_back(route.finishes, tactics, width);
    }

    void refine(bool placement_is_free, double allowance) {
        Tactics tactics = random.below(3) ? best_tactics : Tactics::draw(random);
        if (placement_is_free && random.below(2))
            there_and_back(best->finishes, tactics, affordable_width(allowance / 2));
        else
            search(forward, std::vector(best->starts), tactics, affordable_width(allowance));
    }
};

}  // namespace

Routed route_by_swaps(const Circuit& source, const Coupling& coupling, const std::vector<int>& starts,
                      double effort, uint64_t seed) {
    constexpr int MAX_TRIALS = 400;
    const Circuit circuit = folded(without_swaps(source));
    const double allowance = 1000 * effort * std::max(1.0, circuit.cost() / 2000.0);
    RouteTrials trials(circuit, coupling, seed);
    if (starts.empty()) trials.try_exact_placement(allowance / 2);
    if (trials.cannot_improve()) return written(circuit, trials.forward, coupling, *trials.best);
    int count = 0;
    do trials.explore(starts, allowance, (seed + count) % 2);
    while (++count < 2 || (trials.work < allowance * 0.5 && count < MAX_TRIALS));
    for (count = 0; trials.work < allowance && count < 12; ++count)
        trials.refine(starts.empty(), allowance / 6);
    return written(circuit, trials.forward, coupling, *trials.best);
}
