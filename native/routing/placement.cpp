#include <algorithm>
#include <map>

#include "ir/coupling.hpp"
#include "synthesis/trail.hpp"

namespace {

using Attractions = std::vector<std::vector<std::pair<int, float>>>;

Attractions attractions(const Circuit& circuit, double fading) {
    std::map<std::pair<int, int>, double> weights;
    std::vector<int> age(circuit.qubits), partner(circuit.qubits, -1);
    for (const Gate& gate : circuit.gates) {
        if (!gate.is_entangler()) continue;
        const auto& q = gate.qubits;
        if (q.size() == 2 && partner[q[0]] == q[1] && partner[q[1]] == q[0]) continue;
        for (size_t i = 0; i < q.size(); ++i)
            for (size_t j = 0; j < i; ++j)
                weights[std::minmax(q[i], q[j])] += std::pow(fading, age[q[i]] + age[q[j]]);
        for (int qubit : q) ++age[qubit], partner[qubit] = q.size() == 2 ? q[0] + q[1] - qubit : -1;
    }
    Attractions out(circuit.qubits);
    for (auto [pair, weight] : weights) {
        if (weight < 1e-3) continue;
        out[pair.first].emplace_back(pair.second, weight);
        out[pair.second].emplace_back(pair.first, weight);
    }
    return out;
}

// Backtracking with restarts. It keeps to the edge of the free sites, which finds paths that fill a device.
class Embedding {
    const Attractions pulls;
    const Coupling& coupling;
    Random& random;
    std::vector<int> order;  // Depth first, from the qubits with the fewest partners.
    std::vector<bool> taken;

    void visit(int qubit) {
        if (std::ranges::count(order, qubit)) return;
        order.push_back(qubit);
        for (auto [other, weight] : pulls[qubit]) visit(other);
    }
    int room(int site) const {
        return std::ranges::count_if(coupling.neighbours[site], [&](int next) { return !taken[next]; });
    }

public:
    std::vector<int> site_of;
    int steps_left = 0;

    Embedding(const Circuit& circuit, const Coupling& coupling, Random& random)
        : pulls(attractions(circuit, 1)),
          coupling(coupling),
          random(random),
          taken(coupling.size),
          site_of(circuit.qubits, -1) {
        auto qubits = identity_permutation(circuit.qubits);
        std::ranges::stable_sort(qubits, {}, [&](int qubit) { return pulls[qubit].size() - 1; });
        for (int qubit : qubits) visit(qubit);
    }

    bool is_plausible() const {
        auto widest = [](const auto& lists) {
            return std::ranges::max_element(lists, {}, std::ranges::size)->size();
        };
        return widest(pulls) <= widest(coupling.neighbours);
    }

    bool place(size_t position) {
        if (position == order.size()) return true;
        int qubit = order[position];
        std::vector<int> anchors;
        for (auto [other, weight] : pulls[qubit])
            if (site_of[other] >= 0) anchors.push_back(site_of[other]);
        std::vector<Ranked> choices;
        for (int site : anchors.empty() ? coupling.sites : coupling.neighbours[anchors[0]]) {
            if (taken[site] || room(site) + anchors.size() < pulls[qubit].size()) continue;
            if (!std::ranges::all_of(anchors, [&](int anchor) { return coupling.adjacent(anchor, site); }))
                continue;
            float openness = anchors.empty() ? 0 : 2 * coupling.price(anchors[0], site);
            for (int next : coupling.neighbours[site]) openness += taken[next] ? 0 : room(next);
            choices.push_back({openness + 3 * float(random.unit()), site});
        }
        keep_best(choices, 4);
        for (auto [score, site] : choices) {
            if (--steps_left < 0) break;
            taken[site_of[qubit] = site] = true;
            if (place(position + 1)) return true;
            taken[site] = false, site_of[qubit] = -1;
        }
        return false;
    }
};

}  // namespace

std::vector<int> exact_placement(const Circuit& circuit, const Coupling& coupling, int max_steps,
                                 Random& random) {
    Embedding embedding(circuit, coupling, random);
    const int steps = 20 * circuit.qubits;
    for (; max_steps > 0 && embedding.is_plausible(); max_steps -= steps + coupling.size) {
        embedding.steps_left = steps;
        if (embedding.place(0)) return embedding.site_of;
    }
    return {};
}

std::vector<int> annealed_placement(const Circuit& circuit, const Coupling& coupling,
                                    const std::vector<int>& sites, double fading, int sweeps,
                                    Random& random) {
    constexpr int EMPTY = -1, FORBIDDEN = -2;
    const Attractions pulls = attractions(circuit, fading);
    std::vector<int> site_of(sites.begin(), sites.begin() + circuit.qubits),
        qubit_at(coupling.size, FORBIDDEN);
    for (int site : sites) qubit_at[site] = EMPTY;
    double total_pull = 0;
    for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
        qubit_at[site_of[qubit]] = qubit;
        for (auto [other, weight] : pulls[qubit]) total_pull += weight;
    }
    if (total_pull == 0) return site_of;

    auto change = [&](int qubit, int from, int to, int exchanged) {
        float delta = 0;
        for (auto [other, weight] : pulls[qubit])
            if (other != exchanged)
                delta += weight *
                         (coupling.distance(site_of[other], to) - coupling.distance(site_of[other], from));
        return delta;
    };
    double temperature = 1.2 * total_pull / circuit.qubits, cooling = std::pow(0.04, 1.0 / sweeps);
    for (int sweep = 0; sweep < sweeps; ++sweep, temperature *= cooling)
        for (int qubit = 0; qubit < circuit.qubits; ++qubit) {
            int from = site_of[qubit];
            bool to_partner = !pulls[qubit].empty() && random.below(2);
            const auto& around =
                coupling.nearest[to_partner ? site_of[random.pick(pulls[qubit]).first] : from];
            int to = around[random.below(std::min<size_t>(around.size(), 6))], other = qubit_at[to];
            if (to == from || other == FORBIDDEN) continue;
            float delta = change(qubit, from, to, other) + (other >= 0 ? change(other, to, from, qubit) : 0);
            if (delta > 0 && random.unit() > std::exp(-delta / temperature)) continue;
            site_of[qubit] = to, qubit_at[to] = qubit, qubit_at[from] = other;
            if (other >= 0) site_of[other] = from;
        }
    return site_of;
}
