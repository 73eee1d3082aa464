#include "routing/slices.hpp"

namespace qutuner {

namespace {

// The gates of the chosen tasks, and the one-qubit gates that separate their runs.
template <class Chosen>
std::vector<int> gates_of(const Schedule& schedule, Chosen is_chosen) {
    std::vector<bool> is_in(schedule.circuit.gates.size());
    for (const auto& task : schedule.tasks) {
        if (!is_chosen(task)) continue;
        is_in[task.gate] = true;
        for (const auto& leg : schedule.legs(task))
            for (int index : schedule.prelude(leg.run)) is_in[index] = true;
    }
    std::vector<int> order;
    for (size_t index = 0; index < is_in.size(); ++index)
        if (is_in[index]) order.push_back(index);
    return order;
}

}  // namespace

std::vector<int> opening_slice(const Schedule& schedule, int cost) {
    const float lowest = schedule.layer_due(std::max(0, schedule.cost - cost)) + 1;
    return gates_of(schedule, [&](const Schedule::Task& task) { return task.urgency >= lowest; });
}

Repeat repeat_in(const Schedule& schedule) {
    std::vector<std::vector<int>> partners(schedule.qubits);
    for (const auto& task : schedule.tasks) {
        if (task.coupled == 3 || (task.coupled && task.is_fence())) return {};
        if (!task.coupled || task.continues) continue;
        const auto legs = schedule.legs(task);
        partners[legs[0].wire].push_back(legs[1].wire), partners[legs[1].wire].push_back(legs[0].wire);
    }
    size_t common = 0;
    for (const auto& list : partners) common = std::gcd(common, list.size());
    for (size_t times = common; times > 1; --times) {
        auto repeats = [&](const std::vector<int>& list) {
            return std::equal(list.begin() + list.size() / times, list.end(), list.begin());
        };
        if (common % times || !std::ranges::all_of(partners, repeats)) continue;
        auto is_in_first = [&](const Schedule::Task& task) {
            const auto& leg = schedule.legs(task)[0];
            return task.coupled && leg.index - task.continues < std::ssize(partners[leg.wire]) / int(times);
        };
        return {gates_of(schedule, is_in_first), int(times)};
    }
    return {};
}

}  // namespace qutuner
