#include "ir/device.hpp"

#include <algorithm>
#include <queue>

namespace qutuner {

constexpr float UNREACHABLE = 1e9;

Coupling::Coupling(int size, const std::vector<std::tuple<int, int, double>>& edges)
    : size(size), neighbours(size), nearest(size), prices(size * size), distances(size * size, UNREACHABLE) {
    for (auto [a, b, price] : edges) {
        neighbours[a].push_back(b), neighbours[b].push_back(a);
        prices[a * size + b] = prices[b * size + a] = price;
    }
    for (int from = 0; from < size; ++from) {
        float* row = &distances[from * size];
        using Entry = std::pair<float, int>;
        std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
        for (queue.emplace(row[from] = 0, from); !queue.empty();) {
            const auto [reached, site] = queue.top();
            queue.pop();
            if (reached > row[site]) continue;
            nearest[from].push_back(site);
            for (int next : neighbours[site])
                if (float via = reached + price(site, next); via < row[next])
                    queue.emplace(row[next] = via, next);
        }
        if (nearest[from].size() > sites.size()) sites = nearest[from];
    }
    std::ranges::sort(sites);
}

bool Coupling::is_complete() const {
    return std::ranges::all_of(sites, [&](int site) { return neighbours[site].size() + 1 == sites.size(); });
}

int Coupling::towards(int from, int to) const {
    return std::ranges::min(neighbours[from], {},
                            [&](int next) { return price(from, next) + distance(next, to); });
}

Dressing Dressing::of(Op entangler) {
    const Rotation h = Rotation::hadamard(), back = Rotation::about(Z, -QUARTER);
    if (entangler == Op::CX) return {{{{}, h}}, {{{}, h.inverse()}}};
    if (entangler == Op::ECR) return {{{{}, h}}, {back * Rotation::half_turn(X), back * h.inverse()}, PI / 4};
    return {};
}

}  // namespace qutuner
