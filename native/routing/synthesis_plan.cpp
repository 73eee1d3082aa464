#include "routing/synthesis_plan.hpp"

#include "routing/placement.hpp"

namespace qutuner {

namespace {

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

// A spine of couplers with teeth beside it. Each site of the spine is listed, and then its teeth.
struct Comb {
    std::vector<int> sites, parents;
    float links = 0;  // That a sweep spends on these sites, at their prices.

    bool has(int site) const { return std::ranges::find(sites, site) != sites.end(); }
    void add(int site, int parent, int links_a_visit, int size, const Coupling& coupling) {
        links += links_a_visit * (size - sites.size()) * coupling.price(site, sites[parent]);
        sites.push_back(site), parents.push_back(parent);
    }
};

std::optional<Comb> comb_of(int size, const Coupling& coupling, Work& work, Random& random) {
    constexpr size_t WIDTH = 100;
    constexpr float USUAL_LINKS = 1.7;
    std::optional<Comb> best;
    std::vector<Comb> beam;
    for (int site : coupling.is_complete() ? std::vector{coupling.sites[0]} : coupling.sites)
        beam.push_back({{site}, {NOWHERE}});
    while (!beam.empty()) {
        std::vector<Comb> longer;
        std::vector<Ranked> ranking;
        for (const Comb& comb : beam) {
            const int end = comb.sites.size() - 1;
            std::vector<int> around = coupling.neighbours[comb.sites[end]];
            std::erase_if(around, [&](int site) { return comb.has(site); });
            std::ranges::stable_sort(around, {},
                                     [&](int site) { return coupling.price(site, comb.sites[end]); });
            around.resize(std::min(around.size(), size - comb.sites.size()));
            for (int next : around) {
                Comb grown = comb;
                for (int tooth : around)
                    if (tooth != next) grown.add(tooth, end, 1, size, coupling);
                grown.add(next, end, 2, size, coupling);
                work.done += 0.3 + 0.01 * size;
                if (const int left = size - grown.sites.size()) {
                    const float rest = USUAL_LINKS * left * (left + 1) / 2 + size * random.unit();
                    ranking.push_back({grown.links + rest, int(longer.size())});
                    longer.push_back(std::move(grown));
                } else if (!best || grown.links < best->links) {
                    best = std::move(grown);
                }
            }
        }
        keep_best(ranking, WIDTH);
        beam.clear();
        for (auto [score, id] : ranking) beam.push_back(std::move(longer[id]));
    }
    return best;
}

std::vector<int> path_of(int size, const Coupling& coupling, Work& work, Random& random) {
    Interactions chain(size);
    for (int qubit = 1; qubit < size; ++qubit)
        chain[qubit].emplace_back(qubit - 1, 1), chain[qubit - 1].emplace_back(qubit, 1);
    const std::vector<int> path = placement_along_path(chain, coupling, 60 * size, work, random);
    auto are_apart = [&](int a, int b) { return !coupling.adjacent(a, b); };
    return std::ranges::adjacent_find(path, are_apart) == path.end() ? path : std::vector<int>{};
}

}  // namespace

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
    return {region, starts, spanning_tree(region, coupling, random), {}, random.bits()};
}

std::vector<Plan> parity_plans(const std::vector<int>& order, const Coupling& coupling, Work& work,
                               Random& random) {
    const int size = order.size();
    std::vector<Plan> plans;
    auto add = [&](const std::vector<int>& region, const Tree& tree, Plan::Method method) {
        std::vector<int> starts(size);
        for (int turn = 0; int place : sweeping_order(tree)) starts[order[turn++]] = place;
        plans.push_back({.region = region, .starts = starts, .tree = tree, .method = method});
    };
    if (const auto comb = comb_of(size, coupling, work, random))
        add(comb->sites, Tree(comb->parents), Plan::SWEEPS);
    if (const std::vector<int> path = path_of(size, coupling, work, random); !path.empty()) {
        std::vector<int> parents = identity_permutation(size);
        for (int& parent : parents) --parent;
        add(path, Tree(parents), Plan::SWEEPS), add(path, Tree(parents), Plan::LADDERS);
    }
    return plans;
}

}  // namespace qutuner
