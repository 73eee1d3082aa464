// The shortest CCZ circuits on three coupled qubits, one for each order in which they may be left.
#pragma once

#include "ir/circuit.hpp"

namespace qutuner {

struct ToffoliForm {
    std::array<int, 3> order;              // Position `i` ends up with the qubit from position `order[i]`.
    std::vector<std::pair<int, int>> cxs;  // Control and target positions.

    void append_to(Circuit& out, const std::array<int, 3>& sites) const;
};

// For the line 0 - 1 - 2, or for a triangle.
const std::vector<ToffoliForm>& toffoli_forms(bool triangle);

}  // namespace qutuner
