#include <stdexcept>

#include "rewrite/simplify.hpp"
#include "routing/placement.hpp"
#include "routing/router.hpp"
#include "synthesis/synthesis.hpp"

namespace qutuner {

namespace {

// Unitary gates, and then the fences that come next.
struct Stretch {
    std::vector<int> gates, fences;
};

// Puts each gate in the earliest stretch, and each fence as late as the stretch before its next gate.
std::vector<Stretch> stretches_of(const Circuit& circuit) {
    std::vector<int> level(circuit.qubits + circuit.clbits), levels;
    auto settle = [&](const Gate& gate, auto choose, int step) {
        int chosen = -1;
        circuit.for_each_wire(
            gate, [&](int wire) { chosen = chosen < 0 ? level[wire] : choose(chosen, level[wire]); });
        chosen = std::max(chosen, 0);
        if (step && gate.is_fence() != (chosen & 1)) ++chosen;
        circuit.for_each_wire(gate, [&](int wire) { level[wire] = chosen; });
        return chosen;
    };
    // Even levels hold gates and odd ones fences.
    for (const Gate& gate : circuit.gates) levels.push_back(settle(gate, std::ranges::max, 1));
    const int last = std::ranges::max(level) | 1;
    std::ranges::fill(level, last);
    for (size_t index = circuit.gates.size(); index-- > 0;) {
        const Gate& gate = circuit.gates[index];
        if (gate.is_fence())
            levels[index] = settle(gate, std::ranges::min, 0);
        else
            for (int qubit : gate.qubits) level[qubit] = levels[index] - 1;
    }
    std::vector<Stretch> stretches(last / 2 + 1);
    for (size_t index = 0; index < circuit.gates.size(); ++index) {
        Stretch& stretch = stretches[levels[index] / 2];
        (levels[index] & 1 ? stretch.fences : stretch.gates).push_back(index);
    }
    return stretches;
}

struct Plan {
    std::vector<int> region, starts;  // `starts` indexes `region`.
    Tree tree;
    RowWeights weights;
    uint64_t seed;
    bool sweeps = false;  // The region is a path, and parity sweeps clear the rotations.
};

Tree spanning_tree(const std::vector<int>& region, const Coupling& coupling, Random& random) {
    std::vector<int> parents{-1};
    for (size_t index = 1; index < region.size(); ++index) {
        std::vector<int> earlier;
        for (size_t other = 0; other < index; ++other)
            if (coupling.adjacent(region[index], region[other])) earlier.push_back(other);
        parents.push_back(random.pick(earlier));
    }
    return Tree(parents);
}

// The given sites, each after one of its neighbours. None if they are not connected.
std::vector<int> connected_order(std::vector<int> sites, const Coupling& coupling) {
    for (auto next = sites.begin() + 1; next < sites.end(); ++next) {
        auto joins = [&](int site) {
            return std::any_of(sites.begin(), next,
                               [&](int other) { return coupling.adjacent(site, other); });
        };
        auto found = std::find_if(next, sites.end(), joins);
        if (found == sites.end()) return {};
        std::iter_swap(next, found);
    }
    return sites;
}

Plan draw_plan(const Circuit& circuit, const Coupling& coupling, std::vector<int> starts, Work& work,
               Random& random) {
    auto region = starts.empty()
                      ? random_region(coupling, circuit.qubits, random.below(2) * random.unit(), random)
                      : connected_order(starts, coupling);
    if (starts.empty())
        starts = multilevel_placement(interactions_of(circuit, random.between(0.7, 1)), coupling, region,
                                      8 * circuit.qubits, work, random);
    work.done += 5 + 0.01 * circuit.gates.size() + 0.02 * circuit.qubits * circuit.qubits;
    for (int& start : starts) start = std::ranges::find(region, start) - region.begin();
    return {region, starts, spanning_tree(region, coupling, random), RowWeights::draw(random), random.bits()};
}

std::optional<Plan> sweeping_plan(int qubits, const Coupling& coupling, Work& work, Random& random) {
    Interactions chain(qubits);
    std::vector<int> parents{NOWHERE};
    for (int qubit = 1; qubit < qubits; ++qubit)
        chain[qubit].emplace_back(qubit - 1, 1), chain[qubit - 1].emplace_back(qubit, 1),
            parents.push_back(qubit - 1);
    const std::vector<int> path = placement_along_path(chain, coupling, 60 * qubits, work, random);
    auto are_apart = [&](int a, int b) { return !coupling.adjacent(a, b); };
    if (path.empty() || std::ranges::adjacent_find(path, are_apart) != path.end()) return std::nullopt;
    return Plan{path, identity_permutation(qubits), Tree(parents), {}, 0, true};
}

// From |0...0>, a Clifford can be any other that prepares the same state.
std::vector<Pauli> stabilisers_of(const Frame& clifford) {
    std::vector<Pauli> rows;
    for (int qubit = 0; qubit < clifford.qubits(); ++qubit)
        rows.push_back(clifford.image(Pauli::on(qubit, 2)));
    return rows;
}

// Prepares a product state from its stabilisers, which may be any products of its one-qubit ones.
void prepare_product(std::vector<Pauli> rows, Circuit& out) {
    for (size_t qubit = 0; qubit < rows.size(); ++qubit) {
        std::iter_swap(rows.begin() + qubit,
                       std::find_if(rows.begin() + qubit, rows.end(),
                                    [&](const Pauli& row) { return row.letter(qubit); }));
        for (size_t other = 0; other < rows.size(); ++other)
            if (other != qubit && rows[other].letter(qubit)) rows[other] = rows[other].times(rows[qubit]);
    }
    for (size_t qubit = 0; qubit < rows.size(); ++qubit) {
        if (rows[qubit].negative) out.local(qubit, Rotation::half_turn(X));
        out.local(qubit, Rotation::to_z(axis_of(rows[qubit].letter(qubit))).inverse());
    }
}

void write_preparation(const Network& clifford, const std::vector<Link>& links, const std::vector<int>& sites,
                       Circuit& out) {
    const std::vector<int> own = identity_permutation(clifford.qubits());
    std::vector<Pauli> rows = stabilisers_of(clifford);
    for (const Link& link : links)
        for (Pauli& row : rows) link.conjugate(row);
    Circuit state(clifford.qubits(), 0);
    prepare_product(rows, state);
    for (auto link = links.rbegin(); link != links.rend(); ++link) link->append_to(state, own);
    Network echo(clifford.qubits());
    for (const Gate& gate : state.gates)
        out.add_moved(gate, [&](int qubit) { return sites[qubit]; }), echo.add(gate, own);
    out.account.include({clifford.phase_over(echo).value(), clifford.account.rounded});
}

// The same network on other qubits.
Network relabelled(const Network& network, const std::vector<int>& place_of) {
    Network out = network;
    auto move = [&](Pauli& pauli) {
        Pauli moved;
        for (int qubit = 0; qubit < network.qubits(); ++qubit)
            if (const int letter = pauli.letter(qubit)) moved.set(place_of[qubit], letter);
        moved.negative = pauli.negative, pauli = std::move(moved);
    };
    for (auto& term : out.terms) move(term.axis);
    for (int qubit = 0; qubit < network.qubits(); ++qubit) {
        move(out.xs[place_of[qubit]] = network.xs[qubit]);
        move(out.zs[place_of[qubit]] = network.zs[qubit]);
    }
    for (auto& turn : out.turns) move(turn.axis);
    return out;
}

// A plan with the links of each stretch.
struct Solution {
    Plan plan;
    std::vector<std::vector<Link>> links{};
    size_t cost = 0;
};

class Synthesiser {
    static constexpr size_t PIECES = 4;
    const CircuitPtr circuit;
    const Coupling& coupling;
    const bool from_zero, all_coupled;
    const std::vector<Stretch> stretches;
    std::vector<Network> networks;  // On the circuit's own qubits.

