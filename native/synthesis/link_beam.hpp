// A beam search for links that shrink a table of Paulis, all rows at once in bit slices.
//
// On a tree of couplers, a row that spans `e` edges and acts on `w` qubits needs 2e - w + 1 links to reach
// one qubit. With every pair coupled it needs w - 1. A link changes only its own edge and its two qubits,
// so pricing it takes a few population counts however large the table is.
#pragma once

#include <unordered_set>

#include "ir/beam.hpp"
#include "ir/random.hpp"
#include "ir/vectorised.hpp"
#include "ir/work.hpp"
#include "synthesis/network.hpp"
#include "synthesis/rows.hpp"

namespace qutuner {

constexpr int MAX_SEARCH_QUBITS = 512;
using QubitSet = RowSet<MAX_SEARCH_QUBITS>;

// `parent[q]` is below `q`; qubit 0 is the root.
struct Tree {
    std::vector<int> parent;
    std::vector<std::vector<int>> children;

    explicit Tree(std::vector<int> parents) : parent(std::move(parents)), children(parent.size()) {
        for (int qubit = 1; qubit < size(); ++qubit) children[parent[qubit]].push_back(qubit);
    }
    int size() const { return parent.size(); }
    bool is_leaf(int qubit, const QubitSet& live) const {
        int degree = qubit > 0 && live[parent[qubit]];
        for (int child : children[qubit]) degree += live[child];
        return live[qubit] && degree <= 1;
    }
};

struct Abandoned {};

// What a search may spend.
struct Breadth {
    int width;
    Work& work;
    std::optional<double>
        ceiling{};  // With one, the search is abandoned past that much work, or when cut short.

    void checkpoint() const {
        if (ceiling && (work.is_cut_short() || work.done > *ceiling)) throw Abandoned{};
    }
};

template <size_t ROWS>
class LinkBeam {
public:
    using Rows = RowSet<ROWS>;
    static constexpr int TIERS = 8;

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
        QubitSet live = ~QubitSet{};    // Qubits that may still be used.
        int spent = 0, last_move = MoveTree<Link>::START;
        float offset = 0, score = 0;

