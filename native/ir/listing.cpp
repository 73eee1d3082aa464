#include "ir/listing.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "ir/pulses.hpp"
#include "ir/random.hpp"

namespace qutuner {

namespace {

void add_plain(Listing& out, int index) {
    constexpr Op OPS[] = {Op::U,  Op::RZ,  Op::CZ,      Op::RZZ,   Op::CCZ,   Op::SWAP,
                          Op::CX, Op::CCX, Op::MEASURE, Op::RESET, Op::FENCE, Op::FENCE};
    const Gate& gate = out.circuit->gates[index];
    if (gate.kind == Kind::RZ || gate.kind == Kind::ZZ)
        out.add(OPS[int(gate.kind)], gate.qubits, {gate.angle().value}, gate.reference);
    else
        out.add(OPS[int(gate.kind)], gate.qubits, {}, gate.is_fence() ? index : -1);
}

void add_u(Listing& out, int qubit, const Rotation& rotation) {
    const Euler e(rotation);
    const double phi = wrapped(e.last - QUARTER), lambda = wrapped(e.first + QUARTER);
    out.add(Op::U, {qubit}, {e.tilt, phi, lambda});
    out.account.substitute(rotation,
                           Rotation::about(Z, phi) * Rotation::about(Y, e.tilt) * Rotation::about(Z, lambda));
    out.account.phase = wrapped(out.account.phase - (phi + lambda) / 2);
}

// Most one-qubit gates of a circuit are the same few, and their angles take trigonometry to find.
class PulseCache {
    struct Entry {
        Rotation rotation{2};
        Slack slack;
        Pulses pulses;
    };
    std::vector<Entry> entries = std::vector<Entry>(1024);

    static double coarse(double value) { return value + 64 - 64; }  // To about 1e-14.

public:
    const Pulses& of(const Rotation& r, Slack slack) {
        const Rotation key{coarse(r.w), {coarse(r.v[X]), coarse(r.v[Y]), coarse(r.v[Z])}};
        uint64_t hash = 2 * slack.start + slack.end;
        for (double part : {key.w, key.v[X], key.v[Y], key.v[Z]})
            hash = mix(hash, std::bit_cast<uint64_t>(part + 64));
        Entry& entry = entries[hash % entries.size()];
        if (entry.rotation.w != key.w || entry.rotation.v != key.v || entry.slack != slack)
            entry = {key, slack, pulses_of(r, slack)};
        return entry.pulses;
    }
};

}  // namespace

Listing generic_listing(const CircuitPtr& circuit) {
    Listing out{circuit, {}, {}, circuit->account};
    for (size_t index = 0; index < circuit->gates.size(); ++index) {
        const Gate& gate = circuit->gates[index];
        gate.kind == Kind::LOCAL ? add_u(out, gate.qubits[0], gate.rotation) : add_plain(out, index);
    }
    return out;
}

Listing in_cx_and_u(const CircuitPtr& circuit) {
    Listing out{circuit, {}, {}, circuit->account};
    const Rotation h = Rotation::hadamard();
    std::vector<Rotation> pending(circuit->qubits);
    auto flush = [&](int qubit) {
        const Rotation r = std::exchange(pending[qubit], {});
        r.is_identity() ? out.account.substitute(r, {}) : add_u(out, qubit, r);
    };
    // What commutes with a leg of the CX stays pending.
    auto passes_control = [&](int qubit) { return pending[qubit].is_diagonal(); };
    auto passes_target = [&](int qubit) { return (pending[qubit] * h).is_diagonal(); };
    for (size_t index = 0; index < circuit->gates.size(); ++index) {
        const Gate& gate = circuit->gates[index];
        if (gate.kind == Kind::LOCAL) {
            pending[gate.qubits[0]] = gate.rotation * pending[gate.qubits[0]];
        } else if (gate.kind == Kind::CZ) {
            int control = gate.qubits[0], target = gate.qubits[1];
            if (passes_control(target) + passes_target(control) >
                passes_control(control) + passes_target(target))
                std::swap(control, target);
            passes_control(control) ? out.account.make_polar(pending[control]) : flush(control);
            Rotation carried;
            if (passes_target(target))
                out.account.make_polar(carried = pending[target] * h);
            else
                pending[target] = h * pending[target], flush(target);
            pending[target] = carried * h.inverse();
            out.add(Op::CX, {control, target});
        } else {
            for (int qubit : circuit->qubits_of(gate)) flush(qubit);
            add_plain(out, index);
        }
    }
    for (int qubit = 0; qubit < circuit->qubits; ++qubit) flush(qubit);
    return out;
}

Listing translated(const CircuitPtr& circuit, const Basis& basis, bool from_zero) {
    Listing out{circuit, {}, {}, circuit->account};
    out.instructions.reserve(2 * circuit->gates.size());
    const Dressing dressing = Dressing::of(basis.entangler);
    std::vector<Rotation> pending(circuit->qubits);
    std::vector<bool> is_zero(circuit->qubits, from_zero);
    PulseCache cache;
    auto flush = [&](int qubit, bool ends_in_readout) {
        const Pulses& pulses = cache.of(std::exchange(pending[qubit], {}), {is_zero[qubit], ends_in_readout});
        for (int i = 0; i < pulses.count; ++i)
            pulses.ops[i] == Op::RZ ? out.add(Op::RZ, {qubit}, {pulses.angles[i]})
                                    : out.add(pulses.ops[i], {qubit});
        out.account.include(pulses.account);
        if (std::abs(out.account.phase) > 4 * PI) out.account.phase = wrapped(out.account.phase);
        is_zero[qubit] = false;
    };
    for (size_t index = 0; index < circuit->gates.size(); ++index) {
        const Gate& gate = circuit->gates[index];
        if (gate.kind == Kind::LOCAL) {
            pending[gate.qubits[0]] = gate.rotation * pending[gate.qubits[0]];
        } else if (gate.kind == Kind::CZ) {
            int legs[] = {gate.qubits[0], gate.qubits[1]};
            if (!basis.allows(legs[0], legs[1])) std::swap(legs[0], legs[1]);
            if (!basis.allows(legs[0], legs[1])) throw std::invalid_argument("a gate is not on a coupler");
            for (int leg = 0; leg < 2; ++leg) {
                pending[legs[leg]] = dressing.before[leg] * pending[legs[leg]];
                flush(legs[leg], false);
                pending[legs[leg]] = dressing.after[leg];
            }
            out.account.phase += dressing.phase;
            out.add(basis.entangler, {legs[0], legs[1]});
        } else {
            for (int qubit : circuit->qubits_of(gate)) {
                flush(qubit, gate.kind == Kind::MEASURE || gate.kind == Kind::RESET);
                is_zero[qubit] = gate.kind == Kind::RESET;
            }
            add_plain(out, index);
        }
    }
    for (int qubit = 0; qubit < circuit->qubits; ++qubit) flush(qubit, false);
    return out;
}

}  // namespace qutuner
