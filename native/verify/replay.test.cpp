// Random links, true and forged, against a plain simulation of both circuits.
#include <random>

#include "testing/test.hpp"
#include "verify/dense.hpp"
#include "verify/link.hpp"

namespace {

constexpr int QUBITS = 3, WIDTH = 4;
constexpr double ALLOWANCE = 3e-3;

struct Dice {
    std::mt19937 engine;

    int below(size_t bound) { return int(engine() % bound); }
    // Mostly the angles at which gates coincide, so that a forgery has a chance.
    double angle() { return below(4) ? below(8) * QUARTER_TURN : 0.3 * below(20); }

    Operation gate(int width) {
        constexpr Kind KINDS[] = {Kind::EULER, Kind::EULER, Kind::EULER, Kind::CZ, Kind::ZZ,
                                  Kind::CX,    Kind::SWAP,  Kind::CCZ,   Kind::CCX};
        const int first = below(width), step = below(2) ? 1 : width - 1;
        return {KINDS[below(std::size(KINDS))],
                {first, (first + step) % width, (first + 2 * step) % width},
                0,
                {angle(), below(2) * angle(), angle()}};
    }

    Listing circuit() {
        Listing listing(QUBITS, 0, {0, 1, 2}, {0, 1, 2});
        for (int left = 1 + below(8); left > 0; --left) listing.operations.push_back(gate(QUBITS));
        return listing;
    }
};

// The same gates with swaps between them, and the windows that say so.
std::pair<Listing, Numbering> routed(const Listing& source, Dice& dice) {
    Wires places = count_up(WIDTH);
    std::vector<Operation> operations;
    Numbering numbering;
    for (Operation operation : source.operations) {
        const int window = 2 * int(numbering.before.size());
        if (const int a = dice.below(WIDTH), b = dice.below(WIDTH); a != b) {
            operations.push_back({Kind::SWAP, {places[a], places[b]}}), numbering.after.push_back(window);
            std::swap(places[a], places[b]);
        }
        for (int& wire : operation.wires) wire = places[wire];
        operations.push_back(operation);
        numbering.before.push_back(window + 1), numbering.after.push_back(window + 1);
    }
    Listing out(WIDTH, 0, source.starts, {places[0], places[1], places[2]});
    out.operations = operations;
    return {out, numbering};
}

// What a circuit makes of a basis state, where its spare wire ends as 0.
Amplitudes column(const Listing& listing, int input, double shift) {
    Budget budget(1e9, std::nullopt);
    double phase = listing.phase + shift;
    const auto rows = listing.rows(0, listing.operations.size(), phase);
    Amplitudes state(1 << WIDTH), result(1 << QUBITS);
    state[input] = polar(1, phase);
    evolve(state, fuse(rows, WIDTH, budget), budget);
    for (size_t value = 0; value < result.size(); ++value) {
        size_t index = 0;
        for (int qubit = 0; qubit < QUBITS; ++qubit) index |= (value >> qubit & 1) << listing.ends[qubit];
        result[value] = state[index];
    }
    return result;
}

bool is_true(const Replayed& answer, const Listing& before, const Listing& after, const Terms& terms) {
    for (int input = 0; input < (terms.from_zero ? 1 : 1 << QUBITS); ++input) {
        Amplitudes gap = column(before, input, answer.phase);
        const Amplitudes other = column(after, input, 0);
        for (size_t i = 0; i < gap.size(); ++i) gap[i] = gap[i] - other[i];
        if (!(std::sqrt(norm(gap)) <= answer.lost + 1e-9)) return false;
    }
    return true;
}

Replayed replay(const Listing& before, const Listing& after, const Numbering& numbering, Change change,
                const Terms& terms) {
    Budget budget(1e9, std::nullopt);
    return change == Change::ROTATIONS ? replay_rotations(before, after, terms, budget)
                                       : replay_windows(before, after, numbering, change, terms, budget);
}

}  // namespace

