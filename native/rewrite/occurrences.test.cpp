#include "rewrite/occurrences.hpp"

#include "testing/test.hpp"

namespace qutuner {

namespace {

CircuitPtr chain_on(int width, std::array<int, 3> wires, double angle, bool is_interrupted = false) {
    Circuit out(width, 0);
    out.local(wires[0], Rotation::hadamard());
    out.add({Kind::CX, {wires[0], wires[1]}});
    for (int half = 0; half < 2; ++half) out.turn(wires[1], Y, {angle / 2});
    if (is_interrupted) out.cz(wires[1], wires[2]);
    out.add({Kind::CX, {wires[2], wires[1]}});
    return out.finished();
}

}  // namespace

TEST(a_pattern_is_found_on_any_distinct_wires_and_only_with_its_own_gates) {
    const Skeleton pattern(chain_on(3, {0, 1, 2}, 0.5));
    const auto found = Skeleton(chain_on(6, {5, 0, 3}, 0.5)).occurrences(pattern);
    EXPECT(found.size() == 1 && found[0].wires == std::vector{5, 0, 3} && found[0].gates.size() == 4);
    EXPECT(Skeleton(chain_on(6, {5, 0, 3}, 0.5001)).occurrences(pattern).empty());
    EXPECT(Skeleton(chain_on(6, {5, 0, 5}, 0.5)).occurrences(pattern).empty());
    EXPECT(Skeleton(chain_on(6, {5, 0, 3}, 0.5, true)).occurrences(pattern).empty());
}

}  // namespace qutuner
