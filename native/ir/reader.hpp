// Builds a circuit from standard gates, known by their usual names.
#pragma once

#include <string_view>

#include "ir/circuit.hpp"

namespace qutuner {

class Reader {
public:
    Circuit out;
    std::vector<double> symbol_phases;  // The multiple of each symbol that belongs to the global phase.

    // With `pins_rzz`, an `rzz` gate with a free angle comes through every kernel as it is.
    Reader(int qubits, int clbits, bool pins_rzz);

    // False if it has no rule for that name.
    bool add_gate(std::string_view name, const int* qubits, const Angle* angles);
    // Gives the fence's number.
    int add_fence(Kind kind, std::span<const int> qubits, Fence fence);
    int fence_count() const { return fences.size(); }
    void shift(Angle phase);
    CircuitPtr finished();

private:
    bool pins_rzz;
    std::vector<Fence> fences;

    void phased_turn(int qubit, int axis, Angle angle);
    void euler(int qubit, Angle theta, Angle phi, Angle lambda);
    void ising(int a, int first_axis, int b, int second_axis, Angle angle);
    void controlled(const int* qubits, int axis, Angle angle);
    void controlled_phase(const int* qubits, Angle angle);
};

}  // namespace qutuner