    bool is_preparation(size_t stretch) const { return from_zero && !stretch && networks[0].terms.empty(); }

    std::optional<std::vector<Link>> links_for(const Network& network, const Plan& plan, size_t limit,
                                               Breadth breadth, Random& random) const {
        constexpr int MAX_DIRECT_QUBITS = 8, MAX_DIRECT_LINKS = 200;
        auto links = plan.sweeps ? sweep_parities(network, limit)
                                 : clear_rotations(network, network.terms.size(), plan.tree, all_coupled,
                                                   plan.weights, limit, breadth, random);
        if (!links) return links;
        Frame clifford = network;
        for (const Link& link : *links) clifford.strip(link);
        const auto rest = eliminate_clifford(clifford, plan.tree, limit - links->size(), breadth, random);
        if (!rest) return rest;
        links->insert(links->end(), rest->begin(), rest->end());
        if (plan.sweeps || plan.tree.size() > MAX_DIRECT_QUBITS || links->size() > MAX_DIRECT_LINKS)
            return links;
        return synthesise_within(network, plan.tree, std::ssize(*links) - 1, true, breadth, random)
            .value_or(*links);
    }

public:
    Synthesiser(const CircuitPtr& circuit, const Coupling& coupling, bool from_zero)
        : circuit(circuit),
          coupling(coupling),
          from_zero(from_zero),
          all_coupled(coupling.is_complete()),
          stretches(stretches_of(*circuit)) {
        const std::vector<int> own = identity_permutation(circuit->qubits);
        for (const Stretch& stretch : stretches) {
            Network& network = networks.emplace_back(circuit->qubits, from_zero && networks.empty());
            for (int index : stretch.gates) network.add(circuit->gates[index], own);
        }
    }

