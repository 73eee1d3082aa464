#include <algorithm>

#include "ir/beam.hpp"
#include "routing/placement.hpp"

namespace qutuner {

namespace {

// Backtracking with restarts. It keeps to the edge of the free sites, which finds paths that fill a device.
class Embedding {
    const Interactions& interactions;
    const Coupling& coupling;
    Random& random;
    std::vector<int>
        order;  // Each qubit has as many partners before it as can be, so a dead end shows early.
    std::vector<bool> taken;

    int room(int site) const {
        return std::ranges::count_if(coupling.neighbours[site], [&](int next) { return !taken[next]; });
    }

public:
    std::vector<int> site_of;
    int steps_left = 0;

    Embedding(const Interactions& interactions, const Coupling& coupling, Random& random)
        : interactions(interactions),
          coupling(coupling),
          random(random),
          taken(coupling.size),
          site_of(interactions.size(), NOWHERE) {
        // Partners that are placed, then the latest of them, then the fewest partners; with none, last.
        std::vector<std::tuple<int, int, int>> claims;
        for (const auto& partners : interactions)
            claims.emplace_back(0, 0, partners.empty() ? INT32_MIN : -std::ssize(partners));
        while (order.size() < interactions.size()) {
            order.push_back(std::ranges::max_element(claims) - claims.begin());
            std::get<0>(claims[order.back()]) = INT32_MIN;
            for (auto [other, weight] : interactions[order.back()])
                ++std::get<0>(claims[other]), std::get<1>(claims[other]) = order.size();
        }
    }

    bool is_plausible() const {
        auto widest = [](const auto& lists) {
            return std::ranges::max_element(lists, {}, std::ranges::size)->size();
        };
        return widest(interactions) <= widest(coupling.neighbours);
    }

    bool place(size_t position) {
        if (position == order.size()) return true;
        int qubit = order[position];
        std::vector<int> anchors;
        for (auto [other, weight] : interactions[qubit])
            if (site_of[other] >= 0) anchors.push_back(site_of[other]);
        std::vector<Ranked> choices;
        for (int site : anchors.empty() ? coupling.sites : coupling.neighbours[anchors[0]]) {
            if (taken[site] || room(site) + anchors.size() < interactions[qubit].size()) continue;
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

std::vector<int> exact_placement(const Interactions& interactions, const Coupling& coupling, int max_steps,
                                 Work& work, Random& random) {
    Embedding embedding(interactions, coupling, random);
    const int steps = 20 * interactions.size();
    for (; max_steps > 0 && embedding.is_plausible() && !work.is_cut_short();
         max_steps -= steps + coupling.size) {
        embedding.steps_left = steps;
        const bool is_found = embedding.place(0);
        work.done += 0.1 * (steps - embedding.steps_left) + 0.05 * coupling.size;
        if (is_found) return embedding.site_of;
    }
    return {};
}

}  // namespace qutuner
