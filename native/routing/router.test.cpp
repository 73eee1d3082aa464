#include "routing/router.hpp"

#include "routing/slices.hpp"
#include "testing/circuits.hpp"
#include "testing/test.hpp"

namespace qutuner {

namespace {

// A ZZ rotation on each pair and then a turn of each qubit, so many times.
CircuitPtr layers_on(int qubits, const std::vector<std::array<int, 2>>& pairs, int times = 1) {
    Reader reader(qubits, 0, false);
    const Angle angle{0.3};
    while (times--) {
        for (const auto& pair : pairs) reader.add_gate("rzz", pair.data(), &angle);
        for (int qubit = 0; qubit < qubits; ++qubit) reader.add_gate("rx", &qubit, &angle);
    }
    return reader.finished();
}

std::vector<std::array<int, 2>> all_pairs(int qubits) {
    std::vector<std::array<int, 2>> pairs;
    for (int a = 0; a < qubits; ++a)
        for (int b = 0; b < a; ++b) pairs.push_back({a, b});
    return pairs;
}

}  // namespace

TEST(each_router_keeps_the_meaning_on_the_couplers_wherever_it_is_stopped) {
    for (int seed = 0; seed < 16; ++seed) {
        const Coupling coupling = seed % 2 ? grid(2, 4) : grid(1, 7);
        const CircuitPtr source =
            seed % 4 < 2 ? random_circuit(5, 30, seed) : random_circuit(6, 40, seed, {"h", "t", "cx", "rzz"});
        const std::vector<int> starts = seed % 5 ? std::vector<int>{} : identity_permutation(source->qubits);
        const bool from_zero = seed % 3 == 0;
        Work first(2, seed % 2 * seed), second = first;
        const CircuitPtr by_swaps = route_by_swaps(source, coupling, starts, first, seed);
        const CircuitPtr by_synthesis = route_by_synthesis(source, coupling, starts, from_zero, second, seed);
        EXPECT(does_the_same(source, by_swaps) && fits(*by_swaps, coupling));
        EXPECT(does_the_same(source, by_synthesis, from_zero) && fits(*by_synthesis, coupling));
        EXPECT(std::equal(starts.begin(), starts.end(), by_swaps->starts.begin()));
    }
}

TEST(a_body_is_routed_with_its_qubits_left_in_place) {
    const CircuitPtr source = random_circuit(6, 20, 1), routed = route_in_place(source, grid(1, 6));
    EXPECT(does_the_same(source, routed) && fits(*routed, grid(1, 6)) && routed->ends == source->ends);
}

TEST(a_chain_a_ring_and_a_ladder_need_no_swap_on_a_grid) {
    constexpr int QUBITS = 100;
    std::vector<std::array<int, 2>> chain, ladder;
    for (int qubit = 1; qubit < QUBITS; ++qubit) chain.push_back({qubit - 1, qubit});
    auto ring = chain;
    ring.push_back({QUBITS - 1, 0});
    for (int qubit = 1; qubit < 24; ++qubit) {
        if (qubit % 2) ladder.push_back({qubit - 1, qubit});
        if (qubit > 1) ladder.push_back({qubit - 2, qubit});
    }
    for (const auto& pairs : {chain, ring, ladder}) {
        Work work(20);
        EXPECT(route_by_swaps(layers_on(QUBITS, pairs), grid(12, 13), {}, work, 1)->cost() ==
               2 * std::ssize(pairs));
    }
}

TEST(a_repeated_block_is_found) {
    const CircuitPtr circuit = layers_on(5, all_pairs(5), 3);
    const Repeat repeat = repeat_in(Schedule(*circuit));
    EXPECT(repeat.times == 3 && Schedule(*circuit, repeat.block).cost == 20);
}

TEST(dense_layers_take_two_gates_a_pair_on_a_line) {
    const CircuitPtr source = layers_on(8, all_pairs(8), 2);
    Work work(0);
    const CircuitPtr routed = route_by_synthesis(source, grid(1, 8), {}, false, work, 1);
    EXPECT(does_the_same(source, routed) && routed->cost() <= 2 * (8 * 8 - 1));
}

TEST(dense_layers_take_fewer_on_a_comb) {
    const CircuitPtr source = layers_on(15, all_pairs(15));
    Work work(0);
    const CircuitPtr routed = route_by_synthesis(source, grid(3, 5), {}, false, work, 1);
    EXPECT(fits(*routed, grid(3, 5)) && routed->cost() < 0.9 * (15 * 15 - 1));
}

TEST(synthesis_slides_over_more_rotations_than_it_can_hold) {
    const CircuitPtr source = random_circuit(4, 1500, 1, {"u", "cx"});
    Work work(0);
    EXPECT(does_the_same(source, route_by_synthesis(source, grid(1, 4), {}, false, work, 1)));
}

}  // namespace qutuner
