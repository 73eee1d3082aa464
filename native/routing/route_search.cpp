#include "routing/route_search.hpp"

#include <map>
#include <memory>
#include <optional>
#include <unordered_set>
#include <utility>

#include "routing/toffoli.hpp"
#include "synthesis/trail.hpp"

Tactics Tactics::draw(Random& random) {
    auto between = [&](double low, double high) { return float(random.between(low, high)); };
    return {.fading = between(0.55, 0.95),
            .foresight = between(0.5, 0.9),
            .pull = between(1.5, 3.5),
            .progress = between(1.5, 5),
            .concavity = between(0, 0.15),
            .haste = between(0, 1),
            .focus = 4 << random.below(3),
            .mirror_from = 2 + random.below(2)};
}

namespace {

constexpr int LOOKAHEAD = 6;  // Blocks on each wire.
constexpr int TICKS_PER_LAYER = 4;

// States compete only with others that have paid the same for their moves, so that a cheap move is never
// crowded out by a dear one that gets further in a single step.
class RouteSearch {
    struct Node {
        RoutingState state;
        int trail = Trail<Move>::START;
        float score = 0, paid = 0;
    };
    struct Option {
        float score;  // An estimate.
        int id;
        std::shared_ptr<const Node> parent;
        Move move;
        float price;
    };

    const Schedule& schedule;
    const Coupling& coupling;
    Tactics tactics;
    Random& random;
    std::array<float, 4 * LOOKAHEAD> weights;
    std::array<float, 128> timeliness;
    Trail<Move> trail;
    std::map<int, std::vector<Option>> levels;
    std::unordered_set<uint64_t> seen;
    std::shared_ptr<Node> best;
    std::vector<Ranked> ready;
    std::vector<std::pair<int, int>> offered_swaps;
    int first_site;
    double work = 0;

    float gap(int a, int b) const {
        float steps = coupling.distance(a, b) - 1;
        return steps / (1 + tactics.concavity * std::min(steps, 3.f) / 3 * std::sqrt(steps));
    }
    bool has_free_neighbour(const RoutingState& state, int site) const {
        return std::ranges::any_of(coupling.neighbours[site],
                                   [&](int next) { return state.qubit_at[next] == NOWHERE; });
    }

    // How far the task's qubits are from being able to run it.
    float separation(const RoutingState& state, const Schedule::Task& task) const {
        int sites[3], placed = 0;
        for (const auto& leg : task.legs)
            if (int site = state.wires[leg.wire].site; site != NOWHERE) sites[placed++] = site;
        if (placed == 3) {
            float ab = gap(sites[0], sites[1]), bc = gap(sites[1], sites[2]), ac = gap(sites[0], sites[2]);
            return ab + bc + ac - std::max({ab, bc, ac});
        }
        float total = placed == 2 ? gap(sites[0], sites[1]) : 0;
        bool hemmed_in = placed > 0 && placed < std::ssize(task.legs) &&
                         !has_free_neighbour(state, sites[0]) &&
                         !has_free_neighbour(state, sites[placed - 1]);
        return total + hemmed_in;
    }

    // The pull on one qubit. With `shared`, each task gives only this qubit's share.
    float tension(const RoutingState& state, int qubit, bool shared) const {
        float total = 0;
        const float now = schedule.layer_due(state.remaining);
        int looked = 0;
        state.upcoming(qubit, [&](int index) {
            const auto& task = schedule.tasks[index];
            if (task.gate.is_fence() || (task.continues && looked)) return true;
            size_t ahead = 0;
            for (const auto& leg : task.legs) ahead += std::max(0, leg.index - state.wires[leg.wire].done);
            int wait = std::max(0.f, TICKS_PER_LAYER * (now - task.urgency));
            if (ahead < weights.size() && wait < std::ssize(timeliness))
                total += weights[ahead] * timeliness[wait] * separation(state, task) /
                         (shared ? task.legs.size() : 1);
            return ++looked < LOOKAHEAD;
        });
        return total;
    }

