#include "rewrite/simplify.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace qutuner {

namespace {

// Qiskit's two-qubit synthesis drops a rotation below this angle: an infidelity of 1e-9.
constexpr double TINY_ANGLE = 6e-5;
// CZ is this phase, a right angle about Z on each qubit, and minus a right angle about ZZ.
constexpr double CZ_PHASE = PI / 4;
constexpr size_t LONGEST_RUN = 512;  // Of gates that are searched for a twin, which keeps the pass linear.

// A window's number is the place where its gate was first written. A merged gate stays in that place.
class Simplifier {
    Circuit out;
    bool fold;
    std::vector<Rotation> pending;
    std::vector<std::vector<int>> run;  // On each wire, the mergeable entanglers that commute to its end.
    std::vector<std::pair<int, int>>
        folds;  // The window of a fold's first CZ, and the one that took it over.
    std::vector<bool> is_erased, is_fold;
    int source = 0;

    void write(const Gate& gate) {
        out.window = out.gates.size();
        out.add(gate);
        is_erased.push_back(false), is_fold.push_back(false);
        if (!gate.is_local()) out.include(source);
    }
    void flush(int qubit) {
        if (pending[qubit].is_identity())
            out.account.substitute(pending[qubit], {});
        else
            write({qubit, pending[qubit]});
        pending[qubit] = {};
        run[qubit].clear();
    }
    // Leaves a pending gate that diagonal gates can pass.
    void make_way(int qubit) {
        if (!pending[qubit].keeps_z_axis()) return flush(qubit);
        const Rotation& r = pending[qubit];
        if (r.v[X] || r.v[Y]) out.account.make_polar(pending[qubit]);
    }
    void phase(int qubit, double angle) { pending[qubit] = pending[qubit] * Rotation::about(Z, angle); }

    // The place of a gate on just these qubits that commutes to the end of each.
    int open_gate(const Qubits& qubits) const {
        for (int index : run[qubits[0]] | std::views::reverse) {
            const Qubits& other = out.gates[index].qubits;
            auto is_open_on = [&](int qubit) {
                return std::ranges::count(other, qubit) && !run[qubit].empty() && run[qubit].front() <= index;
            };
            if (other.size() == qubits.size() && std::ranges::all_of(qubits, is_open_on)) return index;
        }
        return NOWHERE;
    }
    void erase(int index) {
        for (int qubit : out.gates[index].qubits) std::erase(run[qubit], index);
        is_erased[index] = true;
    }
    void emit(const Gate& gate) {
        for (int qubit : gate.qubits) {
            if (run[qubit].size() == LONGEST_RUN)
                run[qubit].erase(run[qubit].begin(), run[qubit].begin() + LONGEST_RUN / 2);
            run[qubit].push_back(out.gates.size());
        }
        write(gate);
    }

    // Adds a ZZ rotation ahead of the pending gates, which both keep the Z axis.
    void merge_zz(int a, int b, double angle, int twin) {
        if (twin != NOWHERE) {
            const Gate& earlier = out.gates[twin];
            if (earlier.kind == Kind::CZ) phase(a, QUARTER), phase(b, QUARTER), out.account.phase += CZ_PHASE;
            angle += earlier.kind == Kind::CZ ? -QUARTER : earlier.angle().value;
        }
        const double rest = std::remainder(angle, PI);
        const bool is_clifford = is_multiple(angle, QUARTER);
        const Gate merged = is_clifford ? Gate(Kind::CZ, {a, b}) : Gate(Kind::ZZ, {a, b}, {rest});
        if (twin == NOWHERE)
            twin = out.gates.size(), emit(merged);
        else
            out.gates[twin] = merged, out.windows_before[source] = twin;
        if (is_clifford && negligible(rest)) erase(twin);
        const double local = is_clifford ? out.account.squared_off(angle) : angle - rest;
        if (local) phase(a, local), phase(b, local), out.account.phase += local / 2;
    }

    // CZ, a tilt of `b`, and CZ again make a ZX rotation.
    bool fold_around(int a, int b, int twin) {
        if (!pending[a].keeps_z_axis() || pending[b].keeps_z_axis()) return false;
        erase(twin);
        make_way(a);
        Euler between(pending[b]);
        pending[b] = Rotation::hadamard().inverse() * Rotation::about(Z, between.first);
        flush(b);
        pending[b] = Rotation::about(Z, between.last + PI * pending[a].flips_z()) * Rotation::hadamard();
        out.account.phase += QUARTER * pending[a].flips_z();
        merge_zz(a, b, between.tilt, NOWHERE);
        folds.emplace_back(twin, out.gates.size() - 1);
        is_fold.back() = true;
        return true;
    }

