#include <stdexcept>

#include "synthesis/synthesis.hpp"

namespace qutuner {

RowWeights RowWeights::picky() { return {4, 0.001, 0.001, 0.001, 0.02, 0, {0.3, 0.1, 0.0075}}; }

RowWeights RowWeights::draw(Random& random) {
    auto between = [&](double low, double high) { return float(random.between(low, high)); };
    auto by_ratio = [&](double low, double high) { return float(low * std::pow(high / low, random.unit())); };
    RowWeights out{by_ratio(0.3, 10),   between(0.3, 1),       between(0.05, 0.6),
                   by_ratio(0.01, 0.3), by_ratio(0.015, 0.25), random.below(2) ? by_ratio(0.02, 0.4) : 0};
    if (random.below(2)) out.near = {by_ratio(0.1, 2), by_ratio(0.1, 2), by_ratio(0.05, 1)};
    return out;
}

RowWeights RowWeights::varied(Random& random) const {
    RowWeights out = *this;
    for (float* weight : {&out.finished, &out.front, &out.second, &out.later, &out.clifford, &out.difference,
                          &out.near[0], &out.near[1], &out.near[2]})
        if (random.below(2)) *weight *= std::exp(random.between(-0.7, 0.7));
    return out;
}

namespace {

// Rows are the rotations in order, then perhaps a difference for each, then three for each output of the
// final Clifford.
template <size_t ROWS>
class RotationSearch {
    using Beam = LinkBeam<ROWS>;
    using Rows = typename Beam::Rows;
    using Node = typename Beam::Node;
    enum Tier {
        FRONT,
        SECOND,
        LATER,
        CLIFFORD,
        DIFFERENCE,
        NEAR
    };  // NEAR and the two after it overlap FRONT.

    std::vector<Rows> blockers;
    Rows blocked;  // The rows that have any blockers.
    std::vector<Node> beam;
    bool has_differences = false;

    static Rows waiting(const Node& node) {
        return node.tiers[FRONT] | node.tiers[SECOND] | node.tiers[LATER];
    }

    // Drops the rotations that have reached one qubit, and sorts the rest by how soon they are due.
    VECTORISED void sort_rows(Node& node, Rows left) {
        const Rows spread = node.spread();
        left &= spread | blocked;
        node.tiers[FRONT] = left & ~blocked, node.tiers[SECOND] = node.tiers[LATER] = {};
        // Single-qubit rotations in between go as soon as their own blockers do.
        Rows unblocking = node.tiers[FRONT];
        (left & blocked).for_each([&](size_t row) {
            const Rows ahead = blockers[row] & left;
            if (ahead.none() && !spread[row]) return void(left.set(row, false));
            const Tier tier = ahead.none() ? FRONT : (ahead & ~unblocking).none() ? SECOND : LATER;
            node.tiers[tier].set(row);
            if (tier == FRONT || (tier == SECOND && !spread[row])) unblocking.set(row);
        });
        node.tiers[DIFFERENCE] = {};
        if (has_differences)
            left.for_each([&](size_t row) { node.tiers[DIFFERENCE].set(blockers.size() + row); });
        const Rows kept = left | node.tiers[CLIFFORD] | node.tiers[DIFFERENCE];
        for (auto& column : node.columns) column.x &= kept, column.z &= kept;
        node.rewarded = node.tiers[FRONT];
        node.focus = left.none()          ? kept
                     : search.all_coupled ? node.tiers[FRONT]
                                          : node.tiers[FRONT] | node.tiers[SECOND];
        node.offset = search.reward * left.count();
        search.breadth.work.done += (left & blocked).count() * (0.004 + 0.001 * Rows::WORDS);
    }

    // Counts the links that each row needs, in one slice for each binary digit.
    VECTORISED void find_near_rows(Node& node) {
        if (!search.weights[NEAR]) return;
        std::array<Rows, std::bit_width(2u * MAX_SEARCH_QUBITS)> digits;
        const int used = std::max<int>(4, std::bit_width(2u * search.tree.size()));
        search.tally(node, [&](Rows carry, int links) {
            for (int digit = links / 2; digit < used; ++digit) {
                digits[digit] ^= carry;
                carry &= links < 0 ? digits[digit] : ~digits[digit];
            }
        });
        Rows near = node.tiers[FRONT];
        node.offset = search.reward * waiting(node).count();
        for (int digit = used - 1; digit > 0; --digit) {
            near &= ~digits[digit];
            if (digit > 3) continue;
            node.tiers[NEAR + digit - 1] = near;
            node.offset -= search.weights[NEAR + digit - 1] * (1 << digit) * near.count();
        }
        search.breadth.work.done += search.tree.size() * (0.03 + 0.012 * Rows::WORDS);
    }

