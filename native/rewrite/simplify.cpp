#include "rewrite/simplify.hpp"

#include <algorithm>

namespace {

// Qiskit's two-qubit synthesis drops a rotation below this angle: an infidelity of 1e-9.
constexpr double TINY_ANGLE = 6e-5;
// CZ is this phase, a right angle about Z on each qubit, and minus a right angle about ZZ.
constexpr double CZ_PHASE = PI / 4;

class Simplifier {
    Circuit out;
    bool fold;
    std::vector<Rotation> pending;
    std::vector<std::vector<int>> run;  // On each wire, the mergeable entanglers that commute to its end.

    void flush(int qubit) {
        if (pending[qubit].is_identity())
            out.account.substitute(pending[qubit], {});
        else
            out.local(qubit, pending[qubit]);
        pending[qubit] = {};
        run[qubit].clear();
    }
    // Leaves a pending gate that diagonal gates can pass.
    void make_way(int qubit) {
        if (!pending[qubit].keeps_z_axis()) flush(qubit);
        out.account.make_polar(pending[qubit]);
    }
    void phase(int qubit, double angle) { pending[qubit] = pending[qubit] * Rotation::about(Z, angle); }

    int open_gate(int a, int b) const {
        for (int index : run[a]) {
            const auto& qubits = out.gates[index].qubits;
            if (qubits.size() == 2 && (qubits[0] == b || qubits[1] == b) && std::ranges::count(run[b], index))
                return index;
        }
        return -1;
    }
    // Removes an emitted gate by leaving it without qubits.
    void erase(int index) {
        for (int qubit : out.gates[index].qubits) std::erase(run[qubit], index);
        out.gates[index].qubits.clear();
    }
    void emit(Gate gate) {
        for (int qubit : gate.qubits) run[qubit].push_back(out.gates.size());
        out.gates.push_back(std::move(gate));
    }

    // Adds a ZZ rotation ahead of the pending gates, which both keep the Z axis.
    void merge_zz(int a, int b, double angle) {
        if (int index = open_gate(a, b); index >= 0) {
            const Gate& earlier = out.gates[index];
            if (earlier.kind == Kind::CZ) phase(a, QUARTER), phase(b, QUARTER), out.account.phase += CZ_PHASE;
            angle += earlier.kind == Kind::CZ ? -QUARTER : earlier.angle.value;
            erase(index);
        }
        const double rest = std::remainder(angle, PI);
        const bool is_clifford = is_multiple(angle, QUARTER);
        if (!is_clifford)
            emit({Kind::ZZ, {a, b}, {rest}});
        else if (!negligible(rest))
            emit({Kind::CZ, {a, b}});
        const double local = is_clifford ? out.account.squared_off(angle) : angle - rest;
        phase(a, local), phase(b, local), out.account.phase += local / 2;
    }

    // CZ, a tilt of `b`, and CZ again make a ZX rotation.
    bool fold_around(int a, int b) {
        if (!fold || !pending[a].keeps_z_axis() || pending[b].keeps_z_axis()) return false;
        int index = open_gate(a, b);
        if (index < 0 || out.gates[index].kind != Kind::CZ) return false;
        erase(index);
        make_way(a);
        Euler between(pending[b]);
        pending[b] = Rotation::hadamard().inverse() * Rotation::about(Z, between.first);
        flush(b);
        pending[b] = Rotation::about(Z, between.last + PI * pending[a].flips_z()) * Rotation::hadamard();
        out.account.phase += QUARTER * pending[a].flips_z();
        merge_zz(a, b, between.tilt);
        return true;
    }

    void add_pair(const Gate& gate) {
        int a = gate.qubits[0], b = gate.qubits[1];
        bool is_cz = gate.kind == Kind::CZ;
        if (is_cz && (fold_around(a, b) || fold_around(b, a))) return;
        make_way(a), make_way(b);
        if (gate.angle.pinned && pending[a].flips_z() != pending[b].flips_z())
            flush(pending[a].flips_z() ? a : b);
        bool flipped = pending[a].flips_z() != pending[b].flips_z();
        if (gate.angle.is_free())
            return out.gates.push_back({Kind::ZZ, {a, b}, gate.angle.negated_if(flipped)});
        if (is_cz) {
            for (int qubit : gate.qubits) pending[qubit] = Rotation::about(Z, QUARTER) * pending[qubit];
            out.account.phase += CZ_PHASE;
        }
        double angle = is_cz ? -QUARTER : gate.angle.value;
        merge_zz(a, b, flipped ? -angle : angle);
    }