    float score(const RoutingState& state) {
        float total = state.spent + (1 + tactics.progress) * state.remaining + tactics.haste * state.depth;
        work += 0.25 + 0.008 * schedule.qubits;
        for (int qubit = 0; qubit < schedule.qubits; ++qubit)
            if (state.wires[qubit].waiting) total += tension(state, qubit, true), work += 0.07;
        return total;
    }

    // Estimates a swap from its two qubits alone, by making it and taking it back.
    float swap_change(RoutingState& state, int a, int b) {
        float change = 0;
        int first = state.qubit_at[a], second = state.qubit_at[b];
        work += 0.3;
        for (float sign : {-1.f, 1.f}) {
            for (int qubit : {first, second})
                if (qubit != NOWHERE) change += sign * tension(state, qubit, false);
            if (sign > 0) change -= tactics.progress * (runnable(state, first) + runnable(state, second));
            for (int qubit : {first, second})
                if (qubit != NOWHERE) state.wires[qubit].site = a + b - state.wires[qubit].site;
        }
        return change;
    }

    int runnable(const RoutingState& state, int qubit) const {
        if (qubit == NOWHERE) return 0;
        int cost = 0;
        for (int next : coupling.neighbours[state.wires[qubit].site]) {
            int other = state.qubit_at[next];
            if (other == NOWHERE || other == qubit) continue;
            const auto& members = schedule.runs[qubit][state.wires[qubit].run].tasks;
            for (uint64_t bits = state.wires[qubit].waiting; bits; bits &= bits - 1) {
                const auto& task = schedule.tasks[members[std::countr_zero(bits)]];
                if (task.legs.size() == 2 && task.legs[0].wire + task.legs[1].wire == qubit + other &&
                    state.is_ready(task))
                    cost += task.block_cost;
            }
        }
        return cost;
    }

    void find_ready(const RoutingState& state, int count) {
        ready.clear();
        for (int qubit = 0; qubit < schedule.qubits; ++qubit) {
            const auto& members = schedule.runs[qubit][state.wires[qubit].run].tasks;
            for (uint64_t bits = state.wires[qubit].waiting; bits; bits &= bits - 1) {
                int index = members[std::countr_zero(bits)];
                const auto& task = schedule.tasks[index];
                if (task.legs[0].wire == qubit && state.is_ready(task))
                    ready.push_back({-float(task.urgency), index});
            }
        }
        work += 0.01 * (schedule.qubits + ready.size());
        keep_best(ready, count);
    }

    // The site of the first placed qubit that `qubit` will meet.
    int next_meeting(const RoutingState& state, int qubit) const {
        int site = NOWHERE, looked = 0;
        state.upcoming(qubit, [&](int index) {
            if (schedule.tasks[index].gate.is_entangler())
                for (const auto& leg : schedule.tasks[index].legs)
                    site = std::max(site, state.wires[leg.wire].site);
            return site == NOWHERE && ++looked < LOOKAHEAD;
        });
        return site;
    }

    // Offers the free sites nearest to where the task's first unplaced qubit is wanted, if it has one.
    template <class Offer>
    bool offer_placements(const RoutingState& state, const Schedule::Task& task, Offer offer) const {
        int qubit = NOWHERE, anchor = NOWHERE;
        for (const auto& leg : task.legs) {
            int site = state.wires[leg.wire].site;
            if (site == NOWHERE) qubit = leg.wire;
            anchor = std::max(anchor, site);
        }
        if (qubit == NOWHERE) return false;
        if (anchor == NOWHERE)
            for (const auto& leg : task.legs)
                if (int site = next_meeting(state, leg.wire); site != NOWHERE)
                    anchor = site, qubit = leg.wire;
        if (anchor == NOWHERE)
            anchor = state.qubit_at[state.last_site] == NOWHERE ? first_site : state.last_site;
        int left = 4;
        for (int site : coupling.nearest[anchor])
            if (state.qubit_at[site] == NOWHERE && (offer(Move{Move::PLACE, qubit, site}), --left == 0))
                break;
        return true;
    }

