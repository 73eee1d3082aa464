#include <stdexcept>

#include "routing/router.hpp"
#include "rewrite/simplify.hpp"
#include "synthesis/synthesis.hpp"

namespace {

// Unitary gates, and then the fences that come next.
struct Stretch {
    std::vector<Gate> gates, fences;
};

// Puts each gate in the earliest stretch, and each fence as late as the stretch before its next gate.
std::vector<Stretch> stretches_of(const Circuit& circuit) {
    std::vector<int> level(circuit.qubits + circuit.clbits), levels;
    auto settle = [&](const Gate& gate, auto choose, int step) {
        const auto wires = circuit.wires(gate);
        int chosen = wires.empty() ? 0 : level[wires[0]];
        for (int wire : wires) chosen = choose(chosen, level[wire]);
        if (step && gate.is_fence() != (chosen & 1)) ++chosen;
        for (int wire : wires) level[wire] = chosen;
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
        (levels[index] & 1 ? stretch.fences : stretch.gates).push_back(circuit.gates[index]);
    }
    return stretches;
}

struct Plan {
    std::vector<int> region, starts;  // `starts` indexes `region`.
    Tree tree;
    uint64_t seed;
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

// The given sites, each after one of its neighbours.
std::vector<int> connected_order(std::vector<int> sites, const Coupling& coupling) {
    for (auto next = sites.begin() + 1; next < sites.end(); ++next) {
        auto joins = [&](int site) {
            return std::any_of(sites.begin(), next,
                               [&](int other) { return coupling.adjacent(site, other); });
        };
        auto found = std::find_if(next, sites.end(), joins);
        if (found == sites.end()) throw std::invalid_argument("the initial layout is not connected");
        std::iter_swap(next, found);
    }
    return sites;
}

Plan draw_plan(const Circuit& circuit, const Coupling& coupling, std::vector<int> starts, Random& random) {
    auto region = starts.empty()
                      ? random_region(coupling, circuit.qubits, random.below(2) * random.unit(), random)
                      : connected_order(starts, coupling);
    if (starts.empty())
        starts =
            annealed_placement(circuit, coupling, region, random.between(0.7, 1), 8 * circuit.qubits, random);
    for (int& start : starts) start = std::ranges::find(region, start) - region.begin();
    return {region, starts, spanning_tree(region, coupling, random), uint64_t(random.below(1 << 30))};
}

// From |0...0>, a Clifford can be any other that prepares the same state.
Network preparation(const Network& clifford, const Tree& tree, int tries, Random& random,
                    std::vector<Link>& links) {
    // The network holds the inverse tableau: an output's letter in a stabiliser follows from what it commutes
    // with.
    auto image = [&](const Pauli& input) {
        Pauli output, preimage;
        for (int qubit = 0; qubit < tree.size(); ++qubit) {
            const Pauli &x = clifford.xs[qubit], &z = clifford.zs[qubit];
            int letter = input.anticommutes(z) | input.anticommutes(x) << 1;
            if (!letter) continue;
            output = output.times(Pauli::on(qubit, letter));
            preimage = preimage.times(letter == 1 ? x : letter == 2 ? z : x.times(z, 1));
        }
        output.negative = preimage.negative;
        return output;
    };
    Network state(tree.size());
    for (Pauli& row : state.zs) row = image(row);
    links = disentangle(state.zs, tree, tries, random);
    for (const Link& link : links)
        for (Pauli& row : state.zs) link.conjugate(row);
    return state;
}

// Prepares a product state from its stabilisers, which may be any products of its one-qubit ones.
void prepare_product(std::vector<Pauli> rows, const std::vector<int>& sites, Circuit& out) {
    for (size_t qubit = 0; qubit < rows.size(); ++qubit) {
        std::iter_swap(rows.begin() + qubit,
                       std::find_if(rows.begin() + qubit, rows.end(),
                                    [&](const Pauli& row) { return row.letter(qubit); }));
        for (size_t other = 0; other < rows.size(); ++other)
            if (other != qubit && rows[other].letter(qubit)) rows[other] = rows[other].times(rows[qubit]);
    }
    for (size_t qubit = 0; qubit < rows.size(); ++qubit) {
        if (rows[qubit].negative) out.local(sites[qubit], Rotation::half_turn(X));
        out.local(sites[qubit], Rotation::to_z(axis_of(rows[qubit].letter(qubit))).inverse());
    }
}

std::vector<Link> synthesise(const Network& network, const Tree& tree, int width, Random& random) {
    constexpr int MAX_DIRECT_QUBITS = 8;
    std::vector<Link> links = clear_rotations(network, tree, width, random);
    Network clifford = network;
    for (const Link& link : links)
        for (auto* rows : {&clifford.xs, &clifford.zs})
            for (Pauli& row : *rows) link.conjugate(row);
    for (const Link& link : eliminate_clifford(clifford, tree, width, random)) links.push_back(link);
    if (tree.size() > MAX_DIRECT_QUBITS) return links;
    return synthesise_within(network, tree, std::ssize(links) - 1, true, width, random).value_or(links);
}

// Finding a stretch's phase takes time, so its network and echo wait until the plan has won.
struct Realised {
    Routed routed;
    std::vector<std::pair<Network, Network>> unphased;
};

Realised realise(const Circuit& circuit, const std::vector<Stretch>& stretches, const Coupling& coupling,
                 const Plan& plan, bool from_zero, int width) {
    Random random(plan.seed);
    Circuit out(coupling.size, circuit.clbits);
    out.account = circuit.account;
    std::vector<std::pair<Network, Network>> unphased;
    const std::vector<int> own = identity_permutation(circuit.qubits);
    std::vector<int> index_of = plan.starts, site_of(circuit.qubits), starts;
    for (int index : plan.starts) starts.push_back(plan.region[index]);
    for (const Stretch& stretch : stretches) {
        Network network(circuit.qubits, from_zero), echo(circuit.qubits);
        for (const Gate& gate : stretch.gates) {
            network.add(gate, index_of);
            if (network.terms.size() > MAX_NETWORK_ROWS)
                throw std::length_error("too many rotations to synthesise at once");
        }
        if (from_zero && network.terms.empty()) {
            std::vector<Link> links;
            Circuit state(circuit.qubits, 0);
            prepare_product(preparation(network, plan.tree, width, random, links).zs, own, state);
            for (auto link = links.rbegin(); link != links.rend(); ++link) link->append_to(state, own);
            for (const Gate& gate : state.gates) out.add_moved(gate, plan.region), echo.add(gate, own);
        } else {
            auto ends = network.write(synthesise(network, plan.tree, width, random), plan.region, out, echo);
            for (int& index : index_of) index = ends[index];
        }
        out.account.rounded += network.account.rounded;
        unphased.emplace_back(std::move(network), std::move(echo));
        for (int qubit = 0; qubit < circuit.qubits; ++qubit) site_of[qubit] = plan.region[index_of[qubit]];
        for (const Gate& fence : stretch.fences) out.add_moved(fence, site_of);
        from_zero = false;
    }
    for (int qubit = 0; qubit < circuit.qubits; ++qubit)
        out.ends[starts[qubit]] = site_of[circuit.ends[qubit]];
    return {{simplified(out), starts}, std::move(unphased)};
}

}  // namespace

Routed route_by_synthesis(const Circuit& source, const Coupling& coupling, const std::vector<int>& starts,
                          bool from_zero, double effort, uint64_t seed) {
    constexpr int NARROW = 4, MAX_WIDTH = 2000, MAX_PLANS = 60;
    if (source.qubits > MAX_NETWORK_QUBITS) throw std::length_error("too many qubits to synthesise at once");
    const Circuit circuit = folded(without_swaps(source));
    const auto stretches = stretches_of(circuit);
    Random random(seed);

    std::optional<std::pair<Realised, Plan>> best;
    double unit_work = 0, allowance = 1000 * effort;
    auto attempt = [&](const Plan& plan, int width) {
        Realised realised = realise(circuit, stretches, coupling, plan, from_zero, width);
        const int cost = realised.routed.circuit.cost();
        if (!best || cost < best->first.routed.circuit.cost()) best.emplace(std::move(realised), plan);
        // In nominal microseconds for each unit of width.
        unit_work = (cost + circuit.qubits) * (0.4 + 0.12 * circuit.qubits) * (1 + circuit.cost() / 400.0);
        return width * unit_work + circuit.gates.size() + circuit.qubits * circuit.qubits;
    };
    double work = 0;
    for (int plans = 0; !best || (work < allowance / 4 && plans < MAX_PLANS); ++plans)
        work += attempt(draw_plan(circuit, coupling, starts, random), NARROW);
    if (int width = std::min<double>((allowance - work) / unit_work, MAX_WIDTH); width > NARROW)
        attempt(Plan(best->second), width);
    auto& [routed, unphased] = best->first;
    for (const auto& [network, echo] : unphased)
        routed.circuit.account.phase += network.phase_over(echo).value();
    return routed;
}
