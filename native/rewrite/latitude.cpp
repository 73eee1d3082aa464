#include "rewrite/latitude.hpp"

#include <algorithm>

namespace qutuner {

AllowedPairs::AllowedPairs(const Circuit& lowered, const Latitude& latitude)
    : latitude(latitude),
      qubits(lowered.qubits),
      is_linked(size_t(qubits) * qubits),
      is_complete(latitude.is_routed || latitude.coupling.is_complete()) {
    std::vector<bool> is_used(qubits);
    for (const Gate& gate : lowered.gates) {
        for (int qubit : lowered.qubits_of(gate))
            is_used[qubit] = is_used[qubit] || gate.kind != Kind::BARRIER;
        if (!gate.is_entangler()) continue;
        const int a = gate.qubits[0], b = gate.qubits[1];
        is_linked[a * qubits + b] = is_linked[b * qubits + a] = true;
        if (latitude.is_routed) worst_loss = std::max(worst_loss, latitude.coupling.gate_loss(a, b));
    }
    for (int a = 0; a < qubits && is_complete; ++a)
        for (int b = 0; b < a && is_used[a]; ++b) is_complete &= !is_used[b] || has(a, b);
}

bool AllowedPairs::has(int a, int b) const {
    constexpr float NOT_MUCH = 1.25;
    if (is_linked[a * qubits + b]) return true;
    if (!latitude.is_routed) return is_complete;
    return latitude.coupling.adjacent(a, b) && latitude.coupling.gate_loss(a, b) <= NOT_MUCH * worst_loss;
}

}  // namespace qutuner
