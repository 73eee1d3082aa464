// Up to one-qubit gates, three qubits have only 6,720 Cliffords. Tables of them give the shortest ways
// between any two that also bring some rotations to one qubit.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ir/random.hpp"

namespace qutuner {

// A Pauli on three qubits with no sign: a letter in each two bits, so that a product is an XOR.
using SmallPauli = uint8_t;

inline bool anticommute(SmallPauli a, SmallPauli b) {
    return __builtin_parity(((a & b >> 1) ^ (a >> 1 & b)) & 0b010101);
}

// The input Pauli that each letter of each wire stands for.
struct TripleFrame {
    std::array<std::array<SmallPauli, 4>, 3> held{{{0, 1, 2, 3}, {0, 4, 8, 12}, {0, 16, 32, 48}}};

    void append_link(int a, int letter_a, int b, int letter_b) {
        const SmallPauli first = held[a][letter_a], second = held[b][letter_b];
        for (int letter : {1, 2, 3}) {
            held[a][letter] ^= letter == letter_a ? 0 : second;
            held[b][letter] ^= letter == letter_b ? 0 : first;
        }
    }
    // 0 if the wire does not hold it.
    int letter_of(int wire, SmallPauli pauli) const {
        return (held[wire][1] == pauli) + 2 * (held[wire][2] == pauli) + 3 * (held[wire][3] == pauli);
    }
};

// Its value is the number of links that it allows. A pair is wires 0 and 1, and a line has 1 in the middle.
enum class Shape { PAIR = 9, LINE = 18, TRIANGLE = 27 };

// Finds links at random among those that are few enough. It allocates nothing.
class TripleSearch {
public:
    static constexpr int MOST_LINKS = 14, MOST_ROTATIONS = 32;

    // A link, with the input Paulis that it joins.
    struct Step {
        int a, b;
        SmallPauli on_a, on_b;
    };
    std::array<Step, MOST_LINKS> steps;  // Last first.
    // The rotations that follow each step, by their numbers. The entry after the last holds the rest.
    std::array<uint32_t, MOST_LINKS + 1> followers;
    int length = 0;
    int64_t visits = 0;

    explicit TripleSearch(Random& random);

    // `rotations` are in the order in which they act.
    void pose(Shape shape, std::span<const SmallPauli> rotations);
    SmallPauli axis(int rotation) const { return rotations[rotation]; }
    // Whether it found at most `limit` links that end with the wires of `end`, within `patience` visits.
    bool solve(const TripleFrame& end, int limit, int patience);

private:
    struct Tables;
    const Tables& tables;
    Random& random;
    Shape shape = Shape::PAIR;
    std::span<const SmallPauli> rotations;
    std::array<uint32_t, MOST_ROTATIONS> held_back_by;
    int64_t last_visit = 0;

    bool descend(int state, uint32_t pending, int depth, int links_left);
};

}  // namespace qutuner
