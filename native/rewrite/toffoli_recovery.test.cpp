#include "rewrite/toffoli_recovery.hpp"

#include <algorithm>

#include "ir/reader.hpp"
#include "rewrite/rewrites.hpp"
#include "testing/circuits.hpp"
#include "testing/test.hpp"

namespace qutuner {

namespace {

// The same circuit, with each Toffoli in its textbook gates.
CircuitPtr written_out(const Circuit& circuit, const char* last_turn = "t") {
    Reader reader(circuit.qubits, 0, false);
    reader.out.account = circuit.account;
    for (const Gate& gate : circuit.gates) {
        if (gate.kind != Kind::CCX) {
            reader.out.add(gate);
            continue;
        }
        const int a = gate.qubits[0], b = gate.qubits[1], c = gate.qubits[2];
        const std::pair<const char*, std::array<int, 2>> textbook[] = {
            {"h", {c}},     {"cx", {b, c}}, {"tdg", {c}},     {"cx", {a, c}}, {"t", {c}},
            {"cx", {b, c}}, {"tdg", {c}},   {"cx", {a, c}},   {"t", {b}},     {"t", {c}},
            {"h", {c}},     {"cx", {a, b}}, {last_turn, {a}}, {"tdg", {b}},   {"cx", {a, b}}};
        for (const auto& [name, wires] : textbook) reader.add_gate(name, wires.data(), nullptr);
    }
    return reader.finished();
}

auto count_of(const CircuitPtr& circuit, Kind kind) {
    return std::ranges::count(circuit->gates, kind, &Gate::kind);
}

}  // namespace

TEST(recovered_toffolis_pair_as_the_given_ones_do) {
    for (int seed = 0; seed < 30; ++seed) {
        const CircuitPtr source = random_circuit(4, 12, seed, {"x", "ccx", "ccx"}),
                         result = with_toffolis_recovered(written_out(*source));
        EXPECT(does_the_same(source, result) && count_of(result, Kind::CCX) == count_of(source, Kind::CCX));
        EXPECT(with_toffolis_paired(result)->cost() == with_toffolis_paired(source)->cost());
    }
}

TEST(recovery_keeps_the_meaning_among_other_gates_and_of_other_gates) {
    for (int seed = 0; seed < 60; ++seed) {
        const CircuitPtr source = written_out(
            *random_circuit(5, 40, seed, {"u", "h", "t", "cx", "cx", "cz", "ccx"}), seed % 2 ? "t" : "h");
        EXPECT(does_the_same(source, with_toffolis_recovered(source)));
    }
}

}  // namespace qutuner
