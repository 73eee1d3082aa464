// Finds controlled Z gates that were written out as CX gates and phases, by what those gates do together.
#pragma once

#include "ir/circuit.hpp"

namespace qutuner {

// Gates that negate the state in which all their wires are 1, and add a phase for each wire that is 1.
struct WrittenOut {
    std::vector<int> gates;  // From each wire's first CX to its last.
    int place;               // All that feeds them comes before this gate, and all that they feed after it.
    std::vector<int> wires;  // The first CX's target leads.
    std::vector<double> phases;
    Account account;
};

// Those on three to `widest` wires, which is at most five. No two share a gate.
std::vector<WrittenOut> written_out_controls(const Circuit& circuit, int widest);

// With those on three wires as one gate each: a CCX where Hadamards show a target, and else a CCZ.
CircuitPtr with_toffolis_recovered(const CircuitPtr& circuit);

}  // namespace qutuner
