#include "routing/beam_parts.hpp"

namespace qutuner {

RouteNode RouteBeam::opened() {
    RouteNode node{RoutingState(schedule, coupling, request.starts)};
    for (size_t i = 0; i < request.opening.size() && node.state.remaining; ++i)
        make(node, request.opening[i]);
    return node;
}

void RouteBeam::note_finished(const RouteNode& node) {
    auto rank = [&](const RoutingState& state) {
        return std::pair{coupling.minds_depth() ? demerit(state.spent, state.depth, coupling) : state.spent,
                         state.depth};
    };
    if (!best || rank(node.state) < rank(best->state)) best = node;
}

Route RouteBeam::best_route(Work& work) const {
    std::vector<int> finishes;
    for (int qubit = 0; qubit < schedule.qubits; ++qubit) finishes.push_back(best->state.wires[qubit].site);
    const double done = lookahead.work + 5 + 0.05 * schedule.tasks.size();
    work.done += done;
    return {request.starts,    finishes,          moves.moves_to(best->last_move),
            best->state.spent, best->state.depth, done};
}

void RouteBeam::find_ready(const RoutingState& state, int count) {
    ready.clear();
    for (int qubit = 0; qubit < schedule.qubits; ++qubit) {
        const auto& wire = state.wires[qubit];
        for (uint64_t bits = wire.waiting; bits; bits &= bits - 1) {
            const int place = schedule.runs[wire.run].first + std::countr_zero(bits);
            const Partners::Entry& entry = partners.entries[place];
            if (entry.second < qubit || state.wires[entry.second].run != entry.second_run) continue;
            const auto& task = schedule.tasks[schedule.members[place]];
            if ((entry.third != NOWHERE && entry.third < qubit) ||
                (task.leg_count > 2 && !state.is_ready(task)))
                continue;
            const int other = state.wires[entry.second].site;
            float delay = tactics.lateness_delay * std::max(wire.depth, state.wires[entry.second].depth) -
                          entry.urgency;
            if (wire.site != NOWHERE && other != NOWHERE)
                delay += tactics.gap_delay * lookahead.gap(wire.site, other);
            ready.push_back({delay, schedule.members[place]});
        }
    }
    lookahead.work += 0.005 * schedule.qubits + 0.012 * ready.size();
    keep_best(ready, count);
}

std::vector<Move> RouteBeam::placements_for(const RoutingState& state, const Schedule::Task& task) const {
    constexpr size_t MOST = 4;
    const auto legs = schedule.legs(task).first(task.coupled);
    int qubit = NOWHERE, anchor = NOWHERE;
    for (const auto& leg : legs) {
        const int site = state.wires[leg.wire].site;
        if (site == NOWHERE) qubit = leg.wire;
        anchor = std::max(anchor, site);
    }
    if (qubit == NOWHERE) return {};
    if (anchor == NOWHERE)
        for (const auto& leg : legs)
            if (int site = lookahead.next_meeting(state, leg.wire); site != NOWHERE)
                anchor = site, qubit = leg.wire;
    if (anchor == NOWHERE) anchor = state.qubit_at[state.last_site] == NOWHERE ? first_site : state.last_site;
    std::vector<Move> offered;
    for (Wire site : coupling.nearest[anchor])
        if (state.qubit_at[site] == NOWHERE &&
            (offered.push_back({Move::PLACE, qubit, site}), offered.size() == MOST))
            break;
    return offered;
}

std::optional<Route> search_route(const Partners& partners, const Coupling& coupling,
                                  const RouteRequest& request, Work& work, Random& random) {
    const bool by_gates = request.tactics.whole_gates && !partners.has_triples;
    return (by_gates ? search_gate_by_gate : search_swap_by_swap)(partners, coupling, request, work, random);
}

}  // namespace qutuner
