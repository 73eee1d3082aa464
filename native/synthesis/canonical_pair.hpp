// Any gate on two qubits as rotations about XX, YY and ZZ between one-qubit gates (Kraus and Cirac, 2001).
#pragma once

#include <optional>

#include "ir/circuit.hpp"

namespace qutuner {

struct CanonicalPair {
    std::array<Rotation, 2> before, after;
    Vector angles;  // By axis.
    Account account;

    // Of gates on qubits 0 and 1 with no free angle. Nothing in the rare case that it is not accurate.
    static std::optional<CanonicalPair> of(std::span<const Gate> gates);
};

}  // namespace qutuner
