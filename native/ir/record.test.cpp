#include "ir/record.hpp"

#include "testing/circuits.hpp"
#include "testing/test.hpp"

namespace qutuner {

TEST(a_record_gives_back_its_gates_and_windows) {
    const CircuitPtr source = random_circuit(5, 400, 1);
    Circuit out(source);
    Random random(1);
    for (size_t index = 0; index < source->gates.size(); ++index)
        out.window = random.below(100'000), out.copy(index);
    for (int repeat = 0; repeat < 20; ++repeat) out.local(0, {});
    const auto windows = out.windows, before = out.windows_before;
    const CircuitPtr copy = out.finished();
    const auto back = std::make_shared<const Circuit>(copy->record->unpacked());
    EXPECT(back->windows == windows && back->windows_before == before);
    EXPECT(copy->record->previous == source->record && does_the_same(source, back));
}

TEST(a_wide_fence_and_a_symbol_survive_a_record) {
    Reader reader(300, 0, true);
    const int pair[] = {299, 1};
    const Angle free{0.5, 7};
    reader.add_fence(Kind::BARRIER, identity_permutation(300), {});
    reader.add_gate("rzz", pair, &free);
    const Circuit back = reader.finished()->record->unpacked();
    EXPECT(back.qubits_of(back.gates[0]).size() == 300 && back.qubits_of(back.gates[0]).back() == 299);
    EXPECT(back.gates[1].qubits[0] == 299 && back.gates[1].pinned && back.gates[1].angle().symbol == 7);
}

TEST(a_long_chain_of_records_is_freed) {
    CircuitPtr circuit = Reader(1, 0, false).finished();
    const std::weak_ptr<const Record> first = circuit->record;
    for (int link = 0; link < 50'000; ++link) circuit = Circuit(circuit).finished();
    circuit.reset();
    EXPECT(first.expired());
}

}  // namespace qutuner
