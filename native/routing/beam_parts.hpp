// What the two searches for a route share.
#pragma once

#include <deque>

#include "ir/beam.hpp"
#include "routing/route_search.hpp"

namespace qutuner {

struct RouteNode {
    RoutingState state;
    int last_move = MoveTree<Move>::START;
    double score = 0, paid = 0;
};

// Reuses the memory of nodes.
class NodePool {
    std::deque<RouteNode> nodes;
    std::vector<RouteNode*> spare;

public:
    RouteNode* copy_of(const RouteNode& node) {
        if (spare.empty()) return &nodes.emplace_back(node);
        RouteNode* copy = spare.back();
        spare.pop_back();
        return *copy = node, copy;
    }
    void release(RouteNode* node) { spare.push_back(node); }
};

// Keeps a beam as wide as the work that is left pays for.
class BeamWidth {
    static constexpr int MOST = 512;
    const double allowance, total;
    double narrow_work;  // What a beam of one would have done so far, starting from a guess.
    double counted = 0;
    int width = 1, steps = 0;

    double guessed_cost() const { return 1 + total / 16; }

public:
    bool is_cut_short = false;

    BeamWidth(double allowance, const RoutingState& start)
        : allowance(allowance),
          total(start.remaining),
          narrow_work(guessed_cost() * (2 + 0.05 * start.schedule->qubits)) {}

    int next(double work_so_far, int remaining, Work& work) {
        narrow_work += (work_so_far - counted) / width, counted = work_so_far;
        if (++steps % 32 == 0) is_cut_short = work.is_cut_short();
        const double narrow_left =
            narrow_work / (guessed_cost() + total - remaining) * (remaining + total / 16);
        return width =
                   is_cut_short ? 1 : std::clamp<double>((allowance - work_so_far) / narrow_left, 1, MOST);
    }
};

class RouteBeam {
protected:
    const Partners& partners;
    const Schedule& schedule;
    const Coupling& coupling;
    const RouteRequest& request;
    const Tactics& tactics;
    Random& random;
    Lookahead lookahead;
    MoveTree<Move> moves;
    NodePool pool;
    std::optional<RouteNode> best;
    std::vector<Ranked> ready;
    const int first_site;

    RouteBeam(const Partners& partners, const Coupling& coupling, const RouteRequest& request, Random& random)
        : partners(partners),
          schedule(partners.schedule),
          coupling(coupling),
          request(request),
          tactics(request.tactics),
          random(random),
          lookahead(partners, coupling, tactics, request.starts),
          first_site(random.pick(coupling.sites)) {}

    void make(RouteNode& node, const Move& move) {
        node.state.apply(move), node.last_move = moves.extend(node.last_move, move);
    }
    RouteNode opened();
    void note_finished(const RouteNode& node);
    Route best_route(Work& work) const;

    // Puts in `ready` the most urgent tasks that wait for nothing but a coupler.
    void find_ready(const RoutingState& state, int count);
    // The free sites nearest to where the task's first unplaced qubit is wanted. None if all are placed.
    std::vector<Move> placements_for(const RoutingState& state, const Schedule::Task& task) const;
};

// One swap at a time. It suits narrow circuits, where few gates are ready at once, and it knows Toffolis.
std::optional<Route> search_swap_by_swap(const Partners& partners, const Coupling& coupling,
                                         const RouteRequest& request, Work& work, Random& random);

// All the swaps for one gate at a time, so that a wide beam holds real choices and not just their orders.
std::optional<Route> search_gate_by_gate(const Partners& partners, const Coupling& coupling,
                                         const RouteRequest& request, Work& work, Random& random);

}  // namespace qutuner
