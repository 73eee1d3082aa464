// What the gates ahead ask of a placement, as an estimate of the swaps still to come.
#pragma once

#include "ir/random.hpp"
#include "routing/routing_state.hpp"

namespace qutuner {

// No setting suits every circuit, so the router draws them at random and keeps what works.
struct Tactics {
    bool whole_gates = true;      // Search gate by gate, and not swap by swap.
    float queue_discount = 0.7;   // How much less a gate counts for each block ahead of it.
    float layer_discount = 0.85;  // How much less it counts for each layer until it is due.
    float far_discount = 0.03;    // How much less each further step between its qubits counts.
    float step_price = 3.4;       // The estimated price of one such step.
    float usual_gap = 2.5;        // The steps that a gate is expected to need before it comes into view.
    float backlog_price = 5;      // The estimated routing price of one CZ that is still to do.
    float depth_price = 0.3;      // The price of one layer.
    float waiting_price = 0.1;    // Of each layer by which two qubits meet later than they could.
    float cohesion = 0.7;         // The price of a qubit's mean distance from where the others began.
    float gap_delay = 0.3;        // By how many layers each step between its qubits makes a gate less urgent.
    int urgent_gates = 2;         // How many ready gates may call for a swap.
    int mirror_from = 2;         // The size of block whose qubits may be exchanged even far from those gates.
    int blocks_ahead = 6;        // How far it looks along each wire.
    bool ignores_order = false;  // Gates that commute all count as next.
    bool bridges = true;
    // These serve only where depth counts for more than it does among gates.
    float lateness_delay =
        0;                 // By how many layers each layer that its qubits have had makes a gate less urgent.
    float path_price = 0;  // The price of a layer on the qubits that are expected to end last.
    float path_spread = 16;  // How many layers behind the last a qubit counts e times less.
    float block_layers = 3;  // The layers that each block still to come on a qubit is expected to take.

    // The defaults suit most circuits of two-qubit gates, and these most that have Toffolis.
    static Tactics for_toffolis();
    // For layers of many gates side by side, where one swap can serve two of them.
    static Tactics for_wide_layers();
    static Tactics draw(Random& random);
    // With a few settings drawn afresh or moved a little.
    Tactics varied(Random& random) const;
    // With the settings for depth at their usual values.
    Tactics minding_depth(double depth_weight) const;
    // With some of those moved by up to this factor.
    Tactics with_depth_varied(Random& random, double factor) const;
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
    std::vector<int> blocks;  // On each qubit.
    bool has_triples = false;

    explicit Partners(const Schedule& schedule);
};

class Lookahead {
public:
    Lookahead(const Partners& partners, const Coupling& coupling, const Tactics& tactics,
              const std::vector<int>& starts);

    double work = 0;  // In nominal microseconds.

    float gap(int a, int b) const { return gaps[a * coupling.size + b]; }
    // What a state has spent, and is expected to.
    double score(const RoutingState& state);
    // Makes `swap_change` speak of this state.
    void focus_on(const RoutingState& state);
    // How a swap would change the score, its own price apart, judged from its two qubits alone.
    float swap_change(int a, int b);
    // The same for one qubit that moves, leaving out its gates with the qubit at `spared`.
    float move_change(int qubit, int from, int to, int spared);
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
    std::vector<float> gaps, remoteness;
    std::array<float, MOST_AHEAD + 1> by_queue{};
    std::array<float, MOST_TICKS + 1> by_wait{};
    const RoutingState* focus = nullptr;
    std::vector<Pull> pulls;
    std::vector<std::pair<int, int>> pulls_of;  // For each qubit, its part of `pulls`, once that is gathered.

    template <class Visit>
    void for_each_ahead(const RoutingState& state, int qubit, float now, bool whole_run, Visit visit) const;
    float longest_paths(const RoutingState& state) const;
    float separation(int site, int second, int third) const;
};

}  // namespace qutuner
