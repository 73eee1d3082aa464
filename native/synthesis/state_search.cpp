#include "synthesis/synthesis.hpp"

namespace qutuner {

namespace {

// Gathers one stabiliser on a leaf, which leaves that qubit in a state of its own. Any product of stabilisers
// will do, so Gaussian elimination first finds the products that stay closest to the leaf.
class Disentangler {
    const Tree& tree;
    Random& random;
    std::vector<Pauli> rows;
    QubitSet live;
    std::vector<int> depths;

    // The live qubits as (qubit, next qubit towards `leaf`), in a random order that never skips ahead.
    std::vector<std::pair<int, int>> outwards_from(int leaf) {
        std::vector<std::pair<int, int>> order, frontier{{leaf, -1}};
        while (!frontier.empty()) {
            std::swap(frontier[random.below(frontier.size())], frontier.back());
            auto [qubit, from] = order.emplace_back(frontier.back());
            frontier.pop_back();
            std::vector<int> around = tree.children[qubit];
            if (qubit > 0) around.push_back(tree.parent[qubit]);
            for (int next : around)
                if (next != from && live[next]) frontier.emplace_back(next, qubit);
        }
        return order;
    }

    // Leaves the rows from the farthest-reaching to the nearest.
    void triangulate(const std::vector<std::pair<int, int>>& order) {
        auto rest = rows.begin();
        for (auto step = order.rbegin(); step != order.rend(); ++step)
            for (int part : {1, 2}) {
                auto has_part = [&](const Pauli& row) { return row.letter(step->first) & part; };
                auto pivot = std::find_if(rest, rows.end(), has_part);
                if (pivot == rows.end()) continue;
                std::iter_swap(rest, pivot);
                for (auto row = rest + 1; row != rows.end(); ++row)
                    if (has_part(*row)) row->multiply(*rest);
                ++rest;
            }
    }

    int other_letter(int letter) { return 1 + (letter + random.below(2)) % 3; }

    std::vector<Link> gathering(Pauli row, const std::vector<std::pair<int, int>>& order) {
        std::vector<Link> links;
        auto add = [&](int far, int near, int far_letter, int near_letter) {
            links.push_back({Wire(far), Wire(near), uint8_t(far_letter), uint8_t(near_letter)});
            links.back().conjugate(row);
        };
        for (auto step = order.rbegin(); step + 1 != order.rend(); ++step) {
            auto [far, near] = *step;
            if (!row.letter(far)) continue;
            if (!row.letter(near)) add(far, near, other_letter(row.letter(far)), 1 + random.below(3));
            add(far, near, row.letter(far), other_letter(row.letter(near)));
        }
        return links;
    }

public:
    std::vector<Link> links;

    Disentangler(std::vector<Pauli> rows, const Tree& tree, Random& random)
        : tree(tree), random(random), rows(std::move(rows)), depths(tree.size()) {
        for (int qubit = 0; qubit < tree.size(); ++qubit) live.set(qubit);
    }

    bool done() const { return rows.size() <= 1; }

    void free_one_leaf(Work& work) {
        constexpr int NEAREST_ROWS = 4;
        std::optional<std::vector<Link>> best;
        Pauli chosen;
        // Peeling the shallowest leaves first ends at the centre, from which the state then grows.
        std::vector<int> qubits = identity_permutation(tree.size());
        std::ranges::stable_sort(qubits, {}, [&](int qubit) { return depths[qubit]; });
        for (int leaf : qubits) {
            if (best && best->size() <= 1) break;
            if (!tree.is_leaf(leaf, live)) continue;
            const auto order = outwards_from(leaf);
            triangulate(order);
            work.done += 2 + 0.012 * rows.size() * rows.size();
            for (unsigned subset = 1; subset < 1u << std::min<size_t>(NEAREST_ROWS, rows.size()); ++subset) {
                Pauli product;
                for (unsigned bits = subset; bits; bits &= bits - 1)
                    product.multiply(rows[rows.size() - 1 - std::countr_zero(bits)]);
                if (best && product.weight() > std::ssize(*best)) continue;
                if (auto found = gathering(product, order); !best || found.size() < best->size())
                    best = found, chosen = product;
            }
        }
        for (const Link& link : *best) {
            link.conjugate(chosen);
            for (Pauli& row : rows) link.conjugate(row);
            links.push_back(link);
            depths[link.a] = depths[link.b] = 1 + std::max(depths[link.a], depths[link.b]);
        }
        live.set(chosen.first_qubit(), false);
        for (Pauli& row : rows) row.set(chosen.first_qubit(), 0);
        int survivor = 0;
        while (!live[survivor]) ++survivor;
        // One row is now a product of the others, and elimination leaves it empty.
        triangulate(outwards_from(survivor));
        rows.pop_back();
    }
};

}  // namespace

std::vector<Link> disentangle(std::vector<Pauli> stabilisers, const Tree& tree, Breadth breadth,
                              Random& random) {
    std::vector<Disentangler> beam{{std::move(stabilisers), tree, random}};
    while (!beam[0].done()) {
        breadth.checkpoint();
        const int tries = breadth.width;
        std::vector<Disentangler> children, kept;
        std::vector<Ranked> ranking;
        for (int child = 0; child < tries; ++child) {
            children.push_back(beam[child % beam.size()]);
            children.back().free_one_leaf(breadth.work);
            ranking.push_back({float(children.back().links.size()), child});
        }
        keep_best(ranking, tries / 4 + 1);
        for (auto [score, id] : ranking) kept.push_back(std::move(children[id]));
        beam.swap(kept);
    }
    return beam[0].links;
}

}  // namespace qutuner