TEST(a_true_link_holds_with_its_phase) {
    Dice dice{std::mt19937(1)};
    for (int round = 0; round < 400; ++round) {
        const Listing before = dice.circuit();
        const auto [after, numbering] = routed(before, dice);
        const Terms terms{bool(dice.below(2)), false, true, ALLOWANCE};
        const Replayed answer = replay(before, after, numbering, Change(dice.below(5)), terms);
        EXPECT(answer.fault.empty() && answer.lost < 1e-9 && is_true(answer, before, after, terms));
    }
}

TEST(a_forged_link_holds_only_if_it_happens_to_be_true) {
    Dice dice{std::mt19937(2)};
    int held = 0, refused = 0;
    for (int round = 0; round < 6000; ++round) {
        const Listing before = dice.circuit();
        auto [after, numbering] = routed(before, dice);
        for (int left = 1 + dice.below(2); left > 0; --left) {
            const int place = dice.below(after.operations.size());
            if (const int change = dice.below(4); change == 0)
                after.operations[place] = dice.gate(WIDTH);
            else if (change == 1)
                std::swap(after.operations[place], after.operations[dice.below(after.operations.size())]);
            else if (change == 2)
                after.operations[place] = {Kind::EULER, {0}};
            else
                after.operations[place].values[0] += 1e-3;
        }
        const int coarseness = 1 + dice.below(6);
        for (auto* numbers : {&numbering.before, &numbering.after})
            for (int& number : *numbers) number = dice.below(12) ? number / coarseness : dice.below(8);
        const Terms terms{bool(dice.below(2)), false, true, ALLOWANCE};
        const Replayed answer = replay(before, after, numbering, Change(dice.below(5)), terms);
        EXPECT(!answer.fault.empty() || is_true(answer, before, after, terms));
        ++(answer.fault.empty() ? held : refused);
    }
    EXPECT(held > 1000 && refused > 1000);
}

TEST(nonsense_among_fences_is_answered_without_a_crash) {
    Dice dice{std::mt19937(3)};
    auto nonsense = [&](std::vector<int>& numbers) {
        Listing listing(WIDTH, 2, {0, 1, 2}, {dice.below(2) * 3, 1, 2});
        for (int left = dice.below(6); left > 0; --left) {
            const int role = dice.below(11) - 3, wire = dice.below(WIDTH);
            Operation gate = dice.gate(WIDTH);
            if (role > 1)
                listing.add(gate.kind, gate.wires, {dice.below(9) ? gate.values[0] : 1e150});
            else if (role == Fence::MEASURE || role == Fence::RESET)
                listing.add_fence({role, {wire}, Wires(role == Fence::MEASURE, dice.below(2))});
            else
                listing.add_fence({role, count_up(wire), count_up(dice.below(3))});
            numbers.push_back(dice.below(20) ? dice.below(3)
                                             : std::numeric_limits<int>::max() * (1 - wire % 3));
        }
        return listing;
    };
    int held = 0;
    for (int round = 0; round < 4000; ++round) {
        Numbering numbering;
        const Listing before = nonsense(numbering.before), other = nonsense(numbering.after);
        const Listing& after = dice.below(2) ? before : other;
        if (&after == &before || dice.below(2)) numbering = aligned(before, after, Grain(dice.below(2)));
        const Terms terms{bool(dice.below(2)), bool(dice.below(2)), bool(dice.below(2)), ALLOWANCE};
        const Replayed answer = replay(before, after, numbering, Change(dice.below(5)), terms);
        EXPECT(!answer.fault.empty() || answer.lost <= ALLOWANCE);
        held += answer.fault.empty();
    }
    EXPECT(held > 500 && held < 3000);
}

TEST(a_window_on_too_many_wires_is_refused) {
    Listing chain(12, 0, count_up(12), count_up(12));
    for (int wire = 1; wire < 12; ++wire) chain.add(Kind::CX, {wire - 1, wire});
    const Terms terms{false, false, true, ALLOWANCE};
    EXPECT(replay(chain, chain, {count_up(11), count_up(11)}, Change::WINDOWS, terms).fault.empty());
    EXPECT(replay(chain, chain, {Wires(11), Wires(11)}, Change::WINDOWS, terms).fault ==
           "window 0: it is on too many wires");
}
