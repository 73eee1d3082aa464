#include <algorithm>

#include "rewrite/rewrites.hpp"
#include "rewrite/simplify.hpp"

namespace qutuner {

namespace {

struct Rounding {
    int index;
    double angle, distance;
    int saved;  // CZ gates.
};

// A ZZ rotation costs nothing at an angle of 0, and one CZ in place of two at a right angle.
std::vector<Rounding> roundings_by_worth(const Circuit& circuit) {
    std::vector<Rounding> roundings;
    for (int index = 0; index < std::ssize(circuit.gates); ++index) {
        const Gate& gate = circuit.gates[index];
        if (gate.kind != Kind::ZZ || gate.is_free()) continue;
        const double angle = gate.angle().value, excess = std::remainder(angle, QUARTER);
        const int saved = is_multiple(angle - excess, PI) ? 2 : 1;
        roundings.push_back({index, angle - excess, std::abs(excess) / 2, saved});
    }
    std::ranges::stable_sort(roundings, {}, [](const Rounding& each) { return each.distance / each.saved; });
    return roundings;
}

}  // namespace

CircuitPtr approximated(const CircuitPtr& source, double distance) {
    constexpr int MOST_ROUNDS = 4;  // Gates that cancel around one rotation can uncover another.
    CircuitPtr result = source, circuit = folded(without_swaps(source));
    for (int round = 0; round < MOST_ROUNDS; ++round) {
        Circuit out(circuit, Change::APPROXIMATED);
        for (int index = 0; index < std::ssize(circuit->gates); ++index) out.copy(index);
        const double before = distance;
        for (const Rounding& rounding : roundings_by_worth(*circuit))
            if (rounding.distance <= distance)
                distance -= rounding.distance, out.gates[rounding.index].rotation.w = rounding.angle;
        if (distance == before) break;
        result = circuit = folded(out.finished());
    }
    return result;
}

}  // namespace qutuner
