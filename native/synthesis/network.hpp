// A unitary as Pauli rotations followed by a Clifford, and the way back to gates.
#pragma once

#include <bit>
#include <optional>

#include "ir/circuit.hpp"

constexpr int MAX_NETWORK_QUBITS = 64;

// A letter's low bit is its X part and its high bit its Z part: 1 is X, 2 is Z, 3 is Y.
constexpr int axis_of(int letter) { return letter == 1 ? X : letter == 2 ? Z : Y; }

struct Pauli {
    uint64_t x = 0, z = 0;
    bool negative = false;

    static Pauli on(int qubit, int letter) {
        return {uint64_t(letter & 1) << qubit, uint64_t(letter >> 1) << qubit};
    }

    int letter(int qubit) const { return (x >> qubit & 1) | (z >> qubit & 1) << 1; }
    uint64_t support() const { return x | z; }
    bool anticommutes(const Pauli& other) const { return std::popcount((x & other.z) ^ (z & other.x)) & 1; }
    // This times `right` times i^`quarters`, which must be Hermitian.
    Pauli times(const Pauli& right, int quarters = 0) const;
    // Conjugates by a rotation of `quarters` right angles about `axis`.
    void turn(const Pauli& axis, int quarters);
};

// A CZ between any two axes. Each is its own inverse.
struct Link {
    uint8_t a, b, letter_a, letter_b;

    void conjugate(Pauli& pauli) const;
    void append_to(Circuit& out, const std::vector<int>& sites) const;
};

class Network {
public:
    struct Term {
        Pauli axis;
        Angle angle;
    };

    // A rotation by whole right angles. Eight of them make the identity, sign included.
    struct Turn {
        Pauli axis;
        int quarters;
    };

    std::vector<Term> terms;
    // The Paulis that the final Clifford takes to X and to Z on each output.
    std::vector<Pauli> xs, zs;
    // The same Clifford with its phase: the product of these, of which the last acts first.
    std::vector<Turn> turns;
    Account account;

    // With `from_zero`, rotations that only add a phase to |0...0> are left out.
    explicit Network(int qubits, bool from_zero = false);

    int qubits() const { return xs.size(); }
    // Appends a unitary gate, whose qubit `q` is number `index_of[q]` here.
    void add(const Gate& gate, const std::vector<int>& index_of);
    // Writes the links, each rotation once they have brought it to one qubit, and the one-qubit Cliffords
    // that are left. Returns where each output ends. Qubit `i` here is `sites[i]` in `out`.
    // `echo`, which starts empty, is given the same Clifford gates, for `phase_over`.
    std::vector<int> write(const std::vector<Link>& links, const std::vector<int>& sites, Circuit& out,
                           Network& echo) const;
    // The phase by which this network's Clifford leads another's on |0...0>, if they make the same state.
    std::optional<double> phase_over(const Network& other) const;

private:
    bool from_zero;
    void rotate(Pauli axis, Angle angle);
    void note(std::initializer_list<Turn> factors, double phase);
};