        void set_row(int row, const Pauli& pauli) {
            for (size_t qubit = 0; qubit < columns.size(); ++qubit)
                if (const int letter = pauli.letter(qubit))
                    columns[qubit].x.set(row, letter & 1), columns[qubit].z.set(row, letter & 2);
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
    Breadth breadth;
    bool all_coupled = false;  // Then the tree only counts the qubits, and no row has a home.
    std::array<float, TIERS> weights{};
    float reward = 0;
    MoveTree<Link> moves;
    std::unordered_set<uint64_t> seen;

    LinkBeam(const Tree& tree, Breadth breadth, Random& random)
        : tree(tree),
          random(random),
          breadth(breadth),
          under(tree.size()),
          over(tree.size()),
          whole(tree.size()) {}

    // Calls `visit(rows, links)` with terms that add up to the links that each row needs on its own.
    template <class Visit>
    void tally(const Node& node, Visit visit) {
        if (!all_coupled) find_sides(node);
        const int sign = all_coupled ? -1 : 1;
        Rows present;
        for (int qubit = 0; qubit < tree.size(); ++qubit) {
            present |= node.columns[qubit].support();
            visit(node.columns[qubit].support(), -sign);
            if (qubit > 0 && !all_coupled) visit(spanning(node, qubit), 2);
        }
        visit(present, sign);
    }
    VECTORISED void rescore(Node& node) {
        slice(node);
        for (Slice& each : slices) each.links = 0;
        tally(node, [&](const Rows& rows, int links) {
            for (Slice& each : slices) each.links += links * std::popcount(rows.words[each.word] & each.rows);
        });
        node.score = node.spent + node.offset;
        for (const Slice& each : slices) node.score += each.weight * each.links;
        breadth.work.done += 0.25 + tree.size() * (0.03 + 0.009 * Rows::WORDS);
    }

    // Replaces the beam by its best unseen children. `settle` updates a child and says whether it goes on.
    template <class Settle>
    void advance(std::vector<Node>& beam, size_t width, Settle settle) {
        if (++steps % 16 == 0) breadth.checkpoint();
        options.clear(), estimates.clear(), ranking.clear();
        for (size_t parent = 0; parent < beam.size(); ++parent) list_options(beam[parent], parent);
        keep_best(estimates, 4 * width + 4);
        const size_t wanted = width + (width + 2) / 4;
        children.resize(std::max(children.size(), wanted));
        for (size_t i = 0; i < estimates.size() && ranking.size() < wanted; ++i) {
            auto [parent, link] = options[estimates[i].id];
            Node& child = children[ranking.size()];
            child = beam[parent];
            child.apply(link);
            if (!seen.insert(fingerprint(child)).second) continue;
            ++child.spent;
            child.last_move = moves.extend(child.last_move, link);
            if (!settle(child)) continue;
            rescore(child);
            ranking.push_back({child.score, int(ranking.size())});
        }
        keep_best(ranking, width);
        beam.resize(ranking.size());
        for (size_t i = 0; i < ranking.size(); ++i) std::swap(beam[i], children[ranking[i].id]);
    }

private:
    // The rows of one tier that lie in one word. Most tiers fill few words.
    struct Slice {
        uint64_t rows;
        int word;
        float weight;
        int links = 0;
    };
    // For the edge from a qubit to its parent: rows present strictly under the one and strictly over the
    // other.
    std::vector<Rows> under, over, whole;
    std::vector<Slice> slices;
    std::vector<std::pair<int, Link>> options;
    std::vector<Ranked> estimates, ranking;
    std::vector<Node> children;
    int steps = 0;

    static Rows present(const Column& column) { return column.support() | column.home; }
    Rows spanning(const Node& node, int qubit) const {
        return whole[qubit] & (over[qubit] | present(node.columns[tree.parent[qubit]]));
    }
    void slice(const Node& node) {
        slices.clear();
        for (int tier = 0; tier < TIERS; ++tier)
            for (size_t word = 0; word < Rows::WORDS; ++word)
                if (uint64_t rows = node.tiers[tier].words[word])
                    slices.push_back({rows, int(word), weights[tier]});
    }

    void find_sides(const Node& node) {
        for (int qubit = tree.size() - 1; qubit >= 0; --qubit) {
            under[qubit] = {};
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

    // Calls `visit(link, on_a, on_b)` with the rows of one word that each of the nine links leaves on either
    // qubit, and last with those that are there now.
    template <class Visit>
    static void for_each_link(const Column& a, const Column& b, int word, uint64_t rows, Visit visit) {
        const uint64_t ax = a.x.words[word] & rows, az = a.z.words[word] & rows;
        const uint64_t bx = b.x.words[word] & rows, bz = b.z.words[word] & rows;
        if (!(ax | az | bx | bz)) return;
        const uint64_t from_a[] = {az, ax, ax ^ az}, from_b[] = {bz, bx, bx ^ bz};
        for (int p = 0; p < 3; ++p)
            for (int q = 0; q < 3; ++q)
                visit(3 * p + q, from_a[p] | (from_a[(p + 1) % 3] ^ from_b[q]),
                      from_b[q] | (from_b[(q + 1) % 3] ^ from_a[p]));
        visit(9, ax | az, bx | bz);
    }

    // `finishing` holds the rewarded rows that act on these two qubits alone.
    void offer_links(const Node& node, int parent, int low, int high, const Rows& finishing) {
        const Column &a = node.columns[low], &b = node.columns[high];
        float prices[10] = {};
        for (const auto& [rows, word, weight, links] : slices) {
            if (all_coupled) {
                for_each_link(a, b, word, rows, [&](int link, uint64_t on_a, uint64_t on_b) {
                    prices[link] += weight * std::popcount(on_a & on_b);
                });
                continue;
            }
            const uint64_t beyond_a = under[low].words[word] | a.home.words[word];
            const uint64_t beyond_b = over[low].words[word] | b.home.words[word];
            // Adds 2 * spans - on_a - on_b, less a constant: no link changes whether a row is on either.
            for_each_link(a, b, word, rows, [&](int link, uint64_t on_a, uint64_t on_b) {
                const uint64_t spans = (on_a | beyond_a) & (on_b | beyond_b);
                prices[link] += weight * (2 * std::popcount(spans & rows) - std::popcount(on_a & on_b));
            });
        }
        for (size_t word = 0; word < Rows::WORDS; ++word)
            for_each_link(a, b, word, finishing.words[word], [&](int link, uint64_t on_a, uint64_t on_b) {
                prices[link] -= reward * std::popcount(on_a ^ on_b);
            });
        for (int link = 0; link < 9; ++link) {
            estimates.push_back({node.score + prices[link] - prices[9], int(options.size())});
            options.push_back(
                {parent, {Wire(low), Wire(high), uint8_t(link / 3 + 1), uint8_t(link % 3 + 1)}});
        }
        breadth.work.done += 0.15 + 0.025 * slices.size();
    }

    VECTORISED void list_options(const Node& node, int parent) {
        slice(node);
        if (all_coupled) {
            Rows once, twice, thrice;
            for (const Column& column : node.columns)
                thrice |= twice & column.support(), twice |= once & column.support(),
                    once |= column.support();
            for (int low = 1; low < tree.size(); ++low)
                for (int high = 0; high < low; ++high)
                    if (const Rows both = node.columns[low].support() & node.columns[high].support();
                        (both & node.focus).any())
                        offer_links(node, parent, low, high, both & node.rewarded & ~thrice);
            return;
        }
        find_sides(node);
        for (int low = 1; low < tree.size(); ++low) {
            if ((spanning(node, low) & node.focus).none()) continue;
            const int high = tree.parent[low];
            const Rows beyond = under[low] | node.columns[low].home | over[low] | node.columns[high].home;
            offer_links(node, parent, low, high, node.rewarded & ~beyond);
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
        for (uint64_t word : rows.words) {
            total ^= total << 13, total ^= total >> 7, total ^= total << 17;
            total ^= word;
        }
        return total;
    }
};

}  // namespace qutuner
