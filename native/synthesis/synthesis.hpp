// Searches for the links that realise a network on a tree of couplers.
#pragma once

#include <optional>

#include "synthesis/link_beam.hpp"

// The most rotations that the searches take, beside three rows for each qubit.
constexpr int MAX_NETWORK_ROWS = 512;

// At most `limit` links that leave every output on its own qubit, or anywhere if `permute`.
std::optional<std::vector<Link>> synthesise_within(const Network& network, const Tree& tree, int limit,
                                                   bool permute, int width, Random& random);

// Links that bring each rotation to one qubit in turn, leaving a Clifford.
std::vector<Link> clear_rotations(const Network& network, const Tree& tree, int width, Random& random);

// Links that undo a Clifford up to a permutation, freeing one leaf of the tree at a time.
std::vector<Link> eliminate_clifford(const Network& clifford, const Tree& tree, int width, Random& random);

// Links that take the state with these stabilisers to a product state.
std::vector<Link> disentangle(std::vector<Pauli> stabilisers, const Tree& tree, int tries, Random& random);
