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
        if (gate.kind != Kind::LOCAL) {
            add_plain(out, index);
            continue;
        }
        const Euler e(gate.rotation);
        const double phi = wrapped(e.last - QUARTER), lambda = wrapped(e.first + QUARTER);
        out.add(Op::U, gate.qubits, {e.tilt, phi, lambda});
        out.account.substitute(
            gate.rotation, Rotation::about(Z, phi) * Rotation::about(Y, e.tilt) * Rotation::about(Z, lambda));
        out.account.phase -= (phi + lambda) / 2;
    }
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

std::optional<Cost> cost_of(const Listing& listing, const Basis& basis) {
    const Circuit& circuit = *listing.circuit;
    Cost cost;
    std::vector<int> depths(circuit.qubits + circuit.clbits);
    for (const auto& [op, qubits, reference, angles] : listing.instructions) {
        if (op <= Op::RESET) cost.log_fidelity += basis.losses[int(op)][qubits[0]];
        if (op <= Op::X) {
            ++cost.one_qubit, ++depths[qubits[0]];
        } else if (op == basis.entangler) {
            ++cost.two_qubit;
            cost.log_fidelity += basis.pair_loss(qubits[0], qubits[1]);
            depths[qubits[0]] = depths[qubits[1]] = std::max(depths[qubits[0]], depths[qubits[1]]) + 1;
        } else if (op <= Op::RESET || (op == Op::FENCE && circuit.gates[reference].kind == Kind::BARRIER)) {
            int depth = 0;
            circuit.for_each_wire(circuit.gates[reference],
                                  [&](int wire) { depth = std::max(depth, depths[wire]); });
            circuit.for_each_wire(circuit.gates[reference],
                                  [&](int wire) { depths[wire] = depth + (op != Op::FENCE); });
        } else {
            return std::nullopt;
        }
    }
    for (int depth : depths) cost.depth = std::max(cost.depth, depth);
    return std::isnan(cost.log_fidelity) ? std::nullopt : std::optional(cost);
}

}  // namespace qutuner
