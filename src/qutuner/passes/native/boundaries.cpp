#include "boundaries.hpp"

#include <algorithm>
#include <optional>

#include "simplify.hpp"

namespace {

constexpr Vector ZERO{0, 0, 1};

Rotation preparing(const Vector& state) {
    double azimuth = is_polar(state) ? 0 : std::atan2(state[X], -state[Y]);
    return Rotation::about(Z, azimuth) *
           Rotation::about(X, std::atan2(std::hypot(state[X], state[Y]), state[Z]));
}

class KnownStates {
    // Gates on a known qubit only move `wanted`; one rotation from `actual` is emitted when it is needed.
    struct Known {
        Vector actual = ZERO, wanted = ZERO;
    };
    std::vector<std::optional<Known>> known;

    bool is_classical(int qubit) const { return known[qubit] && is_polar(known[qubit]->wanted); }

    void add_diagonal(const Gate& gate) {
        auto control = std::ranges::find_if(gate.qubits, [&](int qubit) { return is_classical(qubit); });
        if (control == gate.qubits.end()) return add_unknown(gate);
        bool is_one = known[*control]->wanted[Z] < 0;
        std::vector<int> rest = gate.qubits;
        std::erase(rest, *control);
        if (gate.kind == Kind::ZZ && gate.angle.is_free())
            add({Kind::RZ, rest, gate.angle.negated_if(is_one)});
        else if (gate.kind == Kind::ZZ)
            add({Kind::LOCAL, rest, {}, Rotation::about(Z, gate.angle.negated_if(is_one).value)});
        else if (gate.kind == Kind::CZ && is_one)
            add({Kind::LOCAL, rest, {}, Rotation::half_turn(Z)});
        else if (gate.kind == Kind::CCZ && is_one)
            add({Kind::CZ, rest});
    }

    void add_unknown(const Gate& gate) {
        for (int qubit : gate.qubits) {
            bool stays = gate.kind == Kind::BARRIER || (gate.kind == Kind::MEASURE && is_classical(qubit));
            prepare(qubit);
            if (!stays) known[qubit].reset();
        }
        out.gates.push_back(gate);
    }

public:
    Circuit out;

    explicit KnownStates(const Circuit& circuit) : known(circuit.qubits, Known{}), out(circuit.emptied()) {}

    void prepare(int qubit) {
        if (!known[qubit]) return;
        out.local(qubit, preparing(known[qubit]->wanted) * preparing(known[qubit]->actual).inverse());
        known[qubit]->actual = known[qubit]->wanted;
    }

    void add(const Gate& gate) {
        if (gate.kind == Kind::LOCAL && known[gate.qubits[0]]) {
            Vector& state = known[gate.qubits[0]]->wanted;
            state = gate.rotation * state;
        } else if (gate.kind == Kind::RESET) {
            out.gates.push_back(gate);
            known[gate.qubits[0]] = Known{};
        } else if (gate.kind >= Kind::RZ && gate.kind <= Kind::CCZ) {
            add_diagonal(gate);
        } else {
            add_unknown(gate);
        }
    }
};

// What the rest of the circuit can see of one qubit: nothing, its value along one axis, or everything.
struct View {
    enum { NOTHING, AXIS, EVERYTHING } extent = NOTHING;
    Vector axis = ZERO;

    bool misses_phase() const { return extent == NOTHING || (extent == AXIS && is_polar(axis)); }
};

}  // namespace

Circuit with_known_states_used(const Circuit& circuit) {
    KnownStates states(circuit);
    for (const Gate& gate : circuit.gates) states.add(gate);
    for (int qubit = 0; qubit < circuit.qubits; ++qubit) states.prepare(qubit);
    return simplified(states.out);
}

Circuit without_unobserved(const Circuit& circuit) {
    Circuit reversed = circuit.emptied();
    std::vector<View> views(circuit.qubits);
    for (auto gate = circuit.gates.rbegin(); gate != circuit.gates.rend(); ++gate) {
        std::vector<int> blind, seeing;
        for (int qubit : gate->qubits) (views[qubit].misses_phase() ? blind : seeing).push_back(qubit);

        if (gate->kind == Kind::LOCAL) {
            View& view = views[gate->qubits[0]];
            if (view.misses_phase() && (view.extent == View::NOTHING || gate->rotation.is_diagonal()))
                continue;
            view.axis = gate->rotation.inverse() * view.axis;
        } else if (gate->kind == Kind::MEASURE) {
            views[gate->qubits[0]] = {View::AXIS};
        } else if (gate->kind == Kind::RESET) {
            views[gate->qubits[0]] = {View::NOTHING};
        } else if (gate->is_fence() || gate->kind == Kind::SWAP) {
            for (int qubit : gate->qubits) views[qubit] = {View::EVERYTHING};
        } else {
            if (seeing.empty()) continue;
            for (int qubit : blind) views[qubit] = {View::AXIS};
            for (int qubit : seeing) views[qubit] = {View::EVERYTHING};
        }

        if (gate->kind == Kind::CCZ && seeing.size() == 1) {
            Circuit cheaper = circuit.emptied();
            add_doubly_controlled_phase(cheaper, blind[0], blind[1], seeing[0]);
            reversed.gates.insert(reversed.gates.end(), cheaper.gates.rbegin(), cheaper.gates.rend());
        } else {
            reversed.gates.push_back(*gate);
        }
    }
    std::ranges::reverse(reversed.gates);
    return reversed;
}
