// A state as matrix-product chains, which join, reorder and split as gates require.
#pragma once

#include <random>

#include "verify/circuit.hpp"

// Row by row.
struct Table {
    size_t rows = 1, columns = 1;
    Amplitudes entries{{1, 0}};

    Complex* row(size_t index) { return entries.data() + index * columns; }
    const Complex* row(size_t index) const { return entries.data() + index * columns; }
};

class Chains {
public:
    double lost = 0;  // The weight cut from bonds.
    size_t widest = 1;

    // The state that the circuit makes from |0...0>.
    Chains(const Fused& circuit, Budget& budget);

    // The chance that measuring the wires gives these values.
    double chance(const Wires& wires, const std::vector<int>& values, Budget& budget) const;
    double phase_of_zero(Budget& budget) const;  // That of the amplitude of |0...0>.
    std::vector<int> sample(const Wires& wires, uint64_t seed, Budget& budget) const;
    std::vector<double> chances_of_one(const Wires& wires) const;

private:
    // Indexed by left bond, qubit, right bond.
    struct Site {
        int line;
        size_t left = 1, right = 1;
        Amplitudes entries{{1, 0}, {0, 0}};
    };
    // Sites left of the centre are left isometries, and those right of it right isometries.
    struct Chain {
        std::vector<Site> sites;
        size_t centre = 0;
    };

    std::vector<Chain> chains;  // Some are empty.
    Wires chain_of, line_at_end, unused;
    std::vector<double> chance_of_one;

    size_t position(int line) const;
    void adopt(Chain chain);
    void join(int line, int other, Budget& budget);
    void move_centre(Chain& chain, size_t to, Budget& budget);
    void exchange(Chain& chain, size_t first, bool rightwards, Budget& budget);
    void run(const Block& block, Budget& budget);
    void split_at_product_bonds(int index);
    static void reverse(Chain& chain);
};
