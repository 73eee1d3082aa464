#include "ir/cost.hpp"

#include <ranges>

#include "ir/random.hpp"
#include "ir/timing.hpp"

namespace qutuner {

namespace {

std::vector<int> wires_of(const Circuit& circuit, const Instruction& fence) {
    std::vector<int> wires;
    circuit.for_each_wire(circuit.gates[fence.reference], [&](int wire) { wires.push_back(wire); });
    return wires;
}

void add_times(const Listing& listing, const Basis& basis, Cost& cost) {
    const Circuit& circuit = *listing.circuit;
    LateSchedule schedule(circuit.qubits + circuit.clbits);
    // A gate cannot beat the decay of its qubits, as `coherence_limit` in timing.py has it.
    constexpr double PAIR_FACTOR = 1.2;
    auto add_excess = [&](double limit, double loss) {
        cost.idle_log_fidelity -= std::max(limit + loss, 0.0);
    };
    for (const Instruction& step : listing.instructions | std::views::reverse) {
        const auto [a, b, unused] = step.qubits;
        if (step.op <= Op::X) {
            const double duration = basis.durations[int(step.op)][a];
            schedule.add_earlier(std::array{a}, duration);
            add_excess(duration * basis.decay_rates[a], basis.losses[int(step.op)][a]);
        } else if (step.op == basis.entangler) {
            const double duration = basis.pair_durations[a * basis.size() + b];
            schedule.add_earlier(std::array{a, b}, duration);
            add_excess(PAIR_FACTOR * duration * (basis.decay_rates[a] + basis.decay_rates[b]),
                       basis.pair_loss(a, b));
        } else if (step.op == Op::FENCE) {
            schedule.add_earlier(wires_of(circuit, step), 0, false);
        } else {
            schedule.add_earlier(wires_of(circuit, step), basis.durations[int(step.op)][a]);
        }
    }
    cost.duration_s = schedule.duration();
    for (int qubit = 0; qubit < circuit.qubits; ++qubit)
        cost.idle_log_fidelity -= schedule.idle[qubit] * basis.decay_rates[qubit];
}

}  // namespace

std::optional<Cost> cost_of(const Listing& listing, const Basis& basis) {
    const Circuit& circuit = *listing.circuit;
    Cost cost;
    WireDepths depths(circuit.qubits + circuit.clbits), pair_depths = depths;
    std::vector<uint64_t> layers;  // A digest of each one's couplers.
    for (const Instruction& step : listing.instructions) {
        const auto [a, b, unused] = step.qubits;
        if (step.op <= Op::RESET) cost.log_fidelity += basis.losses[int(step.op)][a];
        if (step.op <= Op::X) {
            ++cost.one_qubit, ++depths[a];
        } else if (step.op == basis.entangler) {
            ++cost.two_qubit;
            cost.log_fidelity += basis.pair_loss(a, b);
            depths.add(std::array{a, b}, 1);
            const size_t layer = pair_depths.add(std::array{a, b}, 1);
            layers.resize(std::max(layers.size(), layer));
            layers[layer - 1] += mix(mix(1, std::min(a, b)), std::max(a, b));
        } else if (step.op <= Op::RESET ||
                   (step.op == Op::FENCE && circuit.gates[step.reference].kind == Kind::BARRIER)) {
            const std::vector<int> wires = wires_of(circuit, step);
            depths.add(wires, step.op != Op::FENCE), pair_depths.add(wires, 0);
        } else {
            return std::nullopt;
        }
    }
    if (std::isnan(cost.log_fidelity)) return std::nullopt;
    cost.depth = depths.deepest(), cost.two_qubit_depth = layers.size();
    std::ranges::sort(layers);
    cost.distinct_layers = std::unique(layers.begin(), layers.end()) - layers.begin();
    if (!basis.durations.empty()) add_times(listing, basis, cost);
    return cost;
}

}  // namespace qutuner
