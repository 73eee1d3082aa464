// Random circuits, small devices and a simulator, for the tests of the kernels.
#pragma once

#include <algorithm>
#include <bit>
#include <complex>

#include "ir/device.hpp"
#include "ir/random.hpp"
#include "ir/reader.hpp"

namespace qutuner {

inline CircuitPtr random_circuit(int qubits, int gates, uint64_t seed,
                                 std::vector<std::string_view> names = {"h", "t", "s", "x", "rz", "u", "cx",
                                                                        "cx", "cx", "cz", "rzz", "cp", "swap",
                                                                        "ccx"}) {
    Random random(seed);
    Reader reader(qubits, 0, false);
    for (std::vector<int> wires = identity_permutation(qubits); gates--;) {
        const Angle angles[] = {{random.between(-4, 4)}, {random.between(-4, 4)}, {random.between(-4, 4)}};
        random.shuffle(wires);
        reader.add_gate(random.pick(names), wires.data(), angles);
    }
    return reader.finished();
}

inline Coupling grid(int rows, int columns) {
    std::vector<Coupling::Edge> edges;
    for (int site = 0; site < rows * columns; ++site) {
        if ((site + 1) % columns) edges.push_back({site, site + 1, 1, 0.01 * (1 + site % 3)});
        if (site + columns < rows * columns) edges.push_back({site, site + columns, 1, 0.01});
    }
    return Coupling(rows * columns, edges);
}

inline bool fits(const Circuit& circuit, const Coupling& coupling) {
    return std::ranges::all_of(circuit.gates, [&](const Gate& gate) {
        return gate.is_local() ||
               (gate.kind == Kind::CZ && coupling.adjacent(gate.qubits[0], gate.qubits[1]));
    });
}

using State = std::vector<std::complex<double>>;

inline void simulate(State& state, const Gate& gate) {
    const State old = state;
    const Rotation& r = gate.rotation;
    for (size_t index = 0; index < state.size(); ++index) {
        size_t all = 0;
        for (int qubit : gate.qubits) all |= 1 << qubit;
        const size_t last = 1 << gate.qubits[gate.qubits.size() - 1];
        const double sign = std::popcount(index & all) % 2 ? -1 : 1;
        if (gate.kind == Kind::LOCAL)
            state[index] = std::complex(r.w, -sign * r.v[Z]) * old[index] +
                           std::complex(-sign * r.v[Y], -r.v[X]) * old[index ^ all];
        else if (gate.kind == Kind::ZZ)
            state[index] *= std::polar(1.0, -sign * gate.angle().value / 2);
        else if (gate.kind == Kind::SWAP)
            state[index] = old[sign < 0 ? index ^ all : index];
        else if (gate.kind == Kind::CX || gate.kind == Kind::CCX)
            state[index] = old[((index | last) & all) == all ? index ^ last : index];
        else if ((index & all) == all)
            state[index] *= -1;
    }
}

// What the circuit makes of one fixed state of its first `owned` qubits, or of |0...0>, phase included.
inline State output_of(const Circuit& circuit, int owned, bool from_zero) {
    auto spread = [&](size_t index, const std::vector<int>& wires) {
        size_t moved = 0;
        for (int qubit = 0; qubit < owned; ++qubit) moved |= (index >> qubit & 1) << wires[qubit];
        return moved;
    };
    Random random(0);
    State state(1 << circuit.qubits), output(1 << owned);
    for (size_t index = 0; index < (from_zero ? 1 : output.size()); ++index)
        state[spread(index, circuit.starts)] =
            std::polar(random.between(0.5, 1), circuit.account.phase + random.between(0, 6));
    for (const Gate& gate : circuit.gates) simulate(state, gate);
    for (size_t index = 0; index < output.size(); ++index) output[index] = state[spread(index, circuit.ends)];
    return output;
}

inline bool does_the_same(const CircuitPtr& source, const CircuitPtr& result, bool from_zero = false) {
    return std::ranges::equal(output_of(*source, source->qubits, from_zero),
                              output_of(*result, source->qubits, from_zero),
                              [](auto a, auto b) { return std::abs(a - b) < 1e-8; });
}

}  // namespace qutuner
