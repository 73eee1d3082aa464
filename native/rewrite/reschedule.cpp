#include <algorithm>
#include <queue>
#include <tuple>

#include "ir/schedule.hpp"
#include "ir/timing.hpp"
#include "rewrite/rewrites.hpp"

namespace qutuner {

namespace {

// For each task, the least time that the runs after it still need.
std::vector<int> time_after(const Schedule& schedule) {
    std::vector<int> after(schedule.tasks.size());
    struct Tail {
        int run = -1, longest = 0, least = 0, total = 0, beyond = 0;
    };
    std::vector<Tail> wires(schedule.wires());
    for (size_t index = schedule.tasks.size(); index-- > 0;) {
        const auto& task = schedule.tasks[index];
        for (const auto& leg : schedule.legs(task)) {
            Tail& wire = wires[leg.wire];
            if (wire.run != leg.run)
                wire = {leg.run, 0, INT32_MAX, 0, std::max(wire.longest, wire.least + wire.total)};
            after[index] = std::max(after[index], wire.beyond);
        }
        for (const auto& leg : schedule.legs(task)) {
            Tail& wire = wires[leg.wire];
            wire.longest = std::max(wire.longest, after[index] + task.cost);
            wire.least = std::min(wire.least, after[index]);
            wire.total += task.cost;
        }
    }
    return after;
}

}  // namespace

// List scheduling: of the tasks that can start first, take the one with the most still to follow.
CircuitPtr rescheduled(const CircuitPtr& circuit) {
    const Schedule schedule(*circuit);
    const std::vector<int> after = time_after(schedule);
    std::vector<int> blocked, free_at(schedule.wires()), left(schedule.wires());
    for (const auto& task : schedule.tasks) blocked.push_back(task.leg_count);

    Circuit out(circuit);
    using Entry = std::tuple<int, int, int>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
    auto open_run = [&](int wire, int index) {
        const auto& run = schedule.runs[index];
        for (int gate : schedule.prelude(index)) out.copy(gate);
        left[wire] = run.count;
        for (int task : std::span(schedule.members).subspan(run.first, run.count))
            if (--blocked[task] == 0) ready.emplace(0, -after[task], task);
    };
    for (size_t wire = 0; wire < schedule.wires(); ++wire) open_run(wire, schedule.first_run[wire]);
    while (!ready.empty()) {
        auto [queued_at, priority, index] = ready.top();
        ready.pop();
        const auto& task = schedule.tasks[index];
        int start = 0;
        for (const auto& leg : schedule.legs(task)) start = std::max(start, free_at[leg.wire]);
        if (start > queued_at) {
            ready.emplace(start, priority, index);
            continue;
        }
        out.copy(task.gate);
        for (const auto& leg : schedule.legs(task)) {
            free_at[leg.wire] = start + task.cost;
            if (--left[leg.wire] == 0) open_run(leg.wire, leg.run + 1);
        }
    }
    for (int gate : schedule.tail) out.copy(gate);
    return entangling_depth(out) < entangling_depth(*circuit) ? out.finished() : circuit;
}

}  // namespace qutuner
