#include <algorithm>

#include "routing/placement.hpp"

namespace qutuner {

namespace {

// The qubits that interact, breadth first from one end of each part (Cuthill and McKee, 1969).
std::vector<int> banded_order(const Interactions& interactions) {
    std::vector<int> order;
    std::vector<bool> is_listed(interactions.size());
    auto spread_from = [&](int first) {
        size_t place = order.size();
        for (order.push_back(first), is_listed[first] = true; place < order.size(); ++place)
            for (auto [other, weight] : interactions[order[place]])
                if (!is_listed[other]) is_listed[other] = true, order.push_back(other);
    };
    for (size_t qubit = 0; qubit < interactions.size(); ++qubit) {
        if (is_listed[qubit] || interactions[qubit].empty()) continue;
        const size_t before = order.size();
        spread_from(qubit);
        const int far_end = order.back();
        for (; order.size() > before; order.pop_back()) is_listed[order.back()] = false;
        spread_from(far_end);
    }
    return order;
}

// The qubits in order round the ring, if that is what they form.
std::vector<int> ring_order(const Interactions& interactions, const std::vector<int>& busy) {
    if (!std::ranges::all_of(busy, [&](int qubit) { return interactions[qubit].size() == 2; })) return {};
    std::vector<int> order{busy[0]};
    for (int qubit = interactions[busy[0]][0].first; qubit != busy[0];) {
        const int next = interactions[qubit][0].first + interactions[qubit][1].first - order.back();
        order.push_back(qubit), qubit = next;
    }
    return order.size() == busy.size() ? order : std::vector<int>{};
}

// Brings a path or a cycle of sites to a wanted length, by cutting a piece out and walking another way.
class PathSearch {
    const Coupling& coupling;
    Random& random;
    const int wanted;
    const bool is_closed;
    std::vector<bool> taken;
    int steps_left = 0;

    double cost(const std::vector<int>& sites) const {
        double total = 0;
        for (size_t place = 1; place < sites.size() + is_closed; ++place)
            total += coupling.price(sites[place - 1], sites[place % sites.size()]) - 1;
        return total + 3 * std::abs(std::ssize(sites) - wanted);
    }
    // Extends `sites` at random until they reach a neighbour of `goal`, or with none as far as they can.
    bool walk(std::vector<int>& sites, int goal) {
        const auto& around = coupling.neighbours[sites.back()];
        if (goal == NOWHERE && std::ssize(sites) == wanted) return true;
        const bool may_end = goal == NOWHERE || (sites.size() > 2 && coupling.adjacent(sites.back(), goal));
        if (goal != NOWHERE && may_end && std::ssize(sites) >= wanted) return true;
        for (size_t turn = 0, first = random.below(around.size()); turn < around.size() && steps_left > 0;
             ++turn) {
            const int next = around[(first + turn) % around.size()];
            if (taken[next] || (goal != NOWHERE && coupling.distance(next, goal) > reach)) continue;
            --steps_left, taken[next] = true, sites.push_back(next);
            if (walk(sites, goal)) return true;
            taken[next] = false, sites.pop_back();
        }
        return may_end;
    }
    float reach = 0;  // How far from its goal a walk may stray.

public:
    std::vector<int> sites, best;

    PathSearch(const Coupling& coupling, int wanted, bool is_closed, Random& random)
        : coupling(coupling), random(random), wanted(wanted), is_closed(is_closed), taken(coupling.size) {}

    void try_a_change() {
        std::vector<int> changed = sites.empty() ? std::vector{random.pick(coupling.sites)} : sites, rest;
        if (random.below(2)) std::ranges::reverse(changed);
        if (is_closed) std::ranges::rotate(changed, changed.begin() + random.below(changed.size()));
        const bool is_detour = !is_closed && changed.size() > 4 && random.below(2);
        if (is_detour) {
            const auto cut = changed.begin() + 2 + random.below(changed.size() - 2);
            rest.assign(cut, changed.end()), changed.erase(cut, changed.end());
        }
        changed.resize(changed.size() - random.below(std::min<size_t>(changed.size(), 16)));
        taken.assign(coupling.size, false);
        for (const auto* part : {&changed, &rest})
            for (int site : *part) taken[site] = true;
        const int goal = is_closed ? changed[0] : is_detour ? rest[0] : NOWHERE;
        steps_left = 60, reach = 6 + random.below(8);
        if (!walk(changed, goal)) return;
        changed.insert(changed.end(), rest.begin(), rest.end());
        if (!is_closed && std::ssize(changed) > wanted) changed.resize(wanted);
        if (sites.empty() || cost(changed) <= cost(sites) - 1.5 * std::log(random.unit())) sites = changed;
        if (best.empty() || cost(sites) < cost(best)) best = sites;
    }
};

// Leaves sites out at even distances, or takes in ones that lie beside the path.
std::vector<int> with_length(std::vector<int> path, int wanted, const Coupling& coupling) {
    std::vector<bool> taken(coupling.size);
    for (int site : path) taken[site] = true;
    for (size_t place = 0; std::ssize(path) < wanted; place = (place + 2) % path.size())
        for (size_t tried = 0; tried < path.size(); ++tried, place = (place + 1) % path.size()) {
            const auto& around = coupling.neighbours[path[place]];
            const auto spur = std::ranges::find_if(around, [&](int site) { return !taken[site]; });
            if (spur == around.end()) continue;
            taken[*spur] = true, path.insert(path.begin() + place + 1, *spur);
            break;
        }
    std::vector<int> kept;
    for (int place = 0; place < wanted; ++place) kept.push_back(path[place * path.size() / wanted]);
    return kept;
}

}  // namespace

std::vector<int> placement_along_path(const Interactions& interactions, const Coupling& coupling, int tries,
                                      Work& work, Random& random) {
    constexpr int WIDEST_BAND = 4;
    std::vector<int> order = banded_order(interactions), place_of(interactions.size());
    if (order.size() < 3) return {};
    for (size_t place = 0; place < order.size(); ++place) place_of[order[place]] = place;
    for (int qubit : order)
        for (auto [other, weight] : interactions[qubit])
            if (place_of[other] - place_of[qubit] > WIDEST_BAND) return {};

    auto found_path = [&](bool is_closed) {
        PathSearch search(coupling, order.size(), is_closed, random);
        for (int tried = 0; tried < tries; ++tried) search.try_a_change();
        work.done += tries * (0.5 + 0.005 * order.size());
        return search.best;
    };
    const std::vector<int> ring = ring_order(interactions, order);
    std::vector<int> path = ring.empty() ? ring : found_path(true);
    // A ring for which no cycle is near its size folds flat instead.
    if (!path.empty() && 4 * std::abs(std::ssize(path) - std::ssize(ring)) <= std::ssize(ring))
        order = ring;
    else
        path = found_path(false);
    path = with_length(path, order.size(), coupling);
    std::vector<int> site_of(interactions.size(), NOWHERE);
    for (size_t place = 0; place < order.size(); ++place) site_of[order[place]] = path[place];
    return site_of;
}

}  // namespace qutuner
