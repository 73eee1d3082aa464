// Pauli strings, and a list of rotations about them that simplifies itself as it grows.
#pragma once

#include <bit>

#include "verify/circuit.hpp"

using Mask = std::vector<uint64_t>;  // A set of wires.

// i^phase X^x Z^z.
struct Pauli {
    struct Word {
        uint64_t x = 0, z = 0;
        bool operator==(const Word&) const = default;
    };
    std::vector<Word> words;
    int phase = 0;

    explicit Pauli(int width) : words((width + 63) / 64) {}
    bool has_x(int wire) const { return words[wire / 64].x >> wire % 64 & 1; }
    bool has_z(int wire) const { return words[wire / 64].z >> wire % 64 & 1; }

    Pauli& operator*=(const Pauli& other) {
        uint64_t crossings = 0;
        for (size_t i = 0; i < words.size(); ++i) {
            crossings ^= words[i].z & other.words[i].x;
            words[i].x ^= other.words[i].x, words[i].z ^= other.words[i].z;
        }
        phase = (phase + other.phase + 2 * __builtin_parityll(crossings)) & 3;
        return *this;
    }

    bool commutes(const Pauli& other) const {
        uint64_t crossings = 0;
        for (size_t i = 0; i < words.size(); ++i)
            crossings ^= (words[i].z & other.words[i].x) ^ (words[i].x & other.words[i].z);
        return !__builtin_parityll(crossings);
    }

    // Makes a Hermitian string a plain product of X, Y and Z, and gives the sign that it had.
    int take_sign() {
        int plain = 0;
        for (const Word& word : words) plain += std::popcount(word.x & word.z);
        int sign = (phase - plain) & 2 ? -1 : 1;
        phase = plain & 3;
        return sign;
    }
};

// pauli <- R^-1 pauli R, for R a rotation by whole quarter turns about `axis`.
void conjugate(Pauli& pauli, const Pauli& axis, int turns);

// exp(-i angle axis / 2).
struct Rotation {
    Pauli axis;
    double angle;
};

// The same by whole quarter turns.
struct Turn {
    Pauli axis;
    int quarters;
};

// The rotations act first, in order, and then the Clifford C. Each wire keeps C^-1 X C and C^-1 Z C.
class RotationForm {
public:
    std::vector<Rotation> rotations;
    std::vector<Pauli> x, z;
    std::vector<Turn> clifford;  // With `phased`: C as a product, of which the last acts first.
    double phase = 0;            // By which the circuit leads these factors.
    double lost = 0;             // The sum of the distances of all that was rounded away.
    const bool phased;

    RotationForm(int width, bool phased, Budget& budget);
    void append(const Gate& gate);
    void append(const Rotation& rotation);
    void assume_zero(Mask wires);  // From now on the form need only hold where these wires start as |0>.

    // An operator at the end of the circuit, as it is before the Clifford.
    Pauli before_clifford(const Pauli& pauli) const;
    void note(const Pauli& axis, int quarters);

    // Compilers drop small rotations. From now on one is dropped too if it stands in the way of a larger one.
    void yield_small_angles();
    void drop_small_angles();

private:
    Mask zero;
    Budget& budget;
    double small;  // The largest angle that gives way.

    void turn(int wire, bool about_y, double angle);
    void toffoli(int first, int second, int target);
    void push(Pauli axis, double angle);
    void note_entangler(const Pauli& first, const Pauli& second);
    bool is_small(const Rotation& rotation) const { return std::abs(rotation.angle) <= small; }
    void drop(size_t index);
    bool drop_if_idle(size_t index);
    void settle(size_t index);
    void settle_small(size_t index);
    bool shed_clifford(size_t index);
    void merge_euler(size_t blocker, size_t index);
};
