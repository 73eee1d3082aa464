#include "routing/lookahead.hpp"

namespace qutuner {

Tactics Tactics::for_toffolis() {
    return {.queue_discount = 0.52,
            .layer_discount = 0.72,
            .step_price = 1.7,
            .usual_gap = 2,
            .backlog_price = 2.7,
            .depth_price = 0.15,
            .mirror_from = 1,
            .blocks_ahead = 4};
}

Tactics Tactics::for_wide_layers() {
    return {.whole_gates = false,
            .queue_discount = 0.4,
            .layer_discount = 1,
            .far_discount = 0.005,
            .step_price = 5.7,
            .usual_gap = 0.5,
            .backlog_price = 7,
            .depth_price = 0.1,
            .cohesion = 0.2,
            .gap_delay = 0.03,
            .urgent_gates = 32,
            .mirror_from = 3,
            .blocks_ahead = 3,
            .bridges = false};
}

Tactics Tactics::draw(Random& random) {
    auto between = [&](double low, double high) { return float(random.between(low, high)); };
    auto by_ratio = [&](double low, double high) { return float(low * std::pow(high / low, random.unit())); };
    return {.whole_gates = random.below(5) < 3,
            .queue_discount = between(0.45, 0.97),
            .layer_discount = between(0.3, 1),
            .far_discount = by_ratio(0.01, 0.2),
            .step_price = by_ratio(1.2, 5),
            .usual_gap = between(0, 1) * between(0, 6),
            .backlog_price = by_ratio(1.2, 14),
            .depth_price = by_ratio(0.05, 1.5),
            .waiting_price = by_ratio(0.02, 0.6),
            .cohesion = random.below(3) ? by_ratio(0.1, 5) : 0,
            .gap_delay = by_ratio(0.02, 6),
            .urgent_gates = 1 << random.below(6),
            .mirror_from = 1 + random.below(3),
            .blocks_ahead = int(by_ratio(3, 14)),
            .ignores_order = random.below(5) == 0,
            .bridges = random.below(5) > 0};
}

Tactics Tactics::varied(Random& random) const {
    Tactics out = *this;
    const Tactics fresh = draw(random);
    auto vary = [&](auto Tactics::* setting) {
        if (random.below(6) == 0) out.*setting = fresh.*setting;
    };
    auto nudge = [&](float Tactics::* setting, float most) {
        vary(setting);
        if (random.below(3) == 0)
            out.*setting = std::min<float>(most, out.*setting * random.between(0.75, 1.3));
    };
    nudge(&Tactics::queue_discount, 1), nudge(&Tactics::layer_discount, 1),
        nudge(&Tactics::far_discount, 0.6);
    nudge(&Tactics::step_price, 6), nudge(&Tactics::backlog_price, 30), nudge(&Tactics::depth_price, 3);
    nudge(&Tactics::usual_gap, 10), nudge(&Tactics::gap_delay, 20), vary(&Tactics::whole_gates);
    nudge(&Tactics::waiting_price, 2), nudge(&Tactics::cohesion, 10);
    vary(&Tactics::urgent_gates), vary(&Tactics::mirror_from), vary(&Tactics::blocks_ahead);
    vary(&Tactics::ignores_order), vary(&Tactics::bridges);
    return out;
}

Tactics Tactics::minding_depth(double depth_weight) const {
    Tactics out = *this;
    out.lateness_delay = 0.25 * std::min(depth_weight, 1.0), out.path_price = depth_weight / 2;
    out.waiting_price *= 1 + depth_weight / 2;
    return out;
}

Tactics Tactics::with_depth_varied(Random& random, double factor) const {
    Tactics out = *this;
    for (float* setting : {&out.lateness_delay, &out.path_price, &out.path_spread, &out.block_layers})
        if (random.below(2)) *setting *= std::pow(factor, random.between(-1, 1));
    return out;
}

Partners::Partners(const Schedule& schedule) : schedule(schedule), entries(schedule.members.size()) {
    for (const auto& task : schedule.tasks) {
        const auto legs = schedule.legs(task);
        has_triples |= task.coupled == 3;
        for (int own = 0; own < task.coupled; ++own) {
            Entry& entry = entries[schedule.runs[legs[own].run].first + legs[own].bit];
            for (int step = 0; step < task.coupled; ++step) {
                const auto& leg = legs[(own + step) % task.coupled];
                entry.places[0][step] = leg.index,
                entry.places[1][step] = schedule.runs[leg.run].blocks_before;
                if (step == 1) entry.second = leg.wire, entry.second_run = leg.run;
                if (step == 2) entry.third = leg.wire;
            }
            entry.urgency = task.urgency, entry.continues = task.continues;
            entry.block_cost = std::min(task.block_cost, 1000);
        }
    }
    blocks.resize(schedule.wires());
    for (const auto& task : schedule.tasks)
        for (const auto& leg : schedule.legs(task)) blocks[leg.wire] += !task.continues;
    int next = NOWHERE;
    for (auto run = schedule.runs.rbegin(); run != schedule.runs.rend(); ++run) {
        if (!run->count) next = NOWHERE;
        for (int place = run->first + run->count - 1; place >= run->first; --place) {
            entries[place].next = next;
            if (entries[place].second != NOWHERE && !entries[place].continues) next = place;
        }
    }
}

Lookahead::Lookahead(const Partners& partners, const Coupling& coupling, const Tactics& tactics,
                     const std::vector<int>& starts)
    : partners(partners),
      schedule(partners.schedule),
      coupling(coupling),
      tactics(tactics),
      gaps(coupling.size * coupling.size),
      remoteness(coupling.size),
      pulls_of(schedule.qubits) {
    for (int a = 0; a < coupling.size; ++a)
        for (int b = 0; b < coupling.size; ++b) {
            const float steps = std::max(0.f, coupling.distance(a, b) - 1);
            gaps[a * coupling.size + b] =
                steps / (1 + tactics.far_discount / 3 * (steps < 3 ? steps : 3) * std::sqrt(steps));
        }
    if (!std::ranges::count(starts, NOWHERE))
        for (int start : starts)
            for (int site : coupling.sites)
                remoteness[site] += tactics.cohesion * coupling.distance(start, site) / starts.size();
    work += 0.0006 * gaps.size();
    const float per_tick = tactics.ignores_order ? 1 : std::sqrt(std::sqrt(tactics.layer_discount));
    by_queue[0] = tactics.step_price, by_wait[0] = 1;
    for (int ahead = 1; ahead < MOST_AHEAD; ++ahead)
        by_queue[ahead] = by_queue[ahead - 1] * tactics.queue_discount;
    for (int tick = 1; tick <= MOST_TICKS; ++tick) by_wait[tick] = by_wait[tick - 1] * per_tick;
}

// Visits the qubit's next blocks with their weights, and with `whole_run` the rest of its run with none.
template <class Visit>
void Lookahead::for_each_ahead(const RoutingState& state, int qubit, float now, bool whole_run,
                               Visit visit) const {
    constexpr float FAINTEST = 0.01;
    const auto* wires = state.wires.data();
    const auto& run = schedule.runs[wires[qubit].run];
    const bool by_runs = tactics.ignores_order;
    auto ahead_on = [&](int wire, int place) {
        return std::max(0,
                        place - (by_runs ? schedule.runs[wires[wire].run].blocks_before : wires[wire].done));
    };
    auto timeliness = [&](const Partners::Entry& entry) {
        return by_wait[std::clamp(int(TICKS_PER_LAYER * (now - entry.urgency)), 0, MOST_TICKS)];
    };
    auto weight = [&](const Partners::Entry& entry) {
        const int* places = entry.places[by_runs];
        int ahead = ahead_on(qubit, places[0]) + ahead_on(entry.second, places[1]);
        if (entry.third != NOWHERE) ahead += ahead_on(entry.third, places[2]);
        return by_queue[std::min(ahead, MOST_AHEAD)] * timeliness(entry);
    };
    int left = tactics.blocks_ahead;
    for (uint64_t bits = wires[qubit].waiting; bits && (whole_run || left > 0); bits &= bits - 1) {
        const Partners::Entry& entry = partners.entries[run.first + std::countr_zero(bits)];
        if (entry.second == NOWHERE || (entry.continues && left < tactics.blocks_ahead)) continue;
        visit(entry, left-- > 0 ? weight(entry) : 0, true);
    }
    for (int place = partners.entries[run.first + run.count - 1].next; place != NOWHERE && left-- > 0;) {
        const Partners::Entry& entry = partners.entries[place];
        if (timeliness(entry) < FAINTEST) break;
        visit(entry, weight(entry), false);
        place = entry.next;
    }
}

// How far a task's qubits are from being able to run it. Three need a line.
float Lookahead::separation(int site, int second, int third) const {
    if (third == NOWHERE) return second == NOWHERE ? 0 : gap(site, second);
    if (second == NOWHERE) return gap(site, third);
    const float ab = gap(site, second), ac = gap(site, third), bc = gap(second, third);
    return ab + bc + ac - std::max(ab, std::max(bc, ac));
}

// A soft maximum of when the qubits will end, so that one that is nearly last counts too.
float Lookahead::longest_paths(const RoutingState& state) const {
    auto end_of = [&](int qubit) {
        const auto& wire = state.wires[qubit];
        return wire.depth + tactics.block_layers * (partners.blocks[qubit] - wire.done);
    };
    float last = 0, sum = 0;
    for (int qubit = 0; qubit < schedule.qubits; ++qubit) last = std::max(last, end_of(qubit));
    for (int qubit = 0; qubit < schedule.qubits; ++qubit) {
        const float root = std::max(0.f, 1 + (end_of(qubit) - last) / (8 * tactics.path_spread));
        const float fourth_power = root * root * root * root;
        sum += fourth_power * fourth_power;  // About e to that lag, in less time.
    }
    return last + tactics.path_spread * std::log(sum);
}

double Lookahead::score(const RoutingState& state) {
    const float now = schedule.layer_due(state.remaining);
    auto is_hemmed_in = [&](int site) {
        return site == NOWHERE || std::ranges::none_of(coupling.neighbours[site], [&](int next) {
                   return state.qubit_at[next] == NOWHERE;
               });
    };
    float total = 0;
    int visits = 0;
    for (int qubit = 0; qubit < schedule.qubits; ++qubit) {
        const int site = state.wires[qubit].site;
        if (site == NOWHERE) continue;
        total += remoteness[site];
        if (!state.wires[qubit].waiting) continue;
        for_each_ahead(state, qubit, now, false, [&](const Partners::Entry& entry, float weight, bool) {
            const bool is_triple = entry.third != NOWHERE;
            const int second = state.wires[entry.second].site,
                      third = is_triple ? state.wires[entry.third].site : NOWHERE;
            float distance = separation(site, second, third), sharers = 2 + is_triple;
            if (const int absent = (second == NOWHERE) + (is_triple && third == NOWHERE))
                distance += is_hemmed_in(site) && is_hemmed_in(std::max(second, third)), sharers -= absent;
            total += weight * (distance - tactics.usual_gap) / sharers, ++visits;
        });
    }
    if (tactics.path_price)
        total += tactics.path_price * longest_paths(state), work += 0.004 * schedule.qubits;
    work += 0.2 + 0.007 * schedule.qubits + 0.006 * visits;
    return state.spent + (1.0 + tactics.backlog_price) * state.remaining +
           double(tactics.depth_price) * state.depth + total;
}

void Lookahead::focus_on(const RoutingState& state) {
    focus = &state, pulls.clear();
    std::ranges::fill(pulls_of, std::pair{NOWHERE, 0});
}

float Lookahead::move_change(int qubit, int from, int to, int spared) {
    if (qubit == NOWHERE) return 0;
    float change = remoteness[to] - remoteness[from];
    if (!focus->wires[qubit].waiting) return change;
    auto& [first, last] = pulls_of[qubit];
    if (first == NOWHERE) {
        first = pulls.size();
        const auto& wires = focus->wires;
        for_each_ahead(*focus, qubit, schedule.layer_due(focus->remaining), true,
                       [&](const Partners::Entry& entry, float weight, bool is_due) {
                           const bool is_ready = is_due && entry.third == NOWHERE &&
                                                 wires[entry.second].run == entry.second_run &&
                                                 wires[entry.second].site != NOWHERE;
                           pulls.push_back({wires[entry.second].site,
                                            entry.third == NOWHERE ? Wire(NOWHERE) : wires[entry.third].site,
                                            weight, is_ready ? tactics.backlog_price * entry.block_cost : 0});
                       });
        last = pulls.size();
        work += 0.02 + 0.008 * (last - first);
    }
    for (const auto& [second, third, weight, reward] : std::span(pulls).subspan(first, last - first)) {
        if (second == spared || third == spared) continue;
        change += weight * (separation(to, second, third) - separation(from, second, third));
        if (reward && coupling.adjacent(to, second)) change -= reward;
    }
    work += 0.03 + 0.003 * (last - first);
    return change;
}

float Lookahead::swap_change(int a, int b) {
    return move_change(focus->qubit_at[a], a, b, b) + move_change(focus->qubit_at[b], b, a, a);
}

int Lookahead::next_meeting(const RoutingState& state, int qubit) const {
    int site = NOWHERE;
    for_each_ahead(state, qubit, 0, false, [&](const Partners::Entry& entry, float, bool) {
        if (site == NOWHERE)
            site = std::max<int>(state.wires[entry.second].site,
                                 entry.third == NOWHERE ? NOWHERE : state.wires[entry.third].site);
    });
    return site;
}

}  // namespace qutuner