    // How many rotations, in a few pieces, can stand for the circuit in a trial, or 0 if the Cliffords matter
    // too.
    size_t slice() const {
        const size_t enough = PIECES * (24 + 2 * circuit->qubits);
        return networks[0].terms.size() > 4 * enough ? enough : 0;
    }
    bool has_only_pairs() const {
        auto is_wide = [](const Network::Term& term) { return term.axis.weight() > 2; };
        return rotations() && std::ranges::none_of(networks, [&](const Network& each) {
                   return std::ranges::any_of(each.terms, is_wide);
               });
    }
    size_t rotations() const {
        size_t total = 0;
        for (const Network& network : networks) total += network.terms.size();
        return total;
    }
    size_t cost_of_slice(const Plan& plan, Breadth breadth) const {
        Random random(plan.seed);
        Network first(circuit->qubits);
        first.xs = networks[0].xs, first.zs = networks[0].zs;
        const auto& terms = networks[0].terms;
        for (size_t place = 0, piece = slice() / PIECES; place < slice(); ++place)
            first.terms.push_back(terms[place / piece * terms.size() / PIECES + place % piece]);
        return clear_rotations(relabelled(first, plan.starts), slice(), plan.tree, all_coupled, plan.weights,
                               INT32_MAX, breadth, random)
            ->size();
    }

    // Nothing if it takes more than `limit` links.
    std::optional<Solution> solve(const Plan& plan, size_t limit, Breadth breadth) const {
        Random random(plan.seed);
        Solution solution{plan};
        std::vector<int> place_of = plan.starts;
        for (size_t stretch = 0; stretch < networks.size(); ++stretch) {
            Network network = relabelled(networks[stretch], place_of);
            breadth.work.done += 2 + 0.01 * circuit->qubits * (network.turns.size() + network.terms.size());
            const auto links = is_preparation(stretch)
                                   ? disentangle(stabilisers_of(network), plan.tree, breadth, random)
                                   : links_for(network, plan, limit - solution.cost, breadth, random);
            if (!links || (solution.cost += links->size()) > limit) return std::nullopt;
            solution.links.push_back(*links);
            if (is_preparation(stretch)) continue;
            for (const Link& link : *links) network.strip(link);
            for (int& place : place_of) place = network.xs[place].first_qubit();
        }
        return solution;
    }

    CircuitPtr written(const Solution& solution) const {
        const Plan& plan = solution.plan;
        Circuit out(circuit, Change::ROTATIONS);
        std::vector<int> place_of = plan.starts, starts, exits = identity_permutation(coupling.size);
        for (int place : place_of) starts.push_back(plan.region[place]);
        for (size_t stretch = 0; stretch < networks.size(); ++stretch) {
            const Network network = relabelled(networks[stretch], place_of);
            if (is_preparation(stretch)) {
                write_preparation(network, solution.links[0], plan.region, out);
            } else {
                const std::vector<int> ends = network.write(solution.links[stretch], plan.region, out,
                                                            plan.sweeps ? SIZE_MAX : Network::REACH);
                for (int& place : place_of) place = ends[place];
            }
            for (int index : stretches[stretch].fences)
                out.add_moved(circuit->gates[index], [&](int qubit) { return plan.region[place_of[qubit]]; });
        }
        for (size_t qubit = 0; qubit < starts.size(); ++qubit)
            exits[starts[qubit]] = plan.region[place_of[qubit]];
        lay_out(out, starts, exits);
        return out.finished();
    }
};

// Tries plans with a narrow beam, and the best of them with a wide one.
struct Trials {
    static constexpr int MAX_WIDTH = 2000, MAX_PLANS = 200;

