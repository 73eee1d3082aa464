// What the gates ahead ask of a placement, as an estimate of the swaps still to come.
#pragma once

#include "ir/random.hpp"
#include "routing/routing_state.hpp"

namespace qutuner {

// No setting suits every circuit, so the router draws them at random and keeps what works.
struct Tactics {
    float queue_discount = 0.75;  // How much less a gate counts for each block ahead of it.
    float layer_discount = 0.7;   // How much less it counts for each layer until it is due.
    float far_discount = 0.07;    // How much less each further step between its qubits counts.
    float step_price = 2.5;       // The estimated price of one such step.
    float backlog_price = 3;      // The estimated routing price of one CZ that is still to do.
    float depth_price = 0.3;      // The price of one layer.
    int urgent_gates = 6;         // How many ready gates may call for a swap.
    int mirror_from = 3;         // The size of block whose qubits may be exchanged even far from those gates.
    int blocks_ahead = 6;        // How far it looks along each wire.
    bool ignores_order = false;  // Gates that commute all count as next, and the closest are the most urgent.
    bool bridges = true;

    static Tactics draw(Random& random);
    // With a few settings drawn afresh or moved a little.
    Tactics varied(Random& random) const;
};

// For each place in a schedule's runs, the other qubits of its task.
struct Partners {
    struct Entry {
        Wire second = NOWHERE, third = NOWHERE;  // Nowhere if the task needs no coupler.
        int second_run = 0;
        int places[2][3] = {};  // On each leg, the blocks before the task, and the blocks before its run.
        int urgency = 0;
        int next = NOWHERE;  // The wire's next place that begins a block.
        int16_t block_cost = 0;
        bool continues = false;
    };
    const Schedule& schedule;
    std::vector<Entry> entries;

    explicit Partners(const Schedule& schedule);
};

class Lookahead {
public:
    Lookahead(const Partners& partners, const Coupling& coupling, const Tactics& tactics);

    double work = 0;  // In nominal microseconds.

    float gap(int a, int b) const { return gaps[a * coupling.size + b]; }
    // What a state has spent, and is expected to.
    double score(const RoutingState& state);
    // Makes `swap_change` speak of this state.
    void focus_on(const RoutingState& state);
    // How a swap would change the score, its own price apart, judged from its two qubits alone.
    float swap_change(int a, int b);
    // The site of the first placed qubit that `qubit` will meet.
    int next_meeting(const RoutingState& state, int qubit) const;

private:
    static constexpr int TICKS_PER_LAYER = 4, MOST_AHEAD = 32, MOST_TICKS = 128;
    struct Pull {
        Wire second, third;  // Sites.
        float weight, reward;
    };
    const Partners& partners;
    const Schedule& schedule;
    const Coupling& coupling;
    const Tactics tactics;
    std::vector<float> gaps;
    std::array<float, MOST_AHEAD + 1> by_queue{};
    std::array<float, MOST_TICKS + 1> by_wait{};
    const RoutingState* focus = nullptr;
    std::vector<Pull> pulls;
    std::vector<std::pair<int, int>> pulls_of;  // For each qubit, its part of `pulls`, once that is gathered.

    template <class Visit>
    void for_each_ahead(const RoutingState& state, int qubit, float now, bool whole_run, Visit visit) const;
    float separation(int site, int second, int third) const;
    float move_change(int qubit, int from, int to);
};

}  // namespace qutuner
