// A partly routed circuit, priced in the two-qubit gates that will remain once swaps merge with their
// neighbours.
#pragma once

#include <bit>

#include "ir/coupling.hpp"
#include "rewrite/schedule.hpp"

constexpr int NOWHERE = -1;

struct Move {
    enum Type : uint8_t { SWAP, PLACE, BRIDGE, TOFFOLI } type;
    int a, b;      // SWAP: two sites. PLACE: a qubit and its site. Otherwise: a task and its middle site.
    int form = 0;  // Of a Toffoli.
};

// Hears what a state does while a finished route is replayed.
struct RouteListener {
    virtual ~RouteListener() = default;
    virtual void on_task(int task) = 0;
    virtual void on_swap(int a, int b, int absorbing_task) = 0;
    virtual void on_bridge(int task, int middle) = 0;
    virtual void on_toffoli(int task, const std::array<int, 3>& sites, int form) = 0;
};

class RoutingState {
public:
    struct Wire {
        uint64_t waiting = 0;  // Tasks of the current run that are not done.
        uint64_t fresh = 0;    // Tasks of `fresh_run` done since the qubit last moved.
        int run = 0, fresh_run = -1, done = 0;
        int site = NOWHERE;
        int partner = NOWHERE, block_cost = 0;  // The gates on one pair that this wire ends with.
        int depth = 0;
    };

    const Schedule* schedule = nullptr;
    const Coupling* coupling = nullptr;
    RouteListener* listener = nullptr;
    std::vector<Wire> wires;
    std::vector<int16_t> qubit_at;
    float spent = 0;
    int remaining = 0;  // The cost of the entanglers not yet done, plus one for each qubit not yet placed.
    int depth = 0, last_site = 0;

    RoutingState() = default;
    // With empty `starts`, qubits are placed by moves as they are needed.
    RoutingState(const Schedule& schedule, const Coupling& coupling, const std::vector<int>& starts,
                 RouteListener* listener = nullptr);

    void apply(const Move& move);
    float swap_price(int a, int b) const;
    // The sites of a CCZ task as a line through `middle`.
    std::array<int, 3> line_through(int task, int middle) const;
    uint64_t hash() const;

    bool is_ready(const Schedule::Task& task) const {
        for (const auto& leg : task.legs)
            if (wires[leg.wire].run != leg.run) return false;
        return true;
    }
    // Calls `visit` with the wire's next tasks until it returns false.
    template <class Visit>
    void upcoming(int wire, Visit visit) const {
        const auto& runs = schedule->runs[wire];
        for (uint64_t bits = wires[wire].waiting; bits; bits &= bits - 1)
            if (!visit(runs[wires[wire].run].tasks[std::countr_zero(bits)])) return;
        for (size_t run = wires[wire].run + 1; run < runs.size(); ++run)
            for (int task : runs[run].tasks)
                if (!visit(task)) return;
    }

private:
    bool end_in_block(int first, int second) const {
        return wires[first].partner == second && wires[second].partner == first;
    }
    int absorbing_task(int first, int second) const;
    void put(int qubit, int site);
    void occupy(std::initializer_list<int> qubits, int gates);
    void complete(const Schedule::Task& task);
    void run_pair(int task);
    void run_ready(std::initializer_list<int> changed);
};
