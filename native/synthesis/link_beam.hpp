// A beam search for links that shrink a table of Paulis on a tree of couplers, all rows at once in bit
// slices.
//
// A row that spans `e` edges and acts on `w` qubits needs 2e - w + 1 links to reach one qubit. A link changes
// only its own edge and its two qubits, so pricing it takes a few population counts however large the table
// is.
#pragma once

#include <bitset>
#include <unordered_set>

#include "synthesis/network.hpp"
#include "synthesis/trail.hpp"

// `parent[q]` is below `q`; qubit 0 is the root.
struct Tree {
    std::vector<int> parent;
    std::vector<std::vector<int>> children;

    explicit Tree(std::vector<int> parents) : parent(std::move(parents)), children(parent.size()) {
        for (int qubit = 1; qubit < size(); ++qubit) children[parent[qubit]].push_back(qubit);
    }
    int size() const { return parent.size(); }
    bool is_leaf(int qubit, uint64_t live) const {
        int degree = qubit > 0 && (live >> parent[qubit] & 1);
        for (int child : children[qubit]) degree += live >> child & 1;
        return (live >> qubit & 1) && degree <= 1;
    }
};

template <size_t ROWS>
class LinkBeam {
public:
    using Rows = std::bitset<ROWS>;
    static constexpr int TIERS = 4;

    struct Column {
        Rows x, z;
        Rows home;  // Rows that must end on this qubit.

        Rows support() const { return x | z; }
        Rows against(int letter) const { return letter == 1 ? z : letter == 2 ? x : x ^ z; }
        void multiply(int letter, const Rows& rows) {
            if (letter & 1) x ^= rows;
            if (letter & 2) z ^= rows;
        }
    };
    struct Node {
        std::vector<Column> columns;
        std::array<Rows, TIERS> tiers;  // Rows by how much they count.
        Rows focus;                     // Links are tried only on the edges that these rows span.
        Rows rewarded;                  // Rows that are finished by reaching one qubit.
        uint64_t live = ~0ULL;          // Qubits that may still be used.
        int spent = 0, trail = Trail<Link>::START;
        float offset = 0, score = 0;

        void set_row(int row, const Pauli& pauli) {
            for (size_t qubit = 0; qubit < columns.size(); ++qubit)
                columns[qubit].x[row] = pauli.x >> qubit & 1, columns[qubit].z[row] = pauli.z >> qubit & 1;
        }
        void apply(const Link& link) {
            Column &a = columns[link.a], &b = columns[link.b];
            Rows from_a = a.against(link.letter_a), from_b = b.against(link.letter_b);
            a.multiply(link.letter_a, from_b), b.multiply(link.letter_b, from_a);
        }
        // The rows that act on more than one qubit, or away from their home.
        Rows spread() const {
            Rows once, twice;
            for (const Column& column : columns) {
                Rows here = column.support() | column.home;
                twice |= once & here, once |= here;
            }
            return twice;
        }
    };

    const Tree& tree;
    Random& random;
    std::array<float, TIERS> weights{};
    float reward = 0;
    Trail<Link> trail;
    std::unordered_set<uint64_t> seen;

    LinkBeam(const Tree& tree, Random& random)
        : tree(tree), random(random), under(tree.size()), over(tree.size()), whole(tree.size()) {}

    // Calls `visit(rows, links)` with terms that add up to the links that each row needs on its own.
    template <class Visit>
    void tally(const Node& node, Visit visit) {
        find_sides(node);
        Rows present;
        for (int qubit = 0; qubit < tree.size(); ++qubit) {
            present |= node.columns[qubit].support();
            visit(node.columns[qubit].support(), -1);
            if (qubit > 0) visit(spanning(node, qubit), 2);
        }
        visit(present, 1);
    }
    void rescore(Node& node) {
        node.score = node.spent + node.offset;
        tally(node, [&](const Rows& rows, int links) { node.score += links * weigh(node, rows); });
    }

