#include "synthesis/synthesis.hpp"

namespace qutuner {

namespace {

// Each stage gathers one output's three rows on a leaf. That clears every other row from the leaf, which then
// leaves the tree. Which output goes to which leaf is free, since the final layout records it.
template <size_t ROWS>
class Elimination {
    using Beam = LinkBeam<ROWS>;
    using Rows = typename Beam::Rows;
    using Node = typename Beam::Node;
    enum Tier { TARGET, OTHERS };

    const Tree& tree;
    Beam search;
    std::vector<Rows> outputs;

    // Offers each node's two cheapest choices of output and leaf.
    std::vector<Node> aim(std::vector<Node>& nodes) {
        std::vector<Node> aimed;
        for (Node& node : nodes) {
            std::vector<Ranked> choices;
            for (int leaf = 0; leaf < tree.size(); ++leaf) {
                if (!tree.is_leaf(leaf, node.live)) continue;
                std::vector<int> costs(outputs.size());
                node.columns[leaf].home = node.tiers[OTHERS];
                search.tally(node, [&](const Rows& rows, int links) {
                    (rows & node.tiers[OTHERS]).for_each([&](size_t row) {
                        costs[row / 3] += links, search.breadth.work.done += 0.002;
                    });
                });
                node.columns[leaf].home = {};
                for (size_t i = 0; i < outputs.size(); ++i)
                    if ((outputs[i] & node.tiers[OTHERS]).any())
                        choices.push_back(
                            {costs[i] + float(search.random.unit()), int(i * tree.size() + leaf)});
            }
            keep_best(choices, 2);
            for (auto [cost, id] : choices) {
                Node& next = aimed.emplace_back(node);
                next.focus = next.tiers[TARGET] = next.columns[id % tree.size()].home =
                    outputs[id / tree.size()];
                next.tiers[OTHERS] &= ~next.focus;
                search.rescore(next);
            }
        }
        return aimed;
    }

    bool retire(Node& node) const {
        if ((node.spread() & node.focus).any()) return false;
        for (int qubit = 0; qubit < tree.size(); ++qubit)
            if (node.columns[qubit].home.any()) node.columns[qubit] = {}, node.live.set(qubit, false);
        return true;
    }

    // Gathers one row and then another, which always ends, for when the beam circles.
    Node forced(Node node) {
        const auto tiers = node.tiers;
        const auto weights = search.weights;
        size_t first = 0;
        while (!node.focus[first]) ++first;
        node.tiers = {Rows{}.set(first), Rows{}.set(first + 1)};
        search.weights = {4 * MAX_SEARCH_QUBITS, 1};
        std::vector<Node> beam{node};
        while (!retire(beam[0])) {
            search.seen.clear();
            search.rescore(beam[0]);
            search.advance(beam, 1, [](Node&) { return true; });
        }
        search.weights = weights;
        beam[0].tiers = tiers;
        return beam[0];
    }

    std::vector<Node> run_stage(std::vector<Node> beam, int live) {
        const size_t width = search.breadth.width;
        std::vector<Node> finished;
        auto goes_on = [&](Node& node) {
            if (!retire(node)) return true;
            search.rescore(node);
            finished.push_back(node);
            return false;
        };
        const Node fallback = *std::ranges::min_element(beam, {}, &Node::score);
        std::erase_if(beam, [&](Node& node) { return !goes_on(node); });
        search.seen.clear();
        // Links beyond the first finisher's still buy variety, and often a cheaper rest.
        for (int level = 0, extra = 0; !beam.empty() && extra < 3 && level < 5 * live; ++level) {
            search.advance(beam, width, goes_on);
            extra += finished.size() > width / 4;
        }
        if (finished.empty()) return {forced(fallback)};

        std::vector<Ranked> ranking;
        for (const Node& node : finished) {
            float rest = node.score - node.spent;
            ranking.push_back({node.spent + 1.5f * rest, int(ranking.size())});
        }
        keep_best(ranking, width / 2 + 1);
        std::vector<Node> kept;
        for (auto [score, id] : ranking) kept.push_back(std::move(finished[id]));
        return kept;
    }

public:
    Elimination(const Tree& tree, Breadth breadth, Random& random)
        : tree(tree), search(tree, breadth, random) {
        search.weights = {1, float(random.between(0.04, 0.11))};
    }

    std::vector<Link> run(const Frame& clifford) {
        std::vector<Node> beam(1);
        beam[0].columns.resize(tree.size());
        for (int output = 0, row = 0; output < tree.size(); ++output) {
            Rows& rows = outputs.emplace_back();
            for (int letter : {1, 2, 3})
                beam[0].set_row(row, clifford.preimage(output, letter)), rows.set(row++);
            beam[0].tiers[OTHERS] |= rows;
        }
        for (int live = tree.size(); live > 1; --live) beam = run_stage(aim(beam), live);
        return search.moves.moves_to(beam[0].last_move);
    }
};

}  // namespace

std::vector<Link> eliminate_clifford(const Frame& clifford, const Tree& tree, Breadth breadth,
                                     Random& random) {
    if (3 * tree.size() <= 64) return Elimination<64>(tree, breadth, random).run(clifford);
    if (3 * tree.size() <= 192) return Elimination<192>(tree, breadth, random).run(clifford);
    if (3 * tree.size() <= 384) return Elimination<384>(tree, breadth, random).run(clifford);
    return Elimination<3 * MAX_SEARCH_QUBITS>(tree, breadth, random).run(clifford);
}

}  // namespace qutuner