    void settle(Node& node) {
        if ((node.tiers[FRONT] & ~node.spread()).any()) sort_rows(node, waiting(node));
        find_near_rows(node);
    }

    // Takes the cheapest rotation of the front to one qubit, for when the beam circles.
    void force_progress() {
        beam.resize(1);
        const Rows left = waiting(beam[0]), front = beam[0].tiers[FRONT], outputs = beam[0].tiers[CLIFFORD];
        std::vector<int> needs(blockers.size());
        search.tally(beam[0], [&](const Rows& rows, int links) {
            (rows & front).for_each([&](size_t row) { needs[row] += links; });
        });
        std::pair<int, size_t> cheapest{INT32_MAX, 0};
        front.for_each([&](size_t row) { cheapest = std::min(cheapest, {needs[row], row}); });
        const Rows target = Rows{}.set(cheapest.second);

        const auto weights = search.weights;
        search.weights[FRONT] = 1e4;  // The other rows only break ties.
        beam[0].tiers[SECOND] |= front & ~target;
        beam[0].tiers[FRONT] = beam[0].focus = beam[0].rewarded = target;
        while ((beam[0].spread() & target).any()) {
            search.seen.clear();
            search.rescore(beam[0]);
            search.advance(beam, 1, [](Node&) { return true; });
        }
        search.weights = weights;
        beam[0].tiers[CLIFFORD] = outputs;
        sort_rows(beam[0], left), find_near_rows(beam[0]);
        search.rescore(beam[0]);
    }

public:
    Beam search;

    RotationSearch(const Tree& tree, const RowWeights& weights, Breadth breadth, Random& random)
        : search(tree, breadth, random) {
        search.weights = {weights.front,      weights.second,  weights.later,   weights.clifford,
                          weights.difference, weights.near[0], weights.near[1], weights.near[2]};
        search.reward = weights.finished;
    }

    void load(const std::vector<Network::Term>& terms, const std::vector<Pauli>& differences,
              const Frame& clifford, bool permute) {
        blockers.clear(), blocked = {}, search.seen.clear(), search.moves = {};
        beam.assign(1, {});
        Node& start = beam[0];
        start.columns.resize(clifford.qubits());
        Rows rotations;
        size_t comparisons = 0;
        for (size_t row = 0, ungrouped = 0; row < terms.size(); ++row) {
            Rows& before = blockers.emplace_back();
            if (row && !terms[row].is_grouped_with(terms[row - 1])) ungrouped = row;
            for (size_t earlier = 0; earlier < ungrouped; ++earlier, ++comparisons)
                before.set(earlier, terms[row].axis.anticommutes(terms[earlier].axis));
            rotations.set(row), blocked.set(row, before.any()), start.set_row(row, terms[row].axis);
        }
        has_differences = !differences.empty();
        for (size_t row = 0; row < differences.size(); ++row)
            start.set_row(terms.size() + row, differences[row]);
        for (int output = 0, row = terms.size() + differences.size(); output < clifford.qubits(); ++output)
            for (int letter : {1, 2, 3}) {
                start.set_row(row, clifford.preimage(output, letter));
                start.columns[output].home.set(row, !permute);
                start.tiers[CLIFFORD].set(row++);
            }
        sort_rows(start, rotations), find_near_rows(start);
        search.rescore(start);
        search.breadth.work.done += 1 + 0.004 * (comparisons + terms.size() * clifford.qubits());
    }

    std::optional<std::vector<Link>> finish_within(int limit) {
        std::optional<int> end;
        auto goes_on = [&](Node& node) {
            settle(node);
            node.focus = ~Rows{};
            if (!end && node.spread().none()) end = node.last_move;
            return !end;
        };
        goes_on(beam[0]);
        for (int links = 0; links < limit && !end; ++links)
            search.advance(beam, search.breadth.width, goes_on);
        return end ? std::optional(search.moves.moves_to(*end)) : std::nullopt;
    }

