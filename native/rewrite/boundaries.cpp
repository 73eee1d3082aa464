#include "rewrite/boundaries.hpp"

#include <algorithm>
#include <optional>

#include "rewrite/simplify.hpp"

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
        Rotation actual, wanted;  // Each makes its state from |0>.
    };
    std::vector<std::optional<Known>> known;

    bool is_classical(int qubit) const { return known[qubit] && known[qubit]->wanted.keeps_z_axis(); }

    void add_diagonal(const Gate& gate) {
        auto control = std::ranges::find_if(gate.qubits, [&](int qubit) { return is_classical(qubit); });
        if (control == gate.qubits.end() || gate.kind == Kind::RZ || gate.angle.pinned)
            return add_unknown(gate);
        out.account.make_polar(known[*control]->wanted);
        bool is_one = known[*control]->wanted.flips_z();
        std::vector<int> rest = gate.qubits;
        std::erase(rest, *control);
        if (gate.kind == Kind::ZZ && gate.angle.is_free())
            add({Kind::RZ, rest, gate.angle.negated_if(is_one)});
        else if (gate.kind == Kind::ZZ)
            add({Kind::LOCAL, rest, {}, Rotation::about(Z, gate.angle.negated_if(is_one).value)});
        else if (gate.kind == Kind::CZ && is_one)
            add({Kind::LOCAL, rest, {}, Rotation::half_turn(Z)}), out.account.phase += QUARTER;
        else if (gate.kind == Kind::CCZ && is_one)
            add({Kind::CZ, rest});
    }

    void add_unknown(const Gate& gate) {
        for (int qubit : gate.qubits) {
            bool stays = (gate.kind == Kind::RZ || gate.kind == Kind::MEASURE) && is_classical(qubit);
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
        auto& [actual, wanted] = *known[qubit];
        if (wanted.keeps_z_axis()) out.account.make_polar(wanted);
        const Rotation plain = preparing(wanted * ZERO), rest = plain.inverse() * wanted;
        out.account.include({-std::atan2(rest.v[Z], rest.w), rest.off_diagonal()});
        out.local(qubit, plain * actual.inverse());
        actual = wanted = plain;
    }

    void add(const Gate& gate) {
        if (gate.kind == Kind::LOCAL && known[gate.qubits[0]]) {
            Rotation& state = known[gate.qubits[0]]->wanted;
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

Circuit without_unobserved(const Circuit& circuit, bool bits_only) {
    Circuit reversed = circuit.emptied();
    std::vector<View> views(circuit.qubits, {bits_only ? View::NOTHING : View::EVERYTHING});
    for (auto gate = circuit.gates.rbegin(); gate != circuit.gates.rend(); ++gate) {
        std::vector<int> blind, seeing;
        for (int qubit : gate->qubits) (views[qubit].misses_phase() ? blind : seeing).push_back(qubit);
        for (int qubit : blind) {
            Vector& axis = views[qubit].axis;
            reversed.account.rounded += length(axis[X], axis[Y]);
            axis = ZERO;
        }

        if (gate->kind == Kind::LOCAL) {
            View& view = views[gate->qubits[0]];
            if (view.extent == View::NOTHING) continue;
            if (view.misses_phase() && gate->rotation.is_diagonal()) {
                reversed.account.rounded += gate->rotation.off_diagonal();
                continue;
            }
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
