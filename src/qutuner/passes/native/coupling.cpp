#include "coupling.hpp"

#include <algorithm>
#include <map>

constexpr float UNREACHABLE = 1e9;

Coupling::Coupling(int size, const std::vector<std::tuple<int, int, double>>& edges)
    : size(size), neighbours(size), nearest(size), prices(size * size), distances(size * size, UNREACHABLE) {
    for (int site = 0; site < size; ++site) distances[site * size + site] = 0;
    for (auto [a, b, price] : edges) {
        neighbours[a].push_back(b), neighbours[b].push_back(a);
        for (int index : {a * size + b, b * size + a}) prices[index] = distances[index] = price;
    }
    for (int via = 0; via < size; ++via)
        for (int a = 0; a < size; ++a)
            for (int b = 0; b < size; ++b)
                distances[a * size + b] = std::min(distance(a, b), distance(a, via) + distance(via, b));
    for (int from = 0; from < size; ++from) {
        for (int to = 0; to < size; ++to)
            if (distance(from, to) < UNREACHABLE) nearest[from].push_back(to);
        if (nearest[from].size() > sites.size()) sites = nearest[from];
        std::ranges::stable_sort(nearest[from], {}, [&](int to) { return distance(from, to); });
    }
}

std::vector<int> random_region(const Coupling& coupling, int size, double sprawl, Random& random) {
    std::vector<int> region{random.pick(coupling.sites)};
    std::vector<bool> taken(coupling.size);
    while (taken[region.back()] = true, std::ssize(region) < size) {
        bool extend = random.unit() < sprawl;
        std::pair<double, int> best{UNREACHABLE, -1};
        for (int index = 0; index < std::ssize(region); ++index)
            for (int next : coupling.neighbours[region[index]]) {
                if (taken[next]) continue;
                double remoteness = extend ? std::ssize(region) - index : coupling.distance(region[0], next);
                best = std::min(best,
                                {remoteness + 2 * coupling.price(region[index], next) + random.unit(), next});
            }
        region.push_back(best.second);
    }
    return region;
}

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

}  // namespace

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