    // Links that leave at most `most_left` rotations. It gives up past `limit`, with more links than that.
    std::vector<Link> clear_down_to(int most_left, size_t limit) {
        int fewest = waiting(beam[0]).count();
        Node leader = beam[0];
        for (int stalled = 0; fewest > most_left && beam[0].spent <= limit;) {
            search.advance(beam, search.breadth.width, [&](Node& node) { return settle(node), true; });
            if (beam.empty() || (waiting(beam[0]).count() >= fewest && ++stalled > 6 + search.tree.size())) {
                if (beam.empty() || beam[0].score > leader.score) beam = {leader};
                force_progress();
            }
            if (const int left = waiting(beam[0]).count(); left < fewest)
                fewest = left, stalled = 0, leader = beam[0], search.seen.clear();
        }
        return search.moves.moves_to(beam[0].last_move);
    }
    bool is_waiting(size_t row) const { return waiting(beam[0])[row]; }
};

// The lightest product of a term and one shortly before it, or the identity if none is lighter than the term.
Pauli difference_for(const std::vector<Network::Term>& terms, size_t index) {
    constexpr size_t LOOK_BACK = 8;
    const Pauli& axis = terms[index].axis;
    Pauli best = axis;
    for (size_t earlier = index - std::min(index, LOOK_BACK); earlier < index; ++earlier)
        if (Pauli product = axis.times(terms[earlier].axis, axis.anticommutes(terms[earlier].axis));
            product.weight() <= best.weight())
            best = product;
    return best.weight() < axis.weight() ? best : Pauli{};
}

template <class Use>
auto with_rows(size_t rows, Use use) {
    if (rows <= 64) return use.template operator()<64>();
    if (rows <= 192) return use.template operator()<192>();
    if (rows <= 512) return use.template operator()<512>();
    if (rows <= 1024) return use.template operator()<1024>();
    return use.template operator()<2048>();
}

}  // namespace

std::optional<std::vector<Link>> synthesise_within(const Network& network, const Tree& tree, int limit,
                                                   bool permute, Breadth breadth, Random& random) {
    if (network.terms.size() > Network::REACH) return std::nullopt;
    auto between = [&](double low, double high) { return float(random.between(low, high)); };
    const RowWeights weights{between(0.2, 2.2), between(0.6, 1),     between(0.3, 0.6),
                             between(0, 0.3),   between(0.15, 0.35), 0};
    return with_rows(network.terms.size() + 3 * tree.size(), [&]<size_t ROWS> {
        RotationSearch<ROWS> search(tree, weights, breadth, random);
        search.load(network.terms, {}, network, permute);
        return search.finish_within(limit);
    });
}

std::optional<std::vector<Link>> clear_rotations(const Network& network, size_t count, const Tree& tree,
                                                 bool all_coupled, const RowWeights& weights, size_t limit,
                                                 Breadth breadth, Random& random) {
    constexpr size_t LARGEST_TABLE = 20'000;  // Terms times qubits, before rounding up to a size of `Rows`.
    const size_t outputs = 3 * tree.size(), rows_each = 1 + (weights.difference > 0);
    const bool is_unordered = std::ranges::any_of(network.terms, [](auto& term) { return term.group >= 0; });
    const size_t reach = is_unordered ? Network::UNORDERED_REACH : Network::REACH;
    // Free choice among more terms pays, but each link costs time by the size of the table.
    const size_t window = is_unordered ? std::min({count, reach, LARGEST_TABLE / tree.size()})
                          : outputs + rows_each * count <= 512 ? count
                                                               : std::min<size_t>(count, 36 + tree.size());
    return with_rows(outputs + rows_each * window, [&]<size_t ROWS>() -> std::optional<std::vector<Link>> {
        RotationSearch<ROWS> search(tree, weights, breadth, random);
        search.search.all_coupled = all_coupled;
        Frame done(tree.size()), rest = network;
        std::vector<Link> links;
        std::vector<Network::Term> terms;
        std::vector<Pauli> differences;
        for (size_t loaded = 0; loaded < count || !terms.empty();) {
            for (; loaded < count && terms.size() < std::min((ROWS - outputs) / rows_each, reach); ++loaded) {
                terms.emplace_back(network.terms[loaded]).axis = done.image(network.terms[loaded].axis);
                if (rows_each > 1) differences.push_back(done.image(difference_for(network.terms, loaded)));
            }
            search.load(terms, differences, rest, true);
            const std::vector<Link> more =
                search.clear_down_to(loaded < count ? 2 * terms.size() / 3 : 0, limit - links.size());
            auto drop_cleared = [&](auto& rows) {
                size_t row = 0;
                std::erase_if(rows, [&](auto&) { return !search.is_waiting(row++); });
            };
            drop_cleared(terms), drop_cleared(differences);
            for (const Link& link : more) {
                for (auto& term : terms) link.conjugate(term.axis);
                for (Pauli& difference : differences) link.conjugate(difference);
                done.append(link), rest.strip(link), links.push_back(link);
            }
            const double share = double(loaded - terms.size()) / count;
            if (links.size() > limit * std::min(1.0, 0.1 + 1.5 * share)) return std::nullopt;
        }
        return links;
    });
}

}  // namespace qutuner
