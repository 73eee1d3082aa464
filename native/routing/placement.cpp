#include "routing/placement.hpp"

#include <algorithm>

namespace qutuner {

namespace {

void attract(std::vector<std::pair<int, float>>& partners, int other, float weight) {
    const auto known = std::ranges::find(partners, other, &std::pair<int, float>::first);
    (known == partners.end() ? partners.emplace_back(other, 0) : *known).second += weight;
}

// Pairs each qubit with its strongest free partner, and the rest with each other. Gives each one's pair.
std::vector<int> paired_qubits(const Interactions& interactions, Random& random) {
    std::vector<int> pair_of(interactions.size(), NOWHERE), order = identity_permutation(interactions.size());
    random.shuffle(order);
    int halves = 0;
    for (int qubit : order) {
        std::pair<float, int> best{0, NOWHERE};
        for (auto [other, weight] : interactions[qubit])
            if (pair_of[other] == NOWHERE)
                best = std::max(best, {weight * float(random.between(1, 1.2)), other});
        if (pair_of[qubit] == NOWHERE && best.second != NOWHERE)
            pair_of[qubit] = pair_of[best.second] = halves / 2, halves += 2;
    }
    for (int& pair : pair_of)
        if (pair == NOWHERE) pair = halves++ / 2;
    return pair_of;
}

// Every other site, evenly spread, in the order given.
std::vector<int> thinned(const std::vector<int>& sites, const Coupling& coupling) {
    std::vector<bool> is_free(coupling.size);
    for (int site : sites) is_free[site] = true;
    std::vector<int> kept;
    for (int site : sites) {
        if (!is_free[site]) continue;
        kept.push_back(site), is_free[site] = false;
        const auto& around = coupling.nearest[site];
        if (auto mate = std::ranges::find_if(around, [&](int other) { return bool(is_free[other]); });
            mate != around.end())
            is_free[*mate] = false;
    }
    return kept;
}

// `heat` is the first temperature, in units of a qubit's mean pull over one step between sites.
void anneal(std::vector<int>& site_of, const Interactions& interactions, const Coupling& coupling,
            const std::vector<int>& sites, double heat, int sweeps, Work& work, Random& random) {
    constexpr int FORBIDDEN = -2;
    constexpr size_t NEARBY = 6;
    constexpr double COLD = 0.05;
    const int qubits = site_of.size();
    std::vector<int> qubit_at(coupling.size, FORBIDDEN);
    for (int site : sites) qubit_at[site] = NOWHERE;
    double pull = 0, step = 0, partners = 0;
    for (int qubit = 0; qubit < qubits; ++qubit) {
        qubit_at[site_of[qubit]] = qubit, partners += interactions[qubit].size();
        for (auto [other, weight] : interactions[qubit]) pull += weight / qubits;
    }
    if (pull == 0) return;
    std::vector<std::vector<int>> around(coupling.size);
    for (int site : sites) {
        for (int other : coupling.nearest[site])
            if (qubit_at[other] != FORBIDDEN &&
                (around[site].push_back(other), around[site].size() == NEARBY))
                break;
        step += coupling.distance(site, around[site][around[site].size() > 1]) / sites.size();
    }

    auto change = [&](int qubit, int from, int to, int exchanged) {
        float delta = 0;
        for (auto [other, weight] : interactions[qubit])
            if (other != exchanged)
                delta += weight *
                         (coupling.distance(to, site_of[other]) - coupling.distance(from, site_of[other]));
        return delta;
    };
    double temperature = heat * pull * step, cooling = std::pow(COLD / heat, 1.0 / sweeps);
    for (int sweep = 0; sweep < sweeps && !(sweep % 64 == 63 && work.is_cut_short());
         ++sweep, temperature *= cooling) {
        work.done += 0.025 * qubits + 0.003 * partners;
        for (int qubit = 0; qubit < qubits; ++qubit) {
            const int from = site_of[qubit];
            const bool to_partner = !interactions[qubit].empty() && random.below(2);
            const int to =
                random.pick(around[to_partner ? site_of[random.pick(interactions[qubit]).first] : from]);
            const int other = qubit_at[to];
            if (to == from) continue;
            const float delta =
                change(qubit, from, to, other) + (other >= 0 ? change(other, to, from, qubit) : 0);
            if (delta > 0 && (delta > 12 * temperature || random.unit() > std::exp(-delta / temperature)))
                continue;
            site_of[qubit] = to, qubit_at[to] = qubit, qubit_at[from] = other;
            if (other >= 0) site_of[other] = from;
        }
    }
}

}  // namespace

Interactions interactions_of(const Circuit& circuit, double discount) {
    constexpr double FAINTEST = 1e-3;
    Interactions out(circuit.qubits);
    std::vector<double> say(circuit.qubits, 1);
    std::vector<int> partner(circuit.qubits, NOWHERE);
    for (const Gate& gate : circuit.gates) {
        if (gate.is_local()) continue;
        Qubits q = gate.qubits;
        if (gate.is_fence()) {
            const Fence& fence = (*circuit.fences)[gate.reference];
            if (fence.first_leg == NOWHERE) continue;
            q = {circuit.qubits_of(gate)[fence.first_leg], circuit.qubits_of(gate)[fence.second_leg]};
        }
        if (q.size() == 2 && partner[q[0]] == q[1] && partner[q[1]] == q[0]) continue;
        for (int a : q)
            for (int b : q)
                if (a != b && say[a] * say[b] >= FAINTEST) attract(out[a], b, say[a] * say[b]);
        for (int qubit : q) {
            if (say[qubit] >= FAINTEST) say[qubit] *= discount;
            partner[qubit] = q.size() == 2 ? q[0] + q[1] - qubit : NOWHERE;
        }
    }
    return out;
}

std::vector<int> random_region(const Coupling& coupling, int size, double sprawl, Random& random) {
    std::vector<int> region{random.pick(coupling.sites)};
    std::vector<bool> taken(coupling.size);
    while (taken[region.back()] = true, std::ssize(region) < size) {
        bool extend = random.unit() < sprawl;
        std::pair<double, int> best{INFINITY, -1};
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

std::vector<int> multilevel_placement(const Interactions& interactions, const Coupling& coupling,
                                      const std::vector<int>& sites, int sweeps, Work& work, Random& random) {
    constexpr int COARSEST = 24;
    const int qubits = interactions.size();
    std::vector<int> site_of(sites.begin(), sites.begin() + qubits);
    if (qubits <= COARSEST)
        return anneal(site_of, interactions, coupling, sites, 1.2, sweeps, work, random), site_of;

    const std::vector<int> pair_of = paired_qubits(interactions, random);
    Interactions coarse((qubits + 1) / 2);
    for (int qubit = 0; qubit < qubits; ++qubit)
        for (auto [other, weight] : interactions[qubit])
            if (pair_of[other] != pair_of[qubit]) attract(coarse[pair_of[qubit]], pair_of[other], weight);
    const std::vector<int> centres =
        multilevel_placement(coarse, coupling, thinned(sites, coupling), sweeps, work, random);
    std::vector<bool> is_free(coupling.size);
    for (int site : sites) is_free[site] = true;
    for (int qubit = 0; qubit < qubits; ++qubit) {
        site_of[qubit] = *std::ranges::find_if(coupling.nearest[centres[pair_of[qubit]]],
                                               [&](int site) { return bool(is_free[site]); });
        is_free[site_of[qubit]] = false;
    }
    anneal(site_of, interactions, coupling, sites, 0.6, sweeps, work, random);
    return site_of;
}

}  // namespace qutuner
