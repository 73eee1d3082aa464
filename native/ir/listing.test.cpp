#include "ir/listing.hpp"

#include "ir/cost.hpp"
#include "rewrite/gauge.hpp"
#include "testing/circuits.hpp"
#include "testing/test.hpp"

namespace qutuner {

namespace {

// Every pair is coupled, in one direction only.
Basis basis_of(Op entangler, int size) {
    Basis basis{entangler, 1, std::vector(5, std::vector(size, -0.001)),
                std::vector<double>(size * size, NAN)};
    for (int a = 0; a < size; ++a)
        for (int b = 0; b < a; ++b) basis.pair_losses[a * size + b] = -0.01;
    return basis;
}

CircuitPtr read_back(const Listing& listing) {
    constexpr const char* NAMES[] = {"rz",  "sx", "x",   "",    "",    "cz",  "cx",
                                     "ecr", "u",  "rzz", "ccz", "ccx", "swap"};
    Reader reader(listing.circuit->qubits, 0, false);
    reader.shift({listing.account.phase});
    for (const Instruction& step : listing.instructions) {
        const int qubits[] = {step.qubits[0], step.qubits[1], step.qubits[2]};
        Angle angles[3];
        for (size_t i = 0; i < 3 && step.angles + i < listing.angles.size(); ++i)
            angles[i].value = listing.angles[step.angles + i];
        reader.add_gate(NAMES[int(step.op)], qubits, angles);
    }
    return reader.finished();
}

}  // namespace

TEST(each_listing_does_what_its_circuit_does) {
    for (Op entangler : {Op::CZ, Op::CX, Op::ECR})
        for (int seed = 0; seed < 6; ++seed) {
            const CircuitPtr source = random_circuit(4, 40, seed);
            const Basis basis = basis_of(entangler, 4);
            const bool from_zero = seed % 2;
            Work work(seed);
            const Listing listing =
                translated(with_gauge_annealed(source, basis, from_zero, work, seed), basis, from_zero);
            EXPECT(does_the_same(source, read_back(listing), from_zero) &&
                   does_the_same(source, read_back(generic_listing(source))));
            const Cost cost = cost_of(listing, basis).value();
            EXPECT(cost.two_qubit == source->cost() &&
                   cost.two_qubit + cost.one_qubit == std::ssize(listing.instructions));
            EXPECT(std::abs(cost.log_fidelity + 0.01 * cost.two_qubit + 0.001 * cost.one_qubit) < 1e-9);
        }
}

}  // namespace qutuner
