// Searches for the links that realise a network on a tree of couplers.
#pragma once

#include <optional>

#include "synthesis/link_beam.hpp"

namespace qutuner {

// What one link on a row is worth, against 1 for a link that is spent. No setting suits every circuit.
struct RowWeights {
    float finished = 2.5;  // A rotation that reaches one qubit.
    float front = 0.6, second = 0.3,
          later = 0.02;  // Rotations that wait for none, only for those, or for others.
    float clifford = 0.05;
    // The product of a rotation and an earlier one much like it. While that is short, one follows the other
    // cheaply.
    float difference = 0.04;
    // More for a rotation that waits for none and needs at most 1, 3 or 7 links. These pick among many.
    std::array<float, 3> near{};

    // For when many rotations wait for none: only those that are nearly done count.
    static RowWeights picky();

    static RowWeights draw(Random& random);
    RowWeights varied(Random& random) const;
};

// At most `limit` links that leave every output on its own qubit, or anywhere if `permute`.
std::optional<std::vector<Link>> synthesise_within(const Network& network, const Tree& tree, int limit,
                                                   bool permute, Breadth breadth, Random& random);

// Links that bring each of the first `count` rotations to one qubit in turn. It looks at a sliding window
// of them, so its time is linear in their number. Nothing once it is clear that `limit` will be passed.
std::optional<std::vector<Link>> clear_rotations(const Network& network, size_t count, const Tree& tree,
                                                 bool all_coupled, const RowWeights& weights, size_t limit,
                                                 Breadth breadth, Random& random);

// For rotations on at most two qubits: sweeps that each visit every pair, until all are cleared. Nothing if
// that takes more than `limit` links. A comb lists each qubit of its spine, and then those beside that one.
std::optional<std::vector<Link>> sweep_parities(const Network& network, const Tree& comb, bool all_coupled,
                                                size_t limit);
// The order in which a sweep takes the qubits. A Fourier transform must follow it.
std::vector<int> sweeping_order(const Tree& comb);
// The same for qubits in order along a line, visiting only the band of pairs that is needed, at more depth.
std::optional<std::vector<Link>> climb_parities(const Network& network, size_t limit);

// Links that undo a Clifford up to a permutation, freeing one leaf of the tree at a time.
// Nothing once it is clear that `limit` will be passed.
std::optional<std::vector<Link>> eliminate_clifford(const Frame& clifford, const Tree& tree, size_t limit,
                                                    Breadth breadth, Random& random);

// Links that take the state with these stabilisers to a product state.
std::vector<Link> disentangle(std::vector<Pauli> stabilisers, const Tree& tree, Breadth breadth,
                              Random& random);

}  // namespace qutuner
