#include "ir/coupling.hpp"

#include <algorithm>

constexpr float UNREACHABLE = 1e9;

Coupling::Coupling(int size, const std::vector<std::tuple<int, int, double>>& edges)
    : size(size), neighbours(size), nearest(size), prices(size * size), distances(size * size, UNREACHABLE) {
    for (int site = 0; site < size; ++site) distances[site * size + site] = 0;
    for (auto [a, b, price] : edges) {
        neighbours[a].push_back(b), neighbours[b].push_back(a);
        is_uniform &= price == 1;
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