    void add_ccz(const Gate& gate) {
        for (int qubit : gate.qubits) pending[qubit].is_diagonal() ? make_way(qubit) : flush(qubit);
        auto is_open = [&](int index) {
            return std::ranges::all_of(gate.qubits,
                                       [&](int qubit) { return std::ranges::count(run[qubit], index); });
        };
        const auto& first = run[gate.qubits[0]];
        if (auto twin = std::ranges::find_if(first, is_open); twin != first.end()) return erase(*twin);
        emit(gate);
    }

public:
    Simplifier(const Circuit& circuit, bool fold)
        : out(circuit.emptied()), fold(fold), pending(circuit.qubits), run(circuit.qubits) {}

    void add(const Gate& gate) {
        switch (gate.kind) {
            case Kind::LOCAL:
                pending[gate.qubits[0]] = gate.rotation * pending[gate.qubits[0]];
                return;
            case Kind::CZ:
            case Kind::ZZ:
                return add_pair(gate);
            case Kind::CCZ:
                return add_ccz(gate);
            case Kind::RZ: {
                int qubit = gate.qubits[0];
                make_way(qubit);
                return out.gates.push_back(
                    {Kind::RZ, {qubit}, gate.angle.negated_if(pending[qubit].flips_z())});
            }
            default:
                for (int qubit : gate.qubits) flush(qubit);
                out.gates.push_back(gate);
        }
    }

    Circuit finish() {
        for (int qubit = 0; qubit < out.qubits; ++qubit) flush(qubit);
        std::erase_if(out.gates, [](const Gate& gate) { return gate.qubits.empty() && !gate.is_fence(); });
        out.account.phase = wrapped(out.account.phase);
        return std::move(out);
    }
};

// A cancellation can bring gates together that were already passed, so repeat until nothing shrinks.
Circuit to_fixed_point(Circuit circuit, bool fold) {
    constexpr int MAX_ROUNDS = 20;
    for (int round = 0; round < MAX_ROUNDS; ++round) {
        Simplifier simplifier(circuit, fold);
        for (const Gate& gate : circuit.gates) simplifier.add(gate);
        size_t before = circuit.gates.size();
        circuit = simplifier.finish();
        if (round > 0 && circuit.gates.size() >= before) break;
    }
    return circuit;
}

}  // namespace

Circuit simplified(const Circuit& circuit) { return to_fixed_point(circuit, false); }

Circuit folded(const Circuit& circuit) {
    Circuit out = to_fixed_point(circuit, true);
    auto size = [](const Gate* gate) { return std::abs(gate->angle.value); };
    std::vector<Gate*> tiny;
    for (Gate& gate : out.gates)
        if (gate.kind == Kind::ZZ && !gate.angle.is_free() && size(&gate) <= TINY_ANGLE)
            tiny.push_back(&gate);
    std::ranges::stable_sort(tiny, {}, size);
    for (Gate* gate : tiny) {
        if (out.account.rounded + size(gate) / 2 > out.account.allowance) break;
        out.account.rounded += size(gate) / 2;
        *gate = {Kind::LOCAL, {gate->qubits[0]}};
    }
    return tiny.empty() ? out : simplified(out);
}

Circuit without_swaps(const Circuit& circuit) {
    Circuit out = circuit.emptied();
    std::vector<int> wire_of = identity_permutation(circuit.qubits);
    for (const Gate& gate : circuit.gates) {
        if (gate.kind == Kind::SWAP)
            std::swap(wire_of[gate.qubits[0]], wire_of[gate.qubits[1]]);
        else
            out.add_moved(gate, wire_of);
    }
    for (int& end : out.ends) end = wire_of[end];
    return out;
}

Circuit lowered(const Circuit& circuit) {
    Circuit out = circuit.emptied();
    auto zz = [&](int a, int b, Angle angle) { out.cx(a, b), out.turn(b, Z, angle), out.cx(a, b); };
    for (const Gate& gate : circuit.gates) {
        const auto& q = gate.qubits;
        if (gate.kind == Kind::ZZ && !gate.angle.pinned) {
            zz(q[0], q[1], gate.angle);
        } else if (gate.kind == Kind::SWAP) {
            out.cx(q[0], q[1]), out.cx(q[1], q[0]), out.cx(q[0], q[1]);
        } else if (gate.kind == Kind::CCZ) {
            add_doubly_controlled_phase(out, q[0], q[1], q[2]);
            out.turn(q[0], Z, {PI / 4}), out.turn(q[1], Z, {PI / 4}), zz(q[0], q[1], {-PI / 4});
            out.account.phase += CCZ_PHASE;
        } else {
            out.gates.push_back(gate);
        }
    }
    return out;
}

void add_doubly_controlled_phase(Circuit& out, int a, int b, int target) {
    for (int control : {a, b, a, b}) {
        out.turn(target, Z, {control == a ? PI / 4 : -PI / 4});
        out.cx(control, target);
    }
}
