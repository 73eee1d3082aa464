// A partly routed circuit, priced in the two-qubit gates that will remain once swaps merge with their
// neighbours.
#pragma once

#include <bit>

#include "ir/device.hpp"
#include "ir/schedule.hpp"

namespace qutuner {

struct Move {
    enum Type : uint8_t { SWAP, PLACE, BRIDGE, TOFFOLI } type;
    int a;             // SWAP: a site. PLACE: a qubit. Otherwise a task.
    Wire b;            // A site: the other one, the qubit's, or the one in the middle.
    uint8_t form = 0;  // Of a Toffoli.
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
    struct Progress {
        uint64_t waiting = 0;  // Tasks of the current run that are not done.
        uint64_t fresh = 0;    // Tasks of `fresh_run` done since the qubit last moved.
        int run = 0, fresh_run = -1, done = 0, depth = 0;
        Wire site = NOWHERE;
        Wire partner = NOWHERE, block_cost = 0;  // The gates on one pair that this wire ends with.
    };

    const Schedule* schedule = nullptr;
    const Coupling* coupling = nullptr;
    RouteListener* listener = nullptr;
    std::vector<Progress> wires;
    std::vector<Wire> qubit_at;
    double spent = 0;
    int remaining = 0;  // The cost of the entanglers not yet done, plus `unplaced`.
    int unplaced = 0, depth = 0, last_site = 0;

    RoutingState() = default;
    // A qubit that starts nowhere is placed by a move when it is needed.
    RoutingState(const Schedule& schedule, const Coupling& coupling, const std::vector<int>& starts,
                 RouteListener* listener = nullptr);

    void apply(const Move& move);
    float swap_price(int a, int b) const;
    // The sites of a CCZ task as a line through `middle`.
    std::array<int, 3> line_through(int task, int middle) const;
    uint64_t hash() const;

    int site_of(const Schedule::Task& task, int leg) const {
        return wires[schedule->legs(task)[leg].wire].site;
    }
    bool is_ready(const Schedule::Task& task) const {
        for (const auto& leg : schedule->legs(task))
            if (wires[leg.wire].run != leg.run) return false;
        return true;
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

}  // namespace qutuner
