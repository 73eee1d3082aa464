// A convex part of a circuit, narrow enough for each of its links and rotations to be one word.
//
// One-qubit Cliffords are pushed to the end. Signs are left out, since the network that is written
// afterwards supplies them.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace qutuner {

// One of three bits for its letter on each of its wires, and above those a rotation's number, from 1.
using Piece = uint64_t;

struct Region {
    static constexpr int MOST_WIRES = 18, NUMBER_SHIFT = 3 * MOST_WIRES, MOST_ROTATIONS = 1023;

    int wires = 0, links = 0;
    // The last `2 * wires` are no gates: they say where X and Z of each wire have got to.
    std::vector<Piece> pieces;
    std::array<uint32_t, MOST_WIRES> coupled{};
    uint32_t unlinked_later = 0;  // The wires whose qubits may change places if no link here follows.
    bool permutes = false;        // Any may, anywhere.

    int size() const { return pieces.size() - 2 * wires; }
    std::span<const Piece> gates() const { return std::span(pieces).first(size()); }
    // What a letter at the end of a wire was at first, and is now.
    Piece output(int wire, int letter) const;
};

constexpr Piece LETTERS = (Piece{1} << Region::NUMBER_SHIFT) - 1, LOWEST_BITS = LETTERS / 7;

inline Piece letter_on(int wire, int letter) { return Piece{1} << (3 * wire + letter - 1); }
inline bool is_rotation(Piece piece) { return piece > LETTERS; }
// All three bits of each wire that it is on.
inline Piece span_of(Piece piece) { return ((piece | piece >> 1 | piece >> 2) & LOWEST_BITS) * 7; }
inline int first_wire(Piece piece) { return unsigned(std::countr_zero(piece)) / 3; }
inline int last_wire(Piece piece) { return unsigned(63 - std::countl_zero(piece & LETTERS)) / 3; }
inline int letter_at(Piece piece, int wire) {
    return (piece >> 3 * wire & 7) - (piece >> (3 * wire + 2) & 1);
}

inline Piece Region::output(int wire, int letter) const {
    const Piece x = pieces[size() + 2 * wire], z = pieces[size() + 2 * wire + 1];
    return letter == 1 ? x : letter == 2 ? z : span_of(x) ^ x ^ z;
}

}  // namespace qutuner
