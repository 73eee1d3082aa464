#include "rewrite/rewrites.hpp"

namespace qutuner {

namespace {

// For each CX that ends a CX, a free Z rotation of its target and the same CX: where the other two stand.
std::vector<std::pair<int, int>> sandwiches_in(const Circuit& circuit) {
    const std::vector<Gate>& gates = circuit.gates;
    std::vector<std::pair<int, int>> found(gates.size(), {NOWHERE, NOWHERE});
    std::vector<int> last(circuit.qubits, NOWHERE), before_last = last;
    for (int index = 0; index < std::ssize(gates); ++index) {
        if (const Gate& gate = gates[index]; gate.kind == Kind::CX) {
            const int first = last[gate.qubits[0]], middle = last[gate.qubits[1]];
            if (first != NOWHERE && first == before_last[gate.qubits[1]] && gates[middle].kind == Kind::RZ &&
                gates[first].kind == Kind::CX && gates[first].qubits[0] == gate.qubits[0] &&
                found[first].first == NOWHERE)
                found[index] = {first, middle};
        }
        for (int qubit : circuit.qubits_of(gates[index]))
            before_last[qubit] = last[qubit], last[qubit] = index;
    }
    return found;
}

}  // namespace

CircuitPtr with_free_pairs_gathered(const CircuitPtr& circuit, bool pins) {
    const auto sandwiches = sandwiches_in(*circuit);
    std::vector<bool> is_taken(sandwiches.size());
    for (auto [first, middle] : sandwiches)
        if (first != NOWHERE) is_taken[first] = is_taken[middle] = true;
    Circuit out(circuit);
    for (size_t index = 0; index < sandwiches.size(); ++index) {
        if (is_taken[index]) continue;
        Gate gate = circuit->gates[index];
        out.open_window(index);
        if (const auto [first, middle] = sandwiches[index]; first != NOWHERE)
            out.include(first), gate = {Kind::ZZ, gate.qubits, circuit->gates[middle].angle()};
        gate.pinned |= pins && gate.kind == Kind::ZZ && gate.is_free();
        out.add(gate);
    }
    const bool gains = out.gates.size() < circuit->gates.size() || out.cost() < circuit->cost();
    return gains ? out.finished() : circuit;
}

}  // namespace qutuner
