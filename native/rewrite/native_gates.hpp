// Writes a circuit in a device's own gates, spending as few one-qubit gates as it can.
#pragma once

#include <set>
#include <string>

#include "ir/circuit.hpp"

struct Instruction {
    std::string name;  // Empty for a fence.
    std::vector<int> qubits;
    std::vector<double> angles;
    int reference = -1;  // The fence's number, or the symbol that the one angle multiplies.
};

struct Listing {
    std::vector<Instruction> instructions;
    Account account;
};

struct Basis {
    std::string entangler;                     // "cz", "cx" or "ecr".
    std::set<std::pair<int, int>> directions;  // The ordered pairs that it may act on.
    double phase_price;                        // Of an `rz`, against 1 for an `sx` or `x`.
};

// In `u`, `rz`, `cz`, `rzz`, `ccz` and `swap`, for any later translation.
Listing generic_instructions(const Circuit& circuit);

// In `rz`, `sx`, `x` and the basis's entangler, after `sweeps` of annealing.
Listing native_instructions(const Circuit& circuit, const Basis& basis, bool from_zero, int sweeps,
                            uint64_t seed);
