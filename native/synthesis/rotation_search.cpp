#include <stdexcept>

#include "synthesis/synthesis.hpp"

namespace {

// Rows are the rotations in order, then three for each output of the final Clifford.
template <size_t ROWS>
class RotationSearch {
    using Beam = LinkBeam<ROWS>;
    using Rows = typename Beam::Rows;
    using Node = typename Beam::Node;
    enum Tier { FRONT, SECOND, LATER, CLIFFORD };

    Beam search;
    std::vector<Rows> blockers;
    std::vector<Node> beam;
    float progress;

    static Rows waiting(const Node& node) {
        return node.tiers[FRONT] | node.tiers[SECOND] | node.tiers[LATER];
    }

    // Drops the rotations that have reached one qubit, and sorts the rest by how soon they are due.
    void sort_rows(Node& node, Rows left) const {
        const Rows spread = node.spread();
        node.tiers[FRONT] = node.tiers[SECOND] = node.tiers[LATER] = {};
        Rows unblocking;  // Single-qubit rotations in between go as soon as their own blockers do.
        for (size_t row = 0; row < blockers.size(); ++row) {
            if (!left[row]) continue;
            Rows ahead = blockers[row] & left;
            if (ahead.none() && !spread[row]) {
                left[row] = false;
                continue;
            }
            Tier tier = ahead.none() ? FRONT : (ahead & ~unblocking).none() ? SECOND : LATER;
            node.tiers[tier][row] = true;
            unblocking[row] = tier == FRONT || (tier == SECOND && !spread[row]);
        }
        const Rows kept = left | node.tiers[CLIFFORD];
        for (auto& column : node.columns) column.x &= kept, column.z &= kept;
        node.rewarded = node.tiers[FRONT];
        node.focus = left.any() ? node.tiers[FRONT] | node.tiers[SECOND] : kept;
        node.offset = progress * left.count();
    }
    void settle(Node& node) const {
        if ((node.tiers[FRONT] & ~node.spread()).any()) sort_rows(node, waiting(node));
    }

    // Takes the first waiting rotation to one qubit, for when the beam circles.
    void force_progress() {
        beam.resize(1);
        const Rows left = waiting(beam[0]), outputs = beam[0].tiers[CLIFFORD];
        Rows first;
        for (size_t row = 0; first.none(); ++row) first[row] = left[row];
        beam[0].tiers = {first};
        beam[0].focus = beam[0].rewarded = first;
        while ((beam[0].spread() & first).any()) {
            search.seen.clear();
            search.rescore(beam[0]);
            search.advance(beam, 1, [](Node&) { return true; });
        }
        beam[0].tiers[CLIFFORD] = outputs;
        sort_rows(beam[0], left);
        search.rescore(beam[0]);
    }

public:
    RotationSearch(const Network& network, const Tree& tree, bool permute, float clifford_weight,
                   Random& random)
        : search(tree, random), beam(1), progress(random.between(0.2, 2.2)) {
        search.weights = {float(random.between(0.6, 1)), float(random.between(0.3, 0.6)),
                          float(random.between(0, 0.3)), clifford_weight};
        search.reward = progress;
        Node& start = beam[0];
        start.columns.resize(tree.size());
        Rows rotations;
        for (const auto& term : network.terms) {
            Rows before;
            for (size_t row = 0; row < blockers.size(); ++row)
                before[row] = term.axis.anticommutes(network.terms[row].axis);
            rotations[blockers.size()] = true;
            start.set_row(blockers.size(), term.axis);
            blockers.push_back(before);
        }
        for (int output = 0, row = blockers.size(); output < tree.size(); ++output) {
            const Pauli &x = network.xs[output], &z = network.zs[output];
            for (const Pauli& pauli : {x, z, x.times(z, 1)}) {
                start.set_row(row, pauli);
                start.columns[output].home[row] = !permute;
                start.tiers[CLIFFORD][row++] = true;
            }
        }
        sort_rows(start, rotations);
        search.rescore(start);
    }

    std::optional<std::vector<Link>> finish_within(int limit, int width) {
        std::optional<int> end;
        auto goes_on = [&](Node& node) {
            settle(node);
            node.focus = ~Rows{};
            if (!end && node.spread().none()) end = node.trail;
            return !end;
        };
        goes_on(beam[0]);
        for (int links = 0; links < limit && !end; ++links) search.advance(beam, width, goes_on);
        return end ? std::optional(search.trail.moves_to(*end)) : std::nullopt;
    }

    std::vector<Link> clear_rotations(int width) {
        size_t fewest = waiting(beam[0]).count();
        for (int stalled = 0; waiting(beam[0]).any();) {
            Node leader = beam[0];
            search.advance(beam, width, [&](Node& node) { return settle(node), true; });
            if (beam.empty()) beam = {leader}, stalled = MAX_NETWORK_ROWS;
            if (waiting(beam[0]).count() >= fewest && ++stalled > 4 + search.tree.size() / 2)
                force_progress();
            if (waiting(beam[0]).count() < fewest) fewest = waiting(beam[0]).count(), stalled = 0;
        }
        return search.trail.moves_to(beam[0].trail);
    }
};

template <class Use>
auto with_search(const Network& network, const Tree& tree, bool permute, float clifford_weight,
                 Random& random, Use use) {
    size_t rows = network.terms.size() + 3 * tree.size();
    if (rows <= 64) return use(RotationSearch<64>(network, tree, permute, clifford_weight, random));
    if (rows <= 192) return use(RotationSearch<192>(network, tree, permute, clifford_weight, random));
    if (rows > MAX_NETWORK_ROWS) throw std::length_error("too many rotations to synthesise at once");
    return use(RotationSearch<MAX_NETWORK_ROWS>(network, tree, permute, clifford_weight, random));
}

}  // namespace

std::optional<std::vector<Link>> synthesise_within(const Network& network, const Tree& tree, int limit,
                                                   bool permute, int width, Random& random) {
    return with_search(network, tree, permute, random.between(0.15, 0.35), random,
                       [&](auto&& search) { return search.finish_within(limit, width); });
}

std::vector<Link> clear_rotations(const Network& network, const Tree& tree, int width, Random& random) {
    return with_search(network, tree, true, random.between(0.02, 0.2), random,
                       [&](auto&& search) { return search.clear_rotations(width); });
}