    // Offers the ways to run a task where its qubits stand.
    template <class Offer>
    void offer_in_place(const RoutingState& state, int index, Offer offer) const {
        const auto& task = schedule.tasks[index];
        auto site = [&](int leg) { return state.wires[task.legs[leg].wire].site; };
        if (task.gate.kind == Kind::CZ) {
            for (int middle : coupling.neighbours[site(0)])
                if (coupling.adjacent(middle, site(1))) offer(Move{Move::BRIDGE, index, middle});
        } else if (task.gate.kind == Kind::CCZ) {
            for (int leg = 0; leg < 3; ++leg) {
                int a = site((leg + 1) % 3), b = site((leg + 2) % 3);
                if (!coupling.adjacent(site(leg), a) || !coupling.adjacent(site(leg), b)) continue;
                for (int form = 0; form < std::ssize(toffoli_forms(coupling.adjacent(a, b))); ++form)
                    offer(Move{Move::TOFFOLI, index, site(leg), form});
                break;
            }
        }
    }

    void list_options(const std::shared_ptr<Node>& node) {
        RoutingState& state = node->state;
        auto add = [&](const Move& move, float price, float change) {
            auto& options = levels[int(node->paid + price + 0.5f)];
            float estimate = node->score + price + change + 0.01f * float(random.unit());
            options.push_back({estimate, int(options.size()), node, move, price});
        };
        offered_swaps.clear();
        auto add_swap = [&](int a, int b) {
            const std::pair<int, int> edge = std::minmax(a, b);
            if (std::ranges::count(offered_swaps, edge)) return;
            offered_swaps.push_back(edge);
            add({Move::SWAP, a, b}, state.swap_price(a, b), swap_change(state, a, b));
        };
        auto add_other = [&](const Move& move) {
            if (move.type == Move::PLACE) return add(move, 0, -1 - tactics.progress);
            float gain = tactics.progress * schedule.tasks[move.a].gate.cost();
            if (move.type == Move::BRIDGE) return add(move, 3, -tactics.pull - gain);
            const auto& forms = toffoli_forms(false);
            add(move, forms[move.form].cxs.size() - forms[0].cxs.size(), -gain);
        };
        // A swap that merges into the block before it is worth a look wherever it is.
        for (int qubit = 0; qubit < schedule.qubits; ++qubit) {
            const auto& wire = state.wires[qubit];
            if (wire.partner > qubit && wire.block_cost >= tactics.mirror_from &&
                state.wires[wire.partner].partner == qubit)
                add_swap(wire.site, state.wires[wire.partner].site);
        }
        find_ready(state, tactics.focus);
        for (auto [urgency, index] : ready) {
            const auto& task = schedule.tasks[index];
            // Placing one gate at a time keeps the qubits of later gates out of its way.
            bool is_first = index == ready[0].id;
            if (offer_placements(state, task, [&](const Move& move) {
                    if (is_first) add_other(move);
                })) {
                for (const auto& leg : task.legs)
                    if (int site = state.wires[leg.wire].site; site != NOWHERE && is_first)
                        for (int next : coupling.neighbours[site])
                            if (state.swap_price(site, next) < 2 * coupling.price(site, next))
                                add_swap(site, next);
                continue;
            }
            offer_in_place(state, index, add_other);
            for (const auto& leg : task.legs)
                for (int site = state.wires[leg.wire].site; int next : coupling.neighbours[site])
                    add_swap(site, next);
        }
    }

    // Walks the most urgent task's qubits together, for when the beam circles without running anything.
    void force_progress(Node& node) {
        RoutingState& state = node.state;
        find_ready(state, 1);
        const int index = ready[0].id;
        const auto& task = schedule.tasks[index];
        for (int before = state.remaining; state.remaining == before;) {
            std::optional<Move> move;
            auto take_first = [&](const Move& offered) { move = move.value_or(offered); };
            if (!offer_placements(state, task, take_first)) offer_in_place(state, index, take_first);
            if (!move) {
                auto site = [&](int leg) { return state.wires[task.legs[leg].wire].site; };
                int from = coupling.adjacent(site(0), site(1)) ? site(2) : site(1);
                auto detour = [&](int next) {
                    return coupling.price(from, next) + coupling.distance(next, site(0));
                };
                move = Move{Move::SWAP, from, std::ranges::min(coupling.neighbours[from], {}, detour)};
            }
            state.apply(*move);
            node.trail = trail.extend(node.trail, *move);
        }
        node.score = score(state);
    }