    const Synthesiser& synthesiser;
    const Circuit& circuit;
    const Coupling& coupling;
    const std::vector<int>& starts;
    Work& work;
    Random& random;
    size_t limit;
    std::optional<Solution> best{};
    std::optional<Plan> leading{};  // Of those that search.
    double unit_work = 0;           // Of the whole circuit, for each unit of width.

    // A search with no result by then is not going to beat the swaps.
    double ceiling() const {
        return best ? INFINITY
                    : 1.5 * work.allowance + 2e4 + 25.0 * limit + 10.0 * circuit.qubits * circuit.qubits;
    }

    void attempt(Plan plan, int width) {
        const double before = work.done;
        auto solution = synthesiser.solve(plan, limit, {width, work, ceiling()});
        if (!solution || (best && solution->cost >= best->cost)) return;
        best = std::move(solution), limit = 1.1 * best->cost + 10;
        if (!plan.sweeps) leading = plan, unit_work = (work.done - before) / width;
    }
    int affordable(double allowance) const {
        return std::clamp<double>(allowance / (unit_work + 1), 1, MAX_WIDTH);
    }

    Plan next_plan(int count) {
        Plan plan = draw_plan(circuit, coupling, starts, work, random);
        if (!leading || count % 3 == 1) plan.weights = leading ? leading->weights : RowWeights{};
        if (!leading || (count % 3 != 2 && !coupling.is_complete())) return plan;
        const RowWeights weights = count > 8 ? leading->weights.varied(random) : RowWeights::draw(random);
        return {leading->region, leading->starts, leading->tree, weights, plan.seed};
    }

    void try_on_a_slice() {
        size_t fewest = SIZE_MAX;
        for (int count = 0; !count || (count < MAX_PLANS && work.goes_on(0.25)); ++count) {
            const Plan plan = next_plan(count);
            const double before = work.done;
            const size_t cost = synthesiser.cost_of_slice(plan, {1, work, ceiling()});
            const double scale = double(synthesiser.rotations()) / synthesiser.slice();
            if (cost < fewest && cost * scale < 1.5 * limit)
                fewest = cost, leading = plan, unit_work = (work.done - before) * scale;
            if (!leading && count > 0) return;
        }
    }

    void run() {
        if (starts.empty() && circuit.qubits > 3 && synthesiser.has_only_pairs())
            if (const auto plan = sweeping_plan(circuit.qubits, coupling, work, random)) attempt(*plan, 1);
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

CircuitPtr route_by_synthesis(const CircuitPtr& source, const Coupling& coupling,
                              const std::vector<int>& starts, bool from_zero, Work& work, uint64_t seed) {
    constexpr double HOPELESS = 1.3, SLACK = 100;
    if (source->qubits > MAX_SEARCH_QUBITS) throw std::length_error("too many qubits to synthesise at once");
    const CircuitPtr circuit = folded(without_swaps(source));
    Work least(0, 1);  // One narrow search.
    const CircuitPtr by_swaps = route_by_swaps(circuit, coupling, starts, least, seed);
    const bool is_scattered = !starts.empty() && connected_order(starts, coupling).empty();
    if (is_scattered || std::ranges::any_of(circuit->gates, &Gate::pinned))
        return route_by_swaps(circuit, coupling, starts, work, seed);
    const Synthesiser synthesiser(circuit, coupling, from_zero);
    Random random(seed);
    Trials trials{
        synthesiser, *circuit, coupling, starts, work, random, size_t(SLACK + HOPELESS * by_swaps->cost())};
    try {
        trials.run();
    } catch (const Abandoned&) {
        if (!trials.best) return by_swaps;
    }
    // A timed search learns from the refusal to spend no more on this router. A replay wants a circuit.
    if (!trials.best && work.has_deadline())
        throw std::length_error("synthesis takes far more gates than swaps would");
    if (!trials.best) return by_swaps;
    const CircuitPtr routed = simplified(synthesiser.written(*trials.best));
    return starts.empty() ? relocated(routed, coupling, work) : routed;
}

}  // namespace qutuner
