// A unitary as Pauli rotations followed by a Clifford, and the way back to gates.
#pragma once

#include <optional>

#include "ir/circuit.hpp"
#include "ir/pauli.hpp"

namespace qutuner {

// A CZ between any two axes. Each is its own inverse.
struct Link {
    Wire a, b;
    uint8_t letter_a, letter_b;

    void conjugate(Pauli& pauli) const;
    void append_to(Circuit& out, const std::vector<int>& sites) const;
};

// A Clifford without its phase, as the Paulis that it takes to X and to Z on each qubit.
struct Frame {
    std::vector<Pauli> xs, zs;

    explicit Frame(int qubits);

    int qubits() const { return xs.size(); }
    Pauli preimage(int qubit, int letter) const;
    Pauli image(const Pauli& input) const;
    void append(const Link& link);
    // Takes a link off its beginning.
    void strip(const Link& link);
};

class Network : public Frame {
public:
    struct Term {
        Pauli axis;
        Angle angle;
        int group = NOWHERE;  // Terms of one group may go in any order.
        int place = NOWHERE;  // If it has one, it is written after at least so many links.

        bool is_grouped_with(const Term& other) const { return group != NOWHERE && group == other.group; }
    };
    // A rotation by whole right angles. Eight of them make the identity, sign included.
    struct Turn {
        Pauli axis;
        int quarters;
    };
    // A search may clear any of this many first terms, once those that it does not commute with are gone.
    static constexpr size_t REACH = 512, UNORDERED_REACH = 2048;

    std::vector<Term> terms;
    // The Clifford with its phase: the product of these, of which the last acts first.
    std::vector<Turn> turns;
    Account account;

    // With `from_zero`, rotations that only add a phase to |0...0> are left out.
    explicit Network(int qubits, bool from_zero = false) : Frame(qubits), from_zero(from_zero) {}

    // Appends a unitary gate, whose qubit `q` is number `index_of[q]` here.
    void add(const Gate& gate, const std::vector<int>& index_of);
    // Writes the links, each rotation once they have brought it to one qubit, and the one-qubit Cliffords
    // that are left, and adds the phase. Returns where each output ends. Qubit `i` here is `sites[i]` in
    // `out`.
    std::vector<int> write(const std::vector<Link>& links, const std::vector<int>& sites, Circuit& out,
                           size_t reach = REACH) const;
    // The phase by which this network's Clifford leads another's on |0...0>, if they make the same state.
    std::optional<double> phase_over(const Network& other) const;

private:
    bool from_zero;

    void rotate(const Pauli& axis, Angle angle, int only_qubit = NOWHERE);
};

}  // namespace qutuner
