#include "rewrite/schedule.hpp"

#include <algorithm>
#include <map>

namespace {

std::vector<bool> precedes_entangler(const Circuit& circuit) {
    std::vector<bool> needed(circuit.gates.size()), wire_needed(circuit.qubits + circuit.clbits);
    for (size_t index = circuit.gates.size(); index-- > 0;) {
        const Gate& gate = circuit.gates[index];
        auto wires = circuit.wires(gate);
        needed[index] =
            gate.is_entangler() || std::ranges::any_of(wires, [&](int wire) { return wire_needed[wire]; });
        if (needed[index])
            for (int wire : wires) wire_needed[wire] = true;
    }
    return needed;
}

}  // namespace

Schedule::Schedule(const Circuit& circuit)
    : qubits(circuit.qubits), runs(circuit.qubits + circuit.clbits, std::vector<Run>(1)) {
    auto close_run = [&](int wire) {
        if (!runs[wire].back().tasks.empty()) runs[wire].emplace_back();
    };
    std::vector<int> counts(runs.size()), latest(runs.size(), -1);
    const std::vector<bool> needed = precedes_entangler(circuit);
    for (size_t index = 0; index < circuit.gates.size(); ++index) {
        const Gate& gate = circuit.gates[index];
        if (!needed[index]) {
            tail.push_back(gate);
        } else if (gate.kind == Kind::LOCAL || gate.kind == Kind::RZ) {
            if (gate.kind == Kind::LOCAL) close_run(gate.qubits[0]);
            runs[gate.qubits[0]].back().prelude.push_back(gate);
        } else {
            Task task{gate, {}};
            if (gate.is_entangler() && gate.qubits.size() == 2) {
                int previous = latest[gate.qubits[0]];
                task.continues = previous >= 0 && previous == latest[gate.qubits[1]] &&
                                 tasks[previous].gate.is_entangler() && tasks[previous].legs.size() == 2;
                if (task.continues) tasks[previous].block_cost += gate.cost();
            }
            for (int wire : circuit.wires(gate)) {
                if (!task.continues) latest[wire] = tasks.size();
                if (gate.is_fence() || runs[wire].back().tasks.size() == MAX_RUN) close_run(wire);
                auto& members = runs[wire].back().tasks;
                task.legs.push_back({wire, int(runs[wire].size()) - 1, int(members.size()), counts[wire]});
                counts[wire] += !task.continues;
                members.push_back(tasks.size());
                if (gate.is_fence()) close_run(wire);
            }
            tasks.push_back(std::move(task));
        }
    }
    for (size_t wire = 0; wire < runs.size(); ++wire) close_run(wire);

    std::vector<int> waiting(runs.size());
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
        for (const Leg& leg : task->legs)
            task->urgency = std::max(task->urgency, waiting[leg.wire] + !task->continues);
        for (const Leg& leg : task->legs) waiting[leg.wire] = task->urgency;
    }
    std::map<int, int> layer_costs;
    for (const Task& task : tasks) layer_costs[task.urgency] += task.gate.cost();
    for (auto [urgency, cost] : layer_costs)
        for (int part = 1; part <= cost; ++part) layers.push_back(urgency - 2 + float(part) / cost);
}
