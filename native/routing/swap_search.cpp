#include <utility>

#include "routing/beam_parts.hpp"
#include "routing/toffoli_forms.hpp"

namespace qutuner {

namespace {

// States compete only with others that have paid the same for their moves, so that a cheap move is never
// crowded out by a dear one that gets further in a single step.
class SwapSearch : RouteBeam {
    static constexpr int LEVELS = 64;  // No move skips that many.
    using Node = RouteNode;

    struct Option {
        double score;  // An estimate.
        int id;
        float price;
        const Node* parent;
        Move move;
    };
    struct Child {
        double score;
        int id;
        Node* node;
        Move move;
    };
    struct Level {
        std::vector<Option> options;
        std::vector<Node*> last_needed;  // Nodes that no later level has an option from.
    };

    std::array<Level, LEVELS> levels;
    int level = 0, open_options = 0;
    std::vector<uint64_t> seen;
    std::vector<Option> options;
    std::vector<Child> children;
    std::vector<double> expanded;
    std::vector<std::pair<int, int>> offered_swaps;

    // Offers the ways to run a task where its qubits stand.
    template <class Offer>
    void offer_in_place(const RoutingState& state, int index, Offer offer) const {
        const auto& task = schedule.tasks[index];
        auto site = [&](int leg) { return state.site_of(task, leg); };
        if (task.kind == Kind::CZ && tactics.bridges) {
            for (Wire middle : coupling.neighbours[site(0)])
                if (coupling.adjacent(middle, site(1))) offer(Move{Move::BRIDGE, index, middle});
        } else if (task.kind == Kind::CCZ) {
            for (int leg = 0; leg < 3; ++leg) {
                int a = site((leg + 1) % 3), b = site((leg + 2) % 3);
                if (!coupling.adjacent(site(leg), a) || !coupling.adjacent(site(leg), b)) continue;
                for (uint8_t form = 0; form < toffoli_forms(coupling.adjacent(a, b)).size(); ++form)
                    offer(Move{Move::TOFFOLI, index, Wire(site(leg)), form});
                break;
            }
        }
    }

    void list_options(Node* node) {
        const RoutingState& state = node->state;
        lookahead.focus_on(state);
        int last_level = level;
        auto add = [&](const Move& move, float price, float change) {
            const int due = std::clamp(int(node->paid + price + 0.5), level, level + LEVELS - 1);
            auto& listed = levels[due % LEVELS].options;
            listed.push_back(
                {node->score + price + change + 0.01 * random.unit(), int(listed.size()), price, node, move});
            last_level = std::max(last_level, due), ++open_options, lookahead.work += 0.04;
        };
        offered_swaps.clear();
        auto add_swap = [&](int a, int b) {
            const std::pair<int, int> edge = std::minmax(a, b);
            if (std::ranges::find(offered_swaps, edge) != offered_swaps.end()) return;
            offered_swaps.push_back(edge);
            add({Move::SWAP, a, Wire(b)}, state.swap_price(a, b), lookahead.swap_change(a, b));
        };
        auto add_other = [&](const Move& move) {
            if (move.type == Move::PLACE) return add(move, 0, -1 - tactics.backlog_price);
            float gain = tactics.backlog_price * schedule.tasks[move.a].cost;
            if (move.type == Move::BRIDGE) return add(move, 3, -tactics.step_price - gain);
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
        find_ready(state, tactics.urgent_gates);
        for (auto [delay, index] : ready) {
            const auto& task = schedule.tasks[index];
            // Placing one gate at a time keeps the qubits of later gates out of its way.
            const bool is_first = index == ready[0].id;
            const auto placements = placements_for(state, task);
            const bool lacks_site = !placements.empty();
            if (lacks_site && !is_first) continue;
            for (const Move& move : placements) add_other(move);
            if (!lacks_site) offer_in_place(state, index, add_other);
            for (int leg = 0; leg < task.coupled; ++leg)
                if (const int site = state.site_of(task, leg); site != NOWHERE)
                    for (int next : coupling.neighbours[site])
                        if (!lacks_site || state.swap_price(site, next) < 2 * coupling.price(site, next))
                            add_swap(site, next);
        }
        levels[last_level % LEVELS].last_needed.push_back(node);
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
            std::ranges::for_each(placements_for(state, task), take_first);
            if (!move) offer_in_place(state, index, take_first);
            if (!move) {
                auto site = [&](int leg) { return state.site_of(task, leg); };
                const int from = coupling.adjacent(site(0), site(1)) ? site(2) : site(1);
                move = Move{Move::SWAP, from, Wire(coupling.towards(from, site(0)))};
            }
            make(node, *move);
        }
    }