    void admit(const std::shared_ptr<Node>& node) {
        if (node->state.remaining)
            list_options(node);
        else if (!best || std::pair{node->state.spent, node->state.depth} <
                              std::pair{best->state.spent, best->state.depth})
            best = node;
    }

    // Expands the best states of the cheapest level, and those that free moves add to it. Returns the very
    // best.
    std::shared_ptr<Node> expand_level(size_t width) {
        std::shared_ptr<Node> first;
        std::vector<Ranked> ranking;
        std::vector<float> expanded;
        std::vector<std::shared_ptr<Node>> children;
        const auto level = levels.begin();
        seen.clear();
        while (!level->second.empty()) {
            std::vector<Option> options = std::exchange(level->second, {});
            const size_t count = width + width / 2 + 1;
            keep_best(options, 2 * count);
            ranking.clear(), children.clear();
            for (size_t i = 0; i < options.size() && children.size() < count; ++i) {
                auto child = std::make_shared<Node>(*options[i].parent);
                child->state.apply(options[i].move);
                if (!seen.insert(child->state.hash()).second) continue;
                child->trail = trail.extend(child->trail, options[i].move);
                child->paid += options[i].price;
                ranking.push_back({child->score = score(child->state), int(children.size())});
                children.push_back(std::move(child));
            }
            keep_best(ranking, width);
            for (auto [score, id] : ranking) {
                if (expanded.size() >= width && score >= expanded[width - 1]) break;
                if (!first || score < first->score) first = children[id];
                expanded.insert(std::ranges::upper_bound(expanded, score), score);
                admit(children[id]);
            }
        }
        levels.erase(level);
        return first;
    }

public:
    RouteSearch(const Schedule& schedule, const Coupling& coupling, const Tactics& tactics, Random& random)
        : schedule(schedule),
          coupling(coupling),
          tactics(tactics),
          random(random),
          first_site(random.pick(coupling.sites)) {
        for (size_t ahead = 0; ahead < weights.size(); ++ahead)
            weights[ahead] = tactics.pull * std::pow(tactics.fading, ahead);
        for (size_t tick = 0; tick < timeliness.size(); ++tick)
            timeliness[tick] = std::pow(tactics.foresight, double(tick) / TICKS_PER_LAYER);
    }

    Route run(const std::vector<int>& starts, size_t width) {
        const int patience = 3 * (8 + std::sqrt(schedule.qubits));
        auto leader = std::make_shared<Node>(Node{RoutingState(schedule, coupling, starts)});
        leader->score = score(leader->state);
        admit(leader);
        for (int stalled = 0; !levels.empty() && !(best && levels.begin()->first > best->paid + 1);) {
            const int before = leader->state.remaining;
            if (auto first = expand_level(width); first && first->state.remaining < before) {
                leader = first, stalled = 0;
            }
            if (!best && (++stalled > patience || levels.empty())) {
                levels.clear(), stalled = 0;
                leader = std::make_shared<Node>(*leader);
                force_progress(*leader);
                admit(leader);
            }
        }
        std::vector<int> finishes;
        for (int qubit = 0; qubit < schedule.qubits; ++qubit)
            finishes.push_back(best->state.wires[qubit].site);
        return {starts, trail.moves_to(best->trail), finishes, best->state.spent, best->state.depth, work};
    }
};

}  // namespace

Route search_route(const Schedule& schedule, const Coupling& coupling, const std::vector<int>& starts,
                   const Tactics& tactics, int width, Random& random) {
    return RouteSearch(schedule, coupling, tactics, random).run(starts, width);
}