    void add_pair(const Gate& gate) {
        const int a = gate.qubits[0], b = gate.qubits[1];
        const bool is_cz = gate.kind == Kind::CZ;
        int twin = open_gate(gate.qubits);
        // Gates may have overtaken a fold by now, so folding it again waits for the next round.
        if (fold && is_cz && twin != NOWHERE && out.gates[twin].kind == Kind::CZ && !is_fold[twin] &&
            (fold_around(a, b, twin) || fold_around(b, a, twin)))
            return;
        make_way(a), make_way(b);
        if (run[a].empty() || run[b].empty()) twin = NOWHERE;
        if (gate.pinned && pending[a].flips_z() != pending[b].flips_z()) flush(pending[a].flips_z() ? a : b);
        const bool flipped = pending[a].flips_z() != pending[b].flips_z();
        if (gate.is_free()) return write({Kind::ZZ, {a, b}, gate.angle().negated_if(flipped)});
        if (is_cz && twin == NOWHERE && !flipped && !pending[a].flips_z()) return emit(gate);
        if (is_cz) {
            for (int qubit : gate.qubits) pending[qubit] = Rotation::about(Z, QUARTER) * pending[qubit];
            out.account.phase += CZ_PHASE;
        }
        const double angle = is_cz ? -QUARTER : gate.angle().value;
        merge_zz(a, b, flipped ? -angle : angle, twin);
    }

    void add_ccz(const Gate& gate) {
        for (int qubit : gate.qubits) pending[qubit].is_diagonal() ? make_way(qubit) : flush(qubit);
        const int twin = open_gate(gate.qubits);
        if (twin == NOWHERE) return emit(gate);
        erase(twin);
        out.windows_before[source] = twin;
    }

    void add(const Gate& gate) {
        const int last = gate.is_fence() ? 0 : gate.qubits[gate.qubits.size() - 1];
        switch (gate.kind) {
            case Kind::LOCAL:
                pending[last] = gate.rotation * pending[last];
                return;
            case Kind::RZ:
                make_way(last);
                return write({Kind::RZ, {last}, gate.angle().negated_if(pending[last].flips_z())});
            case Kind::CZ:
            case Kind::ZZ:
                return add_pair(gate);
            case Kind::CCZ:
                return add_ccz(gate);
            case Kind::CX:
            case Kind::CCX:
                add({last, Rotation::hadamard()});
                add({gate.kind == Kind::CX ? Kind::CZ : Kind::CCZ, gate.qubits});
                return add({last, Rotation::hadamard().inverse()});
            default:
                for (int qubit : out.qubits_of(gate)) flush(qubit);
                write(gate);
        }
    }

public:
    bool may_shrink_more = false;

    Simplifier(const CircuitPtr& circuit, bool fold)
        : out(circuit), fold(fold), pending(circuit->qubits), run(circuit->qubits) {}

    Circuit result() {
        for (const Gate& gate : out.previous->gates) {
            add(gate), ++source;
            if (std::abs(out.account.phase) > 8 * PI) out.account.phase = wrapped(out.account.phase);
        }
        for (int qubit = 0; qubit < out.qubits; ++qubit) flush(qubit);

        std::vector<int> final_window = identity_permutation(out.gates.size());
        for (auto [first, taker] : folds) final_window[first] = taker;
        for (int& window : out.windows_before)
            if (window >= 0) window = final_window[window];
        size_t kept = 0;
        for (size_t index = 0; index < out.gates.size(); ++index)
            if (!is_erased[index])
                out.gates[kept] = out.gates[index], out.windows[kept++] = out.windows[index];
        may_shrink_more = kept < out.gates.size();
        out.gates.erase(out.gates.begin() + kept, out.gates.end()), out.windows.resize(kept);
        return std::move(out);
    }
};

// A cancellation can bring gates together that were already passed, so repeat until nothing cancels.
CircuitPtr to_fixed_point(CircuitPtr circuit, Circuit::Form form) {
    constexpr int MAX_ROUNDS = 24;
    for (int round = 1;; ++round) {
        Simplifier simplifier(circuit, form == Circuit::FOLDED);
        Circuit out = simplifier.result();
        if (!simplifier.may_shrink_more || round == MAX_ROUNDS) return out.finished(form);
        circuit = out.finished();
    }
}

CircuitPtr without_tiny_angles(const CircuitPtr& circuit) {
    auto size = [&](int index) { return std::abs(circuit->gates[index].angle().value); };
    std::vector<int> tiny;
    for (int index = 0; index < std::ssize(circuit->gates); ++index)
        if (const Gate& gate = circuit->gates[index];
            gate.kind == Kind::ZZ && !gate.is_free() && size(index) <= TINY_ANGLE)
            tiny.push_back(index);
    std::ranges::stable_sort(tiny, {}, size);
    Account account = circuit->account;
    std::vector<bool> dropped(circuit->gates.size());
    for (int index : tiny)
        if ((dropped[index] = account.rounded + size(index) / 2 <= account.allowance))
            account.rounded += size(index) / 2;
    if (tiny.empty() || !dropped[tiny[0]]) return circuit;

    Circuit out(circuit);
    out.account = account;
    for (size_t index = 0; index < dropped.size(); ++index)
        dropped[index] ? out.open_window(index) : out.copy(index);
    return to_fixed_point(out.finished(), Circuit::FOLDED);
}

}  // namespace

