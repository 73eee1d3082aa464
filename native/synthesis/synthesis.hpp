// Searches for the links that realise a network on a tree of couplers.
#pragma once

#include <optional>

#include "synthesis/link_beam.hpp"

namespace qutuner {

// What one link on a row is worth, against 1 for a link that is spent. No setting suits every circuit.
struct RowWeights {
    float finished;              // A rotation that reaches one qubit.
    float front, second, later;  // Rotations that wait for none, only for those, or for others.
    float clifford;

    static RowWeights draw(Random& random, float least_clifford = 0.02, float most_clifford = 0.2);
};

// At most `limit` links that leave every output on its own qubit, or anywhere if `permute`.
std::optional<std::vector<Link>> synthesise_within(const Network& network, const Tree& tree, int limit,
                                                   bool permute, Breadth breadth, Random& random);

// Links that bring each of the first `count` rotations to one qubit in turn. It looks at a sliding window
// of them, so its time is linear in their number. Nothing once it is clear that `limit` will be passed.
std::optional<std::vector<Link>> clear_rotations(const Network& network, size_t count, const Tree& tree,
                                                 bool all_coupled, const RowWeights& weights, size_t limit,
                                                 Breadth breadth, Random& random);

// Links that undo a Clifford up to a permutation, freeing one leaf of the tree at a time.
std::vector<Link> eliminate_clifford(const Frame& clifford, const Tree& tree, Breadth breadth,
                                     Random& random);

// Links that take the state with these stabilisers to a product state.
std::vector<Link> disentangle(std::vector<Pauli> stabilisers, const Tree& tree, Breadth breadth,
                              Random& random);

}  // namespace qutuner
