#include <utility>

#include "routing/beam_parts.hpp"

namespace qutuner {

namespace {

// The states that have got least far are expanded first, so those that compete are about equally far.
class GateSearch : RouteBeam {
    struct Option {
        double score;  // An estimate.
        int id;
        const RouteNode* parent;
        int first_move, last_move;
        float delay_price;
    };
    struct Member {
        double score;
        int id;
        RouteNode* node;
        uint64_t hash;
        bool is_mirrored = false;  // Whether its cheap swaps have been tried.
    };
    std::vector<Member> beam, laggards;
    std::vector<Option> options;
    std::vector<Move> option_moves;
    std::vector<int> path;
    struct Walk {
        float price;
        int arrival;  // In layers.
    };
    std::vector<Walk> from_start, from_end;
    int paths_left = 0, members = 0;

    void offer(const RouteNode& node, float change, int first_move, float delay_price = 0) {
        const double estimate = node.score + change + delay_price + 0.01 * random.unit();
        options.push_back(
            {estimate, int(options.size()), &node, first_move, int(option_moves.size()), delay_price});
    }

    // What it takes for the qubit at one end of the path to walk each number of steps along it.
    template <class Site>
    void price_walk(const RoutingState& state, Site site, std::vector<Walk>& walks) {
        const int walker = state.qubit_at[site(0)], partner = site(path.size() - 1);
        walks.assign(1, {0, state.wires[walker].depth});
        float others = 0;
        for (size_t step = 1; step + 1 < path.size(); ++step) {
            const int from = site(step - 1), to = site(step), displaced = state.qubit_at[to];
            const float price = step == 1 ? state.swap_price(from, to) : 3 * coupling.price(from, to);
            others += price + lookahead.move_change(displaced, to, from, site(0));
            const int start =
                std::max(walks.back().arrival, displaced == NOWHERE ? 0 : state.wires[displaced].depth);
            walks.push_back({others + lookahead.move_change(walker, site(0), to, partner),
                             start + std::min(3, int(price))});
        }
    }

    void offer_meetings(const RouteNode& node, int task) {
        const int last = path.size() - 1;
        price_walk(node.state, [&](int step) { return path[step]; }, from_start);
        price_walk(node.state, [&](int step) { return path[last - step]; }, from_end);
        const float relief = tactics.step_price * lookahead.gap(path[0], path[last]);
        const bool may_bridge =
            tactics.bridges && schedule.tasks[task].block_cost == 1 && schedule.tasks[task].kind == Kind::CZ;
        // Two qubits that both walk meet sooner than if one waits.
        const float soonest = std::max(from_start[0].arrival, from_end[0].arrival) + 1.5 * (last - 1);
        for (int apart = 1; apart <= 1 + may_bridge; ++apart)
            for (int steps = 0; steps + apart <= last; ++steps) {
                const int first_move = option_moves.size(), other_steps = last - apart - steps,
                          bridge = 3 * (apart - 1);
                for (int i = 0; i < steps; ++i)
                    option_moves.push_back({Move::SWAP, path[i], Wire(path[i + 1])});
                for (int i = 0; i < other_steps; ++i)
                    option_moves.push_back({Move::SWAP, path[last - i], Wire(path[last - i - 1])});
                if (bridge) option_moves.push_back({Move::BRIDGE, task, Wire(path[steps + 1])});
                const Walk &one = from_start[steps], &other = from_end[other_steps];
                const float delay = std::max(one.arrival, other.arrival) + bridge - soonest;
                offer(node, one.price + other.price + bridge - relief, first_move,
                      tactics.waiting_price * delay);
            }
        lookahead.work += last * (0.04 + 0.004 * last);
    }

    // Follows the shortest paths from the end of `path`, as far as `paths_left` allows.
    void follow_paths(const RouteNode& node, int task, int goal) {
        constexpr float SLACK = 0.45;  // Prices differ a little between couplers.
        const int site = path.back();
        if (site == goal) return --paths_left, offer_meetings(node, task);
        if (path.size() > 1 && coupling.adjacent(site, goal))
            return path.push_back(goal), follow_paths(node, task, goal), path.pop_back();
        const auto& around = coupling.neighbours[site];
        for (size_t turn = 0, first = random.below(around.size()); turn < around.size() && paths_left;
             ++turn) {
            const int next = around[(first + turn) % around.size()];
            if (coupling.price(site, next) + coupling.distance(next, goal) >
                coupling.distance(site, goal) + SLACK)
                continue;
            path.push_back(next), follow_paths(node, task, goal), path.pop_back();
        }
    }

