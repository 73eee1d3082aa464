#include <algorithm>

#include "rewrite/rewrites.hpp"
#include "rewrite/simplify.hpp"

namespace qutuner {

namespace {

// What the rest of the circuit can see of one qubit: nothing, its value along one axis, or everything.
struct View {
    enum { NOTHING, AXIS, EVERYTHING } extent = NOTHING;
    Vector axis{0, 0, 1};

    bool misses_phase() const { return extent == NOTHING || (extent == AXIS && is_polar(axis)); }
};

// From 0 to 2: the only leg of a CCZ that is fully seen.
enum Verdict : int8_t { DROP = -2, KEEP = -1 };

Verdict look_past(const Circuit& circuit, const Gate& gate, std::vector<View>& views, Account& account) {
    int seen = 0, seen_leg = 0;
    for (int leg = 0; int qubit : circuit.qubits_of(gate)) {
        if (Vector& axis = views[qubit].axis; views[qubit].misses_phase())
            account.rounded += length(axis[X], axis[Y]), axis = {0, 0, 1};
        else
            ++seen, seen_leg = leg;
        ++leg;
    }
    if (gate.kind == Kind::LOCAL) {
        View& view = views[gate.qubits[0]];
        if (view.extent == View::NOTHING) return DROP;
        if (view.misses_phase() && gate.rotation.is_diagonal())
            return account.rounded += gate.rotation.off_diagonal(), DROP;
        view.axis = gate.rotation.inverse() * view.axis;
    } else if (gate.kind == Kind::MEASURE || gate.kind == Kind::RESET) {
        views[gate.qubits[0]] = {gate.kind == Kind::MEASURE ? View::AXIS : View::NOTHING};
    } else if (gate.is_fence() || gate.kind == Kind::SWAP) {
        for (int qubit : circuit.qubits_of(gate)) views[qubit] = {View::EVERYTHING};
    } else {
        if (!seen) return DROP;
        for (int qubit : gate.qubits)
            views[qubit] = {views[qubit].misses_phase() ? View::AXIS : View::EVERYTHING};
    }
    return gate.kind == Kind::CCZ && seen == 1 ? Verdict(seen_leg) : KEEP;
}

// The place of the barrier that only measurements follow, if a pass has put nothing else after it.
size_t closing_barrier(const Circuit& circuit) {
    std::vector<bool> is_busy(circuit.qubits);
    bool measures = false;
    for (size_t index = circuit.gates.size(); index-- > 0;) {
        const Kind kind = circuit.gates[index].kind;
        const auto qubits = circuit.qubits_of(circuit.gates[index]);
        if (kind == Kind::BARRIER)
            return measures && std::ranges::none_of(qubits, [&](int qubit) { return is_busy[qubit]; })
                       ? index
                       : SIZE_MAX;
        measures |= kind == Kind::MEASURE;
        for (int qubit : qubits) is_busy[qubit] = is_busy[qubit] || kind != Kind::MEASURE;
    }
    return SIZE_MAX;
}

struct Findings {
    Account account;
    std::vector<Verdict> verdicts;
    int entanglers = 0;  // That change.

    Findings(const Circuit& circuit, bool bits_only, size_t overlooked)
        : account(circuit.account), verdicts(circuit.gates.size(), KEEP) {
        std::vector<View> views(circuit.qubits, {bits_only ? View::NOTHING : View::EVERYTHING});
        for (size_t index = verdicts.size(); index-- > 0;) {
            if (index == overlooked) continue;
            verdicts[index] = look_past(circuit, circuit.gates[index], views, account);
            entanglers += verdicts[index] != KEEP && circuit.gates[index].is_entangler();
        }
    }
};

}  // namespace

CircuitPtr without_unobserved(const CircuitPtr& source, bool bits_only, bool ends_at_barrier) {
    const CircuitPtr circuit = simplified(source);
    Findings found(*circuit, bits_only, SIZE_MAX);
    if (ends_at_barrier) {
        // The state there is given up only for what costs signal.
        Findings across(*circuit, bits_only, closing_barrier(*circuit));
        if (across.entanglers > found.entanglers) found = std::move(across);
    }
    const std::vector<Verdict>& verdicts = found.verdicts;
    if (std::ranges::count(verdicts, KEEP) == std::ssize(verdicts)) return circuit;

    Circuit out(circuit, Change::UNOBSERVED);
    out.account = found.account;
    for (size_t index = 0; index < verdicts.size(); ++index) {
        const Gate& gate = circuit->gates[index];
        out.open_window(index);
        if (const int leg = verdicts[index]; leg == KEEP)
            out.add(gate);
        else if (leg != DROP)
            add_doubly_controlled_phase(out, gate.qubits[leg == 0], gate.qubits[2 - (leg == 2)],
                                        gate.qubits[leg]);
    }
    return simplified(out.finished());
}

}  // namespace qutuner
