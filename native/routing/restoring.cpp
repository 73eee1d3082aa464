#include <algorithm>

#include "rewrite/windows.hpp"
#include "routing/router.hpp"

namespace qutuner {

namespace {

// Final measurements and whatever follows them, which stay final if the swaps go before them.
std::vector<bool> closing_gates(const Circuit& circuit) {
    std::vector<bool> is_closing(circuit.gates.size()), is_needed(circuit.qubits + circuit.clbits);
    for (size_t index = circuit.gates.size(); index-- > 0;) {
        const Gate& gate = circuit.gates[index];
        bool closes = !gate.is_entangler();
        circuit.for_each_wire(gate, [&](int wire) { closes &= !is_needed[wire]; });
        if (!(is_closing[index] = closes))
            circuit.for_each_wire(gate, [&](int wire) { is_needed[wire] = true; });
    }
    return is_closing;
}

}  // namespace

CircuitPtr with_qubits_restored(const CircuitPtr& circuit) {
    if (circuit->ends == circuit->starts) return circuit;
    const std::vector<bool> is_closing = closing_gates(*circuit);
    Circuit out(circuit);
    for (size_t index = 0; index < is_closing.size(); ++index)
        if (!is_closing[index]) out.copy(index);
    std::vector<int> wire_of(out.qubits);
    for (size_t qubit = 0; qubit < out.starts.size(); ++qubit) {
        const int home = wire_of[circuit->ends[qubit]] = out.starts[qubit];
        if (out.ends[qubit] == home) continue;
        out.open_window(), out.add({Kind::SWAP, {out.ends[qubit], home}});
        std::swap(out.ends[qubit], *std::ranges::find(out.ends, home));
    }
    for (size_t index = 0; index < is_closing.size(); ++index)
        if (is_closing[index])
            out.open_window(index),
                out.add_moved(circuit->gates[index], [&](int wire) { return wire_of[wire]; });
    return with_pairs_merged(out.finished());
}

}  // namespace qutuner