    void list_options(const RouteNode& node) {
        constexpr int MOST_PATHS = 3;
        lookahead.focus_on(node.state);
        find_ready(node.state, tactics.urgent_gates);
        for (auto [delay, index] : ready) {
            const auto& task = schedule.tasks[index];
            if (const auto placements = placements_for(node.state, task); !placements.empty()) {
                if (index != ready[0].id) continue;
                for (const Move& move : placements)
                    option_moves.push_back(move), offer(node, 0, option_moves.size() - 1);
                return;
            }
            path = {node.state.site_of(task, 0)}, paths_left = MOST_PATHS;
            follow_paths(node, index, node.state.site_of(task, 1));
        }
    }

    // False if the beam has that state already, at no higher score.
    bool admit(const RouteNode& parent, std::span<const Move> sequence, float delay_price = 0) {
        RouteNode* child = pool.copy_of(parent);
        for (const Move& move : sequence)
            if (move.type != Move::BRIDGE || child->state.is_waiting(schedule.tasks[move.a]))
                make(*child, move);
        lookahead.work += 0.06 * sequence.size();
        const uint64_t hash = child->state.hash();
        const auto twin = std::ranges::find(beam, hash, &Member::hash);
        const bool is_new = twin == beam.end() || child->state.spent < twin->node->state.spent - 1e-6;
        if (!child->state.remaining) note_finished(*child);
        if (!is_new || !child->state.remaining) return pool.release(child), is_new;
        child->score = lookahead.score(child->state) + (child->paid += delay_price);
        if (twin != beam.end()) twin->score = INFINITY, twin->hash = 0;
        beam.push_back({child->score, members++, child, hash});
        return true;
    }

    void admit_best_options(size_t count) {
        keep_best(options, 2 * count);
        for (const Option& option : options)
            if (count)
                count -= admit(
                    *option.parent,
                    std::span(option_moves).subspan(option.first_move, option.last_move - option.first_move),
                    option.delay_price);
        options.clear(), option_moves.clear();
    }

    void trim(size_t width) {
        keep_best(beam, beam.size());
        for (; !beam.empty() && (beam.size() > width || std::isinf(beam.back().score)); beam.pop_back())
            pool.release(beam.back().node);
    }

    // A swap that merges into the block before it runs no gate, so it competes with the state without it.
    bool tries_mirrors(size_t width) {
        constexpr float MARGIN = 1;
        for (Member& member : beam) {
            if (std::exchange(member.is_mirrored, true)) continue;
            const RoutingState& state = member.node->state;
            lookahead.focus_on(state), lookahead.work += 0.003 * schedule.qubits;
            for (int qubit = 0; qubit < schedule.qubits; ++qubit) {
                const auto& wire = state.wires[qubit];
                if (wire.partner < qubit || wire.block_cost < tactics.mirror_from ||
                    state.wires[wire.partner].partner != qubit)
                    continue;
                const Wire other = state.wires[wire.partner].site;
                const float change =
                    state.swap_price(wire.site, other) + lookahead.swap_change(wire.site, other);
                if (change < MARGIN * (width > 1))
                    option_moves.push_back({Move::SWAP, wire.site, other}),
                        offer(*member.node, change, option_moves.size() - 1);
            }
        }
        if (options.empty()) return false;
        admit_best_options(width / 2 + 1), trim(width);
        return true;
    }

public:
    GateSearch(const Partners& partners, const Coupling& coupling, const RouteRequest& request,
               Random& random)
        : RouteBeam(partners, coupling, request, random) {}

    std::optional<Route> run(Work& work) {
        constexpr int MIRROR_ROUNDS = 3;
        const RouteNode start = opened();
        BeamWidth widths(request.allowance, start.state);
        for (admit(start, {}); !beam.empty();) {
            int most_left = 0;
            for (const Member& member : beam) most_left = std::max(most_left, member.node->state.remaining);
            const size_t width = widths.next(lookahead.work, most_left, work);
            if (widths.is_cut_short && request.dispensable) return std::nullopt;
            laggards.clear();
            std::erase_if(beam, [&](const Member& member) {
                return member.node->state.remaining == most_left && (laggards.push_back(member), true);
            });
            for (const Member& member : laggards) list_options(*member.node);
            admit_best_options(2 * laggards.size() + 1), trim(width);
            for (const Member& member : laggards) pool.release(member.node);
            for (int round = 0; round < MIRROR_ROUNDS && tries_mirrors(width);) ++round;
        }
        return best_route(work);
    }
};

}  // namespace

std::optional<Route> search_gate_by_gate(const Partners& partners, const Coupling& coupling,
                                         const RouteRequest& request, Work& work, Random& random) {
    return GateSearch(partners, coupling, request, random).run(work);
}

}  // namespace qutuner
