#include "routing/synthesiser.hpp"

#include "routing/router.hpp"

namespace qutuner {

namespace {

using Stretch = Synthesiser::Stretch;

constexpr size_t PIECES = 4;  // Of a slice.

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

int depth_of(const std::vector<std::vector<Link>>& stretches, int qubits) {
    std::vector<int> depths(qubits);
    for (const auto& links : stretches)
        for (const Link& link : links)
            depths[link.a] = depths[link.b] = 1 + std::max(depths[link.a], depths[link.b]);
    return std::ranges::max(depths);
}

}  // namespace

Synthesiser::Synthesiser(const CircuitPtr& circuit, const Coupling& coupling, bool from_zero,
                         const std::vector<int>& groups)
    : circuit(circuit),
      coupling(coupling),
      is_unordered(!groups.empty()),
      from_zero(from_zero),
      all_coupled(coupling.is_complete()),
      stretches(stretches_of(*circuit)) {
    const std::vector<int> own = identity_permutation(circuit->qubits);
    for (const Stretch& stretch : stretches) {
        Network& network = networks.emplace_back(circuit->qubits, from_zero && networks.empty());
        for (int index : stretch.gates) network.add(circuit->gates[index], own);
        for (auto& term : network.terms)
            if (is_unordered && term.angle.is_free()) term.group = groups.at(term.angle.symbol);
        turns.emplace_back().swap(network.turns);
    }
}

size_t Synthesiser::rotations() const {
    size_t total = 0;
    for (const Network& network : networks) total += network.terms.size();
    return total;
}

std::optional<std::vector<int>> Synthesiser::order_for_pairs() const {
    std::vector<size_t> last_use(circuit->qubits);
    std::vector<unsigned> letters(circuit->qubits);
    size_t pairs = 0;
    for (const Network& network : networks)
        for (const auto& term : network.terms) {
            if (term.axis.weight() > 2) return std::nullopt;
            if (term.axis.weight() < 2) continue;
            ++pairs;
            for (int qubit = 0; qubit < circuit->qubits; ++qubit)
                if (const int letter = term.axis.letter(qubit))
                    last_use[qubit] = pairs, letters[qubit] |= 1 << letter;
        }
    // Of the last pair in a Fourier transform, the qubit that has changed its letter goes first.
    std::vector<int> order = identity_permutation(circuit->qubits);
    std::ranges::stable_sort(
        order, {}, [&](int qubit) { return std::pair{last_use[qubit], -std::popcount(letters[qubit])}; });
    return pairs ? std::optional(order) : std::nullopt;
}

size_t Synthesiser::slice() const {
    const size_t enough =
        is_unordered ? Network::UNORDERED_REACH * 3 / 4 : PIECES * (24 + 2 * circuit->qubits);
    return networks[0].terms.size() > 4 * enough ? enough : 0;
}

size_t Synthesiser::cost_of_slice(const Plan& plan, Breadth breadth) const {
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

std::optional<std::vector<Link>> Synthesiser::links_for(const Network& network, const Plan& plan,
                                                        size_t limit, Breadth breadth, Random& random) const {
    constexpr int MAX_DIRECT_QUBITS = 8, MAX_DIRECT_LINKS = 200;
    auto links = plan.method == Plan::SWEEPS ? sweep_parities(network, plan.tree, all_coupled, limit)
                 : plan.method == Plan::LADDERS
                     ? climb_parities(network, limit)
                     : clear_rotations(network, network.terms.size(), plan.tree, all_coupled, plan.weights,
                                       limit, breadth, random);
    if (!links) return links;
    Frame clifford = network;
    for (const Link& link : *links) clifford.strip(link);
    const auto rest = eliminate_clifford(clifford, plan.tree, limit - links->size(), breadth, random);
    if (!rest) return rest;
    links->insert(links->end(), rest->begin(), rest->end());
    if (plan.method != Plan::SEARCH || plan.tree.size() > MAX_DIRECT_QUBITS ||
        links->size() > MAX_DIRECT_LINKS)
        return links;
    return synthesise_within(network, plan.tree, std::ssize(*links) - 1, true, breadth, random)
        .value_or(*links);
}

std::optional<Solution> Synthesiser::solve(const Plan& plan, size_t limit, Breadth breadth) const {
    Random random(plan.seed);
    Solution solution{plan};
    std::vector<int> place_of = plan.starts;
    for (size_t stretch = 0; stretch < networks.size(); ++stretch) {
        Network network = relabelled(networks[stretch], place_of);
        breadth.work.done += 2 + 0.01 * circuit->qubits * (circuit->qubits + network.terms.size());
        const auto links = is_preparation(stretch)
                               ? disentangle(stabilisers_of(network), plan.tree, breadth, random)
                               : links_for(network, plan, limit - solution.cost, breadth, random);
        if (!links || (solution.cost += links->size()) > limit) return std::nullopt;
        solution.links.push_back(*links);
        if (is_preparation(stretch)) continue;
        for (const Link& link : *links) network.strip(link);
        for (int& place : place_of) place = network.xs[place].first_qubit();
    }
    solution.depth = depth_of(solution.links, circuit->qubits);
    return solution;
}

CircuitPtr Synthesiser::written(const Solution& solution) const {
    const Plan& plan = solution.plan;
    const size_t reach = plan.method != Plan::SEARCH ? SIZE_MAX
                         : is_unordered              ? Network::UNORDERED_REACH
                                                     : Network::REACH;
    Circuit out(circuit, Change::ROTATIONS);
    std::vector<int> place_of = plan.starts, starts, exits = identity_permutation(coupling.size);
    for (int place : place_of) starts.push_back(plan.region[place]);
    for (size_t stretch = 0; stretch < networks.size(); ++stretch) {
        Network network = networks[stretch];
        network.turns = turns[stretch];
        network = relabelled(network, place_of);
        if (is_preparation(stretch)) {
            write_preparation(network, solution.links[0], plan.region, out);
        } else {
            const std::vector<int> ends = network.write(solution.links[stretch], plan.region, out, reach);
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

}  // namespace qutuner