CircuitPtr simplified(const CircuitPtr& circuit) {
    const bool is_done = circuit->form == Circuit::SIMPLIFIED || circuit->form == Circuit::FOLDED;
    return is_done ? circuit : to_fixed_point(circuit, Circuit::SIMPLIFIED);
}

CircuitPtr folded(const CircuitPtr& circuit) {
    return circuit->form == Circuit::FOLDED ? circuit
                                            : without_tiny_angles(to_fixed_point(circuit, Circuit::FOLDED));
}

CircuitPtr with_locals_merged(const CircuitPtr& circuit) {
    Circuit out(circuit);
    std::vector<Rotation> pending(circuit->qubits);
    auto flush = [&](int qubit) {
        const Rotation run = std::exchange(pending[qubit], {});
        run.is_identity() ? out.account.substitute(run, {}) : out.local(qubit, run);
    };
    for (size_t index = 0; index < circuit->gates.size(); ++index) {
        const Gate& gate = circuit->gates[index];
        if (gate.kind == Kind::LOCAL) {
            pending[gate.qubits[0]] = gate.rotation * pending[gate.qubits[0]];
            continue;
        }
        for (int qubit : circuit->qubits_of(gate)) flush(qubit);
        out.copy(index);
    }
    for (int qubit = 0; qubit < circuit->qubits; ++qubit) flush(qubit);
    return out.gates.size() < circuit->gates.size() ? out.finished() : circuit;
}

CircuitPtr without_swaps(const CircuitPtr& circuit) {
    if (!circuit->has(Kind::SWAP)) return circuit;
    Circuit out(circuit);
    std::vector<int> wire_of = identity_permutation(circuit->qubits);
    for (int index = 0; const Gate& gate : circuit->gates) {
        out.open_window(index++);
        if (gate.kind == Kind::SWAP)
            std::swap(wire_of[gate.qubits[0]], wire_of[gate.qubits[1]]);
        else
            out.add_moved(gate, [&](int qubit) { return wire_of[qubit]; });
    }
    for (int& end : out.ends) end = wire_of[end];
    return out.finished();
}

void add_lowered(Circuit& out, const Gate& gate) {
    const Qubits& q = gate.qubits;
    if (gate.kind == Kind::ZZ && !gate.pinned) {
        out.cx(q[0], q[1]), out.turn(q[1], Z, gate.angle()), out.cx(q[0], q[1]);
    } else if (gate.kind == Kind::SWAP) {
        out.cx(q[0], q[1]), out.cx(q[1], q[0]), out.cx(q[0], q[1]);
    } else if (gate.kind == Kind::CX) {
        out.cx(q[0], q[1]);
    } else if (gate.kind == Kind::CCX) {
        out.local(q[2], Rotation::hadamard());
        add_lowered(out, {Kind::CCZ, q});
        out.local(q[2], Rotation::hadamard().inverse());
    } else if (gate.kind == Kind::CCZ) {
        add_doubly_controlled_phase(out, q[0], q[1], q[2]);
        out.turn(q[0], Z, {PI / 4}), out.turn(q[1], Z, {PI / 4});
        add_lowered(out, {Kind::ZZ, {q[0], q[1]}, {-PI / 4}});
        out.account.phase += CCZ_PHASE;
    } else {
        out.add(gate);
    }
}

CircuitPtr lowered(const CircuitPtr& circuit) {
    if (std::ranges::none_of(circuit->gates,
                             [](const Gate& gate) { return gate.cost() > 1 || gate.kind == Kind::CX; }))
        return circuit;
    Circuit out(circuit);
    for (int index = 0; const Gate& gate : circuit->gates) out.open_window(index++), add_lowered(out, gate);
    return out.finished();
}

void add_doubly_controlled_phase(Circuit& out, int a, int b, int target) {
    for (int control : {a, b, a, b}) {
        out.turn(target, Z, {control == a ? PI / 4 : -PI / 4});
        out.cx(control, target);
    }
}

}  // namespace qutuner
