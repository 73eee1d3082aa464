// A circuit in named gates, ready to be costed or handed back.
#pragma once

#include "ir/device.hpp"

namespace qutuner {

struct Instruction {
    Op op;
    Wire qubits[3];
    int reference = -1;  // The symbol that the angle multiplies, or the place of a fence among the gates.
    int angles = 0;      // Where its angles begin in the listing's.
};

struct Listing {
    CircuitPtr circuit;
    std::vector<Instruction> instructions;
    std::vector<double> angles;
    Account account;

    void add(Op op, Qubits qubits, std::initializer_list<double> values = {}, int reference = -1) {
        instructions.push_back({op, {qubits[0], qubits[1], qubits[2]}, reference, int(angles.size())});
        angles.insert(angles.end(), values);
    }
};

// In `u`, `rz`, `cz`, `rzz`, `ccz`, `cx`, `ccx` and `swap`, for any later translation.
Listing generic_listing(const CircuitPtr& circuit);

// The same with each CZ as a CX, which faces the way that needs fewer `u` gates.
Listing in_cx_and_u(const CircuitPtr& circuit);

// In the basis's gates, for a lowered circuit on the couplers. A CZ runs in the order of its qubits if it
// may.
Listing translated(const CircuitPtr& circuit, const Basis& basis, bool from_zero);

}  // namespace qutuner
