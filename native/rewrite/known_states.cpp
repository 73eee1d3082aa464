#include <algorithm>
#include <optional>

#include "rewrite/rewrites.hpp"
#include "rewrite/simplify.hpp"

namespace qutuner {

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
        if (control == gate.qubits.end() || gate.kind == Kind::RZ || gate.pinned) return add_unknown(gate);
        out.account.make_polar(known[*control]->wanted);
        bool is_one = known[*control]->wanted.flips_z();
        Qubits rest;
        for (int qubit : gate.qubits)
            if (qubit != *control) rest.push_back(qubit);
        if (gate.kind == Kind::ZZ && gate.angle().is_free())
            add({Kind::RZ, rest, gate.angle().negated_if(is_one)});
        else if (gate.kind == Kind::ZZ)
            add({rest[0], Rotation::about(Z, gate.angle().negated_if(is_one).value)});
        else if (gate.kind == Kind::CZ && is_one)
            add({rest[0], Rotation::half_turn(Z)}), out.account.phase += QUARTER;
        else if (gate.kind == Kind::CCZ && is_one)
            add({Kind::CZ, rest});
    }

    void add_unknown(const Gate& gate) {
        for (int qubit : out.qubits_of(gate)) {
            bool stays = (gate.kind == Kind::RZ || gate.kind == Kind::MEASURE) && is_classical(qubit);
            prepare(qubit);
            if (!stays) known[qubit].reset();
        }
        out.add(gate);
    }

public:
    Circuit out;

    explicit KnownStates(const CircuitPtr& circuit) : known(circuit->qubits, Known{}), out(circuit) {}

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
            out.add(gate);
            known[gate.qubits[0]] = Known{};
        } else if (gate.kind >= Kind::RZ && gate.kind <= Kind::CCZ) {
            add_diagonal(gate);
        } else {
            add_unknown(gate);
        }
    }
};

}  // namespace

CircuitPtr with_known_states_used(const CircuitPtr& source) {
    const CircuitPtr circuit = simplified(source);
    KnownStates states(circuit);
    for (int index = 0; const Gate& gate : circuit->gates) states.out.open_window(index++), states.add(gate);
    for (int qubit = 0; qubit < circuit->qubits; ++qubit) states.prepare(qubit);
    return simplified(states.out.finished());
}

}  // namespace qutuner
