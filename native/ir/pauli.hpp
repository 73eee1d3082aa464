// A signed Pauli string of any width. The first 64 qubits need no allocation.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "ir/rotation.hpp"

namespace qutuner {

// A letter's low bit is its X part and its high bit its Z part: 1 is X, 2 is Z, 3 is Y.
constexpr int axis_of(int letter) { return letter == 1 ? X : letter == 2 ? Z : Y; }

class Pauli {
public:
    struct Word {
        uint64_t x = 0, z = 0;

        bool operator==(const Word&) const = default;
    };
    bool negative = false;

    static Pauli on(int qubit, int letter) {
        Pauli out;
        out.set(qubit, letter);
        return out;
    }

    size_t words() const { return 1 + high.size(); }
    Word word(size_t index) const { return !index ? low : index < words() ? high[index - 1] : Word{}; }
    int letter(int qubit) const {
        const Word w = word(qubit / 64);
        return (w.x >> qubit % 64 & 1) | (w.z >> qubit % 64 & 1) << 1;
    }
    void set(int qubit, int to) {
        const uint64_t change = letter(qubit) ^ to;
        Word& w = grown(qubit / 64);
        w.x ^= (change & 1) << qubit % 64, w.z ^= (change >> 1) << qubit % 64;
    }

    int weight() const {
        int total = std::popcount(low.x | low.z);
        for (Word w : high) total += std::popcount(w.x | w.z);
        return total;
    }
    // The lowest qubit that it acts on, or with `flipped_only` that it flips. -1 if there is none.
    int first_qubit(bool flipped_only = false) const {
        for (size_t i = 0; i < words(); ++i)
            if (const uint64_t bits = word(i).x | (flipped_only ? 0 : word(i).z))
                return 64 * i + std::countr_zero(bits);
        return -1;
    }
    bool is_diagonal() const { return first_qubit(true) < 0; }
    bool has_letters_of(const Pauli& other) const {
        for (size_t i = 0; i < std::max(words(), other.words()); ++i)
            if (word(i) != other.word(i)) return false;
        return true;
    }
    bool anticommutes(const Pauli& other) const {
        uint64_t clashes = (low.x & other.low.z) ^ (low.z & other.low.x);
        for (size_t i = 0; i < std::min(high.size(), other.high.size()); ++i)
            clashes ^= (high[i].x & other.high[i].z) ^ (high[i].z & other.high[i].x);
        return std::popcount(clashes) & 1;
    }

    // Multiplies on the right by `right` and by i^`quarters`. The result must be Hermitian.
    Pauli& multiply(const Pauli& right, int quarters = 0) {
        for (size_t i = 0; i < right.words(); ++i) {
            Word& w = grown(i);
            const Word r = right.word(i);
            // Each Y is i times XZ, and each Z that passes an X changes the sign.
            quarters += std::popcount(w.x & w.z) + std::popcount(r.x & r.z) + 2 * std::popcount(w.z & r.x);
            w.x ^= r.x, w.z ^= r.z;
            quarters -= std::popcount(w.x & w.z);
        }
        negative = (quarters + 2 * (negative + right.negative)) & 2;
        return *this;
    }
    Pauli times(const Pauli& right, int quarters = 0) const {
        Pauli out = *this;
        out.multiply(right, quarters);
        return out;
    }
    // Conjugates by a rotation of `quarters` right angles about `axis`.
    void turn(const Pauli& axis, int quarters) {
        if (!anticommutes(axis)) return;
        if (quarters & 1) multiply(axis, 1);
        negative ^= bool(quarters & 2);
    }

private:
    Word low;
    std::vector<Word> high;

    Word& grown(size_t index) {
        if (index > high.size()) high.resize(index);
        return index ? high[index - 1] : low;
    }
};

}  // namespace qutuner
