#include "ir/schedule.hpp"

namespace qutuner {

namespace {

bool needs_coupler(const Circuit& circuit, const Gate& gate) {
    return gate.is_entangler() || (gate.is_fence() && (*circuit.fences)[gate.reference].first_leg != NOWHERE);
}

std::vector<bool> precedes_entangler(const Circuit& circuit, const std::vector<int>& order) {
    std::vector<bool> needed(circuit.gates.size()), wire_needed(circuit.qubits + circuit.clbits);
    for (auto index = order.rbegin(); index != order.rend(); ++index) {
        const Gate& gate = circuit.gates[*index];
        bool is_needed = needs_coupler(circuit, gate);
        circuit.for_each_wire(gate, [&](int wire) { is_needed |= wire_needed[wire]; });
        if ((needed[*index] = is_needed))
            circuit.for_each_wire(gate, [&](int wire) { wire_needed[wire] = true; });
    }
    return needed;
}

}  // namespace

Schedule::Schedule(const Circuit& circuit, const std::vector<int>& order)
    : circuit(circuit), qubits(circuit.qubits) {
    struct Progress {
        int run = 0, size = 0, blocks = 0, latest = -1;

        void close_run() { run += size > 0, size = 0; }
    };
    std::vector<Progress> wires(circuit.qubits + circuit.clbits);
    std::vector<std::pair<int, int>> locals;  // Each with its run, counted on its own wire.
    const std::vector<bool> needed = precedes_entangler(circuit, order);
    for (int index : order) {
        const Gate& gate = circuit.gates[index];
        if (!needed[index]) {
            tail.push_back(index);
        } else if (gate.is_local()) {
            if (gate.kind == Kind::LOCAL) wires[gate.qubits[0]].close_run();
            locals.emplace_back(index, wires[gate.qubits[0]].run);
        } else {
            const bool is_coupled_fence = gate.is_fence() && needs_coupler(circuit, gate);
            const uint8_t coupled = gate.is_fence() ? 2 * is_coupled_fence : gate.qubits.size();
            Task task{index, gate.kind, coupled, uint8_t(gate.cost() + is_coupled_fence)};
            if (gate.is_entangler() && coupled == 2) {
                const int previous = wires[gate.qubits[0]].latest;
                task.continues = previous >= 0 && previous == wires[gate.qubits[1]].latest &&
                                 !tasks[previous].is_fence() && tasks[previous].coupled == 2;
                if (task.continues) tasks[previous].block_cost += task.cost;
            }
            task.first_leg = all_legs.size();
            circuit.for_each_wire(gate, [&](int number) {
                Progress& wire = wires[number];
                if (!task.continues) wire.latest = tasks.size();
                if (gate.is_fence() || wire.size == MAX_RUN) wire.close_run();
                all_legs.push_back({number, wire.run, wire.size++, wire.blocks});
                wire.blocks += !task.continues;
                if (gate.is_fence()) wire.close_run();
                ++task.leg_count;
            });
            if (is_coupled_fence) {
                const Fence& fence = (*circuit.fences)[gate.reference];
                const auto [low, high] = std::minmax(fence.first_leg, fence.second_leg);
                Leg* first = &all_legs[task.first_leg];
                std::swap(first[0], first[low]), std::swap(first[1], first[high]);
            }
            cost += task.cost;
            tasks.push_back(task);
        }
    }

    for (Progress& wire : wires) {
        wire.close_run();
        first_run.push_back(runs.size());
        runs.resize(runs.size() + wire.run + 1);
        runs.back().blocks_before = wire.blocks;
    }
    for (Leg& leg : all_legs)
        if (Run& run = runs[leg.run += first_run[leg.wire]]; !run.count++) run.blocks_before = leg.index;
    for (size_t run = 1; run < runs.size(); ++run)
        runs[run].first = runs[run - 1].first + runs[run - 1].count;
    members.resize(all_legs.size());
    for (size_t task = 0; task < tasks.size(); ++task)
        for (const Leg& leg : legs(tasks[task])) members[runs[leg.run].first + leg.bit] = task;

    first_prelude.resize(runs.size() + 2), preludes.resize(locals.size());
    for (auto& [index, run] : locals) ++first_prelude[(run += first_run[circuit.gates[index].qubits[0]]) + 2];
    std::partial_sum(first_prelude.begin(), first_prelude.end(), first_prelude.begin());
    for (auto [index, run] : locals) preludes[first_prelude[run + 1]++] = index;
    rank_by_urgency();
}

void Schedule::rank_by_urgency() {
    std::vector<int> waiting(wires()), layer_costs;
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
        for (const Leg& leg : legs(*task))
            task->urgency = std::max(task->urgency, waiting[leg.wire] + !task->continues);
        for (const Leg& leg : legs(*task)) waiting[leg.wire] = task->urgency;
        if (layer_costs.size() <= task->urgency) layer_costs.resize(task->urgency + 1);
        layer_costs[task->urgency] += task->cost;
    }
    for (int urgency = 0; urgency < std::ssize(layer_costs); ++urgency)
        for (int part = 1; part <= layer_costs[urgency]; ++part)
            layers.push_back(urgency - 2 + float(part) / layer_costs[urgency]);
}

}  // namespace qutuner
