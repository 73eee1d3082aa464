#include "routing/routing_state.hpp"

#include <algorithm>

#include "ir/random.hpp"
#include "routing/toffoli_forms.hpp"

namespace qutuner {

RoutingState::RoutingState(const Schedule& schedule, const Coupling& coupling, const std::vector<int>& starts,
                           RouteListener* listener)
    : schedule(&schedule),
      coupling(&coupling),
      listener(listener),
      wires(schedule.wires()),
      qubit_at(coupling.size, NOWHERE) {
    std::vector<bool> is_coupled(schedule.qubits);
    for (const auto& task : schedule.tasks)
        for (const auto& leg : schedule.legs(task).first(task.coupled)) is_coupled[leg.wire] = true;
    for (int qubit = 0; qubit < schedule.qubits; ++qubit)
        starts[qubit] == NOWHERE ? void(unplaced += is_coupled[qubit]) : put(qubit, starts[qubit]);
    remaining = schedule.cost + unplaced;
    for (size_t wire = 0; wire < wires.size(); ++wire)
        wires[wire].waiting = schedule.runs[wires[wire].run = schedule.first_run[wire]].all();
    while (std::ssize(wires) > schedule.qubits && !wires.back().waiting) wires.pop_back();
    for (size_t wire = 0; wire < wires.size(); ++wire) run_ready({int(wire)});
}

// A gate on this pair that commutes to the end of both wires, where a swap costs one more CZ and not three.
int RoutingState::absorbing_task(int first, int second) const {
    for (uint64_t bits = wires[first].fresh; bits; bits &= bits - 1) {
        int task = schedule->members[schedule->runs[wires[first].fresh_run].first + std::countr_zero(bits)];
        for (const auto& leg : schedule->legs(schedule->tasks[task]))
            if (leg.wire == second && leg.run == wires[second].fresh_run &&
                (wires[second].fresh >> leg.bit & 1))
                return task;
    }
    return NOWHERE;
}

float RoutingState::swap_price(int a, int b) const {
    int first = qubit_at[a], second = qubit_at[b], gates = 3;
    if (first != NOWHERE && second != NOWHERE) {
        if (end_in_block(first, second))
            gates = wires[first].block_cost < 3;
        else if (absorbing_task(first, second) != NOWHERE)
            gates = 1;
    }
    return gates * coupling->price(a, b);
}

std::array<int, 3> RoutingState::line_through(int task, int middle) const {
    std::array<int, 3> line;
    for (int i = 0; i < 3; ++i) line[i] = site_of(schedule->tasks[task], i);
    std::swap(line[1], *std::ranges::find(line, middle));
    return line;
}

void RoutingState::put(int qubit, int site) {
    qubit_at[site] = qubit;
    if (qubit == NOWHERE) return;
    wires[qubit].site = site;
    wires[qubit].partner = NOWHERE;
    wires[qubit].fresh = 0;
}

void RoutingState::occupy(std::initializer_list<int> qubits, int gates) {
    int start = 0;
    for (int qubit : qubits)
        if (qubit != NOWHERE) start = std::max(start, wires[qubit].depth);
    for (int qubit : qubits)
        if (qubit != NOWHERE) wires[qubit].depth = start + gates;
    depth = std::max(depth, start + gates);
}

void RoutingState::complete(const Schedule::Task& task) {
    remaining -= task.cost;
    for (const auto& leg : schedule->legs(task)) {
        Progress& wire = wires[leg.wire];
        if (wire.fresh_run != leg.run) wire.fresh = 0, wire.fresh_run = leg.run;
        wire.partner = NOWHERE;
        wire.done += !task.continues;
        if (!(wire.waiting ^= 1ULL << leg.bit)) wire.waiting = schedule->runs[++wire.run].all();
    }
}

void RoutingState::run_pair(int index) {
    const auto& task = schedule->tasks[index];
    int first = schedule->legs(task)[0].wire, second = schedule->legs(task)[1].wire;
    // Any block on one pair takes at most three CZ gates.
    int before = end_in_block(first, second) ? wires[first].block_cost : 0;
    int after = std::min(3, before + task.cost);
    spent += (after - before) * coupling->price(wires[first].site, wires[second].site);
    occupy({first, second}, after - before);
    complete(task);
    for (const auto& leg : schedule->legs(task)) {
        wires[leg.wire].fresh |= 1ULL << leg.bit;
        wires[leg.wire].partner = first + second - leg.wire;
        wires[leg.wire].block_cost = after;
    }
}

void RoutingState::run_ready(std::initializer_list<int> changed) {
    static thread_local std::vector<int> stack;
    for (stack = changed; !stack.empty();) {
        int wire = stack.back();
        stack.pop_back();
        if (wire == NOWHERE) continue;
        const int* members = schedule->members.data() + schedule->runs[wires[wire].run].first;
        for (uint64_t bits = wires[wire].waiting; bits; bits &= bits - 1) {
            int index = members[std::countr_zero(bits)];
            const auto& task = schedule->tasks[index];
            if (task.kind == Kind::CCZ || !is_ready(task)) continue;
            if (task.coupled) {
                const int a = site_of(task, 0), b = site_of(task, 1);
                if (a == NOWHERE || b == NOWHERE || !coupling->adjacent(a, b)) continue;
            }
            task.is_fence() ? complete(task) : run_pair(index);
            if (listener) listener->on_task(index);
            for (const auto& leg : schedule->legs(task))
                if (wires[leg.wire].run != leg.run) stack.push_back(leg.wire);
        }
    }
}

void RoutingState::apply(const Move& move) {
    last_site = move.b;
    if (move.type == Move::PLACE) {
        put(move.a, move.b);
        --remaining, --unplaced;
        return run_ready({move.a});
    }
    if (move.type == Move::SWAP) {
        int first = qubit_at[move.a], second = qubit_at[move.b];
        float price = swap_price(move.a, move.b);
        if (listener) {
            bool reorders = first != NOWHERE && second != NOWHERE && !end_in_block(first, second);
            listener->on_swap(move.a, move.b, reorders ? absorbing_task(first, second) : NOWHERE);
        }
        spent += price;
        occupy({first, second}, int(price / coupling->price(move.a, move.b) + 0.5f));
        put(first, move.b), put(second, move.a);
        return run_ready({first, second});
    }

    const auto& task = schedule->tasks[move.a];
    int first = schedule->legs(task)[0].wire, second = schedule->legs(task)[1].wire;
    complete(task);
    if (move.type == Move::BRIDGE) {
        if (listener) listener->on_bridge(move.a, move.b);
        spent +=
            2 * (coupling->price(wires[first].site, move.b) + coupling->price(move.b, wires[second].site));
        occupy({first, qubit_at[move.b], second}, 4);
        put(qubit_at[move.b], move.b);
        return run_ready({first, second});
    }
    auto line = line_through(move.a, move.b);
    const ToffoliForm& form = toffoli_forms(coupling->adjacent(line[0], line[2]))[move.form];
    if (listener) listener->on_toffoli(move.a, line, move.form);
    for (auto [control, target] : form.cxs) spent += coupling->price(line[control], line[target]);
    std::array<int, 3> qubits{qubit_at[line[0]], qubit_at[line[1]], qubit_at[line[2]]};
    occupy({qubits[0], qubits[1], qubits[2]}, form.cxs.size());
    for (int i = 0; i < 3; ++i) put(qubits[form.order[i]], line[i]);
    run_ready({qubits[0], qubits[1], qubits[2]});
}

uint64_t RoutingState::hash() const {
    uint64_t hash = 0;
    for (int qubit = 0; qubit < schedule->qubits; ++qubit) {
        const Progress& wire = wires[qubit];
        hash += mix(wire.waiting * 0x2545f4914f6cdd1dULL,
                    (uint64_t(wire.run) << 24) + (wire.partner != NOWHERE) * 8192 + wire.site + 1);
    }
    return hash;
}

}  // namespace qutuner