    void admit(Node* node) {
        if (node->state.remaining) return list_options(node);
        note_finished(*node);
        levels[level % LEVELS].last_needed.push_back(node);
    }

    void restart_from(Node& node) {
        for (Level& each : levels) {
            for (Node* unneeded : each.last_needed) pool.release(unneeded);
            each.options.clear(), each.last_needed.clear();
        }
        open_options = 0, level = node.paid + 0.5, node.score = lookahead.score(node.state);
        admit(pool.copy_of(node));
    }

    // Expands the best states of this level, and those that free moves add to it. Returns the very best.
    const Node* expand_level(size_t width) {
        const Node* first = nullptr;
        seen.clear(), expanded.clear();
        for (auto& listed = levels[level % LEVELS].options; !listed.empty();) {
            options.clear(), options.swap(listed), children.clear();
            open_options -= options.size();
            const size_t count = width + width / 2 + 1;
            keep_best(options, 2 * count);
            for (size_t i = 0; i < options.size() && children.size() < count; ++i) {
                Node* child = pool.copy_of(*options[i].parent);
                child->state.apply(options[i].move);
                const uint64_t hash = child->state.hash();
                if (std::ranges::find(seen, hash) != seen.end()) {
                    pool.release(child);
                    continue;
                }
                seen.push_back(hash);
                child->paid += options[i].price, child->score = lookahead.score(child->state);
                children.push_back({child->score, int(children.size()), child, options[i].move});
            }
            keep_best(children, children.size());
            for (auto [score, id, child, move] : children) {
                if (expanded.size() >= width && score >= expanded[width - 1]) {
                    pool.release(child);
                    continue;
                }
                if (!first || score < first->score) first = child;
                expanded.insert(std::ranges::upper_bound(expanded, score), score);
                child->last_move = moves.extend(child->last_move, move);
                admit(child);
            }
        }
        return first;
    }

public:
    SwapSearch(const Partners& partners, const Coupling& coupling, const RouteRequest& request,
               Random& random)
        : RouteBeam(partners, coupling, request, random) {}

    std::optional<Route> run(Work& work) {
        const int patience = 3 * (8 + std::sqrt(schedule.qubits));
        Node leader = opened();
        BeamWidth widths(request.allowance, leader.state);
        restart_from(leader);
        for (int stalled = 0; open_options && !(best && level > best->paid + 1);) {
            const int width = widths.next(lookahead.work, leader.state.remaining, work);
            if (widths.is_cut_short && request.dispensable) return std::nullopt;
            if (const Node* first = expand_level(width);
                first && first->state.remaining < leader.state.remaining)
                leader = *first, stalled = 0;
            auto& done_with = levels[level++ % LEVELS].last_needed;
            for (; !done_with.empty(); done_with.pop_back()) pool.release(done_with.back());
            if (!best && (++stalled > patience || !open_options))
                force_progress(leader), restart_from(leader), stalled = 0;
        }
        return best_route(work);
    }
};

}  // namespace

std::optional<Route> search_swap_by_swap(const Partners& partners, const Coupling& coupling,
                                         const RouteRequest& request, Work& work, Random& random) {
    return SwapSearch(partners, coupling, request, random).run(work);
}

}  // namespace qutuner