    // Replaces the beam by its best unseen children. `settle` updates a child and says whether it goes on.
    template <class Settle>
    void advance(std::vector<Node>& beam, size_t width, Settle settle) {
        options.clear(), estimates.clear(), ranking.clear();
        for (size_t parent = 0; parent < beam.size(); ++parent) list_options(beam[parent], parent);
        keep_best(estimates, 4 * width + 8);
        children.resize(std::max(children.size(), width + width / 4 + 1));
        for (size_t i = 0; i < estimates.size() && ranking.size() < width + width / 4 + 1; ++i) {
            auto [parent, link] = options[estimates[i].id];
            Node& child = children[ranking.size()];
            child = beam[parent];
            child.apply(link);
            if (!seen.insert(fingerprint(child)).second) continue;
            ++child.spent;
            child.trail = trail.extend(child.trail, link);
            if (!settle(child)) continue;
            rescore(child);
            ranking.push_back({child.score, int(ranking.size())});
        }
        keep_best(ranking, width);
        beam.resize(ranking.size());
        for (size_t i = 0; i < ranking.size(); ++i) std::swap(beam[i], children[ranking[i].id]);
    }

private:
    // For the edge from a qubit to its parent: rows present strictly under the one and strictly over the
    // other.
    std::vector<Rows> under, over, whole;
    std::vector<std::pair<int, Link>> options;
    std::vector<Ranked> estimates, ranking;
    std::vector<Node> children;

    static Rows present(const Column& column) { return column.support() | column.home; }
    Rows spanning(const Node& node, int qubit) const {
        return whole[qubit] & (over[qubit] | present(node.columns[tree.parent[qubit]]));
    }
    float weigh(const Node& node, const Rows& rows) const {
        float total = 0;
        for (int tier = 0; tier < TIERS; ++tier)
            total += weights[tier] * int((rows & node.tiers[tier]).count());
        return total;
    }

    void find_sides(const Node& node) {
        for (int qubit = tree.size() - 1; qubit >= 0; --qubit) {
            under[qubit].reset();
            for (int child : tree.children[qubit]) under[qubit] |= whole[child];
            whole[qubit] = under[qubit] | present(node.columns[qubit]);
        }
        for (int qubit = 1; qubit < tree.size(); ++qubit) {
            int parent = tree.parent[qubit];
            over[qubit] = parent ? over[parent] | present(node.columns[tree.parent[parent]]) : Rows{};
            for (int sibling : tree.children[parent])
                if (sibling != qubit) over[qubit] |= whole[sibling];
        }
    }

    void list_options(const Node& node, int parent) {
        find_sides(node);
        for (int low = 1; low < tree.size(); ++low) {
            if ((spanning(node, low) & node.focus).none()) continue;
            int high = tree.parent[low];
            const Column &a = node.columns[low], &b = node.columns[high];
            const Rows beyond_a = under[low] | a.home, beyond_b = over[low] | b.home;
            const Rows local = node.rewarded & ~(beyond_a | beyond_b);
            auto price = [&](const Rows& on_a, const Rows& on_b) {
                Rows spans = (on_a | beyond_a) & (on_b | beyond_b);
                // Adds 2 * spans - on_a - on_b, less a constant: no link changes whether a row is on either.
                return 2 * weigh(node, spans) - weigh(node, on_a & on_b) -
                       reward * int((local & (on_a ^ on_b)).count());
            };
            const float base = node.score - price(a.support(), b.support());
            for (uint8_t p = 1; p <= 3; ++p)
                for (uint8_t q = 1; q <= 3; ++q) {
                    Rows from_a = a.against(p), from_b = b.against(q);
                    float after = price(from_a | (a.against(p % 3 + 1) ^ from_b),
                                        from_b | (b.against(q % 3 + 1) ^ from_a));
                    estimates.push_back({base + after, int(options.size())});
                    options.push_back({parent, {uint8_t(low), uint8_t(high), p, q}});
                }
        }
    }

    // Equal for tables that differ only by one-qubit Cliffords, which permute a column's three slices.
    static uint64_t fingerprint(const Node& node) {
        uint64_t hash = 0;
        for (const Column& column : node.columns) {
            uint64_t x = digest(column.x), z = digest(column.z);
            hash = mix(hash, mix(1, x) + mix(1, z) + mix(1, x ^ z) + digest(column.home));
        }
        return hash;
    }
    // Linear, so that the third slice's digest follows from the other two.
    static uint64_t digest(const Rows& rows) {
        uint64_t total = 0;
        for (uint64_t word : std::bit_cast<std::array<uint64_t, ROWS / 64>>(rows)) {
            total ^= total << 13, total ^= total >> 7, total ^= total << 17;
            total ^= word;
        }
        return total;
    }
};
